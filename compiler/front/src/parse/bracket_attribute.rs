//! Attributes in double brackets, which gcc 12 takes in every version of C. No other syntax has `[[`, so they are
//! respelt as `__attribute__((...))` before parsing.

use super::attribute_name;
use crate::pp::Context;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::warning::Topic;

/// Whether the attribute is known without `gnu::`. Each is advice, and is spelt so as a GNU attribute too.
pub fn is_standard_attribute(name: &str) -> bool {
    matches!(name, "deprecated" | "fallthrough" | "maybe_unused" | "nodiscard")
}

/// Respells the list that opens at `start` and ends `tokens`.
pub fn respell(tokens: &mut Vec<Token>, start: usize, context: &mut Context) {
    let written = tokens.split_off(start);
    let (span, inside) = (written[0].span, &written[2..written.len() - 2]);
    let punct = |punct| Token::marker(Kind::Punct(punct), span);
    let keyword = Token::new(Kind::Keyword(Keyword::Attribute), context.names.intern(b"__attribute__"), span);
    tokens.extend([Token { flags: written[0].flags, ..keyword }, punct(Punct::LParen), punct(Punct::LParen)]);
    let mut depth = 0;
    let separates = |token: &Token| {
        depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
        depth == 0 && token.is(Punct::Comma)
    };
    for item in inside.split(separates) {
        let word = |token: &Token| attribute_name(context.names.text(token.name));
        match item {
            [scope, first, second, rest @ ..]
                if first.is(Punct::Colon) && second.is(Punct::Colon) && word(scope) == "gnu" =>
            {
                tokens.extend(rest);
            }
            [name, ..] if name.kind == Kind::Ident && is_standard_attribute(word(name)) => tokens.extend(item),
            [name, ..] if matches!(name.kind, Kind::Ident | Kind::Keyword(_)) => {
                context.sink.warning_on(Topic::Attributes, name.span, "this unknown attribute is ignored");
            }
            _ => tokens.extend(item),
        }
        tokens.push(punct(Punct::Comma));
    }
    tokens.extend([punct(Punct::RParen); 2]);
}
