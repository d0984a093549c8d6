//! Arithmetic on constants, as the target does it.

use crate::ast::BinaryOp;
use crate::tree::Number;
use crate::types::{FloatKind, IntShape, Ty, Types};
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use std::cmp::Ordering;

#[derive(Clone, Copy)]
pub struct Folded {
    pub value: Number,
    /// The operation is defined and raises no exception but inexactness, so it need not run.
    /// Otherwise the value is only for where C demands a constant.
    pub is_quiet: bool,
    /// The value depends on the rounding mode.
    pub is_rounded: bool,
}

/// Evaluates the body with `$format` as the float type of that kind.
macro_rules! in_format {
    ($kind:expr, $format:ident => $body:expr) => {
        match $kind {
            FloatKind::Float => in_format!(@with $format = Single, $body),
            FloatKind::Double => in_format!(@with $format = Double, $body),
            FloatKind::LongDouble => in_format!(@with $format = Quad, $body),
        }
    };
    (@with $format:ident = $actual:ty, $body:expr) => {{
        type $format = $actual;
        $body
    }};
}

fn int(value: i128, is_quiet: bool) -> Folded {
    Folded {
        value: Number::Int(value),
        is_quiet,
        is_rounded: false,
    }
}

fn float<F: Float>(result: StatusAnd<F>) -> Folded {
    Folded {
        value: Number::Float(result.value.to_bits()),
        is_quiet: (result.status - Status::INEXACT).is_empty(),
        is_rounded: result.status.contains(Status::INEXACT),
    }
}

/// The nearest float to a decimal or hexadecimal spelling.
pub fn parse_float(kind: FloatKind, text: &str) -> Option<Number> {
    let round = Round::NearestTiesToEven;
    in_format!(kind, F => Some(float(F::from_str_r(text, round).ok()?).value))
}

pub fn infinity(kind: FloatKind) -> u128 {
    in_format!(kind, F => F::INFINITY.to_bits())
}

pub fn smallest_normal(kind: FloatKind) -> u128 {
    in_format!(kind, F => F::smallest_normalized().to_bits())
}

pub fn nan(kind: FloatKind, payload: u128, is_quiet: bool) -> u128 {
    let payload = Some(payload);
    in_format!(kind, F => if is_quiet { F::qnan(payload) } else { F::snan(payload) }.to_bits())
}

pub fn sign_bit(bytes: u64) -> u128 {
    1 << (8 * bytes - 1)
}

/// `ty` is the type of the left operand. There is no value for an integer division by zero, or a
/// negative shift.
pub fn binary(types: &Types, op: BinaryOp, ty: Ty, a: Number, b: Number) -> Option<Folded> {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) => int_binary(op, types.shape(ty), a, b),
        (Number::Float(a), Number::Float(b)) => {
            let kind = types.float_kind(ty)?;
            in_format!(kind, F => float_binary(op, F::from_bits(a), F::from_bits(b)))
        }
        _ => None,
    }
}

fn comparison(op: BinaryOp, order: Option<Ordering>) -> Option<Folded> {
    let holds = match op {
        BinaryOp::Eq => order.is_some_and(Ordering::is_eq),
        BinaryOp::Ne => order.is_none_or(Ordering::is_ne),
        BinaryOp::Lt => order.is_some_and(Ordering::is_lt),
        BinaryOp::Le => order.is_some_and(Ordering::is_le),
        BinaryOp::Gt => order.is_some_and(Ordering::is_gt),
        BinaryOp::Ge => order.is_some_and(Ordering::is_ge),
        _ => return None,
    };
    Some(int(holds.into(), true))
}

fn float_binary<F: Float>(op: BinaryOp, a: F, b: F) -> Option<Folded> {
    let is_signalling = a.is_signaling() || b.is_signaling();
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        _ => {
            let order = a.partial_cmp(&b);
            let is_invalid =
                is_signalling || order.is_none() && !matches!(op, BinaryOp::Eq | BinaryOp::Ne);
            return comparison(op, order).map(|folded| Folded {
                is_quiet: !is_invalid,
                ..folded
            });
        }
    };
    let mut folded = float(result.map(|value| if value.is_nan() { F::NAN } else { value }));
    folded.is_quiet &= !is_signalling;
    // The sign of a sum that cancels exactly is the rounding mode's.
    folded.is_rounded |= result.value.is_zero() && matches!(op, BinaryOp::Add | BinaryOp::Sub);
    Some(folded)
}

