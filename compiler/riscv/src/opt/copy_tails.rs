//! `copy-tails`: tail duplication. Where `layout` has left a frequent jump to a short run of code,
//! a copy of that code takes the jump's place.
//!
//! The run goes up to a return or a branch. The witness pairs each block with its copies. See
//! Mueller and Whalley, "Avoiding Unconditional Jumps by Code Replication" (1992).

use super::layout;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Context, Function, Inst, Op, Operand, Witness};
use vouch_passes::analysis::WeightedCfg;
use vouch_passes::ssa::edit;

const MAX_LENGTH: usize = 16;
/// Each instruction that is added must save this many jumps in a run of the function.
const MIN_SAVING: f32 = 0.12;
/// However often it runs, a piece that ends in a branch is at most this long.
const MAX_BRANCHING_LENGTH: usize = 6;

type Tail = SmallVec<[Block; 2]>;

/// Runs `copy-tails` on a function that has been through `frame`.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    let mut witness = Witness::default();
    if function.layout.len() < 3 {
        return witness;
    }
    let cfg = WeightedCfg::new(function);
    let old_layout = function.layout.clone();
    let next = |index: usize| old_layout.get(index + 1).copied();
    let choose = |(index, &block): (usize, &Block)| {
        Some((index, worth_copying(function, &cfg, block, next(index))?))
    };
    let tails: Vec<(usize, Tail)> = old_layout.iter().enumerate().filter_map(choose).collect();
    if tails.is_empty() {
        return witness;
    }
    // All are copied before any block changes.
    let copies: Vec<Tail> = tails
        .iter()
        .map(|(_, tail)| {
            tail.iter()
                .map(|&block| edit::copy_block(function, block))
                .collect()
        })
        .collect();
    let mut added = tails.iter().zip(copies).peekable();
    function.layout.clear();
    for (index, &block) in old_layout.iter().enumerate() {
        function.layout.push(block);
        let Some(((_, tail), copies)) = added.next_if(|((at, _), _)| *at == index) else {
            continue;
        };
        let mut previous = block;
        for (&original, copy) in tail.iter().zip(copies) {
            edit::redirect(function, previous, original, copy);
            layout::put_rarer_last(function, &cfg, original, copy);
            function.layout.push(copy);
            witness.pairs.push((original, copy));
            previous = copy;
        }
    }
    let cfg = Cfg::new(function);
    edit::retain_blocks(function, |block| cfg.is_reachable(block));
    witness
}

/// The blocks that this one jumps to, if copying them is profitable. `next` follows it in the
/// layout.
fn worth_copying(
    function: &Function,
    cfg: &WeightedCfg,
    block: Block,
    next: Option<Block>,
) -> Option<Tail> {
    let (target, weight) = jump_out(function, cfg, block, next)?;
    let mut tail = Tail::new();
    let mut length = 0;
    let mut last = target;
    loop {
        let insts = &function.blocks[last].insts;
        length += insts.len() - 1;
        let is_unique = |(index, inst): (usize, &Inst)| {
            inst.op.is_event() && !function.is_tail_call(last, index)
        };
        if length + tail.len() > MAX_LENGTH
            || last == block
            || insts.iter().enumerate().any(is_unique)
        {
            return None;
        }
        tail.push(last);
        let share_saved = match (function.terminator(last).op, cfg.successors(last)) {
            (Op::Jump, &[only]) if Some(only) != next => {
                last = only;
                continue;
            }
            (Op::Return | Op::Jump, _) => 1.0,
            (Op::RvBranch(_), _) if length >= MAX_BRANCHING_LENGTH => return None,
            (Op::RvBranch(_), successors)
                if next.is_some_and(|next| successors.contains(&next)) =>
            {
                1.0
            }
            (Op::RvBranch(_), _) => {
                length += 1;
                cfg.branches(last)
                    .map(|(_, share)| share)
                    .fold(0.0, f32::max)
            }
            _ => return None,
        };
        return (weight * share_saved >= MIN_SAVING * length as f32).then_some(tail);
    }
}

/// The target of the jump that the block will end with, and how often it runs.
fn jump_out(
    function: &Function,
    cfg: &WeightedCfg,
    block: Block,
    next: Option<Block>,
) -> Option<(Block, f32)> {
    let last = function.terminator(block);
    let (Op::Jump | Op::RvBranch(_), Some(&Operand::Block(target))) =
        (last.op, function.args(&last).last())
    else {
        return None;
    };
    if function.successors(block).any(|to| Some(to) == next) {
        return None;
    }
    let (_, share) = cfg.branches(block).find(|&(to, _)| to == target)?;
    Some((target, share * cfg.frequency(block)))
}
