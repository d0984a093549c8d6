//! Arithmetic on the bits of constants. Rust's floats round as IEEE 754 says; only their NaNs need
//! replacing.

use std::ops::{Add, Div, Mul, Sub};
use vouch_ir::{BinaryOp, Cond, Operand, Type, UnaryOp};

const CANONICAL_NAN_32: u32 = 0x7fc0_0000;
const CANONICAL_NAN_64: u64 = 0x7ff8_0000_0000_0000;

/// The mask of the low `count` bits, or of all 64.
pub fn ones(count: u32) -> u64 {
    u64::MAX
        .checked_shr(64u32.saturating_sub(count))
        .unwrap_or(0)
}

fn signed(ty: Type, bits: u64) -> i64 {
    let unused = 64 - ty.bits();
    (bits << unused) as i64 >> unused
}

/// The value of an `f32` or an `f64`. An `f64` holds every `f32` exactly.
pub(super) fn float(ty: Type, bits: u64) -> f64 {
    if ty == Type::F32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    }
}

fn single(value: f32) -> Operand {
    let bits = if value.is_nan() {
        CANONICAL_NAN_32
    } else {
        value.to_bits()
    };
    Operand::Const(Type::F32, bits.into())
}

fn double(value: f64) -> Operand {
    let bits = if value.is_nan() {
        CANONICAL_NAN_64
    } else {
        value.to_bits()
    };
    Operand::Const(Type::F64, bits)
}

pub fn binary(op: BinaryOp, ty: Type, left: u64, right: u64) -> Operand {
    let a = signed(ty, left);
    let b = signed(ty, right);
    let amount = right % u64::from(ty.bits());
    let floats = |on_singles: fn(f32, f32) -> f32, on_doubles: fn(f64, f64) -> f64| match ty {
        Type::F32 => single(on_singles(
            f32::from_bits(left as u32),
            f32::from_bits(right as u32),
        )),
        _ => double(on_doubles(f64::from_bits(left), f64::from_bits(right))),
    };
    let value = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::SMulHigh => ((i128::from(a) * i128::from(b)) >> ty.bits()) as i64,
        BinaryOp::UMulHigh => ((u128::from(left) * u128::from(right)) >> ty.bits()) as i64,
        BinaryOp::SDiv | BinaryOp::UDiv if right == 0 => -1,
        BinaryOp::SRem | BinaryOp::URem if right == 0 => a,
        BinaryOp::SDiv => a.wrapping_div(b),
        BinaryOp::UDiv => (left / right) as i64,
        BinaryOp::SRem => a.wrapping_rem(b),
        BinaryOp::URem => (left % right) as i64,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << amount,
        BinaryOp::LShr => (left >> amount) as i64,
        BinaryOp::AShr => a >> amount,
        BinaryOp::FAdd => return floats(f32::add, f64::add),
        BinaryOp::FSub => return floats(f32::sub, f64::sub),
        BinaryOp::FMul => return floats(f32::mul, f64::mul),
        BinaryOp::FDiv => return floats(f32::div, f64::div),
    };
    Operand::int(ty, value)
}

/// There are no `f128` constants, so a conversion to one stays.
pub fn unary(op: UnaryOp, from: Type, to: Type, bits: u64) -> Option<Operand> {
    let sign_bit = 1 << (from.bits() - 1);
    // Rust's conversions saturate as the IR's do, but take a NaN to zero.
    let saturating = || {
        Some(float(from, bits))
            .filter(|value| !value.is_nan())
            .unwrap_or(f64::INFINITY)
    };
    let is_odd_nan = || match from {
        Type::F32 => float(from, bits).is_nan() && single(f32::NAN) != Operand::Const(from, bits),
        _ => float(from, bits).is_nan() && double(f64::NAN) != Operand::Const(from, bits),
    };
    let unused = 64 - from.bits().min(64);
    Some(match (op, to) {
        // What these give depends on whether the machine has floats.
        (UnaryOp::FloatToSInt | UnaryOp::FloatToUInt, _) | (UnaryOp::FloatResize, Type::F64)
            if is_odd_nan() =>
        {
            return None;
        }
        (_, Type::F128) | (UnaryOp::LowHalf | UnaryOp::HighHalf, _) => return None,
        (
            UnaryOp::Trunc
            | UnaryOp::Zext
            | UnaryOp::PtrToInt
            | UnaryOp::IntToPtr
            | UnaryOp::Bitcast,
            _,
        ) => Operand::int(to, bits as i64),
        (UnaryOp::Sext, _) => Operand::int(to, signed(from, bits)),
        (UnaryOp::SIntToFloat, Type::F32) => single(signed(from, bits) as f32),
        (UnaryOp::SIntToFloat, _) => double(signed(from, bits) as f64),
        (UnaryOp::UIntToFloat, Type::F32) => single(bits as f32),
        (UnaryOp::UIntToFloat, _) => double(bits as f64),
        (UnaryOp::FloatToSInt, Type::I32) => Operand::int(to, (saturating() as i32).into()),
        (UnaryOp::FloatToSInt, _) => Operand::int(to, saturating() as i64),
        (UnaryOp::FloatToUInt, Type::I32) => Operand::Const(to, (saturating() as u32).into()),
        (UnaryOp::FloatToUInt, _) => Operand::Const(to, saturating() as u64),
        (UnaryOp::FloatResize, Type::F32) => single(float(from, bits) as f32),
        (UnaryOp::FloatResize, _) => double(float(from, bits)),
        (UnaryOp::FSqrt, Type::F32) => single(f32::from_bits(bits as u32).sqrt()),
        (UnaryOp::FSqrt, _) => double(f64::from_bits(bits).sqrt()),
        (UnaryOp::FNeg, _) => Operand::Const(to, bits ^ sign_bit),
        (UnaryOp::FAbs, _) => Operand::Const(to, bits & !sign_bit),
        (UnaryOp::CountOnes, _) => Operand::Const(to, bits.count_ones().into()),
        (UnaryOp::LeadingZeros, _) => Operand::Const(to, (bits.leading_zeros() - unused).into()),
        (UnaryOp::TrailingZeros, _) => {
            Operand::Const(to, bits.trailing_zeros().min(64 - unused).into())
        }
        (UnaryOp::SwapBytes, _) => Operand::Const(to, bits.swap_bytes() >> unused),
    })
}

pub fn compare(cond: Cond, ty: Type, left: u64, right: u64) -> bool {
    match cond {
        Cond::Eq => left == right,
        Cond::Ne => left != right,
        Cond::Slt => signed(ty, left) < signed(ty, right),
        Cond::Sle => signed(ty, left) <= signed(ty, right),
        Cond::Ult => left < right,
        Cond::Ule => left <= right,
        Cond::FEq => float(ty, left) == float(ty, right),
        Cond::FNe => float(ty, left) != float(ty, right),
        Cond::FLt => float(ty, left) < float(ty, right),
        Cond::FLe => float(ty, left) <= float(ty, right),
    }
}
