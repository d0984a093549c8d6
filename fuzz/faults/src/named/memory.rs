//! Faults in the passes of `vouch_passes::memory`.

use crate::Fault;
use crate::edit::{drop_insts, edit_insts, rename};
use std::collections::{HashMap, HashSet};
use vouch_ir::{
    Access, BinaryOp, Cond, EntityRef, Function, Inst, Op, Operand, Type, UnaryOp, Var,
};
use vouch_passes::analysis::FlowGraph;

faults! {
    "packed-word" in "align", "every access is taken to be as aligned as its type" => |_, f| trust_types(f);
    "shared-while-live" in "share-slots", "the last two locals of inner blocks share a place, though both may be live"
        => |_, f| share_last_slots(f);
    "dead-canary" in "protect", "the canary starts as zero, not as the guard" => store_zero_canary;
    "lost-tail" in "split-copies", "the odd byte at the end of a block is not copied" => drop_byte_stores;
    "wrong-half" in "unpun", "the upper part of a word is read from its low end" => drop_shifts;
    "shared-field" in "sroa", "two fields of one type get the same variable" => share_variable;
    "stale-load" in "load-elim", "a stored value is forwarded past a store through another pointer"
        => |_, f| forward_past_stores(f);
    "live-store" in "dse", "a store counts as overwritten, though a load through another pointer comes between"
        => |_, f| drop_overwritten_stores(f);
    "half-checked" in "version-aligned", "the check that a loop's pointer is aligned looks only at its lowest bit"
        => check_lowest_bits;
    "blind-copy" in "version", "the check that a loop's stores miss its loads always passes"
        => trust_checks;
    "hoisted-past-store" in "licm", "a load through a parameter leaves a loop that may write there"
        => |_, f| hoist_loads(f);
    "early-division" in "licm", "a floating-point division of parameters leaves a loop, and the test that guards it"
        => |_, f| hoist_divisions(f);
    "lost-exit-store" in "sink-stores", "the last way out of a loop does not store the variable" => drop_last_exit_stores;
    "signed-word" in "merge-loads", "a word that is put together from unsigned bytes is extended with its sign"
        => extend_with_sign;
    "short-word" in "merge-stores", "the merged store is only as wide as the first of its parts" => store_first_byte;
}

fn is_plain_store(inst: &Inst) -> bool {
    matches!(
        inst.op,
        Op::Store(Access {
            volatile: false,
            ..
        })
    )
}

fn is_plain_load(inst: &Inst) -> bool {
    matches!(
        inst.op,
        Op::Load(Access {
            volatile: false,
            ..
        })
    )
}

fn drop_byte_stores(before: &Function, after: &mut Function) {
    let vars = after.vars.clone();
    drop_insts(after, |inst, pool| {
        let is_byte =
            matches!(pool.args(inst), &[_, Operand::Var(value)] if vars[value].ty == Type::I8);
        is_plain_store(inst) && is_byte && !before.pool.holds(inst)
    });
}

fn drop_shifts(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        if matches!(
            inst.op,
            Op::Binary {
                op: BinaryOp::LShr,
                ..
            }
        ) && !before.pool.holds(inst)
        {
            inst.op = Op::Copy;
            pool.set_args(inst, &[pool.args(inst)[0]]);
        }
    });
}

fn share_variable(before: &Function, after: &mut Function) {
    let added: Vec<Var> = (before.vars.len()..after.vars.len())
        .map(Var::new)
        .collect();
    if let Some(&[first, second]) = added
        .windows(2)
        .find(|pair| after.vars[pair[0]] == after.vars[pair[1]])
    {
        rename(after, second, first, |_| true);
    }
}

fn forward_past_stores(function: &mut Function) {
    for block in function.layout.clone() {
        let mut stored = HashMap::new();
        for index in 0..function.blocks[block].insts.len() {
            let inst = function.blocks[block].insts[index];
            match (function.results(&inst), function.args(&inst)) {
                _ if inst.op.is_event() => stored.clear(),
                (_, &[pointer, value]) if is_plain_store(&inst) => {
                    _ = stored.insert(pointer, value)
                }
                (&[result], [pointer]) if is_plain_load(&inst) => {
                    let ty = Some(function.vars[result].ty);
                    if let Some(&value) = stored
                        .get(pointer)
                        .filter(|&&value| function.type_of(value) == ty)
                    {
                        function.blocks[block].insts[index] =
                            function.pool.inst(Op::Copy, &[result], &[value], inst.loc);
                    }
                }
                _ => {}
            }
        }
    }
}

