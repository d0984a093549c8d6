//! `unroll`: complete unrolling. It writes out every iteration of a short loop, or of a nest of
//! them, whose trip count follows from constants.
//!
//! The loop is simulated on the values that are constant, and each visit to a block that may run is
//! recorded. If that ends soon and the result is worth its size, each visit becomes a copy of its
//! block, with the branches that the constants decided made into jumps. No formula for the trip
//! count is needed. Folding the constants is left to `constprop`.
//!
//! The witness pairs each block with its copies.

use crate::analysis::evaluate::{Evaluator, target_for};
use crate::analysis::{FlowGraph, Loop, LoopForest};
use crate::ssa::copier::BlockCopier;
use crate::ssa::edit;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, Context, Function, Globals, Goal, Op, Operand, SecondaryMap, UnaryOp, Var, Witness,
};

const MAX_TRIP_COUNT: usize = 16;
/// These two bound the time spent on a loop.
const MAX_BLOCKS: usize = 40;
const MAX_STEPS: usize = 2000;
/// How many instructions any loop may grow by.
const GROWTH: usize = 40;
/// The same for a loop that is inside another, or that indexes a local array which `sroa` could
/// then split.
const GROWTH_IF_PROMISING: usize = 160;

/// Runs `unroll` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let Some(graph) = FlowGraph::if_any_loop(function) else {
        return Witness::default();
    };
    let FlowGraph { cfg, forest, .. } = &graph;
    let mut simulations: Vec<(Loop, Vec<Visit>)> = Vec::new();
    // However many loops it has, a function at most doubles.
    let mut allowance = function.inst_count() + 2 * GROWTH_IF_PROMISING;
    for id in forest
        .loops()
        .filter(|&id| forest.blocks(id).len() <= MAX_BLOCKS)
    {
        if simulations
            .last()
            .is_some_and(|&(outer, _)| forest.contains(outer, forest.header(id)))
        {
            continue;
        }
        let Some(simulation) = Simulation::of(function, context.globals, cfg, forest, id) else {
            continue;
        };
        if let Some(growth) = simulation
            .worthwhile_growth(id, context.goal)
            .filter(|&growth| growth <= allowance)
        {
            allowance -= growth;
            simulations.push((id, simulation.visits));
        }
    }
    if simulations.is_empty() {
        return Witness::default();
    }
    let mut copier = BlockCopier::default();
    let mut starts = SecondaryMap::<Block, Option<Block>>::new();
    for (id, visits) in simulations {
        starts[forest.header(id)] = Some(write_out(function, &mut copier, &visits));
    }
    for block in function.layout.clone() {
        edit::retarget(function, block, |target| starts[target].unwrap_or(target));
    }
    copier.finish(function, context)
}

/// Makes a copy for each visit, and links them. Returns the first.
fn write_out(function: &mut Function, copier: &mut BlockCopier, visits: &[Visit]) -> Block {
    let copies: Vec<Block> = visits
        .iter()
        .map(|visit| copier.copy(function, visit.block))
        .collect();
    for (visit, &copy) in visits.iter().zip(&copies) {
        if let Some(target) = visit.only_target {
            edit::end_with_jump(function, copy, target);
        }
        for &source in &visit.sources {
            edit::redirect(function, copies[source], visit.block, copy);
        }
    }
    copies[0]
}

/// One run of a block.
struct Visit {
    block: Block,
    /// The visits that lead to it.
    sources: SmallVec<[usize; 2]>,
    /// Its one successor, if the constants decide its branch.
    only_target: Option<Block>,
}

/// The edges that have come to a block since its last visit.
struct Arrivals {
    sources: SmallVec<[usize; 2]>,
    /// For each phi, the constant that they all bring.
    values: Vec<Option<Operand>>,
}

struct Simulation<'a> {
    function: &'a Function,
    evaluator: Evaluator<'a>,
    cfg: &'a Cfg,
    forest: &'a LoopForest,
    /// The variables whose latest value is a constant.
    constants: FxHashMap<Var, Operand>,
    arrivals: FxHashMap<Block, Arrivals>,
    visits: Vec<Visit>,
    steps: usize,
    /// The size of the visits as they are, and once their constants are folded.
    size_before: usize,
    size_after: usize,
    indexes_slot: bool,
    has_events: bool,
}

impl<'a> Simulation<'a> {
    fn of(
        function: &'a Function,
        globals: &'a Globals,
        cfg: &'a Cfg,
        forest: &'a LoopForest,
        id: Loop,
    ) -> Option<Self> {
        let mut simulation = Simulation {
            function,
            evaluator: Evaluator::new(function, globals),
            cfg,
            forest,
            constants: FxHashMap::default(),
            arrivals: FxHashMap::default(),
            visits: Vec::new(),
            steps: 0,
            size_before: 0,
            size_after: 0,
            indexes_slot: false,
            has_events: false,
        };
        for entry in forest.entries(cfg, id) {
            simulation.arrive(entry, forest.header(id), None);
        }
        let counts = simulation.arrivals[&forest.header(id)]
            .values
            .iter()
            .any(Option::is_some);
        let can_copy = || {
            forest
                .blocks(id)
                .iter()
                .all(|&block| BlockCopier::can_copy(function, block))
        };
        (counts && can_copy()).then(|| simulation.run_loop(id))??;
        Some(simulation)
    }

    fn worthwhile_growth(&self, id: Loop, goal: Goal) -> Option<usize> {
        let insts = self
            .forest
            .blocks(id)
            .iter()
            .flat_map(|&block| &self.function.blocks[block].insts);
        let size: usize = insts
            .map(|inst| size(inst.op, self.function.args(inst)))
            .sum();
        let growth = self.size_after.saturating_sub(size);
        let saves_a_quarter = 4 * self.size_after <= 3 * self.size_before;
        let most = if goal != Goal::Speed || self.has_events || !saves_a_quarter {
            0
        } else if self.indexes_slot || self.forest.parent(id).is_some() {
            GROWTH_IF_PROMISING
        } else {
            GROWTH
        };
        (growth <= most).then_some(growth)
    }

