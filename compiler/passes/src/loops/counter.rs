//! Counters, which are the phis of a loop that change by the same amount each round, and the tests that stop them.

use super::entry::{Entry, Interval, Stay, constant, order, stays};
use super::sum::{Sign, Sum, old};
use super::survey::{Circuit, Survey};
use vouch_ir::*;

/// How many additions may lead from a phi to its next value.
const MOST_LINKS: usize = 8;
/// A loop's other counters are taken for ordinary variables.
const MOST_COUNTERS: usize = 16;

pub struct Counter {
    pub phi: Var,
    /// `i32`, `i64` or `ptr`.
    pub ty: Type,
    pub start: Operand,
    /// What the back edge brings, after this many additions.
    pub next: Var,
    pub links: usize,
    pub step: Sum,
    /// None of those may overflow.
    pub is_strict: bool,
    pub test: Option<Test>,
}

/// A branch in every round that leaves the loop unless a counter is short of an invariant limit.
#[derive(Clone, Copy)]
pub struct Test {
    pub stay: Stay,
    /// The counter's phi or its next value.
    pub subject: Var,
    pub limit: Operand,
    /// The counter's, which is constant.
    pub step: i64,
    /// The loop goes on just while the two differ.
    pub is_inequality: bool,
    /// It goes on just while they are in order.
    pub bound: Option<Bound>,
}

#[derive(Clone, Copy)]
pub struct Bound {
    pub sign: Sign,
    /// A round after the first starts with the phi no further on than the limit plus this.
    pub reach: i64,
    /// So does the first.
    pub is_guarded: bool,
    pub starts: Interval,
    pub limits: Interval,
    /// The test sees to it that the counter does not wrap.
    pub prevents_wrapping: bool,
}

pub fn counters(survey: &Survey, circuit: Circuit) -> Vec<Counter> {
    let phis = survey.function.phis(circuit.header).iter();
    let mut counters: Vec<Counter> = phis
        .filter_map(|phi| Counter::of(survey, circuit, phi))
        .take(MOST_COUNTERS)
        .collect();
    for stay in stays(survey, circuit) {
        let (cond, a, b) = stay.fact;
        for counter in &mut counters {
            let is_subject =
                |operand: Operand| operand == counter.phi.into() || operand == counter.next.into();
            let (subject, limit) = if is_subject(a) { (a, b) } else { (b, a) };
            if let (Operand::Var(var), Some(step)) = (subject, counter.constant_step())
                && is_subject(subject)
                && survey.is_invariant(circuit, limit)
            {
                let test = Test {
                    stay,
                    subject: var,
                    limit,
                    step,
                    is_inequality: cond == Cond::Ne,
                    bound: None,
                };
                let bound = counter.bound(&Entry::new(survey, circuit), &test, cond, subject == a);
                counter.test = Some(Test { bound, ..test })
                    .filter(|_| test.is_inequality || bound.is_some())
                    .or(counter.test);
            }
        }
    }
    counters
}

/// It moves, and no product with a 32-bit distance overflows.
pub fn is_small_step(step: i64) -> bool {
    (1..1 << 24).contains(&step.unsigned_abs())
}

impl Counter {
    fn of(survey: &Survey, circuit: Circuit, inst: &Inst) -> Option<Counter> {
        let phi = survey.function.results(inst)[0];
        let ty = Some(survey.function.vars[phi].ty)
            .filter(|ty| matches!(ty, Type::I32 | Type::I64 | Type::Ptr))?;
        let (start, Operand::Var(next)) = survey.inputs(circuit, phi.into())? else {
            return None;
        };
        let mut value = Operand::from(next);
        let mut step = Sum::default();
        let mut is_strict = true;
        for links in 1..=MOST_LINKS {
            let is_invariant = |operand| survey.is_invariant(circuit, operand);
            let (earlier, amount, scale, strict) = match survey.definition(value)? {
                (
                    Op::Binary {
                        op: BinaryOp::Add,
                        strict,
                    },
                    &[a, b],
                ) if is_invariant(a) => (b, a, 1, strict),
                (
                    Op::Binary {
                        op: BinaryOp::Add,
                        strict,
                    },
                    &[a, b],
                ) => (a, b, 1, strict),
                (
                    Op::Binary {
                        op: BinaryOp::Sub,
                        strict,
                    },
                    &[a, b],
                ) => (a, b, -1, strict),
                (Op::PtrAdd, &[a, b]) => (a, b, 1, false),
                _ => return None,
            };
            if !is_invariant(amount) {
                return None;
            }
            step = step.plus(&Sum::of(amount, survey.type_of(amount), Sign::Signed).scaled(scale));
            value = earlier;
            is_strict = is_strict && strict;
            if value == phi.into() {
                return Some(Counter {
                    phi,
                    ty,
                    start,
                    next,
                    links,
                    step,
                    is_strict,
                    test: None,
                });
            }
        }
        None
    }

