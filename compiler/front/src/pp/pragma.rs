//! `#pragma` and `_Pragma`. Those that concern the preprocessor end here; each other becomes one
//! token.

use super::Preprocessor;
use crate::token::{Punct, Token, TokenKind, spell};
use crate::{Name, Span, lexer, literal};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, span: Span, line: &[Token]) {
        let word = |index: usize| {
            line.get(index)
                .map_or(&b""[..], |token| token.spelling(&self.session.names))
        };
        match (word(0), word(1)) {
            (b"once", _) => self.include_only_once(),
            (b"push_macro", _) => {
                if let Some(name) = self.macro_operand(span, &line[1..]) {
                    let current = self.definition(name).cloned();
                    self.pushed_macros.entry(name).or_default().push(current);
                }
            }
            (b"pop_macro", _) => {
                if let Some(name) = self.macro_operand(span, &line[1..])
                    && let Some(saved) = self.pushed_macros.get_mut(&name).and_then(Vec::pop)
                {
                    self.set_definition(name, saved);
                }
            }
            (b"GCC", b"poison") => self.poison(&line[2..]),
            (b"GCC", b"system_header") => {
                if !self.includers.is_empty() {
                    self.current_file.system = true;
                    self.session.sources.relabel(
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
        let text = self.session.names.intern(&spell(line, &self.session.names));
        self.pending.push(Token::new(TokenKind::Pragma, text, span));
    }

    /// C17 6.10.9.
    pub(super) fn pragma_operator(&mut self, operator: Token) {
        let mut next = |kind| Some(self.next_expanded()).filter(|token| token.kind == kind);
        let string = next(TokenKind::Punct(Punct::LParen)).and_then(|_| next(TokenKind::String));
        let Some(string) = string.filter(|_| next(TokenKind::Punct(Punct::RParen)).is_some())
        else {
            return self.error(
                operator.span,
                "'_Pragma' needs a string literal in parentheses",
            );
        };
        let text = unquote(self.session.names.bytes(string.name));
        self.spend_bytes(text.len(), operator.span);
        let line = lexer::tokenize(&text, operator.span, &mut self.session.names);
        self.pragma(operator.span, &line);
    }

    fn pragma_message(&self, operand: &[Token]) -> String {
        let strings = operand
            .iter()
            .filter(|token| token.kind == TokenKind::String);
        let text: Vec<u8> = strings
            .flat_map(|string| unquote(self.session.names.bytes(string.name)))
            .collect();
        String::from_utf8_lossy(&text).into_owned()
    }

    /// `("name")`
    fn macro_operand(&mut self, span: Span, operand: &[Token]) -> Option<Name> {
        if let [open, string, close] = operand
            && open.is(Punct::LParen)
            && string.kind == TokenKind::String
            && close.is(Punct::RParen)
        {
            let names = &mut self.session.names;
            return Some(names.intern(&unquote(names.bytes(string.name))));
        }
        self.error(span, "expected a macro's name as a string in parentheses");
        None
    }

    fn poison(&mut self, words: &[Token]) {
        for word in words {
            if word.kind != TokenKind::Ident {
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
