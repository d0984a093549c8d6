//! The IR interpreter: it runs whole programs at any stage, and replays single functions on the validator's inputs.
//!
//! It shares no arithmetic with the passes or the validator, so that no mistake is common to two of them.

mod engine;
pub mod eval;
mod libc;
mod outcome;
mod program;
pub mod replay;

pub use outcome::*;

use std::io::Write;
use vouch_ir::Module;

#[derive(Clone, Debug)]
pub struct Options {
    /// `argv`, the program's name first.
    pub args: Vec<String>,
    /// A step is an instruction, or a few bytes of a library call's work.
    pub max_steps: u64,
    /// Report uninitialised bits. Only the front end's IR shows them all, since `promote` chooses zero.
    pub track_uninitialised: bool,
    pub max_memory_bytes: u64,
    pub max_call_depth: usize,
    pub max_output_bytes: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            args: vec!["a.out".into()],
            max_steps: 1_000_000_000,
            track_uninitialised: true,
            max_memory_bytes: 256 << 20,
            max_call_depth: 200_000,
            max_output_bytes: 64 << 20,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    pub outcome: Outcome,
    pub steps: u64,
    pub stdout: Vec<u8>,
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
    program::run(modules, options, stdout, stderr)
}
