//! The builtins that can stand in any integer expression. Skeletons call the others.

use super::Writer;
use super::scalar::Scalar::{I32, I64, U16, U32, U64, UnsignedLongLong};

impl Writer<'_, '_> {
    /// It has some integer type, and is constant if its operand is.
    pub fn builtin(&mut self, depth: usize) -> String {
        let (ty, suffix) = self
            .dice
            .pick(&[(U32, ""), (U64, "l"), (UnsignedLongLong, "ll")]);
        let value = self.expression(ty, depth);
        let name = self
            .dice
            .pick(&["popcount", "bswap", "clz", "ctz", "parity", "ffs", "clrsb"]);
        match name {
            "bswap" => format!(
                "__builtin_bswap{}({value})",
                self.dice.pick(&[ty, ty, U16]).bits()
            ),
            "clz" => format!("__builtin_clz{suffix}({value} | 1)"),
            "ctz" => format!(
                "__builtin_ctz{suffix}({value} | {})",
                ty.literal(1 << (ty.bits() - 1))
            ),
            // To gcc 12, an implicit conversion that changes the sign is not constant.
            "ffs" | "clrsb" => format!(
                "__builtin_{name}{suffix}(({}){value})",
                if ty == U32 { I32 } else { I64 }
            ),
            _ => format!("__builtin_{name}{suffix}({value})"),
        }
    }
}
