//! Takes what follows from the facts apart into the steps that the prover took.

use super::Auditor;
use super::contexts::{Attempt, Question};
use std::collections::BTreeSet;
use vouch_kernel::{Build, Fact, FactSet, Goal, Kind, MEMORY, Premise, Rules, Statement, Term};
use vouch_rules::{Conclusion, Explanation, Reason};

/// What some reasons come to, once their steps have been put to Z3.
#[derive(Clone, Default)]
struct Support {
    premises: BTreeSet<Premise>,
    /// The facts among them that were only supposed. What rests on one is stated as an implication.
    supposed: BTreeSet<FactSet>,
}

/// The audit of one explanation.
struct Replay<'e> {
    /// The facts of the lemma.
    facts: FactSet,
    explanation: &'e Explanation,
    /// For each step that has been tried: itself if Z3 confirmed it, and otherwise its reasons.
    supports: Vec<Option<Support>>,
}

impl Auditor<'_, '_> {
    pub(super) fn confirm_consequence(
        &mut self,
        statement: Statement,
        facts: FactSet,
        goal: Goal,
    ) -> Attempt {
        if self.confirm_as_fact(statement, facts, goal) {
            return Attempt::Confirmed;
        }
        if let Goal::Equal(computed, remainder) = goal
            && self.confirm_remainder(statement, computed, remainder)
        {
            return Attempt::Confirmed;
        }
        let survived = self.audit.survived(statement).to_vec();
        let explanation = self
            .audit
            .rules_mut()
            .prover
            .explain(facts, &survived, goal);
        let survived = || explanation.survived.iter().copied().map(Premise::Survived);
        let used = facts_used(&explanation).into_iter().map(Premise::Fact);
        let question = Question::new(statement, used.chain(survived()));
        self.confirm_in_steps(&question, |auditor| {
            let supports = vec![None; explanation.steps.len()];
            let mut replay = Replay {
                facts,
                explanation: &explanation,
                supports,
            };
            let support = auditor.support(&mut replay, &explanation.reasons);
            Some(Question::new(
                statement,
                support.premises.into_iter().chain(survived()),
            ))
        })
    }

    /// Most goals are among the facts, and then nothing in them need be looked at.
    fn confirm_as_fact(&mut self, statement: Statement, facts: FactSet, goal: Goal) -> bool {
        let (Goal::Holds(condition) | Goal::Fails(condition)) = goal else {
            return false;
        };
        let fact = Fact::new(self.terms(), condition, goal == Goal::Holds(condition));
        let prover = &mut self.audit.rules_mut().prover;
        prover.switch_to(facts);
        let Some(entry) = prover.facts.find(fact.condition, fact.holds) else {
            return false;
        };
        self.confirm_with_unknowns(statement, vec![Premise::Fact(entry)], &[fact.condition])
    }

    /// Confirms a remainder that is read off the fraction which a wrapping product leaves (Lemire,
    /// Kaser and Kurz, "Faster remainder by direct computation", 2019). Z3 is slow to see how often
    /// the product wraps, and need not once it is written in the quotient and the remainder.
    fn confirm_remainder(&mut self, statement: Statement, computed: Term, remainder: Term) -> bool {
        let terms = &mut self.audit.terms();
        let mut low_parts = std::iter::successors(Some(computed), |&term| {
            terms.matches(term, Kind::Extract(0)).map(|[whole]| whole)
        });
        let high = low_parts.find_map(|term| terms.matches::<2>(term, Kind::UMulHigh));
        let fraction = high
            .and_then(|[fraction, _]| Some(fraction).zip(terms.matches::<2>(fraction, Kind::Mul)));
        let Some(((fraction, [wide, factor]), [dividend, divisor])) =
            fraction.zip(terms.matches(remainder, Kind::URem))
        else {
            return false;
        };
        let Some((divisor_bits, factor_bits)) = terms.value(divisor).zip(terms.value(factor))
        else {
            return false;
        };
        let width = terms.width(wide);
        let quotient = terms.binary(Kind::UDiv, dividend, divisor);
        let parts = [quotient, remainder].map(|part| terms.extend(part, width, false));
        let mut scaled = |scale: u64| {
            let factors =
                [divisor_bits.wrapping_mul(scale), scale].map(|bits| terms.constant(width, bits));
            let [a, b] = [0, 1].map(|at| terms.binary(Kind::Mul, parts[at], factors[at]));
            terms.add(a, b)
        };
        let goals = [
            Goal::Equal(wide, scaled(1)),
            Goal::Equal(fraction, scaled(factor_bits)),
        ];
        let Some(division) = self.step(FactSet::default(), goals[0], Self::confirm_plainly) else {
            return false;
        };
        let unknowns = [wide, parts[0], parts[1]];
        let product = self.step(FactSet::default(), goals[1], |auditor, step| {
            auditor.confirm_with_unknowns(step, vec![Premise::Step(division)], &unknowns)
        });
        product.is_some_and(|product| {
            self.confirm_with_unknowns(
                statement,
                vec![Premise::Step(product)],
                &[fraction, dividend],
            )
        })
    }

