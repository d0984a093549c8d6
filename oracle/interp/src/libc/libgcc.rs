//! The routines of libgcc that the front end calls for `__int128`, complex numbers and builtins.

use super::math::{Real, real};
use super::{Lookup, Reply, Runtime, pair, wide, word};
use crate::UndefinedKind;
use crate::engine::{OrStop, Value, not_modelled, undefined};
use crate::eval::float;
use rustc_apfloat::ieee::{Double, Quad, Single};
use vouch_ir::Type;

pub fn find(name: &str) -> Lookup {
    Some(match name {
        "__multi3" => ("wwww", |_, a| pair(wide(a, 0).wrapping_mul(wide(a, 2)))),
        "__divti3" => ("wwww", |_, a| {
            divide(a, |x, y| {
                (x as i128).checked_div(y as i128).map(|q| q as u128)
            })
        }),
        "__modti3" => ("wwww", |_, a| {
            divide(a, |x, y| {
                (x as i128).checked_rem(y as i128).map(|r| r as u128)
            })
        }),
        "__udivti3" => ("wwww", |_, a| divide(a, u128::checked_div)),
        "__umodti3" => ("wwww", |_, a| divide(a, u128::checked_rem)),
        "__ashlti3" => ("www", |_, a| shift(a, u128::checked_shl)),
        "__lshrti3" => ("www", |_, a| shift(a, u128::checked_shr)),
        "__ashrti3" => ("www", |_, a| {
            shift(a, |x, by| (x as i128).checked_shr(by).map(|x| x as u128))
        }),
        "__clzdi2" => ("w", |_, a| word(not_zero(a[0])?.leading_zeros().into())),
        "__ctzdi2" => ("w", |_, a| word(not_zero(a[0])?.trailing_zeros().into())),
        "__popcountdi2" => ("w", |_, a| word(a[0].bits.count_ones().into())),
        "__paritydi2" => ("w", |_, a| word((a[0].bits.count_ones() % 2).into())),
        "__clrsbdi2" => ("w", |_, a| {
            word((a[0].bits.leading_zeros().max(a[0].bits.leading_ones()) - 1).into())
        }),
        "__ffsdi2" | "ffs" | "ffsl" | "ffsll" => ("w", |_, a| {
            word(((a[0].bits.trailing_zeros() + 1) % 65).into())
        }),
        "__bswapsi2" => ("w", |_, a| word((a[0].bits as u32).swap_bytes().into())),
        "__bswapdi2" => ("w", |_, a| word(a[0].bits.swap_bytes())),
        _ => {
            return floating::<Single>(name, "s")
                .or(floating::<Double>(name, "d"))
                .or(floating::<Quad>(name, "t"));
        }
    })
}

fn divide(args: &[Value], op: fn(u128, u128) -> Option<u128>) -> OrStop<Reply> {
    let kind = if wide(args, 2) == 0 {
        UndefinedKind::DivisionByZero
    } else {
        UndefinedKind::SignedOverflow
    };
    pair(op(wide(args, 0), wide(args, 2)).ok_or_else(|| undefined(kind, "in 128 bits"))?)
}

fn shift(args: &[Value], op: fn(u128, u32) -> Option<u128>) -> OrStop<Reply> {
    pair(
        op(wide(args, 0), args[2].bits as u32)
            .ok_or_else(|| undefined(UndefinedKind::ShiftOutOfRange, "in 128 bits"))?,
    )
}

fn not_zero(value: Value) -> OrStop<u64> {
    if value.bits == 0 {
        Err(undefined(
            UndefinedKind::BadLibraryCall,
            "counting the zeros of 0",
        ))
    } else {
        Ok(value.bits)
    }
}

/// `mode` is the letter that stands for the type in libgcc's names.
fn floating<F: Real>(name: &str, mode: &str) -> Lookup {
    let name = name.strip_prefix("__")?;
    let is = |before: &str, after: &str| {
        name.strip_prefix(before)
            .and_then(|rest| rest.strip_prefix(mode))
            == Some(after)
    };
    let [one, two, _, with_word] = F::PARAMS;
    // A complex `long double` is returned through a pointer.
    let complex = match F::TYPE {
        Type::F32 => "ffff",
        Type::F64 => "dddd",
        _ => "wwwwwwwww",
    };
    Some(match () {
        _ if is("floatti", "f") => ("ww", |_, a| {
            pair(float::from_signed(F::TYPE, wide(a, 0) as i128))
        }),
        _ if is("floatunti", "f") => ("ww", |_, a| pair(float::from_unsigned(F::TYPE, wide(a, 0)))),
        _ if is("fix", "fti") => (one, |_, a| to_int::<F>(a, true)),
        _ if is("fixuns", "fti") => (one, |_, a| to_int::<F>(a, false)),
        _ if is("unord", "f2") => (two, |_, a| {
            word((F::argument(a, 0).is_nan() || F::argument(a, 1).is_nan()).into())
        }),
        _ if is("powi", "f2") => (with_word, |_, a| {
            real(power(F::argument(a, 0), a[F::WORDS].bits as i32))
        }),
        _ if is("mul", "c3") => (complex, |rt, a| on_complex::<F>(rt, a, multiply)),
        _ if is("div", "c3") => (complex, |rt, a| on_complex::<F>(rt, a, divide_complex)),
        _ => return None,
    })
}

