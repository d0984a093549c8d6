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
/// pass whose input is right and whose output is wrong; [`ASSEMBLY`] if the last IR is still right, and
/// the objects are that IR; or nothing if the interpreter cannot tell.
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
    if let Some(pass) = pipeline.passes.get(right) {
        return Ok(Some(pass.name));
    }
    // Both halves of a mixed build have been through our front end, which would hide its errors in the convention.
    let after_passes = modules.of_reference.is_empty().then_some(ASSEMBLY);
    Ok(wrong_encoding(modules, pipeline)?.or(after_passes))
}

/// The name of `encode`, if it runs and an object differs from its IR.
pub fn wrong_encoding(
    modules: &Modules,
    pipeline: &Pipeline,
) -> Result<Option<&'static str>, Error> {
    if !pipeline.passes.contains(&Pass::ENCODE) {
        return Ok(None);
    }
    for module in &modules.clone().through(pipeline)?.tested {
        let object = match pipeline.encode(module, "program") {
            Err(Error::ToolFailed { .. }) => continue,
            object => object?,
        };
        let differences = vouch_decode::check(module, &object);
        if !differences.functions.is_empty() || !differences.others.is_empty() {
            return Ok(Some(Pass::ENCODE.name));
        }
    }
    Ok(None)
}

/// The build did not link. Returns the first pass that removed a definition which was still needed,
/// or else `encode` if an object is wrong, or else [`ASSEMBLY`].
pub fn for_link_failure(modules: &Modules, pipeline: &Pipeline) -> Result<&'static str, Error> {
    let observer = FirstWrongRemoval(OnceLock::new());
    for module in &modules.tested {
        pipeline.run(&mut module.clone(), &observer)?;
    }
    match observer.0.into_inner() {
        Some(pass) => Ok(pass),
        None => Ok(wrong_encoding(modules, pipeline)?.unwrap_or(ASSEMBLY)),
    }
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
