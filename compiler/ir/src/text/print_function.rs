//! From IR to text: a function.

use super::Labels;
use super::print::{attributes, commas, flag, symbol, with_offset};
use super::syntax::{self, MNEMONICS, Quoted, TypeContext};
use crate::{
    AbiLocation, AbiValue, AsmPiece, Block, Codegen, Constraint, Extension, FloatEnvironment,
    Function, Globals, Home, InlineAsm, Inlining, Inst, Loc, Op, Operand, Protector, Signature,
    Slot, SlotKind, Stage, Type, Var,
};
use rustc_hash::FxHashSet;
use std::mem::discriminant;

/// The function's part of the module's text.
pub fn print_function(function: &Function, globals: &Globals) -> String {
    let printer = Printer::new(function, globals);
    let mut text = printer.header() + " {\n";
    for line in printer.declarations() {
        text += &format!("  {line}\n");
    }
    for &block in &function.layout {
        text += &format!("{}:\n", printer.labels.block(block));
        for inst in printer.insts_of(block) {
            text += &format!("  {}{}\n", printer.inst(inst), location(inst.loc));
        }
    }
    text + "}\n"
}

/// Prints the parts of one function.
pub struct Printer<'a> {
    function: &'a Function,
    globals: &'a Globals,
    /// How it spells variables, blocks and slots.
    pub labels: Labels<'a>,
}

impl<'a> Printer<'a> {
    /// Takes time linear in the function, so keep one to print many instructions.
    pub fn new(function: &'a Function, globals: &'a Globals) -> Self {
        Printer {
            function,
            globals,
            labels: Labels::new(function),
        }
    }

    /// `function @f(i32 %x) -> i32`, with its markers.
    pub fn header(&self) -> String {
        let function = self.function;
        let param = |&var: &Var, usual: Option<Type>| {
            if self.type_of(var.into()) == usual {
                self.labels.var(var)
            } else {
                self.typed_var(var)
            }
        };
        let mut text = format!("function {}", symbol(self.globals, function.symbol));
        text += &self.signature(&function.signature, &function.params, param);
        text += &self
            .globals
            .symbols
            .get(function.symbol)
            .map_or(String::new(), attributes);
        text += &flag(
            function.inlining != Inlining::Default,
            &format!("inlining {}", function.inlining),
        );
        text += &function
            .align
            .map_or(String::new(), |align| format!(" align {align}"));
        text += &codegen_markers(function.codegen);
        text += &flag(
            function.stage != Stage::Generic,
            &function.stage.to_string(),
        );
        text + &flag(function.is_ssa, "ssa") + &location(function.loc)
    }

    /// The lines between the header and the first block.
    pub fn declarations(&self) -> Vec<String> {
        let function = self.function;
        let insts = function
            .layout
            .iter()
            .flat_map(|&block| self.insts_of(block));
        let mut vars = function.params.clone();
        let mut defined: FxHashSet<Var> = vars.iter().copied().collect();
        let mut slots: Vec<Slot> = function
            .frame
            .iter()
            .flat_map(|frame| &frame.slots)
            .map(|&(slot, _)| slot)
            .collect();
        for inst in insts.filter(|inst| function.pool.holds(inst)) {
            defined.extend(function.results(inst));
            vars.extend(function.results(inst));
            for &arg in function.args(inst) {
                match arg {
                    Operand::Var(var) => vars.push(var),
                    Operand::Slot(slot, _) => slots.push(slot),
                    _ => {}
                }
            }
        }
        slots.sort_unstable();
        slots.dedup();
        let mut lines: Vec<String> = slots
            .into_iter()
            .filter_map(|slot| self.slot_line(slot))
            .collect();
        let mut seen = FxHashSet::default();
        vars.retain(|&var| seen.insert(var));
        lines.extend(
            vars.into_iter()
                .filter_map(|var| self.var_line(var, defined.contains(&var))),
        );
        if let Some(frame) = &function.frame {
            lines.push(format!(
                "frame size {} outgoing {}",
                frame.size, frame.outgoing
            ));
            lines.extend(
                (frame.pointer != 0).then(|| format!("frame pointer at {}", frame.pointer)),
            );
            lines.extend(
                frame
                    .slots
                    .iter()
                    .map(|&(slot, at)| format!("frame {} at {at}", self.labels.slot(slot))),
            );
            lines.extend(
                frame
                    .saves
                    .iter()
                    .map(|&(reg, at)| format!("frame {} at {at}", reg.name())),
            );
        }
        lines
    }

    fn slot_line(&self, slot: Slot) -> Option<String> {
        let data = self.function.slots.get(slot)?;
        Some(format!(
            "slot {} size {} align {}{}{}",
            self.labels.slot(slot),
            data.size,
            data.align,
            flag(data.kind != SlotKind::Plain, &data.kind.to_string()),
            flag(data.pinned, "pinned"),
        ))
    }

