//! Terms that move bits about, and those too long to have a normal form.

use crate::case::Case;
use vouch_kernel::{Build, Kind, MEMORY, Pointer, Term, mask};

const JOINS: [Kind; 3] = [Kind::Or, Kind::Xor, Kind::Add];

/// A word that is put together from fields, in two ways.
pub fn wiring(case: &mut Case) {
    let width = case.any_width();
    if case.dice.chance(30) {
        return loaded_in_pieces(case, width.max(16));
    }
    let depth = case.dice.pick(&[0, 0, 1]);
    let word = case.expression(width, depth);
    let split = case.dice.within(1..=width as usize - 1) as u32;
    let is_rotated = case.dice.chance(50);
    let words = [(); 4].map(|()| {
        let low = field(
            case,
            word,
            [0, split],
            if is_rotated { width - split } else { 0 },
        );
        let high = field(
            case,
            word,
            [split, width - split],
            if is_rotated { 0 } else { split },
        );
        let join = case.dice.pick(&JOINS);
        case.binary(join, low, high)
    });
    case.made.extend(words);
    for round in case.rounds(3) {
        let variant = case.variant(words[round]);
        for other in [word, words[3], variant] {
            case.ask_if_equal(words[round], other);
        }
    }
}

/// Moves `count` bits from `low` up to the position `to`, and now and then one too many or too few.
fn field(case: &mut Case, word: Term, [low, count]: [u32; 2], to: u32) -> Term {
    let width = case.width(word);
    let error = if case.dice.chance(25) {
        case.nudge()
    } else {
        0
    };
    let count = count
        .saturating_add_signed(error as i32)
        .clamp(1, width - low);
    let right = (case.dice).pick(&[Kind::LShr, Kind::LShr, Kind::LShr, Kind::AShr]);
    let bits = match case.dice.below(4) {
        0 => {
            let slice = case.extract(word, low, count);
            case.extend(slice, width, right == Kind::AShr)
        }
        1 => {
            let raised = immediate(case, Kind::Shl, word, (width - low - count).into());
            immediate(case, right, raised, (width - count).into())
        }
        2 => {
            let masked = immediate(case, Kind::And, word, mask(count) << low);
            immediate(case, right, masked, low.into())
        }
        _ => {
            let lowered = immediate(case, right, word, low.into());
            immediate(case, Kind::And, lowered, mask(count))
        }
    };
    immediate(case, Kind::Shl, bits, to.into())
}

fn immediate(case: &mut Case, kind: Kind, term: Term, value: u64) -> Term {
    let constant = case.constant_like(term, value);
    case.binary(kind, term, constant)
}

/// A load, and the join of two narrower ones that may not quite make it up.
fn loaded_in_pieces(case: &mut Case, width: u32) {
    let anchors = case.anchors();
    let memories = [(); 2].map(|()| case.fresh(MEMORY));
    let half = case.dice.pick(&[1, width / 16]);
    let whole = case.load(memories[0], anchors[0], 2 * half);
    let whole = case.any_extension(whole, width);
    for _ in case.rounds(4) {
        let mut next = case.advance(anchors[0], half.into());
        let mut memory = memories[0];
        let mut shift = u64::from(8 * half);
        match case.dice.below(10) {
            0 => next = case.advance(next, 1),
            1 => next = case.advance(next, -2 * i64::from(half)),
            2 => memory = memories[1],
            3 => shift -= 1,
            4 => {
                next = Pointer {
                    tag: case.any_tag(),
                    ..next
                }
            }
            _ => {}
        }
        let low = case.load(memories[0], anchors[0], half);
        let is_signed = case.dice.chance(10);
        let low = case.extend(low, width, is_signed);
        let high = case.load(memory, next, half);
        let high = case.any_extension(high, width);
        let high = immediate(case, Kind::Shl, high, shift);
        let join = case.dice.pick(&JOINS);
        let joined = case.binary(join, low, high);
        case.ask_if_equal(whole, joined);
    }
}

/// Long runs of one operation, in two orders, with an operand that may differ.
pub fn chains(case: &mut Case) {
    let width = case.any_width();
    let kind = (case.dice).pick(&[
        Kind::Add,
        Kind::Add,
        Kind::Mul,
        Kind::Xor,
        Kind::Or,
        Kind::And,
    ]);
    let count = case.dice.within(3..=if kind == Kind::Mul { 6 } else { 18 });
    let operand = |_| {
        let symbol = case.symbol(width);
        let constant = case.corner(width);
        match case.dice.below(8) {
            0 => case.constant(width, constant),
            1 | 2 => immediate(case, Kind::Mul, symbol, constant),
            _ => symbol,
        }
    };
    let mut operands: Vec<Term> = (0..count).map(operand).collect();
    let chain = |case: &mut Case, operands: &[Term]| {
        let (first, second) = operands.split_at(case.dice.within(1..=operands.len() - 1));
        let [a, b] = [first, second].map(|part| {
            (part[1..].iter()).fold(part[0], |all, &next| case.binary(kind, all, next))
        });
        case.binary(kind, a, b)
    };
    let original = chain(case, &operands);
    for _ in case.rounds(2) {
        operands.rotate_left(case.dice.below(count));
        let mut changed = operands.clone();
        match case.dice.below(6) {
            0 => changed.push(operands[0]),
            1 => changed[0] = case.variant(operands[0]),
            2 => changed[0] = case.lookalike(operands[0]),
            3 => changed.push(case.corner_constant(width)),
            _ => {}
        }
        let other = chain(case, &changed);
        case.ask_if_equal(original, other);
        let difference = case.sub(original, other);
        case.made.push(difference);
    }
}
