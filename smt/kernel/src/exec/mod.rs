//! Runs one version of the function on terms.
//!
//! The two versions differ in one way. Where the old one could be undefined, it is assumed not to be, since nothing is
//! owed from then on. Where the new one could be, that must be ruled out from what the old one has survived.

mod bits;
mod cells;
mod context;
mod event;
mod float;
mod frame;
mod generic;
mod helper;
mod machine;
mod memory;
mod obligation;
mod precedent;
mod region;
mod stray;
mod twins;

pub use cells::Snapshot;
pub(crate) use context::ProofContext;
pub use context::{Obligation, Trace, Word};
pub use event::{EventKind, Supply};
pub use generic::{binary, compare, unary};
pub use region::{Exit, Exits, Guard, Point, Stop};
pub use twins::Twins;

use crate::model::{Cell, NEW, OLD};
use crate::rules::{Role, Rules};
use crate::term::{Build, Object, TAG_BITS, Term};
use crate::{Cause, Failure};
use cells::Cells;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::cfg::Lists;
use vouch_ir::{Block, Function, Home, Inst, Op, Operand, Reg, Slot, Stage, Type, Var};

/// The value of a variable or an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// At most 64.
    pub bits: Term,
    /// A pointer's tag, or an `f128`'s high half.
    pub companion: Option<Term>,
}

impl From<Term> for Value {
    fn from(bits: Term) -> Value {
        Value {
            bits,
            companion: None,
        }
    }
}

/// Why a path goes no further.
pub enum Halt {
    /// It is undefined in the old version, or cannot be taken in the new one.
    Impossible,
    Failed(Failure),
}

pub type Flow<T = ()> = Result<T, Halt>;

/// Where the paths of one version stop, and what they keep there. Each list is by the blocks' numbers.
///
/// No choice of it can make a proof wrong. If some cycle has no cut point, a step never ends.
pub struct Cutset {
    /// The blocks that end a step.
    pub is_cut: Vec<bool>,
    /// Within a step, blocks of lower rank run first. Paths that reach a block before it runs are merged.
    pub rank: Vec<u32>,
    /// The cells that are kept at the start of the block, in order. Any other is taken to hold anything.
    pub live: Lists<Block, Cell>,
}

pub struct Executor<'a> {
    pub side: usize,
    pub function: &'a Function,
    pub cutset: &'a Cutset,
    cells: Cells,
    /// The branches taken since the step began.
    guard: Guard,
    /// The instruction being run.
    at: (Block, usize),
    /// How many times each slot's lifetime has started in this step.
    starts: FxHashMap<Slot, u32>,
    /// Whether this is the old version running on past the end of its step, only to see where it is undefined.
    is_looking_ahead: bool,
    /// How many blocks it then goes on for.
    horizon: usize,
}

