//! Edits that several faults share.

use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Function, Inst, Op, Operand, Pool, Var};

pub fn edit_insts(function: &mut Function, mut edit: impl FnMut(&mut Inst, &mut Pool)) {
    let Function { blocks, pool, .. } = function;
    for inst in blocks.values_mut().flat_map(|block| &mut block.insts) {
        edit(inst, pool);
    }
}

pub fn edit_phis(function: &mut Function, edit: impl Fn(&mut [Operand])) {
    edit_insts(function, |inst, pool| {
        if inst.op == Op::Phi {
            edit(pool.args_mut(inst));
        }
    });
}

pub fn drop_insts(function: &mut Function, is_dead: impl Fn(&Inst, &Pool) -> bool) {
    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| !is_dead(inst, &function.pool));
    }
}

/// Puts one variable in another's place, in the chosen blocks.
pub fn rename(function: &mut Function, from: Var, to: Var, is_chosen: impl Fn(Block) -> bool) {
    let Function { blocks, pool, .. } = function;
    for inst in blocks
        .iter()
        .filter(|&(block, _)| is_chosen(block))
        .flat_map(|(_, data)| &data.insts)
    {
        for result in pool
            .results_mut(inst)
            .iter_mut()
            .filter(|result| **result == from)
        {
            *result = to;
        }
        for arg in pool
            .args_mut(inst)
            .iter_mut()
            .filter(|arg| **arg == from.into())
        {
            *arg = to.into();
        }
    }
}

/// Gives each phi one input for each predecessor. A new edge takes the value of one that is gone,
/// or else the first.
pub fn repair_phis(function: &mut Function) {
    let cfg = Cfg::new(function);
    let Function { blocks, pool, .. } = function;
    for (block, data) in blocks.iter_mut() {
        for phi in data.insts.iter_mut().take_while(|inst| inst.op == Op::Phi) {
            let sources = cfg.predecessors(block);
            let inputs = pool.phi_inputs(phi).collect::<Vec<_>>();
            let spare = inputs
                .iter()
                .find(|(source, _)| !sources.contains(source))
                .or(inputs.first());
            let input = |&source: &Block| {
                Some([
                    source.into(),
                    inputs.iter().find(|it| it.0 == source).or(spare)?.1,
                ])
            };
            pool.set_args(
                phi,
                &sources
                    .iter()
                    .filter_map(input)
                    .flatten()
                    .collect::<Vec<Operand>>(),
            );
        }
    }
}
