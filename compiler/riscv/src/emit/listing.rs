//! A function as an assembler sees it: a row of labels, instructions and directives, and the
//! constant data that they name.

use super::Options;
use super::debug::{self, Coverage, Position};
use super::instruction::{Instruction, Label, Opcode, Relocation, Target};
use super::unwind::{self, Cfi, CfiWriter};
use rustc_hash::FxHashMap;
use vouch_ir::debug::{Bindings, Point};
use vouch_ir::{
    Anchor, Block, EntityRef, Function, Globals, Helper, IMMEDIATE_RANGE, Inst, Loc, Op, Operand,
    Part, Reg, RvCond, RvLoad, RvOp, StackOp, Symbol,
};

pub struct Listing<'a> {
    pub statements: Vec<Statement<'a>>,
    /// Every label is below this.
    pub label_count: usize,
    pub literals: Vec<u64>,
    /// The targets of each jump table.
    pub tables: Vec<Vec<Label>>,
    /// Where the statements of each label and instruction of the IR start, if that was asked for.
    pub origins: Vec<(Origin, usize)>,
    /// With `-g`. Each position that it names has a [label](Label::at).
    pub coverage: Option<Coverage>,
}

impl Label {
    /// That of a position in the function's code. These follow the labels of the blocks.
    pub fn at(function: &Function, position: Position) -> Label {
        Label(function.blocks.len() + position)
    }
}

/// A block, and the place of an instruction in it or none for its label. Text outside the body has
/// no origin.
pub type Origin = Option<(Block, Option<usize>)>;

#[derive(Clone, Copy)]
pub enum Statement<'a> {
    Label(Label),
    Instruction(Instruction),
    Branch(RvCond, Reg, Reg, Label),
    Jump(Label),
    Call {
        callee: Callee<'a>,
        is_tail: bool,
    },
    /// An `asm` statement that has text.
    Assembly(&'a Inst),
    /// Whether the linker must leave what follows as it is.
    Rigid(bool),
    Cfi(Cfi),
    /// A row of the line table, and whether a debugger may stop there.
    Line(Loc, bool),
}

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    Symbol(Symbol),
    /// A helper or an accessor, which the module need not declare.
    Routine(&'a str),
}

impl<'a> Listing<'a> {
    pub fn new(
        function: &'a Function,
        globals: &'a Globals,
        options: Options,
        wants_origins: bool,
    ) -> Listing<'a> {
        let count = function.inst_count() + function.layout.len();
        let coverage = options.line_tables.then(|| Coverage::of(function));
        let mut lister = Lister {
            function,
            globals,
            options,
            listing: Listing {
                statements: Vec::with_capacity(count + count / 4 + 8),
                label_count: function.blocks.len() + coverage.as_ref().map_or(0, |it| it.end + 1),
                literals: Vec::new(),
                tables: Vec::new(),
                origins: Vec::new(),
                coverage,
            },
            wants_origins,
            literal_numbers: FxHashMap::default(),
            anchor: None,
            line: None,
        };
        lister.body();
        lister.listing
    }
}

struct Lister<'a> {
    function: &'a Function,
    globals: &'a Globals,
    options: Options,
    listing: Listing<'a>,
    wants_origins: bool,
    literal_numbers: FxHashMap<u64, usize>,
    /// The label of the last `auipc`, and what it is of.
    anchor: Option<(Label, Anchor)>,
    /// The last row of the line table.
    line: Option<(Loc, bool)>,
}

fn register(operand: Operand) -> Reg {
    match operand {
        Operand::Const(_, 0) => Reg::ZERO,
        _ => (operand.as_var().and_then(|var| var.reg())).expect("the operand is a register"),
    }
}

fn number(operand: Operand) -> i64 {
    operand.as_signed().expect("the operand is a constant")
}

fn label(block: Operand) -> Label {
    Label(block.as_block().expect("a target is a block").index())
}

fn add_immediate(rd: Reg, rs1: Reg, immediate: i64) -> Instruction {
    Instruction::new(Opcode::Immediate(RvOp::Add), rd, rs1).with_immediate(immediate)
}

fn jump_through(target: Reg) -> Instruction {
    Instruction::new(Opcode::Jalr, Reg::ZERO, target)
}

