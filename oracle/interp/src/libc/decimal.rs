//! Floats as text, exactly. Every binary float is a finite decimal, so all of its digits are
//! computed and then rounded to nearest even.

use std::fmt::Write;
use vouch_ir::Type;

pub struct Number {
    pub negative: bool,
    /// `inf` or `nan`.
    special: Option<&'static str>,
    /// The value is `significand * 2^(exponent - fraction_bits)`.
    significand: u128,
    exponent: i64,
    fraction_bits: usize,
}

/// `0.digits * 10^point`, with no leading zero. Zero has no digits.
struct Digits {
    digits: Vec<u8>,
    point: i64,
}

/// A number's text, before the point is put in.
struct Parts {
    whole: String,
    fraction: String,
    /// With its letter, or empty.
    exponent: String,
}

impl Number {
    /// From an `f64` or an `f128`.
    pub fn new(ty: Type, bits: u128) -> Number {
        let fraction_bits = if ty == Type::F64 { 52 } else { 112 };
        let bias = if ty == Type::F64 { 1023 } else { 16383 };
        let fraction = bits & ((1 << fraction_bits) - 1);
        let biased = (bits >> fraction_bits) as i64 & (2 * bias + 1);
        let significand = fraction | u128::from(biased != 0) << fraction_bits;
        Number {
            negative: bits >> (ty.bits() - 1) == 1,
            special: (biased == 2 * bias + 1).then_some(if fraction == 0 { "inf" } else { "nan" }),
            significand,
            exponent: if significand == 0 {
                0
            } else {
                biased.max(1) - bias
            },
            fraction_bits,
        }
    }

    pub fn is_finite(&self) -> bool {
        self.special.is_none()
    }

    /// In lower case, without the sign or `0x`.
    pub fn magnitude(&self, conversion: u8, precision: Option<usize>, alternate: bool) -> String {
        if let Some(special) = self.special {
            return special.into();
        }
        let places = precision.unwrap_or(6) as i64;
        let Parts {
            whole,
            mut fraction,
            exponent,
        } = match conversion {
            b'a' => self.hexadecimal(precision),
            b'f' => self.digits().fixed(places),
            b'e' => self.digits().scientific(places),
            _ => {
                let mut digits = self.digits();
                let significant = places.max(1);
                let whole_places = digits.point;
                digits.round(significant);
                match digits.point - 1 {
                    exponent if (-4..significant).contains(&exponent) => {
                        digits.fixed(significant - 1 - exponent)
                    }
                    // glibc has settled on no fraction before rounding makes it change style.
                    _ if whole_places == significant => digits.scientific(0),
                    _ => digits.scientific(significant - 1),
                }
            }
        };
        if conversion == b'g' && !alternate || conversion == b'a' && precision.is_none() {
            fraction.truncate(fraction.trim_end_matches('0').len());
        }
        let point = if alternate || !fraction.is_empty() {
            "."
        } else {
            ""
        };
        format!("{whole}{point}{fraction}{exponent}")
    }

    fn hexadecimal(&self, precision: Option<usize>) -> Parts {
        let places = precision.unwrap_or(usize::MAX).min(self.fraction_bits / 4);
        let unit = 1 << (self.fraction_bits - 4 * places);
        let kept = self.significand / unit;
        let twice_rest = 2 * (self.significand % unit);
        let rounded = kept + u128::from(twice_rest > unit || twice_rest == unit && kept % 2 == 1);
        let mut whole = format!("{rounded:0width$x}", width = places + 1);
        let fraction =
            whole.split_off(1) + &"0".repeat(precision.map_or(0, |wanted| wanted - places));
        Parts {
            whole,
            fraction,
            exponent: format!("p{:+}", self.exponent),
        }
    }

    fn digits(&self) -> Digits {
        const LIMB: u128 = 1_000_000_000_000_000_000;
        if self.significand == 0 {
            return Digits {
                digits: Vec::new(),
                point: 1,
            };
        }
        // Dividing by 2 is multiplying by 5 and moving the point.
        let power = self.exponent - self.fraction_bits as i64;
        let factor = if power < 0 { 5u128 } else { 2 };
        let mut times = power.unsigned_abs() as u32;
        let mut limbs = vec![self.significand % LIMB, self.significand / LIMB];
        while times > 0 {
            let batch = times.min(25);
            let mut carry = 0;
            for limb in &mut limbs {
                let product = *limb * factor.pow(batch) + carry;
                *limb = product % LIMB;
                carry = product / LIMB;
            }
            limbs.extend((carry != 0).then_some(carry));
            times -= batch;
        }
        let mut text = String::new();
        limbs
            .iter()
            .rev()
            .for_each(|limb| _ = write!(text, "{limb:018}"));
        let text = text.trim_start_matches('0');
        Digits {
            digits: text.into(),
            point: text.len() as i64 + power.min(0),
        }
    }
}

impl Digits {
    fn round(&mut self, keep: i64) {
        let Ok(keep) = usize::try_from(keep) else {
            return self.digits.clear();
        };
        let Some((&first, rest)) = self.digits.get(keep..).and_then(<[u8]>::split_first) else {
            return;
        };
        let odd = keep > 0 && self.digits[keep - 1] % 2 == 1;
        let up = first > b'5' || first == b'5' && (odd || rest.iter().any(|&digit| digit != b'0'));
        self.digits.truncate(keep);
        if up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(last) => *last += 1,
                None => {
                    self.digits = vec![b'1'];
                    self.point += 1;
                }
            }
        }
    }

    fn text(&self, places: std::ops::Range<i64>) -> String {
        let digit = |place: i64| {
            usize::try_from(place)
                .ok()
                .and_then(|place| self.digits.get(place))
        };
        places
            .map(|place| char::from(*digit(place).unwrap_or(&b'0')))
            .collect()
    }

    fn fixed(mut self, places: i64) -> Parts {
        self.round(self.point + places);
        let whole = if self.point > 0 {
            self.text(0..self.point)
        } else {
            "0".into()
        };
        Parts {
            whole,
            fraction: self.text(self.point..self.point + places),
            exponent: String::new(),
        }
    }

    fn scientific(mut self, places: i64) -> Parts {
        self.round(places + 1);
        Parts {
            whole: self.text(0..1),
            fraction: self.text(1..places + 1),
            exponent: format!("e{:+03}", self.point - 1),
        }
    }
}
