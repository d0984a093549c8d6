//! Faults in `isel` and the passes after it.

use crate::edit::{edit_insts, edit_phis, rename, repair_phis};
use crate::{Fault, frame};
use std::collections::BTreeSet;
use vouch_ir::{
    Block, Function, Home, Inst, Op, Operand, Reg, RegSet, RvCond, RvLoad, RvOp, SecondaryMap,
    Type, Var,
};

faults! {
    "unrewound" in "rewind", "the counter's new value is taken for its old one"
        => forget_to_rewind;
    "sltu-as-slt" in "isel", "an unsigned comparison becomes signed"
        => |_, f| replace_op(f, RvOp::Sltu, RvOp::Slt);
    "bltu-as-blt" in "isel", "an unsigned branch becomes signed"
        => |_, f| replace_branches(f, [(RvCond::Bltu, RvCond::Blt), (RvCond::Bgeu, RvCond::Bge)]);
    "divuw-as-divw" in "isel", "an unsigned 32-bit division becomes signed"
        => |_, f| replace_op(f, RvOp::Divuw, RvOp::Divw);
    "sraw-as-srlw" in "isel", "an arithmetic 32-bit shift becomes logical"
        => |_, f| replace_op(f, RvOp::Sraw, RvOp::Srlw);
    "lb-as-lbu" in "isel", "a signed byte is loaded without its sign"
        => |_, f| replace_load(f, RvLoad::Lb, RvLoad::Lbu);
    "lhu-as-lh" in "isel", "an unsigned half is loaded with a sign"
        => |_, f| replace_load(f, RvLoad::Lhu, RvLoad::Lh);
    "missing-sext" in "isel", "a value narrowed to 32 bits is not sign-extended in its register"
        => |_, f| drop_sign_extensions(f);
    "forgotten-nan" in "isel", "a float a <= b becomes !(b < a), which holds for a NaN"
        => |_, f| negate_float_comparisons(f);
    "signed-conversion" in "isel", "an unsigned long is converted to double as if it were signed"
        => |_, f| replace_op(f, RvOp::FcvtDLu, RvOp::FcvtDL);
    "short-jump-table" in "isel", "a jump table's last entry repeats the one before"
        => |_, f| shorten_jump_tables(f);
    "wrong-bit" in "peephole", "a test of one bit shifts its neighbour into the sign"
        => test_neighbouring_bits;
    "load-past-store" in "sink", "a load moves down past a store that may overwrite what it reads"
        => |_, f| sink_loads_past_stores(f);
    "mislabelled-edge" in "split-edges", "on a split edge, a phi takes the value of another edge"
        => mislabel_split_edges;
    "first-return-input" in "split-returns", "each new return takes the same input of the phi"
        => return_first_input;
    "temporary-across-call" in "regalloc", "a value that lives across a call is kept in a temporary register"
        => |_, f| _ = keep_in_temporary(f);
    "shared-register" in "regalloc", "two values that are live at once get the same register"
        => |_, f| _ = share_register(f);
    "shared-spill" in "regalloc", "two values that are live at once are spilled to the same word"
        => |_, f| _ = share_spill_word(f);
    "lost-copy" in "phi-elim", "the copies for a critical edge go before the branch, so the other edge runs them too"
        => |_, f| hoist_edge_copies(f);
    "swap" in "parallel-copy", "copies between registers run in order, so one overwrites the source of the next"
        => copy_in_order;
    "stale-copy" in "tidy", "a register is read in place of its copy, though a call has overwritten it"
        => |_, f| read_through_calls(f);
    "loose-tails" in "merge-tails", "endings that return different constants count as alike"
        => |_, f| ignore_returned_constants(f);
    "overlapping-slots" in "frame", "two slots of one size get the same place"
        => |_, f| _ = frame::overlap_slots(f);
    "clobbered-callee-saved" in "frame", "the last callee-saved register that a function uses is not saved"
        => |_, f| _ = frame::forget_last_save(f);
    "misaligned-sp" in "frame", "the frame's size is rounded to 8 bytes and not 16"
        => |_, f| _ = frame::misalign(f);
    "red-zone" in "frame", "a function that makes no call keeps its frame below sp, where a signal overwrites it"
        => |_, f| _ = frame::use_red_zone(f);
    "escaped-tail-call" in "frame", "a tail call is made though the callee has the address of a slot"
        => |_, f| frame::force_tail_calls(f);
    "skipped-moves" in "layout", "a block of moves and a jump is skipped as if it only jumped"
        => |_, f| skip_moves(f);
    "flipped-branch" in "layout", "a branch's targets change places so that it falls through, and its condition stays"
        => |_, f| _ = flip_without_negating(f);
    "short-copy" in "copy-tails", "the copy of a block lacks its first instruction"
        => shorten_copies;
}

fn replace_op(function: &mut Function, right: RvOp, wrong: RvOp) {
    edit_insts(function, |inst, _| {
        if inst.op == Op::Rv(right) {
            inst.op = Op::Rv(wrong);
        }
    });
}

