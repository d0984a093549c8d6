//! Whether a step of one pass's proof fails. It leaves out the search for an input, which costs far
//! more than the proof.

use crate::traits;
use std::collections::BTreeSet;
use vouch_diff::Modules;
use vouch_driver::{Decision, Error, Observer, Pass, PassRun, Pipeline, catch_panic};
use vouch_finding::{Finding, FindingKind};
use vouch_kernel::{Cause, Options, Outcome, Refinement};
use vouch_prove::{Pair, SourceNames, old_version};
use vouch_search::Budget;

/// What is taken to show that a run is not proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// The plainest proof fails, and the versions differ on one of a few inputs. It needs no solver.
    Sample,
    /// A step fails within this budget.
    Step(Budget),
}

impl Evidence {
    /// From the cheapest.
    pub const ALL: [Evidence; 3] = [
        Evidence::Sample,
        Evidence::Step(Budget::Small),
        Evidence::Step(Budget::Full),
    ];
}

/// The traits of the runs on which the pass that the finding blames is not proved, if there is one.
pub fn failing_runs(
    modules: &Modules,
    pipeline: &Pipeline,
    finding: &Finding,
    evidence: Evidence,
) -> Option<BTreeSet<String>> {
    let pass = Pass::named(finding.blame?).ok()?;
    let pipeline = pipeline.through(&[pass.into()]).ok()?;
    let observer = StepCheck {
        pass,
        evidence,
        is_refuted: finding.kind != FindingKind::Unproved,
        options: Options::default(),
    };
    let mut failed = None;
    for module in &modules.tested {
        for traits in pipeline
            .run(&mut module.clone(), &observer)
            .ok()?
            .into_iter()
            .flatten()
        {
            failed.get_or_insert_with(BTreeSet::new).extend(traits);
        }
    }
    failed
}

struct StepCheck {
    pass: &'static Pass,
    evidence: Evidence,
    /// The original is known to be wrong, so the validator's slowest attempt would be wasted.
    is_refuted: bool,
    options: Options,
}

impl StepCheck {
    fn fails(&self, run: &PassRun) -> bool {
        let (old, _) = old_version(run);
        let prove = |budget| {
            let search = |it: &Refinement| {
                vouch_search::prove_within(it, run.witness, budget, &|| self.is_refuted)
            };
            vouch_kernel::validate(run.globals, [&old, run.after], &self.options, search)
        };
        let declared = Default::default();
        let names = SourceNames::new(&[], &declared, &old);
        let pair = Pair::of_pass(run.globals, &old, run.after, run.witness, &names);
        match self.evidence {
            Evidence::Sample => {
                matches!(prove(Budget::Least), Outcome::Unknown(_))
                    && pair.differs_on_a_quick_sample()
            }
            Evidence::Step(budget) => {
                matches!(prove(budget), Outcome::Unknown(failure) if failure.cause == Cause::Mismatch)
            }
        }
    }
}

impl Observer for StepCheck {
    type Notes = Option<BTreeSet<String>>;

    fn watches(&self, pass: &Pass) -> bool {
        pass == self.pass
    }

    fn observe(&self, run: PassRun, failed: &mut Self::Notes) -> Result<Decision, Error> {
        if run.before.same_code(run.after)
            || !catch_panic("the validator", "a candidate", || self.fails(&run))?
        {
            return Ok(Decision::Continue);
        }
        *failed = Some(traits::of_run(&run));
        Ok(Decision::Halt)
    }
}
