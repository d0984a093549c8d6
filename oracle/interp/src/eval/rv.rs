//! The RV64 opcodes and the runtime helpers, on whole registers.

use super::{float, int, join, split};
use vouch_ir::{BinaryOp, Cond, Helper, RvCond, RvLoad, RvOp, Type};

const NAN_BOX: u64 = 0xffff_ffff << 32;

fn boxed(single: u128) -> u64 {
    NAN_BOX | single as u64
}

/// A register that is not NaN-boxed reads as the canonical NaN.
fn unboxed(register: u64) -> u128 {
    if register >= NAN_BOX {
        (register as u32).into()
    } else {
        float::single_bits(f32::NAN)
    }
}

fn extended(word: u64) -> u64 {
    word as i32 as u64
}

/// What the instruction puts in its destination register. An opcode of one operand ignores `b`.
#[inline(always)]
pub fn rv(op: RvOp, a: u64, b: u64) -> u64 {
    use RvOp::*;
    macro_rules! full {
        ($op:ident) => {
            int::binary(BinaryOp::$op, Type::I64, a, b)
        };
    }
    macro_rules! word {
        ($op:ident) => {
            extended(int::binary(
                BinaryOp::$op,
                Type::I32,
                a & 0xffff_ffff,
                b & 0xffff_ffff,
            ))
        };
    }
    match op {
        Add => full!(Add),
        Sub => full!(Sub),
        Sll => full!(Shl),
        Slt => ((a as i64) < b as i64).into(),
        Sltu => (a < b).into(),
        Xor => a ^ b,
        Srl => full!(LShr),
        Sra => full!(AShr),
        Or => a | b,
        And => a & b,
        Addw => word!(Add),
        Subw => word!(Sub),
        Sllw => word!(Shl),
        Srlw => word!(LShr),
        Sraw => word!(AShr),
        Mul => full!(Mul),
        Mulh => full!(SMulHigh),
        Mulhu => full!(UMulHigh),
        Div => full!(SDiv),
        Divu => full!(UDiv),
        Rem => full!(SRem),
        Remu => full!(URem),
        Mulw => word!(Mul),
        Divw => word!(SDiv),
        Divuw => word!(UDiv),
        Remw => word!(SRem),
        Remuw => word!(URem),
        FaddS => single(BinaryOp::FAdd, a, b),
        FaddD => double(BinaryOp::FAdd, a, b),
        FsubS => single(BinaryOp::FSub, a, b),
        FsubD => double(BinaryOp::FSub, a, b),
        FmulS => single(BinaryOp::FMul, a, b),
        FmulD => double(BinaryOp::FMul, a, b),
        FdivS => single(BinaryOp::FDiv, a, b),
        FdivD => double(BinaryOp::FDiv, a, b),
        FsqrtS => boxed(float::square_root(Type::F32, unboxed(a))),
        FsqrtD => float::square_root(Type::F64, a.into()) as u64,
        FnegS => boxed(unboxed(a) ^ 1 << 31),
        FnegD => a ^ 1 << 63,
        FabsS => boxed(unboxed(a) & !(1 << 31)),
        FabsD => a & !(1 << 63),
        FeqS => compare(Cond::FEq, Type::F32, a, b),
        FeqD => compare(Cond::FEq, Type::F64, a, b),
        FltS => compare(Cond::FLt, Type::F32, a, b),
        FltD => compare(Cond::FLt, Type::F64, a, b),
        FleS => compare(Cond::FLe, Type::F32, a, b),
        FleD => compare(Cond::FLe, Type::F64, a, b),
        FcvtWS | FcvtWuS => extended(to_int(Type::F32, a, op == FcvtWS, 32)),
        FcvtWD | FcvtWuD => extended(to_int(Type::F64, a, op == FcvtWD, 32)),
        FcvtLS | FcvtLuS => to_int(Type::F32, a, op == FcvtLS, 64),
        FcvtLD | FcvtLuD => to_int(Type::F64, a, op == FcvtLD, 64),
        FcvtSW => boxed(float::single_bits(a as i32 as f32)),
        FcvtDW => f64::from(a as i32).to_bits(),
        FcvtSWu => boxed(float::single_bits(a as u32 as f32)),
        FcvtDWu => f64::from(a as u32).to_bits(),
        FcvtSL => boxed(float::single_bits(a as i64 as f32)),
        FcvtDL => (a as i64 as f64).to_bits(),
        FcvtSLu => boxed(float::single_bits(a as f32)),
        FcvtDLu => (a as f64).to_bits(),
        FcvtSD => boxed(float::resize(Type::F64, Type::F32, a.into())),
        FcvtDS => float::resize(Type::F32, Type::F64, unboxed(a)) as u64,
        FmvXW => extended(a),
        FmvWX => NAN_BOX | a,
        FmvXD | FmvDX => a,
    }
}

