//! `__int128`, as a pair of words. Division and conversions with floats call libgcc.

use super::arithmetic::opcode_of;
use super::builder::word;
use super::{Lowerer, Repr, Value};
use crate::ast::BinaryOp as Operator;
use crate::tree::{ExprId, ExprKind};
use crate::types::Ty;
use vouch_ir::{BinaryOp, Cond, Op, Operand, Type};

type Halves = (Operand, Operand);

/// By float type, then unsigned before signed.
const TO_FLOAT: [[&str; 2]; 3] = [
    ["__floatuntisf", "__floattisf"],
    ["__floatuntidf", "__floattidf"],
    ["__floatuntitf", "__floattitf"],
];
const FROM_FLOAT: [[&str; 2]; 3] = [
    ["__fixunssfti", "__fixsfti"],
    ["__fixunsdfti", "__fixdfti"],
    ["__fixunstfti", "__fixtfti"],
];

impl Lowerer<'_> {
    pub fn widen(&mut self, low: Operand, signed: bool) -> Value {
        Value::Pair(
            low,
            if signed {
                self.wrapping_by(BinaryOp::AShr, low, 63)
            } else {
                word(0)
            },
        )
    }

    /// A conversion to or from a 128-bit integer.
    pub fn convert_wide(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let from_signed = self.types.is_signed(from);
        let to_signed = self.types.is_signed(to);
        if let Some(float) = self.types.float_kind(to) {
            return self.call_routine(
                TO_FLOAT[float as usize][usize::from(from_signed)],
                to,
                &[(value, from)],
            );
        }
        if let Some(float) = self.types.float_kind(from) {
            return self.call_routine(
                FROM_FLOAT[float as usize][usize::from(to_signed)],
                to,
                &[(value, from)],
            );
        }
        match (value, self.repr(to)) {
            (Value::Pair(low, _), Repr::Scalar(ty)) => {
                Value::Scalar(self.convert_scalar(low, false, ty))
            }
            (Value::Scalar(narrow), _) => {
                let low = self.convert_scalar(narrow, from_signed, Type::I64);
                self.widen(low, from_signed)
            }
            _ => value,
        }
    }

    /// The product of two signed words that were widened for it, which takes two instructions.
    pub fn widening_product(&mut self, left: ExprId, right: ExprId) -> Option<Value> {
        let narrow = |id: ExprId| {
            let ExprKind::Convert(inner) = self.program.exprs[id].kind else {
                return None;
            };
            let wide = self.repr(self.ty(id)) == Repr::Pair(Type::I64);
            let ty = self.ty(inner);
            (wide && self.types.is_signed(ty) && self.types.size(ty) <= 8).then_some(inner)
        };
        let [a, b] = [narrow(left)?, narrow(right)?].map(|id| {
            let value = self.value(id).scalar();
            self.resize(value, Type::I64, true)
        });
        Some(Value::Pair(
            self.wrapping(BinaryOp::Mul, a, b),
            self.wrapping(BinaryOp::SMulHigh, a, b),
        ))
    }

    pub fn wide_arithmetic(&mut self, op: Operator, left: Value, right: Value, ty: Ty) -> Value {
        let op = opcode_of(op, false, self.types.is_signed(ty));
        let mut divide = |routine| self.call_routine(routine, ty, &[(left, ty), (right, ty)]);
        let (low, high) = match op {
            BinaryOp::SDiv => return divide("__divti3"),
            BinaryOp::UDiv => return divide("__udivti3"),
            BinaryOp::SRem => return divide("__modti3"),
            BinaryOp::URem => return divide("__umodti3"),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                let amount = self.shift_amount(right, Type::I64);
                self.shift_wide(op, left.pair(), amount)
            }
            BinaryOp::Add | BinaryOp::Sub => self.add_wide(op, left.pair(), right.pair()),
            BinaryOp::Mul => self.multiply_wide(left.pair(), right.pair()),
            _ => (
                self.wrapping(op, left.pair().0, right.pair().0),
                self.wrapping(op, left.pair().1, right.pair().1),
            ),
        };
        Value::Pair(low, high)
    }

    fn add_wide(&mut self, op: BinaryOp, a: Halves, b: Halves) -> Halves {
        let low = self.wrapping(op, a.0, b.0);
        let carry = self.compare(
            Cond::Ult,
            Type::I64,
            if op == BinaryOp::Add { low } else { a.0 },
            b.0,
        );
        let high = self.wrapping(op, a.1, b.1);
        (low, self.wrapping(op, high, carry))
    }

    fn multiply_wide(&mut self, a: Halves, b: Halves) -> Halves {
        let low = self.wrapping(BinaryOp::Mul, a.0, b.0);
        let mut high = self.wrapping(BinaryOp::UMulHigh, a.0, b.0);
        for (x, y) in [(a.0, b.1), (a.1, b.0)] {
            let cross = self.wrapping(BinaryOp::Mul, x, y);
            high = self.wrapping(BinaryOp::Add, high, cross);
        }
        (low, high)
    }

    /// Bits move out of the *source* half into the *target* half.
    fn shift_wide(&mut self, op: BinaryOp, value: Halves, amount: Operand) -> Halves {
        let left = op == BinaryOp::Shl;
        let (source, target) = if left { value } else { (value.1, value.0) };
        let along = if left { BinaryOp::Shl } else { BinaryOp::LShr };
        let back = if left { BinaryOp::LShr } else { BinaryOp::Shl };
        let vacated = |this: &mut Self| {
            if op == BinaryOp::AShr {
                this.wrapping_by(op, source, 63)
            } else {
                word(0)
            }
        };
        let (source, target) = match amount.as_signed() {
            Some(0) => (source, target),
            Some(by @ 1..64) => {
                let kept = self.wrapping_by(along, target, by);
                let moved = self.wrapping_by(back, source, 64 - by);
                (
                    self.wrapping_by(op, source, by),
                    self.wrapping(BinaryOp::Or, kept, moved),
                )
            }
            Some(by @ 64..128) => (vacated(self), self.wrapping_by(op, source, by - 64)),
            _ => {
                // Shifts take their amount modulo 64, so go back by 1 and then by 63 less the
                // amount.
                let rest = self.wrapping_by(BinaryOp::Xor, amount, 63);
                let moved = self.wrapping_by(back, source, 1);
                let moved = self.wrapping(back, moved, rest);
                let kept = self.wrapping(along, target, amount);
                let shifted = self.wrapping(op, source, amount);
                let joined = self.wrapping(BinaryOp::Or, kept, moved);
                let far = self.wrapping_by(BinaryOp::And, amount, 64);
                let vacated = vacated(self);
                let mut select =
                    |if_far, if_near| self.compute(Op::Select, Type::I64, &[far, if_far, if_near]);
                (select(vacated, shifted), select(shifted, joined))
            }
        };
        if left {
            (source, target)
        } else {
            (target, source)
        }
    }

    pub fn compare_wide(&mut self, cond: Cond, result: Type, a: Halves, b: Halves) -> Operand {
        if matches!(cond, Cond::Eq | Cond::Ne) {
            let low = self.wrapping(BinaryOp::Xor, a.0, b.0);
            let high = self.wrapping(BinaryOp::Xor, a.1, b.1);
            let difference = self.wrapping(BinaryOp::Or, low, high);
            return self.compare(cond, result, difference, word(0));
        }
        let low_cond = if matches!(cond, Cond::Slt | Cond::Ult) {
            Cond::Ult
        } else {
            Cond::Ule
        };
        let tied = self.compare(Cond::Eq, result, a.1, b.1);
        let by_low = self.compare(low_cond, result, a.0, b.0);
        let by_high = self.compare(cond, result, a.1, b.1);
        self.compute(Op::Select, result, &[tied, by_low, by_high])
    }
}
