//! `exit-test`: where a counter only counts rounds, ends the loop when another counter reaches its last value instead.
//!
//! The two move in proportion, so the new test is exact if the first cannot wrap or pass its last value, and if the
//! second cannot come round to its own last value early. What reads the first after the loop gets the limit, and the
//! rest is left to `dce`. The witness claims the proportion and the bound.

use super::counter::{Bound, Counter, Test, claim_order, counters, is_small_step};
use super::entry::{Interval, constant, order};
use super::sum::{Sign, Sum, binary, new, old};
use super::survey::{Circuit, Survey};
use crate::analysis::{DefUse, Use};
use crate::ssa::edit;
use vouch_ir::*;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    Survey::run(function, context, |survey| {
        let def_use = DefUse::new(survey.function);
        let plans: Vec<_> = (survey.shape.circuits())
            .map(|circuit| {
                let counters = counters(survey, circuit);
                let plan = Plan::new(survey, &def_use, &counters);
                (circuit, counters, plan)
            })
            .collect();
        for (circuit, counters, plan) in plans {
            match plan {
                Some(plan) => plan.apply(survey, circuit, &counters),
                None => counters
                    .iter()
                    .for_each(|counter| test_next_value(survey, circuit, counter)),
            }
        }
    })
}

/// How a counter's last value is found.
#[derive(Clone, Copy)]
enum Ending {
    /// The test's subject meets the limit.
    Meets,
    Bounded(Bound),
}

/// Whether a counter of this type and step could take over the test.
pub(super) fn can_take_over(counter: &Counter, ty: Type, stride: i64) -> bool {
    is_small_step(stride) && ending(counter, ty, stride).is_some()
}

fn ending(counter: &Counter, follower: Type, stride: i64) -> Option<Ending> {
    let test = counter
        .test
        .filter(|test| counter.ty != Type::Ptr && stride % test.step == 0)?;
    let ratio = (stride / test.step).abs();
    let is_wide = counter.ty == Type::I64;
    if follower == Type::I32 && (is_wide || ratio != 1) {
        return None;
    }
    if test.is_inequality
        && if is_wide {
            ratio == 1
        } else {
            counter.is_strict
        }
    {
        return Some(Ending::Meets);
    }
    let bound = test.bound.filter(|bound| counter.never_wraps(bound.sign))?;
    let span = (bound.limits.end(test.step) - bound.starts.end(-test.step)).abs()
        + 2 * i128::from(test.step.abs());
    let comes_round = ratio != 1 && span * i128::from(ratio) >= 1 << 64;
    let can_round =
        test.step.unsigned_abs().is_power_of_two() || constant_last(counter, test, bound).is_some();
    // A narrow counter's last value is computed in 64 bits, where nothing overflows.
    let may_overflow = is_wide && !(bound.is_guarded && bound.reach * test.step <= 0);
    (can_round && !comes_round && !may_overflow).then_some(Ending::Bounded(bound))
}

fn constant_last(counter: &Counter, test: Test, bound: Bound) -> Option<i64> {
    let start = constant(counter.start, bound.sign)?;
    let limit = constant(test.limit, bound.sign)?;
    let rounds = (limit + i128::from(bound.reach) - start) / i128::from(test.step);
    Some((start + rounds.max(0) * i128::from(test.step)) as i64)
}

struct Plan {
    counter: usize,
    follower: usize,
    ending: Ending,
    /// The arguments that read the test's subject after it has met the limit.
    final_reads: Vec<(Inst, usize)>,
}

