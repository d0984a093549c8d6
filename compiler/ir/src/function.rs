//! Functions: blocks of fixed-size instructions whose operands lie in one pool, so that a clone is a few `memcpy`s.
//!
//! Passes never renumber variables, blocks or slots: the validator pairs each with its namesake.

use crate::{
    AsmRef, AtomicTemporaries, Block, Codegen, EntityRef, FloatEnvironment, InlineAsm, Loc, Op,
    Operand, PrimaryMap, Reg, RegSet, SigRef, Signature, Slot, StackOp, Symbol, Type, UnaryOp, Var,
    entity_impl,
};
use std::sync::Arc;
use strum::{Display, EnumString};

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: Symbol,
    pub signature: Arc<Signature>,
    /// The variables that receive the parameters. Reading any other before it is assigned is ill-formed until
    /// `regalloc`, and gives an arbitrary value from then on.
    pub params: Vec<Var>,
    pub stage: Stage,
    /// Each virtual variable has one definition, which dominates its uses.
    pub is_ssa: bool,
    /// The live blocks in the order that they print in. The first is the entry, and has no predecessor.
    pub layout: Vec<Block>,
    /// A block that is not in `layout` is gone, and has no instructions.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub pool: Pool,
    pub vars: PrimaryMap<Var, VarData>,
    /// A slot that no instruction names is gone, and takes no space.
    pub slots: PrimaryMap<Slot, SlotData>,
    pub signatures: PrimaryMap<SigRef, Arc<Signature>>,
    pub asms: PrimaryMap<AsmRef, Arc<InlineAsm>>,
    pub names: PrimaryMap<NameRef, Name>,
    /// Set by `frame`.
    pub frame: Option<Frame>,
    pub inlining: Inlining,
    /// The alignment that the source asks of the code.
    pub align: Option<u32>,
    pub codegen: Codegen,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// Generic opcodes on virtual variables.
    Generic,
    /// After `isel`: machine opcodes on virtual variables. Parameters, arguments and results are still listed in the
    /// signature's order, each as the 64 bits that its place will hold, in the class of that place (either, on the
    /// stack). Copies, phis and the operands of calls, helpers and returns may be constants and addresses.
    Selected,
    /// After `regalloc`: no virtual variables. Parameters, arguments and results are the registers and stack variables
    /// of their places. Elsewhere only copies and phis name stack variables. `sp` is not named, and callee-saved
    /// registers are not yet preserved.
    Allocated,
    /// After `frame`: only registers, and no slots, phis or parallel copies. Parameters and arguments list just those
    /// in registers; the others are in memory. The function keeps every rule of the ABI.
    Framed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Inlining {
    #[default]
    Default,
    Hinted,
    Always,
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Phis, then other instructions, then one terminator.
    pub insts: Vec<Inst>,
    pub name: Option<NameRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VarData {
    pub ty: Type,
    pub home: Home,
    pub name: Option<NameRef>,
}

/// Where a variable lives. The last three are *stack variables*: 8-byte words that `frame` turns into memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    Virtual,
    Register,
    /// A word of its own.
    Spill,
    /// The parameter at this offset from `sp` at entry. No two variables have the same offset.
    Incoming(u32),
    /// The argument at this offset from `sp` at a call. Variables with the same offset are the same word. Calls,
    /// helpers and stack operations leave it arbitrary.
    Outgoing(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub size: u64,
    /// At most 16, as the stack is. For more, the front end takes a larger slot and rounds the address.
    pub align: u8,
    pub name: Option<NameRef>,
}

/// How `frame` laid the stack out. The validator checks it against the code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// How far the prologue lowers `sp`.
    pub size: u64,
    /// The bytes at `sp` that are kept for outgoing arguments, a multiple of 16.
    pub outgoing: u32,
    /// Where each slot went, from `sp` at entry.
    pub slots: Vec<(Slot, i64)>,
    /// Where `ra` and the callee-saved registers are saved, from `sp` at entry.
    pub saves: Vec<(Reg, i64)>,
    /// Where `s0` points, from `sp` at entry, in a function that [keeps a frame pointer](Function::keeps_frame_pointer).
    pub pointer: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NameRef(u32);
entity_impl!(NameRef);

/// Names are for people, and never change meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: Arc<str>,
    /// It was read from IR text and prints as it is. Other names print with their index, as in `%x.70`.
    pub verbatim: bool,
}

