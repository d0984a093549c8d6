//! The RV64GC back end: passes, each of which is proved, and the printer, which is trusted.
//!
//! | Module | Holds |
//! |---|---|
//! | [`target`] | Registers, addressing, the cost of constants, and limits |
//! | `analysis` | The analyses that only the back end needs |
//! | [`isel`] | Instruction selection |
//! | [`opt`] | The optional passes, before and after register allocation |
//! | [`regalloc`] | Register allocation |
//! | [`frame`] | The stack frame, the prologue and the epilogues |
//! | [`emit`] | Assembly text |
//!
//! [`isel`], [`regalloc`] and [`frame`] each take a function to the next [`vouch_ir::Stage`].
//! Unlike the target-independent passes, a pass here requires the stage that its `run` names. The
//! driver's table of passes sees to that, and gives their order.

#![deny(missing_docs)]

mod analysis;
pub mod emit;
pub mod frame;
pub mod isel;
pub mod opt;
pub mod regalloc;
pub mod target;
