//! What may hold at a join though the witness does not say so. Each is only a proposal, which every edge must bear out.

use super::claims::{CandidateId, Claims};
use crate::session::{Reasoning, Session};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_kernel::{
    Assertion, Build, Cell, Effort, Kind, NEW, OLD, OwnSymbol, Proposal, State, Term,
};
use vouch_rules::{Builder, Prover, Tier};

pub fn propose(
    proof: &mut Session,
    claims: &Claims,
    invariant: &Assertion,
    edges: &[&State],
) -> Vec<(CandidateId, Proposal)> {
    let mut proposals = Vec::new();
    if claims.is_second_attempt {
        proposals.extend(reloads(proof.terms(), invariant));
    }
    if proof.prover().tier == Tier::Thorough {
        proposals.extend(likenesses(proof.prover(), invariant, edges));
    }
    if (claims.has_copies || claims.is_second_attempt) && edges.len() > 1 {
        proposals.extend(carried_conditions(proof, invariant, edges[0]));
        proposals.extend(carried_widths(proof.terms(), invariant, edges));
    }
    proposals
}

/// The conditions that the edge has met since it parted from the others, said of the invariant's symbols.
fn carried_conditions(
    proof: &mut Session,
    invariant: &Assertion,
    edge: &State,
) -> Vec<(CandidateId, Proposal)> {
    const MOST_CONDITIONS: usize = 12;
    proof.prover().switch_to(edge.facts);
    let Prover { terms, facts, .. } = proof.prover();
    let own = facts
        .iter()
        .take(facts.tree.size(edge.facts) - facts.tree.size(invariant.state.facts));
    let is_comparison =
        |fact: &(Term, bool)| matches!(terms.kind(fact.0), Kind::Eq | Kind::Ult | Kind::Slt);
    let conditions: Vec<(Term, bool)> = own.filter(is_comparison).take(MOST_CONDITIONS).collect();
    let replaced = |&OwnSymbol {
                        symbol, location, ..
                    }: &OwnSymbol| {
        let term = edge
            .get(location)
            .filter(|_| invariant.state.get(location) == Some(symbol))?;
        terms.value(term).is_none().then_some((term, symbol))
    };
    let mut symbols: FxHashMap<Term, Term> =
        invariant.symbols.iter().filter_map(replaced).collect();
    let oldest = symbols
        .keys()
        .map(|term| term.index())
        .min()
        .unwrap_or(usize::MAX);
    let propose = |(index, (fact, holds))| {
        let general = terms.substitute(fact, oldest, &mut symbols);
        (
            CandidateId::Carried(index),
            Proposal::Predicate(terms.literal(general, holds)),
        )
    };
    conditions.into_iter().enumerate().map(propose).collect()
}

/// That memory, which has changed, still holds the values that the new version has loaded.
fn reloads(terms: &mut Builder, invariant: &Assertion) -> Vec<(CandidateId, Proposal)> {
    const MOST_LOADS: usize = 32;
    let Some(memory) = invariant.state.get((OLD, Cell::MEMORY)) else {
        return Vec::new();
    };
    let propose = |&(cell, term): &(Cell, Term)| {
        let node = Some(terms.node(term))
            .filter(|node| matches!(node.kind, Kind::Load | Kind::LoadTag))?;
        let again = terms.apply(node.kind, node.width(), &[memory, node.args()[1]]);
        (again != term).then_some((CandidateId::Reloaded(cell), Proposal::Equality(term, again)))
    };
    invariant.state.cells[NEW]
        .iter()
        .filter_map(propose)
        .take(MOST_LOADS)
        .collect()
}

/// That a symbol equals what the other version has under the same name, or in a cell that it equals on some edge.
fn likenesses(
    prover: &mut Prover,
    invariant: &Assertion,
    edges: &[&State],
) -> Vec<(CandidateId, Proposal)> {
    const MOST_PARTNERS: usize = 4;
    let state = &invariant.state;
    let mut proposals = Vec::new();
    let mut proposed = FxHashSet::default();
    let symbols: FxHashSet<Term> = invariant.symbols.iter().map(|own| own.symbol).collect();
    prover.switch_to(edges[0].facts);
    for side in [NEW, OLD] {
        let others = &state.cells[1 - side];
        for &(cell, symbol) in state.cells[side]
            .iter()
            .filter(|held| symbols.contains(&held.1))
        {
            let is_shared = others.iter().any(|other| other.1 == symbol);
            let is_partner = |&&(other, term): &&(Cell, Term)| {
                let values = |edge: &State| edge.get((side, cell)).zip(edge.get((1 - side, other)));
                let is_possible =
                    term != symbol && prover.terms.width(term) == prover.terms.width(symbol);
                let mut has_met = || {
                    edges
                        .iter()
                        .filter_map(|edge| values(edge))
                        .any(|(a, b)| a == b)
                        || values(edges[0]).is_some_and(|(a, b)| prover.equal(a, b, Effort::Rules))
                };
                is_possible && (other == cell || (!is_shared && has_met()))
            };
            let mut partners: Vec<(Cell, Term)> =
                others.iter().filter(is_partner).copied().collect();
            partners.sort_by_key(|partner| partner.0 != cell);
            partners
                .retain(|partner| proposed.insert([symbol.min(partner.1), symbol.max(partner.1)]));
            let propose = |(other, term)| {
                (
                    CandidateId::Alike((side, cell), other),
                    Proposal::Equality(symbol, term),
                )
            };
            proposals.extend(partners.into_iter().take(MOST_PARTNERS).map(propose));
        }
    }
    proposals
}

/// That a symbol is no wider than its terms on the edges plainly are.
fn carried_widths(
    terms: &mut Builder,
    invariant: &Assertion,
    edges: &[&State],
) -> Vec<(CandidateId, Proposal)> {
    let propose = |&OwnSymbol {
                       symbol, location, ..
                   }: &OwnSymbol| {
        let width =
            Some(terms.width(symbol)).filter(|&width| width > 1 && !location.1.is_companion())?;
        let widest = edges
            .iter()
            .filter_map(|edge| edge.get(location))
            .map(|term| terms.active_bits(term))
            .max()?;
        let limit = (widest < width).then(|| terms.constant(width, 1 << widest))?;
        Some((
            CandidateId::Narrow(location),
            Proposal::Predicate(terms.less(Kind::Ult, symbol, limit)),
        ))
    };
    invariant.symbols.iter().filter_map(propose).collect()
}
