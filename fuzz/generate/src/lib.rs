//! Turns any bytes into a program that is well-typed and defined, ends soon, and prints what it computes.
//!
//! The bytes are the generator's decisions, so a coverage-guided fuzzer can steer it.

mod c;
mod dice;
mod ir;
mod target;

pub use target::{Program, Target, artifact};

use arbitrary::Unstructured;
use dice::Dice;

/// More than nearly any program uses.
const SEED_BYTES: usize = 1 << 16;

/// A C program that needs no header. Once the bytes run out, every decision goes the simplest way.
pub fn program(bytes: &mut Unstructured) -> String {
    c::program(Dice::new(bytes))
}

pub fn from_seed(seed: u64) -> String {
    program(&mut Unstructured::new(&seed_bytes(seed)))
}

/// A program in IR text, as total as [`program`].
pub fn ir_program(bytes: &mut Unstructured) -> String {
    ir::program(Dice::new(bytes))
}

pub fn ir_from_seed(seed: u64) -> String {
    ir_program(&mut Unstructured::new(&seed_bytes(seed)))
}

/// The decisions that a seed stands for.
pub fn seed_bytes(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; SEED_BYTES];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
