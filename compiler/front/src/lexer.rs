//! Bytes to preprocessing tokens (C17 6.4). The text is already spliced and ends in a newline,
//! which stops every scan.

use crate::literal::universal_character;
use crate::source::{Dialect, Text};
use crate::token::{DIGRAPH, LINE_START, Punct, SPACE, Token, TokenKind};
use crate::{Name, Names, Sink, Span};
use std::sync::Arc;

#[derive(Clone)]
pub struct Lexer {
    text: Arc<Text>,
    /// The position of the first byte.
    base: u32,
    offset: usize,
    /// For the next token.
    flags: u8,
    /// Where a comment starts that never ends.
    open_comment: Option<usize>,
}

impl Lexer {
    pub fn new(text: Arc<Text>, base: u32) -> Lexer {
        Lexer {
            text,
            base,
            offset: 0,
            flags: LINE_START,
            open_comment: None,
        }
    }

    pub fn span(&self) -> Span {
        Span::at(self.base + self.offset as u32)
    }

    #[inline]
    pub fn next(&mut self, names: &mut Names) -> Token {
        self.skip_blank_lines();
        self.token(names)
    }

    /// Stops before the newline, with [`TokenKind::End`].
    pub fn next_in_line(&mut self, names: &mut Names) -> Token {
        self.skip_blanks();
        self.token(names)
    }

    /// The first byte of the next token, on this line or a later one.
    pub fn peek(&mut self) -> Option<u8> {
        self.skip_blank_lines();
        self.text.bytes.get(self.offset).copied()
    }

    /// Reads `<name>` or `"name"`, in which nothing is an escape or a comment. True if it is the
    /// first.
    pub fn header_name(&mut self) -> Option<(Vec<u8>, bool)> {
        self.skip_blanks();
        let (&open, rest) = self.text.bytes[self.offset..].split_first()?;
        let close = match open {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let length = memchr::memchr2(close, b'\n', rest).filter(|&end| rest[end] == close)?;
        self.offset += length + 2;
        Some((rest[..length].to_vec(), open == b'<'))
    }

    /// Skips whole lines, making no tokens, until one starts with `#`. False at the end of the
    /// file.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            self.skip_blank_lines();
            match self.text.bytes[self.offset..] {
                [] => return false,
                [b'#', ..] | [b'%', b':', ..] => return true,
                _ => {}
            }
        }
    }

    /// Stops before the newline.
    pub fn skip_line(&mut self) {
        loop {
            let rest = &self.text.bytes[self.offset..];
            let Some(stop) = rest
                .iter()
                .position(|&byte| CLASSES[usize::from(byte)] & ENDS_SKIP != 0)
            else {
                return;
            };
            self.offset += stop;
            match rest[stop..] {
                [b'\n', ..] => return,
                [b'/', b'/', b'*', ..] if self.text.dialect.is_c89 => self.offset += 1,
                [b'/', b'/' | b'*', ..] => self.skip_blanks(),
                [b'/', ..] => self.offset += 1,
                _ => self.offset += quoted(&rest[stop..], 0).1,
            }
        }
    }

    pub fn skip_to_end(&mut self) {
        self.offset = self.text.bytes.len();
    }

    pub fn report_open_comment(&mut self, sink: &mut Sink) {
        if let Some(offset) = self.open_comment.take() {
            sink.error(Span::at(self.base + offset as u32), "unterminated comment");
        }
    }

    #[inline]
    fn skip_blank_lines(&mut self) {
        self.skip_blanks();
        while self.text.bytes.get(self.offset) == Some(&b'\n') {
            self.offset += 1;
            self.flags = LINE_START;
            self.skip_blanks();
        }
    }

    #[inline]
    fn skip_blanks(&mut self) {
        let bytes = &self.text.bytes[..];
        let mut offset = self.offset;
        loop {
            match bytes[offset..] {
                [b' ' | b'\t' | 0x0B | 0x0C | 0, ..] => offset += 1,
                [b'/', b'/', b'*', ..] if self.text.dialect.is_c89 => break,
                [b'/', b'/', ref rest @ ..] => {
                    offset += 2 + memchr::memchr(b'\n', rest).unwrap_or(rest.len())
                }
                [b'/', b'*', ref rest @ ..] => match comment_length(rest) {
                    Some(length) => offset += 2 + length,
                    None => {
                        self.open_comment = Some(offset);
                        offset = bytes.len() - 1;
                    }
                },
                _ => break,
            }
        }
        if offset != self.offset {
            self.flags |= SPACE;
            self.offset = offset;
        }
    }

    #[inline]
    fn token(&mut self, names: &mut Names) -> Token {
        let span = self.span();
        let (mut token, length) = scan(
            &self.text.bytes[self.offset..],
            self.text.dialect,
            span,
            names,
        );
        self.offset += length;
        token.flags |= std::mem::take(&mut self.flags);
        token
    }
}

