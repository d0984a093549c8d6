//! The optional passes of the back end.
//!
//! | Runs | Passes |
//! |---|---|
//! | Just before `isel` | [`rewind`] |
//! | Between `isel` and `regalloc` | [`peephole`], [`sink`], [`split_returns`] |
//! | Between `regalloc` and `frame` | [`tidy`], [`merge_tails`] |
//! | After `frame` | [`layout`], [`copy_tails`] |

pub mod copy_tails;
pub mod layout;
pub mod merge_tails;
pub mod peephole;
pub mod rewind;
pub mod sink;
pub mod split_returns;
pub mod tidy;
