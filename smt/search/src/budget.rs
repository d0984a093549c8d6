//! How much work a proof may take. It is counted and not timed, so a verdict is the same on every machine.

use vouch_kernel::{Model, NEW, OLD, Options};
use vouch_rules::Tier;

/// What an attempt may spend, in Z3's units of work: a fixed part, and a part for each instruction of either version.
struct Rate {
    fixed: u64,
    per_instruction: u64,
}

/// It takes about 10 for each instruction, so an attempt that needs more than this has lost its way.
const WITHOUT_SOLVER: Rate = Rate {
    fixed: 40_000,
    per_instruction: 100,
};
/// What an attempt with the solver may spend besides, at the default budget for one query.
const SMALL: Rate = Rate {
    fixed: 400_000,
    per_instruction: 150,
};
const FULL: Rate = Rate {
    fixed: 10_000_000,
    per_instruction: 5000,
};

/// How much a proof is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// One attempt with no solver: for a pair that can be proved in smaller steps instead.
    Least,
    /// About what it takes to compile the function, and a fraction of a second: for a pass that can be undone.
    Small,
    /// Some seconds more.
    Full,
}

impl Budget {
    /// The work that an attempt at this tier may do.
    pub(crate) fn allowance(self, model: &Model, tier: Tier) -> u64 {
        let size = (model.functions[OLD].inst_count() + model.functions[NEW].inst_count()) as u64;
        let at = |rate: Rate| rate.fixed + rate.per_instruction * size;
        let for_solver = match self {
            _ if tier == Tier::NoSolver => 0,
            Budget::Least => 0,
            Budget::Small => at(SMALL),
            Budget::Full => at(FULL),
        };
        let share = u128::from(for_solver) * u128::from(model.options.budget)
            / u128::from(Options::DEFAULT_BUDGET);
        at(WITHOUT_SOLVER) + share as u64
    }
}