    fn support(&mut self, replay: &mut Replay, reasons: &[Reason]) -> Support {
        let mut support = Support::default();
        for &reason in reasons {
            match reason {
                Reason::Fact(set) if self.audit.rules().tree().includes(replay.facts, set) => {
                    support.premises.insert(Premise::Fact(set));
                }
                Reason::Fact(set) => _ = support.supposed.insert(set),
                Reason::Step(position) => {
                    let own = replay.supports[position].take();
                    let own = own.unwrap_or_else(|| self.replay_step(replay, position));
                    support.premises.extend(&own.premises);
                    support.supposed.extend(&own.supposed);
                    replay.supports[position] = Some(own);
                }
            }
        }
        support
    }

    fn replay_step(&mut self, replay: &mut Replay, position: usize) -> Support {
        let step = &replay.explanation.steps[position];
        if let Conclusion::AgreeOn(goal, start, length) = step.conclusion {
            let premises = self
                .agreements(replay.facts, goal, start, length)
                .into_iter()
                .map(Premise::Step)
                .collect();
            return Support {
                premises,
                ..Support::default()
            };
        }
        let mut support = self.support(replay, &step.reasons);
        let confirm = |auditor: &mut Self, statement: Statement| {
            auditor.confirm_step(&Question::new(statement, support.premises.iter().copied()))
        };
        let statement = match step.conclusion {
            Conclusion::SkipsWrite(load) if support.supposed.is_empty() => {
                self.past_one_write(replay.facts, load, confirm)
            }
            conclusion => self
                .goal(conclusion, &support.supposed)
                .and_then(|goal| self.step(replay.facts, goal, confirm)),
        };
        if let Some(statement) = statement {
            support.premises = BTreeSet::from([Premise::Step(statement)]);
        }
        support
    }

    /// The conclusion, on the condition that the supposed facts hold.
    fn goal(&mut self, conclusion: Conclusion, supposed: &BTreeSet<FactSet>) -> Option<Goal> {
        let tree = self.audit.rules().tree();
        let supposed: Vec<Fact> = supposed.iter().map(|&set| tree.newest(set)).collect();
        let terms = &mut self.audit.terms();
        let condition = match conclusion {
            Conclusion::Equal(a, b) if a == b => return None,
            Conclusion::Equal(a, b) if supposed.is_empty() => return Some(Goal::Equal(a, b)),
            Conclusion::Equal(a, b) if terms.width(a) != MEMORY => terms.eq(a, b),
            Conclusion::Holds(condition) if supposed.is_empty() => {
                return Some(Goal::Holds(condition));
            }
            Conclusion::Holds(condition) => condition,
            Conclusion::Agree(goal) if supposed.is_empty() => return Some(goal),
            _ => return None,
        };
        let literals: Vec<Term> = supposed
            .iter()
            .map(|fact| terms.literal(fact.condition, fact.holds))
            .collect();
        Some(Goal::Implies(terms.all(&literals), condition))
    }
}

/// The facts that the goal rests on, through any number of steps.
fn facts_used(explanation: &Explanation) -> BTreeSet<FactSet> {
    let mut facts = BTreeSet::new();
    let mut is_seen = vec![false; explanation.steps.len()];
    let mut pending = explanation.reasons.clone();
    while let Some(reason) = pending.pop() {
        match reason {
            Reason::Fact(set) => _ = facts.insert(set),
            Reason::Step(position) if !std::mem::replace(&mut is_seen[position], true) => {
                pending.extend(&explanation.steps[position].reasons);
            }
            Reason::Step(_) => {}
        }
    }
    facts
}
