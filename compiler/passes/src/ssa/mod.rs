//! The passes into and out of static single assignment (SSA) form, and the edits that keep it.
//!
//! [`promote`] makes variables of slots, and [`phi_insert`] and [`rename`] then build SSA form.
//! [`split_edges`], [`phi_elim`] and [`parallel_copy`] take it apart again, around register
//! allocation.

pub mod edit;
pub mod parallel_copy;
pub mod phi_elim;
pub mod phi_insert;
pub mod promote;
pub mod rename;
pub mod split_edges;

pub(crate) mod builder;
pub(crate) mod copier;
mod crowding;
