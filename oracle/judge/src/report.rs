//! The verdicts on a module, and their counts.

use crate::{History, Verdict};
use std::collections::BTreeMap;
use vouch_driver::PASSES;
use vouch_ir::{Function, Module};

/// What one pass did to one function, over all its runs: the worst verdict stands.
#[derive(Clone, Debug)]
pub struct PassResult {
    pub pass: &'static str,
    pub changed: bool,
    pub verdict: Verdict,
    /// Every run that was not proved was undone.
    pub undone: bool,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionReport {
    pub file: String,
    pub name: String,
    pub line: u32,
    /// Its size before the first pass.
    pub instructions: usize,
    pub results: Vec<PassResult>,
    /// A pass left it ill-formed, so the later ones did not run.
    pub halted: bool,
    /// A function that was inlined into this one after a pass had failed to be proved on it.
    pub unproved_callee: Option<String>,
    /// If the prover was asked to keep it.
    pub history: Option<History>,
}

impl FunctionReport {
    pub(crate) fn new(module: &Module, function: &Function, file: &str) -> FunctionReport {
        let source = module
            .files
            .get(usize::from(function.loc.file))
            .filter(|_| function.loc.line != 0);
        FunctionReport {
            file: source.map_or(file, String::as_str).into(),
            name: module.name_of(function).into(),
            line: function.loc.line,
            instructions: function.inst_count(),
            ..FunctionReport::default()
        }
    }

    /// If no pass was checked, nothing was proved.
    pub fn is_proved(&self) -> bool {
        !self.results.is_empty()
            && self.failures().next().is_none()
            && self.unproved_callee.is_none()
    }

    pub fn failures(&self) -> impl Iterator<Item = &PassResult> {
        self.results
            .iter()
            .filter(|result| result.verdict != Verdict::Proved)
    }

    pub(crate) fn record(&mut self, run: PassResult) {
        let Some(earlier) = self
            .results
            .iter_mut()
            .find(|result| result.pass == run.pass)
        else {
            return self.results.push(run);
        };
        earlier.changed |= run.changed;
        if run.verdict > earlier.verdict {
            earlier.verdict = run.verdict;
            earlier.undone = run.undone;
        }
    }
}

/// Counts of functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct PassCounts {
    pub ran: usize,
    pub changed: usize,
    /// Of those changed.
    pub proved: usize,
    pub unknown: usize,
    pub refuted: usize,
}

/// The counts of each pass that was checked.
#[derive(Clone, Debug, Default)]
pub struct Coverage(BTreeMap<(Option<usize>, &'static str), PassCounts>);

impl Coverage {
    pub fn add(&mut self, report: &Report) {
        for result in report
            .functions
            .iter()
            .flat_map(|function| &function.results)
        {
            let order = PASSES.iter().position(|pass| pass.name == result.pass);
            let counts = self.0.entry((order, result.pass)).or_default();
            counts.ran += 1;
            counts.changed += usize::from(result.changed);
            match result.verdict {
                Verdict::Proved => counts.proved += usize::from(result.changed),
                Verdict::Unknown(_) => counts.unknown += 1,
                Verdict::Refuted(_) => counts.refuted += 1,
            }
        }
    }

    /// In the pipeline's order.
    pub fn passes(&self) -> impl Iterator<Item = (&'static str, PassCounts)> {
        self.0.iter().map(|(&(_, pass), &counts)| (pass, counts))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub functions: Vec<FunctionReport>,
    /// What else stands in the way of a proof, outside any function.
    pub doubts: Vec<String>,
}

impl Report {
    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        coverage.add(self);
        coverage
    }

    pub fn failures(&self) -> impl Iterator<Item = (&FunctionReport, &PassResult)> {
        self.functions
            .iter()
            .flat_map(|function| function.failures().map(move |result| (function, result)))
    }

    pub fn is_refuted(&self) -> bool {
        self.failures()
            .any(|(_, result)| matches!(result.verdict, Verdict::Refuted(_)))
    }

    pub fn is_proved(&self) -> bool {
        self.doubts.is_empty() && self.functions.iter().all(FunctionReport::is_proved)
    }

    /// Whether all the code that came out is proved, once the runs that were undone are left aside.
    pub fn output_is_proved(&self) -> bool {
        self.doubts.is_empty() && self.failures().all(|(_, result)| result.undone)
    }

    /// Whether every function came out of the last pass.
    pub fn is_complete(&self) -> bool {
        self.functions.iter().all(|function| !function.halted)
    }
}
