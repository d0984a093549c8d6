//! The analyses of control flow that most passes over loops need together.

use super::{Loop, LoopForest, only};
use fixedbitset::FixedBitSet;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{Block, EntityRef, Function};

/// A function's edges, dominators and natural loops. It is a snapshot, and does not follow edits.
pub struct FlowGraph {
    /// The edges.
    pub cfg: Cfg,
    /// The dominator tree.
    pub dominators: Dominators,
    /// The natural loops, and how they nest.
    pub forest: LoopForest,
}

/// A natural loop with one edge into its header from outside, and one back edge.
#[derive(Clone, Copy)]
pub(crate) struct SimpleLoop {
    pub id: Loop,
    /// The source of the edge from outside. If it has no other successor, it is the preheader.
    pub entry: Block,
    pub header: Block,
    /// The source of the back edge.
    pub latch: Block,
}

impl FlowGraph {
    /// Analyses the function as it is now.
    pub fn new(function: &Function) -> FlowGraph {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let forest = LoopForest::new(&cfg, &dominators);
        FlowGraph {
            cfg,
            dominators,
            forest,
        }
    }

    /// As [`FlowGraph::new`], or `None` if the function has no natural loop. That is usually found
    /// out without building anything.
    pub fn if_any_loop(function: &Function) -> Option<FlowGraph> {
        let graph = may_have_loops(function).then(|| FlowGraph::new(function))?;
        (!graph.forest.is_empty()).then_some(graph)
    }

    /// The loop's entry and latch, if it has just one of each.
    pub(crate) fn simple_loop(&self, id: Loop) -> Option<SimpleLoop> {
        Some(SimpleLoop {
            id,
            entry: only(self.forest.entries(&self.cfg, id))?,
            header: self.forest.header(id),
            latch: only(self.forest.latches(&self.cfg, id))?,
        })
    }

    /// The deepest block that dominates all of these reachable blocks. `None` if there are none.
    pub fn common_dominator(&self, blocks: impl Iterator<Item = Block>) -> Option<Block> {
        blocks.reduce(|common, block| {
            let mut above = std::iter::successors(Some(common), |&it| self.dominators.parent(it));
            above
                .find(|&it| self.dominators.dominates(it, block))
                .unwrap_or(common)
        })
    }
}

/// Whether some edge leads back in the layout, as one in every cycle does. It is far quicker than a
/// forest.
fn may_have_loops(function: &Function) -> bool {
    let mut is_passed = FixedBitSet::with_capacity(function.blocks.len());
    function.layout.iter().any(|&block| {
        is_passed.insert(block.index());
        function
            .successors(block)
            .any(|target| is_passed.contains(target.index()))
    })
}
