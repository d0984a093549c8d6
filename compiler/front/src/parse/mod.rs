//! Tokens to a syntax tree, by recursive descent. Each function is named after its rule in the
//! grammar (C17 A.2), and binary operators are parsed by precedence climbing.
//!
//! C cannot be parsed without knowing which identifiers are typedef names, so the parser keeps
//! scopes of its own that record just that.
//!
//! A rule that fails has reported why. Lists of declarations, members and statements then skip the
//! faulty item and go on, so one run reports several errors.

mod attribute;
mod bracket_attribute;
mod declaration;
mod declarator;
mod expression;
mod input;
mod packer;
mod pragma;
mod specifier;
mod statement;
#[cfg(test)]
mod tests;

pub use attribute::attribute_name;
pub use bracket_attribute::is_standard_attribute;
pub use input::{LongLists, TokenStream};

use crate::ast::{self, Ident, StringLiteral};
use crate::token::{Keyword, LINE_START, Punct, Token, TokenKind};
use crate::{Name, Names, Session, Sink, Span, Standard, limits};

/// An error has been reported.
struct Failed;

type Parse<T> = Result<T, Failed>;

struct Parser<'a> {
    /// The last is [`TokenKind::End`].
    tokens: &'a [Token],
    pragmas: &'a [ast::Pragma],
    packed: &'a [ast::PackedItems],
    position: usize,
    /// The token at `position`.
    token: Token,
    standard: Standard,
    names: &'a mut Names,
    sink: &'a mut Sink,
    /// By name, in the current scope.
    is_typedef: Vec<bool>,
    /// What to put back in `is_typedef` as scopes end.
    shadowed: Vec<(Name, bool)>,
    /// The typedef names that the current external item's parameter lists declare anew, each with
    /// the span of its list.
    hidden_by_parameters: Vec<(Span, Name)>,
    depth: u32,
    /// The most operators on one path through the operands that the current chain has so far.
    height: u32,
    /// No more errors are wanted, and the position is at the end.
    gave_up: bool,
}

pub fn translation_unit(
    input: &TokenStream,
    standard: Standard,
    session: &mut Session,
) -> ast::TranslationUnit {
    let builtin_typedefs = ast::BUILTIN_TYPEDEFS.map(|name| session.names.intern(name.as_bytes()));
    let mut parser = Parser {
        tokens: &input.tokens,
        pragmas: &input.pragmas,
        packed: &input.packed,
        position: 0,
        token: input.tokens[0],
        standard,
        is_typedef: vec![false; session.names.count()],
        names: &mut session.names,
        sink: &mut session.sink,
        shadowed: Vec::new(),
        hidden_by_parameters: Vec::new(),
        depth: 0,
        height: 0,
        gave_up: false,
    };
    builtin_typedefs
        .into_iter()
        .for_each(|name| parser.declare_typedef(name));
    let mut items = Vec::new();
    while parser.token.kind != TokenKind::End {
        if parser.at_empty_item() {
            parser.recovering(Parser::empty_item);
        } else {
            items.extend(parser.recovering(Parser::external_item));
        }
    }
    ast::TranslationUnit { items }
}

