//! Passes on natural loops.
//!
//! None skips an iteration, or replaces a loop by a formula or a library call. The validator
//! matches the iterations of the two versions, and does not prove that a loop ends.

pub mod exit_test;
pub mod induction;
pub mod licm;
pub mod partial_unroll;
pub mod rotate;
pub mod sink_stores;
pub mod unroll;
pub mod version;
pub mod version_aligned;
pub mod widen;

mod editor;
