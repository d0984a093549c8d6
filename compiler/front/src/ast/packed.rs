//! Plain items of an initialiser list, kept as tokens until they are needed.
//!
//! ```text
//! plain-item: (+ | -)? (number | character) | { (plain-item ,)* plain-item? }
//! ```

use super::{Expr, ExprKind, Initializer, InitializerItem, InitializerList, UnaryOp};
use crate::token::{Punct, Token, TokenKind};
use std::sync::Arc;

/// More tokens than this are not packed together, which bounds how deep their braces nest.
const MAX_TOKENS: usize = 512;

/// One or more plain items in a row, as their tokens without the commas.
#[derive(Clone, Debug)]
pub(crate) struct PackedItems(Arc<[Token]>);

impl PackedItems {
    /// Nothing, unless the tokens are plain items with commas between them, which the `next` comma
    /// or brace may follow. Their braces must match.
    pub fn new(tokens: &[Token], next: Token) -> Option<PackedItems> {
        let first = *tokens.first()?;
        let last = *tokens.last()?;
        let is_plain = tokens.len() <= MAX_TOKENS
            && starts_item(first)
            && may_follow(last, next)
            && tokens.windows(2).all(|pair| may_follow(pair[0], pair[1]));
        let kept = tokens.iter().filter(|token| !token.is(Punct::Comma));
        is_plain.then(|| PackedItems(kept.copied().collect()))
    }

    /// The items, as the parser would have made them.
    pub fn unpack(&self) -> Vec<InitializerItem> {
        items(&mut self.0.iter().copied())
    }
}

fn literal(token: Token) -> Option<ExprKind> {
    match token.kind {
        TokenKind::Number => Some(ExprKind::Number(token.name)),
        TokenKind::Char => Some(ExprKind::Char(token.name)),
        _ => None,
    }
}

fn is_literal(token: Token) -> bool {
    matches!(token.kind, TokenKind::Number | TokenKind::Char)
}

fn sign(token: Token) -> Option<UnaryOp> {
    match token.kind {
        TokenKind::Punct(Punct::Plus) => Some(UnaryOp::Plus),
        TokenKind::Punct(Punct::Minus) => Some(UnaryOp::Minus),
        _ => None,
    }
}

fn starts_item(token: Token) -> bool {
    is_literal(token) || sign(token).is_some() || token.is(Punct::LBrace)
}

fn ends_item(token: Token) -> bool {
    is_literal(token) || token.is(Punct::RBrace)
}

fn may_follow(token: Token, next: Token) -> bool {
    if ends_item(token) {
        next.is(Punct::Comma) || next.is(Punct::RBrace)
    } else if token.is(Punct::Comma) || token.is(Punct::LBrace) {
        starts_item(next) || next.is(Punct::RBrace)
    } else {
        sign(token).is_some() && is_literal(next)
    }
}

/// Those up to a closing brace, which is consumed, or up to the end.
fn items(tokens: &mut impl Iterator<Item = Token>) -> Vec<InitializerItem> {
    let mut list = Vec::new();
    while let Some(first) = tokens.next().filter(|token| !token.is(Punct::RBrace)) {
        let value = if first.is(Punct::LBrace) {
            Initializer::List(InitializerList {
                items: items(tokens),
                packed: Vec::new(),
                span: first.span,
            })
        } else {
            Initializer::Expr(constant(first, tokens))
        };
        list.push(InitializerItem {
            designators: Vec::new(),
            value,
        });
    }
    list
}

fn constant(first: Token, rest: &mut impl Iterator<Item = Token>) -> Expr {
    let kind = literal(first).or_else(|| {
        let operand = constant(rest.next()?, rest);
        Some(ExprKind::Unary(sign(first)?, Box::new(operand)))
    });
    Expr {
        kind: kind.expect("only plain items are packed"),
        span: first.span,
    }
}
