//! Value ranges: the abstract domain of integers that the passes share, and each operation's
//! transfer function.
//!
//! A range over-approximates: it contains every value that can occur, and may contain more. It is
//! the interval domain of Cousot and Cousot, "Abstract Interpretation" (1977), with one interval
//! for each sign, because the IR's integers are compared both as signed and as unsigned.

use super::evaluate::ones;
use vouch_ir::{BinaryOp, Cond, Operand, Type, UnaryOp};

/// Whether an integer's bits are read as a signed or as an unsigned number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    /// The extension that keeps the number.
    pub fn extension(self) -> UnaryOp {
        match self {
            Sign::Signed => UnaryOp::Sext,
            Sign::Unsigned => UnaryOp::Zext,
        }
    }

    /// The comparison `<`, or `<=` if it is inclusive.
    pub fn order(self, is_inclusive: bool) -> Cond {
        match (self, is_inclusive) {
            (Sign::Signed, false) => Cond::Slt,
            (Sign::Signed, true) => Cond::Sle,
            (Sign::Unsigned, false) => Cond::Ult,
            (Sign::Unsigned, true) => Cond::Ule,
        }
    }

    /// The number that a constant operand stands for.
    pub fn value(self, operand: Operand) -> Option<i128> {
        match (operand, self) {
            (Operand::Const(_, bits), Sign::Unsigned) => Some(bits.into()),
            _ => operand.as_signed().map(i128::from),
        }
    }

    /// Whether the type can represent the number.
    pub fn fits(self, ty: Type, number: i128) -> bool {
        let (min, max) = Range::full(ty).bounds(self);
        (min..=max).contains(&number)
    }
}

/// Inclusive bounds.
type Bounds = (i64, i64);

const EMPTY: Bounds = (i64::MAX, i64::MIN);

/// A set of integers of one type: an interval of negative values and an interval of the others.
///
/// Together they give exact bounds in both the signed and the unsigned order, and can leave out
/// zero. Operations on two ranges need them to have the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    ty: Type,
    halves: [Bounds; 2],
}

fn clipped(a: Bounds, b: Bounds) -> Bounds {
    Some((a.0.max(b.0), a.1.min(b.1)))
        .filter(|(low, high)| low <= high)
        .unwrap_or(EMPTY)
}

impl Range {
    /// Every value of the type.
    pub fn full(ty: Type) -> Range {
        let largest = ones(ty.bits().min(64) - 1) as i64;
        Range {
            ty,
            halves: [(!largest, -1), (0, largest)],
        }
    }

    /// No value: the range of code that never runs.
    pub fn empty(ty: Type) -> Range {
        Range {
            ty,
            halves: [EMPTY; 2],
        }
    }

    /// Just the low bits of `value`.
    pub fn constant(ty: Type, value: i64) -> Range {
        Range::wrapping(ty, value.into(), value.into())
    }

    /// The low bits of each number from `low` to `high`, inclusive. It is empty if `low > high`.
    pub fn wrapping(ty: Type, low: i128, high: i128) -> Range {
        let full = Range::full(ty);
        let unused = 64 - ty.bits().min(64);
        if low > high {
            return Range::empty(ty);
        }
        if high.abs_diff(low) >= ones(ty.bits()).into() {
            return full;
        }
        let [low, high] = [low, high].map(|bound| (bound as i64) << unused >> unused);
        let within = |bounds: Bounds| Range {
            ty,
            halves: full.halves.map(|half| clipped(half, bounds)),
        };
        if low <= high {
            within((low, high))
        } else {
            within((low, i64::MAX)).union(within((i64::MIN, high)))
        }
    }

    /// The type of its values.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// Whether it has no value.
    pub fn is_empty(self) -> bool {
        self.halves == [EMPTY; 2]
    }

    /// Whether it has every value of its type.
    pub fn is_full(self) -> bool {
        self == Range::full(self.ty)
    }

    /// Whether no value has its sign bit set.
    pub fn is_non_negative(self) -> bool {
        self.halves[0] == EMPTY
    }

    /// Whether every value of `other` is in it.
    pub fn contains(self, other: Range) -> bool {
        self.union(other) == self
    }

    /// Its one value, sign-extended, if it has exactly one.
    pub fn only_value(self) -> Option<i64> {
        let (low, high) = self.signed();
        (low == high).then_some(low as i64)
    }

