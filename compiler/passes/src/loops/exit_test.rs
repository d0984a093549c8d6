//! `exit-test`: linear-function test replacement. Where an induction variable only controls the
//! loop's exit, the loop is made to test another one instead.
//!
//! ```text
//! for (i = 0; i < n; i++, p += 4)    =>    end = p + 4 * n; for (; p != end; p += 4)
//! ```
//!
//! The two variables move in proportion. So the new test is exact if the first cannot wrap or pass
//! its last value, and if the second cannot wrap around to its own last value early. Reads of the
//! first after the loop get the limit, and `dce` removes the rest. The witness claims the
//! proportion and the bound. See Allen, Cocke and Kennedy, "Reduction of Operator Strength" (1981).

use super::editor::LoopEditor;
use crate::analysis::claim::{binary, compare, new, old};
use crate::analysis::induction::{
    Bound, ExitTest, InductionVariable, Polynomial, in_order, is_small_step,
};
use crate::analysis::{DefUse, Sign, SimpleLoop, Use};
use vouch_ir::{BinaryOp, Cond, Context, Function, Inst, Op, Operand, Type, Witness};

/// Runs `exit-test` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    LoopEditor::run(function, context, |editor| {
        let def_use = DefUse::new(editor.function);
        let replacements: Vec<_> = editor
            .loops()
            .map(|shape| {
                let ivs = InductionVariable::find(editor.view(shape));
                let replacement = TestReplacement::new(editor, &def_use, &ivs);
                (shape, ivs, replacement)
            })
            .collect();
        for (shape, ivs, replacement) in replacements {
            match replacement {
                Some(replacement) => replacement.apply(editor, shape, &ivs),
                None => {
                    for iv in &ivs {
                        test_next_value(editor, shape, iv);
                    }
                }
            }
        }
    })
}

/// How an induction variable's value in the last iteration is found.
#[derive(Clone, Copy)]
enum LastValue {
    /// The loop ends when the test's subject equals the limit.
    Meets,
    /// It follows from the bound.
    Bounded(Bound),
}

/// Whether an induction variable of this type and step could take over the test of `iv`.
pub(super) fn can_take_over(iv: &InductionVariable, ty: Type, stride: i64) -> bool {
    is_small_step(stride) && last_value_kind(iv, ty, stride).is_some()
}

fn last_value_kind(iv: &InductionVariable, follower: Type, stride: i64) -> Option<LastValue> {
    let test = iv
        .test
        .filter(|test| iv.ty != Type::Ptr && stride % test.step == 0)?;
    let ratio = (stride / test.step).abs();
    let is_wide = iv.ty == Type::I64;
    if follower == Type::I32 && (is_wide || ratio != 1) {
        return None;
    }
    if test.is_inequality && if is_wide { ratio == 1 } else { iv.is_strict } {
        return Some(LastValue::Meets);
    }
    let bound = test.bound.filter(|bound| iv.never_wraps(bound.sign))?;
    let span = bound.max_distance() + 2 * i128::from(test.step.abs());
    // The last value may be one that only an overflow would reach, and the rounds before that still count.
    let travel = bound.max_distance() + i128::from(bound.reach * test.step.signum());
    let wraps_around = match follower {
        Type::I32 => travel >= 1 << 32,
        _ => ratio != 1 && span * i128::from(ratio) >= 1 << 64,
    };
    let can_round =
        test.step.unsigned_abs().is_power_of_two() || constant_last(iv, test, bound).is_some();
    // A narrow induction variable's last value is computed in 64 bits, where nothing overflows.
    let may_overflow = is_wide && !(bound.is_guarded && bound.reach * test.step <= 0);
    (can_round && !wraps_around && !may_overflow).then_some(LastValue::Bounded(bound))
}

/// The phi's value in the last iteration, if the start and the limit are constants.
fn constant_last(iv: &InductionVariable, test: ExitTest, bound: Bound) -> Option<i64> {
    let start = bound.sign.value(iv.start)?;
    let limit = bound.sign.value(test.limit)?;
    let iterations = (limit + i128::from(bound.reach) - start) / i128::from(test.step);
    Some((start + iterations.max(0) * i128::from(test.step)) as i64)
}

struct TestReplacement {
    /// The induction variable that is tested now, by its index.
    iv: usize,
    /// The one that is to be tested instead.
    follower: usize,
    last_value_kind: LastValue,
    /// The arguments that read the test's subject after it has met the limit.
    final_reads: Vec<(Inst, usize)>,
}

