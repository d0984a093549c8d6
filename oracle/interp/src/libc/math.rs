//! `<math.h>`. The functions that IEEE 754 makes exact are exact here. The transcendental ones are
//! the host's, and may differ from the target's in the last place.

use super::{EDOM, ERANGE, Lookup, Reply, Runtime, int, pair, wide, word};
use crate::engine::{OrStop, Value};
use crate::eval::{self, float};
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, Round};
use vouch_ir::Type;

/// One of C's three floating types, as it travels in registers.
pub trait Real: Float {
    const TYPE: Type;
    const WORDS: usize = Self::BITS.div_ceil(64);
    /// The parameters of a function of one, two and three of these, and of one of these and a word.
    const PARAMS: [&str; 4];

    fn argument(args: &[Value], index: usize) -> Self {
        Self::from_bits(if Self::WORDS == 2 {
            wide(args, 2 * index)
        } else {
            args[index].bits.into()
        })
    }
}

impl Real for Single {
    const TYPE: Type = Type::F32;
    const PARAMS: [&str; 4] = ["f", "ff", "fff", "fw"];
}

impl Real for Double {
    const TYPE: Type = Type::F64;
    const PARAMS: [&str; 4] = ["d", "dd", "ddd", "dw"];
}

impl Real for Quad {
    const TYPE: Type = Type::F128;
    const PARAMS: [&str; 4] = ["ww", "wwww", "wwwwww", "www"];
}

pub fn find(name: &str) -> Lookup {
    exact::<Double>(name)
        .or_else(|| inexact::<Double>(name))
        .or_else(|| {
            name.strip_suffix('f')
                .and_then(|name| exact::<Single>(name).or_else(|| inexact::<Single>(name)))
        })
        .or_else(|| name.strip_suffix('l').and_then(exact::<Quad>))
}

pub fn real<F: Real>(value: F) -> OrStop<Reply> {
    pair(float::soft_bits(value))
}

fn exact<F: Real>(name: &str) -> Lookup {
    let [one, two, three, with_word] = F::PARAMS;
    fn rounded<F: Real>(args: &[Value], round: Round) -> F {
        F::argument(args, 0).round_to_integral(round).value
    }
    fn to_long<F: Real>(value: F) -> OrStop<Reply> {
        pair(float::to_int(F::TYPE, value.to_bits(), true, 64).0)
    }
    Some(match name {
        "fabs" => (one, |_, a| pair(F::argument(a, 0).abs().to_bits())),
        "copysign" => (two, |_, a| {
            pair(F::argument(a, 0).copy_sign(F::argument(a, 1)).to_bits())
        }),
        "floor" => (one, |_, a| real(rounded::<F>(a, Round::TowardNegative))),
        "ceil" => (one, |_, a| real(rounded::<F>(a, Round::TowardPositive))),
        "trunc" => (one, |_, a| real(rounded::<F>(a, Round::TowardZero))),
        "round" => (one, |_, a| real(rounded::<F>(a, Round::NearestTiesToAway))),
        "rint" | "nearbyint" => (one, |_, a| real(rounded::<F>(a, Round::NearestTiesToEven))),
        "lround" | "llround" => (one, |_, a| {
            to_long(rounded::<F>(a, Round::NearestTiesToAway))
        }),
        "lrint" | "llrint" => (one, |_, a| {
            to_long(rounded::<F>(a, Round::NearestTiesToEven))
        }),
        "fmod" => (two, |_, a| {
            real(F::argument(a, 0).c_fmod(F::argument(a, 1)).value)
        }),
        "remainder" => (two, |_, a| {
            real(F::argument(a, 0).ieee_rem(F::argument(a, 1)).value)
        }),
        "fma" => (three, |_, a| {
            real(
                F::argument(a, 0)
                    .mul_add(F::argument(a, 1), F::argument(a, 2))
                    .value,
            )
        }),
        "fmin" => (two, |_, a| real(extreme::<F>(a, F::minimum))),
        "fmax" => (two, |_, a| real(extreme::<F>(a, F::maximum))),
        "nextafter" => (two, |_, a| match (F::argument(a, 0), F::argument(a, 1)) {
            (from, to) if from < to => real(from.next_up().value),
            (from, to) if from > to => real(from.next_down().value),
            (from, to) => real(if from.is_nan() { from } else { to }),
        }),
        "ldexp" | "scalbn" => (with_word, |_, a| {
            real(F::argument(a, 0).scalbn(a[F::WORDS].bits as i32))
        }),
        "frexp" => (with_word, |rt, a| {
            let value = F::argument(a, 0);
            let mut exponent = 0;
            let fraction = if value.is_finite() {
                value.frexp(&mut exponent)
            } else {
                value
            };
            rt.memory
                .store(a[F::WORDS], Type::I32, Value::new((exponent as u32).into()))
                .and(real(fraction))
        }),
        "modf" => (with_word, |rt, a| {
            let value = F::argument(a, 0);
            let whole = rounded::<F>(a, Round::TowardZero);
            rt.memory
                .write_bytes(a[F::WORDS], &whole.to_bits().to_le_bytes()[..F::BITS / 8])?;
            real(
                if value.is_infinite() {
                    F::ZERO
                } else {
                    (value - whole).value
                }
                .copy_sign(value),
            )
        }),
        "nan" => ("w", |_, _| real(F::NAN)),
        "isnan" | "__isnan" => (one, |_, a| word(F::argument(a, 0).is_nan().into())),
        "finite" | "__finite" => (one, |_, a| word(F::argument(a, 0).is_finite().into())),
        "__signbit" => (one, |_, a| word(F::argument(a, 0).is_negative().into())),
        "isinf" | "__isinf" => (one, |_, a| {
            let value = F::argument(a, 0);
            int(i64::from(value.is_infinite()) * if value.is_negative() { -1 } else { 1 })
        }),
        "__fpclassify" => (one, |_, a| {
            let value = F::argument(a, 0);
            let classes = [
                value.is_nan(),
                value.is_infinite(),
                value.is_zero(),
                value.is_denormal(),
            ];
            word(
                classes
                    .iter()
                    .position(|&holds| holds)
                    .unwrap_or(classes.len()) as u64,
            )
        }),
        _ => return None,
    })
}

