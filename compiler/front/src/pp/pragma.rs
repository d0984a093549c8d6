//! `#pragma` and `_Pragma`. Those that concern the preprocessor end here; each other becomes one token.

use super::Preprocessor;
use crate::token::{Kind, Punct, Token, spell};
use crate::{Span, lexer, literal};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, span: Span, line: &[Token]) {
        let word = |index: usize| {
            line.get(index)
                .map_or(&b""[..], |token| token.spelling(&self.context.names))
        };
        match (word(0), word(1)) {
            (b"once", _) => self.include_only_once(),
            (b"push_macro", _) => self.push_or_pop_macro(span, &line[1..], true),
            (b"pop_macro", _) => self.push_or_pop_macro(span, &line[1..], false),
            (b"GCC", b"poison") => self.poison(&line[2..]),
            (b"GCC", b"system_header") => {
                if !self.includers.is_empty() {
                    self.frame.system = true;
                    self.context.sources.relabel(
                        self.lexer.span().position,
                        None,
                        None,
                        Some(true),
                    );
                }
            }
            (b"GCC", b"warning") => self.warning(span, self.pragma_message(&line[2..])),
            (b"GCC", b"error") => self.error(span, self.pragma_message(&line[2..])),
            (b"redefine_extname", _) => {
                let expanded = self.expand_line(line);
                self.pass_on(span, &expanded);
            }
            _ => self.pass_on(span, line),
        }
    }

    fn pass_on(&mut self, span: Span, line: &[Token]) {
        let text = self.context.names.intern(&spell(line, &self.context.names));
        self.pending.push(Token::new(Kind::Pragma, text, span));
    }

    /// C17 6.10.9.
    pub(super) fn pragma_operator(&mut self, operator: Token) {
        let mut next = |kind| Some(self.next_expanded()).filter(|token| token.kind == kind);
        let string = next(Kind::Punct(Punct::LParen)).and_then(|_| next(Kind::String));
        let Some(string) = string.filter(|_| next(Kind::Punct(Punct::RParen)).is_some()) else {
            return self.error(
                operator.span,
                "'_Pragma' needs a string literal in parentheses",
            );
        };
        let text = unquote(self.context.names.bytes(string.name));
        self.spend_bytes(text.len(), operator.span);
        let line = lexer::tokenize(&text, operator.span, &mut self.context.names);
        self.pragma(operator.span, &line);
    }

    fn pragma_message(&self, operand: &[Token]) -> String {
        let strings = operand.iter().filter(|token| token.kind == Kind::String);
        let text: Vec<u8> = strings
            .flat_map(|string| unquote(self.context.names.bytes(string.name)))
            .collect();
        String::from_utf8_lossy(&text).into_owned()
    }

    fn push_or_pop_macro(&mut self, span: Span, operand: &[Token], is_push: bool) {
        let name = match operand {
            [open, string, close]
                if open.is(Punct::LParen)
                    && string.kind == Kind::String
                    && close.is(Punct::RParen) =>
            {
                self.context
                    .names
                    .intern(&unquote(self.context.names.bytes(string.name)))
            }
            _ => return self.error(span, "expected a macro's name as a string in parentheses"),
        };
        let current = self.definition(name).cloned();
        let stack = self.pushed_macros.entry(name).or_default();
        if is_push {
            stack.push(current);
        } else if let Some(saved) = stack.pop() {
            self.set_definition(name, saved);
        }
    }

    fn poison(&mut self, words: &[Token]) {
        for word in words {
            if word.kind != Kind::Ident {
                return self.error(word.span, "only identifiers can be poisoned");
            }
            self.poisoned
                .resize(self.poisoned.len().max(word.name.index() + 1), false);
            self.poisoned[word.name.index()] = true;
        }
    }
}

/// Drops the prefix and the quotes, and undoes `\"` and `\\`.
fn unquote(spelling: &[u8]) -> Vec<u8> {
    let mut rest = literal::split(spelling).1;
    let mut text = Vec::new();
    while let [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] = rest {
        text.push(*byte);
        rest = after;
    }
    text
}
