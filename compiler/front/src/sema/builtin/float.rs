//! The builtins that make, classify and compare floats. They work on the bits, so they raise no
//! exception.

use super::library::float_variants;
use crate::Span;
use crate::ast::BinaryOp::{self, BitAnd, BitOr, Eq, Ge, Gt, Le, LogicalAnd, Lt, Ne, Sub};
use crate::sema::constant::arithmetic;
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind, Number};
use crate::types::{FloatKind, Ty, TypeKind};

#[derive(Clone, Copy)]
pub enum FloatBuiltin {
    Infinity(Ty),
    Nan {
        ty: Ty,
        quiet: bool,
    },
    Abs(Ty),
    CopySign(Ty),
    Is(FloatClass),
    SignedInfinity,
    Classify,
    /// A comparison that is quietly false on a NaN.
    Ordered(BinaryOp),
    Unordered,
    MakeComplex,
    Part {
        ty: Ty,
        imaginary: bool,
    },
    Conjugate(Ty),
    /// To an integer power.
    Power(Ty),
}

#[derive(Clone, Copy)]
pub enum FloatClass {
    Nan,
    Infinite,
    Finite,
    Normal,
    Nonzero,
    Negative,
}

#[derive(Clone, Copy)]
enum FloatPart {
    Sign,
    Magnitude,
}

pub fn lookup(name: &str) -> Option<FloatBuiltin> {
    use FloatBuiltin::*;
    float_variants(name).find_map(|(stem, ty)| {
        Some(match (stem, stem == name) {
            ("inf" | "huge_val", _) => Infinity(ty),
            ("nan" | "nans", _) => Nan {
                ty,
                quiet: stem == "nan",
            },
            ("fabs", _) => Abs(ty),
            ("copysign", _) => CopySign(ty),
            ("creal" | "cimag", _) => Part {
                ty,
                imaginary: stem == "cimag",
            },
            ("powi", _) => Power(ty),
            ("conj", _) => Conjugate(ty),
            ("isnan", _) => Is(FloatClass::Nan),
            ("isinf", _) => SignedInfinity,
            ("finite", _) | ("isfinite", true) => Is(FloatClass::Finite),
            ("signbit", _) => Is(FloatClass::Negative),
            ("isnormal", true) => Is(FloatClass::Normal),
            ("isinf_sign", true) => SignedInfinity,
            ("fpclassify", true) => Classify,
            ("isgreater", true) => Ordered(Gt),
            ("isgreaterequal", true) => Ordered(Ge),
            ("isless", true) => Ordered(Lt),
            ("islessequal", true) => Ordered(Le),
            ("islessgreater", true) => Ordered(Ne),
            ("isunordered", true) => Unordered,
            ("complex", true) => MakeComplex,
            _ => return None,
        })
    })
}

