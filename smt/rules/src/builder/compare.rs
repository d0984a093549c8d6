//! Comparisons, made as narrow as their operands allow, with any constant on the right.

use super::Builder;
use super::arith::Sum;
use vouch_kernel::{Build, Kind, Term, mask, signed};

impl Builder<'_> {
    pub(crate) fn eq(&mut self, a: Term, b: Term) -> Term {
        self.traced(Kind::Eq, 1, &[a, b], |terms| terms.equality(a, b))
    }

    fn equality(&mut self, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let [a, b] = self.ordered(a, b);
        if a == b {
            return Term::TRUE;
        }
        if width == 1 {
            let [a, b] = [a, b].map(|bit| self.as_condition(bit));
            let differ = self.bitwise(Kind::Xor, a, b);
            return self.not(differ);
        }
        let known_a = self.known(a);
        let known_b = self.known(b);
        if known_a.ones & known_b.zeros != 0
            || known_a.zeros & known_b.ones != 0
            || self.are_distinct_addresses(a, b)
        {
            return Term::FALSE;
        }
        if let Some((a, b, _)) = self.halve(a, b) {
            return self.eq(a, b);
        }
        if let Some(constant) = self.value(b)
            && let Some(simpler) = self.eq_constant(a, b, constant)
        {
            return simpler;
        }
        let (left, right) = self.balance(a, b);
        if self.ordered(left, right) == [a, b] {
            return self.make(Kind::Eq, 1, &[a, b]);
        }
        if self.is_sum(left) || self.is_sum(right) {
            return match self.halve(left, right) {
                Some((left, right, _)) => self.eq(left, right),
                None => self.make(Kind::Eq, 1, &self.ordered(left, right)),
            };
        }
        self.eq(left, right)
    }

    /// A sign bit is a comparison, which intervals can reason about.
    fn as_condition(&mut self, bit: Term) -> Term {
        let node = self.node(bit);
        match node.kind {
            Kind::Extract(low @ (7 | 15 | 31 | 63)) => {
                let narrow = self.truncate(node.args()[0], u32::from(low) + 1);
                let zero = self.constant(u32::from(low) + 1, 0);
                self.less(Kind::Slt, narrow, zero)
            }
            _ => bit,
        }
    }

    /// The bits of the term that decide whether it is zero, if a mask or a shift leaves fewer than all.
    fn tested_bits(&mut self, term: Term) -> Option<Term> {
        let width = self.width(term);
        if let Some([whole, constant]) = self.matches(term, Kind::And) {
            let bits = self.value(constant)?;
            let low = bits.trailing_zeros();
            let count = bits.count_ones();
            return (bits != 0 && bits >> low == mask(count))
                .then(|| self.extract(whole, low, count));
        }
        // A product that cannot overflow is better left for the intervals.
        let (reduced, shift) = self
            .without_low_zeros(term, width - 1)
            .filter(|_| self.sign_bits(term) == 1)?;
        Some(self.truncate(reduced, width - shift))
    }

    fn is_sum(&self, term: Term) -> bool {
        matches!(self.kind(term), Kind::Add | Kind::Mul)
    }

    fn eq_constant(&mut self, term: Term, constant: Term, value: u64) -> Option<Term> {
        let node = self.node(term);
        let (low, high) = self.signed_bounds(term);
        let [first, second, third] = node.padded_args();
        match node.kind {
            _ if !(low..=high).contains(&signed(node.width(), value)) => Some(Term::FALSE),
            Kind::Concat if self.value(first).is_some() => {
                // The known bits have shown that the high parts agree.
                let low_part = self.constant_like(second, value);
                Some(self.eq(second, low_part))
            }
            Kind::And | Kind::Add | Kind::Mul if value == 0 => {
                let tested = self.tested_bits(term)?;
                let is_set = self.is_non_zero(tested);
                Some(self.not(is_set))
            }
            Kind::Sext => {
                let narrow = self.constant_like(first, value);
                Some(self.eq(first, narrow))
            }
            Kind::Xor if self.value(second).is_some() || value == 0 => {
                let other = self.bitwise(Kind::Xor, second, constant);
                Some(self.eq(first, other))
            }
            Kind::Ite if self.value(second).is_some() && self.value(third).is_some() => {
                Some(self.ite(
                    first,
                    self.truth(second == constant),
                    self.truth(third == constant),
                ))
            }
            _ => None,
        }
    }

    /// Moves the parts of `a = b` to the sides where their coefficients are positive, the oldest part on the left.
    fn balance(&mut self, a: Term, b: Term) -> (Term, Term) {
        if !self.is_sum(a) && !self.is_sum(b) {
            return (a, b);
        }
        let width = self.width(a);
        let mut difference = self.linear(&[(a, 1), (b, u64::MAX)]);
        if difference
            .parts
            .first()
            .is_some_and(|part| signed(width, part.1) < 0)
        {
            difference = self.linear(&[(b, 1), (a, u64::MAX)]);
        }
        let mut left = Sum::default();
        let mut right = Sum {
            constant: difference.constant.wrapping_neg(),
            ..Sum::default()
        };
        for (term, scale) in difference.parts {
            if signed(width, scale) < 0 {
                right.parts.push((term, scale.wrapping_neg()));
            } else {
                left.parts.push((term, scale));
            }
        }
        (self.build_sum(width, &left), self.build_sum(width, &right))
    }

    /// An equality of sums with the odd factor that all their parts share left out, which has an inverse.
    pub(crate) fn without_odd_factor(&mut self, equality: Term) -> Option<Term> {
        let [a, b] = self.matches(equality, Kind::Eq)?;
        let width = self.width(a);
        let mut difference = self.linear(&[(a, 1), (b, u64::MAX)]);
        let scales = || difference.parts.iter().map(|part| signed(width, part.1));
        let least = scales().map(i64::unsigned_abs).min()?;
        let factor = (least >> least.trailing_zeros()) as i64;
        let mut numbers = scales().chain([signed(width, difference.constant)]);
        if factor == 1 || numbers.any(|number| number % factor != 0) {
            return None;
        }
        let scales = difference.parts.iter_mut().map(|part| &mut part.1);
        for number in scales.chain([&mut difference.constant]) {
            *number = (signed(width, *number) / factor) as u64;
        }
        let reduced = self.build_sum(width, &difference);
        let zero = self.constant(width, 0);
        Some(self.eq(reduced, zero))
    }

    /// The low halves, if both terms are extensions of them, and whether they are sign extensions.
    fn halve(&mut self, a: Term, b: Term) -> Option<(Term, Term, bool)> {
        let width = self.width(a);
        let half = width.next_power_of_two() / 2;
        let is_signed = self.significant_bits(a).max(self.significant_bits(b)) <= half;
        let fits = half >= 8 && (is_signed || self.active_bits(a).max(self.active_bits(b)) <= half);
        fits.then(|| (self.truncate(a, half), self.truncate(b, half), is_signed))
    }

    /// `Ult` or `Slt`.
    pub(crate) fn less(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        self.traced(kind, 1, &[a, b], |terms| terms.inequality(kind, a, b))
    }

    fn inequality(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let bounds = |term: Term| {
            let (signed_low, signed_high) = self.signed_bounds(term);
            let (low, high) = self.unsigned_bounds(term);
            if kind == Kind::Slt {
                (i128::from(signed_low), i128::from(signed_high))
            } else {
                (low.into(), high.into())
            }
        };
        let (low_a, high_a) = bounds(a);
        let (low_b, high_b) = bounds(b);
        if high_a < low_b {
            return Term::TRUE;
        }
        if low_a >= high_b || a == b {
            return Term::FALSE;
        }
        if kind == Kind::Slt && self.is_non_negative(a) && self.is_non_negative(b) {
            return self.less(Kind::Ult, a, b);
        }
        if let Some((a, b, is_signed)) = self.halve(a, b) {
            return self.less(if is_signed { kind } else { Kind::Ult }, a, b);
        }
        if kind == Kind::Slt
            && self.value(b) == Some(0)
            && self.sign_bits(a) == 1
            && let Some((reduced, shift)) = self.without_low_zeros(a, width - 1)
        {
            let sign = self.extract(reduced, width - 1 - shift, 1);
            return self.is_non_zero(sign);
        }
        if self.value(a).is_some() {
            // The bounds have shown that `a` is not the largest value.
            let next = self.offset(a, 1);
            let at_most = self.less(kind, b, next);
            return self.not(at_most);
        }
        if self.value(b).is_some() && low_a + 1 == low_b {
            let smallest = self.constant(width, low_a as u64);
            return self.eq(a, smallest);
        }
        if self
            .value(b)
            .is_some_and(|bound| bound == high_a as u64 & mask(width))
        {
            let largest = self.eq(a, b);
            return self.not(largest);
        }
        self.make(kind, 1, &[a, b])
    }
}