impl Plan {
    fn new(survey: &Survey, def_use: &DefUse, counters: &[Counter]) -> Option<Plan> {
        counters.iter().enumerate().find_map(|(index, counter)| {
            let test = counter.test?;
            let candidates = counters.iter().enumerate().filter(|(other, follower)| {
                let is_read = survey.reads[follower.phi] + survey.reads[follower.next] > 2;
                *other != index && is_read
            });
            let endings = candidates.filter_map(|(at, other)| {
                Some((at, ending(counter, other.ty, other.constant_step()?)?))
            });
            let (follower, ending) = endings.min_by_key(|&(at, _)| {
                (
                    counters[at].ty == Type::I32,
                    counters[at].constant_step().map(i64::abs),
                )
            })?;
            let is_simple = match ending {
                Ending::Meets => true,
                Ending::Bounded(bound) => bound.is_guarded && test.step.abs() == 1,
            };
            let lag = if test.subject == counter.phi {
                test.step
            } else {
                0
            };
            let meets = is_simple
                && !matches!(ending, Ending::Bounded(bound) if bound.reach != lag - test.step);
            let is_final = |read: &&Use| meets && follows_exit(survey, test, **read);
            let finals = def_use.uses(test.subject).iter().filter(is_final);
            let final_reads: Vec<_> = finals
                .map(|read| (read.site.inst(survey.function), read.position as usize))
                .collect();
            only_counts(survey, counter, final_reads.len()).then_some(Plan {
                counter: index,
                follower,
                ending,
                final_reads,
            })
        })
    }

    fn apply(self, survey: &mut Survey, circuit: Circuit, counters: &[Counter]) {
        let counter = &counters[self.counter];
        let follower = &counters[self.follower];
        let (Some(test), Some(stride)) = (counter.test, follower.constant_step()) else {
            return;
        };
        let sign = if let Ending::Bounded(bound) = self.ending {
            bound.sign
        } else {
            Sign::Signed
        };
        let wide = |operand: Operand| Sum::of(operand, counter.ty, sign);
        let last = match self.ending {
            Ending::Meets => wide(test.limit).displaced(if test.subject == counter.phi {
                0
            } else {
                -test.step
            }),
            Ending::Bounded(bound) => last_value(survey, circuit, counter, test, bound, stride),
        };
        let follower_at = |value: Sum, extra: i64| {
            let progress = value
                .minus(&wide(counter.start))
                .scaled(stride / test.step)
                .displaced(extra);
            match follower.ty {
                Type::Ptr => progress.added_to(Some(follower.start), Type::Ptr),
                ty => progress.plus(&Sum::of(follower.start, ty, sign)).expr(ty),
            }
        };
        survey.claim(
            circuit,
            Cond::Eq,
            old(follower.phi),
            follower_at(wide(counter.phi.into()), 0),
        );
        let (subject, extra) = if has_stepped(survey, follower, test) {
            (follower.next, stride)
        } else {
            (follower.phi, 0)
        };
        let end = survey.compute(circuit.preheader, &follower_at(last, extra));
        survey.replace_test(test.stay, Cond::Ne, [subject.into(), end]);
        for (inst, position) in self.final_reads {
            survey.function.pool.args_mut(&inst)[position] = test.limit;
        }
    }
}

/// Whether nothing reads the counter but its own step, its test, and this many others.
pub(super) fn only_counts(survey: &Survey, counter: &Counter, others: usize) -> bool {
    let Some(test) = counter.test else {
        return false;
    };
    let condition = survey
        .function
        .args(&edit::terminator(survey.function, test.stay.block))[0];
    let is_private = condition
        .as_var()
        .is_some_and(|var| var == test.subject || survey.reads[var] == 1);
    is_private
        && counter.links == 1
        && (survey.reads[counter.phi] + survey.reads[counter.next]) as usize == 3 + others
}

fn follows_exit(survey: &Survey, test: Test, read: Use) -> bool {
    let inst = read.site.inst(survey.function);
    let shape = survey.shape;
    let from = (inst.op == Op::Phi)
        .then(|| survey.function.args(&inst)[read.position as usize - 1].as_block())
        .flatten();
    let block = from.unwrap_or(read.site.block);
    let is_dominated = shape.cfg.predecessors(test.stay.exit).len() == 1
        && shape.dominators.dominates(test.stay.exit, block);
    is_dominated || (from, read.site.block) == (Some(test.stay.block), test.stay.exit)
}

