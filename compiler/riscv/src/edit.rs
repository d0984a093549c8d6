//! Edits that several passes make.

use vouch_ir::{Block, Function, Inst, Op, Operand};

pub fn terminator(function: &Function, block: Block) -> Inst {
    *function.blocks[block].insts.last().expect("a block ends with a terminator")
}

pub fn set_terminator(function: &mut Function, block: Block, op: Op, args: &[Operand]) {
    let loc = terminator(function, block).loc;
    function.blocks[block].insts.pop();
    function.push(block, op, &[], args, loc);
}

/// Sends each edge that leaves the block where `map` says. Phis are the caller's business.
pub fn retarget(function: &mut Function, block: Block, map: impl Fn(Block) -> Block) {
    let terminator = terminator(function, block);
    for arg in function.pool.args_mut(&terminator) {
        if let Operand::Block(target) = arg {
            *target = map(*target);
        }
    }
}

/// A new block with the same instructions. It is not yet in the layout.
pub fn copy_block(function: &mut Function, block: Block) -> Block {
    let copy = function.blocks.push(Default::default());
    for inst in function.blocks[block].insts.clone() {
        let (results, args) = (function.results(&inst).to_vec(), function.args(&inst).to_vec());
        function.push(copy, inst.op, &results, &args, inst.loc);
    }
    copy
}

/// Takes blocks out of the function. Nothing that stays may name them.
pub fn drop_blocks(function: &mut Function, is_dropped: impl Fn(Block) -> bool) {
    for block in function.layout.extract_if(.., |&mut block| is_dropped(block)) {
        function.blocks[block].insts.clear();
    }
}
