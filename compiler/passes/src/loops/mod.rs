//! Passes that reshape loops.

pub mod copy;
pub mod exit_test;
pub mod forest;
pub mod induction;
pub mod partial_unroll;
pub mod rotate;
pub mod unroll;
pub mod widen;

mod counter;
mod entry;
mod sum;
mod survey;
