//! The instructions that are too rare for the hot loop.

use super::{Activation, Machine};
use crate::engine::{Cell, Cells, OrStop, RareInst, Value, abi, garbage, not_modelled, undefined};
use crate::eval::int;
use crate::{Outcome, UndefinedKind};
use vouch_ir::{
    AsmPiece, AtomicOp, BinaryOp, Constraint, InlineAsm, Op, Reg, StackOp, Stage, Type,
};

impl Machine<'_, '_> {
    pub(super) fn rare(&mut self, inst: &RareInst) -> OrStop {
        let Activation {
            code,
            variadic_area,
            ..
        } = *self.top();
        let cells = self.cells();
        let args: abi::Values = inst.args.iter().map(|&(cell, _)| cells.get(cell)).collect();
        inst.check_alignment(&args)?;
        let result = match inst.op {
            Op::MemCopy { .. } => return self.runtime.copy(args[0], args[1], args[2]),
            Op::MemSet { .. } => return self.runtime.fill(args[0], args[1], args[2]),
            Op::Asm(asm) => return self.asm(&code.function.asms[asm], inst),
            Op::Trap => return Err(Box::new(Outcome::Trapped)),
            Op::Fence | Op::Promise(_) => return Ok(()),
            Op::VaStart => variadic_area,
            Op::Atomic { op, ty } => self.atomic(op, ty, &args)?.sign_extend(ty),
            Op::Stack(op) => self.stack(op, &args)?,
            _ => unreachable!("every other opcode has a step of its own"),
        };
        if let Some(&(cell, ty)) = inst.results.first() {
            let result = if code.stage() == Stage::Generic {
                result.truncate(ty)
            } else {
                Value::new(result.bits)
            };
            self.cells().set(cell, result);
        }
        Ok(())
    }

    /// There is one thread, so these are plain loads and stores.
    fn atomic(&mut self, op: AtomicOp, ty: Type, args: &[Value]) -> OrStop<Value> {
        let generic = self.top().code.stage() == Stage::Generic;
        let memory = &mut self.runtime.memory;
        let address = args[0];
        let mut previous = memory.load(address, ty)?;
        if !generic {
            previous = Value::new(previous.bits);
        }
        if !address.bits.is_multiple_of(ty.bytes().into()) {
            return Err(undefined(UndefinedKind::MisalignedAtomic, ""));
        }
        let operand = args[args.len() - 1].truncate(ty);
        let combine = |op: BinaryOp| {
            let undef = if previous.undef | operand.undef == 0 {
                0
            } else {
                int::mask(ty)
            };
            Some(Value {
                bits: int::binary(op, ty, previous.bits, operand.bits),
                undef,
                provenance: previous.provenance,
            })
        };
        let stored = match op {
            AtomicOp::Load => None,
            AtomicOp::Store | AtomicOp::Swap => Some(operand),
            AtomicOp::CompareSwap => (previous.known("a branch")?
                == args[1].truncate(ty).known("a branch")?)
            .then_some(operand),
            AtomicOp::Add => combine(BinaryOp::Add),
            AtomicOp::And => combine(BinaryOp::And),
            AtomicOp::Or => combine(BinaryOp::Or),
            AtomicOp::Xor => combine(BinaryOp::Xor),
        };
        stored.map_or(Ok(()), |stored| memory.store(address, ty, stored))?;
        Ok(previous)
    }

    fn stack(&mut self, op: StackOp, args: &[Value]) -> OrStop<Value> {
        let Activation {
            code,
            base,
            first_slot,
            entry,
            ..
        } = *self.top();
        let mut cells = Cells {
            values: &mut self.values,
            base,
        };
        let memory = &mut self.runtime.memory;
        let frame = code.function.frame.as_ref();
        cells.clobber_outgoing(code, self.runtime.steps_left);
        if frame.is_some() {
            memory.adopt_sp(cells.sp(), entry.sp)?;
        }
        let operand = args
            .first()
            .map_or(Ok(0), |arg| arg.known("the stack pointer"))?;
        let result = match (op, frame) {
            (StackOp::Allocate, Some(frame)) => {
                Value::new(memory.lower_sp(operand, 16)? + u64::from(frame.outgoing))
            }
            (StackOp::Allocate, None) => {
                let pointer = memory.push(operand, 16)?;
                memory.start_lifetime(memory.stack_depth() - 1, 0);
                self.runtime.charge(operand)?;
                pointer
            }
            (StackOp::Save, _) => Value::new(memory.sp),
            (StackOp::Restore, _) => {
                let valid = (memory.sp..=entry.sp).contains(&operand);
                if valid {
                    memory.pop_to(operand);
                }
                if !valid || memory.stack_depth() < first_slot + code.slots.len() {
                    return Err(undefined(
                        UndefinedKind::OutOfLifetime,
                        "the stack is restored to a stale mark",
                    ));
                }
                Value::default()
            }
            (StackOp::FrameAddress, Some(_)) => cells.get(Cell::of(Reg::FP)),
            // Code with no frame yet does not keep `sp` aligned as the ABI does.
            (StackOp::FrameAddress, None) => Value::new(entry.sp / 16 * 16),
            (StackOp::ReturnAddress, _) => Value::new(entry.return_address),
        };
        if frame.is_some() {
            cells.set(Cell::of(Reg::SP), Value::new(self.runtime.memory.sp));
        }
        Ok(result)
    }

    /// An empty statement leaves in each output what an input put in its register.
    fn asm(&mut self, asm: &InlineAsm, inst: &RareInst) -> OrStop {
        if !asm
            .template
            .iter()
            .all(|piece| matches!(piece, AsmPiece::Text(text) if text.trim().is_empty()))
        {
            return Err(not_modelled("inline assembly"));
        }
        let tracks =
            self.runtime.memory.tracks_uninitialised && self.top().code.stage() == Stage::Generic;
        let arbitrary = Value {
            bits: garbage(0, 0),
            undef: if tracks { u64::MAX } else { 0 },
            provenance: 0,
        };
        let mut cells = self.cells();
        let inputs: Vec<_> = inst.args.iter().map(|&arg| cells.asm_input(arg)).collect();
        for (index, (&(cell, ty), &output)) in inst.results.iter().zip(&asm.outputs).enumerate() {
            let shares = |&input: &Constraint| match input {
                Constraint::Fixed(_) => input == output,
                _ => input == Constraint::Tied(index),
            };
            let value = asm
                .inputs
                .iter()
                .position(shares)
                .map_or(arbitrary, |input| inputs[input]);
            // It has been through an integer register, so it may access any object.
            cells.set(
                cell,
                Value {
                    provenance: 0,
                    ..value.truncate(ty)
                },
            );
        }
        Ok(())
    }
}
