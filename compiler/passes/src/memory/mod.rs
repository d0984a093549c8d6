//! Passes that remove loads and stores, combine them, or share the memory that they use.

pub mod align;
pub mod dse;
pub mod load_elim;
pub mod merge_loads;
pub mod merge_stores;
pub mod protect;
pub mod share_slots;
pub mod split_copies;
pub mod sroa;
pub mod unpun;

mod fields;
