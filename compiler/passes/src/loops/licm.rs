//! `licm`: moves what a loop computes or loads again and again into its preheader.
//!
//! Outer loops go first, so an instruction moves once, as far as it can. An operation might not have run, so it loses its
//! `strict` flag; but one that may raise a floating-point flag moves only if the first round is bound to run it before
//! any event. A load moves only if nothing in the loop may change its bytes, and if it is bound to run likewise or lies
//! inside an object that is always live. Hoisting stops when the registers run out.

use crate::analysis::alias::{Aliases, holds};
use crate::analysis::loop_memory::{Traffic, certain_prefix, shallow_loops};
use crate::analysis::{FlowGraph, Loop};
use crate::ssa::edit::{self, append};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{
    Block, Context, Function, Inst, Op, Operand, RegSet, SecondaryMap, Target, Type, Var, Witness,
};

/// How many registers are left for a loop's temporaries: of all those that can be allocated, and of
/// the callee-saved ones if the loop makes calls.
const SPARE_REGISTERS: i32 = 6;
const SPARE_SAVED_REGISTERS: i32 = 2;

/// In a longer loop, a block that some rounds skip is taken to be rare.
const MOST_BLOCKS_TO_SPECULATE: usize = 16;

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
    shallow_loops(cfg, forest)
        .into_iter()
        .for_each(|each| hoister.hoist(function, each));
    hoister.witness
}

