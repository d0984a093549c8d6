//! Where things lie in the frame. From `sp` at entry downwards:
//!
//! 1. The unnamed argument registers of a variadic function, which its stack arguments continue.
//! 2. `ra` and the callee-saved registers. With a frame pointer, `ra` and `s0` lie just below it.
//! 3. Slots and spill words, with the smallest nearest to the register that they are addressed
//!    from, so that most offsets fit an instruction. With a canary, that comes first and then the
//!    arrays, so that an overflow reaches it and no scalar.
//! 4. What `alloca` adds.
//! 5. Outgoing arguments.

use crate::analysis::tail_call::TailCalls;
use crate::target::registers::PRESERVED;
use std::cmp::Reverse;
use vouch_ir::{
    Block, Frame, Function, Goal, Home, Inst, Op, Operand, Reg, RegSet, SecondaryMap, Slot,
    SlotKind, Var,
};

const STACK_ALIGN: u64 = 16;
const WORD: u64 = 8;

#[derive(Default)]
pub struct FramePlan {
    pub frame: Frame,
    pub tail_calls: TailCalls,
    /// The frame is addressed from `s0`, since `sp` itself may move.
    pub has_frame_pointer: bool,
    /// The argument registers to store for `va_arg`, and where.
    pub unnamed: Vec<(Reg, i64)>,
    /// The bytes of those and of the saves, rounded up as `sp` is.
    pub top_size: u64,
    pub slots: SecondaryMap<Slot, Option<i64>>,
    pub spills: SecondaryMap<Var, Option<i64>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FrameObject {
    Spill(Var),
    Slot(Slot),
}

impl FramePlan {
    pub fn new(function: &Function, goal: Goal) -> FramePlan {
        let has_frame_pointer = function.keeps_frame_pointer();
        let mut plan = FramePlan {
            tail_calls: TailCalls::new(function, goal),
            has_frame_pointer,
            ..FramePlan::default()
        };
        let mut written = RegSet::EMPTY;
        let mut objects = Vec::new();
        // A call that is always a tail call leaves `ra` alone.
        let tail_calls = if plan.tail_calls.only_without_frame {
            TailCalls::default()
        } else {
            plan.tail_calls
        };
        for inst in function
            .layout
            .iter()
            .flat_map(|&block| tail_calls.before(function, block))
        {
            written = written.union(overwritten(function, inst));
            let results = function.results(inst).iter().map(|&var| Operand::Var(var));
            for operand in results.chain(function.args(inst).iter().copied()) {
                plan.note(function, operand, &mut objects);
            }
        }
        for (slot, _) in function.slots.iter().filter(|(_, data)| data.pinned) {
            plan.note(function, Operand::Slot(slot, 0), &mut objects);
        }
        if plan.has_frame_pointer {
            written = written.with(Reg::RA).with(Reg::FP);
        }
        if function.signature.fixed_params.is_some() {
            let places = function.signature.param_locations().1;
            plan.unnamed = places
                .free_int_regs()
                .zip((places.variadic_offset()..).step_by(WORD as usize))
                .collect();
        }
        let mut depth = WORD * plan.unnamed.len() as u64;
        if plan.has_frame_pointer {
            depth = depth.next_multiple_of(STACK_ALIGN);
            plan.frame.pointer = -(depth as i64);
        }
        for reg in written.iter().filter(|&reg| PRESERVED.contains(reg)) {
            depth += WORD;
            plan.frame.saves.push((reg, -(depth as i64)));
        }
        plan.top_size = depth.next_multiple_of(STACK_ALIGN);
        depth = plan.place(function, objects, depth);
        plan.frame.outgoing = plan.frame.outgoing.next_multiple_of(STACK_ALIGN as u32);
        plan.frame.size = depth.next_multiple_of(STACK_ALIGN) + u64::from(plan.frame.outgoing);
        plan
    }

    pub fn makes_tail_call(&self, function: &Function, block: Block, has_frame: bool) -> bool {
        !(has_frame && self.tail_calls.only_without_frame)
            && self.tail_calls.ending(function, block).is_some()
    }

    fn note(&mut self, function: &Function, operand: Operand, objects: &mut Vec<FrameObject>) {
        match operand {
            Operand::Slot(slot, _) if self.slots[slot].replace(0).is_none() => {
                objects.push(FrameObject::Slot(slot));
            }
            Operand::Var(var) => match function.vars[var].home {
                Home::Spill if self.spills[var].replace(0).is_none() => {
                    objects.push(FrameObject::Spill(var));
                }
                Home::Outgoing(offset) => {
                    self.frame.outgoing = self.frame.outgoing.max(offset + WORD as u32);
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// Puts the objects below `depth`, and returns the depth of the last.
    fn place(&mut self, function: &Function, mut objects: Vec<FrameObject>, mut depth: u64) -> u64 {
        let shape = |object| match object {
            FrameObject::Spill(_) => (WORD, WORD),
            // Even an empty object has an address of its own.
            FrameObject::Slot(slot) => (
                function.slots[slot].size.max(1),
                u64::from(function.slots[slot].align.max(1)),
            ),
        };
        objects.sort_unstable_by_key(|&object| (shape(object), object));
        if !self.has_frame_pointer {
            objects.reverse();
        }
        if function.has_canary() {
            objects.sort_by_key(|&object| match object {
                FrameObject::Slot(slot) if function.slots[slot].kind != SlotKind::Plain => {
                    Reverse((function.slots[slot].kind, function.slots[slot].size))
                }
                _ => Reverse((SlotKind::Plain, 0)),
            });
        }
        for object in objects {
            let (size, align) = shape(object);
            depth = (depth + size).next_multiple_of(align);
            let offset = -(depth as i64);
            match object {
                FrameObject::Spill(var) => self.spills[var] = Some(offset),
                FrameObject::Slot(slot) => {
                    self.slots[slot] = Some(offset);
                    self.frame.slots.push((slot, offset));
                }
            }
        }
        self.frame.slots.sort_unstable();
        depth
    }
}

fn overwritten(function: &Function, inst: &Inst) -> RegSet {
    function
        .results(inst)
        .iter()
        .filter_map(|var| var.reg())
        .collect::<RegSet>()
        .union(function.clobbers(inst))
}

/// Whether the instruction can run only between the prologue and an epilogue.
pub fn needs_frame(function: &Function, inst: &Inst) -> bool {
    let is_in_frame =
        |var: Var| !matches!(function.vars[var].home, Home::Register | Home::Incoming(_));
    let names_frame =
        |arg: &Operand| matches!(arg, Operand::Slot(..)) || arg.as_var().is_some_and(is_in_frame);
    matches!(inst.op, Op::Stack(_) | Op::VaStart)
        || overwritten(function, inst).0 & PRESERVED.0 != 0
        || function.results(inst).iter().copied().any(is_in_frame)
        || function.args(inst).iter().any(names_frame)
}
