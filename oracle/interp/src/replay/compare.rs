//! Decides whether the new version's trace refines the old one's.
//!
//! The traces are compared event by event: the operation and its operands, the leaked objects, and
//! the accesses to outside memory since the event before. Only the events that the old version
//! reached count. If it stopped without returning, what it did after its last event is or may be on
//! the way to undefined behaviour, and so allows anything.
//!
//! The old version comes as several runs, its *variations*, which differ only in its arbitrary
//! bits. A byte on which they disagree may be anything in the new version. Once they take different
//! paths, nothing more is compared.

use super::{Accesses, Difference, DifferenceKind, End, Event, EventKind, Trace, VisibleObject};
use std::collections::BTreeSet;
use vouch_ir::{FloatEnvironment, Loc};

/// The first way in which `new` fails to refine `old`, whose other choices of arbitrary bits give
/// `variations`. Their inputs must be those of [`super::check`], unless the two versions have the
/// same slots in the same places.
pub(super) fn compare(old: &Trace, variations: &[Trace], new: &Trace) -> Option<Difference> {
    let padding = &old.padding | &new.padding;
    for (position, old_event) in old.events.iter().enumerate() {
        let is_alike = |other: &&Event| {
            other.kind == old_event.kind
                && other.path_length == old_event.path_length
                && other
                    .before
                    .writes
                    .keys()
                    .eq(old_event.before.writes.keys())
                && other.before.reads.keys().eq(old_event.before.reads.keys())
        };
        let others = variations
            .iter()
            .map(|trace| trace.events.get(position).filter(is_alike));
        let expected = ExpectedEvent {
            event: old_event,
            others: others.collect::<Option<_>>()?,
            padding: &padding,
        };
        let found = |(kind, old_loc, new_loc)| Difference {
            kind,
            event: position,
            old_loc,
            new_loc,
        };
        let Some(new_event) = new.events.get(position) else {
            return match &new.end {
                End::Undefined(kind, detail) => Some((
                    DifferenceKind::Undefined(*kind, detail.clone()),
                    old_event.loc,
                    new.end_loc,
                )),
                _ => expected.new_access(&new.unfinished),
            }
            .map(found);
        };
        let at_event = expected
            .operation(new_event)
            .or_else(|| expected.objects(new_event));
        let at_event = at_event.map(|kind| (kind, old_event.loc, new_event.loc));
        let difference = at_event.or_else(|| expected.outside(new_event));
        if let Some(difference) = difference.or_else(|| expected.new_access(&new_event.before)) {
            return Some(found(difference));
        }
        // The event may write to the objects that it sees. If those differ, so may all that
        // follows.
        let address = |object: &VisibleObject| object.address;
        if !old_event
            .objects
            .iter()
            .map(address)
            .eq(new_event.objects.iter().map(address))
        {
            break;
        }
    }
    None
}

/// Compares the floating-point flags of two runs of generic code that both return. A pass may drop
/// or merge operations, so only the sets of flags of whole runs can be compared.
pub(super) fn compare_flags(
    old: &Trace,
    variations: &[Trace],
    new: &Trace,
    environment: FloatEnvironment,
) -> Option<Difference> {
    let returns = |trace: &Trace| {
        matches!(trace.end, End::Returned(_)) && trace.events.len() == old.events.len()
    };
    let variations_agree = variations
        .iter()
        .all(|other| other.flags.keys().eq(old.flags.keys()));
    if environment == FloatEnvironment::Ignored
        || !returns(old)
        || !returns(new)
        || !variations_agree
    {
        return None;
    }
    let only_in = |ours: &Trace, theirs: &Trace| {
        ours.flags
            .iter()
            .find(|(flag, _)| !theirs.flags.contains_key(flag))
            .map(|(&flag, &loc)| (flag, loc))
    };
    let gained =
        only_in(new, old).map(|(flag, loc)| (DifferenceKind::NewFlag(flag), old.end_loc, loc));
    let lost =
        only_in(old, new).map(|(flag, loc)| (DifferenceKind::LostFlag(flag), loc, new.end_loc));
    let (kind, old_loc, new_loc) =
        gained.or(lost.filter(|_| environment == FloatEnvironment::Accessed))?;
    Some(Difference {
        kind,
        event: old.events.len() - 1,
        old_loc,
        new_loc,
    })
}

type Located = (DifferenceKind, Loc, Loc);

/// One event of the old version, in each of its runs.
struct ExpectedEvent<'a> {
    event: &'a Event,
    others: Vec<&'a Event>,
    padding: &'a BTreeSet<u64>,
}

