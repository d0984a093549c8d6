//! `phi-elim`: replaces the phis of a block by one parallel copy on each edge into it.
//!
//! The copy is parallel because the phis of a block act at once, and one may read another's old
//! value (the swap problem). It must run on its own edge alone, because a phi's old value may be
//! live on another (the lost-copy problem), so an edge that is still critical is split first. Both
//! problems are described by Briggs, Cooper, Harvey and Simpson, "Practical Improvements to the
//! Construction and Destruction of Static Single Assignment Form" (1998).

use super::{edit, split_edges};
use crate::analysis::{PhiInput, phi_inputs_by_predecessor};
use vouch_ir::{Block, Context, Function, Inst, Op, OperandIndex, Witness};

/// Runs `phi-elim`, at any stage. It leaves no phis.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    let opens_with_phi =
        |function: &Function, block: Block| function.blocks[block].insts[0].op == Op::Phi;
    if !function
        .layout
        .iter()
        .any(|&block| opens_with_phi(function, block))
    {
        return Witness::default();
    }
    split_edges::split_edges_into(function, opens_with_phi);
    for (source, target, copy) in edge_copies(function) {
        if function.terminator(source).op == Op::Jump {
            let insts = &mut function.blocks[source].insts;
            insts.insert(insts.len() - 1, copy);
        } else {
            function.blocks[target].insts.insert(0, copy);
        }
    }
    edit::retain_insts(function, |_, _, inst| inst.op != Op::Phi);
    function.is_ssa = false;
    Witness::default()
}

/// The parallel copy for each edge that leads to phis, with the edge's source and target.
fn edge_copies(function: &mut Function) -> Vec<(Block, Block, Inst)> {
    let inputs = phi_inputs_by_predecessor(function);
    let mut copies = Vec::new();
    let mut results = Vec::new();
    let mut args = Vec::new();
    for source in function.layout.clone() {
        for edge in inputs[source].chunk_by(|a, b| a.site.block == b.site.block) {
            results.clear();
            args.clear();
            for input in edge {
                let phi = input.site.inst(function);
                results.push(function.results(&phi)[0]);
                args.push(function.args(&phi)[input.position as usize]);
            }
            let loc = function.terminator(source).loc;
            let copy = function.pool.inst(Op::ParallelCopy, &results, &args, loc);
            record(function, &copy, edge);
            copies.push((source, edge[0].site.block, copy));
        }
    }
    copies
}

/// Records that each move of the copy stands for one input of a phi.
fn record(function: &mut Function, copy: &Inst, inputs: &[PhiInput]) {
    if function.pool.trail().is_none() {
        return;
    }
    for (index, input) in inputs.iter().enumerate() {
        let phi = input.site.inst(function);
        let pool = &mut function.pool;
        let result = pool.label(&phi, OperandIndex::Result(0));
        let value = pool.label(&phi, OperandIndex::Arg(input.position as usize));
        pool.set_label(copy, OperandIndex::Result(index), result);
        pool.set_label(copy, OperandIndex::Arg(index), value);
        pool.record_origin(copy, &phi);
    }
}
