//! `printf`'s conversions, as glibc does them in the C locale.

use super::{Runtime, decimal};
use crate::engine::{OrStop, Value, not_modelled, undefined};
use crate::eval::{self, int};
use crate::{Limit, Outcome, UndefinedKind};
use vouch_ir::Type;

/// The most that one call may produce.
const MAX_BYTES: usize = 64 << 20;

/// What follows a `%` (C17 7.21.6.1p4).
#[derive(Default)]
struct ConversionSpec {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// From the length modifier.
    integer: Option<Type>,
    long_double: bool,
    conversion: u8,
}

impl ConversionSpec {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match () {
            _ if negative => "-",
            _ if self.has(b'+') => "+",
            _ if self.has(b' ') => " ",
            _ => "",
        }
    }
}

/// What may fill a field up to its width.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Padding {
    Spaces,
    /// Zeros if the conversion has the flag `0`, and otherwise spaces.
    ZerosIfAsked,
}

impl Padding {
    fn zeros_if(are_allowed: bool) -> Padding {
        if are_allowed {
            Padding::ZerosIfAsked
        } else {
            Padding::Spaces
        }
    }
}

struct Formatter<'a, 'o> {
    rt: &'a mut Runtime<'o>,
    rest: &'a [u8],
    next_argument: Value,
    output: Vec<u8>,
}

pub fn format(rt: &mut Runtime, template: Value, arguments: Value) -> OrStop<Vec<u8>> {
    let template = rt.string(template)?;
    let mut formatter = Formatter {
        rt,
        rest: &template,
        next_argument: arguments,
        output: Vec::new(),
    };
    while let Some(byte) = formatter.take(|_| true) {
        if byte == b'%' {
            let spec = formatter.spec()?;
            formatter.convert(&spec)?;
        } else {
            formatter.output.push(byte);
        }
    }
    formatter.rt.charge(32 * formatter.output.len() as u64)?;
    Ok(formatter.output)
}

