//! Which blocks end a step, and which of them belong together. Any choice is sound, so the witness may make it.

use super::Strategy;
use super::claims::Claims;
use crate::liveness::live_cells;
use crate::order::Order;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Block, EntityRef, Function, Stage};
use vouch_kernel::{Advice, Cutset, Effort, Model, NEW, OLD, Point};

/// How many blocks are searched for the partner that a version could catch up with.
const SEARCHED_BLOCKS: usize = 24;

/// Where one version's steps end, and the loops that this was chosen from.
pub struct CutPoints<'a> {
    pub order: &'a Order,
    pub cutset: Cutset,
}

pub struct Pairing<'a> {
    versions: [&'a Function; 2],
    pairs_namesakes: bool,
    /// The pairs that the witness adds.
    copies: FxHashSet<[Block; 2]>,
    /// For each side and block, whether it is in some pair.
    is_paired: [Vec<bool>; 2],
    /// The blocks that only the new version has, in which paths meet before they go on to a paired one. The old version
    /// waits there for all of them, so that what the block computes is said once, of the values that they share.
    pub gatherings: FxHashSet<Block>,
    /// Whether the loops are paired by blocks other than their heads.
    passes_heads: bool,
}

pub fn exists(function: &Function, block: Block) -> bool {
    function
        .blocks
        .get(block)
        .is_some_and(|data| !data.insts.is_empty())
}

impl<'a> Pairing<'a> {
    pub fn new(versions @ [old, new]: [&'a Function; 2], strategy: Strategy) -> Pairing<'a> {
        let proposed = strategy.witness.pairs.iter().copied();
        let copies: FxHashSet<[Block; 2]> = proposed
            .filter(|&(a, b)| exists(old, a) && exists(new, b))
            .map(Into::into)
            .collect();
        let mut is_paired = [old, new].map(|function| vec![false; function.blocks.len()]);
        let namesakes = old
            .layout
            .iter()
            .filter(|&&block| strategy.pairs_namesakes && exists(new, block));
        for pair in namesakes
            .map(|&block| [block; 2])
            .chain(copies.iter().copied())
        {
            is_paired[OLD][pair[OLD].index()] = true;
            is_paired[NEW][pair[NEW].index()] = true;
        }
        let mut ways_in: FxHashMap<Block, usize> = FxHashMap::default();
        let targets = new.layout.iter().flat_map(|&block| new.successors(block));
        let is_added = |block: &Block| strategy.pairs_namesakes && !is_paired[NEW][block.index()];
        targets
            .filter(is_added)
            .for_each(|block| *ways_in.entry(block).or_default() += 1);
        let leads_on = |block: Block| {
            new.stage == Stage::Generic
                && new
                    .successors(block)
                    .map(|next| is_paired[NEW][next.index()])
                    .eq([true])
        };
        let gatherings = ways_in
            .into_iter()
            .filter(|&(block, ways)| ways > 1 && leads_on(block))
            .map(|it| it.0)
            .collect();
        Pairing {
            versions,
            gatherings,
            pairs_namesakes: strategy.pairs_namesakes,
            copies,
            is_paired,
            passes_heads: !strategy.pairs_namesakes && !strategy.witness.pairs.is_empty(),
        }
    }

    pub fn cutset<'o>(
        &self,
        model: &Model,
        side: usize,
        order: &'o Order,
        claims: &Claims,
        head_of: &[Option<Block>],
    ) -> CutPoints<'o> {
        let mut is_cut = self.is_paired[side].clone();
        order
            .blocks
            .iter()
            .for_each(|&block| is_cut[block.index()] |= order.is_head(block));
        self.gatherings
            .iter()
            .filter(|_| side == NEW)
            .for_each(|block| is_cut[block.index()] = true);
        let mut wanted = Vec::new();
        for block in claims.blocks() {
            let partners = self
                .copies
                .iter()
                .filter(|pair| pair[NEW] == block)
                .map(|pair| pair[side]);
            let namesake = self.are_namesakes(block).then_some(block);
            for own in partners.chain(namesake) {
                wanted.extend(
                    claims
                        .variables(block, side)
                        .into_iter()
                        .map(|var| (own, var)),
                );
            }
        }
        let cutset = Cutset {
            live: live_cells(model, side, order, &wanted, head_of),
            rank: order.ranks().to_vec(),
            is_cut,
        };
        CutPoints { order, cutset }
    }

