//! Assertions about a pair of states, and the check that an edge is an instance of one.

use crate::FactSet;
use crate::exec::Snapshot;
use crate::model::{Cell, NEW, OLD};
use crate::reasoner::Reasoner;
use crate::rules::{Effort, Goal, Rules};
use crate::term::{Build, Kind, MEMORY, Term};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A version, [`OLD`] or [`NEW`], and one of its cells.
pub type Location = (usize, Cell);

/// The cells of both versions, and what is known of their terms.
#[derive(Clone)]
pub struct State {
    /// A cell that is not listed may hold anything.
    pub cells: [Snapshot; 2],
    /// What is true there.
    pub facts: FactSet,
}

impl State {
    /// The term that the cell holds.
    pub fn get(&self, (side, cell): Location) -> Option<Term> {
        let at = self.cells[side]
            .binary_search_by_key(&cell, |pair| pair.0)
            .ok()?;
        Some(self.cells[side][at].1)
    }

    /// All the cells that are listed.
    pub fn locations(&self) -> impl Iterator<Item = Location> {
        [OLD, NEW]
            .into_iter()
            .flat_map(|side| self.cells[side].iter().map(move |pair| (side, pair.0)))
    }
}

/// A symbol that takes a new value on each edge into an invariant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OwnSymbol {
    /// The symbol.
    pub symbol: Term,
    /// The cell of the edge that it takes its value from.
    pub location: Location,
    /// Its lowest bit in that cell.
    pub low: u32,
}

/// Something that an invariant says beyond what its cells do.
#[derive(Clone, Copy)]
pub enum Proposal {
    /// The terms are equal, and the second had best replace the first.
    Equality(Term, Term),
    /// The condition is true.
    Predicate(Term),
}

impl Proposal {
    /// Two terms that it says are equal.
    fn sides(self) -> [Term; 2] {
        match self {
            Proposal::Equality(left, right) => [left, right],
            Proposal::Predicate(condition) => [condition, Term::TRUE],
        }
    }
}

/// A proposal, which stays in an invariant for as long as every edge bears it out.
#[derive(Clone, Copy)]
pub struct Conjunct {
    /// What it says.
    pub proposal: Proposal,
    /// What to spend on proving it of an edge.
    pub effort: Effort,
    /// If so, the invariant does not say it.
    pub is_dropped: bool,
}

/// Says that, for some values of the own symbols, the cells hold these terms, and the facts and the conjuncts are true.
pub struct Assertion {
    /// The cells and the facts.
    pub state: State,
    /// The facts may not mention them.
    pub symbols: Vec<OwnSymbol>,
    /// What else is true.
    pub conjuncts: Vec<Conjunct>,
}

/// How an edge fails to be an instance of an invariant.
#[derive(Default)]
pub struct Violation {
    /// The cells that do not fit, each with the term that the edge should have had, if there is one.
    pub cells: Vec<(Location, Option<Term>)>,
    /// Whether the edge lacks some of the facts.
    pub lacks_facts: bool,
    /// The positions of the conjuncts that were not proved. None is tried unless the cells fit.
    pub conjuncts: Vec<usize>,
}

impl Assertion {
    /// No term older than this mentions an own symbol.
    pub(super) fn oldest_symbol(&self) -> usize {
        self.symbols
            .iter()
            .map(|own| own.symbol.index())
            .min()
            .unwrap_or(usize::MAX)
    }

    fn proposals(&self) -> impl DoubleEndedIterator<Item = (usize, &Conjunct)> {
        self.conjuncts
            .iter()
            .enumerate()
            .filter(|(_, conjunct)| !conjunct.is_dropped)
    }

    /// What keeps the edge from being an instance, in which the own symbols take their values from the edge and all other
    /// symbols keep theirs.
    pub(super) fn violation(&self, terms: &mut Reasoner<impl Rules>, edge: &State) -> Violation {
        terms.facts = edge.facts;
        let mut violation = Violation {
            lacks_facts: !terms.rules().tree().includes(edge.facts, self.state.facts),
            ..Violation::default()
        };
        let mut values = self.values_on(terms, edge, &mut violation);
        let oldest = self.oldest_symbol();
        for side in [OLD, NEW] {
            if self.symbols.is_empty() && Rc::ptr_eq(&edge.cells[side], &self.state.cells[side]) {
                continue;
            }
            let mut arriving = edge.cells[side].iter().peekable();
            for &(cell, mut term) in self.state.cells[side].iter() {
                while arriving.next_if(|pair| pair.0 < cell).is_some() {}
                let mut actual = arriving.next_if(|pair| pair.0 == cell).map(|pair| pair.1);
                if actual == Some(term) && term.index() < oldest {
                    continue;
                }
                actual = actual.filter(|&actual| terms.width(actual) == terms.width(term));
                // High bits that are a symbol supplied from those very bits agree by definition.
                if let Some(low) = self.below_own_symbol(terms, (side, cell), term) {
                    let width = terms.width(low);
                    term = low;
                    actual = actual.map(|whole| terms.truncate(whole, width));
                }
                let expected = terms.substitute(term, oldest, &mut values);
                // A cell that seemed not to change mostly turns out to.
                let effort = if expected == term {
                    Effort::Least
                } else {
                    Effort::Rules
                };
                if !actual.is_some_and(|actual| terms.prove(Goal::Equal(expected, actual), effort))
                {
                    violation
                        .cells
                        .push(((side, cell), actual.and(Some(expected))));
                }
            }
        }
        // On cells that have turned out wrong, the conjuncts would fail for no fault of their own.
        if violation.cells.is_empty() && !self.conjuncts.is_empty() {
            violation.conjuncts = self.unproved_conjuncts(terms, &mut values);
        }
        violation
    }

