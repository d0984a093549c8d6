//! The RV64GC opcodes. Each means what the ISA manual says.
//!
//! After `isel` every variable is `i64` or `f64`, the whole of a register, and addresses are plain integers: any of them
//! may access any escaped object. A slot is escaped if it is named anywhere but as the base of a load or store.

use crate::{AbiValue, Extension, Signature, Type};
use std::ops::RangeInclusive;
use strum::{Display, EnumIter, EnumString};

/// The constant 0 may stand wherever an integer register is read. Where [`RvOp::immediates`] allows it, the second
/// operand may be another constant, which selects the instruction's immediate form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum RvOp {
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
    Addw, Subw, Sllw, Srlw, Sraw,
    Mul, Mulh, Mulhu, Div, Divu, Rem, Remu,
    Mulw, Divw, Divuw, Remw, Remuw,
    #[strum(serialize = "fadd.s")] FaddS,
    #[strum(serialize = "fadd.d")] FaddD,
    #[strum(serialize = "fsub.s")] FsubS,
    #[strum(serialize = "fsub.d")] FsubD,
    #[strum(serialize = "fmul.s")] FmulS,
    #[strum(serialize = "fmul.d")] FmulD,
    #[strum(serialize = "fdiv.s")] FdivS,
    #[strum(serialize = "fdiv.d")] FdivD,
    #[strum(serialize = "fneg.s")] FnegS,
    #[strum(serialize = "fneg.d")] FnegD,
    #[strum(serialize = "fabs.s")] FabsS,
    #[strum(serialize = "fabs.d")] FabsD,
    #[strum(serialize = "fsqrt.s")] FsqrtS,
    #[strum(serialize = "fsqrt.d")] FsqrtD,
    #[strum(serialize = "feq.s")] FeqS,
    #[strum(serialize = "feq.d")] FeqD,
    #[strum(serialize = "flt.s")] FltS,
    #[strum(serialize = "flt.d")] FltD,
    #[strum(serialize = "fle.s")] FleS,
    #[strum(serialize = "fle.d")] FleD,
    // Conversions to an integer round towards zero.
    #[strum(serialize = "fcvt.w.s")] FcvtWS,
    #[strum(serialize = "fcvt.w.d")] FcvtWD,
    #[strum(serialize = "fcvt.wu.s")] FcvtWuS,
    #[strum(serialize = "fcvt.wu.d")] FcvtWuD,
    #[strum(serialize = "fcvt.l.s")] FcvtLS,
    #[strum(serialize = "fcvt.l.d")] FcvtLD,
    #[strum(serialize = "fcvt.lu.s")] FcvtLuS,
    #[strum(serialize = "fcvt.lu.d")] FcvtLuD,
    #[strum(serialize = "fcvt.s.w")] FcvtSW,
    #[strum(serialize = "fcvt.d.w")] FcvtDW,
    #[strum(serialize = "fcvt.s.wu")] FcvtSWu,
    #[strum(serialize = "fcvt.d.wu")] FcvtDWu,
    #[strum(serialize = "fcvt.s.l")] FcvtSL,
    #[strum(serialize = "fcvt.d.l")] FcvtDL,
    #[strum(serialize = "fcvt.s.lu")] FcvtSLu,
    #[strum(serialize = "fcvt.d.lu")] FcvtDLu,
    #[strum(serialize = "fcvt.s.d")] FcvtSD,
    #[strum(serialize = "fcvt.d.s")] FcvtDS,
    #[strum(serialize = "fmv.x.w")] FmvXW,
    #[strum(serialize = "fmv.x.d")] FmvXD,
    #[strum(serialize = "fmv.w.x")] FmvWX,
    #[strum(serialize = "fmv.d.x")] FmvDX,
}

impl RvOp {
    /// The register class of the result and of each argument.
    pub const fn types(self) -> (Type, &'static [Type]) {
        use {RvOp::*, Type::*};
        match self {
            Add | Sub | Sll | Slt | Sltu | Xor | Srl | Sra | Or | And | Addw | Subw | Sllw
            | Srlw | Sraw | Mul | Mulh | Mulhu | Div | Divu | Rem | Remu | Mulw | Divw | Divuw
            | Remw | Remuw => (I64, &[I64, I64]),
            FaddS | FaddD | FsubS | FsubD | FmulS | FmulD | FdivS | FdivD => (F64, &[F64, F64]),
            FnegS | FnegD | FabsS | FabsD | FsqrtS | FsqrtD | FcvtSD | FcvtDS => (F64, &[F64]),
            FeqS | FeqD | FltS | FltD | FleS | FleD => (I64, &[F64, F64]),
            FcvtWS | FcvtWD | FcvtWuS | FcvtWuD | FcvtLS | FcvtLD | FcvtLuS | FcvtLuD | FmvXW
            | FmvXD => (I64, &[F64]),
            FcvtSW | FcvtDW | FcvtSWu | FcvtDWu | FcvtSL | FcvtDL | FcvtSLu | FcvtDLu | FmvWX
            | FmvDX => (F64, &[I64]),
        }
    }

    /// Moves and changes of sign raise none, and a `double` holds every 32-bit integer.
    pub fn may_raise_flag(self) -> bool {
        use RvOp::*;
        let (result, args) = self.types();
        let is_quiet = matches!(
            self,
            FnegS | FnegD | FabsS | FabsD | FmvXW | FmvXD | FmvWX | FmvDX | FcvtDW | FcvtDWu
        );
        (result.is_float() || args[0].is_float()) && !is_quiet
    }

