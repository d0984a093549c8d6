//! Finds a read of a register that a call has overwritten.
//!
//! A version with such a read computes with garbage. Replay can vary that garbage, but cannot tell
//! all that depends on it, so no difference from that version refutes another. This is a forward
//! data-flow analysis: the registers that may be clobbered at a block's entry are the union over
//! its predecessors.

use vouch_ir::{Function, Op, Operand, Reg, RegSet, SecondaryMap, Stage};

/// A register that some path reads after a call has clobbered it, if there is one.
pub fn clobbered_read(function: &Function) -> Option<Reg> {
    let mut clobbered_at_entry: SecondaryMap<_, Option<RegSet>> = SecondaryMap::new();
    let mut pending =
        Vec::from_iter((function.stage >= Stage::Allocated).then(|| function.entry()));
    while let Some(block) = pending.pop() {
        let mut clobbered = clobbered_at_entry[block].unwrap_or(RegSet::EMPTY);
        let read = |arg: &Operand, clobbered: RegSet| {
            clobbered.iter().find(|reg| *arg == reg.var().into())
        };
        for inst in &function.blocks[block].insts {
            let args = if inst.op == Op::Phi {
                &[]
            } else {
                function.args(inst)
            };
            if let Some(reg) = args.iter().find_map(|arg| read(arg, clobbered)) {
                return Some(reg);
            }
            let results = function.results(inst);
            clobbered = clobbered
                .union(function.clobbers(inst))
                .iter()
                .filter(|reg| !results.contains(&reg.var()))
                .collect();
        }
        for successor in function.successors(block) {
            let inputs = function
                .phis(successor)
                .iter()
                .flat_map(|phi| function.pool.phi_inputs(phi));
            if let Some(reg) = inputs
                .filter(|input| input.0 == block)
                .find_map(|input| read(&input.1, clobbered))
            {
                return Some(reg);
            }
            let joined =
                Some(clobbered.union(clobbered_at_entry[successor].unwrap_or(RegSet::EMPTY)));
            if std::mem::replace(&mut clobbered_at_entry[successor], joined) != joined {
                pending.push(successor);
            }
        }
    }
    None
}
