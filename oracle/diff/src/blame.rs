//! Finds the pass that broke a program, by interpreting the IR between the passes.
//!
//! The IR is right before the first pass and the build is wrong after the last, so some pass has
//! right input and wrong output. Binary search over the length of the pipeline finds one. A later
//! pass may hide a fault, so it need not be the first.

use crate::{Behaviour, Input, Modules};
use std::sync::OnceLock;
use vouch_driver::{
    ASSEMBLY, Decision, Error, Observer, Pass, PassRun, Pipeline, RemovalDecision, RemovalRun, Run,
};
use vouch_interp::{Options, Outcome};
use vouch_kernel::{Missed, missed_after_removal};

/// The front end's IR took `steps` to behave as `expected`, and the build did otherwise. Returns a
/// pass whose input is right and whose output is wrong; [`ASSEMBLY`] if the last IR is still right;
/// or nothing if the interpreter cannot tell.
pub fn bisect(
    modules: &Modules,
    input: &Input,
    pipeline: &Pipeline,
    expected: &Behaviour,
    steps: u64,
) -> Result<Option<&'static str>, Error> {
    // No pass multiplies the work by anything like this, so to run out of these steps is to hang.
    let max_steps = steps.saturating_mul(20).saturating_add(1_000_000);
    let options = Options {
        track_uninitialised: false,
        ..input.options(max_steps)
    };
    let is_right_after = |count: usize| -> Result<Option<bool>, Error> {
        let compiled = modules.clone().through(&pipeline.slice(..count))?;
        let execution = compiled.interpret(&options)?;
        Ok(match execution.outcome {
            Outcome::NotModelled { .. } => None,
            _ => Some(
                Behaviour::interpreted(&execution).is_some_and(|seen| seen.agrees_with(expected)),
            ),
        })
    };
    let mut right = 0;
    let mut wrong = pipeline.passes.len() + 1;
    while right + 1 < wrong {
        let middle = right.midpoint(wrong);
        match is_right_after(middle)? {
            Some(true) => right = middle,
            Some(false) => wrong = middle,
            None => return Ok(None),
        }
    }
    // Both halves of a mixed build have been through our front end, which would hide its errors in the convention.
    let after_passes = modules.of_reference.is_empty().then_some(ASSEMBLY);
    Ok(pipeline
        .passes
        .get(right)
        .map(|pass| pass.name)
        .or(after_passes))
}

/// The build did not link. Returns the first pass that removed a definition which was still needed,
/// or else [`ASSEMBLY`].
pub fn for_link_failure(modules: &Modules, pipeline: &Pipeline) -> Result<&'static str, Error> {
    let observer = FirstWrongRemoval(OnceLock::new());
    for module in &modules.tested {
        pipeline.run(&mut module.clone(), &observer)?;
    }
    Ok(observer.0.into_inner().unwrap_or(ASSEMBLY))
}

struct FirstWrongRemoval(OnceLock<&'static str>);

impl Observer for FirstWrongRemoval {
    type Notes = ();

    fn watches(&self, pass: &Pass) -> bool {
        matches!(pass.run, Run::Removal(_))
    }

    fn observe(&self, _: PassRun, _: &mut ()) -> Result<Decision, Error> {
        Ok(Decision::Continue)
    }

    fn observe_removal(
        &self,
        run: RemovalRun,
        _: &mut [&mut ()],
    ) -> Result<RemovalDecision, Error> {
        if missed_after_removal(run.module, run.removed) != Missed::default() {
            self.0.get_or_init(|| run.pass.name);
        }
        Ok(RemovalDecision::Remove)
    }
}
