//! Has Z3 check each lemma of a proof, from the meaning of terms alone.
//!
//! A lemma says that a conclusion follows from some hypotheses. Z3 is asked whether the hypotheses can hold while the
//! conclusion fails. The whole of that question may be as large as the function, so the search first offers smaller
//! [`Context`]s: only some of the hypotheses, and with some subterms taken as unknowns. Both make a counterexample easier to
//! find, so `unsat` in any context confirms the lemma. Only `sat` on the whole of it contradicts it.
//!
//! The search may also state intermediate steps. Once confirmed, a step is a premise for any statement whose facts include
//! its own. A step that is not confirmed is of no use and does no harm.

mod axioms;
mod formula;

pub use axioms::Axioms;
pub use formula::Encoding;
pub(crate) use formula::Formula;

use crate::model::Model;
use crate::reasoner::{Hypotheses, Lemma, Reasoner};
use crate::rules::{Goal, Rules, Survived};
use crate::term::{Build, Kind, MEMORY, Pointer, TAG_BITS, Term, Terms, Verbatim, home};
use crate::{Answer, Cause, FactSet, Failure, Proved};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// A lemma or an intermediate step, in one audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Statement(usize);

/// Something that may be assumed of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Premise {
    /// The newest fact of this set, which the statement's facts must include.
    Fact(FactSet),
    /// The implication at this position of [`Audit::survived`].
    Survived(usize),
    /// A statement that has been confirmed.
    Step(Statement),
}

/// How much of a statement Z3 is shown.
#[derive(Clone, Default)]
pub struct Context {
    /// What is assumed.
    pub premises: Vec<Premise>,
    /// The subterms that are taken as unknowns.
    pub opaque: FxHashSet<Term>,
    /// How much is added of what is known about the uninterpreted operators.
    pub axioms: Axioms,
    /// The theory that it is asked in.
    pub encoding: Encoding,
}

/// Says whether a formula with no load in it plainly has a model, which spares Z3 the search for one.
pub type Screen = fn(&Terms, Term) -> bool;

/// How much work Z3 may spend on a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Patience {
    /// A little, in a solver that is already running. Whether that is enough depends on what it was asked before.
    Quick,
    /// A tenth of the budget, in a fresh solver.
    Short,
    /// All the budget, in a fresh solver.
    Long,
}

/// What became of the lemmas of some proofs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// For each rule, how many of its lemmas Z3 confirmed.
    pub confirmed: BTreeMap<&'static str, u64>,
    /// For each rule, how many it could neither confirm nor contradict within its budget.
    pub undecided: BTreeMap<&'static str, u64>,
}

impl Tally {
    /// Counts the other's lemmas too.
    pub fn add(&mut self, other: &Tally) {
        for (ours, theirs) in [
            (&mut self.confirmed, &other.confirmed),
            (&mut self.undecided, &other.undecided),
        ] {
            for (rule, count) in theirs {
                *ours.entry(rule).or_default() += count;
            }
        }
    }
}

struct Entry {
    hypotheses: Hypotheses,
    conclusion: Term,
    is_confirmed: bool,
    was_asked_whole: bool,
}

/// A complete induction, whose lemmas remain to be checked.
pub struct Audit<'p, 'a, R> {
    model: &'a Model<'a>,
    reasoner: &'p mut Reasoner<'a, R>,
    lemmas: Vec<Lemma>,
    /// The lemmas, and then the steps.
    entries: Vec<Entry>,
    /// No term of the proof mentions it, so what holds of the byte there holds of every byte.
    anywhere: Pointer,
    /// A contradiction, or a query that outlasted the clock. The proof keeps it, so that another audit cannot undo it.
    failure: &'p mut Option<Failure>,
}

impl<'p, 'a, R: Rules> Audit<'p, 'a, R> {
    pub(crate) fn new(
        model: &'a Model<'a>,
        reasoner: &'p mut Reasoner<'a, R>,
        lemmas: impl Iterator<Item = Lemma>,
        failure: &'p mut Option<Failure>,
    ) -> Self {
        let mut seen = FxHashSet::default();
        let lemmas: Vec<Lemma> = lemmas.filter(|&lemma| seen.insert(lemma)).collect();
        let anywhere = Pointer {
            tag: reasoner.fresh(TAG_BITS),
            address: reasoner.fresh(64),
        };
        let mut audit = Audit {
            model,
            reasoner,
            lemmas,
            entries: Vec::new(),
            anywhere,
            failure,
        };
        for index in 0..audit.lemmas.len() {
            let (hypotheses, goal) = match audit.lemmas[index] {
                Lemma::Follows {
                    hypotheses, goal, ..
                } => (hypotheses, goal),
                Lemma::Rewrite(node, result) => {
                    let written = audit.terms().verbatim(node.kind, node.width(), node.args());
                    (Hypotheses::default(), Goal::Equal(written, result))
                }
            };
            audit.add(hypotheses, goal);
        }
        audit
    }

