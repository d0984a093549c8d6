//! The table of the runtime routines that stand for opcodes. It is trusted.

use crate::{AbiValue, Extension, Signature, Type};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

/// A scalar that a routine takes or gives.
#[derive(Clone, Copy)]
struct Scalar {
    ty: Type,
    extension: Extension,
    /// It is an `f32` or an `f64` in an integer register, as only LP64 passes one.
    is_soft_float: bool,
}

const fn whole(ty: Type) -> Scalar {
    Scalar {
        ty,
        extension: Extension::None,
        is_soft_float: false,
    }
}

const PTR: Scalar = whole(Type::Ptr);
const LONG: Scalar = whole(Type::I64);
const INT: Scalar = Scalar {
    extension: Extension::Sign,
    ..whole(Type::I32)
};
const SINGLE: Scalar = whole(Type::F32);
const DOUBLE: Scalar = whole(Type::F64);
const SINGLE_BITS: Scalar = Scalar {
    is_soft_float: true,
    ..whole(Type::I32)
};
const DOUBLE_BITS: Scalar = Scalar {
    is_soft_float: true,
    ..LONG
};

macro_rules! helpers {
    ($($(#[$doc:meta])* $helper:ident = $name:literal, $params:expr => $results:expr;)*) => {
        /// A routine of the C library or of libgcc that stands for an opcode. The validator trusts
        /// each to do what is said here.
        ///
        /// Each is called by the ABI's rules, with an `f128` as its low and high halves.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter, IntoStaticStr)]
        pub enum Helper {
            $($(#[$doc])* #[strum(serialize = $name)] $helper,)*
        }

        impl Helper {
            /// The parameters, and then the results.
            const fn scalars(self) -> [&'static [Scalar]; 2] {
                match self {
                    $(Helper::$helper => [&$params, &$results],)*
                }
            }
        }
    };
}

helpers! {
    /// As [`crate::Op::MemCopy`], with no result.
    MemCopy = "memcpy", [PTR, PTR, LONG] => [];
    /// As [`crate::Op::MemSet`], with no result.
    MemSet = "memset", [PTR, INT, LONG] => [];
    /// `p = symbol`: the address of a thread-local symbol. The argument stays a symbol, with offset
    /// 0, at every stage. If the symbol has an [accessor](crate::Global::accessor), that is called
    /// instead.
    TlsAddress = "__tls_get_addr", [PTR] => [PTR];
    /// `a + b`
    AddF128 = "__addtf3", [LONG, LONG, LONG, LONG] => [LONG, LONG];
    /// `a - b`
    SubF128 = "__subtf3", [LONG, LONG, LONG, LONG] => [LONG, LONG];
    /// `a * b`
    MulF128 = "__multf3", [LONG, LONG, LONG, LONG] => [LONG, LONG];
    /// `a / b`
    DivF128 = "__divtf3", [LONG, LONG, LONG, LONG] => [LONG, LONG];
    /// 0 if equal, else 1.
    EqF128 = "__eqtf2", [LONG, LONG, LONG, LONG] => [INT];
    /// -1 if less, 0 if equal, 1 if greater and 2 if unordered.
    OrderF128 = "__letf2", [LONG, LONG, LONG, LONG] => [INT];
    /// Converts `i32` to `f128`.
    I32ToF128 = "__floatsitf", [INT] => [LONG, LONG];
    /// Converts `u32` to `f128`.
    U32ToF128 = "__floatunsitf", [INT] => [LONG, LONG];
    /// Converts `i64` to `f128`.
    I64ToF128 = "__floatditf", [LONG] => [LONG, LONG];
    /// Converts `u64` to `f128`.
    U64ToF128 = "__floatunditf", [LONG] => [LONG, LONG];
    /// Converts `f128` to `i32`.
    F128ToI32 = "__fixtfsi", [LONG, LONG] => [INT];
    /// Converts `f128` to `u32`.
    F128ToU32 = "__fixunstfsi", [LONG, LONG] => [INT];
    /// Converts `f128` to `i64`.
    F128ToI64 = "__fixtfdi", [LONG, LONG] => [LONG];
    /// Converts `f128` to `u64`.
    F128ToU64 = "__fixunstfdi", [LONG, LONG] => [LONG];
    /// `a + b`
    AddF32 = "__addsf3", [SINGLE_BITS, SINGLE_BITS] => [SINGLE_BITS];
    /// `a - b`
    SubF32 = "__subsf3", [SINGLE_BITS, SINGLE_BITS] => [SINGLE_BITS];
    /// `a * b`
    MulF32 = "__mulsf3", [SINGLE_BITS, SINGLE_BITS] => [SINGLE_BITS];
    /// `a / b`
    DivF32 = "__divsf3", [SINGLE_BITS, SINGLE_BITS] => [SINGLE_BITS];
    /// 0 if equal, else 1.
    EqF32 = "__eqsf2", [SINGLE_BITS, SINGLE_BITS] => [INT];
    /// -1 if less, 0 if equal, 1 if greater and 2 if unordered.
    OrderF32 = "__lesf2", [SINGLE_BITS, SINGLE_BITS] => [INT];
    /// Converts `i32` to `f32`.
    I32ToF32 = "__floatsisf", [INT] => [SINGLE_BITS];
    /// Converts `u32` to `f32`.
    U32ToF32 = "__floatunsisf", [INT] => [SINGLE_BITS];
    /// Converts `i64` to `f32`.
    I64ToF32 = "__floatdisf", [LONG] => [SINGLE_BITS];
    /// Converts `u64` to `f32`.
    U64ToF32 = "__floatundisf", [LONG] => [SINGLE_BITS];
    /// Converts `f32` to `i32`.
    F32ToI32 = "__fixsfsi", [SINGLE_BITS] => [INT];
    /// Converts `f32` to `u32`.
    F32ToU32 = "__fixunssfsi", [SINGLE_BITS] => [INT];
    /// Converts `f32` to `i64`.
    F32ToI64 = "__fixsfdi", [SINGLE_BITS] => [LONG];
    /// Converts `f32` to `u64`.
    F32ToU64 = "__fixunssfdi", [SINGLE_BITS] => [LONG];
    /// `a + b`
    AddF64 = "__adddf3", [DOUBLE_BITS, DOUBLE_BITS] => [DOUBLE_BITS];
    /// `a - b`
    SubF64 = "__subdf3", [DOUBLE_BITS, DOUBLE_BITS] => [DOUBLE_BITS];
    /// `a * b`
    MulF64 = "__muldf3", [DOUBLE_BITS, DOUBLE_BITS] => [DOUBLE_BITS];
    /// `a / b`
    DivF64 = "__divdf3", [DOUBLE_BITS, DOUBLE_BITS] => [DOUBLE_BITS];
    /// 0 if equal, else 1.
    EqF64 = "__eqdf2", [DOUBLE_BITS, DOUBLE_BITS] => [INT];
    /// -1 if less, 0 if equal, 1 if greater and 2 if unordered.
    OrderF64 = "__ledf2", [DOUBLE_BITS, DOUBLE_BITS] => [INT];
    /// Converts `i32` to `f64`.
    I32ToF64 = "__floatsidf", [INT] => [DOUBLE_BITS];
    /// Converts `u32` to `f64`.
    U32ToF64 = "__floatunsidf", [INT] => [DOUBLE_BITS];
    /// Converts `i64` to `f64`.
    I64ToF64 = "__floatdidf", [LONG] => [DOUBLE_BITS];
    /// Converts `u64` to `f64`.
    U64ToF64 = "__floatundidf", [LONG] => [DOUBLE_BITS];
    /// Converts `f64` to `i32`.
    F64ToI32 = "__fixdfsi", [DOUBLE_BITS] => [INT];
    /// Converts `f64` to `u32`.
    F64ToU32 = "__fixunsdfsi", [DOUBLE_BITS] => [INT];
    /// Converts `f64` to `i64`.
    F64ToI64 = "__fixdfdi", [DOUBLE_BITS] => [LONG];
    /// Converts `f64` to `u64`.
    F64ToU64 = "__fixunsdfdi", [DOUBLE_BITS] => [LONG];
    /// Converts `f32` to `f64`.
    F32ToF64 = "__extendsfdf2", [SINGLE_BITS] => [DOUBLE_BITS];
    /// Converts `f64` to `f32`.
    F64ToF32 = "__truncdfsf2", [DOUBLE_BITS] => [SINGLE_BITS];
    /// Converts `f32` to `f128`.
    F32ToF128 = "__extendsftf2", [SINGLE] => [LONG, LONG];
    /// The same routine under LP64.
    SoftF32ToF128 = "__extendsftf2.soft", [SINGLE_BITS] => [LONG, LONG];
    /// Converts `f128` to `f32`.
    F128ToF32 = "__trunctfsf2", [LONG, LONG] => [SINGLE];
    /// The same routine under LP64.
    SoftF128ToF32 = "__trunctfsf2.soft", [LONG, LONG] => [SINGLE_BITS];
    /// Converts `f64` to `f128`.
    F64ToF128 = "__extenddftf2", [DOUBLE] => [LONG, LONG];
    /// The same routine under LP64.
    SoftF64ToF128 = "__extenddftf2.soft", [DOUBLE_BITS] => [LONG, LONG];
    /// Converts `f128` to `f64`.
    F128ToF64 = "__trunctfdf2", [LONG, LONG] => [DOUBLE];
    /// The same routine under LP64.
    SoftF128ToF64 = "__trunctfdf2.soft", [LONG, LONG] => [DOUBLE_BITS];
}

impl Helper {
    /// The name that the linker knows it by.
    pub fn routine(self) -> &'static str {
        <&str>::from(self).trim_end_matches(".soft")
    }

    /// Whether it raises a floating-point exception flag on some operands. Converting an integer
    /// to a wider float never does, since that is exact.
    pub const fn may_raise_flag(self) -> bool {
        use Helper::*;
        let is_exact = matches!(
            self,
            I32ToF64 | U32ToF64 | I32ToF128 | U32ToF128 | I64ToF128 | U64ToF128
        );
        !is_exact && !matches!(self, MemCopy | MemSet | TlsAddress)
    }

    /// Whether it is called in this way under LP64D or, with `soft_float_abi`, under LP64.
    pub fn suits_abi(self, soft_float_abi: bool) -> bool {
        let is_foreign = |scalar: &Scalar| match soft_float_abi {
            true => scalar.ty.is_float(),
            false => scalar.is_soft_float,
        };
        !self.scalars().into_iter().flatten().any(is_foreign)
    }

    /// Whether it stands for an instruction of F or D, from which it differs on some NaNs.
    pub fn replaces_instruction(self) -> bool {
        !self.suits_abi(false) && !self.routine().contains("tf")
    }

    /// Its parameters and results, as the calling convention sees them.
    pub fn signature(self) -> Signature {
        let value = |scalar: &Scalar| AbiValue::new(scalar.ty, scalar.extension);
        let [params, results] = self.scalars().map(|list| list.iter().map(value).collect());
        Signature {
            params,
            results,
            ..Signature::default()
        }
    }
}
