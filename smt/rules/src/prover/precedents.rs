//! Shows that the old version too relies on an alignment, runs a floating-point operation or makes a promise.

use super::Prover;
use smallvec::SmallVec;
use vouch_kernel::{Build, Effort, Kind, Survived, Term};

/// How many of the latest precedents are searched for one like the one in hand, and how many go to the solver.
const MOST_SEARCHED: usize = 512;
const MOST_ALTERNATIVES: usize = 24;

impl Prover<'_> {
    /// Whether the old version's precedents, in whatever terms, include this one.
    pub(crate) fn has_precedent(
        &mut self,
        survived: &[Survived],
        wanted: Term,
        effort: Effort,
    ) -> bool {
        let certain = self
            .facts
            .precedents()
            .take(MOST_SEARCHED)
            .map(|precedent| (Term::TRUE, precedent));
        let made: Vec<(Term, Term)> = certain
            .chain(survived.iter().map(|it| (it.guard, it.condition)))
            .collect();
        if let Some(goal) = self.terms.as_alignment(wanted) {
            let own = self.address_parts(wanted);
            let is_related = |&(_, precedent): &(Term, Term)| {
                self.address_parts(precedent)
                    .iter()
                    .any(|part| own.contains(part))
            };
            let related: Vec<(Term, Term)> = made.iter().copied().filter(is_related).collect();
            let has_others = related.len() < made.len() && !self.is_quick();
            return self.follows_from_alignments(goal, related, effort)
                || (has_others
                    && effort > Effort::Rules
                    && self.follows_from_alignments(goal, made, effort));
        }
        let mut alternatives = Vec::new();
        for (guard, precedent) in made {
            for pairs in self.pairs_to_match(wanted, precedent) {
                if self.decide(guard) == Some(true)
                    && pairs.iter().all(|&[a, b]| self.equal(a, b, Effort::Rules))
                {
                    self.rely_on(precedent);
                    return true;
                }
                let conditions: Vec<Term> = pairs
                    .iter()
                    .map(|&[a, b]| self.terms.eq(a, b))
                    .chain([guard])
                    .collect();
                let is_same = self.terms.all(&conditions);
                alternatives.extend(Some((is_same, precedent)).filter(|_| is_same != Term::FALSE));
            }
        }
        alternatives.truncate(MOST_ALTERNATIVES);
        effort > Effort::Rules && {
            let (alternatives, precedents): (Vec<Term>, Vec<Term>) =
                alternatives.into_iter().unzip();
            precedents
                .into_iter()
                .for_each(|precedent| self.rely_on(precedent));
            let some_is_same = self.terms.any(&alternatives);
            alternatives
                .iter()
                .any(|&is_same| self.holds(is_same, Effort::SmallQueries))
                || self.holds(some_is_same, effort)
        }
    }

    /// What the address of an alignment is a sum of.
    fn address_parts(&self, precedent: Term) -> SmallVec<[Term; 4]> {
        let node = self.terms.node(precedent);
        if !matches!(node.kind, Kind::Aligned(_)) {
            return SmallVec::new();
        }
        let sum = self.terms.linear(&[(node.args()[0], 1)]);
        sum.parts.iter().map(|part| part.0).collect()
    }

    /// Each way for two precedents to be the same: the pairs of terms that must then be equal.
    fn pairs_to_match(&self, wanted: Term, precedent: Term) -> Vec<Vec<[Term; 2]>> {
        let terms = &self.terms;
        let kind = terms.kind(wanted);
        let Some([a, b, epoch]) = terms.matches(precedent, kind) else {
            return Vec::new();
        };
        let commutes = matches!(kind, Kind::FloatRun { op, .. } if op.is_commutative());
        let words = |term: Term| {
            terms
                .matches::<2>(term, Kind::Pair)
                .map_or(vec![term], Vec::from)
        };
        let pair_up = |order: [Term; 3]| {
            let ours: Vec<Term> = terms
                .node(wanted)
                .args()
                .iter()
                .copied()
                .flat_map(words)
                .collect();
            let pairs: Vec<[Term; 2]> = ours
                .into_iter()
                .zip(order.into_iter().flat_map(words))
                .map(Into::into)
                .collect();
            pairs
                .iter()
                .all(|&[a, b]| terms.width(a) == terms.width(b))
                .then_some(pairs)
        };
        [[a, b, epoch], [b, a, epoch]]
            .into_iter()
            .take(1 + usize::from(commutes))
            .filter_map(pair_up)
            .collect()
    }

    /// Here alone, the old version's alignments are read as facts about bits.
    fn follows_from_alignments(
        &mut self,
        goal: Term,
        made: Vec<(Term, Term)>,
        effort: Effort,
    ) -> bool {
        let facts = self.facts.current();
        let mut supposed = Vec::new();
        for (guard, precedent) in made.into_iter().rev() {
            if let Some(bits) = self.terms.as_alignment(precedent) {
                let is_certain = self.decide(guard) == Some(true);
                let fact = if is_certain {
                    bits
                } else {
                    self.terms.implies(guard, bits)
                };
                self.assume(fact);
                supposed.push((self.facts.current(), precedent));
            }
        }
        // A few low bits are no trouble to the diagrams, at any effort.
        let follows = self.without_z3(|prover| prover.holds(goal, Effort::SmallQueries))
            || (effort > Effort::Rules && self.holds(goal, effort));
        self.switch_to(facts);
        self.rely_on_those_behind(&supposed);
        follows
    }
}
