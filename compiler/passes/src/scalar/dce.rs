//! `dce`: dead code elimination. It removes the instructions that have no effect and whose results
//! nothing needs.
//!
//! It is a mark-and-sweep, as in Cytron et al., "Efficiently Computing Static Single Assignment
//! Form and the Control Dependence Graph" (1991): marking starts from the instructions with effects
//! and follows their arguments, so a dead cycle of phis goes too. Unlike there, every branch counts
//! as an effect, because removing a loop that never ends would change behaviour. A dead load or
//! strict operation goes, which can only remove undefined behaviour.
use crate::ssa::edit;
use fixedbitset::FixedBitSet;
use vouch_ir::{Context, EntityRef, Function, Inst, Operand, Stage, Var, Witness};

/// Runs the pass on a function that has not been through `regalloc`.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if function.stage < Stage::Allocated {
        remove_dead_code(function);
    }
    Witness::default()
}

/// Removes what nothing needs. The back end also calls this, to clean up after its own rewrites.
pub fn remove_dead_code(function: &mut Function) {
    let needed = needed_vars(function);
    let named = named_slots(function);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|inst| match function.args(inst) {
            [Operand::Slot(slot, _)] if edit::is_lifetime_marker(inst) => {
                named.contains(slot.index())
            }
            _ => {
                let is_needed = |var: &Var| needed.contains(var.index());
                function.results(inst).iter().any(is_needed) || function.has_effect(inst)
            }
        });
        function.blocks[block].insts = insts;
    }
}

/// One instruction that assigns a variable. Outside SSA form there may be several, in a list.
struct Assignment<'a> {
    inst: &'a Inst,
    previous: Option<u32>,
}

/// The variables that some instruction with an effect reads, directly or through others.
fn needed_vars(function: &Function) -> FixedBitSet {
    let mut assignments = Vec::with_capacity(function.inst_count());
    let mut latest: Vec<Option<u32>> = vec![None; function.vars.len()];
    let mut pending = Vec::new();
    for inst in function.insts() {
        if function.has_effect(inst) {
            pending.push(inst);
            continue;
        }
        for result in function.results(inst) {
            let previous = latest[result.index()].replace(assignments.len() as u32);
            assignments.push(Assignment { inst, previous });
        }
    }
    let mut needed = FixedBitSet::with_capacity(function.vars.len());
    while let Some(inst) = pending.pop() {
        for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
            needed.insert(var.index());
            while let Some(index) = latest[var.index()] {
                let assignment = &assignments[index as usize];
                pending.push(assignment.inst);
                latest[var.index()] = assignment.previous;
            }
        }
    }
    needed
}

/// The slots that anything but a lifetime marker names, dead code included. The markers of the
/// others can go.
fn named_slots(function: &Function) -> FixedBitSet {
    let mut named = FixedBitSet::with_capacity(function.slots.len());
    // `isel` drops the markers.
    if function.slots.is_empty() || function.stage != Stage::Generic {
        return named;
    }
    let others = function
        .insts()
        .filter(|inst| !edit::is_lifetime_marker(inst));
    for arg in others.flat_map(|inst| function.args(inst)) {
        if let Operand::Slot(slot, _) = arg {
            named.insert(slot.index());
        }
    }
    named
}
