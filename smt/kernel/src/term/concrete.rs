//! What each bit-vector operation gives on constants.

use super::Kind;

/// The low `width` bits set.
pub const fn mask(width: u32) -> u64 {
    if width >= 64 {
        u64::MAX
    } else {
        (1 << width) - 1
    }
}

/// The low `width` bits, read in two's complement.
pub const fn signed(width: u32, bits: u64) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// The result of width `width`, given the width of the first argument. None if the operation is not interpreted.
pub fn evaluate(kind: Kind, width: u32, first_width: u32, [a, b, c]: [u64; 3]) -> Option<u64> {
    if !(1..=64).contains(&width) || !(1..=64).contains(&first_width) {
        return None;
    }
    let wide_a = i128::from(signed(first_width, a));
    let wide_b = i128::from(signed(first_width, b));
    let overflows = |exact: i128| u64::from(exact != i128::from(signed(first_width, exact as u64)));
    let amount = b & u64::from(width - 1);
    let bits = match kind {
        Kind::Add => a.wrapping_add(b),
        Kind::Sub => a.wrapping_sub(b),
        Kind::Mul => a.wrapping_mul(b),
        Kind::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Kind::SMulHigh => ((wide_a * wide_b) >> width) as u64,
        Kind::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Kind::URem => a.checked_rem(b).unwrap_or(a),
        Kind::SDiv => wide_a.checked_div(wide_b).unwrap_or(-1) as u64,
        Kind::SRem => wide_a.checked_rem(wide_b).unwrap_or(wide_a) as u64,
        Kind::And => a & b,
        Kind::Or => a | b,
        Kind::Xor => a ^ b,
        Kind::Shl => a << amount,
        Kind::LShr => a >> amount,
        Kind::AShr => (wide_a >> amount) as u64,
        Kind::Extract(low) => a >> low,
        Kind::Concat => a << (width - first_width) | b,
        Kind::Sext => wide_a as u64,
        Kind::Eq => u64::from(a == b),
        Kind::Ult => u64::from(a < b),
        Kind::Slt => u64::from(wide_a < wide_b),
        Kind::AddOverflows => overflows(wide_a + wide_b),
        Kind::SubOverflows => overflows(wide_a - wide_b),
        Kind::MulOverflows => overflows(wide_a * wide_b),
        Kind::Ite if a == 1 => b,
        Kind::Ite => c,
        _ => return None,
    };
    Some(bits & mask(width))
}
