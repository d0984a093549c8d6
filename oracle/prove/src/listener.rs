//! Lets other code follow a proof as it happens.

use crate::{Pair, Verdict};
use vouch_driver::Pass;
use vouch_ir::Function;

/// Is told of the work of [`Prover::prove`](crate::Prover::prove). It gets nothing that it could
/// change and returns nothing, so it cannot affect a verdict.
///
/// It is called for many functions at once, and for each function in the pipeline's order.
pub trait Listener: Sync {
    /// The validator is about to start on a run of a pass.
    fn proof_starts(&self, _file: &str, _function: &str, _pass: &Pass) {}

    /// A run of a pass has its verdict.
    fn run_judged(&self, _: &JudgedRun) {}

    /// A function of a rewritten file has a verdict, on the premise that what it calls is proved.
    /// It may be judged again, with its callees inlined.
    fn rewrite_judged(&self, _: &Pair, _: &Verdict) {}

    /// A pass that removes definitions has its verdict on one function.
    fn removal_judged(&self, _: &JudgedRemoval) {}

    /// `encode` has its verdict on the function of this name.
    fn encoding_judged(&self, _function: &str, _: &Verdict) {}
}

/// A run of a pass on a function, with its verdict.
pub struct JudgedRun<'a> {
    /// The pass that ran.
    pub pass: &'static Pass,
    /// The run's index in the pipeline.
    pub position: usize,
    /// The pass's input. The pair's old version differs from it where calls were inlined or slots
    /// shared.
    pub before: &'a Function,
    /// The two versions that the verdict is on.
    pub pair: &'a Pair<'a>,
    /// Whether the pass changed the function.
    pub changed: bool,
    /// Whether the validator was asked. It is not if the two versions are the same code.
    pub was_validated: bool,
    /// Whether the new version refines the old.
    pub verdict: &'a Verdict,
}

/// What a pass that removes definitions meant for one function.
pub struct JudgedRemoval<'a> {
    /// The pass that ran.
    pub pass: &'static Pass,
    /// The function's name.
    pub function: &'a str,
    /// Whether the function itself is among the definitions to go.
    pub is_removed: bool,
    /// Whether it can do without those that go.
    pub verdict: &'a Verdict,
}
