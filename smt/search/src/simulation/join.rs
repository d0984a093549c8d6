//! One state for all the edges into a node.
//!
//! A cell whose terms differ gets a new symbol, and cells that agree with each other on every edge share one. Nothing
//! here is trusted: the kernel checks every edge against the result.

use super::claims::{CandidateId, Claims};
use super::{carried, templates};
use crate::session::{Reasoning, Session};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vouch_kernel::{
    Assertion, Build, Cell, Conjunct, Edge, FactSet, FactTree, Failure, Invariant, Location, NEW,
    OLD, Origin, OwnSymbol, Proposal, State, Term, Violation,
};
use vouch_rules::Builder;

/// A cell's term on each edge.
type Column = SmallVec<[Term; 4]>;

/// What earlier visits have learnt about a node. It only ever grows more general.
#[derive(Default)]
pub struct Widening {
    /// The cells that change round a loop, each with how much it was first seen to change by.
    pub varying: FxHashMap<Location, Option<Term>>,
    /// Cells that are taken to change from the start. Only namesakes among them share a symbol.
    pub presumed: FxHashSet<Cell>,
    /// Whether all the facts are taken to be lost from the start.
    pub keeps_no_facts: bool,
    /// Cells that no guess has fitted. They are left out, and so hold anything.
    dropped: FxHashSet<Location>,
    /// Edges that did not fit. Their symbols are out of date, but they still show which cells can differ from each other.
    violations: Vec<State>,
    lost_facts: Vec<Origin>,
    refuted: FxHashSet<CandidateId>,
}

impl Widening {
    /// Takes in why an edge, which came after the visit or else before it, is no instance of the invariant.
    pub fn admit(
        &mut self,
        proof: &mut Session,
        cover: &Cover,
        violation: Violation,
        edge: &State,
    ) {
        for (location, expected) in violation.cells {
            let terms = proof.terms();
            let numbers = edge
                .get(location)
                .zip(expected)
                .filter(|&(a, b)| terms.width(a) >= 8 && terms.width(a) == terms.width(b));
            self.varying
                .entry(location)
                .or_insert(numbers.map(|(actual, expected)| terms.sub(actual, expected)));
        }
        if violation.lacks_facts {
            let tree = &proof.prover().facts.tree;
            let wanted = cover.invariant.assertion().state.facts;
            let first_lost =
                tree.origin(tree.oldest(wanted, tree.size(tree.common(wanted, edge.facts)) + 1));
            self.lost_facts
                .extend(Some(first_lost).filter(|origin| !self.lost_facts.contains(origin)));
        }
        self.refuted.extend(
            violation
                .conjuncts
                .into_iter()
                .map(|position| cover.candidates[position]),
        );
    }

    /// Remembers an edge that came after the visit, and whose cells did not fit.
    pub fn remember(&mut self, edge: State) {
        self.violations.push(edge);
    }
}

/// An invariant, and where each of its conjuncts came from.
pub struct Cover {
    pub invariant: Invariant,
    candidates: Vec<CandidateId>,
}

