//! Duplicates blocks of a function in SSA form, for the passes that give some paths code of their
//! own.
//!
//! A copy assigns the same variables as its original, and phis keep the inputs that they had, so
//! the function is out of SSA form for a while. In that time a pass may copy again, point any edge
//! at any copy of its target, or drop edges. Every path is then the image of an old path, and
//! computes the same. [`BlockCopier::finish`] repairs the phis and rebuilds SSA form, once for all
//! the copies.

use super::{edit, phi_insert, rename};
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Context, Function, Op, Operand, SecondaryMap, Witness};

/// Remembers the original of each copy, for the phis and for the witness.
#[derive(Default)]
pub struct BlockCopier {
    origins: SecondaryMap<Block, Option<Block>>,
    /// The copies that [`BlockCopier::copy_region`] is making.
    latest: SecondaryMap<Block, Option<Block>>,
    pairs: Vec<(Block, Block)>,
}

/// A loop and its copy, before the preheader has been made to choose between them.
pub struct Versions {
    /// The copies of the loop's blocks, in their order.
    pub copies: Vec<Block>,
    /// An empty block that jumps to the copy's header.
    pub to_copy: Block,
    /// An empty block that jumps to the original header.
    pub to_original: Block,
}

impl BlockCopier {
    /// Whether a block may be copied. Inline assembly may define labels, and a call that returns
    /// twice must have one place to return to.
    pub fn can_copy(function: &Function, block: Block) -> bool {
        function.blocks[block]
            .insts
            .iter()
            .all(|inst| match inst.op {
                Op::Asm(_) => false,
                Op::Call(_) => !function.returns_twice(inst),
                _ => true,
            })
    }

    /// The block that this one is a copy of, or else itself.
    pub fn origin(&self, block: Block) -> Block {
        self.origins[block].unwrap_or(block)
    }

    /// A copy with the same successors, which nothing leads to yet.
    pub fn copy(&mut self, function: &mut Function, block: Block) -> Block {
        let origin = self.origin(block);
        let copy = edit::copy_block(function, block);
        function.layout.push(copy);
        self.origins[copy] = Some(origin);
        self.pairs.push((origin, copy));
        copy
    }

    /// Copies of the blocks, in their order. An edge from one of them to another joins their
    /// copies.
    pub fn copy_region(&mut self, function: &mut Function, blocks: &[Block]) -> Vec<Block> {
        let copies: Vec<Block> = blocks
            .iter()
            .map(|&block| self.copy(function, block))
            .collect();
        for (&block, &copy) in blocks.iter().zip(&copies) {
            self.latest[block] = Some(copy);
        }
        for &copy in &copies {
            edit::retarget(function, copy, |target| {
                self.latest[target].unwrap_or(target)
            });
        }
        for &block in blocks {
            self.latest[block] = None;
        }
        copies
    }

    /// Copies a loop whose header is `blocks[0]`. The caller replaces the preheader's jump by a
    /// choice.
    pub fn version_loop(
        &mut self,
        function: &mut Function,
        blocks: &[Block],
        preheader: Block,
    ) -> Versions {
        let copies = self.copy_region(function, blocks);
        let to_copy = self.split_off_terminator(function, preheader);
        let to_original = self.split_off_terminator(function, to_copy);
        edit::end_with_jump(function, to_copy, copies[0]);
        Versions {
            copies,
            to_copy,
            to_original,
        }
    }

    /// Moves the block's terminator to a new block, and jumps there. Edges from either count as the
    /// original's.
    pub fn split_off_terminator(&mut self, function: &mut Function, block: Block) -> Block {
        let rest = function.add_block();
        let terminator = function.terminator(block);
        function.blocks[rest].insts.push(terminator);
        edit::end_with_jump(function, block, rest);
        self.origins[rest] = Some(self.origin(block));
        rest
    }

    /// Removes what can no longer be reached, and restores SSA: each copied variable gives way to
    /// new ones. The witness pairs the copies with their originals. This takes a few sweeps of the
    /// function, so do it once.
    pub fn finish(mut self, function: &mut Function, context: &Context) -> Witness {
        let cfg = Cfg::new(function);
        edit::retain_blocks(function, |block| cfg.is_reachable(block));
        self.mend_phis(function, &cfg);
        function.is_ssa = false;
        phi_insert::run(function, context);
        rename::run(function, context);
        self.pairs.retain(|&(_, copy)| cfg.is_reachable(copy));
        Witness {
            pairs: self.pairs,
            ..Witness::default()
        }
    }

    /// Makes each phi take, from each predecessor, what it took from that block's original.
    fn mend_phis(&self, function: &mut Function, cfg: &Cfg) {
        let mut values = SecondaryMap::<Block, Option<Operand>>::new();
        let mut args = Vec::new();
        for &block in &function.layout {
            let sources = cfg
                .predecessors(block)
                .iter()
                .copied()
                .filter(|&source| cfg.is_reachable(source));
            for phi in function.blocks[block]
                .insts
                .iter_mut()
                .take_while(|inst| inst.op == Op::Phi)
            {
                if function
                    .pool
                    .phi_inputs(phi)
                    .map(|input| input.0)
                    .eq(sources.clone())
                {
                    continue;
                }
                for (from, value) in function.pool.phi_inputs(phi) {
                    values[from] = Some(value);
                }
                let value = |source| {
                    values[self.origin(source)].expect("every edge is an image of an old one")
                };
                args.clear();
                args.extend(
                    sources
                        .clone()
                        .flat_map(|source| [source.into(), value(source)]),
                );
                function.pool.set_args(phi, &args);
            }
        }
    }
}
