//! The number and the types of the operands that each opcode takes.

use super::inst::Checker;
use super::tables::alignment;
use super::{Check, require};
use crate::{AtomicOp, IMMEDIATE_RANGE, Op, Operand, StackOp, Stage, Type, UnaryOp, Var};
use rustc_hash::FxHashSet;

const WRONG_ARITY: &str = "this opcode takes another number of results or arguments";

impl<'a> Checker<'a> {
    /// Operands of these types before `isel`, and integer registers after it.
    fn shape(
        &self,
        results: &[Var],
        args: &[Operand],
        result_types: &[Type],
        arg_types: &[Type],
    ) -> Check {
        require(
            results.len() == result_types.len() && args.len() == arg_types.len(),
            WRONG_ARITY,
        )?;
        let operands = results
            .iter()
            .map(|&var| Operand::Var(var))
            .chain(args.iter().copied());
        operands
            .zip(result_types.iter().chain(arg_types))
            .try_for_each(|(operand, &ty)| {
                if self.is_generic() {
                    self.typed(operand, ty)
                } else {
                    self.register(operand, Type::I64)
                }
            })
    }

    fn targets<'o>(&self, targets: impl IntoIterator<Item = &'o Operand>) -> Check {
        targets.into_iter().try_for_each(|target| {
            let block = target
                .as_block()
                .ok_or("a value stands where a block should")?;
            require(
                block != self.function.entry(),
                "the entry has no predecessor",
            )
        })
    }

    pub fn opcode(&self, op: Op, results: &[Var], args: &[Operand]) -> Check {
        use Type::{I64, Ptr};
        let before_frame = || {
            require(
                self.function.stage != Stage::Framed,
                "this opcode is gone after frame",
            )
        };
        match op {
            Op::Copy => {
                require(results.len() == 1, WRONG_ARITY).and_then(|()| self.copies(results, args))
            }
            Op::ParallelCopy => before_frame().and_then(|()| self.copies(results, args)),
            Op::Phi => before_frame().and_then(|()| self.phi(results, args)),
            Op::VaStart => {
                before_frame()?;
                require(
                    self.function.signature.fixed_params.is_some(),
                    "va_start needs a variadic function",
                )?;
                self.shape(results, args, &[Ptr], &[])
            }
            Op::Part(_) => Err("this opcode appears only after expand".into()),
            Op::Call(signature) => self.call(signature, results, args),
            Op::Atomic { op, ty } => self.atomic(op, ty, results, args),
            Op::Fence | Op::Trap | Op::Unreachable => self.shape(results, args, &[], &[]),
            Op::Asm(asm) => self.asm(asm, results, args),
            Op::Stack(StackOp::Allocate) => self.shape(results, args, &[Ptr], &[I64]),
            Op::Stack(StackOp::Restore) => self.shape(results, args, &[], &[Ptr]),
            Op::Stack(StackOp::Save | StackOp::FrameAddress | StackOp::ReturnAddress) => {
                self.shape(results, args, &[Ptr], &[])
            }
            Op::Jump => require(results.is_empty() && args.len() == 1, WRONG_ARITY)
                .and_then(|()| self.targets(args)),
            Op::Return => {
                require(results.is_empty(), WRONG_ARITY).and_then(|()| self.returned(args))
            }
            Op::Rv(_)
            | Op::RvLoad { .. }
            | Op::RvStore { .. }
            | Op::Helper(_)
            | Op::RvBranch(_)
            | Op::JumpTable => {
                require(
                    !self.is_generic(),
                    "a machine opcode appears only after isel",
                )?;
                self.machine(op, results, args)
            }
            Op::Binary { .. }
            | Op::Unary { .. }
            | Op::Compare(_)
            | Op::Select
            | Op::PtrAdd
            | Op::JoinF128
            | Op::Load(_)
            | Op::Store(_)
            | Op::MemCopy { .. }
            | Op::MemSet { .. }
            | Op::LifetimeStart
            | Op::LifetimeEnd
            | Op::Promise(_)
            | Op::Branch
            | Op::Switch => {
                require(
                    self.is_generic(),
                    "a generic opcode appears only before isel",
                )?;
                self.generic(op, results, args)
            }
        }
    }

    fn copies(&self, results: &[Var], args: &[Operand]) -> Check {
        require(results.len() == args.len(), WRONG_ARITY)?;
        results
            .iter()
            .zip(args)
            .try_for_each(|(&result, &arg)| self.typed(arg, self.ty(result)?))
    }

    fn phi(&self, results: &[Var], args: &[Operand]) -> Check {
        require(
            results.len() == 1 && args.len().is_multiple_of(2),
            WRONG_ARITY,
        )?;
        let ty = self.ty(results[0])?;
        args.chunks_exact(2).try_for_each(|pair| {
            require(
                pair[0].as_block().is_some(),
                "a value stands where a block should",
            )?;
            self.typed(pair[1], ty)
        })
    }

    fn atomic(&self, op: AtomicOp, ty: Type, results: &[Var], args: &[Operand]) -> Check {
        require(
            !ty.is_float(),
            "an atomic operation is on an integer or a pointer",
        )?;
        match op {
            AtomicOp::Load => self.shape(results, args, &[ty], &[Type::Ptr]),
            AtomicOp::Store => self.shape(results, args, &[], &[Type::Ptr, ty]),
            AtomicOp::CompareSwap => self.shape(results, args, &[ty], &[Type::Ptr, ty, ty]),
            AtomicOp::Swap | AtomicOp::Add | AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => {
                require(
                    op == AtomicOp::Swap || ty.is_int(),
                    "atomic arithmetic is on integers",
                )?;
                self.shape(results, args, &[ty], &[Type::Ptr, ty])
            }
        }
    }

    fn generic(&self, op: Op, results: &[Var], args: &[Operand]) -> Check {
        use Type::{F128, I8, I64, Ptr};
        const NOT_STRICT: &str = "this operation is never strict";
        let condition =
            |operand: Operand| require(!self.ty(operand)?.is_float(), "a condition is not a float");
        match (op, results, args) {
            (Op::Binary { op, strict }, &[result], _) => {
                let ty = self.ty(result)?;
                require(
                    if op.is_float() {
                        ty.is_float()
                    } else {
                        ty.is_int()
                    },
                    "the type does not suit the opcode",
                )?;
                require(!strict || op.may_be_strict(), NOT_STRICT)?;
                self.shape(results, args, &[ty], &[ty, ty])
            }
            (Op::Unary { op, strict }, &[result], &[arg]) => {
                require(
                    !strict || matches!(op, UnaryOp::FloatToSInt | UnaryOp::FloatToUInt),
                    NOT_STRICT,
                )?;
                require(
                    converts(op, self.ty(arg)?, self.ty(result)?),
                    "the types do not suit the opcode",
                )
            }
            (Op::Compare(cond), &[result], &[left, right]) => {
                require(self.ty(result)?.is_int(), "a comparison gives an integer")?;
                require(
                    self.ty(left)?.is_float() == cond.is_float(),
                    "the type does not suit the opcode",
                )?;
                self.typed(right, self.ty(left)?)
            }
            (Op::Select, &[result], &[test, yes, no]) => {
                condition(test).and(self.copies(&[result; 2], &[yes, no]))
            }
            (Op::PtrAdd, ..) => self.shape(results, args, &[Ptr], &[Ptr, I64]),
            (Op::JoinF128, ..) => self.shape(results, args, &[F128], &[I64, I64]),
            (Op::Load(access), [_], &[address]) => {
                alignment(access.align).and(self.typed(address, Ptr))
            }
            (Op::Store(access), [], &[address, value]) => self
                .ty(value)
                .and(alignment(access.align))
                .and(self.typed(address, Ptr)),
            (Op::MemCopy { align }, ..) => {
                alignment(align).and(self.shape(results, args, &[], &[Ptr, Ptr, I64]))
            }
            (Op::MemSet { align }, ..) => {
                alignment(align).and(self.shape(results, args, &[], &[Ptr, I8, I64]))
            }
            (Op::LifetimeStart | Op::LifetimeEnd, [], [slot]) => require(
                matches!(slot, Operand::Slot(_, 0)),
                "a lifetime marker takes a slot, with no offset",
            ),
            (Op::Promise(_), [], &[value, subject]) => {
                require(
                    matches!(subject, Operand::Const(I64, _)),
                    "the subject of a promise is a constant i64",
                )?;
                self.typed(value, Ptr)
            }
            (Op::Branch, [], [test, yes, no]) => condition(*test).and(self.targets([yes, no])),
            (Op::Switch, [], [value, _, cases @ ..]) if cases.len().is_multiple_of(2) => self
                .targets(args.iter().skip(1).step_by(2))
                .and(self.cases(self.ty(*value)?, cases)),
            _ => Err(WRONG_ARITY.into()),
        }
    }

    fn cases(&self, ty: Type, cases: &[Operand]) -> Check {
        require(ty.is_int(), "a switch is on an integer")?;
        let mut seen = FxHashSet::default();
        cases.iter().step_by(2).try_for_each(|&case| {
            require(
                matches!(case, Operand::Const(..)) && seen.insert(case),
                "cases are distinct constants",
            )?;
            self.typed(case, ty)
        })
    }

    fn machine(&self, op: Op, results: &[Var], args: &[Operand]) -> Check {
        let class = |ty: Type| if ty.is_float() { Type::F64 } else { Type::I64 };
        match (op, results, args) {
            (Op::Rv(op), &[result], _) if args.len() == op.types().1.len() => {
                let (result_class, classes) = op.types();
                self.register(result, result_class)?;
                self.register(args[0], classes[0])?;
                match (args.get(1), op.immediates()) {
                    (Some(&Operand::Const(Type::I64, bits)), Some(range)) => require(
                        range.contains(&(bits as i64)),
                        "the immediate is out of range",
                    ),
                    _ if op.info().needs_immediate => {
                        Err("the opcode takes only an immediate".into())
                    }
                    (Some(&second), _) => self.register(second, classes[1]),
                    (None, _) => Ok(()),
                }
            }
            (Op::RvLoad { op, .. }, &[result], &[base, offset]) => self
                .address(base, offset)
                .and(self.register(result, class(op.ty()))),
            (Op::RvStore { op, .. }, [], &[base, offset, value]) => self
                .address(base, offset)
                .and(self.register(value, class(op.ty()))),
            (Op::Helper(helper), ..) => self.helper(helper, results, args),
            (Op::RvBranch(_), [], [left, right, yes, no]) => self
                .register(*left, Type::I64)
                .and(self.register(*right, Type::I64))
                .and(self.targets([yes, no])),
            (Op::JumpTable, [], [index, _, ..]) => self
                .register(*index, Type::I64)
                .and(self.targets(&args[1..])),
            _ => Err(WRONG_ARITY.into()),
        }
    }

    fn address(&self, base: Operand, offset: Operand) -> Check {
        let Operand::Const(Type::I64, offset) = offset else {
            return Err("an offset is an i64 constant".into());
        };
        if matches!(base, Operand::Slot(..) | Operand::Global(..)) {
            return require(offset == 0, "a slot or a symbol carries its own offset");
        }
        require(
            IMMEDIATE_RANGE.contains(&(offset as i64)),
            "the offset is out of range",
        )?;
        self.register(base, Type::I64)
    }
}

