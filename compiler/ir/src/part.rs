//! The real instructions that mean something only in a sequence.

use crate::{AtomicOp, RvLoad, RvStore, Type};
use std::fmt;
use strum::{Display, EnumIter, IntoEnumIterator};

/// One instruction of a sequence that `expand` writes. It has no meaning of its own: the table in
/// `verify/sequences.rs` gives that of the whole sequence.
///
/// Each variant's comment gives its operands as `results = arguments`. A *low part* adds the low 12
/// bits of the address whose other bits came from the last `auipc` before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// `auipc`, with the operands that [`Anchor`] gives.
    Auipc(Anchor),
    /// `x = base`: `addi` of a low part.
    AddLow,
    /// `x = base`: a load with a low part as its offset.
    LoadLow {
        /// The width, and how the value fills the register.
        op: RvLoad,
        /// Whether it is an event.
        volatile: bool,
    },
    /// `base, value`: a store with a low part as its offset.
    StoreLow {
        /// The width.
        op: RvStore,
        /// Whether it is an event.
        volatile: bool,
    },
    /// `x = symbol`: `lui` of the high part of the symbol's offset from `tp`.
    ThreadHigh,
    /// `x = a, symbol`: `add` of `tp`, marked so that the linker may drop it.
    ThreadAdd,
    /// `x = a, symbol`: `addi` of the low part of the symbol's offset from `tp`.
    ThreadLow,
    /// `x = a`: `add` of `tp`.
    AddThreadPointer,
    /// `fence`, which orders the first kind of access before the second.
    Fence(Accesses, Accesses),
    /// `x = address`: `lr` with both `aq` and `rl`.
    LoadReserved(Type),
    /// `failed = address, value`: `sc` with `rl`.
    StoreConditional(Type),
    /// `previous = address, value`: an `amo` with both `aq` and `rl`.
    Amo(AtomicOp, Type),
    /// `a, b, distance`: `bne` to the instruction that is so many further on in the block.
    Bne,
    /// `size`: `sub` from `sp`.
    LowerStack,
    /// `address, target 0, target 1, ...`: `jr`. It ends its block.
    Jr,
}

/// What an `auipc` gives the high part of the address of. Most are named after their relocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter)]
pub enum Anchor {
    /// `x = symbol`: the symbol, with its offset.
    #[strum(serialize = "pcrel_hi")]
    Symbol,
    /// `x = symbol`: the word of the global offset table that holds its address.
    #[strum(serialize = "got_pcrel_hi")]
    Got,
    /// `x = symbol`: the word of that table that holds its offset from `tp`.
    #[strum(serialize = "tls_ie_pcrel_hi")]
    InitialExec,
    /// `x = symbol`: the words of that table that `__tls_get_addr` takes.
    #[strum(serialize = "tls_gd_pcrel_hi")]
    GlobalDynamic,
    /// `x = constant`: eight bytes of constant data that hold it.
    #[strum(serialize = "literal")]
    Literal,
    /// `x =`: constant data that holds the address of each target of the block's `jr`.
    #[strum(serialize = "table")]
    Table,
}

/// The accesses to memory that one side of a fence orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter)]
pub enum Accesses {
    /// Loads.
    #[strum(serialize = "r")]
    Reads,
    /// Stores.
    #[strum(serialize = "w")]
    Writes,
    /// Both.
    #[strum(serialize = "rw")]
    Both,
}

impl Part {
    /// Every one that is not volatile.
    pub(crate) fn all() -> Vec<Part> {
        use {AtomicOp::*, Part::*};
        let volatile = false;
        let mut all = vec![AddLow, AddThreadPointer, Bne, LowerStack, Jr];
        all.extend([ThreadHigh, ThreadAdd, ThreadLow]);
        all.extend(Anchor::iter().map(Auipc));
        all.extend(RvLoad::iter().map(|op| LoadLow { op, volatile }));
        all.extend(RvStore::iter().map(|op| StoreLow { op, volatile }));
        for earlier in Accesses::iter() {
            all.extend(Accesses::iter().map(|later| Fence(earlier, later)));
        }
        for ty in [Type::I32, Type::I64] {
            all.extend([LoadReserved(ty), StoreConditional(ty)]);
            all.extend([Swap, Add, And, Or, Xor].map(|op| Amo(op, ty)));
        }
        all
    }
}

/// Its name in IR text: the mnemonic, and then any relocation. Of an atomic it is the name in
/// assembly too.
impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = |ty: Type| if ty.bytes() == 8 { 'd' } else { 'w' };
        match *self {
            Part::Auipc(anchor) => write!(out, "auipc.{anchor}"),
            Part::AddLow => write!(out, "addi.pcrel_lo"),
            Part::LoadLow { op, .. } => write!(out, "{op}.pcrel_lo"),
            Part::StoreLow { op, .. } => write!(out, "{op}.pcrel_lo"),
            Part::ThreadHigh => write!(out, "lui.tprel_hi"),
            Part::ThreadAdd => write!(out, "add.tprel_add"),
            Part::ThreadLow => write!(out, "addi.tprel_lo"),
            Part::AddThreadPointer => write!(out, "add.tp"),
            Part::Fence(earlier, later) => write!(out, "fence.{earlier}.{later}"),
            Part::LoadReserved(ty) => write!(out, "lr.{}.aqrl", width(ty)),
            Part::StoreConditional(ty) => write!(out, "sc.{}.rl", width(ty)),
            Part::Amo(op, ty) => write!(out, "amo{op}.{}.aqrl", width(ty)),
            Part::Bne => write!(out, "bne.local"),
            Part::LowerStack => write!(out, "sub.sp"),
            Part::Jr => write!(out, "jr"),
        }
    }
}
