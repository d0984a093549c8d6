//! Packs the plain items of long initialiser lists as their tokens arrive, so that a table of
//! millions never exists as a syntax tree, nor even as all of its tokens.
//!
//! Brackets are enough to tell where the items of a list start. A `{` opens a list if it follows
//! `=` or starts an item, and a comma ends an item unless another bracket or a `?` is open. Where
//! that is wrong the program is too, and the parser has failed before it meets a packed token.

use crate::Name;
use crate::ast::PackedItems;
use crate::token::{Punct, Token, TokenKind};

/// Items are packed once they have this many tokens between them, so short lists stay as they are.
const BATCH_TOKENS: usize = 64;
/// Lists deeper than this are left to the parser, which limits nesting.
const MAX_DEPTH: usize = 16;

/// Something that has been opened and not closed.
enum Open {
    List {
        /// The first token of the items that have not been considered yet.
        batch: usize,
        /// Whether any of its items are packed.
        is_packed: bool,
    },
    Question,
    Bracket,
}

#[derive(Default)]
pub struct Packer {
    open: Vec<Open>,
    /// What each [`TokenKind::Packed`] stands for.
    pub packed: Vec<PackedItems>,
}

impl Packer {
    /// Takes note of the token that is to follow `tokens`, and may pack the last of those.
    #[inline]
    pub fn prepare_for(&mut self, next: Token, tokens: &mut Vec<Token>) {
        let TokenKind::Punct(punct) = next.kind else {
            return;
        };
        match (punct, self.open.last()) {
            (Punct::LBrace, _) if self.opens_list(tokens) => self.open.push(Open::List {
                batch: tokens.len() + 1,
                is_packed: false,
            }),
            (Punct::LBrace | Punct::LParen | Punct::LBracket, _) => self.open.push(Open::Bracket),
            (Punct::Question, _) => self.open.push(Open::Question),
            (Punct::Comma, Some(&Open::List { batch, .. }))
                if tokens.len() - batch >= BATCH_TOKENS =>
            {
                self.end_batch(next, tokens)
            }
            (Punct::RBrace, Some(&Open::List { is_packed, .. })) => {
                if is_packed {
                    self.end_batch(next, tokens);
                }
                self.open.pop();
            }
            (Punct::RBrace | Punct::RParen | Punct::RBracket, _)
            | (Punct::Colon, Some(Open::Question)) => _ = self.open.pop(),
            _ => {}
        }
    }

    fn opens_list(&self, tokens: &[Token]) -> bool {
        let is_in_list = matches!(self.open.last(), Some(Open::List { .. }));
        let follows = |punct| tokens.last().is_some_and(|last| last.is(punct));
        let starts_item = is_in_list && (follows(Punct::LBrace) || follows(Punct::Comma));
        self.open.len() < MAX_DEPTH && (follows(Punct::Eq) || starts_item)
    }

    /// Replaces the innermost list's batch by one token if all of it is plain, and starts another.
    fn end_batch(&mut self, next: Token, tokens: &mut Vec<Token>) {
        let Some(Open::List { batch, is_packed }) = self.open.last_mut() else {
            return;
        };
        if let Some(items) = PackedItems::new(&tokens[*batch..], next) {
            let index = Name(self.packed.len() as u32);
            let span = tokens[*batch].span;
            tokens.truncate(*batch);
            tokens.push(Token::new(TokenKind::Packed, index, span));
            self.packed.push(items);
            *is_packed = true;
        }
        *batch = tokens.len() + 1;
    }
}