impl Formatter<'_, '_> {
    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let (&first, rest) = self
            .rest
            .split_first()
            .filter(|(first, _)| wanted(**first))?;
        self.rest = rest;
        Some(first)
    }

    fn argument(&mut self, ty: Type) -> OrStop<Value> {
        let value = self
            .rt
            .memory
            .load(self.next_argument, ty)
            .map_err(|stop| match &*stop {
                Outcome::Undefined(fault) if fault.kind == UndefinedKind::OutOfBounds => undefined(
                    UndefinedKind::MismatchedCall,
                    "too few arguments for the format",
                ),
                _ => stop,
            })?;
        value.known("output")?;
        self.next_argument = self.next_argument.offset(8);
        Ok(value)
    }

    fn number(&mut self) -> OrStop<i64> {
        if self.take(|byte| byte == b'*').is_some() {
            return Ok(int::signed(Type::I32, self.argument(Type::I32)?.bits));
        }
        let mut number = 0;
        while let Some(digit) = self.take(|byte| byte.is_ascii_digit()) {
            number = (number * 10 + i64::from(digit - b'0')).min(i32::MAX.into());
        }
        Ok(number)
    }

    fn spec(&mut self) -> OrStop<ConversionSpec> {
        let mut spec = ConversionSpec::default();
        while let Some(flag) = self.take(|byte| b"-+ #0'".contains(&byte)) {
            spec.flags.push(flag);
        }
        let width = self.number()?;
        spec.width = width.unsigned_abs() as usize;
        spec.flags.extend((width < 0).then_some(b'-'));
        if self.take(|byte| byte == b'.').is_some() {
            spec.precision = self.number()?.try_into().ok();
        }
        while let Some(modifier) = self.take(|byte| b"hlLqjzZt".contains(&byte)) {
            spec.long_double =
                matches!(modifier, b'L' | b'q') || modifier == b'l' && spec.integer.is_some();
            spec.integer = Some(match (modifier, spec.integer) {
                (b'h', None) => Type::I16,
                (b'h', _) => Type::I8,
                _ => Type::I64,
            });
        }
        spec.conversion = self.take(|_| true).unwrap_or(0);
        let padding = spec
            .precision
            .filter(|_| spec.conversion != b's')
            .unwrap_or(0)
            .max(spec.width);
        if self.output.len() + padding > MAX_BYTES {
            return Err(Box::new(Outcome::Limit(Limit::Output)));
        }
        Ok(spec)
    }

    fn convert(&mut self, spec: &ConversionSpec) -> OrStop {
        let ty = spec.integer.unwrap_or(Type::I32);
        match spec.conversion {
            b'%' => self.output.push(b'%'),
            b'd' | b'i' => {
                let value = int::signed(ty, self.argument(ty)?.bits);
                self.integer(spec, spec.sign(value < 0), value.unsigned_abs());
            }
            b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => {
                let value = self.argument(ty)?.bits;
                self.integer(spec, "", value);
            }
            b'p' => match self.argument(Type::I64)?.bits {
                0 => self.pad(spec, "", b"(nil)", Padding::Spaces),
                address => self.integer(spec, spec.sign(false), address),
            },
            b'c' | b's' => {
                let text = self.text(spec)?;
                self.pad(spec, "", &text, Padding::Spaces);
            }
            b'n' => {
                let to = self.argument(Type::Ptr)?;
                self.rt
                    .memory
                    .store(to, ty, Value::new(self.output.len() as u64).truncate(ty))?;
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => self.float(spec)?,
            b'$' | b'm' | b'C' | b'S' | b'I' => {
                return Err(not_modelled("that extension of `printf`"));
            }
            _ => {
                return Err(undefined(
                    UndefinedKind::BadLibraryCall,
                    "the format has a bad conversion",
                ));
            }
        }
        Ok(())
    }

    fn text(&mut self, spec: &ConversionSpec) -> OrStop<Vec<u8>> {
        let is_wide = spec.integer == Some(Type::I64);
        let ascii = |wide: u64| {
            if wide < 128 {
                Ok(wide as u8)
            } else {
                Err(not_modelled("wide characters"))
            }
        };
        if spec.conversion == b'c' {
            let character = self
                .argument(if is_wide { Type::I32 } else { Type::I8 })?
                .bits;
            return Ok(vec![if is_wide {
                ascii(character)?
            } else {
                character as u8
            }]);
        }
        let from = self.argument(Type::Ptr)?;
        let limit = spec.precision.unwrap_or(usize::MAX);
        if !is_wide {
            return self.rt.bounded_string(from, limit as u64);
        }
        let character = |index: i64| {
            ascii(
                self.rt
                    .memory
                    .load(from.offset(4 * index), Type::I32)?
                    .known("output")?,
            )
        };
        (0..)
            .take(limit)
            .map(character)
            .take_while(|byte| *byte != Ok(0))
            .collect()
    }

    fn integer(&mut self, spec: &ConversionSpec, sign: &str, value: u64) {
        let (mut digits, radix_prefix) = match spec.conversion {
            b'o' => (format!("{value:o}"), ""),
            b'x' | b'p' => (format!("{value:x}"), "0x"),
            b'X' => (format!("{value:X}"), "0X"),
            b'b' => (format!("{value:b}"), "0b"),
            b'B' => (format!("{value:b}"), "0B"),
            _ => (value.to_string(), ""),
        };
        if value == 0 {
            digits.clear();
        }
        let leading_zero = usize::from(spec.conversion == b'o' && spec.has(b'#'));
        let zeros = spec
            .precision
            .unwrap_or(1)
            .saturating_sub(digits.len())
            .max(leading_zero);
        let prefixed = value != 0 && (spec.has(b'#') || spec.conversion == b'p');
        let prefix = [sign, if prefixed { radix_prefix } else { "" }].concat();
        let body = "0".repeat(zeros) + &digits;
        let padding = Padding::zeros_if(spec.precision.is_none());
        self.pad(spec, &prefix, body.as_bytes(), padding);
    }

    fn float(&mut self, spec: &ConversionSpec) -> OrStop {
        let number = if spec.long_double {
            self.next_argument = self
                .next_argument
                .offset((self.next_argument.bits % 16) as i64);
            let low = self.argument(Type::I64)?;
            let high = self.argument(Type::I64)?;
            decimal::Number::new(Type::F128, eval::join(low.bits, high.bits))
        } else {
            decimal::Number::new(Type::F64, self.argument(Type::F64)?.bits.into())
        };
        let conversion = spec.conversion.to_ascii_lowercase();
        let mut body = number.magnitude(conversion, spec.precision, spec.has(b'#'));
        let mut prefix = String::from(spec.sign(number.negative));
        if conversion == b'a' && number.is_finite() {
            prefix += "0x";
        }
        if spec.conversion.is_ascii_uppercase() {
            body.make_ascii_uppercase();
            prefix.make_ascii_uppercase();
        }
        self.pad(
            spec,
            &prefix,
            body.as_bytes(),
            Padding::zeros_if(number.is_finite()),
        );
        Ok(())
    }

    fn pad(&mut self, spec: &ConversionSpec, prefix: &str, body: &[u8], padding: Padding) {
        let prefix = prefix.as_bytes();
        let room = spec.width.saturating_sub(prefix.len() + body.len());
        self.output.extend(match () {
            _ if spec.has(b'-') => [prefix, body, &vec![b' '; room]].concat(),
            _ if spec.has(b'0') && padding == Padding::ZerosIfAsked => {
                [prefix, &vec![b'0'; room], body].concat()
            }
            _ => [&vec![b' '; room], prefix, body].concat(),
        });
    }
}
