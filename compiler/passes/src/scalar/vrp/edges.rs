//! What taking an edge of a branch or a switch says about the ranges of variables.

use super::evidence::RangeFact;
use super::walk::Walker;
use crate::analysis::{Comparison, Range};
use smallvec::SmallVec;
use vouch_ir::{BinaryOp, Block, Cond, Op, Operand, UnaryOp, Var};

/// How many extensions and offsets a condition is traced back through.
const TRACED_OPERATIONS: usize = 3;

/// What an edge says of some variables.
pub type Conditions = SmallVec<[(Var, RangeFact); 2]>;

impl Walker<'_> {
    /// In the order of their targets.
    pub fn edges(&mut self) -> SmallVec<[(Block, Conditions); 2]> {
        let function = self.function;
        let mut edges = SmallVec::<[(Block, Conditions); 2]>::new();
        let terminator = function.terminator(self.block);
        match (terminator.op, function.args(&terminator)) {
            (Op::Branch, _) => {
                for target in function.successors(self.block) {
                    if let Some(test) =
                        Comparison::on_edge(function, &self.use_def, self.block, target)
                    {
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

    fn conditions(&mut self, test: Comparison) -> Conditions {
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
            let without_phis = || satisfying(own.without_phis(), other.without_phis());
            let reason = self.evidence.both(own.reason, other.reason);
            self.trace(
                operands[side],
                RangeFact::new(satisfying(own.range, other.range), reason, without_phis),
                &mut conditions,
            );
        }
        conditions
    }

    /// Applies a fact to a value, and to what that is an extension or an offset of.
    fn trace(&mut self, mut value: Operand, mut fact: RangeFact, conditions: &mut Conditions) {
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
