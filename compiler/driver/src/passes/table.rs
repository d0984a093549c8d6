//! The table of passes: each one once, with its name, its code and the functions that it accepts.

use super::{Pass, Run};
use vouch_ir::{Function, Stage};
use vouch_passes as passes;
use vouch_passes::debug::Disturbance;
use vouch_riscv as riscv;

macro_rules! passes {
    ($($id:ident = $name:literal, $run:path, optional: $optional:literal, on: $accepts:expr, $summary:literal;)*) => {
        $(pub(super) static $id: Pass = Pass { name: $name, summary: $summary, run: Run::Function($run), optional: $optional, accepts: $accepts };)*
    };
}

passes! {
    PROMOTE = "promote", passes::ssa::promote::run, optional: true, on: |f| f.stage == Stage::Generic && !f.is_ssa,
        "turns stack slots whose address is never taken into variables";
    PHI_INSERT = "phi-insert", passes::ssa::phi_insert::run, optional: false, on: needs_ssa,
        "places phis at the iterated dominance frontiers where a variable is live";
    RENAME = "rename", passes::ssa::rename::run, optional: false, on: needs_ssa,
        "gives each assignment a variable of its own, which completes SSA";

    CONSTPROP = "constprop", passes::scalar::constprop::run, optional: true, on: is_generic,
        "propagates constants along the branches that can be taken";
    COPYPROP = "copyprop", passes::scalar::copyprop::run, optional: true, on: is_generic,
        "replaces copies and trivial phis by their sources";
    FOLD = "fold", passes::scalar::fold::run, optional: true, on: is_generic,
        "evaluates constant operations and applies algebraic identities";
    DCE = "dce", passes::scalar::dce::run, optional: true, on: is_generic,
        "removes instructions that nothing needs";
    SIMPLIFY_CFG = "simplify-cfg", passes::scalar::simplify_cfg::run, optional: true, on: is_generic,
        "merges blocks, and removes empty and unreachable ones";
    GVN = "gvn", passes::scalar::gvn::run, optional: true, on: may_keep_values,
        "removes operations and tests whose values are already at hand";
    VRP = "vrp", passes::scalar::vrp::run, optional: true, on: is_generic,
        "removes the branches, masks and extensions that the ranges of values settle";
    THREAD = "thread", passes::scalar::thread::run, optional: true, on: is_generic,
        "sends a path that settles a branch straight to its target";
    THREAD_STATES = "thread-states", passes::scalar::thread::run_on_states, optional: true, on: is_generic,
        "sends each transition of a state machine straight to its next state";
    IF_CONVERT = "if-convert", passes::scalar::if_convert::run, optional: true, on: is_generic,
        "replaces branches by arithmetic where that is shorter";
    PRE = "pre", passes::scalar::pre::run, optional: true, on: may_keep_values,
        "removes operations that some of the paths to them have already computed";
    BIT_IDIOMS = "bit-idioms", passes::scalar::bit_idioms::run, optional: true, on: is_generic,
        "finds byte swaps and counts of bits in shifts and masks, with Zbb";
    STRENGTH = "strength", passes::scalar::strength::run, optional: true, on: is_generic,
        "multiplies and divides by constants with shifts and additions";

    ALIGN = "align", passes::memory::align::run, optional: true, on: is_generic,
        "raises the alignment of accesses that would otherwise be made in pieces";
    SPLIT_COPIES = "split-copies", passes::memory::split_copies::run, optional: true, on: is_generic,
        "writes short block copies and fills as loads and stores";
    UNPUN = "unpun", passes::memory::unpun::run, optional: true, on: is_generic,
        "gives each part of a slot one type, with shifts and casts for the others";
    SROA = "sroa", passes::memory::sroa::run, optional: true, on: is_generic,
        "turns the fields of structures and small arrays into variables";
    LOAD_ELIM = "load-elim", passes::memory::load_elim::run, optional: true, on: may_keep_values,
        "replaces loads by values that were stored or loaded before";
    DSE = "dse", passes::memory::dse::run, optional: true, on: is_generic,
        "removes stores that nothing can read";
    MERGE_LOADS = "merge-loads", passes::memory::merge_loads::run, optional: true, on: is_generic,
        "loads as one word the bytes that are put together in little-endian order";
    MERGE_STORES = "merge-stores", passes::memory::merge_stores::run, optional: true, on: is_generic,
        "stores as one word the constants, or parts of a value, that lie side by side";
    SHARE_SLOTS = "share-slots", passes::memory::share_slots::run, optional: true, on: is_generic,
        "gives one place in the frame to locals that are never live together";
    PROTECT = "protect", passes::memory::protect::run, optional: false, on: Function::lacks_canary,
        "checks a canary before each return, with -fstack-protector";

    UNROLL = "unroll", passes::loops::unroll::run, optional: true, on: is_generic,
        "writes out every round of a short loop with a constant count";
    WIDEN = "widen", passes::loops::widen::run, optional: true, on: is_generic,
        "replaces an 8-bit or 16-bit counter that cannot wrap with a 32-bit one";
    ROTATE = "rotate", passes::loops::rotate::run, optional: true, on: is_generic,
        "moves the test of a loop to its bottom, with a copy before it";
    VERSION_ALIGNED = "version-aligned", passes::loops::version_aligned::run, optional: true, on: is_generic,
        "copies a loop, for when a check shows that its pointers are aligned";
    VERSION = "version", passes::loops::version::run, optional: true, on: is_generic,
        "copies a loop, for when a check shows that its stores miss its invariant loads";
    LICM = "licm", passes::loops::licm::run, optional: true, on: may_keep_values,
        "hoists invariant operations and loads out of loops";
    SINK_STORES = "sink-stores", passes::loops::sink_stores::run, optional: true, on: is_generic,
        "keeps a place in a variable round a loop, and stores it on the way out";
    INDUCTION = "induction", passes::loops::induction::run, optional: true, on: is_generic,
        "steps addresses, products and widened counters by addition";
    EXIT_TEST = "exit-test", passes::loops::exit_test::run, optional: true, on: is_generic,
        "ends a loop by a pointer that it steps anyway, so that its counter can go";
    PARTIAL_UNROLL = "partial-unroll", passes::loops::partial_unroll::run, optional: true, on: is_generic,
        "makes a tiny loop do several rounds between tests";

    REWIND = "rewind", riscv::opt::rewind::run, optional: true, on: |f| is_generic(f) && f.is_ssa,
        "recomputes a counter's previous value after its loop, so that the loop need not keep it";
    ISEL = "isel", riscv::isel::run, optional: false, on: is_generic,
        "chooses machine instructions";
    PEEPHOLE = "peephole", riscv::opt::peephole::run, optional: true, on: is_selected_ssa,
        "rewrites short sequences of machine instructions by a table of rules";
    SINK = "sink", riscv::opt::sink::run, optional: true, on: is_selected_ssa,
        "moves computations down to the branches that use them";
    SPLIT_EDGES = "split-edges", passes::ssa::split_edges::run, optional: false,
        on: |f| matches!(f.stage, Stage::Selected | Stage::Allocated),
        "puts a block on each critical edge, to hold the copies of its phis";
    SPLIT_RETURNS = "split-returns", riscv::opt::split_returns::run, optional: true, on: is_selected_ssa,
        "gives each path its own return, which makes tail calls possible";
    REGALLOC = "regalloc", riscv::regalloc::run, optional: false, on: |f| f.stage == Stage::Selected,
        "gives each variable a register or a stack word";
    PHI_ELIM = "phi-elim", passes::ssa::phi_elim::run, optional: false, on: is_allocated,
        "turns phis into parallel copies";
    PARALLEL_COPY = "parallel-copy", passes::ssa::parallel_copy::run, optional: false, on: is_allocated,
        "turns parallel copies into moves, breaking their cycles";
    TIDY = "tidy", riscv::opt::tidy::run, optional: true, on: is_allocated,
        "removes needless moves, reloads and constants";
    MERGE_TAILS = "merge-tails", riscv::opt::merge_tails::run, optional: true, on: is_allocated,
        "lets blocks that end alike share their ending";
    FRAME = "frame", riscv::frame::run, optional: false, on: is_allocated,
        "lays out the stack, adds the prologue and epilogue, and makes tail calls";
    LAYOUT = "layout", riscv::opt::layout::run, optional: true, on: |f| f.stage == Stage::Framed,
        "skips empty blocks, and orders the rest so that jumps fall through";
    COPY_TAILS = "copy-tails", riscv::opt::copy_tails::run, optional: true, on: |f| f.stage == Stage::Framed,
        "replaces a frequent jump to a short block by a copy of the block";
    EXPAND = "expand", riscv::expand::run, optional: false, on: |f| f.stage == Stage::Framed,
        "writes out constants, addresses, atomics and jump tables as real instructions";
}

