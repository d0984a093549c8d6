//! A function: its statements, and the tables and constants that follow it.

use super::buffer::{Address, LocalName, Mnemonic, Spell, Text, at, op, put_line};
use super::{Printer, data};
use crate::emit::Coverage;
use crate::emit::instruction::{Instruction, Label, Opcode, Relocation, Target};
use crate::emit::listing::{Callee, Listing, Origin, Statement};
use crate::emit::section::code_alignment;
use crate::emit::unwind::Cfi;
use vouch_ir::{Anchor, Function, Inst, Module, Op, Part, Reg, RvCond, RvOp, Symbol};

/// `%=` may be a numeric label or a part of one. So it is above those that people write by hand, and
/// dense, since `as` takes none above 2³¹.
const UNIQUE_BASE: usize = 100;

/// How far `jal` reaches. The assembler makes a conditional branch reach as far.
const JUMP_RANGE: usize = 1 << 20;
/// The most code that a line stands for: a call, or a branch over a jump.
const MAX_LINE_BYTES: usize = 8;

/// The text of a function.
pub struct Printed {
    pub text: String,
    /// Where that of each label and instruction starts, if that was asked for.
    pub starts: Vec<(Origin, usize)>,
    pub coverage: Option<Coverage>,
}

pub fn function(printer: &Printer, function: &Function, wants_origins: bool) -> Printed {
    let listing = Listing::new(function, printer.globals, printer.options, wants_origins);
    let print = |jumps_far| {
        let mut writer = Writer {
            text: Text::new(printer.globals),
            function,
            jumps_far,
            assembly_count: 0,
            unique_base: UNIQUE_BASE + printer.earlier_statements[function.symbol],
        };
        let starts = writer.function(printer, &listing);
        (writer.text.finish(), starts)
    };
    let near = print(false);
    let most_lines = JUMP_RANGE / MAX_LINE_BYTES;
    // Our own labels and tables are not counted, so that `-g` changes no jump.
    let is_code = |line: &&str| {
        ![".L", "\t.loc", "\t.cfi"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let is_far = near.0.len() >= most_lines && near.0.lines().filter(is_code).count() >= most_lines;
    let (text, starts) = if is_far { print(true) } else { near };
    Printed {
        text,
        starts,
        coverage: listing.coverage,
    }
}

struct Writer<'a> {
    text: Text<'a>,
    function: &'a Function,
    /// Jumps go through `t6`. The linker shortens those that turn out near.
    jumps_far: bool,
    /// How many assembly statements have been printed.
    assembly_count: usize,
    /// What `%=` counts from.
    unique_base: usize,
}

impl Writer<'_> {
    fn function(&mut self, printer: &Printer, listing: &Listing) -> Vec<(Origin, usize)> {
        let symbol = self.function.symbol;
        let text = &mut self.text;
        text.reserve(24 * listing.statements.len() + 256);
        data::enter(text, &printer.placement.of_code(symbol));
        let align = code_alignment(text.globals, self.function.align);
        let least = code_alignment(text.globals, None);
        // Unless it is given a fill, the assembler takes code to be so aligned, even after data.
        op!(text, ".balign", u64::from(least), 0u64);
        // The padding must allow for what the linker may compress, whatever assembly text has set.
        if align > least && text.globals.extensions.compressed {
            op!(text, ".option", "push");
            op!(text, ".option", "rvc");
            op!(text, ".balign", u64::from(align));
            op!(text, ".option", "pop");
        } else if !text.globals.extensions.compressed {
            op!(text, ".balign", u64::from(align));
        }
        data::binding(text, symbol);
        op!(text, ".type", symbol, "@function");
        put_line!(text, symbol, ":");
        op!(text, ".cfi_startproc");
        let mut starts = vec![(None, 0)];
        let mut origins = listing.origins.iter().peekable();
        for (index, &statement) in listing.statements.iter().enumerate() {
            while let Some(&(origin, _)) = origins.next_if(|origin| origin.1 == index) {
                starts.push((origin, self.text.written()));
            }
            self.statement(statement);
        }
        starts.push((None, self.text.written()));
        op!(self.text, ".cfi_endproc");
        op!(self.text, ".size", symbol, (".-", symbol));
        self.trailer(printer, listing);
        starts
    }

    fn trailer(&mut self, printer: &Printer, listing: &Listing) {
        let symbol = self.function.symbol;
        let text = &mut self.text;
        for (number, targets) in listing.tables.iter().enumerate() {
            data::enter(text, &printer.placement.of_tables(symbol));
            op!(text, ".balign", 8u64);
            put_line!(text, table(symbol, number), ":");
            for &target in targets {
                op!(text, ".8byte", name(symbol, target));
            }
        }
        for (number, &bits) in listing.literals.iter().enumerate() {
            data::enter(text, &printer.placement.of_literals(symbol));
            op!(text, ".balign", 8u64);
            put_line!(text, literal(symbol, number), ":");
            op!(text, ".8byte", bits);
        }
        // Only the assembler knows how long a statement is, and the validator must step over each.
        // The linker drops this section.
        if self.assembly_count > 0 {
            op!(text, ".section", Module::ASSEMBLY_ENDS, "\"e\"");
        }
        for number in 1..=self.assembly_count {
            op!(text, ".8byte", assembly_end(symbol, number));
        }
    }

    fn statement(&mut self, statement: Statement) {
        let symbol = self.function.symbol;
        let text = &mut self.text;
        match statement {
            Statement::Label(label) => put_line!(text, name(symbol, label), ":"),
            Statement::Instruction(it) => instruction(text, symbol, it),
            Statement::Branch(cond, a, b, target) => self.branch(cond, a, b, target),
            Statement::Jump(target) => self.jump(target),
            Statement::Call { callee, is_tail } => {
                let mnemonic = if is_tail { "tail" } else { "call" };
                match callee {
                    Callee::Symbol(callee) => {
                        data::reference(text, callee);
                        op!(text, mnemonic, (callee, "@plt"));
                    }
                    Callee::Routine(name) => op!(text, mnemonic, (name, "@plt")),
                }
            }
            Statement::Assembly(inst) => self.assembly(inst),
            Statement::Rigid(true) => {
                op!(text, ".option", "push");
                op!(text, ".option", "norelax");
            }
            Statement::Rigid(false) => op!(text, ".option", "pop"),
            Statement::Cfi(directive) => cfi(text, directive),
            Statement::Line(loc, is_statement) => {
                let line = (" ", u64::from(loc.line));
                let column = (" ", u64::from(loc.column));
                op!(
                    text,
                    ".loc",
                    (
                        u64::from(loc.file) + 1,
                        (line, column),
                        (" is_stmt ", u64::from(is_statement))
                    )
                );
            }
        }
    }

    fn jump(&mut self, target: Label) {
        let target = name(self.function.symbol, target);
        if self.jumps_far {
            op!(self.text, "jump", target, "t6");
        } else {
            op!(self.text, "j", target);
        }
    }

    /// A branch within a block is always near.
    fn branch(&mut self, cond: RvCond, a: Reg, b: Reg, target: Label) {
        if !self.jumps_far || target.0 >= self.function.blocks.len() {
            let target = name(self.function.symbol, target);
            return op!(self.text, Mnemonic(cond), a, b, target);
        }
        op!(self.text, Mnemonic(cond.inverse()), a, b, "1f");
        self.jump(target);
        put_line!(self.text, "1:");
    }

    fn assembly(&mut self, inst: &Inst) {
        let Op::Asm(asm) = inst.op else {
            unreachable!("{:?} has no text", inst.op);
        };
        let function = self.function;
        let text = &mut self.text;
        for &arg in function.args(inst) {
            if let vouch_ir::Operand::Global(symbol, _) = arg {
                data::reference(text, symbol);
            }
        }
        self.assembly_count += 1;
        let unique = self.unique_base + self.assembly_count;
        let filled = function.asms[asm].text(function, inst, text.globals, unique);
        put_line!(text, "\t", filled.as_str());
        put_line!(
            text,
            assembly_end(function.symbol, self.assembly_count),
            ":"
        );
    }
}

