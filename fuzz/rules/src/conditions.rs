//! Conditions that the witness only just satisfies, or only just fails. They serve as facts and as
//! goals alike.

use crate::case::Case;
use vouch_kernel::{Build, Kind, Term, mask, signed};

impl Case<'_, '_, '_, '_> {
    /// Any comparison of the two, either way round.
    pub fn compare(&mut self, a: Term, b: Term) -> Term {
        let kind = (self.dice).pick(&[Kind::Slt, Kind::Slt, Kind::Ult, Kind::Ult, Kind::Eq]);
        let operands = self.dice.pick(&[[a, b], [b, a]]);
        self.apply(kind, 1, &operands)
    }

    /// A comparison of the term with its value in the witness, or with one beside that.
    pub fn bound(&mut self, term: Term) -> Term {
        let value = self.witness(term).wrapping_add_signed(self.nudge());
        let value = self.constant_like(term, value);
        self.compare(term, value)
    }

    /// A comparison of the two, with an offset that brings them within one of each other.
    pub fn tight_comparison(&mut self, a: Term, b: Term) -> Term {
        let gap = self.witness(b).wrapping_sub(self.witness(a)) as i64;
        let offset = gap.wrapping_add(self.nudge());
        let moved = self.offset(a, offset);
        self.compare(moved, b)
    }

    /// A comparison of new expressions, or a connective of two.
    pub fn condition(&mut self, depth: u32) -> Term {
        if let Some(earlier) = self.earlier(1).filter(|_| self.dice.chance(30)) {
            return earlier;
        }
        let width = self.any_width();
        let a = self.expression(width, depth);
        let condition = self.condition_on(a);
        self.made.push(condition);
        condition
    }

    pub fn condition_on(&mut self, term: Term) -> Term {
        let width = self.width(term);
        if width == 1 {
            return term;
        }
        let other = self.earlier(width).unwrap_or(term);
        match self.dice.below(16) {
            0..8 => self.bound(term),
            8 | 9 => self.compare(term, other),
            10 | 11 => self.tight_comparison(term, other),
            12 => {
                let constant = self.corner_constant(width);
                let zero = self.constant(width, 0);
                let constant = self.dice.pick(&[zero, constant]);
                self.compare(term, constant)
            }
            13 => {
                let bit = self.dice.pick(&[0, 7 % width, width - 1]);
                let bit = self.extract(term, bit, 1);
                self.bound(bit)
            }
            _ => {
                let second = self.dice.pick(&[term, term, other]);
                let parts = [term, second].map(|it| {
                    let bound = self.bound(it);
                    let holds = self.dice.chance(50);
                    self.literal(bound, holds)
                });
                match self
                    .dice
                    .pick(&[Kind::And, Kind::Or, Kind::Xor, Kind::Eq, Kind::Ite])
                {
                    Kind::Ite => {
                        let constant = self.corner_constant(1);
                        let (a, b) = self
                            .dice
                            .pick(&[(constant, parts[1]), (parts[1], constant)]);
                        self.ite(parts[0], a, b)
                    }
                    kind => self.apply(kind, 1, &parts),
                }
            }
        }
    }

    /// A condition on an earlier expression that the witness satisfies.
    pub fn tight_condition(&mut self) -> Term {
        let term = self.dice.pick_any(&self.made).unwrap_or(Term::TRUE);
        let condition = self.condition_on(term);
        let holds = self.witness(condition) == 1;
        self.literal(condition, holds)
    }

    /// Adds facts that keep the term in a range, of which its value is mostly one end.
    pub fn confine(&mut self, term: Term) {
        let width = self.width(term);
        let value = self.witness(term);
        let order = self.dice.pick(&[Kind::Slt, Kind::Ult]);
        let rank = match order {
            Kind::Slt => value ^ 1 << (width - 1),
            _ => value,
        };
        let to_zero = signed(width, value).unsigned_abs();
        let far = self.corner(width);
        let few = self.dice.within(1..=20) as u64;
        let slack = self.dice.pick(&[0, 1, few, few, to_zero, far, u64::MAX]);
        let (below, above) =
            (self.dice).pick(&[(0, slack), (slack, 0), (0, slack), (slack, 0), (few, slack)]);
        let below = below.min(rank);
        let above = above.min(mask(width) - rank);
        let low = self.constant(width, value.wrapping_sub(below));
        let high = self.constant(width, value.wrapping_add(above));
        let within = if self.dice.chance(20) {
            let offset = self.sub(term, low);
            let span = self.constant(width, below + above);
            self.less_or_equal(Kind::Ult, offset, span)
        } else {
            let ends = [(low, term), (term, high)].map(|(a, b)| self.less_or_equal(order, a, b));
            self.all(&ends)
        };
        let within = if self.dice.chance(12) {
            let outlier = self.corner_constant(width);
            let is_outlier = self.eq(term, outlier);
            self.or(within, is_outlier)
        } else {
            within
        };
        self.settle(within);
    }

    /// Adds facts about the expressions so far, and most of all about their symbols.
    pub fn add_tight_facts(&mut self) {
        let eagerness = self.dice.pick(&[95, 70, 40]);
        for term in self.made.clone() {
            let is_symbol = self.kind(term) == Kind::Symbol;
            if self.width(term) > 1 && self.dice.chance(if is_symbol { eagerness } else { 10 }) {
                self.confine(term);
            }
        }
        for _ in 0..self.dice.below(3) {
            let condition = self.tight_condition();
            self.suppose(condition, true);
        }
    }
}