fn drop_overwritten_stores(function: &mut Function) {
    for block in function.blocks.values_mut() {
        let mut overwritten = HashSet::new();
        block.insts.reverse();
        block.insts.retain(|inst| {
            match function.pool.args(inst) {
                _ if inst.op.is_event() => overwritten.clear(),
                [pointer] if is_plain_load(inst) => _ = overwritten.remove(pointer),
                &[pointer, _] if is_plain_store(inst) => return overwritten.insert(pointer),
                _ => {}
            }
            true
        });
        block.insts.reverse();
    }
}

fn check_lowest_bits(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        if matches!(
            inst.op,
            Op::Binary {
                op: BinaryOp::And,
                ..
            }
        ) && !before.pool.holds(inst)
            && let [_, Operand::Const(_, mask @ (3 | 7))] = pool.args_mut(inst)
        {
            *mask = 1;
        }
    });
}

fn trust_checks(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        if inst.op == Op::Compare(Cond::Ule) && pool.results(inst)[0].index() >= before.vars.len() {
            pool.args_mut(inst)[0] = pool.args(inst)[1];
        }
    });
}

fn hoist_loads(function: &mut Function) {
    hoist_from_loops(function, is_plain_load);
}

fn hoist_divisions(function: &mut Function) {
    hoist_from_loops(function, |inst| {
        matches!(
            inst.op,
            Op::Binary {
                op: BinaryOp::FDiv,
                ..
            }
        )
    });
}

/// Moves to the entry each such instruction whose operands are parameters.
fn hoist_from_loops(function: &mut Function, is_chosen: fn(&Inst) -> bool) {
    let forest = FlowGraph::new(function).forest;
    let entry = function.entry();
    let Function {
        blocks,
        layout,
        pool,
        params,
        ..
    } = function;
    let is_parameter = |arg: &Operand| arg.as_var().is_some_and(|var| params.contains(&var));
    let is_hoisted = |inst: &mut Inst| is_chosen(inst) && pool.args(inst).iter().all(is_parameter);
    for &block in layout.iter().filter(|&&block| forest.depth_of(block) > 0) {
        let hoisted: Vec<Inst> = blocks[block].insts.extract_if(.., is_hoisted).collect();
        blocks[entry].insts.splice(0..0, hoisted);
    }
}

fn trust_types(function: &mut Function) {
    let vars = function.vars.clone();
    edit_insts(function, |inst, pool| {
        if let (Op::Load(access), &[result]) = (inst.op, pool.results(inst)) {
            inst.op = Op::Load(Access {
                align: vars[result].ty.bytes() as u8,
                ..access
            });
        }
    });
}

fn share_last_slots(function: &mut Function) {
    let started = function
        .insts()
        .filter(|inst| inst.op == Op::LifetimeStart)
        .map(|inst| function.args(inst)[0]);
    let &[.., Operand::Slot(host, _), Operand::Slot(guest, _)] =
        &started.collect::<Vec<Operand>>()[..]
    else {
        return;
    };
    drop_insts(function, |inst, pool| {
        matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd)
            && matches!(pool.args(inst)[0], Operand::Slot(slot, _) if slot == host || slot == guest)
    });
    edit_insts(function, |inst, pool| {
        for arg in pool.args_mut(inst) {
            if let Operand::Slot(slot, _) = arg
                && *slot == guest
            {
                *slot = host;
            }
        }
    });
}

fn extend_with_sign(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, _| {
        if matches!(
            inst.op,
            Op::Unary {
                op: UnaryOp::Zext,
                ..
            }
        ) && !before.pool.holds(inst)
        {
            inst.op = Op::Unary {
                op: UnaryOp::Sext,
                strict: false,
            };
        }
    });
}

fn store_first_byte(before: &Function, after: &mut Function) {
    for block in after.layout.clone() {
        for index in (0..after.blocks[block].insts.len()).rev() {
            let store = after.blocks[block].insts[index];
            if is_plain_store(&store) && !before.pool.holds(&store) {
                let byte = after.add_var(Type::I8);
                let word = std::mem::replace(&mut after.pool.args_mut(&store)[1], byte.into());
                let cut = after.pool.inst(
                    Op::Unary {
                        op: UnaryOp::Trunc,
                        strict: false,
                    },
                    &[byte],
                    &[word],
                    store.loc,
                );
                after.blocks[block].insts.insert(index, cut);
            }
        }
    }
}

fn drop_last_exit_stores(before: &Function, after: &mut Function) {
    if let Some(&last) = after
        .layout
        .last()
        .filter(|&&block| !before.blocks.is_valid(block))
    {
        after.blocks[last]
            .insts
            .retain(|inst| !is_plain_store(inst));
    }
}

fn store_zero_canary(before: &Function, after: &mut Function) {
    edit_insts(after, |inst, pool| {
        if matches!(inst.op, Op::Store(_)) && !before.pool.holds(inst) {
            pool.args_mut(inst)[1] = Operand::Const(Type::I64, 0);
        }
    });
}
