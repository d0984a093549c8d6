//! The kernel's only way to the rules. It keeps the facts of the present path, and notes each answer as a lemma.

use crate::rules::{Effort, Goal, Role, Rules, Survived};
use crate::term::{Build, Kind, Node, Objects, Term, Terms};
use crate::{Fact, FactSet, Origin};
use std::ops::{Deref, DerefMut};
use vouch_ir::Block;

/// A conclusion of the rules, on which a proof rests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lemma {
    /// The operator applied to its arguments equals the term. The node is not put in the store, so that an audit does not
    /// change the ages of terms, and with them the course of the search.
    Rewrite(Node, Term),
    /// The goal follows from the hypotheses.
    Follows {
        /// What may be assumed.
        hypotheses: Hypotheses,
        /// What the rules concluded.
        goal: Goal,
        /// The name of the rule.
        rule: &'static str,
    },
}

/// All that was known where a lemma was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hypotheses {
    /// The facts of the path.
    pub facts: FactSet,
    /// The start and the end of what the old version had survived, in the reasoner's list.
    pub(crate) survived: (u32, u32),
}

pub(crate) struct Reasoner<'a, R> {
    rules: R,
    objects: &'a Objects<'a>,
    /// What holds on the path that is being run.
    pub facts: FactSet,
    /// Of the facts that are added next.
    pub origin: Origin,
    /// Only those from `first_survived` on hold now. Lemmas refer to the earlier ones.
    survived: Vec<Survived>,
    first_survived: usize,
    /// Nothing is noted unless there will be an audit.
    lemmas: Option<Vec<Lemma>>,
}

impl<'a, R: Rules> Reasoner<'a, R> {
    pub fn new(rules: R, objects: &'a Objects<'a>, is_audited: bool) -> Self {
        Reasoner {
            rules,
            objects,
            facts: FactSet::default(),
            origin: (Block::from_u32(0), 0),
            survived: Vec::new(),
            first_survived: 0,
            lemmas: is_audited.then(Vec::new),
        }
    }

    pub fn rules(&self) -> &R {
        &self.rules
    }

    /// For hints, and for the search. The kernel takes no answer this way.
    pub fn rules_mut(&mut self) -> &mut R {
        &mut self.rules
    }

    /// The lemmas since the last call.
    pub fn take_lemmas(&mut self) -> Vec<Lemma> {
        self.lemmas.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Adds a fact. The caller answers for its truth on this path.
    pub fn assume(&mut self, condition: Term) {
        self.add_fact(Fact::new(self, condition, true));
    }

    /// Adds that a load has this value.
    pub fn define(&mut self, load: Term, value: Term) {
        let condition = self.verbatim(Kind::Eq, 1, &[load, value]);
        self.add_fact(Fact {
            condition,
            holds: true,
            is_definition: true,
        });
    }

    fn add_fact(&mut self, fact: Fact) {
        if fact.condition == self.truth(fact.holds)
            || self.rules.has_fact(self.facts, fact.condition, fact.holds)
        {
            return;
        }
        self.facts = self.rules.tree_mut().extend(self.facts, fact, self.origin);
        for part in fact.parts(self).into_iter().flatten() {
            self.add_fact(part);
        }
    }

    pub fn survive(&mut self, survived: Survived) {
        self.survived.push(survived);
    }

    pub fn survived(&self) -> &[Survived] {
        &self.survived[self.first_survived..]
    }

    pub fn survived_under(&self, hypotheses: Hypotheses) -> &[Survived] {
        &self.survived[hypotheses.survived.0 as usize..hypotheses.survived.1 as usize]
    }

    /// Makes facts of what the old version has survived. Precedents are left out, since they say nothing of values.
    pub fn assume_survived(&mut self) {
        for index in self.first_survived..self.survived.len() {
            let Survived { guard, condition } = self.survived[index];
            if !self.kind(condition).is_precedent() {
                let implication = self.implies(guard, condition);
                self.assume(implication);
            }
        }
    }

    /// Forgets what held only since the last event.
    pub fn pass_event(&mut self) {
        if self.lemmas.is_none() {
            self.survived.clear();
        }
        self.first_survived = self.survived.len();
        self.rules.forget();
    }

    fn note(&mut self, goal: Goal, survived_from: usize) {
        if let Some(lemmas) = &mut self.lemmas {
            let end = self.survived.len();
            let survived = if survived_from < end {
                (survived_from as u32, end as u32)
            } else {
                (0, 0)
            };
            let hypotheses = Hypotheses {
                facts: self.facts,
                survived,
            };
            lemmas.push(Lemma::Follows {
                hypotheses,
                goal,
                rule: self.rules.latest_rule(),
            });
        }
    }

    fn note_from_facts(&mut self, goal: Goal) {
        self.note(goal, usize::MAX);
    }

    /// Whether the condition is itself a fact.
    pub fn is_fact(&mut self, condition: Term) -> bool {
        let is_fact = self.rules.has_fact(self.facts, condition, true);
        if is_fact {
            self.note_from_facts(Goal::Holds(condition));
        }
        is_fact
    }

    pub fn decide(&mut self, condition: Term) -> Option<bool> {
        if let Some(bit) = self.value(condition) {
            return Some(bit == 1);
        }
        let holds = self.rules.decide(self.facts, condition)?;
        self.note_from_facts(if holds {
            Goal::Holds(condition)
        } else {
            Goal::Fails(condition)
        });
        Some(holds)
    }

    pub fn prove(&mut self, goal: Goal, effort: Effort) -> bool {
        match goal {
            Goal::Equal(a, b) | Goal::Implies(a, b) if a == b => return true,
            Goal::Equal(a, b) if self.width(a) != self.width(b) => return false,
            _ => {}
        }
        let follows = self.rules.prove(
            self.facts,
            &self.survived[self.first_survived..],
            goal,
            effort,
        );
        if follows {
            self.note(goal, self.first_survived);
        }
        follows
    }

    pub fn sift(&mut self, conditions: &[Term]) -> Vec<bool> {
        let verdicts = self.rules.sift(self.facts, conditions);
        assert_eq!(verdicts.len(), conditions.len());
        for (&condition, _) in conditions.iter().zip(&verdicts).filter(|pair| *pair.1) {
            self.note_from_facts(Goal::Holds(condition));
        }
        verdicts
    }

    pub fn restate(&mut self, term: Term, role: Role) -> Term {
        let restated = self.rules.restate(self.facts, term, role);
        if restated != term {
            assert_eq!(self.width(restated), self.width(term));
            self.note_from_facts(Goal::Equal(term, restated));
        }
        restated
    }
}

impl<R: Rules> Build for Reasoner<'_, R> {
    fn objects(&self) -> &Objects<'_> {
        self.objects
    }

    fn apply(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let result = self.rules.rewrite(kind, width, args);
        if let Some(lemmas) = &mut self.lemmas {
            let written = Node::new(kind, width, args);
            if self.rules.terms().node(result) != written {
                assert_eq!(self.rules.terms().width(result), width);
                lemmas.push(Lemma::Rewrite(written, result));
            }
        }
        result
    }
}

impl<R: Rules> Deref for Reasoner<'_, R> {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        self.rules.terms()
    }
}

impl<R: Rules> DerefMut for Reasoner<'_, R> {
    fn deref_mut(&mut self) -> &mut Terms {
        self.rules.terms_mut()
    }
}
