//! `vouch reduce` and `vouch triage`.

use crate::args::Compile;
use crate::{Status, progress, report};
use clap::Args;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use vouch_driver::{
    Error, FileId, Mode, check_is_no_input, ordinary_file, print_message, write_atomically,
};
use vouch_judge::{Compiler, Injector};
use vouch_reduce::{Diagnosis, Setup};
use vouch_triage::{Bug, Options, Summary, files_of_finding};

#[derive(Args)]
pub struct Reduce {
    /// C, IR text in a .vir file, a libFuzzer artifact, or the folder of a finding
    pub file: PathBuf,
    /// Where the smallest program so far is kept
    #[arg(
        short,
        long = "out",
        value_name = "OUT",
        required_unless_present = "cvise_script"
    )]
    pub output: Option<PathBuf>,
    /// Write an interestingness test for cvise
    #[arg(long, value_name = "SCRIPT")]
    pub cvise_script: Option<PathBuf>,
    #[command(flatten)]
    pub trial: Trial,
}

#[derive(Args)]
pub struct Triage {
    /// C or IR text, libFuzzer artifacts, findings, and folders of any of them, such as a campaign's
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
    #[arg(long, conflicts_with_all = ["check", "each", "json"])]
    pub promote: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub trial: Trial,
}

#[derive(Args)]
pub struct Trial {
    /// Test this compiler instead of vouch: any for RISC-V that takes gcc's arguments
    #[arg(long, value_name = "COMMAND", conflicts_with = "faults")]
    pub cc: Option<Compiler>,
    /// Leave out the faults that a finding records
    #[arg(long, conflicts_with = "faults")]
    pub no_inject: bool,
    /// The CPU time in which gcc's build must end; ours get ten times as much
    #[arg(long, value_name = "SECONDS", default_value_t = 1, value_parser = 1..=86_400)]
    pub timeout: i64,
    /// The interpreter's budget
    #[arg(long, value_name = "N", default_value_t = 200_000_000)]
    pub steps: u64,
    #[command(flatten)]
    pub compile: Compile,
}

impl Trial {
    fn options(&self) -> Result<Options, Error> {
        Injector::within(&self.compile.faults, &self.compile.flags.settings()?.plan())?;
        let setup = Setup {
            flags: self.compile.flags.0.clone(),
            faults: self.compile.faults.clone(),
            cc: self.cc.clone(),
            cpu_time: Duration::from_secs(self.timeout.unsigned_abs()),
            max_steps: self.steps,
            vouch: std::env::current_exe()
                .map_err(|cause| Error::io("the path of vouch", cause))?,
        };
        Ok(Options {
            setup,
            no_inject: self.no_inject,
        })
    }
}

/// Reducing a panic meets it thousands of times, and once is enough to show.
fn show_each_panic_once() {
    let show = std::panic::take_hook();
    let shown = Mutex::new(HashSet::new());
    std::panic::set_hook(Box::new(move |panic| {
        if shown
            .lock()
            .is_ok_and(|mut shown| shown.insert(panic.location().map(ToString::to_string)))
        {
            show(panic);
        }
    }));
}

fn lines(text: &[u8]) -> usize {
    text.split_inclusive(|&byte| byte == b'\n').count()
}

/// Fails if one of the outputs is one of the inputs, or is part of any finding.
fn check_outputs(args: &Reduce, inputs: &[PathBuf]) -> Result<(), Error> {
    for output in args.output.iter().chain(&args.cvise_script) {
        check_is_no_input(output, &Vec::from_iter(inputs.iter().map(PathBuf::as_path)))?;
        if files_of_finding(output)
            .iter()
            .any(|file| is_same_place(file, output))
        {
            return Err(Error::Usage(format!(
                "{} is part of a finding, which is never overwritten",
                output.display()
            )));
        }
    }
    Ok(())
}

/// Whether two paths lead to one file, or would if it were made.
fn is_same_place(a: &Path, b: &Path) -> bool {
    let place = |path: &Path| {
        let file = std::path::absolute(ordinary_file(path).ok()?).ok()?;
        Some((FileId::of(file.parent()?)?, file.file_name()?.to_owned()))
    };
    place(a).is_some_and(|a| Some(a) == place(b))
}

