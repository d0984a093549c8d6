//! What one run of a function did.

use super::memory::Contents;
use crate::UndefinedKind;
use crate::eval::Flag;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use vouch_ir::{AtomicOp, Block, InlineAsm, Loc, Signature, Slot, StackOp, Type};

/// The record of one run.
#[derive(Clone, Debug)]
pub struct Trace {
    /// Every event, in order. The return counts as the last.
    pub events: Vec<Event>,
    /// Why the run stopped.
    pub end: End,
    /// The source location of the last instruction that ran.
    pub end_loc: Loc,
    /// The accesses after the last event, in a run that was cut short.
    pub unfinished: Accesses,
    /// How much of its budget it spent.
    pub steps: u64,
    /// The blocks that ran, in order.
    pub path: Vec<Block>,
    /// The address and type of each load and store, in order.
    pub accesses: Vec<(u64, Type)>,
    /// The bytes that the run read from a seeded background, keyed by the event that wrote them, if
    /// any, and their address. With these an input can be rewritten to need no seed.
    pub drawn: BTreeMap<(Option<usize>, u64), u8>,
    /// The addresses of the bytes that hold padding.
    pub padding: BTreeSet<u64>,
    /// Where generic code first raised each floating-point flag.
    pub flags: BTreeMap<Flag, Loc>,
}

/// Why a run of one function stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// It returned the bits of these results.
    Returned(Vec<u64>),
    /// It ran `trap`.
    Trapped,
    /// Its behaviour is undefined. The text gives the particulars, and may be empty.
    Undefined(UndefinedKind, String),
    /// It ran out of steps, or of stack.
    OutOfSteps,
}

/// One interaction with the outside world, and the state that the world could see at it.
#[derive(Clone, Debug)]
pub struct Event {
    /// All of the instruction but its operands.
    pub kind: EventKind,
    /// Zero-extended from their types. A call's first is the callee, and an access's is the
    /// address. Those of inline assembly are whole registers.
    pub operands: Vec<u64>,
    /// The bits that it gave back.
    pub results: Vec<u64>,
    /// The source location of its instruction.
    pub loc: Loc,
    /// How many blocks of [`Trace::path`] had been entered.
    pub path_length: usize,
    /// What happened to foreign and global memory since the event before.
    pub before: Accesses,
    /// The function's own objects that the event can see.
    pub objects: Vec<VisibleObject>,
    /// The slots whose addresses it is the first to get.
    pub leaks: Vec<Slot>,
    /// If it acted as `longjmp`, the position of the call that it made return again.
    pub jumped_to: Option<usize>,
}

/// What an event does, in terms that are the same at every stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// A call with this signature.
    Call(Arc<Signature>),
    /// A volatile load, whose value comes from the input.
    VolatileLoad {
        /// Its size.
        bytes: u32,
    },
    /// A volatile store. It is recorded, and does not change memory.
    VolatileStore {
        /// Its size.
        bytes: u32,
    },
    /// An atomic access, whose result comes from the input.
    Atomic {
        /// What it does.
        op: AtomicOp,
        /// Its size.
        bytes: u32,
    },
    /// A memory barrier.
    Fence,
    /// This `asm` statement.
    Asm(Arc<InlineAsm>),
    /// An operation on the stack, such as `alloca`.
    Stack(StackOp),
    /// `trap`, which ends the run.
    Trap,
    /// The function's return, with its results as the operands.
    Return,
}

/// The accesses to foreign and global memory between two events, by the address of each byte.
#[derive(Clone, Debug, Default)]
pub struct Accesses {
    /// The first read of each byte.
    pub reads: BTreeMap<u64, Read>,
    /// The net effect of the writes to each byte.
    pub writes: BTreeMap<u64, Write>,
}

/// A read of one byte.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// It is in no symbol of known size, so it may be unmapped.
    pub foreign: bool,
    /// The source location of the load.
    pub loc: Loc,
}

/// The writes to one byte between two events.
#[derive(Clone, Copy, Debug)]
pub struct Write {
    /// What the byte held after the event before.
    pub before: u8,
    /// What the last of them wrote.
    pub after: u8,
    /// The source location of the last of them.
    pub loc: Loc,
}

/// A leaked object of the function's own, as it was at an event.
#[derive(Clone, Debug)]
pub struct VisibleObject {
    /// Its first byte.
    pub address: u64,
    /// In bytes.
    pub size: u64,
    /// Whether it was within its lifetime.
    pub live: bool,
    pub(super) contents: Arc<Contents>,
}

impl VisibleObject {
    /// What it held at this address.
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
