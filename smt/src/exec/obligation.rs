//! Undefined behaviour: what the old version survives is a fact, and what the new one risks is a goal.
//!
//! The old version's step stops at its next event, so no fact comes from beyond an event that may never return.

use super::{Executor, Flow, Halt, ProofContext};
use crate::model::{Cell, OLD};
use crate::prover::{Effort, Tier, tile};
use crate::term::{Kind, Pointer, Term};

/// How many of the latest facts are searched for an access like the one in hand.
const FACTS_SEARCHED: usize = 512;

#[derive(Clone, Copy)]
struct Access {
    writes: bool,
    epoch: Term,
    pointer: Pointer,
    length: Term,
}

impl Executor<'_> {
    /// Execution is undefined unless `condition` holds.
    pub(super) fn require(&mut self, cx: &mut ProofContext, condition: Term, step: &str) -> Flow {
        if self.side != OLD || condition == Term::TRUE {
            return self.establish(cx, condition, step);
        }
        if !self.guard.is_empty() || self.is_looking_ahead {
            let guard = cx.terms().all(&self.guard);
            cx.survived.push((guard, condition));
        }
        cx.prover.assume(condition);
        if condition == Term::FALSE {
            Err(Halt::Impossible)
        } else {
            Ok(())
        }
    }

    /// Proves that `condition` holds on this path.
    pub fn establish(&mut self, cx: &mut ProofContext, condition: Term, step: &str) -> Flow {
        if cx.prover.decide(condition) != Some(true) {
            self.discharge(cx, step, |cx, effort| {
                cx.has_survived(condition, Effort::Rules) || cx.prover.holds(condition, effort)
            })?;
        }
        if condition == Term::FALSE {
            Err(Halt::Impossible)
        } else {
            Ok(())
        }
    }

    pub fn establish_equal(
        &mut self,
        cx: &mut ProofContext,
        a: Term,
        b: Term,
        step: impl Fn() -> String,
    ) -> Flow {
        if a == b {
            Ok(())
        } else {
            self.discharge(cx, &step(), |cx, effort| cx.prover.equal(a, b, effort))
        }
    }

    pub fn establish_same_memory(
        &mut self,
        cx: &mut ProofContext,
        [old, new]: [Term; 2],
        noun: &str,
    ) -> Flow {
        if old == new {
            return Ok(());
        }
        self.discharge(
            cx,
            &format!("memory is the same at the {noun}"),
            |cx, effort| cx.prover.may_stand_for(old, new, effort),
        )
    }

    /// Brings in more of what the old version survives, until `is_met` or until this path is shown to be impossible.
    pub(super) fn discharge(
        &mut self,
        cx: &mut ProofContext,
        step: &str,
        is_met: impl Fn(&mut ProofContext, Effort) -> bool,
    ) -> Flow {
        if is_met(cx, Effort::Rules) || (self.look_ahead(cx) && is_met(cx, Effort::Rules)) {
            return Ok(());
        }
        let facts = cx.prover.facts.current();
        cx.assume_survived();
        cx.prover.latest_goal = Term::FALSE;
        let outcome = if is_met(cx, Effort::AllQueries) {
            Ok(())
        } else {
            let cause = cx.prover.cause;
            let epoch = self.cell(cx, Cell::EPOCH, 64);
            if let Some(trace) = &mut cx.trace {
                trace.failure = Some((cx.prover.latest_goal, cx.prover.facts.current(), epoch));
            }
            let is_impossible = cx.prover.refutes_path(&self.guard);
            Err(if is_impossible {
                Halt::Impossible
            } else {
                Halt::Failed(self.failure(cause, step))
            })
        };
        cx.prover.facts.switch_to(facts);
        outcome
    }

    /// Runs the old version on from the end of its step, once, to learn what it is bound to survive before its next event.
    fn look_ahead(&mut self, cx: &mut ProofContext) -> bool {
        let exits = std::mem::take(&mut cx.old_exits);
        let facts = cx.prover.facts.current();
        let known = cx.survived.len();
        let mut scout = Executor::new(OLD, cx.model.functions[OLD], cx.old_cutset);
        scout.is_looking_ahead = true;
        exits.into_iter().for_each(|exit| scout.run_ahead(cx, exit));
        cx.prover.facts.switch_to(facts);
        cx.survived.len() > known
    }

    pub(super) fn require_access(
        &mut self,
        cx: &mut ProofContext,
        writes: bool,
        pointer: Pointer,
        length: Term,
    ) -> Flow {
        let terms = cx.terms();
        let bytes = terms.value(length);
        let object = bytes.and_then(|bytes| terms.containing_object(pointer.address, bytes));
        let is_plainly_readable = object.is_some_and(|(object, _)| {
            terms.objects.is_always_live(object) && terms.tag(object) == pointer.tag
        });
        if bytes == Some(0) || (!writes && is_plainly_readable) {
            return Ok(());
        }
        let epoch = self.cell(cx, Cell::EPOCH, 64);
        let accessible = cx.terms().accessible(writes, epoch, pointer, length);
        if self.side == OLD || cx.prover.facts.says(accessible, true) {
            return self.require(cx, accessible, "");
        }
        let step = match writes {
            true => "the old version also writes where the new one does",
            false => "the new version reads only a live object, or what the old one accesses",
        };
        let access = Access {
            writes,
            epoch,
            pointer,
            length,
        };
        self.discharge(cx, step, |cx, effort| {
            cx.has_survived(accessible, effort) || cx.is_covered(access, effort)
        })
    }
}

