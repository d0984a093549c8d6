//! Passes that reshape loops.

pub mod copy;
pub mod forest;