    pub fn are_paired(&self, blocks: [Block; 2]) -> bool {
        (blocks[OLD] == blocks[NEW] && self.are_namesakes(blocks[OLD]))
            || self.copies.contains(&blocks)
    }

    fn are_namesakes(&self, block: Block) -> bool {
        self.pairs_namesakes && self.versions.iter().all(|version| exists(version, block))
    }

    /// Has `step` take one from these points. `waiting` is a version that must stand still.
    pub fn advise<T>(
        &self,
        points: [Point; 2],
        waiting: Option<usize>,
        effort: Effort,
        step: impl FnOnce(&Advice) -> T,
    ) -> T {
        let movers = match points {
            _ if waiting.is_some() => [OLD, NEW].map(|side| waiting != Some(side)),
            [Point::Entry(old), Point::Entry(new)] => self.movers([old, new]),
            _ => [true; 2],
        };
        let are_paired = |exits: [Point; 2]| match exits {
            [Point::Entry(old), Point::Entry(new)] => self.are_paired([old, new]),
            _ => matches!(exits, [Point::Inside(..), Point::Inside(..)]),
        };
        step(&Advice {
            movers,
            are_paired: &are_paired,
            effort,
        })
    }

    /// Whether the versions are only on their way to a pair.
    pub fn is_passing(&self, points: [Point; 2]) -> bool {
        match points {
            [Point::Entry(old), Point::Entry(new)] => {
                let is_gathering = || {
                    self.gatherings.contains(&new)
                        && self.versions[NEW]
                            .successors(new)
                            .all(|next| self.are_paired([old, next]))
                };
                !self.are_paired([old, new])
                    && !is_gathering()
                    && (self.passes_heads
                        || self.is_paired[OLD][old.index()]
                        || self.is_paired[NEW][new.index()])
            }
            [Point::Inside(..), Point::Inside(..)] => false,
            _ => true,
        }
    }

    /// Which versions take the next step from these blocks. Where they are not a pair, one has to catch up: in doubt the
    /// old one, since passes skip blocks more often than they add them.
    pub fn movers(&self, blocks: [Block; 2]) -> [bool; 2] {
        match [OLD, NEW].map(|side| self.is_paired[side][blocks[side].index()]) {
            _ if self.are_paired(blocks) => [true, true],
            [false, false] => [true, true],
            [true, false] => [false, true],
            [true, true]
                if self.distance_to_partner(NEW, blocks)
                    < self.distance_to_partner(OLD, blocks) =>
            {
                [false, true]
            }
            [_, true] => [true, false],
        }
    }

    /// How many blocks with no event one version would have to search before it found a partner of the other's block.
    fn distance_to_partner(&self, side: usize, blocks: [Block; 2]) -> usize {
        let function = self.versions[side];
        let mut reached = vec![blocks[side]];
        for distance in 0..SEARCHED_BLOCKS {
            let Some(&block) = reached.get(distance) else {
                break;
            };
            if self.are_paired(if side == OLD {
                [block, blocks[NEW]]
            } else {
                [blocks[OLD], block]
            }) {
                return distance;
            }
            if function.blocks[block]
                .insts
                .iter()
                .all(|inst| !inst.op.is_event())
            {
                let unseen: Vec<Block> = function
                    .successors(block)
                    .take(SEARCHED_BLOCKS)
                    .filter(|next| !reached.contains(next))
                    .collect();
                reached.extend(unseen);
            }
        }
        usize::MAX
    }
}
