//! Finds the pass that broke a program, by interpreting the IR between the passes.

use crate::target::Behaviour;
use crate::{Error, Injector};
use vouch_driver::{ASSEMBLY, Plan, Run};
use vouch_interp::{Options, Outcome};
use vouch_ir::Module;
use vouch_smt::{Missed, missed_after_removal};

/// The front end's IR took `steps` to behave as `expected`, and the build did otherwise. Returns a pass whose input is
/// right and whose output is wrong; [`ASSEMBLY`] if the last IR is still right; or nothing if the interpreter cannot tell.
pub fn bisect(
    module: &Module,
    plan: &Plan,
    injector: Injector,
    expected: &Behaviour,
    steps: u64,
) -> Result<Option<&'static str>, Error> {
    // No pass multiplies the work by anything like this, so to run out of these steps is to hang.
    let max_steps = steps.saturating_mul(20).saturating_add(1_000_000);
    let options = Options {
        max_steps,
        track_uninitialised: false,
        ..Options::default()
    };
    let is_right_after = |count: usize| -> Result<Option<bool>, Error> {
        let mut module = module.clone();
        plan.first(count).run(&mut module, &injector)?;
        let execution = vouch_interp::run(&[&module], &options);
        Ok(match execution.outcome {
            Outcome::NotModelled(_) => None,
            _ => Some(
                Behaviour::interpreted(&execution).is_some_and(|seen| seen.agrees_with(expected)),
            ),
        })
    };
    let mut right = 0;
    let mut wrong = plan.passes.len() + 1;
    while right + 1 < wrong {
        let middle = right.midpoint(wrong);
        match is_right_after(middle)? {
            Some(true) => right = middle,
            Some(false) => wrong = middle,
            None => return Ok(None),
        }
    }
    Ok(Some(
        plan.passes.get(right).map_or(ASSEMBLY, |pass| pass.name),
    ))
}

/// The build did not link. Returns the pass that removed a definition which was still needed, or else [`ASSEMBLY`].
pub fn unlinked(module: &Module, plan: &Plan, injector: Injector) -> Result<&'static str, Error> {
    for (position, pass) in plan.passes.iter().enumerate() {
        let Run::Removal(find) = pass.run else {
            continue;
        };
        let mut module = module.clone();
        plan.first(position).run(&mut module, &injector)?;
        let mut removed = find(&module);
        injector.plant_in_removal(pass, &module, &mut removed);
        if missed_after_removal(&module, &removed) != Missed::default() {
            return Ok(pass.name);
        }
    }
    Ok(ASSEMBLY)
}
