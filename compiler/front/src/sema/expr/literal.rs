//! Literals: the value and type of numbers (C17 6.4.4), characters and strings.

use crate::literal::{self, Encoding};
use crate::sema::constant::arithmetic;
use crate::sema::{Checked, Checker};
use crate::tree::{Definition, ExprId, ExprKind, Global, GlobalId, Number};
use crate::types::{FloatKind, IntKind, Length, Ty, TypeKind};
use crate::{Name, Span, Standard, ast};
use vouch_ir::Chunk;

/// How many spellings of numbers are remembered. In a table of more, few come twice.
const REMEMBERED_NUMBERS: usize = 1 << 16;

fn unit_type(encoding: Encoding) -> Ty {
    match encoding {
        Encoding::Plain | Encoding::Utf8 => Ty::CHAR,
        Encoding::Utf16 => IntKind::UShort.ty(),
        Encoding::Utf32 => Ty::UINT,
        Encoding::Wide => Ty::INT,
    }
}

/// The length of the digits, point and exponent that start the text.
fn numeral_length(text: &str, radix: u32) -> usize {
    let digits = text
        .find(|c: char| !c.is_digit(radix.max(10)) && c != '.')
        .unwrap_or(text.len());
    let Some(exponent) = text[digits..].strip_prefix(if radix == 16 { 'p' } else { 'e' }) else {
        return digits;
    };
    let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    text.len()
        - exponent
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .len()
}

