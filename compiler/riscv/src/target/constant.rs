//! What it takes to put a constant or an address in a register.

use vouch_ir::{IMMEDIATE_RANGE, Operand, Type};

/// Whether two instructions can make it. Any other is loaded from memory.
pub fn is_short(value: i64) -> bool {
    let zeros = value.trailing_zeros().min(63);
    i32::try_from(value).is_ok() || IMMEDIATE_RANGE.contains(&(value >> zeros))
}

/// How many instructions it takes to copy the value into a register.
pub fn length(value: Operand) -> u32 {
    let is_single = |value: i64| {
        IMMEDIATE_RANGE.contains(&value) || (i32::try_from(value).is_ok() && value % 4096 == 0)
    };
    match value {
        Operand::Const(Type::I64, bits) if is_single(bits as i64) => 1,
        Operand::Const(_, 0) | Operand::Var(_) | Operand::Slot(..) => 1,
        _ => 2,
    }
}

/// The low 12 bits of an offset, sign-extended: the part that a load or a store can add itself.
pub fn low_immediate(offset: i64) -> i64 {
    offset << 52 >> 52
}
