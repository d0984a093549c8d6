//! The order of the passes.
//!
//! Each run costs compile time, and also a proof whenever it changes a function. So clean-up passes
//! such as `dce` do not follow every pass, but serve several at once.

use super::table;
use super::{Level, Pass};

const ALWAYS: &[Level] = &[Level::O0, Level::O1, Level::Size, Level::O2];
const FROM_O1: &[Level] = &[Level::O1, Level::Size, Level::O2];
const FROM_OS: &[Level] = &[Level::Size, Level::O2];
const ONLY_O2: &[Level] = &[Level::O2];

/// One place of a pass in the pipeline.
pub(crate) struct ScheduledRun {
    pub pass: &'static Pass,
    /// The levels at which it runs there.
    pub levels: &'static [Level],
}

const fn run(pass: &'static Pass, levels: &'static [Level]) -> ScheduledRun {
    ScheduledRun { pass, levels }
}

/// Every run, in order.
pub(crate) static PIPELINE: &[ScheduledRun] = &[
    run(&table::PROMOTE, ALWAYS),
    run(&table::PHI_INSERT, ALWAYS),
    run(&table::RENAME, ALWAYS),
    // The inliner measures functions, so they are cleaned up first.
    run(&table::COPYPROP, FROM_O1),
    run(&table::FOLD, FROM_O1),
    run(&table::DCE, FROM_O1),
    run(&table::INLINE, FROM_O1),
    run(&table::UNUSED, FROM_O1),
    run(&table::CONSTPROP, FROM_O1),
    // Calls through constant pointers have become direct, and callees have shrunk.
    run(&table::INLINE, FROM_OS),
    run(&table::UNUSED, FROM_OS),
    run(&table::CONSTPROP, FROM_OS),
    // Once short loops are unrolled, more of an aggregate is accessed at constant offsets.
    run(&table::UNROLL, FROM_OS),
    run(&table::CONSTPROP, FROM_OS),
    run(&table::SIMPLIFY_CFG, FROM_O1),
    run(&table::ALIGN, FROM_O1),
    run(&table::SPLIT_COPIES, FROM_O1),
    run(&table::UNPUN, FROM_O1),
    run(&table::SROA, FROM_O1),
    run(&table::PHI_INSERT, FROM_O1),
    run(&table::RENAME, FROM_O1),
    run(&table::LOAD_ELIM, FROM_OS),
    // The fields of aggregates, and many loads, have become variables.
    run(&table::FOLD, FROM_O1),
    run(&table::GVN, FROM_O1),
    run(&table::THREAD, FROM_OS),
    run(&table::VRP, FROM_OS),
    run(&table::DCE, FROM_O1),
    run(&table::ALIGN, FROM_OS),
    // A rotated loop runs its body once entered, so `licm` may hoist what the body does first.
    run(&table::WIDEN, ONLY_O2),
    run(&table::ROTATE, FROM_O1),
    run(&table::GVN, FROM_OS),
    run(&table::FOLD, FROM_O1),
    run(&table::SIMPLIFY_CFG, FROM_O1),
    run(&table::BIT_IDIOMS, FROM_OS),
    run(&table::MERGE_LOADS, FROM_OS),
    run(&table::MERGE_STORES, FROM_OS),
    run(&table::VERSION_ALIGNED, ONLY_O2),
    run(&table::VERSION, ONLY_O2),
    run(&table::LOAD_ELIM, FROM_OS),
    run(&table::COPYPROP, ONLY_O2),
    run(&table::DSE, FROM_OS),
    run(&table::LICM, ONLY_O2),
    run(&table::SINK_STORES, ONLY_O2),
    run(&table::PHI_INSERT, ONLY_O2),
    run(&table::RENAME, ONLY_O2),
    run(&table::GVN, ONLY_O2),
    // `exit-test` can replace an induction variable only once no dead code reads it.
    run(&table::INDUCTION, ONLY_O2),
    run(&table::COPYPROP, ONLY_O2),
    run(&table::DCE, ONLY_O2),
    run(&table::EXIT_TEST, ONLY_O2),
    run(&table::PARTIAL_UNROLL, ONLY_O2),
    run(&table::SIMPLIFY_CFG, ONLY_O2),
    run(&table::MERGE_STORES, ONLY_O2),
    // These come last because their output would hide patterns from the passes above.
    run(&table::THREAD, ONLY_O2),
    run(&table::IF_CONVERT, FROM_OS),
    run(&table::THREAD_STATES, ONLY_O2),
    run(&table::PRE, FROM_OS),
    run(&table::FOLD, FROM_OS),
    run(&table::STRENGTH, FROM_OS),
    run(&table::GVN, FROM_OS),
    run(&table::DCE, FROM_O1),
    // The back end.
    run(&table::REWIND, ONLY_O2),
    run(&table::SHARE_SLOTS, ALWAYS),
    run(&table::PROTECT, ALWAYS),
    run(&table::ISEL, ALWAYS),
    run(&table::PEEPHOLE, FROM_OS),
    run(&table::SINK, FROM_OS),
    run(&table::SPLIT_EDGES, ALWAYS),
    run(&table::SPLIT_RETURNS, FROM_OS),
    run(&table::REGALLOC, ALWAYS),
    run(&table::PHI_ELIM, ALWAYS),
    run(&table::PARALLEL_COPY, ALWAYS),
    run(&table::TIDY, FROM_OS),
    run(&table::MERGE_TAILS, FROM_OS),
    run(&table::FRAME, ALWAYS),
    run(&table::LAYOUT, ALWAYS),
    run(&table::COPY_TAILS, ONLY_O2),
    run(&table::EXPAND, ALWAYS),
    run(&table::ENCODE, ALWAYS),
];

impl Pass {
    /// Whether its runs may trade places with those of another such pass: it is optional, and both
    /// takes and leaves generic IR in SSA form.
    pub fn is_movable(&self) -> bool {
        let leaves_ssa = [&table::SROA, &table::SINK_STORES].contains(&self);
        let mut middle = PIPELINE
            .iter()
            .skip_while(|run| *run.pass != table::RENAME)
            .take_while(|run| *run.pass != table::REWIND);
        self.optional && !leaves_ssa && middle.any(|run| run.pass == self)
    }
}
