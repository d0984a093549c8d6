//! The ways in which two runs can differ.

use super::EventKind;
use crate::UndefinedKind;
use crate::eval::Flag;
use std::fmt;
use vouch_ir::Loc;

/// The first way in which the new version fails to refine the old.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// What differs.
    pub kind: DifferenceKind,
    /// The position of the old event at which, or on the way to which, it shows.
    pub event: usize,
    /// The source location to show in the old version.
    pub old_loc: Loc,
    /// The source location to show in the new version.
    pub new_loc: Loc,
}

/// What a [`Difference`] consists of. Its `Display` is a sentence for reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    /// The versions make different events at this position.
    Event {
        /// The old version's.
        old: EventKind,
        /// The new version's.
        new: EventKind,
    },
    /// They make the same event on different operands.
    Operand {
        /// The position in [`super::Event::operands`].
        index: usize,
        /// The old version's bits.
        old: u64,
        /// The new version's bits.
        new: u64,
    },
    /// They return different results.
    Result {
        /// Which of the signature's results.
        index: usize,
        /// The old version's bits.
        old: u64,
        /// The new version's bits.
        new: u64,
    },
    /// A byte that the event can see differs.
    Memory {
        /// Where it is.
        address: u64,
        /// What it holds in the old version.
        old: u8,
        /// What it holds in the new version.
        new: u8,
    },
    /// An object that the event may use is dead in the new version alone.
    DeadObject {
        /// Its first byte.
        address: u64,
    },
    /// Only the new version reads a byte of foreign memory, which may be unmapped.
    NewRead {
        /// The first such byte.
        address: u64,
    },
    /// Only the new version writes a byte, which may be read-only or another thread's.
    NewWrite {
        /// The first such byte.
        address: u64,
    },
    /// Only the new version raises this floating-point flag.
    NewFlag(Flag),
    /// Only the old version raises this flag, in a function that accesses its environment.
    LostFlag(Flag),
    /// Only the new version is undefined, which includes breaking a rule of the ABI.
    Undefined(UndefinedKind, String),
}

impl fmt::Display for DifferenceKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use DifferenceKind::*;
        match self {
            Event { old, new } if old.to_string() == new.to_string() => {
                write!(f, "{old} has changed its form")
            }
            Event { old, new } => write!(f, "{old} has become {new}"),
            Operand { index, old, new } => write!(
                f,
                "operand {index} of an event was {old:#x} and is now {new:#x}"
            ),
            Result { index, old, new } => {
                write!(f, "result {index} was {old:#x} and is now {new:#x}")
            }
            Memory { address, old, new } => write!(
                f,
                "the byte at {address:#x} was {old:#04x} and is now {new:#04x}"
            ),
            DeadObject { address } => write!(
                f,
                "the object at {address:#x} is now dead while an event may use it"
            ),
            NewRead { address } => write!(
                f,
                "only the new version reads {address:#x}, which may be unmapped"
            ),
            NewWrite { address } => write!(
                f,
                "only the new version writes {address:#x}, which may be read-only"
            ),
            NewFlag(flag) => write!(
                f,
                "only the new version raises the floating-point flag {flag}"
            ),
            LostFlag(flag) => write!(
                f,
                "only the old version raises the floating-point flag {flag}"
            ),
            Undefined(kind, detail) if detail.is_empty() => {
                write!(f, "only the new version is undefined: {kind}")
            }
            Undefined(kind, detail) => {
                write!(f, "only the new version is undefined: {kind} ({detail})")
            }
        }
    }
}