impl Parser<'_> {
    fn seek(&mut self, position: usize) {
        self.position = position.min(self.tokens.len() - 1);
        self.token = self.tokens[self.position];
    }

    fn bump(&mut self) -> Token {
        let token = self.token;
        self.seek(self.position + 1);
        token
    }

    fn peek(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn at(&self, punct: Punct) -> bool {
        self.token.is(punct)
    }

    fn at_keyword(&self, keyword: Keyword) -> bool {
        self.token.kind == TokenKind::Keyword(keyword)
    }

    fn eat(&mut self, punct: Punct) -> bool {
        self.at(punct) && self.bump().is(punct)
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.at_keyword(keyword) && self.bump().kind == TokenKind::Keyword(keyword)
    }

    fn expect(&mut self, punct: Punct) -> Parse<Span> {
        if self.at(punct) {
            Ok(self.bump().span)
        } else {
            self.expected(&format!("'{}'", punct.spelling()))
        }
    }

    /// One that is missing at the end of a line is reported there, and parsing goes on as if it
    /// were present.
    fn semicolon(&mut self) -> Parse<()> {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        if !self.token.has(LINE_START) && !self.at(Punct::RBrace) {
            return self.expected("';'");
        }
        let last = self.tokens[self.position.saturating_sub(1)];
        self.error(
            last.span,
            format!("expected ';' after {}", last.describe(self.names)),
        );
        Ok(())
    }

    fn optional_identifier(&mut self) -> Option<Ident> {
        (self.token.kind == TokenKind::Ident)
            .then(|| self.bump())
            .map(|token| Ident {
                name: token.name,
                span: token.span,
            })
    }

    fn identifier(&mut self) -> Parse<Ident> {
        self.optional_identifier()
            .map_or_else(|| self.expected("an identifier"), Ok)
    }

    fn string_literal(&mut self) -> Parse<StringLiteral> {
        let mut literal = StringLiteral {
            pieces: Vec::with_capacity(1),
            span: self.token.span,
        };
        while self.token.kind == TokenKind::String {
            literal.pieces.push(self.bump().name);
        }
        if literal.pieces.is_empty() {
            self.expected("a string literal")
        } else {
            Ok(literal)
        }
    }

    fn pragma(&mut self) -> ast::Pragma {
        self.pragmas[self.bump().name.index()].clone()
    }

    fn parenthesised<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.expect(Punct::LParen)?;
        let inside = self.nested(rule)?;
        self.expect(Punct::RParen)?;
        Ok(inside)
    }

    /// One or more, with commas between them.
    fn separated<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(Punct::Comma) {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.gave_up {
            self.sink.error(span, message);
        }
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Parse<T> {
        self.error(span, message);
        Err(Failed)
    }

    #[cold]
    fn expected<T>(&mut self, wanted: &str) -> Parse<T> {
        let message = format!(
            "expected {wanted} before {}",
            self.token.describe(self.names)
        );
        if self.token.kind == TokenKind::End {
            return self.give_up(self.tokens[self.position.saturating_sub(1)].span, message);
        }
        self.fail(self.token.span, message)
    }

    #[cold]
    fn give_up<T>(&mut self, span: Span, message: String) -> Parse<T> {
        self.error(span, message);
        self.gave_up = true;
        self.seek(usize::MAX);
        Err(Failed)
    }

    /// Every cycle of rules passes through here.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth == limits::NESTING {
            return self.too_deep();
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_deep<T>(&mut self) -> Parse<T> {
        self.give_up(
            self.token.span,
            format!("this is nested more than {} deep", limits::NESTING),
        )
    }

    /// Runs a rule for one item of a list. If it fails, skips to the next item.
    fn recovering<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Option<T> {
        let start = self.position;
        let item = rule(self).ok();
        if self.sink.is_full() || self.gave_up {
            self.gave_up = true;
            self.seek(usize::MAX);
        } else if item.is_none() {
            self.seek(self.end_of_item(start).max(start + 1));
        }
        item
    }

    /// Just past the first `;` or block that ends the item at `start` and lies beyond the error.
    fn end_of_item(&self, start: usize) -> usize {
        const ELSE: TokenKind = TokenKind::Keyword(Keyword::Else);
        let mut semicolons_to_pass = if self.tokens[start].kind == TokenKind::Keyword(Keyword::For)
        {
            2
        } else {
            0
        };
        let mut braces = 0usize;
        let mut is_body = false;
        for (index, token) in self.tokens.iter().enumerate().skip(start) {
            let ends = match token.kind {
                TokenKind::Punct(Punct::LBrace) => {
                    if braces == 0 {
                        is_body = index == start
                            || matches!(
                                self.tokens[index - 1].kind,
                                TokenKind::Punct(Punct::RParen) | ELSE
                            );
                    }
                    braces += 1;
                    false
                }
                TokenKind::Punct(Punct::RBrace) if braces == 0 => return index,
                TokenKind::Punct(Punct::RBrace) => {
                    braces -= 1;
                    braces == 0 && is_body
                }
                TokenKind::Punct(Punct::Semicolon) if braces == 0 => {
                    semicolons_to_pass -= 1;
                    semicolons_to_pass < 0
                }
                _ => false,
            };
            if ends
                && index >= self.position
                && !matches!(
                    self.tokens[index + 1].kind,
                    TokenKind::Punct(Punct::RParen) | ELSE
                )
            {
                return index + 1;
            }
        }
        self.tokens.len()
    }

    fn names_type(&self, token: Token) -> bool {
        token.kind == TokenKind::Ident && self.is_typedef[token.name.index()]
    }

    fn declare_typedef(&mut self, name: Name) {
        self.declare(name, true);
    }

    /// Declares an object, a function or an enumerator, which hides any typedef of that name.
    fn declare_ordinary(&mut self, name: Name) {
        self.declare(name, false);
    }

    fn declare(&mut self, name: Name, is_typedef: bool) {
        if std::mem::replace(&mut self.is_typedef[name.index()], is_typedef) != is_typedef {
            self.shadowed.push((name, !is_typedef));
        }
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let outer = self.shadowed.len();
        let result = rule(self);
        for (name, was_typedef) in self.shadowed.drain(outer..).rev() {
            self.is_typedef[name.index()] = was_typedef;
        }
        result
    }
}
