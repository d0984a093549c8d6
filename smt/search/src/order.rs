//! The order in which blocks are explored: forwards, and each loop as a whole before what follows it.
//!
//! Any order gives sound proofs, as long as the target of every edge that does not go forwards is a loop head here.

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
    /// How many loops lie round the deepest block.
    pub depth: u32,
    /// Reachable predecessors, each once.
    pub predecessors: Vec<Vec<Block>>,
    /// The reachable blocks by rank.
    pub blocks: Vec<Block>,
}

impl Order {
    pub fn new(function: &Function) -> Order {
        let count = function.blocks.len();
        let forwards = reverse_postorder(function);
        let mut predecessors = vec![Vec::new(); count];
        for &block in &forwards {
            for target in function.successors(block) {
                if predecessors[target.index()].last() != Some(&block) {
                    predecessors[target.index()].push(block);
                }
            }
        }
        let rank = vec![UNREACHED; count];
        let is_head = vec![false; count];
        let loop_end = vec![0; count];
        let blocks = Vec::with_capacity(forwards.len());
        let mut order = Order {
            rank,
            is_head,
            loop_end,
            own_end: Vec::new(),
            enclosing: Vec::new(),
            depth: 0,
            predecessors,
            blocks,
        };
        let enclosing = enclosing_heads(&forwards, &order.predecessors);
        let mut members = vec![Vec::new(); count];
        let mut outermost = Vec::new();
        for &block in &forwards {
            enclosing[block.index()]
                .map_or(&mut outermost, |head| &mut members[head.index()])
                .push(block);
        }
        outermost
            .into_iter()
            .for_each(|block| order.place(block, &members));
        order.own_end = order.loop_end.clone();
        let mut depths = vec![0; count];
        for &block in &forwards {
            let is_head = order.predecessors[block.index()]
                .iter()
                .any(|&from| order.rank(from) >= order.rank(block));
            order.is_head[block.index()] = is_head;
            depths[block.index()] =
                enclosing[block.index()].map_or(0, |head| depths[head.index()] + 1);
            if let Some(head) = enclosing[block.index()]
                .filter(|_| !is_head || depths[block.index()] >= DEEPEST_LOOP)
            {
                order.loop_end[block.index()] = order.loop_end[head.index()];
            }
        }
        Order {
            depth: depths.into_iter().max().unwrap_or(0),
            enclosing,
            ..order
        }
    }

    fn place(&mut self, block: Block, members: &[Vec<Block>]) {
        self.rank[block.index()] = self.blocks.len() as u32;
        self.blocks.push(block);
        members[block.index()]
            .iter()
            .for_each(|&member| self.place(member, members));
        self.loop_end[block.index()] = self.blocks.len() as u32 - 1;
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

fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut finished = Vec::with_capacity(function.layout.len());
    let mut seen = vec![false; function.blocks.len()];
    let mut stack = vec![(function.entry(), function.successors(function.entry()))];
    seen[function.entry().index()] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(next) if !std::mem::replace(&mut seen[next.index()], true) => {
                stack.push((next, function.successors(next)));
            }
            Some(_) => {}
            None => {
                finished.push(*block);
                stack.pop();
            }
        }
    }
    finished.reverse();
    finished
}

/// For each block, the head of the innermost loop that it is in but does not head.
fn enclosing_heads(forwards: &[Block], predecessors: &[Vec<Block>]) -> Vec<Option<Block>> {
    let mut position = vec![0; predecessors.len()];
    forwards
        .iter()
        .enumerate()
        .for_each(|(index, block)| position[block.index()] = index);
    let mut enclosing: Vec<Option<Block>> = vec![None; predecessors.len()];
    for &head in forwards.iter().rev() {
        let mut pending = predecessors[head.index()].clone();
        while let Some(mut block) = pending.pop() {
            while let Some(outer) = enclosing[block.index()] {
                block = outer;
            }
            if position[block.index()] > position[head.index()] {
                enclosing[block.index()] = Some(head);
                pending.extend(&predecessors[block.index()]);
            }
        }
    }
    enclosing
}
