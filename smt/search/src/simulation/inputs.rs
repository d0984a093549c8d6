//! Looks for inputs on which a proof's failed step really fails, by following single paths from the entry.
//!
//! It is bounded, and what it finds are only candidates: the interpreter has to see the difference for itself.

use super::claims::Claims;
use super::pairing::Pairing;
use super::{Guessing, Strategy};
use crate::order::Order;
use crate::session::{Reasoning, Session};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use vouch_ir::{Block, EntityRef, Reg, Slot, Symbol};
use vouch_kernel::{
    Assertion, Build, Edge, Effort, Kind, Model, NEW, OLD, Object, Proof, Query, Refinement,
    Supply, TAG_BITS, Term, Terms, Trace,
};
use vouch_rules::{Builder, Lowering, Prover, RuleSet, Tier};

const MOST_STEPS: usize = 1500;
const MOST_ATTEMPTS: usize = 6;

const ENTRY_SP: u64 = 0x7ff0_0000_0000;
/// Pointers that come from outside point between these, and named objects lie from the middle up.
const MEMORY_RANGE: [u64; 3] = [0x10_0000, 0x4000_0000, 1 << 47];

/// An input that may tell the versions apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Candidate {
    /// The arguments and the memory at entry, then the results and the writes of each event.
    pub supplied: Vec<Supplied>,
    /// The address of each global that the path uses.
    pub symbols: Vec<(Symbol, u64)>,
    /// The address of each slot that the path uses.
    pub slots: Vec<(Slot, u64)>,
    /// The stack pointer when the function is entered.
    pub entry_sp: u64,
}

/// What the caller or one event gives the function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Supplied {
    /// The arguments, or the event's results.
    pub values: Vec<u64>,
    /// Addresses and the bytes there. The path reads no others.
    pub bytes: Vec<(u64, u8)>,
}

/// Offers candidates to `is_real` until it accepts one. `goal` is the old block that the proof failed from.
pub fn find_inputs(
    refinement: &Refinement,
    strategy: Strategy,
    goal: Option<Block>,
    mut is_real: impl FnMut(Candidate) -> bool,
) -> Option<()> {
    let model = Model::new(refinement).ok()?;
    let pairing = Pairing::new(model.functions, strategy);
    let claims = Claims::new(&model, strategy.witness, Guessing::Nothing);
    let orders = model.functions.map(Order::new);
    let cutsets = [OLD, NEW].map(|side| pairing.cutset(&model, side, &orders[side], &claims, &[]));
    let rules = RuleSet::new(&model, Tier::Standard);
    let (mut proof, entry) = Proof::new(
        &model,
        cutsets.each_ref().map(|it| &it.cutset),
        rules,
        Some(Trace::default()),
    )
    .ok()?;
    proof.prover().allowance = strategy.budget.allowance(&model, Tier::Standard);
    let distances = distances_to(goal, &orders[OLD]);
    let mut paths: BTreeMap<(usize, usize), (usize, Edge)> = BTreeMap::from([((0, 0), (0, entry))]);
    let mut attempts = 0;
    let mut serial = 0;
    for _ in 0..MOST_STEPS {
        let may_go_on = attempts < MOST_ATTEMPTS && proof.prover().work_left() > 0;
        let (_, (length, edge)) = paths.pop_first().filter(|_| may_go_on)?;
        let points = edge.points();
        let itself = proof
            .declare(
                points,
                Assertion {
                    state: edge.into_state(),
                    symbols: Vec::new(),
                    conjuncts: Vec::new(),
                },
            )
            .ok()?;
        match pairing.advise(points, None, Effort::AllQueries, |advice| {
            proof.step(&itself, advice)
        }) {
            Ok(edges) => {
                for mut edge in edges {
                    super::edges::tidy(&mut proof, &mut edge);
                    serial += 1;
                    let distance = distances[edge.points()[OLD].block().index()];
                    paths.insert((length + 2 * distance, serial), (length + 1, edge));
                }
            }
            Err(_) => {
                attempts += 1;
                if solve(&mut proof).is_some_and(&mut is_real) {
                    return Some(());
                }
            }
        }
    }
    None
}

/// In blocks. One that cannot reach the goal counts as a little further than all that can, since a wrong value may take
/// some way to show.
fn distances_to(goal: Option<Block>, order: &Order) -> Vec<usize> {
    let mut distances: Vec<Option<usize>> = vec![None; order.ranks().len()];
    let mut queue = VecDeque::from_iter(goal.map(|block| (block, 0)));
    let mut furthest = 0;
    while let Some((block, distance)) = queue.pop_front() {
        if let Some(unset @ None) = distances.get_mut(block.index()) {
            *unset = Some(distance);
            furthest = distance;
            queue.extend(
                order
                    .cfg
                    .predecessors(block)
                    .iter()
                    .map(|&earlier| (earlier, distance + 1)),
            );
        }
    }
    distances
        .into_iter()
        .map(|distance| distance.unwrap_or(furthest + 8))
        .collect()
}

