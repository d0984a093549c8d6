//! The analyses that only the back end needs.

pub mod hoisting;
pub mod nesting;
pub mod shrink_wrap;
pub mod tail_call;