pub(super) static ENCODE: Pass = Pass {
    name: "encode",
    summary: "makes the object file, itself or through GNU as",
    run: Run::Encoding,
    optional: false,
    accepts: |function| function.stage == Stage::Expanded,
};

pub(super) static INLINE: Pass = Pass {
    name: "inline",
    summary: "replaces calls by the bodies of their callees",
    run: Run::WithCallees(passes::ipo::inline::prepare),
    optional: true,
    accepts: is_generic,
};

pub(super) static UNUSED: Pass = Pass {
    name: "unused",
    summary: "removes static functions and data that nothing leads to",
    run: Run::Removal(passes::ipo::unused::run),
    optional: true,
    accepts: |_| true,
};

impl Pass {
    /// What a debugger must allow for, once the pass has run.
    pub(crate) fn disturbance(&self) -> Disturbance {
        #[rustfmt::skip]
        let movers = [
            &LOAD_ELIM, &IF_CONVERT, &PRE, &WIDEN, &LICM, &INDUCTION, &EXIT_TEST, &REWIND, &SINK, &REGALLOC, &PHI_ELIM, &FRAME,
            &MERGE_TAILS, &COPY_TAILS,
        ];
        match self {
            _ if movers.contains(&self) => Disturbance::Moves,
            _ if *self == ISEL => Disturbance::Hoists,
            _ if [&DSE, &MERGE_STORES].contains(&self) => Disturbance::DropsStores,
            _ if *self == SINK_STORES => Disturbance::DelaysStores,
            _ => Disturbance::None,
        }
    }
}

fn needs_ssa(function: &Function) -> bool {
    function.stage <= Stage::Selected && !function.is_ssa
}

fn is_generic(function: &Function) -> bool {
    function.stage == Stage::Generic
}

/// For the passes that make values live longer. Only as many values as there are callee-saved
/// registers can be kept across a call that returns twice.
fn may_keep_values(function: &Function) -> bool {
    is_generic(function) && !function.has_second_returns()
}

fn is_allocated(function: &Function) -> bool {
    function.stage == Stage::Allocated
}

fn is_selected_ssa(function: &Function) -> bool {
    function.stage == Stage::Selected && function.is_ssa
}
