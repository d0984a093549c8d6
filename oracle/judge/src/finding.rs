//! Which failures of a proof are findings.

use crate::{Finding, FunctionReport, Kind, PassResult, Report, Verdict};
use vouch_driver::Level;
use vouch_smt::Cause;

impl Report {
    /// A refutation, or else a step that failed, in the smallest function that has one.
    pub fn finding(&self, level: Level) -> Option<Finding> {
        let findings = self
            .failures()
            .filter_map(|(function, result)| Some((kind_of(result)?, function, result)));
        let (kind, function, result) =
            findings.min_by_key(|it| (it.0 != Kind::Refuted, it.1.instructions))?;
        Some(Finding {
            kind,
            blame: Some(result.pass),
            level: Some(level),
            detail: detail(function, result),
        })
    }

    /// Why all is not proved, finding or not.
    pub fn doubt(&self) -> Option<String> {
        self.failures()
            .next()
            .map(|(function, result)| detail(function, result))
            .or(self.doubts.first().cloned())
    }
}

/// A budget that ran out and what is not modelled are only unknowns.
fn kind_of(result: &PassResult) -> Option<Kind> {
    let is_excused = |reason: &str| {
        [Cause::Budget, Cause::Unmodelled]
            .iter()
            .any(|it| reason.contains(it.preamble()))
    };
    match &result.verdict {
        Verdict::Refuted(_) => Some(Kind::Refuted),
        Verdict::Unknown(reason) if !is_excused(reason) => Some(Kind::Unproved),
        _ => None,
    }
}

fn detail(function: &FunctionReport, result: &PassResult) -> String {
    format!(
        "in {}:\n{}",
        function.name,
        result.verdict.detail().unwrap_or_default()
    )
}
