//! Facts about variables. Those about blocks are in [`vouch_ir::cfg`]. Each is a snapshot of the function.

mod chains;
mod liveness;

pub use chains::{DefUse, PhiInput, Site, Use, UseDef, phi_inputs_by_predecessor};
pub use liveness::{LiveRange, Liveness};
