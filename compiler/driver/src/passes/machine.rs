use super::*;

passes! {
    REWIND = "rewind", riscv::rewind::run, optional: true, on: |f| is_generic(f) && f.is_ssa,
        "recomputes a counter's previous value after its loop, so that the loop need not keep it";
    ISEL = "isel", riscv::isel::run, optional: false, on: is_generic,
        "chooses RV64GC instructions";
    PEEPHOLE = "peephole", riscv::peephole::run, optional: true, on: is_selected_ssa,
        "rewrites short sequences of machine instructions by a table of rules";
    SINK = "sink", riscv::sink::run, optional: true, on: is_selected_ssa,
        "moves computations down to the branches that use them";
    SPLIT_EDGES = "split-edges", passes::split_edges::run, optional: false,
        on: |f| matches!(f.stage, Stage::Selected | Stage::Allocated),
        "puts a block on each critical edge, to hold the copies of its phis";
    SPLIT_RETURNS = "split-returns", riscv::split_returns::run, optional: true, on: is_selected_ssa,
        "gives each path its own return, which makes tail calls possible";
    REGALLOC = "regalloc", riscv::regalloc::run, optional: false, on: |f| f.stage == Stage::Selected,
        "gives each variable a register or a stack word";
    PHI_ELIM = "phi-elim", passes::phi_elim::run, optional: false, on: is_allocated,
        "turns phis into parallel copies";
    PARALLEL_COPY = "parallel-copy", passes::parallel_copy::run, optional: false, on: is_allocated,
        "turns parallel copies into moves, breaking their cycles";
    TIDY = "tidy", riscv::tidy::run, optional: true, on: is_allocated,
        "removes needless moves, reloads and constants";
    MERGE_TAILS = "merge-tails", riscv::merge_tails::run, optional: true, on: is_allocated,
        "lets blocks that end alike share their ending";
    FRAME = "frame", riscv::frame::run, optional: false, on: is_allocated,
        "lays out the stack, adds the prologue and epilogue, and makes tail calls";
    LAYOUT = "layout", riscv::layout::run, optional: true, on: |f| f.stage == Stage::Framed,
        "skips empty blocks, and orders the rest so that jumps fall through";
    COPY_TAILS = "copy-tails", riscv::copy_tails::run, optional: true, on: |f| f.stage == Stage::Framed,
        "replaces a frequent jump to a short block by a copy of the block";
}

fn is_selected_ssa(function: &Function) -> bool {
    function.stage == Stage::Selected && function.is_ssa
}

/// The back end.
pub(super) static ALL: Runs = &[
    (&REWIND, ONLY_O2),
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
