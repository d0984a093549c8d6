//! Holds the validator's rules against concrete values, in process.
//!
//! A case first chooses a *witness*: a value for each symbol, mostly at a corner of its width. It
//! then makes facts that are true of the witness with nothing to spare, and asks about goals that
//! are only just true or only just false of it. A rule that is out by one therefore says yes to
//! something that the witness refutes. Every answer is also held against some neighbours of the
//! witness, wherever they satisfy the facts.
//!
//! The values are worked out here, with none of the kernel's arithmetic, so the same cases test
//! what the audit trusts: Z3 must never find a formula unsatisfiable that the witness satisfies.
//!
//! | Module | Holds |
//! |---|---|
//! | `fixture` | The module that terms speak of, and where its objects lie |
//! | `valuation`, `operators` | The value of a term |
//! | `case`, `questions` | The way to the rules, on which every answer is checked |
//! | `values`, `expressions`, `conditions` | Corners, terms, and tight facts and goals |
//! | `subjects` | The cases, by the family of rules that they aim at |
//! | `audit` | The check of the axioms and of the two encodings |

#![deny(missing_docs)]

mod audit;
mod case;
mod conditions;
mod expressions;
mod fixture;
mod operators;
mod questions;
mod subjects;
#[cfg(test)]
mod tests;
mod valuation;
mod values;

use arbitrary::Unstructured;
use case::Case;
use std::collections::BTreeMap;
use subjects::{Division, Subject};
use vouch_generate::Dice;
use vouch_kernel::{Model, Options, Refinement};
use vouch_rules::{RuleSet, Tier};

/// Z3's work for one query. The goals are small, and one that is given up costs only a "yes". The
/// audit gives a question a tenth of its budget.
const BUDGET: u32 = 100_000;

/// A conclusion that concrete values refute, described for people.
#[derive(Debug)]
pub struct Unsound(pub String);

/// How often each kind of question, each rule and each level of effort gave a conclusion.
type Conclusions = BTreeMap<String, u64>;

/// What a case has Z3 do, which takes far longer than all the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    /// Nothing.
    RulesAlone,
    /// Answer the queries of the rules.
    WithSolver,
    /// Answer the audit about goals that the witness refutes.
    Audited,
}

/// Checks the case that the bytes stand for. Any error is a bug in vouch, whatever the bytes.
pub fn check(input: &[u8]) -> Result<(), Unsound> {
    let mut bytes = Unstructured::new(input);
    let mut dice = Dice::new(&mut bytes);
    let subject = dice.pick(&Subject::ALL);
    let mode = dice.weighted(&[
        (60, Mode::RulesAlone),
        (2, Mode::WithSolver),
        (1, Mode::Audited),
    ]);
    run(subject, mode, dice).map(drop)
}

fn run(subject: Subject, mode: Mode, mut dice: Dice) -> Result<Conclusions, Unsound> {
    let division = (subject == Subject::Divisions).then(|| Division::new(&mut dice));
    let divisions = division.as_ref().map(Division::module);
    let module = divisions
        .as_ref()
        .unwrap_or_else(|| fixture::module(&mut dice));
    let versions = [0, module.functions.len() - 1].map(|index| &module.functions[index]);
    let options = Options {
        budget: if mode == Mode::Audited {
            10 * BUDGET
        } else {
            BUDGET
        },
        ..Options::default()
    };
    let refinement =
        Refinement::new(&module.globals, versions, &options).expect("the fixture is well-formed");
    let model = Model::new(&refinement).expect("the versions are alike");
    let tier = dice.pick(&[Tier::NoSolver, Tier::Quick, Tier::Standard, Tier::Thorough]);
    let mut rules = RuleSet::new(&model, tier);
    rules.prover.may_ask = mode == Mode::WithSolver;
    let generate = |rules: &mut RuleSet| {
        let mut case = Case::new(rules, dice, mode);
        match &division {
            Some(division) => division.check(&mut case, versions[1]),
            None => subject.check(&mut case),
        }
        case.finish()
    };
    match mode {
        Mode::Audited if division.is_none() => audit::check(&model, rules, generate),
        _ => generate(&mut rules).map(|report| report.conclusions),
    }
}
