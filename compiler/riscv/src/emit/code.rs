//! A function: its blocks and their terminators, and the tables and constants that follow it.

use super::section::{self, Section};
use super::text::{Label, Mnemonic, Text, op, put_line};
use super::unwind::{self, CfiWriter};
use super::{Options, data};
use rustc_hash::FxHashMap;
use vouch_ir::{Block, EntityRef, Function, Globals, Inst, Loc, Op, Operand, RvCond, Target};

/// How far `jal` reaches. The assembler makes a conditional branch reach as far.
const JUMP_RANGE: usize = 1 << 20;
/// The most code that a line stands for: a far jump, or `li`, is two instructions, which may not be
/// compressed.
const MAX_LINE_BYTES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Jumps {
    Near,
    /// Through `t6`. The linker shortens those that turn out near.
    Far,
}

pub fn may_exceed_jump_range(text: &str) -> bool {
    text.len() >= JUMP_RANGE / MAX_LINE_BYTES && text.lines().count() >= JUMP_RANGE / MAX_LINE_BYTES
}

pub struct Printer<'a> {
    pub text: Text<'a>,
    pub function: &'a Function,
    jumps: Jumps,
    /// The number of each 64-bit constant that is loaded from memory.
    constants: FxHashMap<u64, usize>,
    /// The targets of each jump table.
    tables: Vec<&'a [Operand]>,
    /// How many assembly statements have been printed.
    pub asm_count: u64,
    /// If they are wanted: where the text of each label and instruction starts.
    starts: Option<Vec<(Origin, usize)>>,
}

/// A block, and the place of an instruction in it or none for its label. Text outside the body has
/// no origin.
pub type Origin = Option<(Block, Option<usize>)>;

pub fn function(function: &Function, globals: &Globals, options: Options, jumps: Jumps) -> String {
    Printer::run(function, globals, options, jumps, None)
        .text
        .finish()
}

pub fn parts(function: &Function, globals: &Globals, jumps: Jumps) -> Vec<(Origin, String)> {
    let printer = Printer::run(
        function,
        globals,
        Options::default(),
        jumps,
        Some(vec![(None, 0)]),
    );
    let starts = printer.starts.unwrap_or_default();
    let text = printer.text.finish();
    let ends = starts.iter().skip(1).map(|next| next.1).chain([text.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&(origin, start), end)| (origin, text[start..end].into()))
        .collect()
}