impl TestReplacement {
    fn new(
        editor: &LoopEditor,
        def_use: &DefUse,
        ivs: &[InductionVariable],
    ) -> Option<TestReplacement> {
        ivs.iter().enumerate().find_map(|(index, iv)| {
            let test = iv.test?;
            let candidates = ivs.iter().enumerate().filter(|(other, follower)| {
                let is_read = editor.reads[follower.phi] + editor.reads[follower.next] > 2;
                *other != index && is_read
            });
            let endings = candidates.filter_map(|(at, other)| {
                Some((at, last_value_kind(iv, other.ty, other.constant_step()?)?))
            });
            let (follower, last_value_kind) = endings.min_by_key(|&(at, _)| {
                (
                    ivs[at].ty == Type::I32,
                    ivs[at].constant_step().map(i64::abs),
                )
            })?;
            let is_simple = match last_value_kind {
                LastValue::Meets => true,
                LastValue::Bounded(bound) => bound.is_guarded && test.step.abs() == 1,
            };
            let lag = test.lag(iv);
            let meets = is_simple
                && !matches!(last_value_kind, LastValue::Bounded(bound) if bound.reach != lag - test.step);
            let is_final = |read: &&Use| meets && follows_exit(editor, test, **read);
            let finals = def_use.uses(test.subject).iter().filter(is_final);
            let final_reads: Vec<_> = finals
                .map(|read| (read.site.inst(editor.function), read.position as usize))
                .collect();
            only_controls_exit(editor, iv, final_reads.len()).then_some(TestReplacement {
                iv: index,
                follower,
                last_value_kind,
                final_reads,
            })
        })
    }

    fn apply(self, editor: &mut LoopEditor, shape: SimpleLoop, ivs: &[InductionVariable]) {
        let iv = &ivs[self.iv];
        let follower = &ivs[self.follower];
        let (Some(test), Some(stride)) = (iv.test, follower.constant_step()) else {
            return;
        };
        let sign = if let LastValue::Bounded(bound) = self.last_value_kind {
            bound.sign
        } else {
            Sign::Signed
        };
        let wide = |operand: Operand| Polynomial::of(operand, iv.ty, sign);
        let last = match self.last_value_kind {
            LastValue::Meets => wide(test.limit).displaced(test.lag(iv) - test.step),
            LastValue::Bounded(bound) => last_value(editor, shape, iv, test, bound, stride),
        };
        let follower_at = |value: Polynomial, extra: i64| {
            let progress = value
                .minus(&wide(iv.start))
                .scaled(stride / test.step)
                .displaced(extra);
            match follower.ty {
                Type::Ptr => progress.added_to(Some(follower.start), Type::Ptr),
                ty => progress
                    .plus(&Polynomial::of(follower.start, ty, sign))
                    .expr(ty),
            }
        };
        editor.claim(
            shape,
            compare(
                Cond::Eq,
                old(follower.phi),
                follower_at(wide(iv.phi.into()), 0),
            ),
        );
        let (subject, extra) = if has_stepped(editor, follower, test) {
            (follower.next, stride)
        } else {
            (follower.phi, 0)
        };
        let end = editor.compute(shape.entry, &follower_at(last, extra));
        editor.replace_test(test.branch, Cond::Ne, [subject.into(), end]);
        for (inst, position) in self.final_reads {
            editor.function.pool.args_mut(&inst)[position] = test.limit;
        }
    }
}

/// Whether nothing reads the induction variable but its own step, its test, and this many others.
pub(super) fn only_controls_exit(
    editor: &LoopEditor,
    iv: &InductionVariable,
    others: usize,
) -> bool {
    let Some(test) = iv.test else {
        return false;
    };
    let condition = editor
        .function
        .args(&editor.function.terminator(test.branch.block))[0];
    let is_private = condition
        .as_var()
        .is_some_and(|var| var == test.subject || editor.reads[var] == 1);
    is_private
        && iv.additions == 1
        && (editor.reads[iv.phi] + editor.reads[iv.next]) as usize == 3 + others
}

/// Whether the read runs only after the test has left the loop.
fn follows_exit(editor: &LoopEditor, test: ExitTest, read: Use) -> bool {
    let inst = read.site.inst(editor.function);
    let graph = editor.graph;
    let from = (inst.op == Op::Phi)
        .then(|| editor.function.args(&inst)[read.position as usize - 1].as_block())
        .flatten();
    let block = from.unwrap_or(read.site.block);
    let is_dominated = graph.cfg.predecessors(test.branch.exit).len() == 1
        && graph.dominators.dominates(test.branch.exit, block);
    is_dominated || (from, read.site.block) == (Some(test.branch.block), test.branch.exit)
}

