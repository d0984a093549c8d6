//! The validator's fast reasoning: normal forms, ranges, comparisons of memories, division sequences and decision diagrams.
//!
//! These rules settle nearly every step of a proof with no solver, which is why proofs are quick. The kernel notes each of
//! their answers as a lemma, and an audit has Z3 check it. A proof that is not audited trusts them.
//!
//! | Module | Answers |
//! |---|---|
//! | `builder` | What a term can be rewritten to, in any context |
//! | `prover` | What follows from the facts on a path |
//! | `restate` | Which of the old version's terms the new version has computed again |

#![deny(missing_docs)]

mod builder;
mod prover;
mod restate;

pub use builder::{Builder, Rewrite};
pub use prover::{
    Conclusion, Explanation, Facts, Lowering, Prover, Reason, Step, Tier, has_obvious_model,
    has_plain_model,
};

use restate::{Hints, Observations};
use rustc_hash::FxHashMap;
use vouch_kernel::{
    Build, Cause, Effort, FactSet, FactTree, Goal, Kind, Model, OLD, Role, Rules, Survived, Term,
    Terms,
};

/// The rules, as one proof uses them.
pub struct RuleSet<'a> {
    /// It holds the terms and the facts.
    pub prover: Prover<'a>,
    model: &'a Model<'a>,
    old: Observations,
    hints: Hints,
}

impl<'a> RuleSet<'a> {
    /// Rules that know nothing yet, and try this hard.
    pub fn new(model: &'a Model<'a>, tier: Tier) -> RuleSet<'a> {
        let terms = Builder::new(&model.objects, 2 * model.functions[OLD].inst_count() + 128);
        let mut prover = Prover::new(terms, model.options);
        prover.tier = tier;
        RuleSet {
            prover,
            model,
            old: Observations::default(),
            hints: Hints::default(),
        }
    }
}

impl Prover<'_> {
    /// Whether the goal follows from the current facts, and from what the old version survived.
    pub fn prove(&mut self, survived: &[Survived], goal: Goal, effort: Effort) -> bool {
        self.latest_goal = Term::FALSE;
        if let (Goal::Equal(a, b), Effort::Least, true) = (goal, effort, self.is_quick()) {
            return self.plainly_equal(a, b);
        }
        let effort = effort.max(Effort::Rules);
        match goal {
            Goal::Holds(condition) => self.is_defined(survived, condition, effort),
            Goal::Fails(condition) => {
                let opposite = self.terms.not(condition);
                self.holds(opposite, effort)
            }
            Goal::Implies(premise, conclusion) => self.implies(premise, conclusion, effort),
            Goal::Equal(a, b) => self.equal(a, b, effort),
            Goal::StandsFor {
                old,
                new,
                ignores_slots,
            } => {
                let visible = |memory: Term| {
                    if ignores_slots {
                        self.terms.without_slots(memory, &mut FxHashMap::default())
                    } else {
                        memory
                    }
                };
                let [old, new] = [old, new].map(visible);
                let follows = self.may_stand_for(old, new, effort);
                self.by("memories", follows)
            }
            Goal::PathIsDead(guard) => self.refutes_path(guard),
            Goal::Contradiction => self.is_contradictory(self.facts.current(), effort),
        }
    }

    fn is_defined(&mut self, survived: &[Survived], condition: Term, effort: Effort) -> bool {
        let kind = self.terms.kind(condition);
        if matches!(kind, Kind::Accessible { .. }) {
            let follows = self.has_survived(survived, condition, effort)
                || self.is_covered(survived, condition, effort);
            return self.by("permissions", follows);
        }
        if kind.is_precedent() {
            let follows = self.has_survived(survived, condition, effort)
                || self.has_precedent(survived, condition, effort);
            return self.by("precedents", follows);
        }
        self.has_survived(survived, condition, Effort::Rules) || self.holds(condition, effort)
    }
}

impl Rules for RuleSet<'_> {
    fn terms(&self) -> &Terms {
        &self.prover.terms
    }

    fn terms_mut(&mut self) -> &mut Terms {
        &mut self.prover.terms
    }

    fn tree(&self) -> &FactTree {
        &self.prover.facts.tree
    }

    fn tree_mut(&mut self) -> &mut FactTree {
        &mut self.prover.facts.tree
    }

    fn rewrite(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        self.prover.terms.apply(kind, width, args)
    }

    fn has_fact(&mut self, facts: FactSet, condition: Term, holds: bool) -> bool {
        self.prover.switch_to(facts);
        self.prover.rule = "facts";
        self.prover.facts.says(condition, holds)
    }

    fn decide(&mut self, facts: FactSet, condition: Term) -> Option<bool> {
        self.prover.switch_to(facts);
        self.prover.decide(condition)
    }

    fn prove(&mut self, facts: FactSet, survived: &[Survived], goal: Goal, effort: Effort) -> bool {
        let is_obligation = effort == Effort::AllQueries && !matches!(goal, Goal::Implies(..));
        self.prover.answer(facts, |prover| {
            match prover.is_provisional && is_obligation {
                true => prover.without_z3(|prover| prover.prove(survived, goal, effort)),
                false => prover.prove(survived, goal, effort),
            }
        })
    }

    fn sift(&mut self, facts: FactSet, conditions: &[Term]) -> Vec<bool> {
        let verdicts = self.prover.answer(facts, |prover| prover.sift(conditions));
        self.prover.rule = "ranges";
        verdicts
    }

    fn restate(&mut self, facts: FactSet, term: Term, role: Role) -> Term {
        if !self.may_restate(term, role) {
            return term;
        }
        self.prover.switch_to(facts);
        self.prover.rule = "extensions";
        let solved = self.prover.solved;
        let restated = self.restated(term, role);
        self.prover.note_solved_since(solved, facts);
        restated
    }

    fn observe(&mut self, term: Term, role: Role) {
        self.note(term, role);
    }

    fn forget(&mut self) {
        self.old.clear();
    }

    fn latest_rule(&self) -> &'static str {
        self.prover.rule
    }

    fn latest_failure(&self) -> (Cause, Term) {
        (self.prover.cause, self.prover.latest_goal)
    }
}