    fn add(&mut self, hypotheses: Hypotheses, goal: Goal) -> Statement {
        let conclusion = self.meaning(goal);
        self.entries.push(Entry {
            hypotheses,
            conclusion,
            is_confirmed: false,
            was_asked_whole: false,
        });
        Statement(self.entries.len() - 1)
    }

    /// The goal as one condition.
    pub fn meaning(&mut self, goal: Goal) -> Term {
        let anywhere = self.anywhere;
        let terms = &mut self.terms();
        let (old, new) = match goal {
            Goal::Holds(condition) => return condition,
            Goal::Fails(condition) | Goal::PathIsDead(condition) => return terms.not(condition),
            Goal::Implies(premise, conclusion) => return terms.implies(premise, conclusion),
            Goal::Contradiction => return Term::FALSE,
            Goal::Equal(a, b) if terms.width(a) != MEMORY => return terms.eq(a, b),
            Goal::Equal(old, new) | Goal::StandsFor { old, new, .. } => (old, new),
        };
        let bytes = [old, new].map(|memory| terms.load(memory, anywhere, 1));
        let tags = [old, new].map(|memory| terms.load_tag(memory, anywhere));
        let same_byte = terms.eq(bytes[0], bytes[1]);
        let same_tag = terms.eq(tags[0], tags[1]);
        let Goal::StandsFor { ignores_slots, .. } = goal else {
            return terms.and(same_byte, same_tag);
        };
        let is_tagged = terms.is_non_zero(tags[1]);
        let tag_agrees = terms.implies(is_tagged, same_tag);
        let agrees = terms.and(same_byte, tag_agrees);
        if !ignores_slots {
            return agrees;
        }
        // Slots have the odd numbers.
        let object = home(terms, anywhere);
        let is_slot = terms.truncate(object, 1);
        terms.or(is_slot, agrees)
    }

    /// The pointer at which goals compare memories. No term of the proof mentions it.
    pub fn anywhere(&self) -> Pointer {
        self.anywhere
    }

