//! Deletes the instructions that `isel` or `peephole` left without a use.

use vouch_ir::{EntityRef, Function, Helper, Inst, Op};

pub fn run(function: &mut Function) {
    let mut definitions: Vec<Option<&Inst>> = vec![None; function.vars.len()];
    let mut pending = Vec::new();
    for inst in function.insts() {
        if has_effect(inst.op) {
            pending.push(inst);
        } else {
            function.results(inst).iter().for_each(|result| definitions[result.index()] = Some(inst));
        }
    }
    let mut used = vec![false; function.vars.len()];
    while let Some(inst) = pending.pop() {
        for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
            used[var.index()] = true;
            pending.extend(definitions[var.index()].take());
        }
    }
    let Function { layout, blocks, pool, .. } = function;
    for &block in layout.iter() {
        blocks[block]
            .insts
            .retain(|inst| has_effect(inst.op) || pool.results(inst).iter().any(|var| used[var.index()]));
    }
}

fn has_effect(op: Op) -> bool {
    op.is_event()
        || op.is_terminator()
        || matches!(op, Op::RvStore { .. } | Op::Helper(Helper::MemCopy | Helper::MemSet))
}
