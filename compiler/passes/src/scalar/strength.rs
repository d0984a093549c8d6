//! `strength`: multiplication and division by constants, as shifts and additions.
//!
//! A multiplication is replaced only by as few instructions as it takes with its constant, so not in a loop, where the
//! constant is loaded beforehand. Signed division by a power of two takes more instructions but far less time.

use super::expand::{ByConstant, Sequence, expand};
use crate::edit;
use vouch_ir::BinaryOp::*;
use vouch_ir::cfg::Cfg;
use vouch_ir::*;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    if edit::is_generic_ssa(function) && function.insts().any(|inst| ByConstant::of(function, inst).is_some()) {
        let depths = Cfg::new(function).loop_depths();
        expand(function, |sequence, block, operation| match operation.op {
            Mul if depths[block] == 0 => multiply(sequence, operation),
            SDiv | SRem if context.goal != Goal::Size => divide(sequence, operation),
            _ => None,
        });
    }
    Witness::default()
}

/// `isel` shifts for a power of two itself.
fn multiply(sequence: &mut Sequence, ByConstant { value, constant, .. }: ByConstant) -> Option<Operand> {
    let logarithm = |power: Option<i64>| power.filter(|&power| power > 1 && power.count_ones() == 1).map(i64::ilog2);
    if logarithm(Some(constant)).is_some() {
        None
    } else if let Some(amount) = logarithm(constant.checked_sub(1)) {
        let shifted = sequence.shift(Shl, value, amount);
        Some(sequence.binary(Add, shifted, value))
    } else if let Some(amount) = logarithm(constant.checked_add(1)) {
        let shifted = sequence.shift(Shl, value, amount);
        Some(sequence.binary(Sub, shifted, value))
    } else if let Some(amount) = logarithm(constant.checked_neg()) {
        let shifted = sequence.shift(Shl, value, amount);
        Some(sequence.negate_if(true, shifted))
    } else {
        let shifted = sequence.shift(Shl, value, logarithm(1i64.checked_sub(constant))?);
        Some(sequence.binary(Sub, value, shifted))
    }
}

/// A shift rounds down, so a negative dividend first gains one less than the divisor.
fn divide(sequence: &mut Sequence, ByConstant { op, ty, value, constant }: ByConstant) -> Option<Operand> {
    let divisor = Some(constant.unsigned_abs()).filter(|&divisor| divisor > 1 && divisor.is_power_of_two())?;
    let amount = divisor.ilog2();
    let signs = if amount == 1 { value } else { sequence.shift(AShr, value, ty.bits() - 1) };
    let bias = sequence.shift(LShr, signs, ty.bits() - amount);
    let biased = sequence.binary(Add, value, bias);
    if op == SRem {
        let low_bits = sequence.with_constant(And, biased, (divisor - 1) as i64);
        return Some(sequence.binary(Sub, low_bits, bias));
    }
    let quotient = sequence.shift(AShr, biased, amount);
    Some(sequence.negate_if(constant < 0, quotient))
}
