//! Slices, extensions and shifts.
//!
//! Narrowing to 8, 16 or 32 bits goes down through arithmetic, so that the low half of a 64-bit computation is the
//! same term as the 32-bit computation. A zero extension is a concatenation with zero.

use super::Builder;
use super::arith::Sum;
use vouch_kernel::{Build, Kind, Term, mask};

impl Builder<'_> {
    pub(crate) fn extract(&mut self, term: Term, low: u32, width: u32) -> Term {
        assert!(width > 0 && low + width <= self.width(term));
        if width == self.width(term) {
            return term;
        }
        self.traced(Kind::Extract(low as u8), width, &[term], |terms| {
            terms.slice(term, low, width)
        })
    }

    fn slice(&mut self, term: Term, low: u32, width: u32) -> Term {
        let node = self.node(term);
        let end = low + width;
        let [first, second, _] = node.padded_args();
        match node.kind {
            Kind::Extract(inner) => return self.extract(first, low + u32::from(inner), width),
            Kind::Concat => return self.extract_from_concat(first, second, low, width),
            Kind::Sext => {
                let from = self.width(first);
                let start = low.min(from - 1);
                let kept = self.extract(first, start, end.min(from) - start);
                return self.extend(kept, width, true);
            }
            Kind::Add | Kind::Mul | Kind::And | Kind::Or | Kind::Xor | Kind::Ite => {}
            _ => return self.make(Kind::Extract(low as u8), width, &[term]),
        }
        let enough = end.next_power_of_two().max(8);
        if enough < node.width() {
            let narrow = self.narrow(term, enough);
            return self.extract(narrow, low, width);
        }
        if let (Some(rest), constant) = self.split_offset(term)
            && end < 8
            && constant > mask(end)
        {
            let reduced = self.offset(rest, (constant & mask(end)) as i64);
            return self.extract(reduced, low, width);
        }
        if let Some((reduced, shift)) = self.without_low_zeros(term, low) {
            return self.extract(reduced, low - shift, width);
        }
        if matches!(node.kind, Kind::And | Kind::Or | Kind::Xor) && self.value(second).is_some() {
            let [a, b] = [first, second].map(|arg| self.extract(arg, low, width));
            return self.bitwise(node.kind, a, b);
        }
        self.make(Kind::Extract(low as u8), width, &[term])
    }

    /// The sum as `x * 2^k`, for the largest `k` from 1 to `most` that divides all its coefficients.
    pub(super) fn without_low_zeros(&mut self, term: Term, most: u32) -> Option<(Term, u32)> {
        if most == 0 || !matches!(self.kind(term), Kind::Add | Kind::Mul) {
            return None;
        }
        let sum = self.linear(&[(term, 1)]);
        let shift = sum
            .parts
            .iter()
            .fold(sum.constant, |bits, part| bits | part.1)
            .trailing_zeros()
            .min(most);
        let parts = sum
            .parts
            .iter()
            .map(|&(part, scale)| (part, scale >> shift))
            .collect();
        (shift > 0).then(|| {
            (
                self.build_sum(
                    self.width(term),
                    &Sum {
                        parts,
                        constant: sum.constant >> shift,
                    },
                ),
                shift,
            )
        })
    }

    fn extract_from_concat(&mut self, high: Term, rest: Term, low: u32, width: u32) -> Term {
        let split = self.width(rest);
        let end = low + width;
        if end <= split {
            self.extract(rest, low, width)
        } else if low >= split {
            self.extract(high, low - split, width)
        } else {
            let high = self.truncate(high, end - split);
            let rest = self.extract(rest, low, split - low);
            self.concat(high, rest)
        }
    }

    /// The same operation on the low bits of its operands.
    fn narrow(&mut self, term: Term, width: u32) -> Term {
        if let Some(&narrow) = self.narrowed.get(&(term, width as u8))
            && !self.is_explaining()
        {
            return narrow;
        }
        let node = self.node(term);
        let mut args = node.padded_args();
        for arg in &mut args[usize::from(node.kind == Kind::Ite)..node.args().len()] {
            *arg = self.truncate(*arg, width);
        }
        let narrow = self.apply(node.kind, width, &args[..node.args().len()]);
        self.narrowed.insert((term, width as u8), narrow);
        narrow
    }

    pub(crate) fn concat(&mut self, high: Term, low: Term) -> Term {
        let width = self.width(high) + self.width(low);
        self.traced(Kind::Concat, width, &[high, low], |terms| {
            terms.join(high, low)
        })
    }

    /// Concatenations nest to the right, and adjacent slices of one term join up again.
    fn join(&mut self, high: Term, low: Term) -> Term {
        if let Some([top, middle]) = self.matches(high, Kind::Concat) {
            let rest = self.concat(middle, low);
            return self.concat(top, rest);
        }
        let width = self.width(high) + self.width(low);
        if let Some([whole]) = self
            .matches(low, Kind::Extract(0))
            .filter(|_| self.value(high) == Some(0))
            && self.active_bits(whole) <= self.width(low)
            && self.width(whole) <= width
        {
            return self.extend(whole, width, false);
        }
        if let Some(joined) = self.join_slices(high, low) {
            return joined;
        }
        if let Some([next, rest]) = self.matches(low, Kind::Concat)
            && let Some(joined) = self.join_slices(high, next)
            && self.kind(joined) != Kind::Concat
        {
            return self.concat(joined, rest);
        }
        self.make(Kind::Concat, width, &[high, low])
    }

    fn join_slices(&mut self, high: Term, low: Term) -> Option<Term> {
        let node = self.node(high);
        let low_width = self.width(low);
        let width = node.width() + low_width;
        match node.kind {
            Kind::Const if self.value(low).is_some() => {
                Some(self.make(Kind::Concat, width, &[high, low]))
            }
            Kind::Extract(start) => {
                let start = u32::from(start).checked_sub(low_width)?;
                (self.extract(node.args()[0], start, low_width) == low)
                    .then(|| self.extract(node.args()[0], start, width))
            }
            _ => None,
        }
    }

    pub(crate) fn extend(&mut self, term: Term, width: u32, is_signed: bool) -> Term {
        let from = self.width(term);
        if from == width {
            term
        } else if !is_signed || self.is_non_negative(term) {
            let zeros = self.constant(width - from, 0);
            self.concat(zeros, term)
        } else if let Some([narrower]) = self.matches(term, Kind::Sext) {
            self.extend(narrower, width, true)
        } else {
            self.make(Kind::Sext, width, &[term])
        }
    }

    /// What `term` is the zero extension of.
    pub(crate) fn zero_extended(&self, term: Term) -> Option<Term> {
        self.matches(term, Kind::Concat)
            .filter(|&[high, _]| self.value(high) == Some(0))
            .map(|[_, low]| low)
    }

    /// The amount is taken modulo the width, which is a power of two.
    pub(crate) fn shift(&mut self, kind: Kind, term: Term, amount: Term) -> Term {
        let width = self.width(term);
        let amount = self.truncate(amount, width.ilog2());
        match self.value(amount) {
            Some(amount) => self.shift_by(kind, term, amount as u32),
            None if self.value(term) == Some(0) => term,
            None if kind == Kind::AShr && self.sign_bits(term) == width => term,
            None if kind == Kind::AShr && self.is_non_negative(term) => {
                self.make(Kind::LShr, width, &[term, amount])
            }
            None => self.make(kind, width, &[term, amount]),
        }
    }

    pub(crate) fn shift_by(&mut self, kind: Kind, term: Term, amount: u32) -> Term {
        let width = self.width(term);
        if amount == 0 {
            return term;
        }
        if kind == Kind::Shl {
            return self.combine(&[(term, 1 << amount)]);
        }
        // Two shifts that only extend an even product must leave it the product that it was: a solver is slow to see that.
        if let Some((reduced, shift)) = self
            .without_low_zeros(term, width - 1)
            .filter(|&(_, shift)| shift > amount)
            && !(matches!(width - amount, 8 | 16 | 32)
                && matches!(self.kind(reduced), Kind::Add | Kind::Mul))
        {
            // Shifting left and then less far right scales an extension.
            let kept = self.truncate(reduced, width - shift);
            let extended = self.extend(kept, width, kind == Kind::AShr);
            return self.combine(&[(extended, 1 << (shift - amount))]);
        }
        let kept = self.extract(term, amount, width - amount);
        self.extend(kept, width, kind == Kind::AShr)
    }
}
