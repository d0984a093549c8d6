//! Takes a program through the passes once, to both prove and build it.

use vouch_driver::{Pipeline, Unobserved};
use vouch_ir::Module;
use vouch_prove::{Error, Prover, Report};

/// Runs the whole pipeline on the module, which came from `file`, and proves as much of it as the
/// prover does. Ill-formed IR after any pass is an internal error.
pub(crate) fn prove_and_compile(
    module: &mut Module,
    pipeline: &Pipeline,
    prover: &Prover,
    file: &str,
) -> Result<Report, Error> {
    let proves_all = prover.only.is_empty();
    // The validator verifies all that it is given.
    let proved = Pipeline {
        verify: !proves_all,
        ..pipeline.clone()
    };
    let report = prover.prove(module, &proved, file)?;
    let ill_formed = report.functions.iter().find(|function| function.halted);
    if let Some(last) = ill_formed.and_then(|function| function.failures().last()) {
        let message = last.verdict.detail().unwrap_or_default();
        return Err(vouch_driver::Error::internal(last.pass, message).into());
    }
    if !proves_all {
        let done = pipeline.through(prover.only)?.passes.len();
        pipeline.slice(done..).verified().run(module, &Unobserved)?;
    }
    Ok(report)
}
