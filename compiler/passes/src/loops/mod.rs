//! Passes on loops.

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