impl ExpectedEvent<'_> {
    /// Whether `new` has a byte unlike one that every run gives.
    fn rules_out(&self, value_in: impl Fn(&Event) -> Option<u64>, new: u64) -> bool {
        let Some(old) = value_in(self.event) else {
            return false;
        };
        let varying = self.others.iter().fold(0, |bits, other| {
            bits | value_in(other).map_or(u64::MAX, |it| it ^ old)
        });
        varying
            .to_le_bytes()
            .into_iter()
            .zip((old ^ new).to_le_bytes())
            .any(|(varies, differs)| varies == 0 && differs != 0)
    }

    fn operation(&self, new: &Event) -> Option<DifferenceKind> {
        let old = self.event;
        if old.kind != new.kind || old.operands.len() != new.operands.len() {
            return Some(DifferenceKind::Event {
                old: old.kind.clone(),
                new: new.kind.clone(),
            });
        }
        let differs = |&index: &usize| {
            self.rules_out(
                |event| event.operands.get(index).copied(),
                new.operands[index],
            )
        };
        let index = (0..old.operands.len()).find(differs)?;
        let returns = old.kind == EventKind::Return;
        let old = old.operands[index];
        let new = new.operands[index];
        Some(if returns {
            DifferenceKind::Result { index, old, new }
        } else {
            DifferenceKind::Operand { index, old, new }
        })
    }

    /// Foreign and global memory were equal after the event before, so only what was written since
    /// can differ.
    fn outside(&self, new: &Event) -> Option<Located> {
        let writes = self.event.before.writes.iter().chain(&new.before.writes);
        writes
            .filter(|(address, _)| !self.padding.contains(address))
            .find_map(|(&address, some_write)| {
                let byte_in = |event: &Event| {
                    let write = event.before.writes.get(&address);
                    write.map_or((some_write.before, event.loc), |write| {
                        (write.after, write.loc)
                    })
                };
                let [(old, old_loc), (new, new_loc)] = [self.event, new].map(byte_in);
                let differs = self.rules_out(|event| Some(byte_in(event).0.into()), new.into());
                differs.then_some((
                    DifferenceKind::Memory { address, old, new },
                    old_loc,
                    new_loc,
                ))
            })
    }

    fn objects(&self, new: &Event) -> Option<DifferenceKind> {
        fn at(event: &Event, address: u64) -> Option<&VisibleObject> {
            Some(
                &event.objects[event
                    .objects
                    .binary_search_by_key(&address, |object| object.address)
                    .ok()?],
            )
        }
        self.event
            .objects
            .iter()
            .filter(|old| old.live)
            .find_map(|old| {
                let new = at(new, old.address)?;
                if !new.live {
                    return Some(DifferenceKind::DeadObject {
                        address: old.address,
                    });
                }
                // Other fills are other arbitrary bytes, so then only what both versions wrote can
                // be compared.
                let ours = &old.contents.bytes;
                let theirs = &new.contents.bytes;
                let same_fill = old.contents.fill == new.contents.fill;
                let mut comparable = ours.keys().chain(theirs.keys()).copied().filter(|at| {
                    at.wrapping_sub(old.address) < old.size.min(new.size)
                        && (same_fill || ours.contains_key(at) && theirs.contains_key(at))
                        && !self.padding.contains(at)
                });
                let differs = |&byte: &u64| {
                    self.rules_out(
                        |event| Some(at(event, old.address)?.byte(byte).into()),
                        new.byte(byte).into(),
                    )
                };
                let address = comparable.find(differs)?;
                Some(DifferenceKind::Memory {
                    address,
                    old: old.byte(address),
                    new: new.byte(address),
                })
            })
    }

    fn new_access(&self, new: &Accesses) -> Option<Located> {
        let Accesses { reads, writes } = &self.event.before;
        let is_new =
            |address: &u64| !writes.contains_key(address) && !self.padding.contains(address);
        let write = new.writes.iter().find(|(address, _)| is_new(address));
        let write = write.map(|(&address, write)| {
            (
                DifferenceKind::NewWrite { address },
                self.event.loc,
                write.loc,
            )
        });
        let read = new
            .reads
            .iter()
            .find(|(at, read)| read.foreign && !reads.contains_key(at) && is_new(at));
        write.or(read.map(|(&address, read)| {
            (
                DifferenceKind::NewRead { address },
                self.event.loc,
                read.loc,
            )
        }))
    }
}
