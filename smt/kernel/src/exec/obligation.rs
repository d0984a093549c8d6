//! Undefined behaviour: what the old version survives is a fact, and what the new one risks is a goal.
//!
//! The old version's step stops at its next event, so no fact comes from beyond an event that may never return.

use super::{EventKind, Executor, Flow, Halt, ProofContext};
use crate::model::{Cell, OLD};
use crate::rules::{Effort, Goal, Rules, Survived};
use crate::term::{Build, Pointer, Term};

impl Executor<'_> {
    /// Execution is undefined unless `condition` holds.
    pub(super) fn require(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        condition: Term,
        step: &str,
    ) -> Flow {
        if self.side != OLD || condition == Term::TRUE {
            return self.establish(cx, condition, step);
        }
        if !self.guard.is_empty() || self.is_looking_ahead {
            let guard = cx.terms().all(&self.guard);
            cx.reasoner.survive(Survived { guard, condition });
        }
        cx.reasoner.assume(condition);
        if condition == Term::FALSE {
            Err(Halt::Impossible)
        } else {
            Ok(())
        }
    }

    /// Proves that `condition` holds on this path.
    pub fn establish(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        condition: Term,
        step: &str,
    ) -> Flow {
        if cx.reasoner.decide(condition) != Some(true) {
            self.discharge(cx, Goal::Holds(condition), step)?;
        } else if condition != Term::TRUE {
            cx.trace_answer(step);
        }
        if condition == Term::FALSE {
            Err(Halt::Impossible)
        } else {
            Ok(())
        }
    }

    pub fn establish_equal(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        a: Term,
        b: Term,
        step: impl Fn() -> String,
    ) -> Flow {
        if a == b {
            cx.trace_obligation(step, None);
            Ok(())
        } else {
            self.discharge(cx, Goal::Equal(a, b), &step())
        }
    }

    pub fn establish_same_memory(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        [old, new]: [Term; 2],
        event: &EventKind,
    ) -> Flow {
        let step = || format!("memory is the same at the {}", event.noun());
        if old == new {
            cx.trace_obligation(step, None);
            return Ok(());
        }
        let goal = Goal::StandsFor {
            old,
            new,
            ignores_slots: *event == EventKind::Return,
        };
        self.discharge(cx, goal, &step())
    }

    /// Brings in more of what the old version survives, until the goal is proved or this path is shown to be impossible.
    pub(super) fn discharge(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        goal: Goal,
        step: &str,
    ) -> Flow {
        if cx.reasoner.prove(goal, Effort::Rules)
            || (self.look_ahead(cx) && cx.reasoner.prove(goal, Effort::Rules))
        {
            cx.trace_answer(step);
            return Ok(());
        }
        let facts = cx.reasoner.facts;
        cx.reasoner.assume_survived();
        let outcome = if cx.reasoner.prove(goal, Effort::AllQueries) {
            cx.trace_answer(step);
            Ok(())
        } else {
            Err(self.give_up(cx, step))
        };
        cx.reasoner.facts = facts;
        outcome
    }

    fn give_up(&mut self, cx: &mut ProofContext<impl Rules>, step: &str) -> Halt {
        let (cause, unproved) = cx.reasoner.rules().latest_failure();
        let epoch = self.cell(cx, Cell::EPOCH, 64);
        if let Some(trace) = &mut cx.trace {
            trace.failure = Some((unproved, cx.reasoner.facts, epoch));
        }
        let guard = cx.terms().all(&self.guard);
        if cx
            .reasoner
            .prove(Goal::PathIsDead(guard), Effort::AllQueries)
        {
            Halt::Impossible
        } else {
            Halt::Failed(self.failure(cause, step))
        }
    }

    /// Runs the old version on from the end of its step, once, to learn what it is bound to survive before its next event.
    fn look_ahead(&mut self, cx: &mut ProofContext<impl Rules>) -> bool {
        let exits = std::mem::take(&mut cx.old_exits);
        let facts = cx.reasoner.facts;
        let known = cx.reasoner.survived().len();
        let mut scout = Executor::new(OLD, cx.model.functions[OLD], cx.old_cutset);
        scout.is_looking_ahead = true;
        scout.run_ahead(cx, exits);
        cx.reasoner.facts = facts;
        cx.reasoner.survived().len() > known
    }

    pub(super) fn require_access(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        writes: bool,
        pointer: Pointer,
        length: Term,
    ) -> Flow {
        let terms = cx.terms();
        let bytes = terms.value(length);
        let object = bytes.and_then(|bytes| terms.containing_object(pointer.address, bytes));
        let is_plainly_readable = object.is_some_and(|(object, _)| {
            terms.objects().is_always_live(object) && terms.tag(object) == pointer.tag
        });
        if bytes == Some(0) || (!writes && is_plainly_readable) {
            return Ok(());
        }
        let epoch = self.cell(cx, Cell::EPOCH, 64);
        let accessible = cx.terms().accessible(writes, epoch, pointer, length);
        if self.side == OLD {
            return self.require(cx, accessible, "");
        }
        let step = match writes {
            true => "the old version also writes where the new one does",
            false => "the new version reads only a live object, or what the old one accesses",
        };
        if cx.reasoner.is_fact(accessible) {
            cx.trace_answer(step);
            return Ok(());
        }
        self.discharge(cx, Goal::Holds(accessible), step)
    }
}