    fn var_line(&self, var: Var, is_defined: bool) -> Option<String> {
        let home = match self.function.vars.get(var)?.home {
            Home::Virtual if !is_defined => String::new(),
            Home::Virtual | Home::Register => return None,
            Home::Spill => " spill".to_owned(),
            Home::Incoming(offset) => format!(" incoming {offset}"),
            Home::Outgoing(offset) => format!(" outgoing {offset}"),
        };
        Some(format!("var {}{home}", self.typed_var(var)))
    }

    /// The instruction without its location.
    pub fn inst(&self, inst: &Inst) -> String {
        let function = self.function;
        if !function.pool.holds(inst) {
            return format!("{:?} with another function's operands", inst.op);
        }
        let results = function.results(inst);
        let args = function.args(inst);
        let mut text = commas(results.iter().map(|&var| self.typed_var(var)));
        text += if results.is_empty() { "" } else { " = " };
        if let (Op::Call(signature), [callee, args @ ..]) = (inst.op, args)
            && let Some(signature) = function.signatures.get(signature)
        {
            let callee = self.operand_where(*callee, Some(syntax::address_type(function.stage)));
            let rest = self.signature(signature, args, |&arg, usual| {
                self.operand_where(arg, usual)
            });
            return format!("{text}call {callee}{rest}");
        }
        let args = self.args(inst);
        text + &self.opcode(inst) + &flag(!args.is_empty(), &args)
    }

    /// An operand, with its type if it is a constant.
    pub fn operand(&self, operand: Operand) -> String {
        self.operand_where(operand, None)
    }

    fn insts_of(&self, block: Block) -> &'a [Inst] {
        self.function
            .blocks
            .get(block)
            .map_or(&[], |data| &data.insts)
    }

    fn type_of(&self, operand: Operand) -> Option<Type> {
        match operand {
            Operand::Var(var) => self.function.vars.get(var).map(|data| data.ty),
            _ => self.function.type_of(operand),
        }
    }

    fn typed_var(&self, var: Var) -> String {
        match self.type_of(var.into()) {
            Some(ty) if var.reg().is_none() => format!("{}: {ty}", self.labels.var(var)),
            _ => self.labels.var(var),
        }
    }

    fn operand_where(&self, operand: Operand, implied: Option<Type>) -> String {
        match operand {
            Operand::Var(var) => self.labels.var(var),
            Operand::Const(ty, bits) if implied == Some(ty) => number(ty, bits),
            Operand::Const(ty, bits) => format!("{ty} {}", number(ty, bits)),
            Operand::Slot(slot, offset) => with_offset(self.labels.slot(slot), offset),
            Operand::Global(global, offset) => with_offset(symbol(self.globals, global), offset),
            Operand::Block(block) => self.labels.block(block),
        }
    }

    /// The signature, with each of `values` after the parameter that it carries.
    fn signature<T>(
        &self,
        signature: &Signature,
        values: &[T],
        show: impl Fn(&T, Option<Type>) -> String,
    ) -> String {
        let stage = self.function.stage;
        let mut values = values.iter();
        let mut items = Vec::new();
        for (&param, place) in signature.params.iter().zip(signature.param_locations().0) {
            let is_listed = stage < Stage::Framed || matches!(place, AbiLocation::Reg(_));
            let usual = Some(syntax::carrier_type(stage, param.ty, place));
            let value = if is_listed { values.next() } else { None };
            items.push(
                abi_value(param)
                    + &value.map_or(String::new(), |value| format!(" {}", show(value, usual))),
            );
        }
        if let Some(fixed) = signature.fixed_params {
            items.insert(fixed.min(items.len()), "...".to_owned());
        }
        items.extend(values.map(|value| show(value, None)));
        let results = commas(signature.results.iter().copied().map(abi_value));
        let results = flag(!results.is_empty(), &format!("-> {results}"));
        format!(
            "({}){results}{}",
            commas(items),
            flag(signature.returns_twice, "returns_twice")
        )
    }

    fn args(&self, inst: &Inst) -> String {
        let function = self.function;
        let args = function.args(inst);
        let results: Vec<Type> = function
            .results(inst)
            .iter()
            .filter_map(|&var| self.type_of(var.into()))
            .collect();
        let peer = args
            .iter()
            .filter(|arg| !matches!(arg, Operand::Const(..)))
            .find_map(|&arg| self.type_of(arg));
        let context = TypeContext {
            op: inst.op,
            stage: function.stage,
            signature: &function.signature,
            results: &results,
            peer,
        };
        let show = |(index, &arg): (usize, &Operand)| {
            self.operand_where(arg, context.constant_type(index))
        };
        let mut items: Vec<String> = args.iter().enumerate().map(show).collect();
        let paired = items.split_off(syntax::first_pair(inst.op).min(items.len()));
        commas(
            items.into_iter().chain(
                paired
                    .chunks(2)
                    .map(|pair| format!("[{}]", pair.join(": "))),
            ),
        )
    }

    /// The instruction's mnemonic, and the flags that follow it.
    pub fn opcode(&self, inst: &Inst) -> String {
        let function = self.function;
        let mnemonic = || {
            let listed = MNEMONICS
                .iter()
                .find(|(_, op)| discriminant(op) == discriminant(&inst.op));
            listed.map_or_else(
                || format!("{:?}", inst.op),
                |(mnemonic, _)| (*mnemonic).to_owned(),
            )
        };
        let aligned = |align: u8, moved: Option<Operand>| {
            let natural = syntax::natural_align(moved.and_then(|moved| self.type_of(moved)));
            flag(align != natural, &format!("align {align}"))
        };
        match inst.op {
            Op::Binary { op, strict } => op.to_string() + &flag(strict, "strict"),
            Op::Unary { op, strict } => op.to_string() + &flag(strict, "strict"),
            Op::Compare(cond) => cond.to_string(),
            Op::Load(access) | Op::Store(access) => {
                let loaded = function.results(inst).first().map(|&var| var.into());
                let moved = loaded.or(function.args(inst).get(1).copied());
                mnemonic() + &flag(access.volatile, "volatile") + &aligned(access.align, moved)
            }
            Op::MemCopy { align } | Op::MemSet { align } => mnemonic() + &aligned(align, None),
            Op::Atomic { op, ty } => format!("atomic {op} {ty}"),
            Op::Asm(asm) => function
                .asms
                .get(asm)
                .map_or_else(mnemonic, |asm| inline_asm(asm)),
            Op::Stack(op) => format!("stack {op}"),
            Op::Promise(promise) => format!("promise {promise}"),
            Op::Rv(op) => op.to_string(),
            Op::RvLoad { op, volatile } => op.to_string() + &flag(volatile, "volatile"),
            Op::RvStore { op, volatile } => op.to_string() + &flag(volatile, "volatile"),
            Op::Helper(helper) => format!("helper {helper}"),
            Op::RvBranch(cond) => cond.to_string(),
            Op::Part(part) => {
                let is_volatile = Op::Part(part).volatile_mut().is_some_and(|it| *it);
                part.to_string() + &flag(is_volatile, "volatile")
            }
            _ => mnemonic(),
        }
    }
}