impl<'a> Lister<'a> {
    fn body(&mut self) {
        let function = self.function;
        let describes_frames = self.options.unwind_tables || self.options.line_tables;
        let entry_states = describes_frames.then(|| unwind::entry_states(function));
        let mut cfi = CfiWriter::default();
        let named = self
            .listing
            .coverage
            .as_ref()
            .map(Coverage::positions)
            .unwrap_or_default();
        let label_of = |position| {
            named
                .contains(&position)
                .then(|| Statement::Label(Label::at(function, position)))
        };
        let mut first_position = 0;
        self.locate(function.loc, true);
        for (index, &block) in function.layout.iter().enumerate() {
            let next = function.layout.get(index + 1).copied();
            let insts = &function.blocks[block].insts;
            let local_labels = self.local_labels(insts);
            let mut state = entry_states
                .as_ref()
                .map(|it| it[block].unwrap_or(cfi.current));
            self.start(block, None);
            self.push(Statement::Label(Label(block.index())));
            for (position, inst) in insts.iter().enumerate() {
                self.start(block, Some(position));
                let label_at = |at: usize| {
                    let found = local_labels.binary_search_by_key(&at, |it| it.0);
                    found.ok().map(|index| local_labels[index].1)
                };
                self.listing
                    .statements
                    .extend(label_at(position).map(Statement::Label));
                if let Some(state) = &mut state {
                    cfi.update(state, inst, function, |it| self.push(Statement::Cfi(it)));
                    state.step(function, inst);
                }
                if self.options.line_tables {
                    self.listing
                        .statements
                        .extend(label_of(first_position + position));
                    if let Some(host) = (position == 0)
                        .then(|| debug::host(function, block))
                        .flatten()
                    {
                        self.locate(host.loc, false);
                    }
                    if debug::emits_code(function, block, position, next)
                        && !debug::is_stray(function, inst)
                    {
                        let is_displaced = |it: &Bindings| {
                            // What is left of the opening, such as a shrink-wrapped prologue, runs late.
                            let is_late = inst.loc.point == Point::default()
                                && self.line.is_some_and(|it| it != (function.loc, true));
                            is_late || it.points[inst.loc.point].is_displaced
                        };
                        let is_displaced = function.bindings.as_deref().is_some_and(is_displaced);
                        self.locate(inst.loc, !is_displaced);
                    }
                }
                match (inst.op, function.args(inst)) {
                    (Op::Call(_), &[callee, ..]) if function.is_tail_call(block, position) => {
                        self.call(callee, true);
                        break;
                    }
                    (Op::Jump, &[target]) if target.as_block() == next => {}
                    (Op::Part(Part::Bne), &[a, b, distance]) => {
                        let target =
                            label_at(position.wrapping_add_signed(number(distance) as isize));
                        let target = target.expect("each target has a label");
                        self.push(Statement::Branch(
                            RvCond::Bne,
                            register(a),
                            register(b),
                            target,
                        ));
                    }
                    _ => self.inst(inst),
                }
            }
            first_position += insts.len();
        }
        self.listing.statements.extend(label_of(first_position));
    }

    /// A label for each position that a branch within the block leads to, in order.
    fn local_labels(&mut self, insts: &[Inst]) -> Vec<(usize, Label)> {
        let mut labels = Vec::new();
        for (position, inst) in insts.iter().enumerate() {
            if inst.op == Op::Part(Part::Bne) {
                let distance = number(self.function.args(inst)[2]) as isize;
                labels.push((position.wrapping_add_signed(distance), self.new_label()));
            }
        }
        labels.sort_by_key(|it| it.0);
        labels.dedup_by_key(|it| it.0);
        labels
    }

    fn new_label(&mut self) -> Label {
        self.listing.label_count += 1;
        Label(self.listing.label_count - 1)
    }

    fn push(&mut self, statement: Statement<'a>) {
        self.listing.statements.push(statement);
    }

    fn start(&mut self, block: Block, position: Option<usize>) {
        if self.wants_origins {
            let first = self.listing.statements.len();
            self.listing.origins.push((Some((block, position)), first));
        }
    }

