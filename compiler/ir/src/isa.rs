//! What the machine has beyond RV64IMA, and what its ABI leaves of the registers.

use crate::{Globals, Op, RegSet, RvOp, Type, UnaryOp};

/// The optional extensions that the compiler itself uses. The default is RV64GC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IsaExtensions {
    /// C: two-byte encodings of the common instructions.
    pub compressed: bool,
    /// F and D. Without both, floats lie in integer registers and libgcc computes with them.
    pub float: bool,
    /// Zba: additions that scale or zero-extend an operand.
    pub zba: bool,
    /// Zbb: rotations, counts, minima, extensions and the byte swap.
    pub zbb: bool,
    /// Zbs: operations on single bits.
    pub zbs: bool,
}

impl Default for IsaExtensions {
    fn default() -> IsaExtensions {
        IsaExtensions {
            compressed: true,
            float: true,
            zba: false,
            zbb: false,
            zbs: false,
        }
    }
}

impl IsaExtensions {
    /// Whether the machine has the instruction.
    pub fn has(self, op: RvOp) -> bool {
        let info = op.info();
        let (result, operands) = info.types;
        let is_float = result == Type::F64 || operands[0] == Type::F64;
        self.float >= is_float
            && self.zba >= info.zba
            && self.zbb >= info.zbb
            && self.zbs >= info.zbs
    }

    /// Whether the machine can do it. A few generic opcodes stand for one instruction, and have no
    /// other translation.
    pub fn supports(self, op: Op) -> bool {
        use UnaryOp::*;
        match op {
            Op::Rv(op) => self.has(op),
            Op::Unary { op: FSqrt, .. } => self.float,
            Op::Unary {
                op: CountOnes | LeadingZeros | TrailingZeros | SwapBytes,
                ..
            } => self.zbb,
            _ => true,
        }
    }

    /// Those of bit manipulation, each with its name.
    pub(crate) fn bit_manipulation(&mut self) -> [(&'static str, &mut bool); 3] {
        [
            ("zba", &mut self.zba),
            ("zbb", &mut self.zbb),
            ("zbs", &mut self.zbs),
        ]
    }

    /// The registers that no instruction may name. Under LP64 a callee does not preserve `fs0` to
    /// `fs11`, so they are left out rather than given a second convention.
    pub const fn unusable_registers(self, soft_float_abi: bool) -> RegSet {
        RegSet::RESERVED.union(match (self.float, soft_float_abi) {
            (false, _) => RegSet::FLOAT,
            (true, true) => RegSet::FLOAT.minus(RegSet::CALLER_SAVED),
            (true, false) => RegSet::EMPTY,
        })
    }
}

impl Globals {
    /// See [`IsaExtensions::unusable_registers`].
    pub fn unusable_registers(&self) -> RegSet {
        self.extensions.unusable_registers(self.soft_float_abi)
    }
}
