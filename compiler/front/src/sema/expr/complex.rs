//! Complex arithmetic, spelt out on the parts. Products and quotients of floats call libgcc, for
//! Annex G's infinities.

use crate::Span;
use crate::ast::BinaryOp::{self, Add, Div, Eq, LogicalAnd, LogicalOr, Mul, Ne, Sub};
use crate::sema::Checker;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Ty, TypeKind};

impl Checker<'_> {
    pub fn make_complex(&mut self, real: ExprId, imaginary: ExprId) -> ExprId {
        let ty = self.program.types.intern(TypeKind::Complex(self.ty(real)));
        self.node(ExprKind::Complex(real, imaginary), ty, self.span(real))
    }

    /// A part of an arithmetic value or place.
    pub fn part(&mut self, value: ExprId, imaginary: bool) -> ExprId {
        let ty = self.ty(value);
        let span = self.span(value);
        match (self.types().complex_part(ty), self.kind(value)) {
            (None, _) if imaginary => {
                let value = self.rvalue(value).unwrap_or(value);
                let zero = self.int(0, ty.unqualified(), span);
                self.after(value, zero)
            }
            (None, _) => value,
            (Some(_), ExprKind::Complex(a, b)) if self.is_duplicable(value) => {
                [a, b][usize::from(imaginary)]
            }
            (Some(part), _) if self.program.is_place(value) => {
                let offset = u64::from(imaginary) * self.types().size(part);
                let part = self.program.types.qualify(part, ty.quals);
                self.node(
                    ExprKind::Member {
                        base: value,
                        offset,
                        bits: None,
                    },
                    part,
                    span,
                )
            }
            (Some(part), _) => self.node(ExprKind::Part { value, imaginary }, part, span),
        }
    }

    /// The shared parts in type `part`. A real value has no imaginary one.
    fn parts(&mut self, value: ExprId, part: Ty) -> (ExprId, Option<ExprId>) {
        let value = self.share(value);
        let is_complex = self.types().complex_part(self.ty(value)).is_some();
        let mut get = |imaginary| {
            let got = self.part(value, imaginary);
            self.convert(got, part)
        };
        (get(false), is_complex.then(|| get(true)))
    }

    pub fn convert_complex(&mut self, value: ExprId, to: Ty) -> ExprId {
        let span = self.span(value);
        if to.is(Ty::BOOL) {
            let zero = self.int(0, Ty::INT, span);
            let differs = self.complex_binary(Ne, value, zero, span);
            return self.convert(differs, to);
        }
        let Some(part) = self.types().complex_part(to) else {
            let real = self.part(value, false);
            return self.convert(real, to);
        };
        self.sharing(|this| {
            let (real, imaginary) = this.parts(value, part);
            let imaginary = imaginary.unwrap_or_else(|| this.int(0, part, span));
            this.make_complex(real, imaginary)
        })
    }

    /// `~value`
    pub fn conjugate(&mut self, value: ExprId, span: Span) -> ExprId {
        self.with_imaginary_negated(value, span, |_, real| real)
    }

    /// `-value`
    pub fn negate_complex(&mut self, value: ExprId, span: Span) -> ExprId {
        self.with_imaginary_negated(value, span, |this, real| this.negate(real, span))
    }

    fn with_imaginary_negated(
        &mut self,
        value: ExprId,
        span: Span,
        on_real: impl FnOnce(&mut Self, ExprId) -> ExprId,
    ) -> ExprId {
        let part = self.types().common_real(self.ty(value), self.ty(value));
        self.sharing(|this| {
            let (real, imaginary) = this.parts(value, part);
            let real = on_real(this, real);
            let imaginary = imaginary.unwrap_or_else(|| this.int(0, part, span));
            let imaginary = this.negate(imaginary, span);
            this.make_complex(real, imaginary)
        })
    }

    /// `+ - * / == !=`, where a real operand stays real (C17 G.5.1).
    pub fn complex_binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> ExprId {
        let part = self
            .types()
            .common_real(self.promoted_type(left), self.promoted_type(right));
        self.sharing(|this| {
            let (a, b) = this.parts(left, part);
            let (c, d) = this.parts(right, part);
            let zero = this.int(0, part, span);
            let imaginary = match (op, b, d) {
                (Add | Sub | Eq | Ne, Some(b), Some(d)) => this.operate(op, b, d, span),
                (Eq | Ne, ..) => this.operate(op, b.unwrap_or(zero), d.unwrap_or(zero), span),
                (Sub, None, Some(d)) => this.negate(d, span),
                (Add | Sub, ..) => b.or(d).unwrap_or(zero),
                (_, Some(b), None) => this.operate(op, b, c, span),
                (Mul, None, Some(d)) => this.operate(op, a, d, span),
                _ => {
                    return this.product_or_quotient(
                        op,
                        [a, b.unwrap_or(zero), c, d.unwrap_or(zero)],
                        span,
                    );
                }
            };
            let real = this.operate(op, a, c, span);
            match op {
                Eq => this.logical(LogicalAnd, real, imaginary, span),
                Ne => this.logical(LogicalOr, real, imaginary, span),
                _ => this.make_complex(real, imaginary),
            }
        })
    }

    fn product_or_quotient(&mut self, op: BinaryOp, parts: [ExprId; 4], span: Span) -> ExprId {
        let Some(kind) = self.types().float_kind(self.ty(parts[0])) else {
            return match op {
                Mul => self.by_formula(op, parts, span),
                _ => self.integer_quotient(parts, span),
            };
        };
        if parts
            .iter()
            .all(|&part| self.program.number(part).is_some())
        {
            let folded = self.by_formula(op, parts, span);
            if self.is_duplicable(folded) && parts.iter().all(|&part| self.is_finite_constant(part))
            {
                return folded;
            }
        }
        let name = format!(
            "__{}{}c3",
            if op == Mul { "mul" } else { "div" },
            ["s", "d", "t"][kind as usize]
        );
        let result = self.program.types.intern(TypeKind::Complex(kind.ty()));
        self.call_runtime(&name, result, &parts, span)
    }

    /// Complex integers are gcc's extension, and it divides them by Smith's method, with every step
    /// truncated. So the quotient may be far from the true one.
    fn integer_quotient(&mut self, [a, b, c, d]: [ExprId; 4], span: Span) -> ExprId {
        let [real_size, imaginary_size] = [c, d].map(|part| {
            let is_negative = self.operate_with(BinaryOp::Lt, part, 0);
            let negated = self.negate(part, span);
            self.choose(is_negative, negated, part, span)
        });
        let is_steep = self.operate(BinaryOp::Lt, real_size, imaginary_size, span);
        let is_steep = self.share(is_steep);
        let [a, b, c, d] = [(b, a), (a, b), (d, c), (c, d)].map(|(swapped, usual)| {
            let chosen = self.choose(is_steep, swapped, usual, span);
            self.share(chosen)
        });
        let ratio = self.operate(Div, d, c, span);
        let ratio = self.share(ratio);
        let mut with_scaled = |base, op, scaled| {
            let product = self.operate(Mul, scaled, ratio, span);
            let sum = self.operate(op, base, product, span);
            self.share(sum)
        };
        let divisor = with_scaled(c, Add, d);
        let real = with_scaled(a, Add, b);
        let cross = with_scaled(b, Sub, a);
        let negated = self.negate(cross, span);
        let imaginary = self.choose(is_steep, negated, cross, span);
        let [real, imaginary] = [real, imaginary].map(|it| self.operate(Div, it, divisor, span));
        self.make_complex(real, imaginary)
    }

    fn is_finite_constant(&mut self, value: ExprId) -> bool {
        let difference = self.operate(Sub, value, value, self.span(value));
        let is_zero = self.operate_with(Eq, difference, 0);
        self.program.int(is_zero) == Some(1)
    }

    fn by_formula(&mut self, op: BinaryOp, [a, b, c, d]: [ExprId; 4], span: Span) -> ExprId {
        let mut combine = |w, x, op, y, z| {
            let first = self.operate(Mul, w, x, span);
            let second = self.operate(Mul, y, z, span);
            self.operate(op, first, second, span)
        };
        let (real, imaginary) = if op == Mul {
            (combine(a, c, Sub, b, d), combine(a, d, Add, b, c))
        } else {
            let real = combine(a, c, Add, b, d);
            let imaginary = combine(b, c, Sub, a, d);
            let norm = combine(c, c, Add, d, d);
            (
                self.operate(Div, real, norm, span),
                self.operate(Div, imaginary, norm, span),
            )
        };
        self.make_complex(real, imaginary)
    }
}
