//! A second normal form, which may use the current facts: what the builder cannot do because it needs a context.
//!
//! Extensions go down through sums and products that cannot overflow, products of sums are multiplied out, and
//! operations on natural numbers take one signedness. Terms that a pass made equal by such reasoning then come out the
//! same, with no solver.

use super::explain::{Cached, Conclusion};
use super::intervals::{Bounds, Intervals, innermost};
use super::ranges::{lies_in, limits};
use super::{Prover, Tier};
use crate::builder::Sum;
use smallvec::SmallVec;
use vouch_ir::BinaryOp;
use vouch_kernel::{Build, Exact, Kind, MEMORY, Pointer, Term, mask};

const DEPTH: u32 = 16;
/// A product is multiplied out only if that gives at most this many parts.
const MOST_PRODUCTS: usize = 9;
/// How many of the latest comparisons are searched for one of the same difference, and how many of each of its parts.
const MOST_RELATIONS: usize = 8;
/// Sums of this size neither wrap nor change sign.
const SMALL: Bounds = (-(1 << 61), 1 << 61);

impl Prover<'_> {
    /// A term that equals this one wherever the current facts hold.
    pub fn simplify(&mut self, term: Term) -> Term {
        self.refresh();
        self.simplify_within(term, DEPTH)
    }

    /// The values of a 64-bit term, by the facts about any sum that has the same simple form but for a constant.
    pub(super) fn possible_when_simple(&mut self, term: Term) -> Intervals {
        const MOST_FACTS: usize = 64;
        let simple = self.simplify(term);
        let mut values = self.possible(simple);
        let latest = self.facts.iter().take(MOST_FACTS).collect::<Vec<_>>();
        for (fact, holds) in latest {
            let Some((subject, allowed)) = self
                .solutions
                .of(&self.terms, fact)
                .filter(|it| self.terms.width(it.0) == 64)
            else {
                continue;
            };
            let subject = self.simplify(subject);
            if let Some(distance) = self.terms.distance(simple, subject) {
                let allowed = if holds {
                    Intervals::clone(&allowed)
                } else {
                    allowed.complement()
                };
                values = values.intersection(&allowed.shifted(distance as u64));
                self.facts.note_use((fact, holds));
            }
        }
        values
    }

    fn simplify_within(&mut self, term: Term, depth: u32) -> Term {
        if let Some(&simple) = self.memo.simple.get(&term) {
            self.reuse(Cached::Simple(term));
            return simple;
        }
        if self.terms.kind(term) == Kind::Const || self.terms.width(term) == MEMORY {
            return term;
        }
        if let Some(halves) = self.terms.matches::<2>(term, Kind::Pair) {
            let [high, low] = halves.map(|half| self.simplify_within(half, depth));
            return self.terms.pair(high, low);
        }
        // A term is left as it is where the depth runs out, and then everywhere, so that both sides stay alike.
        self.memo.simple.insert(term, term);
        let step = self.open_step();
        self.conclude_nothing(step, Cached::Simple(term));
        let simple = if depth == 0 || !self.may_go_on() {
            term
        } else {
            self.rewrite(term, depth - 1)
        };
        if simple == term {
            self.close_step(step);
            return term;
        }
        let equality = Conclusion::Equal(term, simple);
        self.conclude(step, equality, Some(Cached::Simple(term)));
        let range = self.reopen_step();
        let values = self.possible(term);
        self.note_range(range, simple, values);
        self.memo.simple.insert(term, simple);
        simple
    }

    fn rewrite(&mut self, term: Term, depth: u32) -> Term {
        let node = self.terms.node(term);
        let width = self.terms.width(term);
        let (low, high) = self.bounds(term, false);
        if low == high {
            return self.terms.constant(width, low as u64);
        }
        let kind = match (node.kind, node.args()) {
            (Kind::Load | Kind::LoadTag, _) if let Some(value) = self.facts.definition(term) => {
                return self.simplify_within(value, depth);
            }
            (Kind::Load, &[memory, from])
                if let Some(stored) = self.forwarded(memory, from, width, depth) =>
            {
                return self.simplify_within(stored, depth);
            }
            (_, args)
                if args.is_empty() || args.iter().any(|&arg| self.terms.width(arg) == MEMORY) =>
            {
                return term;
            }
            (Kind::Accessible { .. } | Kind::Mark { .. }, _) => return term,
            (kind, _) if kind.is_precedent() => return term,
            (Kind::Sext, &[narrow]) => return self.extension(narrow, width, true, depth),
            (Kind::Concat, &[high, narrow]) if self.terms.value(high) == Some(0) => {
                return self.extension(narrow, width, false, depth);
            }
            (Kind::Eq | Kind::Ult | Kind::Slt, _)
                if let Some(holds) = self.decide_by_relations(term) =>
            {
                return self.terms.truth(holds);
            }
            (Kind::Eq, &[product, _])
                if self.terms.kind(product) == Kind::Mul
                    && let Some(simple) = self.as_one_value(term) =>
            {
                return simple;
            }
            (Kind::Float { .. }, args)
                if let Some(constants) = self.pinned_operands(args, depth) =>
            {
                return self.terms.apply(node.kind, width, &constants);
            }
            (Kind::URem | Kind::SRem, &[a, b])
                if self.is_smaller(a, b, node.kind == Kind::SRem) =>
            {
                return self.simplify_within(a, depth);
            }
            (Kind::SDiv, &[a, b]) if self.is_natural(a) && self.is_natural(b) => Kind::UDiv,
            (Kind::SRem, &[a, b]) if self.is_natural(a) && self.is_natural(b) => Kind::URem,
            (Kind::Slt, &[a, b]) if self.is_natural(a) && self.is_natural(b) => Kind::Ult,
            (Kind::AShr, &[a, _]) if self.is_natural(a) => Kind::LShr,
            (kind, _) => kind,
        };
        let args: SmallVec<[Term; 3]> = node
            .args()
            .iter()
            .map(|&arg| self.simplify_within(arg, depth))
            .collect();
        let simple = if kind == Kind::Mul {
            self.product(args[0], args[1])
        } else {
            self.terms.apply(kind, width, &args)
        };
        if width == 1
            && let Some(holds) = self.decide(simple)
        {
            self.terms.truth(holds)
        } else {
            simple
        }
    }

    /// What a load takes from a recent write whose address is a constant away from its own only in their simple forms.
    fn forwarded(&mut self, memory: Term, from: Term, width: u32, depth: u32) -> Option<Term> {
        const MOST_WRITES: usize = 4;
        let from = self.terms.pointer(from);
        let writes = std::iter::successors(self.terms.latest_write(memory), |write| {
            self.terms.latest_write(write.0)
        });
        let addresses: Vec<Term> = writes
            .take(MOST_WRITES)
            .filter(|write| self.tier == Tier::Thorough || write.1.tag == from.tag)
            .map(|write| write.1.address)
            .collect();
        addresses.into_iter().find_map(|to| {
            let [wanted, written] =
                [from.address, to].map(|address| self.simplify_within(address, depth));
            let address = self
                .terms
                .distance(wanted, written)
                .map(|distance| self.terms.offset(to, distance))?;
            let value = self
                .terms
                .load(memory, Pointer { address, ..from }, width / 8);
            (address != from.address && self.terms.kind(value) != Kind::Load).then_some(value)
        })
    }

    /// The operands of a float operation as constants. The solver cannot work it out, even if it knows them.
    fn pinned_operands(&mut self, operands: &[Term], depth: u32) -> Option<SmallVec<[Term; 3]>> {
        let is_wanted = self.tier == Tier::Thorough;
        let pin = |&operand: &Term| {
            let simple = self.simplify_within(operand, depth);
            match self.terms.kind(simple) {
                Kind::Const => Some(simple),
                Kind::Float { .. } | Kind::Pair => None,
                _ => self.pinned_value(operand),
            }
        };
        is_wanted.then(|| operands.iter().map(pin).collect())?
    }

    /// An equality of a multiple as one of what was multiplied.
    fn as_one_value(&mut self, equality: Term) -> Option<Term> {
        let (difference, values) = self.difference(equality)?;
        let (low, high) = values.bounds(false);
        let value =
            (low == high && !values.is_empty()).then(|| self.terms.constant(64, low as u64))?;
        let simple = self.terms.eq(difference, value);
        Some(
            self.decide(simple)
                .map_or(simple, |holds| self.terms.truth(holds)),
        )
    }

    /// Whether `a` is always nearer to zero than `b` is.
    fn is_smaller(&mut self, a: Term, b: Term, is_signed: bool) -> bool {
        let a = self.bounds(a, is_signed);
        let b = self.bounds(b, is_signed);
        a.0.abs().max(a.1.abs()) < b.0.max(-b.1)
    }

    /// The simple form of an extension of `narrow`.
    fn extension(&mut self, narrow: Term, width: u32, is_signed: bool, depth: u32) -> Term {
        if depth == 0 || self.terms.width(narrow) == width {
            return self.terms.extend(narrow, width, is_signed);
        }
        let step = self.open_step();
        let wide = self.widen(narrow, width, is_signed, depth);
        self.conclude_extension(step, narrow, is_signed, wide);
        // The wide form no longer shows that it fits in the narrow width.
        let range = self.reopen_step();
        let values = self.possible(narrow).extended(width, is_signed);
        self.note_range(range, wide, values);
        wide
    }

    fn widen(&mut self, narrow: Term, width: u32, is_signed: bool, depth: u32) -> Term {
        // Both extensions of a natural number are the same.
        let node = self.terms.node(narrow);
        let depth = depth - 1;
        let is_natural = self.is_natural(narrow);
        let allowed = limits(
            node.width() - u32::from(is_natural),
            is_signed && !is_natural,
        );
        let whole = self
            .terms
            .matches(narrow, Kind::Extract(0))
            .map(|[whole]| whole);
        let mut wholes = whole.into_iter().chain(self.wider_subject(narrow));
        if let Some(whole) = wholes.find(|&whole| lies_in(self.bounds(whole, is_signed), allowed)) {
            if self.terms.width(whole) < width {
                return self.extension(whole, width, is_signed, depth);
            }
            let whole = self.simplify_within(whole, depth);
            return self.terms.truncate(whole, width);
        }
        match (node.kind, node.args()) {
            (Kind::Concat, &[high, inner]) if self.terms.value(high) == Some(0) => {
                return self.extension(inner, width, false, depth);
            }
            (Kind::Sext, &[inner]) if is_signed || is_natural => {
                return self.extension(inner, width, true, depth);
            }
            (Kind::Add | Kind::Mul, _) => {
                let mut ways = [is_signed, !is_signed].into_iter();
                if let Some(wide) = ways.find_map(|as_signed| {
                    self.extend_parts(narrow, width, as_signed, allowed, depth)
                }) {
                    return wide;
                }
            }
            _ => {}
        }
        if let Some(Exact { op, operands, .. }) =
            self.exact_form(narrow).filter(|_| is_signed || is_natural)
        {
            let [a, b] = operands.map(|operand| self.extension(operand, width, true, depth / 2));
            return match op {
                BinaryOp::Add => self.terms.add(a, b),
                BinaryOp::Sub => self.terms.sub(a, b),
                _ => self.product(a, b),
            };
        }
        let simple = self.simplify_within(narrow, depth);
        self.terms.extend(simple, width, is_signed || is_natural)
    }

    /// The sum or product of the extensions of the parts, if their true result is within `allowed`.
    fn extend_parts(
        &mut self,
        narrow: Term,
        width: u32,
        as_signed: bool,
        allowed: Bounds,
        depth: u32,
    ) -> Option<Term> {
        let sum = self.terms.linear(&[(narrow, 1)]);
        if let [(only, 1)] = sum.parts[..]
            && only == narrow
        {
            let factors: [Term; 2] = self.terms.matches(narrow, Kind::Mul)?;
            let [a, b] = factors.map(|factor| self.bounds(factor, as_signed));
            let fits = |(a, b): (i128, i128)| {
                a.checked_mul(b)
                    .is_some_and(|it| lies_in((it, it), allowed))
            };
            [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)]
                .into_iter()
                .all(fits)
                .then_some(())?;
            let [a, b] = factors.map(|factor| self.extension(factor, width, as_signed, depth));
            return Some(self.product(a, b));
        }
        let narrow_width = self.terms.width(narrow);
        lies_in(self.bounds_of_sum(&sum, narrow_width, as_signed)?, allowed).then_some(())?;
        let wide_coefficient = |bits: u64| Self::coefficient(narrow_width, bits) as u64;
        let mut parts = vec![(
            self.terms.constant(width, wide_coefficient(sum.constant)),
            1,
        )];
        for (part, scale) in sum.parts {
            parts.push((
                self.extension(part, width, as_signed, depth),
                wide_coefficient(scale),
            ));
        }
        Some(self.terms.combine(&parts))
    }

    /// The bounds of the sum as one of integers, with no wrapping.
    fn bounds_of_sum(&mut self, sum: &Sum, width: u32, as_signed: bool) -> Option<Bounds> {
        let constant = Self::coefficient(width, sum.constant);
        sum.parts
            .iter()
            .try_fold((constant, constant), |(low, high), &(part, scale)| {
                let bounds = self.bounds(part, as_signed);
                let scale = Self::coefficient(width, scale);
                let a = bounds.0.checked_mul(scale)?;
                let b = bounds.1.checked_mul(scale)?;
                Some((low.checked_add(a.min(b))?, high.checked_add(a.max(b))?))
            })
    }

    fn product(&mut self, a: Term, b: Term) -> Term {
        let width = self.terms.width(a);
        let [a_parts, b_parts] = [a, b].map(|it| self.terms.linear(&[(it, 1)]));
        if (a_parts.parts.len() + 1) * (b_parts.parts.len() + 1) > MOST_PRODUCTS {
            return self.terms.mul(a, b);
        }
        let one = self.terms.constant(width, 1);
        let mut products = Vec::new();
        for &(x, x_scale) in a_parts.parts.iter().chain(&[(one, a_parts.constant)]) {
            for &(y, y_scale) in b_parts.parts.iter().chain(&[(one, b_parts.constant)]) {
                products.push((self.terms.mul(x, y), x_scale.wrapping_mul(y_scale)));
            }
        }
        self.terms.combine(&products)
    }

    /// The truth of a comparison, if other comparisons of the same two values, or of the same difference, settle it.
    fn decide_by_relations(&mut self, comparison: Term) -> Option<bool> {
        let kind = self.terms.kind(comparison);
        let [a, b] = self
            .terms
            .matches(comparison, self.terms.kind(comparison))?;
        let atoms = [a, b]
            .into_iter()
            .flat_map(|operand| self.terms.linear(&[(operand, 1)]).parts);
        let about_atoms =
            atoms.map(|(atom, _)| self.facts.relations_of(innermost(&self.terms, atom)));
        let lists = about_atoms.chain([self.facts.relations()]);
        let mut latest: Vec<(Term, bool)> = lists
            .flat_map(|list| list.iter().rev().take(MOST_RELATIONS).copied())
            .collect();
        latest.sort_unstable();
        latest.dedup();
        let is_about_both = |&&(fact, _): &&(Term, bool)| {
            [[a, b], [b, a]].contains(
                &self
                    .terms
                    .matches(fact, self.terms.kind(fact))
                    .unwrap_or([a, a]),
            )
        };
        let alike: Vec<(Term, bool)> = latest.iter().filter(is_about_both).copied().collect();
        if let Some(holds) = self.decide_by_order((kind, a, b), &alike) {
            alike.iter().for_each(|&fact| self.facts.note_use(fact));
            return Some(holds);
        }
        if let Some(holds) = self.decide_by_distance((kind, a, b), &latest) {
            return Some(holds);
        }
        let (difference, wanted) = self.difference(comparison).filter(|_| !latest.is_empty())?;
        let mut possible = self.possible(difference);
        for (fact, holds) in latest {
            if let Some((_, values)) = self
                .difference(fact)
                .filter(|solved| solved.0 == difference)
            {
                possible = possible.intersection(&if holds { values } else { values.complement() });
                self.facts.note_use((fact, holds));
            }
        }
        let allowed = possible.intersection(&wanted);
        if allowed == possible {
            Some(true)
        } else {
            allowed.is_empty().then_some(false)
        }
    }

    /// Values some way apart are not equal; and one that is less than another stays so if it gains less than that.
    fn decide_by_distance(
        &mut self,
        (kind, a, b): (Kind, Term, Term),
        facts: &[(Term, bool)],
    ) -> Option<bool> {
        let distances = |prover: &mut Self, from: Term| {
            let [forwards, backwards] = [(b, from), (from, b)].map(|(x, y)| prover.terms.sub(x, y));
            prover
                .possible(forwards)
                .intersection(&prover.possible(backwards).negated())
        };
        if kind == Kind::Eq {
            return (distances(self, a).bounds(false).0 > 0 || self.differ_in_low_bits(a, b))
                .then_some(false);
        }
        facts.iter().filter(|fact| fact.1).find_map(|&(fact, _)| {
            let [start, _] = self
                .terms
                .matches(fact, kind)
                .filter(|&[_, limit]| limit == b)?;
            let gain = self.terms.distance(a, start).filter(|&gain| gain > 0)?;
            self.facts.note_use((fact, true));
            (distances(self, start).bounds(false).0 > gain.into()).then_some(true)
        })
    }

    /// Whether a fact fixes the low bits of the difference, but for a constant, and they are not all zero.
    fn differ_in_low_bits(&mut self, a: Term, b: Term) -> bool {
        let is_wide = self.terms.width(a) >= 8;
        is_wide
            && [(a, b), (b, a)].into_iter().any(|(a, b)| {
                let difference = self.terms.sub(a, b);
                let (Some(rest), constant) = self.terms.split_offset(difference) else {
                    return false;
                };
                (1..=8).any(|count| {
                    let low_bits = self.terms.truncate(rest, count);
                    let values = self.confined(low_bits).shifted(constant & mask(count));
                    values.bounds(false).0 > 0
                })
            })
    }

    /// Of two values, one is less, or they are equal, or it is greater. Each fact about the two rules some of that out.
    fn decide_by_order(
        &mut self,
        (kind, a, b): (Kind, Term, Term),
        facts: &[(Term, bool)],
    ) -> Option<bool> {
        const LESS: u8 = 1;
        const EQUAL: u8 = 2;
        const GREATER: u8 = 4;
        let has_one_order = !facts.is_empty() && self.is_natural(a) && self.is_natural(b);
        [Kind::Slt, Kind::Ult]
            .into_iter()
            .filter(|&order| kind == order || kind == Kind::Eq)
            .find_map(|order| {
                let possible =
                    facts
                        .iter()
                        .fold(LESS | EQUAL | GREATER, |possible, &(fact, holds)| {
                            let node = self.terms.node(fact);
                            let cases = match node.kind {
                                Kind::Eq => EQUAL,
                                other if other != order && !has_one_order => {
                                    return if holds { possible & !EQUAL } else { possible };
                                }
                                _ if node.args()[0] == a => LESS,
                                _ => GREATER,
                            };
                            possible & if holds { cases } else { !cases }
                        });
                let wanted = if kind == Kind::Eq { EQUAL } else { LESS };
                if possible & !wanted == 0 {
                    Some(true)
                } else {
                    (possible & wanted == 0).then_some(false)
                }
            })
    }

    /// A 64-bit sum with no constant, its first part positive, and exactly those of its values for which the comparison holds.
    fn difference(&mut self, comparison: Term) -> Option<(Term, Intervals)> {
        if let Some(known) = self.memo.differences.get(&comparison) {
            self.reuse(Cached::Difference(comparison));
            return known.clone();
        }
        self.memo.differences.insert(comparison, None);
        let step = self.open_step();
        self.conclude_nothing(step, Cached::Difference(comparison));
        let solved = self.solve_for_difference(comparison);
        self.conclude(
            step,
            Conclusion::Unstated,
            Some(Cached::Difference(comparison)),
        );
        self.memo.differences.insert(comparison, solved.clone());
        solved
    }

    fn solve_for_difference(&mut self, comparison: Term) -> Option<(Term, Intervals)> {
        let kind = self.terms.kind(comparison);
        let operands = self
            .terms
            .matches::<2>(comparison, self.terms.kind(comparison))?;
        let is_signed = kind != Kind::Ult;
        let are_small = kind == Kind::Eq
            || operands
                .iter()
                .all(|&it| lies_in(self.bounds(it, is_signed), SMALL));
        let [a, b] = are_small.then(|| operands.map(|it| self.terms.extend(it, 64, is_signed)))?;
        let mut sum = self.terms.linear(&[(a, 1), (b, u64::MAX)]);
        let mut values = Intervals::wrapping(
            64,
            if kind == Kind::Eq {
                (0, 0)
            } else {
                (limits(64, true).0, -1)
            },
        );
        values = values.shifted(std::mem::take(&mut sum.constant).wrapping_neg());
        values = self.divide_out(&mut sum, values);
        let written = self.terms.build_sum(64, &sum);
        let simple = self.simplify_within(written, DEPTH / 2);
        let (difference, constant) = self.terms.split_offset(simple);
        let mut difference = difference?;
        values = values.shifted(constant.wrapping_neg());
        let mut sum = self.terms.linear(&[(difference, 1)]);
        // Parts may have merged into a multiple, as those of `-n < n` do.
        if simple != written {
            values = self.divide_out(&mut sum, values);
            difference = self.terms.build_sum(64, &sum);
        }
        let is_negative = sum.parts.first().is_some_and(|part| (part.1 as i64) < 0);
        Some(if is_negative {
            (
                self.terms.combine(&[(difference, u64::MAX)]),
                values.negated(),
            )
        } else {
            (difference, values)
        })
    }

    /// Takes any common factor out of a small sum with no constant, and gives what these values of it become.
    fn divide_out(&mut self, sum: &mut Sum, values: Intervals) -> Intervals {
        let scale = |part: &(Term, u64)| Self::coefficient(64, part.1);
        let scales = || sum.parts.iter().map(|part| scale(part).abs());
        let divides_all = |&unit: &i128| unit > 1 && scales().all(|scale| scale % unit == 0);
        let Some(unit) = scales().min().filter(divides_all) else {
            return values;
        };
        let bounds = self.bounds_of_sum(sum, 64, true);
        if !bounds.is_some_and(|bounds| lies_in(bounds, SMALL)) {
            return values;
        }
        for part in &mut sum.parts {
            part.1 = (scale(part) / unit) as u64;
        }
        values.divided(unit)
    }
}
