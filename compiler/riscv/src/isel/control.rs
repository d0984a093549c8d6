//! Comparisons, and the branches and selects that they fuse with.

use super::{Selector, ZERO, class, int, is_immediate};
use vouch_ir::{Cond, Op, Operand, RvCond, RvOp, Type, Var};

/// A comparison of two whole registers. Constants are not yet in registers.
#[derive(Clone, Copy)]
pub struct Condition {
    cond: RvCond,
    a: Operand,
    b: Operand,
}

impl Condition {
    /// The condition, as a comparison with zero if that says the same, since zero needs no
    /// register.
    pub fn new(cond: RvCond, a: Operand, b: Operand) -> Condition {
        use RvCond::*;
        let (cond, a, b) = match (cond, a.as_signed(), b.as_signed()) {
            (Beq | Bne, Some(_), None) => (cond, b, a),
            (Blt, _, Some(1)) => (Bge, ZERO, a),
            (Bge, _, Some(1)) => (Blt, ZERO, a),
            (Blt, Some(-1), _) => (Bge, b, ZERO),
            (Bge, Some(-1), _) => (Blt, b, ZERO),
            (Bltu, _, Some(1)) => (Beq, a, ZERO),
            (Bgeu, _, Some(1)) => (Bne, a, ZERO),
            _ => (cond, a, b),
        };
        Condition { cond, a, b }
    }

    fn inverse(self) -> Condition {
        Condition {
            cond: self.cond.inverse(),
            ..self
        }
    }
}

