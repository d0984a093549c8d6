//! What a loop may do to memory, and which of its instructions are guaranteed to run.

use super::alias::{Aliases, Location, Overlap};
use super::{Loop, LoopForest};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Function, Inst, Op, SecondaryMap};

/// A loop with more levels inside it is left alone, so that no instruction is visited more often
/// than this.
const MAX_LEVELS: u32 = 4;

/// A loop that writes or reads more locations is assumed to write or read everything.
const MAX_LOCATIONS: usize = 128;

/// How many blocks into a loop the search for guaranteed instructions goes.
const MAX_GUARANTEED_BLOCKS: usize = 24;

/// Whether some cycle has several entries, and so is not a natural loop.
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

/// The loops that code may be moved out of, each before those inside it.
///
/// In an irreducible function, a loop with several entry edges is left out. Its new preheader could
/// become the head of a cycle, and the old version has no block for the validator to pair that
/// with.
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

/// For each block that the first iteration is guaranteed to reach, how many of its instructions run
/// before any event or change of a lifetime. Those may move to the preheader even if they can be
/// undefined, since they would have run anyway.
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

/// A summary of the reads and writes in a loop.
pub struct LoopAccesses<'a> {
    aliases: &'a Aliases<'a>,
    /// Each location once, in order of first access.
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

    /// Whether anything in the loop may change the location.
    pub fn may_write(&self, location: &Location) -> bool {
        self.has_events && !self.aliases.is_private(location)
            || self.writes.len() == MAX_LOCATIONS
            || self
                .writes
                .iter()
                .any(|write| self.aliases.overlap(location, write) != Overlap::None)
    }

    /// Whether every access that may overlap the location is to exactly those bytes.
    pub fn is_apart(&self, location: &Location) -> bool {
        let is_clear = |other: &Location| {
            other == location || self.aliases.overlap(location, other) == Overlap::None
        };
        [&self.writes, &self.reads]
            .iter()
            .all(|locations| locations.len() < MAX_LOCATIONS && locations.iter().all(is_clear))
    }
}
