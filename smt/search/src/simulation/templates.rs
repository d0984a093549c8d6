//! Candidate invariants for a rewrite that comes with no witness. Those that fail on any edge are dropped.

use super::claims::CandidateId;
use super::join::Widening;
use crate::session::{Reasoning, Session};
use vouch_ir::{Op, Operand};
use vouch_kernel::{
    Assertion, Build, Cell, Kind, Location, MEMORY, OLD, OwnSymbol, Proposal, State, Term, signed,
};
use vouch_rules::Builder;

/// Past this many symbols or bounds at one node, the candidates would cost more than they are likely to give.
const MOST_SUBJECTS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guessing {
    Nothing,
    Equalities,
    EqualitiesAndBounds,
}

/// Each flag says whether the values are read as signed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guess {
    /// The first cell is the second, or its extension.
    Same(Location, Location, bool),
    /// The first cell has changed in proportion to the second.
    InStep(Location, Location, bool),
    /// The cell holds what its first value was loaded from.
    Loaded(Location),
    Bounded(Location, Relation, Bound, bool),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relation {
    Below,
    AtMost,
    Above,
    AtLeast,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bound {
    FirstValue,
    Cell(Location),
    Constant(i64),
}

/// A symbol of the invariant.
#[derive(Clone, Copy)]
struct Subject {
    location: Location,
    symbol: Term,
    /// Its value on the first edge.
    first: Term,
    step: Option<Term>,
}

pub fn propose(
    proof: &mut Session,
    guessing: Guessing,
    invariant: &Assertion,
    first_edge: &State,
    widening: &Widening,
) -> Vec<(CandidateId, Proposal)> {
    if guessing == Guessing::Nothing {
        return Vec::new();
    }
    let as_subject = |&OwnSymbol {
                          symbol, location, ..
                      }: &OwnSymbol| {
        let first = first_edge
            .get(location)
            .filter(|_| invariant.state.get(location) == Some(symbol))?;
        Some(Subject {
            location,
            symbol,
            first,
            step: widening.varying.get(&location).copied().flatten(),
        })
    };
    let subjects: Vec<Subject> = invariant
        .symbols
        .iter()
        .filter_map(as_subject)
        .take(MOST_SUBJECTS)
        .collect();
    let terms = proof.terms();
    let mut guesses = Vec::new();
    // The symbols are in order of width, so a wide one is always written in terms of a narrower one.
    for (index, &later) in subjects.iter().enumerate() {
        for &earlier in &subjects[..index] {
            relate(terms, later, earlier, &mut guesses);
        }
    }
    guesses.extend(loaded_values(terms, &invariant.state, first_edge));
    if guessing == Guessing::EqualitiesAndBounds {
        let bounds = bounds(proof, &invariant.state);
        for &subject in subjects
            .iter()
            .filter(|subject| is_number(subject.location))
        {
            // Counters are worth bounding. Other values that change round a loop only make hard queries.
            if subject
                .step
                .is_none_or(|step| proof.terms().value(step).is_some())
            {
                bound(
                    proof.terms(),
                    subject,
                    &bounds,
                    &invariant.state,
                    &mut guesses,
                );
            }
        }
    }
    guesses
        .into_iter()
        .map(|(guess, proposal)| (CandidateId::Guess(guess), proposal))
        .collect()
}

fn is_number((_, cell): Location) -> bool {
    !Cell::FIXED.contains(&cell) && !cell.is_companion()
}

fn relate(
    terms: &mut Builder,
    wide: Subject,
    narrow: Subject,
    guesses: &mut Vec<(Guess, Proposal)>,
) {
    let width = terms.width(wide.symbol);
    let narrow_width = terms.width(narrow.symbol);
    if narrow_width == MEMORY {
        let same = (
            Guess::Same(wide.location, narrow.location, false),
            Proposal::Equality(wide.symbol, narrow.symbol),
        );
        return guesses.extend((width == MEMORY).then_some(same));
    }
    for is_signed in [true, false]
        .into_iter()
        .take(1 + usize::from(width != narrow_width))
    {
        let extended = terms.extend(narrow.symbol, width, is_signed);
        guesses.push((
            Guess::Same(wide.location, narrow.location, is_signed),
            Proposal::Equality(wide.symbol, extended),
        ));
        let either_way = [
            Some((wide, narrow)),
            (width == narrow_width).then_some((narrow, wide)),
        ];
        if let Some((follower, leader, value)) = either_way
            .into_iter()
            .flatten()
            .find_map(|(a, b)| Some((a, b, in_step(terms, a, b, is_signed)?)))
        {
            guesses.push((
                Guess::InStep(follower.location, leader.location, is_signed),
                Proposal::Equality(follower.symbol, value),
            ));
        }
    }
}

/// What `follower` is, if both have kept to their steps.
fn in_step(
    terms: &mut Builder,
    follower: Subject,
    leader: Subject,
    is_signed: bool,
) -> Option<Term> {
    let width = terms.width(follower.symbol);
    let step = follower.step?;
    let unit = signed(terms.width(leader.symbol), terms.value(leader.step?)?);
    let ratio = match terms.value(step).map(|bits| signed(width, bits)) {
        Some(amount) if amount.checked_rem(unit) == Some(0) => {
            terms.constant(width, (amount / unit) as u64)
        }
        None if unit.unsigned_abs() == 1 => terms.combine(&[(step, unit as u64)]),
        _ => return None,
    };
    let [now, first] =
        [leader.symbol, leader.first].map(|term| terms.extend(term, width, is_signed));
    let progress = terms.sub(now, first);
    let change = terms.binary(Kind::Mul, progress, ratio);
    Some(terms.add(follower.first, change))
}

fn loaded_values(terms: &mut Builder, state: &State, first_edge: &State) -> Vec<(Guess, Proposal)> {
    let loaded = |location: Location| {
        let term = state.get(location)?;
        let first = first_edge.get(location)?;
        let kind =
            Some(terms.kind(first)).filter(|kind| matches!(kind, Kind::Load | Kind::LoadTag))?;
        // It is the other version that loads it again.
        let memory = state.get((1 - location.0, Cell::MEMORY))?;
        let [_, from] = terms.matches(first, kind)?;
        let again = terms.apply(kind, terms.width(first), &[memory, from]);
        (again != term).then_some((Guess::Loaded(location), Proposal::Equality(term, again)))
    };
    state.locations().filter_map(loaded).collect()
}

fn bounds(proof: &Session, state: &State) -> Vec<Bound> {
    let old = proof.model().functions[OLD];
    let compared = proof.model().functions.into_iter().flat_map(|function| {
        function
            .insts()
            .filter(|inst| matches!(inst.op, Op::Compare(_)))
            .flat_map(|inst| function.args(inst))
    });
    let limits = compared.chain(
        old.insts()
            .filter(|inst| inst.op == Op::Switch)
            .flat_map(|inst| old.args(inst)),
    );
    let mut constants: Vec<Bound> = limits
        .copied()
        .filter_map(Operand::as_signed)
        .chain([0])
        .map(Bound::Constant)
        .collect();
    constants.sort_unstable();
    constants.dedup();
    let mut seen = rustc_hash::FxHashSet::default();
    let cells = state
        .locations()
        .filter(|&location| is_number(location) && seen.insert(state.get(location)));
    let cells = cells.map(Bound::Cell).take(MOST_SUBJECTS);
    [Bound::FirstValue]
        .into_iter()
        .chain(cells)
        .chain(constants.into_iter().take(MOST_SUBJECTS))
        .collect()
}

fn bound(
    terms: &mut Builder,
    subject: Subject,
    bounds: &[Bound],
    state: &State,
    guesses: &mut Vec<(Guess, Proposal)>,
) {
    let width = terms.width(subject.symbol);
    let value = subject.symbol;
    for &bound in bounds.iter().filter(|_| width >= 8) {
        let limit = match bound {
            Bound::FirstValue => Some(subject.first),
            Bound::Cell(location) => state
                .get(location)
                .filter(|&term| terms.width(term) == width && term != value),
            Bound::Constant(constant) => Some(terms.constant(width, constant as u64)),
        };
        let Some(limit) = limit else { continue };
        for (kind, is_signed) in [(Kind::Slt, true), (Kind::Ult, false)] {
            let conditions = [
                (Relation::Below, terms.less(kind, value, limit)),
                (Relation::AtMost, terms.less_or_equal(kind, value, limit)),
                (Relation::Above, terms.less(kind, limit, value)),
                (Relation::AtLeast, terms.less_or_equal(kind, limit, value)),
            ];
            let guess = |(relation, condition)| {
                (
                    Guess::Bounded(subject.location, relation, bound, is_signed),
                    Proposal::Predicate(condition),
                )
            };
            guesses.extend(
                conditions
                    .into_iter()
                    .filter(|pair| terms.value(pair.1).is_none())
                    .map(guess),
            );
        }
    }
}
