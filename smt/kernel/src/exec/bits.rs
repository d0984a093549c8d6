//! The meaning of the opcodes that count and move bits, in terms of plain arithmetic. Those of the
//! machine follow the chapters of the ISA manual on Zba, Zbb and Zbs.

use crate::term::{Build, Kind, Term};
use vouch_ir::RvOp;

fn by_constant(terms: &mut impl Build, kind: Kind, a: Term, constant: u64) -> Term {
    let constant = terms.constant_like(a, constant);
    terms.binary(kind, a, constant)
}

fn inverse(terms: &mut impl Build, a: Term) -> Term {
    by_constant(terms, Kind::Xor, a, u64::MAX)
}

/// Sums the bits in pairs, nibbles and bytes, and then the bytes by multiplying (Warren, "Hacker's
/// Delight", 5-1).
pub fn count_ones(terms: &mut impl Build, a: Term) -> Term {
    let masked_above = |terms: &mut _, a: Term, shift: u64, mask: u64| {
        let shifted = by_constant(terms, Kind::LShr, a, shift);
        by_constant(terms, Kind::And, shifted, mask)
    };
    let odd = masked_above(terms, a, 1, 0x5555_5555_5555_5555);
    let pairs = terms.sub(a, odd);
    let low = by_constant(terms, Kind::And, pairs, 0x3333_3333_3333_3333);
    let high = masked_above(terms, pairs, 2, 0x3333_3333_3333_3333);
    let nibbles = terms.add(low, high);
    let shifted = by_constant(terms, Kind::LShr, nibbles, 4);
    let sums = terms.add(nibbles, shifted);
    let bytes = by_constant(terms, Kind::And, sums, 0x0f0f_0f0f_0f0f_0f0f);
    let total = by_constant(terms, Kind::Mul, bytes, 0x0101_0101_0101_0101);
    let top_byte = terms.width(a) - 8;
    by_constant(terms, Kind::LShr, total, top_byte.into())
}

/// Counts the zeros that are left once every bit below the highest one is set.
pub fn leading_zeros(terms: &mut impl Build, a: Term) -> Term {
    let smeared = (0..terms.width(a).ilog2()).fold(a, |smeared, step| {
        let shifted = by_constant(terms, Kind::LShr, smeared, 1 << step);
        terms.or(smeared, shifted)
    });
    let above = inverse(terms, smeared);
    count_ones(terms, above)
}

/// Counts the bits that subtracting 1 sets.
pub fn trailing_zeros(terms: &mut impl Build, a: Term) -> Term {
    let less = terms.offset(a, -1);
    let zeros = inverse(terms, a);
    let below = terms.and(less, zeros);
    count_ones(terms, below)
}

pub fn swap_bytes(terms: &mut impl Build, a: Term) -> Term {
    let first = terms.truncate(a, 8);
    (1..terms.width(a) / 8).fold(first, |above, index| {
        let byte = terms.extract(a, 8 * index, 8);
        terms.concat(above, byte)
    })
}

/// A rotation of the low `width` bits. Of its two shifts, `first` goes by the amount and `second` by
/// its negation.
fn rotate(
    terms: &mut impl Build,
    [first, second]: [Kind; 2],
    width: u32,
    registers: [Term; 2],
) -> Term {
    let [a, amount] = registers.map(|register| terms.truncate(register, width));
    let zero = terms.constant(width, 0);
    let rest = terms.sub(zero, amount);
    let moved = terms.binary(first, a, amount);
    let wrapped = terms.binary(second, a, rest);
    let rotated = terms.or(moved, wrapped);
    terms.extend(rotated, 64, true)
}

/// The result of a machine opcode that no one generic operation gives.
pub fn composite(terms: &mut impl Build, op: RvOp, [a, b]: [Term; 2]) -> Term {
    use RvOp::*;
    const LEFT: [Kind; 2] = [Kind::Shl, Kind::LShr];
    const RIGHT: [Kind; 2] = [Kind::LShr, Kind::Shl];
    let a = if matches!(op, AddUw | Sh1addUw | Sh2addUw | Sh3addUw | SllUw) {
        let word = terms.truncate(a, 32);
        terms.extend(word, 64, false)
    } else {
        a
    };
    let scaled_sum = |terms: &mut _, shift: u64| {
        let scaled = by_constant(terms, Kind::Shl, a, shift);
        Build::add(terms, scaled, b)
    };
    match op {
        AddUw => terms.add(a, b),
        Sh1add | Sh1addUw => scaled_sum(terms, 1),
        Sh2add | Sh2addUw => scaled_sum(terms, 2),
        Sh3add | Sh3addUw => scaled_sum(terms, 3),
        SllUw => terms.binary(Kind::Shl, a, b),
        Andn | Orn => {
            let inverse = inverse(terms, b);
            terms.binary(if op == Andn { Kind::And } else { Kind::Or }, a, inverse)
        }
        Xnor => {
            let difference = terms.binary(Kind::Xor, a, b);
            inverse(terms, difference)
        }
        Min | Minu | Max | Maxu => {
            let order = if matches!(op, Min | Max) {
                Kind::Slt
            } else {
                Kind::Ult
            };
            let is_less = terms.less(order, a, b);
            match op {
                Min | Minu => terms.ite(is_less, a, b),
                _ => terms.ite(is_less, b, a),
            }
        }
        Rol => rotate(terms, LEFT, 64, [a, b]),
        Rolw => rotate(terms, LEFT, 32, [a, b]),
        Ror => rotate(terms, RIGHT, 64, [a, b]),
        Rorw => rotate(terms, RIGHT, 32, [a, b]),
        Bext => {
            let shifted = terms.binary(Kind::LShr, a, b);
            by_constant(terms, Kind::And, shifted, 1)
        }
        Bclr | Binv | Bset => {
            let one = terms.constant(64, 1);
            let bit = terms.binary(Kind::Shl, one, b);
            match op {
                Bclr => composite(terms, Andn, [a, bit]),
                Binv => terms.binary(Kind::Xor, a, bit),
                _ => terms.or(a, bit),
            }
        }
        _ => unreachable!("{op} is one generic operation"),
    }
}
