//! The opcodes, their operands and their meaning.
//!
//! There is no `undef` and no poison: every arithmetic operation is total. Its `strict` flag says
//! that C leaves some inputs undefined, and on those execution is undefined at once. A pass that
//! moves an operation to where it might not have run clears the flag. Every NaN that arithmetic
//! makes is RISC-V's canonical one, and [`crate::FloatEnvironment`] says how floats round and
//! whether their flags count.

use crate::{Helper, Part, RvCond, RvLoad, RvOp, RvStore, Type};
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

/// An opcode, with whatever it needs besides operands.
///
/// Each variant's comment gives its operands as `results = arguments`. A *generic* opcode appears
/// only before `isel`, a *machine* opcode only after it, and the others at any stage. An
/// instruction reads all its arguments before it writes any result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `x = a`. After `isel` it also loads constants and addresses, and moves to and from stack
    /// variables.
    Copy,
    /// `x, y, ... = a, b, ...`, all at once.
    ParallelCopy,
    /// `x = predecessor, a, predecessor, b, ...`, each predecessor once. The phis that open a block
    /// act at once.
    Phi,

    /// Generic. `x = a, b`, all of one type.
    Binary {
        /// What is computed.
        op: BinaryOp,
        /// Whether the inputs that [`BinaryOp`] lists, such as those that overflow, are undefined.
        strict: bool,
    },
    /// Generic. `x = a`. Only conversions from float to integer may be strict.
    Unary {
        /// What is computed.
        op: UnaryOp,
        /// Whether a float that does not fit the integer is undefined.
        strict: bool,
    },
    /// Generic. `x = a, b`: 1 or 0, in any integer type. Pointers compare by address alone.
    Compare(Cond),
    /// Generic. `x = condition, a, b`: `a` if the integer or pointer `condition` is not zero, else
    /// `b`.
    Select,
    /// Generic. `p = pointer, offset`, with an `i64` offset. It wraps, and keeps the object.
    PtrAdd,
    /// Generic. `x = low, high`: the `f128` with these two `i64` halves.
    JoinF128,

    /// Generic. `x = address`. Undefined unless it is aligned, and lies in a live object that the
    /// pointer may access.
    Load(Access),
    /// Generic. `address, value`. Undefined as a load is, and on a constant object.
    Store(Access),
    /// Generic. `destination, source, length`, with an `i64` length. Undefined if the two ranges
    /// overlap without being equal. With a length of 0 it accesses nothing. It moves bytes, so a
    /// pointer among them counts as made from an integer.
    MemCopy {
        /// What both addresses must be a multiple of, even if the length is 0.
        align: u8,
    },
    /// Generic. `destination, byte, length`, with an `i8` byte and an `i64` length.
    MemSet {
        /// What the destination must be a multiple of.
        align: u8,
    },
    /// Generic. `slot`: makes it live, with arbitrary bytes. A slot that has any marker is dead at
    /// entry; one that has none is live throughout.
    LifetimeStart,
    /// Generic. `slot`: makes it dead.
    LifetimeEnd,
    /// Generic. `pointer, subject`, with a constant `i64` subject. It does nothing.
    Promise(Promise),
    /// `p =`: the address of the first variadic argument. The others follow as the ABI lays them
    /// out. Gone after `frame`.
    VaStart,

    /// An event. `results = callee, arguments`.
    Call(SigRef),
    /// An event: a sequentially consistent access at an aligned address. After `isel` only the low
    /// bits of its values count, and its result is sign-extended.
    Atomic {
        /// What is done, which also decides the operands.
        op: AtomicOp,
        /// The integer or pointer type in memory.
        ty: Type,
    },
    /// An event: a full barrier.
    Fence,
    /// An event. `outputs = inputs`.
    Asm(AsmRef),
    /// An event that reads or changes the stack. [`StackOp`] gives the operands.
    Stack(StackOp),

    /// Machine. `x = a` or `x = a, b`: see [`RvOp`].
    Rv(RvOp),
    /// Machine. `x = base, offset`, with a constant offset of 12 signed bits. The base is a
    /// register or the constant 0; or a slot or a symbol, with an offset of 0. Unless it is
    /// volatile or [`crate::Globals::misaligned_access`] is set, it is undefined at an address that
    /// is not a multiple of its size.
    RvLoad {
        /// The width, and how the value fills the register.
        op: RvLoad,
        /// Whether it is an event.
        volatile: bool,
    },
    /// Machine. `base, offset, value`, addressed as a load is.
    RvStore {
        /// The width.
        op: RvStore,
        /// Whether it is an event.
        volatile: bool,
    },
    /// Machine. `results = arguments`: a call to a runtime routine that stands for an opcode. It is
    /// not an event.
    Helper(Helper),
    /// Only after `expand`: one instruction of a sequence. [`Part`] gives the operands.
    Part(Part),

    /// `target`.
    Jump,
    /// Generic. `condition, if_not_zero, if_zero`, on an integer or a pointer.
    Branch,
    /// Generic. `value, default, constant, target, constant, target, ...`, with distinct integer
    /// constants.
    Switch,
    /// Machine. `a, b, if_true, if_false`.
    RvBranch(RvCond),
    /// Machine. `index, target 0, target 1, ...`. Undefined if there is no such target.
    JumpTable,
    /// `results`.
    Return,
    /// An event that never returns.
    Trap,
    /// Reaching it is undefined.
    Unreachable,
}

