//! What the commands print, as text and as JSON.

use crate::Status;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use vouch_driver::{Error, Level, PASSES, Pass};
use vouch_faults::FAULTS;
use vouch_judge::{Coverage, Findings, FunctionReport, Judgement, REWRITE, Report, Tally};

/// Prints the result and passes the status on, which a reader that leaves early does not change.
pub fn print(text: &str, status: Status) -> Result<Status, Error> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("standard output", cause))
        }
        _ => Ok(status),
    }
}

pub fn passes() -> String {
    let level = |level| {
        if level == Level::O0 {
            String::new()
        } else {
            format!(" (from {level})")
        }
    };
    let line = |pass: &&Pass| {
        let required = if pass.optional { "" } else { " (required)" };
        format!(
            "{:<15} {}{}{required}\n",
            pass.name,
            pass.summary,
            level(pass.level())
        )
    };
    PASSES.iter().map(line).collect()
}

pub fn faults() -> String {
    FAULTS
        .iter()
        .map(|fault| format!("{:<23} {:<14} {}\n", fault.name, fault.pass, fault.summary))
        .collect()
}

pub fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub fn indented(detail: &str) -> String {
    detail.lines().map(|line| format!("    {line}\n")).collect()
}

fn place(function: &FunctionReport) -> String {
    if function.line == 0 {
        function.file.clone()
    } else {
        format!("{}:{}", function.file, function.line)
    }
}

pub fn failures(proof: &Report) -> String {
    let mut text = String::new();
    for (function, result) in proof.failures() {
        let undone = if result.undone {
            ", so the function is kept as it was before that pass"
        } else {
            ""
        };
        text += &format!(
            "{}: {}: {} on {}{undone}\n",
            place(function),
            result.verdict.word(),
            result.pass,
            function.name
        );
        text += &indented(result.verdict.detail().unwrap_or_default());
    }
    for function in proof
        .functions
        .iter()
        .filter(|function| function.results.is_empty())
    {
        text += &format!(
            "{}: unknown: {} is already past the passes to prove\n",
            place(function),
            function.name
        );
    }
    for function in proof
        .functions
        .iter()
        .filter(|function| function.failures().next().is_none())
    {
        let unproved = |callee| {
            format!(
                "{}: unknown: {} holds the body of {callee}, which is not proved\n",
                place(function),
                function.name
            )
        };
        text.extend(function.unproved_callee.iter().map(unproved));
    }
    text.extend(
        proof
            .doubts
            .iter()
            .map(|doubt| format!("unknown: {doubt}\n")),
    );
    text
}

fn coverage(coverage: &Coverage) -> String {
    pass_table(
        coverage
            .passes()
            .map(|(pass, n)| (pass, [n.changed, n.proved, n.unknown, n.refuted])),
    )
}

pub fn pass_table<'a>(counts: impl Iterator<Item = (&'a str, [usize; 4])>) -> String {
    let row = |pass: &str, cells: [String; 4]| {
        format!(
            "{pass:<14}{}\n",
            cells.map(|cell| format!("{cell:>9}")).concat()
        )
    };
    let rows: String = counts
        .map(|(pass, counts)| row(pass, counts.map(|n| n.to_string())))
        .collect();
    if rows.is_empty() {
        rows
    } else {
        row(
            "pass",
            ["changed", "proved", "unknown", "refuted"].map(String::from),
        ) + &rows
    }
}

fn coverage_json(coverage: &Coverage) -> Value {
    coverage
        .passes()
        .map(|(pass, counts)| (pass, json!(counts)))
        .collect()
}

fn proved(proof: &Report) -> impl Iterator<Item = &FunctionReport> {
    proof
        .functions
        .iter()
        .filter(|function| function.is_proved())
}

/// How many functions were proved, and through which passes.
pub fn total(proof: &Report, some_passes: bool) -> String {
    let passes: Vec<&str> = proof.coverage().passes().map(|(pass, _)| pass).collect();
    let scope = match passes[..] {
        [] => String::new(),
        [REWRITE] => " to refine the first file's".into(),
        _ if some_passes => format!(" through {}; no other pass was checked", passes.join(", ")),
        _ => " through every pass that ran".into(),
    };
    format!(
        "{} of {} proved{scope}\n",
        proved(proof).count(),
        count(proof.functions.len(), "function")
    )
}

