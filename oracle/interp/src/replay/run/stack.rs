//! Stack operations. At every stage they give the addresses that the framed code will, so that
//! versions at different stages can be compared.

use super::{Fill, Replay};
use crate::engine::{Cell, OrStop, Value, abi, undefined};
use crate::replay::EventKind;
use crate::{Outcome, UndefinedKind};
use vouch_ir::{Reg, StackOp, Stage};

/// Dynamic allocations beyond this overflow the stack.
const STACK_BYTES: u64 = 1 << 30;

impl<'a> Replay<'a> {
    /// Runs the operation, and gives its result if it has one.
    pub(super) fn stack(&mut self, op: StackOp, operands: Vec<u64>) -> OrStop<Value> {
        let operand = operands.first().copied().unwrap_or(0);
        self.event(EventKind::Stack(op), operands, &[])?;
        self.cells.clobber_outgoing(self.code, self.salt());
        let entry_sp = self.input.entry_sp();
        let framed = self.code.stage() == Stage::Framed;
        let outgoing = self
            .code
            .function
            .frame
            .as_ref()
            .map_or(self.input.stack.outgoing, |frame| frame.outgoing);
        let sp = self.memory.sp.unwrap_or(self.memory.floor);
        let (sp, result) = match op {
            StackOp::Allocate if operand.max(entry_sp.wrapping_sub(sp)) > STACK_BYTES => {
                return Err(Box::new(Outcome::OutOfSteps));
            }
            StackOp::Allocate => {
                let sp = sp.wrapping_sub(operand.next_multiple_of(16));
                let pointer = self.add_object(
                    sp.wrapping_add(outgoing.into()),
                    operand,
                    Fill::Noise(self.input.salt()),
                );
                self.allocations.extend((operand != 0).then_some(pointer));
                (sp, pointer)
            }
            StackOp::Restore if !(sp..=entry_sp).contains(&operand) => {
                return Err(undefined(
                    UndefinedKind::OutOfLifetime,
                    "the stack is restored to a stale mark",
                ));
            }
            StackOp::Restore => {
                let end = operand.saturating_add(outgoing.into());
                while let Some(pointer) = self.allocations.pop_if(|pointer| pointer.bits < end) {
                    self.memory.remove_local(pointer);
                }
                (operand, Value::default())
            }
            StackOp::Save => return Ok(Value::new(sp)),
            StackOp::FrameAddress if framed => return Ok(self.cells.get(Cell::of(Reg::FP))),
            StackOp::FrameAddress => {
                return Ok(Value::new(entry_sp).offset(self.input.stack.frame_pointer));
            }
            StackOp::ReturnAddress => return Ok(Value::new(abi::RETURN_ADDRESS)),
        };
        self.memory.floor = sp;
        // C does not let `longjmp` go back into the scope of an array that has gone.
        self.jump_points.clear();
        if framed {
            self.cells.set(Cell::of(Reg::SP), Value::new(sp));
        }
        Ok(result)
    }
}
