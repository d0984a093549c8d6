//! Takes a rewrite apart into the steps that the builder took. Z3 confirms each step before it is used.

use super::Auditor;
use super::contexts::{Attempt, Question};
use rustc_hash::FxHashSet;
use vouch_kernel::{FactSet, Goal, Kind, Node, Premise, Statement, Term};
use vouch_rules::Rewrite;

/// Of how many of the latest floats and constant loads the whole of a lemma is told.
const MOST_EVALUATIONS: usize = 400;

impl Auditor<'_, '_> {
    /// States the goal and has `confirm` try it, unless that has been done before.
    pub(super) fn step(
        &mut self,
        facts: FactSet,
        goal: Goal,
        confirm: impl FnOnce(&mut Self, Statement) -> bool,
    ) -> Option<Statement> {
        if let Some(&known) = self.steps.get(&(facts, goal)) {
            return known;
        }
        // Should its own steps lead back to it, it is not yet confirmed.
        self.steps.insert((facts, goal), None);
        let statement = self.audit.add_step(facts, goal);
        let step = confirm(self, statement).then_some(statement);
        self.steps.insert((facts, goal), step);
        step
    }

    pub(super) fn written(&mut self, node: Node) -> Term {
        self.audit
            .terms()
            .verbatim(node.kind, node.width(), node.args())
    }

    pub(super) fn rewrite_step(&mut self, rewrite: Rewrite) -> Option<Statement> {
        let goal = Goal::Equal(self.written(rewrite.node), rewrite.result);
        self.step(FactSet::default(), goal, |auditor, step| {
            auditor.confirm_rewrite(step, rewrite) == Attempt::Confirmed
        })
    }

    pub(super) fn confirm_rewrite(&mut self, statement: Statement, rewrite: Rewrite) -> Attempt {
        let node = rewrite.node;
        if node.kind == Kind::Load
            && self.terms().value(rewrite.result).is_some()
            && self.builder().reads_constant(node)
            && self.confirm_from_initialiser(statement, node.args()[0])
        {
            return Attempt::Confirmed;
        }
        if matches!(node.kind, Kind::Load | Kind::LoadTag)
            && self.confirm_past_writes(statement, rewrite)
        {
            return Attempt::Confirmed;
        }
        let mut question = Question::new(statement, []);
        question.closed.extend(self.irrelevant_to_load(node));
        self.confirm_in_steps(&question, |auditor| {
            let mut from_parts = question.clone();
            for part in auditor.builder().explain(node) {
                from_parts
                    .premises
                    .extend(auditor.rewrite_step(part).map(Premise::Step));
            }
            (!from_parts.premises.is_empty()).then_some(from_parts)
        })
    }

    /// The memory before the write that a load reads from.
    fn irrelevant_to_load(&self, node: Node) -> Option<Term> {
        let memory = node
            .args()
            .first()
            .filter(|_| matches!(node.kind, Kind::Load | Kind::LoadTag))?;
        self.terms().node(*memory).args().first().copied()
    }

    /// The step that says what is known of the term's bits, from what is known of its operands'.
    pub(super) fn known_bits(&mut self, term: Term) -> Option<Statement> {
        if let Some(&step) = self.known_bits.get(&term) {
            return step;
        }
        let step = self.builder().known_bits(term).and_then(|condition| {
            let step = self
                .audit
                .add_step(FactSet::default(), Goal::Holds(condition));
            let mut operands = self.terms().node(term).args().to_vec();
            operands.retain(|&arg| self.terms().value(arg).is_none());
            let premises = operands
                .iter()
                .filter_map(|&arg| self.known_bits(arg))
                .map(Premise::Step)
                .collect();
            self.confirm_with_unknowns(step, premises, &operands)
                .then_some(step)
        });
        self.known_bits.insert(term, step);
        step
    }

    /// The floats and the constant data that the rules have worked out, as steps.
    pub(super) fn evaluations(&mut self) -> Vec<Statement> {
        let mut seen = FxHashSet::default();
        let distinct = self
            .builder()
            .evaluations()
            .iter()
            .rev()
            .filter(|&&rewrite| seen.insert(rewrite));
        let latest: Vec<Rewrite> = distinct.take(MOST_EVALUATIONS).copied().collect();
        latest
            .into_iter()
            .filter_map(|rewrite| self.rewrite_step(rewrite))
            .collect()
    }
}
