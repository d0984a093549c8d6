//! Says how an answer was reached, by working it out again with a note of each step and of the
//! facts and earlier steps that it used.
//!
//! The audit has Z3 confirm the steps one by one. An explanation is only a hint: a wrong one leaves
//! a lemma unconfirmed.

use super::intervals::Intervals;
use super::{Memo, Prover};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use vouch_kernel::{Build, Effort, FactSet, Goal, Pointer, Survived, Term};

/// Something that a step used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    /// The newest fact of this set, which may have been supposed for the length of one argument.
    Fact(FactSet),
    /// The step at this position.
    Step(usize),
}

/// What a step concluded.
#[derive(Clone, Copy)]
pub enum Conclusion {
    /// The condition is true.
    Holds(Term),
    /// The two values or memories are equal.
    Equal(Term, Term),
    /// The load does not see the latest write to its memory.
    SkipsWrite(Term),
    /// The two memories of the goal, which compares them, agree on so many bytes from a pointer on.
    AgreeOn(Goal, Pointer, u64),
    /// The goal, which compares two memories.
    Agree(Goal),
    /// Nothing that one condition can say. What uses it uses its reasons.
    Unstated,
}

/// One conclusion on the way to a goal.
pub struct Step {
    /// What it says.
    pub conclusion: Conclusion,
    /// What it may rest on.
    pub reasons: Vec<Reason>,
}

/// How the rules reached a goal.
#[derive(Default)]
pub struct Explanation {
    /// Each after those that it uses. The goal may not need them all.
    pub steps: Vec<Step>,
    /// What the goal itself may rest on.
    pub reasons: Vec<Reason>,
    /// The positions of what it used of all that the old version survived.
    pub survived: Vec<usize>,
}

/// An entry of one of the prover's caches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cached {
    Range(Term),
    Simple(Term),
    Difference(Term),
    Equality([Term; 2]),
}

/// An explanation in the making. The reasons of the steps that are still open are in
/// [`Facts::used`](super::Facts::used), innermost last.
#[derive(Default)]
pub(super) struct Trace {
    steps: Vec<Step>,
    /// The step behind each entry of the caches, unless it needs none.
    behind: FxHashMap<Cached, usize>,
    /// The conditions that the answer may rest on the old version having survived.
    relied_on: Vec<Term>,
}

/// Where the reasons of an open step begin.
#[derive(Clone, Copy)]
pub(super) struct OpenStep(usize);