fn int_binary(op: BinaryOp, shape: IntShape, a: i128, b: i128) -> Option<Folded> {
    let unsigned_a = a as u128;
    let unsigned_b = b as u128;
    let wrapped = |(exact, overflowed): (i128, bool)| {
        int(
            shape.wrap(exact),
            !shape.signed || !overflowed && shape.holds(exact),
        )
    };
    let exactly = |exact| wrapped((exact, false));
    Some(match op {
        BinaryOp::Add => wrapped(a.overflowing_add(b)),
        BinaryOp::Sub => wrapped(a.overflowing_sub(b)),
        BinaryOp::Mul => wrapped(a.overflowing_mul(b)),
        BinaryOp::Div | BinaryOp::Rem if b == 0 => return None,
        BinaryOp::Div if shape.signed => wrapped(a.overflowing_div(b)),
        BinaryOp::Rem if shape.signed => {
            let quotient_overflows = a.checked_div(b).is_none_or(|it| !shape.holds(it));
            wrapped((a.wrapping_rem(b), quotient_overflows))
        }
        BinaryOp::Div => exactly((unsigned_a / unsigned_b) as i128),
        BinaryOp::Rem => exactly((unsigned_a % unsigned_b) as i128),
        BinaryOp::Shl | BinaryOp::Shr if b < 0 => return None,
        BinaryOp::Shl | BinaryOp::Shr if unsigned_b >= shape.bits.into() => {
            let fills_with_ones = op == BinaryOp::Shr && shape.signed && a < 0;
            int(-i128::from(fills_with_ones), false)
        }
        BinaryOp::Shl => exactly(shape.wrap(a << b)),
        BinaryOp::Shr if shape.signed => exactly(a >> b),
        BinaryOp::Shr => exactly((unsigned_a >> b) as i128),
        BinaryOp::BitAnd => exactly(a & b),
        BinaryOp::BitOr => exactly(a | b),
        BinaryOp::BitXor => exactly(a ^ b),
        _ if shape.signed => comparison(op, Some(a.cmp(&b)))?,
        _ => comparison(op, Some(unsigned_a.cmp(&unsigned_b)))?,
    })
}

pub fn convert(types: &Types, value: Number, from: Ty, to: Ty) -> Folded {
    match (value, types.float_kind(to)) {
        (Number::Int(value), None) if to.is(Ty::BOOL) => int((value != 0).into(), true),
        (Number::Int(value), None) => int(types.shape(to).wrap(value), true),
        (Number::Int(value), Some(kind)) => {
            if types.is_signed(from) {
                in_format!(kind, F => float(F::from_i128(value)))
            } else {
                in_format!(kind, F => float(F::from_u128(value as u128)))
            }
        }
        (Number::Float(bits), to_kind) => {
            let from_kind = types.float_kind(from).unwrap_or(FloatKind::LongDouble);
            let exact: Quad =
                in_format!(from_kind, F => F::from_bits(bits).convert(&mut false).value);
            let mut folded = match to_kind {
                Some(kind) => in_format!(kind, F => float::<F>(exact.convert(&mut false))),
                None if to.is(Ty::BOOL) => int((!exact.is_zero()).into(), true),
                None => truncate(exact, types.shape(to)),
            };
            folded.is_quiet &= !in_format!(from_kind, F => F::from_bits(bits).is_signaling());
            folded
        }
    }
}

fn truncate(value: Quad, shape: IntShape) -> Folded {
    let width = shape.bits as usize;
    let result = if shape.signed {
        value.to_i128(width)
    } else {
        value.to_u128(width).map(|bits| bits as i128)
    };
    int(
        shape.wrap(result.value),
        !result.status.contains(Status::INVALID_OP),
    )
}
