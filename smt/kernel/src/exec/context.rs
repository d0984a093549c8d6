//! What the two versions share while they run.

use super::{Cutset, Exits, Supply, Value};
use crate::model::{Cell, Model};
use crate::reasoner::Reasoner;
use crate::term::{Build, Term};
use crate::{FactSet, Rules};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Block, Reg};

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

/// Something that a step has shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Obligation {
    /// What it is, in words.
    pub claim: String,
    /// The rule that settled it. None is needed where both versions have the very same term.
    pub rule: Option<&'static str>,
}

/// What a search for an input, or an account of a proof, needs to know of a run.
#[derive(Default)]
pub struct Trace {
    /// What the caller and each event gave, on any path.
    pub supplies: Vec<Supply>,
    /// All that the steps have shown, in order.
    pub obligations: Vec<Obligation>,
    /// The latest goal that failed, with the facts and the epoch there.
    pub failure: Option<(Term, FactSet, Term)>,
}

pub(crate) struct ProofContext<'a, R> {
    pub trace: Option<Trace>,
    pub reasoner: Reasoner<'a, R>,
    pub model: &'a Model<'a>,
    pub(super) old_cutset: &'a Cutset,
    entry_registers: Vec<Term>,
    /// What `VaStart` gives.
    pub(super) variadics: Value,
    words: Vec<Word>,
    /// The cell of each of those, in order.
    pub(super) word_cells: Vec<Cell>,
    cell_of_word: FxHashMap<Word, Cell>,
    /// Collected only in a function with a call that returns twice.
    pub stack_writes: FxHashSet<StackWrite>,
    /// Where the old version's step ended, until a look ahead has gone on from there.
    pub old_exits: Exits,
    /// The arbitrary contents of a cell at the n-th start of its slot's lifetime in this step.
    pub(super) arbitrary: FxHashMap<(Cell, u32), Term>,
}

impl<'a, R: Rules> ProofContext<'a, R> {
    pub fn new(model: &'a Model<'a>, old_cutset: &'a Cutset, rules: R) -> Self {
        let mut terms = Reasoner::new(rules, &model.objects, model.options.is_audited);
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
            reasoner: terms,
            model,
            old_cutset,
            entry_registers,
            variadics,
            words: Vec::new(),
            word_cells: Vec::new(),
            cell_of_word: FxHashMap::default(),
            stack_writes: FxHashSet::default(),
            old_exits: Exits::new(),
            arbitrary: FxHashMap::default(),
        }
    }

    /// The reasoner, as the maker of terms.
    pub fn terms(&mut self) -> &mut Reasoner<'a, R> {
        &mut self.reasoner
    }

    pub(super) fn trace_obligation(
        &mut self,
        claim: impl Fn() -> String,
        rule: Option<&'static str>,
    ) {
        if let Some(trace) = &mut self.trace {
            let claim = claim();
            trace.obligations.push(Obligation { claim, rule });
        }
    }

    /// Traces what the rules have just settled.
    pub(super) fn trace_answer(&mut self, claim: &str) {
        self.trace_obligation(|| claim.into(), Some(self.reasoner.rules().latest_rule()));
    }

    pub fn begin_step(&mut self) {
        self.arbitrary = FxHashMap::default();
        self.trace.iter_mut().for_each(|trace| trace.failure = None);
        self.pass_event();
    }

    /// Forgets what held only since the last event.
    pub fn pass_event(&mut self) {
        self.old_exits.clear();
        self.reasoner.pass_event();
    }

    pub fn entry_register(&self, reg: Reg) -> Term {
        self.entry_registers[reg.index()]
    }

    pub fn is_entry_register(&self, term: Term) -> bool {
        self.entry_registers.binary_search(&term).is_ok()
    }

    pub(super) fn word_cell(&mut self, word: Word) -> Cell {
        *self.cell_of_word.entry(word).or_insert_with(|| {
            let cell = Cell(self.model.first_word_cell.0 + self.words.len() as u32);
            self.words.push(word);
            self.word_cells.push(cell);
            cell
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
}