/// An invariant that closes all the edges, which lead to the same points. It has no fact beyond `most_facts`.
pub fn cover(
    proof: &mut Session,
    edges: &[&Edge],
    widening: &mut Widening,
    claims: &Claims,
    most_facts: Option<FactSet>,
) -> Result<Cover, Failure> {
    let points = edges[0].points();
    let states: SmallVec<[&State; 4]> = edges.iter().map(|edge| edge.state()).collect();
    if claims.has_copies && claims.speak_of_loads(points) {
        // The copy may rest on those claims from its first round on, and they are made only of a memory that varies.
        [OLD, NEW]
            .into_iter()
            .for_each(|side| _ = widening.varying.entry((side, Cell::MEMORY)).or_default());
    }
    let mut false_here: FxHashSet<CandidateId> = FxHashSet::default();
    loop {
        let mut assertion = generalise(proof, &states, widening, most_facts);
        let mut proposals: Vec<(CandidateId, Proposal)> = Vec::new();
        // Nothing need be added to what is the only edge itself, perhaps with fewer cells.
        if edges.len() > 1
            || !assertion.symbols.is_empty()
            || assertion.state.facts != states[0].facts
        {
            proposals.extend(claims.propose(proof, &assertion.state, points));
            proposals.extend(templates::propose(
                proof,
                claims.guessing,
                &assertion,
                states[0],
                widening,
            ));
            proposals.extend(carried::propose(proof, claims, &assertion, &states));
        }
        let terms = proof.terms();
        let is_typed = |proposal: &Proposal| !matches!(*proposal, Proposal::Equality(a, b) if terms.width(a) != terms.width(b));
        proposals.retain(|(id, proposal)| {
            !widening.refuted.contains(id) && !false_here.contains(id) && is_typed(proposal)
        });
        assertion.conjuncts = proposals
            .iter()
            .map(|&(id, proposal)| Conjunct {
                proposal,
                effort: id.effort(),
                is_dropped: false,
            })
            .collect();
        let mut cover = Cover {
            invariant: proof.declare(points, assertion)?,
            candidates: proposals.into_iter().map(|pair| pair.0).collect(),
        };
        let Some((edge, violation)) = edges
            .iter()
            .find_map(|edge| Some((edge, proof.close(edge, &mut cover.invariant).err()?)))
        else {
            return Ok(cover);
        };
        let conjuncts = cover
            .candidates
            .iter()
            .zip(&cover.invariant.assertion().conjuncts);
        false_here.extend(
            conjuncts
                .filter(|pair| pair.1.is_dropped)
                .map(|pair| *pair.0),
        );
        widening
            .dropped
            .extend(violation.cells.iter().map(|&(location, _)| location));
        widening.admit(proof, &cover, violation, edge.state());
    }
}

/// The facts of the set that are older than any from these instructions.
fn before_any_of(tree: &FactTree, set: FactSet, origins: &[Origin]) -> FactSet {
    let lost = tree
        .ancestry(set)
        .take_while(|_| !origins.is_empty())
        .filter(|&set| origins.contains(&tree.origin(set)));
    lost.last().map_or(set, |oldest| tree.parent(oldest))
}

fn generalise(
    proof: &mut Session,
    edges: &[&State],
    widening: &Widening,
    most_facts: Option<FactSet>,
) -> Assertion {
    let tree = &proof.rules().prover.facts.tree;
    let others = edges[1..].iter().map(|edge| edge.facts).chain(most_facts);
    let common = others.fold(edges[0].facts, |common, facts| tree.common(common, facts));
    let facts = if widening.keeps_no_facts {
        FactSet::default()
    } else {
        before_any_of(tree, common, &widening.lost_facts)
    };
    if edges.len() == 1 && widening.varying.is_empty() && widening.presumed.is_empty() {
        let state = State {
            cells: edges[0].cells.clone(),
            facts,
        };
        return Assertion {
            state,
            symbols: Vec::new(),
            conjuncts: Vec::new(),
        };
    }
    let mut cells = edges[0].cells.each_ref().map(|cells| cells.to_vec());
    let mut varying: Vec<(Location, Column, bool)> = Vec::new();
    let widens = proof.model().widens();
    let mut steady = FxHashSet::default();
    for side in [OLD, NEW] {
        let all = edges.iter().copied().chain(&widening.violations);
        let terms = &proof.rules().prover.terms;
        let mut cursors: Vec<_> = all.map(|edge| edge.cells[side].iter().peekable()).collect();
        cells[side].retain(|&(cell, term)| {
            let on_edge = |cursor: &mut std::iter::Peekable<std::slice::Iter<(Cell, Term)>>| {
                while cursor.next_if(|pair| pair.0 < cell).is_some() {}
                cursor
                    .peek()
                    .filter(|pair| pair.0 == cell)
                    .map(|pair| pair.1)
            };
            let column: Option<Column> = cursors.iter_mut().map(on_edge).collect();
            let Some(column) = column.filter(|_| !widening.dropped.contains(&(side, cell))) else {
                return false;
            };
            let is_presumed = widening.presumed.contains(&cell);
            let differs = column[..edges.len()].iter().any(|&other| other != term);
            if is_presumed || differs || widening.varying.contains_key(&(side, cell)) {
                varying.push(((side, cell), column, is_presumed));
            } else if widens && side == OLD && terms.width(term) < 64 && terms.value(term).is_none()
            {
                steady.insert(column);
            }
            true
        });
    }
    varying.sort_by_key(|(_, column, _)| proof.prover().terms.width(column[0]));
    let mut classes = Classes {
        widens,
        steady,
        terms: FxHashMap::default(),
        symbols: Vec::new(),
    };
    for ((side, cell), mut column, is_presumed) in varying {
        // A further entry keeps it apart from all but its namesake.
        column.extend(is_presumed.then(|| proof.terms().constant(32, cell.0.into())));
        let cells = &mut cells[side];
        let at = cells.partition_point(|pair| pair.0 < cell);
        let boxed = proof
            .model()
            .is_float_register(side, cell)
            .then(|| classes.boxed(proof.terms(), &column))
            .flatten();
        cells[at].1 =
            boxed.unwrap_or_else(|| classes.term_for(proof.terms(), (side, cell), column));
    }
    Assertion {
        state: State {
            cells: cells.map(Into::into),
            facts,
        },
        symbols: classes.symbols,
        conjuncts: Vec::new(),
    }
}