    fn run_loop(&mut self, id: Loop) -> Option<()> {
        let blocks = self.forest.blocks(id);
        let first_visit = self.visits.len();
        // A test at the top runs once more than the body.
        for _ in 0..=MAX_TRIP_COUNT {
            let mut rest = blocks;
            while let Some(&block) = rest.first() {
                let inner = self.forest.headed_by(block).filter(|&inner| inner != id);
                match inner {
                    Some(inner) => self.run_loop(inner)?,
                    None => self.visit(block)?,
                }
                rest = &rest[inner.map_or(1, |inner| self.forest.blocks(inner).len())..];
            }
            // Only a cycle with several entries leads back to anything but the header.
            if blocks[1..]
                .iter()
                .any(|block| self.arrivals.contains_key(block))
            {
                return None;
            }
            if !self.arrivals.contains_key(&blocks[0]) {
                self.leave(id, first_visit);
                return Some(());
            }
        }
        None
    }

    /// Forgets the loop's variables if it may be left at several visits, since they need not then
    /// have their latest values.
    fn leave(&mut self, id: Loop, first_visit: usize) {
        let sources = self
            .arrivals
            .values()
            .flat_map(|arrivals| &arrivals.sources);
        if sources.filter(|&&source| source >= first_visit).count() > 1 {
            for inst in self
                .forest
                .blocks(id)
                .iter()
                .flat_map(|&block| &self.function.blocks[block].insts)
            {
                for &result in self.function.results(inst) {
                    self.assign(result, None);
                }
            }
        }
    }

    fn value(&self, operand: Operand) -> Operand {
        operand
            .as_var()
            .and_then(|var| self.constants.get(&var).copied())
            .unwrap_or(operand)
    }

    fn assign(&mut self, var: Var, constant: Option<Operand>) {
        match constant {
            Some(constant) => self.constants.insert(var, constant),
            None => self.constants.remove(&var),
        };
    }

    fn arrive(&mut self, from: Block, to: Block, source: Option<usize>) {
        let input = |phi| {
            self.function
                .pool
                .phi_inputs(phi)
                .find(|input| input.0 == from)
        };
        let constant =
            |phi| Some(self.value(input(phi)?.1)).filter(|value| value.as_var().is_none());
        let values: Vec<Option<Operand>> = self.function.phis(to).iter().map(constant).collect();
        let arrivals = self.arrivals.entry(to).or_insert_with(|| Arrivals {
            sources: SmallVec::new(),
            values: values.clone(),
        });
        arrivals.sources.extend(source);
        for (old, _) in arrivals
            .values
            .iter_mut()
            .zip(values)
            .filter(|(old, new)| *old != new)
        {
            *old = None;
        }
    }

    fn visit(&mut self, block: Block) -> Option<()> {
        let Some(Arrivals { sources, values }) = self.arrivals.remove(&block) else {
            return Some(());
        };
        let function = self.function;
        let mut only_target = None;
        let insts = &function.blocks[block].insts;
        self.steps += insts.len() + self.cfg.successors(block).len();
        if self.steps > MAX_STEPS {
            return None;
        }
        for (phi, &value) in insts.iter().zip(&values) {
            self.assign(function.results(phi)[0], value);
        }
        for inst in &insts[values.len()..] {
            let args: SmallVec<[Operand; 3]> = function
                .args(inst)
                .iter()
                .map(|&arg| self.value(arg))
                .collect();
            let constant = match (inst.op, function.results(inst)) {
                (Op::Copy, _) => Some(args[0]).filter(|value| value.as_var().is_none()),
                (op, &[result]) => self.evaluator.value(op, function.vars[result].ty, &args),
                _ => None,
            };
            for &result in function.results(inst) {
                self.assign(result, constant);
            }
            if inst.op.is_terminator() {
                only_target = target_for(&self.evaluator, inst.op, args[0], &args);
            }
            self.size_before += size(inst.op, function.args(inst));
            self.size_after += if constant.or(only_target.map(Operand::Block)).is_some() {
                0
            } else {
                size(inst.op, &args)
            };
            self.indexes_slot |=
                inst.op == Op::PtrAdd && matches!(constant, Some(Operand::Slot(..)));
            self.has_events |= inst.op.is_event();
        }
        for &target in self
            .cfg
            .successors(block)
            .iter()
            .filter(|&&target| only_target.is_none_or(|only| only == target))
        {
            self.arrive(block, target, Some(self.visits.len()));
        }
        self.visits.push(Visit {
            block,
            sources,
            only_target,
        });
        Some(())
    }
}

/// About how many machine instructions an operation takes.
fn size(op: Op, args: &[Operand]) -> usize {
    match (op, args) {
        (
            Op::Phi | Op::Copy | Op::Jump | Op::Compare(_) | Op::LifetimeStart | Op::LifetimeEnd,
            _,
        ) => 0,
        (
            Op::Unary {
                op: UnaryOp::Sext | UnaryOp::Zext | UnaryOp::Trunc,
                ..
            },
            _,
        ) => 0,
        (Op::PtrAdd, [_, Operand::Const(..)]) => 0,
        (Op::Load(_) | Op::Store(_), [Operand::Global(..), ..]) => 2,
        (Op::Select | Op::MemCopy { .. } | Op::MemSet { .. }, _) => 3,
        (Op::Call(_) | Op::Switch, _) => args.len() + 1,
        _ => 1,
    }
}
