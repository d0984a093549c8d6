//! One walk of the dominator tree, which gives each variable a range and narrows it below each
//! branch.
//!
//! Siblings come in reverse postorder, so every edge into a block but its back edges is seen before
//! the block.

use super::edges::Conditions;
use super::evidence::{Evidence, RangeFact, Reason};
use super::rewrite::Rewrite;
use crate::analysis::{Comparison, PhiInput, Range, Site, UseDef, phi_inputs_by_predecessor};
use vouch_ir::cfg::{Cfg, Dominators, Lists};
use vouch_ir::{Block, EntityRef, Function, Inst, Op, Operand, Type, UnaryOp, Var};

/// What a walk that reached a fixed point allows.
pub struct Outcome {
    pub rewrites: Vec<(Site, Rewrite)>,
    /// The phis whose ranges the rewrites rely on, which the witness must claim.
    pub relied_on: Vec<PhiRange>,
}

pub struct PhiRange {
    pub block: Block,
    pub phi: Var,
    pub range: Range,
}

/// How far to enlarge an assumption that a walk has broken.
#[derive(Clone, Copy, PartialEq)]
pub enum Widening {
    /// A phi that only takes constants, such as a flag or a state, grows just enough to hold them.
    Gentle,
    /// Each bound that was passed moves as far as it can.
    Standard,
    /// Nothing is assumed of any phi, so the next walk is the last.
    Total,
}

/// A fact that holds from a block down.
struct Refinement {
    from: Block,
    fact: RangeFact,
    outer: Option<u32>,
}

#[derive(Clone, Copy)]
struct PhiState {
    /// What the back edges are assumed to bring.
    assumed: Range,
    /// What they did bring, in this walk.
    returning: Range,
    /// What the other edges bring.
    entering: Range,
    /// The phis that those ranges depend on.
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
    /// For each variable, its range at its definition.
    facts: Vec<RangeFact>,
    /// For each variable, the index of its latest refinement.
    innermost: Vec<Option<u32>>,
    /// For each variable that is a phi, its index in `phis`.
    phi_numbers: Vec<u32>,
    phis: Vec<(Var, PhiState)>,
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
                PhiState {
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

    /// Whether the last walk confirmed every assumption.
    pub fn is_fixed_point(&self) -> bool {
        self.phis
            .iter()
            .all(|(var, phi)| self.facts[var.index()].range.contains(phi.returning))
    }

    /// Enlarges the assumptions that the last walk broke.
    pub fn widen(&mut self, widening: Widening) {
        for (var, phi) in &mut self.phis {
            let range = self.facts[var.index()].range;
            phi.assumed = match range.contains(phi.returning) {
                _ if widening == Widening::Total => Range::full(range.ty()),
                true => phi.assumed,
                false if widening == Widening::Gentle && !phi.is_stepped => {
                    range.union(phi.returning)
                }
                false => range.widened(phi.returning),
            };
        }
    }

    /// Assumes just what the back edges brought. Returns whether that makes any range smaller.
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
        let with_range = |phi: Var| PhiRange {
            block: self.use_def.block(phi.into()).expect("a phi is in a block"),
            phi,
            range: self.facts[phi.index()].range,
        };
        let relied_on = phis.into_iter().map(with_range).collect();
        let rewrites = self
            .rewrites
            .drain(..)
            .map(|(site, rewrite, _)| (site, rewrite))
            .collect();
        Outcome {
            rewrites,
            relied_on,
        }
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

    fn refine(&mut self, var: Var, fact: RangeFact) {
        self.refined(var);
        let outer = self.innermost[var.index()].replace(self.refinements.len() as u32);
        self.refinements.push(Refinement {
            from: self.block,
            fact,
            outer,
        });
    }

    /// The variable's range in the current block. Refinements from blocks that the walk has left
    /// are dropped as they are met.
    fn refined(&mut self, var: Var) -> RangeFact {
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

    /// What is known of the operand in the current block.
    pub fn fact(&mut self, operand: Operand) -> RangeFact {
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
                    RangeFact {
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

    fn result(&mut self, inst: &Inst, result: Var) -> RangeFact {
        let ty = self.function.vars[result].ty;
        match (inst.op, self.function.args(inst)) {
            (Op::Phi, _) => {
                let phi = self.phis[self.phi_numbers[result.index()] as usize].1;
                RangeFact::new(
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
                RangeFact::new(a.range.unary(op, ty), a.reason, || {
                    Range::full(a.range.ty()).unary(op, ty)
                })
            }
            (Op::Binary { op, strict }, &[a, b]) => {
                let [a, b] = [a, b].map(|arg| self.fact(arg));
                let without_phis = || Range::binary(op, strict, a.without_phis(), b.without_phis());
                RangeFact::new(
                    Range::binary(op, strict, a.range, b.range),
                    self.evidence.both(a.reason, b.reason),
                    without_phis,
                )
            }
            (Op::Compare(cond), &[left, right]) => {
                let decided = (!cond.is_float())
                    .then(|| self.decide(Comparison { cond, left, right }))
                    .flatten();
                let constant = |(holds, reason): (bool, _)| RangeFact {
                    range: Range::constant(ty, holds.into()),
                    reason,
                };
                decided.map_or(Range::wrapping(ty, 0, 1).into(), constant)
            }
            (Op::Select, &[_, a, b]) => {
                let [a, b] = [a, b].map(|arg| self.fact(arg));
                RangeFact::new(
                    a.range.union(b.range),
                    self.evidence.both(a.reason, b.reason),
                    || Range::full(ty),
                )
            }
            _ => Range::full(ty).into(),
        }
    }

    /// Whether the comparison holds, if the ranges are enough to tell.
    pub fn decide(&mut self, test: Comparison) -> Option<(bool, Reason)> {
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
}
