//! The text form, which docs/ir.md describes. Printing, parsing and printing again gives the same
//! text.
//!
//! The printer takes ill-formed functions too, so that errors can show them. The parser checks
//! syntax and names, and leaves the rest to [`crate::verify`].

mod labels;
mod lex;
mod parse;
mod parse_function;
mod parse_inst;
mod print;
mod print_function;
mod syntax;

pub use labels::{Labels, block_label, slot_label, var_label};
pub use lex::ParseError;
pub use parse::parse_module;
pub(crate) use parse_inst::mnemonic;
pub use print::print_module;
pub use print_function::{Printer, print_function};

/// The extension of files that hold IR text.
pub const EXTENSION: &str = "vir";
