//! The rules for all of a function but its instructions.

use super::{Check, require};
use crate::{
    Block, EntityRef, Extension, Function, Globals, Home, Reg, RegSet, Signature, Slot, SlotKind,
    Stage, Type,
};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

/// Returns the blocks that are in the layout.
pub fn check(function: &Function, globals: &Globals) -> Check<FixedBitSet> {
    require(
        globals.symbols.is_valid(function.symbol),
        "the function's symbol does not exist",
    )?;
    require(
        function.align.is_none_or(u32::is_power_of_two),
        "an alignment is a power of two",
    )?;
    function
        .signatures
        .values()
        .chain([&function.signature])
        .try_for_each(|each| signature(each, globals))?;
    let mut names = (function.vars.values().map(|data| data.name))
        .chain(function.blocks.values().map(|data| data.name))
        .chain(function.slots.values().map(|data| data.name));
    require(
        names.all(|name| name.is_none_or(|name| function.names.is_valid(name))),
        "a name does not exist",
    )?;
    for slot in function.slots.values() {
        alignment(slot.align)?;
        require(
            i64::try_from(slot.size).is_ok(),
            "an object is smaller than 2^63 bytes",
        )?;
    }
    vars(function)?;
    frame(function)?;
    layout(function)
}

pub fn alignment(align: u8) -> Check {
    require(
        align.is_power_of_two() && align <= 16,
        "an alignment is a power of two, at most 16",
    )
}

fn signature(signature: &Signature, globals: &Globals) -> Check {
    require(
        signature.results.len() <= 2,
        "a signature has at most two results",
    )?;
    let fixed = signature.fixed_params.unwrap_or(0);
    require(
        fixed <= signature.params.len(),
        "a signature has more fixed parameters than parameters",
    )?;
    signature
        .params
        .iter()
        .chain(&signature.results)
        .try_for_each(|value| {
            require(
                value.ty != Type::F128,
                "a signature passes an f128 as two i64",
            )?;
            require(
                !value.ty.is_float() || !globals.soft_float_abi,
                "under LP64, a signature passes a float as an integer",
            )?;
            require(
                !value.ty.is_float() || value.extension == Extension::None,
                "a float is not extended",
            )
        })
}

fn vars(function: &Function) -> Check {
    let is_in_place = |reg: Reg| {
        function
            .vars
            .get(reg.var())
            .is_some_and(|data| data.home == Home::Register && data.ty == reg.ty())
    };
    require(
        RegSet::ALL.iter().all(is_in_place),
        "the first 64 variables are the physical registers",
    )?;
    let mut incoming = FxHashSet::default();
    function
        .vars
        .values()
        .skip(Reg::COUNT)
        .try_for_each(|data| match data.home {
            Home::Virtual | Home::Spill => Ok(()),
            Home::Register => Err("only the first 64 variables are physical registers".into()),
            Home::Incoming(offset) | Home::Outgoing(offset) if !offset.is_multiple_of(8) => {
                Err("the offset of a stack variable is a multiple of 8".into())
            }
            Home::Incoming(offset) => require(
                incoming.insert(offset),
                "two incoming variables have the same offset",
            ),
            Home::Outgoing(_) => Ok(()),
        })
}

fn frame(function: &Function) -> Check {
    let is_framed = function.stage >= Stage::Framed;
    require(
        function.frame.is_some() == is_framed,
        "a function has a frame from the framed stage on, and only then",
    )?;
    require(
        function.canaries().count() <= 1,
        "a function has at most one canary",
    )?;
    let Some(frame) = &function.frame else {
        return Ok(());
    };
    require(
        i64::try_from(frame.size).is_ok(),
        "a frame is smaller than 2^63 bytes",
    )?;
    require(
        frame.outgoing.is_multiple_of(16),
        "the outgoing area is a multiple of 16 bytes",
    )?;
    require(
        (-(frame.size as i64)..=0).contains(&frame.pointer),
        "the frame pointer points into the frame",
    )?;
    let mut placed = FixedBitSet::with_capacity(function.slots.len());
    for &(slot, _) in &frame.slots {
        require(
            function.slots.is_valid(slot),
            "the frame places a slot that does not exist",
        )?;
        require(!placed.put(slot.index()), "the frame places a slot twice")?;
    }
    let is_canary = |placed: &&(Slot, i64)| function.slots[placed.0].kind == SlotKind::Canary;
    if let Some(&(_, canary)) = frame.slots.iter().find(is_canary) {
        let above_slots = frame.slots.iter().all(|&(_, offset)| offset <= canary);
        let below_saves = frame.saves.iter().all(|&(_, offset)| offset > canary);
        require(
            above_slots && below_saves,
            "the canary lies between the other slots and the saved registers",
        )?;
    }
    let mut unsaved = RegSet::CALLEE_SAVED.with(Reg::RA);
    for &(reg, _) in &frame.saves {
        require(
            unsaved.contains(reg),
            "the frame saves only ra and callee-saved registers, each once",
        )?;
        unsaved = unsaved.without(reg);
    }
    Ok(())
}

fn layout(function: &Function) -> Check<FixedBitSet> {
    require(
        !function.layout.is_empty(),
        "a function has at least one block",
    )?;
    let mut in_layout = FixedBitSet::with_capacity(function.blocks.len());
    for &block in &function.layout {
        require(
            function.blocks.is_valid(block),
            "the layout names a block that does not exist",
        )?;
        require(
            !in_layout.put(block.index()),
            "the layout names a block twice",
        )?;
    }
    let is_gone = |index| function.blocks[Block::new(index)].insts.is_empty();
    require(
        in_layout.zeroes().all(is_gone),
        "a block outside the layout has instructions",
    )?;
    Ok(in_layout)
}
