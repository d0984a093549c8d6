//! Inline assembly: an opaque event with operands.

use crate::{Function, Globals, Inst, Module, Op, Operand, Reg, RegSet};
use std::sync::Arc;

/// An `asm` statement. The results of its instruction are the outputs, and the arguments are the
/// inputs, each in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The text, split at each reference to an operand.
    pub template: Vec<AsmPiece>,
    /// Only register constraints. An output shares a register with no input but one tied to it.
    pub outputs: Vec<Constraint>,
    /// One for each argument.
    pub inputs: Vec<Constraint>,
    /// The registers that it may overwrite. No operand is in one of them.
    pub clobbers: RegSet,
}

/// A part of an `asm` statement's template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AsmPiece {
    /// Printed as it is.
    Text(String),
    /// An operand, counting the outputs and then the inputs, with gcc's modifier letter if it has
    /// one.
    Operand(usize, Option<char>),
    /// `%=`: a number that no other copy of the statement has.
    UniqueNumber,
}

/// Where an operand of an `asm` statement must be.
///
/// A narrow integer input is sign-extended in its register, and an `f32` is NaN-boxed. Of an
/// output, only the bits of its type count. No operand is an `f128`, and floats take only float
/// registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    /// Any integer register.
    IntReg,
    /// Any floating-point register.
    FloatReg,
    /// This very register.
    Fixed(Reg),
    /// An input in the register of this output.
    Tied(usize),
    /// An input that stays a constant or a symbol's address at every stage.
    Immediate,
    /// An input that is an address in a register, and prints as `0(reg)`.
    Memory,
}

impl InlineAsm {
    /// Whether it has no text, as a mere barrier to the optimiser has not.
    pub fn is_blank(&self) -> bool {
        let is_blank =
            |piece: &AsmPiece| matches!(piece, AsmPiece::Text(text) if text.trim().is_empty());
        self.template.iter().all(is_blank)
    }

    /// What the statement `inst` means after `regalloc`: its template, with the operands filled in as
    /// gcc does it. No other statement of the module may have the same `unique` number.
    pub fn text(
        &self,
        function: &Function,
        inst: &Inst,
        globals: &Globals,
        unique: usize,
    ) -> String {
        let outputs = function.results(inst).iter().map(|&var| Operand::Var(var));
        let operands: Vec<_> = outputs.chain(function.args(inst).iter().copied()).collect();
        let constraints = [&self.outputs[..], &self.inputs].concat();
        let spell = |piece: &AsmPiece| match *piece {
            AsmPiece::Text(ref text) => text.clone(),
            AsmPiece::UniqueNumber => unique.to_string(),
            AsmPiece::Operand(index, modifier) => {
                operand_text(globals, operands[index], constraints[index], modifier)
            }
        };
        self.template.iter().map(spell).collect()
    }
}

fn operand_text(
    globals: &Globals,
    operand: Operand,
    constraint: Constraint,
    modifier: Option<char>,
) -> String {
    let name = || match operand {
        Operand::Global(symbol, 0) => globals.assembly_name(symbol).into(),
        Operand::Global(symbol, offset) => format!("{}{offset:+}", globals.assembly_name(symbol)),
        _ => {
            let reg = operand.as_var().and_then(|var| var.reg());
            reg.expect("any other operand is in a register")
                .name()
                .into()
        }
    };
    match (modifier, operand.as_signed()) {
        (Some('i'), _) if constraint == Constraint::Immediate => "i".into(),
        (Some('i'), _) => String::new(),
        (Some('z'), Some(0)) => "zero".into(),
        (Some('n'), Some(value)) => value.wrapping_neg().to_string(),
        (_, Some(value)) => value.to_string(),
        _ if constraint == Constraint::Memory || modifier == Some('a') => format!("0({})", name()),
        _ => name(),
    }
}

impl Function {
    /// Its `asm` statements that have any text.
    pub fn assembly_statements(&self) -> impl Iterator<Item = &InlineAsm> {
        // Most functions have none, and are spared the walk.
        let insts = (!self.asms.is_empty()).then(|| self.insts());
        insts
            .into_iter()
            .flatten()
            .filter_map(|inst| match inst.op {
                Op::Asm(asm) => Some(&*self.asms[asm]).filter(|asm| !asm.is_blank()),
                _ => None,
            })
    }
}

impl Module {
    /// The name of the section in which an object lists where each `asm` statement ends.
    pub const ASSEMBLY_ENDS: &str = ".vouch.asm";

    /// The same code and data, with every statement blank and no assembly at file scope.
    pub fn without_assembly_text(&self) -> Module {
        let mut module = self.clone();
        module.asm.clear();
        for statement in module
            .functions
            .iter_mut()
            .flat_map(|it| it.asms.values_mut())
        {
            Arc::make_mut(statement).template.clear();
        }
        module
    }

    /// Whether its object needs an assembler, because the source has assembly text.
    pub fn has_assembly_text(&self) -> bool {
        let mut emitted = self.emitted_functions();
        self.asm.iter().any(|text| !text.trim().is_empty())
            || emitted.any(|function| function.assembly_statements().next().is_some())
    }
}
