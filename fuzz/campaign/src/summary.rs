//! What a campaign has seen, over all its runs.

use crate::outcome::{AGREED, FAILED, SeedOutcome};
use crate::{CpuSeconds, Generator};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use vouch_diff::SkipReason;
use vouch_finding::Record;
use vouch_prove::{LemmaCounts, PassCounts};

/// A finding that has a folder in the campaign's.
#[derive(Clone, Debug)]
pub struct SavedFinding {
    /// The name of that folder.
    pub id: String,
    /// How the program fails.
    pub record: Record,
    /// The path of the program.
    pub program: PathBuf,
}

/// How many programs were tested, and at what cost.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Throughput {
    /// All that have an outcome.
    pub programs: u64,
    /// Those that ran to an end and agreed, and those with a finding.
    pub compared: u64,
    /// The cost of them all.
    pub cpu_seconds: CpuSeconds,
}

impl Throughput {
    /// The programs compared for each hour of CPU time, rounded. It is 0 before any time is spent.
    pub fn compared_per_core_hour(&self) -> f64 {
        let seconds = self.cpu_seconds.total();
        if seconds > 0.0 {
            (self.compared as f64 * 3600.0 / seconds).round()
        } else {
            0.0
        }
    }
}

/// The sum of all the outcomes in a campaign's folder.
#[derive(Clone, Debug, Default)]
pub struct CampaignSummary {
    /// Where the campaign is kept.
    pub folder: PathBuf,
    /// Of all its programs.
    pub total: Throughput,
    /// The part of the total that was there when this run began.
    pub(crate) earlier: Throughput,
    /// The same, for the programs of each generator.
    pub generators: BTreeMap<Generator, Throughput>,
    /// How many programs agreed in the interpreter too.
    pub interpreted: u64,
    /// How many were not compared, by the name of the reason.
    pub skipped: BTreeMap<String, u64>,
    /// The programs that fail, by seed.
    pub findings: BTreeMap<u64, SavedFinding>,
    /// The verdicts of each pass, in the pipeline's order.
    pub passes: Vec<(String, PassCounts)>,
    /// How many programs had their proofs audited.
    pub audited: u64,
    /// The lemmas of those.
    pub audit: LemmaCounts,
    /// How many programs are not proved because the solver's clock ran out.
    pub proofs_abandoned: u64,
    /// For each RV64 opcode, how many of the programs compared have it in our builds.
    pub opcodes: BTreeMap<String, u64>,
    /// A signal ended this run early.
    pub interrupted: bool,
}

impl CampaignSummary {
    pub(crate) fn new(folder: &Path) -> CampaignSummary {
        CampaignSummary {
            folder: folder.into(),
            ..CampaignSummary::default()
        }
    }

    pub(crate) fn add(&mut self, outcome: &SeedOutcome) {
        let is_compared = [AGREED, FAILED].contains(&outcome.verdict.as_str());
        for sum in [
            &mut self.total,
            self.generators.entry(outcome.generator).or_default(),
        ] {
            sum.programs += 1;
            sum.compared += u64::from(is_compared);
            sum.cpu_seconds += outcome.cpu;
        }
        if !is_compared {
            *self.skipped.entry(outcome.verdict.clone()).or_default() += 1;
        }
        self.interpreted += u64::from(outcome.interpreted);
        self.audited += u64::from(outcome.audit.is_some());
        self.audit += outcome.audit.unwrap_or_default();
        self.proofs_abandoned += u64::from(outcome.proof_abandoned);
        for (pass, proofs) in &outcome.passes {
            match self.passes.iter_mut().find(|(name, _)| name == pass) {
                Some((_, sum)) => *sum += *proofs,
                None => self.passes.push((pass.clone(), *proofs)),
            }
        }
        for opcode in &outcome.opcodes {
            *self.opcodes.entry(opcode.clone()).or_default() += 1;
        }
        if let Some(record) = outcome.finding.clone() {
            let program = self.folder.join(outcome.id()).join(Record::PROGRAM);
            self.findings.insert(
                outcome.seed,
                SavedFinding {
                    id: outcome.id(),
                    record,
                    program,
                },
            );
        }
    }

    /// How many programs were compared and have no finding.
    pub fn agreed(&self) -> u64 {
        self.total
            .compared
            .saturating_sub(self.findings.len() as u64)
    }

    /// Whether no program was compared, of all that there are or of those that this run added.
    pub fn compared_nothing(&self) -> bool {
        let has_grown = self.total.programs > self.earlier.programs;
        self.total.compared == if has_grown { self.earlier.compared } else { 0 }
    }

    /// Whether something is left open: the run was cut short, nothing was compared, a program that
    /// should be defined seems not to be, or a proof is missing.
    pub fn has_doubts(&self) -> bool {
        self.interrupted
            || self.total.compared == 0
            || self
                .skipped
                .contains_key(<&str>::from(SkipReason::Undefined))
            || self.proofs_abandoned > 0
            || self.passes.iter().any(|(_, proofs)| proofs.unknown > 0)
    }
}
