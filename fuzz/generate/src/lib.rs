//! Turns any bytes into a program that is well-typed and defined, ends soon, and prints what it
//! computes.
//!
//! There are generators of C and of IR text. Like Csmith (Yang, Chen, Eide and Regehr,
//! "Finding and Understanding Bugs in C Compilers", 2011) they avoid undefined behaviour by
//! construction. The bytes are their decisions, so a coverage-guided fuzzer can steer them, and
//! once the bytes run out every decision goes the simplest way.
//!
//! With one build, a seed and its features always give the same program. The functions of `edges`
//! are the exception to all this: they are never run, and need be defined only on some inputs.

#![deny(missing_docs)]

mod c;
mod dice;
mod edges;
mod features;
mod ir;
mod target;
#[cfg(test)]
mod tests;

pub use dice::Dice;
pub use edges::{Theme, edges_from_seed};
pub use features::{Feature, Features};
pub use target::{FuzzTarget, TargetInput};

use arbitrary::Unstructured;

/// More than nearly any program uses.
const SEED_BYTES: usize = 1 << 16;

fn c_program(bytes: &mut Unstructured, features: Features) -> String {
    c::program(Dice::new(bytes), features)
}

/// The seed's C program, which needs no header and exits with 0. It is C99 but for the features.
pub fn c_from_seed(seed: u64, features: Features) -> String {
    c_program(&mut Unstructured::new(&seed_bytes(seed)), features)
}

/// The seed's C program of independent facts about types, initialisers, constants and macros. Each
/// prints its number and its values. It needs no header, exits with 0, and is C99 but for the
/// features.
pub fn layouts_from_seed(seed: u64, features: Features) -> String {
    let bytes = seed_bytes(seed);
    c::facts(Dice::new(&mut Unstructured::new(&bytes)), features)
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
