//! The values that a term can have under the current facts, worked out from its operands and from comparisons.

use super::explain::{Cached, OpenStep};
use super::intervals::{Bounds, Intervals, innermost, preimage, subject};
use super::{Prover, Tier};
use crate::Builder;
use vouch_ir::BinaryOp;
use vouch_kernel::{Build, Exact, Kind, Term, evaluate, mask, signed};

/// How far down from a term its operands are looked at.
const DEPTH: u32 = 12;
/// How many of the latest comparisons with other values are used.
const MOST_RELATIONS: usize = 6;

/// All that a term of this width can be.
pub fn limits(width: u32, is_signed: bool) -> Bounds {
    if is_signed {
        (-(1 << (width - 1)), (1 << (width - 1)) - 1)
    } else {
        (0, (1 << width) - 1)
    }
}

pub fn lies_in((low, high): Bounds, (least, most): Bounds) -> bool {
    least <= low && high <= most
}

/// The bounds of an operation that is monotonic in each operand, unless they are beyond counting.
fn corners(a: Bounds, b: Bounds, op: impl Fn(i128, i128) -> Option<i128>) -> Option<Bounds> {
    let values = [op(a.0, b.0)?, op(a.0, b.1)?, op(a.1, b.0)?, op(a.1, b.1)?];
    Some((values.into_iter().min()?, values.into_iter().max()?))
}

