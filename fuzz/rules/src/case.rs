//! The state of one case: the rules, the facts so far, and the values that answers are held against.

use crate::expressions::Operation;
use crate::valuation::Valuation;
use crate::{Conclusions, Mode, Unsound, fixture};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use vouch_generate::Dice;
use vouch_ir::Block;
use vouch_kernel::{
    Build, Fact, FactSet, Goal, Kind, MEMORY, Node, Objects, Rules, Survived, Term, Terms,
};
use vouch_rules::{Builder, RuleSet};

/// How many valuations a case starts with: the witness, and its neighbours.
const VALUATIONS: u64 = 6;

/// A maker of terms that checks each rewrite.
pub struct Case<'c, 'a, 'd, 'bytes> {
    pub rules: &'c mut RuleSet<'a>,
    pub dice: Dice<'d, 'bytes>,
    pub mode: Mode,
    /// The first is the witness.
    pub valuations: Vec<Valuation>,
    pub layout: Rc<[fixture::Placement]>,
    pub facts: FactSet,
    pub survived: Vec<Survived>,
    /// The operations that expressions are made of. With only a few, they meet each other often
    /// (Groce, Zhang, Eide, Chen and Regehr, "Swarm testing", 2012).
    pub operations: Vec<Operation>,
    /// The expressions so far, which later ones use again.
    pub made: Vec<Term>,
    /// Goals that the witness refutes, though it satisfies these facts.
    pub refuted: Vec<(FactSet, Goal)>,
    /// Each operator as it was applied, before any rule.
    written: Vec<Node>,
    conclusions: Conclusions,
    unsound: Option<Unsound>,
}

/// What a case that found nothing leaves behind.
pub struct Report {
    pub conclusions: Conclusions,
    pub witness: Valuation,
    pub refuted: Vec<(FactSet, Goal)>,
    pub written: Vec<Node>,
}

impl<'c, 'a, 'd, 'bytes> Case<'c, 'a, 'd, 'bytes> {
    pub fn new(rules: &'c mut RuleSet<'a>, mut dice: Dice<'d, 'bytes>, mode: Mode) -> Self {
        let layout: Rc<[_]> = fixture::layout(&mut rules.prover.terms, &mut dice).into();
        let salt = dice.bits();
        let valuations = (0..VALUATIONS)
            .map(|index| Valuation::new(layout.clone(), salt ^ index))
            .collect();
        let operations = (0..dice.within(1..=5))
            .map(|_| dice.weighted(Operation::WEIGHTS))
            .collect();
        Case {
            rules,
            dice,
            mode,
            valuations,
            layout,
            facts: FactSet::default(),
            survived: Vec::new(),
            operations,
            made: Vec::new(),
            refuted: Vec::new(),
            written: Vec::new(),
            conclusions: Conclusions::new(),
            unsound: None,
        }
    }

    pub fn finish(mut self) -> Result<Report, Unsound> {
        for term in std::mem::take(&mut self.made) {
            self.check_known_bits(term);
        }
        let report = Report {
            conclusions: self.conclusions,
            witness: self.valuations.swap_remove(0),
            refuted: self.refuted,
            written: self.written,
        };
        self.unsound.map_or(Ok(report), Err)
    }

    /// The term's value in the witness.
    pub fn witness(&mut self, term: Term) -> u64 {
        self.valuations[0].of(&self.rules.prover.terms, term)
    }

    /// Adds a fact as the kernel does, whether or not the witness satisfies it.
    pub fn add_fact(&mut self, fact: Fact) {
        if fact.condition == self.truth(fact.holds) || self.has_fact(fact.condition, fact.holds) {
            return;
        }
        let origin = (Block::from_u32(0), 0);
        self.facts = self.rules.tree_mut().extend(self.facts, fact, origin);
        for part in fact.parts(self).into_iter().flatten() {
            self.add_fact(part);
        }
    }

    /// Adds that the condition has this truth value.
    pub fn suppose(&mut self, condition: Term, holds: bool) {
        self.add_fact(Fact::new(self, condition, holds));
    }

    /// Adds the condition or its negation, whichever the witness satisfies.
    pub fn settle(&mut self, condition: Term) {
        let holds = self.witness(condition) == 1;
        self.suppose(condition, holds);
    }

    /// Has the old version rely on the condition under the guard, unless the witness would then be
    /// undefined.
    pub fn survive(&mut self, guard: Term, condition: Term) {
        let terms = &self.rules.prover.terms;
        for valuation in &mut self.valuations {
            if valuation.holds(terms, guard) {
                valuation.permit(terms, condition);
            }
        }
        if self.witness(guard) == 1 && self.witness(condition) == 0 {
            return;
        }
        match guard {
            Term::TRUE if self.dice.chance(80) => self.suppose(condition, true),
            _ => self.survived.push(Survived { guard, condition }),
        }
    }

