//! Works out where a branch goes when it is reached by one particular path.
//!
//! The tested value is traced back through the phis and operations on the path, and its range is
//! narrowed by the branches that the path and its dominators have taken.
//!
//! A path's blocks are listed backwards from the one that branches, and step `n` is the block at
//! index `n`. The last block only supplies the edge into the others.

use crate::analysis::claim::compare_as;
use crate::analysis::evaluate::{Evaluator, target_for};
use crate::analysis::{Comparison, Range, Relation, UseDef};
use smallvec::SmallVec;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, Cond, Expr, Function, Op, Operand, SecondaryMap, Side, Type, UnaryOp};

/// How many operations a tested value is traced back through, and how many dominators are searched
/// for branches.
const DEPTH: u32 = 4;
const DOMINATORS: usize = 6;

pub struct Paths<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub use_def: &'a UseDef,
    pub evaluator: Evaluator<'a>,
    pub cases: &'a SwitchCases,
}

/// The blocks that only one case of a switch leads to.
pub struct SwitchCases {
    constants: SecondaryMap<Block, Option<Operand>>,
    /// For each block, the nearest of them that dominates it.
    nearest: SecondaryMap<Block, Option<Block>>,
}

impl SwitchCases {
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators) -> SwitchCases {
        let mut cases = SwitchCases {
            constants: SecondaryMap::new(),
            nearest: SecondaryMap::new(),
        };
        let mut edges = SecondaryMap::<Block, u32>::new();
        for &block in cfg.reverse_postorder() {
            let is_case = edges[block] == 1
                && cases.constants[block].is_some()
                && cfg.predecessors(block).len() == 1;
            if is_case {
                cases.nearest[block] = Some(block);
            } else {
                cases.nearest[block] = dominators
                    .parent(block)
                    .and_then(|parent| cases.nearest[parent]);
            }
            let terminator = function.terminator(block);
            if terminator.op == Op::Switch {
                for target in function.successors(block) {
                    edges[target] += 1;
                }
                for case in function.args(&terminator)[2..].chunks_exact(2) {
                    if let Some(target) = case[1].as_block() {
                        cases.constants[target] = Some(case[0]);
                    }
                }
            }
        }
        cases
    }
}

/// The target of a branch or a switch, because of how the value that it tests compares with a
/// constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KnownTarget {
    pub target: Block,
    cond: Cond,
    constant: Operand,
}

/// What a known target depends on, above its path.
#[derive(Default)]
pub struct Premises {
    /// The blocks whose instructions were looked into.
    pub blocks: SmallVec<[Block; 4]>,
    /// The edges whose tests were used.
    pub edges: SmallVec<[(Block, Block); 2]>,
    /// A branch within the path helped, so the known target may not hold yet at its start.
    pub has_later_test: bool,
}

/// An operand, and the step of the path that computes it. around a loop, one variable may have two
/// values on a path.
#[derive(Clone, Copy, PartialEq, Eq)]
struct PathValue(Operand, Option<usize>);

/// A test that the path has passed.
#[derive(Clone, Copy)]
struct PassedTest {
    cond: Cond,
    values: [PathValue; 2],
    edge: (Block, Block),
    /// None if it is above the path.
    step: Option<usize>,
}

struct Path<'a> {
    paths: &'a Paths<'a>,
    blocks: &'a [Block],
    passed: SmallVec<[PassedTest; 8]>,
    premises: Premises,
}