impl Selector<'_> {
    pub(super) fn compare(&mut self, cond: Cond, result: Var, a: Operand, b: Operand) {
        let test = if cond.is_float() {
            self.float_test(cond, a, b)
        } else {
            self.integer_test(cond, a, b)
        };
        self.define_test(result, test);
    }

    fn define_test(&mut self, result: Var, test: Condition) {
        let value = self.outcome(test);
        self.define(result, value);
        if self.low(result.into()) == result.into() {
            self.tests.insert(result, test);
        }
    }

    /// Defines the result as the opposite of `value`, if that is a comparison's outcome.
    pub(super) fn negate_test(&mut self, result: Var, value: Operand) -> bool {
        self.test_behind(value)
            .map(|test| self.define_test(result, test.inverse()))
            .is_some()
    }

    fn test_behind(&self, value: Operand) -> Option<Condition> {
        self.tests.get(&value.as_var()?).copied()
    }

    fn integer_test(&mut self, cond: Cond, a: Operand, b: Operand) -> Condition {
        // Either extension keeps equality and unsigned order.
        let free = |signed| {
            u8::from(self.extends_freely(a, signed)) + u8::from(self.extends_freely(b, signed))
        };
        let by_default = self.source.ty(a) == Type::I32;
        let signed = matches!(cond, Cond::Slt | Cond::Sle)
            || (free(true), by_default) > (free(false), false);
        let a = self.extended(a, signed);
        let b = self.extended(b, signed);
        let test = match cond {
            Cond::Eq => Condition::new(RvCond::Beq, a, b),
            Cond::Ne => Condition::new(RvCond::Bne, a, b),
            Cond::Slt => Condition::new(RvCond::Blt, a, b),
            Cond::Sle => Condition::new(RvCond::Bge, b, a),
            Cond::Ult => Condition::new(RvCond::Bltu, a, b),
            _ => Condition::new(RvCond::Bgeu, b, a),
        };
        match (test.cond, self.test_behind(test.a), test.b) {
            (RvCond::Bne, Some(inner), ZERO) => inner,
            (RvCond::Beq, Some(inner), ZERO) => inner.inverse(),
            _ => test,
        }
    }

    fn is_not_zero(&mut self, condition: Operand) -> Condition {
        self.integer_test(
            Cond::Ne,
            condition,
            Operand::Const(self.source.ty(condition), 0),
        )
    }

    /// 1 if the test holds, else 0.
    fn outcome(&mut self, test: Condition) -> Operand {
        let Condition { cond, a, b } = test;
        let less = if matches!(cond, RvCond::Blt | RvCond::Bge) {
            RvOp::Slt
        } else {
            RvOp::Sltu
        };
        match (cond, a.as_signed()) {
            (RvCond::Beq | RvCond::Bne, _) => {
                let difference = if b == ZERO {
                    a
                } else {
                    self.rv(RvOp::Xor, a, b)
                };
                match cond {
                    RvCond::Beq => self.rv(RvOp::Sltu, difference, int(1)),
                    _ if self.known_of(difference).zero <= 1 => difference,
                    _ => self.rv(RvOp::Sltu, ZERO, difference),
                }
            }
            (RvCond::Blt | RvCond::Bltu, _) => self.rv(less, a, b),
            (_, Some(bound)) if bound != -1 && is_immediate(bound.saturating_add(1)) => {
                self.rv(less, b, int(bound + 1))
            }
            _ => {
                if let Some(bound) = b
                    .as_signed()
                    .filter(|&bound| bound != i64::MIN && !is_immediate(bound))
                {
                    return self.rv(less, int(bound - 1), a);
                }
                let opposite = self.rv(less, a, b);
                self.rv(RvOp::Xor, opposite, int(1))
            }
        }
    }

    pub(super) fn branch(&mut self, condition: Operand, if_true: Operand, if_false: Operand) {
        let test = self.is_not_zero(condition);
        self.branch_on(test, if_true, if_false);
    }

    pub(super) fn branch_on(&mut self, test: Condition, if_true: Operand, if_false: Operand) {
        if if_true == if_false {
            return self.push(Op::Jump, &[], &[if_true]);
        }
        let a = self.register(test.a);
        let b = self.register(test.b);
        self.push(Op::RvBranch(test.cond), &[], &[a, b, if_true, if_false]);
    }

    pub(super) fn select(&mut self, result: Var, condition: Operand, a: Operand, b: Operand) {
        if let Some(value) = self.extremum(condition, [a, b]) {
            return self.define(result, value);
        }
        let test = self.is_not_zero(condition);
        if let Some(value) = self.select_by_arithmetic(test, a, b) {
            return self.define(result, value);
        }
        // RV64GC has no conditional move, and a branch over a move is shorter than masking.
        let if_true = self.phi_values(result, a);
        let if_false = self.phi_values(result, b);
        let head = self.current;
        let side = self.new_block();
        let join = self.new_block();
        self.branch_on(test, join.into(), side.into());
        self.enter(side);
        self.push(Op::Jump, &[], &[join.into()]);
        self.enter(join);
        for ((phi, if_true), if_false) in self
            .phi_results(result)
            .into_iter()
            .zip(if_true)
            .zip(if_false)
        {
            self.push(
                Op::Phi,
                &[phi],
                &[head.into(), if_true, side.into(), if_false],
            );
        }
    }

    /// A select between constants that differ by a power of two.
    fn select_by_arithmetic(&mut self, test: Condition, a: Operand, b: Operand) -> Option<Operand> {
        let ty = self.source.ty(a);
        if class(ty) != Type::I64 || ty == Type::F128 {
            return None;
        }
        let a = self.constant(a)?;
        let b = self.constant(b)?;
        if (a, b) == (-1, 0) {
            let outcome = self.outcome(test);
            return Some(self.negated(outcome));
        }
        let ways = [(test, a, b), (test.inverse(), b, a)];
        let (test, step, base) = ways.into_iter().find_map(|(test, a, b)| {
            let step = a
                .checked_sub(b)
                .filter(|&step| step > 0 && step.count_ones() == 1)?;
            (b == 0 || (step == 1 && is_immediate(b))).then_some((test, step, b))
        })?;
        let outcome = self.outcome(test);
        let (add, shift) = if ty == Type::I32 {
            (RvOp::Addw, RvOp::Sllw)
        } else {
            (RvOp::Add, RvOp::Sll)
        };
        Some(match (step, base) {
            (1, 0) => outcome,
            (1, _) => self.rv(add, outcome, int(base)),
            _ => self.rv(shift, outcome, int(step.ilog2().into())),
        })
    }
}
