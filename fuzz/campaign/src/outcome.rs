//! What became of one seed. It holds names and not the compiler's tables, since it outlives this
//! version of them.

use crate::Generator;
use serde::{Deserialize, Serialize};
use std::ops::AddAssign;
use vouch_finding::Record;
use vouch_prove::{LemmaCounts, PassCounts};

pub(crate) const AGREED: &str = "agreed";
pub(crate) const FAILED: &str = "failed";
pub(crate) const GENERATOR_FAILED: &str = "generator-failed";

/// A row of the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SeedOutcome {
    pub seed: u64,
    /// The one that made its program, which is never [`Generator::Mix`].
    pub generator: Generator,
    /// [`AGREED`], [`FAILED`], or why nothing was compared.
    pub verdict: String,
    /// Why it was not compared, or not interpreted.
    pub detail: String,
    pub interpreted: bool,
    /// The solver's clock ran out, so the counts say nothing of this program.
    pub proof_abandoned: bool,
    pub passes: Vec<(String, PassCounts)>,
    /// The lemmas of its proofs, if they were audited.
    pub audit: Option<LemmaCounts>,
    /// Those in our builds, if they were compared.
    pub opcodes: Vec<String>,
    pub cpu: CpuSeconds,
    pub finding: Option<Record>,
    /// Kept if it failed or seems undefined.
    pub program: Option<String>,
}

impl SeedOutcome {
    pub fn new(
        generator: Generator,
        seed: u64,
        verdict: impl ToString,
        detail: String,
    ) -> SeedOutcome {
        SeedOutcome {
            seed,
            generator: generator.for_seed(seed),
            verdict: verdict.to_string(),
            detail,
            interpreted: false,
            proof_abandoned: false,
            passes: Vec::new(),
            audit: None,
            opcodes: Vec::new(),
            cpu: CpuSeconds::default(),
            finding: None,
            program: None,
        }
    }

    pub fn failed(generator: Generator, seed: u64, record: Record, program: String) -> SeedOutcome {
        let record = Record {
            generator: Some(generator.for_seed(seed).to_string()),
            seed: Some(seed),
            ..record
        };
        SeedOutcome {
            finding: Some(record),
            program: Some(program),
            ..SeedOutcome::new(generator, seed, FAILED, String::new())
        }
    }

    /// The name of its folder.
    pub fn id(&self) -> String {
        format!("{}-{}", self.generator, self.seed)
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
