//! `partial-unroll`: makes a tiny loop, whose time goes mostly on its own control, run several
//! iterations between tests.
//!
//! ```text
//! do body; while (++i != n);    =>    while (n - i >= 4) { body; ++i; body; ++i; body; ++i; body; ++i; }
//!                                     while (i != n) { body; ++i; }
//! ```
//!
//! The unrolled loop runs while the induction variable is at least that many steps from its limit,
//! so none of the tests that it skips could have left the loop. The original loop does the
//! remainder. Where a constant trip count leaves none, the copies replace it. Later passes combine
//! the steps of the copies.
//!
//! The witness pairs each copy with the original, and claims the distance from the limit.

use super::editor::LoopEditor;
use super::exit_test::only_controls_exit;
use crate::analysis::claim::{binary, compare, old};
use crate::analysis::induction::{ExitTest, InductionVariable};
use crate::analysis::{Sign, SimpleLoop};
use crate::ssa::copier::BlockCopier;
use crate::ssa::edit;
use vouch_ir::{
    BinaryOp, Block, Cond, Context, Expr, Function, Inst, Loc, Op, Operand, Type, UnaryOp, Witness,
};

/// The unrolling factor, by how many instructions an iteration runs apart from loop control.
const FACTOR_BY_WORK: [i64; 9] = [0, 8, 4, 4, 4, 2, 2, 2, 2];
/// A loop with more work is unrolled only if its induction variable does nothing but control the
/// exit. `exit-test` has to leave a 64-bit one like that.
const MAX_WORK: usize = 4;
const MAX_WORK_WITH_REMAINDER: usize = 2;
/// A function with many tiny loops is seldom busy in any one, so there only those that leave no
/// remainder are unrolled.
const MAX_LOOPS_WITH_REMAINDER: usize = 4;

/// Runs `partial-unroll` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let mut copier = BlockCopier::default();
    let mut has_copied = false;
    let Witness { claims, .. } = LoopEditor::run(function, context, |editor| {
        let tiny = editor.loops().filter(|shape| shape.header == shape.latch);
        let mut unrollings: Vec<Unrolling> = tiny
            .filter_map(|shape| Unrolling::new(editor, shape))
            .collect();
        if unrollings
            .iter()
            .filter(|unrolling| !unrolling.divides_evenly)
            .count()
            > MAX_LOOPS_WITH_REMAINDER
        {
            unrollings.retain(|unrolling| unrolling.divides_evenly);
        }
        has_copied = !unrollings.is_empty();
        editor.has_changed = has_copied;
        for unrolling in unrollings {
            unrolling.apply(editor, &mut copier);
        }
    });
    if has_copied {
        Witness {
            claims,
            ..copier.finish(function, context)
        }
    } else {
        Witness::default()
    }
}

struct Unrolling {
    shape: SimpleLoop,
    iv: InductionVariable,
    test: ExitTest,
    factor: i64,
    /// The trip count is a multiple of `factor`.
    divides_evenly: bool,
}

impl Unrolling {
    fn new(editor: &LoopEditor, shape: SimpleLoop) -> Option<Unrolling> {
        let function = &*editor.function;
        let ivs = InductionVariable::find(editor.view(shape));
        let is_step = |inst: &Inst| {
            ivs.iter()
                .any(|iv| function.results(inst) == [iv.next] && iv.constant_step().is_some())
        };
        let insts = function.blocks[shape.header].insts.iter();
        let work = insts
            .filter(|inst| !is_step(inst))
            .map(|inst| work(inst.op, function.args(inst)))
            .sum::<usize>();
        let factor = FACTOR_BY_WORK
            .get(work)
            .copied()
            .filter(|&factor| factor > 1)?;
        ivs.into_iter().find_map(|iv| {
            let test = iv.test.filter(|test| test.subject == iv.next)?;
            let meets_limit = test
                .bound
                .is_some_and(|it| it.is_guarded && it.reach == -test.step && test.step.abs() == 1);
            let trip_count = constant_distance(editor, &iv, test.limit)
                .map(|distance| distance / i128::from(test.step));
            let max_trip_count = trip_count.or(test.bound.map(|it| it.max_distance()));
            let divides_evenly = trip_count
                .is_some_and(|trip_count| trip_count % i128::from(factor) == 0)
                && test.step.unsigned_abs().is_power_of_two();
            let is_long = max_trip_count.is_none_or(|max_trip_count| {
                max_trip_count >= i128::from(if divides_evenly { 2 } else { 4 } * factor)
            });
            let max_work = if divides_evenly {
                MAX_WORK
            } else {
                MAX_WORK_WITH_REMAINDER
            };
            let pays = work <= max_work || only_controls_exit(editor, &iv, 0);
            ((test.is_inequality || meets_limit) && is_long && pays).then_some(Unrolling {
                shape,
                iv,
                test,
                factor,
                divides_evenly,
            })
        })
    }

