//! `low <= x && x <= high` is `x - low <= high - low`, unsigned.

use super::if_convert::MAX_PREDECESSORS;
use crate::analysis::evaluate::ones;
use crate::analysis::{LoopForest, Range, Test, UseDef};
use crate::ssa::edit;
use rustc_hash::FxHashSet;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{
    BinaryOp, Block, Cond, Context, Function, Goal, Inst, Op, Operand, Target, Type, UnaryOp,
};

/// Two branches in a row that leave for `outside` unless the value is in a span.
pub struct RangeCheck {
    first: Block,
    second: Block,
    outside: Block,
    value: Operand,
    inside: Span,
}

/// The values from `first` up to `last`, which may wrap round.
#[derive(Clone, Copy)]
struct Span {
    ty: Type,
    first: u64,
    last: u64,
}

impl Span {
    fn new(ty: Type, first: u64, last: u64) -> Span {
        Span {
            ty,
            first: first & ones(ty.bits()),
            last: last & ones(ty.bits()),
        }
    }

    /// The value that a test compares with a constant, and where the test holds.
    fn of(Test { cond, left, right }: Test) -> Option<(Operand, Span)> {
        let (side, Operand::Const(ty, bits)) = (if right.as_var().is_some() {
            (1, left)
        } else {
            (0, right)
        }) else {
            return None;
        };
        let mut ranges = [Range::constant(ty, bits as i64); 2];
        ranges[side] = Range::full(ty);
        let range = Range::satisfying(cond, ranges[0], ranges[1])[side];
        let (first, last) = match cond {
            Cond::Ne => (i128::from(bits) + 1, i128::from(bits) - 1),
            _ if range.is_empty() => return None,
            Cond::Ult | Cond::Ule => range.unsigned(),
            _ => range.signed(),
        };
        ty.is_int().then(|| {
            (
                [left, right][side],
                Span::new(ty, first as u64, last as u64),
            )
        })
    }

    /// One less than the number of values.
    fn extent(self) -> u64 {
        self.last.wrapping_sub(self.first) & ones(self.ty.bits())
    }

    fn complement(self) -> Span {
        Span::new(
            self.ty,
            self.last.wrapping_add(1),
            self.first.wrapping_sub(1),
        )
    }

    /// Both, if the other starts just after this one and they leave some value out.
    fn followed_by(self, other: Span) -> Option<Span> {
        let leaves_some = u128::from(self.extent()) + u128::from(other.extent()) + 1
            < ones(self.ty.bits()).into();
        (leaves_some && self.complement().first == other.first).then_some(Span {
            last: other.last,
            ..self
        })
    }
}

/// The checks that share no block, with each other or with `taken`.
pub fn find(
    function: &Function,
    cfg: &Cfg,
    use_def: &UseDef,
    context: &Context,
    taken: impl Iterator<Item = Block>,
) -> Vec<RangeCheck> {
    let blocks = cfg.reverse_postorder().iter();
    let mut checks: Vec<RangeCheck> = blocks
        .filter_map(|&second| RangeCheck::at(function, cfg, use_def, &context.target, second))
        .collect();
    if !checks.is_empty() {
        let mut taken: FxHashSet<Block> = taken.collect();
        let forest = LoopForest::new(cfg, &Dominators::new(cfg));
        // In a loop the bounds are in registers already, so the subtraction costs more than the branch that it saves.
        let pays = |check: &RangeCheck| {
            context.goal == Goal::Size
                || forest.depth_of(check.first) == 0
                || check.shorter().0.first == 0
        };
        checks
            .retain(|check| pays(check) && taken.insert(check.first) && taken.insert(check.second));
    }
    checks
}

impl RangeCheck {
    fn at(
        function: &Function,
        cfg: &Cfg,
        use_def: &UseDef,
        target: &Target,
        second: Block,
    ) -> Option<RangeCheck> {
        let (
            &[first],
            [
                Inst {
                    op: Op::Compare(_), ..
                },
                _,
            ],
        ) = (cfg.predecessors(second), &function.blocks[second].insts[..])
        else {
            return None;
        };
        let outside = *cfg
            .successors(first)
            .iter()
            .take(2)
            .find(|next| cfg.successors(second).contains(next))?;
        let [a, b] =
            [first, second].map(|from| Span::of(Test::on_edge(function, use_def, from, outside)?));
        let (value, a) = a?;
        let (other, b) = b?;
        let inside = (value == other)
            .then(|| a.followed_by(b).or(b.followed_by(a)))??
            .complement();
        let check = RangeCheck {
            first,
            second,
            outside,
            value,
            inside,
        };
        let agrees = |phi: &Inst| function.phi_input(phi, first) == function.phi_input(phi, second);
        let phis = function.phis(outside);
        let (span, _) = check.shorter();
        let is_small = span.extent() < target.max_immediate as u64
            && (inside.ty.bits() >= 32 || span.first <= span.last);
        let is_searchable = |&next: &Block| {
            function.phis(next).is_empty() || cfg.predecessors(next).len() <= MAX_PREDECESSORS
        };
        (is_small && cfg.successors(second).iter().all(is_searchable) && phis.iter().all(agrees))
            .then_some(check)
    }

    /// The span to test for, and whether it is the inside.
    fn shorter(&self) -> (Span, bool) {
        let outside = self.inside.complement();
        if self.inside.extent() <= outside.extent() {
            (self.inside, true)
        } else {
            (outside, false)
        }
    }

    /// The second block goes, so that the validator takes the two old branches in one step.
    pub fn merge(&self, function: &mut Function) {
        let (span, is_inside) = self.shorter();
        let block = self.first;
        let moved = std::mem::take(&mut function.blocks[self.second].insts);
        function.blocks[block].insts.pop();
        function.blocks[block].insts.extend(moved);
        let branch = function.blocks[block]
            .insts
            .pop()
            .expect("a block has a terminator");
        let ty = span.ty.max(Type::I32);
        let mut compute = |op: Op, args: &[Operand]| {
            let result = function.add_var(ty);
            function.push(block, op, &[result], args, branch.loc);
            Operand::Var(result)
        };
        let mut value = self.value;
        if ty != span.ty {
            value = compute(
                Op::Unary {
                    op: UnaryOp::Zext,
                    strict: false,
                },
                &[value],
            );
        }
        if span.first != 0 {
            let offset = Operand::int(ty, span.first.wrapping_neg() as i64);
            value = compute(
                Op::Binary {
                    op: BinaryOp::Add,
                    strict: false,
                },
                &[value, offset],
            );
        }
        let test = compute(
            Op::Compare(Cond::Ule),
            &[value, Operand::Const(ty, span.extent())],
        );
        let args = function.pool.args_mut(&branch);
        args[0] = test;
        if (args[1] == self.outside.into()) == is_inside {
            args.swap(1, 2);
        }
        let inside = args[if is_inside { 1 } else { 2 }]
            .as_block()
            .expect("a branch has two targets");
        function.blocks[block].insts.push(branch);
        edit::relabel_phis(function, inside, |from| {
            if from == self.second { block } else { from }
        });
    }
}
