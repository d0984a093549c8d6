//! Decides whether a condition follows from the current facts: by looking, then by intervals, then on ever larger
//! cones by decision diagrams or by Z3. Every "yes" is a proof, and a "no" only means that none was found.

mod cases;
mod cone;
mod diagrams;
mod equality;
mod explain;
mod facts;
mod intervals;
mod lower;
mod memories;
mod permissions;
mod precedents;
mod ranges;
mod sample;
mod simplify;
mod wiring;

pub use explain::{Conclusion, Explanation, Reason, Step};
pub use facts::Facts;
pub use lower::Lowering;
pub(crate) use sample::satisfied_by_sample;
pub use sample::{has_obvious_model, has_plain_model};

use crate::Builder;
use cone::{Cone, ConeSize};
use intervals::{Intervals, Solutions, subject};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vouch_kernel::{
    Answer, Build, Cause, Effort, Exact, Fact, FactSet, Kind, Options, Query, Term,
};

/// The cones that are tried in turn, the quickest to solve first.
const CONES: [ConeSize; 5] = [
    ConeSize {
        terms: 16,
        is_easy: true,
    },
    ConeSize {
        terms: 120,
        is_easy: true,
    },
    ConeSize {
        terms: 12,
        is_easy: false,
    },
    ConeSize {
        terms: 80,
        is_easy: false,
    },
    ConeSize {
        terms: 1500,
        is_easy: false,
    },
];

/// How deep a condition is taken apart to see whether the facts settle it.
const DEPTH: u32 = 6;

/// What it costs to start a query, to read a byte of it, to apply a rule and to make a term. All are in Z3's units of work, of which it does some
/// millions a second.
const WORK_OF_QUERY: u64 = 20_000;
const WORK_OF_QUERY_BYTE: u64 = 3;
const WORK_OF_RULE: u64 = 4;
const WORK_OF_TERM: u64 = 1;
/// For each term of a cone.
const WORK_OF_SAMPLING: u64 = 40;

const STARTS_OF_SAMPLING: usize = 12;

/// How large the diagrams of one query may grow, which takes some milliseconds.
const DIAGRAM_STEPS: u64 = 70_000;
const DIAGRAM_STEPS_PER_WORK: u64 = 3;

/// How hard a whole attempt at a proof tries.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// No Z3. The easy cones go to decision diagrams.
    NoSolver,
    /// Only the quick cones. Most goals that fail those are false, and slow to be found so.
    Quick,
    /// Every cone, and guesses at what the witness may have left out.
    Standard,
    /// Also looks for paths that cannot be taken, on which a pass may have concluded anything, and for values that are
    /// equal or constant only by what a path knows.
    Thorough,
}

/// What has been worked out under one set of facts.
#[derive(Default)]
struct Memo {
    facts: FactSet,
    ranges: FxHashMap<Term, Intervals>,
    simple: FxHashMap<Term, Term>,
    differences: FxHashMap<Term, Option<(Term, Intervals)>>,
    /// Whether two copies read the same bytes.
    long_copies: FxHashMap<[Term; 2], bool>,
    /// Equalities that were tried in vain, each with the depth of the attempt.
    unproved: FxHashMap<([Term; 2], Effort), u32>,
}

/// What a proved equality rests on.
#[derive(Clone, Copy)]
struct Support {
    facts: FactSet,
    rule: &'static str,
    took_solver: bool,
}

