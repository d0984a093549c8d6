//! The rewrites that the table cannot state, because they span types or keep `strict`.

use super::matcher::is_commutative;
use super::{Folder, Operation};
use std::cmp::Ordering;
use vouch_ir::*;

impl Folder<'_> {
    /// One step towards the simplest form of an operation whose result has type `ty`.
    pub(super) fn simplify(&self, operation: &Operation, ty: Type) -> Option<Operation> {
        match (operation.op, &operation.args[..]) {
            (op, &[left, right]) if is_commutative(op) && rank(left) > rank(right) => {
                Some(Operation::new(op, &[right, left]))
            }
            (op @ (Op::Binary { .. } | Op::Compare(_)), &[left, right]) => (self.apply_rules(operation, ty))
                .or_else(|| subtraction_as_addition(op, ty, left, right))
                .or_else(|| self.test_of_comparison(op, left, right)),
            (Op::Unary { op, .. }, &[arg]) => self.conversion_chain(op, ty, arg),
            (Op::Select, &[test, yes, no]) => self.select(ty, test, yes, no),
            (Op::PtrAdd, &[pointer, Operand::Const(_, offset)]) => self.constant_offset(pointer, offset),
            _ => None,
        }
    }

    /// A comparison gives 0 or 1, so a test of it is that comparison or its opposite.
    fn test_of_comparison(&self, op: Op, left: Operand, right: Operand) -> Option<Operation> {
        let (Op::Compare(cond), &[a, b]) = self.definition(left)? else { return None };
        match (op, right.as_signed()?) {
            (Op::Compare(Cond::Ne), 0) | (Op::Compare(Cond::Eq) | Op::Binary { op: BinaryOp::And, .. }, 1) => {
                Some(Operation::new(Op::Compare(cond), &[a, b]))
            }
            (Op::Compare(Cond::Eq), 0) | (Op::Compare(Cond::Ne) | Op::Binary { op: BinaryOp::Xor, .. }, 1) => {
                opposite(cond, a, b)
            }
            _ => None,
        }
    }

    fn conversion_chain(&self, outer: UnaryOp, to: Type, arg: Operand) -> Option<Operation> {
        use UnaryOp::*;
        let (inner, source) = match (outer, self.definition(arg)?) {
            (Trunc | Sext | Zext, (op @ Op::Compare(_), args)) => return Some(Operation::new(op, args)),
            (LowHalf, (Op::JoinF128, &[half, _])) | (HighHalf, (Op::JoinF128, &[_, half])) => {
                return Some(Operation::copy(half));
            }
            (_, (Op::Unary { op, .. }, &[source])) => (op, source),
            _ => return None,
        };
        // A pointer that has been an integer may reach other objects, so that round trip stays.
        let op = match (outer, inner) {
            (Bitcast, Bitcast) | (FNeg, FNeg) | (PtrToInt, IntToPtr) => return Some(Operation::copy(source)),
            (Trunc, Trunc) | (Sext, Sext) | (Sext | Zext, Zext) => inner,
            (FAbs, FAbs | FNeg) => FAbs,
            (Trunc, Sext | Zext) => match to.bits().cmp(&self.type_of(source).bits()) {
                Ordering::Less => Trunc,
                Ordering::Equal => return Some(Operation::copy(source)),
                Ordering::Greater => inner,
            },
            _ => return None,
        };
        Some(Operation::new(Op::Unary { op, strict: false }, &[source]))
    }

    fn select(&self, ty: Type, test: Operand, yes: Operand, no: Operand) -> Option<Operation> {
        let against_zero = |cond| Operation::new(Op::Compare(cond), &[test, Operand::Const(self.type_of(test), 0)]);
        match (self.evaluator.truth(test), yes.as_signed(), no.as_signed()) {
            (Some(holds), ..) => Some(Operation::copy(if holds { yes } else { no })),
            _ if yes == no => Some(Operation::copy(yes)),
            (_, Some(1), Some(0)) if ty.is_int() => Some(against_zero(Cond::Ne)),
            (_, Some(0), Some(1)) if ty.is_int() => Some(against_zero(Cond::Eq)),
            _ => self.simpler_choice(test, &[yes, no]).map(|args| Operation::new(Op::Select, &args)),
        }
    }

    /// The arguments of a branch or select that tests `x` itself, where `test` compares `x` with zero.
    pub(super) fn simpler_choice(&self, test: Operand, arms: &[Operand]) -> Option<[Operand; 3]> {
        match self.definition(test)? {
            (Op::Compare(Cond::Ne), &[value, Operand::Const(_, 0)]) => Some([value, arms[0], arms[1]]),
            (Op::Compare(Cond::Eq), &[value, Operand::Const(_, 0)]) => Some([value, arms[1], arms[0]]),
            _ => None,
        }
    }

    fn constant_offset(&self, pointer: Operand, offset: u64) -> Option<Operation> {
        if offset == 0 {
            return Some(Operation::copy(pointer));
        }
        let (Op::PtrAdd, &[base, Operand::Const(ty, earlier)]) = self.definition(pointer)? else { return None };
        Some(Operation::new(Op::PtrAdd, &[base, Operand::Const(ty, earlier.wrapping_add(offset))]))
    }
}

/// The operands of a commutative operation go in this order.
fn rank(operand: Operand) -> u8 {
    match operand {
        Operand::Var(_) => 0,
        Operand::Const(..) => 2,
        _ => 1,
    }
}

/// `x - c` overflows exactly when `x + -c` does, unless `c` is its own negation.
fn subtraction_as_addition(op: Op, ty: Type, left: Operand, right: Operand) -> Option<Operation> {
    let Op::Binary { op: BinaryOp::Sub, strict } = op else { return None };
    let negated = Operand::int(ty, right.as_signed()?.wrapping_neg());
    Some(Operation::new(Op::Binary { op: BinaryOp::Add, strict: strict && negated != right }, &[left, negated]))
}

/// A NaN is neither less nor greater, so the orders of floats have no opposite.
fn opposite(cond: Cond, left: Operand, right: Operand) -> Option<Operation> {
    let (cond, args) = match cond {
        Cond::Eq => (Cond::Ne, [left, right]),
        Cond::Ne => (Cond::Eq, [left, right]),
        Cond::FEq => (Cond::FNe, [left, right]),
        Cond::FNe => (Cond::FEq, [left, right]),
        Cond::Slt => (Cond::Sle, [right, left]),
        Cond::Sle => (Cond::Slt, [right, left]),
        Cond::Ult => (Cond::Ule, [right, left]),
        Cond::Ule => (Cond::Ult, [right, left]),
        Cond::FLt | Cond::FLe => return None,
    };
    Some(Operation::new(Op::Compare(cond), &args))
}
