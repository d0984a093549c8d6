//! Block frequencies: a static estimate of how often each block runs.
//!
//! Heuristics give each edge a probability ([`odds`]). Frequency then flows forwards from the
//! entry, which runs once. A loop multiplies what enters it by a fixed trip count, and its exits
//! share out what entered, so no equations need solving. This is a simplification of Wu and Larus,
//! "Static Branch Frequency and Program Profile Analysis" (1994).
//!
//! Passes use the estimate only to choose between rewrites that are all right, so a bad one costs
//! speed and never correctness.
mod odds;

use super::FlowGraph;
use odds::Odds;
use vouch_ir::cfg::{Cfg, Dominators, Lists};
use vouch_ir::{Block, Function, Op, SecondaryMap};

/// How many iterations every loop is assumed to run each time that it is entered.
pub const ASSUMED_TRIP_COUNT: f32 = 8.0;
/// However many tests guard a loop, it is assumed to be entered this often for each iteration of
/// the loop around it.
const MIN_ENTRY_SHARE: f32 = 1.0 / 64.0;
/// These keep a deep nest of branches or of loops within the range of an `f32`.
const MIN_FREQUENCY: f32 = 1e-9;
const MAX_FREQUENCY: f32 = 1e18;

/// For each reachable block, whether it is a dead end: every path from it ends in a trap or in a
/// call that does not return. Such code reports errors, and so hardly ever runs.
pub fn dead_ends(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut is_dead_end = SecondaryMap::new();
    // The target of a back edge has not been marked yet, so a block that may loop is no dead end.
    for &block in cfg.reverse_postorder().iter().rev() {
        let returns = function.terminator(block).op == Op::Return;
        is_dead_end[block] = !returns && cfg.successors(block).iter().all(|&to| is_dead_end[to]);
    }
    is_dead_end
}

/// A function's reachable blocks, with an estimate of how often each block runs and each edge is
/// taken. It is a snapshot, and serves at any stage.
pub struct WeightedCfg {
    /// The edges, dominators and loops that the estimate was made from.
    pub graph: FlowGraph,
    order: Vec<Block>,
    predecessors: Lists<Block, Block>,
    dead_ends: SecondaryMap<Block, bool>,
    /// The probability of each edge, with those of one block together.
    probabilities: Vec<f32>,
    /// Where each block's edges start in `probabilities`.
    first_edges: SecondaryMap<Block, usize>,
    frequencies: SecondaryMap<Block, f32>,
}

/// A loop whose blocks are being estimated.
struct OpenLoop {
    header: Block,
    /// The targets of the edges that leave it, with their frequencies before scaling.
    exits: Vec<(Block, f32)>,
}

impl WeightedCfg {
    /// Makes the estimate, in one pass over the blocks.
    pub fn new(function: &Function) -> WeightedCfg {
        let graph = FlowGraph::new(function);
        let cfg = &graph.cfg;
        let reversed_edges: Vec<(Block, Block)> = cfg
            .reverse_postorder()
            .iter()
            .flat_map(|&from| cfg.successors(from).iter().map(move |&to| (to, from)))
            .collect();
        let count = function.blocks.len();
        let mut weighted = WeightedCfg {
            order: loops_together(&graph),
            predecessors: Lists::new(count, &reversed_edges),
            dead_ends: dead_ends(function, cfg),
            probabilities: Vec::new(),
            first_edges: SecondaryMap::with_capacity(count),
            frequencies: SecondaryMap::with_capacity(count),
            graph,
        };
        weighted.predict_branches(function);
        weighted.propagate();
        weighted
    }

    /// The reachable blocks, in a reverse postorder that keeps each loop together.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The dominator tree.
    #[inline]
    pub fn dominators(&self) -> &Dominators {
        &self.graph.dominators
    }