    /// The values of the own symbols on the edge.
    fn values_on(
        &self,
        terms: &mut Reasoner<impl Rules>,
        edge: &State,
        violation: &mut Violation,
    ) -> FxHashMap<Term, Term> {
        let mut values = FxHashMap::default();
        for &OwnSymbol {
            symbol,
            location,
            low,
        } in &self.symbols
        {
            let width = terms.width(symbol);
            let has_bits = |&term: &Term| {
                if width == MEMORY {
                    terms.width(term) == MEMORY
                } else {
                    low + width <= terms.width(term)
                }
            };
            let Some(term) = edge.get(location).filter(has_bits) else {
                violation.cells.push((location, None));
                continue;
            };
            values.insert(
                symbol,
                if width == MEMORY {
                    term
                } else {
                    terms.extract(term, low, width)
                },
            );
            // The rules may not see that a value's two parts make it up. That its low part is right is checked with its cell.
            let is_split_here = |&whole: &Term| {
                terms.width(whole) == terms.width(term)
                    && self.below_own_symbol(terms, location, whole).is_some()
            };
            values.extend(
                self.state
                    .get(location)
                    .filter(is_split_here)
                    .map(|whole| (whole, term)),
            );
        }
        values
    }

    /// The low part of a cell's term, if its high part is a symbol that takes those very bits of that cell.
    fn below_own_symbol(
        &self,
        terms: &Reasoner<impl Rules>,
        location: Location,
        term: Term,
    ) -> Option<Term> {
        let [symbol, rest] = terms.matches(term, Kind::Concat)?;
        let own = OwnSymbol {
            symbol,
            location,
            low: terms.width(rest),
        };
        (terms.kind(symbol) == Kind::Symbol && self.symbols.contains(&own)).then_some(rest)
    }

    fn unproved_conjuncts(
        &self,
        terms: &mut Reasoner<impl Rules>,
        values: &mut FxHashMap<Term, Term>,
    ) -> Vec<usize> {
        let oldest = self.oldest_symbol();
        let mut unproved = Vec::new();
        let mut positions = Vec::new();
        let mut conditions = Vec::new();
        for (position, conjunct) in self.proposals() {
            let [left, right] = conjunct
                .proposal
                .sides()
                .map(|term| terms.substitute(term, oldest, values));
            let is_open = match conjunct.proposal {
                Proposal::Equality(..) => !terms.prove(Goal::Equal(left, right), conjunct.effort),
                Proposal::Predicate(_) if conjunct.effort == Effort::Rules => {
                    terms.decide(left) != Some(true)
                }
                Proposal::Predicate(_) => {
                    positions.push(position);
                    conditions.push(left);
                    false
                }
            };
            unproved.extend(is_open.then_some(position));
        }
        let verdicts = terms.sift(&conditions);
        unproved.extend(
            positions
                .into_iter()
                .zip(verdicts)
                .filter(|pair| !pair.1)
                .map(|pair| pair.0),
        );
        unproved
    }

    /// The state with the conjuncts worked in: an equality replaces the own symbol on its left if it can, or is a fact.
    pub(super) fn strengthened(&self, terms: &mut Reasoner<impl Rules>) -> State {
        let mut state = self.state.clone();
        let mut stated = Vec::new();
        let mut pending: Vec<[Term; 2]> = self
            .proposals()
            .rev()
            .map(|(_, conjunct)| conjunct.proposal.sides())
            .collect();
        while let Some([left, right]) = pending.pop() {
            let is_own_symbol = self.symbols.iter().any(|own| own.symbol == left);
            // A memory is written as another with some of its own bytes, and that is how it is most use.
            if is_own_symbol
                && right != Term::TRUE
                && (terms.width(left) == MEMORY || !terms.mentions(right, left))
            {
                let mut values = FxHashMap::from_iter([(left, right)]);
                let cells = state
                    .cells
                    .iter_mut()
                    .flat_map(Rc::make_mut)
                    .map(|(_, term)| term);
                for term in cells.chain(stated.iter_mut().chain(&mut pending).flatten()) {
                    *term = terms.substitute(*term, left.index(), &mut values);
                }
            } else if terms.width(left) != MEMORY && left != right {
                stated.push([left, right]);
            }
        }
        terms.facts = state.facts;
        for [left, right] in stated {
            if matches!(terms.kind(right), Kind::Load | Kind::LoadTag) {
                terms.define(right, left);
            } else {
                let condition = terms.eq(left, right);
                terms.assume(condition);
            }
        }
        State {
            facts: terms.facts,
            ..state
        }
    }

    /// Whether its conjuncts are well-typed, and its own symbols are distinct symbols younger than `newest_fixed`.
    pub(super) fn is_well_formed(&self, terms: &Reasoner<impl Rules>, newest_fixed: Term) -> bool {
        let mut symbols: Vec<Term> = self.symbols.iter().map(|own| own.symbol).collect();
        symbols.sort_unstable();
        let is_typed = |conjunct: &Conjunct| {
            let [left, right] = conjunct.proposal.sides();
            terms.width(left) == terms.width(right)
        };
        symbols.windows(2).all(|pair| pair[0] != pair[1])
            && symbols
                .iter()
                .all(|&symbol| symbol > newest_fixed && terms.kind(symbol) == Kind::Symbol)
            && self
                .state
                .cells
                .iter()
                .all(|cells| cells.is_sorted_by(|a, b| a.0 < b.0))
            && self
                .conjuncts
                .iter()
                .all(|conjunct| conjunct.is_dropped || is_typed(conjunct))
    }
}
