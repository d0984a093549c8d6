//! The order of the passes.
//!
//! Each run costs time, and a proof whenever it changes a function, so a clean-up serves several passes at once.

use super::table::*;
use super::{Level, Pass};

const ALWAYS: &[Level] = &[Level::O0, Level::O1, Level::Size, Level::O2];
const FROM_O1: &[Level] = &[Level::O1, Level::Size, Level::O2];
const FROM_OS: &[Level] = &[Level::Size, Level::O2];
const ONLY_O2: &[Level] = &[Level::O2];

/// The runs in order, each with the levels that make it.
pub(crate) static PIPELINE: &[(&Pass, &[Level])] = &[
    (&PROMOTE, ALWAYS),
    (&PHI_INSERT, ALWAYS),
    (&RENAME, ALWAYS),
    // This makes the sizes of functions worth measuring.
    (&COPYPROP, FROM_O1),
    (&FOLD, FROM_O1),
    (&DCE, FROM_O1),
    (&INLINE, FROM_O1),
    (&UNUSED, FROM_O1),
    (&CONSTPROP, FROM_O1),
    // Calls through constant pointers have become direct, and callees have shrunk.
    (&INLINE, FROM_OS),
    (&UNUSED, FROM_OS),
    (&CONSTPROP, FROM_OS),
    // Once short loops are written out, more of an aggregate is reached at constant offsets.
    (&UNROLL, FROM_OS),
    (&CONSTPROP, FROM_OS),
    (&SIMPLIFY_CFG, FROM_O1),
    (&ALIGN, FROM_O1),
    (&SPLIT_COPIES, FROM_O1),
    (&UNPUN, FROM_O1),
    (&SROA, FROM_O1),
    (&PHI_INSERT, FROM_O1),
    (&RENAME, FROM_O1),
    (&LOAD_ELIM, FROM_OS),
    // Aggregates and loads are now values.
    (&FOLD, FROM_O1),
    (&GVN, FROM_O1),
    (&THREAD, FROM_OS),
    (&VRP, FROM_OS),
    (&DCE, FROM_O1),
    (&ALIGN, FROM_OS),
    // A loop is entered only if it runs, so what it does first may be done before it.
    (&WIDEN, ONLY_O2),
    (&ROTATE, FROM_O1),
    (&GVN, FROM_OS),
    (&FOLD, FROM_O1),
    (&SIMPLIFY_CFG, FROM_O1),
    (&MERGE_LOADS, FROM_OS),
    (&MERGE_STORES, FROM_OS),
    (&VERSION_ALIGNED, ONLY_O2),
    (&VERSION, ONLY_O2),
    (&LOAD_ELIM, FROM_OS),
    (&COPYPROP, ONLY_O2),
    (&DSE, FROM_OS),
    (&LICM, ONLY_O2),
    (&SINK_STORES, ONLY_O2),
    (&PHI_INSERT, ONLY_O2),
    (&RENAME, ONLY_O2),
    (&GVN, ONLY_O2),
    // A counter can go only once nothing dead reads it.
    (&INDUCTION, ONLY_O2),
    (&COPYPROP, ONLY_O2),
    (&DCE, ONLY_O2),
    (&EXIT_TEST, ONLY_O2),
    (&PARTIAL_UNROLL, ONLY_O2),
    (&SIMPLIFY_CFG, ONLY_O2),
    (&MERGE_STORES, ONLY_O2),
    // What these leave would be harder for the passes above to read.
    (&THREAD, ONLY_O2),
    (&IF_CONVERT, FROM_OS),
    (&THREAD_STATES, ONLY_O2),
    (&PRE, FROM_OS),
    (&FOLD, FROM_OS),
    (&STRENGTH, FROM_OS),
    (&GVN, FROM_OS),
    (&DCE, FROM_O1),
    // The back end.
    (&REWIND, ONLY_O2),
    (&SHARE_SLOTS, ALWAYS),
    (&ISEL, ALWAYS),
    (&PEEPHOLE, FROM_OS),
    (&SINK, FROM_OS),
    (&SPLIT_EDGES, ALWAYS),
    (&SPLIT_RETURNS, FROM_OS),
    (&REGALLOC, ALWAYS),
    (&PHI_ELIM, ALWAYS),
    (&PARALLEL_COPY, ALWAYS),
    (&TIDY, FROM_OS),
    (&MERGE_TAILS, FROM_OS),
    (&FRAME, ALWAYS),
    (&LAYOUT, ALWAYS),
    (&COPY_TAILS, ONLY_O2),
];
