//! What the passes know about a function. Nothing here changes one.
//!
//! Each analysis is a snapshot: a pass builds those that it needs, and they do not follow its
//! edits. The edges and dominators that they start from are in [`vouch_ir::cfg`].

pub(crate) mod alias;
pub(crate) mod alignment;
pub(crate) mod claim;
pub(crate) mod evaluate;
pub(crate) mod induction;
pub(crate) mod loop_memory;
pub(crate) mod points_to;

mod chains;
mod condition;
mod extremum;
mod forest;
mod frequency;
mod graph;
mod liveness;
mod range;

pub use chains::{DefUse, Site, Use, UseDef};
pub use extremum::Extremum;
pub use forest::{Loop, LoopForest};
pub use frequency::{ASSUMED_TRIP_COUNT, WeightedCfg, dead_ends};
pub use graph::FlowGraph;
pub use liveness::Liveness;
pub use range::Range;

pub(crate) use chains::{PhiInput, phi_inputs_by_predecessor};
pub(crate) use condition::{Comparison, Relation, is_commutative, is_pure, non_strict};
pub(crate) use forest::only;
pub(crate) use graph::SimpleLoop;
pub(crate) use liveness::VarLiveness;
pub(crate) use range::Sign;