fn operand(ty: Type, register: u64) -> u128 {
    if ty == Type::F32 {
        unboxed(register)
    } else {
        register.into()
    }
}

fn single(op: BinaryOp, a: u64, b: u64) -> u64 {
    boxed(float::binary(op, Type::F32, unboxed(a), unboxed(b)))
}

fn double(op: BinaryOp, a: u64, b: u64) -> u64 {
    float::binary(op, Type::F64, a.into(), b.into()) as u64
}

fn compare(cond: Cond, ty: Type, a: u64, b: u64) -> u64 {
    super::compare(cond, ty, operand(ty, a), operand(ty, b)).into()
}

fn to_int(ty: Type, a: u64, signed: bool, width: u32) -> u64 {
    float::to_int(ty, operand(ty, a), signed, width).0 as u64
}

/// Whether the branch is taken.
#[inline(always)]
pub fn rv_branch(cond: RvCond, a: u64, b: u64) -> bool {
    match cond {
        RvCond::Beq => a == b,
        RvCond::Bne => a != b,
        RvCond::Blt => (a as i64) < b as i64,
        RvCond::Bge => a as i64 >= b as i64,
        RvCond::Bltu => a < b,
        RvCond::Bgeu => a >= b,
    }
}

/// What a load puts in its register, given the bytes that it read.
#[inline(always)]
pub fn rv_load(op: RvLoad, bytes: u64) -> u64 {
    match op {
        RvLoad::Lb | RvLoad::Lh | RvLoad::Lw => int::signed(op.ty(), bytes) as u64,
        RvLoad::Lbu | RvLoad::Lhu | RvLoad::Lwu | RvLoad::Ld | RvLoad::Fld => {
            bytes & int::mask(op.ty())
        }
        RvLoad::Flw => NAN_BOX | bytes,
    }
}

/// What a runtime helper returns, or `None` for those that touch memory or name a symbol.
///
/// Arguments and results have the types of [`Helper::signature`], zero-extended. A second result
/// that the helper does not have is 0.
pub fn helper(helper: Helper, args: &[u64]) -> Option<[u64; 2]> {
    use {Helper::*, Type::*};
    let quad = |index: usize| join(args[2 * index], args[2 * index + 1]);
    Some(split(match helper {
        MemCopy | MemSet | TlsAddress => return None,
        AddF128 => float::binary(BinaryOp::FAdd, F128, quad(0), quad(1)),
        SubF128 => float::binary(BinaryOp::FSub, F128, quad(0), quad(1)),
        MulF128 => float::binary(BinaryOp::FMul, F128, quad(0), quad(1)),
        DivF128 => float::binary(BinaryOp::FDiv, F128, quad(0), quad(1)),
        EqF128 => super::compare(Cond::FNe, F128, quad(0), quad(1)).into(),
        OrderF128 => float::order(F128, quad(0), quad(1))
            .map_or(2, |order| order as i32 as u32)
            .into(),
        F32ToF128 => float::resize(F32, F128, args[0].into()),
        F64ToF128 => float::resize(F64, F128, args[0].into()),
        F128ToF32 => float::resize(F128, F32, quad(0)),
        F128ToF64 => float::resize(F128, F64, quad(0)),
        I32ToF128 => float::from_signed(F128, (args[0] as i32).into()),
        I64ToF128 => float::from_signed(F128, (args[0] as i64).into()),
        U32ToF128 | U64ToF128 => float::from_unsigned(F128, args[0].into()),
        F128ToI32 | F128ToU32 => float::to_int(F128, quad(0), helper == F128ToI32, 32).0,
        F128ToI64 | F128ToU64 => float::to_int(F128, quad(0), helper == F128ToI64, 64).0,
    }))
}
