//! Runs of writes that overlap or only just do not, and the loads that see them.

use crate::case::Case;
use vouch_kernel::{Build, Goal, Kind, MEMORY, Pointer, Role, Rules, Term};

#[derive(Clone, Copy)]
enum Source {
    /// A value and its tag.
    Store(Term, Term),
    Fill(Term),
    /// A fill of this length, which is so great that arithmetic on it may wrap.
    VastFill(Term, u64),
    /// From the memory that is written.
    Copy(Pointer),
    /// The same bytes of another memory, with their tags.
    Overlay(Term),
    /// All of an object, by its tag, from another memory.
    Replace(Term, Term),
}

#[derive(Clone, Copy)]
struct Write {
    to: Pointer,
    bytes: u32,
    /// The length of a fill or a copy, if it is not a constant.
    length: Option<Term>,
    source: Source,
    /// The write is made only if this holds.
    guard: Term,
}

impl Write {
    fn new(case: &mut Case, anchors: &[Pointer], other: Term) -> Write {
        let mut bytes = case.dice.within(1..=12) as u32;
        let source = match case.dice.below(16) {
            0..10 => {
                bytes = case.dice.pick(&[1, 2, 4, 8]);
                let tags = [case.any_object(), case.any_tag()];
                Source::Store(case.expression(8 * bytes, 0), case.dice.pick(&tags))
            }
            10 if case.dice.chance(30) => {
                let length = case.dice.pick(&[1 << 32, 1 << 63, u64::MAX - 1]);
                Source::VastFill(case.expression(8, 0), length)
            }
            10 | 11 => Source::Fill(case.expression(8, 0)),
            12 if case.dice.chance(30) => Source::Copy(case.constant_pointer()),
            12 | 13 => Source::Copy(case.near(anchors)),
            14 => Source::Overlay(other),
            _ => {
                let object = case.writable_object();
                Source::Replace(case.tag(object), other)
            }
        };
        Write {
            to: case.near(anchors),
            bytes,
            length: (case.dice.chance(12)).then(|| case.symbol_near(64, bytes.into())),
            source,
            guard: if case.dice.chance(10) {
                case.condition(0)
            } else {
                Term::TRUE
            },
        }
    }

    fn apply(self, case: &mut Case, memory: Term) -> Term {
        let constant = case.constant(64, self.bytes.into());
        let length = self.length.unwrap_or(constant);
        let written = match self.source {
            Source::Store(value, tag) => case.store(memory, self.to, value, tag),
            Source::Fill(byte) => case.fill(memory, self.to, byte, length),
            Source::VastFill(byte, vast) => {
                // Through tag 0 it would reach the constant objects, which nothing writes.
                let is_confined = case.object_of_tag(self.to.tag).is_some();
                let length = if is_confined {
                    case.constant(64, vast)
                } else {
                    length
                };
                case.fill(memory, self.to, byte, length)
            }
            Source::Copy(from) => case.copy(memory, self.to, (memory, from), length),
            Source::Overlay(other) => case.overlay(memory, self.to, self.bytes.into(), other),
            Source::Replace(tag, other) => {
                case.verbatim(Kind::Replace, MEMORY, &[memory, tag, other])
            }
        };
        case.ite(self.guard, written, memory)
    }

    /// The write of these of its bytes.
    fn part(self, case: &mut Case, start: u32, bytes: u32) -> Write {
        let source = match self.source {
            Source::Store(value, tag) => {
                Source::Store(case.extract(value, 8 * start, 8 * bytes), tag)
            }
            Source::Copy(from) => Source::Copy(case.advance(from, start.into())),
            source => source,
        };
        Write {
            to: case.advance(self.to, start.into()),
            bytes,
            length: None,
            source,
            ..self
        }
    }

