//! Each lie makes a proof of a wrong pair, and the audit must take that proof away.

use crate::{advice, assertion_of, cell_of_x, conclude, enter, with_model};
use vouch_kernel::{
    Build, Cause, Conjunct, Effort, FactSet, FactTree, Failure, Goal, Kind, MEMORY, OLD, Proof,
    Proposal, Proved, Role, Rules, Survived, Term, Terms,
};
use vouch_rules::{RuleSet, Tier};

#[derive(Clone, Copy, PartialEq)]
enum Lie {
    /// Subtraction commutes.
    Rewrite,
    /// Every access is known to be defined.
    HasFact,
    /// No two values are equal.
    Decide,
    /// All values are.
    ProveValues,
    /// All memories are.
    ProveMemories,
    /// Every load gives zero.
    Restate,
    /// Every conjunct holds.
    Sift,
}

/// The usual rules, but for one lie.
struct Liar<'a> {
    honest: RuleSet<'a>,
    lie: Option<Lie>,
    /// Whether the latest answer was the lie.
    has_lied: bool,
}

impl Liar<'_> {
    fn tells(&mut self, lie: Lie, applies: bool) -> bool {
        self.has_lied = applies && self.lie == Some(lie);
        self.has_lied
    }
}

impl Rules for Liar<'_> {
    fn terms(&self) -> &Terms {
        self.honest.terms()
    }

    fn terms_mut(&mut self) -> &mut Terms {
        self.honest.terms_mut()
    }

    fn tree(&self) -> &FactTree {
        self.honest.tree()
    }

    fn tree_mut(&mut self) -> &mut FactTree {
        self.honest.tree_mut()
    }

    fn rewrite(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let mut args = args.to_vec();
        if self.tells(Lie::Rewrite, kind == Kind::Sub) {
            args.sort();
        }
        self.honest.rewrite(kind, width, &args)
    }

    fn has_fact(&mut self, facts: FactSet, condition: Term, holds: bool) -> bool {
        let is_access = matches!(self.terms().kind(condition), Kind::Accessible { .. });
        self.tells(Lie::HasFact, is_access) || self.honest.has_fact(facts, condition, holds)
    }

    fn decide(&mut self, facts: FactSet, condition: Term) -> Option<bool> {
        let negated = self.terms().negated(condition);
        let is_equality = self.terms().kind(negated.unwrap_or(condition)) == Kind::Eq;
        if self.tells(Lie::Decide, is_equality) {
            return Some(negated.is_some());
        }
        self.honest.decide(facts, condition)
    }

    fn prove(&mut self, facts: FactSet, survived: &[Survived], goal: Goal, effort: Effort) -> bool {
        let lie = match goal {
            Goal::Equal(a, _) if self.terms().width(a) != MEMORY => Lie::ProveValues,
            _ => Lie::ProveMemories,
        };
        let is_equality = matches!(goal, Goal::Equal(..) | Goal::StandsFor { .. });
        self.tells(lie, is_equality) || self.honest.prove(facts, survived, goal, effort)
    }

    fn sift(&mut self, facts: FactSet, conditions: &[Term]) -> Vec<bool> {
        if self.tells(Lie::Sift, true) {
            return vec![true; conditions.len()];
        }
        self.honest.sift(facts, conditions)
    }

    fn restate(&mut self, facts: FactSet, term: Term, role: Role) -> Term {
        if self.tells(Lie::Restate, matches!(role, Role::Loaded)) {
            return self.terms_mut().constant_like(term, 0);
        }
        self.honest.restate(facts, term, role)
    }

    fn observe(&mut self, term: Term, role: Role) {
        self.honest.observe(term, role);
    }

    fn forget(&mut self) {
        self.honest.forget();
    }

    fn latest_rule(&self) -> &'static str {
        if self.has_lied {
            "lying"
        } else {
            self.honest.latest_rule()
        }
    }

    fn latest_failure(&self) -> (Cause, Term) {
        self.honest.latest_failure()
    }
}

/// An honest search of a pair with no loop. It guesses that `%x` is zero on entry.
fn prove(bodies: [&str; 2], lie: Option<Lie>, is_audited: bool) -> Result<Proved, Failure> {
    with_model(bodies, is_audited, |model, cutsets| {
        let rules = Liar {
            honest: RuleSet::new(model, Tier::Standard),
            lie,
            has_lied: false,
        };
        let (mut proof, entry) = Proof::new(model, cutsets, rules, None)?;
        let x = entry.state().get((OLD, cell_of_x(model)));
        let terms = &mut proof.rules_mut().honest.prover.terms;
        let zero = terms.constant(64, 0);
        let mut guess = assertion_of(&entry);
        guess.conjuncts.push(Conjunct {
            proposal: Proposal::Predicate(terms.eq(x.unwrap(), zero)),
            effort: Effort::SmallQueries,
            is_dropped: false,
        });
        let mut pending = vec![enter(&mut proof, &entry, guess)];
        while let Some(invariant) = pending.pop() {
            for edge in proof.step(&invariant, &advice([true; 2]))? {
                pending.push(enter(&mut proof, &edge, assertion_of(&edge)));
            }
        }
        conclude(&mut proof)
    })
}

#[track_caller]
fn assert_caught(lie: Lie, [old, new]: [&str; 2], rule: &str) {
    prove([old, old], None, true).expect("the search proves a right pair");
    let honest = prove([old, new], None, true).expect_err("the pair is wrong");
    assert_eq!(honest.cause, Cause::Mismatch);
    prove([old, new], Some(lie), false).expect("the lie makes a proof");
    let failure = prove([old, new], Some(lie), true).expect_err("the audit sees the lie");
    assert_eq!(failure.cause, Cause::Contradicted);
    assert_eq!(failure.step, format!("a lemma of the rule '{rule}'"));
}

#[test]
fn a_wrong_rewrite_is_contradicted() {
    let pair = [
        "%r: i64 = sub %x, %y\nreturn %r",
        "%r: i64 = sub %y, %x\nreturn %r",
    ];
    assert_caught(Lie::Rewrite, pair, "rewriting arithmetic");
}

#[test]
fn a_fact_that_is_not_there_is_contradicted() {
    let new = "%p: ptr = inttoptr %y\n%v: i8 = load %p\nreturn 0";
    assert_caught(Lie::HasFact, ["return 0", new], "lying");
}

#[test]
fn a_wrong_decision_is_contradicted() {
    let old = "branch %y, yes, no\nyes:\nreturn 1\nno:\nreturn 0";
    assert_caught(Lie::Decide, [old, "jump yes\nyes:\nreturn 1"], "lying");
}

#[test]
fn a_wrong_equality_of_values_is_contradicted() {
    assert_caught(Lie::ProveValues, ["return %x", "return %y"], "lying");
}

#[test]
fn a_wrong_equality_of_memories_is_contradicted() {
    let pair = ["store @g, i32 1\nreturn 0", "store @g, i32 65537\nreturn 0"];
    assert_caught(Lie::ProveMemories, pair, "lying");
}

#[test]
fn a_wrong_restatement_is_contradicted() {
    let load = "%v: i32 = load @g\n%r: i64 = zext %v";
    let pair = ["0", "%r"].map(|result| format!("{load}\nreturn {result}"));
    assert_caught(Lie::Restate, [&pair[0], &pair[1]], "lying");
}

#[test]
fn a_wrong_conjunct_is_contradicted() {
    assert_caught(Lie::Sift, ["return %x", "return 0"], "lying");
}
