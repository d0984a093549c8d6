//! Numbers from text: the `strtol` and `strtod` families.

use super::ctype::is_space;
use super::{EINVAL, ERANGE, Lookup, Reply, Runtime, pair, word};
use crate::engine::{OrStop, Value, not_modelled};
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, Round, Status};
use vouch_ir::Type;

const NULL: Value = Value::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Signed,
    Unsigned,
}

pub fn find(name: &str) -> Lookup {
    Some(match name.strip_prefix("__isoc23_").unwrap_or(name) {
        "atoi" | "atol" | "atoll" => ("w", |rt, a| integer(rt, a[0], NULL, 10, Sign::Signed)),
        "strtol" | "strtoll" | "strtoimax" => ("www", |rt, a| {
            integer(rt, a[0], a[1], a[2].bits as u32, Sign::Signed)
        }),
        "strtoul" | "strtoull" | "strtoumax" => ("www", |rt, a| {
            integer(rt, a[0], a[1], a[2].bits as u32, Sign::Unsigned)
        }),
        "atof" => ("w", |rt, a| float::<Double>(rt, a[0], NULL)),
        "strtof" => ("ww", |rt, a| float::<Single>(rt, a[0], a[1])),
        "strtod" => ("ww", |rt, a| float::<Double>(rt, a[0], a[1])),
        "strtold" => ("ww", |rt, a| float::<Quad>(rt, a[0], a[1])),
        _ => return None,
    })
}

/// The start of a string, as far as a number could reach, in lower case.
struct Scanner {
    text: Vec<u8>,
    at: usize,
    negative: bool,
}

impl Scanner {
    /// Skips the white space and the sign.
    fn new(rt: &mut Runtime, from: Value) -> OrStop<Scanner> {
        let spaces = rt
            .memory
            .read_until(from, u64::MAX, |byte| !is_space(byte))?
            .len();
        let ends = |byte: u8| !byte.is_ascii_alphanumeric() && !b"+-.".contains(&byte);
        let token = rt
            .memory
            .read_until(from.offset(spaces as i64), u64::MAX, ends)?;
        let text = [vec![b' '; spaces], token.to_ascii_lowercase()].concat();
        rt.charge(16 * text.len() as u64)?;
        let mut scanner = Scanner {
            text,
            at: spaces,
            negative: false,
        };
        scanner.negative = scanner.sign();
        Ok(scanner)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.text[self.at..].starts_with(prefix.as_bytes());
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn sign(&mut self) -> bool {
        !self.eat("+") && self.eat("-")
    }

    fn digits(&mut self, radix: u32) -> String {
        let digits = self.text[self.at..].iter().map(|&byte| char::from(byte));
        let digits: String = digits.take_while(|digit| digit.is_digit(radix)).collect();
        self.at += digits.len();
        digits
    }

    /// Consumes nothing unless it succeeds.
    fn attempt(&mut self, read: impl FnOnce(&mut Scanner) -> Option<String>) -> Option<String> {
        let start = self.at;
        let text = read(self).filter(|text| !text.is_empty());
        self.at = if text.is_some() { self.at } else { start };
        text
    }

    fn real(&mut self, radix: u32, marker: &str) -> Option<String> {
        let whole = self.digits(radix);
        let fraction = if self.eat(".") {
            self.digits(radix)
        } else {
            String::new()
        };
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let exponent = self.attempt(|scanner| {
            let negative = scanner.eat(marker).then(|| scanner.sign())?;
            let digits = Some(scanner.digits(10)).filter(|digits| !digits.is_empty())?;
            Some(if negative {
                format!("-{digits}")
            } else {
                digits
            })
        });
        Some(format!(
            "0{whole}.{fraction}0{marker}{}",
            exponent.as_deref().unwrap_or("0")
        ))
    }
}

fn store_end(rt: &mut Runtime, text: Value, end: Value, consumed: usize) -> OrStop {
    if end.bits == 0 {
        Ok(())
    } else {
        rt.memory
            .store(end, Type::Ptr, text.offset(consumed as i64))
    }
}

fn integer(rt: &mut Runtime, text: Value, end: Value, base: u32, sign: Sign) -> OrStop<Reply> {
    if base == 1 || base > 36 {
        return rt.set_errno(EINVAL).and(word(0));
    }
    let mut scanner = Scanner::new(rt, text)?;
    let hexadecimal = scanner.attempt(|scanner| {
        (matches!(base, 0 | 16) && scanner.eat("0x")).then(|| scanner.digits(16))
    });
    let radix = match base {
        _ if hexadecimal.is_some() => 16,
        0 if scanner.text.get(scanner.at) == Some(&b'0') => 8,
        0 => 10,
        _ => base,
    };
    let digits = hexadecimal.unwrap_or_else(|| scanner.digits(radix));
    store_end(
        rt,
        text,
        end,
        if digits.is_empty() { 0 } else { scanner.at },
    )?;
    let greatest = if sign == Sign::Signed {
        i64::MAX as u64 + u64::from(scanner.negative)
    } else {
        u64::MAX
    };
    match u64::from_str_radix(&format!("0{digits}"), radix) {
        Ok(value) if value <= greatest => word(if scanner.negative {
            value.wrapping_neg()
        } else {
            value
        }),
        _ => rt.set_errno(ERANGE).and(word(greatest)),
    }
}

fn float<F: Float>(rt: &mut Runtime, text: Value, end: Value) -> OrStop<Reply> {
    let mut scanner = Scanner::new(rt, text)?;
    let magnitude = if scanner.eat("infinity") || scanner.eat("inf") {
        F::INFINITY
    } else if scanner.eat("nan") {
        F::NAN
    } else {
        let hexadecimal = scanner.attempt(|s| {
            s.eat("0x")
                .then(|| s.real(16, "p"))?
                .map(|real| format!("0x{real}"))
        });
        let Some(number) = hexadecimal.or_else(|| scanner.real(10, "e")) else {
            return store_end(rt, text, end, 0).and(pair(0));
        };
        let parsed = F::from_str_r(&number, Round::NearestTiesToEven);
        let parsed = parsed.map_err(|_| not_modelled(format!("reading the number {number}")))?;
        if parsed
            .status
            .intersects(Status::OVERFLOW | Status::UNDERFLOW)
        {
            rt.set_errno(ERANGE)?;
        }
        parsed.value
    };
    store_end(rt, text, end, scanner.at)?;
    pair(
        if scanner.negative {
            -magnitude
        } else {
            magnitude
        }
        .to_bits(),
    )
}
