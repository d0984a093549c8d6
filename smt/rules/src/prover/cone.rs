//! Chooses how much of a goal and of the facts the solver gets to see: a bounded cone of influence.
//!
//! Terms outside the cone become fresh symbols, and facts outside it are left out. Both only make a counterexample
//! easier to find, so no choice here can make a proof wrong.

use super::facts::Facts;
use super::lower::is_wiring;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, VecDeque};
use vouch_kernel::{Kind, Term, Terms};

/// How many of the latest comparisons of each term are looked up.
const FACTS_OF_TERM: usize = 2;

/// A cone of up to this size is a first try.
const SMALL: usize = 16;

/// How much a cone may take in.
#[derive(Clone, Copy)]
pub struct ConeSize {
    pub terms: usize,
    /// Whether it leaves closed all that is slow to solve: loads, divisions and products of two variables.
    pub is_easy: bool,
}

#[derive(Default)]
pub struct Cone {
    /// The terms to look into.
    pub open: FxHashSet<Term>,
    /// Those, and the terms at their edge.
    mentioned: FxHashSet<Term>,
    pub facts: Vec<(Term, bool)>,
    /// Whether it leaves closed all that is slow to solve.
    is_easy: bool,
}

fn is_hard(terms: &Terms, term: Term) -> bool {
    use Kind::*;
    let node = terms.node(term);
    match node.kind {
        Load
        | LoadTag
        | Accessible { .. }
        | UMulHigh
        | SMulHigh
        | UDiv
        | SDiv
        | URem
        | SRem
        | MulOverflows => true,
        Mul => terms.value(node.args()[1]).is_none(),
        _ => false,
    }
}

impl Cone {
    /// Opens the goal down to the terms that `a` and `b` share.
    pub fn of_difference(
        terms: &Terms,
        goal: Term,
        a: Term,
        b: Term,
        ConeSize {
            terms: size,
            is_easy,
        }: ConeSize,
    ) -> Cone {
        let mut cone = Cone {
            is_easy,
            ..Cone::default()
        };
        // Youngest first, so that a term is reached from both sides before it is opened.
        let mut sides = BTreeMap::from([(a, 1u8), (b, 2)]);
        let mut shared = FxHashSet::default();
        while let Some((term, side)) = sides.pop_last().filter(|_| cone.open.len() < size) {
            if (side == 3 && !is_wiring(terms.kind(term))) || (is_easy && is_hard(terms, term)) {
                shared.insert(term);
                continue;
            }
            cone.open.insert(term);
            for &arg in terms.node(term).args() {
                *sides.entry(arg).or_default() |= side;
            }
        }
        // The builder may have rewritten the comparison, and made terms that are in neither side.
        let size = size + cone.open.len();
        cone.explore(terms, goal, size, |term| shared.contains(&term));
        cone
    }

    /// Opens the terms nearest to the goal, and adds the facts that touch them.
    pub fn with_context(
        terms: &Terms,
        facts: &Facts,
        goal: Term,
        ConeSize {
            terms: size,
            is_easy,
        }: ConeSize,
    ) -> Cone {
        let mut cone = Cone {
            is_easy,
            ..Cone::default()
        };
        cone.explore(terms, goal, size, |_| false);
        let reads_memory = cone
            .open
            .iter()
            .any(|&term| matches!(terms.kind(term), Kind::Load | Kind::LoadTag));
        let is_useful = |fact: &(Term, bool)| match terms.kind(fact.0) {
            Kind::Accessible { .. } => reads_memory && size > 100,
            _ => true,
        };
        // What is known of the goal's own terms comes first, however old it is.
        let mut own: Vec<Term> = cone.mentioned.iter().copied().collect();
        own.sort_unstable();
        let lists = own
            .iter()
            .flat_map(|&term| [facts.about(term), facts.relations_of(term)]);
        let indexed = lists.flat_map(|list| list.iter().rev().take(FACTS_OF_TERM).copied());
        let mut recent: Vec<(Term, bool)> =
            facts.iter().take(16 * size).filter(is_useful).collect();
        // A look ahead adds implications by the hundred, which must not crowd out what is known outright.
        let is_implication = |&(fact, holds): &(Term, bool)| holds && terms.kind(fact) == Kind::Or;
        let mut implications = 0;
        recent.retain(|fact| {
            implications += usize::from(is_implication(fact));
            !is_implication(fact) || implications <= size
        });
        recent.truncate(2 * size);
        recent.sort_by_key(|fact| is_easy && is_implication(fact));
        let mut seen = FxHashSet::default();
        let mut candidates: Vec<(Term, bool)> = indexed.take(size / 4).chain(recent).collect();
        candidates.retain(|&fact| seen.insert(fact));
        // A second round brings in facts that bear on the first round's.
        for _ in 0..2 {
            candidates.retain(|&fact| {
                cone.facts.len() >= size / 2 || !cone.add_if_relevant(terms, fact, size / 2)
            });
        }
        cone
    }

    fn add_if_relevant(&mut self, terms: &Terms, fact: (Term, bool), size: usize) -> bool {
        let mut part = Cone {
            is_easy: self.is_easy,
            ..Cone::default()
        };
        part.explore(terms, fact.0, size.min(64), |term| {
            self.mentioned.contains(&term)
        });
        let is_relevant = !part.mentioned.is_disjoint(&self.mentioned);
        if is_relevant {
            self.open.extend(part.open);
            self.mentioned.extend(part.mentioned);
            self.facts.push(fact);
        }
        is_relevant
    }

    fn explore(&mut self, terms: &Terms, root: Term, size: usize, stops_at: impl Fn(Term) -> bool) {
        let mut queue = VecDeque::from([root]);
        let mut opened = 0;
        while let Some(term) = queue.pop_front() {
            let node = terms.node(term);
            if node.kind == Kind::Const || !self.mentioned.insert(term) {
                continue;
            }
            if is_wiring(node.kind)
                || (opened < size && !stops_at(term) && !(self.is_easy && is_hard(terms, term)))
            {
                opened += usize::from(!is_wiring(node.kind));
                self.open.insert(term);
                // Where a comparison is used as a number, a small cone does without its operands.
                let is_number =
                    self.is_easy && size <= SMALL && matches!(node.kind, Kind::Concat | Kind::Sext);
                for &arg in node.args() {
                    if is_number && matches!(terms.kind(arg), Kind::Eq | Kind::Ult | Kind::Slt) {
                        self.mentioned.insert(arg);
                    } else {
                        queue.push_back(arg);
                    }
                }
            }
        }
    }
}
