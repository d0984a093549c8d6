//! What a loop does to memory, and how much of it is bound to happen.

use super::alias::{Aliases, Location, Overlap};
use super::{Loop, LoopForest};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Function, Inst, Op, SecondaryMap};

/// A loop with more levels inside it is left alone, so that no instruction is looked at more often than this.
const MAX_LEVELS: u32 = 4;

/// A loop that writes or reads more places is taken to write or read them all.
const MAX_LOCATIONS: usize = 128;

/// How many blocks into a loop anything counts as bound to run.
const MAX_GUARANTEED_BLOCKS: usize = 24;

/// Whether some cycle has several ways in.
pub fn is_irreducible(cfg: &Cfg, forest: &LoopForest) -> bool {
    let mut is_passed = SecondaryMap::<Block, bool>::new();
    cfg.reverse_postorder().iter().any(|&block| {
        is_passed[block] = true;
        let closes_loop = |target| {
            forest
                .headed_by(target)
                .is_some_and(|id| forest.contains(id, block))
        };
        cfg.successors(block)
            .iter()
            .any(|&target| is_passed[target] && !closes_loop(target))
    })
}

/// The loops that are worth a look, each before those inside it. Where a cycle has several ways in, a preheader that
/// joins several edges could become its head, which the old version has no block to match.
pub fn shallow_loops(cfg: &Cfg, forest: &LoopForest) -> Vec<Loop> {
    let is_irreducible = is_irreducible(cfg, forest);
    let mut levels_inside = SecondaryMap::<Loop, u32>::new();
    for inner in forest.loops().rev() {
        if let Some(outer) = forest.parent(inner) {
            levels_inside[outer] = levels_inside[outer].max(levels_inside[inner] + 1);
        }
    }
    let can_be_entered = |id| !is_irreducible || forest.entries(cfg, id).count() == 1;
    forest
        .loops()
        .filter(|&id| levels_inside[id] < MAX_LEVELS && can_be_entered(id))
        .collect()
}

/// For the blocks that the first round is bound to reach, how many of their instructions it runs before any event or
/// change to what is live.
pub fn guaranteed_prefix(
    function: &Function,
    cfg: &Cfg,
    aliases: &Aliases,
    blocks: &[Block],
) -> FxHashMap<Block, usize> {
    let is_barrier =
        |inst: &Inst| inst.op.is_event() || aliases.changes_shared_lifetime(function, inst);
    let mut guaranteed = FxHashMap::default();
    let mut furthest = 0;
    let blocks = &blocks[..blocks.len().min(MAX_GUARANTEED_BLOCKS)];
    for (position, &block) in blocks.iter().enumerate() {
        let insts = &function.blocks[block].insts;
        let barrier = insts.iter().position(is_barrier);
        if furthest == position {
            guaranteed.insert(block, barrier.unwrap_or(insts.len()));
        }
        for successor in cfg.successors(block) {
            match blocks[position + 1..]
                .iter()
                .position(|later| later == successor)
            {
                Some(distance) if barrier.is_none() => {
                    furthest = furthest.max(position + 1 + distance);
                }
                _ => return guaranteed,
            }
        }
    }
    guaranteed
}

pub struct LoopAccesses<'a> {
    aliases: &'a Aliases<'a>,
    /// Each place once, in order of first access.
    pub writes: Vec<Location>,
    reads: Vec<Location>,
    pub has_events: bool,
    pub has_calls: bool,
    pub changes_lifetimes: bool,
}

impl<'a> LoopAccesses<'a> {
    pub fn new(function: &Function, aliases: &'a Aliases<'a>, blocks: &[Block]) -> Self {
        let insts = || {
            blocks
                .iter()
                .flat_map(|&block| &function.blocks[block].insts)
        };
        let locations = |location: &dyn Fn(&Inst) -> Option<Location>| {
            let mut seen = FxHashSet::default();
            insts()
                .filter_map(location)
                .filter(|&location| seen.insert(location))
                .take(MAX_LOCATIONS)
                .collect()
        };
        LoopAccesses {
            aliases,
            writes: locations(&|inst| aliases.written(function, inst)),
            reads: locations(&|inst| aliases.read(function, inst)),
            has_events: insts().any(|inst| inst.op.is_event()),
            has_calls: insts().any(|inst| matches!(inst.op, Op::Call(_))),
            changes_lifetimes: insts().any(|inst| aliases.changes_shared_lifetime(function, inst)),
        }
    }

    pub fn changes_memory(&self) -> bool {
        self.has_events || !self.writes.is_empty()
    }

    pub fn may_write(&self, location: &Location) -> bool {
        self.has_events && !self.aliases.is_private(location)
            || self.writes.len() == MAX_LOCATIONS
            || self
                .writes
                .iter()
                .any(|write| self.aliases.overlap(location, write) != Overlap::None)
    }

    /// Whether every access that may meet the location is to just those bytes.
    pub fn is_apart(&self, location: &Location) -> bool {
        let is_clear = |other: &Location| {
            other == location || self.aliases.overlap(location, other) == Overlap::None
        };
        [&self.writes, &self.reads]
            .iter()
            .all(|locations| locations.len() < MAX_LOCATIONS && locations.iter().all(is_clear))
    }
}