impl Prover<'_> {
    /// Gives the kernel an answer under these facts, and notes if that took the solver.
    pub(crate) fn answer<T>(&mut self, facts: FactSet, answer: impl FnOnce(&mut Self) -> T) -> T {
        let solved = self.solved;
        self.switch_to(facts);
        let result = answer(self);
        self.note_solved_since(solved, facts);
        result
    }

    pub(crate) fn note_solved_since(&mut self, solved: u32, facts: FactSet) {
        if self.solved > solved {
            self.solved_under.insert(facts);
        }
    }

    /// Proves the goal afresh. It asks the solver only where the proof did.
    pub fn explain(&mut self, facts: FactSet, survived: &[Survived], goal: Goal) -> Explanation {
        let may_ask = self.may_ask;
        if !self.solved_under.contains(&facts) {
            self.may_ask = false;
        }
        for effort in [Effort::Rules, Effort::SmallQueries, Effort::AllQueries] {
            self.switch_to(facts);
            self.memo = Memo {
                facts,
                ..Memo::default()
            };
            self.equalities = FxHashMap::default();
            self.contradictions = FxHashMap::default();
            self.allowance = self.work_done() + u64::from(self.options.budget);
            self.trace = Some(Trace::default());
            self.facts.used = Some(RefCell::default());
            if self.prove(survived, goal, effort) {
                break;
            }
        }
        self.may_ask = may_ask;
        let reasons = self.close_step(OpenStep(0));
        self.facts.used = None;
        let Trace {
            steps, relied_on, ..
        } = self.trace.take().unwrap_or_default();
        let is_used = |&position: &usize| relied_on.contains(&survived[position].condition);
        Explanation {
            steps,
            reasons,
            survived: (0..survived.len()).filter(is_used).collect(),
        }
    }

    pub(super) fn is_explaining(&self) -> bool {
        self.trace.is_some()
    }

    pub(super) fn open_step(&self) -> OpenStep {
        OpenStep(
            self.facts
                .used
                .as_ref()
                .map_or(0, |used| used.borrow().len()),
        )
    }

    /// Opens a step that uses the one just concluded.
    pub(super) fn reopen_step(&self) -> OpenStep {
        let step = self.open_step();
        if let Some(trace) = &self.trace {
            self.facts.note_reason(Reason::Step(trace.steps.len() - 1));
        }
        step
    }

    /// Takes the reasons that have gathered since the step was opened.
    pub(super) fn close_step(&mut self, OpenStep(start): OpenStep) -> Vec<Reason> {
        let Some(used) = &mut self.facts.used else {
            return Vec::new();
        };
        let mut reasons = used.get_mut().split_off(start);
        reasons.sort_unstable();
        reasons.dedup();
        reasons
    }

    /// Makes a step of those reasons, which takes their place.
    pub(super) fn conclude(
        &mut self,
        step: OpenStep,
        conclusion: Conclusion,
        entry: Option<Cached>,
    ) {
        let reasons = self.close_step(step);
        if let Some(trace) = &mut self.trace {
            let position = trace.steps.len();
            trace.steps.push(Step {
                conclusion,
                reasons,
            });
            trace.behind.extend(entry.map(|entry| (entry, position)));
            self.facts.note_reason(Reason::Step(position));
        }
    }

    /// Drops those reasons, since the entry needs none.
    pub(super) fn conclude_nothing(&mut self, step: OpenStep, entry: Cached) {
        if let Some(trace) = &mut self.trace {
            trace.behind.remove(&entry);
            self.close_step(step);
        }
    }

    /// Has `attempt` try the condition, and makes a step of it if it succeeds.
    pub(super) fn attempt_step(
        &mut self,
        condition: Term,
        attempt: impl FnOnce(&mut Self) -> bool,
    ) -> bool {
        let step = self.open_step();
        let holds = attempt(self);
        if holds {
            self.conclude(step, Conclusion::Holds(condition), None);
        } else {
            self.close_step(step);
        }
        holds
    }

    /// Notes that an entry of a cache has been used.
    pub(super) fn reuse(&self, entry: Cached) {
        if let Some(&position) = self
            .trace
            .as_ref()
            .and_then(|trace| trace.behind.get(&entry))
        {
            self.facts.note_reason(Reason::Step(position));
        }
    }

    /// Caches the values that a term may have, as the conclusion of the step.
    pub(super) fn conclude_range(&mut self, step: OpenStep, term: Term, values: &Intervals) {
        let entry = Cached::Range(term);
        let earlier = self.memo.ranges.insert(term, values.clone());
        if !self.is_explaining() {
            return;
        }
        if earlier.as_ref() == Some(values) {
            self.close_step(step);
            self.reuse(entry);
        } else if *values == self.possible_by_known_bits(term) {
            self.conclude_nothing(step, entry);
        } else {
            let membership = values.membership(&mut self.terms.as_written(), term);
            self.conclude(
                step,
                membership.map_or(Conclusion::Unstated, Conclusion::Holds),
                Some(entry),
            );
        }
    }

    /// Concludes that `wide` is the extension of `narrow`.
    pub(super) fn conclude_extension(
        &mut self,
        step: OpenStep,
        narrow: Term,
        is_signed: bool,
        wide: Term,
    ) {
        if self.is_explaining() {
            let width = self.terms.width(wide);
            let written = self.terms.as_written().extend(narrow, width, is_signed);
            self.conclude(step, Conclusion::Equal(written, wide), None);
        }
    }

    /// Notes that an answer may rest on this condition, which is a fact or was survived.
    pub(super) fn rely_on(&mut self, condition: Term) {
        if let Some(trace) = &mut self.trace {
            self.facts.note_use((condition, true));
            trace.relied_on.push(condition);
        }
    }

    /// Each entry was supposed for a while because of a condition. Notes the conditions of those
    /// that were used.
    pub(super) fn rely_on_those_behind(&mut self, supposed: &[(FactSet, Term)]) {
        let Some(trace) = &self.trace else {
            return;
        };
        let used: Vec<Reason> = trace
            .steps
            .iter()
            .flat_map(|step| &step.reasons)
            .copied()
            .collect();
        for &(entry, condition) in supposed {
            if used.contains(&Reason::Fact(entry)) {
                self.rely_on(condition);
            }
        }
    }
}
