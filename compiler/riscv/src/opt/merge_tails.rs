//! `merge-tails`: cross-jumping. Blocks that end with the same instructions share one copy of them.
//!
//! The blocks are grouped by their last instruction, each group by the one before, and so on.
//! Sharing only part of a block may cost a jump, so when speed is the goal that is done only in
//! code that leads to an error. Whole blocks are always shared.
//!
//! A shared tail goes into a new block, which the validator runs through as part of each old one.
//! So the witness is empty.

use rustc_hash::FxHashMap;
use std::ops::Range;
use vouch_ir::{
    Block, Context, Function, Goal, Inst, Op, Operand, Reg, SecondaryMap, Signature, Var, Witness,
};
use vouch_passes::analysis::WeightedCfg;

/// Runs `merge-tails` on a function that has been through `regalloc`.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    // What a second return restores depends on which call it is.
    if function.layout.len() < 3 || function.has_second_returns() {
        return Witness::default();
    }
    let cfg = WeightedCfg::new(function);
    let SharedTails { tails, cuts } = SharedTails::new(function, &cfg, context.goal);
    let blocks: Vec<Block> = tails.iter().map(|_| function.add_block()).collect();
    for (tail, &block) in tails.iter().zip(&blocks) {
        let insts = &function.blocks[tail.source].insts;
        function.blocks[block].insts =
            insts[insts.len() - tail.depths.end..insts.len() - tail.depths.start].to_vec();
        if let Some(rest) = tail.rest {
            function.push(
                block,
                Op::Jump,
                &[],
                &[blocks[rest].into()],
                function.blocks[block].insts[0].loc,
            );
        }
    }
    for (block, tail) in cuts
        .iter()
        .filter_map(|(block, &tail)| Some((block, tail?)))
    {
        let insts = &mut function.blocks[block].insts;
        let kept = insts.len() - tails[tail].depths.end;
        let dropped = insts.split_off(kept);
        function.push(block, Op::Jump, &[], &[blocks[tail].into()], dropped[0].loc);
        record_merges(function, &dropped, &tails, &blocks, tail);
    }
    Witness::default()
}

/// Records that the instructions of a tail, and of those that follow it, stand for `dropped` too.
/// `blocks` has the block of each tail.
fn record_merges(
    function: &mut Function,
    dropped: &[Inst],
    tails: &[SharedTail],
    blocks: &[Block],
    first: usize,
) {
    let shared = std::iter::successors(Some(first), |&tail| tails[tail].rest)
        .flat_map(|tail| &function.blocks[blocks[tail]].insts[..tails[tail].depths.len()]);
    for (kept, dropped) in shared.zip(dropped) {
        function.pool.record_merge(kept, dropped);
    }
}

/// Instructions that several blocks have. A *depth* counts back from a block's terminator.
struct SharedTail {
    source: Block,
    depths: Range<usize>,
    /// The ending that has the instructions after these.
    rest: Option<usize>,
}

/// Blocks whose last `depth` instructions are the same.
struct Group {
    members: Vec<Block>,
    depth: usize,
    /// The longest tail that they are already known to share.
    rest: Option<usize>,
}

#[derive(Default)]
struct SharedTails {
    tails: Vec<SharedTail>,
    /// The longest ending that each block shares.
    cuts: SecondaryMap<Block, Option<usize>>,
}

impl SharedTails {
    fn new(function: &Function, cfg: &WeightedCfg, goal: Goal) -> SharedTails {
        let mut shared = SharedTails::default();
        let length = |block: Block| function.blocks[block].insts.len();
        let mut pending = vec![Group {
            members: cfg.order()[1..].to_vec(),
            depth: 0,
            rest: None,
        }];
        while let Some(Group {
            members,
            depth,
            mut rest,
        }) = pending.pop()
        {
            let groups = alike(function, &members, depth);
            let parts_here = groups
                .first()
                .is_none_or(|group| group.len() < members.len());
            if parts_here && depth > 1 {
                if goal == Goal::Size || cfg.is_dead_end(members[0]) {
                    let cut = deepest_cut(function, members[0], depth);
                    if cut > rest.map_or(1, |rest| shared.tails[rest].depths.end) {
                        rest = Some(shared.add(&members, cut, rest));
                    }
                } else {
                    shared.add_if_shared(
                        members
                            .iter()
                            .copied()
                            .filter(|&block| length(block) == depth),
                        depth,
                    );
                }
            }
            pending.extend(groups.into_iter().map(|members| Group {
                members,
                depth: depth + 1,
                rest,
            }));
        }
        shared
    }

    fn add(&mut self, members: &[Block], depth: usize, rest: Option<usize>) -> usize {
        let start = rest.map_or(0, |rest| self.tails[rest].depths.end);
        for &block in members {
            self.cuts[block] = Some(self.tails.len());
        }
        self.tails.push(SharedTail {
            source: members[0],
            depths: start..depth,
            rest,
        });
        self.tails.len() - 1
    }

    fn add_if_shared(&mut self, members: impl Iterator<Item = Block>, depth: usize) {
        let members: Vec<Block> = members.collect();
        if members.len() > 1 {
            self.add(&members, depth, None);
        }
    }
}

/// The greatest depth, up to `most`, at which a jump may be put in the block. A far jump overwrites
/// the scratch register, so that may hold nothing there.
fn deepest_cut(function: &Function, block: Block, most: usize) -> usize {
    let scratch = Reg::SCRATCH.var();
    let mut is_live = false;
    let mut deepest = 0;
    for (depth, inst) in (1..=most).zip(function.blocks[block].insts.iter().rev()) {
        is_live &= !function.results(inst).contains(&scratch);
        is_live |= function.args(inst).contains(&scratch.into());
        if !is_live {
            deepest = depth;
        }
    }
    deepest
}

/// An opcode as a key. Two calls are alike if their signatures are, whatever their indices.
#[derive(PartialEq, Eq, Hash)]
enum Action<'a> {
    Call(&'a Signature),
    Other(Op),
}

/// The groups of two or more blocks that have the same instruction at this depth.
fn alike(function: &Function, members: &[Block], depth: usize) -> Vec<Vec<Block>> {
    let mut numbers: FxHashMap<(Action, &[Var], &[Operand]), usize> = FxHashMap::default();
    let mut groups: Vec<Vec<Block>> = Vec::new();
    for &block in members {
        let inst: Option<&Inst> = function.blocks[block].insts.iter().nth_back(depth);
        let Some(inst) = inst.filter(|inst| !matches!(inst.op, Op::Asm(_) | Op::Phi)) else {
            continue;
        };
        let action = match inst.op {
            Op::Call(signature) => Action::Call(&function.signatures[signature]),
            op => Action::Other(op),
        };
        let number = *numbers
            .entry((action, function.results(inst), function.args(inst)))
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(block);
    }
    groups.retain(|group| group.len() > 1);
    groups
}
