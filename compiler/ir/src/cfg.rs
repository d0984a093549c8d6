//! The control-flow graph, its dominator tree and the dominance frontiers.
//!
//! Each is a snapshot, to be built again when an edge changes. Nothing here recurses, so no
//! function is too deep for the stack.
//!
//! Dominators are found by the simple variant in Lengauer and Tarjan, "A Fast Algorithm for Finding
//! Dominators in a Flowgraph" (1979). Frontiers follow Cooper, Harvey and Kennedy, "A Simple, Fast
//! Dominance Algorithm" (2001).

use crate::{Block, EntityRef, Function, Inst, Operand};
use std::marker::PhantomData;
use std::ops::Index;

const NONE: u32 = u32::MAX;

impl Function {
    /// The last instruction of a block that is in the layout.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        let insts = &self.blocks[block].insts;
        insts[insts.len() - 1]
    }

    /// The value that a phi takes on the edge from `predecessor`. Panics if there is no such edge.
    pub fn phi_input(&self, phi: &Inst, predecessor: Block) -> Operand {
        let input = self
            .pool
            .phi_inputs(phi)
            .find(|input| input.0 == predecessor);
        input.expect("a phi lists each predecessor").1
    }
}

/// A list for each key, all in one allocation.
#[derive(Clone, Debug)]
pub struct Lists<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K: EntityRef, T: Copy> Lists<K, T> {
    /// Groups `pairs`, whose keys are below `key_count`, and keeps their order.
    pub fn new(key_count: usize, pairs: &[(K, T)]) -> Self {
        let mut starts = vec![0u32; key_count + 1];
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        for index in 0..key_count {
            starts[index + 1] += starts[index];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Lists {
            starts,
            items,
            key: PhantomData,
        }
    }
}

impl<K: EntityRef, T> Index<K> for Lists<K, T> {
    type Output = [T];

    /// A key that is newer than the lists has an empty one.
    #[inline]
    fn index(&self, key: K) -> &[T] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// The edges, each once, and a depth-first search from the entry.
#[derive(Clone, Debug)]
pub struct Cfg {
    predecessors: Lists<Block, Block>,
    successors: Lists<Block, Block>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
    /// For each block, its place in `preorder`.
    numbers: Vec<u32>,
    /// By number, the parent in the search tree.
    parents: Vec<u32>,
}

impl Cfg {
    /// The graph of the blocks in the function's layout.
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut edges = Vec::with_capacity(2 * function.layout.len());
        let mut last_source = vec![NONE; count];
        for &source in &function.layout {
            for target in function.successors(source) {
                if std::mem::replace(&mut last_source[target.index()], source.as_u32())
                    != source.as_u32()
                {
                    edges.push((source, target));
                }
            }
        }
        let successors = Lists::new(count, &edges);
        edges.iter_mut().for_each(|edge| *edge = (edge.1, edge.0));
        let mut cfg = Cfg {
            predecessors: Lists::new(count, &edges),
            successors,
            reverse_postorder: Vec::with_capacity(function.layout.len()),
            preorder: Vec::with_capacity(function.layout.len()),
            numbers: vec![NONE; count],
            parents: Vec::with_capacity(function.layout.len()),
        };
        cfg.search(function.entry());
        cfg
    }

    /// Takes the last successor first, so that the reverse postorder has the first one first.
    fn search(&mut self, entry: Block) {
        let mut stack = vec![(entry, self.enter(entry, 0))];
        while let Some((block, remaining)) = stack.last_mut() {
            let block = *block;
            let number = self.numbers[block.index()];
            if *remaining == 0 {
                self.reverse_postorder.push(block);
                stack.pop();
                continue;
            }
            *remaining -= 1;
            let next = self.successors[block][*remaining];
            if !self.is_reachable(next) {
                stack.push((next, self.enter(next, number)));
            }
        }
        self.reverse_postorder.reverse();
    }

    /// Numbers the block, and counts its successors.
    fn enter(&mut self, block: Block, parent: u32) -> usize {
        self.numbers[block.index()] = self.preorder.len() as u32;
        self.preorder.push(block);
        self.parents.push(parent);
        self.successors[block].len()
    }

    /// The blocks with an edge to this one, in layout order and each once. Unreachable ones are
    /// included.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The targets of the block's terminator, in its order and each once.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    /// The reachable blocks, each after its dominators.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// Whether some path leads to the block from the entry.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers[block.index()] != NONE
    }

    fn predecessor_numbers(&self, number: u32) -> impl Iterator<Item = u32> {
        let predecessors = self.predecessors(self.preorder[number as usize]);
        predecessors
            .iter()
            .map(|block| self.numbers[block.index()])
            .filter(|&number| number != NONE)
    }
}

