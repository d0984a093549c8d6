//! Shrink-wrapping: the part of a function that needs a frame, so that a quick way out of it pays for none.
//!
//! The part opens with a block that is in no cycle and that dominates every need. What can be reached both through
//! that block and around it, usually just the return, must be short, since `frame` copies it.

use crate::flow::Flow;
use vouch_ir::{Block, Function, SecondaryMap};

/// How many instructions may be copied.
const MAX_SHARED: usize = 24;
/// How many dominators are tried, from the deepest up.
const MAX_TRIES: usize = 6;
/// It is worth while only if at most this share of calls needs the frame.
const MAX_FREQUENCY: f32 = 0.9;

pub struct Region {
    pub start: Block,
    /// All that can be reached from the start.
    pub blocks: SecondaryMap<Block, bool>,
    /// Those that can also be reached without it.
    pub shared: Vec<Block>,
}

impl Region {
    /// None if it would be the whole function, or nothing.
    pub fn around(function: &Function, flow: &Flow, needs_frame: impl Fn(Block) -> bool) -> Option<Region> {
        let deepest = flow.common_dominator(flow.order().iter().copied().filter(|&block| needs_frame(block)));
        let dominators = std::iter::successors(deepest, |&block| flow.dominators.parent(block));
        let starts =
            dominators.filter(|&block| flow.loop_of(block).is_none() && flow.frequency(block) <= MAX_FREQUENCY);
        starts.take(MAX_TRIES).find_map(|start| {
            let blocks = flow.reachable(start);
            let is_shared = |&block: &Block| blocks[block] && !flow.dominators.dominates(start, block);
            let shared: Vec<Block> = flow.order().iter().copied().filter(is_shared).collect();
            let size: usize = shared.iter().map(|&block| function.blocks[block].insts.len()).sum();
            let is_in_cycle = flow.predecessors(start).iter().any(|&block| blocks[block]);
            (size <= MAX_SHARED && !is_in_cycle).then_some(Region { start, blocks, shared })
        })
    }
}
