//! The bytes and relocations of one function.

use super::reach::{self, Form};
use super::{bits, compress};
use crate::emit::instruction::{Instruction, Label, Opcode, Relocation, Target};
use crate::emit::listing::{Callee, Listing, Statement};
use crate::emit::section::code_alignment;
use crate::emit::unwind::Cfi;
use crate::emit::{Coverage, Options};
use object::elf::{self, RelocationType};
use vouch_ir::{Anchor, Function, Globals, Loc, Reg, RvCond, Symbol};

/// A function that has been encoded, and is yet to be placed. Offsets are from its start.
pub struct Code<'a> {
    pub(super) symbol: Symbol,
    pub(super) align: u32,
    pub(super) bytes: Vec<u8>,
    pub(super) fixups: Vec<Fixup<'a>>,
    pub(super) literals: Vec<u64>,
    pub(super) tables: Vec<Vec<u32>>,
    pub(super) frame: Vec<(u32, Cfi)>,
    /// Each row, and whether a debugger may stop there.
    pub(super) lines: Vec<(u32, Loc, bool)>,
    /// With `-g`: the function, what the tables say of it, and the offset of each label.
    pub(super) described: Option<(&'a Function, Coverage, Vec<u32>)>,
    /// The instructions that the linker may shorten or drop, in order.
    relaxable: Vec<u32>,
}

/// A relocation, before its symbol has a number.
pub struct Fixup<'a> {
    pub offset: u32,
    pub kind: RelocationType,
    pub referent: Referent<'a>,
    pub may_relax: bool,
}

#[derive(Clone, Copy)]
pub enum Referent<'a> {
    Target(Target),
    Routine(&'a str),
    /// This offset in the function itself.
    Code(u32),
}

impl<'a> Code<'a> {
    /// Encodes a function that has been through `expand`, and has no assembly text.
    pub fn new(function: &'a Function, globals: &'a Globals, options: Options) -> Code<'a> {
        let listing = Listing::new(function, globals, options, false);
        let compresses = globals.extensions.compressed;
        let half = |statement: &Statement| match statement {
            Statement::Instruction(it) if compresses => compress::half(it),
            _ => None,
        };
        let halves = Vec::from_iter(listing.statements.iter().map(half));
        let statements = || listing.statements.iter().zip(&halves);
        let sizes = statements().map(|(statement, half)| match (statement, half) {
            (_, Some(_)) => 2,
            (Statement::Instruction(_), _) => 4,
            (Statement::Call { .. }, _) => 8,
            _ => 0,
        });
        let layout = reach::lay_out(&listing, sizes, compresses);
        let table = |targets: &Vec<Label>| targets.iter().map(|it| layout.labels[it.0]).collect();
        let mut encoder = Encoder {
            code: Code {
                symbol: function.symbol,
                align: code_alignment(globals, function.align),
                bytes: Vec::with_capacity(layout.size as usize),
                fixups: Vec::new(),
                literals: listing.literals.clone(),
                tables: listing.tables.iter().map(table).collect(),
                frame: Vec::new(),
                lines: Vec::new(),
                described: None,
                relaxable: Vec::new(),
            },
            labels: &layout.labels,
            compresses,
            relaxes: options.relax,
        };
        let mut forms = layout.forms.iter();
        let mut form = || *forms.next().expect("each branch and jump has a form");
        for (&statement, half) in statements() {
            let offset = encoder.offset();
            match (statement, *half) {
                (_, Some(half)) => encoder.half(half),
                (Statement::Instruction(it), _) => encoder.instruction(&it),
                (Statement::Branch(cond, a, b, target), _) => {
                    encoder.branch(form(), cond, (a, b), layout.labels[target.0]);
                }
                (Statement::Jump(target), _) => encoder.jump(form(), layout.labels[target.0]),
                (Statement::Call { callee, is_tail }, _) => encoder.call(callee, is_tail),
                (Statement::Rigid(is_rigid), _) => encoder.relaxes = options.relax && !is_rigid,
                (Statement::Cfi(directive), _) => encoder.code.frame.push((offset, directive)),
                (Statement::Line(loc, is_statement), _) => {
                    encoder.code.lines.push((offset, loc, is_statement))
                }
                (Statement::Label(_), _) => {}
                (Statement::Assembly(_), _) => unreachable!("assembly text needs the assembler"),
            }
        }
        let mut code = encoder.code;
        code.drop_needless_fixups();
        code.described = listing
            .coverage
            .map(|coverage| (function, coverage, layout.labels));
        code
    }

    pub(super) fn size(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Whether the linker leaves the distance between these offsets as it is.
    pub(super) fn is_rigid(&self, a: u32, b: u32) -> bool {
        let first = self.relaxable.partition_point(|&at| at < a.min(b));
        self.relaxable.get(first).is_none_or(|&at| at >= a.max(b))
    }

    /// A branch needs a relocation only if the linker may move its target.
    fn drop_needless_fixups(&mut self) {
        let mut fixups = std::mem::take(&mut self.fixups);
        fixups.retain(|fixup| match (fixup.kind, fixup.referent) {
            (
                elf::R_RISCV_BRANCH
                | elf::R_RISCV_JAL
                | elf::R_RISCV_RVC_BRANCH
                | elf::R_RISCV_RVC_JUMP,
                Referent::Code(target),
            ) => !self.is_rigid(fixup.offset, target),
            _ => true,
        });
        self.fixups = fixups;
    }
}