pub fn reduce(args: &Reduce) -> Result<Status, Error> {
    show_each_panic_once();
    let mut input = args.trial.options()?.input(&args.file)?;
    check_outputs(args, &input.files())?;
    let output = args.output.as_deref().map(ordinary_file).transpose()?;
    let script = args
        .cvise_script
        .as_deref()
        .map(ordinary_file)
        .transpose()?;
    if output
        .as_ref()
        .zip(script.as_ref())
        .is_some_and(|(output, script)| is_same_place(output, script))
    {
        return Err(Error::Usage(
            "--out and --cvise-script name the same file".into(),
        ));
    }
    vouch_judge::check_tools()?;
    let nothing = |why: &str| {
        format!(
            "{}: there is no failure to reduce: {why}",
            args.file.display()
        )
    };
    let finding = match input.diagnose()? {
        Diagnosis::Fails(finding) => finding,
        Diagnosis::Passes => return Err(Error::Usage(nothing("the program passes"))),
        Diagnosis::Invalid(why) | Diagnosis::Unknown(why) => {
            return Err(Error::Usage(nothing(&why)));
        }
    };
    input.case.narrow(&finding)?;
    check_outputs(args, &input.headers(&finding)?)?;
    if let Some(script) = &script {
        write_atomically(
            script,
            vouch_reduce::cvise_script(&input.case, &finding)?.as_bytes(),
            Mode::Executable,
        )?;
    }
    let Some(output) = &output else {
        return Ok(Status::GOOD);
    };
    let bar = progress::spinner();
    let reduced = vouch_reduce::reduce(&input.case, &finding, &mut |text| {
        bar.set_message(format!("{finding}: {} lines", lines(text)));
        write_atomically(output, text, Mode::Data)
    })?;
    bar.finish_and_clear();
    let [before, after] = [&input.case, &reduced.case].map(|case| lines(&case.source.bytes));
    let finding = &reduced.finding;
    let detail = report::indented(&reduced.finding.detail);
    let text = format!(
        "{}: {finding}\n{detail}{before} lines became {after}, in {} tests\n",
        output.display(),
        reduced.tests
    );
    report::print(&text, Status::GOOD)
}

pub fn triage(args: &Triage) -> Result<Status, Error> {
    if args.promote {
        let corpus = args
            .out
            .as_deref()
            .unwrap_or(Path::new("corpus/regressions"));
        let promote = |finding: &PathBuf| {
            Ok(format!(
                "{}\n",
                vouch_triage::promote(finding, corpus)?.display()
            ))
        };
        return report::print(
            &args
                .paths
                .iter()
                .map(promote)
                .collect::<Result<String, Error>>()?,
            Status::GOOD,
        );
    }
    match sort_out(args) {
        Ok(Status::BAD_INPUT | Status::UNKNOWN) if args.check => Ok(Status::NOT_RUN),
        Err(error) if args.check => {
            error.print("vouch");
            Ok(Status::NOT_RUN)
        }
        status => status,
    }
}

fn sort_out(args: &Triage) -> Result<Status, Error> {
    show_each_panic_once();
    let bar = progress::spinner();
    let triage = vouch_triage::Triage {
        options: &args.trial.options()?,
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
    report::print(
        &if args.json {
            summary_json(&summary)
        } else {
            summary_text(&summary)
        },
        status,
    )
}

fn summary_text(summary: &Summary) -> String {
    let mut text = String::new();
    for bug in &summary.bugs {
        text += &format!(
            "{}: {}: {}, from {}\n",
            bug.id,
            bug.state,
            bug.finding,
            report::count(bug.programs.len(), "program")
        );
        text += &report::indented(&bug.finding.detail);
        bug.reduced
            .iter()
            .for_each(|path| text += &format!("    reduced: {}\n", path.display()));
    }
    summary
        .fixed
        .iter()
        .for_each(|folder| text += &format!("{}: fixed\n", folder.display()));
    for (word, programs) in [("unknown", &summary.unknown), ("invalid", &summary.invalid)] {
        programs.iter().for_each(|(path, why)| {
            text += &format!("{}: {word}\n{}", path.display(), report::indented(why))
        });
    }
    let new = summary
        .bugs
        .iter()
        .filter(|bug| bug.state == vouch_triage::State::New)
        .count();
    let open = summary.bugs.len() - new;
    let fixed = summary.fixed.len();
    let undecided = summary.unknown.len() + summary.invalid.len();
    let programs = report::count(summary.programs, "program");
    text + &format!(
        "{programs}: {new} new, {open} still open, {fixed} fixed, {undecided} not judged\n"
    )
}

fn summary_json(summary: &Summary) -> String {
    let paths = |paths: &[PathBuf]| {
        paths
            .iter()
            .map(|path| path.to_string_lossy())
            .collect::<Value>()
    };
    let bug = |bug: &Bug| {
        json!({
            "id": bug.id, "state": bug.state.to_string(), "kind": bug.finding.kind, "pass": bug.finding.blame,
            "level": bug.finding.level.map(|level| level.to_string()), "faults": bug.faults, "detail": bug.finding.detail,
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