    /// Whether the valuation at this position satisfies the facts, and what has been survived.
    pub fn is_model(&mut self, position: usize) -> bool {
        let terms = &self.rules.prover.terms;
        let tree = self.rules.tree();
        let valuation = &mut self.valuations[position];
        let mut facts = tree.ancestry(self.facts).map(|set| tree.newest(set));
        facts.all(|fact| valuation.holds(terms, fact.condition) == fact.holds)
            && self
                .survived
                .iter()
                .all(|it| valuation.satisfies(terms, Goal::Implies(it.guard, it.condition)))
    }

    pub fn count(&mut self, conclusion: &str) {
        match self.conclusions.get_mut(conclusion) {
            Some(count) => *count += 1,
            None => _ = self.conclusions.insert(conclusion.into(), 1),
        }
    }

    /// Holds the answer to a question against every model of the facts.
    pub fn conclude(&mut self, question: &str, goal: Goal) {
        self.count(question);
        for position in 0..self.valuations.len() {
            if self.is_model(position)
                && !self.valuations[position].satisfies(&self.rules.prover.terms, goal)
            {
                let rule = self.rules.latest_rule();
                let claim = format!("{question}, by the rule for {rule}: {goal:?}");
                return self.report(position, &claim, &terms_of(goal));
            }
        }
    }

    /// Keeps the first wrong claim, with the facts and the values of all the terms in it.
    pub fn report(&mut self, position: usize, claim: &str, subjects: &[Term]) {
        if self.unsound.is_some() {
            return;
        }
        let tree = self.rules.tree();
        let mut lines = vec![format!("a wrong answer to {claim}")];
        let mut roots = subjects.to_vec();
        for fact in tree.ancestry(self.facts).map(|set| tree.newest(set)) {
            lines.push(format!("given {:?} is {}", fact.condition, fact.holds));
            roots.push(fact.condition);
        }
        for survived in &self.survived {
            lines.push(format!("given {survived:?}"));
            roots.extend([survived.guard, survived.condition]);
        }
        let terms = &self.rules.prover.terms;
        lines.extend(listing(terms, &mut self.valuations[position], &roots));
        self.unsound = Some(Unsound(lines.join("\n")));
    }
}

/// The terms that a goal is about.
pub fn terms_of(goal: Goal) -> Vec<Term> {
    match goal {
        Goal::Holds(term) | Goal::Fails(term) | Goal::PathIsDead(term) => vec![term],
        Goal::Implies(a, b) | Goal::Equal(a, b) | Goal::StandsFor { old: a, new: b, .. } => {
            vec![a, b]
        }
        Goal::Contradiction => Vec::new(),
    }
}

/// Whether the term is a bit-vector, and so has a value.
pub fn has_value(terms: &Terms, term: Term) -> bool {
    terms.width(term) != MEMORY && terms.kind(term) != Kind::Pair
}

/// A line for each subterm, with its value.
pub fn listing(terms: &Builder, valuation: &mut Valuation, roots: &[Term]) -> Vec<String> {
    let line = |term: Term| {
        let node = terms.node(term);
        let text = format!(
            "{term:?}: {} = {:?} {:?}",
            node.width(),
            node.kind,
            node.args()
        );
        match has_value(terms, term) {
            true => format!("{text} = {:#x}", valuation.of(terms, term)),
            false => text,
        }
    };
    terms.subterms(roots).into_iter().map(line).collect()
}

impl Build for Case<'_, '_, '_, '_> {
    fn objects(&self) -> &Objects<'_> {
        self.rules.prover.terms.objects()
    }

    fn apply(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let result = self.rules.rewrite(kind, width, args);
        let written = Node::new(kind, width, args);
        if width == MEMORY || kind == Kind::Pair {
            if self.node(result) != written {
                let verbatim = self.verbatim(kind, width, args);
                self.conclude("rewrite", Goal::Equal(verbatim, result));
            }
            return result;
        }
        self.written.push(written);
        if self.node(result) == written {
            return result;
        }
        self.count("rewrite");
        let terms = &self.rules.prover.terms;
        let differs = |it: &mut Valuation| {
            terms.width(result) != width || it.of_node(terms, written) != it.of(terms, result)
        };
        if let Some(position) = self.valuations.iter_mut().position(differs) {
            let verbatim = self.verbatim(kind, width, args);
            let claim = format!("rewrite: {verbatim:?} became {result:?}");
            self.report(position, &claim, &[verbatim, result]);
        }
        result
    }
}

impl Deref for Case<'_, '_, '_, '_> {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        self.rules.terms()
    }
}

impl DerefMut for Case<'_, '_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Terms {
        self.rules.terms_mut()
    }
}
