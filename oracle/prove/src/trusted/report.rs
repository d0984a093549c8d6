//! The verdicts on a module, and when they add up to "proved".

use crate::Verdict;
use std::cmp::Ordering;
use vouch_ir::{Function, Module};

/// What one pass did to one function, over all its runs.
#[derive(Clone, Debug)]
pub struct PassResult {
    /// The pass's name, or [`REWRITE`](crate::REWRITE).
    pub pass: &'static str,
    /// Whether any run changed the function.
    pub changed: bool,
    /// The worst verdict of any run.
    pub verdict: Verdict,
    /// What a build did so as not to emit the code that was not proved.
    pub remedy: Option<Remedy>,
}

/// What a build does about a pass that comes out unknown on a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The pass is optional, and the function goes on as it was before it.
    Undone,
    /// The function is translated afresh, with no optional pass.
    PlainTranslation,
}

/// The verdicts on one function.
#[derive(Clone, Debug, Default)]
pub struct FunctionReport {
    /// The file of its definition, which may be a header.
    pub file: String,
    /// Its symbol's name.
    pub name: String,
    /// The line of its definition, or 0 if that is not known.
    pub line: u32,
    /// Its size before the first pass.
    pub instructions: usize,
    /// One for each pass that was checked, in the order of their first runs.
    pub results: Vec<PassResult>,
    /// Whether a pass left it ill-formed, so that the later ones did not run.
    pub halted: bool,
    /// A function that was inlined into this one after a pass had failed to be proved on it.
    pub unproved_callee: Option<String>,
    /// Whether `encode` failed on the data of its object, or on that file as a whole.
    pub has_unproved_object: bool,
    /// If not, it stands for such a failure, and is named after the datum or the file.
    pub is_function: bool,
}

impl FunctionReport {
    pub(super) fn new(module: &Module, function: &Function, file: &str) -> FunctionReport {
        let source = module
            .files
            .get(usize::from(function.loc.file))
            .filter(|_| function.loc.line != 0);
        FunctionReport {
            file: source.map_or(file, String::as_str).into(),
            name: module.name_of(function).into(),
            line: function.loc.line,
            instructions: function.inst_count(),
            is_function: true,
            ..FunctionReport::default()
        }
    }

    /// Whether every pass that was checked is proved, here and in all that was inlined. If no pass
    /// was checked, nothing was proved.
    pub fn is_proved(&self) -> bool {
        !self.results.is_empty()
            && self.failures().next().is_none()
            && self.unproved_callee.is_none()
            && !self.has_unproved_object
    }

    /// Whether the code that came out is proved, once the failures that have a remedy are left aside.
    pub fn output_is_proved(&self) -> bool {
        self.failures().all(|result| result.remedy.is_some())
            && self.unproved_callee.is_none()
            && !self.has_unproved_object
    }

    /// The passes that are not proved, including those that were undone.
    pub fn failures(&self) -> impl Iterator<Item = &PassResult> {
        self.results
            .iter()
            .filter(|result| result.verdict != Verdict::Proved)
    }

    /// Adds the result of one more run.
    pub(super) fn record(&mut self, run: PassResult) {
        let Some(earlier) = self
            .results
            .iter_mut()
            .find(|result| result.pass == run.pass)
        else {
            return self.results.push(run);
        };
        earlier.changed |= run.changed;
        let stands =
            |result: &PassResult| result.verdict != Verdict::Proved && result.remedy.is_none();
        let is_worse = match stands(&run).cmp(&stands(earlier)) {
            Ordering::Equal => run.verdict.is_worse_than(&earlier.verdict),
            order => order.is_gt(),
        };
        if is_worse {
            earlier.verdict = run.verdict;
            earlier.remedy = run.remedy;
        }
    }
}

/// The verdicts on a module.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In the module's order.
    pub functions: Vec<FunctionReport>,
    /// What else stands in the way of a proof, outside any function.
    pub doubts: Vec<String>,
    /// The very bytes that the verdicts on `encode` are about, if it ran.
    pub object: Option<Vec<u8>>,
}

impl Report {
    /// Each pass that is not proved on a function, including those that were undone.
    pub fn failures(&self) -> impl Iterator<Item = (&FunctionReport, &PassResult)> {
        self.functions
            .iter()
            .flat_map(|function| function.failures().map(move |result| (function, result)))
    }

    /// Whether there is a counterexample for any function.
    pub fn is_refuted(&self) -> bool {
        self.failures()
            .any(|(_, result)| matches!(result.verdict, Verdict::Refuted(_)))
    }

    /// Whether every function is proved, with nothing undone and no doubt left.
    pub fn is_proved(&self) -> bool {
        self.doubts.is_empty() && self.functions.iter().all(FunctionReport::is_proved)
    }

    /// Whether all the code that came out is proved, once the failures that have a remedy are left aside.
    pub fn output_is_proved(&self) -> bool {
        self.doubts.is_empty() && self.functions.iter().all(FunctionReport::output_is_proved)
    }

    /// Whether every function came out of the last pass.
    pub fn is_complete(&self) -> bool {
        self.functions.iter().all(|function| !function.halted)
    }
}
