//! One walk of the dominator tree, which gives each variable a range and narrows it below each branch.
//!
//! Siblings come in reverse postorder, so every edge into a block but its back edges is seen before the block.

use super::evidence::{Evidence, Fact, Reason};
use super::rewrite::Rewrite;
use crate::analysis::{PhiInput, Range, Site, Test, UseDef, phi_inputs_by_predecessor};
use smallvec::SmallVec;
use vouch_ir::cfg::{Cfg, Dominators, Lists};
use vouch_ir::{BinaryOp, Block, Cond, EntityRef, Function, Inst, Op, Operand, Type, UnaryOp, Var};

/// How many extensions and offsets a condition is traced back through.
const TRACED_OPERATIONS: usize = 3;

/// What an edge says of some variables.
type Conditions = SmallVec<[(Var, Fact); 2]>;

/// The rewrites, and the phis whose ranges they rely on.
type Outcome = (Vec<(Site, Rewrite)>, Vec<(Block, Var, Range)>);

/// A fact that holds from a block down.
struct Refinement {
    from: Block,
    fact: Fact,
    outer: Option<u32>,
}

#[derive(Clone, Copy)]
struct Phi {
    /// What it is assumed to be given on back edges, and what it was given there in this walk.
    assumed: Range,
    returning: Range,
    entering: Range,
    inputs: Reason,
    /// A back edge brings the result of arithmetic.
    is_stepped: bool,
}

pub struct Walker<'a> {
    pub function: &'a Function,
    pub use_def: UseDef,
    pub evidence: Evidence,
    pub block: Block,
    cfg: Cfg,
    dominators: Dominators,
    phi_inputs: Lists<Block, PhiInput>,
    /// By variable: the range at the definition, the innermost refinement, and the place in `phis`.
    facts: Vec<Fact>,
    innermost: Vec<Option<u32>>,
    phi_numbers: Vec<u32>,
    phis: Vec<(Var, Phi)>,
    refinements: Vec<Refinement>,
    /// For a block with one predecessor, what its edge says.
    on_entry: Vec<Conditions>,
    is_visited: Vec<bool>,
    rewrites: Vec<(Site, Rewrite, Reason)>,
}

impl<'a> Walker<'a> {
    pub fn new(function: &'a Function) -> Self {
        let cfg = Cfg::new(function);
        let mut phis = Vec::new();
        let mut phi_numbers = vec![0; function.vars.len()];
        for phi in function
            .layout
            .iter()
            .flat_map(|&block| function.phis(block))
        {
            let var = function.results(phi)[0];
            let empty = Range::empty(function.vars[var].ty);
            phi_numbers[var.index()] = phis.len() as u32;
            let inputs = Reason::default();
            phis.push((
                var,
                Phi {
                    assumed: empty,
                    returning: empty,
                    entering: empty,
                    inputs,
                    is_stepped: false,
                },
            ));
        }
        Walker {
            function,
            use_def: UseDef::new(function),
            evidence: Evidence::default(),
            block: function.entry(),
            dominators: Dominators::new(&cfg),
            cfg,
            phi_inputs: phi_inputs_by_predecessor(function),
            facts: function
                .vars
                .values()
                .map(|data| Range::full(data.ty).into())
                .collect(),
            innermost: vec![None; function.vars.len()],
            phi_numbers,
            phis,
            refinements: Vec::new(),
            on_entry: vec![Conditions::new(); function.blocks.len()],
            is_visited: vec![false; function.blocks.len()],
            rewrites: Vec::new(),
        }
    }

    pub fn is_borne_out(&self) -> bool {
        self.phis
            .iter()
            .all(|(var, phi)| self.facts[var.index()].range.contains(phi.returning))
    }

