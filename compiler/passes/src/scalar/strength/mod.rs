//! `strength`: strength reduction of multiplication and division by constants, to shifts, additions
//! and multiplications.
//!
//! A multiplication is replaced only by as few instructions as it takes with the loading of its
//! constant. So it stays in a loop, where the constant is loaded beforehand. A division is replaced
//! by more instructions that take far less time. So that is done only when speed is the goal, and
//! not in code that leads only to an error.

mod reciprocal;
mod sequence;

use crate::analysis::{FlowGraph, dead_ends};
use crate::ssa::edit;
use sequence::{ByConstant, Sequence, expand};
use vouch_ir::BinaryOp::*;
use vouch_ir::{Context, Function, Goal, Operand, Witness};

/// Runs `strength` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if edit::is_generic_ssa(function)
        && function
            .insts()
            .any(|inst| ByConstant::of(function, inst).is_some())
    {
        let FlowGraph { cfg, forest, .. } = FlowGraph::new(function);
        let is_dead_end = dead_ends(function, &cfg);
        expand(function, |sequence, block, operation| match operation.op {
            Mul if forest.depth_of(block) == 0 => multiply(sequence, operation),
            Mul => None,
            _ if context.goal != Goal::Speed || is_dead_end[block] => None,
            _ => divide_by_power_of_two(sequence, operation)
                .or_else(|| reciprocal::divide(sequence, operation)),
        });
    }
    Witness::default()
}

/// Multiplies by `2^n + 1`, `2^n - 1`, `1 - 2^n` or `-2^n`. A plain power of two is left to `isel`.
fn multiply(sequence: &mut Sequence, operation: ByConstant) -> Option<Operand> {
    let ByConstant {
        value, constant, ..
    } = operation;
    let logarithm = |power: Option<i64>| {
        power
            .filter(|&power| power > 1 && power.count_ones() == 1)
            .map(i64::ilog2)
    };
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

/// A shift rounds down and a division towards zero, so one less than the divisor is first added to
/// a negative dividend.
fn divide_by_power_of_two(sequence: &mut Sequence, operation: ByConstant) -> Option<Operand> {
    let ByConstant {
        op,
        ty,
        value,
        constant,
    } = operation;
    let divisor = constant.unsigned_abs();
    if !matches!(op, SDiv | SRem) || divisor == 1 || !divisor.is_power_of_two() {
        return None;
    }
    let amount = divisor.ilog2();
    let signs = if amount == 1 {
        value
    } else {
        sequence.shift(AShr, value, ty.bits() - 1)
    };
    let bias = sequence.shift(LShr, signs, ty.bits() - amount);
    let biased = sequence.binary(Add, value, bias);
    if op == SRem {
        let low_bits = sequence.with_constant(And, biased, (divisor - 1) as i64);
        return Some(sequence.binary(Sub, low_bits, bias));
    }
    let quotient = sequence.shift(AShr, biased, amount);
    Some(sequence.negate_if(constant < 0, quotient))
}
