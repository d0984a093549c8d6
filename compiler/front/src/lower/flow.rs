//! The warnings that need the flow of control: of a missing return, and of a variable that is read
//! where no path has given it a value. Each is of what is certain once that place is reached.

use super::Lowerer;
use super::slots::scalar_slots;
use crate::Span;
use crate::warning::Topic;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, EntityRef, Function, Op, Operand, SecondaryMap, Slot, Var};

pub type Warning = (Topic, Span, String);

/// What lowering notes for these warnings.
#[derive(Default)]
pub struct FlowNotes {
    /// The blocks with a call that another compiler may know not to return.
    pub possible_ends: Vec<Block>,
    /// Where the source reads a slot, by the variable that is loaded.
    pub reads: FxHashMap<Var, Span>,
    pub warnings: Vec<Warning>,
}

impl Lowerer<'_> {
    /// `last` is the block that the end of the body lies in.
    pub fn check_return(&mut self, last: Block, end: Span) {
        let ends = FxHashSet::from_iter(self.flow.possible_ends.iter().copied());
        let mut is_reached = SecondaryMap::<Block, bool>::new();
        let mut pending = vec![self.function.entry()];
        while let Some(block) = pending.pop() {
            if !ends.contains(&block) && !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.function.successors(block));
            }
        }
        if is_reached[last] {
            let message = "control reaches the end of a function that returns a value";
            self.flow
                .warnings
                .push((Topic::MissingReturn, end, message.into()));
        }
    }

    /// The function must have no unreachable block.
    pub fn check_initialisation(&mut self) {
        let is_scalar = scalar_slots(&self.function);
        let named = self.locals.iter().filter_map(|(&id, address)| {
            let local = &self.program.locals[id];
            match address.base {
                Operand::Slot(slot, _)
                    if is_scalar[slot]
                        && self.types.is_scalar(local.ty)
                        && local.register.is_none() =>
                {
                    Some((slot, local.name?))
                }
                _ => None,
            }
        });
        let names = FxHashMap::from_iter(named);
        let mut reported = BTreeSet::new();
        for (slot, read) in unassigned_reads(&self.function) {
            if let (Some(&name), Some(&span)) = (names.get(&slot), self.flow.reads.get(&read))
                && reported.insert(slot)
            {
                let message = format!(
                    "'{}' is used before it is given a value",
                    self.unit.names.text(name)
                );
                self.flow
                    .warnings
                    .push((Topic::Uninitialized, span, message));
            }
        }
    }
}

/// The loads that no store to their slot can reach, each by its slot and its result. It leaves out
/// `int x = x`, which is how a program asks for silence.
fn unassigned_reads(function: &Function) -> Vec<(Slot, Var)> {
    let cfg = Cfg::new(function);
    let slot_of = |inst| match function.args(inst) {
        [Operand::Slot(slot, _), ..] => Some(*slot),
        _ => None,
    };
    // A bit for each slot that may have been stored as the block starts.
    let nothing = vec![0u64; function.slots.len().div_ceil(64)];
    let mut stored = SecondaryMap::with_default(nothing);
    let mut reads = Vec::new();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        reads.clear();
        for &block in cfg.reverse_postorder() {
            let mut bits = stored[block].clone();
            let insts = &function.blocks[block].insts;
            for (inst, next) in insts.iter().zip(&insts[1..]) {
                let Some(slot) = slot_of(inst) else {
                    continue;
                };
                let (word, bit) = (&mut bits[slot.index() / 64], 1 << (slot.index() % 64));
                let is_stored_back = matches!(next.op, Op::Store(_)) && slot_of(next) == Some(slot);
                match inst.op {
                    Op::Store(_) => *word |= bit,
                    Op::Load(_) if *word & bit == 0 && !is_stored_back => {
                        reads.push((slot, function.results(inst)[0]))
                    }
                    _ => {}
                }
            }
            for &successor in cfg.successors(block) {
                for (known, new) in stored[successor].iter_mut().zip(&bits) {
                    has_changed |= new & !*known != 0;
                    *known |= new;
                }
            }
        }
    }
    reads
}
