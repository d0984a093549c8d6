//! The operators that ask about a type: `sizeof`, `_Alignof`, `typeof`, `offsetof` and `_Generic`.

use crate::Span;
use crate::ast::{self, BinaryOp, Designator, ExprKind as Syntax, TypeOrExpr};
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::types::Ty;

impl Checker<'_> {
    /// The operand's type. The lengths in a variably modified one are left pending, with what an
    /// expression does.
    pub fn type_of_operand(&mut self, operand: &TypeOrExpr, what: &str) -> Checked<Ty> {
        let expr = match operand {
            TypeOrExpr::Type(name) => return self.type_name(name),
            TypeOrExpr::Expr(expr) => self.expr(expr)?,
        };
        self.refuse_bit_field(expr, what)?;
        let ty = self.exact_type(expr);
        if self.types().is_variably_modified(ty) {
            let effects = if self.program.is_place(expr) {
                self.address_as(expr, ty)
            } else {
                expr
            };
            self.pending_lengths.push(effects);
        }
        Ok(ty)
    }

    /// As in GNU C, `void` and functions have a size too.
    pub fn require_size(&mut self, ty: Ty, what: &str, span: Span) -> Checked<()> {
        if self.types().is_complete(ty) || ty.is_void() || self.types().is_function(ty) {
            return Ok(());
        }
        self.fail(
            span,
            format!("{what} needs a complete type, not '{}'", self.show(ty)),
        )
    }

    pub(super) fn sizeof(&mut self, operand: &TypeOrExpr, span: Span) -> Checked {
        let start = self.pending_lengths.len();
        let ty = self.type_of_operand(operand, "sizeof")?;
        self.require_size(ty, "'sizeof'", span)?;
        if !self.types().is_variable_array(ty) {
            self.pending_lengths.truncate(start);
        }
        Ok(self.size_of(ty, span))
    }

    pub fn alignof(&mut self, operand: &TypeOrExpr, span: Span) -> Checked<u64> {
        if let TypeOrExpr::Expr(expr) = operand {
            match &expr.kind {
                Syntax::Member { base, field, arrow } => {
                    let (member, align) = self.member(base, *field, *arrow)?;
                    return self.refuse_bit_field(member, "_Alignof").map(|()| align);
                }
                Syntax::Ident(name) => match self.scopes.find(*name) {
                    Some(Binding::Local(local)) => return Ok(self.program.locals[local].align),
                    Some(Binding::Global(global)) => return Ok(self.program.global_align(global)),
                    _ => {}
                },
                _ => {}
            }
        }
        let ty = self.unevaluated(|this| this.type_of_operand(operand, "_Alignof"))?;
        self.require_size(ty, "'_Alignof'", span)?;
        Ok(self.types().align(ty))
    }

    pub(super) fn offsetof(
        &mut self,
        name: &ast::TypeName,
        path: &[Designator],
        span: Span,
    ) -> Checked {
        let mut ty = self.unevaluated(|this| this.type_name(name))?;
        let mut total = self.int(0, Ty::ULONG, span);
        for designator in path {
            let offset = match designator {
                Designator::Field(name) => {
                    let field = self.field(ty, *name)?;
                    if field.bits.is_some() {
                        return self.fail(name.span, "'offsetof' cannot be applied to a bit-field");
                    }
                    ty = field.ty;
                    self.int(field.offset.into(), Ty::ULONG, span)
                }
                Designator::Index(index) | Designator::Range(index, _) => {
                    let index = self.value(index)?;
                    let Some(element) = self
                        .types()
                        .element(ty)
                        .filter(|_| self.types().is_integer(self.ty(index)))
                    else {
                        return self.fail(
                            self.span(index),
                            "a subscript here needs an array and an integer",
                        );
                    };
                    ty = element;
                    self.scale(index, element, span)
                }
            };
            total = self.operate(BinaryOp::Add, total, offset, span);
        }
        Ok(total)
    }

    /// The type after lvalue conversion. Nothing is read, so it may be incomplete (C17 6.5.1.1p3).
    fn selector_type(&mut self, selector: &ast::Expr) -> Checked<Ty> {
        let mut selector = self.expr(selector)?;
        if self.types().is_array(self.ty(selector)) || self.types().is_function(self.ty(selector)) {
            selector = self.rvalue(selector)?;
        }
        Ok(self.exact_type(selector).unqualified())
    }

    pub(super) fn generic_selection(
        &mut self,
        selector: &ast::Expr,
        arms: &[ast::GenericArm],
        span: Span,
    ) -> Checked {
        let selector = self.selector_type(selector)?;
        let mut chosen = None;
        let mut default = None;
        let mut listed = Vec::new();
        for arm in arms {
            let Some(name) = &arm.ty else {
                if default.replace(self.expr(&arm.value)?).is_some() {
                    return self.fail(arm.value.span, "'_Generic' has two defaults");
                }
                continue;
            };
            let ty = self.unevaluated(|this| this.type_name(name))?;
            if !self.types().is_complete(ty) || self.types().is_variably_modified(ty) {
                return self.fail(
                    name.span,
                    format!("'_Generic' cannot select on '{}'", self.show(ty)),
                );
            }
            if listed
                .iter()
                .any(|&earlier| self.types().compatible(earlier, ty))
            {
                return self.fail(
                    name.span,
                    format!(
                        "'_Generic' lists two types compatible with '{}'",
                        self.show(ty)
                    ),
                );
            }
            listed.push(ty);
            let value = self.expr(&arm.value)?;
            chosen = chosen.or(self.types().compatible(selector, ty).then_some(value));
        }
        match chosen.or(default) {
            Some(value) => Ok(value),
            None => self.fail(
                span,
                format!(
                    "'_Generic' has no association for '{}'",
                    self.show(selector)
                ),
            ),
        }
    }
}
