//! What the two versions share while they run.

use super::addresses::Addresses;
use super::division::{Division, divisions};
use super::{Cutset, Exit, Supply, Value};
use crate::Options;
use crate::model::{Cell, Model, OLD, SlotModel};
use crate::prover::{Effort, FactSet, Prover};
use crate::term::{MEMORY, Objects, SlotObject, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Block, FloatEnvironment, Globals, Reg, Slot, Var};

/// Eight bytes of the stack that are no object of the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    /// At this offset from `sp` at entry.
    Frame(i64),
    /// At this offset from the present `sp`.
    Outgoing(i64),
}

/// A side, one of its cells on the stack, and an instruction that writes it.
pub type StackWrite = (usize, Cell, (Block, usize));

/// What a search for an input needs to know of a run.
#[derive(Default)]
pub struct Trace {
    pub supplies: Vec<Supply>,
    /// The latest goal that failed, with the facts and the epoch there.
    pub failure: Option<(Term, FactSet, Term)>,
}

pub struct ProofContext<'a> {
    pub trace: Option<Trace>,
    pub prover: Prover<'a>,
    pub model: &'a Model<'a>,
    pub(super) old_cutset: &'a Cutset,
    entry_registers: Vec<Term>,
    /// What `VaStart` gives.
    pub(super) variadics: Value,
    pub(super) words: Vec<Word>,
    word_cells: FxHashMap<Word, Cell>,
    /// Collected only in a function with a call that returns twice.
    pub stack_writes: FxHashSet<StackWrite>,
    /// What the old version has survived in this step on only some paths: a guard, and what holds under it.
    pub(super) survived: Vec<(Term, Term)>,
    /// Where the old version's step ended, until a look ahead has gone on from there.
    pub old_exits: Vec<Exit>,
    /// The arbitrary contents of a cell at the n-th start of its slot's lifetime in this step.
    pub(super) arbitrary: FxHashMap<(Cell, u32), Term>,
    /// For each memory, what a write of the old version made of it in this step.
    pub(super) old_writes: FxHashMap<Term, Term>,
    pub(super) old_addresses: Addresses,
    old_divisions: Option<FxHashMap<Var, Division>>,
    old_values: FxHashMap<Cell, Term>,
    /// Pairs that looked as if they should be equal, but were not.
    false_hints: FxHashSet<[Term; 2]>,
}

