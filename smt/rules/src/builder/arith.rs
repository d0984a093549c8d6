//! Arithmetic. Sums are kept as `c1*x1 + c2*x2 + ... + c`, in order of age, so equal linear expressions are one term.

use super::Builder;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use vouch_kernel::{Build, Kind, Term, mask, signed};

/// A sum of more parts than this stays as it was written, which keeps a long chain of additions linear in time.
const MOST_PARTS: usize = 12;

#[derive(Clone, Default)]
pub struct Sum {
    /// Terms and their coefficients.
    pub parts: SmallVec<[(Term, u64); 4]>,
    pub constant: u64,
}

impl Builder<'_> {
    /// Adds `scale * term` to the sum.
    pub(super) fn accumulate(&self, sum: &mut Sum, term: Term, scale: u64) {
        let mut pending: SmallVec<[(Term, u64); 4]> = SmallVec::from_slice(&[(term, scale)]);
        let mut opened = 0;
        while let Some((term, scale)) = pending.pop() {
            if let Some(value) = self.value(term) {
                sum.constant = sum.constant.wrapping_add(value.wrapping_mul(scale));
            } else if let Some([a, b]) = self
                .matches(term, Kind::Add)
                .filter(|_| opened < MOST_PARTS)
            {
                opened += 1;
                pending.extend([(a, scale), (b, scale)]);
            } else if let (inner, factor @ (0 | 2..)) = self.split_factor(term) {
                pending.push((inner, scale.wrapping_mul(factor)));
            } else {
                match sum.parts.binary_search_by_key(&term, |part| part.0) {
                    Ok(at) => sum.parts[at].1 = sum.parts[at].1.wrapping_add(scale),
                    Err(at) => sum.parts.insert(at, (term, scale)),
                }
            }
        }
    }

    /// `Σ scale * term`, with no zero coefficient.
    pub(crate) fn linear(&self, scaled: &[(Term, u64)]) -> Sum {
        let mut sum = Sum::default();
        let all = mask(self.width(scaled[0].0));
        for &(term, scale) in scaled {
            self.accumulate(&mut sum, term, scale);
        }
        sum.constant &= all;
        sum.parts.retain(|part| {
            part.1 &= all;
            part.1 != 0
        });
        sum
    }

    /// `a - b` modulo 2³², if they differ only in extensions of 32-bit sums, and that is a constant.
    pub(super) fn distance_in_low_half(&self, a: Term, b: Term) -> Option<i32> {
        let difference = self.linear(&[(a, 1), (b, u64::MAX)]);
        let mut low = Sum {
            constant: difference.constant,
            ..Sum::default()
        };
        for (part, scale) in difference.parts {
            let signed = self.matches(part, Kind::Sext).map(|[narrow]| narrow);
            let narrow = signed
                .or(self.zero_extended(part))
                .filter(|&it| self.width(it) == 32)?;
            self.accumulate(&mut low, narrow, scale);
        }
        low.parts
            .iter()
            .all(|part| part.1 as u32 == 0)
            .then_some(low.constant as i32)
    }

    /// Whether two sums, which may be too long to have a normal form, cancel out.
    pub(crate) fn are_same_sum(&self, a: Term, b: Term) -> bool {
        const MOST_STEPS: usize = 256;
        let all = mask(self.width(a));
        let mut constant = 0u64;
        // The youngest goes first, so that a part which both share has cancelled before it is opened.
        let mut parts = BTreeMap::new();
        let add = |parts: &mut BTreeMap<Term, u64>, term: Term, scale: u64| {
            let sum = parts.entry(term).or_default();
            *sum = sum.wrapping_add(scale);
        };
        [(a, 1), (b, u64::MAX)]
            .into_iter()
            .for_each(|(term, scale)| add(&mut parts, term, scale));
        for _ in 0..MOST_STEPS {
            let Some((term, scale)) = parts.pop_last() else {
                return constant & all == 0;
            };
            match (
                self.value(term),
                self.matches::<2>(term, Kind::Add),
                self.split_factor(term),
            ) {
                _ if scale & all == 0 => {}
                (Some(value), ..) => constant = constant.wrapping_add(value.wrapping_mul(scale)),
                (_, Some(halves), _) => halves
                    .into_iter()
                    .for_each(|half| add(&mut parts, half, scale)),
                (.., (inner, factor)) if inner != term => {
                    add(&mut parts, inner, scale.wrapping_mul(factor))
                }
                _ => return false,
            }
        }
        false
    }

    pub(crate) fn build_sum(&mut self, width: u32, sum: &Sum) -> Term {
        let mut total: Option<Term> = None;
        for &(term, scale) in &sum.parts {
            let part = self.scaled_as_written(term, scale);
            total = Some(total.map_or(part, |total| self.make(Kind::Add, width, &[total, part])));
        }
        match total {
            Some(total) if sum.constant & mask(width) == 0 => total,
            _ => {
                let constant = self.constant(width, sum.constant);
                total.map_or(constant, |total| {
                    self.make(Kind::Add, width, &[total, constant])
                })
            }
        }
    }

    fn scaled_as_written(&mut self, term: Term, scale: u64) -> Term {
        let width = self.width(term);
        if scale & mask(width) == 1 {
            return term;
        }
        let factor = self.constant(width, scale);
        self.make(Kind::Mul, width, &[term, factor])
    }

    /// `Σ scale * term`.
    pub fn combine(&mut self, scaled: &[(Term, u64)]) -> Term {
        let width = self.width(scaled[0].0);
        let mut sum = self.linear(scaled);
        if sum.parts.len() > MOST_PARTS {
            sum = Sum::default();
            for &(term, scale) in scaled {
                let (rest, offset) = self.split_offset(term);
                sum.parts.extend(rest.map(|rest| (rest, scale)));
                sum.constant = sum.constant.wrapping_add(offset.wrapping_mul(scale));
            }
            sum.parts.sort_unstable();
        }
        self.build_sum(width, &sum)
    }

    /// The quotient of a 64-bit sum by its least coefficient, rounded down, and that coefficient. Unless it
    /// divides the others, the sum is divided by 1.
    pub(crate) fn without_common_factor(&mut self, term: Term) -> (Term, u64) {
        let mut sum = self.linear(&[(term, 1)]);
        let sizes = sum.parts.iter().map(|part| (part.1 as i64).unsigned_abs());
        let factor = sizes.min().filter(|&it| it < 1 << 32).unwrap_or(1) as i64;
        if sum.parts.iter().any(|part| part.1 as i64 % factor != 0) {
            return (term, 1);
        }
        let scales = sum.parts.iter_mut().map(|part| &mut part.1);
        for scale in scales.chain([&mut sum.constant]) {
            *scale = (*scale as i64).div_euclid(factor) as u64;
        }
        (self.build_sum(64, &sum), factor as u64)
    }

    pub(super) fn split_factor(&self, term: Term) -> (Term, u64) {
        self.matches(term, Kind::Mul)
            .and_then(|[rest, last]| Some((rest, self.value(last)?)))
            .unwrap_or((term, 1))
    }

    pub(crate) fn offset(&mut self, term: Term, amount: i64) -> Term {
        if amount == 0 {
            return term;
        }
        let width = self.width(term);
        let (rest, offset) = self.split_offset(term);
        let parts = rest.map(|rest| (rest, 1)).into_iter().collect();
        self.build_sum(
            width,
            &Sum {
                parts,
                constant: offset.wrapping_add_signed(amount),
            },
        )
    }

    pub(crate) fn add(&mut self, a: Term, b: Term) -> Term {
        let [a, b] = self.ordered(a, b);
        match self.value(b) {
            Some(amount) => self.offset(a, amount as i64),
            None => self.combine(&[(a, 1), (b, 1)]),
        }
    }

    pub(crate) fn sub(&mut self, a: Term, b: Term) -> Term {
        match self.value(b) {
            Some(amount) => self.offset(a, (amount as i64).wrapping_neg()),
            None => self.combine(&[(a, 1), (b, u64::MAX)]),
        }
    }

    pub(crate) fn mul(&mut self, a: Term, b: Term) -> Term {
        let [a, b] = self.ordered(a, b);
        if let Some(scale) = self.value(b) {
            return self.combine(&[(a, scale)]);
        }
        let (a, scale_a) = self.split_factor(a);
        let (b, scale_b) = self.split_factor(b);
        let product = self.make(Kind::Mul, self.width(a), &self.ordered(a, b));
        self.combine(&[(product, scale_a.wrapping_mul(scale_b))])
    }

    pub(crate) fn mul_high(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let [a, b] = self.ordered(a, b);
        if self.value(b) == Some(0) {
            return b;
        }
        if width > 32 {
            return self.make(kind, width, &[a, b]);
        }
        let [a, b] = [a, b].map(|term| self.extend(term, 2 * width, kind == Kind::SMulHigh));
        let product = self.mul(a, b);
        self.extract(product, width, width)
    }

    pub(crate) fn divide(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let width = self.width(a);
        match (kind, self.value(b)) {
            (Kind::UDiv, Some(divisor)) if divisor.is_power_of_two() => {
                self.shift_by(Kind::LShr, a, divisor.trailing_zeros())
            }
            (Kind::URem, Some(divisor)) if divisor.is_power_of_two() => {
                let low_bits = self.constant(width, divisor - 1);
                self.bitwise(Kind::And, a, low_bits)
            }
            (Kind::SDiv, Some(unit)) if unit == 1 || unit == mask(width) => self.mul(a, b),
            (Kind::SRem, Some(unit)) if unit == 1 || unit == mask(width) => self.constant(width, 0),
            (Kind::SDiv | Kind::SRem, _) if self.is_non_negative(a) && self.is_non_negative(b) => {
                self.divide(
                    if kind == Kind::SDiv {
                        Kind::UDiv
                    } else {
                        Kind::URem
                    },
                    a,
                    b,
                )
            }
            _ => self.make(kind, width, &[a, b]),
        }
    }

    /// Whether the signed operation overflows. With a constant operand, that is a comparison.
    pub(crate) fn overflows(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let [a, b] = if kind.is_commutative() {
            self.ordered(a, b)
        } else {
            [a, b]
        };
        let width = self.width(a);
        let bits_a = self.significant_bits(a);
        let bits_b = self.significant_bits(b);
        let needed = if kind == Kind::MulOverflows {
            bits_a + bits_b
        } else {
            bits_a.max(bits_b) + 1
        };
        if needed <= width || (kind == Kind::SubOverflows && a == b) {
            return Term::FALSE;
        }
        let largest = i128::from(mask(width - 1));
        let min = -largest - 1;
        let max = largest;
        let constant = |term: Term| self.value(term).map(|bits| i128::from(signed(width, bits)));
        let (variable, low, high) = match (kind, constant(a), constant(b)) {
            (Kind::AddOverflows, _, Some(c)) => (a, min - c, max - c),
            (Kind::SubOverflows, _, Some(c)) => (a, min + c, max + c),
            (Kind::SubOverflows, Some(c), _) => (b, c - max, c - min),
            (Kind::MulOverflows, _, Some(0)) => return Term::FALSE,
            (Kind::MulOverflows, _, Some(c @ 1..)) => (a, min / c, max / c),
            (Kind::MulOverflows, _, Some(c)) => (a, max / c, min / c),
            _ => return self.make(kind, 1, &[a, b]),
        };
        let [low, high] =
            [low.max(min), high.min(max)].map(|bound| self.constant(width, bound as u64));
        let below = self.less(Kind::Slt, variable, low);
        let above = self.less(Kind::Slt, high, variable);
        self.or(below, above)
    }
}