impl Checker<'_> {
    pub fn number_literal(&mut self, spelling: Name, span: Span) -> Checked {
        let (number, ty) = match self.numbers.get(&spelling) {
            Some(&known) => known,
            None => {
                let parsed = self.parse_number(self.text(spelling), span)?;
                if self.numbers.len() < REMEMBERED_NUMBERS {
                    self.numbers.insert(spelling, parsed);
                }
                parsed
            }
        };
        let Some(part) = self.types().complex_part(ty) else {
            return Ok(self.node(ExprKind::Number(number), ty, span));
        };
        let real = self.int(0, part, span);
        let imaginary = self.node(ExprKind::Number(number), part, span);
        Ok(self.make_complex(real, imaginary))
    }

    fn parse_number(&mut self, spelling: &str, span: Span) -> Checked<(Number, Ty)> {
        let text = spelling.to_ascii_lowercase();
        let (radix, prefix) = match text.as_bytes() {
            [b'0', b'x', ..] => (16, 2),
            [b'0', b'b', ..] => (2, 2),
            [b'0', ..] => (8, 0),
            _ => (10, 0),
        };
        let (numeral, suffix) = text.split_at(prefix + numeral_length(&text[prefix..], radix));
        let real_suffix = suffix.replacen(['i', 'j'], "", 1);
        let parsed = match numeral.contains(['.', if radix == 16 { 'p' } else { 'e' }]) {
            _ if spelling.contains("lL") || spelling.contains("Ll") => None,
            true => parse_float(numeral, &real_suffix),
            false => self.parse_integer(&numeral[prefix..], radix, &real_suffix, span),
        };
        match parsed {
            Some((number, ty)) if real_suffix != suffix => {
                Ok((number, self.program.types.intern(TypeKind::Complex(ty))))
            }
            Some(parsed) => Ok(parsed),
            None => self.fail(span, format!("invalid number '{spelling}'")),
        }
    }

    fn parse_integer(
        &mut self,
        digits: &str,
        radix: u32,
        suffix: &str,
        span: Span,
    ) -> Option<(Number, Ty)> {
        use IntKind::*;
        let (first, unsigned) = match suffix {
            "" => (Int, false),
            "u" => (Int, true),
            "l" => (Long, false),
            "ul" | "lu" => (Long, true),
            "ll" => (LongLong, false),
            "ull" | "llu" => (LongLong, true),
            _ => return None,
        };
        let mut value = (!digits.is_empty()).then_some(0i128)?;
        let mut too_large = false;
        for digit in digits.chars() {
            value = value * i128::from(radix) + i128::from(digit.to_digit(radix)?);
            too_large |= value > u64::MAX.into();
            value &= i128::from(u64::MAX);
        }
        if too_large {
            self.sink
                .warning(span, "integer constant is too large for its type");
        }
        let may_be_unsigned = |kind| {
            unsigned || radix != 10 || self.options.standard == Standard::C89 && kind != UInt
        };
        let allowed = |kind: IntKind| {
            if kind == kind.unsigned() {
                may_be_unsigned(kind)
            } else {
                !unsigned
            }
        };
        let kinds = [Int, UInt, Long, ULong, LongLong, ULongLong].into_iter();
        let kind = kinds
            .filter(|&kind| kind >= first && allowed(kind))
            .find(|kind| self.types().shape(kind.ty()).holds(value));
        if kind.is_none() {
            self.sink.warning(
                span,
                "integer constant is too large for 'long long', so it is an '__int128'",
            );
        }
        Some((Number::Int(value), kind.unwrap_or(Int128).ty()))
    }

    pub fn char_literal(&mut self, spelling: Name, span: Span) -> ExprId {
        let (encoding, value) = literal::decode_char(
            spelling,
            span,
            self.options.signed_char,
            self.names,
            self.sink,
        );
        let ty = match encoding {
            Encoding::Plain => Ty::INT,
            Encoding::Utf8 => IntKind::UChar.ty(),
            _ => unit_type(encoding),
        };
        self.int(value.into(), ty, span)
    }

    pub fn string_literal(&mut self, string: &ast::StringLiteral) -> ExprId {
        let decoded = literal::decode_string(&string.pieces, string.span, self.names, self.sink);
        self.string(unit_type(decoded.encoding), decoded.bytes, string.span)
    }

    /// The array that holds these units and a final zero. Equal strings share one.
    pub fn string(&mut self, unit: Ty, bytes: Vec<u8>, span: Span) -> ExprId {
        let key = (unit, bytes);
        let global = self.strings.get(&key).copied().unwrap_or_else(|| {
            let length = key.1.len() as u64 / self.types().size(unit) + 1;
            let ty = self.program.types.array(unit, Length::Fixed(length));
            let chunks = if key.1.is_empty() {
                Vec::new()
            } else {
                vec![(0, Chunk::Bytes(key.1.clone()))]
            };
            let global = self.anonymous_global("str", ty, chunks, span);
            self.program.globals[global].read_only = true;
            *self.strings.entry(key).or_insert(global)
        });
        self.node(
            ExprKind::Global(global),
            self.program.globals[global].ty,
            span,
        )
    }

    pub fn anonymous_global(
        &mut self,
        stem: &str,
        ty: Ty,
        chunks: Vec<(u64, Chunk)>,
        span: Span,
    ) -> GlobalId {
        let mut global = Global::internal(self.private_name(&format!(".{stem}")), ty, span);
        let end = chunks
            .last()
            .map_or(0, |(offset, chunk)| offset + chunk.size());
        global.definition = Definition::Data {
            size: self.types().size(ty).max(end),
            chunks,
        };
        global.anonymous = true;
        self.program.globals.push(global)
    }

    /// The global that holds it, if the expression is a string literal.
    pub fn as_string(&self, expr: ExprId) -> Option<GlobalId> {
        let ExprKind::Global(global) = self.kind(expr) else {
            return None;
        };
        self.program.globals[global].read_only.then_some(global)
    }
}

fn parse_float(numeral: &str, suffix: &str) -> Option<(Number, Ty)> {
    let kind = match suffix {
        "f" | "f32" => FloatKind::Float,
        "" | "d" | "f64" | "f32x" => FloatKind::Double,
        "l" | "f128" | "f64x" => FloatKind::LongDouble,
        _ => return None,
    };
    let ends_well = numeral.ends_with(|c: char| c.is_ascii_digit() || c == '.');
    Some((
        arithmetic::parse_float(kind, numeral).filter(|_| ends_well)?,
        kind.ty(),
    ))
}
