//! The bits of a term that are the same for every value of its symbols.

use super::Builder;
use vouch_kernel::{Build, Kind, MEMORY, Node, Term, mask, signed};

#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    pub zeros: u64,
    pub ones: u64,
    /// How many of the top bits are equal, at least 1.
    pub sign_bits: u32,
}

impl Known {
    const NOTHING: Known = Known {
        zeros: 0,
        ones: 0,
        sign_bits: 1,
    };

    pub(crate) fn value(self, width: u32) -> Option<u64> {
        ((1..=64).contains(&width) && self.zeros | self.ones == mask(width)).then_some(self.ones)
    }

    /// A value that fits in `active` bits and ends in `trailing` zeros.
    fn bounded(width: u32, active: u32, trailing: u32, sign_bits: u32) -> Known {
        Known {
            zeros: mask(width) & (!mask(active) | mask(trailing)),
            ones: 0,
            sign_bits,
        }
    }
}

fn leading(bits: u64, width: u32) -> u32 {
    (bits << (64 - width)).leading_ones()
}

impl Builder<'_> {
    pub(crate) fn sign_bits(&self, term: Term) -> u32 {
        self.known(term).sign_bits
    }

    /// How many low bits hold the whole of the unsigned value.
    pub fn active_bits(&self, term: Term) -> u32 {
        self.width(term) - leading(self.known(term).zeros, self.width(term))
    }

    /// How many low bits hold the whole of the signed value.
    pub fn significant_bits(&self, term: Term) -> u32 {
        self.width(term) - self.sign_bits(term) + 1
    }

    pub(crate) fn trailing_zeros(&self, term: Term) -> u32 {
        self.known(term).zeros.trailing_ones()
    }

    /// Whether its sign bit is known to be clear.
    pub fn is_non_negative(&self, term: Term) -> bool {
        self.active_bits(term) < self.width(term)
    }

    /// A fresh symbol, extended as the term is known to be.
    pub fn stand_in(&mut self, term: Term) -> Term {
        let width = self.width(term);
        if width == MEMORY {
            return self.fresh(MEMORY);
        }
        let active = self.active_bits(term).max(1);
        let significant = self.significant_bits(term);
        let symbol = self.fresh(active.min(significant));
        self.extend(symbol, width, significant < active)
    }

    pub(crate) fn unsigned_bounds(&self, term: Term) -> (u64, u64) {
        let known = self.known(term);
        (known.ones, mask(self.width(term)) & !known.zeros)
    }

    pub(crate) fn signed_bounds(&self, term: Term) -> (i64, i64) {
        let width = self.width(term);
        let (low, high) = self.unsigned_bounds(term);
        if (low ^ high) >> (width - 1) == 0 {
            return (signed(width, low), signed(width, high));
        }
        let largest = mask(self.significant_bits(term) - 1) as i64;
        (!largest, largest)
    }

    /// What is known of the term's bits in every context, as a condition that no rule has had a hand in.
    pub fn known_bits(&mut self, term: Term) -> Option<Term> {
        let width = self.width(term);
        let known = self.known(term);
        let terms = &mut self.as_written();
        let mut conditions = Vec::new();
        if known.zeros | known.ones != 0 {
            let [settled, ones] =
                [known.zeros | known.ones, known.ones].map(|bits| terms.constant(width, bits));
            let masked = terms.and(term, settled);
            conditions.push(terms.eq(masked, ones));
        }
        if known.sign_bits > 1
            && known.sign_bits > leading(known.zeros, width).max(leading(known.ones, width))
        {
            let significant = terms.truncate(term, width - known.sign_bits + 1);
            let extended = terms.extend(significant, width, true);
            conditions.push(terms.eq(extended, term));
        }
        (!conditions.is_empty()).then(|| terms.all(&conditions))
    }

    pub(super) fn known(&self, term: Term) -> Known {
        match self.known.get(term.index()) {
            Some(&known) => known,
            None => self.analyse(&self.node(term)),
        }
    }

    pub(super) fn analyse_new_terms(&mut self) {
        for term in self.since(self.known.len()) {
            self.known.push(self.analyse(&self.node(term)));
        }
    }

    fn analyse(&self, node: &Node) -> Known {
        let width = node.width();
        if !(1..=64).contains(&width) {
            return Known::NOTHING;
        }
        let known = self.transfer(node, width);
        let zeros = known.zeros & mask(width);
        let ones = known.ones & mask(width);
        Known {
            zeros,
            ones,
            sign_bits: known
                .sign_bits
                .max(leading(zeros, width))
                .max(leading(ones, width))
                .max(1),
        }
    }

    fn transfer(&self, node: &Node, width: u32) -> Known {
        if let Some(value) = node.value() {
            return Known {
                zeros: !value,
                ones: value,
                sign_bits: 1,
            };
        }
        let [first, second, third] = node.padded_args();
        let of = |term: Term| self.known(term);
        let trailing = |term: Term| self.trailing_zeros(term);
        let common_sign_bits = |a: Term, b: Term| of(a).sign_bits.min(of(b).sign_bits);
        match node.kind {
            Kind::Add => {
                let active = self.active_bits(first).max(self.active_bits(second)) + 1;
                Known::bounded(
                    width,
                    active,
                    trailing(first).min(trailing(second)),
                    common_sign_bits(first, second) - 1,
                )
            }
            Kind::Mul => {
                let active = self.active_bits(first) + self.active_bits(second);
                let sign_bits = (width + 1)
                    .saturating_sub(self.significant_bits(first) + self.significant_bits(second));
                Known::bounded(width, active, trailing(first) + trailing(second), sign_bits)
            }
            Kind::UMulHigh => Known::bounded(
                width,
                (self.active_bits(first) + self.active_bits(second)).saturating_sub(width),
                0,
                1,
            ),
            Kind::UDiv if of(second).ones != 0 => {
                Known::bounded(width, self.active_bits(first), 0, 1)
            }
            Kind::URem if of(second).ones != 0 => Known::bounded(
                width,
                self.active_bits(first).min(self.active_bits(second)),
                0,
                1,
            ),
            Kind::URem | Kind::LShr => Known::bounded(width, self.active_bits(first), 0, 1),
            Kind::AShr | Kind::SRem => {
                Known::bounded(width, self.active_bits(first), 0, of(first).sign_bits)
            }
            Kind::And | Kind::Or | Kind::Xor => {
                let a = of(first);
                let b = of(second);
                let (zeros, ones) = match node.kind {
                    Kind::And => (a.zeros | b.zeros, a.ones & b.ones),
                    Kind::Or => (a.zeros & b.zeros, a.ones | b.ones),
                    _ => (
                        a.zeros & b.zeros | a.ones & b.ones,
                        a.zeros & b.ones | a.ones & b.zeros,
                    ),
                };
                Known {
                    zeros,
                    ones,
                    sign_bits: common_sign_bits(first, second),
                }
            }
            Kind::Extract(low) => {
                let dropped = self.width(first) - u32::from(low) - width;
                let sign_bits = of(first).sign_bits.saturating_sub(dropped).min(width);
                Known {
                    zeros: of(first).zeros >> low,
                    ones: of(first).ones >> low,
                    sign_bits,
                }
            }
            Kind::Concat => {
                let high = of(first);
                let low = of(second);
                let shift = self.width(second);
                Known {
                    zeros: high.zeros << shift | low.zeros,
                    ones: high.ones << shift | low.ones,
                    ..high
                }
            }
            Kind::Sext => {
                let narrow = of(first);
                let from = self.width(first);
                let sign_bits = narrow.sign_bits + width - from;
                Known {
                    zeros: signed(from, narrow.zeros) as u64,
                    ones: signed(from, narrow.ones) as u64,
                    sign_bits,
                }
            }
            Kind::Ite => {
                let a = of(second);
                let b = of(third);
                Known {
                    zeros: a.zeros & b.zeros,
                    ones: a.ones & b.ones,
                    sign_bits: common_sign_bits(second, third),
                }
            }
            _ => Known::NOTHING,
        }
    }
}
