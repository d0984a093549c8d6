//! Macros whose value is computed: `__LINE__`, `__has_include` and the like.

use super::headers::Search;
use super::{MacroDefinition, Preprocessor};
use crate::parse::{attribute_name, is_standard_attribute};
use crate::token::{KEYWORDS, LINE_START, Punct, SPACE, Token, TokenKind};
use chrono::DateTime;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuiltinMacro {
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

const BUILTINS: [(&str, BuiltinMacro); 16] = [
    ("__LINE__", BuiltinMacro::Line),
    ("__FILE__", BuiltinMacro::File),
    ("__FILE_NAME__", BuiltinMacro::FileName),
    ("__BASE_FILE__", BuiltinMacro::BaseFile),
    ("__INCLUDE_LEVEL__", BuiltinMacro::IncludeLevel),
    ("__COUNTER__", BuiltinMacro::Counter),
    ("__DATE__", BuiltinMacro::Clock("%b %e %Y")),
    ("__TIME__", BuiltinMacro::Clock("%H:%M:%S")),
    ("__TIMESTAMP__", BuiltinMacro::Clock("%a %b %e %H:%M:%S %Y")),
    ("__has_include", BuiltinMacro::Has(Query::Include)),
    ("__has_include_next", BuiltinMacro::Has(Query::IncludeNext)),
    ("__has_attribute", BuiltinMacro::Has(Query::Attribute)),
    (
        "__has_c_attribute",
        BuiltinMacro::Has(Query::StandardAttribute),
    ),
    (
        "__has_cpp_attribute",
        BuiltinMacro::Has(Query::StandardAttribute),
    ),
    ("__has_builtin", BuiltinMacro::Has(Query::Builtin)),
    ("_Pragma", BuiltinMacro::Pragma),
];

impl Preprocessor<'_> {
    pub(super) fn define_builtins(&mut self) {
        for (name, builtin) in BUILTINS {
            let name = self.session.names.intern(name.as_bytes());
            self.set_definition(name, Some(MacroDefinition::Builtin(builtin)));
        }
    }

    pub(super) fn expand_builtin(&mut self, builtin: BuiltinMacro, name: Token) -> bool {
        let sources = &self.session.sources;
        let (file, line) = sources
            .presumed(sources.root(name.span))
            .map_or((0, 0), |presumed| (presumed.file, presumed.line));
        let file = &sources.files()[file as usize];
        let (kind, text) = match builtin {
            BuiltinMacro::Pragma => return false,
            BuiltinMacro::Line => (TokenKind::Number, line.to_string()),
            BuiltinMacro::File => (
                TokenKind::String,
                quote(&self.options.macro_file_name(file)),
            ),
            BuiltinMacro::FileName => (
                TokenKind::String,
                quote(file.rsplit('/').next().unwrap_or(file)),
            ),
            BuiltinMacro::BaseFile => (
                TokenKind::String,
                quote(&self.options.macro_file_name(&sources.files()[0])),
            ),
            BuiltinMacro::IncludeLevel => (TokenKind::Number, self.includers.len().to_string()),
            BuiltinMacro::Counter => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            BuiltinMacro::Clock(format) => {
                let time =
                    DateTime::from_timestamp(self.options.timestamp as i64, 0).unwrap_or_default();
                (TokenKind::String, quote(&time.format(format).to_string()))
            }
            BuiltinMacro::Has(query) => (
                TokenKind::Number,
                u8::from(self.answer(query, name)).to_string(),
            ),
        };
        self.spend_bytes(text.len(), name.span);
        if !self.stopped {
            let value = self.session.names.intern(text.as_bytes());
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
        let operand = self.query_operand(name);
        let answer = operand.and_then(|operand| self.evaluate_query(query, &operand));
        if answer.is_none() {
            self.error(
                name.span,
                format!("{} needs a name in parentheses", self.describe(name)),
            );
        }
        answer == Some(true)
    }

    /// Nothing, if the operand is malformed.
    fn evaluate_query(&mut self, query: Query, operand: &[Token]) -> Option<bool> {
        let names = &self.session.names;
        let plain = |token: &Token| attribute_name(names.text(token.name));
        match (query, operand) {
            (Query::Include, _) => {
                Some(self.has_header(&self.header_name(operand)?, Search::Whole))
            }
            (Query::IncludeNext, _) => {
                Some(self.has_header(&self.header_name(operand)?, Search::Next))
            }
            (_, [.., word]) if word.kind != TokenKind::Ident => None,
            (Query::Builtin, [word]) => Some(has_builtin(names.text(word.name))),
            (Query::StandardAttribute, [word]) => Some(is_standard_attribute(plain(word))),
            (Query::Attribute | Query::StandardAttribute, [scope @ .., word]) => {
                let is_gnu = scope.first().is_none_or(|scope| plain(scope) == "gnu");
                Some(is_gnu && crate::sema::has_attribute(plain(word)))
            }
            _ => None,
        }
    }

    /// What is between the parentheses. Macros are expanded, except inside a `<name>` that is
    /// written out.
    fn query_operand(&mut self, name: Token) -> Option<Vec<Token>> {
        if !self.next_unexpanded().is(Punct::LParen) {
            return None;
        }
        let mut tokens = Vec::new();
        let mut depth = 0;
        loop {
            let token = self.next_unexpanded();
            match token.kind {
                TokenKind::End => return None,
                TokenKind::Punct(Punct::RParen) if depth == 0 => break,
                TokenKind::Punct(Punct::RParen) => depth -= 1,
                TokenKind::Punct(Punct::LParen) => depth += 1,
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