/// A run of the pool. A copy of an [`Inst`] shares its runs, so build a new one to duplicate an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    start: u32,
    len: u32,
}

impl Run {
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Run {
        let run = Run {
            start: pool.len() as u32,
            len: items.len() as u32,
        };
        pool.extend_from_slice(items);
        run
    }

    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub loc: Loc,
    results: Run,
    args: Run,
}

/// The operands of a function's instructions. It is apart from the blocks so that both can be borrowed at once.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    results: Vec<Var>,
    args: Vec<Operand>,
}

impl Pool {
    /// A new instruction, not yet in any block.
    pub fn inst(&mut self, op: Op, results: &[Var], args: &[Operand], loc: Loc) -> Inst {
        Inst {
            op,
            loc,
            results: Run::append(&mut self.results, results),
            args: Run::append(&mut self.args, args),
        }
    }

    /// Whether the instruction's operands lie in this pool, as those of another function's may not.
    pub fn holds(&self, inst: &Inst) -> bool {
        inst.results.range().end <= self.results.len() && inst.args.range().end <= self.args.len()
    }

    #[inline]
    pub fn results(&self, inst: &Inst) -> &[Var] {
        &self.results[inst.results.range()]
    }

    #[inline]
    pub fn results_mut(&mut self, inst: &Inst) -> &mut [Var] {
        &mut self.results[inst.results.range()]
    }

    #[inline]
    pub fn args(&self, inst: &Inst) -> &[Operand] {
        &self.args[inst.args.range()]
    }

    #[inline]
    pub fn args_mut(&mut self, inst: &Inst) -> &mut [Operand] {
        &mut self.args[inst.args.range()]
    }

    pub fn set_args(&mut self, inst: &mut Inst, args: &[Operand]) {
        inst.args = Run::append(&mut self.args, args);
    }

    /// The predecessors and values of a phi.
    pub fn phi_inputs(&self, phi: &Inst) -> impl Iterator<Item = (Block, Operand)> + use<'_> {
        self.args(phi)
            .chunks_exact(2)
            .filter_map(|pair| Some((pair[0].as_block()?, pair[1])))
    }
}

impl Function {
    /// A function with no parameter variables and no blocks yet.
    pub fn new(symbol: Symbol, signature: Arc<Signature>) -> Function {
        let registers = RegSet::ALL.iter().map(|reg| VarData {
            ty: reg.ty(),
            home: Home::Register,
            name: None,
        });
        Function {
            symbol,
            signature,
            params: Vec::new(),
            stage: Stage::Generic,
            is_ssa: false,
            layout: Vec::new(),
            blocks: PrimaryMap::new(),
            pool: Pool::default(),
            vars: registers.collect(),
            slots: PrimaryMap::new(),
            signatures: PrimaryMap::new(),
            asms: PrimaryMap::new(),
            names: PrimaryMap::new(),
            frame: None,
            inlining: Inlining::Default,
            align: None,
            codegen: Codegen::default(),
            loc: Loc::default(),
        }
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// A new, empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.layout.push(block);
        block
    }

    pub fn add_var(&mut self, ty: Type) -> Var {
        self.vars.push(VarData {
            ty,
            home: Home::Virtual,
            name: None,
        })
    }

    pub fn add_name(&mut self, text: &str) -> NameRef {
        self.names.push(Name {
            text: text.into(),
            verbatim: false,
        })
    }

