//! Which slots are private.
//!
//! A slot is private if no pointer to it escapes in either version. If both name it only as the constant address of
//! plain loads and stores inside it, its bytes are variables: one for each piece between the ends of those accesses.
//! Otherwise it is a memory of its own. Any other slot is shared memory, which every event may read and write.

use super::{Cell, Confinement, NEW, OLD};
use crate::{Cause, Failure, TAG_BITS};
use vouch_ir::{EntityRef, Function, Inst, Op, Operand, Slot, Type};

/// Which slots are private.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Privacy {
    /// All that no pointer from outside can reach.
    Unreachable,
    /// Those of them that only one version names.
    OfOneVersion,
}

/// Where a slot's bytes are kept.
pub enum SlotModel {
    /// In cells of its own.
    Private(PrivateSlot),
    /// Unless the new version has markers for it, the slot is live throughout, and the old version's are ignored.
    Shared {
        /// In bytes.
        size: u64,
        /// Whether the new version has lifetime markers for it.
        is_marked: bool,
    },
}

/// A slot that no pointer from outside can reach.
pub struct PrivateSlot {
    /// Whether the slot is live, if the new version has markers for it.
    pub liveness: Option<Cell>,
    /// Whether each version has lifetime markers for it.
    pub marked: [bool; 2],
    /// Whether its pieces have companions, for the tags of pointers.
    pub has_tags: bool,
    /// In order of offset.
    pub pieces: Vec<Piece>,
    /// Whether its one piece is a memory.
    pub is_memory: bool,
}

/// Bytes of a private slot that are only ever accessed together.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The offset in the slot.
    pub start: u64,
    /// 0 for a memory.
    pub bytes: u32,
    /// The cell that holds them.
    pub cell: Cell,
    /// If not, the old version may take its arbitrary bytes to be zero.
    pub is_read_by_new: bool,
}

impl PrivateSlot {
    /// All its cells, with their widths.
    pub fn cells(&self) -> impl Iterator<Item = (Cell, u32)> {
        let of_piece = |piece: &Piece| {
            let tag = self.has_tags.then_some((piece.cell.companion(), TAG_BITS));
            [(piece.cell, 8 * piece.bytes)].into_iter().chain(tag)
        };
        let liveness = self.liveness.map(|cell| (cell, 1));
        liveness
            .into_iter()
            .chain(self.pieces.iter().flat_map(of_piece))
    }

    /// The pieces that an access covers.
    pub fn pieces_of(&self, start: u64, bytes: u32) -> &[Piece] {
        let rest = &self.pieces[self.pieces.partition_point(|piece| piece.start < start)..];
        &rest[..rest
            .iter()
            .take_while(|piece| piece.start < start + u64::from(bytes))
            .count()]
    }
}

/// A load or store at a constant offset in a slot.
#[derive(Clone, Copy)]
pub struct DirectAccess {
    /// The slot.
    pub slot: Slot,
    /// The offset.
    pub start: u64,
    /// The type in memory.
    pub ty: Type,
    /// Whether it is a store.
    pub writes: bool,
}

/// The access that a plain load or store makes inside a slot that it names.
pub fn direct_access(function: &Function, inst: &Inst) -> Option<DirectAccess> {
    let args = function.args(inst);
    let &Operand::Slot(slot, offset) = args.first().filter(|_| !inst.op.is_event())? else {
        return None;
    };
    let (ty, displacement, writes) = match inst.op {
        Op::Load(_) => (function.vars[function.results(inst)[0]].ty, 0, false),
        Op::Store(_) => (function.type_of(args[1])?, 0, true),
        Op::RvLoad { op, .. } => (op.ty(), args[1].as_signed()?, false),
        Op::RvStore { op, .. } => (op.ty(), args[1].as_signed()?, true),
        _ => return None,
    };
    let start = u64::try_from(offset.checked_add(displacement)?).ok()?;
    (start + u64::from(ty.bytes()) <= function.slots[slot].size).then_some(DirectAccess {
        slot,
        start,
        ty,
        writes,
    })
}

#[derive(Clone, Default)]
struct Usage {
    named: [bool; 2],
    marked: [bool; 2],
    /// It is named other than by a direct access or a marker.
    is_indirect: bool,
    holds_pointers: bool,
    /// The start and end of each access, and whether it is a load of the new version.
    accesses: Vec<(u64, u64, bool)>,
}

pub struct Slots {
    pub models: Vec<SlotModel>,
    pub confinements: [Confinement; 2],
    /// The first cell that they leave free.
    pub next_cell: Cell,
}

