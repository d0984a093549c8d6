//! Where a branch goes when it is reached by one particular path.

use crate::analysis::{Range, Relation, Test, UseDef};
use crate::edit;
use crate::evaluate::{Evaluator, target_for};
use smallvec::SmallVec;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::*;

/// How many operations a tested value is traced back through, and how many dominators are searched for branches.
const DEPTH: u32 = 4;
const DOMINATORS: usize = 6;

pub struct Paths<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub use_def: &'a UseDef,
    pub evaluator: Evaluator<'a>,
}

/// The target of a branch or a switch, because of how the value that it tests compares with a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Verdict {
    pub target: Block,
    cond: Cond,
    constant: Operand,
}

/// An operand, and the step of the path that computes it. Round a loop, one variable may have two values on a path.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Value(Operand, Option<usize>);

/// Blocks are listed from the one that branches backwards, and step `n` is the block at that index. The last only
/// supplies the edge into the others.
struct Path<'a> {
    paths: &'a Paths<'a>,
    blocks: &'a [Block],
    tests: SmallVec<[(Cond, Value, Value); 8]>,
}

impl Paths<'_> {
    /// Whether the value that `blocks[0]` tests is computed, within these blocks, by nothing that hides its origin.
    pub fn may_be_settled(&self, blocks: &[Block]) -> bool {
        self.is_traceable(self.function.args(&edit::terminator(self.function, blocks[0]))[0], blocks, DEPTH)
    }

    fn is_traceable(&self, value: Operand, blocks: &[Block], depth: u32) -> bool {
        match self.use_def.operation(self.function, value) {
            _ if self.use_def.block(value).is_none_or(|block| !blocks.contains(&block)) => true,
            Some((Op::Phi, _)) => true,
            Some((Op::Copy | Op::Unary { .. } | Op::Binary { .. } | Op::Compare(_), args)) => {
                depth > 0 && args.iter().all(|&arg| self.is_traceable(arg, blocks, depth - 1))
            }
            _ => false,
        }
    }

    /// Where `blocks[0]` goes when the others, from the last on, have led to it.
    pub fn verdict(&self, blocks: &[Block]) -> Option<Verdict> {
        let mut path = Path { paths: self, blocks, tests: SmallVec::new() };
        (1..blocks.len()).for_each(|step| path.take_edge(blocks[step], blocks[step - 1], step));
        let above = std::iter::successors(blocks.last().copied(), |&block| self.dominators.parent(block));
        for block in above.take(DOMINATORS) {
            if let &[predecessor] = self.cfg.predecessors(block) {
                path.take_edge(predecessor, block, blocks.len() - 1);
            }
        }
        let terminator = edit::terminator(self.function, blocks[0]);
        let args = self.function.args(&terminator);
        if terminator.op == Op::Branch {
            let holds = path.decide(Test::behind(self.function, self.use_def, args[0])?, 0, DEPTH)?;
            let zero = Operand::Const(self.function.type_of(args[0])?, 0);
            let (target, cond) = if holds { (args[1], Cond::Ne) } else { (args[2], Cond::Eq) };
            return Some(Verdict { target: target.as_block()?, cond, constant: zero });
        }
        let range = path.range(path.value(args[0], 0), DEPTH);
        let constant = Operand::int(range.ty(), range.only_value()?);
        Some(Verdict { target: target_for(&self.evaluator, Op::Switch, constant, args)?, cond: Cond::Eq, constant })
    }

    /// The verdict, in terms of the values at the start of the last of the blocks.
    pub fn claim(&self, blocks: &[Block], verdict: Verdict) -> Option<Expr> {
        let tested =
            self.expression(self.function.args(&edit::terminator(self.function, blocks[0]))[0], blocks, 2 * DEPTH)?;
        Some(Expr::Compare(verdict.cond, tested, Box::new(Expr::Operand(Side::Old, verdict.constant))))
    }

    fn expression(&self, operand: Operand, blocks: &[Block], depth: u32) -> Option<Box<Expr>> {
        let step = blocks.iter().position(|&block| Some(block) == self.use_def.block(operand));
        let leaf = Expr::Operand(Side::Old, operand);
        let Some(blocks) = step.map(|step| &blocks[step..]) else { return Some(Box::new(leaf)) };
        let within = |arg: Operand, blocks: &[Block]| self.expression(arg, blocks, depth.checked_sub(1)?);
        Some(Box::new(match self.use_def.operation(self.function, operand)? {
            (Op::Phi, _) if blocks.len() == 1 => leaf,
            (Op::Phi, inputs) => {
                *within(inputs.chunks_exact(2).find(|input| input[0] == blocks[1].into())?[1], &blocks[1..])?
            }
            (Op::Copy, &[a]) => *within(a, blocks)?,
            (Op::Unary { op, .. }, &[a]) => Expr::Unary(op, self.function.type_of(operand)?, within(a, blocks)?),
            (Op::Binary { op, .. }, &[a, b]) => Expr::Binary(op, within(a, blocks)?, within(b, blocks)?),
            (Op::Compare(cond), &[a, b]) => Expr::Compare(cond, within(a, blocks)?, within(b, blocks)?),
            _ => return None,
        }))
    }
}

