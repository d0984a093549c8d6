//! `vouch triage`.

use crate::reproduce::{ReproduceArgs, show_each_panic_once};
use crate::{Status, progress, report};
use clap::Args;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use vouch_driver::print_message;
use vouch_prove::Error;
use vouch_triage::{Bug, TriageSummary};

#[derive(Args)]
pub struct TriageArgs {
    /// C or IR text, libFuzzer artifacts, findings, and folders of any of them, such as a
    /// campaign's
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Where findings are kept [default: vouch-triage, or with --promote corpus/regressions]
    #[arg(short, long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Reduce and write nothing, and exit with 125 in place of 2 or 3, for `git bisect run`
    #[arg(long, conflicts_with = "out")]
    pub check: bool,
    /// Give each failing program a finding of its own
    #[arg(long)]
    pub each: bool,
    /// Copy these findings into the corpus of regressions
    #[arg(long, conflicts_with_all = ["check", "each", "json", "together"])]
    pub promote: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reproduce: ReproduceArgs,
}

pub fn triage(args: &TriageArgs) -> Result<Status, Error> {
    if args.promote {
        return promote(args);
    }
    match group_and_reduce(args) {
        Ok(Status::BAD_INPUT | Status::UNKNOWN) if args.check => Ok(Status::NOT_RUN),
        Err(error) if args.check => {
            error.print("vouch");
            Ok(Status::NOT_RUN)
        }
        status => status,
    }
}

fn promote(args: &TriageArgs) -> Result<Status, Error> {
    let corpus = args
        .out
        .as_deref()
        .unwrap_or(Path::new("corpus/regressions"));
    let mut text = String::new();
    for finding in &args.paths {
        text += &format!("{}\n", vouch_triage::promote(finding, corpus)?.display());
    }
    Ok(report::print(&text, Status::GOOD)?)
}

fn group_and_reduce(args: &TriageArgs) -> Result<Status, Error> {
    show_each_panic_once();
    let bar = progress::spinner();
    let triage = vouch_triage::Triage {
        options: &args.reproduce.options()?,
        out: (!args.check).then(|| args.out.as_deref().unwrap_or(Path::new("vouch-triage"))),
        each: args.each,
        progress: &|message| bar.set_message(message),
    };
    let summary = triage.run(&args.paths)?;
    bar.finish_and_clear();
    if summary.programs == 0 {
        print_message("vouch: there is no program, artifact or finding to triage");
    }
    let status = match Status::of(!summary.bugs.is_empty(), !summary.unknown.is_empty()) {
        Status::GOOD | Status::UNKNOWN if !summary.invalid.is_empty() => Status::BAD_INPUT,
        status => status,
    };
    let render = if args.json { to_json } else { to_text };
    Ok(report::print(&render(&summary), status)?)
}

fn to_text(summary: &TriageSummary) -> String {
    let mut text = String::new();
    for bug in &summary.bugs {
        text += &format!(
            "{}: {}: {}, from {}\n",
            bug.id,
            bug.state,
            bug.record.heading(),
            report::count(bug.programs.len(), "program")
        );
        if !bug.presumed.is_empty() {
            text += &format!(
                "    and presumably from {} more, which were not reduced\n",
                bug.presumed.len()
            );
        }
        text += &report::indented(&bug.record.detail);
        if let Some(path) = &bug.reduced {
            text += &format!("    reduced: {}\n", path.display());
        }
    }
    for folder in &summary.fixed {
        text += &format!("{}: fixed\n", folder.display());
    }
    for (word, programs) in [("unknown", &summary.unknown), ("invalid", &summary.invalid)] {
        for (path, why) in programs {
            text += &format!("{}: {word}\n{}", path.display(), report::indented(why));
        }
    }
    let new = summary
        .bugs
        .iter()
        .filter(|bug| bug.state == vouch_triage::BugState::New)
        .count();
    let open = summary.bugs.len() - new;
    let fixed = summary.fixed.len();
    let undecided = summary.unknown.len() + summary.invalid.len();
    let programs = report::count(summary.programs, "program");
    text + &format!(
        "{programs}: {new} new, {open} still open, {fixed} fixed, {undecided} not judged\n"
    )
}

fn to_json(summary: &TriageSummary) -> String {
    let paths = |paths: &[PathBuf]| {
        paths
            .iter()
            .map(|path| path.to_string_lossy())
            .collect::<Value>()
    };
    let bug = |bug: &Bug| {
        json!({
            "id": bug.id, "state": bug.state.to_string(), "kind": bug.record.kind, "pass": bug.record.pass,
            "level": bug.record.level, "faults": bug.record.faults, "detail": bug.record.detail, "presumed": paths(&bug.presumed),
            "reduced": bug.reduced.as_ref().map(|path| path.to_string_lossy()), "programs": paths(&bug.programs),
        })
    };
    let undecided = summary.unknown.iter().chain(&summary.invalid);
    let skipped: Vec<Value> = undecided
        .map(|(path, why)| json!({ "file": path.to_string_lossy(), "detail": why }))
        .collect();
    let object = json!({
        "programs": summary.programs, "compared": summary.compared, "skipped": skipped,
        "findings": summary.bugs.iter().map(bug).collect::<Value>(), "fixed": paths(&summary.fixed),
    });
    format!("{object}\n")
}