fn extreme<F: Real>(args: &[Value], choose: fn(F, F) -> F) -> F {
    match (F::argument(args, 0), F::argument(args, 1)) {
        (nan, other) | (other, nan) if nan.is_nan() => other,
        (a, b) => choose(a, b),
    }
}

fn inexact<F: Real>(name: &str) -> Lookup {
    macro_rules! table {
        ($($unary:literal => $one:expr),*; $($binary:literal => $two:expr),*) => {
            match name {
                $($unary => Some((F::PARAMS[0], |rt, a| on_host::<F>(rt, a, |x, _| $one(x)))),)*
                $($binary => Some((F::PARAMS[1], |rt, a| on_host::<F>(rt, a, $two))),)*
                _ => None,
            }
        };
    }
    table! {
        "sqrt" => f64::sqrt, "cbrt" => f64::cbrt, "exp" => f64::exp, "exp2" => f64::exp2, "expm1" => f64::exp_m1,
        "log" => f64::ln, "log2" => f64::log2, "log10" => f64::log10, "log1p" => f64::ln_1p,
        "sin" => f64::sin, "cos" => f64::cos, "tan" => f64::tan,
        "asin" => f64::asin, "acos" => f64::acos, "atan" => f64::atan,
        "sinh" => f64::sinh, "cosh" => f64::cosh, "tanh" => f64::tanh;
        "pow" => f64::powf, "atan2" => f64::atan2, "hypot" => f64::hypot
    }
}

fn on_host<F: Real>(
    rt: &mut Runtime,
    args: &[Value],
    function: fn(f64, f64) -> f64,
) -> OrStop<Reply> {
    let [x, y] = [0, args.len() - 1]
        .map(|at| float::double(float::resize(F::TYPE, Type::F64, args[at].bits.into())));
    let bits = float::resize(Type::F64, F::TYPE, float::double_bits(function(x, y)));
    let result = F::from_bits(bits);
    if result.is_nan() && !x.is_nan() && !y.is_nan() {
        rt.set_errno(EDOM)?;
    } else if result.is_infinite() && x.is_finite() && y.is_finite() {
        rt.set_errno(ERANGE)?;
    }
    word(eval::split(bits)[0])
}
