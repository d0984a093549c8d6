//! Turns any bytes into a program that is well-typed and defined, ends soon, and prints what it
//! computes.
//!
//! There are two generators, of C and of IR text. Like Csmith (Yang, Chen, Eide and Regehr,
//! "Finding and Understanding Bugs in C Compilers", 2011) they avoid undefined behaviour by
//! construction. The bytes are their decisions, so a coverage-guided fuzzer can steer them, and
//! once the bytes run out every decision goes the simplest way.
//!
//! A seed must keep its program: campaigns store seeds. So the order in which the generators draw
//! decisions matters.

#![deny(missing_docs)]

mod c;
mod dice;
mod ir;
mod target;

pub use dice::Dice;
pub use target::{FuzzTarget, TargetInput};

use arbitrary::Unstructured;

/// More than nearly any program uses.
const SEED_BYTES: usize = 1 << 16;

fn c_program(bytes: &mut Unstructured) -> String {
    c::program(Dice::new(bytes))
}

/// The seed's C program, which needs no header and exits with 0.
pub fn c_from_seed(seed: u64) -> String {
    c_program(&mut Unstructured::new(&seed_bytes(seed)))
}

fn ir_program(bytes: &mut Unstructured) -> String {
    ir::program(Dice::new(bytes))
}

/// The seed's program in IR text, which exits with 0.
pub fn ir_from_seed(seed: u64) -> String {
    ir_program(&mut Unstructured::new(&seed_bytes(seed)))
}

/// The decisions that a seed stands for, which are also an input for a fuzz target.
pub fn seed_bytes(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; SEED_BYTES];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