fn comment_length(rest: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'/', rest)
        .find(|&slash| slash > 0 && rest[slash - 1] == b'*')
        .map(|slash| slash + 1)
}

/// The tokens of one line of text that is in no file, each with the given span.
pub fn tokenize(line: &[u8], span: Span, names: &mut Names) -> Vec<Token> {
    let mut lexer = Lexer::new(Arc::new(Text::new(line, false)), 0);
    let tokens = std::iter::repeat_with(|| Token {
        span,
        ..lexer.next_in_line(names)
    });
    tokens
        .take_while(|token| token.kind != TokenKind::End)
        .collect()
}

/// The token that starts the text, and its length.
#[inline]
pub fn scan(text: &[u8], dialect: Dialect, span: Span, names: &mut Names) -> (Token, usize) {
    let (kind, length) = match *text {
        [] | [b'\n', ..] => return (Token::marker(TokenKind::End, span), 0),
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(text, 1),
        [b'u', b'8', b'"', ..] => quoted(text, 2),
        [b'u', b'8', b'\'', ..] if dialect.has_utf8_characters => quoted(text, 2),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(text)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'\\' | 0x80.., ..] => {
            match identifier(text, names) {
                Some((name, length)) => return (Token::new(TokenKind::Ident, name, span), length),
                None => (
                    TokenKind::Other,
                    utf8_character(text).map_or(1, char::len_utf8),
                ),
            }
        }
        _ => match punctuator(text) {
            Some((punct, length, flags)) => {
                let token = Token {
                    flags,
                    ..Token::marker(TokenKind::Punct(punct), span)
                };
                return (token, length);
            }
            None => (TokenKind::Other, 1),
        },
    };
    (
        Token::new(kind, names.intern(&text[..length]), span),
        length,
    )
}

const IN_WORD: u8 = 1;
const ENDS_SKIP: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => IN_WORD,
            b'\n' | b'/' | b'"' | b'\'' => ENDS_SKIP,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

fn is_in_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & IN_WORD != 0
}

#[inline]
fn identifier(text: &[u8], names: &mut Names) -> Option<(Name, usize)> {
    let length = text
        .iter()
        .position(|&byte| !is_in_word(byte))
        .unwrap_or(text.len());
    match text.get(length) {
        Some(b'\\' | 0x80..) => extended_identifier(text, names),
        _ => Some((names.intern(&text[..length]), length)),
    }
}

/// Its name is in UTF-8, so that `é` and `\u00e9` are one identifier.
#[cold]
fn extended_identifier(text: &[u8], names: &mut Names) -> Option<(Name, usize)> {
    let mut name = String::new();
    let mut length = 0;
    while let Some((character, size)) = identifier_character(&text[length..]) {
        name.push(character);
        length += size;
    }

    (length > 0 && !name.starts_with(is_combining)).then(|| (names.intern(name.as_bytes()), length))
}

/// The character that starts the text and the length of its spelling, if an identifier may hold it.
fn identifier_character(text: &[u8]) -> Option<(char, usize)> {
    let first =
        universal_character(text).or_else(|| utf8_character(text).map(|c| (c, c.len_utf8())));
    first.filter(|&(character, _)| is_in_identifier(character))
}

/// C17 D.2.
fn is_combining(character: char) -> bool {
    matches!(u32::from(character),
0x300..=0x36F | 0x1DC0..=0x1DFF | 0x20D0..=0x20FF | 0xFE20..=0xFE2F)
}

fn utf8_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)]
        .utf8_chunks()
        .next()?
        .valid()
        .chars()
        .next()
}

