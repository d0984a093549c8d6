//! `layout`: block placement. It orders the blocks so that few jumps run.
//!
//! First every edge skips the blocks that only jump, which `split-edges` made and no move came to
//! fill. Then edges join blocks into chains, the most frequent edge first, as in Pettis and Hansen,
//! "Profile Guided Code Positioning" (1990). Chains that lead only to an error go last. A jump
//! to the next block takes no instruction.

use vouch_ir::{Block, Context, EntityRef, Function, Op, Operand, SecondaryMap, Witness};
use vouch_passes::analysis::WeightedCfg;
use vouch_passes::ssa::edit;

/// Of two edges that save as much, the more frequent one falls through.
const TIE_BREAK: f32 = 0.01;

/// Runs `layout` on a function that has been through `frame`, and so has no phis.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    skip_jumps(function);
    let cfg = WeightedCfg::new(function);
    edit::retain_blocks(function, |block| cfg.is_reachable(block));
    let next = chains(function, &cfg);
    let mut follows = SecondaryMap::<Block, bool>::new();
    for &block in next.values().flatten() {
        follows[block] = true;
    }
    let mut heads: Vec<Block> = cfg
        .order()
        .iter()
        .copied()
        .filter(|&block| !follows[block])
        .collect();
    heads[1..].sort_by_key(|&head| cfg.is_dead_end(head));
    function.layout = heads
        .into_iter()
        .flat_map(|head| std::iter::successors(Some(head), |&block| next[block]))
        .collect();
    for &block in cfg.order() {
        if next[block].is_none() {
            put_rarer_last(function, &cfg, block, block);
        }
    }
    Witness::default()
}

/// Makes the rarer target of the block's branch its second one, which a branch that cannot fall
/// through reaches by an extra jump. The probabilities are those of the block `like`.
pub(crate) fn put_rarer_last(
    function: &mut Function,
    cfg: &WeightedCfg,
    like: Block,
    block: Block,
) {
    let last = function.terminator(block);
    if let (Op::RvBranch(cond), &[_, _, _, second]) = (last.op, function.args(&last))
        && cfg
            .branches(like)
            .any(|(to, share)| second == to.into() && share > 0.5)
    {
        function.pool.args_mut(&last).swap(2, 3);
        let insts = &mut function.blocks[block].insts;
        let index = insts.len() - 1;
        insts[index].op = Op::RvBranch(cond.inverse());
    }
}

fn skip_jumps(function: &mut Function) {
    let destinations = destinations(function);
    for block in function.layout.clone() {
        edit::retarget(function, block, |target| {
            destinations[target].unwrap_or(target)
        });
        let terminator = function.terminator(block);
        let only_target = match (terminator.op, function.args(&terminator)) {
            (Op::Jump, &[Operand::Block(target)]) => target,
            (Op::RvBranch(_), &[_, _, Operand::Block(target), other]) if other == target.into() => {
                target
            }
            _ => continue,
        };
        match function.blocks[only_target].insts[..] {
            [only] if only.op == Op::Return => {
                let args = function.args(&only).to_vec();
                edit::set_terminator(function, block, Op::Return, &args);
                let copy = function.terminator(block);
                function.pool.record_copy(&copy, &only);
            }
            _ if terminator.op == Op::Jump => {}
            _ => edit::set_terminator(function, block, Op::Jump, &[only_target.into()]),
        }
    }
}

/// Where each block that only jumps leads in the end. A cycle of them leads to one of its members.
fn destinations(function: &Function) -> SecondaryMap<Block, Option<Block>> {
    let mut destinations = SecondaryMap::<Block, Option<Block>>::new();
    let mut path = Vec::new();
    for mut block in function.layout.iter().copied() {
        while let (None, [only]) = (destinations[block], function.blocks[block].insts.as_slice())
            && let (Op::Jump, &[Operand::Block(target)]) = (only.op, function.args(only))
        {
            destinations[block] = Some(block);
            path.push(block);
            block = target;
        }
        let end = destinations[block].unwrap_or(block);
        for skipped in path.drain(..) {
            destinations[skipped] = Some(end);
        }
    }
    destinations
}

/// The block that each falls through to.
fn chains(function: &Function, cfg: &WeightedCfg) -> SecondaryMap<Block, Option<Block>> {
    let mut edges = Vec::new();
    for &from in cfg.order() {
        // A branch needs a jump only if neither side follows it, and then only on its rarer side.
        let jump_share = match function.terminator(from).op {
            Op::Jump => 1.0,
            Op::RvBranch(_) => cfg
                .branches(from)
                .map(|(_, share)| share)
                .fold(1.0, f32::min),
            _ => continue,
        };
        // Of a branch that closes a loop, the way out is the one to fall through.
        let is_forward = |to| jump_share == 1.0 || !cfg.dominators().dominates(to, from);
        let saving = |share: f32| (jump_share + TIE_BREAK * share) * cfg.frequency(from);
        edges.extend(
            cfg.branches(from)
                .filter(|&(to, _)| is_forward(to))
                .map(|(to, share)| (saving(share), from, to)),
        );
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut next = SecondaryMap::<Block, Option<Block>>::new();
    let mut follows = SecondaryMap::<Block, bool>::new();
    // For a block at one end of a chain, the block at the other.
    let mut other_end: Vec<Block> = function.blocks.keys().collect();
    for (_, from, to) in edges {
        let head = other_end[from.index()];
        let tail = other_end[to.index()];
        if next[from].is_none() && !follows[to] && head != to {
            next[from] = Some(to);
            follows[to] = true;
            other_end[head.index()] = tail;
            other_end[tail.index()] = head;
        }
    }
    next
}
