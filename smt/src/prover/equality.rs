//! Proves two values or two memories equal, from the smallest place where they differ outwards.

use super::window::Window;
use super::{Effort, FactSet, Prover};
use crate::term::{Kind, MEMORY, Pointer, TAG_BITS, Term};

/// How far two terms are taken apart in step.
const CONGRUENCE_DEPTH: u32 = 6;
/// How many writes, and of what length, two memories may differ by for them to be compared write by write.
const MOST_WRITES: usize = 256;
const LONGEST_WRITE: u64 = 512;

/// How the tags of two memories must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tags {
    Equal,
    /// The second may have tag 0 where the first has another.
    OrForgotten,
}

impl Prover<'_> {
    /// Whether an event that is given the new memory does all that it would with the old one. A pointer in memory has
    /// escaped, so one that has lost its tag can still access its object.
    pub fn may_stand_for(&mut self, old: Term, new: Term, effort: Effort) -> bool {
        self.equal(old, new, effort.min(Effort::Hunch))
            || self.agree_everywhere([old, new], Tags::OrForgotten, effort, CONGRUENCE_DEPTH)
    }

    pub fn equal(&mut self, a: Term, b: Term, effort: Effort) -> bool {
        a == b || self.equal_within(a, b, effort, CONGRUENCE_DEPTH)
    }

    fn equal_within(&mut self, a: Term, b: Term, effort: Effort, depth: u32) -> bool {
        let (a, b) = (self.chosen_arm(a), self.chosen_arm(b));
        let key = [a.min(b), a.max(b)];
        if a == b || self.equalities.get(&key).is_some_and(|&facts| self.facts.includes(facts)) {
            return true;
        }
        if self.terms.width(a) != self.terms.width(b) {
            return false;
        }
        let support = if self.are_congruent(a, b, effort, depth) {
            Some(self.facts.current())
        } else if self.terms.width(a) == MEMORY {
            self.agree_everywhere([a, b], Tags::Equal, effort, depth).then(|| self.facts.current())
        } else if self.terms.kind(a) == Kind::Pair || self.terms.kind(b) == Kind::Pair {
            None
        } else {
            self.equal_values(a, b, effort)
        };
        self.equalities.extend(support.map(|facts| (key, facts)));
        support.is_some()
    }

    fn chosen_arm(&mut self, mut term: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.terms.matches(term, Kind::Ite)
            && let Some(holds) = self.decide(condition)
        {
            term = if holds { then } else { otherwise };
        }
        term
    }

    fn are_congruent(&mut self, a: Term, b: Term, effort: Effort, depth: u32) -> bool {
        let (first, second) = (self.terms.node(a), self.terms.node(b));
        if depth == 0 || first.kind != second.kind || first.args().is_empty() {
            return false;
        }
        let mut pairs: Vec<(Term, Term)> = first.args().iter().copied().zip(second.args().iter().copied()).collect();
        if first.kind.is_commutative() && (pairs[0].0 == pairs[1].1 || pairs[1].0 == pairs[0].1) {
            pairs = vec![(pairs[0].0, pairs[1].1), (pairs[1].0, pairs[0].1)];
        }
        // The solver sees through cheap operations by itself, and would only be asked twice.
        let is_cheap = matches!(first.kind, Kind::Add | Kind::And | Kind::Or | Kind::Xor | Kind::Ite | Kind::Concat);
        let effort = if is_cheap && first.width() != MEMORY { Effort::Glance } else { effort.min(Effort::Hunch) };
        let depth = depth - u32::from(first.kind != Kind::Pair);
        pairs.into_iter().rev().all(|(a, b)| self.equal_within(a, b, effort, depth))
    }

    /// The facts that the equality was proved from.
    fn equal_values(&mut self, a: Term, b: Term, effort: Effort) -> Option<FactSet> {
        let goal = self.terms.eq(a, b);
        if goal == Term::FALSE {
            return None;
        }
        if self.decide(goal) == Some(true) {
            return Some(self.facts.current());
        }
        if effort == Effort::Glance {
            return None;
        }
        for size in [8, 64] {
            if self.holds_in_window(goal, &Window::of_difference(&self.terms, goal, a, b, size), effort) {
                return Some(FactSet::default());
            }
        }
        self.holds_in_context(goal, effort).then(|| self.facts.current())
    }

    /// Two memories that grew from one agree if they do wherever either was written since.
    fn agree_everywhere(&mut self, memories: [Term; 2], tags: Tags, effort: Effort, depth: u32) -> bool {
        if let Some(writes) = self.writes_since_common_memory(memories[0], memories[1]).filter(|_| depth > 0)
            && self
                .without_covered(writes)
                .into_iter()
                .all(|write| self.agree_on(memories, write, tags, effort, depth - 1))
        {
            return true;
        }
        let anywhere = || Pointer { tag: self.terms.fresh(TAG_BITS), address: self.terms.fresh(64) };
        (effort == Effort::Full)
            .then(anywhere)
            .is_some_and(|anywhere| self.agree_on(memories, (anywhere, 1), tags, effort, 0))
    }

    fn writes_since_common_memory(&self, mut a: Term, mut b: Term) -> Option<Vec<(Pointer, u64)>> {
        let mut writes = Vec::new();
        while a != b {
            let younger = if a > b { &mut a } else { &mut b };
            let (earlier, to, length) = self.terms.latest_write(*younger).filter(|_| writes.len() < MOST_WRITES)?;
            writes.push((to, length.filter(|&length| length <= LONGEST_WRITE)?));
            *younger = earlier;
        }
        Some(writes)
    }

    /// Leaves out each write that shorter ones cover, since a block is easiest to compare in the parts it was split into.
    fn without_covered(&self, mut writes: Vec<(Pointer, u64)>) -> Vec<(Pointer, u64)> {
        writes.sort_by_key(|write| write.1);
        let mut kept: Vec<(Pointer, u64)> = Vec::new();
        for (to, length) in writes {
            let others = kept.iter().filter(|other| other.0.tag == to.tag);
            let spans = others.filter_map(|other| Some((self.terms.distance(other.0.address, to.address)?, other.1)));
            if !tile(spans.collect(), length) {
                kept.push((to, length));
            }
        }
        kept
    }

    fn agree_on(
        &mut self,
        memories: [Term; 2],
        (start, length): (Pointer, u64),
        tags: Tags,
        effort: Effort,
        depth: u32,
    ) -> bool {
        let words_agree = (0..length).step_by(8).all(|offset| {
            let at = self.terms.advance(start, offset as i64);
            let loads = memories.map(|memory| self.terms.load(memory, at, (length - offset).min(8) as u32));
            self.equal_loads(memories, loads, effort, depth)
        });
        words_agree
            && (0..length).all(|offset| {
                let at = self.terms.advance(start, offset as i64);
                let [old, new] = memories.map(|memory| self.terms.load_tag(memory, at));
                if tags == Tags::Equal || old == new {
                    return self.equal_loads(memories, [old, new], effort, depth);
                }
                let (is_tagged, is_same) = (self.terms.is_non_zero(new), self.terms.eq(old, new));
                let is_same_or_forgotten = self.terms.implies(is_tagged, is_same);
                self.holds(is_same_or_forgotten, effort)
            })
    }

    fn equal_loads(&mut self, memories: [Term; 2], [a, b]: [Term; 2], effort: Effort, depth: u32) -> bool {
        // Taking apart loads that still name both memories would lead straight back to comparing those.
        let is_circular = [a, b].map(|load| self.terms.node(load).args().first().copied()) == memories.map(Some);
        self.equal_within(a, b, effort, if is_circular { 0 } else { depth })
    }
}

/// Whether the spans, each a start and a length, cover all from 0 to `length`.
pub fn tile(mut spans: Vec<(i64, u64)>, length: u64) -> bool {
    spans.sort_unstable();
    let extend = |reach: i128, (start, bytes): (i64, u64)| {
        if i128::from(start) <= reach { reach.max(i128::from(start) + i128::from(bytes)) } else { reach }
    };
    spans.into_iter().fold(0, extend) >= length.into()
}
