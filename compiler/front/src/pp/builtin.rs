//! Macros whose value is computed: `__LINE__`, `__has_include` and their kin.

use super::{Definition, Preprocessor};
use crate::parse::{attribute_name, is_standard_attribute};
use crate::token::{KEYWORDS, Kind, LINE_START, Punct, SPACE, Token};
use chrono::DateTime;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Line,
    File,
    FileName,
    BaseFile,
    IncludeLevel,
    Counter,
    /// The time of translation, in this format.
    Clock(&'static str),
    Has(Query),
    /// It is defined, but is obeyed only once all else is expanded.
    Pragma,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Query {
    Include,
    IncludeNext,
    Attribute,
    /// One in `[[...]]`.
    StandardAttribute,
    Builtin,
}

const BUILTINS: [(&str, Builtin); 16] = [
    ("__LINE__", Builtin::Line),
    ("__FILE__", Builtin::File),
    ("__FILE_NAME__", Builtin::FileName),
    ("__BASE_FILE__", Builtin::BaseFile),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("__COUNTER__", Builtin::Counter),
    ("__DATE__", Builtin::Clock("%b %e %Y")),
    ("__TIME__", Builtin::Clock("%H:%M:%S")),
    ("__TIMESTAMP__", Builtin::Clock("%a %b %e %H:%M:%S %Y")),
    ("__has_include", Builtin::Has(Query::Include)),
    ("__has_include_next", Builtin::Has(Query::IncludeNext)),
    ("__has_attribute", Builtin::Has(Query::Attribute)),
    ("__has_c_attribute", Builtin::Has(Query::StandardAttribute)),
    (
        "__has_cpp_attribute",
        Builtin::Has(Query::StandardAttribute),
    ),
    ("__has_builtin", Builtin::Has(Query::Builtin)),
    ("_Pragma", Builtin::Pragma),
];

impl Preprocessor<'_> {
    pub(super) fn define_builtins(&mut self) {
        for (name, builtin) in BUILTINS {
            let name = self.context.names.intern(name.as_bytes());
            self.set_definition(name, Some(Definition::Builtin(builtin)));
        }
    }

    pub(super) fn expand_builtin(&mut self, builtin: Builtin, name: Token) -> bool {
        let sources = &self.context.sources;
        let (file, line) = sources
            .place(sources.root(name.span))
            .map_or((0, 0), |place| (place.file, place.line));
        let file = &sources.files()[file as usize];
        let (kind, text) = match builtin {
            Builtin::Pragma => return false,
            Builtin::Line => (Kind::Number, line.to_string()),
            Builtin::File => (Kind::String, quote(&self.options.macro_file_name(file))),
            Builtin::FileName => (Kind::String, quote(file.rsplit('/').next().unwrap_or(file))),
            Builtin::BaseFile => (
                Kind::String,
                quote(&self.options.macro_file_name(&sources.files()[0])),
            ),
            Builtin::IncludeLevel => (Kind::Number, self.includers.len().to_string()),
            Builtin::Counter => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
            Builtin::Clock(format) => {
                let time =
                    DateTime::from_timestamp(self.options.timestamp as i64, 0).unwrap_or_default();
                (Kind::String, quote(&time.format(format).to_string()))
            }
            Builtin::Has(query) => (Kind::Number, u8::from(self.answer(query, name)).to_string()),
        };
        self.spend_bytes(text.len(), name.span);
        if !self.stopped {
            let value = self.context.names.intern(text.as_bytes());
            self.pending.push(Token {
                kind,
                name: value,
                flags: name.flags & (SPACE | LINE_START),
                span: name.span,
            });
        }
        true
    }

    fn answer(&mut self, query: Query, name: Token) -> bool {
        let answer =
            self.query_operand(name)
                .and_then(|operand| match (query, operand.as_slice()) {
                    (Query::Include | Query::IncludeNext, tokens) => {
                        let header = self.header_name(tokens)?;
                        Some(self.has_header(&header, query == Query::IncludeNext))
                    }
                    (Query::Builtin, [word]) if word.kind == Kind::Ident => {
                        Some(has_builtin(self.context.names.text(word.name)))
                    }
                    (Query::Attribute | Query::StandardAttribute, [scope @ .., word])
                        if word.kind == Kind::Ident =>
                    {
                        let plain =
                            |token: &Token| attribute_name(self.context.names.text(token.name));
                        Some(match scope {
                            [] if query == Query::StandardAttribute => {
                                is_standard_attribute(plain(word))
                            }
                            _ => {
                                scope.first().is_none_or(|scope| plain(scope) == "gnu")
                                    && crate::sema::has_attribute(plain(word))
                            }
                        })
                    }
                    _ => None,
                });
        if answer.is_none() {
            self.error(
                name.span,
                format!("{} needs a name in parentheses", self.describe(name)),
            );
        }
        answer == Some(true)
    }

    /// What is between the parentheses. Macros are expanded, except inside a `<name>` that is written out.
    fn query_operand(&mut self, name: Token) -> Option<Vec<Token>> {
        if !self.next_unexpanded().is(Punct::LParen) {
            return None;
        }
        let mut tokens = Vec::new();
        let mut depth = 0;
        loop {
            let token = self.next_unexpanded();
            match token.kind {
                Kind::End => return None,
                Kind::Punct(Punct::RParen) if depth == 0 => break,
                Kind::Punct(Punct::RParen) => depth -= 1,
                Kind::Punct(Punct::LParen) => depth += 1,
                _ => {}
            }
            tokens.push(token);
        }
        if tokens.first()?.is(Punct::Lt) {
            return Some(tokens);
        }
        self.spend_tokens(tokens.len(), name.span);
        let written = 0..tokens.len();
        let expanded = self.expand_argument(&mut tokens, written);
        Some(tokens[expanded].to_vec())
    }
}

fn has_builtin(name: &str) -> bool {
    let is_syntax =
        name.starts_with("__builtin_") && KEYWORDS.iter().any(|&(keyword, _)| keyword == name);
    is_syntax || crate::sema::has_builtin(name)
}

/// A string literal that holds this text.
pub fn quote(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
            .replace('\r', "\\r")
    )
}