impl ProofContext<'_> {
    /// Whether the old version survived this very condition, under guards of which one must hold.
    pub(super) fn has_survived(&mut self, condition: Term, effort: Effort) -> bool {
        let guards: Vec<Term> = self
            .survived
            .iter()
            .filter(|pair| pair.1 == condition)
            .map(|pair| pair.0)
            .collect();
        guards
            .iter()
            .any(|&guard| self.prover.decide(guard) == Some(true))
            || {
                let some_guard = self.terms().any(&guards);
                let is_worth_asking = effort > Effort::Rules && !guards.is_empty();
                self.prover.decide(some_guard) == Some(true)
                    || (is_worth_asking && self.prover.holds(some_guard, effort))
            }
    }

    pub fn assume_survived(&mut self) {
        for &(guard, condition) in &self.survived {
            if self.prover.terms.kind(condition).is_precedent() {
                continue;
            }
            let implication = self.prover.terms.implies(guard, condition);
            self.prover.assume(implication);
        }
    }

    /// The old version's accesses in the same epoch that would permit this one, each with its guard.
    fn accesses_like(&self, wanted: Access) -> Vec<(Term, Access)> {
        let terms = &self.prover.terms;
        let certain = self
            .prover
            .facts
            .iter()
            .take(FACTS_SEARCHED)
            .filter(|fact| fact.1)
            .map(|fact| (Term::TRUE, fact.0));
        let as_access = |(guard, fact): (Term, Term)| {
            let Kind::Accessible { writes } = terms.kind(fact) else {
                return None;
            };
            let [epoch, pointer, length] = terms.matches(fact, terms.kind(fact))?;
            let permits = epoch == wanted.epoch && (writes || !wanted.writes);
            permits.then(|| {
                (
                    guard,
                    Access {
                        writes,
                        epoch,
                        pointer: terms.pointer(pointer),
                        length,
                    },
                )
            })
        };
        certain
            .chain(self.survived.iter().copied())
            .filter_map(as_access)
            .collect()
    }

    fn is_covered(&mut self, wanted: Access, effort: Effort) -> bool {
        let made = self.accesses_like(wanted);
        self.is_tiled(wanted, &made)
            || self.reads_live_object(wanted, effort)
            || (effort > Effort::Rules && self.lies_within_one(wanted, &made))
            || (effort > Effort::Rules
                && self.prover.tier == Tier::Thorough
                && self.each_byte_is_made(wanted, &made))
    }

    /// For accesses that adjoin only because of what the facts say.
    fn each_byte_is_made(&mut self, wanted: Access, made: &[(Term, Access)]) -> bool {
        const MOST_BYTES: u64 = 16;
        let Some(length @ 2..=MOST_BYTES) = self.terms().value(wanted.length) else {
            return false;
        };
        (0..length as i64).all(|offset| {
            let pointer = self.terms().advance(wanted.pointer, offset);
            let length = self.terms().constant(64, 1);
            self.lies_within_one(
                Access {
                    pointer,
                    length,
                    ..wanted
                },
                made,
            )
        })
    }

    fn reads_live_object(&mut self, wanted: Access, effort: Effort) -> bool {
        let terms = self.terms();
        let object = terms
            .object_of_tag(wanted.pointer.tag)
            .filter(|&object| !wanted.writes && terms.objects.is_always_live(object));
        object.is_some_and(|object| {
            let terms = self.terms();
            let base = terms.base(object);
            let size = terms.constant(64, terms.objects.size(object));
            let is_inside =
                terms.lies_within((wanted.pointer.address, wanted.length), (base, size));
            self.prover
                .holds(is_inside, effort.min(Effort::SmallQueries))
        })
    }

    /// Whether accesses at constant distances cover every byte.
    fn is_tiled(&mut self, wanted: Access, made: &[(Term, Access)]) -> bool {
        let Some(length) = self.terms().value(wanted.length) else {
            return false;
        };
        let mut spans = Vec::new();
        for &(guard, access) in made {
            let terms = &self.prover.terms;
            let span = terms
                .distance(access.pointer.address, wanted.pointer.address)
                .zip(terms.value(access.length));
            if let Some(span) = span
                && (!self.model.has_tags || access.pointer.tag == wanted.pointer.tag)
                && self.prover.decide(guard) == Some(true)
            {
                spans.push(span);
            }
        }
        tile(spans, length)
    }

    fn lies_within_one(&mut self, wanted: Access, made: &[(Term, Access)]) -> bool {
        const MOST_ALTERNATIVES: usize = 24;
        let mut alternatives = Vec::new();
        for &(guard, access) in made {
            let has_tags = self.model.has_tags;
            let terms = self.terms();
            let same_tag = if has_tags {
                terms.eq(access.pointer.tag, wanted.pointer.tag)
            } else {
                Term::TRUE
            };
            let is_inside = terms.lies_within(
                (wanted.pointer.address, wanted.length),
                (access.pointer.address, access.length),
            );
            let within = terms.all(&[guard, same_tag, is_inside]);
            if within != Term::FALSE && self.prover.holds(within, Effort::SmallQueries) {
                return true;
            }
            alternatives.extend(Some(within).filter(|&within| within != Term::FALSE));
            if alternatives.len() == MOST_ALTERNATIVES {
                break;
            }
        }
        let within_some = self.terms().any(&alternatives);
        self.prover.holds(within_some, Effort::AllQueries)
    }
}
