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
pub mod constprop;
pub mod copyprop;
pub mod dce;
pub mod fold;
pub mod inline;
pub mod loops;
pub mod memory;
pub mod parallel_copy;
pub mod phi_elim;
pub mod phi_insert;
pub mod promote;
pub mod rename;
pub mod scalar;
pub mod simplify_cfg;
pub mod split_edges;
pub mod unused;

pub mod edit;
mod evaluate;