/// Whether the variable's next value is already computed where the test is.
fn has_stepped(editor: &LoopEditor, iv: &InductionVariable, test: ExitTest) -> bool {
    editor
        .use_def
        .block(iv.next.into())
        .is_some_and(|home| editor.graph.dominators.dominates(home, test.branch.block))
}

/// The phi's value in the last iteration, extended. Claims that it is never passed.
fn last_value(
    editor: &mut LoopEditor,
    shape: SimpleLoop,
    iv: &InductionVariable,
    test: ExitTest,
    bound: Bound,
    stride: i64,
) -> Polynomial {
    let [phi, start, limit] =
        [iv.phi.into(), iv.start, test.limit].map(|it| Polynomial::of(it, iv.ty, bound.sign));
    let direction = test.step.signum();
    let size = test.step.abs();
    let int = |value| Operand::int(Type::I64, value);
    if size > 1 || !bound.is_guarded || (iv.ty == Type::I64 && stride.abs() != 1) {
        editor.claim(shape, iv.start_claim(bound.sign));
    }
    let furthest = limit.displaced(bound.reach);
    if size == 1 && bound.is_guarded {
        editor.claim(shape, iv.limit_claim());
        return furthest;
    }
    let last = constant_last(iv, test, bound)
        .map(Polynomial::constant)
        .unwrap_or_else(|| {
            let mut distance = editor.compute(
                shape.entry,
                &furthest.minus(&start).scaled(direction).expr(Type::I64),
            );
            if !bound.is_guarded {
                let sign = binary(BinaryOp::AShr, new(distance), new(int(63)));
                let clamped = binary(
                    BinaryOp::And,
                    new(distance),
                    binary(BinaryOp::Xor, sign, new(int(-1))),
                );
                distance = editor.compute(shape.entry, &clamped);
            }
            if size > 1 {
                distance = editor.compute(
                    shape.entry,
                    &binary(BinaryOp::And, new(distance), new(int(-size))),
                );
            }
            start.plus(&Polynomial::of_new(distance).scaled(direction))
        });
    let cond = if iv.ty == Type::I64 {
        bound.sign.order(true)
    } else {
        Cond::Sle
    };
    editor.claim(
        shape,
        in_order(cond, test.step, phi.expr(Type::I64), last.expr(Type::I64)),
    );
    if size > 1 {
        let ty = if size.count_ones() == 1 {
            Type::I64
        } else {
            iv.ty
        };
        let remaining = last.minus(&phi).scaled(direction).expr(ty);
        let excess = binary(BinaryOp::URem, remaining, new(Operand::int(ty, size)));
        editor.claim(shape, compare(Cond::Eq, excess, new(Operand::int(ty, 0))));
    }
    last
}

/// Makes a test of the value before the step, as in `while (n--)`, a test of the value after it.
/// Otherwise both values would need registers.
fn test_next_value(editor: &mut LoopEditor, shape: SimpleLoop, iv: &InductionVariable) {
    let Some(test) = iv
        .test
        .filter(|&test| test.subject == iv.phi && has_stepped(editor, iv, test))
    else {
        return;
    };
    let meets_limit = test
        .bound
        .is_some_and(|bound| bound.is_guarded && bound.reach == 0 && test.step.abs() == 1);
    let can_move = |limit: i128| Sign::Signed.fits(iv.ty, limit + i128::from(test.step));
    let cond = match test.bound {
        _ if iv.ty == Type::Ptr => return,
        _ if test.is_inequality => Cond::Ne,
        Some(Bound {
            sign: Sign::Signed,
            reach,
            furthest_limit,
            ..
        }) if iv.is_strict && can_move(furthest_limit) => Sign::Signed.order(reach == test.step),
        _ if meets_limit => {
            editor.claim(shape, iv.limit_claim());
            Cond::Ne
        }
        _ => return,
    };
    let moved = Polynomial::of(test.limit, iv.ty, Sign::Signed)
        .displaced(test.step)
        .expr(iv.ty);
    let next = iv.next.into();
    let limit = editor.compute(shape.entry, &moved);
    editor.replace_test(
        test.branch,
        cond,
        if test.step > 0 || cond == Cond::Ne {
            [next, limit]
        } else {
            [limit, next]
        },
    );
}
