//! Sequentially consistent atomics, by the mapping in the RISC-V psABI. The result is written last, since it may share
//! a register with an operand.

use super::text::{Text, at, op, put_line};
use vouch_ir::{AtomicOp, Operand, Type, Var};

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
            put_line!(text, "1:");
            op!(
                text,
                if ty == Type::I32 { "sext.w" } else { "mv" },
                "t5",
                args[1]
            );
            op!(text, ("lr.", width, ".aqrl"), "t6", at(0, address));
            op!(text, "bne", "t6", "t5", "2f");
            op!(text, ("sc.", width, ".rl"), "t5", args[2], at(0, address));
            op!(text, "bnez", "t5", "1b");
            put_line!(text, "2:");
            op!(text, "mv", results[0], "t6");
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

/// Changes a byte or a half inside its word. `t0` is the word's address, `t1` the field's shift, `t2` its mask, `t3`
/// and `t4` the operands in place, `t5` the old word and `t6` the new one.
fn within_word(text: &mut Text, op: AtomicOp, ty: Type, result: Var, args: &[Operand]) {
    op!(text, "andi", "t0", args[0], -4i64);
    op!(text, "slli", "t1", args[0], 3u64);
    op!(text, "li", "t2", (1u64 << ty.bits()) - 1);
    op!(text, "sllw", "t2", "t2", "t1");
    op!(text, "sllw", "t3", args[args.len() - 1], "t1");
    op!(text, "sllw", "t4", args[1], "t1");
    put_line!(text, "1:");
    op!(text, "lr.w.aqrl", "t5", at(0, "t0"));
    if op == AtomicOp::CompareSwap {
        op!(text, "xor", "t6", "t5", "t4");
        op!(text, "and", "t6", "t6", "t2");
        op!(text, "bnez", "t6", "2f");
    }
    match op {
        AtomicOp::CompareSwap | AtomicOp::Swap => op!(text, "mv", "t6", "t3"),
        _ => op!(text, operation(op), "t6", "t5", "t3"),
    }
    op!(text, "xor", "t6", "t6", "t5");
    op!(text, "and", "t6", "t6", "t2");
    op!(text, "xor", "t6", "t6", "t5");
    op!(text, "sc.w.rl", "t6", "t6", at(0, "t0"));
    op!(text, "bnez", "t6", "1b");
    put_line!(text, "2:");
    op!(text, "srlw", "t5", "t5", "t1");
    op!(text, "slli", "t5", "t5", u64::from(64 - ty.bits()));
    op!(text, "srai", result, "t5", u64::from(64 - ty.bits()));
}
