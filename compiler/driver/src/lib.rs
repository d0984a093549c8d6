//! From source to executable: the table of passes and the one loop over it, gcc's command line and the cross binutils.
//!
//! [`Plan::run`] and [`assembly`] are pure, and give the same bytes at any thread count. Files and processes belong to
//! [`gcc`] and [`Source::read`]. Nothing here knows of proofs or faults: they come in through an [`Observer`].

mod error;
pub mod gcc;
mod leftover;
mod outputs;
mod parallel;
mod passes;
mod pipeline;
mod search_path;
mod signals;
mod source;
mod timing;
mod toolchain;

pub use error::*;
pub use leftover::*;
pub use outputs::*;
pub use parallel::*;
pub use passes::*;
pub use pipeline::*;
pub use signals::*;
pub use source::*;
pub use timing::*;
pub use toolchain::*;
pub use vouch_front::may_be_called_implicitly;
pub use vouch_riscv::emit::Options as AssemblyOptions;
