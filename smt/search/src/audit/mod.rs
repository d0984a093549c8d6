//! Chooses how Z3 checks each lemma, so that most questions are tiny and repeat.
//!
//! A lemma is first shown with as little context as may do. If that is not enough it is taken apart
//! into the steps that the rules took, and then shown with ever more. Last, Z3 is asked about the
//! whole of it, which alone can contradict it.

mod consequences;
mod contexts;
mod frontier;
mod memories;
mod rewrites;

use contexts::Attempt;
use rustc_hash::FxHashMap;
use vouch_kernel::{
    Audit, FactSet, Failure, Goal, Lemma, Patience, Proved, Rules, Statement, Term, Terms,
};
use vouch_rules::{Builder, Rewrite, RuleSet};

pub fn run<'a>(audit: Audit<'_, 'a, RuleSet<'a>>) -> Result<Proved, Failure> {
    let lemmas = audit.lemmas();
    let mut auditor = Auditor {
        audit,
        steps: FxHashMap::default(),
        known_bits: FxHashMap::default(),
    };
    for (statement, lemma) in lemmas {
        auditor.check(statement, lemma);
    }
    auditor.audit.conclude()
}

struct Auditor<'p, 'a> {
    audit: Audit<'p, 'a, RuleSet<'a>>,
    /// The steps that have been tried, each with its statement if Z3 confirmed it.
    steps: FxHashMap<(FactSet, Goal), Option<Statement>>,
    /// For each term, the step that says what is known of its bits.
    known_bits: FxHashMap<Term, Option<Statement>>,
}

impl<'a> Auditor<'_, 'a> {
    fn terms(&self) -> &Terms {
        self.audit.rules().terms()
    }

    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.audit.rules_mut().prover.terms
    }

    fn check(&mut self, statement: Statement, lemma: Lemma) {
        let attempt = match lemma {
            Lemma::Rewrite(node, result) => {
                self.confirm_rewrite(statement, Rewrite { node, result })
            }
            Lemma::Follows {
                hypotheses, goal, ..
            } => self.confirm_consequence(statement, hypotheses.facts, goal),
        };
        let patience = match attempt {
            Attempt::Confirmed => return,
            Attempt::TooHard => Patience::Short,
            Attempt::HasModel => Patience::Long,
        };
        let evaluations = self.evaluations();
        self.audit.ask_whole(statement, &evaluations, patience);
    }
}
