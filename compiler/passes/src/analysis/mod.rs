//! Facts about variables. Those about blocks are in [`vouch_ir::cfg`]. Each is a snapshot of the function.

pub(crate) mod alias;
pub(crate) mod alignment;
pub(crate) mod evaluate;
pub mod forest;
pub(crate) mod loop_memory;
pub(crate) mod objects;

mod chains;
mod condition;
mod liveness;
mod range;

pub use chains::{DefUse, PhiInput, Site, Use, UseDef, phi_inputs_by_predecessor};
pub use condition::{Relation, Test, is_commutative, is_pure, relaxed};
pub use liveness::{LiveRange, Liveness};
pub use range::Range;
