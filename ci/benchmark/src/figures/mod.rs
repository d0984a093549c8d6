//! What is measured: the quality of a compiler's [`code`], and the [`cost`] of making it.

pub mod code;
pub mod cost;

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Figure {
    /// All that qemu executes, the C library's included.
    Instructions,
    /// The `.text` sections of the object file.
    CodeBytes,
    /// User and system time, of the compiler and all that it starts.
    CpuMilliseconds,
    WallMilliseconds,
    /// The resident size of the largest process.
    PeakKibibytes,
}

/// What was measured of one compiler on one program.
pub type Figures = BTreeMap<Figure, u64>;

/// The object file in a build's folder.
const OBJECT: &str = "program.o";
