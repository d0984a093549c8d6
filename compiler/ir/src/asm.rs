//! Inline assembly: an opaque event with operands.

use crate::{Reg, RegSet};

/// An `asm` statement. The results of its instruction are the outputs, and the arguments are the
/// inputs, each in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The text, split at each reference to an operand.
    pub template: Vec<AsmPiece>,
    /// Only register constraints. An output shares a register with no input but one tied to it.
    pub outputs: Vec<Constraint>,
    /// One for each argument.
    pub inputs: Vec<Constraint>,
    /// The registers that it may overwrite. No operand is in one of them.
    pub clobbers: RegSet,
}

/// A part of an `asm` statement's template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AsmPiece {
    /// Printed as it is.
    Text(String),
    /// An operand, counting the outputs and then the inputs, with gcc's modifier letter if it has
    /// one.
    Operand(usize, Option<char>),
    /// `%=`: a number that no other copy of the statement has.
    UniqueNumber,
}

/// Where an operand of an `asm` statement must be.
///
/// A narrow integer input is sign-extended in its register, and an `f32` is NaN-boxed. Of an
/// output, only the bits of its type count. No operand is an `f128`, and floats take only float
/// registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    /// Any integer register.
    IntReg,
    /// Any floating-point register.
    FloatReg,
    /// This very register.
    Fixed(Reg),
    /// An input in the register of this output.
    Tied(usize),
    /// An input that stays a constant or a symbol's address at every stage.
    Immediate,
    /// An input that is an address in a register, and prints as `0(reg)`.
    Memory,
}
