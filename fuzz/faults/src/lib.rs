//! Wrong code on purpose, to show that the checkers notice it.
//!
//! There are two kinds: the named [`FAULTS`], which are bugs that real compilers have had, and
//! random damage. Both edit a pass's output from outside, so the passes hold no trace of them and
//! `vouchcc` does not link this crate.
//!
//! [`injector`] plants named faults in a pipeline, for any command to find. [`MutationTest`] uses
//! both kinds to look for false proofs.

#![deny(missing_docs)]

mod corrupt;
mod edit;
mod frame;
mod inject;
mod mutation;
mod named;
mod object_map;

pub use inject::{check_faults_apply, injector};
pub use mutation::{MutationOptions, MutationReport, MutationTest, Tally, ValidatorBug};
pub use named::{FAULTS, Fault, UnknownFault};
