//! The pragmas that change layout, symbols or the options of functions.

use super::Checker;
use super::decl::linkage::Alias;
use crate::Name;
use crate::ast::{Ident, Pragma, PragmaKind};
use crate::tree::Global;
use crate::types::Ty;
use crate::warning::Topic;
use vouch_ir::Visibility;

#[derive(Default)]
pub struct Pragmas {
    /// The most that a member is aligned to.
    pub pack: Option<u64>,
    saved_packs: Vec<(Option<Name>, Option<u64>)>,
    pub visibility: Vec<Visibility>,
    /// The operands of `GCC optimize` that are in force.
    pub optimize: Vec<String>,
    saved_optimize: Vec<Vec<String>>,
    /// It lasts to the end of its block.
    pub fenv_access: bool,
    /// These may come before or after the declarations that they are about.
    weak: Vec<(Ident, Option<Ident>)>,
    renamed: Vec<(Name, Name)>,
}

impl Checker<'_> {
    pub fn pragma(&mut self, pragma: &Pragma) {
        let limit = |align: u32| (align != 0).then_some(u64::from(align));
        let pragmas = &mut self.pragmas;
        match pragma.kind {
            PragmaKind::Pack(align) => pragmas.pack = align.and_then(limit),
            PragmaKind::PackPush { label, align } => {
                pragmas.saved_packs.push((label, pragmas.pack));
                pragmas.pack = align.map_or(pragmas.pack, limit);
            }
            PragmaKind::PackPop { label } => {
                if let Some(index) = pragmas
                    .saved_packs
                    .iter()
                    .rposition(|saved| label.is_some() && saved.0 == label)
                {
                    pragmas.saved_packs.truncate(index + 1);
                }
                match pragmas.saved_packs.pop() {
                    Some((_, pack)) => pragmas.pack = pack,
                    None => self.sink.warning_on(
                        Topic::Pragmas,
                        pragma.span,
                        "'#pragma pack(pop)' has no matching push",
                    ),
                }
            }
            PragmaKind::Weak { name, target } => pragmas.weak.push((name, target)),
            PragmaKind::RedefineExtname { old, new } => pragmas.renamed.push((old.name, new.name)),
            PragmaKind::Optimize(ref operands) => {
                for operand in operands {
                    let words = self.optimize_words(operand, pragma.span);
                    self.pragmas.optimize.extend(words.into_iter().flatten());
                }
            }
            PragmaKind::PushOptions => pragmas.saved_optimize.push(pragmas.optimize.clone()),
            PragmaKind::PopOptions => match pragmas.saved_optimize.pop() {
                Some(saved) => pragmas.optimize = saved,
                None => self.sink.warning_on(
                    Topic::Pragmas,
                    pragma.span,
                    "'#pragma GCC pop_options' has no matching push",
                ),
            },
            PragmaKind::ResetOptions => pragmas.optimize.clear(),
            PragmaKind::FenvAccess(is_on) => {
                pragmas.fenv_access = is_on;
                self.function.options.accesses_float_environment |=
                    is_on && self.function.name.is_some();
            }
            PragmaKind::VisibilityPop => _ = pragmas.visibility.pop(),
            PragmaKind::VisibilityPush(word) => {
                let visibility = self.visibility(self.text(word.name), word.span);
                self.pragmas.visibility.extend(visibility);
            }
        }
    }

    pub fn apply_symbol_pragmas(&mut self) {
        let globals = &mut self.program.globals;
        for (old, new) in &self.pragmas.renamed {
            if let Some(&id) = self
                .linkage
                .globals
                .get(old)
                .filter(|&&id| !globals[id].internal)
            {
                globals[id].link_name = self.names.text(*new).into();
            }
        }
        for (name, target) in &self.pragmas.weak {
            let undeclared =
                || Global::external(self.names.text(name.name).into(), Ty::VOID, name.span);
            let id = *self
                .linkage
                .globals
                .entry(name.name)
                .or_insert_with(|| globals.push(undeclared()));
            globals[id].attributes.weak = true;
            self.linkage.aliases.extend(target.map(|target| Alias {
                id,
                target: self.names.text(target.name).into(),
                span: name.span,
            }));
        }
    }
}
