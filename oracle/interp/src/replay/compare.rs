//! Whether one trace refines another.
//!
//! Only the events that the old version reached count, each with the accesses that led up to it. What the old version
//! did after the last of them is on the way to undefined behaviour, or may be, and so allows anything.

use super::{End, Event, EventKind, Interval, Trace, VisibleObject};
use crate::UndefinedKind;
use std::fmt;
use vouch_ir::Loc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub kind: DifferenceKind,
    /// The position of the old event at which, or on the way to which, it shows.
    pub event: usize,
    pub old_loc: Loc,
    pub new_loc: Loc,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    Event {
        old: EventKind,
        new: EventKind,
    },
    Operand {
        index: usize,
        old: u64,
        new: u64,
    },
    Result {
        index: usize,
        old: u64,
        new: u64,
    },
    Memory {
        address: u64,
        old: u8,
        new: u8,
    },
    /// An object that the event may use is dead in the new version alone.
    DeadObject {
        address: u64,
    },
    /// The old version does not touch it, so it may be unmapped.
    NewRead {
        address: u64,
    },
    /// The old version does not write it, so it may be read-only, or another thread's.
    NewWrite {
        address: u64,
    },
    /// This includes a broken rule of the ABI.
    Undefined(UndefinedKind, String),
}

/// The first way in which `new` fails to refine `old`. Their inputs must be those of [`super::check`], unless the two
/// versions have the same slots in the same places.
pub fn compare(old: &Trace, new: &Trace) -> Option<Difference> {
    for (position, old_event) in old.events.iter().enumerate() {
        let found = |(kind, old_loc, new_loc)| Difference { kind, event: position, old_loc, new_loc };
        let Some(new_event) = new.events.get(position) else {
            return match &new.end {
                End::Undefined(kind, detail) => {
                    Some((DifferenceKind::Undefined(*kind, detail.clone()), old_event.loc, new.end_loc))
                }
                _ => new_access(old_event, &new.unfinished),
            }
            .map(found);
        };
        let at_event = operation(old_event, new_event).or_else(|| objects(old_event, new_event));
        let at_event = at_event.map(|kind| (kind, old_event.loc, new_event.loc));
        let difference = at_event.or_else(|| outside(old_event, new_event));
        if let Some(difference) = difference.or_else(|| new_access(old_event, &new_event.before)) {
            return Some(found(difference));
        }
        // If the event writes to other objects in each, the worlds are no longer the same.
        let address = |object: &VisibleObject| object.address;
        if !old_event.objects.iter().map(address).eq(new_event.objects.iter().map(address)) {
            break;
        }
    }
    None
}

type Located = (DifferenceKind, Loc, Loc);

fn operation(old: &Event, new: &Event) -> Option<DifferenceKind> {
    if old.kind != new.kind || old.operands.len() != new.operands.len() {
        return Some(DifferenceKind::Event { old: old.kind.clone(), new: new.kind.clone() });
    }
    let index = old.operands.iter().zip(&new.operands).position(|(old, new)| old != new)?;
    let (returns, old, new) = (old.kind == EventKind::Return, old.operands[index], new.operands[index]);
    Some(if returns { DifferenceKind::Result { index, old, new } } else { DifferenceKind::Operand { index, old, new } })
}

/// Foreign and global memory were equal after the event before, so only what was written since can differ.
fn outside(old: &Event, new: &Event) -> Option<Located> {
    let (old_writes, new_writes) = (&old.before.writes, &new.before.writes);
    old_writes.iter().chain(new_writes).find_map(|(&address, some_write)| {
        let [(old, old_loc), (new, new_loc)] = [old, new].map(|event| {
            let write = event.before.writes.get(&address);
            write.map_or((some_write.before, event.loc), |write| (write.after, write.loc))
        });
        (old != new).then_some((DifferenceKind::Memory { address, old, new }, old_loc, new_loc))
    })
}

fn objects(old: &Event, new: &Event) -> Option<DifferenceKind> {
    old.objects.iter().filter(|old| old.live).find_map(|old| {
        let new = &new.objects[new.objects.binary_search_by_key(&old.address, |new| new.address).ok()?];
        if !new.live {
            return Some(DifferenceKind::DeadObject { address: old.address });
        }
        // Other fills are other arbitrary bytes, so then only what both versions wrote can be compared.
        let (ours, theirs) = (&old.contents.bytes, &new.contents.bytes);
        let same_fill = old.contents.fill == new.contents.fill;
        let mut comparable = ours.keys().chain(theirs.keys()).copied().filter(|at| {
            at.wrapping_sub(old.address) < old.size.min(new.size)
                && (same_fill || ours.contains_key(at) && theirs.contains_key(at))
        });
        let address = comparable.find(|&at| old.byte(at) != new.byte(at))?;
        Some(DifferenceKind::Memory { address, old: old.byte(address), new: new.byte(address) })
    })
}

fn new_access(old: &Event, new: &Interval) -> Option<Located> {
    let Interval { reads, writes } = &old.before;
    let write = new.writes.iter().find(|(address, _)| !writes.contains_key(address));
    let write = write.map(|(&address, write)| (DifferenceKind::NewWrite { address }, old.loc, write.loc));
    let read = new.reads.iter().find(|(at, read)| read.foreign && !reads.contains_key(at) && !writes.contains_key(at));
    write.or(read.map(|(&address, read)| (DifferenceKind::NewRead { address }, old.loc, read.loc)))
}

impl fmt::Display for DifferenceKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use DifferenceKind::*;
        match self {
            Event { old, new } if old.to_string() == new.to_string() => write!(f, "{old} has changed its form"),
            Event { old, new } => write!(f, "{old} has become {new}"),
            Operand { index, old, new } => write!(f, "operand {index} of an event was {old:#x} and is now {new:#x}"),
            Result { index, old, new } => write!(f, "result {index} was {old:#x} and is now {new:#x}"),
            Memory { address, old, new } => write!(f, "the byte at {address:#x} was {old:#04x} and is now {new:#04x}"),
            DeadObject { address } => write!(f, "the object at {address:#x} is now dead while an event may use it"),
            NewRead { address } => write!(f, "only the new version reads {address:#x}, which may be unmapped"),
            NewWrite { address } => write!(f, "only the new version writes {address:#x}, which may be read-only"),
            Undefined(kind, detail) if detail.is_empty() => write!(f, "only the new version is undefined: {kind}"),
            Undefined(kind, detail) => write!(f, "only the new version is undefined: {kind} ({detail})"),
        }
    }
}
