//! One module for each command: its arguments, the call of the crate that does the work, and what
//! it prints.
//!
//! A doc comment on a field of arguments is that argument's text in `--help`.

pub mod cc;
pub mod corrupt;
pub mod diff;
pub mod doctor;
pub mod explain;
pub mod fuzz;
pub mod inspect;
pub mod ir;
pub mod list;
pub mod reduce;
pub mod run;
pub mod toolchain;
pub mod triage;
pub mod validate;
