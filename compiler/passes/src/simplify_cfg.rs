//! `simplify-cfg`: bypasses empty blocks, removes unreachable ones, and joins blocks that always run together.
//!
//! An empty block that leads to phis stays, as that is where their copies will go. So does one block of an empty loop.

use crate::edit;
use crate::evaluate::{Evaluator, target_for};
use vouch_ir::cfg::Cfg;
use vouch_ir::*;

pub fn run(function: &mut Function, &Context { globals, .. }: &Context) -> Witness {
    if edit::is_generic_ssa(function) {
        bypass_empty_blocks(function, globals);
        edit::prune(function);
        merge_chains(function);
    }
    Witness::default()
}

/// Where a jump to each block may go instead.
struct Detours(Vec<Block>);

impl Detours {
    fn destination(&mut self, mut block: Block) -> Block {
        while self.0[block.index()] != block {
            self.0[block.index()] = self.0[self.0[block.index()].index()];
            block = self.0[block.index()];
        }
        block
    }
}

/// Successors come first, so a branch round nothing becomes a jump that may be bypassed in turn. Back edges need a
/// second sweep.
fn bypass_empty_blocks(function: &mut Function, globals: &Globals) {
    let cfg = Cfg::new(function);
    let mut detours = Detours(function.blocks.keys().collect());
    for _sweep in 0..2 {
        for &block in cfg.reverse_postorder().iter().rev() {
            edit::retarget(function, block, |target| detours.destination(target));
            let Some(target) = only_target(function, globals, block) else { continue };
            if edit::terminator(function, block).op != Op::Jump {
                edit::end_with_jump(function, block, target);
            }
            if function.blocks[block].insts.len() == 1 && function.blocks[target].insts[0].op != Op::Phi {
                detours.0[block.index()] = target;
            }
        }
    }
}

fn only_target(function: &Function, globals: &Globals, block: Block) -> Option<Block> {
    let first = function.successors(block).next()?;
    if function.successors(block).all(|target| target == first) {
        return Some(first);
    }
    let terminator = edit::terminator(function, block);
    let args = function.args(&terminator);
    target_for(&Evaluator { slots: &function.slots, globals }, terminator.op, args[0], args)
}

/// Appends to each block the successor that only it leads to.
fn merge_chains(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut heads: Vec<Block> = function.blocks.keys().collect();
    for &block in cfg.reverse_postorder() {
        let &[predecessor] = cfg.predecessors(block) else { continue };
        if cfg.successors(predecessor).len() != 1 {
            continue;
        }
        let head = heads[predecessor.index()];
        heads[block.index()] = head;
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        // In SSA, the phis of a reachable block with one predecessor do not read each other.
        for phi in insts.iter_mut().take_while(|inst| inst.op == Op::Phi) {
            let value = function.args(phi)[1];
            phi.op = Op::Copy;
            function.pool.set_args(phi, &[value]);
        }
        function.blocks[head].insts.pop();
        function.blocks[head].insts.append(&mut insts);
    }
    edit::retain_blocks(function, |block| heads[block.index()] == block);
    for block in function.layout.clone() {
        edit::relabel_phis(function, block, |predecessor| heads[predecessor.index()]);
    }
}
