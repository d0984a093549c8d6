//! The RV64 opcodes and the runtime helpers, on whole registers.

use super::{float, int, join, split};
use vouch_ir::{BinaryOp, Cond, Helper, RvCond, RvLoad, RvOp, Type, UnaryOp};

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
        AddUw => b.wrapping_add(a & 0xffff_ffff),
        Sh1add => b.wrapping_add(a << 1),
        Sh2add => b.wrapping_add(a << 2),
        Sh3add => b.wrapping_add(a << 3),
        Sh1addUw => b.wrapping_add((a & 0xffff_ffff) << 1),
        Sh2addUw => b.wrapping_add((a & 0xffff_ffff) << 2),
        Sh3addUw => b.wrapping_add((a & 0xffff_ffff) << 3),
        SllUw => (a & 0xffff_ffff) << (b & 63),
        Andn => a & !b,
        Orn => a | !b,
        Xnor => !(a ^ b),
        Min => (a as i64).min(b as i64) as u64,
        Minu => a.min(b),
        Max => (a as i64).max(b as i64) as u64,
        Maxu => a.max(b),
        Rol => a.rotate_left(b as u32),
        Ror => a.rotate_right(b as u32),
        Rolw => extended((a as u32).rotate_left(b as u32).into()),
        Rorw => extended((a as u32).rotate_right(b as u32).into()),
        Clz => a.leading_zeros().into(),
        Ctz => a.trailing_zeros().into(),
        Cpop => a.count_ones().into(),
        Clzw => (a as u32).leading_zeros().into(),
        Ctzw => (a as u32).trailing_zeros().into(),
        Cpopw => (a as u32).count_ones().into(),
        SextB => a as i8 as u64,
        SextH => a as i16 as u64,
        ZextH => a & 0xffff,
        Rev8 => a.swap_bytes(),
        Bclr => a & !(1 << (b & 63)),
        Bext => a >> (b & 63) & 1,
        Binv => a ^ 1 << (b & 63),
        Bset => a | 1 << (b & 63),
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
    use {Helper::*, Type::*, UnaryOp::*};
    let operand = |ty: Type, index: usize| match ty {
        F128 => join(args[2 * index], args[2 * index + 1]),
        _ => args[index].into(),
    };
    let binary = |op: BinaryOp, ty: Type| float::binary(op, ty, operand(ty, 0), operand(ty, 1));
    let differ = |ty: Type| super::compare(Cond::FNe, ty, operand(ty, 0), operand(ty, 1)).into();
    let order = |ty: Type| {
        let order = float::order(ty, operand(ty, 0), operand(ty, 1));
        order.map_or(2, |order| order as i32 as u32).into()
    };
    let convert = |op: UnaryOp, from: Type, to: Type| super::unary(op, from, to, operand(from, 0));
    Some(split(match helper {
        MemCopy | MemSet | TlsAddress => return None,
        AddF32 => binary(BinaryOp::FAdd, F32),
        SubF32 => binary(BinaryOp::FSub, F32),
        MulF32 => binary(BinaryOp::FMul, F32),
        DivF32 => binary(BinaryOp::FDiv, F32),
        EqF32 => differ(F32),
        OrderF32 => order(F32),
        I32ToF32 => convert(SIntToFloat, I32, F32),
        U32ToF32 => convert(UIntToFloat, I32, F32),
        I64ToF32 => convert(SIntToFloat, I64, F32),
        U64ToF32 => convert(UIntToFloat, I64, F32),
        F32ToI32 => convert(FloatToSInt, F32, I32),
        F32ToU32 => convert(FloatToUInt, F32, I32),
        F32ToI64 => convert(FloatToSInt, F32, I64),
        F32ToU64 => convert(FloatToUInt, F32, I64),
        AddF64 => binary(BinaryOp::FAdd, F64),
        SubF64 => binary(BinaryOp::FSub, F64),
        MulF64 => binary(BinaryOp::FMul, F64),
        DivF64 => binary(BinaryOp::FDiv, F64),
        EqF64 => differ(F64),
        OrderF64 => order(F64),
        I32ToF64 => convert(SIntToFloat, I32, F64),
        U32ToF64 => convert(UIntToFloat, I32, F64),
        I64ToF64 => convert(SIntToFloat, I64, F64),
        U64ToF64 => convert(UIntToFloat, I64, F64),
        F64ToI32 => convert(FloatToSInt, F64, I32),
        F64ToU32 => convert(FloatToUInt, F64, I32),
        F64ToI64 => convert(FloatToSInt, F64, I64),
        F64ToU64 => convert(FloatToUInt, F64, I64),
        AddF128 => binary(BinaryOp::FAdd, F128),
        SubF128 => binary(BinaryOp::FSub, F128),
        MulF128 => binary(BinaryOp::FMul, F128),
        DivF128 => binary(BinaryOp::FDiv, F128),
        EqF128 => differ(F128),
        OrderF128 => order(F128),
        I32ToF128 => convert(SIntToFloat, I32, F128),
        U32ToF128 => convert(UIntToFloat, I32, F128),
        I64ToF128 => convert(SIntToFloat, I64, F128),
        U64ToF128 => convert(UIntToFloat, I64, F128),
        F128ToI32 => convert(FloatToSInt, F128, I32),
        F128ToU32 => convert(FloatToUInt, F128, I32),
        F128ToI64 => convert(FloatToSInt, F128, I64),
        F128ToU64 => convert(FloatToUInt, F128, I64),
        F32ToF64 => convert(FloatResize, F32, F64),
        F64ToF32 => convert(FloatResize, F64, F32),
        F32ToF128 | SoftF32ToF128 => convert(FloatResize, F32, F128),
        F64ToF128 | SoftF64ToF128 => convert(FloatResize, F64, F128),
        F128ToF32 | SoftF128ToF32 => convert(FloatResize, F128, F32),
        F128ToF64 | SoftF128ToF64 => convert(FloatResize, F128, F64),
    }))
}
