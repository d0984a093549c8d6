//! Where `isel` can compute a loop-invariant constant or address, so that it runs less often.

use vouch_ir::{Block, Function, SecondaryMap};
use vouch_passes::analysis::{Loop, WeightedCfg};

/// Work moves out of a loop from a block that runs at least this often for each entry to the loop.
/// The figure is low because the loops that matter run far more iterations than are assumed.
const MARGIN: f32 = 0.2;
/// In a loop with calls the value takes a callee-saved register, so it must save more.
const MARGIN_WITH_CALLS: f32 = 3.5;

/// For each loop, the best block outside it to move work to.
pub struct HoistingPoints<'a> {
    cfg: &'a WeightedCfg,
    /// Whether the loop, or one inside it, makes a call.
    has_calls: SecondaryMap<Loop, bool>,
    /// Of the blocks just outside the loop and the loops around it, the one that runs least often.
    points: SecondaryMap<Loop, Option<Block>>,
}

impl<'a> HoistingPoints<'a> {
    pub fn new(function: &Function, cfg: &'a WeightedCfg) -> Self {
        let forest = &cfg.graph.forest;
        let mut has_calls = SecondaryMap::<Loop, bool>::new();
        for id in forest.loops().rev() {
            let blocks = forest.own_blocks(id).iter();
            let mut insts = blocks.flat_map(|&block| &function.blocks[block].insts);
            has_calls[id] |= insts.any(|inst| inst.op.is_call());
            if let Some(outer) = forest.parent(id) {
                has_calls[outer] |= has_calls[id];
            }
        }
        let mut this = HoistingPoints {
            cfg,
            has_calls,
            points: SecondaryMap::new(),
        };
        for id in forest.loops() {
            this.points[id] = cfg.dominators().parent(forest.header(id)).map(|near| {
                let is_cheaper = |&far: &Block| cfg.frequency(far) < cfg.frequency(near);
                this.cheaper_dominator(near)
                    .filter(is_cheaper)
                    .unwrap_or(near)
            });
        }
        this
    }

    /// A block that dominates this one, lies outside its loop, and probably runs less often.
    pub fn cheaper_dominator(&self, block: Block) -> Option<Block> {
        let cfg = self.cfg;
        let id = cfg.graph.forest.innermost(block)?;
        let margin = if self.has_calls[id] {
            MARGIN_WITH_CALLS
        } else {
            MARGIN
        };
        self.points[id].filter(|&outside| margin * cfg.frequency(outside) < cfg.frequency(block))
    }
}
