//! `simplify-cfg`: bypasses empty blocks, removes unreachable ones, and merges blocks that always
//! run together. Copies go too, since merging blocks makes them out of phis.
//!
//! An empty block that leads to phis stays, because that is where their copies will go. One block
//! of an empty loop stays too, because a loop that never ends must still never end.

use crate::analysis::evaluate::{Evaluator, target_for};
use crate::ssa::edit::{self, Replacements};
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Cond, Context, EntityRef, Function, Globals, Op, Type, Witness};

/// Runs `simplify-cfg` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, &Context { globals, .. }: &Context) -> Witness {
    if edit::is_generic_ssa(function) {
        bypass_empty_blocks(function, globals);
        edit::prune(function);
        remove_copies(function);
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

/// Successors are visited first, so a branch whose arms are both empty becomes a jump that may be
/// bypassed in its turn. Back edges need a second sweep.
fn bypass_empty_blocks(function: &mut Function, globals: &Globals) {
    let cfg = Cfg::new(function);
    let mut detours = Detours(function.blocks.keys().collect());
    for _sweep in 0..2 {
        for &block in cfg.reverse_postorder().iter().rev() {
            edit::retarget(function, block, |target| detours.destination(target));
            let Some(target) = only_target(function, globals, block) else {
                simplify_switch(function, block);
                continue;
            };
            if function.terminator(block).op != Op::Jump {
                edit::end_with_jump(function, block, target);
            }
            if function.blocks[block].insts.len() == 1
                && function.blocks[target].insts[0].op != Op::Phi
            {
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
    let terminator = function.terminator(block);
    let args = function.args(&terminator);
    target_for(
        &Evaluator::new(function, globals),
        terminator.op,
        args[0],
        args,
    )
}

/// A phi with one input is a copy too. Every block is reachable, so copies form no cycle.
fn remove_copies(function: &mut Function) {
    let mut replacements = Replacements::new(function);
    for inst in function.insts() {
        if let (Op::Copy, &[value]) | (Op::Phi, &[_, value]) = (inst.op, function.args(inst)) {
            replacements.replace(function.results(inst)[0], value);
        }
    }
    replacements.apply(function);
}

/// A switch with one case that does not go to the default is a branch, which more passes
/// understand.
fn simplify_switch(function: &mut Function, block: Block) {
    let switch = function.terminator(block);
    let (Op::Switch, &[value, default, ref cases @ ..]) = (switch.op, function.args(&switch))
    else {
        return;
    };
    let mut cases = cases.chunks_exact(2).filter(|case| case[1] != default);
    if let (Some(&[constant, target]), None) = (cases.next(), cases.next()) {
        let is_equal = function.add_var(Type::I32);
        let first = function.pool.next_id();
        function.blocks[block].insts.pop();
        function.push(
            block,
            Op::Compare(Cond::Eq),
            &[is_equal],
            &[value, constant],
            switch.loc,
        );
        function.push(
            block,
            Op::Branch,
            &[],
            &[is_equal.into(), target, default],
            switch.loc,
        );
        function.pool.record_expansion(first, &switch);
    }
}

/// Appends to each block the successor that only it leads to.
fn merge_chains(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut heads: Vec<Block> = function.blocks.keys().collect();
    for &block in cfg.reverse_postorder() {
        let &[predecessor] = cfg.predecessors(block) else {
            continue;
        };
        if cfg.successors(predecessor).len() != 1 {
            continue;
        }
        let head = heads[predecessor.index()];
        heads[block.index()] = head;
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        function.blocks[head].insts.pop();
        function.blocks[head].insts.append(&mut insts);
    }
    edit::retain_blocks(function, |block| heads[block.index()] == block);
    for block in function.layout.clone() {
        edit::relabel_phis(function, block, |predecessor| heads[predecessor.index()]);
    }
}
