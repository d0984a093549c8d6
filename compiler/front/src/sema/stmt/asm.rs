//! Inline assembly: gcc's operands and template, as the IR's.

use crate::Span;
use crate::ast::{AsmOperand, AsmStatement};
use crate::sema::constant::Constant;
use crate::sema::{Checked, Checker};
use crate::tree::{Asm, AsmInput, ExprId, ExprKind, Number, StmtKind};
use crate::types::Ty;
use rustc_hash::FxHashSet;
use vouch_ir::{AsmPiece, Constraint, IMMEDIATE_RANGE, InlineAsm, RegSet};

/// Where an operand of the source went.
#[derive(Clone, Copy)]
enum OperandIndex {
    Output(usize),
    Input(usize),
}

impl Asm {
    fn add_input(&mut self, constraint: Constraint, input: AsmInput) -> OperandIndex {
        self.code.inputs.push(constraint);
        self.inputs.push(input);
        OperandIndex::Input(self.inputs.len() - 1)
    }
}

impl Checker<'_> {
    pub fn asm_statement(&mut self, statement: &AsmStatement, span: Span) -> Checked<()> {
        let mut asm = Asm {
            code: InlineAsm::default(),
            outputs: Vec::new(),
            inputs: Vec::new(),
        };
        let mut positions = Vec::new();
        for output in &statement.outputs {
            positions.push(self.asm_output(output, &mut asm)?);
        }
        for input in &statement.inputs {
            positions.push(self.asm_input(input, statement, &positions, &mut asm)?);
        }
        for clobber in &statement.clobbers {
            let name = self.text_of(clobber)?;
            if !matches!(name.as_str(), "memory" | "cc") {
                asm.code.clobbers = asm
                    .code
                    .clobbers
                    .with(self.named_register(&name, clobber.span)?);
            }
        }
        asm.code.clobbers = asm.code.clobbers.minus(self.unusable_registers());
        self.check_registers(&asm.code, span)?;
        let text = self.text_of(&statement.template)?;
        let number =
            |reference: &str| match positions.get(self.operand_number(reference, statement)?)? {
                OperandIndex::Output(index) => Some(*index),
                OperandIndex::Input(index) => Some(asm.outputs.len() + index),
            };
        let template = if statement.is_extended {
            parse_template(&text, number)
        } else {
            Some(vec![AsmPiece::Text(text)])
        };
        let Some(template) = template else {
            return self.fail(
                statement.template.span,
                "a '%' in the template names no operand",
            );
        };
        asm.code.template = template;
        self.emit(StmtKind::Asm(Box::new(asm)), span);
        Ok(())
    }

    /// No code of ours has a value in one of these, so to clobber one changes nothing.
    fn unusable_registers(&self) -> RegSet {
        self.options
            .extensions
            .unusable_registers(self.options.soft_float_abi)
    }

    fn check_registers(&mut self, code: &InlineAsm, span: Span) -> Checked<()> {
        for constraint in code.outputs.iter().chain(&code.inputs) {
            if let Constraint::Fixed(reg) = *constraint
                && self.unusable_registers().contains(reg)
            {
                let name = reg.name();
                return self.fail(
                    span,
                    format!("an operand in '{name}' is not supported with this -march and -mabi"),
                );
            }
        }
        let is_clobbered = |constraint: &Constraint| match *constraint {
            Constraint::Fixed(reg) => code.clobbers.contains(reg),
            _ => false,
        };
        if code.outputs.iter().chain(&code.inputs).any(is_clobbered) {
            return self.fail(
                span,
                "an operand's register is also in the list of clobbers",
            );
        }
        let repeats = |list: &[Constraint]| {
            let mut seen = FxHashSet::default();
            list.iter().any(|&it| {
                matches!(it, Constraint::Fixed(_) | Constraint::Tied(_)) && !seen.insert(it)
            })
        };
        if repeats(&code.outputs) || repeats(&code.inputs) {
            return self.fail(span, "two outputs, or two inputs, need the same register");
        }
        Ok(())
    }

    /// The operand that digits or `[name]` refer to.
    fn operand_number(&self, reference: &str, statement: &AsmStatement) -> Option<usize> {
        let Some(name) = reference.strip_prefix('[') else {
            return reference.parse().ok();
        };
        let name = self.names.find(name.strip_suffix(']')?)?;
        statement
            .outputs
            .iter()
            .chain(&statement.inputs)
            .position(|operand| operand.name.is_some_and(|it| it.name == name))
    }

    fn asm_output(&mut self, operand: &AsmOperand, asm: &mut Asm) -> Checked<OperandIndex> {
        let letters = self.text_of(&operand.constraint)?;
        let place = self.expr(&operand.value)?;
        if !letters.contains(['=', '+']) || !self.is_lvalue(place) {
            return self.fail(
                operand.constraint.span,
                "an output needs '=' or '+', and an lvalue",
            );
        }
        let Some(constraint) = self.register_constraint(&letters, place) else {
            return self.asm_memory(operand, &letters, place, asm);
        };
        self.require_modifiable(place, operand.value.span)?;
        let index = asm.outputs.len();
        asm.code.outputs.push(constraint);
        asm.outputs.push(place);
        if letters.contains('+') {
            asm.add_input(Constraint::Tied(index), AsmInput::Output(index));
        }
        Ok(OperandIndex::Output(index))
    }

    fn asm_input(
        &mut self,
        operand: &AsmOperand,
        statement: &AsmStatement,
        earlier: &[OperandIndex],
        asm: &mut Asm,
    ) -> Checked<OperandIndex> {
        let letters = self.text_of(&operand.constraint)?;
        let expr = self.expr(&operand.value)?;
        if letters.contains(['=', '+']) {
            return self.fail(operand.constraint.span, "an input cannot have '=' or '+'");
        }
        if !letters.contains(|letter: char| !"mAoV%,".contains(letter)) {
            return self.asm_memory(operand, &letters, expr, asm);
        }
        let value = self.rvalue(expr)?;
        if let Some(number) = self.operand_number(letters.trim_start_matches('%'), statement) {
            let Some(&OperandIndex::Output(index)) = earlier.get(number) else {
                return self.fail(
                    operand.constraint.span,
                    "a matching constraint must name an output in a register",
                );
            };
            // The input keeps all its bits even if the output is narrower, as a system call's first
            // argument needs.
            let is_word = |expr| {
                self.types()
                    .ir_type(self.ty(expr))
                    .is_some_and(|ty| !ty.is_float())
            };
            let value = match is_word(value) && is_word(asm.outputs[index]) {
                true => value,
                false => self.cast(value, self.ty(asm.outputs[index]), operand.value.span)?,
            };
            return Ok(asm.add_input(Constraint::Tied(index), AsmInput::Value(value)));
        }
        if let Some(immediate) = self.asm_immediate(&letters, value) {
            return Ok(asm.add_input(Constraint::Immediate, AsmInput::Value(immediate)));
        }
        let is_scalar = self.types().is_scalar(self.ty(expr));
        let in_register = if is_scalar { expr } else { value };
        let Some(mut constraint) = self.register_constraint(&letters, in_register) else {
            return self.asm_memory(operand, &letters, expr, asm);
        };
        if let Constraint::Fixed(_) = constraint {
            constraint = asm
                .code
                .outputs
                .iter()
                .position(|&output| output == constraint)
                .map_or(constraint, Constraint::Tied);
        }
        Ok(asm.add_input(constraint, AsmInput::Value(value)))
    }

    /// The value as a plain constant or address, if it is one that the letters allow.
    fn asm_immediate(&mut self, letters: &str, value: ExprId) -> Option<ExprId> {
        let ty = self.ty(value);
        let span = self.span(value);
        match self
            .evaluator()
            .value(value)
            .filter(|_| self.types().size(ty) <= 8)?
        {
            Constant::Number(Number::Int(int)) => {
                let allows = |letter| match letter {
                    'i' | 'n' | 'g' | 'X' => true,
                    'I' => i64::try_from(int).is_ok_and(|int| IMMEDIATE_RANGE.contains(&int)),
                    'J' => int == 0,
                    'K' => (0..32).contains(&int),
                    _ => false,
                };
                letters.chars().any(allows).then(|| self.int(int, ty, span))
            }
            Constant::Address(global, offset)
                if letters.contains(['i', 's', 'S']) && !letters.contains('r') =>
            {
                let start = self.function_pointer(global, span);
                let offset = self.int(offset.into(), Ty::ULONG, span);
                Some(self.node(ExprKind::Offset(start, offset), Ty::VOID_POINTER, span))
            }
            _ => None,
        }
    }

    fn register_constraint(&self, letters: &str, operand: ExprId) -> Option<Constraint> {
        let is_float = self
            .types()
            .ir_type(self.ty(operand))
            .filter(|ty| ty.bytes() <= 8)?
            .is_float();
        let named = if let ExprKind::Local(local) = self.kind(operand) {
            self.program.locals[local].register
        } else {
            None
        };
        match named {
            _ if !letters.contains(['r', 'g', 'X', 'p', 'f']) => None,
            Some(reg) => (reg.is_float() == is_float).then_some(Constraint::Fixed(reg)),
            None if is_float
                && self.options.extensions.float
                && letters.contains(['f', 'g', 'X']) =>
            {
                Some(Constraint::FloatReg)
            }
            None => letters
                .contains(['r', 'g', 'X', 'p'])
                .then_some(Constraint::IntReg),
        }
    }

    fn asm_memory(
        &mut self,
        operand: &AsmOperand,
        letters: &str,
        place: ExprId,
        asm: &mut Asm,
    ) -> Checked<OperandIndex> {
        if !letters.contains(['m', 'A', 'o', 'V', 'g', 'X']) {
            let message = format!(
                "the constraint {letters:?} is not supported for this operand of type '{}'",
                self.show(self.ty(place))
            );
            return self.fail(operand.constraint.span, message);
        }
        let address = self.address_of(place, operand.value.span)?;
        Ok(asm.add_input(Constraint::Memory, AsmInput::Value(address)))
    }
}

