//! Campaigns: generated programs, each judged against gcc, on every core.

mod campaign;
mod csmith;
mod summary;

pub use campaign::*;
pub use csmith::*;
pub use summary::*;
