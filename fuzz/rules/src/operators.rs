//! What each operator on bit-vectors gives. The kernel's own `evaluate` is not used, since shared
//! arithmetic hides shared mistakes.

use vouch_kernel::{FloatOp, Kind};

/// Some bits, and how many.
#[derive(Clone, Copy, Default)]
pub struct Bits {
    pub width: u32,
    pub value: u64,
}

impl Bits {
    /// The low `width` bits of the integer.
    pub fn wrapping(width: u32, integer: i128) -> Bits {
        let value = (integer & ((1 << width) - 1)) as u64;
        Bits { width, value }
    }

    pub fn unsigned(self) -> i128 {
        self.value.into()
    }

    pub fn signed(self) -> i128 {
        let is_negative = self.width > 0 && self.value >> (self.width - 1) == 1;
        self.unsigned() - (i128::from(is_negative) << self.width)
    }
}

/// The result, of `width` bits. Operands that the operator does not have are ignored.
pub fn apply(kind: Kind, width: u32, [a, b, c]: [Bits; 3]) -> u64 {
    let overflows = |exact: i128| i128::from(Bits::wrapping(a.width, exact).signed() != exact);
    let amount = b.value % u64::from(width);
    let integer = match kind {
        Kind::Add => a.unsigned() + b.unsigned(),
        Kind::Sub => a.unsigned() - b.unsigned(),
        Kind::Mul => a.signed() * b.signed(),
        Kind::UMulHigh => a.unsigned().wrapping_mul(b.unsigned()) >> width,
        Kind::SMulHigh => (a.signed() * b.signed()) >> width,
        Kind::UDiv | Kind::SDiv if b.value == 0 => -1,
        Kind::URem | Kind::SRem if b.value == 0 => a.unsigned(),
        Kind::UDiv => a.unsigned() / b.unsigned(),
        Kind::SDiv => a.signed() / b.signed(),
        Kind::URem => a.unsigned() % b.unsigned(),
        Kind::SRem => a.signed() % b.signed(),
        Kind::And => a.unsigned() & b.unsigned(),
        Kind::Or => a.unsigned() | b.unsigned(),
        Kind::Xor => a.unsigned() ^ b.unsigned(),
        Kind::Shl => a.unsigned() << amount,
        Kind::LShr => a.unsigned() >> amount,
        Kind::AShr => a.signed() >> amount,
        Kind::Extract(low) => a.unsigned() >> low,
        Kind::Concat => a.unsigned() << b.width | b.unsigned(),
        Kind::Sext => a.signed(),
        Kind::Eq => (a.value == b.value).into(),
        Kind::Ult => (a.value < b.value).into(),
        Kind::Slt => (a.signed() < b.signed()).into(),
        Kind::AddOverflows => overflows(a.signed() + b.signed()),
        Kind::SubOverflows => overflows(a.signed() - b.signed()),
        Kind::MulOverflows => overflows(a.signed() * b.signed()),
        Kind::Ite if a.value == 1 => b.unsigned(),
        Kind::Ite => c.unsigned(),
        Kind::Aligned(power) => (a.value.trailing_zeros() >= power.into()).into(),
        Kind::Float { op, .. } => double(op, a, b).into(),
        _ => unreachable!("no case makes {kind:?}"),
    };
    Bits::wrapping(width, integer).value
}

fn double(op: FloatOp, a: Bits, b: Bits) -> u64 {
    const CANONICAL_NAN: u64 = 0x7ff8 << 48;
    let [x, y] = [a.value, b.value].map(f64::from_bits);
    let result = match op {
        FloatOp::Add => x + y,
        FloatOp::Sub => x - y,
        FloatOp::Mul => x * y,
        FloatOp::Div => x / y,
        FloatOp::FromSigned => a.signed() as f64,
        FloatOp::FromUnsigned => a.value as f64,
        _ => unreachable!("no case makes {op:?}"),
    };
    if result.is_nan() {
        CANONICAL_NAN
    } else {
        result.to_bits()
    }
}
