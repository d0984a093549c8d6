//! The optional passes of the back end.

pub mod copy_tails;
pub mod layout;
pub mod merge_tails;
pub mod peephole;
pub mod rewind;
pub mod sink;
pub mod split_returns;
pub mod tidy;
