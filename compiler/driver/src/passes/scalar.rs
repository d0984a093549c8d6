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
}

/// Makes the sizes of functions worth measuring.
pub(super) static BEFORE_INLINING: Runs =
    &[(&FOLD, FROM_O1), (&CONSTPROP, FROM_O1), (&COPYPROP, FROM_O1), (&DCE, FROM_O1), (&SIMPLIFY_CFG, FROM_O1)];

/// Folds constant arguments.
pub(super) static AFTER_INLINING: Runs =
    &[(&FOLD, FROM_O1), (&CONSTPROP, FROM_OS), (&COPYPROP, FROM_O1), (&DCE, FROM_O1), (&SIMPLIFY_CFG, FROM_OS)];

/// Once aggregates and loads have become values.
pub(super) static MAIN: Runs = &[];

/// After the loop passes.
pub(super) static LAST: Runs = &[];
