//! Functions, their blocks, variables and stack slots.
//!
//! An instruction has a fixed size, and its operands lie in a [`Pool`] that the function owns.
//! Cloning a function, which the validator needs before every pass, is therefore a few `memcpy`s.
//!
//! Passes never renumber variables, blocks or slots, because the validator pairs those of the old
//! and the new function by index. Tables only grow, and a deleted entry is one that is no longer
//! used.

use crate::{
    AsmRef, AtomicTemporaries, Block, Codegen, EntityRef, FloatEnvironment, InlineAsm, Inst, Loc,
    Op, Operand, Part, Pool, PrimaryMap, Reg, RegSet, SigRef, Signature, Slot, SlotKind, StackOp,
    Symbol, Type, UnaryOp, Var, entity_impl,
};
use std::sync::Arc;
use strum::{Display, EnumString};

/// A function definition, at any [`Stage`]. [`crate::verify::function`] checks the rules stated
/// here.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its entry in [`crate::Globals::symbols`], which has its name and linkage.
    pub symbol: Symbol,
    /// How its parameters and results are passed.
    pub signature: Arc<Signature>,
    /// The variables that receive the parameters. Reading any other before it is assigned is
    /// ill-formed until `regalloc`, and gives an arbitrary value from then on.
    pub params: Vec<Var>,
    /// How far it has been lowered, which decides the opcodes and variables that it may use.
    pub stage: Stage,
    /// Whether it is in SSA form: each virtual variable has one definition, which dominates its
    /// uses.
    pub is_ssa: bool,
    /// The live blocks in the order that they print in. The first is the entry, and has no
    /// predecessor.
    pub layout: Vec<Block>,
    /// A block that is not in `layout` has been deleted, and has no instructions.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The operands of the instructions in `blocks`.
    pub pool: Pool,
    /// The 64 physical registers, and then the function's own variables.
    pub vars: PrimaryMap<Var, VarData>,
    /// A slot that no instruction names has been deleted, and takes no space.
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The signatures that its calls refer to.
    pub signatures: PrimaryMap<SigRef, Arc<Signature>>,
    /// The statements that its `asm` instructions refer to.
    pub asms: PrimaryMap<AsmRef, Arc<InlineAsm>>,
    /// The names of its variables, blocks and slots.
    pub names: PrimaryMap<NameRef, Name>,
    /// The stack layout. It is present from [`Stage::Framed`] on, and only then.
    pub frame: Option<Frame>,
    /// What the source asks of the inliner.
    pub inlining: Inlining,
    /// The alignment that the source asks of the code.
    pub align: Option<u32>,
    /// The options that it is compiled with.
    pub codegen: Codegen,
    /// Where the source defines it.
    pub loc: Loc,
    /// Where its source's variables are, under `-g`. The text form leaves it out.
    pub bindings: Option<Arc<crate::debug::Bindings>>,
}

/// How far the back end has lowered a function. Stages compare in the order that they are reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// Generic opcodes on virtual variables.
    Generic,
    /// After `isel`: machine opcodes on virtual variables. Parameters, arguments and results are
    /// still listed in the signature's order, each as the 64 bits that its
    /// [`AbiLocation`](crate::AbiLocation) will hold, in that location's register class (either
    /// class, on the stack). Copies, phis and the operands of calls, helpers and returns may be
    /// constants and addresses.
    Selected,
    /// After `regalloc`: no virtual variables. Parameters, arguments and results are the registers
    /// and stack variables that the ABI gives them. Elsewhere only copies and phis name stack
    /// variables. `sp` is not named, and callee-saved registers are not yet preserved.
    Allocated,
    /// After `frame`: only registers, and no slots, phis or parallel copies. Parameters and
    /// arguments list just those in registers; the others are in memory. The function keeps every
    /// rule of the ABI.
    Framed,
    /// After `expand`: each instruction is a real one, but for a call of a symbol, which is an
    /// `auipc` and a `jalr` under one relocation, and a jump to the next block, which is none. A
    /// branch falls through to its second target. The function means what its
    /// [contraction](crate::verify::contracted) does.
    Expanded,
}

/// What the source says about inlining a function into its callers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Inlining {
    /// Nothing.
    #[default]
    Default,
    /// It is declared `inline`.
    Hinted,
    /// It has the attribute `always_inline`.
    Always,
    /// It must not be inlined, as with the attribute `noinline`.
    Never,
}

/// The contents of a basic block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Phis, then other instructions, then one terminator.
    pub insts: Vec<Inst>,
    /// What the text form calls it.
    pub name: Option<NameRef>,
}

/// The declaration of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VarData {
    /// The type of every value that it holds.
    pub ty: Type,
    /// Every variable is virtual until `regalloc`, and none is after it.
    pub home: Home,
    /// What the text form calls it.
    pub name: Option<NameRef>,
}

/// Where a variable lives. The last three are *stack variables*: 8-byte words that `frame` turns
/// into memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// A virtual register, which `regalloc` has yet to place.
    Virtual,
    /// The physical register [`Var::reg`].
    Register,
    /// A spill slot, which overlaps no other variable.
    Spill,
    /// The parameter at this offset from `sp` at entry. No two variables have the same offset.
    Incoming(u32),
    /// The argument at this offset from `sp` at a call. Variables with the same offset are the same
    /// word. Calls, helpers and stack operations leave it arbitrary.
    Outgoing(u32),
}

