//! A function's control-flow graph, with its dominator tree and frontiers.

use serde::Serialize;
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::text::Labels;
use vouch_ir::{Block, Function, SecondaryMap};

/// The reachable blocks in reverse postorder. Blocks are named by their places in it.
pub type Graph = Vec<Node>;

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct Node {
    label: String,
    successors: Vec<usize>,
    /// The successors whose edges leave a branch and enter a join.
    critical: Vec<usize>,
    dominator: Option<usize>,
    frontier: Vec<usize>,
}

pub fn graph(function: &Function) -> Graph {
    let cfg = Cfg::new(function);
    let labels = Labels::new(function);
    let dominators = Dominators::new(&cfg);
    let frontiers = dominators.frontiers(&cfg);
    let mut place: SecondaryMap<Block, usize> = SecondaryMap::new();
    for (index, &block) in cfg.reverse_postorder().iter().enumerate() {
        place[block] = index;
    }
    let node = |&block: &Block| {
        let successors = cfg.successors(block);
        let is_critical =
            |next: &&Block| successors.len() > 1 && cfg.predecessors(**next).len() > 1;
        Node {
            label: labels.block(block),
            successors: successors.iter().map(|&next| place[next]).collect(),
            critical: successors
                .iter()
                .filter(is_critical)
                .map(|&next| place[next])
                .collect(),
            dominator: dominators.parent(block).map(|parent| place[parent]),
            frontier: frontiers[block].iter().map(|&join| place[join]).collect(),
        }
    };
    cfg.reverse_postorder().iter().map(node).collect()
}
