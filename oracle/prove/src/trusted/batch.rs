//! Proves what a build emits with as few proofs as will do.
//!
//! A build needs its output to refine its input, and does not need a verdict on each pass. So
//! consecutive passes that give no witness form a *batch*, which is proved in one step, from the
//! function before the first to the function after the last. If that fails, each half is tried in
//! the same way:
//!
//! ```text
//! v0 ─ fold ─ v1 ─ gvn ─ v2 ─ dce ─ v3 ─ simplify-cfg ─ v4
//! └───────────────────── fails ─────────────────────────┘
//! └────── proved ────────┘└────────── proved ───────────┘
//! ```
//!
//! The pairs that are proved always form an unbroken chain from the first version to the last, and
//! refinement is transitive. A batch is closed before each pass that has a witness, and at each
//! barrier of the pipeline, so no other function is given a body that is still unproved. If
//! anything fails, the module is compiled again with a proof of each pass.

use crate::{Error, Prover, Report, Validator, old_version};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use vouch_driver::{
    Decision, Observer, Pass, PassRun, Pipeline, RemovalDecision, RemovalRun, catch_panic,
};
use vouch_ir::{Function, Globals, Module, Stage, Witness};
use vouch_kernel::{Cause, Failure, Missed, Outcome, Proved, Refinement};

impl Prover<'_> {
    /// As [`Prover::prove`], but quicker, and the report is empty if all was proved. Listeners hear
    /// nothing unless something fails.
    pub fn prove_output(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        file: &str,
    ) -> Result<Report, Error> {
        let original = module.clone();
        let batches = Batches {
            validator: &self.validator,
            ran_out_of_time: AtomicBool::new(false),
        };
        let notes = pipeline.run(module, &batches)?;
        if batches.ran_out_of_time.into_inner() {
            return Err(Error::OutOfTime(file.into()));
        }
        if notes.iter().all(|batch| !batch.has_failed) {
            return Ok(Report::default());
        }
        // Only a proof of each pass can say which to undo or to blame.
        *module = original;
        self.prove(module, pipeline, file)
    }
}

/// The observer that gathers each function's runs into batches, and proves them.
struct Batches<'a> {
    validator: &'a Validator,
    ran_out_of_time: AtomicBool,
}

/// The runs on one function that await their proof.
#[derive(Default)]
struct Batch {
    /// The versions since the last that was proved, that one included and the current one not.
    versions: Vec<Arc<Function>>,
    has_failed: bool,
}

impl Batches<'_> {
    /// Whether the proof succeeds. A panic is a failure.
    fn holds(
        &self,
        globals: &Globals,
        versions: [&Function; 2],
        search: impl FnOnce(&Refinement) -> Result<Proved, Failure>,
    ) -> bool {
        let outcome = catch_panic("the validator", "a function", || {
            self.validator.validate(globals, versions, search)
        });
        let is_late =
            matches!(&outcome, Ok(Outcome::Unknown(failure)) if failure.cause == Cause::Clock);
        self.ran_out_of_time.fetch_or(is_late, Ordering::Relaxed);
        outcome.is_ok_and(|outcome| outcome.is_proved())
    }

    /// Whether `last` refines the first of the versions, which lead up to it.
    fn refines(&self, globals: &Globals, versions: &[Arc<Function>], last: &Function) -> bool {
        match versions {
            [] => true,
            [only] => self.holds(globals, [only, last], |it| {
                vouch_search::prove(it, &Witness::default())
            }),
            [first, ..] => {
                let (earlier, later) = versions.split_at(versions.len() / 2);
                self.holds(globals, [first, last], vouch_search::prove_plainly)
                    || (self.refines(globals, earlier, &later[0])
                        && self.refines(globals, later, last))
            }
        }
    }

    /// Proves the batch, which ends in `last`, and begins an empty one.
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

    fn observe(&self, run: PassRun, batch: &mut Batch) -> Result<Decision, vouch_driver::Error> {
        let globals = run.globals;
        let before = run.before;
        let after = run.after;
        if before.same_code(after) {
            return Ok(Decision::Unchanged);
        }
        if *run.witness != Witness::default() {
            self.close(batch, globals, before);
            let (old, _) = old_version(&run);
            let search = |it: &Refinement| vouch_search::prove(it, run.witness);
            batch.has_failed |=
                !(old.same_code(after) || self.holds(globals, [&old, after], search));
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

    fn observe_barrier(&self, function: &Function, globals: &Globals, batch: &mut Batch) {
        self.close(batch, globals, function);
    }

    fn observe_removal(
        &self,
        run: RemovalRun,
        _: &mut [&mut Batch],
    ) -> Result<RemovalDecision, vouch_driver::Error> {
        if vouch_kernel::missed_after_removal(run.module, run.removed) != Missed::default() {
            let message = "it would remove a definition that is needed";
            return Err(vouch_driver::Error::internal(run.pass.name, message));
        }
        Ok(RemovalDecision::Remove)
    }
}
