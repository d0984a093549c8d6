//! Tokens, and a cursor over them. The grammar is flat, a line for each item, so nothing recurses.

use super::syntax::is_word_byte;
use std::borrow::Cow;
use std::str::FromStr;

/// The first mistake in IR text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    /// What is wrong, without the position.
    pub message: String,
}

pub type Parsed<T> = Result<T, ParseError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    String,
    Var,
    Slot,
    Symbol,
    Punctuation,
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// As written, with any sigil and quotes.
    pub text: &'a [u8],
    line: u32,
    column: u32,
}

impl<'a> Token<'a> {
    pub fn error<T>(self, message: impl Into<String>) -> Parsed<T> {
        Err(ParseError {
            line: self.line,
            column: self.column,
            message: message.into(),
        })
    }

    pub fn unexpected<T>(self, wanted: &str) -> Parsed<T> {
        match self.kind {
            TokenKind::Newline => {
                self.error(format!("expected {wanted} before the end of the line"))
            }
            TokenKind::End => self.error(format!("expected {wanted} before the end of the file")),
            _ => self.error(format!("expected {wanted}, found {}", self.shown())),
        }
    }

    /// The token as a message quotes it.
    pub fn shown(self) -> String {
        format!("`{}`", self.text[..self.text.len().min(60)].escape_ascii())
    }

    pub fn is(self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    /// The text of a word or a number, and nothing for other tokens.
    pub fn word(self) -> &'a str {
        let is_plain = matches!(self.kind, TokenKind::Word | TokenKind::Number);
        str::from_utf8(self.text)
            .ok()
            .filter(|_| is_plain)
            .unwrap_or("")
    }

    /// The bytes of a name or a string, without sigil, quotes and escapes.
    pub fn bytes(self) -> Parsed<Cow<'a, [u8]>> {
        let has_sigil = matches!(
            self.kind,
            TokenKind::Var | TokenKind::Slot | TokenKind::Symbol
        );
        let text = &self.text[usize::from(has_sigil)..];
        let [b'"', inner @ .., b'"'] = text else {
            return Ok(text.into());
        };
        let mut bytes = Vec::with_capacity(inner.len());
        let mut rest = inner;
        loop {
            let digit = |byte: &u8| char::from(*byte).to_digit(16);
            let (byte, length) = match rest {
                [] => return Ok(bytes.into()),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte @ (b'\\' | b'"'), ..] => (*byte, 2),
                [b'\\', b'x', high, low, ..]
                    if let (Some(high), Some(low)) = (digit(high), digit(low)) =>
                {
                    ((high * 16 + low) as u8, 4)
                }
                [b'\\', ..] => {
                    return self.error(r#"the escapes in a string are \n \r \t \\ \" and \xHH"#);
                }
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }

    pub fn name(self) -> Parsed<String> {
        String::from_utf8(self.bytes()?.into_owned())
            .or_else(|_| self.error("this is not valid UTF-8"))
    }

    /// A decimal or hexadecimal integer, with an optional sign.
    pub fn integer(self) -> Option<i128> {
        let text = self.word();
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        let magnitude = digits
            .strip_prefix("0x")
            .map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
        magnitude
            .ok()
            .map(|magnitude| i128::from(magnitude) * if text.starts_with('-') { -1 } else { 1 })
    }
}

/// The length of the string that `text` starts with, if it ends on its line.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut index = 1;
    loop {
        match text.get(index..)? {
            [] | [b'\n', ..] | [b'\\', b'\n', ..] => return None,
            [b'"', ..] => return Some(index + 1),
            [b'\\', ..] => index += 2,
            _ => index += 1,
        }
    }
}

fn skip_while(text: &[u8], is_skipped: impl Fn(u8) -> bool) -> &[u8] {
    let count = text.iter().take_while(|&&byte| is_skipped(byte)).count();
    &text[count..]
}

