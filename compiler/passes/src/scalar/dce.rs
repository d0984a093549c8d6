//! `dce`: removes instructions that have no effect and whose results nothing needs.
//!
//! It marks from the effects outwards, so a cycle of dead phis goes too. Every branch is an effect, since a loop may
//! never end. A dead load or strict operation goes, which can only remove undefined behaviour.

use crate::analysis::UseDef;
use crate::ssa::edit;
use fixedbitset::FixedBitSet;
use vouch_ir::*;

pub fn run(function: &mut Function, _: &Context) -> Witness {
    if function.stage >= Stage::Allocated {
        return Witness::default();
    }
    let needed = needed_vars(function);
    let named = named_slots(function);
    edit::retain_insts(function, |pool, _, inst| {
        match (pool.results(inst), pool.args(inst)) {
            (_, [Operand::Slot(slot, _)]) if is_marker(inst) => named.contains(slot.index()),
            ([], _) => !matches!(inst.op, Op::Promise(_) | Op::ParallelCopy),
            (results, _) => {
                inst.op.is_event() || results.iter().any(|var| needed.contains(var.index()))
            }
        }
    });
    Witness::default()
}

fn is_marker(inst: &Inst) -> bool {
    matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd)
}

fn needed_vars(function: &Function) -> FixedBitSet {
    let use_def = UseDef::new(function);
    let mut needed = FixedBitSet::with_capacity(function.vars.len());
    let mut work: Vec<Inst> = function
        .insts()
        .copied()
        .filter(|inst| function.has_effect(inst))
        .collect();
    // A pinned operation stays for its flags, whether or not its result is read.
    let pinned = work.iter().filter(|inst| function.is_pinned(inst));
    needed.extend(
        pinned
            .flat_map(|inst| function.results(inst))
            .map(|var| var.index()),
    );
    while let Some(inst) = work.pop() {
        for var in function.args(&inst).iter().filter_map(|arg| arg.as_var()) {
            if !needed.put(var.index()) {
                work.extend(
                    use_def
                        .definitions(var)
                        .iter()
                        .map(|site| site.inst(function)),
                );
            }
        }
    }
    needed
}

/// The slots that anything but a marker names, dead code included: the markers of the others go.
fn named_slots(function: &Function) -> FixedBitSet {
    let mut named = FixedBitSet::with_capacity(function.slots.len());
    for arg in function
        .insts()
        .filter(|inst| !is_marker(inst))
        .flat_map(|inst| function.args(inst))
    {
        if let Operand::Slot(slot, _) = arg {
            named.insert(slot.index());
        }
    }
    named
}