    /// A flag or a state first gets the chance to settle on the few constants that it is given.
    pub fn widen(&mut self, is_first: bool, gives_up: bool) {
        for (var, phi) in &mut self.phis {
            let range = self.facts[var.index()].range;
            phi.assumed = match range.contains(phi.returning) {
                _ if gives_up => Range::full(range.ty()),
                true => phi.assumed,
                false if is_first && !phi.is_stepped => range.union(phi.returning),
                false => range.widened(phi.returning),
            };
        }
    }

    /// Assumes just what the back edges brought. Whether that is any less.
    pub fn narrow(&mut self) -> bool {
        let mut is_less = false;
        for (var, phi) in &mut self.phis {
            phi.assumed = phi.returning;
            let range = phi.entering.union(phi.returning);
            is_less |= !range.is_empty() && range != self.facts[var.index()].range;
        }
        is_less
    }

    pub fn outcome(&mut self) -> Outcome {
        let reasons = self.rewrites.iter().map(|rewrite| rewrite.2).collect();
        let phis = self.evidence.phis(reasons, |var| {
            self.phis[self.phi_numbers[var] as usize].1.inputs
        });
        let claim = |var: Var| {
            (
                self.use_def.block(var.into()).expect("a phi is in a block"),
                var,
                self.facts[var.index()].range,
            )
        };
        let claims = phis.into_iter().map(claim).collect();
        (
            self.rewrites
                .drain(..)
                .map(|(site, rewrite, _)| (site, rewrite))
                .collect(),
            claims,
        )
    }

    pub fn walk(&mut self) {
        self.evidence.clear();
        self.refinements.clear();
        self.rewrites.clear();
        self.innermost.fill(None);
        self.is_visited.fill(false);
        for (_, phi) in &mut self.phis {
            let empty = Range::empty(phi.assumed.ty());
            phi.entering = empty;
            phi.returning = empty;
            phi.inputs = Reason::default();
        }
        for position in 0..self.dominators.preorder().len() {
            self.block = self.dominators.preorder()[position];
            self.is_visited[self.block.index()] = true;
            for (var, fact) in std::mem::take(&mut self.on_entry[self.block.index()]) {
                self.refine(var, fact);
            }
            self.visit_block();
            self.leave_block();
        }
    }

    fn refine(&mut self, var: Var, fact: Fact) {
        self.refined(var);
        let outer = self.innermost[var.index()].replace(self.refinements.len() as u32);
        self.refinements.push(Refinement {
            from: self.block,
            fact,
            outer,
        });
    }

    /// Refinements from blocks that the walk has left are dropped as they are met.
    fn refined(&mut self, var: Var) -> Fact {
        while let Some(refinement) =
            self.innermost[var.index()].map(|index| &self.refinements[index as usize])
        {
            if self.dominators.dominates(refinement.from, self.block) {
                return refinement.fact;
            }
            self.innermost[var.index()] = refinement.outer;
        }
        self.facts[var.index()]
    }

    /// What is known of the operand in the block in hand.
    pub fn fact(&mut self, operand: Operand) -> Fact {
        match (operand, operand.as_signed()) {
            (Operand::Var(var), _) => {
                let fact = self.refined(var);
                // A branch may have tested another extension of the same value.
                let Some((
                    Op::Unary {
                        op: op @ (UnaryOp::Sext | UnaryOp::Zext),
                        ..
                    },
                    &[Operand::Var(narrow)],
                )) = self.use_def.operation(self.function, operand)
                else {
                    return fact;
                };
                let narrow = self.refined(narrow);
                self.evidence.intersection(
                    fact,
                    Fact {
                        range: narrow.range.unary(op, fact.range.ty()),
                        ..narrow
                    },
                )
            }
            (Operand::Const(ty, _), Some(value)) => Range::constant(ty, value).into(),
            _ => Range::full(Type::Ptr).into(),
        }
    }

