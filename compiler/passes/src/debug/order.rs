//! Marks the instructions that no longer run where the source has them.

use super::Disturbance;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::debug::{Bindings, Point, PointData};
use vouch_ir::{Block, EntityRef, Function, InstId, Loc};

/// Where the instructions were before a pass.
pub struct Places {
    locations: FxHashSet<(Block, Loc)>,
    /// Each one's index in its block.
    indices: FxHashMap<InstId, usize>,
    /// The blocks from this number on are parts of the old ones, and so are in order.
    first_part: usize,
}

impl Places {
    pub fn before(function: &Function, disturbance: Disturbance) -> Option<Places> {
        let first_part = match disturbance {
            Disturbance::None | Disturbance::DropsStores => return None,
            Disturbance::Hoists => function.blocks.len(),
            Disturbance::Moves | Disturbance::DelaysStores => usize::MAX,
        };
        let mut places = Places {
            locations: FxHashSet::default(),
            indices: FxHashMap::default(),
            first_part,
        };
        for &block in &function.layout {
            for (index, inst) in function.blocks[block].insts.iter().enumerate() {
                places.locations.insert((block, inst.loc));
                places.indices.insert(inst.id(), index);
            }
        }
        Some(places)
    }
}

/// `merged` are the instructions that have come to serve two places.
pub fn mark_displaced(
    function: &mut Function,
    bindings: &mut Bindings,
    places: Option<Places>,
    merged: &[InstId],
) {
    if places.is_none() && merged.is_empty() {
        return;
    }
    let merged = FxHashSet::from_iter(merged);
    let mut displaced = FxHashMap::default();
    for &block in &function.layout {
        let places = places
            .as_ref()
            .filter(|places| block.index() < places.first_part);
        // An instruction is late if one that used to follow it has already run.
        let mut furthest = 0;
        for inst in &mut function.blocks[block].insts {
            let has_moved = places.is_some_and(|places| {
                if !places.locations.contains(&(block, inst.loc)) {
                    return true;
                }
                let index = places.indices.get(&inst.id()).copied().unwrap_or(furthest);
                furthest = furthest.max(index);
                index < furthest
            });
            if (has_moved || merged.contains(&inst.id())) && inst.loc.point != Point::default() {
                let PointData {
                    instance, scope, ..
                } = bindings.points[inst.loc.point];
                let data = PointData {
                    is_displaced: true,
                    ..PointData::new(instance, scope)
                };
                inst.loc.point = *displaced
                    .entry((instance, scope))
                    .or_insert_with(|| bindings.points.push(data));
            }
        }
    }
}