    /// Makes terms with no rule.
    pub fn terms(&mut self) -> Verbatim<'_> {
        Verbatim {
            terms: self.reasoner.rules_mut().terms_mut(),
            objects: &self.model.objects,
        }
    }

    /// The rules that reached the lemmas.
    pub fn rules(&self) -> &R {
        self.reasoner.rules()
    }

    /// The same, to ask how they did.
    pub fn rules_mut(&mut self) -> &mut R {
        self.reasoner.rules_mut()
    }

    /// All that is to be confirmed.
    pub fn lemmas(&self) -> Vec<(Statement, Lemma)> {
        (0..)
            .map(Statement)
            .zip(self.lemmas.iter().copied())
            .collect()
    }

    /// States a step: that the goal follows from the facts.
    pub fn add_step(&mut self, facts: FactSet, goal: Goal) -> Statement {
        self.add(
            Hypotheses {
                facts,
                ..Hypotheses::default()
            },
            goal,
        )
    }

    /// What the statement says, as one condition.
    pub fn conclusion(&self, statement: Statement) -> Term {
        self.entries[statement.0].conclusion
    }

    /// What the old version had survived where the statement was reached.
    pub fn survived(&self, statement: Statement) -> &[Survived] {
        self.reasoner
            .survived_under(self.entries[statement.0].hypotheses)
    }

    /// The premise as a condition, if the statement may assume it.
    pub fn premise(&mut self, statement: Statement, premise: Premise) -> Option<Term> {
        let facts = self.entries[statement.0].hypotheses.facts;
        let tree = self.reasoner.rules().tree();
        match premise {
            Premise::Fact(set) => {
                let fact = tree.includes(facts, set).then(|| tree.newest(set))?;
                Some(self.terms().literal(fact.condition, fact.holds))
            }
            Premise::Survived(position) => {
                let Survived { guard, condition } = *self.survived(statement).get(position)?;
                Some(self.terms().implies(guard, condition))
            }
            Premise::Step(step) => {
                let step = &self.entries[step.0];
                let is_covered = step.hypotheses.survived == (0, 0)
                    && tree.includes(facts, step.hypotheses.facts);
                // What follows from the old version's alignments may serve only to show an alignment.
                let may_serve = !self.is_about_alignment(step.conclusion)
                    || self.is_about_alignment(self.conclusion(statement));
                (step.is_confirmed && is_covered && may_serve).then_some(step.conclusion)
            }
        }
    }

    /// Whether it says that an address is aligned, or that two alignments are the same condition. One that equates an
    /// alignment with a condition on values does not count: the old version assumes its alignments.
    fn is_about_alignment(&self, conclusion: Term) -> bool {
        let is_alignment = |term: Term| matches!(self.reasoner.kind(term), Kind::Aligned(_));
        match self.reasoner.matches(conclusion, Kind::Eq) {
            Some([left, right]) => {
                is_alignment(left) && (is_alignment(right) || self.reasoner.value(right).is_some())
            }
            None => is_alignment(conclusion),
        }
    }

    /// The conditions that the context assumes, axioms included.
    fn assumptions(&mut self, statement: Statement, context: &Context) -> Vec<Term> {
        let conclusion = self.conclusion(statement);
        let mut assumed: Vec<Term> = context
            .premises
            .iter()
            .filter_map(|&premise| self.premise(statement, premise))
            .collect();
        if context.axioms > Axioms::None {
            let roots = [&assumed[..], &[conclusion]].concat();
            let scope = axioms::Scope {
                opaque: &context.opaque,
                axioms: context.axioms,
                conclusion,
                is_about_alignment: self.is_about_alignment(conclusion),
                failing_byte: self.reasoner.fresh(64),
            };
            assumed.extend(axioms::about(&mut self.terms(), &roots, &scope));
        }
        assumed
    }

    /// Asks Z3 whether the statement can fail in this context. If it cannot, it is confirmed.
    ///
    /// A quick question is first shown to `screen`, and counts as satisfiable if that says so.
    pub fn ask(
        &mut self,
        statement: Statement,
        context: &Context,
        patience: Patience,
        screen: Screen,
    ) -> Answer {
        let assumed = self.assumptions(statement, context);
        let conclusion = self.conclusion(statement);
        let is_about_alignment = self.is_about_alignment(conclusion);
        let formula = Formula::new(
            self.reasoner,
            &assumed,
            conclusion,
            context,
            is_about_alignment,
        );
        let answer = self.model.options.solver.check_lemma(
            formula,
            patience,
            self.model.options.budget,
            screen,
        );
        match answer {
            Answer::Unsatisfiable => self.entries[statement.0].is_confirmed = true,
            Answer::OutOfTime => _ = self.failure.get_or_insert_with(Failure::of_clock),
            Answer::Satisfiable | Answer::OutOfBudget => {}
        }
        answer
    }

    /// Asks about the whole of a lemma, with all its hypotheses and these steps. If that has a model, a rule is wrong.
    pub fn ask_whole(
        &mut self,
        lemma: Statement,
        steps: &[Statement],
        patience: Patience,
    ) -> Answer {
        let facts = self
            .rules()
            .tree()
            .ancestry(self.entries[lemma.0].hypotheses.facts)
            .map(Premise::Fact);
        let survived = (0..self.survived(lemma).len()).map(Premise::Survived);
        let premises = facts
            .chain(survived)
            .chain(steps.iter().copied().map(Premise::Step))
            .collect();
        assert_ne!(
            patience,
            Patience::Quick,
            "a verdict must not depend on earlier questions"
        );
        let answer = self.ask(
            lemma,
            &Context {
                premises,
                axioms: Axioms::All,
                ..Context::default()
            },
            patience,
            |_, _| false,
        );
        self.entries[lemma.0].was_asked_whole = true;
        if answer == Answer::Satisfiable && !self.reads_unspelt_data(lemma) {
            let rule = self.lemmas[lemma.0].rule();
            self.failure.get_or_insert_with(|| {
                Failure::new(Cause::Contradicted, format!("a lemma of the rule '{rule}'"))
            });
        }
        answer
    }

    fn reads_unspelt_data(&mut self, lemma: Statement) -> bool {
        let conclusion = self.conclusion(lemma);
        let terms = self.terms();
        let mut subterms = terms.subterms(&[conclusion]).into_iter();
        subterms.any(|term| axioms::reads_unspelt_data(&terms, term))
    }

    /// Ends the audit. A lemma counts as undecided only once Z3 has been asked about the whole of it.
    pub fn conclude(mut self) -> Result<Proved, Failure> {
        for index in 0..self.lemmas.len() {
            let entry = &self.entries[index];
            if !entry.is_confirmed && !entry.was_asked_whole {
                self.ask_whole(Statement(index), &[], Patience::Long);
            }
        }
        let mut audit = Tally::default();
        for (lemma, entry) in self.lemmas.iter().zip(&self.entries) {
            let counts = if entry.is_confirmed {
                &mut audit.confirmed
            } else {
                &mut audit.undecided
            };
            *counts.entry(lemma.rule()).or_default() += 1;
        }
        self.failure.clone().map_or(
            Ok(Proved {
                statement: self.model.statement,
                audit,
            }),
            Err,
        )
    }
}

impl Lemma {
    /// The name of the rule, or of the family of rules, that reached it.
    pub fn rule(&self) -> &'static str {
        let node = match self {
            Lemma::Follows { rule, .. } => return rule,
            Lemma::Rewrite(node, _) => node,
        };
        match node.kind {
            Kind::Load | Kind::LoadTag => "rewriting loads",
            Kind::Eq
            | Kind::Ult
            | Kind::Slt
            | Kind::AddOverflows
            | Kind::SubOverflows
            | Kind::MulOverflows => "rewriting comparisons",
            Kind::Extract(_) | Kind::Concat | Kind::Sext | Kind::Shl | Kind::LShr | Kind::AShr => {
                "rewriting slices and shifts"
            }
            Kind::And | Kind::Or | Kind::Xor | Kind::Ite => "rewriting logic",
            Kind::Float { .. } | Kind::FloatRun { .. } => "rewriting floats",
            Kind::Aligned(_) => "rewriting alignments",
            _ => "rewriting arithmetic",
        }
    }
}