/// Reasons about terms under one set of facts at a time.
pub struct Prover<'a> {
    /// The store of the proof's terms.
    pub terms: Builder<'a>,
    /// The current facts.
    pub facts: Facts,
    /// The solver, and its budget.
    pub options: &'a Options,
    solutions: Solutions,
    memo: Memo,
    exact: FxHashMap<Term, SmallVec<[Exact; 1]>>,
    /// Equalities already proved.
    equalities: FxHashMap<[Term; 2], Support>,
    /// How many answers have rested on the solver.
    pub(crate) solved: u32,
    /// The sets of facts under which the kernel was given such an answer.
    solved_under: FxHashSet<FactSet>,
    /// For each set that was tested, whether its newest fact contradicts the others.
    contradictions: FxHashMap<(FactSet, Effort), bool>,
    /// Only while an answer is being explained.
    trace: Option<explain::Trace>,
    /// The work that it has done, in Z3's units, but for that of making terms.
    spent: u64,
    /// The part of that which went on small queries that proved nothing.
    wasted: u64,
    /// How much work it may do. After that it only looks things up.
    pub allowance: u64,
    /// Whether it may ask Z3, at a tier that does.
    pub may_ask: bool,
    /// Whether the step in hand will be thrown away, so that its obligations are not worth Z3's time.
    pub is_provisional: bool,
    /// Why the latest attempt gave up.
    pub(crate) cause: Cause,
    pub(crate) latest_goal: Term,
    /// The name of the rule that gave the latest answer.
    pub(crate) rule: &'static str,
    /// Whether a query has outlasted the clock.
    pub ran_out_of_time: bool,
    /// How hard it tries.
    pub tier: Tier,
}

