//! The types of values that come from bit-fields.
//!
//! gcc gives a bit-field an integer type of exactly its width (C17 6.7.2.1p10). A value of that
//! type keeps it through assignment, comma and statement expressions, and through arithmetic if it
//! is too wide to be promoted. The checked tree gives such a value the field's declared type, and
//! the exact type is made only where a program can observe it.

use crate::ast::BinaryOp;
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind};
use crate::types::{IntKind, IntShape, Ty, TypeKind};

impl Checker<'_> {
    pub fn is_bit_field(&self, expr: ExprId) -> bool {
        matches!(self.kind(expr), ExprKind::Member { bits: Some(_), .. })
    }

    pub fn refuse_bit_field(&mut self, expr: ExprId, what: &str) -> Checked<()> {
        if self.is_bit_field(expr) {
            return self.fail(
                self.span(expr),
                format!("'{what}' cannot be applied to a bit-field"),
            );
        }
        Ok(())
    }

    /// The width of the bit-field whose type the expression has.
    pub fn bit_width(&self, mut expr: ExprId) -> Option<u8> {
        loop {
            expr = match self.kind(expr) {
                _ if let Some(&width) = self.narrowed.get(&expr) => return Some(width),
                ExprKind::Member {
                    bits: Some(bits), ..
                } => return Some(bits.width),
                ExprKind::Statements(block) => self.program.blocks[block].value?,
                ExprKind::Load(inner)
                | ExprKind::Bound(inner)
                | ExprKind::Let(_, inner)
                | ExprKind::Assign(inner, _)
                | ExprKind::Update { place: inner, .. }
                | ExprKind::Binary(BinaryOp::Comma, _, inner) => inner,
                _ if let TypeKind::BitPrecise { width, .. } = self.types().kind(self.ty(expr)) => {
                    return Some(width);
                }
                _ => return None,
            };
        }
    }

    /// The type that `sizeof`, `typeof` and `_Generic` see.
    pub fn exact_type(&mut self, expr: ExprId) -> Ty {
        let ty = self.ty(expr);
        let declared = self.types().shape(ty);
        let Some(width) = self
            .bit_width(expr)
            .filter(|&width| u32::from(width) < declared.bits && !ty.is(Ty::BOOL))
        else {
            return ty;
        };
        let storage = IntKind::holding(IntShape {
            bits: width.into(),
            signed: declared.signed,
        });
        self.program.types.bit_precise(storage, width)
    }

    /// The width of a bit-field that is too wide to promote and narrower than its type. gcc
    /// computes in that width.
    pub fn wide_field_width(&self, expr: ExprId) -> Option<u8> {
        self.bit_width(expr)
            .filter(|&width| width > 32 && u64::from(width) < 8 * self.types().size(self.ty(expr)))
    }

    /// The type of the usual arithmetic conversions, and the odd width that it is cut to.
    pub fn common_type_and_width(&mut self, a: ExprId, b: ExprId) -> (Ty, Option<u8>) {
        let ty = self.common_type(a, b);
        if self
            .wide_field_width(a)
            .or(self.wide_field_width(b))
            .is_none()
            || !self.types().is_integer(ty)
        {
            return (ty, None);
        }
        let rank = |expr| {
            let shape = self.types().shape(self.promoted_type(expr));
            (
                self.wide_field_width(expr).map_or(shape.bits, u32::from),
                !shape.signed,
            )
        };
        let wider = if rank(a) >= rank(b) { a } else { b };
        (self.promoted_type(wider), self.wide_field_width(wider))
    }

    /// Wraps a promoted value at the width, which it then has.
    pub fn narrow(&mut self, value: ExprId, width: Option<u8>) -> ExprId {
        let Some(width) = width else { return value };
        let unused = i128::from(self.types().shape(self.ty(value)).bits) - i128::from(width);
        let raised = self.operate_with(BinaryOp::Shl, value, unused);
        let narrowed = self.operate_with(BinaryOp::Shr, raised, unused);
        self.narrowed.insert(narrowed, width);
        narrowed
    }

    /// An integer that is about to be converted to `to`, wrapped at that type's width if it is a
    /// bit-field's.
    pub fn wrapped_for(&mut self, value: ExprId, to: Ty) -> ExprId {
        let TypeKind::BitPrecise { width, .. } = self.types().kind(to) else {
            return value;
        };
        let whole = IntKind::holding(IntShape {
            bits: u32::from(width).max(32),
            signed: self.types().is_signed(to),
        });
        let value = self.convert(value, whole.ty());
        self.narrow(value, Some(width))
    }

    /// A value that is about to be stored in an object of type `ty`, which with a width is a
    /// bit-field. A store wraps an integer, but a float must fit the field itself (C17 6.3.1.4).
    pub fn fitted_to_field(&mut self, value: ExprId, ty: Ty, width: Option<u8>) -> ExprId {
        let from = self.ty(value);
        let is_float = self
            .types()
            .float_kind(self.types().complex_part(from).unwrap_or(from))
            .is_some();
        match (self.types().int_kind(ty), width) {
            (Some(storage), Some(width)) if is_float && storage != IntKind::Bool => {
                let field = self.program.types.bit_precise(storage, width);
                self.convert(value, field)
            }
            _ => value,
        }
    }
}