impl Prover<'_> {
    /// Notes that `result` is the operation's true result wherever `condition` holds.
    pub fn note_exact(&mut self, result: Term, exact: Exact) {
        const MOST_WAYS: usize = 4;
        let ways = self.exact.entry(result).or_default();
        if !ways.contains(&exact) && ways.len() < MOST_WAYS && !exact.operands.contains(&result) {
            ways.push(exact);
        }
    }

    pub(super) fn exact_form(&mut self, result: Term) -> Option<Exact> {
        self.exact
            .get(&result)?
            .clone()
            .into_iter()
            .find(|exact| self.decide(exact.condition) == Some(true))
    }

    pub(super) fn bounds(&mut self, term: Term, is_signed: bool) -> Bounds {
        self.possible(term).bounds(is_signed)
    }

    /// Notes that `term` has one of these values, which its form may not show. The step has the
    /// reasons for that.
    pub(super) fn note_range(&mut self, step: OpenStep, term: Term, values: Intervals) {
        let values = values.intersection(&self.possible(term));
        self.conclude_range(step, term, &values);
        self.close_step(step);
    }

    pub(super) fn is_natural(&mut self, term: Term) -> bool {
        self.terms.is_non_negative(term) || self.bounds(term, true).0 >= 0
    }

    pub(super) fn possible(&mut self, term: Term) -> Intervals {
        self.refresh();
        self.possible_within(term, DEPTH)
    }

    /// The values that the term may have in any context.
    pub(super) fn possible_by_known_bits(&self, term: Term) -> Intervals {
        let width = self.terms.width(term);
        let (low, high) = self.terms.unsigned_bounds(term);
        let (least, most) = self.terms.signed_bounds(term);
        let unsigned = Intervals::wrapping(width, (low.into(), high.into()));
        if low == high {
            return unsigned;
        }
        unsigned.intersection(&Intervals::wrapping(width, (least.into(), most.into())))
    }

    fn possible_within(&mut self, term: Term, depth: u32) -> Intervals {
        if let Some(known) = self.memo.ranges.get(&term) {
            self.reuse(Cached::Range(term));
            return known.clone();
        }
        let mut values = self.possible_by_known_bits(term);
        if values.only_value().is_some() {
            return values;
        }
        let step = self.open_step();
        values = values.intersection(&self.confined(term));
        if depth == 0 || !self.may_go_on() {
            return values;
        }
        // What is known so far serves any fact that leads back here.
        self.conclude_range(step, term, &values);
        self.narrow(term, &mut values, depth - 1);
        self.conclude_range(step, term, &values);
        let by_wider = self.allowed_by_wider(term, depth - 1);
        let by_low_half = self.allowed_by_low_half(term, depth - 1);
        if by_wider.is_some() || by_low_half.is_some() {
            for allowed in [by_low_half, by_wider].into_iter().flatten() {
                values = values.intersection(&allowed);
            }
            self.conclude_range(step, term, &values);
        }
        values
    }

    fn allowed_by_wider(&mut self, term: Term, depth: u32) -> Option<Intervals> {
        let width = self.terms.width(term);
        let whole = self.wider_subject(term)?;
        let values = self.possible_within(whole, depth);
        let truncated = values
            .pieces()
            .map(|it| Intervals::wrapping(width, it.bounds(false)));
        truncated.reduce(|a, b| a.union(&b))
    }

    fn narrow(&mut self, term: Term, values: &mut Intervals, depth: u32) {
        let width = self.terms.width(term);
        let mut keep = |others: Intervals| *values = values.intersection(&others);
        if width == 1 && !matches!(self.terms.kind(term), Kind::Extract(_)) {
            let truth = self
                .decide(term)
                .or_else(|| self.compare_ranges(term, depth));
            return truth
                .into_iter()
                .for_each(|holds| keep(Intervals::wrapping(1, (holds.into(), holds.into()))));
        }
        self.narrow_by_operands(term, depth, &mut keep);
        if let Some(Exact { op, operands, .. }) = self.exact_form(term) {
            let [a, b] = operands.map(|it| self.possible_within(it, depth).bounds(true));
            let (least, most) = limits(width, true);
            let exact = corners(a, b, |a, b| match op {
                BinaryOp::Add => a.checked_add(b),
                BinaryOp::Sub => a.checked_sub(b),
                _ => a.checked_mul(b),
            });
            exact.into_iter().for_each(|(low, high)| {
                keep(Intervals::wrapping(width, (low.max(least), high.min(most))))
            });
        }
        for &(fact, holds) in self
            .facts
            .relations_of(term)
            .to_vec()
            .iter()
            .rev()
            .take(MOST_RELATIONS)
        {
            if let Some(allowed) = self.allowed_by_relation(term, (fact, holds), depth) {
                self.facts.note_use((fact, holds));
                keep(allowed);
            }
        }
    }

    /// A wider term that a recent fact confines, and of which this one is the low bits. The builder hides that, by taking a
    /// truncation down through sums, products and other truncations.
    pub(super) fn wider_subject(&mut self, term: Term) -> Option<Term> {
        const MOST_FACTS: usize = 32;
        if self.tier < Tier::Thorough {
            return None;
        }
        let width = self.terms.width(term);
        let terms = &mut self.terms;
        self.facts.iter().take(MOST_FACTS).find_map(|(fact, _)| {
            subject(terms, fact)
                .filter(|&whole| terms.width(whole) > width && terms.truncate(whole, width) == term)
        })
    }

    /// The builder compares only the low half of a value that is an extension of it, so the facts speak of that.
    fn allowed_by_low_half(&mut self, term: Term, depth: u32) -> Option<Intervals> {
        let width = self.terms.width(term);
        let half = width.next_power_of_two() / 2;
        let is_signed = self.terms.significant_bits(term) <= half;
        (half >= 8
            && innermost(&self.terms, term) == term
            && (is_signed || self.terms.active_bits(term) <= half))
            .then(|| {
                let low_half = self.terms.truncate(term, half);
                self.possible_within(low_half, depth)
                    .extended(width, is_signed)
            })
    }

    fn allowed_by_relation(
        &mut self,
        term: Term,
        (fact, holds): (Term, bool),
        depth: u32,
    ) -> Option<Intervals> {
        let kind = self.terms.kind(fact);
        let [a, b] = self.terms.matches(fact, self.terms.kind(fact))?;
        let is_left = innermost(&self.terms, a) == term;
        let (ours, theirs) = if is_left { (a, b) } else { (b, a) };
        let width = self.terms.width(a);
        let others = self.possible_within(theirs, depth);
        let (low, high) = others.bounds(kind == Kind::Slt);
        let (least, most) = limits(width, kind == Kind::Slt);
        let values = match (kind, holds, is_left) {
            (Kind::Eq, true, _) => others,
            (Kind::Eq, false, _) => return None,
            (_, true, true) => Intervals::wrapping(width, (least, high - 1)),
            (_, true, false) => Intervals::wrapping(width, (low + 1, most)),
            (_, false, true) => Intervals::wrapping(width, (low, most)),
            (_, false, false) => Intervals::wrapping(width, (least, high)),
        };
        Some(preimage(&self.terms, ours, values))
            .filter(|solved| solved.0 == term)
            .map(|solved| solved.1)
    }

    fn narrow_by_operands(&mut self, term: Term, depth: u32, keep: &mut impl FnMut(Intervals)) {
        use Kind::*;
        let node = self.terms.node(term);
        let width = self.terms.width(term);
        let is_arithmetic = matches!(
            node.kind,
            Add | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr
        );
        if !is_arithmetic && !matches!(node.kind, Sext | Concat | Extract(_) | Ite) {
            return;
        }
        let first = node.args()[0];
        let last = node.args()[node.args().len() - 1];
        let [a, b] = [first, last].map(|arg| self.possible_within(arg, depth));
        match (node.kind, self.terms.value(last)) {
            (Add, Some(amount)) => return keep(a.shifted(amount)),
            (Sext, _) => return keep(a.extended(width, true)),
            (Concat, _) if self.terms.value(first) == Some(0) => {
                return keep(b.extended(width, false));
            }
            (Ite, _) => {
                let arms = [(true, node.args()[1]), (false, last)];
                let taken = arms
                    .into_iter()
                    .filter(|&(holds, _)| lies_in((holds.into(), holds.into()), a.bounds(false)));
                let values = taken
                    .map(|(holds, arm)| self.possible_if(arm, (first, holds), depth))
                    .collect::<Vec<_>>();
                return values
                    .into_iter()
                    .reduce(|a, b| a.union(&b))
                    .into_iter()
                    .for_each(keep);
            }
            _ => {}
        }
        // The builder writes `x ^ y != 0` and the like as comparisons of other terms.
        let is_divisor =
            matches!(node.kind, UDiv | SDiv | URem | SRem).then(|| self.terms.is_non_zero(last));
        let b = match is_divisor.and_then(|condition| self.decide(condition)) {
            Some(true) => b.intersection(&Intervals::wrapping(width, (1, limits(width, false).1))),
            _ => b,
        };
        let may_be_zero = b.bounds(false).0 == 0;
        let results = |a: Intervals| {
            let exact = a
                .only_value()
                .zip(b.only_value())
                .and_then(|(a, b)| evaluate(node.kind, width, self.terms.width(first), [a, b, 0]));
            let bounds = [false, true].map(|is_signed| {
                transfer(
                    &self.terms,
                    term,
                    is_signed,
                    a.bounds(is_signed),
                    [false, is_signed].map(|it| b.bounds(it)),
                    may_be_zero,
                )
            });
            let all = bounds
                .into_iter()
                .flatten()
                .chain(exact.map(|value| (value.into(), value.into())));
            all.fold(Intervals::everything(width), |values, bounds| {
                values.intersection(&Intervals::wrapping(width, bounds))
            })
        };
        a.pieces()
            .map(results)
            .reduce(|a, b| a.union(&b))
            .into_iter()
            .for_each(keep);
    }

    /// The values of one arm of a choice, where the condition may speak of that very arm.
    fn possible_if(
        &mut self,
        arm: Term,
        (condition, holds): (Term, bool),
        depth: u32,
    ) -> Intervals {
        let values = self.possible_within(arm, depth);
        match self
            .solutions
            .of(&self.terms, condition)
            .filter(|solved| solved.0 == arm)
        {
            Some((_, allowed)) if holds => values.intersection(&allowed),
            Some((_, refused)) => values.intersection(&refused.complement()),
            None => values,
        }
    }

    /// The truth of a comparison or of an overflow, if the ranges of its operands settle it.
    fn compare_ranges(&mut self, condition: Term, depth: u32) -> Option<bool> {
        use Kind::*;
        let kind = self.terms.kind(condition);
        let is_test = matches!(
            kind,
            Eq | Ult | Slt | AddOverflows | SubOverflows | MulOverflows
        );
        let operands: [Term; 2] = self.terms.matches(condition, kind).filter(|_| is_test)?;
        let [left, right] = operands.map(|it| self.possible_within(it, depth));
        let a = left.bounds(kind != Ult);
        let b = right.bounds(kind != Ult);
        let fits = |bounds: Option<Bounds>| {
            lies_in(bounds?, limits(self.terms.width(operands[0]), true)).then_some(false)
        };
        match kind {
            Eq if left.intersection(&right).is_empty() => Some(false),
            Eq => (a.0 == a.1 && a == b).then_some(true),
            Ult | Slt if a.1 < b.0 => Some(true),
            Ult | Slt => (a.0 >= b.1).then_some(false),
            AddOverflows => fits(corners(a, b, i128::checked_add)),
            SubOverflows => fits(corners(a, b, i128::checked_sub)),
            _ => fits(corners(a, b, i128::checked_mul)),
        }
    }

    /// The coefficient of a sum of this width, as the integer nearest to zero.
    pub(super) fn coefficient(width: u32, bits: u64) -> i128 {
        signed(width, bits & mask(width)).into()
    }
}

