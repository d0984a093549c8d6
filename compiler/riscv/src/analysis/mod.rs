//! The analyses that only the back end needs.

pub mod flow;
pub mod shrink_wrap;
pub mod tail_call;