impl<'a> Printer<'a> {
    fn run(
        function: &'a Function,
        globals: &'a Globals,
        options: Options,
        jumps: Jumps,
        starts: Option<Vec<(Origin, usize)>>,
    ) -> Printer<'a> {
        let text = Text::new(globals);
        let constants = FxHashMap::default();
        let mut printer = Printer {
            text,
            function,
            jumps,
            constants,
            tables: Vec::new(),
            asm_count: 0,
            starts,
        };
        printer.text.reserve(24 * function.inst_count() + 256);
        printer.header(options);
        printer.body(options);
        printer.start(None);
        printer.trailer(options);
        printer
    }

    fn start(&mut self, origin: Origin) {
        if let Some(starts) = &mut self.starts {
            starts.push((origin, self.text.written()));
        }
    }

    fn header(&mut self, options: Options) {
        let text = &mut self.text;
        let symbol = self.function.symbol;
        section::enter_code(text, symbol, options);
        let least_align = Target::of(text.globals).code_alignment();
        op!(
            text,
            ".balign",
            u64::from(self.function.align.unwrap_or(0).max(least_align))
        );
        data::binding(text, symbol);
        op!(text, ".type", symbol, "@function");
        put_line!(text, symbol, ":");
        op!(text, ".cfi_startproc");
    }

    fn body(&mut self, options: Options) {
        let function = self.function;
        let entry_states = unwind::entry_states(function);
        let mut cfi = CfiWriter::default();
        let mut line = Loc::default();
        let mut locate = |text: &mut Text, loc: Loc| {
            if options.line_tables
                && loc.line != 0
                && (loc.file, loc.line) != (line.file, line.line)
            {
                line = loc;
                op!(
                    text,
                    ".loc",
                    (
                        u64::from(loc.file) + 1,
                        (" ", u64::from(loc.line)),
                        (" ", u64::from(loc.column))
                    )
                );
            }
        };
        locate(&mut self.text, function.loc);
        for (index, &block) in function.layout.iter().enumerate() {
            let label = self.label(block.into());
            self.start(Some((block, None)));
            put_line!(self.text, label, ":");
            let mut state = entry_states[block].unwrap_or(cfi.current);
            for (position, inst) in function.blocks[block].insts.iter().enumerate() {
                self.start(Some((block, Some(position))));
                cfi.update(&state, inst, function, &mut self.text);
                locate(&mut self.text, inst.loc);
                for arg in function.args(inst) {
                    if let Operand::Global(symbol, _) = *arg {
                        data::reference(&mut self.text, symbol);
                    }
                }
                if function.is_tail_call(block, position) {
                    self.tail_call(inst);
                    break;
                }
                if inst.op.is_terminator() {
                    self.terminator(inst, function.layout.get(index + 1).copied());
                } else {
                    self.inst(inst);
                }
                state.step(function, inst);
            }
        }
    }

    fn trailer(&mut self, options: Options) {
        let symbol = self.function.symbol;
        let owner = section::owning_function(self.text.globals, symbol, options);
        op!(self.text, ".cfi_endproc");
        op!(self.text, ".size", symbol, (".-", symbol));
        for (number, targets) in std::mem::take(&mut self.tables).into_iter().enumerate() {
            let table = Label(".LT", symbol, number);
            Section::of_addresses(self.text.globals).enter(&mut self.text, owner);
            op!(self.text, ".balign", 8u64);
            put_line!(self.text, table, ":");
            for &target in targets {
                let label = self.label(target);
                op!(self.text, ".8byte", label);
            }
        }
        let mut constants: Vec<(usize, u64)> = self
            .constants
            .iter()
            .map(|(&bits, &number)| (number, bits))
            .collect();
        constants.sort_unstable();
        for (number, bits) in constants {
            Section::of_literals(options).enter(&mut self.text, owner);
            op!(self.text, ".balign", 8u64);
            put_line!(self.text, Label(".LC", symbol, number), ":");
            op!(self.text, ".8byte", bits);
        }
    }

    /// The label of a word in memory that has these bits.
    pub fn constant(&mut self, bits: u64) -> Label {
        let next = self.constants.len();
        Label(
            ".LC",
            self.function.symbol,
            *self.constants.entry(bits).or_insert(next),
        )
    }

    fn label(&self, block: Operand) -> Label {
        Label(
            ".LB",
            self.function.symbol,
            block.as_block().expect("a target is a block").index(),
        )
    }

    fn terminator(&mut self, inst: &Inst, next: Option<Block>) {
        match (inst.op, self.function.args(inst)) {
            (Op::Jump, &[target]) => self.jump(target, next),
            (Op::RvBranch(cond), &[a, b, if_true, if_false]) if if_true.as_block() == next => {
                self.branch(cond.inverse(), a, b, if_false);
            }
            (Op::RvBranch(cond), &[a, b, if_true, if_false]) => {
                self.branch(cond, a, b, if_true);
                self.jump(if_false, next);
            }
            (Op::JumpTable, [index, targets @ ..]) => self.jump_table(*index, targets),
            (Op::Return, _) => op!(self.text, "ret"),
            // A return address must lie within its function, even if the call never returns.
            (Op::Trap | Op::Unreachable, _) => op!(self.text, "ebreak"),
            (op, _) => unreachable!("{op:?} is not a machine terminator"),
        }
    }

    fn jump(&mut self, target: Operand, next: Option<Block>) {
        let label = self.label(target);
        match self.jumps {
            _ if target.as_block() == next => {}
            Jumps::Near => op!(self.text, "j", label),
            Jumps::Far => op!(self.text, "jump", label, "t6"),
        }
    }

    fn branch(&mut self, cond: RvCond, a: Operand, b: Operand, target: Operand) {
        if self.jumps == Jumps::Near {
            let label = self.label(target);
            return op!(self.text, Mnemonic(cond), a, b, label);
        }
        op!(self.text, Mnemonic(cond.inverse()), a, b, "1f");
        self.jump(target, None);
        put_line!(self.text, "1:");
    }

    /// The index is added between the two halves of the table's address, so the linker must leave
    /// them as they are.
    fn jump_table(&mut self, index: Operand, targets: &'a [Operand]) {
        let text = &mut self.text;
        let [table, anchor] =
            [".LT", ".LA"].map(|kind| Label(kind, self.function.symbol, self.tables.len()));
        op!(text, "slli", "t5", index, 3u64);
        op!(text, ".option", "push");
        op!(text, ".option", "norelax");
        put_line!(text, anchor, ":");
        op!(text, "auipc", "t6", ("%pcrel_hi(", table, ")"));
        op!(text, "add", "t5", "t5", "t6");
        op!(text, "ld", "t5", ("%pcrel_lo(", anchor, ")(t5)"));
        op!(text, ".option", "pop");
        op!(text, "jr", "t5");
        self.tables.push(targets);
    }
}
