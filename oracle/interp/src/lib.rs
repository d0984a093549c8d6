//! The IR interpreter: the reference against which the passes and the validator are tested.
//!
//! It has three entry points, and takes IR at any stage:
//!
//! - [`run`] links modules and runs a whole program, with a model of the C library. It stops at the
//!   first undefined behaviour that it can detect.
//! - [`replay`] runs two versions of one function on the same input, and says whether they differ.
//!   That is how a counterexample is confirmed.
//! - [`eval`] gives the meaning of single opcodes.
//!
//! It shares no arithmetic with the passes or the validator, so that no mistake is common to two of
//! them.

#![deny(missing_docs)]

mod engine;
pub mod eval;
mod expanded;
mod libc;
mod outcome;
mod program;
pub mod replay;

pub use outcome::{Limit, Outcome, Undefined, UndefinedKind};

use std::io::Write;
use vouch_ir::Module;

/// The arguments and the limits of a run of a whole program.
#[derive(Clone, Debug)]
pub struct Options {
    /// `argv`, the program's name first.
    pub args: Vec<String>,
    /// All of standard input. Without it the program reads this process's own.
    pub stdin: Option<Vec<u8>>,
    /// Where objects are put.
    pub placement: Placement,
    /// When to give up with [`Outcome::OutOfSteps`]. A step is an instruction, or a few bytes of a
    /// library call's work.
    pub max_steps: u64,
    /// Whether to report uses of uninitialised bits. Only the front end's IR shows them all, since
    /// `promote` chooses zero.
    pub track_uninitialised: bool,
    /// The most static data and heap that the program may have. The stack has a fixed 8 MiB.
    pub max_memory_bytes: u64,
    /// The most calls that may be in progress at once.
    pub max_call_depth: usize,
    /// The most that may be written to the two streams together.
    pub max_output_bytes: u64,
}

/// Where objects are put. A program whose output differs between these depends on its addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Close together, each on a word of its own.
    Usual,
    /// No object is aligned any better than it must be.
    LeastAligned,
    /// Each object begins a page, in another part of the address space.
    PageAligned,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            args: vec!["a.out".into()],
            stdin: Some(Vec::new()),
            placement: Placement::Usual,
            max_steps: 1_000_000_000,
            track_uninitialised: true,
            max_memory_bytes: 256 << 20,
            max_call_depth: 200_000,
            max_output_bytes: 64 << 20,
        }
    }
}

/// What a run of a whole program did. The same modules and options always give the same one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// How it ended.
    pub outcome: Outcome,
    /// How many of [`Options::max_steps`] it took.
    pub steps: u64,
    /// All that it wrote to standard output, even if it then aborted.
    pub stdout: Vec<u8>,
    /// All that it wrote to standard error.
    pub stderr: Vec<u8>,
}

/// Links the modules, which must pass the verifier, and runs the program with its output captured.
pub fn run(modules: &[&Module], options: &Options) -> Execution {
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let (outcome, steps) = run_streamed(modules, options, &mut stdout, &mut stderr);
    Execution {
        outcome,
        steps,
        stdout,
        stderr,
    }
}

/// As [`run`], but writes the output as it comes. Gives the outcome and the steps taken.
pub fn run_streamed(
    modules: &[&Module],
    options: &Options,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> (Outcome, u64) {
    let modules = Vec::from_iter(modules.iter().copied().map(expanded::module));
    let modules = Vec::from_iter(modules.iter().map(|module| &**module));
    program::run(&modules, options, stdout, stderr)
}
