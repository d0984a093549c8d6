//! A search for any sign that a proof is false, for testing the validator itself.

use super::Effort;
use crate::{Pair, Validator};
use vouch_interp::replay::{Comparison, End, Input};
use vouch_ir::Loc;
use vouch_kernel::{Cause, Failure};

const EFFORT: Effort = Effort {
    inputs: 200,
    steps: 4000,
    work: 50_000,
};
/// A run that outlasts its partner by this many budgets counts as one that never ends.
const PATIENCE: u64 = 50;

impl Pair<'_> {
    /// Describes a difference between the versions, if sampling or the solver's models show one.
    ///
    /// A proof covers termination, so here it also counts if one version returns and the other runs
    /// on and on. That is good evidence against a proof, but too little for the verdict "refuted".
    pub fn find_difference(&self, validator: &Validator) -> Option<String> {
        let describe = |input| Some(self.counterexample(input, Loc::default())?.description);
        for (input, seen) in self.runs(EFFORT) {
            if seen.difference.is_some() {
                return describe(input);
            }
            if only_one_returns(&seen) {
                let longer = self.replay(&Input {
                    max_steps: PATIENCE * EFFORT.steps,
                    ..input
                });
                if only_one_returns(&longer) {
                    let args = longer.old_input.args;
                    return Some(format!("only one version ends on the arguments {args:x?}"));
                }
            }
        }
        let anywhere = Failure {
            cause: Cause::Mismatch,
            step: String::new(),
            loc: Loc::default(),
            blocks: None,
        };
        describe(self.solve(&anywhere, validator, vouch_search::Budget::Full)?)
    }
}

fn only_one_returns(comparison: &Comparison) -> bool {
    matches!(
        (&comparison.old.end, &comparison.new.end),
        (End::Returned(_), End::OutOfSteps) | (End::OutOfSteps, End::Returned(_))
    )
}
