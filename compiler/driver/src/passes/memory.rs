use super::*;

passes! {
    PROMOTE = "promote", passes::promote::run, optional: true, on: |f| f.stage == Stage::Generic && !f.is_ssa,
        "turns stack slots whose address is never taken into variables";
    PHI_INSERT = "phi-insert", passes::phi_insert::run, optional: false, on: needs_ssa,
        "places phis at the iterated dominance frontiers where a variable is live";
    RENAME = "rename", passes::rename::run, optional: false, on: needs_ssa,
        "gives each assignment a variable of its own, which completes SSA";
}

/// First of all.
pub(super) static INTO_SSA: Runs = &[(&PROMOTE, ALWAYS), (&PHI_INSERT, ALWAYS), (&RENAME, ALWAYS)];

/// After inlining, its clean-up and unrolling.
pub(super) static MAIN: Runs = &[];

/// After rotation.
pub(super) static IN_LOOPS: Runs = &[];
