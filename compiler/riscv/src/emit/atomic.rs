//! Sequentially consistent atomics, by the mapping in the RISC-V psABI. The result is written last,
//! since it may share a register with an operand.

use super::text::{Text, at, op, put_line};
use vouch_ir::{AtomicOp, AtomicTemporaries, Operand, Type, Var};

pub fn print(text: &mut Text, op: AtomicOp, ty: Type, results: &[Var], args: &[Operand]) {
    let width = width(ty);
    let address = args[0];
    match op {
        AtomicOp::Load => {
            op!(text, "fence", "rw", "rw");
            op!(text, ("l", width), results[0], at(0, address));
            op!(text, "fence", "r", "rw");
        }
        AtomicOp::Store => {
            op!(text, "fence", "rw", "w");
            op!(text, ("s", width), args[1], at(0, address));
            op!(text, "fence", "rw", "rw");
        }
        _ if ty.bytes() < 4 => within_word(text, op, ty, results[0], args),
        AtomicOp::CompareSwap => {
            let [spare, loaded] = AtomicTemporaries::REGISTERS.scratch;
            let extend = if ty == Type::I32 { "sext.w" } else { "mv" };
            put_line!(text, "1:");
            op!(text, extend, spare, args[1]);
            op!(text, ("lr.", width, ".aqrl"), loaded, at(0, address));
            op!(text, "bne", loaded, spare, "2f");
            op!(text, ("sc.", width, ".rl"), spare, args[2], at(0, address));
            op!(text, "bnez", spare, "1b");
            put_line!(text, "2:");
            op!(text, "mv", results[0], loaded);
        }
        _ => op!(
            text,
            ("amo", operation(op), (".", width, ".aqrl")),
            results[0],
            args[1],
            at(0, address)
        ),
    }
}

fn width(ty: Type) -> &'static str {
    match ty.bytes() {
        1 => "b",
        2 => "h",
        4 => "w",
        _ => "d",
    }
}

fn operation(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Add => "add",
        AtomicOp::And => "and",
        AtomicOp::Or => "or",
        AtomicOp::Xor => "xor",
        _ => "swap",
    }
}

/// Changes a byte or a halfword inside its aligned word. The new word is
/// `old ^ ((old ^ new) & mask)`, which leaves the neighbouring bytes as they were.
fn within_word(text: &mut Text, op: AtomicOp, ty: Type, result: Var, args: &[Operand]) {
    let AtomicTemporaries {
        address,
        shift,
        mask,
        operand,
        expected,
        scratch: [old, new],
    } = AtomicTemporaries::REGISTERS;
    op!(text, "andi", address, args[0], -4i64);
    op!(text, "slli", shift, args[0], 3u64);
    op!(text, "li", mask, (1u64 << ty.bits()) - 1);
    op!(text, "sllw", mask, mask, shift);
    op!(text, "sllw", operand, args[args.len() - 1], shift);
    op!(text, "sllw", expected, args[1], shift);
    put_line!(text, "1:");
    op!(text, "lr.w.aqrl", old, at(0, address));
    if op == AtomicOp::CompareSwap {
        op!(text, "xor", new, old, expected);
        op!(text, "and", new, new, mask);
        op!(text, "bnez", new, "2f");
    }
    match op {
        AtomicOp::CompareSwap | AtomicOp::Swap => op!(text, "mv", new, operand),
        _ => op!(text, operation(op), new, old, operand),
    }
    op!(text, "xor", new, new, old);
    op!(text, "and", new, new, mask);
    op!(text, "xor", new, new, old);
    op!(text, "sc.w.rl", new, new, at(0, address));
    op!(text, "bnez", new, "1b");
    put_line!(text, "2:");
    op!(text, "srlw", old, old, shift);
    op!(text, "slli", old, old, u64::from(64 - ty.bits()));
    op!(text, "srai", result, old, u64::from(64 - ty.bits()));
}