impl<'a> ProofContext<'a> {
    pub fn new(
        globals: &'a Globals,
        model: &'a Model<'a>,
        old_cutset: &'a Cutset,
        options: &'a Options,
    ) -> ProofContext<'a> {
        let describe = |(slot, slot_model): (Slot, &SlotModel)| {
            let versions = || {
                model
                    .functions
                    .iter()
                    .filter_map(|function| function.slots.get(slot))
            };
            let align = versions().next_back().map_or(1, |data| data.align);
            match *slot_model {
                SlotModel::Shared { size, is_marked } => SlotObject {
                    size,
                    align,
                    is_always_live: !is_marked,
                },
                SlotModel::Private(_) => {
                    let size = versions().map(|data| data.size).min().unwrap_or(0);
                    SlotObject {
                        size,
                        align,
                        is_always_live: false,
                    }
                }
            }
        };
        let objects = Objects {
            slots: (0..)
                .map(Slot::from_u32)
                .zip(&model.slots)
                .map(describe)
                .collect(),
            stores_tags: model.has_tags,
            null_is_valid: model.functions[OLD].codegen.null_is_valid,
            ..Objects::new(globals)
        };
        let mut terms = Terms::new(objects, 2 * model.functions[0].inst_count() + 128);
        terms.keeps_exceptions = model.float_environment() != FloatEnvironment::Ignored;
        let entry_registers: Vec<Term> = (0..Reg::COUNT).map(|_| terms.fresh(64)).collect();
        let bits = match &model.frame {
            Some(frame) => terms.offset(entry_registers[Reg::SP.index()], frame.variadics),
            None => terms.fresh(64),
        };
        let variadics = Value {
            bits,
            companion: model.has_tags.then(|| terms.any_object()),
        };
        ProofContext {
            trace: None,
            prover: Prover::new(terms, options),
            model,
            old_cutset,
            entry_registers,
            variadics,
            words: Vec::new(),
            word_cells: FxHashMap::default(),
            stack_writes: FxHashSet::default(),
            survived: Vec::new(),
            old_exits: Vec::new(),
            arbitrary: FxHashMap::default(),
            old_writes: FxHashMap::default(),
            old_addresses: Addresses::default(),
            old_divisions: None,
            old_values: FxHashMap::default(),
            false_hints: FxHashSet::default(),
        }
    }

    pub fn terms(&mut self) -> &mut Terms<'a> {
        &mut self.prover.terms
    }

    pub fn begin_step(&mut self) {
        reset(&mut self.arbitrary);
        self.pass_event();
    }

    /// Forgets what held only since the last event.
    pub fn pass_event(&mut self) {
        self.survived.clear();
        self.old_exits.clear();
        reset(&mut self.old_writes);
        reset(&mut self.old_values);
        if !self.old_addresses.is_empty() {
            self.old_addresses = Addresses::default();
        }
    }

    pub fn entry_register(&self, reg: Reg) -> Term {
        self.entry_registers[reg.index()]
    }

    pub fn is_entry_register(&self, term: Term) -> bool {
        self.entry_registers.binary_search(&term).is_ok()
    }

    pub(super) fn word_cell(&mut self, word: Word) -> Cell {
        *self.word_cells.entry(word).or_insert_with(|| {
            self.words.push(word);
            Cell(self.model.first_word_cell.0 + self.words.len() as u32 - 1)
        })
    }

    /// The cells of all the words met so far, in order.
    pub fn word_cells(&self) -> impl Iterator<Item = (Cell, Word)> {
        (self.model.first_word_cell.0..)
            .map(Cell)
            .zip(self.words.iter().copied())
    }

    pub(super) fn note_stack_write(&mut self, side: usize, cell: Cell, at: (Block, usize)) {
        if self.model.returns_twice {
            self.stack_writes.insert((side, cell, at));
        }
    }

    pub(super) fn note_old_value(&mut self, cell: Cell, term: Term) {
        if self.model.names_are_hints() {
            self.old_values.insert(cell, term);
        }
    }

    pub(super) fn old_divisions(&mut self) -> &FxHashMap<Var, Division> {
        self.old_divisions
            .get_or_insert_with(|| divisions(self.model.functions[OLD]))
    }

    pub(super) fn old_value(&self, cell: Cell) -> Option<Term> {
        self.old_values.get(&cell).copied()
    }

    /// The value of `new`, written in terms of `old` as far as they are proved to agree. Keeping the two versions' terms
    /// identical like this keeps every later query small. `for_extension` is spent on the bits above a narrower `old`.
    pub fn reconcile(&mut self, old: Term, new: Term, for_extension: Effort) -> Term {
        let width = self.terms().width(old);
        let full_width = self.terms().width(new);
        if old == new || width > full_width || (width == MEMORY) != (full_width == MEMORY) {
            return new;
        }
        if width == full_width {
            return if self.follow_hint(old, new, Effort::SmallQueries) {
                old
            } else {
                new
            };
        }
        let low = self.terms().truncate(new, width);
        if !self.follow_hint(old, low, Effort::SmallQueries) {
            return new;
        }
        let [signed, unsigned] =
            [true, false].map(|is_signed| self.terms().extend(old, full_width, is_signed));
        if new == signed || self.terms().significant_bits(new) <= width {
            return signed;
        }
        if self.terms().active_bits(new) <= width {
            return unsigned;
        }
        let high = self.terms().extract(new, width, full_width - width);
        if self.terms().value(high).is_some() {
            return self.terms().concat(high, old);
        }
        let is_open = for_extension > Effort::Rules;
        let proved = [signed, unsigned]
            .into_iter()
            .find(|&wide| is_open && self.follow_hint(wide, new, for_extension));
        proved.unwrap_or_else(|| {
            if low == old {
                new
            } else {
                self.terms().concat(high, old)
            }
        })
    }

    fn follow_hint(&mut self, old: Term, new: Term, effort: Effort) -> bool {
        let effort = if old != new && self.false_hints.contains(&[old, new]) {
            Effort::Rules
        } else {
            effort
        };
        let are_equal = self.prover.equal(old, new, effort);
        if !are_equal {
            self.false_hints.insert([old, new]);
        }
        are_equal
    }
}

/// Clearing a map takes time for all its capacity, so one that a long block has grown is replaced instead.
fn reset<K, V>(map: &mut FxHashMap<K, V>) {
    if map.capacity() > 256 {
        *map = FxHashMap::default()
    } else {
        map.clear()
    }
}
