//! The RV64GC back end: four passes, each of which is proved, and the printer, which is trusted.
//!
//! The order is [`isel`], `split-edges`, [`regalloc`], `phi-elim`, `parallel-copy`, [`frame`], [`layout`] and then
//! [`emit`]. Only `layout` may be left out.

pub mod emit;
mod flow;
pub mod frame;
pub mod isel;
pub mod layout;
pub mod regalloc;
mod region;
mod symbol;

use vouch_ir::{Op, RvCond};

fn inverse(cond: RvCond) -> RvCond {
    match cond {
        RvCond::Beq => RvCond::Bne,
        RvCond::Bne => RvCond::Beq,
        RvCond::Blt => RvCond::Bge,
        RvCond::Bge => RvCond::Blt,
        RvCond::Bltu => RvCond::Bgeu,
        RvCond::Bgeu => RvCond::Bltu,
    }
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::Helper(_))
}
