//! Proofs for a caller that needs only one refutation.

use crate::{Error, PassResult, Prover, Report, Verdict};
use vouch_driver::Pipeline;
use vouch_ir::Module;

/// How many functions are searched in earnest.
const MOST_SEARCHED: usize = 3;

impl Prover<'_> {
    /// As [`Prover::prove`]. A bug may strike many functions, and to search each for an input costs
    /// far more than all the proofs. So each gets a quick sample, and only if none is refuted are
    /// the smallest that failed searched in earnest.
    pub fn prove_until_refuted(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        file: &str,
    ) -> Result<Report, Error> {
        let mut original = module.clone();
        let report = self.prove_searching(module, pipeline, file, Some(&[]))?;
        let mut failures = Vec::from_iter(report.failures());
        let is_refuted = |result: &PassResult| matches!(result.verdict, Verdict::Refuted(_));
        if failures.is_empty() || failures.iter().any(|(_, result)| is_refuted(result)) {
            return Ok(report);
        }
        failures.sort_by_key(|(function, _)| function.instructions);
        let mut searched = Vec::from_iter(failures.iter().map(|it| it.0.name.clone()));
        searched.dedup();
        searched.truncate(MOST_SEARCHED);
        self.prove_searching(&mut original, pipeline, file, Some(&searched))
    }
}