/// Bounds on an integer that wraps to the term's value. `a` is its first operand, read as `is_signed` says; its last
/// comes both unsigned and read in the same way, with whether it may be zero.
fn transfer(
    terms: &Builder,
    term: Term,
    is_signed: bool,
    a: Bounds,
    [unsigned, b]: [Bounds; 2],
    may_be_zero: bool,
) -> Option<Bounds> {
    let node = terms.node(term);
    let is_divisor = b.0 > 0 || b.1 < 0;
    let all_ones_up_to = |most: i128| i128::from(mask(128 - most.leading_zeros()));
    match (node.kind, is_signed) {
        (Kind::Add, _) => corners(a, b, i128::checked_add),
        (Kind::Mul, _) => corners(a, b, i128::checked_mul),
        (Kind::Shl, _) => corners(a, unsigned, |a, amount| a.checked_mul(1 << amount)),
        (Kind::LShr, false) | (Kind::AShr, true) => {
            corners(a, unsigned, |a, amount| Some(a >> amount))
        }
        (Kind::Extract(low), _) => Some((a.0 >> low, a.1 >> low)),
        (Kind::Concat, _) => {
            let shift = terms.width(node.args()[1]);
            Some(((a.0 << shift) + unsigned.0, (a.1 << shift) + unsigned.1))
        }
        (Kind::UDiv, false) | (Kind::SDiv, true) if is_divisor => corners(a, b, i128::checked_div),
        (Kind::SDiv, true) => {
            // A division by zero gives -1.
            let largest = a.0.abs().max(a.1.abs()).max(1);
            Some((-largest, largest))
        }
        (Kind::URem, false) | (Kind::SRem, true) => {
            let largest = if may_be_zero {
                i128::MAX
            } else {
                b.0.abs().max(b.1.abs()) - 1
            };
            Some((a.0.min(0).max(-largest), a.1.max(0).min(largest)))
        }
        (Kind::And, false) => Some((0, a.1.min(b.1))),
        (Kind::Or, false) => Some((a.0.max(b.0), all_ones_up_to(a.1.max(b.1)))),
        (Kind::Xor, false) => Some((0, all_ones_up_to(a.1.max(b.1)))),
        _ => None,
    }
}
