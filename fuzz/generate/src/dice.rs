//! Decisions drawn from bytes. None can fail: without bytes, each gives its first choice, or no.

use arbitrary::Unstructured;
use std::ops::RangeInclusive;

/// The source of a generator's decisions.
pub struct Dice<'a, 'bytes>(&'a mut Unstructured<'bytes>);

impl<'a, 'bytes> Dice<'a, 'bytes> {
    /// Decisions that use up these bytes.
    pub fn new(bytes: &'a mut Unstructured<'bytes>) -> Self {
        Dice(bytes)
    }

    /// A number in the range.
    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        let least = *range.start();
        self.0.int_in_range(range).unwrap_or(least)
    }

    /// A number less than `count`, which is positive.
    pub fn below(&mut self, count: usize) -> usize {
        self.within(0..=count - 1)
    }

    /// True about this many times in a hundred.
    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(256) * 100 / 256 >= 100 - percent
    }

    /// Any 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0.arbitrary().unwrap_or(0)
    }

    /// One of the choices, of which there must be some.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of the choices, if there are any.
    pub fn pick_any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    /// One of the choices, each as likely as its weight says.
    pub fn weighted<T: Clone>(&mut self, choices: &[(usize, T)]) -> T {
        let total: usize = choices.iter().map(|(weight, _)| weight).sum();
        let mut roll = self.below(256) * total / 256;
        for (weight, choice) in choices {
            match roll.checked_sub(*weight) {
                Some(rest) => roll = rest,
                None => return choice.clone(),
            }
        }
        unreachable!("the roll is below the total")
    }
}
