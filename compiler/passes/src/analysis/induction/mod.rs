//! Basic induction variables, and the bounds that a loop's exit tests put on them.
//!
//! ```text
//! entry:  jump header
//! header: phi = phi entry, start, latch, next
//!         ...
//! latch:  next = add phi, step
//!         branch next < limit, header, exit
//! ```
//!
//! Here every iteration after the first starts with `phi <= limit - 1`, because it has passed the
//! test. If the branches on the way to the loop show that `start < limit`, so does the first, and
//! the bound is a loop invariant. If the greatest possible limit then leaves room for one more
//! step, the variable cannot wrap. A test of `phi` in place of `next`, or with `<=`, changes only
//! the constant, which is [`Bound::reach`].
//!
//! The function is in SSA form. None of this is trusted: a pass that relies on a bound claims it at
//! the header, and the validator proves it by induction. The terms are those of Aho, Sethi and
//! Ullman, "Compilers: Principles, Techniques, and Tools" (1986), chapter 10.
mod entry;
mod polynomial;
mod view;

use super::claim::{compare, old};
use super::{Comparison, Range, Sign};
use vouch_ir::{BinaryOp, Cond, Expr, Op, Operand, Type, Var};

pub use entry::EntryFacts;
pub use polynomial::Polynomial;
pub use view::{ExitBranch, LoopView};

/// How many additions may lead from a phi to its next value.
const MAX_ADDITIONS: usize = 8;
/// Any more in one loop are treated as ordinary variables.
const MAX_VARIABLES: usize = 16;

/// A basic induction variable: a phi of a loop's header that changes by the same loop-invariant
/// amount in every iteration.
pub struct InductionVariable {
    pub phi: Var,
    /// `i32`, `i64` or `ptr`.
    pub ty: Type,
    /// Its value in the first iteration.
    pub start: Operand,
    /// Its value for the next iteration, which the back edge brings.
    pub next: Var,
    /// How many instructions lead from `phi` to `next`.
    pub additions: usize,
    /// `next - phi`.
    pub step: Polynomial,
    /// All those additions are strict, so signed overflow would be undefined.
    pub is_strict: bool,
    /// The last exit branch that compares it with a limit.
    pub test: Option<ExitTest>,
}

/// An exit branch that compares an induction variable with a loop-invariant limit.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub branch: ExitBranch,
    /// What is compared: the variable's `phi` or its `next`.
    pub subject: Var,
    pub limit: Operand,
    /// The variable's step, which is a constant.
    pub step: i64,
    /// The loop goes on while `subject != limit`.
    pub is_inequality: bool,
    /// What follows if the loop goes on only while the subject has not passed the limit.
    pub bound: Option<Bound>,
}

/// How far an exit test lets an induction variable go.
#[derive(Clone, Copy)]
pub struct Bound {
    /// The order in which the bound holds.
    pub sign: Sign,
    /// In every iteration but the first, `phi <= limit + reach`; or `>=` if the step is negative.
    pub reach: i64,
    /// That is also known to hold in the first iteration.
    pub is_guarded: bool,
    /// The value that the start may have which is furthest from the limit.
    pub earliest_start: i128,
    /// The value that the limit may have which is furthest in the direction of the step.
    pub furthest_limit: i128,
    /// The loop ends before the variable could wrap, even if its additions are not strict.
    pub prevents_wrapping: bool,
}

impl ExitTest {
    /// By how much the subject is behind `next`: the step if it is the phi, and otherwise 0.
    pub fn lag(&self, variable: &InductionVariable) -> i64 {
        if self.subject == variable.phi {
            self.step
        } else {
            0
        }
    }
}

impl Bound {
    /// The greatest distance that there may be from the start to the limit.
    pub fn max_distance(&self) -> i128 {
        (self.furthest_limit - self.earliest_start).abs()
    }
}

/// Whether the step is not zero, and is so small that no product with a 32-bit distance overflows.
pub fn is_small_step(step: i64) -> bool {
    (1..1 << 24).contains(&step.unsigned_abs())
}

