//! The order in which blocks are explored: forwards, and each loop as a whole before what follows it.
//!
//! Any order gives sound proofs, as long as the target of every edge that does not go forwards is a loop head here.

use std::ops::RangeInclusive;
use vouch_ir::cfg::{Cfg, Lists};
use vouch_ir::{Block, EntityRef, Function};

const UNREACHED: u32 = u32::MAX;

/// Loops nested deeper than this count as part of the one round them. Settling each before the next one out would go
/// round the innermost once for every level.
const DEEPEST_LOOP: u32 = 4;

pub struct Order {
    rank: Vec<u32>,
    is_head: Vec<bool>,
    /// For each block, the last rank of the innermost loop round it, or its own.
    loop_end: Vec<u32>,
    /// The same, however deep the loop lies.
    own_end: Vec<u32>,
    enclosing: Vec<Option<Block>>,
    /// For each block in an irreducible nest of loops, the outermost head.
    tangles: Vec<Option<Block>>,
    /// How many loops lie round the deepest block.
    pub depth: u32,
    pub cfg: Cfg,
    /// The reachable blocks by rank.
    pub blocks: Vec<Block>,
}

impl Order {
    pub fn new(function: &Function) -> Order {
        let count = function.blocks.len();
        let cfg = Cfg::new(function);
        let forwards = cfg.reverse_postorder();
        let enclosing = enclosing_heads(&cfg, count);
        let with_head = |&block: &Block| Some((enclosing[block.index()]?, block));
        let members = Lists::new(
            count,
            &forwards.iter().filter_map(with_head).collect::<Vec<_>>(),
        );
        let mut nest = Nest {
            rank: vec![UNREACHED; count],
            end: vec![0; count],
            blocks: Vec::with_capacity(forwards.len()),
        };
        for &block in forwards
            .iter()
            .filter(|block| enclosing[block.index()].is_none())
        {
            nest.place(block, &members);
        }
        let Nest { rank, end, blocks } = nest;
        let mut is_head = vec![false; count];
        let mut loop_end = end.clone();
        let mut depths = vec![0; count];
        for &block in forwards {
            let at = block.index();
            let comes_back = |from: &Block| (rank[at]..UNREACHED).contains(&rank[from.index()]);
            is_head[at] = cfg.predecessors(block).iter().any(comes_back);
            depths[at] = enclosing[at].map_or(0, |head| depths[head.index()] + 1);
            if let Some(head) = enclosing[at].filter(|_| !is_head[at] || depths[at] >= DEEPEST_LOOP)
            {
                loop_end[at] = loop_end[head.index()];
            }
        }
        let mut outermost: Vec<Block> = (0..count).map(Block::new).collect();
        let mut is_tangled = vec![false; count];
        for &block in forwards {
            let Some(head) = enclosing[block.index()] else {
                continue;
            };
            outermost[block.index()] = outermost[head.index()];
            let own_loop = rank[head.index()]..=end[head.index()];
            let enters = |from: &Block| {
                rank[from.index()] != UNREACHED && !own_loop.contains(&rank[from.index()])
            };
            is_tangled[outermost[block.index()].index()] |=
                cfg.predecessors(block).iter().any(enters);
        }
        // The inner loops of an irreducible nest are each nearly the whole of it, so none is settled before the others.
        for span in cyclic_spans(&cfg, &rank, &blocks) {
            let members = &blocks[span.clone()];
            if members.iter().any(|block| is_tangled[block.index()]) {
                for block in members {
                    loop_end[block.index()] = *span.end() as u32;
                }
            }
        }
        let tangle = |head: Block| is_tangled[head.index()].then_some(head);
        Order {
            tangles: outermost.into_iter().map(tangle).collect(),
            rank,
            is_head,
            loop_end,
            own_end: end,
            enclosing,
            depth: depths.into_iter().max().unwrap_or(0),
            cfg,
            blocks,
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank
            .get(block.index())
            .is_some_and(|&rank| rank != UNREACHED)
    }

    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    /// By the blocks' numbers.
    pub fn ranks(&self) -> &[u32] {
        &self.rank
    }

    pub fn is_head(&self, block: Block) -> bool {
        self.is_head[block.index()]
    }

    /// The outermost head of the nest of loops that the block is in, if one of them has a second entry.
    pub fn tangle(&self, block: Block) -> Option<Block> {
        self.tangles[block.index()]
    }

    pub fn loop_end(&self, block: Block) -> u32 {
        self.loop_end[block.index()]
    }

    /// The blocks of the innermost loop that this one heads or lies in.
    pub fn loop_of(&self, block: Block) -> Option<&[Block]> {
        let head = if self.is_head(block) {
            block
        } else {
            self.enclosing[block.index()]?
        };
        Some(&self.blocks[self.rank(head) as usize..=self.own_end[head.index()] as usize])
    }
}

/// The ranks, cut wherever no edge leads back across the cut.
fn cyclic_spans(cfg: &Cfg, rank: &[u32], blocks: &[Block]) -> Vec<RangeInclusive<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for (at, &block) in blocks.iter().enumerate() {
        let sources = cfg
            .predecessors(block)
            .iter()
            .map(|from| rank[from.index()]);
        end = sources
            .filter(|&from| from != UNREACHED)
            .fold(end, u32::max);
        if end as usize <= at {
            spans.push(start..=at);
            start = at + 1;
        }
    }
    spans
}

/// The blocks, as they are put in order.
struct Nest {
    rank: Vec<u32>,
    end: Vec<u32>,
    blocks: Vec<Block>,
}

impl Nest {
    /// Adds the block, and then those of the loop that it heads.
    fn place(&mut self, block: Block, members: &Lists<Block, Block>) {
        self.rank[block.index()] = self.blocks.len() as u32;
        self.blocks.push(block);
        for &member in &members[block] {
            self.place(member, members);
        }
        self.end[block.index()] = self.blocks.len() as u32 - 1;
    }
}

/// For each block, the head of the innermost loop that it is in but does not head.
fn enclosing_heads(cfg: &Cfg, count: usize) -> Vec<Option<Block>> {
    // An unreachable block stays at 0, and so is in no loop.
    let mut position = vec![0; count];
    for (index, block) in cfg.reverse_postorder().iter().enumerate() {
        position[block.index()] = index;
    }
    let mut enclosing: Vec<Option<Block>> = vec![None; count];
    // Some loop round each block, so that the outermost so far is found in few steps.
    let mut outer: Vec<Block> = (0..count).map(Block::new).collect();
    let mut pending: Vec<Block> = Vec::new();
    let at = Block::index;
    for &head in cfg.reverse_postorder().iter().rev() {
        pending.extend(cfg.predecessors(head));
        while let Some(mut block) = pending.pop() {
            while outer[at(block)] != block {
                outer[at(block)] = outer[at(outer[at(block)])];
                block = outer[at(block)];
            }
            if position[at(block)] > position[at(head)] {
                enclosing[at(block)] = Some(head);
                outer[at(block)] = head;
                pending.extend(cfg.predecessors(block));
            }
        }
    }
    enclosing
}
