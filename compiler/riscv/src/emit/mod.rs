//! Assembly text for the GNU assembler. A file is the text of [`module()`] followed by that of each
//! [`function()`].
//!
//! Nothing proves this printer, so it decides as little as it can: each instruction prints as
//! itself or as a fixed sequence that overwrites only what [`Function::clobbers`] says. All code is
//! relative to `pc`.

mod atomic;
mod code;
mod data;
mod inline_asm;
mod inst;
mod section;
mod text;
mod unwind;

pub use code::Origin;
pub(crate) use section::is_zeroed;
use text::Text;
use vouch_ir::{Function, Globals, Linkage, Module};

/// What the command line asks of the assembly text.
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
}

impl Default for Options {
    fn default() -> Options {
        Options {
            line_tables: false,
            function_sections: false,
            data_sections: false,
            small_data_limit: 8,
            unwind_tables: true,
        }
    }
}

/// The text of everything but the functions' bodies. It comes first in the file.
pub fn module(module: &Module, options: Options) -> String {
    let mut text = Text::new(&module.globals);
    data::module(&mut text, module, options);
    text.finish()
}

/// The text of a function that has been through `frame`. An inline definition has none.
pub fn function(function: &Function, globals: &Globals, options: Options) -> String {
    if globals.symbols[function.symbol].linkage == Linkage::Inline {
        return String::new();
    }
    let near = code::function(function, globals, options, code::Jumps::Near);
    if code::may_exceed_jump_range(&near) {
        code::function(function, globals, options, code::Jumps::Far)
    } else {
        near
    }
}

/// The text of [`function()`] without line tables, cut where each label and instruction starts.
pub fn function_in_parts(function: &Function, globals: &Globals) -> Vec<(Origin, String)> {
    if globals.symbols[function.symbol].linkage == Linkage::Inline {
        return Vec::new();
    }
    let near = code::function(function, globals, Options::default(), code::Jumps::Near);
    let jumps = if code::may_exceed_jump_range(&near) {
        code::Jumps::Far
    } else {
        code::Jumps::Near
    };
    code::parts(function, globals, jumps)
}