    /// How far a value of the induction variable is from the limit.
    fn distance(&self, value: Operand) -> Expr {
        let integer = |operand| match self.iv.ty {
            Type::Ptr => Expr::Unary(UnaryOp::PtrToInt, Type::I64, old(operand).into()),
            _ => old(operand),
        };
        let (from, to) = if self.test.step > 0 {
            (value, self.test.limit)
        } else {
            (self.test.limit, value)
        };
        binary(BinaryOp::Sub, integer(to), integer(from))
    }

    /// How far the copies take the induction variable, plus `extra`.
    fn stride(&self, extra: i64) -> Expr {
        let ty = if self.iv.ty == Type::Ptr {
            Type::I64
        } else {
            self.iv.ty
        };
        old(Operand::int(ty, self.factor * self.test.step.abs() + extra))
    }

    fn apply(self, editor: &mut LoopEditor, copier: &mut BlockCopier) {
        let SimpleLoop {
            entry: preheader,
            header,
            ..
        } = self.shape;
        let copies: Vec<Block> = (0..self.factor)
            .map(|_| copier.copy(editor.function, header))
            .collect();
        for pair in copies.windows(2) {
            edit::end_with_jump(editor.function, pair[0], pair[1]);
        }
        let first = copies[0];
        let last = copies[copies.len() - 1];
        let unrolled = SimpleLoop {
            header: first,
            ..self.shape
        };
        let distance = self.distance(self.iv.phi.into());
        if !self.test.is_inequality {
            editor.claim(unrolled, self.iv.limit_claim());
        }
        if self.divides_evenly {
            for block in [preheader, last] {
                edit::redirect(editor.function, block, header, first);
            }
            let excess = binary(BinaryOp::And, distance, self.stride(-1));
            return editor.claim(
                unrolled,
                compare(
                    Cond::Eq,
                    excess,
                    self.stride(-self.factor * self.test.step.abs()),
                ),
            );
        }
        editor.claim(unrolled, compare(Cond::Ule, self.stride(0), distance));
        let rest = copier.split_off_terminator(editor.function, last);
        for (block, value, otherwise) in [
            (preheader, self.iv.start, header),
            (last, self.iv.next.into(), rest),
        ] {
            let is_near = editor.compute(
                block,
                &Expr::Compare(
                    Cond::Ult,
                    self.distance(value).into(),
                    self.stride(0).into(),
                ),
            );
            let loc = editor.function.blocks[block]
                .insts
                .pop()
                .map_or(Loc::default(), |jump| jump.loc);
            editor.function.push(
                block,
                Op::Branch,
                &[],
                &[is_near, otherwise.into(), first.into()],
                loc,
            );
        }
    }
}

/// How many instructions an operation counts as. What should not be copied, or takes several,
/// counts as more than any tiny loop has.
fn work(op: Op, args: &[Operand]) -> usize {
    match (op, args) {
        _ if op.is_event() => FACTOR_BY_WORK.len(),
        (Op::Select | Op::MemCopy { .. } | Op::MemSet { .. }, _) => FACTOR_BY_WORK.len(),
        (Op::Phi | Op::Compare(_) | Op::Branch, _) | (Op::PtrAdd, [_, Operand::Const(..)]) => 0,
        (
            Op::Unary {
                op: UnaryOp::Sext | UnaryOp::Zext | UnaryOp::Trunc,
                ..
            },
            _,
        ) => 0,
        _ => 1,
    }
}

/// From the induction variable's start to the limit, if that is a whole number of steps.
fn constant_distance(editor: &LoopEditor, iv: &InductionVariable, limit: Operand) -> Option<i128> {
    let distance = match editor.definition(limit) {
        Some((Op::PtrAdd, &[base, offset])) if base == iv.start => Sign::Signed.value(offset)?,
        _ => Sign::Signed.value(limit)? - Sign::Signed.value(iv.start)?,
    };
    Some(distance).filter(|distance| {
        iv.constant_step()
            .is_some_and(|step| distance % i128::from(step) == 0)
    })
}
