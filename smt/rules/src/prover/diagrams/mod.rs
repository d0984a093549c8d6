//! Decides small formulas about bits by binary decision diagrams.
//!
//! Most queries are about masks, sums and comparisons of a few values. Z3 takes milliseconds to start on one, and up to a
//! tenth of a second for an order of 64-bit sums. With the bits interleaved, the diagrams of these grow only with the width.

mod bdd;
mod circuit;
mod order;
#[cfg(test)]
mod tests;

use bdd::Bit;
use circuit::{Circuit, has_circuit};
use order::VariableOrder;
use rustc_hash::FxHashSet;
use vouch_kernel::{Answer, Reply, Term, Terms};

/// A fact that takes more steps than this to add is left out, and after so many of those all the rest are.
const STEPS_OF_FACT: u64 = 24_000;
const MOST_LEFT_OUT: usize = 2;

/// Whether the conditions can all hold, and if so the values of the probes in one case where they do. The answer is
/// [`Answer::OutOfBudget`] if that takes more steps, or depends on an operator that has no circuit.
///
/// It starts from the last condition, and adds the others as they come to bear on it.
pub fn solve(terms: &Terms, conditions: &[Term], probes: &[Term], steps: u64) -> Reply {
    let conditions = by_relevance(terms, conditions);
    let mut order = VariableOrder::default();
    for &root in conditions.iter().chain(probes) {
        order.add(terms, root);
    }
    let mut circuit = Circuit::new(terms, order, steps);
    let (answer, probes) =
        decide(&mut circuit, &conditions, probes).unwrap_or((Answer::OutOfBudget, None));
    Reply {
        answer,
        probes,
        work: steps - circuit.diagrams.steps_left,
    }
}

/// The last condition, and then each time the one that shares an unknown with those before it and brings in the fewest.
fn by_relevance(terms: &Terms, conditions: &[Term]) -> Vec<Term> {
    let with_unknowns = |&condition: &Term| {
        let is_unknown = |term: Term| !has_circuit(terms, term);
        let mut leaves = terms.subterms_above(&[condition], is_unknown);
        leaves.retain(|&term| is_unknown(term) && terms.value(term).is_none());
        (condition, leaves)
    };
    let mut rest: Vec<(Term, Vec<Term>)> = conditions.iter().map(with_unknowns).collect();
    let mut ordered = Vec::with_capacity(rest.len());
    let mut met: FxHashSet<Term> = FxHashSet::default();
    let mut next = rest.len().checked_sub(1);
    while let Some(at) = next {
        let (condition, unknowns) = rest.remove(at);
        ordered.push(condition);
        met.extend(unknowns);
        next = (0..rest.len()).min_by_key(|&at| {
            let unknowns = &rest[at].1;
            let new = unknowns.iter().filter(|it| !met.contains(it)).count();
            (new == unknowns.len(), new)
        });
    }
    ordered
}

fn decide(
    circuit: &mut Circuit,
    conditions: &[Term],
    probes: &[Term],
) -> Option<(Answer, Option<Vec<u64>>)> {
    let mut all_hold = Bit::TRUE;
    let mut left_out = 0;
    for (position, &condition) in conditions.iter().enumerate() {
        let kept_back = if position == 0 {
            0
        } else {
            circuit.diagrams.steps_left.saturating_sub(STEPS_OF_FACT)
        };
        circuit.diagrams.steps_left -= kept_back;
        let with_it = circuit
            .word(condition)
            .and_then(|holds| circuit.diagrams.and(all_hold, holds[0]));
        circuit.diagrams.steps_left += kept_back;
        match with_it {
            Some(Bit::FALSE) => return Some((Answer::Unsatisfiable, None)),
            Some(fewer) => all_hold = fewer,
            None if kept_back > 0 && left_out < MOST_LEFT_OUT - 1 => left_out += 1,
            None => return None,
        }
    }
    let solution = circuit.diagrams.solution(all_hold);
    let read = |&probe: &Term| {
        let word = circuit.word(probe)?;
        let bits = word
            .iter()
            .rev()
            .map(|&bit| circuit.diagrams.value(bit, &solution));
        Some(bits.fold(0, |value, is_set| value << 1 | u64::from(is_set)))
    };
    let values = probes.iter().map(read).collect::<Option<_>>()?;
    (circuit.is_exact && left_out == 0).then_some((Answer::Satisfiable, Some(values)))
}
