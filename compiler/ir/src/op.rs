//! The opcodes, their operands and their meaning.
//!
//! There is no `undef` and no poison: every arithmetic operation is total. Its `strict` flag says that C leaves some
//! inputs undefined, and on those execution is undefined at once. A pass that moves an operation to where it might
//! not have run clears the flag. Every NaN that arithmetic makes is RISC-V's canonical one, and
//! [`crate::FloatEnvironment`] says how floats round and whether their flags count.

use crate::{Helper, RvCond, RvLoad, RvOp, RvStore, Type};
use cranelift_entity::entity_impl;
use strum::{Display, EnumIter, EnumString};

/// An index into [`crate::Function::signatures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SigRef(u32);
entity_impl!(SigRef);

/// An index into [`crate::Function::asms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AsmRef(u32);
entity_impl!(AsmRef);

/// Each comment gives `results = arguments`. A *generic* opcode appears only before `isel`, a *machine* opcode only
/// after it, and the others at any stage. An instruction reads all its arguments before it writes any result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `x = a`. After `isel` it also loads constants and addresses, and moves to and from stack variables.
    Copy,
    /// `x, y, ... = a, b, ...`, all at once.
    ParallelCopy,
    /// `x = predecessor, a, predecessor, b, ...`, each predecessor once. The phis that open a block act at once.
    Phi,

    /// Generic. `x = a, b`, all of one type.
    Binary { op: BinaryOp, strict: bool },
    /// Generic. `x = a`. Only conversions from float to integer may be strict.
    Unary { op: UnaryOp, strict: bool },
    /// Generic. `x = a, b`: 1 or 0, in any integer type. Pointers compare by address alone.
    Compare(Cond),
    /// Generic. `x = condition, a, b`: `a` if the integer or pointer `condition` is not zero, else `b`.
    Select,
    /// Generic. `p = pointer, offset`, with an `i64` offset. It wraps, and keeps the object.
    PtrAdd,
    /// Generic. `x = low, high`: the `f128` with these two `i64` halves.
    JoinF128,

    /// Generic. `x = address`. Undefined unless it is aligned, and lies in a live object that the pointer may access.
    Load(Access),
    /// Generic. `address, value`. Undefined as a load is, and on a constant object.
    Store(Access),
    /// Generic. `destination, source, length`, with an `i64` length. Undefined if they overlap without being equal.
    /// Both addresses are multiples of `align`. Of length 0 it does nothing else. It moves bytes,
    /// so a pointer among them counts as made from an integer.
    MemCopy { align: u8 },
    /// Generic. `destination, byte, length`, with an `i8` byte and an `i64` length.
    MemSet { align: u8 },
    /// Generic. `slot`: makes it live, with arbitrary bytes. A slot that has any marker is dead at entry; one that has
    /// none is live throughout.
    LifetimeStart,
    /// Generic. `slot`: makes it dead.
    LifetimeEnd,
    /// Generic. `pointer, subject`, with a constant `i64` subject. It does nothing.
    Promise(Promise),
    /// `p =`: the address of the first variadic argument. The others follow as the ABI lays them out. Gone after `frame`.
    VaStart,

    /// An event. `results = callee, arguments`.
    Call(SigRef),
    /// An event, sequentially consistent, on an integer or pointer of type `ty` at an aligned address. After `isel`
    /// only the low bits of its values count, and its result is sign-extended.
    Atomic { op: AtomicOp, ty: Type },
    /// An event: a full barrier.
    Fence,
    /// An event. `outputs = inputs`.
    Asm(AsmRef),
    /// An event.
    Stack(StackOp),

    /// Machine. `x = a` or `x = a, b`: see [`RvOp`].
    Rv(RvOp),
    /// Machine. `x = base, offset`, with a constant offset of 12 signed bits. The base is a register or the constant
    /// 0; or a slot or a symbol, with an offset of 0. Unless it is volatile or [`crate::Globals::misaligned_access`] is
    /// set, it is undefined at an address that is not a multiple of its size.
    RvLoad { op: RvLoad, volatile: bool },
    /// Machine. `base, offset, value`, addressed as a load is.
    RvStore { op: RvStore, volatile: bool },
    /// Machine. `results = arguments`: a call to a runtime routine that stands for an opcode. It is not an event.
    Helper(Helper),

    /// `target`.
    Jump,
    /// Generic. `condition, if_not_zero, if_zero`, on an integer or a pointer.
    Branch,
    /// Generic. `value, default, constant, target, constant, target, ...`, with distinct integer constants.
    Switch,
    /// Machine. `a, b, if_true, if_false`.
    RvBranch(RvCond),
    /// Machine. `index, target 0, target 1, ...`. Undefined if there is no such target.
    JumpTable,
    /// `results`.
    Return,
    /// An event that never returns.
    Trap,
    /// Undefined.
    Unreachable,
}

