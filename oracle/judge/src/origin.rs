//! What the source called things, which the later passes forget.

use std::fmt::Display;
use vouch_ir::{Declared, Function, Loc};

pub(crate) struct Origin<'a> {
    files: &'a [String],
    pub declared: &'a Declared,
    params: Vec<Option<String>>,
}

impl<'a> Origin<'a> {
    pub fn new(files: &'a [String], declared: &'a Declared, function: &Function) -> Origin<'a> {
        let name = |&param| {
            function.vars[param]
                .name
                .map(|name| function.names[name].text.to_string())
        };
        Origin {
            files,
            declared,
            params: function.params.iter().map(name).collect(),
        }
    }

    /// The name of a parameter of the signature.
    pub fn param(&self, index: usize) -> String {
        self.params
            .get(index)
            .cloned()
            .flatten()
            .unwrap_or_else(|| format!("arg{index}"))
    }

    /// The message, after its place if it has one.
    pub fn locate(&self, loc: Loc, message: impl Display) -> String {
        match self.files.get(usize::from(loc.file)) {
            Some(file) if loc.line != 0 => format!("{file}:{}: {message}", loc.line),
            _ => message.to_string(),
        }
    }
}
