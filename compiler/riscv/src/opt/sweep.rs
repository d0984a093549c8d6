//! Deletes the instructions that `isel` or `peephole` left without a use.

use vouch_ir::{EntityRef, Function, Inst};

pub fn run(function: &mut Function) {
    let mut definitions: Vec<Option<&Inst>> = vec![None; function.vars.len()];
    let mut pending = Vec::new();
    for inst in function.insts() {
        if function.has_effect(inst) {
            pending.push(inst);
        } else {
            function
                .results(inst)
                .iter()
                .for_each(|result| definitions[result.index()] = Some(inst));
        }
    }
    let mut used = vec![false; function.vars.len()];
    while let Some(inst) = pending.pop() {
        for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
            used[var.index()] = true;
            pending.extend(definitions[var.index()].take());
        }
    }
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|inst| {
            function.has_effect(inst) || function.results(inst).iter().any(|var| used[var.index()])
        });
        function.blocks[block].insts = insts;
    }
}
