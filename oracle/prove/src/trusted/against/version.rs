//! The functions of one of the two files, and the inlining that lets them be compared with the
//! other's.

use super::is_exported;
use std::collections::{HashMap, HashSet};
use vouch_ir::{Function, Globals, Symbol};
use vouch_kernel::with_callees;

/// The functions of one file, in the joint symbols.
pub struct FileVersion<'a> {
    globals: &'a Globals,
    pub bodies: HashMap<Symbol, &'a Function>,
    /// The static functions that the other file lacks. They have nothing to be compared with, so
    /// they are inlined.
    pub helpers: HashSet<Symbol>,
}

impl<'a> FileVersion<'a> {
    /// `others` are the functions of the other file.
    pub fn new(
        globals: &'a Globals,
        functions: &'a [Function],
        others: &[Function],
    ) -> FileVersion<'a> {
        let bodies: HashMap<Symbol, &Function> =
            functions.iter().map(|it| (it.symbol, it)).collect();
        let shared: HashSet<Symbol> = others.iter().map(|it| it.symbol).collect();
        let is_helper =
            |symbol: &Symbol| !shared.contains(symbol) && !is_exported(&globals.symbols[*symbol]);
        let helpers = bodies.keys().copied().filter(is_helper).collect();
        FileVersion {
            globals,
            bodies,
            helpers,
        }
    }

    /// The function with the helpers that it calls inlined, where they can be.
    pub fn with_helpers(&self, function: &Function) -> Function {
        with_callees(self.globals, function, |symbol| {
            self.bodies
                .get(&symbol)
                .copied()
                .filter(|_| self.helpers.contains(&symbol))
        })
    }

    /// The function with all that it calls in this file inlined, where that can be.
    pub fn with_all_callees(&self, function: &Function) -> Function {
        with_callees(self.globals, function, |symbol| {
            self.bodies.get(&symbol).copied()
        })
    }

    /// The helpers that are called, and that nothing names once they have been inlined. They need
    /// no verdict of their own.
    pub fn fully_inlined(&self, named_by_data: &HashSet<Symbol>) -> HashSet<Symbol> {
        if self.helpers.is_empty() {
            return HashSet::new();
        }
        let named = self
            .bodies
            .values()
            .flat_map(|function| function.named_symbols());
        let mut inlined: HashSet<Symbol> = named
            .filter(|symbol| self.helpers.contains(symbol) && !named_by_data.contains(symbol))
            .collect();
        for function in self
            .bodies
            .values()
            .filter(|it| !self.helpers.contains(&it.symbol))
        {
            for symbol in self.with_helpers(function).named_symbols() {
                inlined.remove(&symbol);
            }
        }
        inlined
    }
}
