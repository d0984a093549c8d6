//! What a node is visited with, and the check that an edge is an instance of it. The induction rests on this check.

use super::State;
use super::claims::{Hunch, Proposal};
use crate::exec::Context;
use crate::model::{Cell, NEW, OLD};
use crate::prover::{Effort, Origin, Prover};
use crate::term::{Kind, MEMORY, Term};
use rustc_hash::FxHashMap;

/// A side and one of its cells.
pub type Place = (usize, Cell);

/// Says: for some values of the symbols, the cells hold these terms, and the facts and the proposals are true.
pub struct Invariant {
    pub state: State,
    /// The facts are older than this, and so do not mention the invariant's own symbols.
    pub first_term: usize,
    /// Each own symbol, the cell that an edge supplies it from, and its lowest bit there.
    pub symbols: Vec<(Term, Place, u32)>,
    pub proposals: Vec<(Hunch, Proposal)>,
}

/// How an edge fails to be an instance of an invariant.
#[derive(Default)]
pub struct Misfit {
    /// Each with how much it is off by, if it is a number.
    pub places: Vec<(Place, Option<Term>)>,
    /// Where the first fact that the edge lacks was learnt.
    pub lost_fact: Option<Origin>,
    pub hunches: Vec<Hunch>,
}

impl Invariant {
    /// Proves that the edge is an instance: the own symbols take their values from the edge, and all others stay.
    pub fn covers(&self, cx: &mut Context, edge: &State) -> Result<(), Misfit> {
        let mut misfit = Misfit::default();
        cx.prover.facts.switch_to(edge.facts);
        if !cx.prover.facts.includes(self.state.facts) {
            misfit.lost_fact = Some(cx.prover.facts.first_unshared(self.state.facts, edge.facts));
        }
        let mut values = FxHashMap::default();
        for &(symbol, place, low) in &self.symbols {
            let terms = cx.terms();
            let Some(term) = edge.get(place) else {
                misfit.places.push((place, None));
                continue;
            };
            let width = terms.width(symbol);
            values.insert(
                symbol,
                if width == MEMORY {
                    term
                } else {
                    terms.extract(term, low, width)
                },
            );
            // The builder may not see that a value's two parts make it up. That its low part is right is checked below.
            let is_split_here = |&whole: &Term| {
                terms
                    .matches(whole, Kind::Concat)
                    .is_some_and(|[high, rest]| high == symbol && terms.width(rest) == low)
            };
            values.extend(
                self.state
                    .get(place)
                    .filter(is_split_here)
                    .map(|whole| (whole, term)),
            );
        }
        let mut instance = |cx: &mut Context, term: Term| {
            cx.terms().substitute(term, self.first_term, &mut values)
        };
        for side in [OLD, NEW] {
            let mut arriving = edge.cells[side].iter().peekable();
            for &(cell, term) in &self.state.cells[side] {
                while arriving.next_if(|pair| pair.0 < cell).is_some() {}
                let mut term = term;
                let mut actual = arriving.next_if(|pair| pair.0 == cell).map(|pair| pair.1);
                // High bits that are a symbol supplied from those very bits agree by definition.
                if let Some([high, low]) = cx.terms().matches(term, Kind::Concat)
                    && high.index() >= self.first_term
                    && self
                        .symbols
                        .contains(&(high, (side, cell), cx.terms().width(low)))
                {
                    let width = cx.terms().width(low);
                    term = low;
                    actual = actual.map(|whole| cx.terms().truncate(whole, width));
                }
                let expected = instance(cx, term);
                if !actual.is_some_and(|actual| cx.prover.equal(expected, actual, Effort::Glance)) {
                    let number = actual.filter(|_| cx.terms().width(term) >= 8);
                    misfit.places.push((
                        (side, cell),
                        number.map(|actual| cx.terms().sub(actual, expected)),
                    ));
                }
            }
        }
        // On cells that have turned out wrong, the proposals would fail for no fault of their own.
        let mut hunches = Vec::new();
        let mut goals = Vec::new();
        for &(hunch, proposal) in self.proposals.iter().filter(|_| misfit.places.is_empty()) {
            let [left, right] = proposal.sides().map(|term| instance(cx, term));
            match proposal {
                Proposal::Equality(..) => {
                    let effort = if matches!(hunch, Hunch::Reloaded(_)) {
                        Effort::Glance
                    } else {
                        Effort::Hunch
                    };
                    misfit
                        .hunches
                        .extend((!cx.prover.equal(left, right, effort)).then_some(hunch))
                }
                Proposal::Predicate(_) if matches!(hunch, Hunch::Carried(_) | Hunch::Narrow(_)) => {
                    misfit
                        .hunches
                        .extend((cx.prover.decide(left) != Some(true)).then_some(hunch))
                }
                Proposal::Predicate(_) => {
                    hunches.push(hunch);
                    goals.push(left);
                }
            }
        }
        misfit.hunches.extend(
            hunches
                .into_iter()
                .zip(cx.prover.sift(&goals))
                .filter(|pair| !pair.1)
                .map(|pair| pair.0),
        );
        let fits =
            misfit.places.is_empty() && misfit.lost_fact.is_none() && misfit.hunches.is_empty();
        if fits { Ok(()) } else { Err(misfit) }
    }

    /// The state with the proposals worked in: an equality replaces the symbol on its left if it can, or is a fact.
    pub fn strengthened(&self, cx: &mut Context) -> State {
        let mut state = self.state.clone();
        let mut stated = Vec::new();
        let mut pending: Vec<[Term; 2]> = self
            .proposals
            .iter()
            .rev()
            .map(|pair| pair.1.sides())
            .collect();
        while let Some([left, right]) = pending.pop() {
            let terms = cx.terms();
            let is_own_symbol = self.symbols.iter().any(|own| own.0 == left);
            // A memory is written as another with some of its own bytes, and that is how it is most use.
            if is_own_symbol
                && right != Term::TRUE
                && (terms.width(left) == MEMORY || !terms.mentions(right, left))
            {
                let mut values = FxHashMap::from_iter([(left, right)]);
                let cells = state.cells.iter_mut().flatten().map(|(_, term)| term);
                for term in cells.chain(stated.iter_mut().chain(&mut pending).flatten()) {
                    *term = terms.substitute(*term, self.first_term, &mut values);
                }
            } else if terms.width(left) != MEMORY && left != right {
                stated.push([left, right]);
            }
        }
        let Prover { terms, facts, .. } = &mut cx.prover;
        facts.switch_to(state.facts);
        for [left, right] in stated {
            if matches!(terms.kind(right), Kind::Load | Kind::LoadTag) {
                facts.define(terms, right, left);
            } else {
                let condition = terms.eq(left, right);
                facts.assume(terms, condition, true);
            }
        }
        State {
            facts: facts.current(),
            ..state
        }
    }
}
