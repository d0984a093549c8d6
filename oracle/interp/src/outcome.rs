//! How a run ends.

use std::fmt;
use strum::Display;

/// Why a program stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `main` returned or the program called `exit`.
    Exited(u8),
    /// `abort`, or a failed assertion: `SIGABRT` on the real machine.
    Aborted,
    /// A `trap` instruction: `SIGTRAP` on the real machine.
    Trapped,
    /// It did something whose behaviour is undefined, so it shows nothing about a compiler.
    Undefined(Undefined),
    /// It used up [`crate::Options::max_steps`], and may or may not have been going to end.
    OutOfSteps,
    /// It used up some other resource.
    Limit(Limit),
    /// The program did something that the interpreter cannot, such as calling an unknown external
    /// function.
    NotModelled {
        /// What that is, for people.
        what: String,
        /// Its line in the source, or 0 if that is not known.
        line: u32,
    },
    /// The modules do not make a program: there is no `main`, say.
    LinkError(String),
}

/// A resource that [`crate::Options`] bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Limit {
    /// The heap, static data or the stack.
    #[strum(serialize = "memory")]
    Memory,
    /// Nested calls.
    #[strum(serialize = "call depth")]
    CallDepth,
    /// Too much output, or a stream that refused it.
    #[strum(serialize = "output")]
    Output,
}

/// The first undefined behaviour of a run, and where it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undefined {
    /// Which rule was broken.
    pub kind: UndefinedKind,
    /// The particulars, for people. It may be empty.
    pub detail: String,
    /// The function that was running. For a library call, that is the caller.
    pub function: String,
    /// The source file. It is empty if neither the instruction nor its function has a location.
    pub file: String,
    /// The line in `file`, or 0 if there is none.
    pub line: u32,
}

/// The kinds of undefined behaviour that the interpreter detects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum UndefinedKind {
    /// The result of a `strict` operation does not fit its type, as with `MIN / -1`.
    #[strum(serialize = "signed overflow")]
    SignedOverflow,
    /// A `strict` integer division or remainder has a divisor of 0.
    #[strum(serialize = "division by zero")]
    DivisionByZero,
    /// A `strict` shift is by the width or more.
    #[strum(serialize = "shift out of range")]
    ShiftOutOfRange,
    /// A float that is converted to an integer is a NaN, or does not fit.
    #[strum(serialize = "float conversion out of range")]
    ConversionOutOfRange,
    /// The address is null, or near it.
    #[strum(serialize = "access through a null pointer")]
    NullAccess,
    /// Some byte of the access is outside the pointer's object.
    #[strum(serialize = "access out of bounds")]
    OutOfBounds,
    /// The object is on the stack, and its block or function has ended or not yet begun.
    #[strum(serialize = "access outside the object's lifetime")]
    OutOfLifetime,
    /// The object was on the heap, and has been freed.
    #[strum(serialize = "use after free")]
    UseAfterFree,
    /// `free` or `realloc` was given something other than the start of a live allocation.
    #[strum(serialize = "bad free")]
    BadFree,
    /// The object is constant data, such as a string literal.
    #[strum(serialize = "write to a constant")]
    WriteToConstant,
    /// The source and the destination of `memcpy` or `strcpy` overlap.
    #[strum(serialize = "overlapping copy")]
    OverlappingCopy,
    /// The address is not a multiple of the alignment that the access states.
    #[strum(serialize = "misaligned access")]
    Misaligned,
    /// A `restrict`, a `nonnull` or the like, or C's rules on the types of accesses. Only replay
    /// checks these.
    #[strum(serialize = "broken promise")]
    BrokenPromise,
    /// The address of an atomic access is not a multiple of its size.
    #[strum(serialize = "misaligned atomic access")]
    MisalignedAtomic,
    /// An uninitialised bit decides a branch, an address, a division, a library call or the exit
    /// status.
    #[strum(serialize = "use of an uninitialised value")]
    Uninitialised,
    /// The callee is not a function, or does not have the call's signature.
    #[strum(serialize = "mismatched call")]
    MismatchedCall,
    /// As `Uninitialised`, where the bit came from a function that ended without `return`.
    #[strum(serialize = "missing return value")]
    MissingReturnValue,
    /// Control reached `unreachable`, or went past the end of a jump table.
    #[strum(serialize = "unreachable code reached")]
    Unreachable,
    /// A library function's precondition is broken: a bad format, or `longjmp` to a function that
    /// has returned.
    #[strum(serialize = "bad library call")]
    BadLibraryCall,
    /// Machine code breaks a rule of the calling convention. That is never the C program's fault.
    #[strum(serialize = "broken calling convention")]
    BrokenAbi,
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.line != 0 {
            write!(f, "{}:{}: ", self.file, self.line)?;
        }
        write!(f, "undefined behaviour in {}: {}", self.function, self.kind)?;
        if !self.detail.is_empty() {
            write!(f, " ({})", self.detail)?;
        }
        Ok(())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Outcome::Exited(status) => write!(f, "exited with status {status}"),
            Outcome::Aborted => f.write_str("aborted"),
            Outcome::Trapped => f.write_str("trapped"),
            Outcome::Undefined(undefined) => undefined.fmt(f),
            Outcome::OutOfSteps => f.write_str("ran out of steps"),
            Outcome::Limit(limit) => write!(f, "reached the limit on {limit}"),
            Outcome::NotModelled { what, .. } => write!(f, "the interpreter does not model {what}"),
            Outcome::LinkError(why) => write!(f, "cannot link: {why}"),
        }
    }
}
