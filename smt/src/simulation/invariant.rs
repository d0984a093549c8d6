//! What a node is visited with, and the check that an edge is an instance of it. The induction rests on this check.

use super::State;
use super::claims::{CandidateId, Proposal};
use crate::exec::ProofContext;
use crate::model::{Cell, NEW, OLD};
use crate::prover::{Effort, Origin, Prover};
use crate::term::{Kind, MEMORY, Term};
use rustc_hash::FxHashMap;

/// A side and one of its cells.
pub type Location = (usize, Cell);

/// Says: for some values of the symbols, the cells hold these terms, and the facts and the proposals are true.
pub struct Invariant {
    pub state: State,
    /// The facts are older than this, and so do not mention the invariant's own symbols.
    pub first_term: usize,
    /// Each own symbol, the cell that an edge supplies it from, and its lowest bit there.
    pub symbols: Vec<(Term, Location, u32)>,
    pub proposals: Vec<(CandidateId, Proposal)>,
}

/// How an edge fails to be an instance of an invariant.
#[derive(Default)]
pub struct Violation {
    /// Each with how much it is off by, if it is a number.
    pub locations: Vec<(Location, Option<Term>)>,
    /// Where the first fact that the edge lacks was learnt.
    pub lost_fact: Option<Origin>,
    pub candidates: Vec<CandidateId>,
}

impl Invariant {
    /// Proves that the edge is an instance: the own symbols take their values from the edge, and all others stay.
    pub fn covers(&self, cx: &mut ProofContext, edge: &State) -> Result<(), Violation> {
        let mut violation = Violation::default();
        cx.prover.facts.switch_to(edge.facts);
        if !cx.prover.facts.includes(self.state.facts) {
            violation.lost_fact =
                Some(cx.prover.facts.first_unshared(self.state.facts, edge.facts));
        }
        let mut values = FxHashMap::default();
        for &(symbol, location, low) in &self.symbols {
            let terms = cx.terms();
            let Some(term) = edge.get(location) else {
                violation.locations.push((location, None));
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
                    .get(location)
                    .filter(is_split_here)
                    .map(|whole| (whole, term)),
            );
        }
        let mut instance = |cx: &mut ProofContext, term: Term| {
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
                if !actual.is_some_and(|actual| cx.prover.equal(expected, actual, Effort::Rules)) {
                    let number = actual.filter(|_| cx.terms().width(term) >= 8);
                    violation.locations.push((
                        (side, cell),
                        number.map(|actual| cx.terms().sub(actual, expected)),
                    ));
                }
            }
        }
        // On cells that have turned out wrong, the proposals would fail for no fault of their own.
        let mut candidates = Vec::new();
        let mut goals = Vec::new();
        for &(id, proposal) in self
            .proposals
            .iter()
            .filter(|_| violation.locations.is_empty())
        {
            let [left, right] = proposal.sides().map(|term| instance(cx, term));
            match proposal {
                Proposal::Equality(..) => {
                    let effort = if matches!(id, CandidateId::Reloaded(_)) {
                        Effort::Rules
                    } else {
                        Effort::SmallQueries
                    };
                    violation
                        .candidates
                        .extend((!cx.prover.equal(left, right, effort)).then_some(id))
                }
                Proposal::Predicate(_)
                    if matches!(id, CandidateId::Carried(_) | CandidateId::Narrow(_)) =>
                {
                    violation
                        .candidates
                        .extend((cx.prover.decide(left) != Some(true)).then_some(id))
                }
                Proposal::Predicate(_) => {
                    candidates.push(id);
                    goals.push(left);
                }
            }
        }
        violation.candidates.extend(
            candidates
                .into_iter()
                .zip(cx.prover.sift(&goals))
                .filter(|pair| !pair.1)
                .map(|pair| pair.0),
        );
        let fits = violation.locations.is_empty()
            && violation.lost_fact.is_none()
            && violation.candidates.is_empty();
        if fits { Ok(()) } else { Err(violation) }
    }

    /// The state with the proposals worked in: an equality replaces the symbol on its left if it can, or is a fact.
    pub fn strengthened(&self, cx: &mut ProofContext) -> State {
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