    pub fn push(&mut self, block: Block, op: Op, results: &[Var], args: &[Operand], loc: Loc) {
        let inst = self.pool.inst(op, results, args, loc);
        self.blocks[block].insts.push(inst);
    }

    #[inline]
    pub fn args(&self, inst: &Inst) -> &[Operand] {
        self.pool.args(inst)
    }

    #[inline]
    pub fn results(&self, inst: &Inst) -> &[Var] {
        self.pool.results(inst)
    }

    /// Every instruction, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.layout
            .iter()
            .flat_map(|&block| &self.blocks[block].insts)
    }

    pub fn inst_count(&self) -> usize {
        self.layout
            .iter()
            .map(|&block| self.blocks[block].insts.len())
            .sum()
    }

    pub fn phis(&self, block: Block) -> &[Inst] {
        let insts = &self.blocks[block].insts;
        &insts[..insts.iter().take_while(|inst| inst.op == Op::Phi).count()]
    }

    /// The targets of the block's terminator, with repeats.
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + use<'_> {
        let terminator = self.blocks[block]
            .insts
            .last()
            .filter(|inst| inst.op.is_terminator());
        terminator
            .map_or(&[][..], |inst| self.args(inst))
            .iter()
            .filter_map(|arg| arg.as_block())
    }

    /// After `frame`, a call just before a return leaves `ra` alone, and its callee returns for both.
    pub fn is_tail_call(&self, block: Block, index: usize) -> bool {
        let rest = &self.blocks[block].insts[index..];
        self.stage == Stage::Framed
            && matches!(
                rest,
                [
                    Inst {
                        op: Op::Call(_),
                        ..
                    },
                    Inst { op: Op::Return, .. }
                ]
            )
    }

    pub fn keeps_frame_pointer(&self) -> bool {
        self.codegen.frame_pointer || self.insts().any(|inst| matches!(inst.op, Op::Stack(_)))
    }

    /// Whether it is a call that may return again later, as `setjmp` does.
    pub fn returns_twice(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Call(signature) if self.signatures[signature].returns_twice)
    }

    /// Whether the function makes such a call. Then every later event has an edge back to it, which is not in the graph.
    pub fn has_second_returns(&self) -> bool {
        self.signatures
            .values()
            .any(|signature| signature.returns_twice)
            && self.insts().any(|inst| self.returns_twice(inst))
    }

    /// Whether the instruction raises a floating-point flag on some operands, in a function where that matters.
    pub fn may_raise_flag(&self, inst: &Inst) -> bool {
        use UnaryOp::*;
        let may_raise = match inst.op {
            Op::Binary { op, .. } => op.is_float(),
            Op::Compare(cond) => cond.is_float(),
            Op::Unary {
                op: SIntToFloat | UIntToFloat,
                ..
            } => {
                let from = self.type_of(self.args(inst)[0]).map_or(0, Type::bits);
                from >= self.vars[self.results(inst)[0]].ty.bits()
            }
            Op::Unary { op, .. } => matches!(op, FloatToSInt | FloatToUInt | FloatResize | FSqrt),
            Op::Rv(op) => op.info().raises_flags,
            Op::Helper(helper) => helper.may_raise_flag(),
            _ => false,
        };
        may_raise && self.codegen.float_environment != FloatEnvironment::Ignored
    }

    /// Whether it is a floating-point operation that must run where it stands, even if its result is known or unused.
    #[inline]
    pub fn is_pinned(&self, inst: &Inst) -> bool {
        self.codegen.float_environment == FloatEnvironment::Accessed && self.may_raise_flag(inst)
    }

    /// Whether it must run even if nothing uses its results.
    pub fn has_effect(&self, inst: &Inst) -> bool {
        inst.op.writes_memory()
            || inst.op.is_event()
            || inst.op.is_terminator()
            || self.is_pinned(inst)
    }

    /// The type of a value. Addresses are `ptr` before `isel` and `i64` after it. A block has none.
    pub fn type_of(&self, operand: Operand) -> Option<Type> {
        match operand {
            Operand::Var(var) => Some(self.vars[var].ty),
            Operand::Const(ty, _) => Some(ty),
            Operand::Slot(..) | Operand::Global(..) if self.stage == Stage::Generic => {
                Some(Type::Ptr)
            }
            Operand::Slot(..) | Operand::Global(..) => Some(Type::I64),
            Operand::Block(_) => None,
        }
    }

    /// The registers that a machine instruction leaves arbitrary, other than its results. Calls and helpers read their
    /// arguments first; no operand of any other instruction may be in this set, except that a copy or a load may put its
    /// result there.
    pub fn clobbers(&self, inst: &Inst) -> RegSet {
        const SCRATCH: RegSet = RegSet::EMPTY.with(Reg::SCRATCH);
        let args = self.args(inst);
        let names_symbol = || args.iter().any(|arg| matches!(arg, Operand::Global(..)));
        match inst.op {
            Op::Call(_) | Op::Helper(_) => RegSet::CALLER_SAVED,
            Op::Asm(asm) => self.asms[asm].clobbers,
            Op::Atomic { op, ty } if op.needs_loop(ty) => {
                AtomicTemporaries::REGISTERS.clobbered(ty)
            }
            Op::JumpTable => SCRATCH.with(Reg::SECOND_SCRATCH),
            // A jump beyond 1 MiB goes through the scratch register.
            Op::Stack(StackOp::Allocate) | Op::Jump | Op::RvBranch(_) => SCRATCH,
            Op::Copy if matches!(args, [Operand::Const(Type::F64, _)]) => SCRATCH,
            Op::Copy | Op::RvLoad { .. } | Op::RvStore { .. } if names_symbol() => SCRATCH,
            _ => RegSet::EMPTY,
        }
    }

    /// Whether the two are the same code on the same variables and slots, whatever their source locations.
    pub fn same_code(&self, other: &Function) -> bool {
        let same_var = |var: Var| {
            let shape =
                |function: &Function| function.vars.get(var).map(|data| (data.ty, data.home));
            shape(self) == shape(other)
        };
        let same_operand = |&operand: &Operand| match operand {
            Operand::Var(var) => same_var(var),
            Operand::Slot(slot, _) => {
                let shape = |function: &Function| {
                    function.slots.get(slot).map(|data| (data.size, data.align))
                };
                shape(self) == shape(other)
            }
            _ => true,
        };
        let same_inst = |(ours, theirs): (&Inst, &Inst)| {
            let same_op = match (ours.op, theirs.op) {
                (Op::Call(a), Op::Call(b)) => self.signatures[a] == other.signatures[b],
                (Op::Asm(a), Op::Asm(b)) => self.asms[a] == other.asms[b],
                (a, b) => a == b,
            };
            same_op
                && self.results(ours) == other.results(theirs)
                && self.args(ours) == other.args(theirs)
                && self.results(ours).iter().copied().all(same_var)
                && self.args(ours).iter().all(same_operand)
        };
        let same_block = |&block: &Block| {
            let ours = &self.blocks[block].insts;
            let theirs = &other.blocks[block].insts;
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(same_inst)
        };
        (
            self.symbol,
            self.stage,
            &self.signature,
            &self.params,
            &self.layout,
            &self.frame,
        ) == (
            other.symbol,
            other.stage,
            &other.signature,
            &other.params,
            &other.layout,
            &other.frame,
        ) && self.align == other.align
            && self.codegen == other.codegen
            && self
                .frame
                .iter()
                .flat_map(|frame| &frame.slots)
                .all(|&(slot, _)| same_operand(&Operand::Slot(slot, 0)))
            && self.params.iter().copied().all(same_var)
            && self.layout.iter().all(same_block)
    }

    /// The variables that are not physical registers.
    pub fn own_vars(&self) -> impl Iterator<Item = Var> + use<> {
        (Reg::COUNT..self.vars.len()).map(Var::new)
    }
}
