//! `__builtin_add_overflow` and the like, whose two operands and result may each have any integer
//! type.
//!
//! The result is the exact value wrapped into its type, and overflow means that wrapping changed
//! it. Up to 64 bits, the exact value is computed in twice the width. Beyond that it is held as a
//! low part and a borrow.

use crate::ast::BinaryOp::{
    self, Add, BitAnd, BitOr, Div, Gt, LogicalAnd, LogicalOr, Lt, Mul, Ne, Sub,
};
use crate::sema::{Checked, Checker};
use crate::tree::ExprId;
use crate::types::{IntKind, Ty};

impl Checker<'_> {
    /// `a op b` wrapped into the type of `like`, and whether that changed it.
    pub(super) fn checked_operation(
        &mut self,
        op: BinaryOp,
        a: ExprId,
        b: ExprId,
        like: ExprId,
    ) -> Checked<(ExprId, ExprId)> {
        let ty = self.exact_type(like).unqualified();
        if let Some(wrong) = [a, b, like]
            .into_iter()
            .find(|&it| !self.types().is_integer(self.ty(it)) || ty.is(Ty::BOOL))
        {
            return self.fail_on(wrong, "overflow builtins take integers, not");
        }
        let [first, second, result] = [self.ty(a), self.ty(b), ty].map(|ty| self.types().shape(ty));
        let widest = first.bits.max(second.bits).max(result.bits);
        let fits = |operand: ExprId| match (
            self.program.int(operand),
            self.types().shape(self.ty(operand)),
        ) {
            (Some(value @ 0..), _) => result.holds(value),
            (_, shape) if shape.signed == result.signed => shape.bits <= result.bits,
            (_, shape) => result.signed && shape.bits < result.bits,
        };
        let (wrapped, overflowed) =
            if fits(a) && fits(b) && matches!(result.bits, 64 | 128) && op != Mul {
                self.checked_in_place(op, a, b, ty)
            } else if widest <= 64 {
                // In twice the width the result is exact. Only a product of unsigned operands needs
                // the top bit.
                let signed = op != Mul || first.signed || second.signed;
                let wide = IntKind::of_size(if widest <= 32 { 8 } else { 16 }, signed)
                    .map_or(ty, IntKind::ty);
                let a = self.convert(a, wide);
                let b = self.convert(b, wide);
                let exact = self.apply(a, op, b);
                let exact = self.share(exact);
                let wrapped = self.convert(exact, ty);
                let restored = self.convert(wrapped, wide);
                (wrapped, self.apply(restored, Ne, exact))
            } else {
                self.checked_beyond_128_bits(op, a, b, ty)
            };
        Ok((wrapped, self.convert(overflowed, Ty::BOOL)))
    }

    /// A sum or difference of operands that the result's type holds.
    fn checked_in_place(&mut self, op: BinaryOp, a: ExprId, b: ExprId, ty: Ty) -> (ExprId, ExprId) {
        let a = self.shared_as(a, ty);
        let b = self.shared_as(b, ty);
        let unsigned = self.unsigned_like(ty);
        let x = self.convert(a, unsigned);
        let y = self.convert(b, unsigned);
        let result = self.apply(x, op, y);
        let result = self.shared_as(result, ty);
        let went_back = self.apply(result, if op == Add { Lt } else { Gt }, a);
        let should_have = self.operate_with(Lt, b, 0);
        (
            result,
            if self.types().is_signed(ty) {
                self.apply(went_back, Ne, should_have)
            } else {
                went_back
            },
        )
    }

    fn shared_as(&mut self, value: ExprId, ty: Ty) -> ExprId {
        let converted = self.convert(value, ty);
        self.share(converted)
    }

    /// A value as `low - borrow * 2^128`.
    fn low_and_borrow(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let value = self.share(value);
        (
            self.convert(value, IntKind::UInt128.ty()),
            self.operate_with(Lt, value, 0),
        )
    }

    fn checked_beyond_128_bits(
        &mut self,
        op: BinaryOp,
        a: ExprId,
        b: ExprId,
        ty: Ty,
    ) -> (ExprId, ExprId) {
        let (a, a_borrow) = self.low_and_borrow(a);
        let (b, b_borrow) = self.low_and_borrow(b);
        let low = self.apply(a, op, b);
        let span = self.span(a);
        let low = self.share(low);
        let (borrow, too_large) = if op == Mul {
            let differ = self.apply(a_borrow, Ne, b_borrow);
            let nonzero = self.operate_with(Ne, low, 0);
            (
                self.apply(differ, BitAnd, nonzero),
                self.magnitude_overflows((a, a_borrow), (b, b_borrow)),
            )
        } else {
            let borrows = self.apply(a_borrow, op, b_borrow);
            let carry = self.apply(if op == Add { low } else { a }, Lt, b);
            (
                self.apply(borrows, if op == Add { Sub } else { Add }, carry),
                self.int(0, Ty::INT, span),
            )
        };
        let wrapped = self.shared_as(low, ty);
        let (kept_low, kept_borrow) = self.low_and_borrow(wrapped);
        let low_differs = self.apply(kept_low, Ne, low);
        let borrow_differs = self.apply(kept_borrow, Ne, borrow);
        let differs = self.apply(low_differs, BitOr, borrow_differs);
        (wrapped, self.logical(LogicalOr, differs, too_large, span))
    }

    /// Whether the magnitude of a product needs more than 128 bits.
    fn magnitude_overflows(&mut self, a: (ExprId, ExprId), b: (ExprId, ExprId)) -> ExprId {
        let span = self.span(a.0);
        let [a, b] = [a, b].map(|(low, negative)| {
            let negated = self.negate(low, span);
            let magnitude = self.choose(negative, negated, low, span);
            self.share(magnitude)
        });
        let greatest = self.int(-1, self.ty(a), span);
        let nonzero = self.operate_with(Ne, a, 0);
        let limit = self.apply(greatest, Div, a);
        let exceeds = self.apply(b, Gt, limit);
        self.logical(LogicalAnd, nonzero, exceeds, span)
    }
}
