//! Types, the indices that name things, and the operands built from them.

use cranelift_entity::entity_impl;
use strum::{Display, EnumIter, EnumString};

/// The type of a value. Aggregates live in memory and `__int128` is a pair of `i64`, so there are
/// no others. Integers have no sign: the operations do.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, EnumIter,
)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// An address and its provenance, the object that it was derived from. It may access only that
    /// object; one made from an integer may access any escaped object. Memory remembers the
    /// provenance of each byte, and a loaded pointer takes its first byte's.
    ///
    /// Every object has escaped but a slot, which escapes once a pointer into it is stored,
    /// converted to an integer, passed to an event, returned, or compared with a pointer to
    /// anything else but null. Until then its address cannot be guessed.
    Ptr,
    /// IEEE 754 binary32: `float`.
    F32,
    /// IEEE 754 binary64: `double`.
    F64,
    /// IEEE 754 binary128: `long double`.
    F128,
}

impl Type {
    /// Its size in memory, which is also its natural alignment.
    #[inline]
    pub const fn bytes(self) -> u32 {
        match self {
            Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::Ptr | Type::F64 => 8,
            Type::F128 => 16,
        }
    }

    /// Its width.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// Whether it is an integer type, which `ptr` is not.
    pub const fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// Whether it is one of the three IEEE 754 types.
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64 | Type::F128)
    }

    /// The integer type of this size, if there is one.
    pub const fn int_of_bytes(bytes: u64) -> Option<Type> {
        match bytes {
            1 => Some(Type::I8),
            2 => Some(Type::I16),
            4 => Some(Type::I32),
            8 => Some(Type::I64),
            _ => None,
        }
    }
}

/// A variable, which may be assigned many times. The first 64 of every function are the physical
/// registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var);

/// A basic block: an index into [`crate::Function::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block);

/// An object in the function's stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot);

/// A function or data object of the module, defined here or elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol);

/// An argument of an instruction. Constants and addresses need no instruction of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    /// The value that the variable holds.
    Var(Var),
    /// The bits of a value of any type but `f128`, zero-extended. A `ptr` constant counts as made
    /// from an integer.
    Const(Type, u64),
    /// The address of a slot plus a byte offset.
    Slot(Slot, i64),
    /// The address of a symbol (this thread's copy, if it is thread-local) plus a byte offset.
    Global(Symbol, i64),
    /// A successor of a terminator, or a predecessor in a phi.
    Block(Block),
}

impl Operand {
    /// The constant of type `ty` that has the low bits of `value`.
    pub const fn int(ty: Type, value: i64) -> Operand {
        Operand::Const(
            ty,
            value as u64 & (u64::MAX >> 64u32.saturating_sub(ty.bits())),
        )
    }

    /// The variable, if it is one.
    pub const fn as_var(self) -> Option<Var> {
        if let Operand::Var(var) = self {
            Some(var)
        } else {
            None
        }
    }

    /// The block, if it is one.
    pub const fn as_block(self) -> Option<Block> {
        if let Operand::Block(block) = self {
            Some(block)
        } else {
            None
        }
    }

    /// The value of a constant, read as a signed integer of its type.
    pub const fn as_signed(self) -> Option<i64> {
        let Operand::Const(ty, bits) = self else {
            return None;
        };
        let unused = 64u32.saturating_sub(ty.bits());
        Some((bits << unused) as i64 >> unused)
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Operand {
        Operand::Var(var)
    }
}

impl From<Block> for Operand {
    fn from(block: Block) -> Operand {
        Operand::Block(block)
    }
}

/// A source location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc {
    /// An index into [`crate::Module::files`].
    pub file: u16,
    /// Counted from 1.
    pub column: u16,
    /// Counted from 1. Line 0 means that there is no location.
    pub line: u32,
    /// What a debugger sees there. The text form leaves it out.
    pub point: crate::debug::Point,
}
