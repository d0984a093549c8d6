//! What the printer and the parser must agree on: mnemonics, quoting, and which types and
//! alignments are implied and so left out.

use crate::{AbiLocation, Access, Op, Part, Signature, Stage, Type};
use std::fmt::{self, Display, Write};

pub const MAGIC: &str = "vouch_ir";
pub const VERSION: u32 = 1;

const UNALIGNED: Access = Access {
    align: 1,
    volatile: false,
};

/// The opcodes whose mnemonic does not come from an enum of its own.
pub const MNEMONICS: &[(&str, Op)] = &[
    ("copy", Op::Copy),
    ("parallel_copy", Op::ParallelCopy),
    ("phi", Op::Phi),
    ("select", Op::Select),
    ("ptradd", Op::PtrAdd),
    ("joinf128", Op::JoinF128),
    ("load", Op::Load(UNALIGNED)),
    ("store", Op::Store(UNALIGNED)),
    ("memcopy", Op::MemCopy { align: 1 }),
    ("memset", Op::MemSet { align: 1 }),
    ("lifetime_start", Op::LifetimeStart),
    ("lifetime_end", Op::LifetimeEnd),
    ("va_start", Op::VaStart),
    ("fence", Op::Fence),
    ("jump", Op::Jump),
    ("branch", Op::Branch),
    ("switch", Op::Switch),
    ("jump_table", Op::JumpTable),
    ("return", Op::Return),
    ("trap", Op::Trap),
    ("unreachable", Op::Unreachable),
];

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | 0x80..)
}

/// A string in quotes, with `\xHH` for each byte that is not printable ASCII.
pub struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b'\'' => out.write_char('\'')?,
                _ => write!(out, "{}", byte.escape_ascii())?,
            }
        }
        out.write_char('"')
    }
}

/// A name after its sigil, in quotes unless it is a word. With no sigil, it must not look like a
/// number either.
pub fn spell(sigil: &str, name: &str) -> String {
    let is_word = !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
    let is_number = sigil.is_empty() && name.starts_with(|c: char| c.is_ascii_digit());
    if is_word && !is_number {
        format!("{sigil}{name}")
    } else {
        format!("{sigil}{}", Quoted(name.as_bytes()))
    }
}

/// Whether the argument at `index` is a block.
pub fn takes_block(op: Op, index: usize) -> bool {
    match op {
        Op::Jump => true,
        Op::Phi => index.is_multiple_of(2),
        Op::Switch => !index.is_multiple_of(2),
        Op::Branch | Op::JumpTable | Op::Part(Part::Jr) => index >= 1,
        Op::RvBranch(_) => index >= 2,
        _ => false,
    }
}

/// The index from which the arguments are written in pairs, as `[a: b]`.
pub fn first_pair(op: Op) -> usize {
    match op {
        Op::Phi => 0,
        Op::Switch => 2,
        _ => usize::MAX,
    }
}

pub fn address_type(stage: Stage) -> Type {
    if stage == Stage::Generic {
        Type::Ptr
    } else {
        Type::I64
    }
}

/// The usual type of an operand that carries an ABI value of type `ty` in `location`.
pub fn carrier_type(stage: Stage, ty: Type, location: AbiLocation) -> Type {
    match location {
        _ if stage == Stage::Generic => ty,
        AbiLocation::Reg(reg) => reg.ty(),
        AbiLocation::Stack(_) if ty.is_float() => Type::F64,
        AbiLocation::Stack(_) => Type::I64,
    }
}

/// The parts of an instruction from which the types of its constants are inferred.
pub struct TypeContext<'a> {
    pub op: Op,
    pub stage: Stage,
    pub signature: &'a Signature,
    pub results: &'a [Type],
    /// The type of the first argument that shows its own.
    pub peer: Option<Type>,
}

impl TypeContext<'_> {
    /// The type of a constant that is written without one at `index`.
    pub fn constant_type(&self, index: usize) -> Option<Type> {
        let carried = |values: &[crate::AbiValue], locations: Vec<AbiLocation>| {
            Some(carrier_type(
                self.stage,
                values.get(index)?.ty,
                *locations.get(index)?,
            ))
        };
        match (self.op, index) {
            (Op::ParallelCopy, _) => self.results.get(index).copied(),
            (Op::Copy | Op::Phi | Op::Binary { .. }, _) | (Op::Select, 1..) => {
                self.results.first().copied()
            }
            (Op::Return, _) => carried(&self.signature.results, self.signature.result_locations()),
            _ if self.stage != Stage::Generic => Some(Type::I64),
            (Op::Compare(_) | Op::Switch, _) => self.peer,
            (
                Op::PtrAdd | Op::Load(_) | Op::Store(_) | Op::MemSet { .. } | Op::Atomic { .. },
                0,
            )
            | (Op::MemCopy { .. }, 0 | 1) => Some(Type::Ptr),
            (Op::MemSet { .. }, 1) => Some(Type::I8),
            (Op::PtrAdd | Op::JoinF128 | Op::MemCopy { .. } | Op::MemSet { .. }, _)
            | (Op::Promise(_), 1)
            | (Op::Stack(crate::StackOp::Allocate), _) => Some(Type::I64),
            (Op::Atomic { ty, .. }, _) => Some(ty),
            _ => None,
        }
    }
}

/// The alignment that is implied when none is written, given the type that a load or store moves.
pub fn natural_align(moved: Option<Type>) -> u8 {
    moved.map_or(1, |ty| ty.bytes() as u8)
}