fn location(loc: Loc) -> String {
    if loc.line == 0 {
        String::new()
    } else {
        format!(" !{}:{}:{}", loc.file, loc.line, loc.column)
    }
}

fn codegen_markers(mut codegen: Codegen) -> String {
    let environment = codegen.float_environment;
    let text = flag(
        environment != FloatEnvironment::default(),
        &format!("float_environment {environment}"),
    );
    let protector = codegen.stack_protector;
    let text = text
        + &flag(
            protector != Protector::Off,
            &format!("stack_protector {protector}"),
        );
    codegen
        .switches()
        .into_iter()
        .fold(text, |text, (marker, is_set)| text + &flag(*is_set, marker))
}

fn abi_value(value: AbiValue) -> String {
    let extension = match value.extension {
        Extension::None => "",
        Extension::Sign => " sext",
        Extension::Zero => " zext",
    };
    format!(
        "{}{extension}{}",
        value.ty,
        flag(value.starts_aligned_pair, "pair")
    )
}

fn number(ty: Type, bits: u64) -> String {
    match ty {
        Type::F32 if f32::from_bits(bits as u32).is_finite() => {
            format!("{:?}", f32::from_bits(bits as u32))
        }
        Type::F64 if f64::from_bits(bits).is_finite() => format!("{:?}", f64::from_bits(bits)),
        _ => match Operand::Const(ty, bits).as_signed() {
            Some(value) if !ty.is_float() => value.to_string(),
            _ => format!("{bits:#x}"),
        },
    }
}

fn constraint(constraint: &Constraint) -> String {
    match constraint {
        Constraint::IntReg => "int".to_owned(),
        Constraint::FloatReg => "float".to_owned(),
        Constraint::Fixed(reg) => reg.name().to_owned(),
        Constraint::Tied(output) => format!("tied {output}"),
        Constraint::Immediate => "immediate".to_owned(),
        Constraint::Memory => "memory".to_owned(),
    }
}

fn inline_asm(asm: &InlineAsm) -> String {
    let piece = |piece: &AsmPiece| match piece {
        AsmPiece::Text(text) => Quoted(text.as_bytes()).to_string(),
        AsmPiece::Operand(index, None) => index.to_string(),
        AsmPiece::Operand(index, Some(letter)) => {
            format!("{index} {}", Quoted(letter.to_string().as_bytes()))
        }
        AsmPiece::UniqueNumber => "unique".to_owned(),
    };
    let section = |name: &str, items: String| flag(!items.is_empty(), &format!("{name}({items})"));
    format!("asm({})", commas(asm.template.iter().map(piece)))
        + &section("outputs", commas(asm.outputs.iter().map(constraint)))
        + &section("inputs", commas(asm.inputs.iter().map(constraint)))
        + &section(
            "clobbers",
            commas(asm.clobbers.iter().map(|reg| reg.name().to_owned())),
        )
}
