use super::*;

passes! {
    ISEL = "isel", riscv::isel::run, optional: false, on: is_generic,
        "chooses RV64GC instructions";
    SPLIT_EDGES = "split-edges", passes::split_edges::run, optional: false,
        on: |f| matches!(f.stage, Stage::Selected | Stage::Allocated),
        "puts a block on each critical edge, to hold the copies of its phis";
    REGALLOC = "regalloc", riscv::regalloc::run, optional: false, on: |f| f.stage == Stage::Selected,
        "gives each variable a register or a stack word";
    PHI_ELIM = "phi-elim", passes::phi_elim::run, optional: false, on: is_allocated,
        "turns phis into parallel copies";
    PARALLEL_COPY = "parallel-copy", passes::parallel_copy::run, optional: false, on: is_allocated,
        "turns parallel copies into moves, breaking their cycles";
    FRAME = "frame", riscv::frame::run, optional: false, on: is_allocated,
        "lays out the stack, and adds the prologue and epilogue";
    LAYOUT = "layout", riscv::layout::run, optional: true, on: |f| f.stage == Stage::Framed,
        "skips empty blocks, and orders the rest so that jumps fall through";
}

/// From instruction selection on.
pub(super) static ALL: Runs = &[
    (&ISEL, ALWAYS),
    (&SPLIT_EDGES, ALWAYS),
    (&REGALLOC, ALWAYS),
    (&PHI_ELIM, ALWAYS),
    (&PARALLEL_COPY, ALWAYS),
    (&FRAME, ALWAYS),
    (&LAYOUT, ALWAYS),
];
