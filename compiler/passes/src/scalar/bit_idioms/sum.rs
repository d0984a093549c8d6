//! A value as a weighted sum of the bits of one other value.
//!
//! Addition and multiplication by a constant keep that form. So do masks and right shifts, wherever
//! no carry can cross the place at which they cut. That is what makes the usual sequences for
//! swapping bytes and counting bits work, so it recognises them in all their spellings.

use vouch_ir::Type;

/// The sum, modulo two to the width of its type, of the weight of each bit that is set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BitSum {
    weights: [u64; 64],
    ty: Type,
}

fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

impl BitSum {
    /// The sum of the low `bits` bits, with the weight that `weight` gives for each position.
    pub fn new(ty: Type, bits: u32, weight: impl Fn(u32) -> u64) -> BitSum {
        let weights = std::array::from_fn(|bit| {
            if (bit as u32) < bits {
                weight(bit as u32)
            } else {
                0
            }
        });
        BitSum { weights, ty }.map(ty, |weight| weight)
    }

    /// The value itself.
    pub fn whole(ty: Type) -> BitSum {
        BitSum::new(ty, ty.bits(), |bit| 1 << bit)
    }

    fn map(&self, ty: Type, change: impl Fn(u64) -> u64) -> BitSum {
        let weights = self
            .weights
            .map(|weight| change(weight) & low_mask(ty.bits()));
        BitSum { weights, ty }
    }

    /// Whether no carry can leave the bits below this position.
    fn is_clean_at(&self, position: u32) -> bool {
        let low_parts = self
            .weights
            .iter()
            .map(|weight| u128::from(weight & low_mask(position)));
        low_parts.sum::<u128>() >> position == 0
    }

    pub fn plus(&self, other: &BitSum) -> BitSum {
        let weights = std::array::from_fn(|bit| self.weights[bit].wrapping_add(other.weights[bit]));
        BitSum { weights, ..*self }.map(self.ty, |weight| weight)
    }

    pub fn times(&self, factor: u64) -> BitSum {
        self.map(self.ty, |weight| weight.wrapping_mul(factor))
    }

    /// The bits that may be set.
    fn reach(&self) -> u64 {
        let add_apart = |seen: u64, &weight: &u64| (seen & weight == 0).then_some(seen | weight);
        self.weights
            .iter()
            .try_fold(0, add_apart)
            .unwrap_or(u64::MAX)
    }

    /// The `or` or the `xor` of the two, if no bit may be set in both.
    pub fn joined(&self, other: &BitSum) -> Option<BitSum> {
        (self.reach() & other.reach() == 0).then(|| self.plus(other))
    }

    pub fn masked(&self, mask: u64) -> Option<BitSum> {
        let cuts = mask ^ mask << 1;
        let mut positions = (1..self.ty.bits()).filter(|position| cuts >> position & 1 == 1);
        positions
            .all(|position| self.is_clean_at(position))
            .then(|| self.map(self.ty, |weight| weight & mask))
    }

    /// Shifted right, with zeros coming in, and then made of another type.
    pub fn shifted_down(&self, amount: u32, ty: Type) -> Option<BitSum> {
        let is_exact = self.is_clean_at(amount) && self.is_clean_at(self.ty.bits());
        is_exact.then(|| self.map(ty, |weight| weight >> amount))
    }

    pub fn truncated(&self, ty: Type) -> BitSum {
        self.map(ty, |weight| weight)
    }

    pub fn is_never_negative(&self) -> bool {
        let sign = self.ty.bits() - 1;
        self.is_clean_at(sign) && self.weights.iter().all(|weight| weight >> sign == 0)
    }
}
