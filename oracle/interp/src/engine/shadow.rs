//! Shadow arithmetic: which bits of a result are uninitialised, given those of the operands.
//!
//! Masks, shifts, extensions and comparisons are exact, so that a bit-field can be written and read
//! beside uninitialised neighbours. Carries spread upwards, and any other operation makes its whole
//! result uninitialised. Copying such bits is allowed, and only a use that could change behaviour
//! is reported.
//!
//! This is Memcheck's scheme: Seward and Nethercote, "Using Valgrind to Detect Undefined Value
//! Errors with Bit-Precision", 2005.

use super::{MISSING_RETURN, OrStop, Value, uninitialised};
use crate::eval::{self, int};
use vouch_ir::{BinaryOp, Cond, Type, UnaryOp};

#[cold]
pub fn binary(op: BinaryOp, ty: Type, a: Value, b: Value) -> OrStop<Value> {
    use BinaryOp::*;
    let either = a.undef | b.undef;
    let provenance = (a.provenance | b.provenance) & MISSING_RETURN;
    let undef = match op {
        SDiv | UDiv | SRem | URem => return Err(uninitialised(provenance, "a division")),
        And => either & (a.bits | a.undef) & (b.bits | b.undef),
        Or => either & (!a.bits | a.undef) & (!b.bits | b.undef),
        Xor => either,
        Add | Sub | Mul => upwards(either),
        Shl | LShr | AShr if b.undef == 0 => int::binary(op, ty, a.undef, b.bits),
        _ => u64::MAX,
    };
    Ok(Value {
        bits: int::binary(op, ty, a.bits, b.bits),
        undef: undef & int::mask(ty),
        provenance,
    })
}

/// The lowest bit that is set, and every bit above it: all that a carry can reach.
#[inline(always)]
pub fn upwards(undef: u64) -> u64 {
    undef | undef.wrapping_neg()
}

#[cold]
pub fn unary(op: UnaryOp, from: Type, to: Type, undef: u128) -> u128 {
    use UnaryOp::*;
    match op {
        Trunc | Sext | Zext | PtrToInt | IntToPtr | Bitcast | LowHalf | HighHalf | FAbs
        | SwapBytes => eval::unary(op, from, to, undef),
        FNeg => undef,
        SIntToFloat | UIntToFloat | FloatToSInt | FloatToUInt | FloatResize | FSqrt | CountOnes
        | LeadingZeros | TrailingZeros => u128::MAX >> (128 - to.bits()),
    }
}

/// Whether the comparison comes out the same whatever the uninitialised bits are.
#[cold]
pub fn decides(cond: Cond, ty: Type, a: Value, b: Value) -> bool {
    let sign = if matches!(cond, Cond::Slt | Cond::Sle) {
        1 << (ty.bits() - 1)
    } else {
        0
    };
    let least = |value: Value| u128::from(((value.bits ^ sign) & !value.undef) ^ sign);
    let greatest = |value: Value| u128::from(((value.bits ^ sign) | value.undef) ^ sign);
    match cond {
        Cond::Eq | Cond::Ne => (a.bits ^ b.bits) & !(a.undef | b.undef) != 0,
        _ if cond.is_float() => false,
        _ => {
            eval::compare(cond, ty, least(a), greatest(b))
                == eval::compare(cond, ty, greatest(a), least(b))
        }
    }
}
