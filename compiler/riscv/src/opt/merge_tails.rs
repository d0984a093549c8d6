//! `merge-tails`: blocks that end alike share one copy of their ending.
//!
//! Sharing a part of a block may cost a jump, so for speed it is done only in code that ends in an error. Whole blocks
//! are always shared. An ending goes into a new block, which the validator runs through as part of each old one.

use rustc_hash::FxHashMap;
use std::ops::Range;
use vouch_ir::{
    Block, Context, Function, Goal, Inst, Op, Operand, SecondaryMap, Signature, Var, Witness,
};
use vouch_passes::analysis::WeightedCfg;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    // What a second return restores depends on which call it is.
    if function.layout.len() < 3 || function.has_second_returns() {
        return Witness::default();
    }
    let cfg = WeightedCfg::new(function);
    let Plan { endings, cuts } = Plan::new(function, &cfg, context.goal);
    let blocks: Vec<Block> = endings.iter().map(|_| function.add_block()).collect();
    for (ending, &block) in endings.iter().zip(&blocks) {
        let insts = &function.blocks[ending.source].insts;
        function.blocks[block].insts =
            insts[insts.len() - ending.depths.end..insts.len() - ending.depths.start].to_vec();
        if let Some(rest) = ending.rest {
            function.push(
                block,
                Op::Jump,
                &[],
                &[blocks[rest].into()],
                function.blocks[block].insts[0].loc,
            );
        }
    }
    for (block, ending) in cuts
        .iter()
        .filter_map(|(block, &ending)| Some((block, ending?)))
    {
        let insts = &mut function.blocks[block].insts;
        let kept = insts.len() - endings[ending].depths.end;
        let loc = insts[kept].loc;
        insts.truncate(kept);
        function.push(block, Op::Jump, &[], &[blocks[ending].into()], loc);
    }
    Witness::default()
}

/// Instructions that several blocks have. A *depth* counts back from a block's terminator.
struct Ending {
    source: Block,
    depths: Range<usize>,
    /// The ending that has the instructions after these.
    rest: Option<usize>,
}

#[derive(Default)]
struct Plan {
    endings: Vec<Ending>,
    /// The longest ending that each block shares.
    cuts: SecondaryMap<Block, Option<usize>>,
}

impl Plan {
    fn new(function: &Function, cfg: &WeightedCfg, goal: Goal) -> Plan {
        let mut plan = Plan::default();
        let length = |block: Block| function.blocks[block].insts.len();
        // Each group's blocks are alike to that depth.
        let mut pending: Vec<(Vec<Block>, usize, Option<usize>)> =
            vec![(cfg.order()[1..].to_vec(), 0, None)];
        while let Some((members, depth, mut rest)) = pending.pop() {
            let groups = alike(function, &members, depth);
            let parts_here = groups
                .first()
                .is_none_or(|group| group.len() < members.len());
            if parts_here && depth > 1 {
                if goal == Goal::Size || cfg.is_dead_end(members[0]) {
                    rest = Some(plan.add(&members, depth, rest));
                } else {
                    plan.add_if_shared(
                        members
                            .iter()
                            .copied()
                            .filter(|&block| length(block) == depth),
                        depth,
                    );
                }
            }
            pending.extend(groups.into_iter().map(|group| (group, depth + 1, rest)));
        }
        plan
    }

    fn add(&mut self, members: &[Block], depth: usize, rest: Option<usize>) -> usize {
        let start = rest.map_or(0, |rest| self.endings[rest].depths.end);
        members
            .iter()
            .for_each(|&block| self.cuts[block] = Some(self.endings.len()));
        self.endings.push(Ending {
            source: members[0],
            depths: start..depth,
            rest,
        });
        self.endings.len() - 1
    }

    fn add_if_shared(&mut self, members: impl Iterator<Item = Block>, depth: usize) {
        let members: Vec<Block> = members.collect();
        if members.len() > 1 {
            self.add(&members, depth, None);
        }
    }
}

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
