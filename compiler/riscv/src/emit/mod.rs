//! Writes out a module that has been through `expand`: as an ELF [`object`], or as assembly [`text`]
//! for GNU `as`.
//!
//! Both start from a function's `listing`, so they have the same instructions, labels and tables.
//! Neither is trusted: the validator decodes the object, whichever way it was made. All code is
//! relative to `pc`.

mod debug;
mod instruction;
mod listing;
pub mod object;
mod section;
pub mod text;
mod unwind;

pub use debug::{Coverage, Description};
pub use listing::Origin;
pub use section::is_common;
pub(crate) use section::is_zeroed;

/// What the command line asks of the object or the assembly text.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Map instructions to source lines, as `-g` asks.
    pub line_tables: bool,
    /// Give each function a section of its own, which the linker can drop.
    pub function_sections: bool,
    /// Likewise for each data object.
    pub data_sections: bool,
    /// Objects of at most this size go in the small sections, which a static executable reaches
    /// from `gp`.
    pub small_data_limit: u64,
    /// Load the call frame information with the program. Otherwise only a debugger gets it, with
    /// the line tables.
    pub unwind_tables: bool,
    /// Let the linker shorten calls and addresses.
    pub relax: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            line_tables: false,
            function_sections: false,
            data_sections: false,
            small_data_limit: 8,
            unwind_tables: true,
            relax: true,
        }
    }
}