/// The claim that a variable with this step comes to `earlier` before `later`, in the order `cond`.
pub fn in_order(cond: Cond, step: i64, earlier: Expr, later: Expr) -> Expr {
    if step > 0 {
        compare(cond, earlier, later)
    } else {
        compare(cond, later, earlier)
    }
}

impl InductionVariable {
    /// The loop's induction variables, in the order of their phis.
    pub fn find(view: LoopView) -> Vec<InductionVariable> {
        Self::find_assuming(view, |limit| view.is_invariant(limit))
    }

    /// As [`InductionVariable::find`], where the caller says which limits count as invariant.
    pub fn find_assuming(
        view: LoopView,
        is_invariant: impl Fn(Operand) -> bool,
    ) -> Vec<InductionVariable> {
        let phis = view.function.phis(view.shape.header).iter();
        let mut variables: Vec<InductionVariable> = phis
            .filter_map(|phi| InductionVariable::of_phi(view, view.function.results(phi)[0]))
            .take(MAX_VARIABLES)
            .collect();
        for branch in view.exit_branches() {
            for variable in &mut variables {
                variable.test = variable
                    .test_at(view, branch, &is_invariant)
                    .or(variable.test);
            }
        }
        variables
    }

    /// Follows the additions back from the value on the back edge, until they lead to the phi.
    fn of_phi(view: LoopView, phi: Var) -> Option<InductionVariable> {
        use BinaryOp::{Add, Sub};
        let ty = view.function.vars[phi].ty;
        if !matches!(ty, Type::I32 | Type::I64 | Type::Ptr) {
            return None;
        }
        let [start, Operand::Var(next)] = view.header_inputs(phi.into())? else {
            return None;
        };
        let mut value = Operand::from(next);
        let mut step = Polynomial::default();
        let mut is_strict = true;
        for additions in 1..=MAX_ADDITIONS {
            let (op, &[a, b]) = view.definition(value)? else {
                return None;
            };
            let (earlier, amount, scale) = match op {
                Op::Binary { op: Add, .. } if view.is_invariant(a) => (b, a, 1),
                Op::Binary { op: Add, .. } | Op::PtrAdd => (a, b, 1),
                Op::Binary { op: Sub, .. } => (a, b, -1),
                _ => return None,
            };
            if !view.is_invariant(amount) {
                return None;
            }
            let amount = Polynomial::of(amount, view.type_of(amount), Sign::Signed);
            step = step.plus(&amount.scaled(scale));
            is_strict &= matches!(op, Op::Binary { strict: true, .. });
            value = earlier;
            if value == phi.into() {
                return Some(InductionVariable {
                    phi,
                    ty,
                    start,
                    next,
                    additions,
                    step,
                    is_strict,
                    test: None,
                });
            }
        }
        None
    }

    /// The step, if it is a [small](is_small_step) constant.
    pub fn constant_step(&self) -> Option<i64> {
        self.step.as_constant().filter(|&step| is_small_step(step))
    }

    fn test_at(
        &self,
        view: LoopView,
        branch: ExitBranch,
        is_invariant: impl Fn(Operand) -> bool,
    ) -> Option<ExitTest> {
        let Comparison { cond, left, right } = branch.condition;
        let own = |operand: Operand| {
            operand
                .as_var()
                .filter(|&var| var == self.phi || var == self.next)
        };
        let (subject, limit) = match own(left) {
            Some(subject) => (subject, right),
            None => (own(right)?, left),
        };
        let step = self.constant_step().filter(|_| is_invariant(limit))?;
        let mut test = ExitTest {
            branch,
            subject,
            limit,
            step,
            is_inequality: cond == Cond::Ne,
            bound: None,
        };
        test.bound = self.bound(view, &test);
        (test.is_inequality || test.bound.is_some()).then_some(test)
    }

