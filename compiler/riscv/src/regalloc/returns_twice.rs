//! Keeps values safe across calls that return twice, as `setjmp` does.
//!
//! The second return restores the callee-saved registers, but a spill word holds what was last
//! written to it. Even a word with one store is written again if that store can run after such a
//! call: by way of a loop, or of a second return from an earlier call. So a value that is defined
//! there, and that outlives such a call, gets a callee-saved register before any other value does.

use super::position::{CLOBBER, Pos, Positions, STEP, Segment};
use super::{Occurrence, Webs};
use vouch_ir::{Block, Function, SecondaryMap};
use vouch_passes::analysis::WeightedCfg;

/// The weight that gives such a value priority, as a multiple of its definition's frequency.
const PRIORITY: f32 = 1e6;

/// Gives those values their priority. Returns whether the function has any such call.
pub fn keep_in_registers(
    function: &Function,
    cfg: &WeightedCfg,
    positions: &Positions,
    webs: &mut Webs,
) -> bool {
    let mut calls = Vec::new();
    for &block in cfg.order() {
        for (inst, index) in function.blocks[block].insts[function.phis(block).len()..]
            .iter()
            .zip(1..)
        {
            if function.returns_twice(inst) {
                calls.push(positions.extent(block).start + index * STEP);
            }
        }
    }
    if calls.is_empty() {
        return false;
    }
    let repeats_from = repeated_code(function, positions, &calls);
    for web in webs.webs.values_mut() {
        let Some(definition) = web.occurrences.iter().find(|occurrence| occurrence.defines) else {
            continue;
        };
        let home = positions.block_at(definition.pos);
        let first_in = |segment: &Segment| {
            let next = calls.get(calls.partition_point(|&call| call + CLOBBER < segment.start));
            next.copied().filter(|&call| call + CLOBBER < segment.end)
        };
        // A constant is rematerialised, and has no word.
        if web.remat.is_none()
            && definition.pos >= repeats_from[home]
            && let Some(pos) = web.segments.iter().find_map(first_in)
        {
            let weight = PRIORITY * cfg.frequency(home).max(1.0);
            web.needs_saved_register = true;
            let index = web
                .occurrences
                .partition_point(|occurrence| occurrence.pos < pos);
            web.occurrences
                .insert(index, Occurrence::artificial_read(pos, weight));
        }
    }
    true
}

/// For each block, the position from which its code follows one of the calls.
fn repeated_code(
    function: &Function,
    positions: &Positions,
    calls: &[Pos],
) -> SecondaryMap<Block, Pos> {
    let mut repeats_from = SecondaryMap::with_default(Pos::MAX);
    let mut pending = Vec::new();
    for &call in calls.iter().rev() {
        repeats_from[positions.block_at(call)] = call;
        pending.extend(function.successors(positions.block_at(call)));
    }
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut repeats_from[block], 0) != 0 {
            pending.extend(function.successors(block));
        }
    }
    repeats_from
}
