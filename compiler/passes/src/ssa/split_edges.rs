//! `split-edges`: puts an empty block on each critical edge, that is, each edge from a branch to a
//! join.
//!
//! Code that must run on just one edge then always has a place: before its source's jump, or at the
//! start of its target. `regalloc` relies on that.

use super::edit;
use rustc_hash::FxHashMap;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, BlockData, Context, Function, Op, Witness};

/// Runs `split-edges`, at any stage.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    split_edges_into(function, |_, _| true);
    Witness::default()
}

/// Splits the critical edges into the blocks that `is_chosen` picks.
pub(crate) fn split_edges_into(
    function: &mut Function,
    is_chosen: impl Fn(&Function, Block) -> bool,
) {
    let cfg = Cfg::new(function);
    let old_layout = std::mem::take(&mut function.layout);
    let mut middles = FxHashMap::default();
    // Only a block that falls into its target goes after its source, so that no other edge gains a
    // jump.
    let mut out_of_line = Vec::new();
    for (position, &source) in old_layout.iter().enumerate() {
        function.layout.push(source);
        let terminator = function.terminator(source);
        if terminator.op == Op::Jump {
            continue;
        }
        for &target in cfg.successors(source) {
            if cfg.predecessors(target).len() > 1 && is_chosen(function, target) {
                let middle = function.blocks.push(BlockData::default());
                function.push(middle, Op::Jump, &[], &[target.into()], terminator.loc);
                middles.insert((source, target), middle);
                let falls_through = old_layout.get(position + 1) == Some(&target);
                if falls_through {
                    function.layout.push(middle);
                } else {
                    out_of_line.push(middle);
                }
            }
        }
        edit::retarget(function, source, |target| {
            middles.get(&(source, target)).copied().unwrap_or(target)
        });
    }
    function.layout.extend(out_of_line);
    for target in old_layout {
        edit::relabel_phis(function, target, |source| {
            middles.get(&(source, target)).copied().unwrap_or(source)
        });
    }
}
