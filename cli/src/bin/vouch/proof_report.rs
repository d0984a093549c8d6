//! What the commands say of a proof, as text, as JSON and by their exit status.

use crate::report::{count, indented, pass_table};
use crate::{Status, solver_report};
use serde_json::{Value, json};
use vouch_driver::Runs;
use vouch_prove::{FunctionReport, REWRITE, Remedy, Report, Validator, Verdict};

pub fn status(proof: &Report, validator: &Validator) -> Status {
    Status::of(
        proof.is_refuted() || validator.is_contradicted(),
        !proof.is_proved(),
    )
}

/// The whole report. `only` are the runs that were to be proved, unless all were.
pub fn text(proof: &Report, validator: &Validator, only: &[Runs], is_verbose: bool) -> String {
    let coverage = proof.coverage();
    let table = pass_table(coverage.passes().filter(|&(pass, _)| pass != REWRITE));
    let mut verdicts = failures(proof) + &solver_report::contradictions(validator);
    let total = total(proof, only);
    let checked = solver_report::summary(validator);
    let ending = if only.is_empty() {
        format!("{checked}\n{total}")
    } else {
        verdicts.insert_str(0, &proved_changes(proof, only));
        format!("{total}{checked}\n")
    };
    let rules = is_verbose.then(|| solver_report::rule_table(validator));
    let mut parts = vec![verdicts, table, rules.unwrap_or_default(), ending];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// A line for each function that a pass changed, and on which it is proved.
fn proved_changes(proof: &Report, only: &[Runs]) -> String {
    let mut text = String::new();
    for function in &proof.functions {
        for result in &function.results {
            if result.changed && result.verdict == Verdict::Proved {
                let runs = runs_of(result.pass, only);
                text += &format!("{}: proved: {runs} on {}\n", place(function), function.name);
            }
        }
    }
    text
}

/// Those of the pass's runs that were to be proved.
fn runs_of(pass: &str, only: &[Runs]) -> String {
    let runs = only.iter().filter(|runs| runs.pass.name == pass);
    if runs.clone().any(|runs| runs.number.is_none()) {
        return pass.into();
    }
    runs.map(Runs::to_string).collect::<Vec<_>>().join(", ")
}

/// Every reason why something is not proved.
pub fn failures(proof: &Report) -> String {
    let mut text = String::new();
    for (function, result) in proof.failures() {
        let remedy = match result.remedy {
            Some(Remedy::Undone) => ", so the function is kept as it was before that pass",
            Some(Remedy::PlainTranslation) => {
                ", so the function is given its plainest translation, which is proved"
            }
            None => "",
        };
        text += &format!(
            "{}: {}: {} on {}{remedy}\n",
            place(function),
            result.verdict.word(),
            result.pass,
            function.name
        );
        text += &indented(result.verdict.detail().unwrap_or_default());
    }
    for function in &proof.functions {
        if function.results.is_empty() && !function.has_unproved_object {
            text += &format!(
                "{}: unknown: {} is already past the passes to prove\n",
                place(function),
                function.name
            );
        }
    }
    for function in &proof.functions {
        if let Some(callee) = &function.unproved_callee
            && function.failures().next().is_none()
        {
            text += &format!(
                "{}: unknown: {} holds the body of {callee}, which is not proved\n",
                place(function),
                function.name
            );
        }
    }
    for doubt in &proof.doubts {
        text += &format!("unknown: {doubt}\n");
    }
    text
}

/// How many functions were proved, and through which passes.
pub fn total(proof: &Report, only: &[Runs]) -> String {
    let passes: Vec<&str> = proof.coverage().passes().map(|(pass, _)| pass).collect();
    let scope = match passes[..] {
        [] => String::new(),
        [REWRITE] => " to refine the first file's".into(),
        _ if only.is_empty() => " through every pass that ran".into(),
        _ => {
            let runs: Vec<String> = passes.iter().map(|pass| runs_of(pass, only)).collect();
            let other = if runs == passes { "pass" } else { "run" };
            format!(" through {}; no other {other} was checked", runs.join(", "))
        }
    };
    let functions = count(functions(proof), "function");
    format!("{} of {functions} proved{scope}\n", proved(proof).count())
}

pub fn json(proof: &Report, validator: &Validator) -> String {
    let coverage = proof.coverage();
    let passes = coverage
        .passes()
        .map(|(pass, counts)| (pass, json!(counts)));
    let results = proof.functions.iter().flat_map(|function| {
        function.results.iter().map(move |result| {
            json!({
                "file": function.file,
                "line": function.line,
                "function": function.name,
                "pass": result.pass,
                "changed": result.changed,
                "verdict": result.verdict.word(),
                "detail": result.verdict.detail(),
            })
        })
    });
    let size = |function: &FunctionReport| function.instructions;
    let audit = validator.audit().unwrap_or_default();
    let object = json!({
        "functions": functions(proof),
        "functions_proved": proved(proof).count(),
        "instructions": proof.functions.iter().map(size).sum::<usize>(),
        "instructions_proved": proved(proof).map(size).sum::<usize>(),
        "passes": passes.collect::<Value>(),
        "doubts": proof.doubts,
        "audit": audit.counts(),
        "rules": solver_report::rules_json(validator),
        "contradictions": audit.contradictions,
        "results": results.collect::<Value>(),
    });
    format!("{object}\n")
}

fn functions(proof: &Report) -> usize {
    proof.functions.iter().filter(|it| it.is_function).count()
}

fn proved(proof: &Report) -> impl Iterator<Item = &FunctionReport> {
    proof
        .functions
        .iter()
        .filter(|function| function.is_proved())
}

fn place(function: &FunctionReport) -> String {
    match function.line {
        0 => function.file.clone(),
        line => format!("{}:{line}", function.file),
    }
}
