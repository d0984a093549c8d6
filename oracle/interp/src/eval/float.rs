//! Floating point on bit patterns: the host's IEEE arithmetic for `f32` and `f64`, software for
//! `f128`.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Status};
use std::cmp::Ordering;
use vouch_ir::{BinaryOp, Type};

pub fn single(bits: u128) -> f32 {
    f32::from_bits(bits as u32)
}

pub fn double(bits: u128) -> f64 {
    f64::from_bits(bits as u64)
}

// Hosts differ in the NaNs that they make, so these three give RISC-V's.
pub fn single_bits(value: f32) -> u128 {
    if value.is_nan() {
        0x7fc0_0000
    } else {
        value.to_bits().into()
    }
}

pub fn double_bits(value: f64) -> u128 {
    if value.is_nan() {
        0x7ff8 << 48
    } else {
        value.to_bits().into()
    }
}

pub fn soft_bits<F: Float>(value: F) -> u128 {
    if value.is_nan() {
        F::NAN.to_bits()
    } else {
        value.to_bits()
    }
}

pub fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

pub fn binary(op: BinaryOp, ty: Type, a: u128, b: u128) -> u128 {
    macro_rules! apply {
        ($decode:expr) => {
            match op {
                BinaryOp::FAdd => $decode(a) + $decode(b),
                BinaryOp::FSub => $decode(a) - $decode(b),
                BinaryOp::FMul => $decode(a) * $decode(b),
                _ => $decode(a) / $decode(b),
            }
        };
    }
    match ty {
        Type::F32 => single_bits(apply!(single)),
        Type::F64 => double_bits(apply!(double)),
        _ => soft_bits(apply!(Quad::from_bits).value),
    }
}

pub fn square_root(ty: Type, a: u128) -> u128 {
    if ty == Type::F32 {
        single_bits(single(a).sqrt())
    } else {
        double_bits(double(a).sqrt())
    }
}

pub fn order(ty: Type, a: u128, b: u128) -> Option<Ordering> {
    match ty {
        Type::F32 => single(a).partial_cmp(&single(b)),
        Type::F64 => double(a).partial_cmp(&double(b)),
        _ => Quad::from_bits(a).partial_cmp(&Quad::from_bits(b)),
    }
}

pub fn from_signed(to: Type, value: i128) -> u128 {
    from_unsigned(to, value.unsigned_abs()) | if value < 0 { sign_bit(to) } else { 0 }
}

pub fn from_unsigned(to: Type, value: u128) -> u128 {
    match to {
        Type::F32 => single_bits(value as f32),
        Type::F64 => double_bits(value as f64),
        _ => Quad::from_u128(value).value.to_bits(),
    }
}

/// The value rounded towards zero and saturated to `width` bits, and whether it fitted.
pub fn to_int(from: Type, bits: u128, signed: bool, width: u32) -> (u128, bool) {
    let (negative, magnitude) = sign_and_whole_part(from, bits);
    let all = u128::MAX >> (128 - width);
    let greatest = match (signed, negative) {
        (true, true) => all / 2 + 1,
        (true, false) => all / 2,
        (false, true) => 0,
        (false, false) => all,
    };
    let fitting = magnitude.filter(|&magnitude| magnitude <= greatest);
    let magnitude = fitting.unwrap_or(greatest);
    let value = if negative {
        magnitude.wrapping_neg() & all
    } else {
        magnitude
    };
    (value, fitting.is_some())
}

/// Whether the value is negative, and its magnitude rounded down if that fits in 128 bits. Only
/// an `f128` NaN has a sign, as in libgcc.
fn sign_and_whole_part(ty: Type, bits: u128) -> (bool, Option<u128>) {
    if ty == Type::F128 {
        let value = Quad::from_bits(bits);
        let whole = value.abs().to_u128(128);
        let fits = !whole.status.contains(Status::INVALID_OP);
        return (value.is_negative(), fits.then_some(whole.value));
    }
    let value = if ty == Type::F32 {
        single(bits).into()
    } else {
        double(bits)
    };
    let fits = value.abs() < u128::MAX as f64;
    (value < 0.0, fits.then_some(value.abs() as u128))
}

pub fn resize(from: Type, to: Type, bits: u128) -> u128 {
    fn convert<A: FloatConvert<B>, B: Float>(bits: u128) -> u128 {
        soft_bits(A::from_bits(bits).convert(&mut false).value)
    }
    // libgcc widens a NaN with its sign and payload, and makes it quiet.
    let widened_nan = |fraction_bits: u32| {
        let payload = (bits & ((1 << fraction_bits) - 1)) << (112 - fraction_bits);
        bits >> (from.bits() - 1) << 127 | Quad::NAN.to_bits() | payload
    };
    match (from, to) {
        (Type::F32, Type::F128) if single(bits).is_nan() => widened_nan(23),
        (Type::F64, Type::F128) if double(bits).is_nan() => widened_nan(52),
        (Type::F32, Type::F64) => double_bits(single(bits).into()),
        (Type::F64, Type::F32) => single_bits(double(bits) as f32),
        (Type::F32, Type::F128) => convert::<Single, Quad>(bits),
        (Type::F64, Type::F128) => convert::<Double, Quad>(bits),
        (Type::F128, Type::F32) => convert::<Quad, Single>(bits),
        (Type::F128, Type::F64) => convert::<Quad, Double>(bits),
        _ => bits,
    }
}
