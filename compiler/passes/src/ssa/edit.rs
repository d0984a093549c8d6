//! Edits of the control-flow graph and of phis, which passes of every kind make.

use crate::analysis::{Loop, LoopForest};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, BlockData, EntityRef, Function, Inst, Op, Operand, Pool, Stage, Transfer, Var,
};

/// Whether the function is in SSA form and has not been through `isel`, as most passes require.
pub(crate) fn is_generic_ssa(function: &Function) -> bool {
    function.stage == Stage::Generic && function.is_ssa
}

/// Visits every instruction, which `keep` may change, and removes those for which it says no.
pub(crate) fn retain_insts(
    function: &mut Function,
    mut keep: impl FnMut(&mut Pool, Block, &mut Inst) -> bool,
) {
    for &block in &function.layout {
        function.blocks[block]
            .insts
            .retain_mut(|inst| keep(&mut function.pool, block, inst));
    }
}

/// Sends each edge that leaves `block` to what `map` gives for its target. Phis are left as they
/// are.
pub fn retarget(function: &mut Function, block: Block, mut map: impl FnMut(Block) -> Block) {
    let terminator = function.terminator(block);
    for arg in function.pool.args_mut(&terminator) {
        if let Operand::Block(target) = arg {
            *target = map(*target);
        }
    }
}

/// Renames the predecessors in the phis of `block`.
pub(crate) fn relabel_phis(
    function: &mut Function,
    block: Block,
    mut map: impl FnMut(Block) -> Block,
) {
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
pub(crate) fn end_with_jump(function: &mut Function, block: Block, target: Block) {
    set_terminator(function, block, Op::Jump, &[target.into()]);
}

/// Ends each of these blocks with a jump to one of its targets, and removes what that cuts off.
pub(crate) fn take_branches(function: &mut Function, jumps: &[(Block, Block)]) {
    for &(block, target) in jumps {
        end_with_jump(function, block, target);
    }
    if !jumps.is_empty() {
        prune(function);
    }
}

/// Removes the unreachable blocks, and the inputs of phis from edges that are gone.
pub(crate) fn prune(function: &mut Function) {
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
        for source in sources() {
            is_source.remove(source.index());
        }
    }
}

/// Removes the blocks that `keep` rejects. Edges and phis that name them are left as they are.
pub fn retain_blocks(function: &mut Function, keep: impl Fn(Block) -> bool) {
    for &block in function.layout.iter().filter(|&&block| !keep(block)) {
        function.blocks[block].insts = Vec::new();
    }
    function.layout.retain(|&block| keep(block));
}

/// Replaces all uses of some variables, in one sweep. A replacement may itself be replaced, but
/// there must be no cycle.
pub(crate) struct Replacements {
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

    /// Whether the variable has no replacement.
    pub fn is_original(&self, var: Var) -> bool {
        self.values[var.index()] == var.into()
    }

    /// What the operand will become, at the end of its chain of replacements.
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
                for arg in pool.args_mut(inst).iter_mut() {
                    *arg = self.origin(*arg);
                }
                pool.results(inst)
                    .first()
                    .is_none_or(|&result| self.is_original(result))
            });
            self.record(function);
        }
    }

    fn record(&mut self, function: &mut Function) {
        if function.pool.trail().is_none() {
            return;
        }
        for var in (0..self.values.len()).map(Var::new) {
            if !self.is_original(var) {
                let by = self.origin(var.into());
                function.pool.record(Transfer::Replaced { var, by });
            }
        }
    }
}

/// Whether it starts or ends the lifetime of a slot.
pub(crate) fn is_lifetime_marker(inst: &Inst) -> bool {
    matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd)
}

/// Replaces the block's terminator, and keeps its source location. Phis are left as they are.
pub fn set_terminator(function: &mut Function, block: Block, op: Op, args: &[Operand]) {
    let old = function.terminator(block);
    let new = function.pool.derive(&old, op, &[], args);
    function.blocks[block].insts.pop();
    function.blocks[block].insts.push(new);
}

/// Sends the edges that lead from `block` to `old` to `new` instead. Phis are left as they are.
pub fn redirect(function: &mut Function, block: Block, old: Block, new: Block) {
    retarget(
        function,
        block,
        |target| if target == old { new } else { target },
    );
}

/// A new block with the same instructions, which assign the same variables. It is not yet in the
/// layout.
pub fn copy_block(function: &mut Function, block: Block) -> Block {
    let copy = function.blocks.push(BlockData::default());
    for index in 0..function.blocks[block].insts.len() {
        let inst = function.blocks[block].insts[index];
        let results = SmallVec::<[Var; 2]>::from_slice(function.results(&inst));
        let args = SmallVec::<[Operand; 8]>::from_slice(function.args(&inst));
        let duplicate = function.pool.inst(inst.op, &results, &args, inst.loc);
        function.pool.record_copy(&duplicate, &inst);
        function.blocks[copy].insts.push(duplicate);
    }
    copy
}

/// Puts the instructions just before the block's terminator.
pub(crate) fn append(function: &mut Function, block: Block, added: Vec<Inst>) {
    let insts = &mut function.blocks[block].insts;
    let end = insts.len().saturating_sub(1);
    insts.splice(end..end, added);
}

/// Puts a new block that only jumps on the edge, and returns it. The phis of `to` still name
/// `from`.
pub fn split_edge(function: &mut Function, from: Block, to: Block) -> Block {
    let middle = function.add_block();
    let loc = function.terminator(from).loc;
    function.push(middle, Op::Jump, &[], &[to.into()], loc);
    redirect(function, from, to, middle);
    middle
}

/// Puts the instructions in a new block on the edge.
pub(crate) fn put_on_edge(function: &mut Function, (from, to): (Block, Block), insts: Vec<Inst>) {
    let middle = split_edge(function, from, to);
    append(function, middle, insts);
    relabel_phis(
        function,
        to,
        |source| if source == from { middle } else { source },
    );
}

/// The loop's preheader, which is made if there is none. The function is in SSA form.
///
/// Call it at most once for each loop: `cfg` and `forest` do not learn of the new block, though
/// they still serve for the other loops. The witness need not mention it.
pub(crate) fn ensure_preheader(
    function: &mut Function,
    cfg: &Cfg,
    forest: &LoopForest,
    id: Loop,
) -> Block {
    if let Some(preheader) = forest.preheader(cfg, id) {
        return preheader;
    }
    let header = forest.header(id);
    let preheader = function.add_block();
    let flatten = |inputs: &[(Block, Operand)]| -> Vec<Operand> {
        inputs
            .iter()
            .flat_map(|&(from, value)| [from.into(), value])
            .collect()
    };
    for index in 0..function.phis(header).len() {
        let phi = function.blocks[header].insts[index];
        let (mut kept, entering): (Vec<_>, Vec<_>) = function
            .pool
            .phi_inputs(&phi)
            .partition(|&(from, _)| forest.contains(id, from));
        let mut start = entering[0].1;
        if entering.iter().any(|input| input.1 != start) {
            let merged = function.vars.push(function.vars[function.results(&phi)[0]]);
            function.push(preheader, Op::Phi, &[merged], &flatten(&entering), phi.loc);
            start = merged.into();
        }
        kept.insert(0, (preheader, start));
        function
            .pool
            .set_args(&mut function.blocks[header].insts[index], &flatten(&kept));
    }
    function.push(
        preheader,
        Op::Jump,
        &[],
        &[header.into()],
        function.blocks[header].insts[0].loc,
    );
    for entry in forest.entries(cfg, id) {
        redirect(function, entry, header, preheader);
    }
    preheader
}
