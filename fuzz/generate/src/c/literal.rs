//! The spellings of numbers, characters and strings (C17 6.4.4, 6.4.5).

use super::scalar::Scalar::{self, F32, F64, U32, U64};
use super::{Writer, odds};
use crate::Feature;

const SUFFIXES: &[&str] = &[
    "", "", "", "", "u", "U", "l", "L", "ul", "Lu", "ll", "LL", "uLL", "llU",
];
const ESCAPES: &[&str] = &[
    "\\a", "\\b", "\\t", "\\n", "\\v", "\\f", "\\r", "\\\\", "\\'", "\\\"", "\\?",
];
/// The edges of each length of UTF-8 and UTF-16.
const CODE_POINTS: &[u32] = &[
    0x24, 0xa0, 0xe9, 0x7ff, 0x800, 0x20ac, 0xd7ff, 0xe000, 0xfffd, 0x1_0000, 0x1_f600, 0x10_fffd,
];

/// The bits in a code unit of a literal with this prefix.
fn unit_bits(prefix: &str) -> usize {
    match prefix {
        "" | "u8" => 8,
        "u" => 16,
        _ => 32,
    }
}

impl Writer<'_, '_> {
    /// In any base, and with any suffix that leaves it a standard type.
    pub fn integer_literal(&mut self) -> String {
        let near = self.dice.pick(&[U32, U64]);
        let value = near.wrap(near.integer_value(&mut self.dice)) as u64;
        let suffix = self.dice.pick(SUFFIXES);
        let fits_decimal = i64::try_from(value).is_ok() || suffix.contains(['u', 'U']);
        match self.dice.below(6) {
            0 | 1 if fits_decimal => format!("{value}{suffix}"),
            2 => format!("0{value:o}{suffix}"),
            3 if self.has(Feature::GnuExpressions) => format!("{value:#b}{suffix}"),
            4 => format!("0X{value:X}{suffix}"),
            _ => format!("{value:#x}{suffix}"),
        }
    }

    /// It is finite, and often has more digits than the type holds.
    pub fn float_literal(&mut self, ty: Scalar) -> String {
        let suffix = self
            .dice
            .pick(&[ty.float_suffix().into(), ty.float_suffix().to_uppercase()]);
        let is_hexadecimal = self.dice.pick(&[false, true]);
        let [high, low] = [(); 2].map(|()| self.dice.bits());
        let mut digits = if is_hexadecimal {
            format!("{high:016x}{low:016X}")
        } else {
            format!("{high:020}{low:020}")
        };
        digits.truncate(self.dice.within(1..=32));
        digits.insert(self.dice.within(0..=digits.len().min(4)), '.');
        let (prefix, letter, scale) = if is_hexadecimal {
            ("0x", self.dice.pick(&['p', 'P']), 3)
        } else {
            ("", self.dice.pick(&['e', 'E']), 1)
        };
        let greatest = scale
            * match ty {
                F32 => 33,
                F64 => 300,
                _ => 1000,
            };
        let exponent = match self.dice.pick(&["", "+", "-", "none"]) {
            "none" if !is_hexadecimal => String::new(),
            // Some of these are subnormal.
            "-" => format!("{letter}-{}", self.dice.within(0..=greatest + 20 * scale)),
            "+" => format!("{letter}+{}", self.dice.within(0..=greatest)),
            _ => format!("{letter}0{}", self.dice.below(10)),
        };
        format!("{prefix}{digits}{exponent}{suffix}")
    }

    pub fn character_literal(&mut self) -> String {
        let prefix = match self.encoding_prefix() {
            "u8" => "",
            prefix => prefix,
        };
        // gcc documents the value of up to four characters.
        let is_multiple =
            prefix.is_empty() && self.uses(Feature::GnuExpressions, odds::MULTICHARACTER);
        let count = if is_multiple {
            self.dice.within(2..=4)
        } else {
            1
        };
        let greatest = if prefix.is_empty() {
            0x7f
        } else {
            u32::MAX >> (32 - unit_bits(prefix))
        };
        let text: String = (0..count)
            .map(|_| self.character(prefix, greatest))
            .collect();
        format!("{prefix}'{text}'")
    }

    pub fn encoding_prefix(&mut self) -> &'static str {
        if self.has(Feature::UnicodeLiterals) {
            self.dice.pick(&["", "L", "u8", "u", "U"])
        } else {
            self.dice.pick(&["", "", "L"])
        }
    }

    /// Adjacent strings, of which at least one has the prefix.
    pub fn string_literal(&mut self, prefix: &str) -> String {
        let count = self.dice.within(odds::STRING_PIECES);
        let prefixed = self.dice.below(count);
        let piece = |index| {
            let prefix = if index == prefixed {
                prefix
            } else {
                self.dice.pick(&["", prefix])
            };
            let length = self.dice.within(odds::STRING_LENGTH);
            let text: String = (0..length)
                .map(|_| self.character(prefix, u32::MAX))
                .collect();
            format!("{prefix}\"{text}\"")
        };
        (0..count).map(piece).collect::<Vec<_>>().join(" ")
    }

    /// None starts with a hexadecimal digit, which would lengthen an escape before it.
    fn character(&mut self, prefix: &str, greatest: u32) -> String {
        let unit = U32.integer_value(&mut self.dice) as u32 & u32::MAX >> (32 - unit_bits(prefix));
        let point = Some(self.dice.pick(CODE_POINTS)).filter(|&point| point <= greatest);
        match (self.dice.below(9), point) {
            (1, _) => self.dice.pick(ESCAPES).into(),
            (2, _) => format!("\\{:o}", unit & 0xff),
            (3, _) => format!("\\x{unit:x}"),
            // The fourth digit is a character of its own.
            (4, _) if greatest == u32::MAX && prefix.is_empty() => {
                format!("\\{:03o}7", unit & 0xff)
            }
            (5, Some(point @ ..0x1_0000)) => format!("\\u{point:04x}"),
            (5 | 6, Some(point)) => format!("\\U{point:08X}"),
            (7, Some(point)) => char::from_u32(point).into_iter().collect(),
            (8, _) if self.has(Feature::GnuExpressions) => "\\e".into(),
            _ => self
                .dice
                .pick(&["z", "Q", " ", "%", "#", "/", "*", ";", "~"])
                .into(),
        }
    }
}