/// The declaration of a stack slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    /// In bytes.
    pub size: u64,
    /// At most 16, as the stack is. For more, the front end takes a larger slot and rounds the
    /// address.
    pub align: u8,
    /// What it is to the stack protector.
    pub kind: SlotKind,
    /// The passes leave it in memory, where a debugger can read and change it. That is no part of
    /// the function's meaning.
    pub pinned: bool,
    /// What the text form calls it.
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
    /// Where `s0` points, from `sp` at entry, in a function that [keeps a frame
    /// pointer](Function::keeps_frame_pointer).
    pub pointer: i64,
}

impl Frame {
    /// Code that [probes the stack](Codegen::probes_stack) leaves no more than this untouched at
    /// the bottom of a frame. A caller's and a callee's together are then within a guard page.
    pub const PROBE_INTERVAL: u64 = 2048;
}

/// An index into [`Function::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NameRef(u32);
entity_impl!(NameRef);

/// The name of a variable, a block or a slot. It is only for people, and never changes meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// Without a sigil or quotes.
    pub text: Arc<str>,
    /// It was read from IR text and prints as it is. Other names print with their index, as in
    /// `%x.70`.
    pub verbatim: bool,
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
            bindings: None,
        }
    }

    /// The block where execution starts. Panics if there is no block yet.
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// A new, empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.layout.push(block);
        block
    }

    /// A new, unnamed virtual variable.
    pub fn add_var(&mut self, ty: Type) -> Var {
        self.vars.push(VarData {
            ty,
            home: Home::Virtual,
            name: None,
        })
    }

    /// Stores a name for a variable, a block or a slot. It need not be unique.
    pub fn add_name(&mut self, text: &str) -> NameRef {
        self.names.push(Name {
            text: text.into(),
            verbatim: false,
        })
    }

    /// Appends a new instruction to the block, even if the block already has a terminator.
    pub fn push(&mut self, block: Block, op: Op, results: &[Var], args: &[Operand], loc: Loc) {
        let inst = self.pool.inst(op, results, args, loc);
        self.blocks[block].insts.push(inst);
    }

    /// What the instruction reads, in the order that its [`Op`] gives.
    #[inline]
    pub fn args(&self, inst: &Inst) -> &[Operand] {
        self.pool.args(inst)
    }

    /// The variables that the instruction assigns.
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

    /// The number of instructions, phis and terminators included.
    pub fn inst_count(&self) -> usize {
        self.layout
            .iter()
            .map(|&block| self.blocks[block].insts.len())
            .sum()
    }

    /// The phis that open the block.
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

    /// Whether the instruction at `index` is a tail call: after `frame`, any call just before a
    /// return. It leaves `ra` alone, so its callee returns to this function's caller.
    pub fn is_tail_call(&self, block: Block, index: usize) -> bool {
        let rest = &self.blocks[block].insts[index..];
        self.stage >= Stage::Framed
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

    /// Whether `s0` is reserved as the frame pointer, by an option or because of a [`StackOp`].
    pub fn keeps_frame_pointer(&self) -> bool {
        let uses_stack = |inst: &Inst| matches!(inst.op, Op::Stack(_) | Op::Part(Part::LowerStack));
        self.codegen.frame_pointer || self.insts().any(uses_stack)
    }

    /// Whether its expansion must open by probing the whole of its frame.
    pub fn needs_frame_probe(&self) -> bool {
        let is_large = |frame: &Frame| frame.size > Frame::PROBE_INTERVAL;
        self.codegen.probes_stack && self.frame.as_ref().is_some_and(is_large)
    }

    /// Whether it is a call that may return again later, as `setjmp` does.
    pub fn returns_twice(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Call(signature) if self.signatures[signature].returns_twice)
    }

    /// Whether the function makes a call that [returns twice](Self::returns_twice). If so, control
    /// may pass from any later event back to that call, along edges that the CFG does not show.
    pub fn has_second_returns(&self) -> bool {
        self.signatures
            .values()
            .any(|signature| signature.returns_twice)
            && self.insts().any(|inst| self.returns_twice(inst))
    }

    /// Whether the instruction raises a floating-point flag on some operands, in a function where
    /// that matters.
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

    /// Whether it is a floating-point operation that must run where it stands, even if its result
    /// is known or unused.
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

    /// The registers that a machine instruction leaves arbitrary, other than its results. Calls and
    /// helpers read their arguments first; no operand of any other instruction may be in this set,
    /// except that a copy or a load may put its result there.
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
            Op::Stack(StackOp::Allocate) if self.codegen.probes_stack => {
                SCRATCH.with(Reg::SECOND_SCRATCH)
            }
            // A jump beyond 1 MiB goes through the scratch register.
            Op::Stack(StackOp::Allocate) | Op::Jump | Op::RvBranch(_) => SCRATCH,
            Op::Copy if matches!(args, [Operand::Const(Type::F64, _)]) => SCRATCH,
            Op::Copy | Op::RvLoad { .. } | Op::RvStore { .. } if names_symbol() => SCRATCH,
            _ => RegSet::EMPTY,
        }
    }

    /// The variables that are not physical registers.
    pub fn own_vars(&self) -> impl Iterator<Item = Var> + use<> {
        (Reg::COUNT..self.vars.len()).map(Var::new)
    }
}
