//! One state for all the edges into a node.
//!
//! A cell whose terms differ gets a new symbol, and cells that agree with each other on every edge share one. Guessing
//! the state is not trusted: `Invariant::covers` checks every edge against the guess.

use super::State;
use super::claims::{self, Proposal};
use crate::exec::{Context, Snapshot};
use crate::model::{Cell, NEW, OLD};
use crate::prover::{Effort, FactSet};
use crate::term::{MEMORY, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// A side and one of its cells.
pub type Place = (usize, Cell);

/// A cell's term on each edge.
type Column = SmallVec<[Term; 4]>;

/// What earlier visits have learnt about a node. It only ever grows more general.
#[derive(Default)]
pub struct Shape {
    varying: FxHashSet<Place>,
    /// Cells that no guess has fitted. They are left out, and so hold anything.
    dropped: FxHashSet<Place>,
    /// Edges that did not fit. Their symbols are out of date, but they still show which cells can differ from each other.
    misfits: Vec<State>,
    most_facts: Option<usize>,
    refuted_claims: FxHashSet<usize>,
}

/// How an edge fails to be an instance of an invariant.
#[derive(Default)]
pub struct Misfit {
    places: Vec<Place>,
    most_facts: Option<usize>,
    claims: Vec<usize>,
}

impl Shape {
    pub fn admit(&mut self, misfit: Misfit, edge: Option<State>) {
        self.misfits.extend(edge.filter(|_| !misfit.places.is_empty()));
        self.varying.extend(misfit.places);
        self.most_facts = self.most_facts.into_iter().chain(misfit.most_facts).min();
        self.refuted_claims.extend(misfit.claims);
    }
}

/// Says: for some values of the symbols, the cells hold these terms and the facts are true.
pub struct Invariant {
    pub state: State,
    /// Older terms do not mention this invariant's own symbols.
    first_term: usize,
    /// Each own symbol, the cell that an edge supplies it from, and its lowest bit there.
    symbols: Vec<(Term, Place, u32)>,
    /// The facts that came with the edges. `state.facts` adds the predicates to them.
    inherited_facts: FactSet,
    /// Conditions on the own symbols, each with the claim that proposed it.
    predicates: Vec<(Term, usize)>,
    /// The cells whose terms a claim has rewritten.
    defined_by: FxHashMap<Place, usize>,
}

pub fn find(cells: &Snapshot, cell: Cell) -> Option<Term> {
    cells.binary_search_by_key(&cell, |pair| pair.0).ok().map(|at| cells[at].1)
}

impl Invariant {
    /// Proves that the edge is an instance: its own symbols take their values from the edge, and all others stay.
    pub fn covers(&self, cx: &mut Context, edge: &State) -> Result<(), Misfit> {
        let mut misfit = Misfit::default();
        cx.prover.facts.switch_to(edge.facts);
        if !cx.prover.facts.includes(self.inherited_facts) {
            misfit.most_facts = Some(cx.prover.facts.size(cx.prover.facts.common(self.inherited_facts, edge.facts)));
        }
        let mut values = FxHashMap::default();
        for &(symbol, (side, cell), low) in &self.symbols {
            let (terms, Some(term)) = (cx.terms(), find(&edge.cells[side], cell)) else {
                misfit.places.push((side, cell));
                continue;
            };
            let width = terms.width(symbol);
            values.insert(symbol, if width == MEMORY { term } else { terms.extract(term, low, width) });
        }
        for side in [OLD, NEW] {
            let mut arriving = edge.cells[side].iter().peekable();
            for &(cell, term) in &self.state.cells[side] {
                while arriving.next_if(|pair| pair.0 < cell).is_some() {}
                let (expected, claim) =
                    (cx.terms().substitute(term, self.first_term, &mut values), self.defined_by.get(&(side, cell)));
                let effort = if claim.is_some() { Effort::Hunch } else { Effort::Glance };
                if !arriving
                    .next_if(|pair| pair.0 == cell)
                    .is_some_and(|pair| cx.prover.equal(expected, pair.1, effort))
                {
                    match claim {
                        Some(&claim) => misfit.claims.push(claim),
                        None => misfit.places.push((side, cell)),
                    }
                }
            }
        }
        for &(predicate, claim) in &self.predicates {
            let goal = cx.terms().substitute(predicate, self.first_term, &mut values);
            misfit.claims.extend((!cx.prover.holds(goal, Effort::Hunch)).then_some(claim));
        }
        if !misfit.places.is_empty() {
            // The claims were tried on cells that have turned out wrong, so they get another chance.
            misfit.claims.clear();
        }
        let fits = misfit.places.is_empty() && misfit.most_facts.is_none() && misfit.claims.is_empty();
        if fits { Ok(()) } else { Err(misfit) }
    }

    /// Takes on a claim that says something of the own symbols.
    fn adopt(&mut self, cx: &mut Context, claim: usize, proposal: Proposal) {
        match proposal {
            Proposal::Definition(symbol, value) if self.can_define(cx.terms(), symbol, value) => {
                let mut values = FxHashMap::from_iter([(symbol, value)]);
                for (side, cells) in self.state.cells.iter_mut().enumerate() {
                    for (cell, term) in cells {
                        let defined = cx.terms().substitute(*term, self.first_term, &mut values);
                        if std::mem::replace(term, defined) != defined {
                            self.defined_by.insert((side, *cell), claim);
                        }
                    }
                }
                for (predicate, _) in &mut self.predicates {
                    *predicate = cx.terms().substitute(*predicate, self.first_term, &mut values);
                }
            }
            Proposal::Definition(left, right) => {
                let predicate = cx.terms().eq(left, right);
                self.adopt(cx, claim, Proposal::Predicate(predicate));
            }
            Proposal::Predicate(Term::TRUE) => {}
            Proposal::Predicate(predicate) => self.predicates.push((predicate, claim)),
        }
    }

    fn can_define(&self, terms: &Terms, symbol: Term, value: Term) -> bool {
        self.symbols.iter().any(|own| own.0 == symbol) && !terms.subterms(&[value]).contains(&symbol)
    }
}

/// An invariant that covers all the edges.
pub fn cover(cx: &mut Context, edges: &[&State], shape: &mut Shape, claims: &[(usize, &vouch_ir::Expr)]) -> Invariant {
    loop {
        let mut invariant = generalise(cx, edges, shape);
        if edges.len() == 1 && invariant.symbols.is_empty() {
            // It is the edge itself, perhaps with fewer cells and facts.
            return invariant;
        }
        for &(claim, condition) in claims.iter().filter(|claim| !shape.refuted_claims.contains(&claim.0)) {
            if let Some(proposal) = claims::propose(cx, &invariant.state, condition) {
                invariant.adopt(cx, claim, proposal);
            }
        }
        match edges.iter().try_for_each(|edge| invariant.covers(cx, edge)) {
            Ok(()) => {
                cx.prover.facts.switch_to(invariant.inherited_facts);
                invariant.predicates.iter().for_each(|&(predicate, _)| cx.prover.assume(predicate));
                invariant.state.facts = cx.prover.facts.current();
                return invariant;
            }
            Err(misfit) => {
                shape.dropped.extend(&misfit.places);
                shape.admit(misfit, None);
            }
        }
    }
}

fn generalise(cx: &mut Context, edges: &[&State], shape: &Shape) -> Invariant {
    let facts = &cx.prover.facts;
    let common = edges[1..].iter().fold(edges[0].facts, |common, edge| facts.common(common, edge.facts));
    let facts = shape.most_facts.map_or(common, |most| facts.oldest(common, most));
    let mut invariant = Invariant {
        state: State { cells: edges[0].cells.clone(), facts },
        first_term: cx.terms().count(),
        symbols: Vec::new(),
        inherited_facts: facts,
        predicates: Vec::new(),
        defined_by: FxHashMap::default(),
    };
    if edges.len() == 1 && shape.varying.is_empty() {
        return invariant;
    }
    let mut varying: Vec<(Place, Column)> = Vec::new();
    for side in [OLD, NEW] {
        let all = edges.iter().copied().chain(&shape.misfits);
        let mut cursors: Vec<_> = all.map(|edge| edge.cells[side].iter().peekable()).collect();
        invariant.state.cells[side].retain(|&(cell, term)| {
            let on_edge = |cursor: &mut std::iter::Peekable<std::slice::Iter<(Cell, Term)>>| {
                while cursor.next_if(|pair| pair.0 < cell).is_some() {}
                cursor.peek().filter(|pair| pair.0 == cell).map(|pair| pair.1)
            };
            let column: Option<Column> = cursors.iter_mut().map(on_edge).collect();
            let Some(column) = column.filter(|_| !shape.dropped.contains(&(side, cell))) else { return false };
            if column[..edges.len()].iter().any(|&other| other != term) || shape.varying.contains(&(side, cell)) {
                varying.push(((side, cell), column));
            }
            true
        });
    }
    varying.sort_by_key(|(_, column)| cx.prover.terms.width(column[0]));
    let mut classes = Classes { widens: cx.model.widens(), terms: FxHashMap::default(), symbols: Vec::new() };
    for ((side, cell), column) in varying {
        let cells = &mut invariant.state.cells[side];
        let at = cells.partition_point(|pair| pair.0 < cell);
        cells[at].1 = classes.term_for(cx.terms(), (side, cell), column);
    }
    Invariant { symbols: classes.symbols, ..invariant }
}

struct Classes {
    /// Whether to look for registers that hold narrower values.
    widens: bool,
    terms: FxHashMap<Column, Term>,
    symbols: Vec<(Term, Place, u32)>,
}

impl Classes {
    fn term_for(&mut self, terms: &mut Terms, place: Place, column: Column) -> Term {
        if let Some(&term) = self.terms.get(&column) {
            return term;
        }
        let width = terms.width(column[0]);
        let term = if !self.widens {
            self.symbol(terms, place, 0, width)
        } else if let Some(extended) = self.extension(terms, place, &column) {
            extended
        } else if matches!(width, 8 | 16) && column.iter().all(|&term| terms.is_non_negative(term)) {
            // Both extensions fit such a value, and this keeps them the same term.
            let magnitude = self.symbol(terms, place, 0, width - 1);
            terms.extend(magnitude, width, false)
        } else {
            self.symbol(terms, place, 0, width)
        };
        self.terms.insert(column, term);
        term
    }

    fn symbol(&mut self, terms: &mut Terms, place: Place, low: u32, width: u32) -> Term {
        let symbol = terms.fresh(width);
        self.symbols.push((symbol, place, low));
        symbol
    }

    /// The column as a narrower class, with whatever is always above it.
    fn extension(&mut self, terms: &mut Terms, place: Place, column: &Column) -> Option<Term> {
        let width = terms.width(column[0]);
        let (narrow_width, narrow) = [32, 16, 8].into_iter().filter(|&narrow| narrow < width).find_map(|narrow| {
            let lows: Column = column.iter().map(|&term| terms.truncate(term, narrow)).collect();
            Some((narrow, *self.terms.get(&lows)?))
        })?;
        if column.iter().all(|&term| terms.significant_bits(term) <= narrow_width) {
            return Some(terms.extend(narrow, width, true));
        }
        let highs: Column =
            column.iter().map(|&term| terms.extract(term, narrow_width, width - narrow_width)).collect();
        let is_fixed = terms.value(highs[0]).is_some() && highs.iter().all(|&high| high == highs[0]);
        let high = if is_fixed { highs[0] } else { self.symbol(terms, place, narrow_width, width - narrow_width) };
        Some(terms.concat(high, narrow))
    }
}
