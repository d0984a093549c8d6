//! `tidy`: removes the moves, reloads and constants that the allocator did not need.
//!
//! [`forward`] follows which places hold equal values, and [`backward`] which registers are live. The input has no phis
//! or parallel copies. Every live place keeps its value or shares one, so the witness is empty.

mod backward;
mod forward;

use vouch_ir::cfg::Cfg;
use vouch_ir::{Context, Function, Inst, Op, Witness};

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