    /// Whether some path leads to the block from the entry.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.graph.cfg.is_reachable(block)
    }

    /// The reachable blocks with an edge to this one, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The targets of the block's terminator, in its order and each once.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.graph.cfg.successors(block)
    }

    /// How often the block runs for each call of the function.
    #[inline]
    pub fn frequency(&self, block: Block) -> f32 {
        self.frequencies[block]
    }

    /// The successors, each with the probability that the block goes there.
    pub fn branches(&self, block: Block) -> impl Iterator<Item = (Block, f32)> {
        let probabilities = self.probabilities[self.first_edges[block]..]
            .iter()
            .copied();
        self.successors(block).iter().copied().zip(probabilities)
    }

    /// The header of the innermost loop that the block is in.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<Block> {
        let forest = &self.graph.forest;
        Some(forest.header(forest.innermost(block)?))
    }

    /// Whether it is one of the function's [`dead_ends`].
    #[inline]
    pub fn is_dead_end(&self, block: Block) -> bool {
        self.dead_ends[block]
    }

    fn enters_loop(&self, from: Block, to: Block) -> bool {
        self.loop_of(to) == Some(to) && !self.dominators().dominates(to, from)
    }

    fn leaves_loop(&self, from: Block, to: Block) -> bool {
        let forest = &self.graph.forest;
        let depth = forest.depth_of(from);
        depth > 0 && forest.depth_of(to) - u32::from(self.enters_loop(from, to)) < depth
    }

    fn predict_branches(&mut self, function: &Function) {
        let odds = Odds::new(function, self);
        let mut all = Vec::new();
        for &block in &self.order {
            let first = all.len();
            self.first_edges[block] = first;
            match self.successors(block) {
                [_] => all.push(1.0),
                several => all.extend(
                    several
                        .iter()
                        .map(|&to| odds.of_edge(function, self, block, to)),
                ),
            }
            let total: f32 = all[first..].iter().sum();
            for probability in &mut all[first..] {
                *probability /= total;
            }
        }
        self.probabilities = all;
    }

    /// Pushes frequency forwards along the edges, from 1 at the entry.
    fn propagate(&mut self) {
        let forest = &self.graph.forest;
        let mut inflow = SecondaryMap::<Block, f32>::new();
        let mut open_loops: Vec<OpenLoop> = Vec::new();
        inflow[self.order[0]] = 1.0;
        for &block in &self.order {
            let headed = forest.headed_by(block);
            let around = headed.map_or(forest.innermost(block), |id| forest.parent(id));
            let around = around.map(|id| forest.header(id));
            while let Some(finished) = open_loops.pop_if(|open| Some(open.header) != around) {
                self.distribute_exits(finished, &mut inflow);
            }
            // No block is entered more often than the loop around it iterates.
            let max = around.map_or(1.0, |header| self.frequencies[header]);
            let frequency = if headed.is_some() {
                open_loops.push(OpenLoop {
                    header: block,
                    exits: Vec::new(),
                });
                inflow[block].clamp(max * MIN_ENTRY_SHARE, max) * ASSUMED_TRIP_COUNT
            } else {
                inflow[block].min(max)
            };
            self.frequencies[block] = frequency.clamp(MIN_FREQUENCY, MAX_FREQUENCY);
            for (to, probability) in self.branches(block) {
                let weight = probability * self.frequencies[block];
                match open_loops.last_mut() {
                    Some(open) if self.leaves_loop(block, to) => open.exits.push((to, weight)),
                    _ => inflow[to] += weight,
                }
            }
        }
    }

    /// Scales a loop's exits so that it is left as often as it is entered. Dead ends do not count.
    fn distribute_exits(&self, finished: OpenLoop, inflow: &mut SecondaryMap<Block, f32>) {
        let entries = self.frequencies[finished.header] / ASSUMED_TRIP_COUNT;
        let ordinary = finished
            .exits
            .iter()
            .filter(|&&(to, _)| !self.dead_ends[to]);
        let total: f32 = ordinary.map(|&(_, weight)| weight).sum();
        for (to, weight) in finished.exits {
            inflow[to] += if self.dead_ends[to] {
                weight
            } else {
                weight / total.max(f32::MIN_POSITIVE) * entries
            };
        }
    }
}

/// The reverse postorder, with all the blocks of each outermost loop moved up to its header.
fn loops_together(FlowGraph { cfg, forest, .. }: &FlowGraph) -> Vec<Block> {
    let mut order = Vec::with_capacity(cfg.reverse_postorder().len());
    for &block in cfg.reverse_postorder() {
        match forest.innermost(block) {
            None => order.push(block),
            Some(id) if forest.depth(id) == 1 && forest.header(id) == block => {
                order.extend(forest.blocks(id));
            }
            Some(_) => {}
        }
    }
    order
}
