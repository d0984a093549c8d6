use super::*;

passes! {}

/// After inlining, and before aggregates are split.
pub(super) static EARLY: Runs = &[];

/// Before invariant code is hoisted.
pub(super) static ROTATION: Runs = &[];

/// After that.
pub(super) static MAIN: Runs = &[];