pub fn proof(proof: &Report, some_passes: bool) -> String {
    let counts = proof.coverage();
    let table = if counts.passes().all(|(pass, _)| pass == REWRITE) {
        String::new()
    } else {
        coverage(&counts)
    };
    let parts = [failures(proof), table, total(proof, some_passes)];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn proof_json(proof: &Report) -> String {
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
    let object = json!({
        "functions": proof.functions.len(),
        "functions_proved": proved(proof).count(),
        "instructions": proof.functions.iter().map(|function| function.instructions).sum::<usize>(),
        "instructions_proved": proved(proof).map(|function| function.instructions).sum::<usize>(),
        "passes": coverage_json(&proof.coverage()),
        "doubts": proof.doubts,
        "results": results.collect::<Value>(),
    });
    format!("{object}\n")
}

pub fn audit(findings: &Findings, folders: &[PathBuf]) -> String {
    let row = |name: &str, cells: [String; 5]| {
        format!(
            "{name:<23}{}\n",
            cells.map(|cell| format!("{cell:>12}")).concat()
        )
    };
    let counts = |(name, n): (&&str, &Tally)| {
        row(
            name,
            [
                n.trials,
                n.ill_formed,
                n.proved,
                n.told_apart,
                n.proved_and_told_apart,
            ]
            .map(|n| n.to_string()),
        )
    };
    let mut text = String::new();
    for (lapse, folder) in findings.lapses.iter().zip(folders) {
        text += &format!(
            "{}: {}\n{}\n",
            folder.display(),
            lapse.title,
            indented(&lapse.detail)
        );
    }
    for (heading, table) in [("damage", &findings.by_kind), ("pass", &findings.by_pass)] {
        text += &row(
            heading,
            ["trials", "ill-formed", "proved", "told apart", "both"].map(String::from),
        );
        text += &(table.iter().map(counts).collect::<String>() + "\n");
    }
    let Tally {
        trials,
        ill_formed,
        proved,
        told_apart,
        proved_and_told_apart: both,
    } = findings.total;
    let trials = count(trials, "trial");
    let panics = count(findings.lapses.len() - both, "panic");
    text + &format!(
        "{trials}: {ill_formed} ill-formed, {proved} proved, {told_apart} told apart, {both} proved and told apart, {panics}\n"
    )
}

pub fn audit_json(findings: &Findings, folders: &[PathBuf]) -> String {
    let lapses = findings.lapses.iter().zip(folders);
    let lapses =
        lapses.map(|(it, folder)| json!({ "title": it.title, "detail": it.detail, "saved": folder.to_string_lossy() }));
    let total = findings.total;
    let passes = &findings.by_pass;
    let kinds = &findings.by_kind;
    format!(
        "{}\n",
        json!({ "total": total, "passes": passes, "kinds": kinds, "findings": lapses.collect::<Value>() })
    )
}

/// How many agreed, differed and were skipped.
fn tally(judgements: &[Judgement]) -> (usize, usize, usize) {
    let agreed = judgements
        .iter()
        .filter(|judgement| matches!(judgement, Judgement::Agreed { .. }))
        .count();
    let differed = judgements
        .iter()
        .filter(|judgement| matches!(judgement, Judgement::Differed(_)))
        .count();
    (agreed, differed, judgements.len() - agreed - differed)
}

pub fn comparisons(programs: &[PathBuf], judgements: &[Judgement]) -> String {
    let mut text = String::new();
    for (program, judgement) in programs.iter().zip(judgements) {
        let verdict = match judgement {
            Judgement::Agreed {
                not_interpreted: None,
            } => "agreed\n".into(),
            Judgement::Agreed {
                not_interpreted: Some(why),
            } => format!("agreed under qemu; not interpreted: {why}\n"),
            Judgement::Differed(finding) => {
                format!("differed: {finding}\n{}", indented(&finding.detail))
            }
            Judgement::Skipped(skip, detail) => {
                format!("not compared: {skip}\n{}", indented(detail))
            }
        };
        text += &format!("{}: {verdict}", program.display());
    }
    let (agreed, differed, skipped) = tally(judgements);
    text + &format!(
        "{}: {agreed} agreed, {differed} differed, {skipped} not compared\n",
        count(programs.len(), "program")
    )
}

pub fn comparisons_json(programs: &[PathBuf], judgements: &[Judgement]) -> String {
    let results = programs.iter().zip(judgements).map(|(program, judgement)| {
        let (verdict, kind, pass, detail) = match judgement {
            Judgement::Agreed { not_interpreted } => ("agreed", None, None, not_interpreted.as_ref()),
            Judgement::Differed(finding) => {
                ("differed", Some(finding.kind.to_string()), finding.blame, Some(&finding.detail))
            }
            Judgement::Skipped(skip, detail) => ("skipped", Some(skip.to_string()), None, Some(detail)),
        };
        json!({ "file": program.to_string_lossy(), "verdict": verdict, "kind": kind, "pass": pass, "detail": detail })
    });
    let (agreed, differed, _) = tally(judgements);
    format!(
        "{}\n",
        json!({ "programs": programs.len(), "compared": agreed + differed, "results": results.collect::<Value>() })
    )
}
