//! How a run ends.

use std::fmt;
use strum::Display;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `main` returned or the program called `exit`.
    Exited(u8),
    /// `abort`, or a failed assertion: `SIGABRT` on the real machine.
    Aborted,
    /// A `trap` instruction: `SIGTRAP` on the real machine.
    Trapped,
    Undefined(Undefined),
    OutOfSteps,
    Limit(Limit),
    /// The program did something that the interpreter cannot, such as calling an unknown external function.
    NotModelled(String),
    /// The modules do not make a program: there is no `main`, say.
    LinkError(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Limit {
    #[strum(serialize = "memory")]
    Memory,
    #[strum(serialize = "call depth")]
    CallDepth,
    /// Too much output, or a stream that refused it.
    #[strum(serialize = "output")]
    Output,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undefined {
    pub kind: UndefinedKind,
    /// The particulars, for people. It may be empty.
    pub detail: String,
    pub function: String,
    /// Empty, and line 0, if the instruction has no source location.
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum UndefinedKind {
    #[strum(serialize = "signed overflow")]
    SignedOverflow,
    #[strum(serialize = "division by zero")]
    DivisionByZero,
    #[strum(serialize = "shift out of range")]
    ShiftOutOfRange,
    #[strum(serialize = "float conversion out of range")]
    ConversionOutOfRange,
    #[strum(serialize = "access through a null pointer")]
    NullAccess,
    #[strum(serialize = "access out of bounds")]
    OutOfBounds,
    #[strum(serialize = "access outside the object's lifetime")]
    OutOfLifetime,
    #[strum(serialize = "use after free")]
    UseAfterFree,
    #[strum(serialize = "bad free")]
    BadFree,
    #[strum(serialize = "write to a constant")]
    WriteToConstant,
    #[strum(serialize = "overlapping copy")]
    OverlappingCopy,
    #[strum(serialize = "misaligned access")]
    Misaligned,
    /// A `restrict`, a `nonnull` or the like, or C's rules on the types of accesses. Only replay checks these.
    #[strum(serialize = "broken promise")]
    BrokenPromise,
    #[strum(serialize = "misaligned atomic access")]
    MisalignedAtomic,
    #[strum(serialize = "use of an uninitialised value")]
    Uninitialised,
    #[strum(serialize = "mismatched call")]
    MismatchedCall,
    #[strum(serialize = "missing return value")]
    MissingReturnValue,
    #[strum(serialize = "unreachable code reached")]
    Unreachable,
    /// A library function's precondition is broken: a bad format, or `longjmp` to a function that has returned.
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
            Outcome::NotModelled(what) => write!(f, "the interpreter does not model {what}"),
            Outcome::LinkError(why) => write!(f, "cannot link: {why}"),
        }
    }
}