pub fn name(function: Symbol, label: Label) -> LocalName {
    LocalName(".LB", function, label.0)
}

fn literal(function: Symbol, number: usize) -> LocalName {
    LocalName(".LC", function, number)
}

fn table(function: Symbol, number: usize) -> LocalName {
    LocalName(".LT", function, number)
}

fn assembly_end(function: Symbol, number: usize) -> LocalName {
    LocalName(".LE", function, number)
}

fn cfi(text: &mut Text, directive: Cfi) {
    let number = |reg: Reg| reg.index() as u64;
    match directive {
        Cfi::DefCfa(base, offset) => op!(text, ".cfi_def_cfa", number(base), offset),
        Cfi::Offset(reg, offset) => op!(text, ".cfi_offset", number(reg), offset),
        Cfi::Restore(reg) => op!(text, ".cfi_restore", number(reg)),
        Cfi::RememberState => op!(text, ".cfi_remember_state"),
        Cfi::RestoreState => op!(text, ".cfi_restore_state"),
    }
}

/// An instruction's immediate, or the relocation in its place, in this function.
#[derive(Clone, Copy)]
struct Immediate(Symbol, Instruction);

impl Spell for Immediate {
    fn spell(self, text: &mut Text) {
        let Immediate(function, instruction) = self;
        let Some(relocation) = instruction.relocation else {
            return text.put(i64::from(instruction.immediate));
        };
        match relocation {
            Relocation::High(anchor, Target::Symbol(symbol, offset)) => {
                text.put(("%", Mnemonic(anchor), ("(", Address(symbol, offset.into()))));
            }
            Relocation::High(_, Target::Literal(number)) => {
                text.put((
                    "%",
                    Mnemonic(Anchor::Symbol),
                    ("(", literal(function, number)),
                ));
            }
            Relocation::High(_, Target::Table(number)) => {
                text.put((
                    "%",
                    Mnemonic(Anchor::Symbol),
                    ("(", table(function, number)),
                ));
            }
            Relocation::Low(anchor) => text.put(("%pcrel_lo(", name(function, anchor))),
            Relocation::ThreadHigh(symbol) => text.put(("%tprel_hi(", symbol)),
            Relocation::ThreadAdd(symbol) => text.put(("%tprel_add(", symbol)),
            Relocation::ThreadLow(symbol) => text.put(("%tprel_lo(", symbol)),
        }
        text.put(")");
    }
}