fn has_stepped(survey: &Survey, counter: &Counter, test: Test) -> bool {
    survey
        .home(counter.next.into())
        .is_some_and(|home| survey.shape.dominators.dominates(home, test.stay.block))
}

/// The phi's value in the last round, extended. Claims that it is never passed.
fn last_value(
    survey: &mut Survey,
    circuit: Circuit,
    counter: &Counter,
    test: Test,
    bound: Bound,
    stride: i64,
) -> Sum {
    let [phi, start, limit] = [counter.phi.into(), counter.start, test.limit]
        .map(|it| Sum::of(it, counter.ty, bound.sign));
    let direction = test.step.signum();
    let size = test.step.abs();
    let int = |value| Operand::int(Type::I64, value);
    if size > 1 || !bound.is_guarded || (counter.ty == Type::I64 && stride.abs() != 1) {
        counter.claim_start(survey, circuit, bound.sign);
    }
    let furthest = limit.displaced(bound.reach);
    if size == 1 && bound.is_guarded {
        counter.claim_limit(survey, circuit);
        return furthest;
    }
    let last = constant_last(counter, test, bound)
        .map(Sum::constant)
        .unwrap_or_else(|| {
            let mut distance = survey.compute(
                circuit.preheader,
                &furthest.minus(&start).scaled(direction).expr(Type::I64),
            );
            if !bound.is_guarded {
                let sign = binary(BinaryOp::AShr, new(distance), new(int(63)));
                let clamped = binary(
                    BinaryOp::And,
                    new(distance),
                    binary(BinaryOp::Xor, sign, new(int(-1))),
                );
                distance = survey.compute(circuit.preheader, &clamped);
            }
            if size > 1 {
                distance = survey.compute(
                    circuit.preheader,
                    &binary(BinaryOp::And, new(distance), new(int(-size))),
                );
            }
            start.plus(&Sum::of_new(distance).scaled(direction))
        });
    let cond = if counter.ty == Type::I64 {
        order(bound.sign, true)
    } else {
        Cond::Sle
    };
    claim_order(
        survey,
        circuit,
        cond,
        test.step,
        [phi.expr(Type::I64), last.expr(Type::I64)],
    );
    if size > 1 {
        let ty = if size.count_ones() == 1 {
            Type::I64
        } else {
            counter.ty
        };
        let remaining = last.minus(&phi).scaled(direction).expr(ty);
        let excess = binary(BinaryOp::URem, remaining, new(Operand::int(ty, size)));
        survey.claim(circuit, Cond::Eq, excess, new(Operand::int(ty, 0)));
    }
    last
}

/// A test of the value before the step, as in `while (n--)`, would keep both values in registers.
fn test_next_value(survey: &mut Survey, circuit: Circuit, counter: &Counter) {
    let Some(test) = counter
        .test
        .filter(|&test| test.subject == counter.phi && has_stepped(survey, counter, test))
    else {
        return;
    };
    let meets_limit = test
        .bound
        .is_some_and(|bound| bound.is_guarded && bound.reach == 0 && test.step.abs() == 1);
    let can_move = |limits: Interval| {
        limits
            .displaced(test.step.into())
            .fits(counter.ty, Sign::Signed)
    };
    let cond = match test.bound {
        _ if counter.ty == Type::Ptr => return,
        _ if test.is_inequality => Cond::Ne,
        Some(Bound {
            sign: Sign::Signed,
            reach,
            limits,
            ..
        }) if counter.is_strict && can_move(limits) => order(Sign::Signed, reach == test.step),
        _ if meets_limit => {
            counter.claim_limit(survey, circuit);
            Cond::Ne
        }
        _ => return,
    };
    let moved = Sum::of(test.limit, counter.ty, Sign::Signed)
        .displaced(test.step)
        .expr(counter.ty);
    let next = counter.next.into();
    let limit = survey.compute(circuit.preheader, &moved);
    survey.replace_test(
        test.stay,
        cond,
        if test.step > 0 || cond == Cond::Ne {
            [next, limit]
        } else {
            [limit, next]
        },
    );
}
