//! `licm`: loop-invariant code motion. It moves what a loop computes or loads again and again into
//! its preheader.
//!
//! Outer loops go first, so an instruction moves once, as far as it can. In the preheader it may
//! run where it would not have, so:
//!
//! - An operation loses its `strict` flag. One that may raise a floating-point flag moves only if
//!   the first iteration is guaranteed to run it before any event.
//! - A load moves only if nothing in the loop may change its bytes, and it is either guaranteed to
//!   run or lies inside an object that is always live. The witness claims that memory still holds
//!   its value.
//!
//! Hoisting stops when the registers run out. See Aho, Sethi and Ullman, "Compilers: Principles,
//! Techniques, and Tools" (1986), chapter 10.

mod pressure;

use crate::analysis::alias::{Aliases, memory_holds};
use crate::analysis::loop_memory::{LoopAccesses, guaranteed_prefix, shallow_loops};
use crate::analysis::{FlowGraph, Loop};
use crate::ssa::edit::{self, append};
use pressure::{Pressure, register_budget};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{
    Block, Context, Function, Inst, Op, Operand, SecondaryMap, Target, Type, Var, Witness,
};

/// In a longer loop, a block that some iterations skip is taken to be rare.
const MAX_BLOCKS_TO_SPECULATE: usize = 16;

/// Runs `licm` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let Some(graph) = FlowGraph::if_any_loop(function) else {
        return Witness::default();
    };
    let FlowGraph { cfg, forest, .. } = &graph;
    let aliases = Aliases::new(function, cfg, context.globals);
    let mut hoister = Hoister::new(function, &graph, &aliases, context.target);
    for id in shallow_loops(cfg, forest) {
        hoister.hoist(function, id);
    }
    hoister.witness
}

struct Hoister<'a> {
    graph: &'a FlowGraph,
    aliases: &'a Aliases<'a>,
    target: Target,
    /// Where each variable is defined, until it is hoisted.
    defining_blocks: SecondaryMap<Var, Option<Block>>,
    /// Whether anything uses the variable but as the address of a load or store.
    is_value: SecondaryMap<Var, bool>,
    witness: Witness,
}

impl<'a> Hoister<'a> {
    fn new(
        function: &Function,
        graph: &'a FlowGraph,
        aliases: &'a Aliases<'a>,
        target: Target,
    ) -> Self {
        let mut defining_blocks = SecondaryMap::new();
        let mut is_value = SecondaryMap::new();
        for &block in &function.layout {
            for inst in &function.blocks[block].insts {
                for &var in function.results(inst) {
                    defining_blocks[var] = Some(block);
                }
                let values = &function.args(inst)
                    [usize::from(matches!(inst.op, Op::Load(_) | Op::Store(_)))..];
                for var in values.iter().filter_map(|arg| arg.as_var()) {
                    is_value[var] = true;
                }
            }
        }
        Hoister {
            graph,
            aliases,
            target,
            defining_blocks,
            is_value,
            witness: Witness::default(),
        }
    }

    fn is_outside(&self, id: Loop, var: Var) -> bool {
        self.defining_blocks[var].is_none_or(|home| !self.graph.forest.contains(id, home))
    }

    fn hoist(&mut self, function: &mut Function, id: Loop) {
        let accesses = LoopAccesses::new(function, self.aliases, self.graph.forest.blocks(id));
        let invariants = self.invariants(function, id, &accesses);
        let chosen = self.choose(function, id, &accesses, &invariants);
        if chosen.is_empty() {
            return;
        }
        let moved: Vec<Inst> = invariants
            .into_iter()
            .filter(|inst| chosen.contains(&function.results(inst)[0]))
            .collect();
        for &block in self.graph.forest.blocks(id) {
            let stays = |inst: &Inst| {
                function
                    .pool
                    .results(inst)
                    .first()
                    .is_none_or(|var| !chosen.contains(var))
            };
            function.blocks[block].insts.retain(stays);
        }
        for inst in &moved {
            let result = function.results(inst)[0];
            self.defining_blocks[result] = None;
            if let Some(location) = self
                .aliases
                .read(function, inst)
                .filter(|_| accesses.changes_memory())
            {
                let joins = self
                    .graph
                    .forest
                    .blocks(id)
                    .iter()
                    .filter(|&&block| self.graph.cfg.predecessors(block).len() > 1);
                let claim = |&block| memory_holds(function, block, result.into(), location.address);
                self.witness.claims.extend(joins.map(claim));
            }
        }
        let preheader = edit::ensure_preheader(function, &self.graph.cfg, &self.graph.forest, id);
        append(function, preheader, moved);
    }

