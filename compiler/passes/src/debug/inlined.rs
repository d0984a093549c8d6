//! Gives a body that has been inlined a place in its caller's bindings.

use rustc_hash::FxHashMap;
use std::sync::Arc;
use vouch_ir::debug::{Bindings, Instance, InstanceId, Local, LocalId, Piece, Point, PointData};
use vouch_ir::{Block, EntityRef, Function, Loc, Operand};

/// The instructions of `blocks` still have the points of `callee`, which was called at `call`. `rename`
/// gives the caller's operand for one of the callee's, if its code has one.
pub fn adopt(
    caller: &mut Function,
    blocks: &[Block],
    callee: &Function,
    call: Loc,
    rename: impl Fn(Operand) -> Option<Operand>,
) {
    let (Some(outer), Some(inner)) = (&mut caller.bindings, &callee.bindings) else {
        return;
    };
    let outer: &mut Bindings = Arc::make_mut(outer);
    let site = outer.points[call.point].clone();
    let first_instance = outer.instances.len();
    let first_local = outer.locals.len();
    let instance = |id: InstanceId| InstanceId::new(first_instance + id.index());
    let local = |id: LocalId| LocalId::new(first_local + id.index());
    for data in inner.instances.values() {
        let own = data
            .call
            .map(|(caller, scope, loc)| (instance(caller), scope, loc));
        outer.instances.push(Instance {
            call: own.or(Some((site.instance, site.scope, call))),
            ..*data
        });
    }
    for data in inner.locals.values() {
        let slot = match data.slot.and_then(|slot| rename(Operand::Slot(slot, 0))) {
            Some(Operand::Slot(slot, _)) => Some(slot),
            _ => None,
        };
        outer.locals.push(Local {
            instance: instance(data.instance),
            slot,
            ..*data
        });
    }
    outer.parents.extend(&inner.parents);
    outer.stale_symbols.extend(&inner.stale_symbols);
    outer.stale_symbols.sort_unstable();
    outer.stale_symbols.dedup();
    let mut adopted = FxHashMap::default();
    for &block in blocks {
        for inst in &mut caller.blocks[block].insts {
            let point = inst.loc.point;
            inst.loc.point = *adopted.entry(point).or_insert_with(|| {
                let old = &inner.points[point];
                let own = old.values.iter().filter_map(|&(piece, value)| {
                    let piece = Piece {
                        local: local(piece.local),
                        ..piece
                    };
                    Some((piece, rename(inner.replacements(value).last()?)?))
                });
                // At the callee's opening, its parameters are yet to be stored.
                let is_displaced =
                    old.is_displaced || site.is_displaced || point == Point::default();
                outer.points.push(PointData {
                    instance: instance(old.instance),
                    scope: old.scope,
                    values: site
                        .values
                        .iter()
                        .copied()
                        .chain(own)
                        .filter(|_| !is_displaced)
                        .collect(),
                    stale: site
                        .stale
                        .iter()
                        .copied()
                        .chain(old.stale.iter().copied().map(local))
                        .collect(),
                    is_displaced,
                })
            });
        }
    }
}
