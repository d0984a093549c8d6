//! Puts the prologue as late as it can go (see [`Region`]), and lets the returns that seldom run share an epilogue.

use super::plan::{self, Plan};
use crate::flow::{self, Flow};
use crate::region::Region;
use vouch_ir::{Block, Function, Op, Operand, SecondaryMap, Witness};

/// A return that runs less often than this jumps to a shared epilogue.
const RARE: f32 = 0.2;

/// The blocks that run with the frame. None is shared with a path that avoids the prologue.
pub fn enclose(function: &mut Function, plan: &Plan, witness: &mut Witness) -> Region {
    let whole = Region { start: function.entry(), blocks: SecondaryMap::with_default(true), shared: Vec::new() };
    let needs_frame = |block: Block| function.blocks[block].insts.iter().any(|inst| plan::needs_frame(function, inst));
    // The unnamed arguments must be stored before their registers are used for anything else.
    if plan.frame.size == 0 || !plan.unnamed.is_empty() || needs_frame(function.entry()) {
        return whole;
    }
    let flow = Flow::new(function);
    let Some(mut region) = Region::around(function, &flow, needs_frame) else { return whole };
    flow::drop_blocks(function, |block| !flow.is_reachable(block));
    unshare(function, &mut region, witness);
    region
}

/// Gives the paths that avoid the prologue their own copies of the shared blocks.
fn unshare(function: &mut Function, region: &mut Region, witness: &mut Witness) {
    let mut copies = SecondaryMap::<Block, Option<Block>>::new();
    for block in region.shared.drain(..) {
        let copy = function.add_block();
        for inst in function.blocks[block].insts.clone() {
            let (results, args) = (function.results(&inst).to_vec(), function.args(&inst).to_vec());
            function.push(copy, inst.op, &results, &args, inst.loc);
        }
        copies[block] = Some(copy);
        witness.pairs.push((block, copy));
    }
    let outside = function.layout.iter().filter(|&&block| !region.blocks[block]);
    for terminator in outside.filter_map(|&block| function.blocks[block].insts.last()) {
        for arg in function.pool.args_mut(terminator) {
            if let Operand::Block(target) = arg {
                *target = copies[*target].unwrap_or(*target);
            }
        }
    }
}

/// The most frequent return takes part too, since `layout` lets it fall through.
pub fn share_epilogue(function: &mut Function, plan: &Plan, region: &mut Region) {
    let is_return = |block: Block| function.blocks[block].insts.last().is_some_and(|inst| inst.op == Op::Return);
    let mut returns: Vec<Block> =
        function.layout.iter().copied().filter(|&block| region.blocks[block] && is_return(block)).collect();
    if returns.len() < 2 || plan.frame.saves.len() < 2 {
        return;
    }
    let flow = Flow::new(function);
    returns.sort_by(|&a, &b| flow.frequency(a).total_cmp(&flow.frequency(b)));
    let Some(usual) = returns.pop() else { return };
    returns.retain(|&block| flow.frequency(block) < RARE);
    if returns.is_empty() {
        return;
    }
    let shared = function.add_block();
    region.blocks[shared] = true;
    for block in returns.into_iter().chain([usual]) {
        let Some(ret) = function.blocks[block].insts.pop() else { continue };
        function.push(block, Op::Jump, &[], &[shared.into()], ret.loc);
        function.blocks[shared].insts = vec![ret];
    }
}