    /// A debugger takes the second row for the end of the prologue, so that comes even within a line.
    fn locate(&mut self, loc: Loc, is_statement: bool) {
        let opening = self.function.loc;
        let is_new = self.line.is_none_or(|(last, was_statement)| {
            (loc.file, loc.line) != (last.file, last.line)
                || (is_statement && !was_statement)
                || (last == opening && loc != opening)
        });
        if self.options.line_tables && loc.line != 0 && is_new {
            self.line = Some((loc, is_statement));
            self.push(Statement::Line(loc, is_statement));
        }
    }

    fn inst(&mut self, inst: &'a Inst) {
        let args = self.function.args(inst);
        let result = self.function.results(inst).first();
        let rd = result.map_or(Reg::ZERO, |&var| register(var.into()));
        let instruction = match (inst.op, args) {
            (Op::Copy, &[Operand::Const(_, bits)]) if IMMEDIATE_RANGE.contains(&(bits as i64)) => {
                add_immediate(rd, Reg::ZERO, bits as i64)
            }
            (Op::Copy, &[Operand::Const(_, bits)]) => {
                Instruction::new(Opcode::Lui, rd, Reg::ZERO).with_immediate(bits as i64)
            }
            (Op::Copy, &[from]) if rd.is_float() => {
                Instruction::new(Opcode::FloatMove, rd, register(from))
            }
            (Op::Copy, &[from]) => add_immediate(rd, register(from), 0),
            (Op::Rv(op), &[a]) => Instruction::new(Opcode::Registers(op), rd, register(a)),
            (Op::Rv(op), &[a, b @ Operand::Const(..)]) if op.info().immediate.is_some() => {
                Instruction::new(Opcode::Immediate(op), rd, register(a)).with_immediate(number(b))
            }
            (Op::Rv(op), &[a, b]) => {
                Instruction::new(Opcode::Registers(op), rd, register(a)).with_second(register(b))
            }
            (Op::RvLoad { op, .. }, &[base, offset]) => {
                Instruction::new(Opcode::Load(op), rd, register(base))
                    .with_immediate(number(offset))
            }
            (Op::RvStore { op, .. }, &[base, offset, value]) => {
                Instruction::new(Opcode::Store(op), rd, register(base))
                    .with_second(register(value))
                    .with_immediate(number(offset))
            }
            (Op::Part(part), _) => return self.part(part, rd, args),
            (Op::Stack(op), _) => self.stack(op, rd, args),
            (Op::Fence, _) => Instruction::bare(Opcode::FullFence),
            (Op::Return, _) => jump_through(Reg::RA),
            // A return address must lie within its function, even if the call never returns.
            (Op::Trap | Op::Unreachable, _) => Instruction::bare(Opcode::Ebreak),
            (Op::Call(_), &[callee, ..]) => return self.call(callee, false),
            (Op::Helper(helper), _) => return self.helper(helper, args),
            (Op::Asm(asm), _) if self.function.asms[asm].is_blank() => return,
            (Op::Asm(_), _) => return self.push(Statement::Assembly(inst)),
            (Op::Jump, &[target]) => return self.push(Statement::Jump(label(target))),
            (Op::RvBranch(cond), &[a, b, target, _]) => {
                return self.push(Statement::Branch(
                    cond,
                    register(a),
                    register(b),
                    label(target),
                ));
            }
            (op, _) => unreachable!("{op:?} on {args:?} is not a real instruction"),
        };
        self.push(Statement::Instruction(instruction));
    }

    fn call(&mut self, callee: Operand, is_tail: bool) {
        self.push(match callee {
            Operand::Global(symbol, _) => Statement::Call {
                callee: Callee::Symbol(symbol),
                is_tail,
            },
            _ => {
                let link = if is_tail { Reg::ZERO } else { Reg::RA };
                Statement::Instruction(Instruction::new(Opcode::Jalr, link, register(callee)))
            }
        });
    }

    fn helper(&mut self, helper: Helper, args: &[Operand]) {
        let accessor = match args {
            &[Operand::Global(symbol, _)] => self.globals.symbols[symbol].accessor(),
            _ => None,
        };
        self.push(Statement::Call {
            callee: Callee::Routine(accessor.unwrap_or(helper.routine())),
            is_tail: false,
        });
    }

