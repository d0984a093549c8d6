//! The record of an induction: which invariants have been stepped, and which edges closed. The crate's root has the argument.

mod invariant;
mod step;
mod termination;

pub use invariant::{Assertion, Conjunct, Location, OwnSymbol, Proposal, State, Violation};
pub use step::Advice;

use crate::exec::{Cutset, Point, Trace, Twins, Value, Word};
use crate::model::{Cell, Model, NEW, OLD};
use crate::reasoner::Lemma;
use crate::refinement::serial_number;
use crate::rules::{Effort, Goal, Role, Rules};
use crate::term::{Build, Object, Term};
use crate::{Audit, Cause, Failure};
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;
use step::{Arrival, Arrivals, Stepper};
use vouch_ir::{EntityRef, Operand, Reg, Slot};

/// Names an edge or an invariant of one proof.
#[derive(Clone, Copy)]
struct Id {
    proof: u64,
    index: usize,
}

/// One way for a step to end. Only the kernel makes one.
pub struct Edge {
    id: Id,
    arrival: Arrival,
}

impl Edge {
    /// Where the versions stand.
    pub fn points(&self) -> [Point; 2] {
        self.arrival.points
    }

    /// What they hold there.
    pub fn state(&self) -> &State {
        &self.arrival.state
    }

    /// The same, to keep.
    pub fn into_state(self) -> State {
        self.arrival.state
    }

    /// Whether neither version had another way to go.
    pub fn is_forced(&self) -> bool {
        self.arrival.is_forced
    }

    /// Forgets the cells of one version that are not wanted.
    pub fn retain(&mut self, side: usize, is_wanted: impl Fn(Cell, Term) -> bool) {
        let cells = &mut self.arrival.state.cells[side];
        if !cells.iter().all(|&(cell, term)| is_wanted(cell, term)) {
            *cells = cells
                .iter()
                .copied()
                .filter(|&(cell, term)| is_wanted(cell, term))
                .collect();
        }
    }
}

/// All the ways for one step to end.
pub type Edges = SmallVec<[Edge; 2]>;

/// An assertion that the kernel has accepted as well-formed.
pub struct Invariant {
    id: Id,
    assertion: Assertion,
}

impl Invariant {
    /// What it says.
    pub fn assertion(&self) -> &Assertion {
        &self.assertion
    }
}

#[derive(Clone, Copy)]
enum Closure {
    Open,
    /// Into this invariant.
    Instance(usize),
    Impossible,
}

struct EdgeRecord {
    moved: [bool; 2],
    /// Those behind the terms that were restated after its step.
    lemmas: Vec<Lemma>,
    closure: Closure,
    closing_lemmas: Vec<Lemma>,
}

struct StepRecord {
    edges: Range<usize>,
    /// How many writes to the stack were known when it began.
    stack_writes: usize,
    lemmas: Vec<Lemma>,
}

struct InvariantRecord {
    points: [Point; 2],
    step: Option<StepRecord>,
}

/// A proof of one refinement, while a search builds it.
pub struct Proof<'a, R> {
    serial: u64,
    stepper: Stepper<'a, R>,
    /// No symbol this old may be an invariant's own: they include the constants of the whole proof.
    newest_fixed: Term,
    /// The first leads into the function.
    edges: Vec<EdgeRecord>,
    invariants: Vec<InvariantRecord>,
    /// What an audit has found against it.
    objection: Option<Failure>,
}

