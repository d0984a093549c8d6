//! Solves conditions that compare one value with constants: the stuff of switches, range checks and overflow tests.

use crate::Builder;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;
use vouch_kernel::{Build, Kind, Term, mask, signed};

/// Unsigned values of one width, as inclusive ranges that are in order and do not touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intervals {
    width: u32,
    ranges: Ranges,
}

type Ranges = SmallVec<[(u64, u64); 2]>;

/// The least and the greatest of some integers.
pub type Bounds = (i128, i128);

impl Intervals {
    fn new(width: u32, mut unordered: Ranges) -> Intervals {
        unordered.sort_unstable();
        let mut ranges = Ranges::with_capacity(unordered.len());
        for (low, high) in unordered {
            match ranges.last_mut() {
                Some(last) if low <= last.1.saturating_add(1) => last.1 = last.1.max(high),
                _ => ranges.push((low, high)),
            }
        }
        Intervals { width, ranges }
    }

    pub fn everything(width: u32) -> Intervals {
        Intervals {
            width,
            ranges: smallvec![(0, mask(width))],
        }
    }

    /// The integers within the bounds, wrapped to the width.
    pub fn wrapping(width: u32, (low, high): Bounds) -> Intervals {
        match high.checked_sub(low).map(u64::try_from) {
            _ if low > high => Intervals {
                width,
                ranges: Ranges::new(),
            },
            Some(Ok(span)) if span < mask(width) => Intervals {
                width,
                ranges: smallvec![(0, span)],
            }
            .shifted(low as u64),
            _ => Intervals::everything(width),
        }
    }

    /// The bounds of the values, read as signed or as unsigned. Those of no value at all are those of 0.
    pub fn bounds(&self, is_signed: bool) -> Bounds {
        let bias = if is_signed { 1 << (self.width - 1) } else { 0 };
        let biased = self.shifted(bias);
        let ends = biased.ranges.first().zip(biased.ranges.last());
        ends.map_or((0, 0), |(first, last)| {
            (
                i128::from(first.0) - i128::from(bias),
                i128::from(last.1) - i128::from(bias),
            )
        })
    }

    /// The condition that the term has one of the values, unless they are too scattered to say so.
    pub fn membership(&self, terms: &mut impl Build, term: Term) -> Option<Term> {
        const MOST_RANGES: usize = 8;
        // A range about zero is one in the signed order, and two in the unsigned.
        let bias = 1 << (self.width - 1);
        let biased = self.shifted(bias);
        let (order, bias, ranges) = match biased.ranges.len() < self.ranges.len() {
            true => (Kind::Slt, bias, &biased.ranges),
            false => (Kind::Ult, 0, &self.ranges),
        };
        let within = |&(low, high): &(u64, u64)| {
            let [least, most] = [low, high].map(|end| terms.constant(self.width, end ^ bias));
            let mut bounds = Vec::new();
            bounds.extend((low > 0).then(|| terms.less_or_equal(order, least, term)));
            bounds
                .extend((high < mask(self.width)).then(|| terms.less_or_equal(order, term, most)));
            terms.all(&bounds)
        };
        let cases: Vec<Term> = ranges.iter().take(MOST_RANGES).map(within).collect();
        (ranges.len() <= MOST_RANGES).then(|| terms.any(&cases))
    }

    pub fn only_value(&self) -> Option<u64> {
        if let [(low, high)] = self.ranges[..] {
            (low == high).then_some(low)
        } else {
            None
        }
    }

    /// Each range on its own if there are few, or else all together.
    pub fn pieces(&self) -> impl Iterator<Item = Intervals> {
        const FEW: usize = 4;
        let size = if self.ranges.len() <= FEW {
            1
        } else {
            self.ranges.len()
        };
        self.ranges.chunks(size).map(|ranges| Intervals {
            width: self.width,
            ranges: ranges.into(),
        })
    }

    pub fn extended(&self, width: u32, is_signed: bool) -> Intervals {
        let bias = if is_signed {
            1u64 << (self.width - 1)
        } else {
            0
        };
        Intervals {
            width,
            ..self.shifted(bias)
        }
        .shifted(bias.wrapping_neg())
    }

