//! `pre`: partial redundancy elimination. An operation after a join, whose value every path but one
//! has already computed, is computed on that path too and becomes a phi.
//!
//! ```text
//! if (c) x = a + b;         if (c) x = a + b; else t = a + b;
//! y = a + b;          =>    y = phi x, t
//! ```
//!
//! An operation that both arms of a branch compute moves above the branch. What becomes fully
//! redundant is left to `gvn`. The idea is that of Morel and Renvoise, "Global Optimization by
//! Suppression of Partial Redundancies" (1979), applied here to one join at a time.
//!
//! No path gains an operation. What moves loses its `strict` flag, and what may raise a
//! floating-point flag passes no event. The witness claims what each new phi stands for.

mod fold_phis;

use super::expression::{Expression, claimed_value};
use crate::analysis::evaluate::Evaluator;
use crate::analysis::{is_pure, non_strict};
use crate::ssa::edit;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{
    Block, Claim, Context, EntityRef, Function, Globals, Inst, Op, Operand, Side, Type, UnaryOp,
    Var, Witness,
};

const MAX_PREDECESSORS: usize = 4;
/// How many of the latest computations of an expression are searched for one that dominates.
const MAX_CANDIDATES: usize = 8;

type Args = SmallVec<[Operand; 3]>;

/// Runs `pre` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) || function.layout.len() < 3 {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let claims = fold_phis::run(function, &cfg, &context.target, 4 * MAX_PREDECESSORS);
    let mut eliminator = RedundancyEliminator {
        dominators: Dominators::new(&cfg),
        is_visited: vec![false; function.blocks.len()],
        function,
        cfg: &cfg,
        globals: context.globals,
        computed: FxHashMap::default(),
        claims,
    };
    for &block in cfg.reverse_postorder() {
        eliminator.merge_at_join(block);
        eliminator.hoist_from_arms(block);
        eliminator.record(block);
    }
    Witness {
        claims: eliminator.claims,
        ..Witness::default()
    }
}

struct RedundancyEliminator<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    dominators: Dominators,
    globals: &'a Globals,
    is_visited: Vec<bool>,
    computed: FxHashMap<Expression, SmallVec<[(Block, Var); 1]>>,
    claims: Vec<Claim>,
}

/// Whether it takes an instruction of its own, and can be stated in a claim.
fn is_worth_a_phi(op: Op, args: &[Operand]) -> bool {
    match op {
        Op::Binary { .. }
        | Op::Unary {
            op: UnaryOp::Zext, ..
        } => true,
        Op::PtrAdd => args[1].as_var().is_some(),
        _ => false,
    }
}

/// Whether an operation that may raise a floating-point flag must not be moved above this one.
fn is_fence(op: Op) -> bool {
    op.is_event() || matches!(op, Op::LifetimeStart | Op::LifetimeEnd)
}

/// Whether the instruction must stay where it is, given whether a fence lies above it.
fn is_held(function: &Function, inst: &Inst, is_fenced: bool) -> bool {
    function.is_pinned(inst) || (is_fenced && function.may_raise_flag(inst))
}

