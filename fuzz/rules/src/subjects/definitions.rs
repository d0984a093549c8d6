//! Loads whose values the facts define.

use crate::case::Case;
use vouch_kernel::{Build, Fact, Kind, MEMORY, Pointer, Role, Term};

/// A load whose value a fact gives, after writes that the facts only just keep from it.
pub fn definitions(case: &mut Case) {
    let object = case.writable_object();
    let base = case.base(object);
    let base = case.witness(base);
    let from = Pointer {
        tag: case.any_tag(),
        address: case.symbol_near(64, base),
    };
    let bytes = case.dice.pick(&[1, 2, 4, 8]);
    let reads_tag = case.objects().stores_tags && case.dice.chance(15);
    let read = |case: &mut Case, memory| match reads_tag {
        true => case.load_tag(memory, from),
        false => case.load(memory, from, bytes),
    };
    let mut memory = case.fresh(MEMORY);
    let load = read(case, memory);
    let width = case.width(load);
    let value = case.fresh(width);
    case.bind_like(value, load);
    let last = case.valuations.len() - 1;
    let unrelated = case.dice.bits();
    case.valuations[last].bind(value, unrelated);
    let condition = case.verbatim(Kind::Eq, 1, &[load, value]);
    let undefined = case.facts;
    case.add_fact(Fact {
        condition,
        holds: true,
        is_definition: true,
    });
    for _ in 0..case.dice.pick(&[1, 1, 2]) {
        let length = case.dice.pick(&[1, 2, 4, 8]);
        let gap = case
            .dice
            .pick(&[if reads_tag { 1 } else { bytes.into() }, -length]);
        let address = base.wrapping_add_signed(gap + case.nudge());
        let address = match case.dice.chance(25) {
            true => element_kept_apart(case, from.address, address),
            false => address_kept_apart(case, from.address, address, length),
        };
        let stored = case.symbol(8 * length as u32);
        let tag = case.any_tag();
        memory = case.store(memory, Pointer { address, ..from }, stored, tag);
    }
    let later = read(case, memory);
    case.restate(later, Role::Loaded);
    case.ask_if_equal(later, value);
    case.simplify(later);

    // On another path the load has no definition.
    case.facts = undefined;
    case.restate(load, Role::Loaded);
}

/// The address of an element, with a fact about the gap between the read and one beside it.
fn element_kept_apart(case: &mut Case, read: Term, address: u64) -> Term {
    const INDEX: u64 = 50;
    let array = case.symbol_near(64, address.wrapping_sub(INDEX));
    let index = case.symbol_near(8, INDEX);
    let limit = case.constant(8, 2 * INDEX);
    let is_small = case.less(Kind::Ult, index, limit);
    case.settle(is_small);
    let [write, neighbour] = [0, case.small(3)].map(|step| {
        let moved = case.offset(index, step);
        let wide = case.extend(moved, 64, true);
        case.add(array, wide)
    });
    let gap = case.sub(neighbour, read);
    case.confine(gap);
    write
}

/// The address of a write, with a fact about its gap from the read, as a test for overlap gives.
fn address_kept_apart(case: &mut Case, read: Term, address: u64, length: i64) -> Term {
    let write = case.symbol_near(64, address);
    if case.dice.chance(50) {
        case.relate_addresses(read, write);
        return write;
    }
    let gap = case.sub(write, read);
    let reach = case.offset(gap, length - 1);
    let least = case.witness(reach).wrapping_add_signed(case.nudge());
    let least = case.constant(64, least);
    let width = case.dice.pick(&[8, 8, 64]);
    let surplus = case.expression(width, 0);
    let surplus = case.any_extension(surplus, 64);
    let [high, low] = [reach, least].map(|it| case.add(it, surplus));
    let fact = case.compare(high, low);
    case.settle(fact);
    write
}
