//! Chooses the next rewrite of an operation. The arithmetic rewrites that the table cannot state
//! are here too: those that keep `strict`, take a logarithm, or involve several types.

use super::{Folder, Operation};
use crate::analysis::is_commutative;
use vouch_ir::{BinaryOp, Op, Operand, Type, UnaryOp};

impl Folder<'_> {
    /// One step towards the simplest form of an operation whose result has type `ty`.
    pub(super) fn simplify(&mut self, operation: &Operation, ty: Type) -> Option<Operation> {
        match (operation.op, &operation.args[..]) {
            (op, &[left, right]) if is_commutative(op) && rank(left) > rank(right) => {
                Some(Operation::new(op, &[right, left]))
            }
            (Op::Binary { op, .. }, _) if op.is_float() => None,
            (whole @ Op::Binary { op, strict }, &[left, right]) => (self
                .strict_constants(whole, ty, left, right))
            .or_else(|| self.apply_rules(operation, ty))
            .or_else(|| by_constant(op, strict, left, right))
            .or_else(|| self.test_of_comparison(whole, left, right))
            .or_else(|| self.with_fewer_bits(op, left, right))
            .or_else(|| self.merged_masks(op, left, right))
            .or_else(|| self.pointer_difference(op, left, right)),
            (whole @ Op::Compare(cond), &[left, right]) => (self
                .test_of_comparison(whole, left, right))
            .or_else(|| self.apply_rules(operation, ty))
            .or_else(|| self.comparison(cond, left, right)),
            (Op::Unary { op, .. }, &[arg]) => self.conversion(op, ty, arg),
            (Op::Select, &[test, yes, no]) => self.select(ty, test, yes, no),
            (Op::PtrAdd, &[pointer, Operand::Const(_, offset)]) => {
                self.constant_offset(pointer, offset)
            }
            _ => None,
        }
    }

    /// Combines two strict additions or multiplications of constants into one that is still strict:
    /// if neither step overflows, nor does one that does both. The loop passes rely on the flag to
    /// know that an induction variable does not wrap.
    fn strict_constants(
        &self,
        whole: Op,
        ty: Type,
        left: Operand,
        right: Operand,
    ) -> Option<Operation> {
        let (inner, &[value, first]) = self.definition(left)? else {
            return None;
        };
        let first = first.as_signed().filter(|_| inner == whole)?;
        let second = right.as_signed()?;
        let both = match whole {
            Op::Binary {
                op: BinaryOp::Add,
                strict: true,
            } => first.checked_add(second)?,
            Op::Binary {
                op: BinaryOp::Mul,
                strict: true,
            } => first.checked_mul(second)?,
            _ => return None,
        };
        let constant = Operand::int(ty, both);
        (constant.as_signed() == Some(both)).then(|| Operation::new(whole, &[value, constant]))
    }

    fn pointer_difference(&self, op: BinaryOp, left: Operand, right: Operand) -> Option<Operation> {
        let pointer =
            |address: Operand| match self.as_unary(address).filter(|_| op == BinaryOp::Sub)? {
                (UnaryOp::PtrToInt, pointer) => Some(pointer),
                _ => None,
            };
        let [a, b] = self.offsets_from_one_base(pointer(left)?, pointer(right)?)?;
        Some(Operation::binary(op, a, b))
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

fn by_constant(op: BinaryOp, strict: bool, left: Operand, right: Operand) -> Option<Operation> {
    let Operand::Const(ty, bits) = right else {
        return None;
    };
    match op {
        // `x - c` overflows exactly when `x + -c` does, unless `c` is its own negation.
        BinaryOp::Sub => {
            let negated = Operand::int(ty, bits.wrapping_neg() as i64);
            Some(Operation::new(
                Op::Binary {
                    op: BinaryOp::Add,
                    strict: strict && negated != right,
                },
                &[left, negated],
            ))
        }
        BinaryOp::UDiv if bits.is_power_of_two() => Some(Operation::binary(
            BinaryOp::LShr,
            left,
            Operand::Const(ty, bits.ilog2().into()),
        )),
        BinaryOp::URem if bits.is_power_of_two() => Some(Operation::binary(
            BinaryOp::And,
            left,
            Operand::Const(ty, bits - 1),
        )),
        _ => None,
    }
}
