//! The rules that every instruction obeys: its operands exist at this stage, and it stands where it
//! may in its block. [`super::opcode`] then checks that they suit the opcode.

use super::{Check, Violation, require};
use crate::{
    Block, EntityRef, Function, Globals, Home, Inst, Op, Operand, Reg, RegSet, Stage, Type, Var,
};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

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
        let unusable = globals.unusable_registers();
        let forbidden = match function.stage {
            Stage::Allocated if function.keeps_frame_pointer() => {
                unusable.with(Reg::SP).with(Reg::FP)
            }
            Stage::Allocated => unusable.with(Reg::SP),
            _ => unusable,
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

    pub fn block(&self, block: Block) -> Result<(), Violation> {
        let insts = &self.function.blocks[block].insts;
        let phi_count = self.function.phis(block).len();
        require(!insts.is_empty(), "a block ends with a terminator")
            .map_err(Violation::at(block, 0))?;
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
            .map_err(Violation::at(block, index))?;
        }
        let phi_results = insts[..phi_count]
            .iter()
            .flat_map(|phi| self.function.results(phi));
        require(
            phi_count == 0 || block != self.function.entry(),
            "the entry has no phis",
        )
        .and(self.distinct(phi_results, "two phis of a block assign the same variable"))
        .map_err(Violation::at(block, 0))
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
        require(
            self.globals.extensions.supports(inst.op),
            "the machine lacks the extension that has this opcode",
        )?;
        if self.function.stage >= Stage::Allocated {
            self.avoids_clobbers(inst)
        } else {
            Ok(())
        }
    }

    /// Outgoing variables with one offset count as one.
    pub fn distinct<'v>(&self, vars: impl Iterator<Item = &'v Var>, rule: &'static str) -> Check {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum Storage {
            Own(Var),
            Outgoing(u32),
        }
        let word = |&var: &Var| match self.function.vars[var].home {
            Home::Outgoing(offset) => Storage::Outgoing(offset),
            _ => Storage::Own(var),
        };
        let mut words: SmallVec<[Storage; 16]> = vars.map(word).collect();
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
        match ty {
            _ if self.is_generic() => Ok(()),
            Type::I64 => Ok(()),
            Type::F64 => require(
                self.globals.extensions.float,
                "the machine has no floating-point registers",
            ),
            _ => Err("every value is an i64 or f64 after isel".into()),
        }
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
}
