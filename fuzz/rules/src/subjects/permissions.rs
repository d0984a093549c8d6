//! What the new version may do only because the old one has: accesses, alignments and precedents.
//! Nothing is permitted that the old version has not done.

use crate::case::Case;
use vouch_ir::Promise;
use vouch_kernel::{Aspect, Build, FloatOp, Format, Goal, Kind, Pointer, Rules, Term};

/// Conditions under which the old version may have done things. The facts settle some.
fn guards(case: &mut Case) -> [Term; 6] {
    let value = case.expression(32, 0);
    let [first, second] = [(); 2].map(|()| case.bound(value));
    if case.dice.chance(50) {
        case.confine(value);
    }
    [
        Term::TRUE,
        Term::TRUE,
        Term::TRUE,
        first,
        case.not(first),
        second,
    ]
}

/// Accesses that others cover, or all but cover.
pub fn accesses(case: &mut Case) {
    let anchors = case.anchors();
    let guards = guards(case);
    let epochs = [10, 20].map(|value| case.symbol_near(64, value));
    let access = |case: &mut Case, mut pointer: Pointer, bytes: u64, writes: usize| {
        let mut length = case.constant(64, bytes);
        let mut known = Some(bytes);
        if case.dice.chance(12) {
            length = case.symbol_near(64, bytes);
            case.confine(length);
            known = None;
        }
        if case.dice.chance(10) {
            pointer.tag = case.any_tag();
        }
        // Machine code has a tag only where the address plainly lies in the object.
        if !case.objects().stores_tags {
            pointer.tag = match known.and_then(|it| case.containing_object(pointer.address, it)) {
                Some((object, _)) if case.objects().is_always_live(object) => case.tag(object),
                _ => case.any_object(),
            };
        }
        let epoch = epochs[usize::from(case.dice.chance(8))];
        let writes = case.dice.chance(writes);
        case.accessible(writes, epoch, pointer, length)
    };
    let mut next = case.near(&anchors);
    let mut starts = vec![next];
    let mut made = Vec::new();
    let mut total = 0;
    for _ in 0..case.dice.within(0..=3) {
        let bytes = case.dice.pick(&[1, 2, 4, 4, 8]);
        let guard = case.dice.pick(&guards);
        let condition = access(case, next, bytes, 70);
        case.survive(guard, condition);
        made.push(condition);
        total += bytes;
        let step = bytes as i64 + case.dice.pick(&[0, 0, 0, 1, -1]);
        next = case.advance(next, step);
        if case.dice.chance(20) {
            next = case.near(&anchors);
        }
        starts.push(next);
    }
    for _ in case.rounds(6) {
        let start = match case.dice.below(4) {
            0 => case.near(&anchors),
            1 => case.dice.pick(&starts),
            _ => starts[0],
        };
        let offset = case.nudge();
        let start = case.advance(start, offset);
        let any = case.dice.within(1..=17) as u64;
        let bytes = case.dice.pick(&[total, total + 1, 1, 2, 4, any]);
        let wanted = access(case, start, bytes, 40);
        if case.dice.chance(5) {
            case.settle(wanted);
        }
        let repeated = case.dice.pick_any(&made).filter(|_| case.dice.chance(15));
        case.prove(Goal::Holds(repeated.unwrap_or(wanted)));
    }
}

/// Alignments of addresses near those that the old version relied on.
pub fn alignments(case: &mut Case) {
    let guards = guards(case);
    let value = 0x100 + case.dice.pick(&[0, 2, 4, 8]);
    let object = case.writable_object();
    let bases = [case.symbol_near(64, value), case.base(object)];
    let base = bases[usize::from(case.dice.chance(20))];
    let index = case.expression(64, 1);
    let alignment = |case: &mut Case| {
        let scale = case.dice.pick(&[0, 0, 0, 1, 2, 4, 6, 8]);
        let scale = case.constant(64, scale);
        let scaled = case.binary(Kind::Mul, index, scale);
        let element = case.add(base, scaled);
        let offset = case.dice.pick(&[0, 0, 1, 2, 4, 6, 8, -4]);
        let address = case.offset(element, offset);
        let power = case.dice.within(1..=4) as u8;
        case.apply(Kind::Aligned(power), 1, &[address])
    };
    for _ in 0..case.dice.within(1..=4) {
        let guard = case.dice.pick(&guards);
        let condition = alignment(case);
        case.survive(guard, condition);
    }
    for _ in case.rounds(5) {
        let wanted = alignment(case);
        case.prove(Goal::Holds(wanted));
    }

    // A program may misalign an access, and so nothing else may follow from an alignment.
    let facts = case.facts;
    let is_even = case.verbatim(Kind::Aligned(1), 1, &[base]);
    let is_aligned = case.verbatim(Kind::Aligned(4), 1, &[base]);
    case.suppose(is_aligned, true);
    let effort = case.effort();
    case.rules
        .prove(case.facts, &[], Goal::Holds(is_even), effort);
    let goal = Goal::Holds(case.as_alignment(is_even).expect("it is an alignment"));
    let follows = case.rules.prove(case.facts, &[], goal, effort);
    case.facts = facts;
    if follows {
        case.conclude("Holds", goal);
    }
}

/// Promises, float operations and plain conditions that the old version has met on some paths.
pub fn precedents(case: &mut Case) {
    let guards = guards(case);
    let operands = [(); 3].map(|()| case.symbol(64));
    let lookalikes = operands.map(|it| case.lookalike(it));
    let run = |op| Kind::FloatRun {
        op,
        format: Format::Double,
        aspect: Aspect::Happens,
    };
    let kinds = case.dice.pick(&[
        [run(FloatOp::Add), run(FloatOp::Mul)],
        [run(FloatOp::Sub), run(FloatOp::Div)],
        [Promise::NonNull, Promise::Opaque].map(Kind::Promised),
        [Kind::Slt, Kind::Ult],
    ]);
    let precedent = |case: &mut Case| {
        let mut args = operands;
        let at = case.dice.below(3);
        match case.dice.below(4) {
            0 => args.swap(at, (at + 1) % 3),
            1 | 2 => args[at] = lookalikes[at],
            _ => {}
        }
        let kind = kinds[usize::from(case.dice.chance(12))];
        case.apply(kind, 1, &args[..if kind.is_precedent() { 3 } else { 2 }])
    };
    for _ in 0..case.dice.within(1..=3) {
        let guard = case.dice.pick(&guards);
        let condition = precedent(case);
        case.survive(guard, condition);
    }
    for _ in case.rounds(5) {
        let wanted = precedent(case);
        case.prove(Goal::Holds(wanted));
    }
}
