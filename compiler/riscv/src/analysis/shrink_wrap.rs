//! Shrink-wrapping: finds the region of a function that needs a frame, so that a quick way out of
//! the function need not build one.
//!
//! The region is entered only at its *starts*, and only from outside, so no path runs two
//! prologues. The blocks that can be reached both through it and around it, usually just a return,
//! must be short, since `frame` copies them. `regalloc` asks too, so that it can keep callee-saved
//! registers inside the region. See Chow, "Minimizing Register Usage Penalty at Procedure Calls"
//! (1988).

use vouch_ir::{Block, Function, Goal, SecondaryMap};
use vouch_passes::analysis::WeightedCfg;

/// It is worth while only if at most this share of calls needs the frame.
const MAX_FREQUENCY: f32 = 0.9;

type Blocks = SecondaryMap<Block, bool>;

/// How much code shrink-wrapping may add.
#[derive(Clone, Copy)]
pub struct Budget {
    /// How many prologues there may be.
    pub starts: usize,
    /// How many instructions the shared blocks may have.
    pub copied: usize,
}

impl Budget {
    pub fn of(goal: Goal) -> Budget {
        match goal {
            Goal::Speed => Budget {
                starts: 8,
                copied: 24,
            },
            Goal::Plainness => Budget {
                starts: 1,
                copied: 24,
            },
            Goal::Size => Budget {
                starts: 1,
                copied: 0,
            },
        }
    }
}

pub struct FramedRegion {
    /// The blocks that begin with a prologue.
    pub starts: Vec<Block>,
    /// All that can be reached from the starts.
    pub blocks: Blocks,
    /// Those that can also be reached without one.
    pub shared: Vec<Block>,
}

impl FramedRegion {
    pub fn whole(function: &Function) -> FramedRegion {
        FramedRegion {
            starts: vec![function.entry()],
            blocks: Blocks::with_default(true),
            shared: Vec::new(),
        }
    }

    /// A region that contains every block that `needs` a frame. `None` if it would be the whole
    /// function or nothing, or if none is within the budget.
    pub fn around(
        function: &Function,
        cfg: &WeightedCfg,
        budget: Budget,
        needs: impl Fn(Block) -> bool,
    ) -> Option<FramedRegion> {
        let seeds = seeds(cfg, needs);
        if seeds.is_empty() || seeds.contains(&function.entry()) {
            return None;
        }
        let leads_to_seed = closure(seeds.clone(), |block| {
            cfg.predecessors(block).iter().copied()
        });
        let common = [cfg.graph.common_dominator(seeds.iter().copied())?];
        let everywhere = Blocks::with_default(true);
        let attempts = [&seeds[..], &common]
            .into_iter()
            .flat_map(|seeds| [(seeds, &leads_to_seed), (seeds, &everywhere)]);
        attempts
            .filter_map(|(seeds, spreads)| FramedRegion::grown(cfg, seeds, spreads))
            .find(|region| {
                let copied: usize = region
                    .shared
                    .iter()
                    .map(|&block| function.blocks[block].insts.len())
                    .sum();
                copied <= budget.copied
                    && region.starts.len() <= budget.starts
                    && region.frequency(cfg) <= MAX_FREQUENCY
            })
    }

    /// How often a prologue runs, for each call of the function.
    pub fn frequency(&self, cfg: &WeightedCfg) -> f32 {
        self.starts.iter().map(|&start| cfg.frequency(start)).sum()
    }

    /// The smallest region that contains the seeds. It extends into each successor for which
    /// `spreads` is set, and must then contain all the predecessors of that block too.
    fn grown(cfg: &WeightedCfg, seeds: &[Block], spreads: &Blocks) -> Option<FramedRegion> {
        let mut framed = Blocks::new();
        let mut is_joined = Blocks::new();
        let mut pending = seeds.to_vec();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut framed[block], true) {
                continue;
            }
            for &next in cfg.successors(block) {
                if spreads[next] && !std::mem::replace(&mut is_joined[next], true) {
                    pending.push(next);
                    pending.extend(cfg.predecessors(next));
                }
            }
        }
        let entry = cfg.order()[0];
        if framed[entry] {
            return None;
        }
        let starts: Vec<Block> = cfg
            .order()
            .iter()
            .copied()
            .filter(|&block| framed[block] && !is_joined[block])
            .collect();
        let blocks = closure(starts.clone(), |block| {
            cfg.successors(block).iter().copied()
        });
        let bare = closure(vec![entry], |block| {
            cfg.successors(block)
                .iter()
                .copied()
                .filter(|&next| !framed[next])
        });
        let shared = cfg
            .order()
            .iter()
            .copied()
            .filter(|&block| blocks[block] && bare[block])
            .collect();
        Some(FramedRegion {
            starts,
            blocks,
            shared,
        })
    }
}

/// The blocks that need the frame, and the branches that come to need it whichever way they go.
fn seeds(cfg: &WeightedCfg, needs: impl Fn(Block) -> bool) -> Vec<Block> {
    let mut seeds = Vec::new();
    let mut is_certain = Blocks::new();
    for &block in cfg.order().iter().rev() {
        let needs = needs(block);
        let successors = cfg.successors(block);
        is_certain[block] =
            needs || (!successors.is_empty() && successors.iter().all(|&next| is_certain[next]));
        if needs || (is_certain[block] && successors.len() > 1) {
            seeds.push(block);
        }
    }
    seeds
}

fn closure<I: Iterator<Item = Block>>(
    mut pending: Vec<Block>,
    neighbours: impl Fn(Block) -> I,
) -> Blocks {
    let mut reached = Blocks::new();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(neighbours(block));
        }
    }
    reached
}
