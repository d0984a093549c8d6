//! Every question that the rules answer, with the check of the answer.

use crate::Mode;
use crate::case::Case;
use vouch_kernel::{Build, Effort, Goal, Kind, MEMORY, Role, Rules, Term};
use vouch_rules::{Lowering, Tier};

impl Case<'_, '_, '_, '_> {
    /// As many questions as are usual, or fewer if each may take Z3.
    pub fn rounds(&self, usual: usize) -> std::ops::Range<usize> {
        match self.mode {
            Mode::WithSolver => 0..usual.div_ceil(3),
            _ => 0..usual,
        }
    }

    /// Whether more effort would go on preparing queries that are never asked.
    fn would_waste_effort(&self) -> bool {
        self.mode != Mode::WithSolver && self.rules.prover.tier != Tier::NoSolver
    }

    pub fn effort(&mut self) -> Effort {
        match self.mode {
            Mode::WithSolver => self.dice.pick(&[Effort::SmallQueries, Effort::AllQueries]),
            _ if self.would_waste_effort() => Effort::Rules,
            _ => (self.dice).pick(&[Effort::Rules, Effort::SmallQueries, Effort::AllQueries]),
        }
    }

    pub fn has_fact(&mut self, condition: Term, holds: bool) -> bool {
        let has_fact = self.rules.has_fact(self.facts, condition, holds);
        if has_fact {
            self.conclude("has_fact", truth_of(condition, holds));
        }
        has_fact
    }

    /// After a "yes" it may ask again with fewer facts, where the rules must not recall it.
    pub fn prove(&mut self, goal: Goal) {
        let effort = self.effort();
        if self.prove_with(goal, effort) && (self.mode == Mode::WithSolver || self.dice.chance(30))
        {
            let facts = self.facts;
            let kept = self.dice.below(self.rules.tree().size(facts).max(1));
            self.facts = self.rules.tree().oldest(facts, kept / 2);
            self.prove_with(goal, Effort::Rules);
            self.facts = facts;
        }
    }

    pub fn prove_with(&mut self, goal: Goal, effort: Effort) -> bool {
        let follows = self.rules.prove(self.facts, &self.survived, goal, effort);
        if follows {
            self.conclude(self.name_of(goal), goal);
            self.count(self.rules.latest_rule());
            self.count(&format!(
                "{effort:?} at tier {}",
                self.rules.prover.tier as u8
            ));
        } else if self.mode == Mode::Audited
            && self.is_model(0)
            && !self.valuations[0].satisfies(&self.rules.prover.terms, goal)
        {
            self.refuted.push((self.facts, goal));
        }
        follows
    }