fn replace_branches(function: &mut Function, replacements: [(RvCond, RvCond); 2]) {
    edit_insts(function, |inst, _| {
        if let Some(&(_, wrong)) = replacements
            .iter()
            .find(|&&(right, _)| inst.op == Op::RvBranch(right))
        {
            inst.op = Op::RvBranch(wrong);
        }
    });
}

fn replace_load(function: &mut Function, right: RvLoad, wrong: RvLoad) {
    edit_insts(function, |inst, _| match &mut inst.op {
        Op::RvLoad { op, .. } if *op == right => *op = wrong,
        _ => {}
    });
}

/// Undoes the splitting of each edge whose block holds nothing but parallel copies.
fn hoist_edge_copies(function: &mut Function) {
    let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
    for &block in &function.layout {
        for successor in function.successors(block) {
            predecessors[successor].push(block);
        }
    }
    for edge in function.layout.clone() {
        let &[source] = &predecessors[edge][..] else {
            continue;
        };
        let Some((jump, copies)) = function.blocks[edge].insts.split_last() else {
            continue;
        };
        let branches = function.successors(source).nth(1).is_some();
        if branches && jump.op == Op::Jump && copies.iter().all(|inst| inst.op == Op::ParallelCopy)
        {
            let count = copies.len();
            let copies: Vec<Inst> = function.blocks[edge].insts.drain(..count).collect();
            let insts = &mut function.blocks[source].insts;
            let terminator = insts.len() - 1;
            insts.splice(terminator..terminator, copies);
        }
    }
}

/// Redoes the pass naively, in the blocks whose parallel copies all go to registers and so need no
/// temporary.
fn copy_in_order(before: &Function, after: &mut Function) {
    for &block in &before.layout {
        let insts = &before.blocks[block].insts;
        let copies = insts.iter().filter(|inst| inst.op == Op::ParallelCopy);
        if !copies
            .flat_map(|inst| before.results(inst))
            .all(|var| var.reg().is_some())
        {
            continue;
        }
        after.blocks[block].insts.clear();
        for inst in insts {
            let results = before.results(inst);
            let args = before.args(inst);
            if inst.op != Op::ParallelCopy {
                after.push(block, inst.op, results, args, inst.loc);
                continue;
            }
            for (&result, &arg) in results
                .iter()
                .zip(args)
                .filter(|&(&result, &arg)| arg != result.into())
            {
                after.push(block, Op::Copy, &[result], &[arg], inst.loc);
            }
        }
    }
}

/// `a <= b` becomes `!(b < a)`.
fn negate_float_comparisons(function: &mut Function) {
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
            let result = function.results(&inst)[0];
            let swapped = [1, 0].map(|index| function.args(&inst)[index]);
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

fn drop_sign_extensions(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if inst.op == Op::Rv(RvOp::Addw) && pool.args(inst)[1].as_signed() == Some(0) {
            inst.op = Op::Rv(RvOp::Add);
        }
    });
}

fn shorten_jump_tables(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if let (Op::JumpTable, [_, .., before_last, last]) = (inst.op, pool.args_mut(inst)) {
            *last = *before_last;
        }
    });
    repair_phis(function);
}

/// A phi's input from a new block is looked up under the wrong predecessor.
fn mislabel_split_edges(before: &Function, after: &mut Function) {
    let params = after.params.clone();
    let is_everywhere = |value: &Operand| value.as_var().is_none_or(|var| params.contains(&var));
    let is_new = |source: Operand| {
        source
            .as_block()
            .is_some_and(|block| !before.blocks.is_valid(block))
    };
    edit_phis(after, |args| {
        let Some(split) = args.iter().position(|&arg| is_new(arg)) else {
            return;
        };
        let mut others = args
            .iter()
            .skip(1)
            .step_by(2)
            .copied()
            .filter(|&value| value != args[split + 1]);
        args[split + 1] = others.find(is_everywhere).unwrap_or(args[split + 1]);
    });
}

fn assigned(function: &Function) -> BTreeSet<Var> {
    function
        .insts()
        .flat_map(|inst| function.results(inst))
        .copied()
        .collect()
}

fn callee_saved(function: &Function) -> Vec<Var> {
    let is_saved = |var: &Var| {
        var.reg()
            .is_some_and(|reg| RegSet::CALLEE_SAVED.contains(reg) && !reg.is_float())
    };
    assigned(function).into_iter().filter(is_saved).collect()
}

fn keep_in_temporary(function: &mut Function) -> Option<()> {
    let &saved = callee_saved(function).first()?;
    let taken = assigned(function);
    let temporary = [5, 6, 7, 28, 29]
        .map(|number| Reg::x(number).var())
        .into_iter()
        .find(|it| !taken.contains(it))?;
    rename(function, saved, temporary, |_| true);
    Some(())
}

fn share_register(function: &mut Function) -> Option<()> {
    let &[.., first, second] = &callee_saved(function)[..] else {
        return None;
    };
    rename(function, second, first, |_| true);
    Some(())
}