impl Op {
    /// Whether it ends a block. Every block has exactly one such instruction.
    pub const fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump | Branch | Switch | RvBranch(_) | JumpTable | Return | Trap | Unreachable
        ) || matches!(self, Part(crate::Part::Jr))
    }

    /// Whether it is volatile, if it is a load or a store.
    pub fn volatile_mut(&mut self) -> Option<&mut bool> {
        match self {
            Op::Load(Access { volatile, .. })
            | Op::Store(Access { volatile, .. })
            | Op::RvLoad { volatile, .. }
            | Op::RvStore { volatile, .. }
            | Op::Part(Part::LoadLow { volatile, .. } | Part::StoreLow { volatile, .. }) => {
                Some(volatile)
            }
            _ => None,
        }
    }

    /// Whether it calls a function or a runtime routine, and so overwrites the caller-saved
    /// registers.
    pub const fn is_call(self) -> bool {
        matches!(self, Op::Call(_) | Op::Helper(_))
    }

    /// Whether it is a store or a block write. What other events may write does not count.
    pub const fn writes_memory(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(_) | RvStore { .. } | MemCopy { .. } | MemSet { .. }
        ) || matches!(self, Helper(crate::Helper::MemCopy | crate::Helper::MemSet))
    }

    /// Whether the outside world can observe it, so that its operands and its order among other
    /// events must be kept. An event may read and write all escaped memory, and may never return.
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

/// How a generic load or store accesses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What the address must be a multiple of, at most 16. It may be less than the size of the
    /// access, or more.
    pub align: u8,
    /// A volatile access is an event.
    pub volatile: bool,
}

/// An assumption that C allows a compiler to make about a pointer, and that vouch does not use.
///
/// The front end records these only for comparing two files, where a rewrite may promise nothing
/// that the original does not. Each comes with a constant, its *subject*.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Promise {
    /// The pointer is not null.
    NonNull,
    /// The pointer is the function's own `restrict` parameter, whose position is the subject.
    Restrict,
    /// The pointer comes from any other `restrict` object, which the subject tells apart from the
    /// rest.
    LocalRestrict,
    /// A scalar of some type is about to be accessed at the address. The subject's low byte is its
    /// size, and the rest stands for the type.
    Typed,
    /// As [`Promise::Typed`] or [`Promise::Opaque`], of an object that the source names, so it is
    /// true as it stands.
    Declared,
    /// As [`Promise::Typed`], where the subject stands for a member of a structure.
    Member,
    /// Anything else, which the subject stands for.
    Opaque,
    /// Not a promise but a licence: of the eight bytes at the address, the bits that the subject
    /// has set are padding.
    Padding,
}

/// An operation on two values of one type, which gives that type. Those that start with `F` are
/// IEEE 754's, and the others take integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    /// Wraps. Strict: undefined on signed overflow.
    Add,
    /// Wraps. Strict: undefined on signed overflow.
    Sub,
    /// Wraps. Strict: undefined on signed overflow.
    Mul,
    /// The high half of the signed double-width product.
    SMulHigh,
    /// The high half of the unsigned double-width product.
    UMulHigh,
    /// Rounds towards zero. `x / 0` is -1, and `MIN / -1` is `MIN`. Strict: undefined in those
    /// cases.
    SDiv,
    /// `x / 0` is all ones. Strict: undefined in that case.
    UDiv,
    /// Has the sign of the dividend. `x % 0` is `x`, and `MIN % -1` is 0. Strict: undefined in
    /// those cases.
    SRem,
    /// `x % 0` is `x`. Strict: undefined in that case.
    URem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Shifts left by the amount modulo the width. Strict: undefined if the amount, read as
    /// unsigned, is at least the width.
    Shl,
    /// Shifts right and fills with zeros. The amount is treated as for `Shl`.
    LShr,
    /// Shifts right and fills with the sign bit. The amount is treated as for `Shl`.
    AShr,
    /// The rounded sum.
    FAdd,
    /// The rounded difference.
    FSub,
    /// The rounded product.
    FMul,
    /// The rounded quotient.
    FDiv,
}

impl BinaryOp {
    /// Whether its operands are floats rather than integers.
    pub const fn is_float(self) -> bool {
        matches!(
            self,
            BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv
        )
    }

