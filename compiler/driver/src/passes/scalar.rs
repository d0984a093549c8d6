use super::*;

passes! {
    FOLD = "fold", passes::fold::run, optional: true, on: is_generic,
        "evaluates constant operations and applies algebraic identities";
    CONSTPROP = "constprop", passes::constprop::run, optional: true, on: is_generic,
        "propagates constants along the branches that can be taken";
    COPYPROP = "copyprop", passes::copyprop::run, optional: true, on: is_generic,
        "replaces copies and trivial phis by their sources";
    DCE = "dce", passes::dce::run, optional: true, on: is_generic,
        "removes instructions that nothing needs";
    SIMPLIFY_CFG = "simplify-cfg", passes::simplify_cfg::run, optional: true, on: is_generic,
        "merges blocks, and removes empty and unreachable ones";
    GVN = "gvn", passes::scalar::gvn::run, optional: true, on: is_generic,
        "removes operations and tests whose values are already at hand";
    VRP = "vrp", passes::scalar::vrp::run, optional: true, on: is_generic,
        "removes the branches, masks and extensions that the ranges of values settle";
    THREAD = "thread", passes::scalar::thread::run, optional: true, on: is_generic,
        "sends a path that settles a branch straight to its target";
    THREAD_STATES = "thread-states", passes::scalar::thread::run_on_states, optional: true, on: is_generic,
        "sends each transition of a state machine straight to its next state";
    IF_CONVERT = "if-convert", passes::scalar::if_convert::run, optional: true, on: is_generic,
        "replaces branches by arithmetic where that is shorter";
    PRE = "pre", passes::scalar::pre::run, optional: true, on: is_generic,
        "removes operations that some of the paths to them have already computed";
    STRENGTH = "strength", passes::scalar::strength::run, optional: true, on: is_generic,
        "multiplies and divides by constants with shifts and additions";
}

/// Makes the sizes of functions worth measuring.
pub(super) static BEFORE_INLINING: Runs =
    &[(&CONSTPROP, FROM_O1), (&FOLD, FROM_O1), (&COPYPROP, FROM_O1), (&DCE, FROM_O1), (&SIMPLIFY_CFG, FROM_O1)];

/// Folds constant arguments.
pub(super) static AFTER_INLINING: Runs =
    &[(&CONSTPROP, FROM_O1), (&FOLD, FROM_O1), (&GVN, FROM_O1), (&DCE, FROM_O1), (&SIMPLIFY_CFG, FROM_O1)];

/// Once aggregates and loads have become values.
pub(super) static MAIN: Runs = &[
    (&CONSTPROP, FROM_OS),
    (&FOLD, FROM_OS),
    (&GVN, FROM_OS),
    (&THREAD, FROM_OS),
    (&VRP, FROM_OS),
    (&DCE, FROM_OS),
    (&SIMPLIFY_CFG, FROM_OS),
];

/// After the loop passes.
pub(super) static LAST: Runs = &[
    (&THREAD, ONLY_O2),
    (&IF_CONVERT, FROM_OS),
    (&THREAD_STATES, ONLY_O2),
    (&PRE, FROM_OS),
    (&FOLD, FROM_OS),
    (&STRENGTH, FROM_OS),
    (&GVN, FROM_OS),
    (&DCE, FROM_OS),
    (&SIMPLIFY_CFG, FROM_OS),
];
