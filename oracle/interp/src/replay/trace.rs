//! What one run of a function did.

use super::memory::Contents;
use crate::UndefinedKind;
use crate::eval::Flag;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use vouch_ir::{AtomicOp, Block, InlineAsm, Loc, Signature, Slot, StackOp, Type};

#[derive(Clone, Debug)]
pub struct Trace {
    /// The return counts as the last.
    pub events: Vec<Event>,
    pub end: End,
    pub end_loc: Loc,
    /// The accesses after the last event, in a run that was cut short.
    pub unfinished: Interval,
    pub path: Vec<Block>,
    /// The address and type of each load and store, in order.
    pub accesses: Vec<(u64, Type)>,
    /// The bytes that the run took from a seeded background: by the event that wrote them, if any, and their address.
    pub drawn: BTreeMap<(Option<usize>, u64), u8>,
    /// The bytes that hold padding.
    pub padding: BTreeSet<u64>,
    /// Where generic code first raised each floating-point flag.
    pub flags: BTreeMap<Flag, Loc>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    Returned(Vec<u64>),
    Trapped,
    Undefined(UndefinedKind, String),
    /// Or out of stack.
    OutOfSteps,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub kind: EventKind,
    /// Zero-extended from their types. A call's first is the callee, and an access's is the address. Those of inline
    /// assembly are whole registers.
    pub operands: Vec<u64>,
    pub results: Vec<u64>,
    pub loc: Loc,
    /// How much of the path had been taken.
    pub path_length: usize,
    /// What happened to foreign and global memory since the event before.
    pub before: Interval,
    /// The function's own objects that the event can see.
    pub objects: Vec<VisibleObject>,
    /// The slots whose addresses it is the first to get.
    pub leaks: Vec<Slot>,
    /// The position of the call that it made return again.
    pub jumped_to: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    Call(Arc<Signature>),
    VolatileLoad { bytes: u32 },
    VolatileStore { bytes: u32 },
    Atomic { op: AtomicOp, bytes: u32 },
    Fence,
    Asm(Arc<InlineAsm>),
    Stack(StackOp),
    Trap,
    Return,
}

/// Accesses by the address of each byte.
#[derive(Clone, Debug, Default)]
pub struct Interval {
    pub reads: BTreeMap<u64, Read>,
    pub writes: BTreeMap<u64, Write>,
}

#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// It is in no symbol of known size, so it may be unmapped.
    pub foreign: bool,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    /// What the byte held after the event before.
    pub before: u8,
    pub after: u8,
    pub loc: Loc,
}

#[derive(Clone, Debug)]
pub struct VisibleObject {
    pub address: u64,
    pub size: u64,
    pub live: bool,
    pub(super) contents: Arc<Contents>,
}

impl VisibleObject {
    pub fn byte(&self, address: u64) -> u8 {
        self.contents.get(address).value
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            EventKind::Call(signature) => {
                write!(f, "a call with {} arguments", signature.params.len())
            }
            EventKind::VolatileLoad { bytes } => write!(f, "a volatile load of {bytes} bytes"),
            EventKind::VolatileStore { bytes } => write!(f, "a volatile store of {bytes} bytes"),
            EventKind::Atomic { op, bytes } => write!(f, "an atomic {op} of {bytes} bytes"),
            EventKind::Fence => f.write_str("a fence"),
            EventKind::Asm(_) => f.write_str("inline assembly"),
            EventKind::Stack(op) => write!(f, "the stack operation `{op}`"),
            EventKind::Trap => f.write_str("a trap"),
            EventKind::Return => f.write_str("a return"),
        }
    }
}
