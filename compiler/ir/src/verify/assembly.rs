//! The rules for inline assembly.

use super::inst::Checker;
use super::{Check, require};
use crate::{AsmPiece, AsmRef, Constraint, InlineAsm, Operand, Reg, RegSet, Stage, Type, Var};
use fixedbitset::FixedBitSet;

impl Checker<'_> {
    pub fn asm(&self, asm: AsmRef, results: &[Var], args: &[Operand]) -> Check {
        let asm = self
            .function
            .asms
            .get(asm)
            .ok_or("the assembly statement does not exist")?;
        require(
            results.len() == asm.outputs.len() && args.len() == asm.inputs.len(),
            "each operand has a constraint",
        )?;
        statement(asm)?;
        for (&result, &constraint) in results.iter().zip(&asm.outputs) {
            self.constrained(result.into(), constraint)?;
        }
        let outputs: RegSet = results.iter().filter_map(|result| result.reg()).collect();
        for (&arg, &constraint) in args.iter().zip(&asm.inputs) {
            if let Constraint::Tied(output) = constraint {
                self.constrained(
                    arg,
                    results[output]
                        .reg()
                        .map_or(asm.outputs[output], Constraint::Fixed),
                )?;
            } else {
                self.constrained(arg, constraint)?;
                let is_shared = arg
                    .as_var()
                    .and_then(Var::reg)
                    .is_some_and(|reg| outputs.contains(reg));
                require(
                    !is_shared,
                    "an output shares a register with an input that is not tied to it",
                )?;
            }
        }
        Ok(())
    }

    fn constrained(&self, operand: Operand, constraint: Constraint) -> Check {
        let class = match constraint {
            Constraint::Immediate => {
                let is_immediate = matches!(operand, Operand::Const(..) | Operand::Global(..));
                return require(
                    is_immediate,
                    "an immediate is a constant or a symbol's address",
                );
            }
            Constraint::Memory if self.is_generic() => return self.typed(operand, Type::Ptr),
            Constraint::Fixed(reg) if self.function.stage >= Stage::Allocated => {
                return require(
                    operand == reg.var().into(),
                    "an operand is not in the register of its constraint",
                );
            }
            Constraint::Fixed(reg) => reg.ty(),
            Constraint::FloatReg => Type::F64,
            Constraint::IntReg | Constraint::Memory | Constraint::Tied(_) => Type::I64,
        };
        if !self.is_generic() {
            require(
                operand.as_var().is_some(),
                "an operand with a register constraint is a variable",
            )?;
            return self.register(operand, class);
        }
        let ty = self.ty(operand)?;
        require(
            ty != Type::F128 && ty.is_float() == class.is_float(),
            "the type does not suit the constraint",
        )
    }
}

/// The rules that do not depend on the operands.
fn statement(asm: &InlineAsm) -> Check {
    let count = asm.outputs.len() + asm.inputs.len();
    let is_missing =
        |piece: &AsmPiece| matches!(piece, AsmPiece::Operand(index, _) if *index >= count);
    require(
        !asm.template.iter().any(is_missing),
        "the template names an operand that does not exist",
    )?;
    let unavailable = asm.clobbers.union(RegSet::RESERVED).with(Reg::SP);
    let mut fixed_outputs = RegSet::EMPTY;
    for &output in &asm.outputs {
        match output {
            Constraint::IntReg | Constraint::FloatReg => {}
            Constraint::Fixed(reg) => {
                require(
                    !unavailable.union(fixed_outputs).contains(reg),
                    "a fixed register is reserved or taken",
                )?;
                fixed_outputs = fixed_outputs.with(reg);
            }
            _ => return Err("an output takes a register constraint".into()),
        }
    }
    let mut tied = FixedBitSet::with_capacity(asm.outputs.len());
    asm.inputs.iter().try_for_each(|&input| match input {
        Constraint::Tied(output) => require(
            output < asm.outputs.len() && !tied.put(output),
            "a tied input needs an output of its own",
        ),
        Constraint::Fixed(reg) => require(
            !unavailable.union(fixed_outputs).contains(reg),
            "a fixed register is reserved or taken",
        ),
        _ => Ok(()),
    })
}