struct Hoister<'a> {
    graph: &'a FlowGraph,
    aliases: &'a Aliases<'a>,
    target: Target,
    /// Where each variable is defined, until it is hoisted.
    homes: SecondaryMap<Var, Option<Block>>,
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
        let mut homes = SecondaryMap::new();
        let mut is_value = SecondaryMap::new();
        for &block in &function.layout {
            for inst in &function.blocks[block].insts {
                function
                    .results(inst)
                    .iter()
                    .for_each(|&var| homes[var] = Some(block));
                let values = &function.args(inst)
                    [usize::from(matches!(inst.op, Op::Load(_) | Op::Store(_)))..];
                values
                    .iter()
                    .filter_map(|arg| arg.as_var())
                    .for_each(|var| is_value[var] = true);
            }
        }
        Hoister {
            graph,
            aliases,
            target,
            homes,
            is_value,
            witness: Witness::default(),
        }
    }

    fn is_outside(&self, of: Loop, var: Var) -> bool {
        self.homes[var].is_none_or(|home| !self.graph.forest.contains(of, home))
    }

    fn hoist(&mut self, function: &mut Function, of: Loop) {
        let traffic = Traffic::new(function, self.aliases, self.graph.forest.blocks(of));
        let invariants = self.invariants(function, of, &traffic);
        let chosen = self.choose(function, of, &traffic, &invariants);
        if chosen.is_empty() {
            return;
        }
        let moved: Vec<Inst> = invariants
            .into_iter()
            .filter(|inst| chosen.contains(&function.results(inst)[0]))
            .collect();
        for &block in self.graph.forest.blocks(of) {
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
            self.homes[result] = None;
            if let Some(location) = self
                .aliases
                .read(function, inst)
                .filter(|_| traffic.changes_memory())
            {
                let joins = self
                    .graph
                    .forest
                    .blocks(of)
                    .iter()
                    .filter(|&&block| self.graph.cfg.predecessors(block).len() > 1);
                let claim = |&block| holds(function, block, result.into(), location.address);
                self.witness.claims.extend(joins.map(claim));
            }
        }
        let preheader = edit::ensure_preheader(function, &self.graph.cfg, &self.graph.forest, of);
        append(function, preheader, moved);
    }

    /// What could run in the preheader, as it would be there, each after its operands.
    fn invariants(&self, function: &Function, of: Loop, traffic: &Traffic) -> Vec<Inst> {
        let blocks = self.graph.forest.blocks(of);
        let certain = certain_prefix(function, &self.graph.cfg, self.aliases, blocks);
        let latches = self.graph.forest.latches(&self.graph.cfg, of);
        let last_of_every_round = self
            .graph
            .common_dominator(latches)
            .expect("a loop has a latch");
        let mut invariants = Vec::new();
        let mut results = FxHashSet::default();
        for &block in blocks {
            if blocks.len() > MOST_BLOCKS_TO_SPECULATE
                && !self.graph.dominators.dominates(block, last_of_every_round)
            {
                continue;
            }
            let certain = certain.get(&block).copied().unwrap_or(0);
            for (index, &inst) in function.blocks[block].insts.iter().enumerate() {
                let mut vars = function.args(&inst).iter().filter_map(|arg| arg.as_var());
                if vars.all(|var| self.is_outside(of, var) || results.contains(&var))
                    && let Some(op) = self.hoisted_op(function, &inst, index < certain, traffic)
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
        is_certain: bool,
        traffic: &Traffic,
    ) -> Option<Op> {
        match inst.op {
            _ if function.is_pinned(inst) || (!is_certain && function.may_raise_flag(inst)) => None,
            Op::Binary { op, .. } => Some(Op::Binary { op, strict: false }),
            Op::Unary { op, .. } => Some(Op::Unary { op, strict: false }),
            Op::Copy | Op::Compare(_) | Op::Select | Op::PtrAdd | Op::JoinF128 => Some(inst.op),
            // A witness cannot speak of an `f128`.
            Op::Load(access) if function.vars[function.results(inst)[0]].ty != Type::F128 => {
                let location = self.aliases.read(function, inst)?;
                let is_safe =
                    is_certain || self.aliases.is_always_readable(function, &location, access);
                (is_safe && !traffic.may_write(&location)).then_some(inst.op)
            }
            _ => None,
        }
    }

    /// Whether it costs nothing where it is: a branch takes in its comparison, and an access its offset.
    fn is_free(&self, function: &Function, inst: &Inst) -> bool {
        match (inst.op, function.args(inst)) {
            (Op::Compare(cond), _) => !cond.is_float(),
            (Op::PtrAdd, &[_, Operand::Const(..)]) => !self.is_value[function.results(inst)[0]],
            (op, _) => op == Op::Copy,
        }
    }

    /// Takes each invariant that is worth it, with the others that it needs, while there are registers for them.
    fn choose(
        &self,
        function: &Function,
        of: Loop,
        traffic: &Traffic,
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
        let mut pressure = Pressure::new(function, self.graph.forest.blocks(of), |var| {
            self.is_outside(of, var)
        });
        let limit = register_budget(&self.target, traffic);
        let mut refused = FxHashSet::default();
        for inst in invariants
            .iter()
            .filter(|inst| !self.is_free(function, inst))
        {
            let result = function.results(inst)[0];
            let mut group = vec![result];
            let mut next = 0;
            while let Some(var) = group.get(next).filter(|_| group.len() <= MOST_AT_ONCE) {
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
            group
                .iter()
                .rev()
                .for_each(|var| pressure.shift(function, waiting[var], true));
            let fits = (0..2).all(|class| pressure.held[class] <= limit.max(before[class]));
            // Even a spilled result is cheaper to fetch than several instructions are to repeat.
            let pays = group.iter().any(|var| refused.contains(var));
            if group.len() <= MOST_AT_ONCE && (fits || pays && !traffic.has_calls) {
                chosen.extend(group);
            } else {
                group
                    .iter()
                    .for_each(|var| pressure.shift(function, waiting[var], false));
                refused.insert(result);
            }
        }
        chosen
    }
}

/// The most instructions that move for the sake of one.
const MOST_AT_ONCE: usize = 8;

/// The values that hold a register all the way round a loop: its header's phis, and those from outside that it reads.
struct Pressure {
    /// How often the loop reads each variable, and whether that comes from outside.
    reads: FxHashMap<Var, (i32, bool)>,
    /// In integer and in float registers.
    held: [i32; 2],
}

impl Pressure {
    fn new(function: &Function, blocks: &[Block], is_outside: impl Fn(Var) -> bool) -> Pressure {
        let mut pressure = Pressure {
            reads: FxHashMap::default(),
            held: [0; 2],
        };
        let phis = function.phis(blocks[0]);
        let header = &function.blocks[blocks[0]].insts;
        phis.iter()
            .for_each(|phi| pressure.held[class(function, function.results(phi)[0])] += 1);
        for inst in blocks[1..]
            .iter()
            .flat_map(|&block| &function.blocks[block].insts)
            .chain(&header[phis.len()..])
        {
            for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
                pressure.update(function, var, |reads| {
                    *reads = (reads.0 + 1, is_outside(var))
                });
            }
        }
        pressure
    }

    fn update(&mut self, function: &Function, var: Var, change: impl FnOnce(&mut (i32, bool))) {
        let holds = |&(count, is_outside): &(i32, bool)| i32::from(count > 0 && is_outside);
        let reads = self.reads.entry(var).or_default();
        self.held[class(function, var)] -= holds(reads);
        change(reads);
        self.held[class(function, var)] += holds(reads);
    }

    /// Counts the instruction as moved out of the loop, or back in.
    fn shift(&mut self, function: &Function, inst: &Inst, is_outside: bool) {
        self.update(function, function.results(inst)[0], |reads| {
            reads.1 = is_outside
        });
        for var in function.args(inst).iter().filter_map(|arg| arg.as_var()) {
            self.update(function, var, |reads| {
                reads.0 += if is_outside { -1 } else { 1 }
            });
        }
    }
}

fn class(function: &Function, var: Var) -> usize {
    usize::from(matches!(function.vars[var].ty, Type::F32 | Type::F64))
}

/// How many values of each class a loop may keep in registers. There are at least as many
/// floating-point registers as integer ones, so one figure serves for both.
fn register_budget(target: &Target, traffic: &Traffic) -> i32 {
    let count = |set: RegSet| set.iter().filter(|reg| !reg.is_float()).count() as i32;
    if traffic.has_calls {
        count(target.allocatable.minus(RegSet::CALLER_SAVED)) - SPARE_SAVED_REGISTERS
    } else {
        count(target.allocatable) - SPARE_REGISTERS
    }
}
