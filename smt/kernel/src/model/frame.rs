//! The stack as `frame` says that it laid it out, once that layout has been checked.
//!
//! The old version leaves the addresses of its slots open, so it may be run with the addresses that the new one chose.
//! All offsets are from `sp` at entry.

use crate::{Cause, Failure};
use std::ops::Range;
use vouch_ir::{Function, Inst, Op, Operand, Reg, Slot, SlotData, StackOp};

/// No frame is this large, and offsets below it cannot overflow.
const LARGEST_FRAME: u64 = 1 << 46;

pub struct FrameModel {
    pub size: i64,
    pub outgoing: i64,
    /// In order of address.
    slots: Vec<(Range<i64>, Slot)>,
    offsets: rustc_hash::FxHashMap<Slot, i64>,
    /// Where the variadic arguments start.
    pub variadics: i64,
    /// The registers that must be saved from there up, if the function is variadic.
    pub variadic_registers: Vec<Reg>,
    /// Whether pointers may lead into the frame, so that it must be in place whenever one is followed.
    pub holds_objects: bool,
    /// The end of the fixed arguments on the stack.
    incoming_end: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackArea {
    /// Inside a slot, or in the caller's part of the stack.
    Shared,
    SavedVariadics,
    /// No object of the program is here.
    Private,
}

impl FrameModel {
    pub fn new(old: &Function, new: &Function) -> Result<FrameModel, Failure> {
        let check = |holds: bool, step: &str| {
            holds
                .then_some(())
                .ok_or_else(|| Failure::new(Cause::Mismatch, step))
        };
        let frame = new
            .frame
            .as_ref()
            .ok_or_else(|| Failure::new(Cause::IllFormed, "the frame's layout is missing"))?;
        if old.frame.as_ref().is_some_and(|old| old != frame) {
            return Err(Failure::new(
                Cause::Unmodelled,
                "a change to a frame that is already laid out",
            ));
        }
        let is_aligned = frame.size.is_multiple_of(16) && frame.outgoing.is_multiple_of(16);
        check(
            is_aligned && frame.size < LARGEST_FRAME,
            "the frame keeps sp aligned to 16 bytes",
        )?;
        check(
            u64::from(frame.outgoing) <= frame.size,
            "the outgoing arguments lie in the frame",
        )?;
        let size = frame.size as i64;
        let outgoing = i64::from(frame.outgoing);
        let (_, places) = new.signature.param_locations();
        let is_variadic = new.signature.fixed_params.is_some();
        let variadic_registers: Vec<Reg> = places.free_int_regs().filter(|_| is_variadic).collect();
        let top = -8 * variadic_registers.len() as i64;
        check(
            outgoing - size <= top,
            "the frame has room for the variadic registers",
        )?;

        let mut slots = Vec::with_capacity(frame.slots.len());
        for &(slot, offset) in &frame.slots {
            let Some(data) = old.slots.get(slot) else {
                continue;
            };
            let is_alike = |ours: &SlotData| (ours.size, ours.align) == (data.size, data.align);
            check(
                new.slots.get(slot).is_some_and(is_alike),
                "every slot keeps its size and alignment",
            )?;
            let end = offset.saturating_add_unsigned(data.size);
            check(
                outgoing - size <= offset && end <= top,
                "every slot lies in the frame, above the outgoing arguments",
            )?;
            check(
                offset % i64::from(data.align.max(1)) == 0,
                "every slot is aligned",
            )?;
            slots.push((offset..end, slot));
        }
        slots.sort_by_key(|(range, _)| (range.start, range.end));
        check(
            slots
                .windows(2)
                .all(|pair| pair[0].0.end <= pair[1].0.start),
            "no two slots overlap",
        )?;
        let offsets: rustc_hash::FxHashMap<Slot, i64> = slots
            .iter()
            .map(|(range, slot)| (*slot, range.start))
            .collect();
        check(offsets.len() == slots.len(), "every slot has one place")?;
        let is_placed =
            |arg: &Operand| !matches!(arg, Operand::Slot(slot, _) if !offsets.contains_key(slot));
        check(
            old.insts().flat_map(|inst| old.args(inst)).all(is_placed),
            "every slot has a place in the frame",
        )?;

        let variadics = places.variadic_offset();
        let incoming_end = places.stack_bytes.into();
        let shows_stack = |inst: &Inst| {
            matches!(
                inst.op,
                Op::Stack(StackOp::Allocate | StackOp::FrameAddress)
            )
        };
        let holds_objects =
            !slots.is_empty() || !variadic_registers.is_empty() || new.insts().any(shows_stack);
        Ok(FrameModel {
            size,
            outgoing,
            slots,
            offsets,
            variadics,
            variadic_registers,
            holds_objects,
            incoming_end,
        })
    }

    pub fn offset_of(&self, slot: Slot) -> Option<i64> {
        self.offsets.get(&slot).copied()
    }

    pub fn area(&self, offset: i64, length: u64) -> StackArea {
        let end = offset.saturating_add_unsigned(length);
        let before = &self.slots[..self
            .slots
            .partition_point(|(range, _)| range.start <= offset)];
        if !self.variadic_registers.is_empty() && (self.variadics..0).contains(&offset) {
            StackArea::SavedVariadics
        } else if offset >= self.incoming_end
            || before.last().is_some_and(|(range, _)| end <= range.end)
        {
            StackArea::Shared
        } else {
            StackArea::Private
        }
    }

    /// Whether the aligned word at this offset is clear of every slot and of the outgoing arguments.
    pub fn is_free_word(&self, offset: i64) -> bool {
        let before = &self.slots[..self
            .slots
            .partition_point(|(range, _)| range.start < offset + 8)];
        offset >= self.outgoing - self.size
            && before.last().is_none_or(|(range, _)| range.end <= offset)
    }
}