fn to_int<F: Real>(args: &[Value], signed: bool) -> OrStop<Reply> {
    let (value, fits) = float::to_int(F::TYPE, F::argument(args, 0).to_bits(), signed, 128);
    if fits {
        pair(value)
    } else {
        Err(undefined(UndefinedKind::ConversionOutOfRange, ""))
    }
}

fn power<F: Real>(mut base: F, exponent: i32) -> F {
    let one = F::from_u128(1).value;
    let mut result = one;
    let mut rest = exponent.unsigned_abs();
    while rest != 0 {
        result = if rest % 2 == 1 {
            (result * base).value
        } else {
            result
        };
        base = (base * base).value;
        rest /= 2;
    }
    if exponent < 0 {
        (one / result).value
    } else {
        result
    }
}

fn on_complex<F: Real>(
    rt: &mut Runtime,
    args: &[Value],
    op: fn([F; 4]) -> Option<[F; 2]>,
) -> OrStop<Reply> {
    let (result_pointer, operands) = args.split_at(args.len() - 4 * F::WORDS);
    let result = op([0, 1, 2, 3].map(|index| F::argument(operands, index)));
    let parts = result
        .ok_or_else(|| not_modelled("complex arithmetic at the ends of the range"))?
        .map(float::soft_bits);
    if let [to] = *result_pointer {
        rt.memory
            .write_bytes(to, parts.map(u128::to_le_bytes).as_flattened())?;
    }
    Ok(Reply::Values(parts.map(|part| Value::new(part as u64))))
}

/// C17 G.5.1: a product with an infinite factor is infinite, even where the plain formula gives
/// NaNs.
fn multiply<F: Real>(mut parts: [F; 4]) -> Option<[F; 2]> {
    let products = |[a, b, c, d]: [F; 4]| [a * c, b * d, a * d, b * c].map(|product| product.value);
    let combine = |[ac, bd, ad, bc]: [F; 4]| [(ac - bd).value, (ad + bc).value];
    let plain = combine(products(parts));
    if !plain.iter().all(|part| part.is_nan())
        || !parts
            .iter()
            .chain(&products(parts))
            .any(|x| x.is_infinite())
    {
        return Some(plain);
    }
    for factor in parts.chunks_mut(2) {
        let infinite = factor.iter().any(|part| part.is_infinite());
        for part in factor.iter_mut().filter(|part| infinite || part.is_nan()) {
            *part = F::from_u128(part.is_infinite().into())
                .value
                .copy_sign(*part);
        }
    }
    Some(combine(products(parts)).map(|part| (F::INFINITY * part).value))
}

/// Smith's method (R. L. Smith, "Algorithm 116: Complex Division", 1962), fused where the hardware
/// can; `float` takes the plain formula in `double`. Near the ends of the range libgcc rescales,
/// which is not modelled.
fn divide_complex<F: Real>(parts: [F; 4]) -> Option<[F; 2]> {
    let [a, b, c, d] = parts;
    let ordinary = |part: &F| part.is_zero() || part.is_finite() && part.ilogb().abs() < 300;
    if !parts.iter().all(ordinary) || c.is_zero() && d.is_zero() {
        return None;
    }
    if F::TYPE == Type::F32 {
        let [a, b, c, d] = parts.map(|part| f64::from(float::single(part.to_bits())));
        let quotient =
            [a.mul_add(c, b * d), b.mul_add(c, -(a * d))].map(|top| top / c.mul_add(c, d * d));
        return Some(quotient.map(|part| F::from_bits(float::single_bits(part as f32))));
    }
    let sum = |x: F, y: F, z: F| {
        if F::TYPE == Type::F64 {
            x.mul_add(y, z).value
        } else {
            ((x * y).value + z).value
        }
    };
    let (tops, bottom) = if c.abs() < d.abs() {
        let ratio = (c / d).value;
        ([sum(a, ratio, b), sum(b, ratio, -a)], sum(c, ratio, d))
    } else {
        let ratio = (d / c).value;
        ([sum(b, ratio, a), sum(-a, ratio, b)], sum(d, ratio, c))
    };
    Some(tops.map(|top| (top / bottom).value))
}
