//! The target-independent passes, and the analyses that they share.
//!
//! | Module | Holds |
//! |---|---|
//! | [`analysis`] | What passes know about a function. It changes nothing. |
//! | [`ssa`] | The passes into and out of SSA form, and the edits that keep it |
//! | [`scalar`] | Passes on values and branches |
//! | [`memory`] | Passes that remove or combine loads and stores |
//! | [`loops`] | Passes on loops |
//! | [`ipo`] | Passes that look at the whole module |
//!
//! A pass is `run(function, context) -> Witness`. It takes any well-formed function, cannot fail,
//! and leaves alone a function whose stage or form it does not work on. No pass is trusted: the
//! validator proves each run, with the witness as a hint. Witnesses stay short because every pass
//! keeps these rules:
//!
//! - Blocks, variables and slots are never renumbered, so the validator can pair them by number.
//! - In SSA form, a variable that keeps its number keeps its value.
//! - A block that stays in the layout starts at the same point of the program.
//! - No loop is assumed to end, and no pointer replaces another just because they compare equal.

#![deny(missing_docs)]

pub mod analysis;
pub mod debug;
pub mod ipo;
pub mod loops;
pub mod memory;
pub mod scalar;
pub mod ssa;
