//! Faults in the construction of SSA form and in the basic clean-ups: folding, propagation, dead
//! code and control flow.

use super::Fault;
use crate::edit::{drop_insts, edit_insts, edit_phis, repair_phis};
use std::collections::{HashMap, HashSet};
use std::iter::successors;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{BinaryOp, Block, Cond, Function, Inst, Op, Operand, Pool, Symbol, UnaryOp, Var};

faults! {
    "promote-escaped" in "promote", "a local whose address was given away is taken to keep its value across a call"
        => |_, f| ignore_escapes(f);
    "promote-volatile" in "promote", "a volatile local counts as an ordinary one"
        => |_, f| ignore_volatile_slots(f);
    "missing-phi" in "phi-insert", "leaves out a block's last phi, so its variable keeps the value from before the branch"
        => |_, f| drop_last_phis(f);
    "crossed-phis" in "phi-insert", "two phis of a block take each other's variable on one edge"
        => |_, f| cross_phis(f);
    "stale-name" in "rename", "a phi's input keeps the name that its variable had at entry"
        => |_, f| keep_entry_names(f);
    "sdiv-as-shift" in "fold", "signed division by a power of two becomes a shift, which rounds down"
        => |_, f| divide_by_shifting(f);
    "sle-as-slt" in "fold", "a signed <= becomes <"
        => |_, f| tighten_comparisons(f);
    "fadd-zero" in "fold", "x + 0.0 becomes x, which is wrong for -0.0"
        => |_, f| drop_added_zeros(f);
    "unsigned-overflow" in "fold", "an unsigned multiplication is taken never to overflow"
        => |_, f| assume_no_wrapping(f);
    "optimistic-phi" in "constprop", "a phi whose first input is constant is taken to be that constant"
        => |_, f| trust_first_inputs(f);
    "copy-through-trunc" in "copyprop", "narrowing a value and widening it again counts as a copy"
        => |_, f| copy_through_truncation(f);
    "dead-global-store" in "dce", "a store to a global that the function never loads counts as dead"
        => |_, f| drop_unread_stores(f);
    "dead-volatile-load" in "dce", "a volatile load whose value is unused counts as dead"
        => |_, f| drop_unused_loads(f);
    "swapped-arms" in "simplify-cfg", "a branch's targets change places, and its condition stays"
        => |_, f| sort_last_branch(f);
    "lost-case" in "simplify-cfg", "a switch loses its last case to the default"
        => |_, f| drop_last_cases(f);
}

/// Without its phi, a variable has after a join the value that it had in the dominator. Copies
/// spell that out here, so that this pass is wrong and not the next.
fn drop_last_phis(function: &mut Function) {
    let dominators = Dominators::new(&Cfg::new(function));
    for block in function.layout.clone() {
        let Some(&phi) = function.phis(block).last() else {
            continue;
        };
        let Some(parent) = dominators.parent(block) else {
            continue;
        };
        let var = function.results(&phi)[0];
        let assigns = |block: Block| {
            function.blocks[block]
                .insts
                .iter()
                .any(|inst| function.results(inst).contains(&var))
        };
        if function.params.contains(&var)
            || successors(Some(parent), |&block| dominators.parent(block)).any(assigns)
        {
            let stale = function.add_var(function.vars[var].ty);
            let index = function.phis(block).len() - 1;
            let restore = function
                .pool
                .inst(Op::Copy, &[var], &[stale.into()], phi.loc);
            function.blocks[block].insts[index] = restore;
            let save = function
                .pool
                .inst(Op::Copy, &[stale], &[var.into()], phi.loc);
            let insts = &mut function.blocks[parent].insts;
            insts.insert(insts.len() - 1, save);
        }
    }
}

fn cross_phis(function: &mut Function) {
    for block in function.layout.clone() {
        let ty = |phi: &Inst| function.vars[function.results(phi)[0]].ty;
        let alike = |pair: &&[Inst]| {
            ty(&pair[0]) == ty(&pair[1])
                && function.args(&pair[0]).first() == function.args(&pair[1]).first()
        };
        if let Some(&[first, second]) = function.phis(block).windows(2).find(alike) {
            let first_input = function.args(&first)[1];
            let second_input = function.args(&second)[1];
            function.pool.args_mut(&first)[1] = second_input;
            function.pool.args_mut(&second)[1] = first_input;
        }
    }
}

fn keep_entry_names(function: &mut Function) {
    let defined_at_entry = function.blocks[function.entry()]
        .insts
        .iter()
        .flat_map(|inst| function.results(inst));
    let at_entry: HashSet<Operand> = defined_at_entry
        .chain(&function.params)
        .map(|&var| var.into())
        .collect();
    edit_phis(function, |args| {
        let Some(&stale) = args.iter().find(|arg| at_entry.contains(arg)) else {
            return;
        };
        if let Some(value) = args
            .iter_mut()
            .skip(1)
            .step_by(2)
            .rfind(|value| **value != stale)
        {
            *value = stale;
        }
    });
}