    pub fn constant_step(&self) -> Option<i64> {
        self.step.as_constant().filter(|&step| is_small_step(step))
    }

    fn bound(&self, entry: &Entry, test: &Test, cond: Cond, is_on_left: bool) -> Option<Bound> {
        let step = test.step;
        let direction = test.step.signum();
        let lag = if test.subject == self.phi { step } else { 0 };
        let (sign, is_inclusive) = match cond {
            _ if self.ty == Type::Ptr => return None,
            Cond::Ne if step.abs() == 1 => (
                if self.is_strict {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                },
                false,
            ),
            _ if is_on_left != (step > 0) => return None,
            Cond::Slt | Cond::Sle => (Sign::Signed, cond == Cond::Sle),
            Cond::Ult | Cond::Ule => (Sign::Unsigned, cond == Cond::Ule),
            _ => return None,
        };
        let reach = lag - if is_inclusive { 0 } else { direction };
        let (lower, upper) = if step > 0 {
            (self.start, test.limit)
        } else {
            (test.limit, self.start)
        };
        let is_guarded = entry.is_below(lower, (-reach * direction).into(), upper, sign);
        // Only a counter that starts short of its limit must meet it before it passes it.
        if cond == Cond::Ne && !is_guarded {
            return None;
        }
        let starts = entry.interval(self.start, sign);
        let limits = entry.interval(test.limit, sign);
        let furthest = limits.end(step) + i128::from(reach + step - lag);
        let prevents_wrapping =
            is_guarded && Interval::between(furthest, furthest).fits(self.ty, sign);
        Some(Bound {
            sign,
            reach,
            is_guarded,
            starts,
            limits,
            prevents_wrapping,
        })
    }

    pub fn never_wraps(&self, sign: Sign) -> bool {
        let bound = self.test.and_then(|test| test.bound);
        (self.is_strict && sign == Sign::Signed)
            || bound.is_some_and(|it| it.prevents_wrapping && it.sign == sign)
    }

    /// A way to read it in which it never wraps.
    pub fn sign(&self) -> Option<Sign> {
        [Sign::Signed, Sign::Unsigned]
            .into_iter()
            .find(|&sign| self.never_wraps(sign))
    }

    /// The bound of its test, if that holds at the start of every round.
    fn invariant_bound(&self) -> Option<(Test, Bound)> {
        let test = self.test?;
        let bound = self.test?.bound?;
        (bound.is_guarded && self.never_wraps(bound.sign)).then_some((test, bound))
    }

    /// What the phi may hold, read by [`Counter::sign`]. It rests on the claims of the next two functions.
    pub fn interval(&self) -> Option<Interval> {
        let sign = self.sign()?;
        let step = self.constant_step()?;
        let all = Interval::of_type(self.ty, sign);
        let (first, last) = match self
            .invariant_bound()
            .filter(|(_, bound)| bound.sign == sign)
        {
            Some((_, bound)) => (
                bound.starts.end(-step),
                bound.limits.end(step) + i128::from(bound.reach),
            ),
            None => (
                constant(self.start, sign).unwrap_or(all.end(-step)),
                all.end(step),
            ),
        };
        Some(Interval::between(first, last.clamp(all.low, all.high)))
    }

    /// Claims that it never falls behind its start.
    pub fn claim_start(&self, survey: &mut Survey, circuit: Circuit, sign: Sign) {
        if let Some(step) = self.constant_step() {
            claim_order(
                survey,
                circuit,
                order(sign, true),
                step,
                [old(self.start), old(self.phi)],
            );
        }
    }

    /// Claims that it never passes its limit.
    pub fn claim_limit(&self, survey: &mut Survey, circuit: Circuit) {
        let Some((Test { limit, step, .. }, Bound { sign, reach, .. })) = self.invariant_bound()
        else {
            return;
        };
        if reach * step <= 0 {
            claim_order(
                survey,
                circuit,
                order(sign, reach == 0),
                step,
                [old(self.phi), old(limit)],
            );
        } else if self.ty == Type::I32 {
            let [phi, limit] =
                [self.phi.into(), limit].map(|operand| Sum::of(operand, self.ty, sign));
            claim_order(
                survey,
                circuit,
                Cond::Sle,
                step,
                [phi, limit.displaced(reach)].map(|sum| sum.expr(Type::I64)),
            );
        }
    }
}

/// Claims that a counter with this step comes to the first value before the second.
pub fn claim_order(
    survey: &mut Survey,
    circuit: Circuit,
    cond: Cond,
    step: i64,
    [earlier, later]: [Expr; 2],
) {
    let (left, right) = if step > 0 {
        (earlier, later)
    } else {
        (later, earlier)
    };
    survey.claim(circuit, cond, left, right);
}
