//! The natural loops of a function, and how they nest.
//!
//! An edge is a back edge if its target dominates its source. The natural loop of a header is the
//! header and every block that can reach one of its back edges without passing it. A cycle with
//! several entries, which is irreducible, is not a loop here.
//!
//! Headers are visited from the innermost outwards, and each finished loop is collapsed into its
//! header with a union-find structure. So every block is visited about once, however deep the nest.
//! The method is that of Tarjan, "Testing Flow Graph Reducibility" (1974).

use std::ops::Range;
use vouch_ir::cfg::{Cfg, Dominators, Lists};
use vouch_ir::{Block, EntityRef, PrimaryMap, SecondaryMap, entity_impl};

/// One loop of a [`LoopForest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop);

struct LoopData {
    parent: Option<Loop>,
    depth: u32,
    /// Its part of [`LoopForest::order`].
    span: Range<u32>,
}

/// The natural loops of the reachable blocks. It is a snapshot, and does not follow edits.
pub struct LoopForest {
    loops: PrimaryMap<Loop, LoopData>,
    /// The blocks in loops, each loop's together.
    order: Vec<Block>,
    /// For each of those, its innermost loop and its place in `order`.
    places: SecondaryMap<Block, Option<(Loop, u32)>>,
    own_blocks: Lists<Loop, Block>,
}

impl LoopForest {
    /// Finds the loops of the graph that both arguments describe.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> LoopForest {
        let Nesting {
            is_header,
            enclosing,
        } = Nesting::new(cfg, dominators);
        let blocks = cfg.reverse_postorder().iter().copied();
        let pairs: Vec<(Block, Block)> = blocks
            .clone()
            .filter_map(|block| Some((enclosing[block]?, block)))
            .collect();
        let members = Lists::new(
            pairs
                .iter()
                .map(|pair| pair.0.index() + 1)
                .max()
                .unwrap_or(0),
            &pairs,
        );

        let mut loops = PrimaryMap::<Loop, LoopData>::new();
        let mut order = Vec::new();
        let mut places = SecondaryMap::new();
        let mut own_blocks = Vec::new();
        let roots = blocks.filter(|&block| is_header[block] && enclosing[block].is_none());
        let mut pending: Vec<(Block, Option<Loop>)> =
            roots.rev().map(|header| (header, None)).collect();
        while let Some((block, parent)) = pending.pop() {
            let place = order.len() as u32;
            let owner = parent.filter(|_| !is_header[block]).unwrap_or_else(|| {
                let depth = 1 + parent.map_or(0, |parent| loops[parent].depth);
                loops.push(LoopData {
                    parent,
                    depth,
                    span: place..place,
                })
            });
            pending.extend(
                members[block]
                    .iter()
                    .rev()
                    .map(|&member| (member, Some(owner))),
            );
            order.push(block);
            own_blocks.push((owner, block));
            places[block] = Some((owner, place));
            loops[owner].span.end = place + 1;
        }
        for inner in loops.keys().rev() {
            if let Some(outer) = loops[inner].parent {
                loops[outer].span.end = loops[outer].span.end.max(loops[inner].span.end);
            }
        }
        LoopForest {
            own_blocks: Lists::new(loops.len(), &own_blocks),
            loops,
            order,
            places,
        }
    }

    /// Whether there are no loops.
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Every loop, each before those inside it and before those that it leads to.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    /// The block that dominates the whole loop, and that its back edges lead to.
    pub fn header(&self, id: Loop) -> Block {
        self.blocks(id)[0]
    }

    /// The loop immediately around it.
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent
    }

    /// How many loops its header is in: 1 for an outermost loop.
    pub fn depth(&self, id: Loop) -> u32 {
        self.loops[id].depth
    }

    /// Whether any loop is nested in it.
    pub fn has_inner_loops(&self, id: Loop) -> bool {
        self.own_blocks(id).len() < self.blocks(id).len()
    }

    /// Its blocks, with those of its inner loops. Each comes after its dominators, so the header is
    /// first.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let span = &self.loops[id].span;
        &self.order[span.start as usize..span.end as usize]
    }

    /// Its blocks without those of its inner loops, in reverse postorder.
    pub fn own_blocks(&self, id: Loop) -> &[Block] {
        &self.own_blocks[id]
    }

    /// How many loops the block is in.
    pub fn depth_of(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |inner| self.depth(inner))
    }

    /// The smallest loop that contains the block. `None` also for a block that is newer than the
    /// forest.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.places[block].map(|place| place.0)
    }

    /// The loop whose header the block is.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block)
            .filter(|&inner| self.header(inner) == block)
    }

    /// Whether the block is in the loop, at any depth. It takes constant time.
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.places[block].is_some_and(|(_, place)| self.loops[id].span.contains(&place))
    }

    /// The sources of its back edges.
    pub fn latches<'a>(
        &'a self,
        cfg: &'a Cfg,
        id: Loop,
    ) -> impl Iterator<Item = Block> + Clone + 'a {
        cfg.predecessors(self.header(id))
            .iter()
            .copied()
            .filter(move |&block| self.contains(id, block))
    }

    /// The predecessors of its header that lie outside it.
    pub fn entries<'a>(
        &'a self,
        cfg: &'a Cfg,
        id: Loop,
    ) -> impl Iterator<Item = Block> + Clone + 'a {
        cfg.predecessors(self.header(id))
            .iter()
            .copied()
            .filter(move |&block| !self.contains(id, block))
    }

    /// Whether an edge from the block leaves the loop.
    pub fn is_exiting(&self, cfg: &Cfg, id: Loop, block: Block) -> bool {
        cfg.successors(block)
            .iter()
            .any(|&target| !self.contains(id, target))
    }

    /// The loop's only entry, if that block leads nowhere else.
    pub fn preheader(&self, cfg: &Cfg, id: Loop) -> Option<Block> {
        only(self.entries(cfg, id)).filter(|&entry| cfg.successors(entry).len() == 1)
    }
}

/// The iterator's item, if it has exactly one.
pub(crate) fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

struct Nesting {
    is_header: SecondaryMap<Block, bool>,
    /// The header of the innermost loop that a block is in and does not head.
    enclosing: SecondaryMap<Block, Option<Block>>,
}

impl Nesting {
    /// Inner loops come first and collapse into their headers, so each block is claimed once.
    fn new(cfg: &Cfg, dominators: &Dominators) -> Nesting {
        let mut nesting = Nesting {
            is_header: SecondaryMap::new(),
            enclosing: SecondaryMap::new(),
        };
        let mut collapsed = SecondaryMap::<Block, Option<Block>>::new();
        let mut pending: Vec<Block> = Vec::new();
        for &header in cfg.reverse_postorder().iter().rev() {
            pending.extend(
                cfg.predecessors(header)
                    .iter()
                    .filter(|&&latch| dominators.dominates(header, latch)),
            );
            while let Some(mut member) = pending.pop() {
                nesting.is_header[header] = true;
                while let Some(above) = collapsed[member] {
                    collapsed[member] = collapsed[above].or(Some(above));
                    member = above;
                }
                if member != header {
                    nesting.enclosing[member] = Some(header);
                    collapsed[member] = Some(header);
                    pending.extend(
                        cfg.predecessors(member)
                            .iter()
                            .filter(|&&source| cfg.is_reachable(source)),
                    );
                }
            }
        }
        nesting
    }
}
