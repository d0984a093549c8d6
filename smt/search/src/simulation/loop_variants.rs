//! Which cells will change round each loop. Taking that for granted from the first visit saves going round twice.
//!
//! It only makes an invariant more general, which may cost a proof but cannot make one.

use super::pairing::CutPoints;
use crate::session::{Reasoning, Session};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Block, Function, Inst, Op, Stage};
use vouch_kernel::{Build, Cell, Location, Model, NEW, OLD, Point, State, Term};

/// Loops that are nested less deeply than this are soon settled without a guess.
const DEEP: u32 = 8;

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
        if cutsets[NEW].order.is_head(new) && cutsets[OLD].order.tangle(old).is_some())
}

/// Among deeply nested or irreducible loops, the locations that one may change, where it may change the same value in the
/// other version. A change that is only found by going round reaches one more loop in each round of the proof.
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
    let is_deep = cutsets[OLD].order.depth >= DEEP && cutsets[NEW].order.is_head(new);
    if !is_deep && !is_tangled(cutsets, points) {
        return Vec::new();
    }
    let [olds, news] = [(OLD, old), (NEW, new)].map(|(side, head)| {
        let head = cutsets[side].order.tangle(head).unwrap_or(head);
        let assigned = assignments
            .0
            .entry((side, head))
            .or_insert_with(|| assigned_cells(proof.model(), cutsets, side, head));
        changing_values(proof, side, assigned, entry)
    });
    let [in_old, in_new] =
        [&olds, &news].map(|values| values.iter().map(|it| it.1).collect::<FxHashSet<Term>>());
    olds.into_iter()
        .chain(news)
        .filter(|it| in_old.contains(&it.1) && in_new.contains(&it.1))
        .map(|it| it.0)
        .collect()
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

/// A register may hold its value extended, so each number is given by its low byte.
fn changing_values(
    proof: &mut Session,
    side: usize,
    assigned: &FxHashSet<Cell>,
    entry: &State,
) -> Vec<(Location, Term)> {
    let model = proof.model();
    let changing = |&(cell, term): &(Cell, Term)| {
        let is_stored = cell >= model.first_slot_cell && !proof.is_entry_register(term);
        let width = proof.terms().width(term);
        let may_change = assigned.contains(&cell) || is_stored;
        may_change.then(|| {
            (
                (side, cell),
                if width > 8 {
                    proof.terms().truncate(term, 8)
                } else {
                    term
                },
            )
        })
    };
    entry.cells[side].iter().filter_map(changing).collect()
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