    /// The instructions that could run in the preheader, as they would be there, each after its
    /// operands.
    fn invariants(&self, function: &Function, id: Loop, accesses: &LoopAccesses) -> Vec<Inst> {
        let blocks = self.graph.forest.blocks(id);
        let guaranteed = guaranteed_prefix(function, &self.graph.cfg, self.aliases, blocks);
        let latches = self.graph.forest.latches(&self.graph.cfg, id);
        let last_of_every_iteration = self
            .graph
            .common_dominator(latches)
            .expect("a loop has a latch");
        let mut invariants = Vec::new();
        let mut results = FxHashSet::default();
        for &block in blocks {
            if blocks.len() > MAX_BLOCKS_TO_SPECULATE
                && !self
                    .graph
                    .dominators
                    .dominates(block, last_of_every_iteration)
            {
                continue;
            }
            let guaranteed = guaranteed.get(&block).copied().unwrap_or(0);
            for (index, &inst) in function.blocks[block].insts.iter().enumerate() {
                let mut vars = function.args(&inst).iter().filter_map(|arg| arg.as_var());
                if vars.all(|var| self.is_outside(id, var) || results.contains(&var))
                    && let Some(op) = self.hoisted_op(function, &inst, index < guaranteed, accesses)
                {
                    let mut hoisted = inst;
                    hoisted.op = op;
                    results.insert(function.results(&inst)[0]);
                    invariants.push(hoisted);
                }
            }
        }
        invariants
    }

    fn hoisted_op(
        &self,
        function: &Function,
        inst: &Inst,
        is_guaranteed: bool,
        accesses: &LoopAccesses,
    ) -> Option<Op> {
        match inst.op {
            _ if function.is_pinned(inst) || (!is_guaranteed && function.may_raise_flag(inst)) => {
                None
            }
            Op::Binary { op, .. } => Some(Op::Binary { op, strict: false }),
            Op::Unary { op, .. } => Some(Op::Unary { op, strict: false }),
            Op::Copy | Op::Compare(_) | Op::Select | Op::PtrAdd | Op::JoinF128 => Some(inst.op),
            // A witness cannot refer to an `f128`.
            Op::Load(access) if function.vars[function.results(inst)[0]].ty != Type::F128 => {
                let location = self.aliases.read(function, inst)?;
                let is_safe =
                    is_guaranteed || self.aliases.is_always_readable(function, &location, access);
                (is_safe && !accesses.may_write(&location)).then_some(inst.op)
            }
            _ => None,
        }
    }

    /// Whether it costs nothing where it is: a branch does its own comparison, and an access adds
    /// its own offset.
    fn is_free(&self, function: &Function, inst: &Inst) -> bool {
        match (inst.op, function.args(inst)) {
            (Op::Compare(cond), _) => !cond.is_float(),
            (Op::PtrAdd, &[_, Operand::Const(..)]) => !self.is_value[function.results(inst)[0]],
            (op, _) => op == Op::Copy,
        }
    }

    /// Takes each invariant that is worth it, with the others that it needs, while there are
    /// registers for them.
    fn choose(
        &self,
        function: &Function,
        id: Loop,
        accesses: &LoopAccesses,
        invariants: &[Inst],
    ) -> FxHashSet<Var> {
        let mut chosen = FxHashSet::default();
        if invariants.is_empty() {
            return chosen;
        }
        let waiting: FxHashMap<Var, &Inst> = invariants
            .iter()
            .map(|inst| (function.results(inst)[0], inst))
            .collect();
        let mut pressure = Pressure::new(function, self.graph.forest.blocks(id), |var| {
            self.is_outside(id, var)
        });
        let limit = register_budget(&self.target, accesses);
        let mut refused = FxHashSet::default();
        for inst in invariants
            .iter()
            .filter(|inst| !self.is_free(function, inst))
        {
            let result = function.results(inst)[0];
            let mut group = vec![result];
            let mut next = 0;
            while let Some(var) = group.get(next).filter(|_| group.len() <= MAX_AT_ONCE) {
                let operands = function
                    .args(waiting[var])
                    .iter()
                    .filter_map(|arg| arg.as_var());
                for operand in
                    operands.filter(|var| waiting.contains_key(var) && !chosen.contains(var))
                {
                    group.extend((!group.contains(&operand)).then_some(operand));
                }
                next += 1;
            }
            let before = pressure.held;
            for var in group.iter().rev() {
                pressure.hoist(function, waiting[var]);
            }
            let fits = (0..2).all(|class| pressure.held[class] <= limit.max(before[class]));
            // Even a spilled result is cheaper to fetch than several instructions are to repeat.
            let pays = group.iter().any(|var| refused.contains(var));
            if group.len() <= MAX_AT_ONCE && (fits || pays && !accesses.has_calls) {
                chosen.extend(group);
            } else {
                for var in &group {
                    pressure.unhoist(function, waiting[var]);
                }
                refused.insert(result);
            }
        }
        chosen
    }
}

/// The most instructions that are hoisted in order to hoist one.
const MAX_AT_ONCE: usize = 8;