/// `number` gives the IR's operand for digits or `[name]`.
fn parse_template(mut text: &str, number: impl Fn(&str) -> Option<usize>) -> Option<Vec<AsmPiece>> {
    let mut pieces = Vec::new();
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once('%') {
        plain.push_str(before);
        let first = after.chars().next()?;
        text = &after[first.len_utf8()..];
        if "%{|}".contains(first) {
            plain.push(first);
            continue;
        }
        pieces.push(AsmPiece::Text(std::mem::take(&mut plain)));
        if first == '=' {
            pieces.push(AsmPiece::UniqueNumber);
            continue;
        }
        let modifier = first.is_ascii_alphabetic().then_some(first);
        let rest = if modifier.is_some() { text } else { after };
        let digits = || {
            rest.find(|c: char| !c.is_ascii_digit())
                .unwrap_or(rest.len())
        };
        let (reference, rest) = rest.split_at(if rest.starts_with('[') {
            rest.find(']')? + 1
        } else {
            digits()
        });
        pieces.push(AsmPiece::Operand(number(reference)?, modifier));
        text = rest;
    }
    pieces.push(AsmPiece::Text(plain + text));
    pieces.retain(|piece| !matches!(piece, AsmPiece::Text(text) if text.is_empty()));
    Some(pieces)
}
