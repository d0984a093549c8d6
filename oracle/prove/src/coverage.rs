//! Counts of verdicts by pass, and of lemmas.

use crate::{AuditTotals, Report, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::AddAssign;
use vouch_driver::PASSES;

/// Counts of functions, for one pass. Its fields are keys of `--json` and of a campaign's database.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassCounts {
    /// Those that the pass ran on.
    pub ran: usize,
    /// Those that it changed.
    pub changed: usize,
    /// Those that it changed, and on which every run was proved.
    pub proved: usize,
    /// Those whose worst verdict is unknown.
    pub unknown: usize,
    /// Those on which a run was refuted.
    pub refuted: usize,
}

impl AddAssign for PassCounts {
    fn add_assign(&mut self, other: PassCounts) {
        self.ran += other.ran;
        self.changed += other.changed;
        self.proved += other.proved;
        self.unknown += other.unknown;
        self.refuted += other.refuted;
    }
}

/// The counts of each pass that a report has a verdict on.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The key begins with the pass's place in the pipeline, for the sake of the order.
    by_pass: BTreeMap<(Option<usize>, &'static str), PassCounts>,
}

impl Coverage {
    /// Each pass's name and counts, in the pipeline's order.
    pub fn passes(&self) -> impl Iterator<Item = (&'static str, PassCounts)> {
        self.by_pass
            .iter()
            .map(|(&(_, pass), &counts)| (pass, counts))
    }
}

impl Report {
    /// Counts the verdicts of each pass.
    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        for result in self.functions.iter().flat_map(|function| &function.results) {
            let order = PASSES.iter().position(|pass| pass.name == result.pass);
            let counts = coverage.by_pass.entry((order, result.pass)).or_default();
            counts.ran += 1;
            counts.changed += usize::from(result.changed);
            match result.verdict {
                Verdict::Proved => counts.proved += usize::from(result.changed),
                Verdict::Unknown(_) => counts.unknown += 1,
                Verdict::Refuted(_) => counts.refuted += 1,
            }
        }
        coverage
    }
}

/// Counts of an audit's lemmas. Its fields are keys of `--json` and of a campaign's database.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LemmaCounts {
    /// All of them.
    pub lemmas: u64,
    /// Those that Z3 proved.
    pub confirmed: u64,
    /// Those on which it ran out of budget.
    pub undecided: u64,
    /// Those to which it found a counterexample.
    pub contradicted: u64,
}

impl AddAssign for LemmaCounts {
    fn add_assign(&mut self, other: LemmaCounts) {
        self.lemmas += other.lemmas;
        self.confirmed += other.confirmed;
        self.undecided += other.undecided;
        self.contradicted += other.contradicted;
    }
}

impl AuditTotals {
    /// The sums over all the rules.
    pub fn counts(&self) -> LemmaCounts {
        let confirmed = self.tally.confirmed.values().sum();
        let undecided = self.tally.undecided.values().sum();
        let contradicted = self.contradictions.len() as u64;
        LemmaCounts {
            lemmas: confirmed + undecided + contradicted,
            confirmed,
            undecided,
            contradicted,
        }
    }
}
