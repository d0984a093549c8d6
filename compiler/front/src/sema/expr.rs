//! Expressions (C17 6.5), but for the arithmetic operators and calls.

use super::scope::Binding;
use super::{Checked, Checker, Reported};
use crate::ast::{self, BinaryOp, Designator, ExprKind as Syntax, Ident, TypeOrExpr};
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
            Some(Binding::Local(local)) => Ok(self.local_place(local, span)),
            Some(Binding::Global(global)) => Ok(self.node(
                ExprKind::Global(global),
                self.program.globals[global].ty,
                span,
            )),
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

    /// The operand's type. The lengths in a variably modified one are left pending, with what an expression does.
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

    fn sizeof(&mut self, operand: &TypeOrExpr, span: Span) -> Checked {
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
            match (
                &expr.kind,
                if let Syntax::Ident(name) = expr.kind {
                    self.scopes.find(name)
                } else {
                    None
                },
            ) {
                (Syntax::Member { base, field, arrow }, _) => {
                    let (member, align) = self.member(base, *field, *arrow)?;
                    return self.refuse_bit_field(member, "_Alignof").map(|()| align);
                }
                (_, Some(Binding::Local(local))) => return Ok(self.program.locals[local].align),
                (_, Some(Binding::Global(global))) => return Ok(self.program.global_align(global)),
                _ => {}
            }
        }
        let ty = self.unevaluated(|this| this.type_of_operand(operand, "_Alignof"))?;
        self.require_size(ty, "'_Alignof'", span)?;
        Ok(self.types().align(ty))
    }

    fn offsetof(&mut self, name: &ast::TypeName, path: &[Designator], span: Span) -> Checked {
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

    fn generic_selection(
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
