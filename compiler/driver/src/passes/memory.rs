use super::scalar::{CONSTPROP, COPYPROP, DCE};
use super::*;

passes! {
    PROMOTE = "promote", passes::promote::run, optional: true, on: |f| f.stage == Stage::Generic && !f.is_ssa,
        "turns stack slots whose address is never taken into variables";
    PHI_INSERT = "phi-insert", passes::phi_insert::run, optional: false, on: needs_ssa,
        "places phis at the iterated dominance frontiers where a variable is live";
    RENAME = "rename", passes::rename::run, optional: false, on: needs_ssa,
        "gives each assignment a variable of its own, which completes SSA";
    SPLIT_COPIES = "split-copies", passes::memory::split_copies::run, optional: true, on: is_generic,
        "writes short block copies and fills as loads and stores";
    UNPUN = "unpun", passes::memory::unpun::run, optional: true, on: is_generic,
        "gives each part of a slot one type, with shifts and casts for the others";
    SROA = "sroa", passes::memory::sroa::run, optional: true, on: is_generic,
        "turns the fields of structures and small arrays into variables";
    LOAD_ELIM = "load-elim", passes::memory::load_elim::run, optional: true, on: is_generic,
        "replaces loads by values that were stored or loaded before";
    DSE = "dse", passes::memory::dse::run, optional: true, on: is_generic,
        "removes stores that nothing can read";
    VERSION = "version", passes::memory::version::run, optional: true, on: is_generic,
        "copies a loop, for when a check shows that its stores miss its invariant loads";
    LICM = "licm", passes::memory::licm::run, optional: true, on: is_generic,
        "hoists invariant operations and loads out of loops";
    SINK_STORES = "sink-stores", passes::memory::sink_stores::run, optional: true, on: is_generic,
        "keeps a place in a variable round a loop, and stores it on the way out";
    MERGE_LOADS = "merge-loads", passes::memory::merge_loads::run, optional: true, on: is_generic,
        "loads as one word the bytes that are put together in little-endian order";
    MERGE_STORES = "merge-stores", passes::memory::merge_stores::run, optional: true, on: is_generic,
        "stores as one word the constants, or parts of a value, that lie side by side";
}

/// First of all.
pub(super) static INTO_SSA: Runs = &[(&PROMOTE, ALWAYS), (&PHI_INSERT, ALWAYS), (&RENAME, ALWAYS)];

/// After inlining, its clean-up and unrolling.
pub(super) static MAIN: Runs = &[
    (&SPLIT_COPIES, FROM_O1),
    (&UNPUN, FROM_O1),
    (&SROA, FROM_O1),
    (&PHI_INSERT, FROM_O1),
    (&RENAME, FROM_O1),
    // A slot whose address was kept in another comes to light only now.
    (&COPYPROP, FROM_O1),
    (&CONSTPROP, FROM_OS),
    (&DCE, FROM_OS),
    (&SPLIT_COPIES, FROM_OS),
    (&UNPUN, FROM_OS),
    (&SROA, FROM_OS),
    (&PHI_INSERT, FROM_OS),
    (&RENAME, FROM_OS),
    (&LOAD_ELIM, FROM_OS),
    (&COPYPROP, FROM_OS),
    (&DCE, FROM_O1),
];

/// After rotation. By now `gvn` has made more addresses alike.
pub(super) static IN_LOOPS: Runs = &[
    (&MERGE_LOADS, FROM_OS),
    (&MERGE_STORES, FROM_OS),
    (&VERSION, ONLY_O2),
    (&LOAD_ELIM, FROM_OS),
    (&COPYPROP, FROM_OS),
    (&DSE, FROM_OS),
    (&DCE, FROM_OS),
    (&LICM, ONLY_O2),
    (&SINK_STORES, ONLY_O2),
    (&PHI_INSERT, ONLY_O2),
    (&RENAME, ONLY_O2),
];