/// The dominator tree of the reachable blocks.
#[derive(Clone, Debug)]
pub struct Dominators {
    parents: Vec<Option<Block>>,
    children: Lists<Block, Block>,
    preorder: Vec<Block>,
    /// For each block, the part of `preorder` that it dominates.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    /// Builds the tree, in nearly linear time.
    pub fn new(cfg: &Cfg) -> Dominators {
        let count = cfg.numbers.len();
        let mut parents = vec![None; count];
        for (number, &parent) in immediate_dominators(cfg).iter().enumerate().skip(1) {
            parents[cfg.preorder[number].index()] = Some(cfg.preorder[parent as usize]);
        }
        let with_parent = |&block: &Block| Some((parents[block.index()]?, block));
        let edges: Vec<(Block, Block)> = cfg
            .reverse_postorder
            .iter()
            .filter_map(with_parent)
            .collect();
        let children = Lists::new(count, &edges);

        let mut preorder = Vec::with_capacity(cfg.preorder.len());
        let mut spans = vec![(NONE, 0); count];
        let mut stack = vec![cfg.preorder[0]];
        while let Some(block) = stack.pop() {
            spans[block.index()] = (preorder.len() as u32, preorder.len() as u32 + 1);
            preorder.push(block);
            stack.extend(children[block].iter().rev());
        }
        for &(parent, child) in edges.iter().rev() {
            spans[parent.index()].1 = spans[parent.index()].1.max(spans[child.index()].1);
        }
        Dominators {
            parents,
            children,
            preorder,
            spans,
        }
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block.index()]
    }

    /// The blocks that this one immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.children[block]
    }

    /// The reachable blocks, each followed at once by those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A block dominates itself. False if either is unreachable.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (start, end) = self.spans[dominator.index()];
        (start..end).contains(&self.spans[block.index()].0)
    }

    /// For each block, the joins where its dominance ends. Their number is quadratic in the depth
    /// of nested loops.
    pub fn frontiers(&self, cfg: &Cfg) -> Lists<Block, Block> {
        let mut pairs = Vec::new();
        let mut last_join = vec![None; self.parents.len()];
        for &join in cfg.reverse_postorder() {
            for &predecessor in cfg
                .predecessors(join)
                .iter()
                .filter(|&&block| cfg.is_reachable(block))
            {
                let mut runner = Some(predecessor);
                while let Some(block) = runner
                    && runner != self.parent(join)
                    && last_join[block.index()].replace(join) != Some(join)
                {
                    pairs.push((block, join));
                    runner = self.parent(block);
                }
            }
        }
        Lists::new(self.parents.len(), &pairs)
    }
}

/// Lengauer and Tarjan's algorithm, with path compression, on the search's numbers.
fn immediate_dominators(cfg: &Cfg) -> Vec<u32> {
    let count = cfg.preorder.len();
    let identity: Vec<u32> = (0..count as u32).collect();
    let mut forest = LinkEvalForest {
        ancestors: vec![NONE; count],
        best: identity.clone(),
        semi: identity,
        path: Vec::new(),
    };
    let mut dominators = vec![0; count];
    // Linked lists of the blocks that have each semidominator.
    let mut first_waiting = vec![NONE; count];
    let mut next_waiting = vec![NONE; count];
    for node in (1..count).rev() {
        for predecessor in cfg.predecessor_numbers(node as u32) {
            let best = forest.least_on_path(predecessor);
            forest.semi[node] = forest.semi[node].min(forest.semi[best as usize]);
        }
        next_waiting[node] =
            std::mem::replace(&mut first_waiting[forest.semi[node] as usize], node as u32);
        let parent = cfg.parents[node];
        forest.ancestors[node] = parent;
        let mut waiting = std::mem::replace(&mut first_waiting[parent as usize], NONE);
        while waiting != NONE {
            let best = forest.least_on_path(waiting);
            dominators[waiting as usize] = if forest.semi[best as usize] < parent {
                best
            } else {
                parent
            };
            waiting = next_waiting[waiting as usize];
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    dominators
}

/// The processed part of the search tree, with the semidominator of each node.
struct LinkEvalForest {
    ancestors: Vec<u32>,
    best: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<usize>,
}

impl LinkEvalForest {
    /// The node with the least semidominator between `node` and its root, the root aside.
    fn least_on_path(&mut self, node: u32) -> u32 {
        let mut current = node as usize;
        while self.ancestors[current] != NONE
            && self.ancestors[self.ancestors[current] as usize] != NONE
        {
            self.path.push(current);
            current = self.ancestors[current] as usize;
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestors[below] as usize;
            if self.semi[self.best[above] as usize] < self.semi[self.best[below] as usize] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.best[node as usize]
    }
}
