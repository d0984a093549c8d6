//! The passes that remove memory traffic, and what they know of addresses.

pub mod align;
pub mod dse;
pub mod licm;
pub mod load_elim;
pub mod merge_loads;
pub mod merge_stores;
pub mod share_slots;
pub mod sink_stores;
pub mod split_copies;
pub mod sroa;
pub mod unpun;
pub mod version;
pub mod version_aligned;

mod alias;
mod alignment;
mod emit;
mod fields;
mod in_loops;
mod objects;
