//! Leaves only instructions that the machine has.
//!
//! A constant becomes `lui`, `addiw` and `slli`, or a load of a literal. An address, an atomic, a jump
//! table and an `alloca` each become a sequence of [`Part`]s, which overwrites only what
//! [`Function::clobbers`] allows. A branch comes to fall through to its second target:
//!
//! ```text
//! a: blt x, y, b, c     =>     a: bge x, y, c, b
//! b:                           b:
//! ```
//!
//! How far each branch must reach is left to the encoder, which alone knows the sizes.

mod address;
mod atomic;
mod stack;

use crate::target::constant;
use vouch_ir::{
    Anchor, Block, Context, Function, Globals, Helper, Inst, Loc, Op, Operand, OperandIndex, Part,
    Pool, Reg, RvLoad, RvOp, StackOp, Stage, Type, Var, Witness,
};

/// Takes a function at [`Stage::Framed`] to [`Stage::Expanded`].
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let outgoing = function.frame.as_ref().map_or(0, |frame| frame.outgoing);
    let probed_frame = function
        .frame
        .as_ref()
        .filter(|_| function.needs_frame_probe());
    let probed_size = probed_frame.map(|frame| frame.size);
    let mut expander = Expander {
        globals: context.globals,
        pool: &mut function.pool,
        outgoing: outgoing.into(),
        probes_stack: function.codegen.probes_stack,
        insts: Vec::new(),
        loc: function.loc,
    };
    if let Some(size) = probed_size {
        expander.probe_frame(size);
    }
    for &block in &function.layout {
        let insts = &mut function.blocks[block].insts;
        for inst in insts.drain(..) {
            expander.inst(inst);
        }
        insts.append(&mut expander.insts);
    }
    fall_through(function);
    function.stage = Stage::Expanded;
    Witness::default()
}

/// Inverts each branch whose first target is next, and puts a jump after one that has neither next.
fn fall_through(function: &mut Function) {
    let layout = std::mem::take(&mut function.layout);
    for (index, &block) in layout.iter().enumerate() {
        function.layout.push(block);
        let Some(branch) = function.blocks[block].insts.last_mut() else {
            continue;
        };
        let Op::RvBranch(cond) = branch.op else {
            continue;
        };
        let next = layout.get(index + 1).copied().map(Block::into);
        let args = function.pool.args_mut(branch);
        if Some(args[2]) == next {
            branch.op = Op::RvBranch(cond.inverse());
            args.swap(2, 3);
        } else if Some(args[3]) != next {
            let target = args[3];
            let branch = *branch;
            let stub = function.add_block();
            let jump = function.pool.derive(&branch, Op::Jump, &[], &[target]);
            function.blocks[stub].insts.push(jump);
            function.pool.args_mut(&branch)[3] = stub.into();
        }
    }
}

struct Expander<'a> {
    globals: &'a Globals,
    pool: &'a mut Pool,
    /// The bytes at `sp` that are kept for outgoing arguments.
    outgoing: i64,
    probes_stack: bool,
    /// The block so far.
    insts: Vec<Inst>,
    loc: Loc,
}

fn int(value: i64) -> Operand {
    Operand::int(Type::I64, value)
}