    fn stack(&self, op: StackOp, rd: Reg, args: &[Operand]) -> Instruction {
        match op {
            StackOp::Save => add_immediate(rd, Reg::SP, 0),
            StackOp::Restore => add_immediate(Reg::SP, register(args[0]), 0),
            StackOp::FrameAddress => add_immediate(rd, Reg::FP, 0),
            StackOp::ReturnAddress => {
                let frame = self.function.frame.as_ref().expect("frame has run");
                let save = frame.saves.iter().find(|(reg, _)| *reg == Reg::RA);
                let offset = save.expect("a stack operation saves ra").1 - frame.pointer;
                Instruction::new(Opcode::Load(RvLoad::Ld), rd, Reg::FP).with_immediate(offset)
            }
            StackOp::Allocate => unreachable!("expand has run"),
        }
    }

    fn part(&mut self, part: Part, rd: Reg, args: &[Operand]) {
        let symbol = || match args.last() {
            Some(&Operand::Global(symbol, _)) => symbol,
            _ => unreachable!("{part} takes a symbol"),
        };
        let first = |opcode| Instruction::new(opcode, rd, register(args[0]));
        let both = |opcode| first(opcode).with_second(register(args[1]));
        let add_thread_pointer = || first(Opcode::Registers(RvOp::Add)).with_second(Reg::TP);
        let instruction = match part {
            Part::Auipc(anchor) => return self.high(anchor, rd, args),
            Part::AddLow => return self.low(first(Opcode::Immediate(RvOp::Add))),
            Part::LoadLow { op, .. } => return self.low(first(Opcode::Load(op))),
            Part::StoreLow { op, .. } => return self.low(both(Opcode::Store(op))),
            Part::ThreadHigh => Instruction::new(Opcode::Lui, rd, Reg::ZERO)
                .relocated(Relocation::ThreadHigh(symbol())),
            Part::ThreadAdd => add_thread_pointer().relocated(Relocation::ThreadAdd(symbol())),
            Part::ThreadLow => {
                first(Opcode::Immediate(RvOp::Add)).relocated(Relocation::ThreadLow(symbol()))
            }
            Part::AddThreadPointer => add_thread_pointer(),
            Part::Fence(earlier, later) => Instruction::bare(Opcode::Fence(earlier, later)),
            Part::LoadReserved(ty) => first(Opcode::LoadReserved(ty)),
            Part::StoreConditional(ty) => both(Opcode::StoreConditional(ty)),
            Part::Amo(op, ty) => both(Opcode::Amo(op, ty)),
            Part::LowerStack => Instruction::new(Opcode::Registers(RvOp::Sub), Reg::SP, Reg::SP)
                .with_second(register(args[0])),
            Part::Jr => {
                let targets = args[1..].iter().copied().map(label);
                self.listing.tables.push(targets.collect());
                jump_through(register(args[0]))
            }
            Part::Bne => unreachable!("it is listed with its block"),
        };
        self.push(Statement::Instruction(instruction));
    }

    fn high(&mut self, anchor: Anchor, rd: Reg, args: &[Operand]) {
        let target = match *args {
            [Operand::Global(symbol, offset)] => {
                Target::Symbol(symbol, offset.try_into().expect("an offset fits 32 bits"))
            }
            [Operand::Const(_, bits)] => {
                let literals = &mut self.listing.literals;
                Target::Literal(*self.literal_numbers.entry(bits).or_insert_with(|| {
                    literals.push(bits);
                    literals.len() - 1
                }))
            }
            _ => Target::Table(self.listing.tables.len()),
        };
        // An index is added between the two halves of a table's address.
        if anchor == Anchor::Table {
            self.push(Statement::Rigid(true));
        }
        let label = self.new_label();
        self.anchor = Some((label, anchor));
        self.push(Statement::Label(label));
        let auipc = Instruction::new(Opcode::Auipc, rd, Reg::ZERO);
        self.push(Statement::Instruction(
            auipc.relocated(Relocation::High(anchor, target)),
        ));
    }

    fn low(&mut self, instruction: Instruction) {
        let (label, anchor) = self.anchor.expect("a low part follows an auipc");
        self.push(Statement::Instruction(
            instruction.relocated(Relocation::Low(label)),
        ));
        if anchor == Anchor::Table {
            self.push(Statement::Rigid(false));
        }
    }
}
