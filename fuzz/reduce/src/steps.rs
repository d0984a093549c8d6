//! Whether a step of one pass's proof fails. It leaves out the search for an input, which costs far more than the proof.

use vouch_driver::{Decision, Error, Observer, Pass, Plan, Step, guarded};
use vouch_ir::Module;
use vouch_judge::{Injector, old_version};
use vouch_smt::{Cause, Options, Outcome};

struct Steps<'a> {
    pass: &'a Pass,
    injector: Injector<'a>,
    options: Options,
    is_refuted: bool,
}

/// What `is_refuted` will not be proved by the slower attempts, so it is spared them.
pub fn a_step_fails(
    mut module: Module,
    plan: &Plan,
    pass: &Pass,
    injector: Injector,
    is_refuted: bool,
) -> bool {
    let steps = Steps {
        pass,
        injector,
        options: Options::default(),
        is_refuted,
    };
    plan.through(&[pass])
        .and_then(|plan| plan.run(&mut module, &steps))
        .is_ok_and(|failed| failed.contains(&true))
}

impl Observer for Steps<'_> {
    type Notes = bool;

    fn watches(&self, pass: &Pass) -> bool {
        pass == self.pass || self.injector.watches(pass)
    }

    fn observe(&self, mut step: Step, failed: &mut bool) -> Result<Decision, Error> {
        self.injector.plant(&mut step);
        if step.pass == self.pass && !step.before.same_code(step.after) {
            let (old, _) = old_version(&step);
            let prove = || {
                vouch_smt::prove_unless(
                    step.globals,
                    [&old, step.after],
                    step.witness,
                    &self.options,
                    &|| self.is_refuted,
                )
            };
            let outcome = guarded("the validator", "a candidate", prove)?;
            *failed =
                matches!(outcome, Outcome::Unknown(failure) if failure.cause == Cause::Mismatch);
        }
        Ok(if *failed {
            Decision::Halt
        } else {
            Decision::Continue
        })
    }
}
