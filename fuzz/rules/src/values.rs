//! Values at the corners, and symbols that have them.

use crate::case::Case;
use vouch_kernel::{Term, mask};

/// The widths of the IR's integers.
pub const WIDTHS: [u32; 4] = [8, 16, 32, 64];

impl Case<'_, '_, '_, '_> {
    /// Nothing, or one either way.
    pub fn nudge(&mut self) -> i64 {
        self.dice.pick(&[0, 0, 1, -1])
    }

    /// A number from `-most` to `most`.
    pub fn small(&mut self, most: usize) -> i64 {
        let magnitude = self.dice.within(0..=most) as i64;
        self.dice.pick(&[magnitude, -magnitude])
    }

    /// A value where something wraps, changes sign or stops fitting in a narrower width.
    pub fn corner(&mut self, width: u32) -> u64 {
        let power: u64 = match self.dice.below(12) {
            0 | 1 => 0,
            2..5 => return self.small(9) as u64 & mask(width),
            5..8 => 1 << (width - 1),
            8 => 1 << (self.dice.pick(&[7, 8, 15, 16, 31, 32, 61, 62]) % width),
            9 | 10 => 1 << self.dice.below(width as usize),
            _ => return self.dice.bits() & mask(width),
        };
        let signed = self.dice.pick(&[power, power, power.wrapping_neg()]);
        signed.wrapping_add_signed(self.dice.pick(&[0, 0, -1, -1, 1, -2])) & mask(width)
    }

    pub fn corner_constant(&mut self, width: u32) -> Term {
        let value = self.corner(width);
        self.constant(width, value)
    }

    /// A symbol with this value in the witness, and with one nearby in its neighbours.
    pub fn symbol_near(&mut self, width: u32, value: u64) -> Term {
        let symbol = self.fresh(width);
        self.valuations[0].bind(symbol, value);
        for position in 1..self.valuations.len() {
            let nearby = value.wrapping_add_signed(self.nudge());
            self.valuations[position].bind(symbol, nearby);
        }
        symbol
    }

    /// A symbol at a corner, which in some neighbours is at another.
    pub fn symbol(&mut self, width: u32) -> Term {
        let value = self.corner(width);
        let symbol = self.symbol_near(width, value);
        for position in self.valuations.len() / 2..self.valuations.len() {
            if self.dice.chance(60) {
                let other = self.corner(width);
                self.valuations[position].bind(symbol, other);
            }
        }
        symbol
    }

    /// Gives a fresh symbol the low bits of the term, in every valuation.
    pub fn bind_like(&mut self, symbol: Term, term: Term) {
        for valuation in &mut self.valuations {
            let value = valuation.of(&self.rules.prover.terms, term);
            valuation.bind(symbol, value);
        }
    }

    /// A symbol that is the term's value, or one off. A fact says how the two compare.
    pub fn lookalike(&mut self, term: Term) -> Term {
        let value = self.witness(term).wrapping_add_signed(self.nudge());
        let symbol = self.symbol_near(self.width(term), value);
        let comparison = self.compare(term, symbol);
        self.settle(comparison);
        symbol
    }
}
