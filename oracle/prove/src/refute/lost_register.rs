//! A version that reads a register after a call has overwritten it computes with garbage. Replay can vary that garbage,
//! but cannot tell all that depends on it, so such a version is no standard to hold another to.

use vouch_ir::{Function, Op, Operand, Reg, RegSet, SecondaryMap, Stage};

/// One that some path reads with nothing in it.
pub fn lost_register(function: &Function) -> Option<Reg> {
    let mut lost_at_entry: SecondaryMap<_, Option<RegSet>> = SecondaryMap::new();
    let mut pending =
        Vec::from_iter((function.stage >= Stage::Allocated).then(|| function.entry()));
    while let Some(block) = pending.pop() {
        let mut lost = lost_at_entry[block].unwrap_or(RegSet::EMPTY);
        let read = |arg: &Operand, lost: RegSet| lost.iter().find(|reg| *arg == reg.var().into());
        for inst in &function.blocks[block].insts {
            let args = if inst.op == Op::Phi {
                &[]
            } else {
                function.args(inst)
            };
            if let Some(reg) = args.iter().find_map(|arg| read(arg, lost)) {
                return Some(reg);
            }
            let results = function.results(inst);
            lost = lost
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
                .find_map(|input| read(&input.1, lost))
            {
                return Some(reg);
            }
            let joined = Some(lost.union(lost_at_entry[successor].unwrap_or(RegSet::EMPTY)));
            if std::mem::replace(&mut lost_at_entry[successor], joined) != joined {
                pending.push(successor);
            }
        }
    }
    None
}
