//! What became of one seed. It holds names and not the compiler's tables, since it outlives this version of them.

use crate::Generator;
use serde::{Deserialize, Serialize};
use std::ops::AddAssign;
use vouch_judge::Record;

pub(crate) const AGREED: &str = "agreed";
pub(crate) const FAILED: &str = "failed";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub seed: u64,
    pub generator: Generator,
    /// [`AGREED`], [`FAILED`], or why nothing was compared.
    pub verdict: String,
    /// Why it was not compared, or not interpreted.
    pub detail: String,
    pub interpreted: bool,
    /// The solver's clock ran out, so the counts say nothing of this program.
    pub proof_abandoned: bool,
    pub passes: Vec<(String, Proofs)>,
    /// Those in our builds, if they were compared.
    pub opcodes: Vec<String>,
    pub cpu: Cpu,
    pub finding: Option<Record>,
    /// Kept if it failed or seems undefined.
    pub program: Option<String>,
}

impl Outcome {
    pub fn new(generator: Generator, seed: u64, verdict: impl ToString, detail: String) -> Outcome {
        Outcome {
            seed,
            generator: generator.for_seed(seed),
            verdict: verdict.to_string(),
            detail,
            interpreted: false,
            proof_abandoned: false,
            passes: Vec::new(),
            opcodes: Vec::new(),
            cpu: Cpu::default(),
            finding: None,
            program: None,
        }
    }

    pub fn failed(generator: Generator, seed: u64, record: Record, program: String) -> Outcome {
        let record = Record {
            generator: Some(generator.for_seed(seed).to_string()),
            seed: Some(seed),
            ..record
        };
        Outcome {
            finding: Some(record),
            program: Some(program),
            ..Outcome::new(generator, seed, FAILED, String::new())
        }
    }

    /// The name of its folder.
    pub fn id(&self) -> String {
        format!("{}-{}", self.generator, self.seed)
    }
}

/// Counts of functions, for one pass.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Proofs {
    pub ran: usize,
    pub changed: usize,
    /// Of those changed.
    pub proved: usize,
    pub unknown: usize,
    pub refuted: usize,
}

impl AddAssign for Proofs {
    fn add_assign(&mut self, other: Proofs) {
        self.ran += other.ran;
        self.changed += other.changed;
        self.proved += other.proved;
        self.unknown += other.unknown;
        self.refuted += other.refuted;
    }
}

/// Seconds of CPU time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cpu {
    pub generator: f64,
    /// The reference's compiling and linking.
    pub gcc: f64,
    /// Running everyone's builds.
    pub qemu: f64,
    /// All the rest: compiling, proving, assembling, linking and interpreting, and any compiler tested instead.
    pub vouch: f64,
}

impl Cpu {
    pub fn total(self) -> f64 {
        self.generator + self.gcc + self.qemu + self.vouch
    }
}

impl AddAssign for Cpu {
    fn add_assign(&mut self, other: Cpu) {
        self.generator += other.generator;
        self.gcc += other.gcc;
        self.qemu += other.qemu;
        self.vouch += other.vouch;
    }
}

/// One line on a finding, such as `wrong-result at -O2, in dce`.
pub fn heading(record: &Record) -> String {
    let level = record
        .level
        .as_ref()
        .map(|level| format!(" at {level}"))
        .unwrap_or_default();
    let pass = record
        .pass
        .as_ref()
        .map(|pass| format!(", in {pass}"))
        .unwrap_or_default();
    format!("{}{level}{pass}", record.kind)
}