impl Paths<'_> {
    fn tested(&self, block: Block) -> Operand {
        self.function.args(&self.function.terminator(block))[0]
    }

    pub fn test_on_edge(&self, from: Block, to: Block) -> Option<Comparison> {
        match self.cases.constants[to].filter(|_| self.cases.nearest[to] == Some(to)) {
            Some(right) => Some(Comparison {
                cond: Cond::Eq,
                left: self.tested(from),
                right,
            }),
            None => Comparison::on_edge(self.function, self.use_def, from, to),
        }
    }

    /// Whether the value that `blocks[0]` tests is computed, within these blocks, by nothing that
    /// hides its origin.
    pub fn may_be_decided(&self, blocks: &[Block]) -> bool {
        self.is_traceable(self.tested(blocks[0]), blocks, DEPTH)
    }

    fn is_traceable(&self, value: Operand, blocks: &[Block], depth: u32) -> bool {
        match self.use_def.operation(self.function, value) {
            _ if self
                .use_def
                .block(value)
                .is_none_or(|block| !blocks.contains(&block)) =>
            {
                true
            }
            Some((Op::Phi, _)) => true,
            Some((Op::Copy | Op::Unary { .. } | Op::Binary { .. } | Op::Compare(_), args)) => {
                depth > 0
                    && args
                        .iter()
                        .all(|&arg| self.is_traceable(arg, blocks, depth - 1))
            }
            _ => false,
        }
    }

    /// Where `blocks[0]` goes when the others, from the last on, have led to it.
    pub fn known_target(&self, blocks: &[Block]) -> Option<(KnownTarget, Premises)> {
        let mut path = Path {
            paths: self,
            blocks,
            passed: SmallVec::new(),
            premises: Premises::default(),
        };
        for step in 1..blocks.len() {
            path.take_edge((blocks[step], blocks[step - 1]), Some(step));
        }
        let above = std::iter::successors(blocks.last().copied(), |&block| {
            self.dominators.parent(block)
        });
        for block in above
            .take(DOMINATORS)
            .chain(self.cases.nearest[blocks[blocks.len() - 1]])
        {
            if let &[predecessor] = self.cfg.predecessors(block) {
                path.take_edge((predecessor, block), None);
            }
        }
        let terminator = self.function.terminator(blocks[0]);
        let args = self.function.args(&terminator);
        let tested = path.value(self.tested(blocks[0]), 0);
        let ty = self.function.type_of(args[0])?;
        let (target, cond, constant) = if terminator.op == Op::Branch {
            let zero = PathValue(Operand::Const(ty, 0), None);
            match path.decide(Cond::Ne, [tested, zero], DEPTH)? {
                true => (args[1].as_block()?, Cond::Ne, zero.0),
                false => (args[2].as_block()?, Cond::Eq, zero.0),
            }
        } else {
            let constant = Operand::int(ty, path.range(tested, DEPTH).only_value()?);
            (
                target_for(&self.evaluator, Op::Switch, constant, args)?,
                Cond::Eq,
                constant,
            )
        };
        Some((
            KnownTarget {
                target,
                cond,
                constant,
            },
            path.premises,
        ))
    }

    /// The known target, in terms of the values at the start of the last of the blocks.
    pub fn claim(&self, blocks: &[Block], known_target: KnownTarget) -> Option<Expr> {
        let tested = self.expression(self.tested(blocks[0]), blocks, 2 * DEPTH)?;
        Some(Expr::Compare(
            known_target.cond,
            tested,
            Box::new(Expr::Operand(Side::Old, known_target.constant)),
        ))
    }

    fn expression(&self, operand: Operand, blocks: &[Block], depth: u32) -> Option<Box<Expr>> {
        let step = blocks
            .iter()
            .position(|&block| Some(block) == self.use_def.block(operand));
        let leaf = Expr::Operand(Side::Old, operand);
        let Some(blocks) = step.map(|step| &blocks[step..]) else {
            return Some(Box::new(leaf));
        };
        let within =
            |arg: Operand, blocks: &[Block]| self.expression(arg, blocks, depth.checked_sub(1)?);
        Some(Box::new(
            match self.use_def.operation(self.function, operand)? {
                (Op::Phi, _) if blocks.len() == 1 => leaf,
                (Op::Phi, inputs) => *within(input_from(inputs, blocks[1]), &blocks[1..])?,
                (Op::Copy, &[a]) => *within(a, blocks)?,
                (Op::Unary { op, .. }, &[a]) => {
                    Expr::Unary(op, self.function.type_of(operand)?, within(a, blocks)?)
                }
                (Op::Binary { op, .. }, &[a, b]) => {
                    Expr::Binary(op, within(a, blocks)?, within(b, blocks)?)
                }
                (Op::Compare(cond), &[a, b]) => {
                    let ty = self.function.type_of(operand)?;
                    compare_as(ty, cond, *within(a, blocks)?, *within(b, blocks)?)
                }
                _ => return None,
            },
        ))
    }
}

fn input_from(inputs: &[Operand], predecessor: Block) -> Operand {
    inputs
        .chunks_exact(2)
        .find(|input| input[0] == predecessor.into())
        .expect("a phi lists each predecessor")[1]
}

