//! What is saved beside a failing program, so that it can be tried again without whatever found it.

use crate::{Comparison, Compiler, Error, Finding, Kind};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub kind: Kind,
    pub pass: Option<String>,
    /// As a flag, such as `-O2`.
    pub level: Option<String>,
    /// gcc's flags, with absolute folders.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The names of the faults that were injected.
    #[serde(default)]
    pub faults: Vec<String>,
    pub cc: Option<Compiler>,
    pub generator: Option<String>,
    pub seed: Option<u64>,
    #[serde(default)]
    pub detail: String,
}

impl Record {
    /// Its name in a finding's folder.
    pub const FILE: &str = "finding.json";
    /// The name of the program beside it.
    pub const PROGRAM: &str = "program.c";

    /// Without a generator or a seed.
    pub fn new(comparison: &Comparison, finding: &Finding) -> Record {
        let absolute = |flag: &String| {
            let folder = std::path::absolute(flag.strip_prefix("-I")?).ok()?;
            Some(format!("-I{}", folder.display()))
        };
        Record {
            kind: finding.kind,
            pass: finding.blame.map(Into::into),
            level: finding.level.map(|level| level.to_string()),
            flags: comparison
                .flags
                .iter()
                .map(|flag| absolute(flag).unwrap_or_else(|| flag.clone()))
                .collect(),
            faults: comparison
                .injector
                .0
                .iter()
                .map(|fault| fault.name.into())
                .collect(),
            cc: comparison.cc.cloned(),
            generator: None,
            seed: None,
            detail: finding.detail.clone(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    pub fn read(path: &Path) -> Result<Record, Error> {
        let text = std::fs::read_to_string(path).map_err(|cause| Error::io(path, cause))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
    }
}
