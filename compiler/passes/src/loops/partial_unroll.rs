//! `partial-unroll`: makes a tiny loop, whose time goes mostly on counting, do several rounds between tests.
//!
//! A run of copies goes round while the counter is at least that many steps from its limit, and the loop itself does
//! the rest. Where a constant count leaves no rest, the copies replace it. Later passes join the steps of the copies.

use super::editor::LoopEditor;
use super::exit_test::only_counts;
use crate::analysis::claim::{binary, compare, old};
use crate::analysis::induction::{ExitTest, InductionVariable};
use crate::analysis::{Sign, SimpleLoop};
use crate::ssa::copier::Copier;
use crate::ssa::edit;
use vouch_ir::{
    BinaryOp, Block, Cond, Context, Expr, Function, Inst, Loc, Op, Operand, Type, UnaryOp, Witness,
};

/// How many rounds go together, by the instructions that a round runs apart from counting.
const ROUNDS_BY_WORK: [i64; 9] = [0, 8, 4, 4, 4, 2, 2, 2, 2];
/// More work is worth copying only where the counter does nothing but count, as `exit-test` must leave a 64-bit one.
const MOST_WORK: usize = 4;
const MOST_WORK_WITH_REST: usize = 2;
/// A function with many tiny loops is seldom busy in any, so only those that keep no rest are unrolled there.
const MOST_LOOPS_WITH_REST: usize = 4;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    let mut copier = Copier::default();
    let mut has_copied = false;
    let Witness { claims, .. } = LoopEditor::run(function, context, |editor| {
        let tiny = editor.loops().filter(|shape| shape.header == shape.latch);
        let mut plans: Vec<Plan> = tiny.filter_map(|shape| Plan::new(editor, shape)).collect();
        if plans.iter().filter(|plan| !plan.is_even).count() > MOST_LOOPS_WITH_REST {
            plans.retain(|plan| plan.is_even);
        }
        has_copied = !plans.is_empty();
        editor.has_changed = has_copied;
        plans
            .into_iter()
            .for_each(|plan| plan.apply(editor, &mut copier));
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

struct Plan {
    shape: SimpleLoop,
    counter: InductionVariable,
    test: ExitTest,
    rounds: i64,
    /// The count is a multiple of `rounds`.
    is_even: bool,
}

impl Plan {
    fn new(editor: &LoopEditor, shape: SimpleLoop) -> Option<Plan> {
        let function = &*editor.function;
        let counters = InductionVariable::find(editor.view(shape));
        let is_step = |inst: &Inst| {
            counters.iter().any(|counter| {
                function.results(inst) == [counter.next] && counter.constant_step().is_some()
            })
        };
        let insts = function.blocks[shape.header].insts.iter();
        let work = insts
            .filter(|inst| !is_step(inst))
            .map(|inst| work(inst.op, function.args(inst)))
            .sum::<usize>();
        let rounds = ROUNDS_BY_WORK
            .get(work)
            .copied()
            .filter(|&rounds| rounds > 1)?;
        counters.into_iter().find_map(|counter| {
            let test = counter.test.filter(|test| test.subject == counter.next)?;
            let meets_limit = test
                .bound
                .is_some_and(|it| it.is_guarded && it.reach == -test.step && test.step.abs() == 1);
            let count = constant_distance(editor, &counter, test.limit)
                .map(|distance| distance / i128::from(test.step));
            let most = count.or(test.bound.map(|it| it.max_distance()));
            let is_even = count.is_some_and(|count| count % i128::from(rounds) == 0)
                && test.step.unsigned_abs().is_power_of_two();
            let is_long =
                most.is_none_or(|most| most >= i128::from(if is_even { 2 } else { 4 } * rounds));
            let most_work = if is_even {
                MOST_WORK
            } else {
                MOST_WORK_WITH_REST
            };
            let pays = work <= most_work || only_counts(editor, &counter, 0);
            ((test.is_inequality || meets_limit) && is_long && pays).then_some(Plan {
                shape,
                counter,
                test,
                rounds,
                is_even,
            })
        })
    }

    /// How far a value of the counter is from the limit.
    fn distance(&self, value: Operand) -> Expr {
        let integer = |operand| match self.counter.ty {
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

    /// How far the copies take the counter, plus `extra`.
    fn stride(&self, extra: i64) -> Expr {
        let ty = if self.counter.ty == Type::Ptr {
            Type::I64
        } else {
            self.counter.ty
        };
        old(Operand::int(ty, self.rounds * self.test.step.abs() + extra))
    }

    fn apply(self, editor: &mut LoopEditor, copier: &mut Copier) {
        let SimpleLoop {
            entry: preheader,
            header,
            ..
        } = self.shape;
        let copies: Vec<Block> = (0..self.rounds)
            .map(|_| copier.copy(editor.function, header))
            .collect();
        copies
            .windows(2)
            .for_each(|pair| edit::end_with_jump(editor.function, pair[0], pair[1]));
        let first = copies[0];
        let last = copies[copies.len() - 1];
        let unrolled = SimpleLoop {
            header: first,
            ..self.shape
        };
        let distance = self.distance(self.counter.phi.into());
        if !self.test.is_inequality {
            editor.claim(unrolled, self.counter.limit_claim());
        }
        if self.is_even {
            for block in [preheader, last] {
                edit::redirect(editor.function, block, header, first);
            }
            let excess = binary(BinaryOp::And, distance, self.stride(-1));
            return editor.claim(
                unrolled,
                compare(
                    Cond::Eq,
                    excess,
                    self.stride(-self.rounds * self.test.step.abs()),
                ),
            );
        }
        editor.claim(unrolled, compare(Cond::Ule, self.stride(0), distance));
        let rest = copier.split_off_terminator(editor.function, last);
        for (block, value, otherwise) in [
            (preheader, self.counter.start, header),
            (last, self.counter.next.into(), rest),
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

/// More than any tiny loop has, for what should not be copied or takes several instructions.
fn work(op: Op, args: &[Operand]) -> usize {
    match (op, args) {
        _ if op.is_event() => ROUNDS_BY_WORK.len(),
        (Op::Select | Op::MemCopy { .. } | Op::MemSet { .. }, _) => ROUNDS_BY_WORK.len(),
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

/// From the counter's start to the limit, if that is a whole number of steps.
fn constant_distance(
    editor: &LoopEditor,
    counter: &InductionVariable,
    limit: Operand,
) -> Option<i128> {
    let distance = match editor.definition(limit) {
        Some((Op::PtrAdd, &[base, offset])) if base == counter.start => {
            Sign::Signed.value(offset)?
        }
        _ => Sign::Signed.value(limit)? - Sign::Signed.value(counter.start)?,
    };
    Some(distance).filter(|distance| {
        counter
            .constant_step()
            .is_some_and(|step| distance % i128::from(step) == 0)
    })
}
