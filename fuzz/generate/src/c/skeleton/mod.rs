//! Skeletons: pieces of C with holes, for constructs whose parts must fit together. They are the
//! files in the crate's `skeletons` folder.
//!
//! Blank lines part the skeletons of a file. Each opens with a comment, in which a line
//! `// needs: FEATURE...` names what it needs besides its file's feature. What comes before a line
//! that is only `{` goes to file scope, and the block that starts there is the statement.
//!
//! `@name` is an identifier of this instance alone, and `$name` or `$name(arguments)` is a
//! [hole](holes).

mod helpers;
mod holes;
mod syntax;

use super::{HOSTED, Writer, odds};
use crate::Feature;
use holes::Instance;

/// A file of skeletons, and the feature that they all need.
#[derive(Clone, Copy)]
pub struct Family {
    pub feature: Option<Feature>,
    pub text: &'static str,
}

struct Skeleton {
    needs: Vec<Feature>,
    file_scope: Vec<&'static str>,
    block: Vec<&'static str>,
}

impl Skeleton {
    fn parse(text: &'static str) -> Skeleton {
        let needs = text
            .lines()
            .filter_map(|line| line.strip_prefix("// needs: "));
        let needs = needs
            .flat_map(str::split_whitespace)
            .map(|name| name.parse().expect("it names a feature"));
        let is_code = |line: &&str| !line.trim_start().starts_with("//");
        let mut file_scope: Vec<_> = text.lines().filter(is_code).collect();
        let start = file_scope.iter().position(|&line| line == "{");
        let block = file_scope.split_off(start.expect("a skeleton has a block"));
        Skeleton {
            needs: needs.collect(),
            file_scope,
            block,
        }
    }
}

impl Writer<'_, '_> {
    pub fn skeleton(&mut self) {
        let is_hosted = HOSTED.iter().any(|&feature| self.has(feature));
        if is_hosted && self.dice.chance(odds::HOSTED_SKELETON) {
            self.skeleton_among(odds::HOSTED_SKELETONS);
        } else {
            self.skeleton_among(odds::SKELETONS);
        }
    }

    /// Writes an instance of a skeleton from one of the families.
    pub fn skeleton_among(&mut self, families: &[(usize, Family)]) {
        let Some(family) = self.allowed(families, |family| family.feature) else {
            return;
        };
        let mut skeletons: Vec<Skeleton> = family.text.split("\n\n").map(Skeleton::parse).collect();
        skeletons.retain(|skeleton| skeleton.needs.iter().all(|&feature| self.has(feature)));
        let skeleton = &skeletons[self.dice.below(skeletons.len())];
        let mut instance = Instance::new(self.name("_"));
        // Its length counts against the function's budget.
        self.state.statements += skeleton.block.len() / 2;
        self.hoist(|writer| writer.fill_lines(&skeleton.file_scope, &mut instance));
        self.fill_lines(&skeleton.block, &mut instance);
    }

    fn fill_lines(&mut self, lines: &[&str], instance: &mut Instance) {
        for line in lines {
            let code = line.trim_start();
            let indent = (line.len() - code.len()) / 2;
            self.indent += indent;
            let filled = self.fill(code, instance);
            if !filled.trim().is_empty() {
                self.line(filled.trim());
            }
            self.indent -= indent;
        }
    }
}
