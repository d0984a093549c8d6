//! `isel`: instruction selection. Generic opcodes become RV64 ones.
//!
//! It is a macro expander: each instruction is lowered on its own, and a use looks through its
//! operand's definition where that gives better code, as a branch does with its comparison. What is
//! unused in the end is deleted. Blocks are visited in reverse postorder, so every definition is
//! seen before its uses. Memory accesses and events keep their order.
//!
//! The invariant is that each *old* variable, one of the generic function's, is bound to a machine
//! operand that has its value in the low bits. If an instruction computes it, that operand is the
//! variable itself, and an `i32` is then sign-extended. Otherwise it is whatever already holds
//! those bits. The validator works that out for itself everywhere but at phis, where the witness
//! claims it.

mod address;
mod bits;
mod block_memory;
mod call;
mod control;
mod float;
mod integer;
mod known;
mod memory;
mod misaligned;
mod phi;
mod source;
mod switch;
mod value;

use crate::analysis::hoisting::HoistingPoints;
use control::Condition;
use known::KnownExtension;
use rustc_hash::FxHashMap;
use source::GenericFunction;
use std::ops::Range;
use value::{Available, Derived};
use vouch_ir::{
    Block, Context, EntityRef, Function, Globals, Goal, IMMEDIATE_RANGE, Inst, Loc, Op, Operand,
    RvOp, SecondaryMap, Stage, Symbol, Target, Transfer, Type, Var, Witness,
};
use vouch_passes::analysis::WeightedCfg;
use vouch_passes::scalar::dce;

/// Runs `isel` on a function in generic SSA form, and leaves it at [`Stage::Selected`].
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let cfg = WeightedCfg::new(function);
    let hoisting = (!function.has_second_returns()).then(|| HoistingPoints::new(function, &cfg));
    let source = GenericFunction::take(function, &cfg, &context.target);
    let mut selector = Selector {
        hoisting,
        ..Selector::new(function, context, &cfg, &source)
    };
    for &block in cfg.order() {
        selector.block(block);
    }
    let witness = selector.finish();
    dce::remove_dead_code(function);
    memory::isolate_stray_accesses(function);
    function.stage = Stage::Selected;
    witness
}

const ZERO: Operand = int(0);

const fn int(value: i64) -> Operand {
    Operand::Const(Type::I64, value as u64)
}

fn is_immediate(value: i64) -> bool {
    IMMEDIATE_RANGE.contains(&value)
}

/// The type of the register that holds a value, or half of an `f128`.
fn class(ty: Type) -> Type {
    if matches!(ty, Type::F32 | Type::F64) {
        Type::F64
    } else {
        Type::I64
    }
}

/// What became of an old block.
#[derive(Clone, Default)]
struct Lowered {
    /// The indices of the blocks that its selects and its switch added.
    added: Range<usize>,
    /// The block in which its terminator starts.
    tail: Option<Block>,
    /// The region of shared values that its terminator starts in.
    region: Option<u32>,
    /// Instructions moved here from blocks that run more often. They go at the end of `tail`.
    hoisted: Vec<Inst>,
}

struct Selector<'a> {
    function: &'a mut Function,
    globals: &'a Globals,
    goal: Goal,
    target: Target,
    cfg: &'a WeightedCfg,
    source: &'a GenericFunction,
    /// The old block that is being lowered, and the block that `code` is for.
    origin: Block,
    current: Block,
    code: Vec<Inst>,
    loc: Loc,
    lowered: SecondaryMap<Block, Lowered>,
    /// The machine operand of each old variable: the low half of an `f128`.
    values: Vec<Operand>,
    high_halves: FxHashMap<Var, Operand>,
    known: SecondaryMap<Var, KnownExtension>,
    /// The comparison whose outcome a variable is.
    tests: FxHashMap<Var, Condition>,
    /// For a pointer that this block has stepped, the stepped pointer and the step.
    stepped: FxHashMap<(Block, Var), (Operand, i64)>,
    /// The old pointers that are a machine operand plus a constant, though their definitions do not
    /// show it.
    field_offsets: FxHashMap<Var, (Operand, i64)>,
    /// How many loads and stores of each old block name a symbol.
    symbol_accesses: FxHashMap<(Block, Symbol), u32>,
    /// The constants and extensions that have been computed. One can be reused only within its
    /// `region`: a part of the function without calls or loop headers.
    available: FxHashMap<Derived, Available>,
    region: u32,
    region_count: u32,
    /// How many old instructions have been lowered.
    clock: u32,
    /// `None` if a call returns twice, since only a few values can be kept across one.
    hoisting: Option<HoistingPoints<'a>>,
    hoisted: FxHashMap<(Derived, Block), Operand>,
    /// The parts in which each misaligned value was loaded, lowest first.
    loaded_parts: FxHashMap<Var, Vec<Operand>>,
    /// A block outside the loops around this one that runs less often. Constants are computed
    /// there.
    preheader: Option<Block>,
    /// The input of each new phi from each old predecessor.
    phi_inputs: FxHashMap<(Var, Block), Operand>,
    /// The temporary that the last instruction defined, while nothing else names it.
    latest: Option<Var>,
    /// A temporary that turned out not to be needed, and can be used again.
    spare: Option<Var>,
    witness: Witness,
}

