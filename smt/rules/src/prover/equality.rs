//! Proves two values or two memories equal, from the smallest place where they differ outwards.

use super::cone::{Cone, ConeSize};
use super::explain::{Cached, Conclusion};
use super::intervals::innermost;
use super::memories::Tags;
use super::wiring::are_wired_alike;
use super::{Prover, Support, Tier};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use vouch_kernel::{Build, Effort, FactSet, Kind, MEMORY, Term};

/// How far two terms are taken apart in step.
pub(super) const CONGRUENCE_DEPTH: u32 = 6;

impl Prover<'_> {
    /// Whether two values or two memories are equal wherever the current facts hold.
    pub fn equal(&mut self, a: Term, b: Term, effort: Effort) -> bool {
        a == b || self.equal_within(a, b, effort, CONGRUENCE_DEPTH)
    }

    /// The same, but it works out no ranges unless the facts speak of one of the terms.
    pub(crate) fn plainly_equal(&mut self, a: Term, b: Term) -> bool {
        let [a, b] = [a, b].map(|term| self.chosen_arm(term));
        let is_spoken_of = |term: Term| {
            let innermost = innermost(&self.terms, term);
            !self.facts.about(innermost).is_empty()
                && self.terms.value(a).or(self.terms.value(b)).is_some()
        };
        let is_worth_trying =
            a == b || self.terms.width(a) == MEMORY || is_spoken_of(a) || is_spoken_of(b);
        is_worth_trying && self.equal_within(a, b, Effort::Rules, CONGRUENCE_DEPTH)
    }

    pub(super) fn equal_within(&mut self, a: Term, b: Term, effort: Effort, depth: u32) -> bool {
        let a = self.chosen_arm(a);
        let b = self.chosen_arm(b);
        let key = [a.min(b), a.max(b)];
        if a == b {
            return self.by("choices and definitions", true);
        }
        if let Some(&support) = self.equalities.get(&key)
            && self.facts.includes(support.facts)
        {
            self.solved += u32::from(support.took_solver);
            self.reuse(Cached::Equality(key));
            return self.by(support.rule, true);
        }
        let solved = self.solved;
        self.refresh();
        let has_failed = self
            .memo
            .unproved
            .get(&(key, effort))
            .is_some_and(|&tried| tried >= depth);
        if has_failed || self.terms.width(a) != self.terms.width(b) || !self.may_go_on() {
            return false;
        }
        let step = self.open_step();
        let is_memory = self.terms.width(a) == MEMORY;
        let support = if (is_memory
            && self
                .differences(a, b, None)
                .is_some_and(|writes| writes.is_empty()))
            || self.are_same_load(a, b, depth)
        {
            self.supported_by("memories")
        } else if self.are_congruent(a, b, effort, depth)
            || self.agree_but_for_common_factors(a, b, effort, depth)
        {
            self.supported_by(if is_memory { "memories" } else { "congruence" })
        } else if is_memory {
            self.agree_everywhere([a, b], Tags::Equal, effort, depth)
                .then(|| self.supported_by("memories"))
                .flatten()
        } else if self.terms.kind(a) == Kind::Pair || self.terms.kind(b) == Kind::Pair {
            None
        } else {
            self.equal_values(a, b, effort)
        };
        match support {
            Some(facts) => {
                let support = Support {
                    facts,
                    rule: self.rule,
                    took_solver: self.solved > solved,
                };
                self.equalities.insert(key, support);
                let conclusion = match self.terms.kind(a) {
                    Kind::Pair => Conclusion::Unstated,
                    _ => Conclusion::Equal(a, b),
                };
                self.conclude(step, conclusion, Some(Cached::Equality(key)));
            }
            // A full attempt is made again, since it leaves its goal and its cause for the report.
            None if effort < Effort::AllQueries => {
                _ = self.memo.unproved.insert((key, effort), depth)
            }
            None => {}
        }
        if support.is_none() {
            self.close_step(step);
        }
        support.is_some()
    }

    fn supported_by(&mut self, rule: &'static str) -> Option<FactSet> {
        self.rule = rule;
        Some(self.facts.current())
    }

    fn valid_by(&mut self, rule: &'static str) -> Option<FactSet> {
        self.rule = rule;
        Some(FactSet::default())
    }

    /// Whether a recent fact says the same as the goal, of equal operands.
    pub(super) fn is_like_a_fact(&mut self, goal: Term) -> bool {
        const MOST_FACTS: usize = 32;
        let (atom, holds) = self
            .terms
            .negated(goal)
            .map_or((goal, true), |inner| (inner, false));
        let recent: Vec<(Term, bool)> = self
            .facts
            .iter()
            .take(MOST_FACTS)
            .filter(|fact| fact.1 == holds)
            .collect();
        let like = recent
            .into_iter()
            .find(|&(fact, _)| self.are_congruent(atom, fact, Effort::Rules, CONGRUENCE_DEPTH));
        like.inspect(|&fact| self.facts.note_use(fact)).is_some()
    }

    pub(super) fn chosen_arm(&mut self, mut term: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.terms.matches(term, Kind::Ite)
            && let Some(holds) = self.decide(condition)
        {
            term = if holds { then } else { otherwise };
        }
        self.value_of(term)
    }

    fn are_congruent(&mut self, a: Term, b: Term, effort: Effort, depth: u32) -> bool {
        let first = self.terms.node(a);
        let second = self.terms.node(b);
        if depth == 0 || first.kind != second.kind || first.args().is_empty() {
            return false;
        }
        let mut pairs: Vec<(Term, Term)> = first
            .args()
            .iter()
            .copied()
            .zip(second.args().iter().copied())
            .collect();
        if first.kind.is_commutative() && (pairs[0].0 == pairs[1].1 || pairs[1].0 == pairs[0].1) {
            pairs = vec![(pairs[0].0, pairs[1].1), (pairs[1].0, pairs[0].1)];
        }
        // The solver sees through cheap operations by itself, and would only be asked twice.
        let is_cheap = matches!(
            first.kind,
            Kind::Add | Kind::And | Kind::Or | Kind::Xor | Kind::Ite | Kind::Concat
        );
        let is_cheap = is_cheap && first.width() != MEMORY && self.tier < Tier::Thorough;
        let effort = if is_cheap {
            Effort::Rules
        } else {
            effort.min(Effort::SmallQueries)
        };
        let depth = depth - u32::from(first.kind != Kind::Pair);
        pairs
            .into_iter()
            .rev()
            .all(|(a, b)| self.equal_within(a, b, effort, depth))
    }

    /// Whether two products are equal once the factors that they share are left out. The solver is slow on what has both.
    fn agree_but_for_common_factors(
        &mut self,
        a: Term,
        b: Term,
        effort: Effort,
        depth: u32,
    ) -> bool {
        if self.tier < Tier::Thorough || depth == 0 || self.terms.kind(a) != Kind::Mul {
            return false;
        }
        let [mut ours, mut theirs] = [a, b].map(|product| self.factors(product));
        let count = ours.len();
        ours.retain(|factor| {
            theirs
                .iter()
                .position(|other| other == factor)
                .map(|at| theirs.remove(at))
                .is_none()
        });
        let one = self.terms.constant_like(a, 1);
        ours.len() < count && {
            let [a, b] = [ours, theirs].map(|rest| {
                rest.into_iter()
                    .fold(one, |product, it| self.terms.mul(product, it))
            });
            self.equal_within(a, b, effort.min(Effort::SmallQueries), depth - 1)
        }
    }

    fn factors(&self, product: Term) -> Vec<Term> {
        const MOST_FACTORS: usize = 8;
        let mut factors = vec![product];
        while let Some(at) = factors
            .iter()
            .position(|&factor| self.terms.kind(factor) == Kind::Mul)
            && factors.len() < MOST_FACTORS
        {
            let node = self.terms.node(factors.swap_remove(at));
            factors.extend(node.args());
        }
        factors
    }

    /// Whether the terms are the same however the condition of a choice near the top of one turns out.
    fn agree_in_both_cases(&mut self, a: Term, b: Term) -> bool {
        const NEAR: usize = 12;
        let mut near: SmallVec<[Term; NEAR]> = smallvec![a, b];
        for at in 0..NEAR {
            let Some(node) = near.get(at).map(|&term| self.terms.node(term)) else {
                break;
            };
            if let (Kind::Ite, &[condition, ..]) = (node.kind, node.args()) {
                return [Term::TRUE, Term::FALSE].into_iter().all(|truth| {
                    let mut case = FxHashMap::from_iter([(condition, truth)]);
                    let [a, b] = [a, b]
                        .map(|term| self.terms.substitute(term, condition.index(), &mut case));
                    a == b
                });
            }
            near.extend(
                node.args()
                    .iter()
                    .copied()
                    .filter(|&arg| self.terms.width(arg) != MEMORY),
            );
        }
        false
    }

    /// Whether the first is a concatenation of the second's slices, which the builder does not always join up again.
    fn has_same_parts(&mut self, joined: Term, whole: Term) -> bool {
        let Some([high, low]) = self.terms.matches(joined, Kind::Concat) else {
            return false;
        };
        let split = self.terms.width(low);
        self.terms.truncate(whole, split) == low
            && self.terms.extract(whole, split, self.terms.width(high)) == high
    }

    /// The facts that the equality was proved from.
    fn equal_values(&mut self, a: Term, b: Term, effort: Effort) -> Option<FactSet> {
        let goal = self.terms.eq(a, b);
        if goal == Term::FALSE {
            return None;
        }
        if self.terms.are_same_sum(a, b) {
            return self.valid_by("sums");
        }
        let active = self
            .terms
            .active_bits(a)
            .max(self.terms.active_bits(b))
            .max(1);
        if self.decide(goal) == Some(true)
            || self.terms.truncate(a, active) == self.terms.truncate(b, active)
        {
            return self.supported_by("intervals");
        }
        if self.has_same_parts(a, b) || self.has_same_parts(b, a) {
            return self.valid_by("wiring");
        }
        let written = [a, b];
        let [a, b] = [a, b].map(|term| self.simplify(term));
        let is_rewritten = [a, b] != written;
        if a == b
            || self.simplify(goal) == Term::TRUE
            || (is_rewritten && self.are_congruent(a, b, Effort::Rules, 3))
        {
            return self.supported_by("ranges");
        }
        if effort > Effort::Rules && are_wired_alike(&mut self.terms, written[0], written[1]) {
            return self.valid_by("wiring");
        }
        if self.agree_in_both_cases(a, b) {
            return self.supported_by("choices and definitions");
        }
        if effort == Effort::Rules {
            return None;
        }
        let simple = self.terms.eq(a, b);
        let sizes = [(24, true), (8, false), (64, false)];
        for &(terms, is_easy) in &sizes[..if self.tier == Tier::NoSolver { 1 } else { 3 }] {
            let size = ConeSize { terms, is_easy };
            if self.holds_in_cone(
                simple,
                &Cone::of_difference(&self.terms, simple, a, b, size),
                effort,
            ) {
                return Some(if is_rewritten {
                    self.facts.current()
                } else {
                    FactSet::default()
                });
            }
        }
        // The facts speak of the terms as they were written.
        let is_proved = self.holds_in_context(goal, effort)
            || (is_rewritten
                && effort == Effort::AllQueries
                && self.holds_in_context(simple, effort));
        is_proved.then(|| self.facts.current())
    }
}
