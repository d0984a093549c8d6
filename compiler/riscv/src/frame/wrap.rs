//! Puts the prologue as late as it can go (see [`FramedRegion`]), and lets the returns share an
//! epilogue.

use super::plan::{self, FramePlan};
use crate::analysis::shrink_wrap::{Budget, FramedRegion};
use vouch_ir::{Block, Frame, Function, Goal, Op, SecondaryMap, Witness};
use vouch_passes::analysis::WeightedCfg;
use vouch_passes::ssa::edit;

/// How many instructions the prologues after the first may add up to.
const MAX_REPEATED: usize = 40;

/// The blocks that run with the frame. None is shared with a path that avoids the prologue.
pub fn enclose(
    function: &mut Function,
    plan: &FramePlan,
    goal: Goal,
    witness: &mut Witness,
) -> FramedRegion {
    let needs_frame = |block: Block| {
        plan.tail_calls
            .before(function, block)
            .iter()
            .any(|inst| plan::needs_frame(function, inst))
    };
    // The unnamed arguments must be stored before their registers are used for anything else.
    // A profiler that follows frame pointers may look at any time.
    // So may a debugger, at a pinned slot. A large frame is probed on entry.
    let is_needed_at_once = !plan.unnamed.is_empty()
        || function.codegen.frame_pointer
        || function.slots.values().any(|slot| slot.pinned)
        || (function.codegen.probes_stack && plan.frame.size > Frame::PROBE_INTERVAL);
    if plan.frame.size == 0 || is_needed_at_once || needs_frame(function.entry()) {
        return FramedRegion::whole(function);
    }
    let cfg = WeightedCfg::new(function);
    let mut budget = Budget::of(goal);
    budget.starts = budget
        .starts
        .min(1 + MAX_REPEATED / (plan.frame.saves.len() + 1));
    let Some(mut region) = FramedRegion::around(function, &cfg, budget, needs_frame) else {
        return FramedRegion::whole(function);
    };
    edit::retain_blocks(function, |block| cfg.is_reachable(block));
    unshare(function, &mut region, witness);
    region
}

/// Gives the paths that avoid the prologue their own copies of the shared blocks.
fn unshare(function: &mut Function, region: &mut FramedRegion, witness: &mut Witness) {
    let mut copies = SecondaryMap::<Block, Option<Block>>::new();
    for block in region.shared.drain(..) {
        let copy = edit::copy_block(function, block);
        function.layout.push(copy);
        copies[block] = Some(copy);
        witness.pairs.push((block, copy));
    }
    for block in function
        .layout
        .clone()
        .into_iter()
        .filter(|&block| !region.blocks[block])
    {
        edit::retarget(function, block, |target| copies[target].unwrap_or(target));
    }
}

/// Makes the returns jump to one epilogue. Later, `layout` lets the most frequent one fall into it,
/// and `copy-tails` gives other frequent ones their own again.
pub fn share_epilogue(function: &mut Function, plan: &FramePlan, region: &mut FramedRegion) {
    let has_epilogue = |&block: &Block| {
        let is_return = function.terminator(block).op == Op::Return;
        is_return && region.blocks[block] && !plan.makes_tail_call(function, block, true)
    };
    let returns: Vec<Block> = function
        .layout
        .iter()
        .copied()
        .filter(has_epilogue)
        .collect();
    if returns.len() < 2 || plan.frame.size == 0 {
        return;
    }
    let shared = function.add_block();
    region.blocks[shared] = true;
    let kept = function.terminator(returns[0]);
    function.blocks[shared].insts = vec![kept];
    for block in returns {
        let dropped = function.terminator(block);
        function.pool.record_merge(&kept, &dropped);
        edit::set_terminator(function, block, Op::Jump, &[shared.into()]);
    }
}
