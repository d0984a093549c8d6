//! Edits that several passes make.

use vouch_ir::{Block, Function, Op, Operand};
pub use vouch_passes::ssa::edit::{retain_blocks, retarget, terminator};

pub fn set_terminator(function: &mut Function, block: Block, op: Op, args: &[Operand]) {
    let loc = terminator(function, block).loc;
    function.blocks[block].insts.pop();
    function.push(block, op, &[], args, loc);
}

/// A new block with the same instructions. It is not yet in the layout.
pub fn copy_block(function: &mut Function, block: Block) -> Block {
    let copy = function.blocks.push(Default::default());
    for inst in function.blocks[block].insts.clone() {
        let results = function.results(&inst).to_vec();
        let args = function.args(&inst).to_vec();
        function.push(copy, inst.op, &results, &args, inst.loc);
    }
    copy
}
