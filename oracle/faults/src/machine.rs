//! Faults in `isel` and the passes after it.

use crate::edit_insts;
use vouch_ir::{Block, Function, Inst, Op, RvCond, RvLoad, RvOp, SecondaryMap};

pub fn replace_op(function: &mut Function, right: RvOp, wrong: RvOp) {
    edit_insts(function, |inst, _| {
        if inst.op == Op::Rv(right) {
            inst.op = Op::Rv(wrong);
        }
    });
}

pub fn replace_branches(function: &mut Function, replacements: [(RvCond, RvCond); 2]) {
    edit_insts(function, |inst, _| {
        if let Some(&(_, wrong)) = replacements.iter().find(|&&(right, _)| inst.op == Op::RvBranch(right)) {
            inst.op = Op::RvBranch(wrong);
        }
    });
}

pub fn replace_load(function: &mut Function, right: RvLoad, wrong: RvLoad) {
    edit_insts(function, |inst, _| match &mut inst.op {
        Op::RvLoad { op, .. } if *op == right => *op = wrong,
        _ => {}
    });
}

/// Undoes the splitting of each edge whose block holds nothing but parallel copies.
pub fn hoist_edge_copies(function: &mut Function) {
    let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
    for &block in &function.layout {
        function.successors(block).for_each(|successor| predecessors[successor].push(block));
    }
    for edge in function.layout.clone() {
        let &[source] = &predecessors[edge][..] else { continue };
        let Some((jump, copies)) = function.blocks[edge].insts.split_last() else { continue };
        let branches = function.successors(source).nth(1).is_some();
        if branches && jump.op == Op::Jump && copies.iter().all(|inst| inst.op == Op::ParallelCopy) {
            let count = copies.len();
            let copies: Vec<Inst> = function.blocks[edge].insts.drain(..count).collect();
            let insts = &mut function.blocks[source].insts;
            let terminator = insts.len() - 1;
            insts.splice(terminator..terminator, copies);
        }
    }
}

/// Redoes the pass naively, in the blocks whose parallel copies all go to registers and so need no temporary.
pub fn copy_in_order(before: &Function, after: &mut Function) {
    for &block in &before.layout {
        let insts = &before.blocks[block].insts;
        let copies = insts.iter().filter(|inst| inst.op == Op::ParallelCopy);
        if !copies.flat_map(|inst| before.results(inst)).all(|var| var.reg().is_some()) {
            continue;
        }
        after.blocks[block].insts.clear();
        for inst in insts {
            let (results, args) = (before.results(inst), before.args(inst));
            if inst.op != Op::ParallelCopy {
                after.push(block, inst.op, results, args, inst.loc);
                continue;
            }
            for (&result, &arg) in results.iter().zip(args).filter(|&(&result, &arg)| arg != result.into()) {
                after.push(block, Op::Copy, &[result], &[arg], inst.loc);
            }
        }
    }
}
