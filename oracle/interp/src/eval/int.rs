//! Integer arithmetic at each width.

use crate::UndefinedKind;
use vouch_ir::{BinaryOp, Type};

#[inline(always)]
fn unused_bits(ty: Type) -> u32 {
    64u32.saturating_sub(ty.bits())
}

#[inline(always)]
pub fn mask(ty: Type) -> u64 {
    u64::MAX >> unused_bits(ty)
}

#[inline(always)]
pub fn signed(ty: Type, bits: u64) -> i64 {
    (bits << unused_bits(ty)) as i64 >> unused_bits(ty)
}

#[inline(always)]
pub fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    let amount = b as u32 & (ty.bits() - 1);
    let result = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SMulHigh => ((i128::from(signed(ty, a)) * i128::from(signed(ty, b))) >> ty.bits()) as u64,
        UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        SDiv | UDiv if b == 0 => u64::MAX,
        SRem | URem if b == 0 => a,
        SDiv => signed(ty, a).wrapping_div(signed(ty, b)) as u64,
        SRem => signed(ty, a).wrapping_rem(signed(ty, b)) as u64,
        UDiv => a / b,
        URem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << amount,
        LShr => a >> amount,
        AShr => (signed(ty, a) >> amount) as u64,
        FAdd | FSub | FMul | FDiv => super::float::binary(op, ty, a.into(), b.into()) as u64,
    };
    result & mask(ty)
}

/// The undefined behaviour that the operation has if it is `strict`.
#[inline(always)]
pub fn violation(op: BinaryOp, ty: Type, a: u64, b: u64) -> Option<UndefinedKind> {
    use BinaryOp::*;
    let x = signed(ty, a);
    let y = signed(ty, b);
    let exact = match op {
        Add => x.checked_add(y),
        Sub => x.checked_sub(y),
        Mul => x.checked_mul(y),
        SDiv | SRem | UDiv | URem if b == 0 => return Some(UndefinedKind::DivisionByZero),
        SDiv | SRem if y == -1 => x.checked_neg(),
        Shl | LShr | AShr if b >= ty.bits().into() => return Some(UndefinedKind::ShiftOutOfRange),
        _ => return None,
    };
    exact
        .is_none_or(|exact| exact != signed(ty, exact as u64))
        .then_some(UndefinedKind::SignedOverflow)
}
