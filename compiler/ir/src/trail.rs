//! The trail: a record of where the passes take each value and each instruction of a function.
//!
//! A function keeps none until [`Function::start_trail`] is called, and until then to record
//! something costs one test. No pass reads the trail to decide anything, and neither does the
//! validator or the interpreter. So it cannot change code or verdicts.
//!
//! A value is called by its virtual variable, or by its slot. Passes keep those numbers, so most
//! have nothing to record. The rest is of three kinds:
//!
//! - A [`Transfer`] says that a value has gone to another variable, slot or constant.
//! - A *label* says which value an operand holds, once `regalloc` has put a place there:
//!
//!   ```text
//!   %sum = addw %a, %b      =>      a0 {%sum} = addw a0 {%a}, s1 {%b}
//!   ```
//!
//!   On the offset of an access to the frame, it is the slot or the value that lies at that address.
//! - An [`Origin`] says which instruction some others were made from.
//!
//! The trail may be incomplete, but must not be wrong. A label holds whenever its instruction
//! runs, so an instruction that comes to serve two values loses it. A new operand has no label
//! until a pass gives it one. A value that no operand and no transfer leads to is optimised out.

use crate::{Block, Function, Inst, Op, Operand, Pool, Slot, Var};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What the passes have recorded of one function. Its lists only grow, so what one pass added is
/// what lies beyond their lengths before it.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    /// In the order that they were made.
    pub transfers: Vec<Transfer>,
    /// In the order that they were made.
    pub origins: Vec<Origin>,
    /// The instructions that have come to run in the place of another from elsewhere in the source.
    pub merged: Vec<InstId>,
    /// It keeps no origins.
    is_brief: bool,
    /// By position in the pool, as are those of the arguments.
    result_labels: FxHashMap<usize, Operand>,
    arg_labels: FxHashMap<usize, Operand>,
}

/// A move of a value. It is true of the code as the pass that recorded it leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// A part of a slot has become a variable, which is assigned wherever that part was stored.
    Promoted {
        /// The slot, which is gone.
        slot: Slot,
        /// Where the part starts.
        offset: i64,
        /// Its variable.
        var: Var,
    },
    /// A slot lies in another for as long as it lives.
    Overlaid {
        /// The slot, which is gone.
        slot: Slot,
        /// The slot that has its bytes.
        host: Slot,
    },
    /// A new variable has the value from its own definition on, until that of another version.
    Version {
        /// The variable that had the value throughout.
        var: Var,
        /// The new one.
        version: Var,
    },
    /// An operand has the value in its low bits, wherever the variable had it. Of an `f128` after
    /// `isel`, that is the low half.
    Replaced {
        /// The variable.
        var: Var,
        /// What has its value.
        by: Operand,
    },
    /// An operand has the high half of an `f128`.
    HighHalf {
        /// The `f128`.
        var: Var,
        /// What has that half.
        by: Operand,
    },
    /// A phi has gone, and on one of its edges it is the input from there.
    OnEdge {
        /// The phi's variable.
        var: Var,
        /// The block that the edge left.
        from: Block,
        /// The input.
        by: Operand,
    },
    /// A parameter or a phi is in a place as its block starts, so no instruction defines it.
    Placed {
        /// The virtual variable.
        var: Var,
        /// The entry, or the phi's block.
        block: Block,
        /// A register or a stack variable.
        place: Var,
    },
}

/// Tells an instruction from the others that its function has or had, while that keeps a trail.
/// It survives edits in place and moves between blocks. Later instructions have greater ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(pub(crate) u32);

/// Instructions that do the work of another, or some of it.
///
/// An instruction may have several origins. One that takes over the only definition of a virtual
/// variable need not record that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Those that do the work.
    pub heirs: Range<InstId>,
    /// The instruction whose work it was.
    pub of: InstId,
}

/// One operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandIndex {
    /// An index into its results.
    Result(usize),
    /// An index into its arguments.
    Arg(usize),
}

impl Function {
    /// Makes the passes record what they do to this function, from now on.
    pub fn start_trail(&mut self) {
        let old = std::mem::take(&mut self.pool);
        self.pool.trail = Some(Box::default());
        for inst in self.blocks.values_mut().flat_map(|block| &mut block.insts) {
            *inst = self
                .pool
                .inst(inst.op, old.results(inst), old.args(inst), inst.loc);
        }
    }

    /// The same, but without the [`Origin`]s, which a debugger has no use for.
    pub fn start_brief_trail(&mut self) {
        self.start_trail();
        self.pool.trail.get_or_insert_default().is_brief = true;
    }
}