/// The supplies on the way to this epoch, from the entry.
fn history(terms: &Terms, trace: &Trace, epoch: Term) -> Vec<Supply> {
    let supply_of = |mut epoch: Term| {
        while let &[first, second, ..] = terms.node(epoch).args() {
            epoch = if terms.kind(epoch) == Kind::Ite {
                second
            } else {
                first
            };
        }
        trace
            .supplies
            .iter()
            .find(|supply| supply.epoch == epoch)
            .cloned()
    };
    let mut supplies: Vec<Supply> =
        std::iter::successors(supply_of(epoch), |later| supply_of(later.after?)).collect();
    supplies.reverse();
    supplies
}

fn solve(proof: &mut Session) -> Option<Candidate> {
    let (goal, facts, epoch) = proof.trace()?.failure?;
    let supplies = history(&proof.rules().prover.terms, proof.trace()?, epoch);
    proof.prover().switch_to(facts);
    let entry_sp = proof.entry_register(Reg::SP);
    let work_left = proof.prover().work_left();
    let Prover {
        terms,
        facts,
        options,
        ..
    } = proof.prover();
    let mut literals: Vec<Term> = facts
        .iter()
        .chain([(goal, false)])
        .map(|(fact, holds)| terms.literal(fact, holds))
        .collect();
    // The old version must be defined on the input, so its accesses must be aligned.
    literals.extend(
        facts
            .precedents()
            .filter_map(|precedent| terms.as_alignment(precedent)),
    );
    let formula = terms.all(&literals);

    let mut candidate = Candidate {
        entry_sp: ENTRY_SP,
        ..Candidate::default()
    };
    let mut values = FxHashMap::from_iter([(entry_sp, terms.constant(64, ENTRY_SP))]);
    let tags = supplies
        .iter()
        .flat_map(|supply| &supply.values)
        .filter_map(|value| value.companion);
    values.extend(tags.map(|tag| (tag, terms.constant(TAG_BITS, 0))));
    let formula = place_objects(terms, formula, &mut candidate, &mut values);
    let formula = terms.substitute(formula, 0, &mut values);
    let mut lowering = Lowering::new(terms, &|_| true);
    lowering.is_flat = true;
    let formula = lowering.lower(formula);

    let is_byte = |&term: &Term| terms.kind(term) == Kind::Cell && terms.width(term) == 8;
    let bytes: Vec<Term> = terms
        .subterms(&[formula])
        .into_iter()
        .filter(is_byte)
        .collect();
    let mut probes: Vec<Term> = supplies
        .iter()
        .flat_map(|supply| &supply.values)
        .map(|value| value.bits)
        .collect();
    probes.extend(
        bytes
            .iter()
            .flat_map(|&byte| [terms.node(byte).args()[2], byte]),
    );
    let budget = options.budget.min(work_left.try_into().unwrap_or(u32::MAX));
    let reply = options
        .solver
        .check(Query::new(terms, formula, &probes), budget);
    proof.prover().charge(reply.work);
    let terms = proof.terms();
    let mut solution = reply.probes?.into_iter();
    let take_values = |supply: &Supply| Supplied {
        values: solution.by_ref().take(supply.values.len()).collect(),
        bytes: Vec::new(),
    };
    candidate.supplied = supplies.iter().map(take_values).collect();
    for byte in bytes {
        let address = solution.next()?;
        let value = solution.next()? as u8;
        if let Some(index) = supplies
            .iter()
            .position(|supply| supply.memory == terms.node(byte).args()[0])
        {
            candidate.supplied[index].bytes.push((address, value));
        }
    }
    Some(candidate)
}

/// Gives each object an address, and says of each access that it lies where the interpreter has memory.
fn place_objects(
    terms: &mut Builder,
    formula: Term,
    candidate: &mut Candidate,
    values: &mut FxHashMap<Term, Term>,
) -> Term {
    let [lowest, mut next, highest] = MEMORY_RANGE;
    let mut accesses = FxHashMap::default();
    for term in terms.subterms(&[formula]) {
        if let Some(object) = terms.object_of_base(term) {
            values.insert(term, terms.constant(64, next));
            match object {
                Object::Global(symbol) => candidate.symbols.push((symbol, next)),
                Object::Slot(slot) => candidate.slots.push((slot, next)),
            }
            next = (next + terms.objects().size(object) + 1).next_multiple_of(0x1_0000);
        } else if let (Kind::Accessible { .. }, &[_, pointer, length]) =
            (terms.kind(term), terms.node(term).args())
        {
            let pointer = terms.pointer(pointer);
            let (start, size) = match terms.object_of_tag(pointer.tag) {
                Some(object) => (terms.base(object), terms.objects().size(object)),
                None => (terms.constant(64, lowest), highest),
            };
            let size = terms.constant(64, size);
            accesses.insert(
                term,
                terms.lies_within((pointer.address, length), (start, size)),
            );
        }
    }
    terms.substitute(formula, 0, &mut accesses)
}