    /// A write of about the same bytes.
    fn variant(self, case: &mut Case, other: Term) -> Write {
        let source = match self.source {
            Source::Store(value, tag) => match case.dice.below(3) {
                0 => Source::Store(value, case.any_object()),
                1 => Source::Store(value, case.any_tag()),
                _ => Source::Store(case.variant(value), tag),
            },
            Source::Fill(byte) if self.bytes <= 8 => {
                let value = (1..self.bytes).fold(byte, |low, _| case.concat(byte, low));
                Source::Store(value, case.any_object())
            }
            Source::Fill(byte) | Source::VastFill(byte, _) => Source::Fill(case.variant(byte)),
            Source::Copy(from) => Source::Copy(case.advance(from, 1)),
            Source::Overlay(_) => Source::Copy(self.to),
            Source::Replace(..) => Source::Overlay(other),
        };
        Write { source, ..self }
    }
}

/// Changes the writes as a pass might, rightly or wrongly.
fn edit(case: &mut Case, writes: &mut Vec<Write>, anchors: &[Pointer], other: Term) {
    if writes.is_empty() {
        return;
    }
    let at = case.dice.below(writes.len());
    let write = writes[at];
    match case.dice.below(14) {
        0..3 => writes.swap(at, at.saturating_sub(1)),
        3 => _ = writes.remove(at),
        4 => writes.push(write),
        5 => writes.insert(at, Write::new(case, anchors, other)),
        6 | 7 => writes[at] = write.variant(case, other),
        8 => writes[at].to = case.near(anchors),
        9 => writes[at].to.tag = case.any_tag(),
        10 if write.guard != Term::TRUE => writes[at].guard = case.variant(write.guard),
        _ if write.bytes > 1 => {
            let split = case.dice.within(1..=write.bytes as usize - 1) as u32;
            let rest = write.bytes - split;
            let mut parts = [write.part(case, 0, split), write.part(case, split, rest)];
            match case.dice.below(8) {
                0 if rest > 1 => parts[1] = write.part(case, split, rest - 1),
                1 if rest > 1 => parts[1] = write.part(case, split + 1, rest - 1),
                2 => parts[1] = parts[1].variant(case, other),
                3 => parts[1].to = case.advance(parts[1].to, -1),
                4 => parts.reverse(),
                _ => {}
            }
            writes.splice(at..=at, parts);
        }
        _ => {}
    }
}

/// Two versions of a run of writes.
pub fn memories(case: &mut Case) {
    let anchors = case.anchors();
    let start = case.fresh(MEMORY);
    let others = [case.fresh(MEMORY), case.zeros(MEMORY), start];
    let other = case.dice.pick(&others);
    let count = case.dice.within(1..=4);
    let mut writes: Vec<Write> = (0..count)
        .map(|_| Write::new(case, &anchors, other))
        .collect();
    if case.dice.chance(30) {
        case.add_tight_facts();
    }
    let old = writes.iter().fold(start, |memory, write| {
        let written = write.apply(case, memory);
        case.rules.observe(written, Role::Write(memory));
        written
    });
    for _ in 0..case.dice.pick(&[1, 1, 2]) {
        edit(case, &mut writes, &anchors, other);
    }
    let new = writes.iter().fold(start, |memory, write| {
        let written = write.apply(case, memory);
        case.restate(written, Role::Write(memory));
        written
    });
    if old != new {
        let (old, new) = case.dice.pick(&[(old, new), (new, old)]);
        let ignores_slots = case.dice.chance(50);
        case.prove(Goal::Equal(old, new));
        case.prove(Goal::StandsFor {
            old,
            new,
            ignores_slots,
        });
    }
    for _ in case.rounds(3) {
        let from = case.near(&anchors);
        let bytes = case.dice.pick(&[1, 2, 4, 8]);
        let [a, b] = match case.dice.chance(25) {
            true => [old, new].map(|memory| case.load_tag(memory, from)),
            false => [old, new].map(|memory| case.load(memory, from, bytes)),
        };
        case.ask_if_equal(a, b);
        case.simplify(a);
        if bytes <= 2 && case.dice.chance(30) {
            case.lower(b);
        }
    }
}