fn share_spill_word(function: &mut Function) -> Option<()> {
    let mut spills = assigned(function)
        .into_iter()
        .filter(|&var| function.vars[var].home == Home::Spill);
    let first = spills.next()?;
    let second = spills.find(|&var| function.vars[var].ty == function.vars[first].ty)?;
    rename(function, second, first, |_| true);
    Some(())
}

/// Makes the last branch that does not fall through on its second target do so.
fn flip_without_negating(function: &mut Function) -> Option<()> {
    let branch = function.layout.windows(2).rev().find_map(|pair| {
        let inst = *function.blocks[pair[0]].insts.last()?;
        (matches!(inst.op, Op::RvBranch(_)) && function.args(&inst)[2] == pair[1].into())
            .then_some(inst)
    })?;
    function.pool.args_mut(&branch).swap(2, 3);
    Some(())
}

/// A block of moves and a jump counts as empty.
fn skip_moves(function: &mut Function) {
    let entry = function.entry();
    for (_, data) in function
        .blocks
        .iter_mut()
        .filter(|&(block, _)| block != entry)
    {
        if let Some((jump, moves)) = data.insts.split_last()
            && jump.op == Op::Jump
            && moves.iter().all(|inst| inst.op == Op::Copy)
        {
            data.insts = vec![*jump];
        }
    }
}

/// Each load that its own block does not use goes to the end of the block, if it has a store and no
/// event.
fn sink_loads_past_stores(function: &mut Function) {
    for block in function.layout.clone() {
        let mut insts = function.blocks[block].insts.clone();
        if insts.iter().any(|inst| inst.op.is_event())
            || !insts
                .iter()
                .any(|inst| matches!(inst.op, Op::RvStore { .. }))
        {
            continue;
        }
        let read: BTreeSet<Operand> = insts
            .iter()
            .flat_map(|inst| function.args(inst))
            .copied()
            .collect();
        let sinks = |inst: &Inst| {
            matches!(inst.op, Op::RvLoad { .. })
                && !read.contains(&function.results(inst)[0].into())
        };
        insts.sort_by_key(|inst| (inst.op.is_terminator(), sinks(inst)));
        function.blocks[block].insts = insts;
    }
}

fn return_first_input(before: &Function, after: &mut Function) {
    let last = |function: &Function, block: Block| function.blocks[block].insts.last().copied();
    let is_new = |&block: &Block| last(before, block).is_some_and(|inst| inst.op == Op::Jump);
    let returns: Vec<Inst> = (after.layout.iter().copied().filter(is_new))
        .filter_map(|block| {
            last(after, block).filter(|inst| inst.op == Op::Return && after.args(inst).len() == 1)
        })
        .collect();
    if let Some(first) = returns
        .iter()
        .map(|inst| after.args(inst)[0])
        .find(|value| value.as_var().is_none())
    {
        returns
            .iter()
            .for_each(|inst| after.pool.args_mut(inst)[0] = first);
    }
}

fn ignore_returned_constants(function: &mut Function) {
    let mut first = None;
    for &block in &function.layout {
        if let [
            ..,
            copy @ Inst { op: Op::Copy, .. },
            Inst { op: Op::Return, .. },
        ] = &function.blocks[block].insts[..]
            && let [constant @ Operand::Const(..)] = function.pool.args_mut(copy)
        {
            *constant = *first.get_or_insert(*constant);
        }
    }
}

fn shorten_copies(before: &Function, after: &mut Function) {
    for (_, data) in after
        .blocks
        .iter_mut()
        .filter(|(block, data)| !before.blocks.is_valid(*block) && data.insts.len() > 1)
    {
        data.insts.remove(0);
    }
}

fn test_neighbouring_bits(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        if inst.op == Op::Rv(RvOp::Sll)
            && !before.vars.is_valid(pool.results(inst)[0])
            && let Some(amount) = pool.args(inst)[1].as_signed()
        {
            pool.args_mut(inst)[1] = Operand::int(Type::I64, amount ^ 1);
        }
    });
}

fn read_through_calls(function: &mut Function) {
    let Function { blocks, pool, .. } = function;
    for data in blocks.values() {
        let mut copies: Vec<(Var, Var)> = Vec::new();
        for inst in &data.insts {
            for arg in pool
                .args_mut(inst)
                .iter_mut()
                .filter(|_| matches!(inst.op, Op::Rv(_)))
            {
                *arg = copies
                    .iter()
                    .find(|&&(to, _)| *arg == to.into())
                    .map_or(*arg, |&(_, from)| from.into());
            }
            copies.retain(|(to, _)| !pool.results(inst).contains(to));
            if let (Op::Copy, &[to], &[Operand::Var(from)]) =
                (inst.op, pool.results(inst), pool.args(inst))
            {
                copies.extend(to.reg().and(from.reg()).map(|_| (to, from)));
            }
        }
    }
}

fn forget_to_rewind(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        if pool
            .results(inst)
            .iter()
            .any(|&result| !before.vars.is_valid(result))
            && let [_, Operand::Const(_, amount)] = pool.args_mut(inst)
        {
            *amount = 0;
        }
    });
}