struct Encoder<'a, 'l> {
    code: Code<'a>,
    labels: &'l [u32],
    compresses: bool,
    relaxes: bool,
}

impl<'a> Encoder<'a, '_> {
    fn offset(&self) -> u32 {
        self.code.size()
    }

    fn half(&mut self, half: u16) {
        self.code.bytes.extend(half.to_le_bytes());
    }

    fn word(&mut self, word: u32) {
        self.code.bytes.extend(word.to_le_bytes());
    }

    /// Relocates the next instruction.
    fn fix(&mut self, kind: RelocationType, referent: Referent<'a>, may_relax: bool) {
        let offset = self.offset();
        let may_relax = may_relax && self.relaxes;
        self.code.relaxable.extend(may_relax.then_some(offset));
        self.code.fixups.push(Fixup {
            offset,
            kind,
            referent,
            may_relax,
        });
    }

    fn instruction(&mut self, it: &Instruction) {
        let symbol = |symbol| Referent::Target(Target::Symbol(symbol, 0));
        match it.relocation {
            None => {}
            Some(Relocation::High(anchor, target)) => {
                let kind = match anchor {
                    Anchor::Got => elf::R_RISCV_GOT_HI20,
                    Anchor::InitialExec => elf::R_RISCV_TLS_GOT_HI20,
                    Anchor::GlobalDynamic => elf::R_RISCV_TLS_GD_HI20,
                    Anchor::Symbol | Anchor::Literal | Anchor::Table => elf::R_RISCV_PCREL_HI20,
                };
                self.fix(
                    kind,
                    Referent::Target(target),
                    kind == elf::R_RISCV_PCREL_HI20,
                );
            }
            Some(Relocation::Low(anchor)) => {
                let kind = match it.opcode {
                    Opcode::Store(_) => elf::R_RISCV_PCREL_LO12_S,
                    _ => elf::R_RISCV_PCREL_LO12_I,
                };
                self.fix(kind, Referent::Code(self.labels[anchor.0]), true);
            }
            Some(Relocation::ThreadHigh(it)) => self.fix(elf::R_RISCV_TPREL_HI20, symbol(it), true),
            Some(Relocation::ThreadAdd(it)) => self.fix(elf::R_RISCV_TPREL_ADD, symbol(it), true),
            Some(Relocation::ThreadLow(it)) => {
                self.fix(elf::R_RISCV_TPREL_LO12_I, symbol(it), true)
            }
        }
        self.word(bits::word(it));
    }

    /// `tail` overwrites `t1`, as the callee may.
    fn call(&mut self, callee: Callee<'a>, is_tail: bool) {
        let referent = match callee {
            Callee::Symbol(symbol) => Referent::Target(Target::Symbol(symbol, 0)),
            Callee::Routine(name) => Referent::Routine(name),
        };
        if is_tail {
            self.far_jump(referent, Reg::x(6), Reg::ZERO);
        } else {
            self.far_jump(referent, Reg::RA, Reg::RA);
        }
    }

    fn far_jump(&mut self, referent: Referent<'a>, base: Reg, link: Reg) {
        self.fix(elf::R_RISCV_CALL_PLT, referent, true);
        self.word(bits::word(&Instruction::new(
            Opcode::Auipc,
            base,
            Reg::ZERO,
        )));
        self.word(bits::word(&Instruction::new(Opcode::Jalr, link, base)));
    }

    fn distance_to(&self, target: u32) -> i32 {
        target.wrapping_sub(self.offset()) as i32
    }

    fn jump(&mut self, form: Form, target: u32) {
        let distance = self.distance_to(target);
        match form {
            Form::Compressed => {
                self.fix(elf::R_RISCV_RVC_JUMP, Referent::Code(target), false);
                self.half(compress::jump(distance));
            }
            Form::Branch | Form::Jal => {
                self.fix(elf::R_RISCV_JAL, Referent::Code(target), false);
                self.word(bits::jump(distance));
            }
            Form::Far => self.far_jump(Referent::Code(target), Reg::SCRATCH, Reg::ZERO),
        }
    }

    fn branch(&mut self, form: Form, cond: RvCond, (a, b): (Reg, Reg), target: u32) {
        let distance = self.distance_to(target);
        let short = compress::branch(cond, a, b, distance).filter(|_| self.compresses);
        match (form, short) {
            (Form::Compressed, Some(half)) => {
                self.fix(elf::R_RISCV_RVC_BRANCH, Referent::Code(target), false);
                self.half(half);
            }
            (Form::Compressed | Form::Branch, _) => {
                self.fix(elf::R_RISCV_BRANCH, Referent::Code(target), false);
                self.word(bits::branch(cond, a, b, distance));
            }
            (Form::Jal | Form::Far, _) => {
                let test = if short.is_some() { 2 } else { 4 };
                let jump = if form == Form::Far { 8 } else { 4 };
                self.branch(
                    Form::Compressed,
                    cond.inverse(),
                    (a, b),
                    self.offset() + test + jump,
                );
                self.jump(form, target);
            }
        }
    }
}
