//! `protect`: the stack protector. A function that owes a canary copies the guard into its frame,
//! and compares the two before each return:
//!
//! ```text
//! %guard = load volatile @__stack_chk_guard         %kept = load volatile $canary
//! store volatile $canary, %guard             ...    %guard = load volatile @__stack_chk_guard
//!                                                   branch (ne %kept, %guard), smashed, intact
//! ```
//!
//! It runs after inlining and `sroa`, so that only the arrays that are left cost a check. `frame`
//! then puts the canary above them.

use std::sync::Arc;
use vouch_ir::{
    Access, Block, Cond, Context, Function, Inst, Loc, Op, Operand, Protector, SlotData, SlotKind,
    Type, Witness,
};

const WORD: Access = Access {
    align: 8,
    volatile: true,
};

/// Runs `protect` on a function before `isel`. The module must declare the protector's two symbols.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !function.lacks_canary() {
        return Witness::default();
    }
    let [guard, failure] = [Protector::GUARD, Protector::FAILURE].map(|name| {
        let symbol = context.globals.find(name);
        Operand::Global(symbol.expect("the front end declares it"), 0)
    });
    let name = Some(function.add_name("canary"));
    let slot = SlotData {
        size: 8,
        align: 8,
        kind: SlotKind::Canary,
        pinned: false,
        name,
    };
    let canary = Operand::Slot(function.slots.push(slot), 0);
    let start = function.loc;
    let (load, value) = read(function, guard, start);
    let store = function
        .pool
        .inst(Op::Store(WORD), &[], &[canary, value], start);
    let entry = function.entry();
    function.blocks[entry].insts.splice(0..0, [load, store]);
    let is_exit = |&block: &Block| function.terminator(block).op == Op::Return;
    let exits = Vec::from_iter(function.layout.iter().copied().filter(is_exit));
    let end = function.terminator(exits[exits.len() - 1]).loc;
    let smashed = function.add_block();
    let signature = function.signatures.push(Arc::default());
    function.push(smashed, Op::Call(signature), &[], &[failure], end);
    function.push(smashed, Op::Unreachable, &[], &[], end);
    for block in exits {
        check(function, block, [canary, guard], smashed);
    }
    Witness {
        adds_canary: true,
        ..Witness::default()
    }
}

fn read(function: &mut Function, address: Operand, loc: Loc) -> (Inst, Operand) {
    let word = function.add_var(Type::I64);
    (
        function.pool.inst(Op::Load(WORD), &[word], &[address], loc),
        word.into(),
    )
}

/// Lets the block return only if the words at the two addresses are equal.
fn check(function: &mut Function, block: Block, addresses: [Operand; 2], smashed: Block) {
    let exit = function.terminator(block);
    function.blocks[block].insts.pop();
    let words = addresses.map(|address| {
        let (load, word) = read(function, address, exit.loc);
        function.blocks[block].insts.push(load);
        word
    });
    let differs = function.add_var(Type::I32);
    function.push(block, Op::Compare(Cond::Ne), &[differs], &words, exit.loc);
    let intact = function.add_block();
    function.blocks[intact].insts.push(exit);
    function.push(
        block,
        Op::Branch,
        &[],
        &[differs.into(), smashed.into(), intact.into()],
        exit.loc,
    );
}
