//! The meaning of the RV64 opcodes, in terms of the generic ones.

use super::generic::{Operation, compare};
use super::{Executor, Flow, ProofContext};
use crate::rules::Rules;
use crate::term::{Build, Term};
use vouch_ir::{BinaryOp, Cond, RvCond, RvOp, Type, UnaryOp};

/// The one generic operation that the opcode is, if there is one.
fn operation(op: RvOp) -> Option<Operation> {
    use {BinaryOp as B, Operation::*, RvOp::*, Type::*, UnaryOp as U};
    Some(match op {
        Add => Binary(B::Add, I64),
        Sub => Binary(B::Sub, I64),
        Sll => Binary(B::Shl, I64),
        Srl => Binary(B::LShr, I64),
        Sra => Binary(B::AShr, I64),
        Xor => Binary(B::Xor, I64),
        Or => Binary(B::Or, I64),
        And => Binary(B::And, I64),
        Mul => Binary(B::Mul, I64),
        Mulh => Binary(B::SMulHigh, I64),
        Mulhu => Binary(B::UMulHigh, I64),
        Div => Binary(B::SDiv, I64),
        Divu => Binary(B::UDiv, I64),
        Rem => Binary(B::SRem, I64),
        Remu => Binary(B::URem, I64),
        Addw => Binary(B::Add, I32),
        Subw => Binary(B::Sub, I32),
        Sllw => Binary(B::Shl, I32),
        Srlw => Binary(B::LShr, I32),
        Sraw => Binary(B::AShr, I32),
        Mulw => Binary(B::Mul, I32),
        Divw => Binary(B::SDiv, I32),
        Divuw => Binary(B::UDiv, I32),
        Remw => Binary(B::SRem, I32),
        Remuw => Binary(B::URem, I32),
        FaddS => Binary(B::FAdd, F32),
        FaddD => Binary(B::FAdd, F64),
        FsubS => Binary(B::FSub, F32),
        FsubD => Binary(B::FSub, F64),
        FmulS => Binary(B::FMul, F32),
        FmulD => Binary(B::FMul, F64),
        FdivS => Binary(B::FDiv, F32),
        FdivD => Binary(B::FDiv, F64),
        Slt => Compare(Cond::Slt, I64),
        Sltu => Compare(Cond::Ult, I64),
        FeqS => Compare(Cond::FEq, F32),
        FeqD => Compare(Cond::FEq, F64),
        FltS => Compare(Cond::FLt, F32),
        FltD => Compare(Cond::FLt, F64),
        FleS => Compare(Cond::FLe, F32),
        FleD => Compare(Cond::FLe, F64),
        FsqrtS => Unary(U::FSqrt, F32, F32),
        FsqrtD => Unary(U::FSqrt, F64, F64),
        FnegS => Unary(U::FNeg, F32, F32),
        FnegD => Unary(U::FNeg, F64, F64),
        FabsS => Unary(U::FAbs, F32, F32),
        FabsD => Unary(U::FAbs, F64, F64),
        FcvtWS => Unary(U::FloatToSInt, F32, I32),
        FcvtWD => Unary(U::FloatToSInt, F64, I32),
        FcvtWuS => Unary(U::FloatToUInt, F32, I32),
        FcvtWuD => Unary(U::FloatToUInt, F64, I32),
        FcvtLS => Unary(U::FloatToSInt, F32, I64),
        FcvtLD => Unary(U::FloatToSInt, F64, I64),
        FcvtLuS => Unary(U::FloatToUInt, F32, I64),
        FcvtLuD => Unary(U::FloatToUInt, F64, I64),
        FcvtSW => Unary(U::SIntToFloat, I32, F32),
        FcvtDW => Unary(U::SIntToFloat, I32, F64),
        FcvtSWu => Unary(U::UIntToFloat, I32, F32),
        FcvtDWu => Unary(U::UIntToFloat, I32, F64),
        FcvtSL => Unary(U::SIntToFloat, I64, F32),
        FcvtDL => Unary(U::SIntToFloat, I64, F64),
        FcvtSLu => Unary(U::UIntToFloat, I64, F32),
        FcvtDLu => Unary(U::UIntToFloat, I64, F64),
        FcvtSD => Unary(U::FloatResize, F64, F32),
        FcvtDS => Unary(U::FloatResize, F32, F64),
        // The moves copy bits, and never look at the NaN box.
        FmvXW => Unary(U::Bitcast, I32, I32),
        FmvWX => Unary(U::Bitcast, I32, F32),
        FmvXD | FmvDX => Unary(U::Bitcast, I64, I64),
        Clz => Unary(U::LeadingZeros, I64, I64),
        Ctz => Unary(U::TrailingZeros, I64, I64),
        Cpop => Unary(U::CountOnes, I64, I64),
        Clzw => Unary(U::LeadingZeros, I32, I32),
        Ctzw => Unary(U::TrailingZeros, I32, I32),
        Cpopw => Unary(U::CountOnes, I32, I32),
        SextB => Unary(U::Sext, I8, I64),
        SextH => Unary(U::Sext, I16, I64),
        ZextH => Unary(U::Zext, I16, I64),
        Rev8 => Unary(U::SwapBytes, I64, I64),
        AddUw | Sh1add | Sh2add | Sh3add | Sh1addUw | Sh2addUw | Sh3addUw | SllUw | Andn | Orn
        | Xnor | Min | Minu | Max | Maxu | Rol | Ror | Rolw | Rorw | Bclr | Bext | Binv | Bset => {
            return None;
        }
    })
}

fn from_register(terms: &mut impl Build, register: Term, ty: Type) -> Term {
    if ty == Type::F32 {
        terms.unbox(register)
    } else {
        terms.truncate(register, ty.bits())
    }
}

fn to_register(terms: &mut impl Build, value: Term, ty: Type) -> Term {
    if ty == Type::F32 {
        terms.nan_box(value)
    } else {
        terms.extend(value, 64, true)
    }
}

impl Executor<'_> {
    /// An opcode of one operand has it twice.
    pub(super) fn compute_machine(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        op: RvOp,
        registers: [Term; 2],
    ) -> Flow<Term> {
        let Some(operation) = operation(op) else {
            return Ok(super::bits::composite(cx.terms(), op, registers));
        };
        let (Operation::Binary(_, ty) | Operation::Compare(_, ty) | Operation::Unary(_, ty, _)) =
            operation;
        let operands = registers.map(|register| from_register(cx.terms(), register, ty));
        let result = self.operate(cx, operation, operands)?;
        Ok(match operation {
            Operation::Binary(_, to) | Operation::Unary(_, _, to) => {
                to_register(cx.terms(), result, to)
            }
            Operation::Compare(..) => cx.terms().extend(result, 64, false),
        })
    }
}

pub fn is_taken(terms: &mut impl Build, cond: RvCond, a: Term, b: Term) -> Term {
    let (cond, a, b) = match cond {
        RvCond::Beq => (Cond::Eq, a, b),
        RvCond::Bne => (Cond::Ne, a, b),
        RvCond::Blt => (Cond::Slt, a, b),
        RvCond::Bltu => (Cond::Ult, a, b),
        RvCond::Bge => (Cond::Sle, b, a),
        RvCond::Bgeu => (Cond::Ule, b, a),
    };
    compare(terms, cond, Type::I64, a, b)
}
