//! Makes nodes of the typed tree from operands that have already been checked, and folds those that
//! are constant.

use crate::Span;
use crate::ast::BinaryOp;
use crate::sema::constant::arithmetic;
use crate::sema::{Checked, Checker};
use crate::tree::{Expr, ExprId, ExprKind, Intrinsic, Local, LocalId, Number};
use crate::types::{IntKind, Length, Ty, TypeKind};

impl Checker<'_> {
    pub fn node(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, span })
    }

    pub fn kind(&self, expr: ExprId) -> ExprKind {
        self.program.exprs[expr].kind
    }

    /// A constant of any real or pointer type.
    pub fn int(&mut self, value: i128, ty: Ty, span: Span) -> ExprId {
        let number =
            arithmetic::convert(self.types(), Number::Int(value), IntKind::Int128.ty(), ty).value;
        self.node(ExprKind::Number(number), ty, span)
    }

    pub fn void(&mut self, span: Span) -> ExprId {
        let zero = self.int(0, Ty::INT, span);
        self.convert(zero, Ty::VOID)
    }

    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[ExprId],
        ty: Ty,
        span: Span,
    ) -> ExprId {
        let args = self.program.add_list(args);
        self.node(ExprKind::Intrinsic(intrinsic, args), ty, span)
    }

    pub fn hidden_local(&mut self, ty: Ty) -> LocalId {
        let align = self.types().align(ty);
        self.program.locals.push(Local {
            span: Span::default(),
            name: None,
            ty,
            align,
            marked: false,
            is_register: false,
            register: None,
        })
    }

    pub fn local_place(&mut self, local: LocalId, span: Span) -> ExprId {
        self.node(ExprKind::Local(local), self.program.locals[local].ty, span)
    }

    pub fn load(&mut self, place: ExprId) -> ExprId {
        self.node(
            ExprKind::Load(place),
            self.ty(place).unqualified(),
            self.span(place),
        )
    }

    /// A pointer to the place, as a pointer to `target`.
    pub fn address_as(&mut self, place: ExprId, target: Ty) -> ExprId {
        let ty = self.program.types.pointer(target);
        self.node(ExprKind::AddressOf(place), ty, self.span(place))
    }

    pub fn assign(&mut self, place: ExprId, value: ExprId, span: Span) -> ExprId {
        let value = self.convert(value, self.ty(place));
        self.node(
            ExprKind::Assign(place, value),
            self.ty(place).unqualified(),
            span,
        )
    }

    /// `first, second`
    pub fn then(&mut self, first: ExprId, second: ExprId) -> ExprId {
        self.node(
            ExprKind::Binary(BinaryOp::Comma, first, second),
            self.ty(second),
            self.span(second),
        )
    }

    /// `second`, after the effects of `first` unless that is a constant.
    pub fn after(&mut self, first: ExprId, second: ExprId) -> ExprId {
        if self.is_duplicable(first) {
            second
        } else {
            self.then(first, second)
        }
    }

    /// An operation on operands of one real or pointer type, or a shift.
    pub fn operate(&mut self, op: BinaryOp, a: ExprId, b: ExprId, span: Span) -> ExprId {
        let operands = self.program.number(a).zip(self.program.number(b));
        let folded =
            operands.and_then(|(x, y)| arithmetic::binary(self.types(), op, self.ty(a), x, y));
        let kind = folded
            .filter(|&it| self.need_not_run(it))
            .map_or(ExprKind::Binary(op, a, b), |it| ExprKind::Number(it.value));
        self.node(
            kind,
            if op.is_comparison() {
                Ty::INT
            } else {
                self.ty(a)
            },
            span,
        )
    }

    /// Whether an operation on constants can be replaced by its value: it has no other effect, and
    /// does not depend on a rounding mode that the program may set.
    pub fn need_not_run(&self, folded: arithmetic::Folded) -> bool {
        folded.is_quiet && !(folded.is_rounded && self.function.options.accesses_float_environment)
    }

    pub fn operate_with(&mut self, op: BinaryOp, a: ExprId, constant: i128) -> ExprId {
        let b = self.int(constant, self.ty(a), self.span(a));
        self.operate(op, a, b, self.span(a))
    }

    /// `&&` or `||` on conditions.
    pub fn logical(&mut self, op: BinaryOp, a: ExprId, b: ExprId, span: Span) -> ExprId {
        match self.program.int(a).map(|value| value != 0) {
            Some(truth) if truth == (op == BinaryOp::LogicalOr) => {
                self.int(truth.into(), Ty::INT, span)
            }
            Some(_) => self.operate_with(BinaryOp::Ne, b, 0),
            None => self.node(ExprKind::Binary(op, a, b), Ty::INT, span),
        }
    }

    pub fn choose(&mut self, condition: ExprId, yes: ExprId, no: ExprId, span: Span) -> ExprId {
        match self.program.int(condition) {
            Some(value) => [no, yes][usize::from(value != 0)],
            None => self.node(
                ExprKind::Conditional(condition, yes, no),
                self.ty(yes),
                span,
            ),
        }
    }

    pub fn negate(&mut self, value: ExprId, span: Span) -> ExprId {
        let ty = self.ty(value);
        if self.types().is_integer(ty) {
            let zero = self.int(0, ty, span);
            return self.operate(BinaryOp::Sub, zero, value, span);
        }
        self.with_sign(
            value,
            ExprKind::FloatNegate(value),
            |bits, sign| bits ^ sign,
            span,
        )
    }

    pub fn float_abs(&mut self, value: ExprId) -> ExprId {
        self.with_sign(
            value,
            ExprKind::FloatAbs(value),
            |bits, sign| bits & !sign,
            self.span(value),
        )
    }

    fn with_sign(
        &mut self,
        value: ExprId,
        kind: ExprKind,
        fold: fn(u128, u128) -> u128,
        span: Span,
    ) -> ExprId {
        let sign = arithmetic::sign_bit(self.types().size(self.ty(value)));
        let kind = match self.program.number(value) {
            Some(Number::Float(bits)) => ExprKind::Number(Number::Float(fold(bits, sign))),
            _ => kind,
        };
        self.node(kind, self.ty(value), span)
    }

    /// Between a float and the unsigned integer of its size.
    pub fn reinterpret(&mut self, value: ExprId, to: Ty) -> ExprId {
        let kind = match self.program.number(value) {
            Some(Number::Float(bits)) => ExprKind::Number(Number::Int(bits as i128)),
            Some(Number::Int(bits)) => ExprKind::Number(Number::Float(bits as u128)),
            None => ExprKind::Reinterpret(value),
        };
        self.node(kind, to, self.span(value))
    }

    /// The unsigned integer type as wide as a real type or a pointer.
    pub fn unsigned_like(&self, ty: Ty) -> Ty {
        IntKind::of_size(self.types().size(ty), false).map_or(Ty::ULONG, IntKind::ty)
    }

    /// Whether it has the same value and no effect however often it is evaluated.
    pub fn is_duplicable(&self, expr: ExprId) -> bool {
        match self.kind(expr) {
            ExprKind::Number(_) | ExprKind::Bound(_) => true,
            ExprKind::Complex(real, imaginary) => {
                self.is_duplicable(real) && self.is_duplicable(imaginary)
            }
            _ => false,
        }
    }

    /// Builds an expression in which [`Checker::share`] may be used.
    pub fn sharing(&mut self, build: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let start = self.shared.len();
        let body = build(self);
        self.bind_shared(start, body)
    }

    pub fn try_sharing(&mut self, build: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let start = self.shared.len();
        let body = build(self).inspect_err(|_| self.shared.truncate(start))?;
        Ok(self.bind_shared(start, body))
    }

    fn bind_shared(&mut self, start: usize, mut body: ExprId) -> ExprId {
        while self.shared.len() > start
            && let Some(value) = self.shared.pop()
        {
            body = self.node(ExprKind::Let(value, body), self.ty(body), self.span(body));
        }
        body
    }

    /// Has the value computed once, before the expression being built, and gives a node that may be
    /// used many times.
    pub fn share(&mut self, value: ExprId) -> ExprId {
        if self.is_duplicable(value) {
            return value;
        }
        self.shared.push(value);
        self.node(ExprKind::Bound(value), self.ty(value), self.span(value))
    }

    /// The size of a complete type, which for a variable-length array is computed.
    pub fn size_of(&mut self, ty: Ty, span: Span) -> ExprId {
        let (element, length) = match self.types().kind(ty) {
            TypeKind::Array(element, Length::Variable(local)) => {
                let place = self.local_place(local, span);
                (element, self.load(place))
            }
            TypeKind::Array(element, Length::Fixed(length))
                if self.types().is_variable_array(element) =>
            {
                (element, self.int(length.into(), Ty::ULONG, span))
            }
            _ => return self.int(self.types().size(ty).into(), Ty::ULONG, span),
        };
        self.scale(length, element, span)
    }

    /// The bytes in `count` elements.
    pub fn scale(&mut self, count: ExprId, element: Ty, span: Span) -> ExprId {
        let count = self.convert(count, Ty::ULONG);
        let size = self.size_of(element, span);
        if self.program.int(size) == Some(1) {
            count
        } else {
            self.operate(BinaryOp::Mul, count, size, span)
        }
    }

    /// Builds an expression that has type names in it, and evaluates their variable lengths before
    /// it.
    pub fn with_lengths(&mut self, build: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let start = self.pending_lengths.len();
        let result = build(self);
        let lengths = self.pending_lengths.split_off(start);
        let result = result?;
        if lengths.is_empty() {
            return Ok(result);
        }
        let ty = self.ty(result);
        let is_place = self.program.is_place(result);
        let last = if is_place {
            self.address_as(result, ty)
        } else {
            result
        };
        let all = lengths
            .into_iter()
            .rfold(last, |rest, length| self.then(length, rest));
        Ok(if is_place {
            self.node(ExprKind::Deref(all), ty, self.span(result))
        } else {
            all
        })
    }

    /// Checks something that is not evaluated, and so neither are its lengths.
    pub fn unevaluated<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.pending_lengths.len();
        let result = check(self);
        self.pending_lengths.truncate(start);
        result
    }
}
