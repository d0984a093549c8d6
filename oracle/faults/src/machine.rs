//! Faults in `isel` and the passes after it.

use crate::{edit_insts, edit_phis, mend_phis, rename};
use std::collections::BTreeSet;
use vouch_ir::*;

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

/// `a <= b` becomes `!(b < a)`.
pub fn negate_float_comparisons(function: &mut Function) {
    for block in function.layout.clone() {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let less = match inst.op {
                Op::Rv(RvOp::FleS) => RvOp::FltS,
                Op::Rv(RvOp::FleD) => RvOp::FltD,
                _ => {
                    function.blocks[block].insts.push(inst);
                    continue;
                }
            };
            let (result, swapped) = (function.results(&inst)[0], [1, 0].map(|index| function.args(&inst)[index]));
            let opposite = function.add_var(Type::I64);
            function.push(block, Op::Rv(less), &[opposite], &swapped, inst.loc);
            function.push(
                block,
                Op::Rv(RvOp::Xor),
                &[result],
                &[opposite.into(), Operand::int(Type::I64, 1)],
                inst.loc,
            );
        }
    }
}

pub fn drop_sign_extensions(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if inst.op == Op::Rv(RvOp::Addw) && pool.args(inst)[1].as_signed() == Some(0) {
            inst.op = Op::Rv(RvOp::Add);
        }
    });
}

pub fn shorten_jump_tables(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if let (Op::JumpTable, [_, .., before_last, last]) = (inst.op, pool.args_mut(inst)) {
            *last = *before_last;
        }
    });
    mend_phis(function);
}

/// A phi's input from a new block is looked up under the wrong predecessor.
pub fn mislabel_split_edges(before: &Function, after: &mut Function) {
    let params = after.params.clone();
    let is_everywhere = |value: &Operand| value.as_var().is_none_or(|var| params.contains(&var));
    let is_new = |source: Operand| source.as_block().is_some_and(|block| !before.blocks.is_valid(block));
    edit_phis(after, |args| {
        let Some(split) = args.iter().position(|&arg| is_new(arg)) else { return };
        let mut others = args.iter().skip(1).step_by(2).copied().filter(|&value| value != args[split + 1]);
        args[split + 1] = others.find(is_everywhere).unwrap_or(args[split + 1]);
    });
}

fn assigned(function: &Function) -> BTreeSet<Var> {
    function.insts().flat_map(|inst| function.results(inst)).copied().collect()
}

fn callee_saved(function: &Function) -> Vec<Var> {
    let is_saved = |var: &Var| var.reg().is_some_and(|reg| RegSet::CALLEE_SAVED.contains(reg) && !reg.is_float());
    assigned(function).into_iter().filter(is_saved).collect()
}

pub fn keep_in_temporary(function: &mut Function) -> Option<()> {
    let (&saved, taken) = (callee_saved(function).first()?, assigned(function));
    let temporary = [5, 6, 7, 28, 29].map(|number| Reg::x(number).var()).into_iter().find(|it| !taken.contains(it))?;
    rename(function, saved, temporary, |_| true);
    Some(())
}

pub fn share_register(function: &mut Function) -> Option<()> {
    let &[.., first, second] = &callee_saved(function)[..] else { return None };
    rename(function, second, first, |_| true);
    Some(())
}

pub fn share_spill_word(function: &mut Function) -> Option<()> {
    let mut spills = assigned(function).into_iter().filter(|&var| function.vars[var].home == Home::Spill);
    let first = spills.next()?;
    let second = spills.find(|&var| function.vars[var].ty == function.vars[first].ty)?;
    rename(function, second, first, |_| true);
    Some(())
}

/// Makes the last branch that does not fall through on its second target do so.
pub fn flip_without_negating(function: &mut Function) -> Option<()> {
    let branch = function.layout.windows(2).rev().find_map(|pair| {
        let inst = *function.blocks[pair[0]].insts.last()?;
        (matches!(inst.op, Op::RvBranch(_)) && function.args(&inst)[2] == pair[1].into()).then_some(inst)
    })?;
    function.pool.args_mut(&branch).swap(2, 3);
    Some(())
}

/// A block of moves and a jump counts as empty.
pub fn skip_moves(function: &mut Function) {
    let entry = function.entry();
    for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| block != entry) {
        if let Some((jump, moves)) = data.insts.split_last()
            && jump.op == Op::Jump
            && moves.iter().all(|inst| inst.op == Op::Copy)
        {
            data.insts = vec![*jump];
        }
    }
}
