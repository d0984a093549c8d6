//! Attributes in double brackets (C2x 6.7.12), which gcc 12 takes in every version of C. Unlike a
//! GNU attribute, each applies to exactly what its position says: the declaration that it opens, or
//! the name or type that it follows.

use super::{Parse, Parser, attribute_name};
use crate::ast::{Attribute, Expr, ExprKind};
use crate::token::{Punct, SPACE};
use crate::warning::Topic;

/// Whether the attribute is known without `gnu::`. Each is advice, and is spelt so as a GNU
/// attribute too.
pub fn is_standard_attribute(name: &str) -> bool {
    matches!(
        name,
        "deprecated" | "fallthrough" | "maybe_unused" | "nodiscard"
    )
}

impl Parser<'_> {
    /// No other syntax has `[[`.
    pub(super) fn opens_bracket_attributes(&self, distance: usize) -> bool {
        self.peek(distance).is(Punct::LBracket) && self.peek(distance + 1).is(Punct::LBracket)
    }

    /// How far ahead the first token is that follows any `[[...]]` at `distance`.
    pub(super) fn past_bracket_attributes(&self, mut distance: usize) -> usize {
        while self.opens_bracket_attributes(distance) {
            distance = self.past_group(distance, Punct::LBracket, Punct::RBracket);
        }
        distance
    }

    /// `( [[ attribute? (, attribute?)* ]] )*`
    pub(super) fn bracket_attributes(&mut self) -> Parse<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.opens_bracket_attributes(0) {
            self.seek(self.position + 2);
            let list = self.nested(|this| this.separated(Self::bracket_attribute))?;
            attributes.extend(list.into_iter().flatten());
            self.expect(Punct::RBracket)?;
            self.expect(Punct::RBracket)?;
        }
        Ok(attributes)
    }

    /// `(prefix ::)? name arguments?`, or nothing if it is absent or unknown.
    fn bracket_attribute(&mut self) -> Parse<Option<Attribute>> {
        if !self.at_word() {
            return Ok(None);
        }
        let first = self.token;
        let has_prefix = self.peek(1).is(Punct::Colon)
            && self.peek(2).is(Punct::Colon)
            && !self.peek(2).has(SPACE);
        if has_prefix {
            self.seek(self.position + 3);
            if !self.at_word() {
                return self.expected("an attribute's name");
            }
        }
        let word = attribute_name(self.names.text(first.name));
        if has_prefix && word == "gnu" {
            return self.attribute();
        }
        if !has_prefix && is_standard_attribute(word) {
            return self.standard_attribute();
        }
        self.sink.warning_on(
            Topic::Attributes,
            first.span,
            "this unknown attribute is ignored",
        );
        self.bump();
        if self.at(Punct::LParen) {
            self.seek(self.position + self.past_group(0, Punct::LParen, Punct::RParen));
        }
        Ok(None)
    }

    /// Only `deprecated` and `nodiscard` take an argument, which is a message.
    fn standard_attribute(&mut self) -> Parse<Option<Attribute>> {
        let name = self.attribute_word();
        let mut arguments = Vec::new();
        if self.at(Punct::LParen)
            && matches!(self.names.text(name.name), "deprecated" | "nodiscard")
        {
            let message = self.parenthesised(Self::string_literal)?;
            arguments.push(Expr {
                span: message.span,
                kind: ExprKind::String(message),
            });
        }
        Ok(Some(Attribute { name, arguments }))
    }

    /// Whether a `;` comes next, perhaps after `[[...]]`.
    pub(super) fn at_empty_item(&self) -> bool {
        self.peek(self.past_bracket_attributes(0))
            .is(Punct::Semicolon)
    }

    /// A declaration or a member that is only a `;`.
    pub(super) fn empty_item(&mut self) -> Parse<()> {
        self.ignore_bracket_attributes()?;
        self.semicolon()
    }

    /// For those before a statement, or before nothing, where none has any effect.
    pub(super) fn ignore_bracket_attributes(&mut self) -> Parse<()> {
        for Attribute { name, .. } in self.bracket_attributes()? {
            let message = format!(
                "the attribute '{}' has no effect here",
                self.names.text(name.name)
            );
            self.sink.warning_on(Topic::Attributes, name.span, message);
        }
        Ok(())
    }
}
