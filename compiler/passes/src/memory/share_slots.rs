//! `share-slots`: stack colouring. It gives one place in the frame to slots that are never live
//! together.
//!
//! A forward dataflow analysis finds the slots that may be live at each point, by their lifetime
//! markers. Two slots interfere if one starts while the other may be live. A greedy colouring of
//! that graph, from the largest slot down, makes the groups. Each group becomes its first slot, and
//! loses its markers. The witness lists the groups, and the validator checks them.

use crate::ssa::edit;
use fixedbitset::FixedBitSet;
use std::cmp::Reverse;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    Block, Context, EntityRef, Function, Op, Operand, SecondaryMap, Slot, Transfer, Witness,
};

/// Interference takes a bit for each pair, so only the largest slots are candidates.
const MAX_CANDIDATES: usize = 4096;

/// Runs `share-slots`. It needs the lifetime markers, which `isel` removes.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    let candidates = candidates(function);
    // A second return comes by an edge that is not in the graph.
    if candidates.len() < 2 || function.has_second_returns() {
        return Witness::default();
    }
    let overlays = colour(&candidates, &interference(function, &candidates));
    let mut hosts = SecondaryMap::<Slot, Option<Slot>>::new();
    for group in &overlays {
        let host = group[0];
        for &slot in &group[1..] {
            function.pool.record(Transfer::Overlaid { slot, host });
        }
        for &slot in group {
            hosts[slot] = Some(host);
            let guest = function.slots[slot];
            function.slots[slot].pinned = false;
            let shared = &mut function.slots[host];
            shared.align = shared.align.max(guest.align);
            shared.kind = shared.kind.max(guest.kind);
            shared.pinned |= guest.pinned;
        }
    }
    edit::retain_insts(function, |pool, _, inst| {
        let mut is_shared = false;
        for arg in pool.args_mut(inst) {
            if let Operand::Slot(slot, _) = arg
                && let Some(host) = hosts[*slot]
            {
                *slot = host;
                is_shared = true;
            }
        }
        !(is_shared && edit::is_lifetime_marker(inst))
    });
    Witness {
        overlays,
        ..Witness::default()
    }
}

/// The slots that have markers and take space, the largest first.
fn candidates(function: &Function) -> Vec<Slot> {
    if function.slots.len() < 2 {
        return Vec::new();
    }
    let mut is_marked = FixedBitSet::with_capacity(function.slots.len());
    let mut is_used = is_marked.clone();
    for inst in function.insts() {
        for arg in function.args(inst) {
            if let Operand::Slot(slot, _) = arg {
                if edit::is_lifetime_marker(inst) {
                    is_marked.insert(slot.index());
                } else {
                    is_used.insert(slot.index());
                }
            }
        }
    }
    let mut slots: Vec<Slot> = is_marked.intersection(&is_used).map(Slot::new).collect();
    slots.sort_by_key(|&slot| Reverse(function.slots[slot].size));
    slots.truncate(MAX_CANDIDATES);
    slots
}

/// For each candidate, by position, those that may be live when it starts.
fn interference(function: &Function, candidates: &[Slot]) -> Vec<FixedBitSet> {
    let mut positions = SecondaryMap::<Slot, Option<usize>>::new();
    for (position, &slot) in candidates.iter().enumerate() {
        positions[slot] = Some(position);
    }
    let cfg = Cfg::new(function);
    let nothing = FixedBitSet::with_capacity(candidates.len());
    let mut live_at_start = vec![nothing.clone(); candidates.len()];
    let mut live_in = SecondaryMap::<Block, FixedBitSet>::with_default(nothing);
    let mut is_stale = SecondaryMap::<Block, bool>::with_default(true);
    while cfg.reverse_postorder().iter().any(|&block| is_stale[block]) {
        for &block in cfg.reverse_postorder() {
            if !std::mem::take(&mut is_stale[block]) {
                continue;
            }
            let mut live = live_in[block].clone();
            for inst in function.blocks[block]
                .insts
                .iter()
                .filter(|inst| edit::is_lifetime_marker(inst))
            {
                let &[Operand::Slot(slot, _)] = function.args(inst) else {
                    continue;
                };
                let Some(position) = positions[slot] else {
                    continue;
                };
                live.set(position, inst.op == Op::LifetimeStart);
                if inst.op == Op::LifetimeStart {
                    live_at_start[position].union_with(&live);
                }
            }
            for &successor in cfg.successors(block) {
                is_stale[successor] |= !live.is_subset(&live_in[successor]);
                live_in[successor].union_with(&live);
            }
        }
    }
    live_at_start
}

/// The groups of more than one slot.
fn colour(candidates: &[Slot], live_at_start: &[FixedBitSet]) -> Vec<Vec<Slot>> {
    struct Group {
        members: FixedBitSet,
        live_at_some_start: FixedBitSet,
    }
    let mut groups: Vec<Group> = Vec::new();
    for (position, live) in live_at_start.iter().enumerate() {
        let admits = |group: &Group| {
            !group.live_at_some_start.contains(position) && group.members.is_disjoint(live)
        };
        let index = groups.iter().position(admits).unwrap_or_else(|| {
            let members = FixedBitSet::with_capacity(candidates.len());
            groups.push(Group {
                live_at_some_start: members.clone(),
                members,
            });
            groups.len() - 1
        });
        groups[index].members.insert(position);
        groups[index].live_at_some_start.union_with(live);
    }
    let slots = |group: &Group| {
        group
            .members
            .ones()
            .map(|position| candidates[position])
            .collect::<Vec<Slot>>()
    };
    groups
        .iter()
        .map(slots)
        .filter(|group| group.len() > 1)
        .collect()
}
