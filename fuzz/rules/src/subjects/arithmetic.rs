//! Ranges, orders and equalities of integers.

use crate::Mode;
use crate::case::Case;
use crate::expressions::Operation;
use vouch_kernel::{Build, Kind, Role, Term};

/// Operators of every kind on corners and on each other's results, with no facts.
pub fn operators(case: &mut Case) {
    case.operations = Operation::WEIGHTS.iter().map(|choice| choice.1).collect();
    let width = case.any_width();
    for _ in 0..10 {
        let term = case.expression(width, 1);
        case.condition_on(term);
    }
}

/// Bounds on expressions, from bounds on their operands and the other way round.
pub fn ranges(case: &mut Case) {
    let width = case.any_width();
    for _ in 0..case.dice.within(1..=2) {
        let depth = case.dice.pick(&[1, 1, 2, 2, 3]);
        case.expression(width, depth);
    }
    case.add_tight_facts();
    for term in case.made.clone() {
        case.check_range(term);
        let wide = case.any_extension(term, 64);
        case.simplify(wide);
        case.restate(term, Role::PhiInput);
    }
    let mut conditions = Vec::new();
    for _ in case.rounds(6) {
        let condition = case.tight_condition();
        case.ask_about(condition);
        let holds = case.dice.chance(70);
        conditions.push(case.literal(condition, holds));
    }
    if case.dice.chance(25) {
        conditions.extend([(); 2].map(|()| case.tight_condition()));
        case.sift(&conditions);
    }
}

/// Comparisons of two or three values, from other comparisons of them and of their difference.
pub fn orders(case: &mut Case) {
    let width = case.any_width();
    let depth = case.dice.pick(&[0, 0, 0, 1]);
    let mut values = vec![case.expression(width, depth)];
    for _ in 0..case.dice.pick(&[1, 1, 2]) {
        let first = case.witness(values[0]);
        let centre = case.dice.pick(&[first, first, first, first.wrapping_neg()]);
        let offsets = [case.nudge(), case.small(3)];
        let nearby = centre.wrapping_add_signed(case.dice.pick(&offsets));
        let value = match case.dice.chance(75) {
            true => case.symbol_near(width, nearby),
            false => case.symbol(width),
        };
        values.push(value);
        case.made.push(value);
    }
    for &value in &values {
        if case.dice.chance(45) {
            case.confine(value);
        }
    }
    for _ in 0..case.dice.within(1..=3) {
        let [a, b] = two_of(case, &values);
        let difference = case.sub(a, b);
        match case.dice.below(8) {
            0 | 1 => case.confine(difference),
            2 => {
                let count = case.dice.within(1..=4) as u32;
                let low_bits = case.truncate(difference, count);
                case.confine(low_bits);
            }
            _ => {
                let fact = relation(case, [a, b]);
                case.settle(fact);
            }
        }
    }
    for &value in &values {
        case.check_range(value);
    }
    for _ in case.rounds(8) {
        let pair = two_of(case, &values);
        let goal = relation(case, pair);
        case.simplify(goal);
        case.ask_about(goal);
    }
}

fn two_of(case: &mut Case, values: &[Term]) -> [Term; 2] {
    let first = case.dice.below(values.len());
    let step = case.dice.within(1..=values.len() - 1);
    [values[first], values[(first + step) % values.len()]]
}

/// A comparison of the two, which may be extended, scaled and moved a little.
fn relation(case: &mut Case, mut pair: [Term; 2]) -> Term {
    if case.dice.chance(25) {
        let is_signed = case.dice.chance(60);
        pair = pair.map(|it| case.extend(it, 64, is_signed));
    }
    if case.dice.chance(20) {
        let factor = case.dice.pick(&[2, 4, 3, -1, -4i64]);
        pair = pair.map(|it| {
            let factor = case.dice.pick(&[factor, factor, factor, factor, 6]);
            let factor = case.constant_like(it, factor as u64);
            case.binary(Kind::Mul, it, factor)
        });
    }
    let [a, b] = pair;
    match case.dice.below(8) {
        0..3 => case.compare(a, b),
        3..5 => case.tight_comparison(a, b),
        5 => {
            let difference = case.sub(a, b);
            case.bound(difference)
        }
        _ => {
            let offset = case.small(3);
            let moved = case.offset(a, offset);
            case.compare(moved, b)
        }
    }
}

/// An expression, or a fact about one, against variants of it.
pub fn equalities(case: &mut Case) {
    let width = case.any_width();
    let depth = case.dice.within(1..=3) as u32;
    let term = case.expression(width, depth);
    if case.dice.chance(70) {
        case.add_tight_facts();
    }
    for _ in case.rounds(5) {
        let mut variant = match case.dice.chance(25) {
            true => with_a_part_pinned(case, term),
            false => case.variant(term),
        };
        if case.mode == Mode::WithSolver && case.dice.chance(50) {
            variant = disguise(case, variant);
        }
        case.ask_if_equal(term, variant);
    }
    let fact = case.condition_on(term);
    case.settle(fact);
    for _ in case.rounds(2) {
        let variant = case.variant(fact);
        case.ask_about(variant);
    }
}

/// The term with a constant for one of its parts, which a new fact makes right.
fn with_a_part_pinned(case: &mut Case, term: Term) -> Term {
    let part = case.dice.pick_any(&case.made).unwrap_or(term);
    let value = case.witness(part);
    let value = case.constant_like(part, value);
    let is_pinned = case.eq(part, value);
    case.settle(is_pinned);
    case.replace(term, part, value)
}

/// The same value, in a form that only the solver sees through.
fn disguise(case: &mut Case, term: Term) -> Term {
    let width = case.width(term);
    let other = case.symbol(width);
    let common = case.and(term, other);
    case.or(term, common)
}
