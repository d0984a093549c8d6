//! Whether a step of one pass's proof fails. It leaves out the search for an input, which costs far
//! more than the proof.

use vouch_driver::{Decision, Error, Observer, Pass, PassRun, Pipeline, catch_panic};
use vouch_finding::{Finding, FindingKind};
use vouch_ir::Module;
use vouch_kernel::{Cause, Options, Outcome, Refinement};
use vouch_prove::old_version;

/// Whether the pass that the finding blames has a run on this module whose proof fails at a step.
pub fn a_step_fails(mut module: Module, pipeline: &Pipeline, finding: &Finding) -> bool {
    let Some(Ok(pass)) = finding.blame.map(Pass::named) else {
        return false;
    };
    let observer = StepCheck {
        pass,
        options: Options::default(),
        is_refuted: finding.kind == FindingKind::Refuted,
    };
    pipeline
        .through(&[pass.into()])
        .and_then(|pipeline| pipeline.run(&mut module, &observer))
        .is_ok_and(|failed| failed.contains(&true))
}

struct StepCheck {
    pass: &'static Pass,
    options: Options,
    /// The original has a counterexample, so the validator's slowest attempt would be wasted.
    is_refuted: bool,
}

impl Observer for StepCheck {
    type Notes = bool;

    fn watches(&self, pass: &Pass) -> bool {
        pass == self.pass
    }

    fn observe(&self, run: PassRun, failed: &mut bool) -> Result<Decision, Error> {
        if run.before.same_code(run.after) {
            return Ok(Decision::Continue);
        }
        let (old, _) = old_version(&run);
        let search = |it: &Refinement| {
            vouch_search::prove_within(it, run.witness, vouch_search::Budget::Full, &|| {
                self.is_refuted
            })
        };
        let prove =
            || vouch_kernel::validate(run.globals, [&old, run.after], &self.options, search);
        let outcome = catch_panic("the validator", "a candidate", prove)?;
        *failed = matches!(outcome, Outcome::Unknown(failure) if failure.cause == Cause::Mismatch);
        Ok(if *failed {
            Decision::Halt
        } else {
            Decision::Continue
        })
    }
}
