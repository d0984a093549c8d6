//! What the source called things, which the later passes forget.

use std::fmt::Display;
use vouch_ir::{Function, Loc};

pub(crate) struct Origin<'a> {
    files: &'a [String],
    params: Vec<Option<String>>,
}

impl<'a> Origin<'a> {
    pub fn new(files: &'a [String], function: &Function) -> Origin<'a> {
        let name = |&param| function.vars[param].name.map(|name| function.names[name].text.to_string());
        Origin { files, params: function.params.iter().map(name).collect() }
    }

    /// `name = `, if the parameter has one.
    pub fn param_label(&self, index: usize) -> String {
        self.params.get(index).and_then(Option::as_ref).map_or(String::new(), |name| format!("{name} = "))
    }

    /// The message, after its place if it has one.
    pub fn locate(&self, loc: Loc, message: impl Display) -> String {
        match self.files.get(usize::from(loc.file)) {
            Some(file) if loc.line != 0 => format!("{file}:{}: {message}", loc.line),
            _ => message.to_string(),
        }
    }
}