fn instruction(text: &mut Text, function: Symbol, it: Instruction) {
    let Instruction { rd, rs1, rs2, .. } = it;
    let immediate = Immediate(function, it);
    if let Some(Relocation::High(_, Target::Symbol(symbol, _)) | Relocation::ThreadHigh(symbol)) =
        it.relocation
    {
        data::reference(text, symbol);
    }
    let is_plain = it.relocation.is_none();
    let atomic = |part: Part| Mnemonic(part);
    match it.opcode {
        Opcode::Registers(op) => {
            let info = op.info();
            match info.types.1.len() {
                _ if !is_plain => op!(text, info.mnemonic, rd, rs1, rs2, immediate),
                _ if info.rounds_to_zero => op!(text, info.mnemonic, rd, rs1, "rtz"),
                1 => op!(text, info.mnemonic, rd, rs1),
                _ => op!(text, info.mnemonic, rd, rs1, rs2),
            }
        }
        Opcode::Immediate(RvOp::Add) if is_plain && rs1 == Reg::ZERO => {
            op!(text, "li", rd, immediate)
        }
        Opcode::Immediate(RvOp::Add) if is_plain && it.immediate == 0 => op!(text, "mv", rd, rs1),
        Opcode::Immediate(op) => {
            let form = op.info().immediate.as_ref().expect("it has that form");
            op!(text, form.mnemonic, rd, rs1, immediate);
        }
        Opcode::FloatMove => op!(text, "fmv.d", rd, rs1),
        Opcode::Lui if is_plain => op!(text, "lui", rd, u64::from(it.immediate as u32 >> 12)),
        Opcode::Lui => op!(text, "lui", rd, immediate),
        Opcode::Auipc => op!(text, "auipc", rd, immediate),
        Opcode::Load(op) => op!(text, Mnemonic(op), rd, at(immediate, rs1)),
        Opcode::Store(op) => op!(text, Mnemonic(op), rs2, at(immediate, rs1)),
        Opcode::Jalr if rd == Reg::RA => op!(text, "jalr", rs1),
        Opcode::Jalr if rs1 == Reg::RA => op!(text, "ret"),
        Opcode::Jalr => op!(text, "jr", rs1),
        Opcode::FullFence => op!(text, "fence", "iorw", "iorw"),
        Opcode::Fence(earlier, later) => op!(text, "fence", Mnemonic(earlier), Mnemonic(later)),
        Opcode::LoadReserved(ty) => op!(text, atomic(Part::LoadReserved(ty)), rd, at("0", rs1)),
        Opcode::StoreConditional(ty) => {
            op!(
                text,
                atomic(Part::StoreConditional(ty)),
                rd,
                rs2,
                at("0", rs1)
            );
        }
        Opcode::Amo(op, ty) => op!(text, atomic(Part::Amo(op, ty)), rd, rs2, at("0", rs1)),
        Opcode::Ebreak => op!(text, "ebreak"),
    }
}
