//! The passes into and out of SSA form, and the edits that keep a function in it.

pub mod edit;
pub mod parallel_copy;
pub mod phi_elim;
pub mod phi_insert;
pub mod promote;
pub mod rename;
pub mod split_edges;

pub(crate) mod builder;
pub(crate) mod copier;
