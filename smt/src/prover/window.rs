//! Chooses how much of a goal and of the facts the solver gets to see. No choice here can make a proof wrong.

use super::facts::Facts;
use super::lower::is_wiring;
use crate::term::{Kind, Term, Terms};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, VecDeque};

#[derive(Default)]
pub struct Window {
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

impl Window {
    /// Opens the goal down to the terms that `a` and `b` share.
    pub fn of_difference(terms: &Terms, goal: Term, a: Term, b: Term, size: usize) -> Window {
        let mut window = Window::default();
        // Youngest first, so that a term is reached from both sides before it is opened.
        let mut sides = BTreeMap::from([(a, 1u8), (b, 2)]);
        let mut shared = FxHashSet::default();
        while let Some((term, side)) = sides.pop_last().filter(|_| window.open.len() < size) {
            if side == 3 && !is_wiring(terms.kind(term)) {
                shared.insert(term);
                continue;
            }
            window.open.insert(term);
            for &arg in terms.node(term).args() {
                *sides.entry(arg).or_default() |= side;
            }
        }
        // The builder may have rewritten the comparison, and made terms that are in neither side.
        let size = size + window.open.len();
        window.explore(terms, goal, size, |term| shared.contains(&term));
        window
    }

    /// Opens the terms nearest to the goal, and adds the facts that touch them.
    pub fn with_context(
        terms: &Terms,
        facts: &Facts,
        goal: Term,
        (size, is_easy): (usize, bool),
    ) -> Window {
        let mut window = Window {
            is_easy,
            ..Window::default()
        };
        window.explore(terms, goal, size, |_| false);
        let reads_memory = window
            .open
            .iter()
            .any(|&term| matches!(terms.kind(term), Kind::Load | Kind::LoadTag));
        let is_useful = |fact: &(Term, bool)| match terms.kind(fact.0) {
            Kind::Accessible { .. } => reads_memory && size > 100,
            _ => true,
        };
        let mut candidates: Vec<(Term, bool)> = facts
            .iter()
            .take(16 * size)
            .filter(is_useful)
            .take(2 * size)
            .collect();
        // A second round brings in facts that bear on the first round's.
        for _ in 0..2 {
            candidates.retain(|&fact| {
                window.facts.len() >= size / 2 || !window.add_if_relevant(terms, fact, size / 2)
            });
        }
        window
    }

    fn add_if_relevant(&mut self, terms: &Terms, fact: (Term, bool), size: usize) -> bool {
        let mut part = Window {
            is_easy: self.is_easy,
            ..Window::default()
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
                queue.extend(node.args());
            }
        }
    }
}
