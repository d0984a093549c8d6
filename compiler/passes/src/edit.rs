//! Edits that several passes make.

use fixedbitset::FixedBitSet;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, EntityRef, Function, Inst, Op, Operand, Pool, Stage};

/// The form that the optimisers work on.
pub fn is_generic_ssa(function: &Function) -> bool {
    function.stage == Stage::Generic && function.is_ssa
}

/// Visits every instruction, which `keep` may change, and removes those for which it says no.
pub fn retain_insts(function: &mut Function, mut keep: impl FnMut(&mut Pool, Block, &mut Inst) -> bool) {
    for &block in &function.layout {
        function.blocks[block].insts.retain_mut(|inst| keep(&mut function.pool, block, inst));
    }
}

pub fn terminator(function: &Function, block: Block) -> Inst {
    let insts = &function.blocks[block].insts;
    insts[insts.len() - 1]
}

/// Sends each edge that leaves `block` where `map` says. Phis are the caller's business.
pub fn retarget(function: &mut Function, block: Block, mut map: impl FnMut(Block) -> Block) {
    let terminator = terminator(function, block);
    for arg in function.pool.args_mut(&terminator) {
        if let Operand::Block(target) = arg {
            *target = map(*target);
        }
    }
}

/// Renames the predecessors in the phis of `block`.
pub fn relabel_phis(function: &mut Function, block: Block, mut map: impl FnMut(Block) -> Block) {
    for phi in function.blocks[block].insts.iter().take_while(|inst| inst.op == Op::Phi) {
        for arg in function.pool.args_mut(phi) {
            if let Operand::Block(predecessor) = arg {
                *predecessor = map(*predecessor);
            }
        }
    }
}

/// Makes the terminator a jump. If that loses an edge, [`prune`] must follow.
pub fn end_with_jump(function: &mut Function, block: Block, target: Block) {
    if let Some(terminator) = function.blocks[block].insts.last_mut() {
        *terminator = function.pool.inst(Op::Jump, &[], &[target.into()], terminator.loc);
    }
}

/// Removes the unreachable blocks, and the inputs of phis from edges that are gone.
pub fn prune(function: &mut Function) {
    let cfg = Cfg::new(function);
    retain_blocks(function, |block| cfg.is_reachable(block));
    let mut is_source = FixedBitSet::with_capacity(function.blocks.len());
    let mut inputs = Vec::new();
    for &block in &function.layout {
        let sources = || cfg.predecessors(block).iter().filter(|&&source| cfg.is_reachable(source));
        let count = sources().count();
        is_source.extend(sources().map(|source| source.index()));
        for phi in function.blocks[block].insts.iter_mut().take_while(|inst| inst.op == Op::Phi) {
            if function.pool.args(phi).len() != 2 * count {
                let kept = function.pool.phi_inputs(phi).filter(|(from, _)| is_source.contains(from.index()));
                inputs.clear();
                inputs.extend(kept.flat_map(|(from, value)| [from.into(), value]));
                function.pool.set_args(phi, &inputs);
            }
        }
        sources().for_each(|source| is_source.remove(source.index()));
    }
}

pub fn retain_blocks(function: &mut Function, keep: impl Fn(Block) -> bool) {
    for &block in function.layout.iter().filter(|&&block| !keep(block)) {
        function.blocks[block].insts = Vec::new();
    }
    function.layout.retain(|&block| keep(block));
}
