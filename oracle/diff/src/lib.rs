//! Differential testing: runs one program in the interpreter, and as built by vouch and by gcc
//! under qemu, and compares what they print and how they end (McKeeman, "Differential Testing for
//! Software", 1998).
//!
//! A [`DiffTest`] says how to build and run, and gives a [`DiffOutcome`] for each program. Where a
//! build goes wrong, it also finds the pass to blame. This needs no proof and covers what no proof
//! does: the front end, the printer and the link.

#![deny(missing_docs)]

mod behaviour;
mod blame;
mod build_folder;
mod compare;
mod other_compiler;
mod outcome;
mod programs;
mod tools;

pub use behaviour::{Behaviour, termination_of};
pub use build_folder::{BuildFolder, Built, Runtime};
pub use compare::{BuildPurpose, DiffTest, INTERPRETER, RunPasses, levels_to_test, names_level};
pub use other_compiler::OtherCompiler;
pub use outcome::{DiffOutcome, Discrepancy, SkipReason, Symptom};
pub use programs::{is_program, programs_in, walk_error};
pub use tools::{GCC, QEMU, check_tools, version_of};
