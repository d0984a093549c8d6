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

/// The facts are gone through twice, so that cheap ones come before dear ones. Each time, one that takes more steps than
/// this to add is left out.
const STEPS_OF_FACT: [u64; 2] = [600, 24_000];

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
    let (&goal, facts) = conditions.split_first()?;
    let mut all_hold = circuit.word(goal)?[0];
    let mut left_out = facts.to_vec();
    for steps in STEPS_OF_FACT {
        left_out.retain(|&fact| {
            let with_it = (all_hold != Bit::FALSE).then(|| conjoin(circuit, all_hold, fact, steps));
            all_hold = with_it.flatten().unwrap_or(all_hold);
            with_it == Some(None)
        });
    }
    if all_hold == Bit::FALSE {
        return Some((Answer::Unsatisfiable, None));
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
    (circuit.is_exact && left_out.is_empty()).then_some((Answer::Satisfiable, Some(values)))
}

/// The conjunction, if it takes no more than so many steps.
fn conjoin(circuit: &mut Circuit, earlier: Bit, fact: Term, steps: u64) -> Option<Bit> {
    let kept_back = circuit.diagrams.steps_left.saturating_sub(steps);
    circuit.diagrams.steps_left -= kept_back;
    let both = circuit
        .word(fact)
        .and_then(|holds| circuit.diagrams.and(earlier, holds[0]));
    circuit.diagrams.steps_left += kept_back;
    both
}