    fn visit_block(&mut self) {
        let function = self.function;
        for (inst, index) in function.blocks[self.block].insts.iter().zip(0..) {
            if let &[result] = function.results(inst)
                && function.vars[result].ty.is_int()
            {
                let fact = self.result(inst, result);
                // Only code that never runs, or is undefined when it does, has no values.
                let fact = if fact.range.is_empty() {
                    Range::full(fact.range.ty()).into()
                } else {
                    fact
                };
                self.facts[result.index()] = fact;
            }
            if let Some((rewrite, reason)) = self.rewrite(inst) {
                self.rewrites.push((
                    Site {
                        block: self.block,
                        index,
                    },
                    rewrite,
                    reason,
                ));
            }
        }
    }

    fn result(&mut self, inst: &Inst, result: Var) -> Fact {
        let ty = self.function.vars[result].ty;
        match (inst.op, self.function.args(inst)) {
            (Op::Phi, _) => {
                let phi = self.phis[self.phi_numbers[result.index()] as usize].1;
                Fact::new(
                    phi.entering.union(phi.assumed),
                    self.evidence.phi(result),
                    || Range::full(ty),
                )
            }
            (Op::Copy, &[a]) => self.fact(a),
            (
                Op::Unary {
                    op: op @ (UnaryOp::Trunc | UnaryOp::Sext | UnaryOp::Zext),
                    ..
                },
                &[a],
            ) => {
                let a = self.fact(a);
                Fact::new(a.range.unary(op, ty), a.reason, || {
                    Range::full(a.range.ty()).unary(op, ty)
                })
            }
            (Op::Binary { op, strict }, &[a, b]) => {
                let [a, b] = [a, b].map(|arg| self.fact(arg));
                let regardless = || Range::binary(op, strict, a.regardless(), b.regardless());
                Fact::new(
                    Range::binary(op, strict, a.range, b.range),
                    self.evidence.both(a.reason, b.reason),
                    regardless,
                )
            }
            (Op::Compare(cond), &[left, right]) => {
                let decided = (!cond.is_float())
                    .then(|| self.decide(Test { cond, left, right }))
                    .flatten();
                let constant = |(holds, reason): (bool, _)| Fact {
                    range: Range::constant(ty, holds.into()),
                    reason,
                };
                decided.map_or(Range::wrapping(ty, 0, 1).into(), constant)
            }
            (Op::Select, &[_, a, b]) => {
                let [a, b] = [a, b].map(|arg| self.fact(arg));
                Fact::new(
                    a.range.union(b.range),
                    self.evidence.both(a.reason, b.reason),
                    || Range::full(ty),
                )
            }
            _ => Range::full(ty).into(),
        }
    }

    pub fn decide(&mut self, test: Test) -> Option<(bool, Reason)> {
        let [a, b] = [test.left, test.right].map(|arg| self.fact(arg));
        Some((
            Range::compare(test.cond, a.range, b.range)?,
            self.evidence.both(a.reason, b.reason),
        ))
    }

    /// Gives each successor its conditions, and its phis their inputs.
    fn leave_block(&mut self) {
        let function = self.function;
        let block = self.block;
        let edges = self.edges();
        for index in 0..self.phi_inputs[block].len() {
            let input = self.phi_inputs[block][index];
            let phi = input.site.inst(function);
            let var = function.results(&phi)[0];
            let value = function.args(&phi)[input.position as usize];
            if !function.vars[var].ty.is_int() {
                continue;
            }
            let edge = edges
                .binary_search_by_key(&input.site.block, |edge| edge.0)
                .ok();
            let tested = edge.and_then(|edge| {
                edges[edge]
                    .1
                    .iter()
                    .find(|condition| value == condition.0.into())
            });
            let fact = tested.map_or_else(|| self.fact(value), |condition| condition.1);
            let phi = &mut self.phis[self.phi_numbers[var.index()] as usize].1;
            phi.inputs = self.evidence.both(phi.inputs, fact.reason);
            if self.is_visited[input.site.block.index()] {
                phi.returning = phi.returning.union(fact.range);
                phi.is_stepped |= matches!(
                    self.use_def.operation(function, value),
                    Some((Op::Binary { .. }, _))
                );
            } else {
                phi.entering = phi.entering.union(fact.range);
            }
        }
        for (target, conditions) in edges {
            if self.cfg.predecessors(target).len() == 1 {
                self.on_entry[target.index()] = conditions;
            }
        }
    }

