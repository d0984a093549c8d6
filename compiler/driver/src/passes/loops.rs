use super::memory::{LOAD_ELIM, MERGE_STORES};
use super::scalar::{CONSTPROP, COPYPROP, DCE, FOLD, GVN, SIMPLIFY_CFG};
use super::*;

passes! {
    UNROLL = "unroll", passes::loops::unroll::run, optional: true, on: is_generic,
        "writes out every round of a short loop with a constant count";
    WIDEN = "widen", passes::loops::widen::run, optional: true, on: is_generic,
        "replaces an 8-bit or 16-bit counter that cannot wrap with a 32-bit one";
    ROTATE = "rotate", passes::loops::rotate::run, optional: true, on: is_generic,
        "moves the test of a loop to its bottom, with a copy before it";
    INDUCTION = "induction", passes::loops::induction::run, optional: true, on: is_generic,
        "steps addresses, products and widened counters by addition";
    EXIT_TEST = "exit-test", passes::loops::exit_test::run, optional: true, on: is_generic,
        "ends a loop by a pointer that it steps anyway, so that its counter can go";
    PARTIAL_UNROLL = "partial-unroll", passes::loops::partial_unroll::run, optional: true, on: is_generic,
        "makes a tiny loop do several rounds between tests";
}

/// A run that only follows up on these passes, and so leaves out the functions that have no loops.
macro_rules! in_loops {
    ($pass:ident) => {
        &Pass { accepts: |function| is_generic(function) && passes::loops::forest::may_have_loops(function), ..$pass }
    };
}

/// After inlining, and before aggregates are split.
pub(super) static EARLY: Runs = &[(&UNROLL, FROM_OS), (&CONSTPROP, FROM_OS), (&SIMPLIFY_CFG, FROM_OS)];

/// Before invariant code is hoisted.
pub(super) static ROTATION: Runs = &[
    (&WIDEN, ONLY_O2),
    (&ROTATE, FROM_O1),
    // What a test computes the same each time, its copy now has for it.
    (in_loops!(GVN), FROM_O1),
    (in_loops!(FOLD), FROM_O1),
    (in_loops!(LOAD_ELIM), ONLY_O2),
    (in_loops!(COPYPROP), FROM_O1),
    (in_loops!(SIMPLIFY_CFG), FROM_O1),
];

/// After that.
pub(super) static MAIN: Runs = &[
    (in_loops!(GVN), ONLY_O2),
    (in_loops!(DCE), ONLY_O2),
    (&INDUCTION, ONLY_O2),
    (in_loops!(COPYPROP), ONLY_O2),
    (in_loops!(DCE), ONLY_O2),
    (&EXIT_TEST, ONLY_O2),
    (in_loops!(DCE), FROM_O1),
    (&PARTIAL_UNROLL, ONLY_O2),
    (in_loops!(SIMPLIFY_CFG), ONLY_O2),
    (in_loops!(COPYPROP), ONLY_O2),
    (in_loops!(MERGE_STORES), ONLY_O2),
];