impl Op {
    pub const fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump | Branch | Switch | RvBranch(_) | JumpTable | Return | Trap | Unreachable
        )
    }

    /// Not counting what events may write.
    pub const fn writes_memory(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(_) | RvStore { .. } | MemCopy { .. } | MemSet { .. }
        ) || matches!(self, Helper(crate::Helper::MemCopy | crate::Helper::MemSet))
    }

    /// The order and operands of events are behaviour. An event may read and write all escaped memory, and may never
    /// return.
    pub const fn is_event(self) -> bool {
        match self {
            Op::Call(_) | Op::Atomic { .. } | Op::Fence | Op::Asm(_) | Op::Stack(_) | Op::Trap => {
                true
            }
            Op::Load(access) | Op::Store(access) => access.volatile,
            Op::RvLoad { volatile, .. } | Op::RvStore { volatile, .. } => volatile,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What the address must be a multiple of, at most 16. It may be less than the size of the access, or more.
    pub align: u8,
    /// A volatile access is an event.
    pub volatile: bool,
}

/// Something that C lets a compiler take for granted of a pointer, and that vouch does not. The front end records these
/// only for comparing two files, where a rewrite may promise nothing that the original does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Promise {
    /// The pointer is not null.
    NonNull,
    /// The pointer is the function's own `restrict` parameter, whose position is the subject.
    Restrict,
    /// The pointer comes from any other `restrict` object, which the subject tells apart from the rest.
    LocalRestrict,
    /// A scalar of some type is about to be accessed at the address. The subject's low byte is its size, and the rest
    /// stands for the type.
    Typed,
    /// As [`Promise::Typed`] or [`Promise::Opaque`], of an object that the source names, so it is true as it stands.
    Declared,
    /// As [`Promise::Typed`], where the subject stands for a member of a structure.
    Member,
    /// Anything else, which the subject stands for.
    Opaque,
    /// Not a promise but a licence: of the eight bytes at the address, the bits that the subject has set are padding.
    Padding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    /// These three wrap. Strict: undefined on signed overflow.
    Add,
    Sub,
    Mul,
    /// The high half of the double-width product. Never strict.
    SMulHigh,
    UMulHigh,
    /// By zero, a quotient is all ones and a remainder is the dividend; `MIN / -1` is `MIN`, remainder 0.
    /// Strict: undefined in those cases.
    SDiv,
    UDiv,
    SRem,
    URem,
    /// Never strict.
    And,
    Or,
    Xor,
    /// The amount is taken modulo the width. Strict: undefined if it is, unsigned, at least the width.
    Shl,
    LShr,
    AShr,
    /// Never strict.
    FAdd,
    FSub,
    FMul,
    FDiv,
}

impl BinaryOp {
    pub const fn is_float(self) -> bool {
        matches!(
            self,
            BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv
        )
    }

    pub const fn may_be_strict(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Add | Sub | Mul | SDiv | UDiv | SRem | URem | Shl | LShr | AShr
        )
    }
}

/// The types come from the operand and the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum UnaryOp {
    /// To a narrower integer.
    Trunc,
    /// To a wider integer.
    Sext,
    Zext,
    /// To and from `i64`.
    PtrToInt,
    IntToPtr,
    /// Between `i32` and `f32`, or `i64` and `f64`.
    Bitcast,
    /// From `i32` or `i64`.
    SIntToFloat,
    UIntToFloat,
    /// To `i32` or `i64`, towards zero, saturating. A NaN counts as positive infinity, except that an `f128` one counts
    /// as the infinity of its sign, as in libgcc. Strict: undefined on a NaN, or if the rounded value does not fit.
    FloatToSInt,
    FloatToUInt,
    /// To another float type. A NaN that widens to `f128` is made quiet but keeps its sign and payload, as in libgcc.
    FloatResize,
    /// These two change only the sign bit.
    FNeg,
    FAbs,
    /// The square root of an `f32` or an `f64`.
    FSqrt,
    /// The `i64` halves of an `f128`.
    LowHalf,
    HighHalf,
}

/// There is no "greater": swap the operands. Of the float conditions, only `FNe` holds when an operand is a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Cond {
    Eq,
    Ne,
    Slt,
    Sle,
    Ult,
    Ule,
    FEq,
    FNe,
    FLt,
    FLe,
}

impl Cond {
    pub const fn is_float(self) -> bool {
        matches!(self, Cond::FEq | Cond::FNe | Cond::FLt | Cond::FLe)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum AtomicOp {
    /// `x = address`.
    Load,
    /// `address, value`.
    Store,
    /// `previous = address, expected, desired`. It never fails spuriously.
    CompareSwap,
    /// These are `previous = address, value`. Only `Swap` takes a pointer value.
    Swap,
    Add,
    And,
    Or,
    Xor,
}

/// A function with one of these keeps a frame pointer. They print as fixed sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum StackOp {
    /// `p = size`: a new object of `i64` size, aligned to 16, that lives until a `Restore` to an earlier mark or the
    /// return. After `frame` it lowers `sp` by a multiple of 16, and lies above the outgoing arguments.
    Allocate,
    /// `mark =`, a pointer.
    Save,
    /// `mark`. After `frame` it sets `sp`.
    Restore,
    /// `p =`: the frame pointer. The return address lies 8 bytes below it, and the caller's frame pointer 16.
    FrameAddress,
    ReturnAddress,
}
