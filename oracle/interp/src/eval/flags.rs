//! The floating-point flags that tell of an error, and the operations that raise them (IEEE 754,
//! 7.2 to 7.4).

use super::{binary, float, unary};
use std::cmp::Ordering;
use strum::Display;
use vouch_ir::{BinaryOp, Cond, Op, Type, UnaryOp};

/// An IEEE 754 exception flag. Inexact and underflow are not tracked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Flag {
    /// There is no meaningful result, as for `0 / 0` or an ordered comparison with a NaN.
    Invalid,
    /// A finite number other than zero was divided by zero.
    DivideByZero,
    /// Finite operands gave a result too large for its type.
    Overflow,
}

/// The flag that a generic operation raises. For a unary one, pass its operand twice. A signalling
/// NaN counts as a quiet one.
pub fn raised(op: Op, from: Type, to: Type, [a, b]: [u128; 2]) -> Option<Flag> {
    let is_nan = |ty: Type, bits: u128| float::order(ty, bits, bits).is_none();
    let is_infinite = |ty: Type, bits: u128| {
        !is_nan(ty, bits) && is_nan(ty, binary(BinaryOp::FSub, ty, bits, bits))
    };
    let result = match op {
        Op::Binary { op, .. } if op.is_float() => binary(op, to, a, b),
        Op::Unary {
            op: op @ (UnaryOp::FloatResize | UnaryOp::FSqrt),
            ..
        } => unary(op, from, to, a),
        Op::Unary { op, .. } => {
            return super::unary_violation(op, from, to, a).map(|_| Flag::Invalid);
        }
        Op::Compare(Cond::FLt | Cond::FLe) => {
            return float::order(from, a, b).is_none().then_some(Flag::Invalid);
        }
        _ => return None,
    };
    if is_nan(to, result) {
        return (!is_nan(from, a) && !is_nan(from, b)).then_some(Flag::Invalid);
    }
    let is_by_zero = matches!(
        op,
        Op::Binary {
            op: BinaryOp::FDiv,
            ..
        }
    ) && float::order(from, b, 0) == Some(Ordering::Equal);
    let is_newly_infinite =
        is_infinite(to, result) && !is_infinite(from, a) && !is_infinite(from, b);
    is_newly_infinite.then_some(if is_by_zero {
        Flag::DivideByZero
    } else {
        Flag::Overflow
    })
}
