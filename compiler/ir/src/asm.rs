//! Inline assembly: an opaque event with operands.

use crate::{Reg, RegSet};

/// The instruction's results are the outputs and its arguments are the inputs, each in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub template: Vec<AsmPiece>,
    /// Only register constraints. An output shares a register with no input but one tied to it.
    pub outputs: Vec<Constraint>,
    pub inputs: Vec<Constraint>,
    /// No operand is in one of these.
    pub clobbers: RegSet,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AsmPiece {
    Text(String),
    /// An operand, counting the outputs and then the inputs, with gcc's modifier letter if it has one.
    Operand(usize, Option<char>),
    /// `%=`: a number that no other copy of the statement has.
    UniqueNumber,
}

/// A narrow integer input is sign-extended in its register, and an `f32` is NaN-boxed. Of an output, only the bits of
/// its type count. No operand is an `f128`, and floats take only float registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    IntReg,
    FloatReg,
    Fixed(Reg),
    /// An input in the register of this output.
    Tied(usize),
    /// An input that stays a constant or a symbol's address at every stage.
    Immediate,
    /// An input that is an address in a register, and prints as `0(reg)`.
    Memory,
}
