//! The rules for one instruction: first that its operands exist at this stage, then that they suit its opcode.

use super::tables::alignment;
use super::{Check, Fault, require};
use crate::*;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

const COUNT: &str = "this opcode takes another number of results or arguments";

pub struct Checker<'a> {
    pub function: &'a Function,
    pub globals: &'a Globals,
    in_layout: FixedBitSet,
    /// The registers that may not be named at this stage.
    forbidden: RegSet,
    stack_params: FxHashSet<Var>,
}

impl<'a> Checker<'a> {
    pub fn new(function: &'a Function, globals: &'a Globals, in_layout: FixedBitSet) -> Self {
        let forbidden = match function.stage {
            Stage::Allocated if function.keeps_frame_pointer() => {
                RegSet::RESERVED.with(Reg::SP).with(Reg::FP)
            }
            Stage::Allocated => RegSet::RESERVED.with(Reg::SP),
            _ => RegSet::RESERVED,
        };
        let is_incoming = |&var: &Var| {
            function
                .vars
                .get(var)
                .is_some_and(|data| matches!(data.home, Home::Incoming(_)))
        };
        let stack_params = function
            .params
            .iter()
            .copied()
            .filter(is_incoming)
            .collect();
        Checker {
            function,
            globals,
            in_layout,
            forbidden,
            stack_params,
        }
    }

    pub fn block(&self, block: Block) -> Result<(), Fault> {
        let insts = &self.function.blocks[block].insts;
        let phi_count = self.function.phis(block).len();
        require(!insts.is_empty(), "a block ends with a terminator")
            .map_err(Fault::at(block, 0))?;
        for (index, inst) in insts.iter().enumerate() {
            let is_last = index + 1 == insts.len();
            require(
                inst.op.is_terminator() == is_last,
                "a block ends with a terminator, and has no other",
            )
            .and(require(
                inst.op != Op::Phi || index < phi_count,
                "phis come first in their block",
            ))
            .and_then(|()| self.inst(inst))
            .map_err(Fault::at(block, index))?;
        }
        let phi_results = insts[..phi_count]
            .iter()
            .flat_map(|phi| self.function.results(phi));
        require(
            phi_count == 0 || block != self.function.entry(),
            "the entry has no phis",
        )
        .and(self.distinct(phi_results, "two phis of a block assign the same variable"))
        .map_err(Fault::at(block, 0))
    }

    fn inst(&self, inst: &Inst) -> Check {
        require(
            self.function.pool.holds(inst),
            "the operands lie outside the pool",
        )?;
        let results = self.function.results(inst);
        let args = self.function.args(inst);
        results.iter().try_for_each(|&var| self.var(var))?;
        args.iter().try_for_each(|&arg| self.operand(arg))?;
        if results.len() > 1 {
            self.distinct(results.iter(), "the results of an instruction are distinct")?;
        }
        self.opcode(inst.op, results, args)?;
        if self.function.stage >= Stage::Allocated {
            self.avoids_clobbers(inst)
        } else {
            Ok(())
        }
    }