/// The trail lies in the pool because it labels the operands there. If there is none, the methods
/// that record do nothing.
impl Pool {
    /// What has been recorded, if a trail was started.
    #[inline]
    pub fn trail(&self) -> Option<&Trail> {
        self.trail.as_deref()
    }

    /// The pool to build in, for a pass that writes every instruction anew. It continues the trail.
    pub fn successor(&self) -> Pool {
        match self.trail {
            Some(_) => self.clone(),
            None => Pool::default(),
        }
    }

    /// Records where a value has gone.
    #[inline]
    pub fn record(&mut self, transfer: Transfer) {
        if let Some(trail) = &mut self.trail {
            trail.transfers.push(transfer);
        }
    }

    /// Records that all the instructions made since [`Pool::next_id`] gave `first` do the work of
    /// `origin`.
    #[inline]
    pub fn record_expansion(&mut self, first: InstId, origin: &Inst) {
        self.record_heirs(first..self.next_id(), origin);
    }

    /// Records that `heir` does the work of `origin`.
    #[inline]
    pub fn record_origin(&mut self, heir: &Inst, origin: &Inst) {
        self.record_heirs(heir.id()..InstId(heir.id().0 + 1), origin);
    }

    #[inline]
    fn record_heirs(&mut self, heirs: Range<InstId>, origin: &Inst) {
        if let Some(trail) = self.trail.as_mut().filter(|trail| !trail.is_brief) {
            trail.origins.push(Origin {
                heirs,
                of: origin.id(),
            });
        }
    }

    /// A new instruction that does the work of `origin`, and has its source location.
    pub fn derive(&mut self, origin: &Inst, op: Op, results: &[Var], args: &[Operand]) -> Inst {
        let inst = self.inst(op, results, args, origin.loc);
        self.record_origin(&inst, origin);
        inst
    }

    /// Records that `copy` has the operands of `original`, and runs in its place on some paths.
    #[inline]
    pub fn record_copy(&mut self, copy: &Inst, original: &Inst) {
        if self.trail.is_some() {
            self.record_origin(copy, original);
            for index in self.operand_indices(copy) {
                self.set_label(copy, index, self.label(original, index));
            }
        }
    }

    /// Records that `kept` now also runs in the place of `dropped`, which has the same operands.
    #[inline]
    pub fn record_merge(&mut self, kept: &Inst, dropped: &Inst) {
        if let Some(trail) = &mut self.trail {
            trail
                .merged
                .extend((kept.loc != dropped.loc).then_some(kept.id()));
            self.record_origin(kept, dropped);
            for index in self.operand_indices(kept) {
                if self.label(kept, index) != self.label(dropped, index) {
                    self.set_label(kept, index, None);
                }
            }
        }
    }

    /// Each result of the instruction, and then each argument.
    pub fn operand_indices(&self, inst: &Inst) -> impl Iterator<Item = OperandIndex> + use<> {
        let results = (0..self.results(inst).len()).map(OperandIndex::Result);
        results.chain((0..self.args(inst).len()).map(OperandIndex::Arg))
    }

    /// A result or an argument.
    pub fn operand(&self, inst: &Inst, index: OperandIndex) -> Operand {
        match index {
            OperandIndex::Result(index) => self.results(inst)[index].into(),
            OperandIndex::Arg(index) => self.args(inst)[index],
        }
    }

    /// The value that the operand holds, as code before `regalloc` would name it, if that is known.
    #[inline]
    pub fn label(&self, inst: &Inst, index: OperandIndex) -> Option<Operand> {
        let trail = self.trail()?;
        let labels = match index {
            OperandIndex::Result(_) => &trail.result_labels,
            OperandIndex::Arg(_) => &trail.arg_labels,
        };
        labels.get(&inst.position(index)).copied()
    }

    /// Records which value the operand holds, or that this is no longer known. A pass that changes
    /// an operand in place to one with another value must call it.
    #[inline]
    pub fn set_label(&mut self, inst: &Inst, index: OperandIndex, value: Option<Operand>) {
        if let Some(trail) = &mut self.trail {
            trail.set_label(inst, index, value);
        }
    }
}

impl Trail {
    fn set_label(&mut self, inst: &Inst, index: OperandIndex, value: Option<Operand>) {
        let labels = match index {
            OperandIndex::Result(_) => &mut self.result_labels,
            OperandIndex::Arg(_) => &mut self.arg_labels,
        };
        match value {
            Some(value) => labels.insert(inst.position(index), value),
            None => labels.remove(&inst.position(index)),
        };
    }
}