impl RedundancyEliminator<'_> {
    fn expression(&self, inst: &Inst, args: &[Operand]) -> Expression {
        Expression::new(
            inst.op,
            self.function.vars[self.function.results(inst)[0]].ty,
            args.iter().copied(),
        )
    }

    fn record(&mut self, block: Block) {
        self.is_visited[block.index()] = true;
        for inst in &self.function.blocks[block].insts {
            let args = self.function.args(inst);
            if is_worth_a_phi(inst.op, args) {
                let expression = self.expression(inst, args);
                self.computed
                    .entry(expression)
                    .or_default()
                    .push((block, self.function.results(inst)[0]));
            }
        }
    }

    /// The value that the instruction has on these arguments, if it is available at the end of the
    /// block.
    fn available(&self, inst: &Inst, args: &[Operand], block: Block) -> Option<Operand> {
        let evaluator = Evaluator::new(self.function, self.globals);
        evaluator
            .value(
                inst.op,
                self.function.vars[self.function.results(inst)[0]].ty,
                args,
            )
            .or_else(|| {
                let mut candidates = self
                    .computed
                    .get(&self.expression(inst, args))?
                    .iter()
                    .rev()
                    .take(MAX_CANDIDATES);
                candidates
                    .find(|candidate| self.dominators.dominates(candidate.0, block))
                    .map(|candidate| candidate.1.into())
            })
    }

    fn insert(&mut self, block: Block, like: &Inst, args: &[Operand]) -> Var {
        let result = self
            .function
            .add_var(self.function.vars[self.function.results(like)[0]].ty);
        let inst = self
            .function
            .pool
            .inst(non_strict(like.op), &[result], args, like.loc);
        let insts = &mut self.function.blocks[block].insts;
        insts.insert(insts.len() - 1, inst);
        result
    }

    /// Makes phis of the join's partially redundant operations. A value that has to outlive a call
    /// costs more than it saves, so the search ends at the first call.
    fn merge_at_join(&mut self, join: Block) {
        let sources = self.cfg.predecessors(join);
        if !(2..=MAX_PREDECESSORS).contains(&sources.len())
            || sources
                .iter()
                .any(|source| !self.is_visited[source.index()])
        {
            return;
        }
        // What each variable of the join is on each way in, if it is known there.
        let mut incoming: FxHashMap<Operand, Option<SmallVec<[Operand; MAX_PREDECESSORS]>>> =
            FxHashMap::default();
        let mut has_new_phis = false;
        let mut is_fenced = false;
        for index in 0..self.function.blocks[join].insts.len() {
            let inst = self.function.blocks[join].insts[index];
            let args = self.function.args(&inst);
            let translated = |way: usize| -> Option<Args> {
                args.iter()
                    .map(|arg| {
                        incoming
                            .get(arg)
                            .map_or(Some(*arg), |ways| Some(ways.as_ref()?[way]))
                    })
                    .collect()
            };
            is_fenced |= is_fence(inst.op);
            let values = match inst.op {
                Op::Call(_) => break,
                _ if is_held(self.function, &inst, is_fenced) => None,
                Op::Phi => Some(
                    sources
                        .iter()
                        .map(|&source| self.function.phi_input(&inst, source))
                        .collect(),
                ),
                op if is_worth_a_phi(op, args) => {
                    let ways: Option<SmallVec<[Args; 2]>> =
                        (0..sources.len()).map(translated).collect();
                    let values = ways.and_then(|ways| self.make_available(join, &inst, &ways));
                    values
                        .inspect(|values| self.make_phi(join, index, values))
                        .inspect(|_| has_new_phis = true)
                }
                _ => None,
            };
            incoming.extend(
                self.function
                    .results(&inst)
                    .iter()
                    .map(|&result| (result.into(), values.clone())),
            );
        }
        if has_new_phis {
            self.function.blocks[join]
                .insts
                .sort_by_key(|inst| inst.op != Op::Phi);
        }
    }

    /// The instruction's value on each edge into the join, given its arguments on each. It may be
    /// computed anew on one edge.
    fn make_available(
        &mut self,
        join: Block,
        inst: &Inst,
        ways: &[Args],
    ) -> Option<SmallVec<[Operand; MAX_PREDECESSORS]>> {
        let sources = self.cfg.predecessors(join);
        let ty = self.function.vars[self.function.results(inst)[0]].ty;
        let mut values: SmallVec<[Option<Operand>; MAX_PREDECESSORS]> = sources
            .iter()
            .zip(ways)
            .map(|(&source, args)| self.available(inst, args, source))
            .collect();
        // A constant takes an instruction too, unless the phi that it comes from goes.
        let is_gain = values
            .iter()
            .flatten()
            .any(|value| value.as_var().is_some());
        if ty == Type::F128 || !is_gain || values.iter().filter(|value| value.is_none()).count() > 1
        {
            return None;
        }
        if let Some(way) = values.iter().position(Option::is_none) {
            let source = sources[way];
            // The head of a triangle may compute it for its arm too.
            let is_free = |&next: &Block| {
                let other = sources.iter().position(|&other| other == next);
                next == join
                    || other.is_some_and(|other| {
                        ways[other] == ways[way] && self.cfg.predecessors(next) == [source]
                    })
            };
            if !self.cfg.successors(source).iter().all(is_free) {
                return None;
            }
            values[way] = Some(self.insert(source, inst, &ways[way]).into());
        }
        values.into_iter().collect()
    }

    fn make_phi(&mut self, join: Block, index: usize, values: &[Operand]) {
        let inst = self.function.blocks[join].insts[index];
        let result = self.function.results(&inst)[0];
        let args = self.function.args(&inst);
        let condition = claimed_value(
            Side::New,
            inst.op,
            self.function.vars[result].ty,
            result,
            args,
        );
        self.claims.push(Claim {
            block: join,
            condition,
        });
        let inputs = self
            .cfg
            .predecessors(join)
            .iter()
            .zip(values)
            .flat_map(|(&source, &value)| [source.into(), value]);
        self.function.blocks[join].insts[index] =
            self.function
                .pool
                .inst(Op::Phi, &[result], &inputs.collect::<Vec<_>>(), inst.loc);
    }

    fn hoist_from_arms(&mut self, head: Block) {
        let &[first, second] = self.cfg.successors(head) else {
            return;
        };
        if [first, second]
            .iter()
            .any(|&arm| self.cfg.predecessors(arm).len() != 1)
        {
            return;
        }
        let movable = |function: &Function, arm: Block| -> Vec<(usize, Inst)> {
            let insts = &function.blocks[arm].insts;
            let fence = insts
                .iter()
                .position(|inst| is_fence(inst.op))
                .unwrap_or(insts.len());
            let is_movable = |&(index, inst): &(usize, Inst)| match inst.op {
                // These fuse with their users, wherever they are.
                Op::Compare(_) => false,
                Op::PtrAdd => is_worth_a_phi(inst.op, function.args(&inst)),
                op => is_pure(op) && !is_held(function, &inst, index > fence),
            };
            let before_calls = insts
                .iter()
                .copied()
                .take_while(|inst| !matches!(inst.op, Op::Call(_)));
            before_calls.enumerate().filter(is_movable).collect()
        };
        let in_second: FxHashSet<Expression> = movable(self.function, second)
            .iter()
            .map(|(_, inst)| self.expression(inst, self.function.args(inst)))
            .collect();
        // The second arm cannot read what the first computes, so the arguments of these come from
        // above.
        for (index, inst) in movable(self.function, first) {
            let args = Args::from_slice(self.function.args(&inst));
            if in_second.contains(&self.expression(&inst, &args)) {
                let hoisted = self.insert(head, &inst, &args);
                let inst = &mut self.function.blocks[first].insts[index];
                inst.op = Op::Copy;
                self.function.pool.set_args(inst, &[hoisted.into()]);
            }
        }
    }
}