    /// Outgoing variables with one offset count as one.
    pub fn distinct<'v>(&self, vars: impl Iterator<Item = &'v Var>, rule: &'static str) -> Check {
        let word = |&var: &Var| match self.function.vars[var].home {
            Home::Outgoing(offset) => (true, offset),
            _ => (false, var.as_u32()),
        };
        let mut words: SmallVec<[(bool, u32); 16]> = vars.map(word).collect();
        words.sort_unstable();
        require(words.windows(2).all(|pair| pair[0] != pair[1]), rule)
    }

    pub fn var(&self, var: Var) -> Check {
        let stage = self.function.stage;
        let data = self
            .function
            .vars
            .get(var)
            .ok_or("a variable does not exist")?;
        self.exists_at_stage(data.ty)?;
        match (data.home, var.reg()) {
            (Home::Virtual, _) => require(
                stage < Stage::Allocated,
                "no variable is virtual after regalloc",
            ),
            _ if stage < Stage::Allocated => {
                Err("every variable is virtual before regalloc".into())
            }
            (_, Some(reg)) => require(
                !self.forbidden.contains(reg),
                "a reserved register is named",
            ),
            _ if stage == Stage::Framed => Err("there are no stack variables after frame".into()),
            (Home::Incoming(_), _) => require(
                self.stack_params.contains(&var),
                "an incoming variable is a parameter",
            ),
            _ => Ok(()),
        }
    }

    fn exists_at_stage(&self, ty: Type) -> Check {
        require(
            self.is_generic() || matches!(ty, Type::I64 | Type::F64),
            "every value is an i64 or f64 after isel",
        )
    }

    fn operand(&self, operand: Operand) -> Check {
        let is_framed = self.function.stage == Stage::Framed;
        match operand {
            Operand::Var(var) => self.var(var),
            Operand::Const(ty, bits) => {
                require(ty != Type::F128, "there are no f128 constants")?;
                require(
                    Operand::int(ty, bits as i64) == operand,
                    "a constant has bits outside its type",
                )?;
                self.exists_at_stage(ty)
            }
            Operand::Slot(slot, _) => {
                require(self.function.slots.is_valid(slot), "a slot does not exist")?;
                require(!is_framed, "there are no slots after frame")
            }
            Operand::Global(symbol, offset) => {
                require(
                    self.globals.symbols.is_valid(symbol),
                    "a symbol does not exist",
                )?;
                require(
                    !is_framed || i32::try_from(offset).is_ok(),
                    "an offset from a symbol must fit in 32 bits",
                )
            }
            Operand::Block(block) => require(
                self.in_layout.contains(block.index()),
                "a block is not in the layout",
            ),
        }
    }

    fn avoids_clobbers(&self, inst: &Inst) -> Check {
        let clobbers = self.function.clobbers(inst);
        let results = match inst.op {
            Op::Call(_) | Op::Helper(_) => return Ok(()),
            Op::Copy | Op::RvLoad { .. } => &[],
            _ => self.function.results(inst),
        };
        let args = self
            .function
            .args(inst)
            .iter()
            .filter_map(|arg| arg.as_var());
        let mut regs = args.chain(results.iter().copied()).filter_map(Var::reg);
        require(
            !regs.any(|reg| clobbers.contains(reg)),
            "an operand is in a register that the instruction clobbers",
        )
    }

    pub fn is_generic(&self) -> bool {
        self.function.stage == Stage::Generic
    }

    pub fn ty(&self, operand: impl Into<Operand>) -> Check<Type> {
        self.function
            .type_of(operand.into())
            .ok_or("a block stands where a value should".into())
    }

    pub fn typed(&self, operand: impl Into<Operand>, expected: Type) -> Check {
        let found = self.ty(operand)?;
        if found == expected {
            Ok(())
        } else {
            Err(format!("an operand has type {found}, not {expected}").into())
        }
    }

    /// A register of this class, virtual or physical. The constant 0 stands for `zero`.
    pub fn register(&self, operand: impl Into<Operand>, class: Type) -> Check {
        let operand = operand.into();
        let is_register = match operand {
            Operand::Var(var) => {
                matches!(self.function.vars[var].home, Home::Virtual | Home::Register)
            }
            _ => operand == Operand::Const(Type::I64, 0),
        };
        require(is_register, "an operand must be a register")?;
        self.typed(operand, class)
    }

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
            COUNT,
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

    fn opcode(&self, op: Op, results: &[Var], args: &[Operand]) -> Check {
        use Type::{I64, Ptr};
        let before_frame = || {
            require(
                self.function.stage != Stage::Framed,
                "this opcode is gone after frame",
            )
        };
        match op {
            Op::Copy => {
                require(results.len() == 1, COUNT).and_then(|()| self.copies(results, args))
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
            Op::Call(signature) => self.call(signature, results, args),
            Op::Atomic { op, ty } => self.atomic(op, ty, results, args),
            Op::Fence | Op::Trap | Op::Unreachable => self.shape(results, args, &[], &[]),
            Op::Asm(asm) => self.asm(asm, results, args),
            Op::Stack(StackOp::Allocate) => self.shape(results, args, &[Ptr], &[I64]),
            Op::Stack(StackOp::Restore) => self.shape(results, args, &[], &[Ptr]),
            Op::Stack(StackOp::Save | StackOp::FrameAddress | StackOp::ReturnAddress) => {
                self.shape(results, args, &[Ptr], &[])
            }
            Op::Jump => require(results.is_empty() && args.len() == 1, COUNT)
                .and_then(|()| self.targets(args)),
            Op::Return => require(results.is_empty(), COUNT).and_then(|()| self.returned(args)),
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
        require(results.len() == args.len(), COUNT)?;
        results
            .iter()
            .zip(args)
            .try_for_each(|(&result, &arg)| self.typed(arg, self.ty(result)?))
    }

    fn phi(&self, results: &[Var], args: &[Operand]) -> Check {
        require(results.len() == 1 && args.len().is_multiple_of(2), COUNT)?;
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
            _ => Err(COUNT.into()),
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
            _ => Err(COUNT.into()),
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
    }
}
