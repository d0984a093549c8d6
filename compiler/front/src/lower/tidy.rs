//! Cleans up the CFG that lowering leaves: removes unreachable blocks and blocks that only jump,
//! and merges straight-line chains.

use vouch_ir::{Block, BlockData, Function, Op, Operand, PrimaryMap, SecondaryMap};

pub fn tidy(function: &mut Function) {
    let forwards = forwards(function);
    let entries = redirect_reachable(function, &forwards);
    let mut blocks: PrimaryMap<Block, BlockData> = PrimaryMap::new();
    let mut renamed = SecondaryMap::with_default(function.entry());
    for &block in function.layout.iter().filter(|&&block| entries[block] > 0) {
        let mut data = std::mem::take(&mut function.blocks[block]);
        let falls_in = |previous: &BlockData| {
            previous.insts.last().is_some_and(|last| {
                last.op == Op::Jump && function.pool.args(last) == [block.into()]
            })
        };
        match blocks.last_mut() {
            Some((_, previous)) if entries[block] == 1 && falls_in(previous) => {
                previous.insts.pop();
                previous.insts.append(&mut data.insts);
            }
            _ => renamed[block] = blocks.push(data),
        }
    }
    for terminator in blocks.values().filter_map(|data| data.insts.last()) {
        retarget(function.pool.args_mut(terminator), &renamed);
    }
    function.layout = blocks.keys().collect();
    function.blocks = blocks;
}

fn retarget(args: &mut [Operand], targets: &SecondaryMap<Block, Block>) {
    for arg in args {
        if let Operand::Block(block) = arg {
            *block = targets[*block];
        }
    }
}

/// For each block, where a chain of bare jumps from it ends. A cycle of them ends at one of its
/// blocks.
fn forwards(function: &Function) -> SecondaryMap<Block, Block> {
    let mut forwards = SecondaryMap::with_default(function.entry());
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut chain = Vec::new();
    for &start in &function.layout {
        let mut block = start;
        while !std::mem::replace(&mut seen[block], true) {
            forwards[block] = block;
            chain.push(block);
            if let [only] = &function.blocks[block].insts[..]
                && let (Op::Jump, &[Operand::Block(next)]) = (only.op, function.args(only))
            {
                block = next;
            }
        }
        let end = forwards[block];
        chain.drain(..).for_each(|link| forwards[link] = end);
    }
    forwards
}

/// Sends the edges of reachable blocks past bare jumps, and counts the ways into each block.
fn redirect_reachable(
    function: &mut Function,
    forwards: &SecondaryMap<Block, Block>,
) -> SecondaryMap<Block, u32> {
    let mut entries = SecondaryMap::new();
    let mut pending = vec![function.entry()];
    entries[function.entry()] = 1;
    while let Some(block) = pending.pop() {
        let Some(terminator) = function.blocks[block].insts.last_mut() else {
            continue;
        };
        retarget(function.pool.args_mut(terminator), forwards);
        if let (Op::Branch, &[_, yes, no]) = (terminator.op, function.pool.args(terminator))
            && yes == no
        {
            *terminator = function.pool.inst(Op::Jump, &[], &[yes], terminator.loc);
        }
        for successor in function.successors(block) {
            entries[successor] += 1;
            if entries[successor] == 1 {
                pending.push(successor);
            }
        }
    }
    entries
}