    /// In the order of their targets.
    fn edges(&mut self) -> SmallVec<[(Block, Conditions); 2]> {
        let function = self.function;
        let mut edges = SmallVec::<[(Block, Conditions); 2]>::new();
        let terminator = function.terminator(self.block);
        match (terminator.op, function.args(&terminator)) {
            (Op::Branch, _) => {
                for target in function.successors(self.block) {
                    if let Some(test) = Test::on_edge(function, &self.use_def, self.block, target) {
                        edges.push((target, self.conditions(test)));
                    }
                }
            }
            (Op::Switch, [value, default, cases @ ..]) => {
                let known = self.fact(*value);
                let cases = cases.chunks_exact(2).filter(|case| case[1] != *default);
                let mut cases: Vec<_> = cases
                    .filter_map(|case| case[1].as_block().zip(case[0].as_signed()))
                    .collect();
                cases.sort_unstable();
                for same in cases.chunk_by(|a, b| a.0 == b.0) {
                    let range = Range::wrapping(
                        known.range.ty(),
                        same[0].1.into(),
                        same[same.len() - 1].1.into(),
                    );
                    let mut conditions = Conditions::new();
                    self.trace(*value, range.into(), &mut conditions);
                    edges.push((same[0].0, conditions));
                }
            }
            _ => {}
        }
        edges.sort_unstable_by_key(|edge| edge.0);
        edges
    }

    fn conditions(&mut self, test: Test) -> Conditions {
        let operands = [test.left, test.right];
        let mut conditions = Conditions::new();
        let facts = operands.map(|operand| self.fact(operand));
        for side in [0, 1]
            .into_iter()
            .filter(|&side| operands[side].as_var().is_some())
        {
            // Only an inequality says more of a value that is already bounded.
            let own = facts[side];
            let other = facts[1 - side];
            let own = if test.cond == Cond::Ne {
                own
            } else {
                Range::full(own.range.ty()).into()
            };
            let satisfying = |own: Range, other: Range| {
                let [left, right] = if side == 0 {
                    [own, other]
                } else {
                    [other, own]
                };
                Range::satisfying(test.cond, left, right)[side]
            };
            let regardless = || satisfying(own.regardless(), other.regardless());
            let reason = self.evidence.both(own.reason, other.reason);
            self.trace(
                operands[side],
                Fact::new(satisfying(own.range, other.range), reason, regardless),
                &mut conditions,
            );
        }
        conditions
    }

    /// Applies a fact to a value, and to what that is an extension or an offset of.
    fn trace(&mut self, mut value: Operand, mut fact: Fact, conditions: &mut Conditions) {
        for _ in 0..TRACED_OPERATIONS {
            let Some(var) = value.as_var() else { return };
            let known = self.fact(value);
            let narrowed = self.evidence.intersection(known, fact);
            if narrowed.range == known.range || narrowed.range.is_empty() {
                return;
            }
            conditions.push((var, narrowed));
            (value, fact.range) = match self.use_def.operation(self.function, value) {
                Some((
                    Op::Unary {
                        op: op @ (UnaryOp::Sext | UnaryOp::Zext),
                        ..
                    },
                    &[Operand::Var(narrow)],
                )) => (
                    narrow.into(),
                    fact.range
                        .before_extension(op, self.function.vars[narrow].ty),
                ),
                Some((
                    Op::Binary {
                        op: BinaryOp::Add, ..
                    },
                    &[base, offset @ Operand::Const(..)],
                )) => (
                    base,
                    Range::binary(BinaryOp::Sub, false, fact.range, self.fact(offset).range),
                ),
                _ => return,
            };
        }
    }
}
