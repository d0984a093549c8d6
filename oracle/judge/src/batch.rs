//! Proves what a build emits with as few proofs as will do.
//!
//! A build needs its output to refine its input, and not a verdict on each pass. So a run of passes that give no witness
//! is proved in one step, from the function before the first to the function after the last. If that fails, its halves are.

use crate::{Error, Prover, Report, Validator, old_version};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use vouch_driver::{Decision, Observer, Pass, Plan, Removal, Step, guarded};
use vouch_ir::{Function, Globals, Module, Stage, Witness};
use vouch_smt::{Cause, Failure, Missed, Outcome};

impl Prover<'_> {
    /// As [`Prover::prove`], except that the report is empty if all was proved.
    pub fn prove_output(
        &self,
        module: &mut Module,
        plan: &Plan,
        file: &str,
    ) -> Result<Report, Error> {
        let original = module.clone();
        let batches = Batches {
            validator: &self.validator,
            ran_out_of_time: AtomicBool::new(false),
        };
        let notes = plan.run(module, &batches)?;
        if batches.ran_out_of_time.into_inner() {
            return Err(Error::OutOfTime(file.into()));
        }
        if notes.iter().all(|batch| !batch.has_failed) {
            return Ok(Report::default());
        }
        // Only a proof of each pass can say which to undo or to blame.
        *module = original;
        self.prove(module, plan, file)
    }
}

struct Batches<'a> {
    validator: &'a Validator,
    ran_out_of_time: AtomicBool,
}

#[derive(Default)]
struct Batch {
    /// The versions since the last that was proved, that one included and the current one not.
    versions: Vec<Arc<Function>>,
    has_failed: bool,
}

impl Batches<'_> {
    fn holds(&self, prove: impl FnOnce() -> Outcome) -> bool {
        let outcome = guarded("the validator", "a function", prove);
        let is_late = matches!(
            outcome,
            Ok(Outcome::Unknown(Failure {
                cause: Cause::Clock,
                ..
            }))
        );
        self.ran_out_of_time.fetch_or(is_late, Ordering::Relaxed);
        matches!(outcome, Ok(Outcome::Proved))
    }

    fn refines(&self, globals: &Globals, versions: &[Arc<Function>], last: &Function) -> bool {
        match versions {
            [] => true,
            [only] => self.holds(|| {
                vouch_smt::prove(globals, only, last, &Witness::default(), &self.validator.0)
            }),
            [first, ..]
                if self.holds(|| {
                    vouch_smt::prove_plainly(globals, first, last, &self.validator.0)
                }) =>
            {
                true
            }
            _ => {
                let (earlier, later) = versions.split_at(versions.len() / 2);
                self.refines(globals, earlier, &later[0]) && self.refines(globals, later, last)
            }
        }
    }

    fn close(&self, batch: &mut Batch, globals: &Globals, last: &Function) {
        batch.has_failed =
            batch.has_failed || !self.refines(globals, &std::mem::take(&mut batch.versions), last);
    }
}

impl Observer for Batches<'_> {
    type Notes = Batch;

    fn watches(&self, _: &Pass) -> bool {
        true
    }

    fn observe(&self, step: Step, batch: &mut Batch) -> Result<Decision, Error> {
        let globals = step.globals;
        let before = step.before;
        let after = &*step.after;
        if before.same_code(after) {
            return Ok(Decision::Unchanged);
        }
        if *step.witness != Witness::default() {
            self.close(batch, globals, before);
            let (old, _) = old_version(&step);
            let prove = || vouch_smt::prove(globals, &old, after, step.witness, &self.validator.0);
            batch.has_failed |= !(old.same_code(after) || self.holds(prove));
        } else {
            // Names guide a proof only between two versions that are in SSA at one stage.
            if before.stage != after.stage {
                self.close(batch, globals, before);
            }
            batch.versions.push(before.clone());
            let first = &batch.versions[0];
            if (after.is_ssa && !first.is_ssa)
                || (first.stage == Stage::Generic && after.stage != Stage::Generic)
            {
                self.close(batch, globals, after);
            }
        }
        Ok(if batch.has_failed {
            Decision::Halt
        } else {
            Decision::Continue
        })
    }

    fn observe_pause(&self, function: &Function, globals: &Globals, batch: &mut Batch) {
        self.close(batch, globals, function);
    }

    fn observe_removal(&self, removal: Removal, _: &mut [&mut Batch]) -> Result<(), Error> {
        if vouch_smt::missed_after_removal(removal.module, removal.removed) != Missed::default() {
            let message = "it would remove a definition that is needed".into();
            return Err(Error::Internal {
                phase: removal.pass.name,
                message,
            });
        }
        Ok(())
    }
}
