//! Floating point: uninterpreted functions, worked out only when every operand is a constant.

use super::{Kind, Node, Objects, Term, Terms};
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// A binary format of IEEE 754.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Of 32 bits.
    Single,
    /// Of 64 bits.
    Double,
    /// Its values are pairs of halves.
    Quad,
}

/// The format is that of the float operands, or of the result if there are none. Integer widths are the terms'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the operations are those of IEEE 754")]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Eq,
    Lt,
    FromSigned,
    FromUnsigned,
    ToSigned,
    ToUnsigned,
    /// Whether the value, rounded towards zero, fits the integer type.
    FitsI32,
    FitsU32,
    FitsI64,
    FitsU64,
    ToSingle,
    ToDouble,
    ToQuad,
}

/// What a [`Kind::FloatRun`] says of running an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// That it is run in this epoch.
    Happens,
    /// The result under the environment's rounding mode, or the low half of an `f128`.
    Result,
    /// The high half of an `f128` result.
    HighHalf,
    /// The environment that it leaves.
    Environment,
}

impl FloatOp {
    /// Whether the result may depend on the rounding mode.
    pub fn rounds(self) -> bool {
        use FloatOp::*;
        matches!(
            self,
            Add | Sub | Mul | Div | Sqrt | FromSigned | FromUnsigned | ToSingle | ToDouble
        )
    }

    pub(super) fn arity(self) -> usize {
        use FloatOp::*;
        if matches!(self, Add | Sub | Mul | Div | Eq | Lt) {
            2
        } else {
            1
        }
    }

    /// True of the bits too, since every NaN result is the canonical one.
    pub fn is_commutative(self) -> bool {
        matches!(self, FloatOp::Add | FloatOp::Mul | FloatOp::Eq)
    }
}

fn canonical<F: Float>(value: F) -> u128 {
    if value.is_nan() {
        F::NAN.to_bits()
    } else {
        value.to_bits()
    }
}

fn converted<F: FloatConvert<To>, To: Float>(value: F) -> u128 {
    canonical(value.convert(&mut false).value)
}

/// The saturated integer, and whether it fits.
fn to_integer<F: Float>(value: F, width: u32, is_signed: bool) -> (u128, bool) {
    let keeps_sign = F::BITS == 128 && value.is_negative();
    let value = if value.is_nan() {
        if keeps_sign {
            -F::INFINITY
        } else {
            F::INFINITY
        }
    } else {
        value
    };
    let (min, max) = if is_signed {
        (-1i128 << (width - 1), (1 << (width - 1)) - 1)
    } else {
        (0, (1 << width) - 1)
    };
    let rounded = value.to_i128_r(128, Round::TowardZero, &mut false);
    let exact = match rounded.status.contains(Status::INVALID_OP) {
        true if value.is_negative() => i128::MIN,
        true => i128::MAX,
        false => rounded.value,
    };
    (exact.clamp(min, max) as u128, (min..=max).contains(&exact))
}

fn compute<F>(
    op: FloatOp,
    result_width: u32,
    operand_width: u32,
    [first, second]: [u128; 2],
) -> u128
where
    F: FloatConvert<Single> + FloatConvert<Double> + FloatConvert<Quad>,
{
    let a = F::from_bits(first);
    let b = F::from_bits(second);
    match op {
        FloatOp::Add => canonical((a + b).value),
        FloatOp::Sub => canonical((a - b).value),
        FloatOp::Mul => canonical((a * b).value),
        FloatOp::Div => canonical((a / b).value),
        // The host's square root is correctly rounded, as IEEE 754 demands. No operation takes that of an `f128`.
        FloatOp::Sqrt if F::BITS == 32 => canonical(F::from_bits(
            f32::from_bits(first as u32).sqrt().to_bits().into(),
        )),
        FloatOp::Sqrt => canonical(F::from_bits(
            f64::from_bits(first as u64).sqrt().to_bits().into(),
        )),
        FloatOp::Eq => (a == b).into(),
        FloatOp::Lt => (a < b).into(),
        FloatOp::FromSigned => F::from_i128(super::signed(operand_width, first as u64).into())
            .value
            .to_bits(),
        FloatOp::FromUnsigned => F::from_u128(first).value.to_bits(),
        FloatOp::ToSigned => to_integer(a, result_width, true).0,
        FloatOp::ToUnsigned => to_integer(a, result_width, false).0,
        FloatOp::FitsI32 => to_integer(a, 32, true).1.into(),
        FloatOp::FitsU32 => to_integer(a, 32, false).1.into(),
        FloatOp::FitsI64 => to_integer(a, 64, true).1.into(),
        FloatOp::FitsU64 => to_integer(a, 64, false).1.into(),
        FloatOp::ToSingle => converted::<F, Single>(a),
        FloatOp::ToDouble => converted::<F, Double>(a),
        // Unlike the hardware, libgcc keeps the sign and payload of a NaN.
        FloatOp::ToQuad => FloatConvert::<Quad>::convert(a, &mut false).value.to_bits(),
    }
}

