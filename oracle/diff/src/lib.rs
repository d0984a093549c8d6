//! Differential testing: runs one program in the interpreter, and as built by vouch and by gcc
//! under qemu, and compares what they print and how they end (McKeeman, "Differential Testing for
//! Software", 1998).
//!
//! A [`DiffTest`] says how to build and run, and gives a [`DiffOutcome`] for each program. Where a
//! build goes wrong, it also finds the pass to blame. This needs no proof and covers what no proof
//! does: the front end and the link.

#![deny(missing_docs)]

mod behaviour;
mod blame;
mod build_folder;
mod bundle;
mod compare;
mod disassembly;
mod input;
mod outcome;
mod paths;
mod program;
mod substitutions;
mod tool_command;
mod toolchain;
mod tools;

pub use behaviour::{Behaviour, termination_of};
pub use build_folder::{BuildFolder, Built, Runtime, run_assembler};
pub use bundle::{Bundle, Part};
pub use compare::{BuildPurpose, DiffTest, RunPasses, names_level, tested_pipeline};
pub use input::Input;
pub use outcome::{DiffOutcome, Discrepancy, SkipReason, Symptom};
pub use paths::{is_program, programs_in, walk_error};
pub use program::{INTERPRETER, Modules, Program, Unit};
pub use substitutions::Substitutions;
pub use tool_command::ToolCommand;
pub use toolchain::Toolchain;
pub use tools::{GCC, QEMU, version_of};
