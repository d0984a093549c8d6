//! Marks the objects that may lag behind the source, because a pass has dropped or delayed a store.
//!
//! What a callee can see is right at every call, whatever the pass. A private slot may lag for good.

use super::Disturbance;
use crate::analysis::alias::Aliases;
use crate::analysis::points_to::MemoryObject;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::cfg::Cfg;
use vouch_ir::debug::{Bindings, LocalId, Point, PointData};
use vouch_ir::{Block, Function, Globals, InstId, Op, SecondaryMap, Slot};

/// The writes that a function made before a pass.
pub struct Writes {
    /// Each with the one block in which it may come to be missed, if there is one, and its object.
    list: Vec<(InstId, Option<Block>, Option<MemoryObject>)>,
    is_private: SecondaryMap<Slot, bool>,
}

impl Writes {
    pub fn before(
        function: &Function,
        globals: &Globals,
        disturbance: Disturbance,
    ) -> Option<Writes> {
        let may_drop = matches!(
            disturbance,
            Disturbance::DropsStores | Disturbance::DelaysStores
        );
        if !may_drop || !function.is_ssa {
            return None;
        }
        let aliases = Aliases::new(function, &Cfg::new(function), globals);
        let mut writes = Writes {
            list: Vec::new(),
            is_private: SecondaryMap::new(),
        };
        for slot in function.slots.keys() {
            writes.is_private[slot] = aliases.points_to.is_private(MemoryObject::Slot(slot));
        }
        for &block in &function.layout {
            let extent = (disturbance == Disturbance::DropsStores).then_some(block);
            for inst in &function.blocks[block].insts {
                writes.list.extend(
                    aliases
                        .written(function, inst)
                        .map(|location| (inst.id(), extent, location.object)),
                );
            }
        }
        Some(writes)
    }

    pub fn mark_stale(&self, function: &mut Function, bindings: &mut Bindings) {
        let left = FxHashSet::from_iter(function.insts().map(|inst| inst.id()));
        let missed = self.list.iter().filter(|write| !left.contains(&write.0));
        let mut missed = Vec::from_iter(missed.map(|&(_, extent, object)| (extent, object)));
        missed.dedup();
        let mut stale = FxHashMap::<Option<Block>, Vec<LocalId>>::default();
        for (extent, object) in missed {
            if let Some(MemoryObject::Global(symbol)) = object {
                bindings.stale_symbols.push(symbol);
            }
            for (id, local) in &mut bindings.locals {
                match (local.slot, object) {
                    (Some(slot), Some(MemoryObject::Slot(written)))
                        if slot == written && self.is_private[slot] =>
                    {
                        local.slot = None
                    }
                    (Some(slot), Some(MemoryObject::Slot(written))) if slot == written => {
                        stale.entry(extent).or_default().push(id)
                    }
                    (Some(slot), None) if !self.is_private[slot] => {
                        stale.entry(extent).or_default().push(id)
                    }
                    _ => {}
                }
            }
        }
        for &block in &function.layout {
            let Some(locals) = stale.get(&Some(block)).or(stale.get(&None)) else {
                continue;
            };
            let mut marked = FxHashMap::default();
            let insts = function.blocks[block].insts.iter_mut();
            for inst in insts.filter(|inst| {
                !matches!(inst.op, Op::Call(_)) && inst.loc.point != Point::default()
            }) {
                inst.loc.point = *marked.entry(inst.loc.point).or_insert_with(|| {
                    let old = bindings.points[inst.loc.point].clone();
                    let mut stale = [&old.stale, &locals[..]].concat();
                    stale.sort_unstable();
                    stale.dedup();
                    bindings.points.push(PointData {
                        stale: stale.into(),
                        ..old
                    })
                });
            }
        }
    }
}
