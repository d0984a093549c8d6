//! Gives slots that are never live together one place.
//!
//! A function leaves the addresses of its slots open, and nothing may access a slot that is dead. So where lifetimes are
//! disjoint, one run of it is the run in which those slots have the same address. Each lifetime then starts with the
//! bytes that the last left behind, which is one choice of the arbitrary bytes that it is owed.

use std::collections::BTreeSet;
use vouch_ir::{
    Block, Function, Globals, Inst, Op, Operand, SecondaryMap, Slot, SlotKind, Stage, verify,
};

/// `function` with each group in the place of its first slot, if there are any and all are safe.
pub fn with_overlays(
    globals: &Globals,
    function: &Function,
    groups: &[Vec<Slot>],
) -> Option<Function> {
    if groups.is_empty() || verify::function(function, globals).is_err() {
        return None;
    }
    let mut hosts: SecondaryMap<Slot, Option<Slot>> = SecondaryMap::new();
    let mut overlaid = function.clone();
    for group in groups {
        let &host = group.first()?;
        for &slot in group {
            let data = *function.slots.get(slot)?;
            if hosts[slot].replace(host).is_some() || data.kind == SlotKind::Canary {
                return None;
            }
            let shared = &mut overlaid.slots[host];
            shared.size = shared.size.max(data.size);
            shared.align = shared.align.max(data.align);
            shared.kind = shared.kind.max(data.kind);
        }
    }
    // A second return would bring back a state with other slots live.
    if function.stage != Stage::Generic
        || function.has_second_returns()
        || !are_disjoint(function, &hosts)
    {
        return None;
    }
    for &block in &function.layout {
        overlaid.blocks[block]
            .insts
            .retain(|inst| marked_slot(function, inst).is_none_or(|slot| hosts[slot].is_none()));
    }
    for inst in function.insts() {
        for (arg, &original) in overlaid
            .pool
            .args_mut(inst)
            .iter_mut()
            .zip(function.args(inst))
        {
            if let Operand::Slot(slot, offset) = original {
                *arg = Operand::Slot(hosts[slot].unwrap_or(slot), offset);
            }
        }
    }
    Some(overlaid)
}

fn marked_slot(function: &Function, inst: &Inst) -> Option<Slot> {
    match (inst.op, function.args(inst)) {
        (Op::LifetimeStart | Op::LifetimeEnd, &[Operand::Slot(slot, _)]) => Some(slot),
        _ => None,
    }
}

/// Whether every slot with a host is dead at entry, and no path starts one while another with that host is live.
fn are_disjoint(function: &Function, hosts: &SecondaryMap<Slot, Option<Slot>>) -> bool {
    let marked: BTreeSet<Slot> = function
        .insts()
        .filter_map(|inst| marked_slot(function, inst))
        .collect();
    if hosts
        .iter()
        .any(|(slot, host)| host.is_some() && !marked.contains(&slot))
    {
        return false;
    }
    // What may be live as each block starts: a host, and its guest.
    let mut entries: SecondaryMap<Block, Option<BTreeSet<(Slot, Slot)>>> = SecondaryMap::new();
    entries[function.entry()] = Some(BTreeSet::new());
    let mut pending = BTreeSet::from([function.entry()]);
    while let Some(block) = pending.pop_first() {
        let mut live = entries[block].clone().unwrap_or_default();
        for inst in &function.blocks[block].insts {
            let Some((host, slot)) =
                marked_slot(function, inst).and_then(|slot| Some((hosts[slot]?, slot)))
            else {
                continue;
            };
            live.remove(&(host, slot));
            if inst.op == Op::LifetimeStart {
                if live
                    .range((host, Slot::from_u32(0))..)
                    .next()
                    .is_some_and(|other| other.0 == host)
                {
                    return false;
                }
                live.insert((host, slot));
            }
        }
        for successor in function.successors(block) {
            if entries[successor]
                .as_ref()
                .is_none_or(|known| !live.is_subset(known))
            {
                entries[successor].get_or_insert_default().extend(&live);
                pending.insert(successor);
            }
        }
    }
    true
}
