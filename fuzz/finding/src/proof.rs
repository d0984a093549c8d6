//! Which failures of a proof are findings.

use crate::{Finding, FindingKind};
use vouch_driver::Level;
use vouch_prove::{Cause, FunctionReport, PassResult, Report, Verdict};

impl Finding {
    /// The most telling failure in a report on a build at this level: a contradicted rule, a
    /// refutation, or else a step that failed, in the smallest function that has one.
    pub fn of_proof(report: &Report, level: Level) -> Option<Finding> {
        let (kind, function, result) = report
            .failures()
            .filter_map(|(function, result)| Some((kind_of(&result.verdict)?, function, result)))
            .min_by_key(|(kind, function, _)| {
                (
                    *kind != FindingKind::Contradicted,
                    *kind != FindingKind::Refuted,
                    function.instructions,
                )
            })?;
        Some(Finding {
            kind,
            blame: Some(result.pass),
            level: Some(level),
            subject: Some(function.name.clone()),
            detail: detail(function, result),
        })
    }
}

/// The first reason why a report is not all proved, whether or not that is a finding.
pub fn why_unproved(report: &Report) -> Option<String> {
    match report.failures().next() {
        Some((function, result)) => Some(detail(function, result)),
        None => report.doubts.first().cloned(),
    }
}

/// A budget that ran out and what is not modelled are known limits of the validator, and no sign of
/// a bug.
fn kind_of(verdict: &Verdict) -> Option<FindingKind> {
    match verdict {
        Verdict::Proved => None,
        Verdict::Refuted(_) => Some(FindingKind::Refuted),
        Verdict::Unknown(unknown) => match unknown.cause {
            Cause::Budget | Cause::Unmodelled => None,
            Cause::Contradicted => Some(FindingKind::Contradicted),
            _ => Some(FindingKind::Unproved),
        },
    }
}

fn detail(function: &FunctionReport, result: &PassResult) -> String {
    format!(
        "in {}:\n{}",
        function.name,
        result.verdict.detail().unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use vouch_prove::Unknown;

    #[test]
    fn the_cause_decides_what_is_a_finding_whatever_the_message_says() {
        let kind = |cause, detail: &str| {
            kind_of(&Verdict::Unknown(Unknown {
                cause,
                detail: detail.into(),
                loc: Default::default(),
            }))
        };
        let quoting = "could not show that it calls puts(\"not modelled: x\")";
        assert_eq!(kind(Cause::Mismatch, quoting), Some(FindingKind::Unproved));
        assert_eq!(kind(Cause::Panic, ""), Some(FindingKind::Unproved));
        assert_eq!(
            kind(Cause::Contradicted, ""),
            Some(FindingKind::Contradicted)
        );
        assert_eq!(kind(Cause::Budget, ""), None);
        assert_eq!(kind(Cause::Unmodelled, ""), None);
    }
}
