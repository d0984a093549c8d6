//! What each pure opcode computes. Tests compare these with the validator's encoding and with qemu.
//!
//! Values are bit patterns, zero-extended. Every function is total, as the IR's arithmetic is, and
//! takes no account of `strict`.

mod flags;
pub(crate) mod float;
pub(crate) mod int;
mod rv;

pub use flags::Flag;
pub(crate) use flags::raised;
pub use rv::{helper, rv};
pub(crate) use rv::{rv_branch, rv_load};

use crate::UndefinedKind;
use vouch_ir::{BinaryOp, Cond, Type, UnaryOp};

/// The result of [`vouch_ir::Op::Binary`] on operands of type `ty`.
pub fn binary(op: BinaryOp, ty: Type, a: u128, b: u128) -> u128 {
    if op.is_float() {
        float::binary(op, ty, a, b)
    } else {
        int::binary(op, ty, a as u64, b as u64).into()
    }
}

/// The result of [`vouch_ir::Op::Unary`] on an operand of type `from`, as a value of type `to`.
#[inline]
pub fn unary(op: UnaryOp, from: Type, to: Type, a: u128) -> u128 {
    use UnaryOp::*;
    match op {
        Trunc | Zext | PtrToInt | IntToPtr | Bitcast | LowHalf => (a as u64 & int::mask(to)).into(),
        Sext => (int::signed(from, a as u64) as u64 & int::mask(to)).into(),
        HighHalf => a >> 64,
        SIntToFloat => float::from_signed(to, int::signed(from, a as u64).into()),
        UIntToFloat => float::from_unsigned(to, a),
        FloatToSInt | FloatToUInt => float::to_int(from, a, op == FloatToSInt, to.bits()).0,
        FloatResize => float::resize(from, to, a),
        FSqrt => float::square_root(from, a),
        FNeg => a ^ float::sign_bit(from),
        FAbs => a & !float::sign_bit(from),
        CountOnes => a.count_ones().into(),
        LeadingZeros => (a.leading_zeros() - (128 - from.bits())).into(),
        TrailingZeros => a.trailing_zeros().min(from.bits()).into(),
        SwapBytes => a.swap_bytes() >> (128 - from.bits()),
    }
}

/// The undefined behaviour that the operation has if it is `strict`.
pub(crate) fn unary_violation(op: UnaryOp, from: Type, to: Type, a: u128) -> Option<UndefinedKind> {
    let converts = matches!(op, UnaryOp::FloatToSInt | UnaryOp::FloatToUInt);
    let fails = converts && !float::to_int(from, a, op == UnaryOp::FloatToSInt, to.bits()).1;
    fails.then_some(UndefinedKind::ConversionOutOfRange)
}

/// Whether the condition holds of two operands of type `ty`.
#[inline]
pub fn compare(cond: Cond, ty: Type, a: u128, b: u128) -> bool {
    let signed = |value: u128| int::signed(ty, value as u64);
    match cond {
        Cond::Eq => a == b,
        Cond::Ne => a != b,
        Cond::Slt => signed(a) < signed(b),
        Cond::Sle => signed(a) <= signed(b),
        Cond::Ult => a < b,
        Cond::Ule => a <= b,
        Cond::FEq => float::order(ty, a, b).is_some_and(|order| order.is_eq()),
        Cond::FNe => float::order(ty, a, b).is_none_or(|order| order.is_ne()),
        Cond::FLt => float::order(ty, a, b).is_some_and(|order| order.is_lt()),
        Cond::FLe => float::order(ty, a, b).is_some_and(|order| order.is_le()),
    }
}

pub(crate) fn join(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

pub(crate) fn split(value: u128) -> [u64; 2] {
    [value as u64, (value >> 64) as u64]
}
