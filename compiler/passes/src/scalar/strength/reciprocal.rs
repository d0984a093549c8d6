//! Division by a constant, as multiplication by its scaled reciprocal.
//!
//! Let `m = 2^s / d + 1`, and `e = m * d - 2^s`, which is from 1 to `d`. If `|x| * e <= 2^s`, with
//! equality only for a negative `x`, then `x * m >> s` is `x / d`, less one if `x` is negative.
//!
//! See Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994). The
//! unsigned 32-bit remainder is from Lemire, Kaser and Kurz, "Faster Remainder by Direct
//! Computation" (2019).

use super::sequence::{ByConstant, Sequence};
use crate::analysis::evaluate::ones;
use vouch_ir::BinaryOp::{self, *};
use vouch_ir::{Operand, Type, UnaryOp};

pub fn divide(sequence: &mut Sequence, operation: ByConstant) -> Option<Operand> {
    let ByConstant {
        op,
        ty,
        value,
        constant,
    } = operation;
    let is_signed = matches!(op, SDiv | SRem);
    let divisor = if is_signed {
        constant.unsigned_abs()
    } else {
        constant as u64 & ones(ty.bits())
    };
    if divisor.count_ones() < 2 || divisor > i64::MAX as u64 {
        return None;
    }
    let quotient = if is_signed {
        let rounded_down = match ty {
            Type::I32 => signed_word(sequence, value, divisor),
            _ => signed_register(sequence, value, divisor),
        };
        let signs = sequence.shift(AShr, value, ty.bits() - 1);
        let quotient = sequence.binary(Sub, rounded_down, signs);
        sequence.negate_if(constant < 0, quotient)
    } else if ty == Type::I32 {
        return Some(unsigned_word(sequence, op, value, divisor));
    } else {
        unsigned_register(sequence, value, divisor)
    };
    if matches!(op, SDiv | UDiv) {
        return Some(quotient);
    }
    let multiple = sequence.with_constant(Mul, quotient, constant);
    Some(sequence.binary(Sub, value, multiple))
}

fn multiplier(divisor: u64, scale: u32) -> u128 {
    (1 << scale) / u128::from(divisor) + 1
}

/// The least shift after a high multiplication that is exact for magnitudes of this many bits, and
/// its multiplier.
fn least_shift(divisor: u64, bits: u32) -> (u32, u128) {
    let excess = |shift: u32| u128::from(divisor) - (1 << (64 + shift)) % u128::from(divisor);
    let enough = divisor.ilog2() + 1 + bits - 64;
    let shift = (0..enough)
        .find(|&shift| excess(shift) <= 1 << (64 + shift - bits))
        .unwrap_or(enough);
    (shift, multiplier(divisor, 64 + shift))
}

/// With a scale of 2^64, the high half of the product is the quotient and the low half is the
/// fraction, of which the remainder is a multiple.
fn unsigned_word(sequence: &mut Sequence, op: BinaryOp, value: Operand, divisor: u64) -> Operand {
    let wide = sequence.convert(UnaryOp::Zext, Type::I64, value);
    let multiplier = multiplier(divisor, 64) as i64;
    let result = if op == UDiv {
        sequence.with_constant(UMulHigh, wide, multiplier)
    } else {
        let fraction = sequence.with_constant(Mul, wide, multiplier);
        sequence.with_constant(UMulHigh, fraction, divisor as i64)
    };
    sequence.convert(UnaryOp::Trunc, Type::I32, result)
}

fn signed_word(sequence: &mut Sequence, value: Operand, divisor: u64) -> Operand {
    let wide = sequence.convert(UnaryOp::Sext, Type::I64, value);
    let quotient = sequence.with_constant(SMulHigh, wide, multiplier(divisor, 64) as i64);
    sequence.convert(UnaryOp::Trunc, Type::I32, quotient)
}

fn unsigned_register(sequence: &mut Sequence, value: Operand, divisor: u64) -> Operand {
    let (shift, multiplier) = least_shift(divisor, 64);
    let high = sequence.with_constant(UMulHigh, value, multiplier as i64);
    if multiplier >> 64 == 0 {
        return sequence.shift(LShr, high, shift);
    }
    // The multiplier's 65th bit adds the dividend. Halving first keeps the sum from overflowing.
    let gap = sequence.binary(Sub, value, high);
    let half = sequence.shift(LShr, gap, 1);
    let mean = sequence.binary(Add, half, high);
    sequence.shift(LShr, mean, shift - 1)
}

fn signed_register(sequence: &mut Sequence, value: Operand, divisor: u64) -> Operand {
    let (shift, multiplier) = least_shift(divisor, 63);
    let high = sequence.with_constant(SMulHigh, value, multiplier as i64);
    // A multiplier with its top bit set is read as 2^64 less than it is.
    let high = if multiplier >> 63 == 0 {
        high
    } else {
        sequence.binary(Add, high, value)
    };
    sequence.shift(AShr, high, shift)
}
