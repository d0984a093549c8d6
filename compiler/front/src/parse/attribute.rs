//! GNU attributes.

use super::{Parse, Parser};
use crate::ast::{Attribute, Expr, ExprKind, Ident};
use crate::token::{Keyword, Kind, Punct};

/// `packed`, for either `packed` or `__packed__`.
pub fn attribute_name(spelling: &str) -> &str {
    spelling.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(spelling)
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
            let list = self.parenthesised(|this| this.parenthesised(|this| this.separated(Self::attribute)))?;
            attributes.extend(list.into_iter().flatten());
        }
        Ok(())
    }

    fn attribute(&mut self) -> Parse<Option<Attribute>> {
        if !matches!(self.token.kind, Kind::Ident | Kind::Keyword(_)) {
            return Ok(None);
        }
        let word = self.bump();
        let plain = if word.kind == Kind::Keyword(Keyword::Const) { "const" } else { self.names.text(word.name) };
        let plain = attribute_name(plain).to_owned();
        let name = Ident { name: self.names.intern(plain.as_bytes()), span: word.span };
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
            return Ok(Expr { kind: ExprKind::Ident(word.name), span: word.span });
        }
        self.assignment_expression()
    }

    /// How far ahead the first token is that follows any attributes at `distance`.
    pub(super) fn past_attributes(&self, mut distance: usize) -> usize {
        while self.peek(distance).kind == Kind::Keyword(Keyword::Attribute) {
            let mut depth = 0;
            loop {
                distance += 1;
                let token = self.peek(distance);
                depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
                if depth <= 0 || token.kind == Kind::End {
                    break;
                }
            }
            distance += 1;
        }
        distance
    }
}