fn trust_first_inputs(function: &mut Function) {
    edit_phis(function, |args| {
        if let [_, constant @ Operand::Const(..), ..] = *args {
            for value in args.iter_mut().skip(1).step_by(2) {
                *value = constant;
            }
        }
    });
}

fn divide_by_shifting(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if let (
            Op::Binary {
                op: BinaryOp::SDiv, ..
            },
            [_, Operand::Const(_, divisor)],
        ) = (inst.op, pool.args_mut(inst))
            && divisor.is_power_of_two()
        {
            inst.op = Op::Binary {
                op: BinaryOp::AShr,
                strict: false,
            };
            *divisor = divisor.ilog2().into();
        }
    });
}

fn tighten_comparisons(function: &mut Function) {
    edit_insts(function, |inst, _| {
        if inst.op == Op::Compare(Cond::Sle) {
            inst.op = Op::Compare(Cond::Slt);
        }
    });
}

fn copy_through_truncation(function: &mut Function) {
    let truncations = function.insts().filter(|inst| {
        matches!(
            inst.op,
            Op::Unary {
                op: UnaryOp::Trunc,
                ..
            }
        )
    });
    let sources: HashMap<Operand, Operand> = truncations
        .map(|inst| (function.results(inst)[0].into(), function.args(inst)[0]))
        .collect();
    let vars = function.vars.clone();
    edit_insts(function, |inst, pool| {
        if let Op::Unary {
            op: UnaryOp::Sext | UnaryOp::Zext,
            ..
        } = inst.op
            && let Some(&Operand::Var(wide)) = sources.get(&pool.args(inst)[0])
            && vars[wide].ty == vars[pool.results(inst)[0]].ty
        {
            inst.op = Op::Copy;
            pool.args_mut(inst)[0] = wide.into();
        }
    });
}

fn drop_unread_stores(function: &mut Function) {
    let global = |inst: &Inst, pool: &Pool| match pool.args(inst).first() {
        Some(&Operand::Global(symbol, _)) => Some(symbol),
        _ => None,
    };
    let loads = function
        .insts()
        .filter(|inst| matches!(inst.op, Op::Load(_)));
    let read: HashSet<Symbol> = loads
        .filter_map(|inst| global(inst, &function.pool))
        .collect();
    drop_insts(function, |inst, pool| {
        matches!(inst.op, Op::Store(_))
            && global(inst, pool).is_some_and(|symbol| !read.contains(&symbol))
    });
}

fn drop_unused_loads(function: &mut Function) {
    let used: HashSet<Var> = function
        .insts()
        .flat_map(|inst| function.args(inst))
        .filter_map(|arg| arg.as_var())
        .collect();
    drop_insts(function, |inst, pool| {
        matches!(inst.op, Op::Load(_)) && !used.contains(&pool.results(inst)[0])
    });
}

/// Sorts rather than swaps, so that a second run of the pass does not undo the fault.
fn sort_last_branch(function: &mut Function) {
    if let Some(&branch) = function.insts().filter(|inst| inst.op == Op::Branch).last() {
        function.pool.args_mut(&branch)[1..].sort_by(|a, b| b.cmp(a));
    }
}

/// A load from a slot takes the value that its block last stored there, though a call or a store
/// came between.
fn ignore_escapes(function: &mut Function) {
    for block in function.layout.clone() {
        let mut stored = HashMap::new();
        for index in 0..function.blocks[block].insts.len() {
            let inst = function.blocks[block].insts[index];
            match (inst.op, function.results(&inst), function.args(&inst)) {
                _ if inst.op.is_event() => {}
                (Op::Store(_), _, &[slot @ Operand::Slot(..), value]) => {
                    _ = stored.insert(slot, value)
                }
                (Op::Load(_), &[result], [slot]) => {
                    let ty = Some(function.vars[result].ty);
                    if let Some(&value) = stored
                        .get(slot)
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

fn ignore_volatile_slots(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if let (Some(Operand::Slot(..)), Op::Load(access) | Op::Store(access)) =
            (pool.args(inst).first(), &mut inst.op)
        {
            access.volatile = false;
        }
    });
}

fn drop_added_zeros(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if let (
            Op::Binary {
                op: BinaryOp::FAdd, ..
            },
            &[value, Operand::Const(_, 0)],
        ) = (inst.op, pool.args(inst))
        {
            inst.op = Op::Copy;
            pool.set_args(inst, &[value]);
        }
    });
}

fn assume_no_wrapping(function: &mut Function) {
    edit_insts(function, |inst, _| {
        if let Op::Binary {
            op: BinaryOp::Mul,
            strict,
        } = &mut inst.op
        {
            *strict = true;
        }
    });
}

fn drop_last_cases(function: &mut Function) {
    edit_insts(function, |inst, pool| {
        if let (Op::Switch, [kept @ .., Operand::Const(..), _]) =
            (inst.op, &pool.args(inst).to_vec()[..])
        {
            pool.set_args(inst, kept);
        }
    });
    repair_phis(function);
}
