//! Conversions: chains of them, and arithmetic that can be done in the type that its result is cut
//! down to.

use super::{Folder, Operation};
use crate::analysis::evaluate::ones;
use std::cmp::Ordering;
use vouch_ir::UnaryOp::{self, *};
use vouch_ir::{BinaryOp, Op, Operand, Type};

impl Folder<'_> {
    pub(super) fn conversion(&mut self, op: UnaryOp, to: Type, arg: Operand) -> Option<Operation> {
        self.conversion_chain(op, to, arg).or_else(|| match op {
            Trunc => (self
                .source_of_bits(arg, ones(to.bits()))
                .map(|source| Operation::unary(Trunc, source)))
            .or_else(|| self.narrowed(to, arg)),
            // A register holds an `i32` sign-extended.
            Zext if self.type_of(arg) == Type::I32 && self.bits(arg).active() < 32 => {
                Some(Operation::unary(Sext, arg))
            }
            _ => None,
        })
    }

    fn conversion_chain(&self, outer: UnaryOp, to: Type, arg: Operand) -> Option<Operation> {
        let (inner, source) = match (outer, self.definition(arg)?) {
            (Trunc | Sext | Zext, (op @ Op::Compare(_), args)) => {
                return Some(Operation::new(op, args));
            }
            (LowHalf, (Op::JoinF128, &[half, _])) | (HighHalf, (Op::JoinF128, &[_, half])) => {
                return Some(Operation::copy(half));
            }
            (_, (Op::Unary { op, .. }, &[source])) => (op, source),
            _ => return None,
        };
        let resized = |extension: UnaryOp| match to.bits().cmp(&self.type_of(source).bits()) {
            Ordering::Less => Operation::unary(Trunc, source),
            Ordering::Equal => Operation::copy(source),
            Ordering::Greater => Operation::unary(extension, source),
        };
        let bits = self.bits(source);
        let middle = self.type_of(arg).bits();
        // A pointer that has been an integer may reach other objects, so that round trip stays.
        match (outer, inner) {
            (Bitcast, Bitcast) | (FNeg, FNeg) | (PtrToInt, IntToPtr) => {
                Some(Operation::copy(source))
            }
            (Trunc, Trunc | Sext | Zext) | (Sext, Sext) | (Sext | Zext, Zext) => {
                Some(resized(inner))
            }
            (Sext, Trunc) if bits.significant <= middle => Some(resized(Sext)),
            (Zext, Trunc) if bits.active() <= middle => Some(resized(Zext)),
            (FAbs, FAbs | FNeg) => Some(Operation::unary(FAbs, source)),
            _ => None,
        }
    }

    /// Does in the type `to` an operation whose result is truncated to it. That is right where the
    /// low bits of the result depend only on the low bits of the operands.
    fn narrowed(&mut self, to: Type, wide: Operand) -> Option<Operation> {
        use BinaryOp::*;
        let (Op::Binary { op, .. }, &[a, b]) =
            self.definition(wide).filter(|_| self.is_used_once(wide))?
        else {
            return None;
        };
        let is_arithmetic = match op {
            Add | Sub | Mul => true,
            Shl if b
                .as_signed()
                .is_some_and(|amount| (0..to.bits().into()).contains(&amount)) =>
            {
                true
            }
            And | Or | Xor => false,
            _ => return None,
        };
        // Arithmetic on an `i32` extends its result at no cost. Any other narrowing is profitable
        // only if it removes an extension.
        let pays = (is_arithmetic && to == Type::I32)
            || [a, b].iter().any(|&arg| self.is_costly_extension(arg, to));
        pays.then(|| {
            let [a, b] = [a, b].map(|arg| self.emit(Operation::unary(Trunc, arg), to));
            Operation::binary(op, a, b)
        })
    }

    fn is_costly_extension(&self, operand: Operand, from: Type) -> bool {
        let Some((op @ (Sext | Zext), narrow)) = self.as_unary(operand) else {
            return false;
        };
        let is_computed = matches!(
            self.definition(narrow),
            Some((Op::Unary { .. } | Op::Binary { .. }, _))
        );
        self.type_of(narrow) == from
            && self.is_used_once(operand)
            && (is_computed || (op, from) == (Zext, Type::I32))
    }
}
