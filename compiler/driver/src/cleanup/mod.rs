//! Makes sure that no temporary file, scratch folder or child process outlives the work that needed
//! it.
//!
//! Each is a [`Leftover`], held by a [`Tracked`], which undoes it when it is dropped or when a
//! signal or a lack of memory ends the process. [`Scratch`] and [`TrackedChild`] are the two usual kinds.

mod child;
mod leftover;
mod scratch;
mod signals;

pub use child::TrackedChild;
pub use leftover::Leftover;
pub use scratch::Scratch;
pub(crate) use signals::clean_up_without_memory;
pub use signals::{Tracked, end_process, stop_gracefully, yield_to_signal};
