//! `vouch diff`.

use crate::Status;
use crate::args::CompileArgs;
use crate::report::{self, count, indented};
use crate::testbed::TestbedArgs;
use clap::Args;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Duration;
use vouch_diff::{Bundle, DiffOutcome, Program, SkipReason};
use vouch_driver::{Error, Source};

#[derive(Args)]
pub struct DiffArgs {
    /// Whole programs, one to a file
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    pub paths: Vec<PathBuf>,
    /// The files, and those in the folders, are one program
    #[arg(long)]
    pub together: bool,
    /// The CPU time in which gcc's build must end; ours get ten times as much
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = 1..=86_400)]
    pub timeout: i64,
    /// The interpreter's budget
    #[arg(long, value_name = "N", default_value_t = vouch_interp::Options::default().max_steps)]
    pub steps: u64,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub testbed: TestbedArgs,
    #[command(flatten)]
    pub compile: CompileArgs,
}

pub fn diff(args: &DiffArgs) -> Result<Status, Error> {
    let programs = match args.together {
        true => args.paths[..1].to_vec(),
        false => vouch_diff::programs_in(&args.paths)?,
    };
    let setup = args.testbed.setup(
        &args.compile,
        Duration::from_secs(args.timeout.unsigned_abs()),
        args.steps,
    )?;
    setup.tools.check()?;
    let bar = ProgressBar::new(programs.len() as u64);
    let run = |path: &PathBuf| {
        let program = match args.together {
            true => Program::saved(&Bundle::gather(&args.paths)?)?,
            false => Program::of(&Source::read_program(path)?)?,
        };
        setup
            .with_diff_test(|test| test.run(&program))
            .inspect(|_| bar.inc(1))
    };
    let outcomes: Vec<DiffOutcome> = programs.par_iter().map(run).collect::<Result<_, _>>()?;
    bar.finish_and_clear();
    let counts = Counts::of(&outcomes);
    let gcc_failed =
        |outcome: &DiffOutcome| matches!(outcome, DiffOutcome::Skipped(SkipReason::GccFailed, _));
    let status = match Status::of(counts.differed > 0, counts.skipped > 0) {
        Status::UNKNOWN if outcomes.iter().any(gcc_failed) => Status::BAD_INPUT,
        status => status,
    };
    let render = if args.json { to_json } else { to_text };
    report::print(&render(&programs, &outcomes), status)
}

#[derive(Default)]
struct Counts {
    agreed: usize,
    differed: usize,
    skipped: usize,
}

impl Counts {
    fn of(outcomes: &[DiffOutcome]) -> Counts {
        let mut counts = Counts::default();
        for outcome in outcomes {
            match outcome {
                DiffOutcome::Agreed { .. } => counts.agreed += 1,
                DiffOutcome::Differed(_) => counts.differed += 1,
                DiffOutcome::Skipped(..) => counts.skipped += 1,
            }
        }
        counts
    }
}

fn to_text(programs: &[PathBuf], outcomes: &[DiffOutcome]) -> String {
    let mut text = String::new();
    for (program, outcome) in programs.iter().zip(outcomes) {
        let verdict = match outcome {
            DiffOutcome::Agreed { not_interpreted } => match not_interpreted {
                None => "agreed\n".into(),
                Some(why) => format!("agreed under qemu; not interpreted: {why}\n"),
            },
            DiffOutcome::Differed(discrepancy) => {
                format!("differed: {discrepancy}\n{}", indented(&discrepancy.detail))
            }
            DiffOutcome::Skipped(reason, detail) => {
                format!("not compared: {reason}\n{}", indented(detail))
            }
        };
        text += &format!("{}: {verdict}", program.display());
    }
    let Counts {
        agreed,
        differed,
        skipped,
    } = Counts::of(outcomes);
    let programs = count(programs.len(), "program");
    text + &format!("{programs}: {agreed} agreed, {differed} differed, {skipped} not compared\n")
}

fn to_json(programs: &[PathBuf], outcomes: &[DiffOutcome]) -> String {
    let results = programs.iter().zip(outcomes).map(|(program, outcome)| {
        let file = program.to_string_lossy();
        match outcome {
            DiffOutcome::Agreed { not_interpreted } => json!({
                "file": file, "verdict": "agreed", "kind": null,
                "pass": null, "detail": not_interpreted,
            }),
            DiffOutcome::Differed(discrepancy) => json!({
                "file": file, "verdict": "differed", "kind": discrepancy.symptom.to_string(),
                "pass": discrepancy.blame, "detail": discrepancy.detail,
            }),
            DiffOutcome::Skipped(reason, detail) => json!({
                "file": file, "verdict": "skipped", "kind": reason.to_string(),
                "pass": null, "detail": detail,
            }),
        }
    });
    let counts = Counts::of(outcomes);
    let object = json!({
        "programs": programs.len(),
        "compared": counts.agreed + counts.differed,
        "results": results.collect::<Value>(),
    });
    format!("{object}\n")
}
