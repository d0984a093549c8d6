//! Terms of the new version that look like ones which the old version has.

use crate::case::Case;
use vouch_ir::{BinaryOp, Var};
use vouch_kernel::{Build, Cell, Kind, MEMORY, Pointer, Role, Rules, Term};

/// The addresses of elements, with the extension of the index inside or outside its sum.
pub fn addresses(case: &mut Case) {
    let base = case.symbol_near(64, 0x4000);
    let width = case.dice.pick(&[8, 16, 32]);
    let depth = case.dice.pick(&[0, 0, 1]);
    let index = case.expression(width, depth);
    let scale = case.dice.pick(&[1, 2, 4, -4i64]);
    let scale = case.constant(64, scale as u64);
    let is_signed = case.dice.chance(70);
    let element = |case: &mut Case| {
        let step = case.small(2);
        let step = case.constant(width, step as u64);
        let moved = match case.dice.chance(50) {
            true => case.strict(BinaryOp::Add, Kind::Add, Kind::AddOverflows, [index, step]),
            false => case.add(index, step),
        };
        let is_signed = is_signed != case.dice.chance(15);
        let wide = case.extend(moved, 64, is_signed);
        let scaled = case.binary(Kind::Mul, wide, scale);
        let address = case.add(base, scaled);
        let offset = case.small(4);
        case.offset(address, offset)
    };
    let old = element(case);
    case.rules.observe(old, Role::Address);
    let new = [(); 3].map(|()| element(case));

    // On another path the sums do not wrap, which must not be remembered on this one.
    let facts = case.facts;
    let ends = [4, 100].map(|end| case.constant(width, end));
    for (a, b) in [(ends[0], index), (index, ends[1])] {
        let is_less = case.less(Kind::Ult, a, b);
        case.suppose(is_less, true);
    }
    case.restate(new[0], Role::Address);
    case.facts = facts;

    case.add_tight_facts();
    let tag = case.any_object();
    let at = |address| Pointer { tag, address };
    let stored = case.symbol(32);
    let memory = case.fresh(MEMORY);
    let memory = case.store(memory, at(old), stored, tag);
    for address in new {
        case.restate(address, Role::Address);
        let bytes = case.dice.pick(&[1, 2, 4]);
        let load = case.load(memory, at(address), bytes);
        case.simplify(load);
    }
}

/// A register of the new version, whose low bits may be a narrower value of the old one.
pub fn extensions(case: &mut Case) {
    let width = case.any_width();
    let depth = case.dice.within(0..=2) as u32;
    let whole = case.expression(64, depth);
    let old = match case.dice.chance(50) {
        true => case.truncate(whole, width),
        false => case.expression(width, depth),
    };
    case.add_tight_facts();
    let cell = Cell::of(Var::from_u32(0));
    case.rules.observe(old, Role::Value(cell));
    for _ in case.rounds(3) {
        let low = if case.dice.chance(40) {
            case.variant(old)
        } else {
            old
        };
        let new = register(case, low, whole);
        let role = case.dice.pick(&[Role::Value(cell), Role::Namesake(old)]);
        case.restate(new, role);
    }
}

/// A term of 64 bits whose low ones are mostly `low`.
fn register(case: &mut Case, low: Term, whole: Term) -> Term {
    let width = case.width(low);
    if width == 64 {
        return low;
    }
    match case.dice.below(5) {
        0 => whole,
        1 => case.any_extension(low, 64),
        2 => {
            // One more bit is significant than the old value has.
            let bit = case.symbol(1);
            let longer = case.concat(bit, low);
            case.any_extension(longer, 64)
        }
        3 => {
            let high = case.corner_constant(64 - width);
            case.concat(high, low)
        }
        _ => {
            let high = case.truncate(whole, 64 - width);
            case.concat(high, low)
        }
    }
}