/// Whether the operation raises invalid, divide-by-zero or overflow (IEEE 754, 7.2 to 7.4).
fn is_exceptional<F>(op: FloatOp, result_width: u32, [first, second]: [u128; 2]) -> bool
where
    F: FloatConvert<Single> + FloatConvert<Double>,
{
    let a = F::from_bits(first);
    let b = F::from_bits(second);
    let is_grave = |status: Status| {
        status.intersects(Status::INVALID_OP | Status::DIV_BY_ZERO | Status::OVERFLOW)
    };
    match op {
        FloatOp::FromSigned | FloatOp::FromUnsigned => false,
        FloatOp::FitsI32 | FloatOp::FitsU32 | FloatOp::FitsI64 | FloatOp::FitsU64 => false,
        _ if a.is_signaling() || b.is_signaling() => true,
        FloatOp::Add => is_grave((a + b).status),
        FloatOp::Sub => is_grave((a - b).status),
        FloatOp::Mul => is_grave((a * b).status),
        FloatOp::Div => is_grave((a / b).status),
        FloatOp::Sqrt => a < F::ZERO,
        FloatOp::Lt => a.is_nan() || b.is_nan(),
        FloatOp::ToSigned | FloatOp::ToUnsigned => {
            !to_integer(a, result_width, op == FloatOp::ToSigned).1
        }
        FloatOp::ToSingle => is_grave(FloatConvert::<Single>::convert(a, &mut false).status),
        FloatOp::ToDouble => is_grave(FloatConvert::<Double>::convert(a, &mut false).status),
        FloatOp::Eq | FloatOp::ToQuad => false,
    }
}

impl Format {
    /// Whether libgcc may give another result than the hardware: see [`vouch_ir::UnaryOp`].
    fn is_left_to_libgcc(self, op: FloatOp, bits: u128) -> bool {
        let is_odd_nan = || match self {
            Format::Single => canonical(Single::from_bits(bits)) != bits,
            Format::Double => canonical(Double::from_bits(bits)) != bits,
            Format::Quad => false,
        };
        matches!(
            op,
            FloatOp::ToDouble | FloatOp::ToSigned | FloatOp::ToUnsigned
        ) && is_odd_nan()
    }

    fn is_exceptional(self, op: FloatOp, result_width: u32, operands: [u128; 2]) -> bool {
        match self {
            Format::Single => is_exceptional::<Single>(op, result_width, operands),
            Format::Double => is_exceptional::<Double>(op, result_width, operands),
            Format::Quad => is_exceptional::<Quad>(op, result_width, operands),
        }
    }

    /// The result's bits, of which the low `result_width` count, or all 128 for an `f128`.
    fn evaluate(
        self,
        op: FloatOp,
        result_width: u32,
        operand_width: u32,
        operands: [u128; 2],
    ) -> u128 {
        match self {
            Format::Single => compute::<Single>(op, result_width, operand_width, operands),
            Format::Double => compute::<Double>(op, result_width, operand_width, operands),
            Format::Quad => compute::<Quad>(op, result_width, operand_width, operands),
        }
    }
}

impl Terms {
    /// The value of a [`Kind::Float`] whose operands are constants, unless it raises a flag that counts as behaviour.
    pub fn float_value(&self, node: Node, objects: &Objects) -> Option<u64> {
        let Kind::Float { op, format, high } = node.kind else {
            return None;
        };
        let first = *node.args().first()?;
        let operands = [
            self.wide_value(first)?,
            self.wide_value(*node.args().last()?)?,
        ];
        if objects.keeps_float_exceptions && format.is_exceptional(op, node.width(), operands) {
            return None;
        }
        if !objects.globals.extensions.float && format.is_left_to_libgcc(op, operands[0]) {
            return None;
        }
        let bits = format.evaluate(op, node.width(), self.width(first), operands);
        Some(if high { bits >> 64 } else { bits } as u64)
    }

    fn wide_value(&self, term: Term) -> Option<u128> {
        match self.matches(term, Kind::Pair) {
            Some([high, low]) => {
                Some(u128::from(self.value(high)?) << 64 | u128::from(self.value(low)?))
            }
            None => self.value(term).map(u128::from),
        }
    }
}