    /// The least and the greatest value, read as signed. If it is empty, the first is the greater.
    pub fn signed(self) -> (i128, i128) {
        let [negative, other] = self.halves;
        (
            negative.0.min(other.0).into(),
            negative.1.max(other.1).into(),
        )
    }

    /// The least and the greatest value, read as unsigned. If it is empty, the first is the
    /// greater.
    pub fn unsigned(self) -> (i128, i128) {
        let bits = |value: i64| i128::from(value as u64 & ones(self.ty.bits()));
        match self.halves {
            [EMPTY, (low, high)] => (low.into(), high.into()),
            [(low, high), EMPTY] | [(_, high), (low, _)] => (bits(low), bits(high)),
        }
    }

    /// The least and the greatest value, when read with this sign.
    pub(crate) fn bounds(self, sign: Sign) -> (i128, i128) {
        match sign {
            Sign::Signed => self.signed(),
            Sign::Unsigned => self.unsigned(),
        }
    }

    /// The greatest value if `direction` is positive, and otherwise the least.
    pub(crate) fn furthest(self, sign: Sign, direction: i64) -> i128 {
        let (min, max) = self.bounds(sign);
        if direction > 0 { max } else { min }
    }

    fn zip(self, other: Range, join: impl Fn(Bounds, Bounds) -> Bounds) -> Range {
        Range {
            halves: [0, 1].map(|half| join(self.halves[half], other.halves[half])),
            ..self
        }
    }