impl<'a> Prover<'a> {
    /// A prover with no facts.
    pub fn new(terms: Builder<'a>, options: &'a Options) -> Prover<'a> {
        Prover {
            terms,
            facts: Facts::default(),
            options,
            solutions: Solutions::default(),
            memo: Memo::default(),
            exact: FxHashMap::default(),
            equalities: FxHashMap::default(),
            solved: 0,
            solved_under: FxHashSet::default(),
            contradictions: FxHashMap::default(),
            trace: None,
            spent: 0,
            wasted: 0,
            allowance: u64::MAX,
            may_ask: true,
            is_provisional: false,
            cause: Cause::Mismatch,
            latest_goal: Term::FALSE,
            rule: "facts",
            ran_out_of_time: false,
            tier: Tier::Standard,
        }
    }

    /// How much of its allowance is left.
    pub fn work_left(&self) -> u64 {
        self.allowance.saturating_sub(self.work_done())
    }

    fn work_done(&self) -> u64 {
        self.spent + WORK_OF_TERM * self.terms.count() as u64
    }

    /// Counts work that has been done on its behalf.
    pub fn charge(&mut self, work: u64) {
        self.spent += work;
    }

    /// Counts one application of a rule, if the allowance covers it.
    fn may_go_on(&mut self) -> bool {
        self.charge(WORK_OF_RULE);
        let may_go_on = self.work_left() > 0;
        if !may_go_on {
            self.cause = Cause::Budget;
        }
        may_go_on
    }

    /// Whether it keeps to the quick queries, or to none.
    pub fn is_quick(&self) -> bool {
        self.tier <= Tier::Quick
    }

    /// Makes this set of facts the current one.
    pub fn switch_to(&mut self, facts: FactSet) {
        self.facts.switch_to(&self.terms, facts);
    }

    pub(crate) fn assume(&mut self, condition: Term) {
        self.facts
            .suppose(&self.terms, Fact::new(&self.terms, condition, true));
    }

    /// Gives `follows`, and if it is true names the rule that showed it.
    pub(crate) fn by(&mut self, rule: &'static str, follows: bool) -> bool {
        if follows {
            self.rule = rule;
        }
        follows
    }

    /// Reasons as the lowest tier does. What fails then is not remembered, since it might not fail at this one.
    pub(crate) fn without_z3(&mut self, reason: impl FnOnce(&mut Self) -> bool) -> bool {
        let tier = std::mem::replace(&mut self.tier, Tier::NoSolver);
        let follows = reason(self);
        self.tier = tier;
        if !follows && tier > Tier::NoSolver {
            self.memo = Memo {
                facts: self.memo.facts,
                ..Memo::default()
            };
        }
        follows
    }

    fn refresh(&mut self) {
        if self.memo.facts != self.facts.current() {
            self.memo = Memo {
                facts: self.facts.current(),
                ..Memo::default()
            };
        }
    }

    /// The truth of the condition, if the facts plainly settle it.
    pub fn decide(&mut self, condition: Term) -> Option<bool> {
        self.rule = "facts";
        let step = self.open_step();
        let truth = self.decide_within(condition, DEPTH);
        if truth.is_none() {
            self.close_step(step);
        }
        truth
    }

    fn decide_within(&mut self, condition: Term, depth: u32) -> Option<bool> {
        if let Some(value) = self.terms.value(condition) {
            return Some(value == 1);
        }
        if let Some(inner) = self.terms.negated(condition) {
            return self.decide_within(inner, depth).map(|holds| !holds);
        }
        if let Some(holds) = [true, false]
            .into_iter()
            .find(|&holds| self.facts.says(condition, holds))
        {
            return Some(holds);
        }
        let node = self.terms.node(condition);
        if matches!(node.kind, Kind::And | Kind::Or) && depth > 0 {
            let absorbing = node.kind == Kind::Or;
            match [0, 1].map(|index| self.decide_within(node.args()[index], depth - 1)) {
                parts if parts.contains(&Some(absorbing)) => return Some(absorbing),
                [Some(_), Some(_)] => return Some(!absorbing),
                _ => {}
            }
        }
        self.decide_by_intervals(
            condition,
            depth == DEPTH && matches!(node.kind, Kind::And | Kind::Or),
        )
    }

    fn decide_by_intervals(&mut self, condition: Term, is_compound: bool) -> Option<bool> {
        if !is_compound
            && self
                .facts
                .about(subject(&self.terms, condition)?)
                .is_empty()
        {
            return None;
        }
        let (subject, wanted) = self.solutions.of(&self.terms, condition)?;
        let possible = self.confined(subject);
        self.rule = "intervals";
        let allowed = possible.intersection(&wanted);
        if allowed == possible {
            Some(true)
        } else {
            allowed.is_empty().then_some(false)
        }
    }

    /// The values that comparisons with constants leave to a term.
    fn confined(&mut self, subject: Term) -> Intervals {
        const MOST_FACTS: usize = 48;
        let mut possible = Intervals::everything(self.terms.width(subject));
        let facts = self.facts.about(subject);
        // The oldest facts are kept too: they include any disjunction that the newer ones were split from.
        let is_kept = |index: usize| index < MOST_FACTS || facts.len() - index < MOST_FACTS;
        for (_, &(fact, holds)) in facts
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_kept(index))
        {
            if let Some((_, values)) = self
                .solutions
                .of(&self.terms, fact)
                .filter(|solved| solved.0 == subject)
            {
                let narrower = if holds {
                    possible.intersection(&values)
                } else {
                    possible.intersection(&values.complement())
                };
                if narrower != possible {
                    self.facts.note_use((fact, holds));
                }
                possible = narrower;
            }
        }
        possible
    }

    /// Whether the conclusion holds wherever the current facts and the premise do.
    pub fn implies(&mut self, premise: Term, conclusion: Term, effort: Effort) -> bool {
        let implication = self.terms.implies(premise, conclusion);
        let facts = self.facts.current();
        if self.decide(implication) == Some(true) {
            return true;
        }
        if self.is_among_cases(premise, conclusion) {
            return self.by("intervals", true);
        }
        let simple = self.simplify(premise);
        [premise, simple]
            .into_iter()
            .for_each(|condition| self.assume(condition));
        let follows = self.holds(conclusion, Effort::Rules);
        self.switch_to(facts);
        follows || self.holds(implication, effort)
    }

    /// Whether the condition follows from the current facts.
    pub fn holds(&mut self, goal: Term, effort: Effort) -> bool {
        self.attempt_step(goal, |prover| prover.follows(goal, effort))
    }

    fn follows(&mut self, goal: Term, effort: Effort) -> bool {
        if self.decide(goal) == Some(true) {
            return true;
        }
        if let Some([a, b]) = self.terms.matches(goal, Kind::Eq) {
            return self.equal(a, b, effort);
        }
        if self.simplifies_to_true(goal) {
            return true;
        }
        let is_like_a_fact = effort == Effort::AllQueries && self.is_like_a_fact(goal);
        self.by("congruence", is_like_a_fact) || self.holds_in_context(goal, effort)
    }

    fn simplifies_to_true(&mut self, goal: Term) -> bool {
        let is_true = self.simplify(goal) == Term::TRUE;
        self.by("ranges", is_true)
    }

    /// Which of the goals can be proved. One query serves them all, and each solution rules out those that it breaks.
    pub fn sift(&mut self, goals: &[Term]) -> Vec<bool> {
        let mut verdicts: Vec<Option<bool>> = goals
            .iter()
            .map(|&goal| {
                self.decide(goal)
                    .or_else(|| self.holds(goal, Effort::Rules).then_some(true))
            })
            .collect();
        loop {
            let open: Vec<usize> = (0..goals.len())
                .filter(|&index| verdicts[index].is_none())
                .collect();
            let open_goals: Vec<Term> = open.iter().map(|&index| goals[index]).collect();
            match (open.len() > 2)
                .then(|| self.try_together(&open_goals))
                .flatten()
            {
                Some(truths) if truths.contains(&false) => {
                    open.iter()
                        .zip(truths)
                        .filter(|pair| !pair.1)
                        .for_each(|(&index, _)| verdicts[index] = Some(false));
                }
                together => {
                    let settle = |(verdict, &goal): (Option<bool>, &Term)| {
                        verdict.unwrap_or_else(|| {
                            together.is_some() || self.holds(goal, Effort::SmallQueries)
                        })
                    };
                    return verdicts.into_iter().zip(goals).map(settle).collect();
                }
            }
        }
    }

    /// All true if the goals are proved, or else the truth of each in a case where some fail.
    fn try_together(&mut self, goals: &[Term]) -> Option<Vec<bool>> {
        let all = self.terms.all(goals);
        let cone = Cone::with_context(
            &self.terms,
            &self.facts,
            all,
            ConeSize {
                terms: CONES[3].terms + 4 * goals.len(),
                is_easy: self.is_quick(),
            },
        );
        let (counterexample, probes) = self.counterexample(all, &cone, goals);
        match self.solve(&counterexample, &probes, Effort::SmallQueries) {
            (Answer::Unsatisfiable, _) => Some(vec![true; goals.len()]),
            (_, solution) => Some(solution?.into_iter().map(|bit| bit == 1).collect())
                .filter(|truths: &Vec<bool>| truths.contains(&false)),
        }
    }

    /// The constant that the term is, if the solver shows that the facts leave it only one.
    fn pinned_value(&mut self, term: Term) -> Option<Term> {
        let cone = Cone::with_context(&self.terms, &self.facts, term, CONES[3]);
        let (context, probes) = self.counterexample(Term::FALSE, &cone, &[term]);
        let (_, solution) = self.solve(&context, &probes, Effort::SmallQueries);
        let constant = self.terms.constant_like(term, *solution?.first()?);
        self.equal(term, constant, Effort::SmallQueries)
            .then_some(constant)
    }

    /// Whether the current facts, which end with this guard, contradict each other.
    pub fn refutes_path(&mut self, guard: Term) -> bool {
        const LATEST_FACTS: usize = 4;
        let is_branch =
            |fact: &(Term, bool)| !matches!(self.terms.kind(fact.0), Kind::Accessible { .. });
        let latest: Vec<(Term, bool)> = self
            .facts
            .iter()
            .filter(is_branch)
            .take(LATEST_FACTS)
            .collect();
        latest.iter().for_each(|&fact| self.facts.note_use(fact));
        let mut suspects: Vec<Term> = latest
            .into_iter()
            .map(|(fact, holds)| self.terms.literal(fact, holds))
            .collect();
        suspects.push(guard);
        let all_hold = self.terms.all(&suspects);
        let goal = self.terms.not(all_hold);
        self.simplifies_to_true(goal)
            || (self.tier > Tier::NoSolver && self.holds_in_context(goal, Effort::AllQueries))
    }

    /// Whether one of the latest facts of the set contradicts those before it.
    pub fn is_contradictory(&mut self, mut set: FactSet, effort: Effort) -> bool {
        const MOST_TESTED: usize = 24;
        let current = self.facts.current();
        let mut tested = 0;
        let mut is_contradictory = false;
        while set != FactSet::default() && tested < MOST_TESTED && !is_contradictory {
            let Fact {
                condition: fact,
                holds,
                ..
            } = self.facts.tree.newest(set);
            let earlier = self.facts.tree.parent(set);
            let kind = self.terms.kind(fact);
            if !matches!(kind, Kind::Accessible { .. }) && !kind.is_precedent() {
                tested += 1;
                is_contradictory = self
                    .contradictions
                    .get(&(set, effort))
                    .copied()
                    .unwrap_or_else(|| {
                        self.switch_to(earlier);
                        let opposite = self.terms.literal(fact, !holds);
                        self.holds(opposite, effort)
                    });
                self.contradictions.insert((set, effort), is_contradictory);
                if is_contradictory {
                    self.facts.note_reason(Reason::Fact(set));
                }
            }
            set = earlier;
        }
        self.switch_to(current);
        is_contradictory
    }

    fn holds_in_context(&mut self, goal: Term, effort: Effort) -> bool {
        let sizes = match effort {
            Effort::Least | Effort::Rules => &[][..],
            Effort::SmallQueries if self.tier == Tier::NoSolver => &CONES[..1],
            Effort::AllQueries if self.tier == Tier::NoSolver => &CONES[..2],
            Effort::SmallQueries if self.is_quick() => &CONES[..2],
            Effort::SmallQueries => &CONES[..4],
            Effort::AllQueries if self.is_quick() => &CONES[..3],
            Effort::AllQueries => &CONES,
        };
        let mut tried = Vec::new();
        sizes.iter().any(|&size| {
            let cone = Cone::with_context(&self.terms, &self.facts, goal, size);
            let is_new = !tried.contains(&(cone.open.clone(), cone.facts.len()));
            tried.push((cone.open.clone(), cone.facts.len()));
            is_new && self.holds_in_cone(goal, &cone, effort)
        })
    }

    fn holds_in_cone(&mut self, goal: Term, cone: &Cone, effort: Effort) -> bool {
        self.latest_goal = goal;
        if !self.may_go_on() {
            return false;
        }
        self.charge(WORK_OF_SAMPLING * (cone.open.len() + cone.facts.len()) as u64);
        self.cause = Cause::Mismatch;
        let (counterexample, _) = self.counterexample(goal, cone, &[]);
        let formula = self.terms.all(&counterexample);
        let holds = formula == Term::FALSE
            || (!satisfied_by_sample(&self.terms, formula, STARTS_OF_SAMPLING)
                && self.solve(&counterexample, &[], effort).0 == Answer::Unsatisfiable);
        cone.facts
            .iter()
            .filter(|_| holds)
            .for_each(|&fact| self.facts.note_use(fact));
        self.solved += u32::from(holds);
        self.by("lowering for the solver", holds)
    }

    /// Conditions that can all hold if the goal can fail, and the probes in their terms. The last is that it fails.
    fn counterexample(
        &mut self,
        goal: Term,
        cone: &Cone,
        probes: &[Term],
    ) -> (Vec<Term>, Vec<Term>) {
        let is_open = |term: Term| cone.open.contains(&term);
        let mut lowering = Lowering::new(&mut self.terms, &is_open);
        let literals: Vec<(Term, bool)> = cone
            .facts
            .iter()
            .chain(&[(goal, false)])
            .map(|&(fact, holds)| (lowering.lower(fact), holds))
            .collect();
        let probes = probes.iter().map(|&probe| lowering.lower(probe)).collect();
        let literals: Vec<Term> = literals
            .into_iter()
            .map(|(fact, holds)| self.terms.literal(fact, holds))
            .collect();
        (literals, probes)
    }

    /// Whether the conditions of a counterexample can all hold, and if so the values of the probes.
    fn solve(
        &mut self,
        conditions: &[Term],
        probes: &[Term],
        effort: Effort,
    ) -> (Answer, Option<Vec<u64>>) {
        // Most small queries try a guess. Wrong guesses may take only half of the allowance, so that the proof can end.
        let is_guess = effort < Effort::AllQueries && self.tier > Tier::NoSolver;
        if is_guess && self.wasted > self.allowance / 2 {
            self.cause = Cause::Budget;
            return (Answer::OutOfBudget, None);
        }
        let spent = self.spent;
        let reply = self.solve_by_diagrams_or_z3(conditions, probes, effort);
        if is_guess && reply.0 != Answer::Unsatisfiable {
            self.wasted += self.spent - spent;
        }
        reply
    }

    fn solve_by_diagrams_or_z3(
        &mut self,
        conditions: &[Term],
        probes: &[Term],
        effort: Effort,
    ) -> (Answer, Option<Vec<u64>>) {
        let reply = diagrams::solve(
            &self.terms,
            conditions,
            probes,
            DIAGRAM_STEPS.min(self.work_left().saturating_mul(DIAGRAM_STEPS_PER_WORK)),
        );
        // An attempt with no Z3 has others to fall back on, and must soon give up if its queries fail.
        let is_wasted = reply.answer == Answer::OutOfBudget && self.tier == Tier::NoSolver;
        self.charge(if is_wasted {
            reply.work
        } else {
            reply.work / DIAGRAM_STEPS_PER_WORK
        });
        if reply.answer != Answer::OutOfBudget || self.tier == Tier::NoSolver {
            self.solved += u32::from(reply.answer == Answer::Unsatisfiable);
            return (reply.answer, reply.probes);
        }
        let formula = self.terms.all(conditions);
        if probes.is_empty() && is_about_one_division(&self.terms, formula) {
            let reply = self.ask(Query::of_integers(&self.terms, formula), effort);
            if reply.0 == Answer::Unsatisfiable {
                return reply;
            }
        }
        self.ask(Query::new(&self.terms, formula, probes), effort)
    }

    fn ask(&mut self, query: Query, effort: Effort) -> (Answer, Option<Vec<u64>>) {
        let most = if effort == Effort::AllQueries {
            self.options.budget
        } else {
            // One wrong guess must not use up a small allowance.
            let allowance = u32::try_from(self.allowance).unwrap_or(u32::MAX);
            self.options.budget.min(allowance) / 10 + 1
        };
        self.charge(WORK_OF_QUERY);
        let Some(power) = self.work_left().checked_ilog2().filter(|_| self.may_ask) else {
            self.cause = Cause::Budget;
            return (Answer::OutOfBudget, None);
        };
        // A round figure is more often in the cache.
        let budget = most.min(1 << power.min(31));
        self.charge(WORK_OF_QUERY_BYTE * query.size() as u64);
        let reply = self.options.solver.check(query, budget);
        self.charge(reply.work);
        self.solved += u32::from(reply.answer == Answer::Unsatisfiable);
        self.ran_out_of_time |= reply.answer == Answer::OutOfTime;
        self.cause = if reply.answer == Answer::OutOfBudget {
            Cause::Budget
        } else {
            Cause::Mismatch
        };
        (reply.answer, reply.probes)
    }
}

/// Whether the formula is small, divides by a constant and multiplies by one. Bit-vectors are
/// hopeless for that, and integers quick.
fn is_about_one_division(terms: &Builder, formula: Term) -> bool {
    use Kind::*;
    const MOST_TERMS: usize = 120;
    let subterms = terms.subterms(&[formula]);
    let has = |kinds: &[Kind]| {
        let mut nodes = subterms.iter().map(|&term| terms.node(term));
        nodes.any(|node| kinds.contains(&node.kind) && terms.value(node.args()[1]).is_some())
    };
    subterms.len() <= MOST_TERMS
        && has(&[UDiv, SDiv, URem, SRem])
        && has(&[Mul, UMulHigh, SMulHigh])
}
