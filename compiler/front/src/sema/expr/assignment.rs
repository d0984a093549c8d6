//! Simple and compound assignment (C17 6.5.16), which increments and decrements also use.

use super::convert::ConversionSite;
use crate::Span;
use crate::ast::{self, BinaryOp};
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind};
use crate::types::Quals;

impl Checker<'_> {
    pub fn require_modifiable(&mut self, place: ExprId, span: Span) -> Checked<()> {
        let types = self.types();
        let ty = self.ty(place);
        let what = match () {
            _ if !self.is_lvalue(place) => "a value that is not an lvalue",
            _ if types.is_array(ty) => "an array",
            _ if types.is_function(ty) => "a function",
            _ if !types.is_complete(ty) => "an object of incomplete type",
            _ if ty.has(Quals::CONST) => "a read-only object",
            _ if types.deep_quals(ty).contains(Quals::CONST) => "an object with a read-only member",
            _ => return Ok(()),
        };
        self.fail(span, format!("cannot modify {what}"))
    }

    pub fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &ast::Expr,
        value: &ast::Expr,
        span: Span,
    ) -> Checked {
        let place = self.expr(target);
        let value = self.value(value);
        let place = place?;
        let value = value?;
        if let Some(op) = op {
            return self.update(op, place, value, false, span);
        }
        self.require_modifiable(place, span)?;
        let value = self.fitted_to_field(value, self.ty(place), self.bit_width(place));
        let value =
            self.convert_implicitly(value, self.ty(place), ConversionSite::Assignment, span)?;
        Ok(self.assign(place, value, span))
    }

    /// `place op= operand`. The operand comes first, since reading and writing the place are one
    /// step (C17 6.5.16.2).
    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        place: ExprId,
        operand: ExprId,
        yields_old: bool,
        span: Span,
    ) -> Checked {
        self.require_modifiable(place, span)?;
        if let Some(fetch) = self.atomic_assignment(op, place, operand, yields_old) {
            return Ok(fetch);
        }
        let ty = self.ty(place).unqualified();
        self.try_sharing(|this| {
            let operand = this.share(operand);
            let old = this.node(ExprKind::Bound(place), ty, span);
            let new = this.binary(op, old, operand, span)?;
            let new = this.fitted_to_field(new, ty, this.bit_width(place));
            let new = this.convert_implicitly(new, ty, ConversionSite::Assignment, span)?;
            Ok(this.node(
                ExprKind::Update {
                    place,
                    new,
                    yields_old,
                },
                ty,
                span,
            ))
        })
    }
}