fn converts(op: UnaryOp, from: Type, to: Type) -> bool {
    use Type::*;
    match op {
        UnaryOp::Trunc => from.is_int() && to.is_int() && to.bits() < from.bits(),
        UnaryOp::Sext | UnaryOp::Zext => from.is_int() && to.is_int() && to.bits() > from.bits(),
        UnaryOp::PtrToInt => (from, to) == (Ptr, I64),
        UnaryOp::IntToPtr => (from, to) == (I64, Ptr),
        UnaryOp::Bitcast => matches!(
            (from, to),
            (I32, F32) | (F32, I32) | (I64, F64) | (F64, I64)
        ),
        UnaryOp::SIntToFloat | UnaryOp::UIntToFloat => matches!(from, I32 | I64) && to.is_float(),
        UnaryOp::FloatToSInt | UnaryOp::FloatToUInt => from.is_float() && matches!(to, I32 | I64),
        UnaryOp::FloatResize => from.is_float() && to.is_float() && from != to,
        UnaryOp::FSqrt => matches!(from, Type::F32 | Type::F64) && from == to,
        UnaryOp::FNeg | UnaryOp::FAbs => from.is_float() && from == to,
        UnaryOp::LowHalf | UnaryOp::HighHalf => (from, to) == (F128, I64),
        UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => {
            matches!(from, I32 | I64) && from == to
        }
        UnaryOp::SwapBytes => matches!(from, I16 | I32 | I64) && from == to,
    }
}
