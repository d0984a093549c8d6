//! GNU attributes.

use super::{Parse, Parser};
use crate::ast::{Attribute, Expr, ExprKind, Ident};
use crate::token::{Keyword, Punct, TokenKind};

/// `packed`, for either `packed` or `__packed__`.
pub fn attribute_name(spelling: &str) -> &str {
    spelling
        .strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"))
        .unwrap_or(spelling)
}

impl Parser<'_> {
    pub(super) fn attributes(&mut self) -> Parse<Vec<Attribute>> {
        let mut attributes = Vec::new();
        self.more_attributes(&mut attributes)?;
        Ok(attributes)
    }

    /// `( __attribute__ (( attribute? (, attribute?)* )) )*`
    pub(super) fn more_attributes(&mut self, attributes: &mut Vec<Attribute>) -> Parse<()> {
        while self.eat_keyword(Keyword::Attribute) {
            let list = self
                .parenthesised(|this| this.parenthesised(|this| this.separated(Self::attribute)))?;
            attributes.extend(list.into_iter().flatten());
        }
        Ok(())
    }

    pub(super) fn at_word(&self) -> bool {
        matches!(self.token.kind, TokenKind::Ident | TokenKind::Keyword(_))
    }

    /// An attribute's name, in its plain spelling.
    pub(super) fn attribute_word(&mut self) -> Ident {
        let word = self.bump();
        let plain = if word.kind == TokenKind::Keyword(Keyword::Const) {
            "const"
        } else {
            self.names.text(word.name)
        };
        let plain = attribute_name(plain).to_owned();
        Ident {
            name: self.names.intern(plain.as_bytes()),
            span: word.span,
        }
    }

    pub(super) fn attribute(&mut self) -> Parse<Option<Attribute>> {
        if !self.at_word() {
            return Ok(None);
        }
        let name = self.attribute_word();
        let mut arguments = Vec::new();
        if self.eat(Punct::LParen) && !self.eat(Punct::RParen) {
            arguments = self.separated(Self::attribute_argument)?;
            self.expect(Punct::RParen)?;
        }
        Ok(Some(Attribute { name, arguments }))
    }

    /// A bare word may be any identifier, even a typedef name.
    fn attribute_argument(&mut self) -> Parse<Expr> {
        if self.names_type(self.token) {
            let word = self.bump();
            return Ok(Expr {
                kind: ExprKind::Ident(word.name),
                span: word.span,
            });
        }
        self.assignment_expression()
    }

    /// How far ahead the first token is that follows any attributes at `distance`.
    pub(super) fn past_attributes(&self, mut distance: usize) -> usize {
        while self.peek(distance).kind == TokenKind::Keyword(Keyword::Attribute) {
            distance = self.past_group(distance + 1, Punct::LParen, Punct::RParen);
        }
        distance
    }

    /// How far ahead the first token is that follows the brackets which open at `distance`.
    pub(super) fn past_group(&self, mut distance: usize, open: Punct, close: Punct) -> usize {
        let mut depth = 0;
        loop {
            let token = self.peek(distance);
            distance += 1;
            depth += i32::from(token.is(open)) - i32::from(token.is(close));
            if depth <= 0 || token.kind == TokenKind::End {
                return distance;
            }
        }
    }
}
