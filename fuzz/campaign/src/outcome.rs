//! What became of one seed. It holds names and not the compiler's tables, since it outlives this
//! version of them.

use crate::generator::Recipe;
use serde::{Deserialize, Serialize};
use std::ops::AddAssign;
use vouch_finding::Record;
use vouch_prove::{LemmaCounts, PassCounts};

pub(crate) const AGREED: &str = "agreed";
/// The builds differ, or there was none to compare.
pub(crate) const FAILED: &str = "failed";
/// The program is not meant to run.
pub(crate) const ONLY_PROVED: &str = "only-proved";
pub(crate) const GENERATOR_FAILED: &str = "generator-failed";

/// A row of the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SeedOutcome {
    pub recipe: Recipe,
    /// What the comparison gave, whatever the proof did: one of the constants above, or why it was skipped.
    pub verdict: String,
    /// Why it was not compared, or not interpreted.
    pub detail: String,
    pub interpreted: bool,
    /// The solver's clock ran out, so the counts say nothing of this program.
    pub proof_abandoned: bool,
    pub passes: Vec<(String, PassCounts)>,
    /// The rules of `fold` and `peephole` that were applied.
    pub rules: Vec<String>,
    /// The lemmas of its proofs, if they were audited.
    pub audit: Option<LemmaCounts>,
    /// Those in our builds, if they were compared.
    pub opcodes: Vec<String>,
    pub cpu: CpuSeconds,
    pub finding: Option<Record>,
    /// Kept if it failed or seems undefined.
    pub program: Option<Vec<u8>>,
}

impl SeedOutcome {
    pub fn new(recipe: &Recipe, verdict: impl ToString, detail: String) -> SeedOutcome {
        SeedOutcome {
            recipe: recipe.clone(),
            verdict: verdict.to_string(),
            detail,
            interpreted: false,
            proof_abandoned: false,
            passes: Vec::new(),
            rules: Vec::new(),
            audit: None,
            opcodes: Vec::new(),
            cpu: CpuSeconds::default(),
            finding: None,
            program: None,
        }
    }

    /// The same, for a program that has this finding.
    pub fn with_finding(self, record: Record, program: Vec<u8>) -> SeedOutcome {
        let record = Record {
            generator: Some(self.recipe.generator.to_string()),
            seed: Some(self.recipe.seed),
            ..record
        };
        SeedOutcome {
            finding: Some(record),
            program: Some(program),
            ..self
        }
    }
}

/// Seconds of CPU time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CpuSeconds {
    /// Making the programs.
    pub generator: f64,
    /// The reference's compiling and linking.
    pub gcc: f64,
    /// Running everyone's builds.
    pub qemu: f64,
    /// All the rest: compiling, proving, assembling, linking and interpreting, and any compiler
    /// tested instead.
    pub vouch: f64,
}

impl CpuSeconds {
    pub(crate) fn total(self) -> f64 {
        self.generator + self.gcc + self.qemu + self.vouch
    }
}

impl AddAssign for CpuSeconds {
    fn add_assign(&mut self, other: CpuSeconds) {
        self.generator += other.generator;
        self.gcc += other.gcc;
        self.qemu += other.qemu;
        self.vouch += other.vouch;
    }
}