pub fn classify(
    functions: [&Function; 2],
    privacy: Option<Privacy>,
    has_tags: bool,
    mut next_cell: Cell,
) -> Result<Slots, Failure> {
    let mut usages =
        vec![Usage::default(); functions[OLD].slots.len().max(functions[NEW].slots.len())];
    if !usages.is_empty() {
        [OLD, NEW]
            .into_iter()
            .for_each(|side| record_usages(functions[side], side, &mut usages));
    }
    let may_be_confined =
        privacy.is_some() && has_tags && usages.iter().any(|usage| usage.is_indirect);
    let confinements = functions.map(|function| {
        if may_be_confined {
            Confinement::new(function)
        } else {
            Confinement::nothing()
        }
    });
    let mut models = Vec::with_capacity(usages.len());
    for (slot, usage) in (0..).map(Slot::new).zip(usages) {
        // The two versions share one address for the slot, which must suit both.
        if usage.named == [true; 2]
            && functions[NEW].slots[slot].align < functions[OLD].slots[slot].align
        {
            return Err(Failure::new(Cause::Mismatch, "a slot keeps its alignment"));
        }
        let is_confined = confinements
            .iter()
            .all(|confinement| confinement.confines(slot));
        let may_be_private = match privacy {
            Some(Privacy::Unreachable) => true,
            Some(Privacy::OfOneVersion) => usage.named != [true; 2],
            None => false,
        };
        models.push(if may_be_private && (!usage.is_indirect || is_confined) {
            SlotModel::Private(private_slot(usage, has_tags, &mut next_cell))
        } else {
            shared_slot(functions, slot, &usage)?
        });
    }
    Ok(Slots {
        models,
        confinements,
        next_cell,
    })
}

fn record_usages(function: &Function, side: usize, usages: &mut [Usage]) {
    for inst in function
        .insts()
        .filter(|inst| !matches!(inst.op, Op::Promise(_)))
    {
        for (position, &arg) in function.args(inst).iter().enumerate() {
            let Operand::Slot(slot, _) = arg else {
                continue;
            };
            let usage = &mut usages[slot.index()];
            usage.named[side] = true;
            if matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd) {
                usage.marked[side] = true;
            } else if let Some(access) = direct_access(function, inst).filter(|_| position == 0) {
                usage.holds_pointers |= access.ty == Type::Ptr;
                let end = access.start + u64::from(access.ty.bytes());
                let halves = (access.start..end).step_by(8);
                usage.accesses.extend(
                    halves.map(|start| (start, end.min(start + 8), side == NEW && !access.writes)),
                );
            } else {
                usage.is_indirect = true;
            }
        }
    }
}

fn shared_slot(functions: [&Function; 2], slot: Slot, usage: &Usage) -> Result<SlotModel, Failure> {
    let [old, new] = functions.map(|function| function.slots.get(slot));
    let size = match (old, new) {
        (Some(old), _) if !usage.named[NEW] => old.size,
        (Some(old), Some(new)) if old.size == new.size && old.align <= new.align => old.size,
        (None, _) if !usage.named[NEW] => 0,
        _ => {
            return Err(Failure::new(
                Cause::Mismatch,
                "a slot whose address is taken keeps its size and alignment",
            ));
        }
    };
    if usage.marked[NEW] && !usage.marked[OLD] {
        return Err(Failure::new(
            Cause::Mismatch,
            "a slot whose address is taken stays live for as long",
        ));
    }
    Ok(SlotModel::Shared {
        size,
        is_marked: usage.marked[NEW],
    })
}

fn private_slot(mut usage: Usage, has_tags: bool, next_cell: &mut Cell) -> PrivateSlot {
    let mut take_cell = || std::mem::replace(next_cell, Cell(next_cell.0 + 2));
    let liveness = usage.marked[NEW].then(&mut take_cell);
    let marked = usage.marked;
    if usage.is_indirect {
        let whole = Piece {
            start: 0,
            bytes: 0,
            cell: take_cell(),
            is_read_by_new: usage.named[NEW],
        };
        return PrivateSlot {
            liveness,
            marked,
            has_tags: false,
            pieces: vec![whole],
            is_memory: true,
        };
    }
    usage.accesses.sort_unstable();
    usage.accesses.dedup();
    let mut ends: Vec<u64> = usage
        .accesses
        .iter()
        .flat_map(|&(start, end, _)| [start, end])
        .collect();
    ends.sort_unstable();
    ends.dedup();
    // For the span after each end: whether any access covers it, and whether a load of the new version does.
    let mut coverage = vec![(false, false); ends.len()];
    for &(start, end, is_new_load) in &usage.accesses {
        for span in &mut coverage
            [ends.partition_point(|&at| at < start)..ends.partition_point(|&at| at < end)]
        {
            *span = (true, span.1 || is_new_load);
        }
    }
    let covered = ends.windows(2).zip(coverage).filter(|(_, span)| span.0);
    let pieces = covered.map(|(ends, (_, is_read_by_new))| Piece {
        start: ends[0],
        bytes: (ends[1] - ends[0]) as u32,
        cell: take_cell(),
        is_read_by_new,
    });
    PrivateSlot {
        liveness,
        marked,
        has_tags: has_tags && usage.holds_pointers,
        pieces: pieces.collect(),
        is_memory: false,
    }
}
