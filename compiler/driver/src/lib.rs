//! From source to executable: the table of passes and the one loop over it, gcc's command line and
//! the cross binutils.
//!
//! A [`Source`] is translated to a module, a [`Pipeline`] takes that through the passes, and an
//! [`Encoder`] makes its object. The last two give the same bytes at any number of threads.
//! [`gcc::run`] does all three as a command line asks, and then links.
//!
//! Nothing here knows of proofs or planted faults. A proof is an [`Observer`] of the pipeline, and
//! a fault an [`Editor`].
//!
//! The crate also has what every command needs in order to leave no mess: [`Outputs`] that appear
//! whole or not at all, and [`Scratch`] folders and [`TrackedChild`] processes that a signal cleans
//! up, as does the [`Allocator`] when memory runs out.

#![deny(missing_docs)]

mod allocator;
mod cleanup;
mod encoder;
mod error;
pub mod gcc;
mod hooks;
mod kinds;
mod outputs;
mod parallel;
mod passes;
mod pipeline;
pub mod prefixed;
mod search_path;
mod settings;
mod source;
mod sysroot;
mod timing;
mod tool;

pub use allocator::{Allocator, OUT_OF_MEMORY};
pub use cleanup::{
    Leftover, Scratch, Tracked, TrackedChild, end_process, stop_gracefully, yield_to_signal,
};
pub use encoder::{ASSEMBLY, Encoder, RunTool};
pub use error::{Error, catch_panic, panic_site, print_diagnostics, print_message};
pub use hooks::{Decision, Editor, Observer, PassRun, RemovalDecision, RemovalRun, Unobserved};
pub use outputs::{FileId, FileMode, Outputs, check_is_no_input, ordinary_file, write_atomically};
pub use parallel::{map_largest_first, with_one_thread, with_threads};
pub use passes::{Level, PASSES, Pass, Prepared, Run, Runs, Swap, is_about_passes, rules};
pub use pipeline::Pipeline;
pub use settings::Settings;
pub use source::{FRONT_END, STANDARD_STREAM, Source, Translated};
pub use sysroot::{Sysroot, TARGET};
pub use timing::{start_timing, time_report, timed_proof};
pub use tool::{Tool, find_binutil};
pub use vouch_front::may_be_called_implicitly;
pub use vouch_riscv::emit::Options as AssemblyOptions;
