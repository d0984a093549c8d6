//! Pairs the stack slots of two versions, and gives each pair an address.

use crate::replay::layout::{self, AddressAllocator, SlotUsage};
use crate::replay::{Input, SlotInput};
use std::collections::{BTreeMap, BTreeSet};
use vouch_ir::text::Labels;
use vouch_ir::{Function, Slot};

/// The new slot that stands for each old one.
type Partners = BTreeMap<Slot, Slot>;

/// Pairs the two, and their former partners with each other.
pub(super) fn pair_anew(partners: &mut Partners, ours: Slot, theirs: Slot) {
    let rival = partners
        .iter()
        .find(|&(_, &partner)| partner == theirs)
        .map(|(&rival, _)| rival);
    let former = partners.insert(ours, theirs);
    if let Some(rival) = rival {
        partners.remove(&rival);
        partners.extend(former.map(|former| (rival, former)));
    }
}

/// Pairs slots by their labels, which passes keep. Any that are left, as in a function that someone
/// rewrote, pair by size and order.
pub(super) fn pair_by_label(old: &Function, new: &Function) -> Partners {
    let old_labels = Labels::new(old);
    let new_labels = Labels::new(new);
    let mut by_label: BTreeMap<_, _> = layout::slots(new)
        .into_keys()
        .map(|slot| (new_labels.slot(slot), slot))
        .collect();
    let mut partners = Partners::new();
    let mut single = Vec::new();
    for slot in layout::slots(old).into_keys() {
        match by_label.remove(&old_labels.slot(slot)) {
            Some(partner) => drop(partners.insert(slot, partner)),
            None => single.push(slot),
        }
    }
    let mut by_size: BTreeSet<_> = by_label
        .into_values()
        .map(|slot| (new.slots[slot].size, slot))
        .collect();
    for slot in single {
        let size = old.slots[slot].size;
        if let Some(&entry) = by_size
            .range((size, Slot::from_u32(0))..)
            .next()
            .filter(|entry| entry.0 == size)
        {
            by_size.remove(&entry);
            partners.insert(slot, entry.1);
        }
    }
    partners
}

type SlotInputs = BTreeMap<Slot, SlotInput>;

/// The old and the new version's slots, where each pair has one address and starts with the same
/// bytes.
pub(super) fn slot_inputs(
    old: &Function,
    new: &Function,
    partners: &Partners,
    input: &Input,
) -> (SlotInputs, SlotInputs) {
    let new_slots = layout::slots(new);
    let mut old_slots: Vec<(Slot, SlotUsage)> = layout::slots(old).into_iter().collect();
    // Where a wrong frame lets slots overlap, one keeps a place of its own. Let that be one whose
    // address is not seen.
    old_slots.sort_by_key(|(_, usage)| !usage.escapes);
    let mut space = AddressAllocator::for_slots(input.entry_sp());
    let mut ours = SlotInputs::new();
    let mut theirs = SlotInputs::new();
    for (slot, usage) in old_slots {
        let partner = partners
            .get(&slot)
            .map(|&partner| (partner, new_slots[&partner]));
        let data = old.slots[slot];
        let offset = usage.offset.or(partner.and_then(|(_, usage)| usage.offset));
        let framed = offset.map(|offset| input.entry_sp().wrapping_add_signed(offset));
        let size = partner
            .map_or(0, |(partner, _)| new.slots[partner].size)
            .max(data.size);
        let wanted = framed.or(input.slots.get(&slot).and_then(|given| given.address));
        let fits =
            |&at: &u64| at.is_multiple_of(data.align.into()) && space.conflict(at, size).is_none();
        let address = wanted.filter(fits).unwrap_or_else(|| space.find(size));
        space.take(address, size);
        let private = !usage.escapes || partner.is_none_or(|(_, usage)| !usage.escapes);
        let shared = SlotInput {
            address: Some(address),
            private,
            ..SlotInput::default()
        };
        let keeps_bytes = partner.is_some_and(|(_, usage)| !usage.has_markers);
        ours.insert(
            slot,
            SlotInput {
                zeroed: partner.is_none(),
                keeps_bytes,
                ..shared
            },
        );
        theirs.extend(partner.map(|(partner, _)| (partner, shared)));
    }
    for slot in new_slots.into_keys() {
        let alone = || SlotInput {
            address: Some(space.find(new.slots[slot].size)),
            private: true,
            ..Default::default()
        };
        theirs.entry(slot).or_insert_with(alone);
    }
    (ours, theirs)
}
