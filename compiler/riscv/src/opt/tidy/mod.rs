//! `tidy`: removes the moves, reloads and constants that the allocator did not need.
//!
//! It is copy propagation (`forward`) and then dead code elimination (`backward`), on registers and
//! stack words. Every live place keeps its value, or shares it with a place that does, so the
//! witness is empty.

mod backward;
mod forward;

use vouch_ir::cfg::Cfg;
use vouch_ir::{Context, Function, Inst, Op, Witness};

/// Runs `tidy` on a function that has been through `regalloc`. One with phis or parallel copies is
/// left alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    // A second return comes by an edge that is not in the graph.
    let is_unfit =
        |inst: &Inst| matches!(inst.op, Op::Phi | Op::ParallelCopy) || function.returns_twice(inst);
    if !function.insts().any(is_unfit) {
        let cfg = Cfg::new(function);
        forward::run(function, &cfg);
        backward::run(function, &cfg, context.globals);
    }
    Witness::default()
}
