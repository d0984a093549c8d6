//! Edits that several passes make.

use fixedbitset::FixedBitSet;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, EntityRef, Function, Inst, Op, Operand, Pool, Stage, Var};

/// The form that the optimisers work on.
pub fn is_generic_ssa(function: &Function) -> bool {
    function.stage == Stage::Generic && function.is_ssa
}

/// Visits every instruction, which `keep` may change, and removes those for which it says no.
pub fn retain_insts(
    function: &mut Function,
    mut keep: impl FnMut(&mut Pool, Block, &mut Inst) -> bool,
) {
    for &block in &function.layout {
        function.blocks[block]
            .insts
            .retain_mut(|inst| keep(&mut function.pool, block, inst));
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

pub fn phi_input(function: &Function, phi: &Inst, predecessor: Block) -> Operand {
    let input = function
        .pool
        .phi_inputs(phi)
        .find(|input| input.0 == predecessor);
    input.expect("a phi lists each predecessor").1
}

/// Renames the predecessors in the phis of `block`.
pub fn relabel_phis(function: &mut Function, block: Block, mut map: impl FnMut(Block) -> Block) {
    for phi in function.blocks[block]
        .insts
        .iter()
        .take_while(|inst| inst.op == Op::Phi)
    {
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
        *terminator = function
            .pool
            .inst(Op::Jump, &[], &[target.into()], terminator.loc);
    }
}

/// Ends each of these blocks with a jump to one of its targets, and removes what that cuts off.
pub fn take_branches(function: &mut Function, jumps: &[(Block, Block)]) {
    jumps
        .iter()
        .for_each(|&(block, target)| end_with_jump(function, block, target));
    if !jumps.is_empty() {
        prune(function);
    }
}

/// Removes the unreachable blocks, and the inputs of phis from edges that are gone.
pub fn prune(function: &mut Function) {
    let cfg = Cfg::new(function);
    retain_blocks(function, |block| cfg.is_reachable(block));
    let mut is_source = FixedBitSet::with_capacity(function.blocks.len());
    let mut inputs = Vec::new();
    for &block in &function.layout {
        let sources = || {
            cfg.predecessors(block)
                .iter()
                .filter(|&&source| cfg.is_reachable(source))
        };
        let count = sources().count();
        is_source.extend(sources().map(|source| source.index()));
        for phi in function.blocks[block]
            .insts
            .iter_mut()
            .take_while(|inst| inst.op == Op::Phi)
        {
            if function.pool.args(phi).len() != 2 * count {
                let kept = function
                    .pool
                    .phi_inputs(phi)
                    .filter(|(from, _)| is_source.contains(from.index()));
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

/// What each variable is to be replaced by, or else the variable itself. Replacements may form chains, but no cycles.
pub struct Replacements {
    values: Vec<Operand>,
    is_empty: bool,
}

impl Replacements {
    pub fn new(function: &Function) -> Replacements {
        Replacements {
            values: function.vars.keys().map(Operand::Var).collect(),
            is_empty: true,
        }
    }

    pub fn replace(&mut self, var: Var, value: Operand) {
        self.values[var.index()] = value;
        self.is_empty &= value == var.into();
    }

    pub fn is_original(&self, var: Var) -> bool {
        self.values[var.index()] == var.into()
    }

    pub fn origin(&mut self, mut operand: Operand) -> Operand {
        while let Operand::Var(var) = operand
            && !self.is_original(var)
        {
            if let Operand::Var(source) = self.values[var.index()] {
                self.values[var.index()] = self.values[source.index()];
            }
            operand = self.values[var.index()];
        }
        operand
    }

    /// Rewrites every read, and removes each instruction whose first result is replaced.
    pub fn apply(mut self, function: &mut Function) {
        if !self.is_empty {
            retain_insts(function, |pool, _, inst| {
                pool.args_mut(inst)
                    .iter_mut()
                    .for_each(|arg| *arg = self.origin(*arg));
                pool.results(inst)
                    .first()
                    .is_none_or(|&result| self.is_original(result))
            });
        }
    }
}