    fn bound(&self, view: LoopView, test: &ExitTest) -> Option<Bound> {
        let step = test.step;
        let direction = step.signum();
        let Comparison { cond, left, .. } = test.branch.condition;
        let sign = match cond {
            _ if self.ty == Type::Ptr => return None,
            Cond::Ne if step.abs() == 1 && self.is_strict => Sign::Signed,
            Cond::Ne if step.abs() == 1 => Sign::Unsigned,
            // The variable moves away from the limit.
            _ if (left == test.subject.into()) != (step > 0) => return None,
            Cond::Slt | Cond::Sle => Sign::Signed,
            Cond::Ult | Cond::Ule => Sign::Unsigned,
            _ => return None,
        };
        let is_inclusive = cond == sign.order(true);
        let lag = test.lag(self);
        let reach = lag - if is_inclusive { 0 } else { direction };
        let (lower, upper) = if step > 0 {
            (self.start, test.limit)
        } else {
            (test.limit, self.start)
        };
        let facts = EntryFacts::new(view);
        let is_guarded = facts.is_below(lower, (-reach * direction).into(), upper, sign);
        // A variable that starts beyond its limit would only meet it after wrapping.
        if test.is_inequality && !is_guarded {
            return None;
        }
        let furthest_limit = facts.range(test.limit).furthest(sign, step);
        let furthest_subject = furthest_limit + i128::from(reach + step - lag);
        Some(Bound {
            sign,
            reach,
            is_guarded,
            earliest_start: facts.range(self.start).furthest(sign, -step),
            furthest_limit,
            prevents_wrapping: is_guarded && sign.fits(self.ty, furthest_subject),
        })
    }

    /// Whether it never wraps, when it is read with this sign.
    pub fn never_wraps(&self, sign: Sign) -> bool {
        let bound = self.test.and_then(|test| test.bound);
        (self.is_strict && sign == Sign::Signed)
            || bound.is_some_and(|it| it.prevents_wrapping && it.sign == sign)
    }

    /// A sign with which it never wraps.
    pub fn sign(&self) -> Option<Sign> {
        [Sign::Signed, Sign::Unsigned]
            .into_iter()
            .find(|&sign| self.never_wraps(sign))
    }

    /// The bound of its test, if that holds at the start of every iteration.
    fn invariant_bound(&self) -> Option<(ExitTest, Bound)> {
        let test = self.test?;
        let bound = test.bound?;
        (bound.is_guarded && self.never_wraps(bound.sign)).then_some((test, bound))
    }

    /// Two numbers between which the phi always lies, when read with [`InductionVariable::sign`].
    /// A pass that relies on them must make the claims of the next two functions.
    pub fn extremes(&self) -> Option<[i128; 2]> {
        let sign = self.sign()?;
        let step = self.constant_step()?;
        let full = Range::full(self.ty);
        Some(match self.invariant_bound() {
            Some((_, bound)) if bound.sign == sign => {
                let (min, max) = full.bounds(sign);
                let last = bound.furthest_limit + i128::from(bound.reach);
                [bound.earliest_start, last.clamp(min, max)]
            }
            _ => {
                let first = sign.value(self.start).unwrap_or(full.furthest(sign, -step));
                [first, full.furthest(sign, step)]
            }
        })
    }

    /// The claim that the phi never falls behind its start.
    pub fn start_claim(&self, sign: Sign) -> Option<Expr> {
        let step = self.constant_step()?;
        Some(in_order(
            sign.order(true),
            step,
            old(self.start),
            old(self.phi),
        ))
    }

    /// The claim that the phi never passes its bound.
    pub fn limit_claim(&self) -> Option<Expr> {
        let (test, Bound { sign, reach, .. }) = self.invariant_bound()?;
        if reach * test.step <= 0 {
            let cond = sign.order(reach == 0);
            return Some(in_order(cond, test.step, old(self.phi), old(test.limit)));
        }
        // `limit + reach` may overflow, so it can be stated only in a wider type.
        (self.ty == Type::I32).then(|| {
            let phi = Polynomial::of(self.phi.into(), self.ty, sign);
            let last = Polynomial::of(test.limit, self.ty, sign).displaced(reach);
            in_order(
                Cond::Sle,
                test.step,
                phi.expr(Type::I64),
                last.expr(Type::I64),
            )
        })
    }
}
