//! The RV64GC back end: passes, each of which is proved, and the object file, which is checked.
//!
//! | Module | Holds |
//! |---|---|
//! | [`target`] | Registers, addressing, the cost of constants, and limits |
//! | `analysis` | The analyses that only the back end needs |
//! | [`isel`] | Instruction selection |
//! | [`opt`] | The optional passes, before and after register allocation |
//! | [`regalloc`] | Register allocation |
//! | [`frame`] | The stack frame, the prologue and the epilogues |
//! | [`expand`] | Real instructions in the place of those that stand for several |
//! | [`emit`] | The object file, and assembly text |
//!
//! [`isel`], [`regalloc`], [`frame`] and [`expand`] each take a function to the next [`vouch_ir::Stage`].
//! Unlike the target-independent passes, a pass here requires the stage that its `run` names. The
//! driver's table of passes sees to that, and gives their order.

#![deny(missing_docs)]

mod analysis;
pub mod emit;
pub mod expand;
pub mod frame;
pub mod isel;
pub mod opt;
pub mod regalloc;
pub mod target;