impl Path<'_> {
    fn take_edge(&mut self, from: Block, to: Block, step: usize) {
        if let Some(Test { cond, left, right }) = Test::on_edge(self.paths.function, self.paths.use_def, from, to) {
            self.tests.push((cond, self.value(left, step), self.value(right, step)));
        }
    }

    /// The operand as it is at the end of a step, seen through the phis and copies on the path.
    fn value(&self, mut operand: Operand, mut step: usize) -> Value {
        let Paths { function, use_def, .. } = self.paths;
        loop {
            let home = use_def.block(operand);
            let Some(computed) = (step..self.blocks.len() - 1).find(|&step| Some(self.blocks[step]) == home) else {
                return Value(operand, None);
            };
            (operand, step) = match use_def.operation(function, operand) {
                Some((Op::Copy, &[source])) => (source, computed),
                Some((Op::Phi, inputs)) => {
                    let input = inputs.chunks_exact(2).find(|input| input[0] == self.blocks[computed + 1].into());
                    (input.expect("a phi lists each predecessor")[1], computed + 1)
                }
                _ => return Value(operand, Some(computed)),
            };
        }
    }

    fn decide(&self, test: Test, step: usize, depth: u32) -> Option<bool> {
        let [left, right] = [test.left, test.right].map(|operand| self.value(operand, step));
        let relation = |cond, is_swapped: bool| {
            let [left, right] = [is_swapped, !is_swapped].map(|is_second| Operand::int(Type::I8, is_second.into()));
            Test { cond, left, right }.relation().1
        };
        let same_pair = self.tests.iter().filter(|&&(_, a, b)| (a, b) == (left, right) || (b, a) == (left, right));
        let known = same_pair.fold(Relation::ANY, |known, &(cond, a, _)| known.and(relation(cond, a != left)));
        (known.decides(relation(test.cond, false)))
            .or_else(|| Range::compare(test.cond, self.range(left, depth), self.range(right, depth)))
    }

    fn range(&self, value: Value, depth: u32) -> Range {
        let narrow =
            |range: Range, &(cond, left, right): &(Cond, Value, Value)| match (left.0.as_signed(), right.0.as_signed())
            {
                (_, Some(bound)) if left == value => {
                    Range::satisfying(cond, range, Range::constant(range.ty(), bound))[0]
                }
                (Some(bound), _) if right == value => {
                    Range::satisfying(cond, Range::constant(range.ty(), bound), range)[1]
                }
                _ => range,
            };
        self.tests.iter().fold(self.computed_range(value, depth), narrow)
    }

    fn computed_range(&self, Value(operand, step): Value, depth: u32) -> Range {
        let Paths { function, use_def, evaluator, .. } = self.paths;
        let (ty, step) = (function.type_of(operand).unwrap_or(Type::Ptr), step.unwrap_or(self.blocks.len() - 1));
        let range = |arg: Operand| self.range(self.value(arg, step), depth - 1);
        match (operand.as_signed(), use_def.operation(function, operand).filter(|_| depth > 0 && ty.is_int())) {
            (Some(constant), _) => Range::constant(ty, constant),
            (_, Some((Op::Unary { op: op @ (UnaryOp::Trunc | UnaryOp::Sext | UnaryOp::Zext), .. }, &[a]))) => {
                range(a).unary(op, ty)
            }
            (_, Some((Op::Binary { op, .. }, &[a, b]))) => {
                let (a, b) = (range(a), range(b));
                match (a.only_value(), b.only_value()) {
                    (Some(a), Some(b)) => {
                        let args = [a, b].map(|value| Operand::int(ty, value));
                        let value =
                            evaluator.value(Op::Binary { op, strict: false }, ty, &args).and_then(Operand::as_signed);
                        value.map_or(Range::full(ty), |value| Range::constant(ty, value))
                    }
                    _ => Range::binary(op, false, a, b),
                }
            }
            (_, Some((Op::Compare(cond), &[left, right]))) if !cond.is_float() => {
                let decided = self.decide(Test { cond, left, right }, step, depth - 1);
                decided.map_or(Range::wrapping(ty, 0, 1), |holds| Range::constant(ty, holds.into()))
            }
            _ if evaluator.truth(operand) == Some(true) => Range::full(ty).without(0),
            _ => Range::full(ty),
        }
    }
}
