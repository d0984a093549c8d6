//! Z3 proves what the builder does, rule by rule.
//!
//! A rule is given by an input expression, in `rewrites.txt`. Each instance of it is made twice: verbatim, and through
//! the builder. Z3 must prove the two equal for every value of their symbols, and the known bits of the result right. So
//! no formula here restates a rule, and a change to the builder changes what is proved.
//!
//! The builder looks at constants and at known bits, which therefore cannot be left symbolic. An expression has
//! placeholders for them, which take every combination of the corner cases on either side of the rules' conditions.
//! Instances where a rule must not fire are thus proved along with those where it does.

mod expression;
mod instance;

use super::disagreement;
use crate::Builder;
use expression::Expression;
use instance::{Instance, Maker, Mode};
use std::ops::RangeInclusive;
use vouch_ir::Globals;
use vouch_kernel::{Answer, Query, Solver};
use vouch_kernel::{Kind, Objects, Term};

/// Starting Z3 costs more than most instances do, so several go into one query.
const INSTANCES_PER_QUERY: usize = 24;
const SOLVER_BUDGET: u32 = 200_000_000;

/// One line of a file of rules, whose format `rewrites.txt` describes.
struct Rule {
    /// Its heading and its text, for messages.
    title: String,
    widths: RangeInclusive<u32>,
    input: Expression,
    result: Option<Expression>,
}

fn parse_rules(text: &str) -> Vec<Rule> {
    let mut rules = Vec::new();
    let mut heading = "";
    for line in text.lines() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let Some(line) = line.strip_prefix("    ") else {
            heading = line;
            continue;
        };
        let (rule, widest) = line.split_once(" up to ").unwrap_or((line, "64"));
        let (rule, narrowest) = rule.split_once(" from ").unwrap_or((rule, "8"));
        let width = |text: &str| text.parse().expect("a width is a number");
        let mut sides = rule.split("=>").map(Expression::parse);
        rules.push(Rule {
            title: format!("{heading}: {rule}"),
            widths: width(narrowest)..=width(widest),
            input: sides.next().expect("a split has a first part"),
            result: sides.next(),
        });
    }
    rules
}

/// What an instance of a rule came to.
struct Outcome {
    /// A condition that Z3 must show never to hold.
    error: Term,
    /// Whether the builder did what the rule is there to exercise.
    has_fired: bool,
}

/// Proves every instance of every rule. At each width, some instance of each rule must fire.
fn prove_rules(text: &str, outcome_of: fn(&Rule, &mut Maker) -> Outcome) {
    let globals = Globals::default();
    let solver = Solver::default();
    for rule in parse_rules(text) {
        for width in [8, 16, 32, 64] {
            if !rule.widths.contains(&width) {
                continue;
            }
            let objects = Objects::new(&globals);
            let mut terms = Builder::new(&objects, 0);
            let mut has_fired = false;
            let mut errors = Vec::new();
            for instance in Instance::all_of(&rule.input, width) {
                let outcome = outcome_of(&rule, &mut Maker::new(&mut terms, &instance));
                has_fired |= outcome.has_fired;
                errors.push((instance, outcome.error));
            }
            assert!(has_fired, "{}\nnever fires at {width} bits", rule.title);
            for batch in errors.chunks(INSTANCES_PER_QUERY) {
                prove_batch(&solver, &mut terms, &rule, batch);
            }
        }
    }
}

fn prove_batch(solver: &Solver, terms: &mut Builder, rule: &Rule, errors: &[(Instance, Term)]) {
    let any_error = errors.iter().fold(Term::FALSE, |any, &(_, error)| {
        terms.verbatim(Kind::Or, 1, &[any, error])
    });
    let ask = |formula| {
        let query = Query::new(terms, formula, &[]);
        solver.check(query, SOLVER_BUDGET).answer
    };
    if ask(any_error) == Answer::Unsatisfiable {
        return;
    }
    for (instance, error) in errors {
        let answer = ask(*error);
        assert_eq!(answer, Answer::Unsatisfiable, "{}\n{instance}", rule.title);
    }
}

#[test]
fn z3_proves_each_rule() {
    prove_rules(include_str!("rewrites.txt"), |rule, maker| {
        let written = maker.make(&rule.input, Mode::Verbatim);
        let built = maker.make(&rule.input, Mode::Simplified);
        if let Some(result) = &rule.result {
            let expected = maker.make(result, Mode::Simplified);
            assert!(
                built == expected,
                "{}\ngives something else {}",
                rule.title,
                maker.instance
            );
        }
        Outcome {
            error: disagreement(maker.terms, written, built),
            has_fired: maker.rewrites_outermost(&rule.input),
        }
    });
}

#[test]
fn z3_proves_the_known_bits_of_each_operation() {
    prove_rules(include_str!("known_bits.txt"), |rule, maker| {
        let written = maker.make(&rule.input, Mode::Verbatim);
        let known = maker.terms.known(written);
        Outcome {
            error: disagreement(maker.terms, written, written),
            has_fired: known.zeros | known.ones != 0 || known.sign_bits > 1,
        }
    });
}

/// The proofs above would be worthless if they could not fail.
#[test]
#[should_panic(expected = "Satisfiable")]
fn z3_refutes_a_wrong_rule() {
    let wrong = "signed division is a shift\n    (sdiv x (shl 1 k)) => (ashr x k)";
    prove_rules(wrong, |rule, maker| {
        let written = maker.make(&rule.input, Mode::Verbatim);
        let claimed = maker.make(rule.result.as_ref().unwrap(), Mode::Simplified);
        Outcome {
            error: disagreement(maker.terms, written, claimed),
            has_fired: true,
        }
    });
}