/// The kind and the length of the token that `text` starts with.
fn scan(text: &[u8]) -> Result<(TokenKind, usize), &'static str> {
    let word_end = |start: usize| text.len() - skip_while(&text[start..], is_word_byte).len();
    let string_end = |start: usize| {
        let length = string_length(&text[start..]).ok_or("this string does not end");
        length.map(|length| start + length)
    };
    let name = |kind| match text.get(1) {
        Some(b'"') => Ok((kind, string_end(1)?)),
        Some(&byte) if is_word_byte(byte) => Ok((kind, word_end(1))),
        _ => Err("expected a name after the sigil"),
    };
    match text {
        [] => Ok((TokenKind::End, 0)),
        [b'\r', b'\n', ..] => Ok((TokenKind::Newline, 2)),
        [b'\n' | b'\r', ..] => Ok((TokenKind::Newline, 1)),
        [b'%', ..] => name(TokenKind::Var),
        [b'$', ..] => name(TokenKind::Slot),
        [b'@', ..] => name(TokenKind::Symbol),
        [b'"', ..] => Ok((TokenKind::String, string_end(0)?)),
        [b'-', b'>', ..] => Ok((TokenKind::Punctuation, 2)),
        [b'0'..=b'9', ..] | [b'+' | b'-', b'0'..=b'9', ..] => match text[word_end(1) - 1..] {
            [b'e' | b'E', b'+' | b'-', ..] => Ok((TokenKind::Number, word_end(word_end(1) + 1))),
            _ => Ok((TokenKind::Number, word_end(1))),
        },
        [byte, ..] if is_word_byte(*byte) => Ok((TokenKind::Word, word_end(0))),
        [byte, ..] if b"(){}[],:=!".contains(byte) => Ok((TokenKind::Punctuation, 1)),
        _ => Err("this character has no meaning in IR text"),
    }
}

pub struct Cursor<'a> {
    /// The last is `End`, and is never passed.
    tokens: Vec<Token<'a>>,
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a [u8]) -> Parsed<Self> {
        let mut rest = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
        let mut line = 1u32;
        let mut line_length = rest.len();
        let mut tokens = Vec::new();
        loop {
            rest = skip_while(rest, |byte| matches!(byte, b' ' | b'\t'));
            if rest.starts_with(b";") {
                rest = skip_while(rest, |byte| !matches!(byte, b'\n' | b'\r'));
            }
            let column = (line_length - rest.len() + 1) as u32;
            let (kind, length) = scan(rest).map_err(|message| ParseError {
                line,
                column,
                message: message.into(),
            })?;
            let text = if kind == TokenKind::Newline {
                b"\n"
            } else {
                &rest[..length]
            };
            tokens.push(Token {
                kind,
                text,
                line,
                column,
            });
            rest = &rest[length..];
            match kind {
                TokenKind::End => {
                    return Ok(Cursor {
                        tokens,
                        position: 0,
                    });
                }
                TokenKind::Newline => {
                    line = line.saturating_add(1);
                    line_length = rest.len();
                }
                _ => {}
            }
        }
    }

    /// The tokens that are left.
    pub fn rest(&self) -> &[Token<'a>] {
        &self.tokens[self.position..]
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens[self.position]
    }

    pub fn second_is(&self, text: &str) -> bool {
        self.rest().get(1).is_some_and(|token| token.is(text))
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().is(text);
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            Ok(())
        } else {
            self.peek().unexpected(&format!("`{text}`"))
        }
    }

    pub fn expect_kind(&mut self, kind: TokenKind, wanted: &str) -> Parsed<Token<'a>> {
        if self.peek().kind == kind {
            Ok(self.take())
        } else {
            self.peek().unexpected(wanted)
        }
    }

    pub fn string(&mut self) -> Parsed<String> {
        self.expect_kind(TokenKind::String, "a string")?.name()
    }

    /// Takes a word that spells a `T`.
    pub fn eat_keyword<T: FromStr>(&mut self) -> Option<T> {
        let value = self.peek().word().parse().ok()?;
        self.take();
        Some(value)
    }

    pub fn keyword<T: FromStr>(&mut self, wanted: &str) -> Parsed<T> {
        self.eat_keyword()
            .map_or_else(|| self.peek().unexpected(wanted), Ok)
    }

    pub fn integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let token = self.take();
        let Some(value) = token.integer() else {
            return token.unexpected("an integer of at most 64 bits");
        };
        T::try_from(value).or_else(|_| token.error(format!("{value} is out of range here")))
    }

    /// `keyword N`.
    pub fn field<T: TryFrom<i128>>(&mut self, keyword: &str) -> Parsed<T> {
        self.expect(keyword)?;
        self.integer()
    }

    pub fn optional_field<T: TryFrom<i128>>(&mut self, keyword: &str) -> Parsed<Option<T>> {
        self.eat(keyword).then(|| self.integer()).transpose()
    }

    /// `+N` or `-N` after an address, or else 0.
    pub fn offset(&mut self) -> Parsed<i64> {
        if matches!(self.peek().text, [b'+' | b'-', b'0'..=b'9', ..]) {
            self.integer()
        } else {
            Ok(0)
        }
    }

    /// `( item, item, ... )`.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return self.peek().unexpected("`,` or `)`");
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek().kind, TokenKind::Newline | TokenKind::End)
    }

    pub fn skip_blank_lines(&mut self) {
        while self.eat("\n") {}
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.at_line_end() {
            return self.peek().unexpected("the end of the line");
        }
        self.skip_blank_lines();
        Ok(())
    }
}