impl<'a, R: Rules> Proof<'a, R> {
    /// A proof with nothing done yet, and the edge into the function.
    pub fn new(
        model: &'a Model<'a>,
        cutsets: [&'a Cutset; 2],
        rules: R,
        trace: Option<Trace>,
    ) -> Result<(Self, Edge), Failure> {
        let mut stepper = Stepper::new(model, cutsets, rules);
        stepper.cx.trace = trace;
        let arrival = stepper.enter()?;
        let newest_fixed = stepper.cx.terms().fresh(1);
        let mut proof = Proof {
            serial: serial_number(),
            stepper,
            newest_fixed,
            edges: Vec::new(),
            invariants: Vec::new(),
            objection: None,
        };
        let entry = proof.add_edge(arrival);
        proof.edges[0].lemmas = proof.stepper.cx.reasoner.take_lemmas();
        Ok((proof, entry))
    }

    fn add_edge(&mut self, arrival: Arrival) -> Edge {
        let id = Id {
            proof: self.serial,
            index: self.edges.len(),
        };
        self.edges.push(EdgeRecord {
            moved: arrival.moved,
            lemmas: Vec::new(),
            closure: Closure::Open,
            closing_lemmas: Vec::new(),
        });
        Edge { id, arrival }
    }

    /// Starts work on an edge or an invariant. Any lemmas that are lying about came from the search's own questions.
    fn begin(&mut self, id: Id) -> usize {
        assert_eq!(id.proof, self.serial, "it belongs to another proof");
        self.stepper.cx.reasoner.take_lemmas();
        self.stepper.cx.pass_event();
        id.index
    }

    fn keep_lemmas_of_edge(&mut self, index: usize) {
        self.edges[index]
            .lemmas
            .extend(self.stepper.cx.reasoner.take_lemmas());
    }

    /// Adds to an edge that no slot wraps round the address space, which is true everywhere.
    pub fn assume_slots_do_not_wrap(&mut self, edge: &mut Edge) {
        let index = self.begin(edge.id);
        let terms = self.stepper.cx.terms();
        terms.facts = edge.state().facts;
        for slot in (0..terms.objects().slots.len()).map(Slot::new) {
            let fact = terms.does_not_wrap(Object::Slot(slot));
            terms.assume(fact);
        }
        edge.arrival.state.facts = terms.facts;
        self.keep_lemmas_of_edge(index);
    }

    /// Has the rules restate what some cells of an edge hold. Each is given by its position in its version's list.
    pub fn restate<'r>(
        &mut self,
        edge: &mut Edge,
        side: usize,
        cells: impl IntoIterator<Item = (usize, Role<'r>)>,
    ) {
        let index = self.begin(edge.id);
        let terms = self.stepper.cx.terms();
        terms.facts = edge.state().facts;
        for (position, role) in cells {
            let (_, term) = &mut Rc::make_mut(&mut edge.arrival.state.cells[side])[position];
            *term = terms.restate(*term, role);
        }
        self.keep_lemmas_of_edge(index);
    }

    /// Accepts an assertion as an invariant at these points, unless its own symbols are not fresh.
    pub fn declare(
        &mut self,
        points: [Point; 2],
        assertion: Assertion,
    ) -> Result<Invariant, Failure> {
        let terms = &self.stepper.cx.reasoner;
        let newest_fixed = self
            .newest_fixed
            .max(terms.rules().tree().youngest(assertion.state.facts));
        if !assertion.is_well_formed(terms, newest_fixed) {
            return Err(Failure::new(Cause::Mismatch, "an invariant is well-formed"));
        }
        let id = Id {
            proof: self.serial,
            index: self.invariants.len(),
        };
        self.invariants.push(InvariantRecord { points, step: None });
        Ok(Invariant { id, assertion })
    }

    /// Checks that the edge is an instance of the invariant.
    ///
    /// Until the invariant has been stepped nothing rests on its conjuncts, so those that fail are dropped instead. That is
    /// the loop of Houdini (Flanagan and Leino, "Houdini, an annotation assistant for ESC/Java", 2001).
    pub fn close(&mut self, edge: &Edge, invariant: &mut Invariant) -> Result<(), Violation> {
        let target = self.begin(invariant.id);
        let index = self.begin(edge.id);
        assert_eq!(
            edge.points(),
            self.invariants[target].points,
            "the edge leads somewhere else"
        );
        let violation = invariant
            .assertion
            .violation(self.stepper.cx.terms(), edge.state());
        let is_frozen = self.invariants[target].step.is_some();
        if !violation.cells.is_empty()
            || violation.lacks_facts
            || (is_frozen && !violation.conjuncts.is_empty())
        {
            return Err(violation);
        }
        for position in violation.conjuncts {
            invariant.assertion.conjuncts[position].is_dropped = true;
        }
        self.set_closure(index, Closure::Instance(target));
        Ok(())
    }

    /// Closes the edge if its facts contradict each other, so that it cannot be taken.
    pub fn refute(&mut self, edge: &Edge, effort: Effort) -> bool {
        let index = self.begin(edge.id);
        self.stepper.cx.reasoner.facts = edge.state().facts;
        let is_impossible = self.stepper.cx.reasoner.prove(Goal::Contradiction, effort);
        if is_impossible {
            self.set_closure(index, Closure::Impossible);
        }
        is_impossible
    }

    fn set_closure(&mut self, edge: usize, closure: Closure) {
        self.edges[edge].closure = closure;
        self.edges[edge].closing_lemmas = self.stepper.cx.reasoner.take_lemmas();
    }

    /// The state that a step from the invariant starts in, which has its conjuncts worked in.
    pub fn start_of(&mut self, invariant: &Invariant) -> State {
        let index = self.begin(invariant.id);
        self.stepper.cx.reasoner.origin = (self.invariants[index].points[OLD].block(), usize::MAX);
        invariant.assertion.strengthened(self.stepper.cx.terms())
    }

    /// Runs both versions from the invariant, and gives every way in which they can go on.
    pub fn step(&mut self, invariant: &Invariant, advice: &Advice) -> Result<Edges, Failure> {
        self.record_step(invariant, |stepper, points, start| {
            stepper.step(points, start, advice)
        })
    }

    /// As [`Proof::step`], from the head of one of the twins. Neither version is run.
    pub fn skip(&mut self, invariant: &Invariant, twins: &Twins) -> Result<Edges, Failure> {
        self.record_step(invariant, |stepper, points, start| {
            stepper.skip(points, start, twins)
        })
    }

    fn record_step(
        &mut self,
        invariant: &Invariant,
        step: impl FnOnce(&mut Stepper<'a, R>, [Point; 2], &State) -> Result<Arrivals, Failure>,
    ) -> Result<Edges, Failure> {
        let index = self.begin(invariant.id);
        let stack_writes = self.stack_writes();
        let strengthened =
            (!invariant.assertion.conjuncts.is_empty()).then(|| self.start_of(invariant));
        let start = strengthened.as_ref().unwrap_or(&invariant.assertion.state);
        let arrivals = step(&mut self.stepper, self.invariants[index].points, start)?;
        let edges = self.edges.len()..self.edges.len() + arrivals.len();
        let lemmas = self.stepper.cx.reasoner.take_lemmas();
        self.invariants[index].step = Some(StepRecord {
            edges,
            stack_writes,
            lemmas,
        });
        Ok(arrivals
            .into_iter()
            .map(|arrival| self.add_edge(arrival))
            .collect())
    }

    /// How many writes to the stack the steps so far have seen, in a function with a call that returns twice. Such a call
    /// must know of all of them, so a step counts only if no more were found during or after it.
    pub fn stack_writes(&self) -> usize {
        self.stepper.cx.stack_writes.len()
    }

    /// Checks that the induction is complete. What remains is the audit of its lemmas.
    pub fn finish(&mut self) -> Result<Audit<'_, 'a, R>, Failure> {
        let incomplete = || Failure::new(Cause::Mismatch, "every path stays within the invariants");
        let mut lemmas: Vec<&[Lemma]> = Vec::new();
        let mut is_reached = vec![false; self.invariants.len()];
        // For each version, the steps from one invariant to another in which it stands still.
        let mut waits = [Vec::new(), Vec::new()];
        let mut pending: Vec<(Option<usize>, usize)> = vec![(None, 0)];
        while let Some((source, edge)) = pending.pop() {
            let edge = &self.edges[edge];
            lemmas.extend([&edge.lemmas[..], &edge.closing_lemmas]);
            let target = match edge.closure {
                Closure::Open => return Err(incomplete()),
                Closure::Impossible => continue,
                Closure::Instance(target) => target,
            };
            for side in [OLD, NEW].into_iter().filter(|&side| !edge.moved[side]) {
                waits[side].extend(source.map(|source| (source, target)));
            }
            if !std::mem::replace(&mut is_reached[target], true) {
                let step = self.invariants[target].step.as_ref();
                let step = step
                    .filter(|step| step.stack_writes == self.stack_writes())
                    .ok_or_else(incomplete)?;
                lemmas.push(&step.lemmas);
                pending.extend(step.edges.clone().rev().map(|edge| (Some(target), edge)));
            }
        }
        if let Some(on_cycle) = waits
            .iter()
            .find_map(|waits| termination::find_cycle(self.invariants.len(), waits))
        {
            let blocks = Some(self.invariants[on_cycle].points.map(Point::block).into());
            return Err(Failure {
                blocks,
                ..Failure::new(Cause::Mismatch, "one version ends whenever the other does")
            });
        }
        let cx = &mut self.stepper.cx;
        Ok(Audit::new(
            cx.model,
            &mut cx.reasoner,
            lemmas.into_iter().flatten().copied(),
            &mut self.objection,
        ))
    }
}

/// What the search may look at, in order to make its choices.
impl<'a, R: Rules> Proof<'a, R> {
    /// The two versions and their cells.
    pub fn model(&self) -> &'a Model<'a> {
        self.stepper.cx.model
    }

    /// The rules that the proof uses.
    pub fn rules(&self) -> &R {
        self.stepper.cx.reasoner.rules()
    }

    /// The same, to ask. Nothing that the search learns this way counts until the kernel has asked for itself.
    pub fn rules_mut(&mut self) -> &mut R {
        self.stepper.cx.reasoner.rules_mut()
    }

    /// The value of an operand that is not a variable.
    pub fn constant_operand(&mut self, operand: Operand) -> Value {
        self.stepper.cx.constant_operand(operand)
    }

    /// What a register held when the function was entered.
    pub fn entry_register(&self, reg: Reg) -> Term {
        self.stepper.cx.entry_register(reg)
    }

    /// Whether the term is one of those.
    pub fn is_entry_register(&self, term: Term) -> bool {
        self.stepper.cx.is_entry_register(term)
    }

    /// The cells of all the stack words met so far, in order.
    pub fn word_cells(&self) -> impl Iterator<Item = (Cell, Word)> {
        self.stepper.cx.word_cells()
    }

    /// The trace, if the proof was given one.
    pub fn trace(&self) -> Option<&Trace> {
        self.stepper.cx.trace.as_ref()
    }
}
