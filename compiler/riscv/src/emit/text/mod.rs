//! Assembly text for the GNU assembler. A file is the text of [`Printer::module`] followed by that of
//! each [`Printer::function`], and then by [`Printer::debug_sections`].

mod buffer;
mod code;
mod data;
mod debug;

use super::section::Placement;
use super::{Coverage, Description, Options, Origin};
use buffer::Text;
use vouch_ir::{Function, Globals, Linkage, Module, SecondaryMap, Symbol};

/// Prints the parts of one module, in any order.
pub struct Printer<'a> {
    globals: &'a Globals,
    options: Options,
    placement: Placement<'a>,
    /// How many assembly statements the functions before each have.
    earlier_statements: SecondaryMap<Symbol, usize>,
}

impl<'a> Printer<'a> {
    /// For a whole module.
    pub fn of_module(module: &'a Module, options: Options) -> Printer<'a> {
        let mut printer = Printer::new(&module.globals, options);
        let mut count = 0;
        for function in module.emitted_functions() {
            printer.earlier_statements[function.symbol] = count;
            count += function.assembly_statements().count();
        }
        printer
    }

    /// For one function of the module that has these symbols.
    pub fn new(globals: &'a Globals, options: Options) -> Printer<'a> {
        Printer {
            globals,
            options,
            placement: Placement::new(globals, options),
            earlier_statements: SecondaryMap::new(),
        }
    }

    /// The text of everything but the functions' bodies. It comes first in the file.
    pub fn module(&self, module: &'a Module) -> String {
        let mut text = Text::new(self.globals);
        data::module(&mut text, module, self);
        text.finish()
    }

    /// The text of a function that has been through `expand`, and with `-g` what the debug tables
    /// need of it.
    pub fn function(&self, function: &Function) -> (String, Option<Coverage>) {
        let printed = code::function(self, function, false);
        (printed.text, printed.coverage)
    }

    /// The text that describes types and variables. The assembler makes the line table.
    pub fn debug_sections(
        &self,
        module: &Module,
        functions: &[(&Function, &Coverage)],
        description: &Description,
    ) -> Result<String, gimli::write::Error> {
        let mut text = Text::new(self.globals);
        debug::sections(&mut text, module, functions, description)?;
        Ok(text.finish())
    }

    /// The same, cut where each label and instruction of the IR starts. An inline definition has none.
    pub fn function_in_parts(&self, function: &Function) -> Vec<(Origin, String)> {
        if self.globals.symbols[function.symbol].linkage == Linkage::Inline {
            return Vec::new();
        }
        let code::Printed { text, starts, .. } = code::function(self, function, true);
        let ends = starts.iter().skip(1).map(|next| next.1).chain([text.len()]);
        let parts = starts.iter().zip(ends);
        parts
            .map(|(&(origin, start), end)| (origin, text[start..end].into()))
            .collect()
    }
}
