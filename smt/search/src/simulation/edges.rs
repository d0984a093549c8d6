//! Tidies an edge before it is joined with others, so that the join can see which cells agree.

use super::pairing::Pairing;
use crate::session::{Reasoning, Session};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use vouch_ir::Stage;
use vouch_kernel::{Cell, Edge, Model, NEW, OLD, Point, Role, Term};

pub fn tidy(proof: &mut Session, edge: &mut Edge) {
    reconcile_namesakes(proof, edge);
    let model = proof.model();
    if model.frame.is_some() && model.functions[OLD].stage != Stage::Framed {
        // A word of the frame that mirrors nothing is of no more use.
        let mirrored: FxHashSet<Term> = edge.state().cells[OLD]
            .iter()
            .map(|&(_, term)| term)
            .collect();
        edge.retain(NEW, |cell, term| {
            cell < model.first_word_cell
                || mirrored.contains(&term)
                || proof.is_entry_register(term)
        });
    }
    if !proof.prover().is_quick() && model.names_are_hints() {
        [OLD, NEW]
            .into_iter()
            .for_each(|side| settle_phis(proof, edge, side));
    }
}

/// Gives namesakes the same term where they are equal.
fn reconcile_namesakes(proof: &mut Session, edge: &mut Edge) {
    let model = proof.model();
    let is_hint = |cell: Cell| {
        cell <= Cell::EPOCH
            || cell == Cell::FLOAT_ENVIRONMENT
            || model.names_are_hints()
            || cell >= model.first_slot_cell
    };
    let [old, new] = &edge.state().cells;
    let mut olds = old.iter().peekable();
    let mut differing: SmallVec<[(usize, Role); 8]> = SmallVec::new();
    for (position, &(cell, term)) in new.iter().enumerate() {
        while olds.next_if(|old| old.0 < cell).is_some() {}
        if let Some(&(_, old_term)) = olds
            .next_if(|old| old.0 == cell)
            .filter(|old| old.1 != term && is_hint(cell))
        {
            differing.push((position, Role::Namesake(old_term)));
        }
    }
    if !differing.is_empty() {
        proof.restate(edge, NEW, differing);
    }
}

/// A phi's input that the facts fix may be a constant in the other version, which the join must be able to see.
fn settle_phis(proof: &mut Session, edge: &mut Edge, side: usize) {
    let Point::Entry(block) = edge.points()[side] else {
        return;
    };
    let function = proof.model().functions[side];
    let cells = function
        .phis(block)
        .iter()
        .map(|phi| Cell::of(function.results(phi)[0]));
    let positions = cells.filter_map(|cell| {
        edge.state().cells[side]
            .binary_search_by_key(&cell, |pair| pair.0)
            .ok()
    });
    let inputs: Vec<(usize, Role)> = positions
        .map(|position| (position, Role::PhiInput))
        .collect();
    proof.restate(edge, side, inputs);
}

/// Whether the versions differ on the edge, in where they go or in what they hold.
pub fn has_parted(model: &Model, pairing: &Pairing, edge: &Edge) -> bool {
    let state = edge.state();
    let is_named_alike =
        |cell: Cell| cell == Cell::MEMORY || (model.names_are_hints() && !model.widens());
    // A pass that copies blocks renames their variables, so one with no namesake may differ too.
    let differs = |&(cell, term): &(Cell, Term)| state.get((NEW, cell)) != Some(term);
    pairing.is_passing(edge.points())
        || state.cells[OLD]
            .iter()
            .filter(|pair| is_named_alike(pair.0))
            .any(differs)
}
