//! The values of character constants and string literals. The execution character set is UTF-8.

use crate::warning::Topic;
use crate::{Name, Names, Sink, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    /// `u8`
    Utf8,
    /// `u`: `unsigned short`
    Utf16,
    /// `U`: `unsigned int`
    Utf32,
    /// `L`: `int`
    Wide,
}

impl Encoding {
    pub fn unit_bytes(self) -> u32 {
        match self {
            Encoding::Plain | Encoding::Utf8 => 1,
            Encoding::Utf16 => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodedString {
    pub encoding: Encoding,
    /// The code units, little-endian, without the final zero.
    pub bytes: Vec<u8>,
}

/// Joins and decodes adjacent string literals.
pub fn decode_string(pieces: &[Name], span: Span, names: &Names, sink: &mut Sink) -> DecodedString {
    let mut encoding = Encoding::Plain;
    for &piece in pieces {
        match split(names.bytes(piece)).0 {
            Encoding::Plain => {}
            prefix if encoding == Encoding::Plain || encoding == prefix => encoding = prefix,
            _ => sink.error(span, "cannot join string literals with different prefixes"),
        }
    }
    let mut decoder = Decoder {
        encoding,
        bytes: Vec::new(),
        span,
        sink,
    };
    for &piece in pieces {
        decoder.decode(split(names.bytes(piece)).1);
    }
    DecodedString {
        encoding,
        bytes: decoder.bytes,
    }
}

/// A character constant's encoding and its value, in the type that the encoding gives (`int` if
/// plain).
pub fn decode_char(
    spelling: Name,
    span: Span,
    signed_char: bool,
    names: &Names,
    sink: &mut Sink,
) -> (Encoding, i64) {
    let (encoding, body) = split(names.bytes(spelling));
    let mut decoder = Decoder {
        encoding,
        bytes: Vec::new(),
        span,
        sink,
    };
    decoder.decode(body);
    let bytes = decoder.bytes;
    let units = bytes.len() / encoding.unit_bytes() as usize;
    match units {
        0 if body.is_empty() => sink.error(span, "empty character constant"),
        0 | 1 => {}
        _ if encoding == Encoding::Utf8 => {
            sink.error(span, "a 'u8' character constant must be one byte of UTF-8")
        }
        2..=4 if encoding == Encoding::Plain => {
            sink.warning_on(Topic::Multichar, span, "multi-character character constant")
        }
        _ => sink.warning(span, "character constant too long for its type"),
    }
    let value = match (encoding, bytes.as_slice()) {
        (Encoding::Plain, &[byte]) if signed_char => i64::from(byte as i8),
        (Encoding::Utf16, &[.., a, b]) => i64::from(u16::from_le_bytes([a, b])),
        (Encoding::Utf32, &[.., a, b, c, d]) => i64::from(u32::from_le_bytes([a, b, c, d])),
        (Encoding::Wide, &[.., a, b, c, d]) => i64::from(i32::from_le_bytes([a, b, c, d])),
        _ => i64::from(
            bytes
                .iter()
                .fold(0, |value: i32, &byte| value << 8 | i32::from(byte)),
        ),
    };
    (encoding, value)
}

/// The prefix, and what is between the quotes.
pub(crate) fn split(spelling: &[u8]) -> (Encoding, &[u8]) {
    let (encoding, prefix) = match spelling {
        [b'u', b'8', ..] => (Encoding::Utf8, 2),
        [b'u', ..] => (Encoding::Utf16, 1),
        [b'U', ..] => (Encoding::Utf32, 1),
        [b'L', ..] => (Encoding::Wide, 1),
        _ => (Encoding::Plain, 0),
    };
    (encoding, &spelling[prefix + 1..spelling.len() - 1])
}

/// The character that `\uXXXX` or `\UXXXXXXXX` at the start of the text names (C17 6.4.3), and the
/// length of the name.
pub(crate) fn universal_character(text: &[u8]) -> Option<(char, usize)> {
    let length = match text {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return None,
    };
    let code = text.get(2..length)?.iter().try_fold(0, |code, &digit| {
        Some(code << 4 | char::from(digit).to_digit(16)?)
    })?;
    let character =
        char::from_u32(code).filter(|&c| c >= '\u{A0}' || matches!(c, '$' | '@' | '`'))?;
    Some((character, length))
}

struct Decoder<'a> {
    encoding: Encoding,
    bytes: Vec<u8>,
    span: Span,
    sink: &'a mut Sink,
}

impl Decoder<'_> {
    fn decode(&mut self, mut rest: &[u8]) {
        while let Some(backslash) = memchr::memchr(b'\\', rest) {
            self.plain_text(&rest[..backslash]);
            rest = &rest[backslash..];
            rest = &rest[self.escape(rest)..];
        }
        self.plain_text(rest);
    }

    fn plain_text(&mut self, text: &[u8]) {
        if self.encoding.unit_bytes() == 1 {
            return self.bytes.extend_from_slice(text);
        }
        match str::from_utf8(text) {
            Ok(text) => text.chars().for_each(|character| self.character(character)),
            Err(_) => self
                .sink
                .error(self.span, "a wide literal must be valid UTF-8"),
        }
    }

    /// Decodes the escape sequence that starts the text, and returns its length.
    fn escape(&mut self, text: &[u8]) -> usize {
        let Some(&letter) = text.get(1) else { return 1 };
        let unit = match letter {
            b'0'..=b'7' => return 1 + self.numeric_escape(&text[1..text.len().min(4)], 8),
            b'x' => return 2 + self.numeric_escape(&text[2..], 16),
            b'u' | b'U' => {
                let Some((character, length)) = universal_character(text) else {
                    self.sink
                        .error(self.span, "invalid universal character name");
                    return 2;
                };
                self.character(character);
                return length;
            }
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'v' => 11,
            b'f' => 12,
            b'r' => 13,
            b'e' | b'E' => 27,
            b'\\' | b'\'' | b'"' | b'?' | b'(' | b'[' | b'{' | b'%' => letter,
            _ => {
                self.sink.warning(
                    self.span,
                    format!("unknown escape sequence '\\{}'", letter.escape_ascii()),
                );
                return 1;
            }
        };
        self.unit(unit.into());
        2
    }

    fn numeric_escape(&mut self, text: &[u8], radix: u32) -> usize {
        let mut value = 0u64;
        let mut length = 0;
        let mut too_big = false;
        for digit in text
            .iter()
            .map_while(|&byte| char::from(byte).to_digit(radix))
        {
            value = value.wrapping_mul(radix.into()) | u64::from(digit);
            too_big |= value >> (8 * self.encoding.unit_bytes()) != 0;
            length += 1;
        }
        if length == 0 {
            self.sink
                .error(self.span, "'\\x' needs hexadecimal digits after it");
        } else if too_big {
            self.sink.warning(self.span, "escape sequence out of range");
        }
        self.unit(value as u32);
        length
    }

    fn character(&mut self, character: char) {
        match self.encoding.unit_bytes() {
            1 => self
                .bytes
                .extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            2 => character
                .encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|&unit| self.unit(unit.into())),
            _ => self.unit(character.into()),
        }
    }

    fn unit(&mut self, unit: u32) {
        self.bytes
            .extend_from_slice(&unit.to_le_bytes()[..self.encoding.unit_bytes() as usize]);
    }
}
