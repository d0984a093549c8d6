//! The levels of a loop nest, as `regalloc` goes down them when it splits a live range.

use vouch_ir::{Block, SecondaryMap};
use vouch_passes::analysis::{Loop, LoopForest};

/// Below this depth the next level is the innermost loop, so a descent takes a bounded number of
/// steps however deep the nest is.
const MAX_LEVELS: u32 = 4;

/// Finds the next loop down on the way to a block. Loops are named by their headers.
pub struct LoopLevels<'a> {
    forest: &'a LoopForest,
    /// For each loop, the innermost one that contains it and is at most [`MAX_LEVELS`] deep.
    shallow: SecondaryMap<Loop, Option<Loop>>,
}

impl<'a> LoopLevels<'a> {
    pub fn new(forest: &'a LoopForest) -> Self {
        let mut shallow = SecondaryMap::new();
        for id in forest.loops() {
            shallow[id] = match forest.parent(id) {
                Some(outer) if forest.depth(id) > MAX_LEVELS => shallow[outer],
                _ => Some(id),
            };
        }
        LoopLevels { forest, shallow }
    }

    /// The loop one level inside `outer`, or inside the function, that the block is in.
    pub fn loop_within(&self, outer: Option<Block>, block: Block) -> Option<Block> {
        let forest = self.forest;
        let outer = outer.and_then(|header| forest.innermost(header));
        let innermost = forest.innermost(block).filter(|&id| Some(id) != outer)?;
        if outer.is_some_and(|outer| forest.depth(outer) >= MAX_LEVELS) {
            return Some(forest.header(innermost));
        }
        let enclosing = std::iter::successors(self.shallow[innermost], |&id| forest.parent(id));
        let next = enclosing.take_while(|&id| Some(id) != outer).last()?;
        Some(forest.header(next))
    }
}
