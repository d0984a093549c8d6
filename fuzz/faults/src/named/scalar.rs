//! Faults in the passes of `vouch_passes::scalar`.

use crate::Fault;
use crate::edit::edit_insts;
use std::collections::{HashMap, HashSet};
use vouch_ir::{BinaryOp, Cond, Function, Op, Operand, Type, UnaryOp, Var};

faults! {
    "commuted-sub" in "gvn", "a - b and b - a get the same number" => |_, f| commute_differences(f);
    "never-negative" in "vrp", "an unsigned int is taken to fit in an int" => |_, f| extend_with_signs(f);
    "skipped-store" in "thread", "a path jumps past a block's test, and past its stores too" => drop_copied_stores;
    "stuck-state" in "thread-states", "a transition skips the stores at the top of the loop, with the switch" => drop_copied_stores;
    "signed-range" in "if-convert", "two tests of a range become one that is signed, and lets in what lies below"
        => test_ranges_with_sign;
    "forgotten-edge" in "pre", "the way that lacks a value is given the operand in place of the result"
        => skip_inserted_operations;
    "lost-swap" in "bit-idioms", "bytes in reverse order are taken to be in their own" => |_, f| drop_byte_swaps(f);
    "short-reciprocal" in "strength", "a reciprocal is rounded down, so an exact quotient is one too small"
        => round_reciprocals_down;
}

fn commute_differences(function: &mut Function) {
    for block in function.layout.clone() {
        let mut earlier: HashMap<[Operand; 2], Var> = HashMap::new();
        for inst in &mut function.blocks[block].insts {
            let (
                Op::Binary {
                    op: BinaryOp::Sub, ..
                },
                &[a, b],
            ) = (inst.op, function.pool.args(inst))
            else {
                continue;
            };
            if let Some(&opposite) = earlier.get(&[b, a]) {
                inst.op = Op::Copy;
                function.pool.set_args(inst, &[opposite.into()]);
            }
            earlier.insert([a, b], function.pool.results(inst)[0]);
        }
    }
}

fn extend_with_signs(function: &mut Function) {
    let vars = function.vars.clone();
    edit_insts(function, |inst, pool| {
        if let (
            Op::Unary {
                op: UnaryOp::Zext,
                strict,
            },
            &[Operand::Var(narrow)],
        ) = (inst.op, pool.args(inst))
            && vars[narrow].ty == Type::I32
        {
            inst.op = Op::Unary {
                op: UnaryOp::Sext,
                strict,
            };
        }
    });
}

fn drop_copied_stores(before: &Function, after: &mut Function) {
    for (_, copy) in after
        .blocks
        .iter_mut()
        .filter(|(block, _)| !before.blocks.is_valid(*block))
    {
        copy.insts.retain(|inst| !matches!(inst.op, Op::Store(_)));
    }
}

fn test_ranges_with_sign(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, _| {
        if inst.op == Op::Compare(Cond::Ule) && !before.pool.holds(inst) {
            inst.op = Op::Compare(Cond::Sle);
        }
    });
}

fn skip_inserted_operations(before: &Function, after: &mut Function) {
    let phis = after.insts().filter(|inst| inst.op == Op::Phi);
    let inputs: HashSet<Operand> = phis.flat_map(|phi| after.args(phi)).copied().collect();
    edit_insts(after, |inst, pool| {
        if let (Op::Binary { .. }, &[result], &[first, _]) =
            (inst.op, pool.results(inst), pool.args(inst))
            && !before.vars.is_valid(result)
            && inputs.contains(&result.into())
        {
            inst.op = Op::Copy;
            pool.set_args(inst, &[first]);
        }
    });
}

fn round_reciprocals_down(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        let is_new = !before.pool.holds(inst);
        if let (
            Op::Binary {
                op: BinaryOp::UMulHigh | BinaryOp::SMulHigh,
                ..
            },
            [_, Operand::Const(_, multiplier)],
        ) = (inst.op, pool.args_mut(inst))
            && is_new
        {
            *multiplier -= 1;
        }
    });
}

fn drop_byte_swaps(function: &mut Function) {
    edit_insts(function, |inst, _| {
        if matches!(
            inst.op,
            Op::Unary {
                op: UnaryOp::SwapBytes,
                ..
            }
        ) {
            inst.op = Op::Copy;
        }
    });
}
