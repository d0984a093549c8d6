//! The format of a test. All but its input is in comments, so `vouch ir` and `vouch validate` read it as it is.
//!
//! ```text
//! ; What the test shows, in as many lines as that takes.
//! ;
//! ; passes: fold dce
//! vouch_ir 1
//! ...
//!
//! ; expected:
//! ; ...
//! ```
//!
//! | After the empty comment | Means |
//! |---|---|
//! | `passes: NAME...` | The passes to run, in the pipeline's order. `FIRST..LAST` is every pass between the two. |
//! | `level: -Os` | The level, if it is not `-O2` |
//! | `unchanged` | The passes must leave the input as it is. There is no expected output. |
//! | `assembly` | The expected output is the assembly, not the IR. |

use libtest_mimic::Failed;
use std::path::Path;
use vouch_driver::Level;

const EXPECTED: &str = "\n; expected:\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Expectation {
    Ir,
    Assembly,
    Unchanged,
}

pub struct TestFile {
    /// The pass that the test is about, after which its folder is named.
    pub subject: String,
    pub passes: String,
    pub level: Level,
    pub expectation: Expectation,
    /// All that precedes the expected output.
    pub input: String,
    /// Without the marks of comments.
    pub expected: String,
}

impl TestFile {
    pub fn read(path: &Path) -> Result<TestFile, Failed> {
        if path.extension().is_none_or(|extension| extension != "vir") {
            return Err(format!("{} is not a .vir file", path.display()).into());
        }
        let text = std::fs::read_to_string(path)?;
        let (input, expected) = text.split_once(EXPECTED).unwrap_or((&text, ""));
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        let mut file = TestFile {
            subject: folder.to_string_lossy().into_owned(),
            passes: String::new(),
            level: Level::O2,
            expectation: Expectation::Ir,
            input: input.to_owned(),
            expected: String::new(),
        };
        for line in expected.lines() {
            file.expected += uncommented(line).ok_or("the expected output must end the file")?;
            file.expected += "\n";
        }
        let header: Vec<&str> = input.lines().map_while(uncommented).collect();
        let Some(gap @ 1..) = header.iter().rposition(|line| line.is_empty()) else {
            return Err(
                "a test opens with what it shows, an empty comment and its directives".into(),
            );
        };
        for directive in &header[gap + 1..] {
            file.apply(directive)?;
        }
        if file.expectation == Expectation::Unchanged && !expected.is_empty() {
            return Err("a test that is marked `unchanged` has no expected output".into());
        }
        Ok(file)
    }

    fn apply(&mut self, directive: &str) -> Result<(), Failed> {
        match directive.split_once(": ").unwrap_or((directive, "")) {
            ("passes", names) => self.passes = names.to_owned(),
            ("level", level) => self.level = level.trim_start_matches("-O").parse()?,
            ("unchanged", "") => self.expectation = Expectation::Unchanged,
            ("assembly", "") => self.expectation = Expectation::Assembly,
            _ => return Err(format!("there is no directive `{directive}`").into()),
        }
        Ok(())
    }

    /// The file's text, with this as its expected output.
    pub fn with_expected(&self, output: &str) -> String {
        let mut text = format!("{}\n{EXPECTED}", self.input.trim_end());
        for line in output.lines() {
            text += format!("; {line}").trim_end();
            text += "\n";
        }
        text
    }
}

fn uncommented(line: &str) -> Option<&str> {
    line.strip_prefix("; ").or(line.strip_prefix(';'))
}
