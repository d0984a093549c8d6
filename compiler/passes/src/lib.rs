//! Target-independent passes, and the analyses that they share.
//!
//! Each pass is `run(function, context) -> Witness`, takes any well-formed function, and leaves alone one whose stage or
//! form it does not work on. Witnesses stay short, because all keep these rules:
//!
//! - Nothing is renumbered.
//! - In SSA, a variable that keeps its index keeps its value.
//! - A block that stays in the layout starts where it did.
//! - Nothing assumes that a loop ends, and no pointer stands in for another because the two compare equal.

pub mod analysis;
pub mod ipo;
pub mod loops;
pub mod memory;
pub mod scalar;
pub mod ssa;
