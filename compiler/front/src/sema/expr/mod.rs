//! Expressions (C17 6.5). This file dispatches on the syntax, and handles names, subscripts and
//! members.

pub mod assignment;
pub mod bit_field;
pub mod build;
pub mod call;
pub mod complex;
pub mod conditional;
pub mod convert;
pub mod literal;
pub mod operator;
pub mod type_query;

use super::scope::Binding;
use super::{Checked, Checker, Reported};
use crate::ast::{self, BinaryOp, ExprKind as Syntax, Ident};
use crate::tree::{ExprId, ExprKind, Intrinsic};
use crate::types::{Field, Quals, Ty};
use crate::{Name, Span};

impl Checker<'_> {
    /// The expression as it stands, which may be a place.
    pub fn expr(&mut self, expr: &ast::Expr) -> Checked {
        let span = expr.span;
        match &expr.kind {
            Syntax::Ident(name) => self.identifier(*name, span),
            Syntax::Number(spelling) => self.number_literal(*spelling, span),
            Syntax::Char(spelling) => Ok(self.char_literal(*spelling, span)),
            Syntax::String(string) => Ok(self.string_literal(string)),
            Syntax::Unary(op, operand) => self.unary(*op, operand, span),
            Syntax::Binary(op, left, right) => {
                let left = self.value(left);
                let right = self.value(right);
                let left = left?;
                let right = right?;
                let result = self.binary(*op, left, right, span)?;
                Ok(self.classify_binary(*op, left, right, result))
            }
            Syntax::Assign(op, target, value) => self.assignment(*op, target, value, span),
            Syntax::Conditional {
                condition,
                then,
                otherwise,
            } => self.conditional(condition, then.as_deref(), otherwise, span),
            Syntax::Call(callee, args) => self.call(callee, args, span),
            Syntax::Index(base, index) => self.subscript(base, index, span),
            Syntax::Member { base, field, arrow } => Ok(self.member(base, *field, *arrow)?.0),
            Syntax::Cast(name, operand) => self.with_lengths(|this| {
                let ty = this.type_name(name);
                let operand = this.value(operand);
                let ty = ty?;
                let operand = operand?;
                let result = this.cast(operand, ty, span)?;
                Ok(this.classify_cast(operand, ty, result))
            }),
            Syntax::CompoundLiteral(name, list) => {
                self.with_lengths(|this| this.compound_literal(name, list, span))
            }
            Syntax::Sizeof(operand) => self.with_lengths(|this| this.sizeof(operand, span)),
            Syntax::Alignof(operand) => {
                let align = self.alignof(operand, span)?;
                Ok(self.int(align.into(), Ty::ULONG, span))
            }
            Syntax::Generic(selector, arms) => self.generic_selection(selector, arms, span),
            Syntax::Statements(block) => self.statement_expression(block, span),
            Syntax::LabelAddress(label) => self.label_address(*label),
            Syntax::VaArg(list, name) => self.with_lengths(|this| this.va_arg(list, name, span)),
            Syntax::Offsetof(name, path) => self.offsetof(name, path, span),
            Syntax::TypesCompatible(a, b) => {
                let (a, b) = self.unevaluated(|this| (this.type_name(a), this.type_name(b)));
                Ok(self.int(
                    self.types().compatible_unqualified(a?, b?).into(),
                    Ty::INT,
                    span,
                ))
            }
            Syntax::Choose {
                condition,
                then,
                otherwise,
            } => {
                let chosen =
                    self.integer_constant_expression(condition, "'__builtin_choose_expr'")? != 0;
                let then = self.expr(then)?;
                let otherwise = self.expr(otherwise)?;
                Ok(if chosen { then } else { otherwise })
            }
        }
    }

    pub fn value(&mut self, expr: &ast::Expr) -> Checked {
        let expr = self.expr(expr)?;
        self.rvalue(expr)
    }

    pub fn condition(&mut self, expr: &ast::Expr) -> Checked {
        let value = self.value(expr)?;
        self.truth(value)
    }

    fn identifier(&mut self, name: Name, span: Span) -> Checked {
        match self.scopes.find(name) {
            Some(Binding::Local(local)) => {
                self.usage.locals[local] = true;
                Ok(self.local_place(local, span))
            }
            Some(Binding::Global(global)) => {
                self.note_use(global, span);
                Ok(self.node(
                    ExprKind::Global(global),
                    self.program.globals[global].ty,
                    span,
                ))
            }
            Some(Binding::Constant(bits, ty)) => Ok(self.int(bits.into(), ty, span)),
            Some(Binding::Typedef(_) | Binding::Tag(_)) => {
                self.fail(span, format!("'{}' names a type", self.text(name)))
            }
            Some(Binding::Invalid) => Err(Reported),
            None => self.undeclared(name, span),
        }
    }

    fn undeclared(&mut self, name: Name, span: Span) -> Checked {
        let text = self.text(name);
        if matches!(text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            let unit = self.program.types.qualify(Ty::CHAR, Quals::CONST);
            return Ok(self.string(unit, self.function_name().into(), span));
        }
        if let Some(function) = text
            .strip_prefix("__builtin_")
            .and_then(|name| self.library_function(name, span))
        {
            return Ok(self.node(
                ExprKind::Global(function),
                self.program.globals[function].ty,
                span,
            ));
        }
        self.scopes.bind(name, Binding::Invalid);
        self.fail(span, format!("'{text}' is undeclared"))
    }

    fn subscript(&mut self, base: &ast::Expr, index: &ast::Expr, span: Span) -> Checked {
        // gcc lets a register array be subscripted, though it cannot otherwise become a pointer.
        let base = self
            .expr(base)
            .and_then(|base| match self.types().element(self.ty(base)) {
                Some(element) if self.program.is_place(base) => Ok(self.address_as(base, element)),
                _ => self.rvalue(base),
            });
        let index = self.value(index);
        let base = base?;
        let index = index?;
        let (pointer, index) = if self.types().is_pointer(self.ty(index)) {
            (index, base)
        } else {
            (base, index)
        };
        if !self.types().is_pointer(self.ty(pointer)) {
            return self.fail_on(
                pointer,
                "only an array or a pointer can be subscripted, not",
            );
        }
        if !self.types().is_integer(self.ty(index)) {
            return self.fail_on(index, "a subscript must be an integer, not");
        }
        let element = self.binary(BinaryOp::Add, pointer, index, span)?;
        self.dereference(element, span)
    }

    pub fn dereference(&mut self, pointer: ExprId, span: Span) -> Checked {
        let Some(target) = self.types().pointee(self.ty(pointer)) else {
            return self.fail_on(pointer, "only a pointer can be dereferenced, not");
        };
        if let ExprKind::AddressOf(place) = self.kind(pointer)
            && self.ty(place) == target
            && self.types().is_function(target)
        {
            return Ok(place);
        }
        Ok(self.node(ExprKind::Deref(pointer), target, span))
    }

    /// The member, and its alignment.
    fn member(&mut self, base: &ast::Expr, name: Ident, arrow: bool) -> Checked<(ExprId, u64)> {
        let mut base = self.expr(base)?;
        if arrow {
            let pointer = self.rvalue(base)?;
            if !self.types().is_pointer(self.ty(pointer)) {
                return self.fail_on(pointer, "'->' needs a pointer, not");
            }
            base = self.dereference(pointer, name.span)?;
        }
        let field = self.field(self.ty(base), name)?;
        let ty = self
            .program
            .types
            .qualify(field.ty, self.ty(base).quals.without(Quals::ATOMIC));
        Ok((
            self.node(
                ExprKind::Member {
                    base,
                    offset: field.offset,
                    bits: field.bits,
                },
                ty,
                name.span,
            ),
            field.align,
        ))
    }

    /// Finds a member, through anonymous ones.
    fn field(&mut self, record: Ty, name: Ident) -> Checked<Field> {
        let mut within = record;
        let mut offset = 0;
        let mut quals = Quals::NONE;
        loop {
            let field = self.field_index(within, name)?.1;
            within = field.ty;
            offset += field.offset;
            quals = quals | field.ty.quals;
            if field.name.is_some() {
                return Ok(Field {
                    offset,
                    ty: self.program.types.qualify(field.ty, quals),
                    ..field
                });
            }
        }
    }

    /// The member that has the name, or the anonymous one that holds it.
    pub fn field_index(&mut self, record: Ty, name: Ident) -> Checked<(usize, Field)> {
        let body = self.types().body(record);
        let problem = match body.and_then(|body| {
            body.index
                .get(&name.name)
                .map(|&index| (index, body.fields[index]))
        }) {
            Some((_, field)) if field.ty.is_error() => return Err(Reported),
            Some(found) => return Ok(found),
            None if body.is_some() => "has",
            None if self.types().record(record).is_some() => "is incomplete, so it has",
            None => "is not a struct or union, so it has",
        };
        let record = self.show(record.unqualified());
        self.fail(
            name.span,
            format!(
                "'{record}' {problem} no member named '{}'",
                self.text(name.name)
            ),
        )
    }

    /// The place of a `va_list`.
    pub fn argument_list(&mut self, list: &ast::Expr) -> Checked {
        let list = self.expr(list)?;
        if self.is_lvalue(list) && self.ty(list).is(Ty::VOID_POINTER) {
            return Ok(list);
        }
        self.fail_on(list, "expected a 'va_list' object, not a value of type")
    }

    fn va_arg(&mut self, list: &ast::Expr, name: &ast::TypeName, span: Span) -> Checked {
        let list = self.argument_list(list)?;
        let ty = self.type_name(name)?.unqualified();
        if !self.types().is_complete(ty) || self.types().is_array(ty) {
            return self.fail(
                name.span,
                format!("'va_arg' cannot fetch a '{}'", self.show(ty)),
            );
        }
        let passed = self.types().promoted_argument(ty);
        if self.types().size(passed) != self.types().size(ty) {
            let message = format!(
                "'{}' is promoted to '{}' when passed through '...'",
                self.show(ty),
                self.show(passed)
            );
            self.sink.warning(name.span, message);
        }
        let fetched = self.intrinsic(Intrinsic::VaArg, &[list], passed, span);
        Ok(self.convert(fetched, ty))
    }
}
