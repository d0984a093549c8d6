//! Assembly text. A file is the text of [`module`] followed by that of each [`function`].

use vouch_ir::{Function, Globals, Module};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Map instructions to source lines, as `-g` asks.
    pub line_tables: bool,
}

/// Everything but the functions' bodies. It comes first in the file.
pub fn module(_module: &Module, _options: Options) -> String {
    String::new()
}

/// A function that has been through `frame`. An inline definition gives no text.
pub fn function(_function: &Function, _globals: &Globals, _options: Options) -> String {
    String::new()
}
