//! What a campaign has seen.

use std::collections::BTreeMap;
use std::path::PathBuf;
use vouch_judge::{Coverage, Finding, Skip};

#[derive(Clone, Debug)]
pub struct Saved {
    pub id: String,
    pub seed: u64,
    pub finding: Finding,
    pub program: PathBuf,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub programs: u64,
    /// Those that ran to an end and agreed, and those with a finding.
    pub compared: u64,
    /// Those that agreed in the interpreter too.
    pub interpreted: u64,
    pub skipped: BTreeMap<Skip, u64>,
    /// By seed.
    pub findings: Vec<Saved>,
    pub coverage: Coverage,
}

impl Summary {
    /// Whether something is left open: nothing was compared, a program that should be defined seems not to be, or a
    /// proof is missing.
    pub fn has_doubts(&self) -> bool {
        self.compared == 0
            || self.skipped.contains_key(&Skip::Undefined)
            || self.coverage.passes().any(|(_, counts)| counts.unknown > 0)
    }
}