impl Expander<'_> {
    fn inst(&mut self, inst: Inst) {
        let first = self.pool.next_id();
        let start = self.insts.len();
        let result = self.pool.results(&inst).first().copied();
        self.loc = inst.loc;
        match (inst.op, result, self.pool.args(&inst)) {
            (Op::Copy, Some(to), &[Operand::Const(Type::F64, bits)]) => self.float(to, bits),
            (Op::Copy, Some(to), &[value @ Operand::Const(_, bits)])
                if constant::length(value) > 1 =>
            {
                self.integer(to, bits as i64);
            }
            (Op::Copy, Some(to), &[Operand::Global(symbol, offset)]) => {
                self.address(to, symbol, offset);
            }
            (Op::RvLoad { op, volatile }, Some(to), &[Operand::Global(symbol, offset), _]) => {
                self.load(op, volatile, to, (symbol, offset));
            }
            (Op::RvStore { op, volatile }, _, &[Operand::Global(symbol, offset), _, value]) => {
                self.store(op, volatile, (symbol, offset), value);
            }
            (Op::Helper(Helper::TlsAddress), _, &[Operand::Global(symbol, _)]) => {
                self.thread_local_argument(symbol);
                return self.insts.push(inst);
            }
            (Op::Atomic { op, ty }, _, args) => self.atomic(op, ty, result, args.to_vec()),
            (Op::JumpTable, _, args) => self.jump_table(args.to_vec()),
            (Op::Stack(StackOp::Allocate), Some(to), &[size]) => self.allocate(to, size),
            _ => return self.insts.push(inst),
        }
        self.pool.record_expansion(first, &inst);
        self.pass_on_labels(&inst, start);
    }

    /// The last instruction to write the result gives its value. An argument that is a register or a
    /// symbol has its own where it is first named.
    fn pass_on_labels(&mut self, origin: &Inst, start: usize) {
        if self.pool.trail().is_none() {
            return;
        }
        let pool = &mut *self.pool;
        let heirs = &self.insts[start..];
        for from in pool.operand_indices(origin) {
            let operand = pool.operand(origin, from);
            let place = match from {
                OperandIndex::Result(_) => {
                    let writes = |heir: &&Inst| pool.results(heir) == pool.results(origin);
                    heirs.iter().rfind(writes).map(|heir| (heir, from))
                }
                OperandIndex::Arg(_) if matches!(operand, Operand::Const(..)) => None,
                OperandIndex::Arg(_) => heirs.iter().find_map(|heir| {
                    let index = pool.args(heir).iter().position(|&arg| arg == operand)?;
                    Some((heir, OperandIndex::Arg(index)))
                }),
            };
            if let Some((heir, to)) = place {
                pool.set_label(heir, to, pool.label(origin, from));
            }
        }
    }

    fn push(&mut self, op: Op, results: &[Var], args: &[Operand]) {
        self.insts.push(self.pool.inst(op, results, args, self.loc));
    }

    fn part(&mut self, part: Part, results: &[Var], args: &[Operand]) {
        self.push(Op::Part(part), results, args);
    }

    fn copy(&mut self, to: Var, from: impl Into<Operand>) {
        self.push(Op::Copy, &[to], &[from.into()]);
    }

    fn binary(&mut self, op: RvOp, to: Var, a: impl Into<Operand>, b: impl Into<Operand>) {
        self.push(Op::Rv(op), &[to], &[a.into(), b.into()]);
    }

    fn integer(&mut self, to: Var, value: i64) {
        if constant::length(int(value)) == 1 {
            self.copy(to, int(value));
        } else if i32::try_from(value).is_ok() {
            let low = constant::low_immediate(value);
            self.copy(to, int(((value - low) as i32).into()));
            self.binary(RvOp::Addw, to, to, int(low));
        } else if constant::is_short(value) {
            let zeros = value.trailing_zeros();
            self.copy(to, int(value >> zeros));
            self.binary(RvOp::Sll, to, to, int(zeros.into()));
        } else {
            self.part(Part::Auipc(Anchor::Literal), &[to], &[int(value)]);
            self.load_low(RvLoad::Ld, to, to);
        }
    }

    fn float(&mut self, to: Var, bits: u64) {
        const BOXED_ZERO: u64 = 0xffff_ffff << 32;
        match bits {
            0 => self.push(Op::Rv(RvOp::FmvDX), &[to], &[int(0)]),
            BOXED_ZERO => self.push(Op::Rv(RvOp::FmvWX), &[to], &[int(0)]),
            _ => {
                let base = Reg::SCRATCH.var();
                let literal = Operand::Const(Type::F64, bits);
                self.part(Part::Auipc(Anchor::Literal), &[base], &[literal]);
                self.load_low(RvLoad::Fld, to, base);
            }
        }
    }

    fn load_low(&mut self, op: RvLoad, to: Var, base: Var) {
        let volatile = false;
        self.part(Part::LoadLow { op, volatile }, &[to], &[base.into()]);
    }

    /// The index is added between the two halves of the table's address, which saves an `addi`.
    fn jump_table(&mut self, mut args: Vec<Operand>) {
        let entry = Reg::SECOND_SCRATCH.var();
        let table = Reg::SCRATCH.var();
        self.binary(RvOp::Sll, entry, args[0], int(3));
        self.part(Part::Auipc(Anchor::Table), &[table], &[]);
        self.binary(RvOp::Add, entry, entry, table);
        self.load_low(RvLoad::Ld, entry, entry);
        args[0] = entry.into();
        self.part(Part::Jr, &[], &args);
    }
}