    fn name_of(&self, goal: Goal) -> &'static str {
        match goal {
            Goal::Holds(condition) => match self.kind(condition) {
                Kind::Accessible { .. } => "Holds of an access",
                Kind::Aligned(_) => "Holds of an alignment",
                kind if kind.is_precedent() => "Holds of a precedent",
                _ => "Holds",
            },
            Goal::Fails(_) => "Fails",
            Goal::Implies(..) => "Implies",
            Goal::Equal(a, _) if self.width(a) == MEMORY => "Equal of memories",
            Goal::Equal(..) => "Equal",
            Goal::StandsFor { .. } => "StandsFor",
            Goal::PathIsDead(_) => "PathIsDead",
            Goal::Contradiction => "Contradiction",
        }
    }

    /// Asks about a condition in one of the ways that the kernel does, mostly for the answer that
    /// the witness refutes.
    pub fn ask_about(&mut self, condition: Term) {
        let claimed = (self.witness(condition) == 0) == self.dice.chance(80);
        if let Some(holds) = self.rules.decide(self.facts, condition) {
            self.conclude("decide", truth_of(condition, holds));
        }
        let literal = self.literal(condition, claimed);
        let opposite = self.not(literal);
        let facts = self.facts;
        match self.dice.below(12) {
            0..4 => self.prove(Goal::Holds(literal)),
            4..6 => self.prove(Goal::Fails(opposite)),
            6..8 => {
                let premise = self.tight_condition();
                self.prove(Goal::Implies(premise, literal));
            }
            8 if !self.would_waste_effort() => {
                self.suppose(opposite, true);
                self.prove(Goal::PathIsDead(opposite));
            }
            8 | 9 => {
                self.suppose(opposite, true);
                self.prove(Goal::Contradiction);
            }
            10 => {
                // What was learnt on another path must not be remembered on this one.
                self.suppose(literal, true);
                self.prove(Goal::Holds(literal));
                self.facts = facts;
                self.has_fact(condition, claimed);
                self.prove(Goal::Holds(literal));
            }
            _ => self.simplify(condition),
        }
        self.facts = facts;
    }

    /// Asks whether two bit-vectors are equal, at times after asking where they are.
    pub fn ask_if_equal(&mut self, a: Term, b: Term) {
        if a == b {
            return;
        }
        if self.dice.chance(10) {
            let facts = self.facts;
            let are_equal = self.eq(a, b);
            self.suppose(are_equal, true);
            self.prove(Goal::Equal(a, b));
            self.facts = facts;
        }
        self.prove(Goal::Equal(a, b));
    }

    /// The term's range must have its value in the witness. No rule has a hand in the question.
    pub fn check_range(&mut self, term: Term) {
        let value = self.witness(term);
        let value = self.constant_like(term, value);
        let is_value = self.verbatim(Kind::Eq, 1, &[term, value]);
        self.simplify(is_value);
    }

    /// The second normal form.
    pub fn simplify(&mut self, term: Term) {
        self.rules.prover.switch_to(self.facts);
        let simple = self.rules.prover.simplify(term);
        if simple != term {
            self.conclude("simplify", Goal::Equal(term, simple));
        }
    }

    pub fn sift(&mut self, conditions: &[Term]) {
        if self.would_waste_effort() {
            return;
        }
        let verdicts = self.rules.sift(self.facts, conditions);
        for (&condition, follows) in conditions.iter().zip(verdicts) {
            if follows {
                self.conclude("sift", Goal::Holds(condition));
            }
        }
    }

    pub fn restate(&mut self, term: Term, role: Role) -> Term {
        let question = match role {
            Role::Address => "restate an address",
            Role::Write(_) => "restate a write",
            Role::Loaded => "restate a load",
            Role::Computed { .. } => "restate a division",
            Role::PhiInput => "restate a constant",
            _ => "restate a value",
        };
        let restated = self.rules.restate(self.facts, term, role);
        if restated != term {
            self.conclude(question, Goal::Equal(term, restated));
        }
        restated
    }

    /// What the solver is given for a term, with nothing cut off, must have the same value.
    pub fn lower(&mut self, term: Term) {
        let known = self.rules.terms().count();
        let lowered = Lowering::new(&mut self.rules.prover.terms, &|_| true).lower(term);
        let mut new_terms = self.since(known);
        let has_given_up = new_terms.any(|term| self.kind(term) == Kind::Symbol);
        if lowered != term && !has_given_up {
            self.conclude("lower", Goal::Equal(term, lowered));
        }
    }

    /// The known bits, and the unknown that stands in for the term outside a cone, must allow its
    /// value.
    pub fn check_known_bits(&mut self, term: Term) {
        self.facts = Default::default();
        self.survived.clear();
        let terms = &mut self.rules.prover.terms;
        let known = terms.known_bits(term);
        let symbol = terms.count();
        let stand_in = terms.stand_in(term);
        let symbol = terms.since(symbol).next().expect("a stand-in is fresh");
        self.bind_like(symbol, term);
        self.conclude("stand in", Goal::Equal(term, stand_in));
        if let Some(known) = known {
            self.conclude("known bits", Goal::Holds(known));
        }
    }
}

fn truth_of(condition: Term, holds: bool) -> Goal {
    if holds {
        Goal::Holds(condition)
    } else {
        Goal::Fails(condition)
    }
}