/// C17 D.1.
fn is_in_identifier(character: char) -> bool {
    match u32::from(character) {
        code @ ..0x80 => is_in_word(code as u8),
        0xA8 | 0xAA | 0xAD | 0xAF | 0xB2..=0xB5 | 0xB7..=0xBA | 0xBC..=0xBE => true,
        0xD7 | 0xF7 | 0x1680 | 0x180E => false,
        0xC0..=0x1FFF
        | 0x200B..=0x200D
        | 0x202A..=0x202E
        | 0x203F
        | 0x2040
        | 0x2054
        | 0x2060..=0x218F => true,
        0x2460..=0x24FF | 0x2776..=0x2793 | 0x2C00..=0x2DFF | 0x2E80..=0x2FFF | 0x3004..=0x3007 => {
            true
        }
        0x3021..=0x302F | 0x3031..=0xD7FF | 0xF900..=0xFD3D | 0xFD40..=0xFDCF | 0xFDF0..=0xFE44 => {
            true
        }
        code @ 0xFE47..=0xEFFFD => code & 0xFFFF <= 0xFFFD,
        _ => false,
    }
}

/// A preprocessing number takes in all that an identifier does (C17 6.4.8).
fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match text[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [byte, ..] if byte == b'.' || is_in_word(byte) => 1,
            [b'\\' | 0x80.., ..] if let Some((_, size)) = identifier_character(&text[length..]) => {
                size
            }
            _ => return length,
        };
    }
}

fn quoted(text: &[u8], prefix: usize) -> (TokenKind, usize) {
    let quote = text[prefix];
    let mut length = prefix + 1;
    loop {
        match text[length..] {
            [] | [b'\n', ..] => return (TokenKind::Other, length),
            [b'\\', escaped, ..] if escaped != b'\n' => length += 2,
            [byte, ..] if byte == quote => {
                let kind = if quote == b'"' {
                    TokenKind::String
                } else {
                    TokenKind::Char
                };
                return (kind, length + 1);
            }
            _ => length += 1,
        }
    }
}

/// The punctuator, its length and its flags.
#[inline]
fn punctuator(text: &[u8]) -> Option<(Punct, usize, u8)> {
    use Punct::*;
    let (punct, length) = match *text {
        [b'(', ..] => (LParen, 1),
        [b')', ..] => (RParen, 1),
        [b'[', ..] => (LBracket, 1),
        [b']', ..] => (RBracket, 1),
        [b'{', ..] => (LBrace, 1),
        [b'}', ..] => (RBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b'>', ..] => return Some((RBracket, 2, DIGRAPH)),
        [b':', ..] => (Colon, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', b'=', ..] => (PlusEq, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'=', ..] => (MinusEq, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarEq, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashEq, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b':', b'%', b':', ..] => return Some((HashHash, 4, DIGRAPH)),
        [b'%', b':', ..] => return Some((Hash, 2, DIGRAPH)),
        [b'%', b'>', ..] => return Some((RBrace, 2, DIGRAPH)),
        [b'%', b'=', ..] => (PercentEq, 2),
        [b'%', ..] => (Percent, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', b'=', ..] => (AmpEq, 2),
        [b'&', ..] => (Amp, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', b'=', ..] => (PipeEq, 2),
        [b'|', ..] => (Pipe, 1),
        [b'^', b'=', ..] => (CaretEq, 2),
        [b'^', ..] => (Caret, 1),
        [b'!', b'=', ..] => (Ne, 2),
        [b'!', ..] => (Bang, 1),
        [b'=', b'=', ..] => (EqEq, 2),
        [b'=', ..] => (Eq, 1),
        [b'<', b'<', b'=', ..] => (ShlEq, 3),
        [b'<', b'<', ..] => (Shl, 2),
        [b'<', b'=', ..] => (Le, 2),
        [b'<', b':', ..] => return Some((LBracket, 2, DIGRAPH)),
        [b'<', b'%', ..] => return Some((LBrace, 2, DIGRAPH)),
        [b'<', ..] => (Lt, 1),
        [b'>', b'>', b'=', ..] => (ShrEq, 3),
        [b'>', b'>', ..] => (Shr, 2),
        [b'>', b'=', ..] => (Ge, 2),
        [b'>', ..] => (Gt, 1),
        _ => return None,
    };
    Some((punct, length, 0))
}
