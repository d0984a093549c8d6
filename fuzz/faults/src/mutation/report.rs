//! What mutation testing found: counts, and any bug in the validator.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::{fs, io};
use vouch_driver::Error;

/// Counts of mutants. Its fields are keys of `--json`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Tally {
    /// All that were tried.
    pub trials: usize,
    /// Those that the IR's verifier rejects.
    pub ill_formed: usize,
    /// Those that were proved, which is right if the damage cannot be seen.
    pub proved: usize,
    /// Those that the interpreter saw to differ from the pass's input.
    pub told_apart: usize,
    /// The false proofs.
    pub proved_and_told_apart: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.trials += other.trials;
        self.ill_formed += other.ill_formed;
        self.proved += other.proved;
        self.told_apart += other.told_apart;
        self.proved_and_told_apart += other.proved_and_told_apart;
    }
}

/// A false proof, or a panic.
#[derive(Clone, Debug)]
pub struct ValidatorBug {
    /// The seed or the fault, the pass and the function.
    pub title: String,
    /// How the versions differ or the panic's message, and then the witness if there is one.
    pub detail: String,
    /// The program before the pass and with the mutant, each under a file's name.
    pub(super) files: Vec<(&'static str, Vec<u8>)>,
}

impl ValidatorBug {
    /// Writes both versions and a report to a new folder in `out`, and returns that folder.
    pub fn save(&self, out: &Path) -> Result<PathBuf, Error> {
        let write = || -> io::Result<PathBuf> {
            fs::create_dir_all(out)?;
            let folder = tempfile::TempDir::with_prefix_in("lapse-", out)?.keep();
            for (name, bytes) in &self.files {
                fs::write(folder.join(name), bytes)?;
            }
            let report = format!("{}\n{}\n", self.title, self.detail);
            fs::write(folder.join("report.txt"), report)?;
            Ok(folder)
        };
        write().map_err(|cause| Error::io(out, cause))
    }
}

/// What became of one mutant.
pub(super) struct Trial {
    pub pass: &'static str,
    pub kinds: Vec<&'static str>,
    pub tally: Tally,
    pub bug: Option<ValidatorBug>,
}

/// What became of many mutants.
#[derive(Clone, Debug, Default)]
pub struct MutationReport {
    /// Of all of them.
    pub total: Tally,
    /// By the pass whose output was damaged.
    pub by_pass: BTreeMap<&'static str, Tally>,
    /// By the kind of damage, or the fault. A mutant with two kinds counts under both.
    pub by_kind: BTreeMap<&'static str, Tally>,
    /// There should be none.
    pub bugs: Vec<ValidatorBug>,
}

impl MutationReport {
    pub(super) fn of(trials: Vec<Trial>) -> MutationReport {
        let mut report = MutationReport::default();
        for trial in trials {
            report.total += trial.tally;
            *report.by_pass.entry(trial.pass).or_default() += trial.tally;
            for kind in trial.kinds {
                *report.by_kind.entry(kind).or_default() += trial.tally;
            }
            report.bugs.extend(trial.bug);
        }
        report
    }
}