impl<'a> Selector<'a> {
    fn new(
        function: &'a mut Function,
        context: &Context<'a>,
        cfg: &'a WeightedCfg,
        source: &'a GenericFunction,
    ) -> Selector<'a> {
        for var in function.own_vars() {
            function.vars[var].ty = class(source.ty(var.into()));
        }
        Selector {
            origin: function.entry(),
            current: function.entry(),
            loc: function.loc,
            values: function.vars.keys().map(Operand::Var).collect(),
            function,
            globals: context.globals,
            goal: context.goal,
            target: context.target,
            cfg,
            source,
            code: Vec::new(),
            lowered: SecondaryMap::new(),
            high_halves: FxHashMap::default(),
            known: SecondaryMap::new(),
            tests: FxHashMap::default(),
            stepped: FxHashMap::default(),
            field_offsets: FxHashMap::default(),
            symbol_accesses: FxHashMap::default(),
            available: FxHashMap::default(),
            region: 0,
            region_count: 0,
            clock: 0,
            hoisting: None,
            hoisted: FxHashMap::default(),
            loaded_parts: FxHashMap::default(),
            preheader: None,
            phi_inputs: FxHashMap::default(),
            latest: None,
            spare: None,
            witness: Witness::default(),
        }
    }

    fn block(&mut self, block: Block) {
        let source = self.source;
        let first_added = self.function.blocks.len();
        self.origin = block;
        self.current = block;
        self.preheader = self
            .hoisting
            .as_ref()
            .and_then(|points| points.cheaper_dominator(block));
        let mut inherited = self
            .cfg
            .predecessors(block)
            .iter()
            .map(|&from| self.lowered[from].region);
        match inherited
            .next()
            .flatten()
            .filter(|&first| inherited.all(|other| other == Some(first)))
        {
            Some(region) => self.region = region,
            None => self.start_region(),
        }
        self.code.reserve(source.insts(block).len() + 2);
        if block == self.function.entry() {
            self.params();
        }
        self.count_symbol_accesses();
        for inst in source.insts(block) {
            self.loc = inst.loc;
            self.clock += 1;
            if inst.op.is_terminator() {
                self.phi_inputs();
                self.lowered[block].tail = Some(self.current);
                self.lowered[block].region = Some(self.region);
            }
            self.latest = None;
            let first = self.function.pool.next_id();
            self.inst(inst.op, source.pool.results(inst), source.pool.args(inst));
            self.function.pool.record_expansion(first, inst);
        }
        self.enter(block);
        self.lowered[block].added = first_added..self.function.blocks.len();
    }

    fn inst(&mut self, op: Op, results: &[Var], args: &[Operand]) {
        match op {
            Op::Copy | Op::ParallelCopy => {
                for (&result, &arg) in results.iter().zip(args) {
                    self.copy(result, arg);
                }
            }
            Op::Phi => self.phi(results[0]),
            Op::Binary { op, .. } if op.is_float() => {
                self.float_binary(op, results[0], args[0], args[1]);
            }
            Op::Binary { op, strict } => {
                self.integer_binary(op, strict, results[0], args[0], args[1]);
            }
            Op::Unary { op, .. } => self.unary(op, results[0], args[0]),
            Op::Compare(cond) => self.compare(cond, results[0], args[0], args[1]),
            Op::Select => self.select(results[0], args[0], args[1], args[2]),
            Op::PtrAdd => self.pointer_add(results[0], args[0], args[1]),
            Op::JoinF128 => self.define_halves(results[0], [self.low(args[0]), self.low(args[1])]),
            Op::Load(access) => self.load(access, results[0], args[0]),
            Op::Store(access) => self.store(access, args[0], args[1]),
            Op::MemCopy { align } => self.mem_copy(align, args[0], args[1], args[2]),
            Op::MemSet { align } => self.mem_set(align, args[0], args[1], args[2]),
            Op::LifetimeStart | Op::LifetimeEnd | Op::Promise(_) => {}
            Op::Call(signature) => self.call(signature, results, args),
            Op::Atomic { ty, .. } => self.atomic(op, ty, results, args),
            Op::Asm(asm) => self.asm(asm, results, args),
            Op::Stack(_) => self.stack(op, results, args),
            Op::VaStart | Op::Fence | Op::Jump | Op::Trap | Op::Unreachable => {
                self.push(op, results, args);
            }
            Op::Branch => self.branch(args[0], args[1], args[2]),
            Op::Switch => self.switch(args[0], args[1], &args[2..]),
            Op::Return => self.ret(args),
            Op::Rv(_)
            | Op::RvLoad { .. }
            | Op::RvStore { .. }
            | Op::Helper(_)
            | Op::Part(_)
            | Op::RvBranch(_)
            | Op::JumpTable => {
                unreachable!("the verifier admits no machine opcode before isel")
            }
        }
    }

    fn finish(mut self) -> Witness {
        for &block in self.cfg.order() {
            let Lowered {
                tail: Some(tail),
                hoisted,
                ..
            } = &mut self.lowered[block]
            else {
                continue;
            };
            let insts = &mut self.function.blocks[*tail].insts;
            let terminator = insts.len() - 1;
            insts.splice(terminator..terminator, hoisted.drain(..));
        }
        let kept = self
            .function
            .layout
            .iter()
            .filter(|&&block| self.lowered[block].tail.is_some());
        self.function.layout = kept.flat_map(|&block| self.parts(block)).collect();
        self.build_phis();
        self.record_bindings();
        self.witness
    }

    /// Records the machine operand of each old variable that is not its own.
    fn record_bindings(&mut self) {
        let pool = &mut self.function.pool;
        if pool.trail().is_none() {
            return;
        }
        for (index, &by) in self.values.iter().enumerate() {
            let var = Var::new(index);
            if by != var.into() {
                pool.record(Transfer::Replaced { var, by });
            }
            if let Some(&by) = self.high_halves.get(&var) {
                pool.record(Transfer::HighHalf { var, by });
            }
        }
    }

    /// The blocks that an old block became.
    fn parts(&self, block: Block) -> impl Iterator<Item = Block> + use<> {
        std::iter::once(block).chain(self.lowered[block].added.clone().map(Block::new))
    }

    /// Stops reusing the values that have been computed so far.
    fn start_region(&mut self) {
        self.region_count += 1;
        self.region = self.region_count;
    }

    fn new_block(&mut self) -> Block {
        self.function.blocks.push(Default::default())
    }

    /// Ends the current block, and goes on in another.
    fn enter(&mut self, block: Block) {
        self.function.blocks[self.current].insts = std::mem::take(&mut self.code);
        self.current = block;
    }

    fn temporary(&mut self, class: Type) -> Var {
        let var = self
            .spare
            .take()
            .unwrap_or_else(|| self.function.add_var(class));
        self.function.vars[var].ty = class;
        self.known[var] = KnownExtension::default();
        var
    }

    fn push(&mut self, op: Op, results: &[Var], args: &[Operand]) {
        self.latest = None;
        self.code
            .push(self.function.pool.inst(op, results, args, self.loc));
    }

    /// Emits an instruction with a new temporary for its result.
    fn compute(&mut self, op: Op, class: Type, known: KnownExtension, args: &[Operand]) -> Operand {
        let result = self.temporary(class);
        self.known[result] = known;
        self.push(op, &[result], args);
        self.latest = Some(result);
        result.into()
    }

    /// Emits an operation of one operand.
    fn rv1(&mut self, op: RvOp, a: Operand) -> Operand {
        let a = self.register(a);
        self.compute(Op::Rv(op), op.types().0, KnownExtension::of_op(op), &[a])
    }

    /// Emits the immediate form where there is one, and puts other constants in registers.
    fn rv(&mut self, op: RvOp, a: Operand, b: Operand) -> Operand {
        let commutes = op.info().commutes && op.info().immediate.is_some();
        let (a, b) = if commutes && matches!(a, Operand::Const(..)) {
            (b, a)
        } else {
            (a, b)
        };
        let known =
            KnownExtension::of_binary(op, self.known_of(a), self.known_of(b), b.as_signed());
        let immediate = op
            .immediates()
            .zip(b.as_signed())
            .is_some_and(|(range, value)| range.contains(&value));
        let a = self.register(a);
        let b = if immediate { b } else { self.register(b) };
        self.compute(Op::Rv(op), op.types().0, known, &[a, b])
    }

    /// Binds an old variable. If the last instruction made its value, that instruction now defines
    /// the variable itself.
    fn define(&mut self, result: Var, value: Operand) {
        let keeps_invariant =
            self.source.ty(result.into()) != Type::I32 || self.known_of(value).sign <= 32;
        match (self.latest.take(), self.code.last()) {
            (Some(latest), Some(last)) if value == latest.into() && keeps_invariant => {
                self.function.pool.results_mut(last)[0] = result;
                self.known[result] = self.known[latest];
                self.spare = Some(latest);
            }
            _ => self.values[result.index()] = value,
        }
    }

    fn define_halves(&mut self, result: Var, [low, high]: [Operand; 2]) {
        self.values[result.index()] = low;
        self.high_halves.insert(result, high);
    }

    fn copy(&mut self, result: Var, arg: Operand) {
        if self.source.ty(arg) == Type::F128 {
            self.define_halves(result, self.halves(arg));
        } else {
            self.define(result, self.low(arg));
        }
    }
}
