//! What the stack protector means.
//!
//! A function that [lacks a canary](Function::lacks_canary) stands for the one that copies the guard to a new slot as it
//! starts, and before each return calls the failure function unless the two are still equal. Those accesses are events,
//! so every refinement of that function makes them too.

use std::collections::BTreeSet;
use std::sync::Arc;
use vouch_ir::{
    Access, Block, Cond, Function, Globals, Loc, Op, Operand, Protector, SlotData, SlotKind, Stage,
    Type, verify,
};

/// Whether `new` has not got round the protector of `old`: by going through `isel` without a canary that is owed, by
/// hiding what a slot is, or by moving a buffer to a slot that is owed none.
pub fn keeps_protection(old: &Function, new: &Function) -> bool {
    if !old.canaries().eq(new.canaries()) {
        return false;
    }
    if old.codegen.stack_protector == Protector::Off {
        return true;
    }
    let mut slots = old.slots.values().zip(new.slots.values());
    let addressed = |function: &Function| {
        let uses = function
            .slot_uses()
            .filter(|&(_, takes_address)| takes_address);
        BTreeSet::from_iter(uses.map(|(slot, _)| slot))
    };
    let has_lost_need = || new.stage == Stage::Generic && addressed(new).is_subset(&addressed(old));
    slots.all(|(old, new)| new.kind >= old.kind)
        && (!old.lacks_canary() || new.lacks_canary() || has_lost_need())
}

/// `function` with its canary, if it lacks one and the module declares what that takes.
pub fn with_canary(globals: &Globals, function: &Function) -> Option<Function> {
    if verify::function(function, globals).is_err() || !function.lacks_canary() {
        return None;
    }
    let guard = Operand::Global(globals.find(Protector::GUARD)?, 0);
    let failure = Operand::Global(globals.find(Protector::FAILURE)?, 0);
    let access = Access {
        align: 8,
        volatile: true,
    };
    let nowhere = Loc::default();
    let read = |function: &mut Function, block: Block, address: Operand| {
        let word = function.add_var(Type::I64);
        function.push(block, Op::Load(access), &[word], &[address], nowhere);
        Operand::Var(word)
    };
    let mut protected = function.clone();
    let slot = SlotData {
        size: 8,
        align: 8,
        kind: SlotKind::Canary,
        pinned: false,
        name: None,
    };
    let canary = Operand::Slot(protected.slots.push(slot), 0);
    let entry = function.entry();
    let body = std::mem::take(&mut protected.blocks[entry].insts);
    let expected = read(&mut protected, entry, guard);
    protected.push(entry, Op::Store(access), &[], &[canary, expected], nowhere);
    protected.blocks[entry].insts.extend(body);
    let smashed = protected.add_block();
    let call = Op::Call(protected.signatures.push(Arc::default()));
    protected.push(smashed, call, &[], &[failure], nowhere);
    protected.push(smashed, Op::Unreachable, &[], &[], nowhere);
    for &block in &function.layout {
        let Some(exit) = protected.blocks[block]
            .insts
            .pop_if(|inst| inst.op == Op::Return)
        else {
            continue;
        };
        let words = [canary, guard].map(|address| read(&mut protected, block, address));
        let differs = protected.add_var(Type::I32);
        protected.push(block, Op::Compare(Cond::Ne), &[differs], &words, nowhere);
        let intact = protected.add_block();
        protected.push(
            block,
            Op::Branch,
            &[],
            &[differs.into(), smashed.into(), intact.into()],
            nowhere,
        );
        protected.blocks[intact].insts.push(exit);
    }
    Some(protected)
}