    /// The constants that the second operand may be.
    pub const fn immediates(self) -> Option<RangeInclusive<i64>> {
        use RvOp::*;
        match self {
            Add | Addw | Slt | Sltu | Xor | Or | And => Some(IMMEDIATE_RANGE),
            Sll | Srl | Sra => Some(0..=63),
            Sllw | Srlw | Sraw => Some(0..=31),
            _ => None,
        }
    }
}

/// What an I-type or S-type instruction can encode.
pub const IMMEDIATE_RANGE: RangeInclusive<i64> = -2048..=2047;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum RvLoad { Lb, Lbu, Lh, Lhu, Lw, Lwu, Ld, Flw, Fld }

impl RvLoad {
    /// The type in memory.
    #[inline]
    pub const fn ty(self) -> Type {
        match self {
            RvLoad::Lb | RvLoad::Lbu => Type::I8,
            RvLoad::Lh | RvLoad::Lhu => Type::I16,
            RvLoad::Lw | RvLoad::Lwu => Type::I32,
            RvLoad::Ld => Type::I64,
            RvLoad::Flw => Type::F32,
            RvLoad::Fld => Type::F64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum RvStore { Sb, Sh, Sw, Sd, Fsw, Fsd }

impl RvStore {
    /// The type in memory.
    #[inline]
    pub const fn ty(self) -> Type {
        match self {
            RvStore::Sb => Type::I8,
            RvStore::Sh => Type::I16,
            RvStore::Sw => Type::I32,
            RvStore::Sd => Type::I64,
            RvStore::Fsw => Type::F32,
            RvStore::Fsd => Type::F64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum RvCond { Beq, Bne, Blt, Bge, Bltu, Bgeu }

/// The trusted table of runtime routines. Each is called by the ABI's rules, with an `f128` as its low and high halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[rustfmt::skip]
pub enum Helper {
    /// As [`crate::Op::MemCopy`] and [`crate::Op::MemSet`], with no result.
    #[strum(serialize = "memcpy")] MemCopy,
    #[strum(serialize = "memset")] MemSet,
    /// `p = symbol`: the address of a thread-local symbol. The argument stays a symbol, with offset 0, at every stage.
    /// If the symbol has an [accessor](crate::Global::accessor), that is called instead.
    #[strum(serialize = "__tls_get_addr")] TlsAddress,
    #[strum(serialize = "__addtf3")] AddF128,
    #[strum(serialize = "__subtf3")] SubF128,
    #[strum(serialize = "__multf3")] MulF128,
    #[strum(serialize = "__divtf3")] DivF128,
    /// 0 if equal, else 1.
    #[strum(serialize = "__eqtf2")] EqF128,
    /// -1 if less, 0 if equal, 1 if greater and 2 if unordered.
    #[strum(serialize = "__letf2")] OrderF128,
    #[strum(serialize = "__extendsftf2")] F32ToF128,
    #[strum(serialize = "__extenddftf2")] F64ToF128,
    #[strum(serialize = "__trunctfsf2")] F128ToF32,
    #[strum(serialize = "__trunctfdf2")] F128ToF64,
    #[strum(serialize = "__floatsitf")] I32ToF128,
    #[strum(serialize = "__floatunsitf")] U32ToF128,
    #[strum(serialize = "__floatditf")] I64ToF128,
    #[strum(serialize = "__floatunditf")] U64ToF128,
    #[strum(serialize = "__fixtfsi")] F128ToI32,
    #[strum(serialize = "__fixunstfsi")] F128ToU32,
    #[strum(serialize = "__fixtfdi")] F128ToI64,
    #[strum(serialize = "__fixunstfdi")] F128ToU64,
}

impl Helper {
    /// An `f128` holds every 64-bit integer.
    pub const fn may_raise_flag(self) -> bool {
        use Helper::*;
        !matches!(
            self,
            MemCopy | MemSet | TlsAddress | I32ToF128 | U32ToF128 | I64ToF128 | U64ToF128
        )
    }

    pub fn signature(self) -> Signature {
        use {Helper::*, Type::*};
        let (results, params): (&[Type], &[Type]) = match self {
            MemCopy => (&[], &[Ptr, Ptr, I64]),
            MemSet => (&[], &[Ptr, I32, I64]),
            TlsAddress => (&[Ptr], &[Ptr]),
            AddF128 | SubF128 | MulF128 | DivF128 => (&[I64; 2], &[I64; 4]),
            EqF128 | OrderF128 => (&[I32], &[I64; 4]),
            F32ToF128 => (&[I64; 2], &[F32]),
            F64ToF128 => (&[I64; 2], &[F64]),
            F128ToF32 => (&[F32], &[I64; 2]),
            F128ToF64 => (&[F64], &[I64; 2]),
            I32ToF128 | U32ToF128 => (&[I64; 2], &[I32]),
            I64ToF128 | U64ToF128 => (&[I64; 2], &[I64]),
            F128ToI32 | F128ToU32 => (&[I32], &[I64; 2]),
            F128ToI64 | F128ToU64 => (&[I64], &[I64; 2]),
        };
        let classify = |&ty: &Type| {
            AbiValue::new(
                ty,
                if ty == I32 {
                    Extension::Sign
                } else {
                    Extension::None
                },
            )
        };
        Signature {
            params: params.iter().map(classify).collect(),
            results: results.iter().map(classify).collect(),
            ..Signature::default()
        }
    }
}
