//! The RV64GC back end: passes, each of which is proved, and the printer, which is trusted.
//!
//! The order is [`rewind`], [`isel`], [`peephole`], [`sink`], `split-edges`, [`split_returns`], [`regalloc`],
//! `phi-elim`, `parallel-copy`, [`tidy`], [`merge_tails`], [`frame`], [`layout`], [`copy_tails`] and then [`emit`].

mod analysis;
pub mod emit;
pub mod frame;
pub mod isel;
pub mod opt;
pub mod regalloc;
pub mod target;
