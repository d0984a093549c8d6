//! Takes a program through the passes once, to both prove and build it.

use vouch_driver::{Error, Plan};
use vouch_ir::Module;
use vouch_judge::{Injector, Prover, Report};

/// The module came from `file`. The report is empty if there is no prover.
pub(crate) fn compile(
    module: &mut Module,
    plan: Plan,
    injector: Injector,
    prover: Option<&Prover>,
    file: &str,
) -> Result<Report, Error> {
    let mut plan = plan.verified();
    let mut proof = Report::default();
    if let Some(prover) = prover {
        // The validator verifies all that it is given.
        let proves_all = prover.only.is_empty();
        proof = prover.prove(
            module,
            &Plan {
                verify: !proves_all,
                ..plan.clone()
            },
            file,
        )?;
        let ill_formed = proof.functions.iter().find(|function| function.halted);
        if let Some(last) = ill_formed.and_then(|function| function.failures().last()) {
            return Err(Error::Internal {
                phase: last.pass,
                message: last.verdict.detail().unwrap_or_default().into(),
            });
        }
        let done = if proves_all {
            plan.passes.len()
        } else {
            plan.through(prover.only)?.passes.len()
        };
        plan.passes.drain(..done);
    }
    plan.run(module, &injector)?;
    Ok(proof)
}
