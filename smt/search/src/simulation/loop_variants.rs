//! Which cells will change round each loop. Taking that for granted from the first visit saves going round twice.
//!
//! It only makes an invariant more general, which may cost a proof but cannot make one.

use super::pairing::CutPoints;
use crate::session::{Reasoning, Session};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Block, Function, Inst, Op, Stage};
use vouch_kernel::{Build, Cell, Location, Model, NEW, OLD, Point, State, Term};

/// Nothing, unless both versions have a loop here with the same phis, of which neither has found one to be constant.
pub fn changing_cells(model: &Model, cutsets: &[CutPoints; 2], head: Block) -> FxHashSet<Cell> {
    let [old, new] = model.functions;
    let is_alike = model.names_are_hints()
        && old.stage == new.stage
        && cutsets.iter().all(|cutset| cutset.order.is_head(head));
    let results = |function: &Function| {
        function
            .phis(head)
            .iter()
            .map(|phi| function.results(phi)[0])
            .collect::<Vec<_>>()
    };
    let Some(phis) = is_alike
        .then(|| results(old))
        .filter(|phis| *phis == results(new))
    else {
        return FxHashSet::default();
    };
    // A pointer that is stepped keeps its object, so only addresses are taken to change.
    let mut cells: FxHashSet<Cell> = phis.into_iter().map(Cell::of).collect();
    if [OLD, NEW]
        .into_iter()
        .all(|side| body(model, cutsets, side, head).any(returns_from_event))
    {
        cells.extend([Cell::MEMORY, Cell::EPOCH]);
    }
    cells
}

/// The cells that the loops of each version assign, by their heads.
#[derive(Default)]
pub struct Assignments(FxHashMap<(usize, Block), FxHashSet<Cell>>);

/// Whether a nest of loops is so intricate that going round until it settles would take a round for each loop.
pub fn is_tangled(cutsets: &[CutPoints; 2], points: [Point; 2]) -> bool {
    matches!(points, [Point::Entry(old), Point::Entry(new)]
        if is_head(cutsets, old, new) && cutsets[OLD].order.tangle(old).is_some())
}

/// The versions need not agree on the heads of an irreducible loop, and the old one's order is that of the visits.
fn is_head(cutsets: &[CutPoints; 2], old: Block, new: Block) -> bool {
    let order = &cutsets[OLD].order;
    cutsets[NEW].order.is_head(new) || (order.is_head(old) && order.tangle(old).is_some())
}

/// The locations that a loop may change, where it may change the same value in the other version. A change that is only
/// found by going round costs a round of the proof, and in a nest of loops one for each.
pub fn changing_locations(
    proof: &mut Session,
    cutsets: &[CutPoints; 2],
    assignments: &mut Assignments,
    points: [Point; 2],
    entry: &State,
) -> Vec<Location> {
    let [Point::Entry(old), Point::Entry(new)] = points else {
        return Vec::new();
    };
    if !is_head(cutsets, old, new) {
        return Vec::new();
    }
    let [olds, news] = [(OLD, old), (NEW, new)].map(|(side, head)| {
        let head = cutsets[side].order.tangle(head).unwrap_or(head);
        let assigned = assignments
            .0
            .entry((side, head))
            .or_insert_with(|| assigned_cells(proof.model(), cutsets, side, head));
        held_values(proof, side, assigned, entry)
    });
    let mut holders: FxHashMap<Term, Holders> = FxHashMap::default();
    for held in olds.iter().chain(&news) {
        let holders = holders.entry(held.value).or_default();
        holders.changing[held.location.0] += u32::from(held.may_change);
        holders.is_any_steady |= !held.may_change;
    }
    let only_phis_change = proof.model().widens();
    let changes = |value: &Term| {
        let Holders {
            changing,
            is_any_steady,
        } = holders[value];
        // A register that is reloaded in the loop holds a steady value, which must not be taken for one that changes.
        let may_be_reloaded = is_any_steady && !only_phis_change && changing[NEW] != changing[OLD];
        !changing.contains(&0) && !may_be_reloaded
    };
    olds.iter()
        .chain(&news)
        .filter(|it| it.may_change && changes(&it.value))
        .map(|it| it.location)
        .collect()
}

/// The locations that hold one value on the way into a loop.
#[derive(Clone, Copy, Default)]
struct Holders {
    /// How many of each version's the loop may change.
    changing: [u32; 2],
    is_any_steady: bool,
}

/// What a location holds on the way into a loop.
struct Held {
    location: Location,
    /// A register may hold its value extended, so a number is given by its low byte.
    value: Term,
    may_change: bool,
}

fn assigned_cells(
    model: &Model,
    cutsets: &[CutPoints; 2],
    side: usize,
    head: Block,
) -> FxHashSet<Cell> {
    let function = model.functions[side];
    let mut assigned = FxHashSet::default();
    for inst in body(model, cutsets, side, head) {
        assigned.extend(function.results(inst).iter().copied().map(Cell::of));
        if returns_from_event(inst) {
            assigned.extend([Cell::MEMORY, Cell::EPOCH]);
        }
        if matches!(inst.op, Op::Store(_) | Op::RvStore { .. }) && function.stage != Stage::Framed {
            assigned.insert(Cell::MEMORY);
        }
    }
    assigned
}

fn held_values(
    proof: &mut Session,
    side: usize,
    assigned: &FxHashSet<Cell>,
    entry: &State,
) -> Vec<Held> {
    let model = proof.model();
    let held = |&(cell, term): &(Cell, Term)| {
        let is_stored = cell >= model.first_slot_cell && !proof.is_entry_register(term);
        let is_wide = proof.terms().width(term) > 8;
        Held {
            location: (side, cell),
            value: if is_wide {
                proof.terms().truncate(term, 8)
            } else {
                term
            },
            may_change: assigned.contains(&cell) || is_stored,
        }
    };
    entry.cells[side].iter().map(held).collect()
}

fn body<'a>(
    model: &'a Model,
    cutsets: &'a [CutPoints; 2],
    side: usize,
    head: Block,
) -> impl Iterator<Item = &'a Inst> {
    let function = model.functions[side];
    cutsets[side]
        .order
        .loop_of(head)
        .into_iter()
        .flatten()
        .flat_map(|&block| &function.blocks[block].insts)
}

fn returns_from_event(inst: &Inst) -> bool {
    inst.op.is_event() && inst.op != Op::Trap
}
