//! An instruction as the IR would have it, whether it comes from the IR or from the decoder.

use crate::instruction::{Atomic, Instruction};
use smallvec::SmallVec;
use vouch_ir::{
    Accesses, AtomicOp, Function, Inst, Op, Operand, Part, Reg, RvCond, RvLoad, RvOp, StackOp,
    Type, Var,
};

#[derive(Clone, PartialEq)]
pub struct Operation {
    pub op: Op,
    pub result: Option<Var>,
    pub args: SmallVec<[Operand; 4]>,
}

pub fn source(reg: Reg) -> Operand {
    if reg == Reg::ZERO {
        int(0)
    } else {
        reg.var().into()
    }
}

pub fn int(value: i64) -> Operand {
    Operand::int(Type::I64, value)
}

impl Operation {
    pub fn new(op: Op, result: Option<Reg>, args: &[Operand]) -> Operation {
        Operation {
            op,
            result: result.map(Reg::var),
            args: args.into(),
        }
    }

    pub fn of(function: &Function, inst: &Inst) -> Operation {
        Operation {
            op: inst.op,
            result: function.results(inst).first().copied(),
            args: function.args(inst).into(),
        }
    }

    /// What an instruction with no relocation does, if control goes on to the next.
    pub fn decoded(instruction: Instruction) -> Option<Operation> {
        let volatile = false;
        let gives = |op, rd, args: &[Operand]| Operation::new(op, Some(rd), args);
        Some(match instruction {
            Instruction::Unary(op, rd, a) => gives(Op::Rv(op), rd, &[source(a)]),
            Instruction::Binary(op, rd, a, b) => gives(Op::Rv(op), rd, &[source(a), source(b)]),
            Instruction::Immediate(op, rd, a, b) => gives(Op::Rv(op), rd, &[source(a), int(b)]),
            Instruction::FloatMove(rd, a) => gives(Op::Copy, rd, &[source(a)]),
            Instruction::Lui(rd, value) => gives(Op::Copy, rd, &[int(value)]),
            Instruction::Load(op, rd, base, offset) => gives(
                Op::RvLoad { op, volatile },
                rd,
                &[source(base), int(offset)],
            ),
            Instruction::Store(op, value, base, offset) => {
                let args = [source(base), int(offset), source(value)];
                Operation::new(Op::RvStore { op, volatile }, None, &args)
            }
            Instruction::Fence(0b1111, 0b1111) => Operation::new(Op::Fence, None, &[]),
            Instruction::Fence(earlier, later) => {
                let fence = Part::Fence(accesses(earlier)?, accesses(later)?);
                Operation::new(Op::Part(fence), None, &[])
            }
            Instruction::Atomic(atomic, rd, address, value) => {
                let args = [source(address), source(value)];
                let count = if atomic.op == AtomicOp::Load { 1 } else { 2 };
                gives(Op::Part(ordered(atomic)?), rd, &args[..count])
            }
            Instruction::Ebreak => Operation::new(Op::Trap, None, &[]),
            Instruction::Auipc(..)
            | Instruction::Branch(..)
            | Instruction::Jal(..)
            | Instruction::Jalr(..) => return None,
        })
    }

    /// The form that it shares with all that the machine does alike.
    pub fn canonical(mut self, function: &Function) -> Operation {
        if let Some(volatile) = self.op.volatile_mut() {
            *volatile = false;
        }
        let result = self.result.and_then(Var::reg);
        let first = self.args.first().copied().unwrap_or(int(0));
        let copy = |to, from| Operation::new(Op::Copy, to, &[from]);
        match self.op {
            Op::Unreachable => self.op = Op::Trap,
            Op::Stack(StackOp::Save) => return copy(result, source(Reg::SP)),
            Op::Stack(StackOp::Restore) => return copy(Some(Reg::SP), first),
            Op::Stack(StackOp::FrameAddress) => return copy(result, source(Reg::FP)),
            Op::Stack(StackOp::ReturnAddress)
                if let Some(offset) = saved_return_address(function) =>
            {
                let op = Op::RvLoad {
                    op: RvLoad::Ld,
                    volatile: false,
                };
                return Operation::new(op, result, &[source(Reg::FP), int(offset)]);
            }
            Op::Part(Part::LowerStack) => {
                return Operation::new(Op::Rv(RvOp::Sub), Some(Reg::SP), &[source(Reg::SP), first]);
            }
            Op::Part(Part::AddThreadPointer) => {
                let args = [first, source(Reg::TP)];
                return Operation::new(Op::Rv(RvOp::Add), result, &args).canonical(function);
            }
            Op::Rv(RvOp::Add) if first == int(0) => return copy(result, self.args[1]),
            Op::Rv(RvOp::Add) if self.args[1] == int(0) => return copy(result, first),
            Op::Rv(RvOp::Add | RvOp::Addw | RvOp::And | RvOp::Or | RvOp::Xor)
            | Op::RvBranch(RvCond::Beq | RvCond::Bne)
            | Op::Part(Part::Bne) => self.args[..2].sort_unstable(),
            _ => {}
        }
        self
    }
}

/// From the frame pointer.
fn saved_return_address(function: &Function) -> Option<i64> {
    let frame = function.frame.as_ref()?;
    let save = frame.saves.iter().find(|save| save.0 == Reg::RA)?;
    save.1.checked_sub(frame.pointer)
}

fn accesses(set: u32) -> Option<Accesses> {
    match set {
        0b0001 => Some(Accesses::Writes),
        0b0010 => Some(Accesses::Reads),
        0b0011 => Some(Accesses::Both),
        _ => None,
    }
}

/// The part, if the instruction has just the ordering that the part has.
fn ordered(atomic: Atomic) -> Option<Part> {
    let (part, acquires) = match atomic.op {
        AtomicOp::Load => (Part::LoadReserved(atomic.ty), true),
        AtomicOp::Store => (Part::StoreConditional(atomic.ty), false),
        op => (Part::Amo(op, atomic.ty), true),
    };
    (atomic.acquires == acquires && atomic.releases).then_some(part)
}
