//! Calls that return twice, as `setjmp` does.
//!
//! The second return brings back the callee-saved registers, but a spill word has what was last written to it. Even a
//! word with one store is written again if that store is in a loop, so such a value has first claim on those registers.

use super::position::{CLOBBER, Positions, STEP, Span};
use super::{Hint, Mention, Webs};
use crate::flow::Flow;
use vouch_ir::Function;

/// The weight of the claim, beside that of the value's definition.
const CLAIM: f32 = 1e6;

/// Says whether the function has any such call.
pub fn keep_in_registers(function: &Function, flow: &Flow, positions: &Positions, webs: &mut Webs) -> bool {
    let mut calls = Vec::new();
    for &block in flow.order() {
        for (inst, index) in function.blocks[block].insts[function.phis(block).len()..].iter().zip(1..) {
            if crate::returns_twice(function, inst) {
                calls.push(positions.extent(block).start + index * STEP);
            }
        }
    }
    if calls.is_empty() {
        return false;
    }
    for web in webs.webs.values_mut() {
        let Some(definition) = web.mentions.iter().find(|mention| mention.defines) else { continue };
        let home = positions.block_at(definition.pos);
        let crossed = || {
            let first_in = |span: &Span| {
                let next = calls.get(calls.partition_point(|&call| call + CLOBBER < span.start));
                next.copied().filter(|&call| call + CLOBBER < span.end)
            };
            web.spans.iter().find_map(first_in)
        };
        if let Some(pos) = flow.loop_of(home).and_then(|_| crossed()) {
            let weight = CLAIM * flow.frequency(home);
            let index = web.mentions.partition_point(|mention| mention.pos < pos);
            web.mentions
                .insert(index, Mention { pos, weight, defines: false, needs_register: false, hint: Hint::None });
        }
    }
    true
}