struct Classes {
    /// Whether to look for registers that hold narrower values.
    widens: bool,
    /// The columns of the old version's narrow cells that do not change. An edge that is out of date may have another term.
    steady: FxHashSet<Column>,
    terms: FxHashMap<Column, Term>,
    symbols: Vec<OwnSymbol>,
}

impl Classes {
    fn term_for(&mut self, terms: &mut Builder, location: Location, column: Column) -> Term {
        if let Some(&term) = self.terms.get(&column) {
            return term;
        }
        let width = terms.width(column[0]);
        let term = if !self.widens {
            self.symbol(terms, location, 0, width)
        } else if let Some(extended) = self.extension(terms, location, &column) {
            extended
        } else if matches!(width, 8 | 16) && column.iter().all(|&term| terms.is_non_negative(term))
        {
            // Both extensions fit such a value, and this keeps them the same term.
            let magnitude = self.symbol(terms, location, 0, width - 1);
            terms.extend(magnitude, width, false)
        } else {
            self.symbol(terms, location, 0, width)
        };
        self.terms.insert(column, term);
        term
    }

    /// The column as a NaN-boxed class. A negative `f32` would pass for a sign extension too, so this is tried first.
    fn boxed(&self, terms: &mut Builder, column: &Column) -> Option<Term> {
        let singles: Column = column
            .iter()
            .map(|&term| terms.truncate(term, 32))
            .collect();
        let &single = self.terms.get(&singles).filter(|_| self.widens)?;
        column
            .iter()
            .zip(singles)
            .all(|(&term, single)| terms.nan_box(single) == term)
            .then(|| terms.nan_box(single))
    }

    fn symbol(&mut self, terms: &mut Builder, location: Location, low: u32, width: u32) -> Term {
        let symbol = terms.fresh(width);
        self.symbols.push(OwnSymbol {
            symbol,
            location,
            low,
        });
        symbol
    }

    /// The column as a narrower class, with whatever is always above it.
    fn extension(
        &mut self,
        terms: &mut Builder,
        location: Location,
        column: &Column,
    ) -> Option<Term> {
        let width = terms.width(column[0]);
        let mut lows = |narrow: u32| {
            (
                narrow,
                column
                    .iter()
                    .map(|&term| terms.truncate(term, narrow))
                    .collect::<Column>(),
            )
        };
        let slices: SmallVec<[(u32, Column); 3]> = [32, 16, 8]
            .into_iter()
            .filter(|&narrow| narrow < width)
            .map(&mut lows)
            .collect();
        let class = slices
            .iter()
            .find_map(|(narrow, lows)| Some((*narrow, *self.terms.get(lows)?)));
        // An old value that does not change has no class, and only a register's bits above it do.
        let is_steady = |(_, lows): &&(u32, Column)| self.steady.contains(lows);
        let steady = || {
            slices
                .iter()
                .find(is_steady)
                .filter(|_| location.0 == NEW)
                .map(|(narrow, lows)| (*narrow, lows[0]))
        };
        let (narrow_width, narrow) = class.or_else(steady)?;
        if column
            .iter()
            .all(|&term| terms.significant_bits(term) <= narrow_width)
        {
            return Some(terms.extend(narrow, width, true));
        }
        let highs: Column = column
            .iter()
            .map(|&term| terms.extract(term, narrow_width, width - narrow_width))
            .collect();
        let is_fixed =
            terms.value(highs[0]).is_some() && highs.iter().all(|&high| high == highs[0]);
        let high = if is_fixed {
            highs[0]
        } else {
            self.symbol(terms, location, narrow_width, width - narrow_width)
        };
        Some(terms.concat(high, narrow))
    }
}
