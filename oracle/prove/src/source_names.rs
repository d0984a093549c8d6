//! What the source called things, which the later passes forget.

use std::fmt::Display;
use vouch_ir::{Declared, Function, Loc};

/// The files, types and parameter names of one function, with which a counterexample is told in the
/// source's terms.
pub struct SourceNames<'a> {
    files: &'a [String],
    pub(crate) declared: &'a Declared,
    params: Vec<Option<String>>,
}

impl<'a> SourceNames<'a> {
    /// Takes the parameters' names from `function`. The files and declarations are its module's.
    pub fn new(
        files: &'a [String],
        declared: &'a Declared,
        function: &Function,
    ) -> SourceNames<'a> {
        let name = |&param| {
            function.vars[param]
                .name
                .map(|name| function.names[name].text.to_string())
        };
        SourceNames {
            files,
            declared,
            params: function.params.iter().map(name).collect(),
        }
    }

    /// The name of the signature's parameter at this index, or one that is made up.
    pub(crate) fn param(&self, index: usize) -> String {
        self.params
            .get(index)
            .cloned()
            .flatten()
            .unwrap_or_else(|| format!("arg{index}"))
    }

    /// The message, after its file and line if it has them.
    pub(crate) fn locate(&self, loc: Loc, message: impl Display) -> String {
        match self.files.get(usize::from(loc.file)) {
            Some(file) if loc.line != 0 => format!("{file}:{}: {message}", loc.line),
            _ => message.to_string(),
        }
    }
}