impl Path<'_> {
    fn last_step(&self) -> usize {
        self.blocks.len() - 1
    }

    fn take_edge(&mut self, edge: (Block, Block), step: Option<usize>) {
        if let Some(test) = self.paths.test_on_edge(edge.0, edge.1) {
            // The comparison may have been made some steps before its branch.
            let PathValue(_, computed) =
                self.value(self.paths.tested(edge.0), step.unwrap_or(self.last_step()));
            let is_comparison =
                test.left != self.paths.tested(edge.0) && test.right != self.paths.tested(edge.0);
            let step_of_operands =
                if is_comparison { computed } else { step }.unwrap_or(self.last_step());
            let values =
                [test.left, test.right].map(|operand| self.value(operand, step_of_operands));
            self.passed.push(PassedTest {
                cond: test.cond,
                values,
                edge,
                step,
            });
        }
    }

    fn rely_on(&mut self, PassedTest { edge, step, .. }: PassedTest) {
        let tested = self.paths.tested(edge.0);
        if matches!(
            self.paths.use_def.operation(self.paths.function, tested),
            Some((Op::Compare(_), _))
        ) {
            self.look_into(tested, edge.0);
        }
        self.premises.edges.extend(step.is_none().then_some(edge));
        self.premises.has_later_test |= step.is_some_and(|step| step < self.last_step());
    }

    fn look_into(&mut self, operand: Operand, reader: Block) {
        let home = self.paths.use_def.block(operand);
        self.premises
            .blocks
            .extend(home.filter(|home| *home != reader && !self.blocks.contains(home)));
    }

    /// The operand as it is at the end of a step, seen through the phis and copies on the path.
    fn value(&self, mut operand: Operand, mut step: usize) -> PathValue {
        let Paths {
            function, use_def, ..
        } = self.paths;
        loop {
            let home = use_def.block(operand);
            let Some(computed) =
                (step..self.last_step()).find(|&step| Some(self.blocks[step]) == home)
            else {
                return PathValue(operand, None);
            };
            (operand, step) = match use_def.operation(function, operand) {
                Some((Op::Copy, &[source])) => (source, computed),
                Some((Op::Phi, inputs)) => {
                    (input_from(inputs, self.blocks[computed + 1]), computed + 1)
                }
                _ => return PathValue(operand, Some(computed)),
            };
        }
    }

    fn decide(&mut self, cond: Cond, [left, right]: [PathValue; 2], depth: u32) -> Option<bool> {
        let mut known = Relation::ANY;
        for passed in self.passed.clone() {
            if passed.values == [left, right] || passed.values == [right, left] {
                known = known.and(Relation::of(passed.cond, passed.values[0] != left));
                self.rely_on(passed);
            }
        }
        (known.decides(Relation::of(cond, false)))
            .or_else(|| Range::compare(cond, self.range(left, depth), self.range(right, depth)))
    }

    fn range(&mut self, value: PathValue, depth: u32) -> Range {
        let mut range = self.computed_range(value, depth);
        for index in 0..self.passed.len() {
            let passed = self.passed[index];
            let Some(side) = passed.values.iter().position(|&compared| compared == value) else {
                continue;
            };
            let Some(bound) = passed.values[1 - side].0.as_signed() else {
                continue;
            };
            let mut ranges = [Range::constant(range.ty(), bound); 2];
            ranges[side] = range;
            range = Range::satisfying(passed.cond, ranges[0], ranges[1])[side];
            self.rely_on(passed);
        }
        range
    }

    fn computed_range(&mut self, PathValue(operand, step): PathValue, depth: u32) -> Range {
        let Paths {
            function,
            use_def,
            evaluator,
            ..
        } = self.paths;
        let is_from_above = step.is_none();
        let ty = function.type_of(operand).unwrap_or(Type::Ptr);
        let step = step.unwrap_or(self.last_step());
        let mut range = |arg: Operand| self.range(self.value(arg, step), depth - 1);
        let computed = match (
            operand.as_signed(),
            use_def
                .operation(function, operand)
                .filter(|_| depth > 0 && ty.is_int()),
        ) {
            (Some(constant), _) => Range::constant(ty, constant),
            (
                _,
                Some((
                    Op::Unary {
                        op: op @ (UnaryOp::Trunc | UnaryOp::Sext | UnaryOp::Zext),
                        ..
                    },
                    &[a],
                )),
            ) => range(a).unary(op, ty),
            (_, Some((whole @ Op::Binary { op, .. }, &[a, b]))) => {
                let a = range(a);
                let b = range(b);
                let exact = |(a, b)| {
                    evaluator
                        .value(whole, ty, &[Operand::int(ty, a), Operand::int(ty, b)])?
                        .as_signed()
                };
                let exact = a.only_value().zip(b.only_value()).and_then(exact);
                exact.map_or_else(
                    || Range::binary(op, false, a, b),
                    |value| Range::constant(ty, value),
                )
            }
            (_, Some((Op::Compare(cond), &[left, right]))) if !cond.is_float() => {
                let decided = self.decide(
                    cond,
                    [left, right].map(|arg| self.value(arg, step)),
                    depth - 1,
                );
                decided.map_or(Range::wrapping(ty, 0, 1), |holds| {
                    Range::constant(ty, holds.into())
                })
            }
            _ if evaluator.truth(operand) == Some(true) => Range::full(ty).without(0),
            _ => Range::full(ty),
        };
        // Around a loop, a block of the path may have computed the value before the path began.
        let home = use_def
            .block(operand)
            .filter(|&home| home != self.blocks[self.last_step()]);
        self.premises
            .blocks
            .extend(home.filter(|_| is_from_above && !computed.is_full()));
        computed
    }
}
