//! The RV64GC back end: three passes, each of which is proved, and the printer, which is trusted.
//!
//! The order is [`isel`], `split-edges`, [`regalloc`], `phi-elim`, `parallel-copy`, [`frame`] and then [`emit`].

pub mod emit;
pub mod frame;
pub mod isel;
pub mod regalloc;
