//! Which floating-point operations on constants must run all the same, for the sake of their flags.

use super::arithmetic::float;
use vouch_ir::{Cond, FloatEnvironment, Op, Operand, Type, UnaryOp};

/// `result` is what the operation gives under rounding to nearest.
pub fn must_run(environment: FloatEnvironment, op: Op, args: &[Operand], result: Operand) -> bool {
    use UnaryOp::*;
    let is_from_integer = match (op, args, result) {
        (Op::Binary { op, .. }, ..) if op.is_float() => false,
        (Op::Compare(cond), ..) if cond.is_float() => false,
        (
            Op::Unary {
                op: FloatToSInt | FloatToUInt | FloatResize | FSqrt,
                ..
            },
            ..,
        ) => false,
        (
            Op::Unary {
                op: SIntToFloat | UIntToFloat,
                ..
            },
            [Operand::Const(from, _)],
            Operand::Const(to, _),
        ) if from.bits() >= to.bits() => true,
        _ => return false,
    };
    match environment {
        FloatEnvironment::Ignored => false,
        FloatEnvironment::Trapping => !is_from_integer && is_exceptional(op, args, result),
        FloatEnvironment::Accessed => true,
    }
}

/// Whether it raises invalid, divide-by-zero or overflow.
fn is_exceptional(op: Op, args: &[Operand], result: Operand) -> bool {
    let has_nan = args.iter().any(|&arg| number(arg).is_nan());
    let is_finite = args.iter().all(|&arg| number(arg).is_finite());
    args.iter().copied().any(is_signalling)
        || match (op, result) {
            (Op::Compare(cond), _) => has_nan && matches!(cond, Cond::FLt | Cond::FLe),
            (
                Op::Unary {
                    op: conversion @ (UnaryOp::FloatToSInt | UnaryOp::FloatToUInt),
                    ..
                },
                Operand::Const(ty, _),
            ) => {
                let count = 2f64.powi(ty.bits() as i32);
                let least = if conversion == UnaryOp::FloatToSInt {
                    -count / 2.0
                } else {
                    0.0
                };
                !(least..least + count).contains(&number(args[0]).trunc())
            }
            _ => {
                (number(result).is_nan() && !has_nan) || (number(result).is_infinite() && is_finite)
            }
        }
}

fn number(operand: Operand) -> f64 {
    let Operand::Const(ty, bits) = operand else {
        unreachable!("only constants are evaluated")
    };
    float(ty, bits)
}

fn is_signalling(operand: Operand) -> bool {
    let is_quiet = |ty: Type, bits: u64| bits >> if ty == Type::F32 { 22 } else { 51 } & 1 == 1;
    matches!(operand, Operand::Const(ty, bits) if float(ty, bits).is_nan() && !is_quiet(ty, bits))
}