    /// Whether C leaves some of its inputs undefined. Only then may it be marked `strict`.
    pub const fn may_be_strict(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Add | Sub | Mul | SDiv | UDiv | SRem | URem | Shl | LShr | AShr
        )
    }
}

/// A conversion, or an operation on one value. The types come from the operand and the result.
///
/// Where the machine has no floats, libgcc converts any NaN as is said here of an `f128`. That
/// agrees with the hardware on the canonical NaN, and no proof there knows the result on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum UnaryOp {
    /// To a narrower integer, keeping the low bits.
    Trunc,
    /// To a wider integer, filling with the sign bit.
    Sext,
    /// To a wider integer, filling with zeros.
    Zext,
    /// A pointer's address, as an `i64`. Its object escapes.
    PtrToInt,
    /// From `i64`, to a pointer that may access any escaped object.
    IntToPtr,
    /// Between `i32` and `f32`, or `i64` and `f64`.
    Bitcast,
    /// From a signed `i32` or `i64`.
    SIntToFloat,
    /// From an unsigned `i32` or `i64`.
    UIntToFloat,
    /// To `i32` or `i64`, towards zero, saturating. A NaN counts as positive infinity, except that
    /// an `f128` one counts as the infinity of its sign, as in libgcc. Strict: undefined on a NaN,
    /// or if the rounded value does not fit.
    FloatToSInt,
    /// As `FloatToSInt`, to an unsigned integer.
    FloatToUInt,
    /// To another float type. A NaN that widens to `f128` is made quiet but keeps its sign and
    /// payload, as in libgcc.
    FloatResize,
    /// Flips the sign bit and changes nothing else, even of a NaN.
    FNeg,
    /// Clears the sign bit and changes nothing else, even of a NaN.
    FAbs,
    /// The square root of an `f32` or an `f64`.
    FSqrt,
    /// The low 64 bits of an `f128`, as an `i64`.
    LowHalf,
    /// The high 64 bits of an `f128`, as an `i64`.
    HighHalf,
    /// How many bits of an `i32` or an `i64` are set. Like the next three it needs Zbb, and gives
    /// the type that it takes.
    CountOnes,
    /// How many zeros lie above the highest one. Of 0 it is the width.
    LeadingZeros,
    /// How many zeros lie below the lowest one. Of 0 it is the width.
    TrailingZeros,
    /// The bytes of an `i16`, an `i32` or an `i64`, in the opposite order.
    SwapBytes,
}

/// The condition of a comparison. There is no "greater": swap the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Cond {
    /// `a == b`, on integers or addresses.
    Eq,
    /// `a != b`, on integers or addresses.
    Ne,
    /// `a < b`, signed.
    Slt,
    /// `a <= b`, signed.
    Sle,
    /// `a < b`, unsigned.
    Ult,
    /// `a <= b`, unsigned.
    Ule,
    /// `a == b`. False if either is a NaN.
    FEq,
    /// `a != b`. True if either is a NaN.
    FNe,
    /// `a < b`. False if either is a NaN.
    FLt,
    /// `a <= b`. False if either is a NaN.
    FLe,
}

impl Cond {
    /// Whether it compares floats rather than integers or pointers.
    pub const fn is_float(self) -> bool {
        matches!(self, Cond::FEq | Cond::FNe | Cond::FLt | Cond::FLe)
    }
}

/// What an [`Op::Atomic`] does. Each comment gives `results = arguments`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum AtomicOp {
    /// `x = address`.
    Load,
    /// `address, value`.
    Store,
    /// `previous = address, expected, desired`. It never fails spuriously.
    CompareSwap,
    /// `previous = address, value`: stores the value, which may be a pointer.
    Swap,
    /// `previous = address, value`: stores the wrapped sum of the two integers.
    Add,
    /// `previous = address, value`: stores the bitwise and of the two integers.
    And,
    /// `previous = address, value`: stores the bitwise or of the two integers.
    Or,
    /// `previous = address, value`: stores the exclusive or of the two integers.
    Xor,
}

/// What an [`Op::Stack`] does. A function that has one keeps a frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum StackOp {
    /// `p = size`: a new object of `i64` size, aligned to 16, that lives until a `Restore` to an
    /// earlier mark or the return. After `frame` it lowers `sp` by a multiple of 16, and lies above
    /// the outgoing arguments.
    Allocate,
    /// `mark =`: a pointer that records how much has been allocated.
    Save,
    /// `mark`: frees what was allocated since that `Save`. After `frame` it sets `sp`.
    Restore,
    /// `p =`: the frame pointer. The return address lies 8 bytes below it, and the caller's frame
    /// pointer 16.
    FrameAddress,
    /// `p =`: the address that the function will return to.
    ReturnAddress,
}