impl<'a> Executor<'a> {
    pub fn new(side: usize, function: &'a Function, cutset: &'a Cutset) -> Executor<'a> {
        let cells = Cells::default();
        let at = (function.entry(), 0);
        Executor {
            side,
            function,
            cutset,
            cells,
            guard: Guard::new(),
            at,
            starts: FxHashMap::default(),
            is_looking_ahead: false,
            horizon: 0,
        }
    }

    /// Starts a step from this state.
    pub fn begin(&mut self, state: &Snapshot) {
        self.cells.load(state);
        self.guard.clear();
        self.starts.clear();
    }

    pub fn snapshot(&mut self) -> Snapshot {
        self.cells.all()
    }

    pub fn inst(&self) -> &'a Inst {
        &self.function.blocks[self.at.0].insts[self.at.1]
    }

    pub fn failure(&self, cause: Cause, step: impl Into<String>) -> Failure {
        Failure {
            loc: self.inst().loc,
            ..Failure::new(cause, step)
        }
    }

    fn is_framed(&self) -> bool {
        self.function.stage == Stage::Framed
    }

    /// A cell that is missing holds anything.
    pub fn cell(&mut self, cx: &mut ProofContext<impl Rules>, cell: Cell, width: u32) -> Term {
        self.cells.get(cell).unwrap_or_else(|| {
            let arbitrary = cx.terms().fresh(width);
            self.cells.set(cell, arbitrary);
            arbitrary
        })
    }

    fn cell_of(&self, cx: &mut ProofContext<impl Rules>, var: Var) -> Cell {
        match self.function.vars[var].home {
            Home::Outgoing(offset) => cx.word_cell(context::Word::Outgoing(offset.into())),
            _ => Cell::of(var),
        }
    }

    fn read(&mut self, cx: &mut ProofContext<impl Rules>, var: Var) -> Value {
        let cell = self.cell_of(cx, var);
        let ty = self.function.vars[var].ty;
        let companion_width = if ty == Type::Ptr { TAG_BITS } else { 64 };
        let companion = cx
            .model
            .has_companion(ty)
            .then(|| self.cell(cx, cell.companion(), companion_width));
        Value {
            bits: self.cell(cx, cell, ty.bits().min(64)),
            companion,
        }
    }

    fn register(&mut self, cx: &mut ProofContext<impl Rules>, reg: Reg) -> Term {
        self.read(cx, reg.var()).bits
    }

    fn operand(&mut self, cx: &mut ProofContext<impl Rules>, operand: Operand) -> Value {
        if operand == Reg::SP.var().into() {
            self.note_stack_pointer_use(cx);
        }
        match operand {
            Operand::Var(var) => self.read(cx, var),
            _ => cx.constant_operand(operand),
        }
    }

    fn bits(&mut self, cx: &mut ProofContext<impl Rules>, operand: Operand) -> Term {
        self.operand(cx, operand).bits
    }

    fn write(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        var: Var,
        value: impl Into<Value>,
    ) -> Flow {
        let cell = self.cell_of(cx, var);
        let Value { bits, companion } = value.into();
        let data = self.function.vars[var];
        assert!(
            cx.terms().width(bits) == data.ty.bits().min(64)
                && companion.is_some() == cx.model.has_companion(data.ty)
        );
        if var == Reg::SP.var() {
            self.move_stack_pointer(cx, bits)?;
        }
        if matches!(data.home, Home::Spill | Home::Incoming(_)) {
            cx.note_stack_write(self.side, cell, self.at);
        }
        for (cell, mut term) in [
            Some((cell, bits)),
            companion.map(|term| (cell.companion(), term)),
        ]
        .into_iter()
        .flatten()
        {
            match self.side {
                OLD if !self.is_looking_ahead => {
                    cx.reasoner.rules_mut().observe(term, Role::Value(cell))
                }
                NEW => term = cx.reasoner.restate(term, Role::Value(cell)),
                _ => {}
            }
            self.cells.set(cell, term);
        }
        Ok(())
    }

    fn clobber(&mut self, cx: &ProofContext<impl Rules>, inst: &Inst) {
        if self.function.stage >= Stage::Allocated {
            self.function
                .clobbers(inst)
                .iter()
                .for_each(|reg| self.cells.remove(Cell::of(reg.var())));
            if matches!(inst.op, Op::Call(_) | Op::Helper(_) | Op::Stack(_)) {
                self.forget_words(cx, |word| matches!(word, context::Word::Outgoing(_)));
            }
        }
    }

    /// Runs an instruction that is no phi, event or terminator.
    fn execute(&mut self, cx: &mut ProofContext<impl Rules>, inst: &Inst) -> Flow {
        let args = self.function.args(inst);
        let results = self.function.results(inst);
        let values: SmallVec<[Value; 2]> = match inst.op {
            Op::Copy | Op::ParallelCopy => args.iter().map(|&arg| self.operand(cx, arg)).collect(),
            Op::Load(_) | Op::RvLoad { .. } => SmallVec::from_elem(self.load_inst(cx, inst)?, 1),
            Op::Store(_) | Op::RvStore { .. } => {
                self.store_inst(cx, inst).map(|()| SmallVec::new())?
            }
            Op::MemCopy { .. } | Op::MemSet { .. } => {
                let [to, source, length] = [0, 1, 2].map(|index| self.operand(cx, args[index]));
                self.write_block(
                    cx,
                    matches!(inst.op, Op::MemCopy { .. }),
                    to,
                    source,
                    length.bits,
                )?;
                SmallVec::new()
            }
            Op::LifetimeStart | Op::LifetimeEnd => {
                let Operand::Slot(slot, _) = args[0] else {
                    unreachable!("the verifier has checked the operands")
                };
                self.mark_lifetime(cx, slot, inst.op == Op::LifetimeStart);
                SmallVec::new()
            }
            Op::VaStart => SmallVec::from_elem(cx.variadics, 1),
            Op::Helper(helper) => self.call_helper(cx, helper, args)?,
            Op::Rv(op) => {
                let registers = [0, args.len() - 1].map(|index| self.bits(cx, args[index]));
                SmallVec::from_elem(self.compute_machine(cx, op, registers)?.into(), 1)
            }
            Op::Promise(promise) => {
                let operands = [0, 1].map(|index| self.bits(cx, args[index]));
                self.promise(cx, promise, operands)
                    .map(|()| SmallVec::new())?
            }
            _ => {
                let mut value = self.compute_generic(cx, inst)?;
                if self.side == NEW {
                    let value_of = |var: Var| self.cells.get(Cell::of(var));
                    let at = Point::Inside(self.at.0, self.at.1);
                    value.bits = cx.reasoner.restate(
                        value.bits,
                        Role::Computed {
                            at,
                            result: results[0],
                            value_of: &value_of,
                        },
                    );
                }
                SmallVec::from_elem(value, 1)
            }
        };
        self.clobber(cx, inst);
        results
            .iter()
            .zip(values)
            .try_for_each(|(&var, value)| self.write(cx, var, value))
    }
}

impl<R: Rules> ProofContext<'_, R> {
    /// The value of an operand that is not a variable.
    pub fn constant_operand(&mut self, operand: Operand) -> Value {
        let has_tags = self.model.has_tags;
        let (object, offset) = match operand {
            Operand::Const(ty, bits) => {
                let companion = (ty == Type::Ptr && has_tags).then(|| self.terms().any_object());
                return Value {
                    bits: self.terms().constant(ty.bits(), bits),
                    companion,
                };
            }
            Operand::Slot(slot, offset) => (Object::Slot(slot), offset),
            Operand::Global(symbol, offset) => (Object::Global(symbol), offset),
            Operand::Var(_) | Operand::Block(_) => {
                unreachable!("the verifier has checked the operands")
            }
        };
        let placed = match (object, &self.model.frame) {
            (Object::Slot(slot), Some(frame)) => frame.offset_of(slot),
            _ => None,
        };
        let entry_sp = self.entry_register(Reg::SP);
        let terms = self.terms();
        let base = match placed {
            Some(place) => terms.offset(entry_sp, place),
            None => terms.base(object),
        };
        Value {
            bits: terms.offset(base, offset),
            companion: has_tags.then(|| terms.tag(object)),
        }
    }
}