    /// The smallest range that contains both.
    pub fn union(self, other: Range) -> Range {
        self.zip(other, |a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The values that are in both.
    pub fn intersection(self, other: Range) -> Range {
        self.zip(other, clipped)
    }

    /// The widening operator: the union, with each bound that `other` passes moved as far as it can
    /// go. Repeating it reaches a fixed point in a few steps.
    pub fn widened(self, other: Range) -> Range {
        let widen = |a: Bounds, b: Bounds| {
            (
                if b.0 < a.0 { i64::MIN } else { a.0 },
                if b.1 > a.1 { i64::MAX } else { a.1 },
            )
        };
        self.zip(other, widen).intersection(Range::full(self.ty))
    }

    /// The range without this value, if the value is one of its bounds. Otherwise it stays.
    pub fn without(self, value: i64) -> Range {
        let trim = |(low, high): Bounds| match (low == value, high == value) {
            _ if low > high => EMPTY,
            (true, true) => EMPTY,
            (at_low, at_high) => (low + i64::from(at_low), high - i64::from(at_high)),
        };
        Range {
            halves: self.halves.map(trim),
            ..self
        }
    }

    /// The values that each of the two may have when the comparison holds.
    pub fn satisfying(cond: Cond, left: Range, right: Range) -> [Range; 2] {
        let bounds = match cond {
            Cond::Eq => return [left.intersection(right); 2],
            Cond::Ne => {
                let apart = |ours: Range, theirs: Range| {
                    theirs
                        .only_value()
                        .map_or(ours, |value| ours.without(value))
                };
                return [apart(left, right), apart(right, left)];
            }
            Cond::Slt | Cond::Sle => Range::signed,
            Cond::Ult | Cond::Ule => Range::unsigned,
            Cond::FEq | Cond::FNe | Cond::FLt | Cond::FLe => return [left, right],
        };
        let gap = i128::from(matches!(cond, Cond::Slt | Cond::Ult));
        let (least, most) = bounds(Range::full(left.ty));
        [
            left.intersection(Range::wrapping(left.ty, least, bounds(right).1 - gap)),
            right.intersection(Range::wrapping(left.ty, bounds(left).0 + gap, most)),
        ]
    }

    /// Whether the comparison holds, if it is the same for all these values.
    pub fn compare(cond: Cond, left: Range, right: Range) -> Option<bool> {
        let is_impossible = |cond, a, b| {
            Range::satisfying(cond, a, b)
                .iter()
                .any(|range| range.is_empty())
        };
        let opposite = match cond {
            Cond::Eq => Cond::Ne,
            Cond::Ne => Cond::Eq,
            Cond::Slt => Cond::Sle,
            Cond::Sle => Cond::Slt,
            Cond::Ult => Cond::Ule,
            Cond::Ule => Cond::Ult,
            Cond::FEq | Cond::FNe | Cond::FLt | Cond::FLe => return None,
        };
        if is_impossible(cond, left, right) {
            Some(false)
        } else {
            is_impossible(opposite, right, left).then_some(true)
        }
    }

    /// The results of a conversion to the type `to`. It is precise for truncations and extensions.
    pub fn unary(self, op: UnaryOp, to: Type) -> Range {
        let each_half = |bits: fn(Range) -> (i128, i128)| {
            let halves = [[self.halves[0], EMPTY], [EMPTY, self.halves[1]]]
                .map(|halves| bits(Range { halves, ..self }));
            Range::wrapping(to, halves[0].0, halves[0].1).union(Range::wrapping(
                to,
                halves[1].0,
                halves[1].1,
            ))
        };
        match op {
            UnaryOp::Trunc | UnaryOp::Sext => each_half(Range::signed),
            UnaryOp::Zext => each_half(Range::unsigned),
            _ => Range::full(to),
        }
    }

    /// The values of type `from` whose extension is in the range.
    pub fn before_extension(self, op: UnaryOp, from: Type) -> Range {
        self.intersection(Range::full(from).unary(op, self.ty))
            .unary(UnaryOp::Trunc, from)
    }

    /// The bounds of a sum, a difference or a product, before it wraps.
    fn exact(op: BinaryOp, a: (i128, i128), b: (i128, i128)) -> Option<(i128, i128)> {
        match op {
            BinaryOp::Add => Some((a.0 + b.0, a.1 + b.1)),
            BinaryOp::Sub => Some((a.0 - b.1, a.1 - b.0)),
            BinaryOp::Mul => {
                let corners = [
                    a.0.checked_mul(b.0)?,
                    a.0.checked_mul(b.1)?,
                    a.1.checked_mul(b.0)?,
                    a.1.checked_mul(b.1)?,
                ];
                Some((*corners.iter().min()?, *corners.iter().max()?))
            }
            _ => None,
        }
    }

    /// Whether a sum, a difference or a product of these values never overflows as a signed one.
    pub fn never_overflows(op: BinaryOp, left: Range, right: Range) -> bool {
        let (least, most) = Range::full(left.ty).signed();
        Range::exact(op, left.signed(), right.signed())
            .is_some_and(|(low, high)| least <= low && high <= most)
    }

    /// The results of the operation, for those operands on which it is defined.
    pub fn binary(op: BinaryOp, strict: bool, left: Range, right: Range) -> Range {
        use BinaryOp::*;
        let ty = left.ty;
        let full = Range::full(left.ty);
        if left.is_empty() || right.is_empty() {
            return Range::empty(ty);
        }
        let (low, high) = left.signed();
        let (least, most) = left.unsigned();
        let (least_right, most_right) = right.unsigned();
        let amount = right.only_value().map(|amount| amount as u32 % ty.bits());
        let divisor = right.signed();
        let (low, high) = match (op, amount) {
            (Add | Sub | Mul, _) => {
                let limits = if strict {
                    full.signed()
                } else {
                    (i128::MIN, i128::MAX)
                };
                let wrap = |(low, high)| Range::wrapping(ty, low, high);
                let signed = Range::exact(op, (low, high), divisor)
                    .map(|(a, b)| (a.max(limits.0), b.min(limits.1)));
                let unsigned = Range::exact(op, (least, most), (least_right, most_right));
                return signed
                    .map_or(full, wrap)
                    .intersection(unsigned.map_or(full, wrap));
            }
            (And, _) => (0, most.min(most_right)),
            (Or | Xor, _) => {
                let at_least = if op == Or { least.max(least_right) } else { 0 };
                (
                    at_least,
                    ones(128 - most.max(most_right).leading_zeros()).into(),
                )
            }
            (Shl, Some(amount)) => (low << amount, high << amount),
            (LShr, Some(amount)) => (least >> amount, most >> amount),
            (AShr, Some(amount)) => (low >> amount, high >> amount),
            (LShr, None) => (0, most),
            (AShr, None) => (low.min(0), high.max(-1)),
            (UDiv, _) if least_right > 0 || strict => {
                (least / most_right.max(1), most / least_right.max(1))
            }
            (URem, _) if least_right > 0 || strict => (0, most.min(most_right - 1)),
            (SDiv, _) if divisor.0 > 0 => (
                (low / divisor.0).min(low / divisor.1),
                (high / divisor.0).max(high / divisor.1),
            ),
            (SRem, _) if least_right > 0 || strict => {
                let largest = divisor.0.abs().max(divisor.1.abs()) - 1;
                (low.min(0).max(-largest), high.max(0).min(largest))
            }
            _ => return full,
        };
        Range::wrapping(ty, low, high)
    }
}
