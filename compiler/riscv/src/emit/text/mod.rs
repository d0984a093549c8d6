//! Assembly text for the GNU assembler. A file is the text of [`Printer::module`] followed by that of
//! each [`Printer::function`].

mod buffer;
mod code;
mod data;

use super::section::Placement;
use super::{Options, Origin};
use buffer::Text;
use vouch_ir::{Function, Globals, Linkage, Module};

/// Prints the parts of one module, in any order.
pub struct Printer<'a> {
    globals: &'a Globals,
    options: Options,
    placement: Placement<'a>,
}

impl<'a> Printer<'a> {
    /// For the module that has these symbols.
    pub fn new(globals: &'a Globals, options: Options) -> Printer<'a> {
        Printer {
            globals,
            options,
            placement: Placement::new(globals, options),
        }
    }

    /// The text of everything but the functions' bodies. It comes first in the file.
    pub fn module(&self, module: &'a Module) -> String {
        let mut text = Text::new(self.globals);
        data::module(&mut text, module, self);
        text.finish()
    }

    /// The text of a function that has been through `expand`.
    pub fn function(&self, function: &Function) -> String {
        code::function(self, function, false).0
    }

    /// The same, cut where each label and instruction of the IR starts. An inline definition has none.
    pub fn function_in_parts(&self, function: &Function) -> Vec<(Origin, String)> {
        if self.globals.symbols[function.symbol].linkage == Linkage::Inline {
            return Vec::new();
        }
        let (text, starts) = code::function(self, function, true);
        let ends = starts.iter().skip(1).map(|next| next.1).chain([text.len()]);
        let parts = starts.iter().zip(ends);
        parts
            .map(|(&(origin, start), end)| (origin, text[start..end].into()))
            .collect()
    }
}
