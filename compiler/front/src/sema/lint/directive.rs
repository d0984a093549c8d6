//! The directives of a format for `printf` or `scanf` (C17 7.21.6), with glibc's additions, and the
//! arguments that they take.

use crate::types::{FloatKind, IntKind};

/// The type that an argument must have, or with `scanf` point to.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    /// Of either sign.
    Integer(IntKind),
    Float(FloatKind),
    AnyPointer,
}

/// One argument that a format takes.
pub struct Demand {
    /// The directive, as it is written.
    pub directive: String,
    pub expected: Expected,
    /// How many pointers lead to that.
    pub indirection: u8,
    /// From 0, if the directive numbers it.
    pub position: Option<usize>,
}

/// Why a format was not read to its end.
pub enum Stop {
    /// It is wrong, as this says.
    Malformed(String),
    /// It may be right, in a dialect that is not known here.
    Unfamiliar,
}

/// What the format demands, as far as it could be read.
pub fn demands(format: &[u8], scans: bool) -> (Vec<Demand>, Option<Stop>) {
    let mut reader = Reader {
        rest: format,
        start: format,
        demands: Vec::new(),
    };
    while let Some(percent) = reader.rest.iter().position(|&byte| byte == b'%') {
        reader.start = &reader.rest[percent..];
        reader.rest = &reader.start[1..];
        let read = if scans {
            reader.scanning()
        } else {
            reader.printing()
        };
        if let Err(stop) = read {
            return (reader.demands, Some(stop));
        }
    }
    (reader.demands, None)
}

struct Reader<'a> {
    rest: &'a [u8],
    /// From the `%` of the directive that is being read.
    start: &'a [u8],
    demands: Vec<Demand>,
}

impl Reader<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text.as_bytes())
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn skip(&mut self, bytes: &[u8]) {
        self.rest = &self.rest[self
            .rest
            .iter()
            .take_while(|byte| bytes.contains(byte))
            .count()..];
    }

    fn skip_number(&mut self) {
        self.skip(b"0123456789");
    }

    /// `N$`
    fn position(&mut self) -> Option<usize> {
        let length = self
            .rest
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let rest = self.rest[length..].strip_prefix(b"$")?;
        let number: usize = str::from_utf8(&self.rest[..length]).ok()?.parse().ok()?;
        self.rest = rest;
        number.checked_sub(1)
    }

    /// The modifier of length, and the integer that it stands for.
    fn length(&mut self) -> (&'static str, IntKind) {
        use IntKind::*;
        let modifiers = [
            ("hh", Char),
            ("h", Short),
            ("ll", LongLong),
            ("l", Long),
            ("L", LongLong),
            ("q", LongLong),
            ("j", Long),
            ("z", Long),
            ("Z", Long),
            ("t", Long),
        ];
        modifiers
            .into_iter()
            .find(|modifier| self.eat(modifier.0))
            .unwrap_or(("", Int))
    }

    fn conversion(&mut self) -> Result<u8, Stop> {
        let unfinished = || Stop::Malformed("the format ends in the middle of a directive".into());
        self.rest.split_off_first().copied().ok_or_else(unfinished)
    }

    fn directive(&self) -> String {
        self.start[..self.start.len() - self.rest.len()]
            .escape_ascii()
            .to_string()
    }

    fn demand(&mut self, expected: Expected, indirection: u8, position: Option<usize>) {
        let directive = self.directive();
        self.demands.push(Demand {
            directive,
            expected,
            indirection,
            position,
        });
    }

    fn unknown(&self, conversion: u8) -> Stop {
        match conversion {
            // Decimal floats, wide characters and C2x's widths.
            b'H' | b'D' | b'C' | b'S' | b'w' | b'%' => Stop::Unfamiliar,
            _ => Stop::Malformed(format!("'{}' is no directive", self.directive())),
        }
    }

    /// A width or a precision.
    fn amount(&mut self) {
        if self.eat("*") {
            let position = self.position();
            self.demand(Expected::Integer(IntKind::Int), 0, position);
        }
        self.skip_number();
    }

    fn printing(&mut self) -> Result<(), Stop> {
        use Expected::*;
        let position = self.position();
        self.skip(b"-+ #0'I");
        self.amount();
        if self.eat(".") {
            self.amount();
        }
        let (modifier, integer) = self.length();
        let (expected, indirection) = match (self.conversion()?, modifier) {
            (b'%' | b'm', _) => return Ok(()),
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B', "hh" | "h") | (b'c', _) => {
                (Integer(IntKind::Int), 0)
            }
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'B', _) => (Integer(integer), 0),
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', "L" | "ll") => {
                (Float(FloatKind::LongDouble), 0)
            }
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => {
                (Float(FloatKind::Double), 0)
            }
            (b's', "l") => (Integer(IntKind::Int), 1),
            (b's', _) => (Integer(IntKind::Char), 1),
            (b'p', _) => (AnyPointer, 0),
            (b'n', _) => (Integer(integer), 1),
            (other, _) => return Err(self.unknown(other)),
        };
        self.demand(expected, indirection, position);
        Ok(())
    }

    fn scanning(&mut self) -> Result<(), Stop> {
        use Expected::*;
        if self.eat("%") {
            return Ok(());
        }
        let position = self.position();
        self.skip(b"'I");
        let is_dropped = self.eat("*");
        self.skip(b"'I0123456789");
        let allocates = self.eat("m");
        let (modifier, integer) = self.length();
        let conversion = self.conversion()?;
        if conversion == b'[' {
            self.eat("^");
            self.eat("]");
            while self.conversion()? != b']' {}
        }
        let expected = match (conversion, modifier) {
            // Before C99, glibc took this for `m`.
            (b'a', _) if matches!(self.rest.first(), Some(b's' | b'S' | b'[')) => {
                return Err(Stop::Unfamiliar);
            }
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'b' | b'n', _) => Integer(integer),
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => Float(match modifier {
                "" => FloatKind::Float,
                "l" => FloatKind::Double,
                _ => FloatKind::LongDouble,
            }),
            (b'c' | b's' | b'[', "l") => Integer(IntKind::Int),
            (b'c' | b's' | b'[', _) => Integer(IntKind::Char),
            (b'p', _) => AnyPointer,
            (other, _) => return Err(self.unknown(other)),
        };
        if !is_dropped {
            self.demand(expected, 1 + u8::from(allocates), position);
        }
        Ok(())
    }
}
