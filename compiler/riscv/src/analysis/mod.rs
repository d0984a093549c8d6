//! The analyses that only the back end needs. Block frequencies and the rest are in
//! [`vouch_passes::analysis`].

pub mod hoisting;
pub mod nesting;
pub mod shrink_wrap;
pub mod tail_call;
