//! The shape of a function as the back end weighs it: its loops, and a guess at how often each block runs.
//!
//! A wrong guess costs speed and never correctness. The entry runs once.

mod odds;

use odds::Odds;
use vouch_ir::cfg::{Cfg, Dominators, Lists};
use vouch_ir::{Block, Function, Op, SecondaryMap};
use vouch_passes::analysis::forest::Forest;

/// How often a loop is taken to go round.
pub const ITERATIONS: f32 = 8.0;
/// However many tests guard a loop, it is taken to be entered this often for each round of the loop around it.
const LEAST_ENTRY_SHARE: f32 = 1.0 / 64.0;
/// Work moves out of a loop from a block that runs this often for each entry. The loops that matter go round far more
/// than is guessed, and only one with calls pays much for a register.
const MARGIN: f32 = 0.2;
const MARGIN_WITH_CALLS: f32 = 3.5;
const SHALLOW_DEPTH: u32 = 4;
const FREQUENCIES: (f32, f32) = (1e-9, 1e18);

pub struct Flow {
    cfg: Cfg,
    pub dominators: Dominators,
    order: Vec<Block>,
    /// The reachable ones.
    predecessors: Lists<Block, Block>,
    /// The header of the innermost natural loop of each block, and for a header that of the loop around it.
    loops: SecondaryMap<Block, Option<Block>>,
    outer_loops: SecondaryMap<Block, Option<Block>>,
    depths: SecondaryMap<Block, u32>,
    /// For each header, the innermost loop around it that is at most [`SHALLOW_DEPTH`] deep.
    shallow_loops: SecondaryMap<Block, Option<Block>>,
    /// Every path from it ends in a trap or a call that does not return.
    doomed: SecondaryMap<Block, bool>,
    /// The share of a block's runs that goes to each successor, and where each block's shares start.
    shares: Vec<f32>,
    first_shares: SecondaryMap<Block, usize>,
    frequencies: SecondaryMap<Block, f32>,
    /// For each header, whether its loop makes a call.
    calls: SecondaryMap<Block, bool>,
    /// For each header, the block that runs least often of those just outside its loop and the loops around it.
    preheaders: SecondaryMap<Block, Option<Block>>,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let cfg = Cfg::new(function);
        let edges = cfg
            .reverse_postorder()
            .iter()
            .flat_map(|&from| cfg.successors(from).iter().map(move |&to| (to, from)));
        let count = function.blocks.len();
        let mut flow = Flow {
            predecessors: Lists::new(count, &edges.collect::<Vec<_>>()),
            dominators: Dominators::new(&cfg),
            cfg,
            loops: SecondaryMap::new(),
            outer_loops: SecondaryMap::new(),
            depths: SecondaryMap::new(),
            shallow_loops: SecondaryMap::new(),
            doomed: SecondaryMap::new(),
            order: Vec::new(),
            shares: Vec::new(),
            first_shares: SecondaryMap::with_capacity(count),
            frequencies: SecondaryMap::with_capacity(count),
            calls: SecondaryMap::new(),
            preheaders: SecondaryMap::new(),
        };
        flow.find_loops();
        flow.find_doomed(function);
        flow.find_calls(function);
        flow.guess_branches(function);
        flow.estimate();
        flow
    }

    /// The reachable blocks in a reverse postorder that keeps each loop together.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.cfg.is_reachable(block)
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        self.cfg.successors(block)
    }

    pub fn frequency(&self, block: Block) -> f32 {
        self.frequencies[block]
    }

    pub fn loop_of(&self, block: Block) -> Option<Block> {
        self.loops[block]
    }

    /// The loop just inside `outer`, or inside the function, that the block is in. Deep in a nest it is the block's
    /// innermost loop, so that a caller that goes down level by level takes a bounded number of steps.
    pub fn loop_within(&self, outer: Option<Block>, block: Block) -> Option<Block> {
        let innermost = self.loops[block].filter(|&header| Some(header) != outer)?;
        if outer.is_some_and(|outer| self.depths[outer] >= SHALLOW_DEPTH) {
            return Some(innermost);
        }
        let loops = std::iter::successors(self.shallow_loops[innermost], |&header| {
            self.outer_loops[header]
        });
        loops.take_while(|&header| Some(header) != outer).last()
    }

    pub fn is_doomed(&self, block: Block) -> bool {
        self.doomed[block]
    }

    /// A block before the loops around this one that dominates it, and that may well run less often.
    pub fn cheaper_dominator(&self, block: Block) -> Option<Block> {
        let header = self.loops[block]?;
        let margin = if self.calls[header] {
            MARGIN_WITH_CALLS
        } else {
            MARGIN
        };
        self.preheaders[header]
            .filter(|&outside| margin * self.frequency(outside) < self.frequency(block))
    }

    /// The successors, each with the share of the block's runs that goes to it.
    pub fn branches(&self, block: Block) -> impl Iterator<Item = (Block, f32)> {
        self.successors(block)
            .iter()
            .copied()
            .zip(self.shares[self.first_shares[block]..].iter().copied())
    }

    /// The deepest block that dominates them all.
    pub fn common_dominator(&self, blocks: impl Iterator<Item = Block>) -> Option<Block> {
        blocks.reduce(|common, block| {
            let mut above =
                std::iter::successors(Some(common), |&common| self.dominators.parent(common));
            above
                .find(|&common| self.dominators.dominates(common, block))
                .unwrap_or(common)
        })
    }

    /// Whether the edge goes into a loop from outside.
    fn is_entered(&self, from: Block, to: Block) -> bool {
        self.loops[to] == Some(to) && !self.dominators.dominates(to, from)
    }

    fn leaves_loop(&self, from: Block, to: Block) -> bool {
        self.depths[to] - u32::from(self.is_entered(from, to)) < self.depths[from]
    }

    fn find_loops(&mut self) {
        let forest = Forest::new(&self.cfg, &self.dominators);
        for each in forest.loops() {
            let header = forest.header(each);
            let depth = forest.depth(each);
            self.outer_loops[header] = forest.parent(each).map(|outer| forest.header(outer));
            let deep_in = self.outer_loops[header].filter(|_| depth > SHALLOW_DEPTH);
            self.shallow_loops[header] =
                deep_in.map_or(Some(header), |outer| self.shallow_loops[outer]);
            for &block in forest.own_blocks(each) {
                self.loops[block] = Some(header);
                self.depths[block] = depth;
            }
        }
        self.order.reserve(self.cfg.reverse_postorder().len());
        for &block in self.cfg.reverse_postorder() {
            match forest.innermost(block) {
                None => self.order.push(block),
                Some(each) if self.depths[block] == 1 && forest.header(each) == block => {
                    self.order.extend(forest.blocks(each))
                }
                Some(_) => {}
            }
        }
    }

    fn find_doomed(&mut self, function: &Function) {
        for &block in self.order.iter().rev() {
            let is_return = function.blocks[block]
                .insts
                .last()
                .is_some_and(|inst| inst.op == Op::Return);
            if !is_return && self.cfg.successors(block).iter().all(|&to| self.doomed[to]) {
                self.doomed[block] = true;
            }
        }
    }

    fn find_calls(&mut self, function: &Function) {
        for &block in self.order.iter().rev() {
            let Some(header) = self.loops[block] else {
                continue;
            };
            self.calls[header] |= function.blocks[block]
                .insts
                .iter()
                .any(|inst| crate::is_call(inst.op));
            if let Some(outer) = self.outer_loops[header].filter(|_| block == header) {
                self.calls[outer] |= self.calls[header];
            }
        }
    }

    fn guess_branches(&mut self, function: &Function) {
        let odds = Odds::new(function, self);
        let mut shares = Vec::new();
        for &block in &self.order {
            let first = shares.len();
            self.first_shares[block] = first;
            match self.cfg.successors(block) {
                [_] => shares.push(1.0),
                successors => shares.extend(
                    successors
                        .iter()
                        .map(|&to| odds.of_edge(function, self, block, to)),
                ),
            }
            let total: f32 = shares[first..].iter().sum();
            shares[first..].iter_mut().for_each(|share| *share /= total);
        }
        self.shares = shares;
    }

    /// A loop's exits wait until it is over, and then share out what entered it.
    fn estimate(&mut self) {
        let mut inflow = SecondaryMap::<Block, f32>::new();
        let mut open_loops: Vec<(Block, Vec<(Block, f32)>)> = Vec::new();
        inflow[self.order[0]] = 1.0;
        for &block in &self.order {
            let is_header = self.loops[block] == Some(block);
            let around = if is_header {
                self.outer_loops[block]
            } else {
                self.loops[block]
            };
            while let Some((header, exits)) =
                open_loops.pop_if(|(header, _)| Some(*header) != around)
            {
                let entries = self.frequencies[header] / ITERATIONS;
                let total: f32 = exits
                    .iter()
                    .filter(|&&(to, _)| !self.doomed[to])
                    .map(|&(_, weight)| weight)
                    .sum();
                for (to, weight) in exits {
                    inflow[to] += if self.doomed[to] {
                        weight
                    } else {
                        weight / total.max(f32::MIN_POSITIVE) * entries
                    };
                }
            }
            let rounds = around.map_or(1.0, |header| self.frequencies[header]);
            let frequency = if is_header {
                let least = if self.doomed[block] {
                    0.0
                } else {
                    rounds * LEAST_ENTRY_SHARE
                };
                inflow[block].clamp(least, rounds) * ITERATIONS
            } else {
                inflow[block].min(rounds)
            };
            self.frequencies[block] = frequency.clamp(FREQUENCIES.0, FREQUENCIES.1);
            if is_header {
                let outside = self.dominators.parent(block);
                let is_cheaper = |outside: Block, further: Block| {
                    self.frequency(further) < self.frequency(outside)
                };
                let further = outside.and_then(|near| {
                    self.cheaper_dominator(near)
                        .filter(|&far| is_cheaper(near, far))
                });
                self.preheaders[block] = further.or(outside);
                open_loops.push((block, Vec::new()));
            }
            for (to, share) in self.branches(block) {
                let weight = share * self.frequencies[block];
                match open_loops
                    .last_mut()
                    .filter(|_| self.leaves_loop(block, to))
                {
                    Some((_, exits)) => exits.push((to, weight)),
                    None => inflow[to] += weight,
                }
            }
        }
    }
}