impl Checker<'_> {
    pub fn float_builtin(&mut self, builtin: FloatBuiltin, args: &[ExprId], span: Span) -> Checked {
        use FloatBuiltin::*;
        self.try_sharing(|this| match (builtin, args) {
            (Infinity(ty), []) => Ok(this.float(ty, arithmetic::infinity, span)),
            (Nan { ty, quiet: true }, &[text]) if this.string_value(text).is_none() => {
                let name = ["nanf", "nan", "nanl"][this.format(ty) as usize];
                this.call_library(name, args, span)
            }
            (Nan { ty, quiet }, &[text]) => {
                let payload = this.nan_payload(text)?;
                Ok(this.float(ty, |kind| arithmetic::nan(kind, payload, quiet), span))
            }
            (Abs(ty), &[value]) => this
                .convert_argument(value, ty, 1)
                .map(|value| this.float_abs(value)),
            (CopySign(ty), &[magnitude, sign]) => {
                let magnitude = this.convert_argument(magnitude, ty, 1)?;
                let sign = this.convert_argument(sign, ty, 2)?;
                Ok(this.copy_sign(magnitude, sign, ty))
            }
            (Power(ty), &[base, exponent]) => {
                let args = [
                    this.convert_argument(base, ty, 1)?,
                    this.convert_argument(exponent, Ty::INT, 2)?,
                ];
                let name = ["__powisf2", "__powidf2", "__powitf2"][this.format(ty) as usize];
                Ok(this.call_runtime(name, ty, &args, span))
            }
            (Is(class), &[value]) => this
                .shared_float(value)
                .map(|value| this.is_of_class(value, class)),
            (SignedInfinity, &[value]) => {
                let value = this.shared_float(value)?;
                let [minus, plus, zero] = [-1, 1, 0].map(|value| this.int(value, Ty::INT, span));
                let sign = this.by_class(value, FloatClass::Negative, minus, plus);
                Ok(this.by_class(value, FloatClass::Infinite, sign, zero))
            }
            (Classify, &[nan, infinite, normal, subnormal, zero, value]) => {
                this.fpclassify(value, [nan, infinite, normal, subnormal, zero], span)
            }
            (Ordered(op), &[a, b]) => this.quiet_comparison(Some(op), a, b, span),
            (Unordered, &[a, b]) => this.quiet_comparison(None, a, b, span),
            (MakeComplex, &[real, imaginary]) if this.ty(real).is(this.ty(imaginary)) => {
                let real = this.shared_float(real)?;
                let imaginary = this.shared_float(imaginary)?;
                Ok(this.make_complex(real, imaginary))
            }
            (MakeComplex, &[_, _]) => this.fail(
                span,
                "the parts of a complex number must have the same type",
            ),
            (Part { ty, .. } | Conjugate(ty), &[value]) => {
                let complex = this.program.types.intern(TypeKind::Complex(ty));
                let value = this.convert_argument(value, complex, 1)?;
                Ok(if let Part { imaginary, .. } = builtin {
                    this.part(value, imaginary)
                } else {
                    this.conjugate(value, span)
                })
            }
            _ => this.wrong_arguments(span),
        })
    }

    fn format(&self, ty: Ty) -> FloatKind {
        self.types().float_kind(ty).unwrap_or(FloatKind::Double)
    }

    fn float(&mut self, ty: Ty, bits: impl FnOnce(FloatKind) -> u128, span: Span) -> ExprId {
        self.node(
            ExprKind::Number(Number::Float(bits(self.format(ty)))),
            ty,
            span,
        )
    }

    fn nan_payload(&mut self, text: ExprId) -> Checked<u128> {
        let parse = |text: &str| match text.strip_prefix("0x") {
            Some(digits) => u128::from_str_radix(digits, 16).ok(),
            None if text.is_empty() => Some(0),
            None => u128::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
        };
        match self
            .string_value(text)
            .and_then(|text| parse(str::from_utf8(text).ok()?))
        {
            Some(payload) => Ok(payload),
            None => self.fail(
                self.span(text),
                "a NaN's payload must be a string literal that is empty or a number",
            ),
        }
    }

    fn shared_float(&mut self, value: ExprId) -> Checked {
        match self.types().float_kind(self.ty(value)) {
            Some(_) => Ok(self.share(value)),
            None => self.fail_on(value, "this builtin takes a floating-point value, not"),
        }
    }

    /// The sign bit alone, or all the other bits.
    fn masked_bits(&mut self, value: ExprId, part: FloatPart) -> ExprId {
        let sign = arithmetic::sign_bit(self.types().size(self.ty(value))) as i128;
        let bits = self.reinterpret(value, self.unsigned_like(self.ty(value)));
        let mask = match part {
            FloatPart::Sign => sign,
            FloatPart::Magnitude => !sign,
        };
        self.operate_with(BitAnd, bits, mask)
    }

    fn copy_sign(&mut self, magnitude: ExprId, sign: ExprId, ty: Ty) -> ExprId {
        let magnitude = self.masked_bits(magnitude, FloatPart::Magnitude);
        let sign = self.masked_bits(sign, FloatPart::Sign);
        let bits = self.apply(magnitude, BitOr, sign);
        self.reinterpret(bits, ty)
    }

    /// The one of `results` that stands for the value's class.
    fn fpclassify(&mut self, value: ExprId, results: [ExprId; 5], span: Span) -> Checked {
        let [nan, infinite, normal, subnormal, zero] = results;
        let value = self.shared_float(value)?;
        let mut chosen = self.convert_argument(zero, Ty::INT, 5)?;
        for (class, result) in [
            (FloatClass::Nonzero, subnormal),
            (FloatClass::Normal, normal),
            (FloatClass::Infinite, infinite),
            (FloatClass::Nan, nan),
        ] {
            let result = self.cast(result, Ty::INT, span)?;
            chosen = self.by_class(value, class, result, chosen);
        }
        Ok(chosen)
    }

    fn is_of_class(&mut self, value: ExprId, class: FloatClass) -> ExprId {
        let format = self.format(self.ty(value));
        let infinity = arithmetic::infinity(format) as i128;
        let least = arithmetic::smallest_normal(format) as i128;
        let part = match class {
            FloatClass::Negative => FloatPart::Sign,
            _ => FloatPart::Magnitude,
        };
        let bits = self.masked_bits(value, part);
        match class {
            FloatClass::Nan => self.operate_with(Gt, bits, infinity),
            FloatClass::Infinite => self.operate_with(Eq, bits, infinity),
            FloatClass::Finite => self.operate_with(Lt, bits, infinity),
            FloatClass::Nonzero | FloatClass::Negative => self.operate_with(Ne, bits, 0),
            FloatClass::Normal => {
                let above_least = self.operate_with(Sub, bits, least);
                self.operate_with(Lt, above_least, infinity - least)
            }
        }
    }

    fn by_class(&mut self, value: ExprId, class: FloatClass, yes: ExprId, no: ExprId) -> ExprId {
        let condition = self.is_of_class(value, class);
        self.choose(condition, yes, no, self.span(value))
    }

    /// With no operator, whether the operands are unordered.
    fn quiet_comparison(
        &mut self,
        op: Option<BinaryOp>,
        a: ExprId,
        b: ExprId,
        span: Span,
    ) -> Checked {
        let ty = self.types().common_real(self.ty(a), self.ty(b));
        if !self.types().is_real(self.ty(a)) || !self.types().is_real(self.ty(b)) {
            return self.fail(span, "this builtin compares real numbers");
        }
        let a = self.convert(a, ty);
        let b = self.convert(b, ty);
        let a = self.shared_float(a)?;
        let b = self.shared_float(b)?;
        let a_is_nan = self.apply(a, Ne, a);
        let b_is_nan = self.apply(b, Ne, b);
        let unordered = self.apply(a_is_nan, BitOr, b_is_nan);
        let Some(op) = op else { return Ok(unordered) };
        let ordered = self.operate_with(Eq, unordered, 0);
        let holds = self.apply(a, op, b);
        Ok(self.logical(LogicalAnd, ordered, holds, span))
    }
}
