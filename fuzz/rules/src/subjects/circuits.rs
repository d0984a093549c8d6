//! The decision diagrams' circuit for each operator, on every pair of extreme operands.
//!
//! An operator has a circuit only for some constants, so the cases must not keep to those: the
//! choice of them may be what is wrong.

use crate::case::Case;
use vouch_kernel::{Build, Effort, Goal, Kind, Term, mask};
use vouch_rules::Tier;

const OPERATIONS: [Kind; 13] = {
    use Kind::*;
    [
        Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr,
    ]
};

const TESTS: [Kind; 6] = {
    use Kind::*;
    [Eq, Ult, Slt, AddOverflows, SubOverflows, MulOverflows]
};

/// Asks whether an operator never gives the result that it has in the witness, which is false, and
/// whether it gives no other on those operands, which is true.
pub fn circuits(case: &mut Case) {
    // A quicker tier leaves every division an unknown.
    case.rules.prover.tier = Tier::Standard;
    let width = case.any_width();
    let kind = case.dice.pick(&[&OPERATIONS[..], &TESTS].concat());
    let is_immediate = case.dice.chance(60);
    let sign = 1 << (width - 1);
    let values = [0, 1, sign - 1, sign, mask(width), case.corner(width)];
    for first in values {
        for second in values {
            let a = hidden(case, width, first);
            let b = match is_immediate {
                true => case.constant(width, second),
                false => hidden(case, width, second),
            };
            let result = match TESTS.contains(&kind) {
                true => case.apply(kind, 1, &[a, b]),
                false => case.binary(kind, a, b),
            };
            // As facts, these would let the ranges work out the result with no circuit.
            let pins = [a, b, result].map(|term| is_as_in_witness(case, term));
            let is_witness = case.all(&pins);
            let is_wrong = case.not(pins[2]);
            let has_wrong_result = case.all(&[pins[0], pins[1], is_wrong]);
            for condition in [is_witness, has_wrong_result] {
                case.prove_with(Goal::Fails(condition), Effort::AllQueries);
            }
        }
    }
}

/// A term that has this value in the witness, but at no corner of its symbol. The rules try the
/// corners first, and would give up a false goal before the diagrams saw it.
fn hidden(case: &mut Case, width: u32, value: u64) -> Term {
    let bits = case.dice.bits() & mask(width);
    let symbol = case.symbol_near(width, bits);
    let one = case.constant(width, 1);
    let half = case.binary(Kind::LShr, symbol, one);
    let mixed = case.binary(Kind::Xor, symbol, half);
    let key = case.witness(mixed) ^ value;
    let key = case.constant(width, key);
    case.binary(Kind::Xor, mixed, key)
}

fn is_as_in_witness(case: &mut Case, term: Term) -> Term {
    let value = case.witness(term);
    let value = case.constant_like(term, value);
    case.eq(term, value)
}
