//! Merges two branches that test the two ends of a range into one.
//!
//! `low <= x && x <= high` is `x - low <= high - low`, unsigned, because a value below `low` wraps
//! to a large one. See Warren, "Hacker's Delight" (2002), chapter 4.

use super::MAX_PREDECESSORS;
use crate::analysis::evaluate::ones;
use crate::analysis::{Comparison, LoopForest, Range, UseDef};
use crate::ssa::edit;
use rustc_hash::FxHashSet;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{
    BinaryOp, Block, Cond, Context, Function, Goal, Inst, Op, Operand, Target, Type, UnaryOp,
};

/// Two branches in a row that both go to `outside` unless the value is in a range.
pub struct RangeCheck {
    first: Block,
    second: Block,
    outside: Block,
    value: Operand,
    inside: WrappedRange,
}

/// The values from `first` up to `last`, which may wrap around.
#[derive(Clone, Copy)]
struct WrappedRange {
    ty: Type,
    first: u64,
    last: u64,
}

impl WrappedRange {
    fn new(ty: Type, first: u64, last: u64) -> WrappedRange {
        WrappedRange {
            ty,
            first: first & ones(ty.bits()),
            last: last & ones(ty.bits()),
        }
    }

    /// The value that a test compares with a constant, and where the test holds.
    fn of(Comparison { cond, left, right }: Comparison) -> Option<(Operand, WrappedRange)> {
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
                WrappedRange::new(ty, first as u64, last as u64),
            )
        })
    }

    /// One less than the number of values.
    fn extent(self) -> u64 {
        self.last.wrapping_sub(self.first) & ones(self.ty.bits())
    }

    fn complement(self) -> WrappedRange {
        WrappedRange::new(
            self.ty,
            self.last.wrapping_add(1),
            self.first.wrapping_sub(1),
        )
    }

    /// Both, if the other starts just after this one and they leave some value out.
    fn followed_by(self, other: WrappedRange) -> Option<WrappedRange> {
        let leaves_some = u128::from(self.extent()) + u128::from(other.extent()) + 1
            < ones(self.ty.bits()).into();
        (leaves_some && self.complement().first == other.first).then_some(WrappedRange {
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
        // In a loop the bounds are in registers already, so the subtraction costs more than the
        // branch that it saves.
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
        let [a, b] = [first, second]
            .map(|from| WrappedRange::of(Comparison::on_edge(function, use_def, from, outside)?));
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
        let (wrapped, _) = check.shorter();
        let is_small = wrapped.extent() < target.max_immediate as u64
            && (inside.ty.bits() >= 32 || wrapped.first <= wrapped.last);
        let is_searchable = |&next: &Block| {
            function.phis(next).is_empty() || cfg.predecessors(next).len() <= MAX_PREDECESSORS
        };
        (is_small && cfg.successors(second).iter().all(is_searchable) && phis.iter().all(agrees))
            .then_some(check)
    }

    /// The range to test for, which is the smaller of the inside and the outside, and whether it is
    /// the inside.
    fn shorter(&self) -> (WrappedRange, bool) {
        let outside = self.inside.complement();
        if self.inside.extent() <= outside.extent() {
            (self.inside, true)
        } else {
            (outside, false)
        }
    }

    /// Replaces the two branches by one. The second block is removed, so that the validator takes
    /// both old branches in one step.
    pub fn merge(&self, function: &mut Function) {
        let (wrapped, is_inside) = self.shorter();
        let block = self.first;
        let moved = std::mem::take(&mut function.blocks[self.second].insts);
        function.blocks[block].insts.pop();
        function.blocks[block].insts.extend(moved);
        let branch = function.blocks[block]
            .insts
            .pop()
            .expect("a block has a terminator");
        let ty = wrapped.ty.max(Type::I32);
        let mut compute = |op: Op, args: &[Operand]| {
            let result = function.add_var(ty);
            function.push(block, op, &[result], args, branch.loc);
            Operand::Var(result)
        };
        let mut value = self.value;
        if ty != wrapped.ty {
            value = compute(
                Op::Unary {
                    op: UnaryOp::Zext,
                    strict: false,
                },
                &[value],
            );
        }
        if wrapped.first != 0 {
            let offset = Operand::int(ty, wrapped.first.wrapping_neg() as i64);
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
            &[value, Operand::Const(ty, wrapped.extent())],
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
