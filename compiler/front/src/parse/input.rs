//! Preprocessing tokens to the parser's tokens (translation phase 7).

use super::packer::Packer;
use super::pragma;
use crate::ast::{PackedItems, Pragma};
use crate::pp::Preprocessor;
use crate::token::{KEYWORDS, Keyword, Token, TokenKind};
use crate::{Name, Names, Options, Session, Standard};

/// How the plain items of long initialiser lists are kept.
#[derive(Clone, Copy, PartialEq)]
pub enum LongLists {
    Packed,
    /// As any other items, for a tree that is to be edited.
    Unpacked,
}

pub struct TokenStream {
    pub(super) tokens: Vec<Token>,
    pub(super) pragmas: Vec<Pragma>,
    pub(super) packed: Vec<PackedItems>,
}

impl TokenStream {
    /// Nothing, if preprocessing stopped early.
    pub fn read(
        mut preprocessor: Preprocessor,
        options: &Options,
        lists: LongLists,
    ) -> Option<TokenStream> {
        let keywords = keyword_table(options, &mut preprocessor.session.names);
        let mut input = TokenStream {
            tokens: Vec::new(),
            pragmas: Vec::new(),
            packed: Vec::new(),
        };
        let mut packer = Packer::default();
        loop {
            let mut token = preprocessor.next();
            match token.kind {
                TokenKind::Ident => {
                    if let Some(&Some(keyword)) = keywords.get(token.name.index()) {
                        token.kind = TokenKind::Keyword(keyword);
                    }
                }
                TokenKind::Pragma => {
                    let Some(pragma) = pragma::interpret(token, preprocessor.session) else {
                        continue;
                    };
                    token.name = Name(input.pragmas.len() as u32);
                    input.pragmas.push(pragma);
                }
                TokenKind::Other => {
                    report_stray(token, preprocessor.session);
                    if preprocessor.session.sink.is_full() {
                        return None;
                    }
                    continue;
                }
                TokenKind::End => {
                    input.tokens.push(token);
                    input.packed = packer.packed;
                    return (!preprocessor.has_stopped()).then_some(input);
                }
                _ if lists == LongLists::Packed => packer.prepare_for(token, &mut input.tokens),
                _ => {}
            }
            input.tokens.push(token);
        }
    }
}

fn keyword_table(options: &Options, names: &mut Names) -> Vec<Option<Keyword>> {
    let mut table = Vec::new();
    for &(spelling, keyword) in KEYWORDS {
        let is_reserved = match spelling {
            "asm" | "typeof" => !options.strict,
            "inline" => !options.strict || options.standard >= Standard::C99,
            "restrict" => options.standard >= Standard::C99,
            _ => true,
        };
        let index = names.intern(spelling.as_bytes()).index();
        table.resize(table.len().max(index + 1), None);
        table[index] = is_reserved.then_some(keyword);
    }
    table
}

fn report_stray(token: Token, session: &mut Session) {
    let spelling = token.spelling(&session.names);
    let message = match (
        spelling.iter().find(|byte| b"\"'".contains(byte)),
        str::from_utf8(spelling),
    ) {
        (Some(&quote), _) => format!("missing terminating {} character", char::from(quote)),
        (None, Ok(text)) if !text.is_ascii() => {
            format!("stray '{text}' ({}) in the program", text.escape_unicode())
        }
        (None, Ok("\\")) => "stray '\\' in the program".to_owned(),
        (None, _) => format!("stray '{}' in the program", spelling.escape_ascii()),
    };
    session.sink.error(token.span, message);
}
