//! Holds the audit's axioms and its two encodings against the witness. Each of the kernel's
//! unknowns is pinned to its value, so a wrong axiom or a wrong encoding leaves no solution.

use crate::case::{Report, has_value, listing, terms_of};
use crate::valuation::Valuation;
use crate::{Conclusions, Unsound};
use vouch_ir::Block;
use vouch_ir::cfg::Lists;
use vouch_kernel::{
    Advice, Answer, Assertion, Audit, Axioms, Build, Context, Cutset, Effort, Encoding, Fact,
    FactSet, Goal, Kind, Model, Patience, Premise, Proof, Rules, Term,
};
use vouch_rules::RuleSet;

/// How many of a case's goals, and of its operations, are put to Z3.
const MOST_GOALS: usize = 3;
const MOST_OPERATIONS: usize = 40;

/// Runs the case inside an audit, which only a complete proof gives.
pub fn check<'a>(
    model: &'a Model<'a>,
    rules: RuleSet<'a>,
    generate: impl FnOnce(&mut RuleSet) -> Result<Report, Unsound>,
) -> Result<Conclusions, Unsound> {
    let cutset = Cutset {
        is_cut: vec![false],
        rank: vec![0],
        live: Lists::new(0, &[]),
    };
    let mut proof = prove_fixture(model, &cutset, rules);
    let mut audit = proof.finish().expect("the proof is complete");
    let mut report = generate(audit.rules_mut())?;
    let witness = &mut report.witness;

    let mut equations = Vec::new();
    for node in report.written.iter().take(MOST_OPERATIONS) {
        let term = audit.terms().verbatim(node.kind, node.width(), node.args());
        equations.push(pin(&mut audit, witness, term));
    }
    let all_hold = audit.terms().all(&equations);
    let mut refuted = report
        .refuted
        .split_off(report.refuted.len().saturating_sub(MOST_GOALS));
    refuted.push((FactSet::default(), Goal::Fails(all_hold)));
    for (facts, goal) in refuted {
        for encoding in [Encoding::Bits, Encoding::Integers] {
            let answer = ask(&mut audit, witness, (facts, goal), encoding)?;
            let conclusion = format!("{answer:?} in {encoding:?}");
            *report.conclusions.entry(conclusion).or_default() += 1;
        }
    }
    Ok(report.conclusions)
}

/// The fixture's function has one block, so one step shows that it refines itself.
fn prove_fixture<'a>(
    model: &'a Model<'a>,
    cutset: &'a Cutset,
    rules: RuleSet<'a>,
) -> Proof<'a, RuleSet<'a>> {
    let (mut proof, entry) =
        Proof::new(model, [cutset; 2], rules, None).expect("it can be entered");
    let assertion = Assertion {
        state: entry.state().clone(),
        symbols: Vec::new(),
        conjuncts: Vec::new(),
    };
    let mut invariant = (proof.declare(entry.points(), assertion)).expect("it has no own symbol");
    assert!(proof.close(&entry, &mut invariant).is_ok());
    let advice = Advice {
        movers: [true; 2],
        are_paired: &|_| true,
        effort: Effort::Rules,
    };
    (proof.step(&invariant, &advice)).expect("a function refines itself");
    proof
}

/// The condition that the term has its value in the witness.
fn pin(audit: &mut Audit<RuleSet>, witness: &mut Valuation, term: Term) -> Term {
    let value = witness.of(&audit.rules().prover.terms, term);
    let terms = &mut audit.terms();
    let value = terms.constant_like(term, value);
    terms.eq(term, value)
}

/// Asks about a goal that the witness refutes.
fn ask(
    audit: &mut Audit<RuleSet>,
    witness: &mut Valuation,
    (mut facts, goal): (FactSet, Goal),
    encoding: Encoding,
) -> Result<Answer, Unsound> {
    let tree = audit.rules().tree();
    let mut roots = terms_of(goal);
    roots.extend(tree.ancestry(facts).map(|set| tree.newest(set).condition));
    for term in audit.terms().subterms(&roots) {
        let kind = audit.terms().kind(term);
        let is_unknown = matches!(kind, Kind::Symbol | Kind::Base | Kind::Load | Kind::LoadTag);
        if is_unknown && has_value(&audit.terms(), term) {
            let pin = pin(audit, witness, term);
            let fact = Fact::new(&audit.terms(), pin, true);
            let tree = audit.rules_mut().tree_mut();
            facts = tree.extend(facts, fact, (Block::from_u32(0), 0));
        }
    }
    let premises = audit.rules().tree().ancestry(facts).map(Premise::Fact);
    let context = Context {
        premises: premises.collect(),
        axioms: Axioms::All,
        encoding,
        ..Context::default()
    };
    let statement = audit.add_step(facts, goal);
    match audit.ask(statement, &context, Patience::Short, |_, _| false) {
        Answer::Unsatisfiable => {
            let lines = listing(&audit.rules().prover.terms, witness, &roots).join("\n");
            Err(Unsound(format!(
                "the audit confirms {goal:?} in {encoding:?}\n{lines}"
            )))
        }
        answer => Ok(answer),
    }
}