    fn below(width: u32, bound: u64) -> Intervals {
        Intervals {
            width,
            ranges: bound
                .checked_sub(1)
                .map(|high| (0, high))
                .into_iter()
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub fn complement(&self) -> Intervals {
        let mut ranges = Ranges::new();
        let mut next = Some(0);
        for &(low, high) in &self.ranges {
            ranges.extend(next.filter(|&next| next < low).map(|next| (next, low - 1)));
            next = high.checked_add(1).filter(|&next| next <= mask(self.width));
        }
        ranges.extend(next.map(|next| (next, mask(self.width))));
        Intervals {
            width: self.width,
            ranges,
        }
    }

    pub fn union(&self, other: &Intervals) -> Intervals {
        Intervals::new(
            self.width,
            self.ranges.iter().chain(&other.ranges).copied().collect(),
        )
    }

    pub fn intersection(&self, other: &Intervals) -> Intervals {
        let (few, many) = if self.ranges.len() <= other.ranges.len() {
            (self, other)
        } else {
            (other, self)
        };
        let clip = |&(low, high): &(u64, u64)| {
            let rest = &many.ranges[many.ranges.partition_point(|range| range.1 < low)..];
            rest.iter()
                .take_while(move |range| range.0 <= high)
                .map(move |range| (range.0.max(low), range.1.min(high)))
        };
        Intervals {
            width: self.width,
            ranges: few.ranges.iter().flat_map(clip).collect(),
        }
    }

    /// Each value plus `amount`, wrapping.
    pub fn shifted(&self, amount: u64) -> Intervals {
        if amount == 0 {
            return self.clone();
        }
        let all = mask(self.width);
        let shift = |&(low, high): &(u64, u64)| {
            let low = low.wrapping_add(amount) & all;
            let high = high.wrapping_add(amount) & all;
            if low <= high {
                [Some((low, high)), None]
            } else {
                [Some((low, all)), Some((0, high))]
            }
        };
        Intervals::new(
            self.width,
            self.ranges.iter().flat_map(shift).flatten().collect(),
        )
    }

    /// Each value negated, wrapping.
    pub fn negated(&self) -> Intervals {
        let flipped = self
            .ranges
            .iter()
            .map(|&(low, high)| (mask(self.width) - high, mask(self.width) - low));
        Intervals::new(self.width, flipped.collect()).shifted(1)
    }

    /// The signed values whose true products with a positive factor are in the set, read as signed.
    pub fn divided(&self, factor: i128) -> Intervals {
        let bias = 1u64 << (self.width - 1);
        let quotients = |&(low, high): &(u64, u64)| {
            let [low, high] = [low, high].map(|end| i128::from(end) - i128::from(bias));
            Intervals::wrapping(
                self.width,
                (-(-low).div_euclid(factor), high.div_euclid(factor)),
            )
            .ranges
        };
        Intervals::new(
            self.width,
            self.shifted(bias)
                .ranges
                .iter()
                .flat_map(quotients)
                .collect(),
        )
    }

    /// The narrower values whose zero extensions are in the set.
    fn narrowed(&self, width: u32) -> Intervals {
        Intervals {
            width,
            ..self.intersection(&Intervals::below(self.width, 1 << width))
        }
    }
}

/// The operand of an invertible step: adding a constant, extending, or scaling with no risk of overflow.
fn inner(terms: &Builder, term: Term) -> Option<Term> {
    let node = terms.node(term);
    match (node.kind, node.args()) {
        (Kind::Add, &[rest, last]) => terms.value(last).map(|_| rest),
        (Kind::Mul, &[rest, last])
            if terms.significant_bits(rest) + terms.significant_bits(last) <= node.width() =>
        {
            terms
                .value(last)
                .filter(|&factor| factor != 0)
                .map(|_| rest)
        }
        (Kind::Sext, &[narrow]) => Some(narrow),
        _ => terms.zero_extended(term),
    }
}

pub fn innermost(terms: &Builder, term: Term) -> Term {
    std::iter::successors(Some(term), |&term| inner(terms, term))
        .last()
        .unwrap_or(term)
}

/// The first operand of `condition` that is not itself a connective.
pub fn first_atom(terms: &Builder, mut condition: Term) -> Term {
    while matches!(terms.kind(condition), Kind::And | Kind::Or | Kind::Xor) {
        condition = terms.node(condition).args()[0];
    }
    condition
}

/// The only term that `condition` could be solved for. It looks at the first comparison alone.
pub fn subject(terms: &Builder, condition: Term) -> Option<Term> {
    let node = terms.node(first_atom(terms, condition));
    let compares = matches!(node.kind, Kind::Eq | Kind::Ult | Kind::Slt)
        && terms.value(node.args()[1]).is_some();
    compares.then(|| innermost(terms, node.args()[0]))
}

#[derive(Default)]
pub struct Solutions {
    solved: FxHashMap<Term, Option<(Term, Rc<Intervals>)>>,
}

impl Solutions {
    /// The condition's subject, and exactly those of its values for which the condition holds.
    pub fn of(&mut self, terms: &Builder, condition: Term) -> Option<(Term, Rc<Intervals>)> {
        if let Some(known) = self.solved.get(&condition) {
            return known.clone();
        }
        let solved = self
            .solve(terms, condition)
            .map(|(subject, values)| (subject, Rc::new(values)));
        self.solved.insert(condition, solved.clone());
        solved
    }

    fn solve(&mut self, terms: &Builder, condition: Term) -> Option<(Term, Intervals)> {
        if let Some(inner) = terms.negated(condition) {
            return self
                .of(terms, inner)
                .map(|(subject, values)| (subject, values.complement()));
        }
        let node = terms.node(condition);
        let &[left, right] = node.args() else {
            return None;
        };
        if matches!(node.kind, Kind::And | Kind::Or) {
            let (subject, first) = self.of(terms, left)?;
            let (other, second) = self.of(terms, right)?;
            let combine = if node.kind == Kind::And {
                Intervals::intersection
            } else {
                Intervals::union
            };
            return (subject == other).then(|| (subject, combine(&first, &second)));
        }
        let width = terms.width(left);
        let bound = terms.value(right)?;
        let values = match node.kind {
            Kind::Eq => Intervals::new(width, smallvec![(bound, bound)]),
            Kind::Ult => Intervals::below(width, bound),
            Kind::Slt => {
                Intervals::below(width, bound ^ 1 << (width - 1)).shifted(1 << (width - 1))
            }
            _ => return None,
        };
        Some(preimage(terms, left, values))
    }
}

/// The innermost operand of `term`, and those of its values for which `term` has one of these.
pub fn preimage(terms: &Builder, term: Term, values: Intervals) -> (Term, Intervals) {
    let Some(operand) = inner(terms, term) else {
        return (term, values);
    };
    let width = terms.width(operand);
    let values = match terms.kind(term) {
        Kind::Add => values.shifted(terms.split_offset(term).1.wrapping_neg()),
        Kind::Mul => {
            let factor = terms
                .value(terms.node(term).args()[1])
                .map_or(1, |bits| i128::from(signed(width, bits)));
            if factor < 0 {
                values.divided(-factor).negated()
            } else {
                values.divided(factor)
            }
        }
        Kind::Sext => values
            .shifted(1 << (width - 1))
            .narrowed(width)
            .shifted(1 << (width - 1)),
        _ => values.narrowed(width),
    };
    preimage(terms, operand, values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use vouch_kernel::{Build, Objects};

    fn condition(
        terms: &mut Builder,
        random: &mut fastrand::Rng,
        subject: Term,
        depth: u32,
    ) -> Term {
        if depth > 0 {
            let [a, b] = [(); 2].map(|()| condition(terms, random, subject, depth - 1));
            return [terms.and(a, b), terms.or(a, b), terms.not(a)][random.usize(..3)];
        }
        let mut value = subject;
        for width in [8, 16, 64].into_iter().take(random.usize(1..=3)) {
            let extended = terms.extend(value, width, random.bool());
            let factor = terms.constant(width, [1, 1, 4, -3i64][random.usize(..4)] as u64);
            let scaled = terms.mul(extended, factor);
            value = terms.offset(scaled, random.i64(-200..200) * i64::from(random.bool()));
        }
        let bound = terms.constant_like(value, random.i64(-300..300) as u64);
        terms.apply(
            [Kind::Eq, Kind::Ult, Kind::Slt][random.usize(..3)],
            1,
            &[value, bound],
        )
    }

    #[test]
    fn solutions_are_exactly_the_values_that_satisfy_the_condition() {
        let globals = vouch_ir::Globals::default();
        let mut solved = 0;
        for seed in 0..1500 {
            let objects = Objects::new(&globals);
            let mut terms = Builder::new(&objects, 0);
            let symbol = terms.fresh(8);
            let condition = condition(
                &mut terms,
                &mut fastrand::Rng::with_seed(seed),
                symbol,
                seed as u32 % 3,
            );
            let Some((_, values)) = Solutions::default()
                .of(&terms, condition)
                .filter(|solved| solved.0 == symbol)
            else {
                continue;
            };
            solved += 1;
            for value in 0..256 {
                let mut binding = FxHashMap::from_iter([(symbol, terms.constant(8, value))]);
                let is_solution = values
                    .ranges
                    .iter()
                    .any(|&(low, high)| (low..=high).contains(&value));
                assert_eq!(
                    terms.substitute(condition, 0, &mut binding),
                    terms.truth(is_solution),
                    "seed {seed}, value {value}"
                );
            }
        }
        assert!(solved > 300);
    }
}
