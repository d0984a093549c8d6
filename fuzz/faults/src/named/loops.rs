//! Faults in the passes of `vouch_passes::loops`.

use crate::Fault;
use crate::edit::{edit_insts, repair_phis};
use vouch_ir::{Block, Cond, Function, Op, Operand, UnaryOp};

faults! {
    "lost-round" in "unroll", "the last round of a loop is written out without its stores" => drop_last_stores;
    "lost-sign" in "widen", "a signed narrow counter starts from its bits, without its sign" => widen_with_zeros;
    "unguarded-loop" in "rotate", "a loop is entered without its first test, so it runs at least once" => skip_guards;
    "unsigned-start" in "induction", "a signed counter's first value is widened without its sign" => widen_with_zeros;
    "extra-round" in "exit-test", "the end is compared with a pointer that has not yet stepped" => test_before_step;
    "overrun" in "partial-unroll", "several rounds go together when one fewer is left" => lower_thresholds;
}

fn new_blocks(before: &Function, after: &Function) -> Vec<Block> {
    after
        .layout
        .iter()
        .copied()
        .filter(|&block| !before.blocks.is_valid(block))
        .collect()
}

fn drop_last_stores(before: &Function, after: &mut Function) {
    let stores = |&block: &Block| {
        after.blocks[block]
            .insts
            .iter()
            .any(|inst| matches!(inst.op, Op::Store(_)))
    };
    if let Some(last) = new_blocks(before, after).into_iter().rfind(stores) {
        after.blocks[last]
            .insts
            .retain(|inst| !matches!(inst.op, Op::Store(_)));
    }
}

fn skip_guards(before: &Function, after: &mut Function) {
    for block in new_blocks(before, after) {
        if let Some(branch) = after.blocks[block]
            .insts
            .last_mut()
            .filter(|inst| inst.op == Op::Branch)
        {
            *branch = after
                .pool
                .inst(Op::Jump, &[], &[after.pool.args(branch)[1]], branch.loc);
        }
    }
    repair_phis(after);
}

fn widen_with_zeros(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, _| {
        if matches!(
            inst.op,
            Op::Unary {
                op: UnaryOp::Sext,
                ..
            }
        ) && !before.pool.holds(inst)
        {
            inst.op = Op::Unary {
                op: UnaryOp::Zext,
                strict: false,
            };
        }
    });
}

fn lower_thresholds(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        if inst.op == Op::Compare(Cond::Ult)
            && !before.pool.holds(inst)
            && let [_, Operand::Const(_, threshold @ 1..)] = pool.args_mut(inst)
        {
            *threshold -= 1;
        }
    });
}

fn test_before_step(before: &Function, after: &mut Function) {
    let unstepped = |pointer: Operand| {
        let step = before.insts().find(|inst| {
            pointer
                .as_var()
                .is_some_and(|var| before.results(inst) == [var])
        })?;
        (step.op == Op::PtrAdd).then(|| before.args(step)[0])
    };
    edit_insts(after, |inst, pool| {
        if inst.op == Op::Compare(Cond::Ne)
            && !before.pool.holds(inst)
            && let Some(pointer) = unstepped(pool.args(inst)[0])
        {
            pool.args_mut(inst)[0] = pointer;
        }
    });
}
