//! What is saved beside a failing program, so that it can be tried again without whatever found it.

use crate::{Finding, FindingKind, Signature};
use serde::{Deserialize, Serialize};
use std::path::Path;
use vouch_diff::{DiffTest, Input, Toolchain};
use vouch_driver::Error;
use vouch_faults::Fault;

/// A finding with all that is needed to see it again. This is the format of `finding.json`, and of
/// the findings in a campaign's database. It holds names and not the compiler's own types, since it
/// outlives this version of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// In which way the program fails.
    pub kind: FindingKind,
    /// What is to blame, if that is known.
    pub pass: Option<String>,
    /// The level of the build at fault as a flag, such as `-O2`.
    pub level: Option<String>,
    /// gcc's flags, with absolute folders.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The names of the faults that were injected.
    #[serde(default)]
    pub faults: Vec<String>,
    /// The commands that stood in for vouch, gcc and qemu.
    #[serde(flatten)]
    pub tools: Toolchain,
    /// What the program was run on.
    #[serde(flatten)]
    pub input: Input,
    /// The generator of the program, if a campaign made it.
    pub generator: Option<String>,
    /// The seed that the generator was given.
    pub seed: Option<u64>,
    /// What was seen, for people.
    #[serde(default)]
    pub detail: String,
    /// What tells its bug from others, once that has been worked out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
}

impl Record {
    /// Its name in a finding's folder.
    pub const FILE: &str = "finding.json";
    /// The name of the program beside it.
    pub const PROGRAM: &str = "program.c";

    /// The name of its standard input, if it has any.
    pub const STDIN: &str = "stdin";

    /// The record of what a test found with these faults planted. It has no generator or seed.
    pub fn new(test: &DiffTest, faults: &[&Fault], finding: &Finding) -> Record {
        Record {
            kind: finding.kind,
            pass: finding.blame.map(Into::into),
            level: finding.level.map(|level| test.level_flag(level)),
            flags: test
                .flags
                .iter()
                .map(|flag| vouch_driver::gcc::with_absolute_path(flag))
                .collect(),
            faults: faults.iter().map(|fault| fault.name.into()).collect(),
            tools: test.tools.clone(),
            input: test.input.clone(),
            signature: None,
            generator: None,
            seed: None,
            detail: finding.detail.clone(),
        }
    }

    /// One line, as the finding would display.
    pub fn heading(&self) -> String {
        crate::heading(self.kind, self.level.as_ref(), self.pass.as_deref())
    }

    /// The text of its file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// Reads the file at this path. One that is not a record is [`Error::Invalid`].
    pub fn read(path: &Path) -> Result<Record, Error> {
        let text = std::fs::read_to_string(path).map_err(|cause| Error::io(path, cause))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
    }
}
