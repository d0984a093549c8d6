//! `vouch validate`.

use crate::args::{CompileArgs, FunctionArgs};
use crate::input::{function_names, load};
use crate::progress::{self, ProofProgress};
use crate::workings::Workings;
use crate::{Status, proof_report, report};
use clap::Args;
use indicatif::ProgressBar;
use std::path::{Path, PathBuf};
use vouch_diff::programs_in;
use vouch_driver::{Runs, Settings, print_message, start_timing, time_report};
use vouch_prove::{Error, Listener, Prover, Report, Validator};

#[derive(Args)]
pub struct ValidateArgs {
    /// C, IR text in a .vir file, or a folder of them
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    pub files: Vec<PathBuf>,
    /// Prove only this pass, or this run of it; repeat it for several
    #[arg(long = "pass", value_name = "NAME[:RUN]", value_delimiter = ',')]
    pub passes: Vec<Runs>,
    #[command(flatten)]
    pub functions: FunctionArgs,
    /// Prove that each function of AFTER refines its namesake in FILE
    #[arg(long, value_name = "AFTER", conflicts_with_all = ["passes", "faults"])]
    pub against: Option<PathBuf>,
    /// Write each query and lemma as SMT-LIB, with Z3's answer as its :status
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
    /// Do not have Z3 check the validator's own rules, which is quicker
    #[arg(long)]
    pub no_audit: bool,
    /// Show each change as a diff, with the invariants and obligations of its proof
    #[arg(short, long, conflicts_with = "json")]
    pub verbose: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub compile: CompileArgs,
}

pub fn validate(args: &ValidateArgs) -> Result<Status, Error> {
    let mut settings = args.compile.settings()?;
    settings.front.records_promises = args.against.is_some();
    let spinner = progress::spinner();
    let progress = ProofProgress(&spinner);
    let pipeline = settings.pipeline();
    let workings = Workings::new(&pipeline);
    let mut listeners: Vec<&dyn Listener> = vec![&progress];
    if args.verbose {
        listeners.push(&workings);
    }
    let prover = Prover {
        only: &args.passes,
        functions: &args.functions.names,
        listeners: &listeners,
        validator: Validator::new()?.with_audit(!args.no_audit),
    };
    if settings.reports_time {
        start_timing();
    }
    // A folder that cannot be made should stop the run before its proofs, not after.
    if let Some(folder) = &args.emit_smt {
        prover.validator.write_queries(folder)?;
    }
    let mut shown = String::new();
    let mut proof = Report::default();
    let names = prove_files(args, &settings, &prover, &spinner, |report| {
        shown += &workings.take(&report);
        proof.functions.extend(report.functions);
        proof.doubts.extend(report.doubts);
    })?;
    spinner.finish_and_clear();
    args.functions
        .check(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
    check_all_reported(&args.functions, &proof)?;
    if let Some(table) = time_report() {
        print_message(table);
        print_message(prover.validator.solver_report());
    }
    if let Some(folder) = &args.emit_smt {
        let count = prover.validator.write_queries(folder)?;
        print_message(format_args!(
            "vouch: queries written to {}: {count}",
            folder.display()
        ));
    }
    let validator = &prover.validator;
    let text = if args.json {
        proof_report::json(&proof, validator)
    } else {
        shown + &proof_report::text(&proof, validator, &args.passes, args.verbose)
    };
    Ok(report::print(
        &text,
        proof_report::status(&proof, validator),
    )?)
}

/// Gives the report on each file to `add`, and returns the names of all their functions.
fn prove_files(
    args: &ValidateArgs,
    settings: &Settings,
    prover: &Prover,
    spinner: &ProgressBar,
    mut add: impl FnMut(Report),
) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    let mut load = |path: &Path| {
        let module = spinner.suspend(|| load(path, settings))?;
        names.extend(function_names(&module).into_iter().map(String::from));
        Ok::<_, Error>(module)
    };
    if let Some(after) = &args.against {
        let [before] = &args.files[..] else {
            let message = "--against compares one file with one other";
            return Err(vouch_driver::Error::Usage(message.into()).into());
        };
        let paths = [&*before.to_string_lossy(), &*after.to_string_lossy()];
        spinner.set_message(format!("proving {} against {}", paths[1], paths[0]));
        add(prover.prove_against(&load(before)?, &load(after)?, paths)?);
        return Ok(names);
    }
    let pipeline = settings.pipeline();
    // A run that is not there should stop the command even if no file has a chosen function.
    pipeline.positions(&args.passes)?;
    for file in files_in(&args.files)? {
        let mut module = load(&file)?;
        let has_chosen = function_names(&module)
            .into_iter()
            .any(|name| prover.is_chosen(name));
        if has_chosen || prover.functions.is_empty() {
            add(prover.prove(&mut module, &pipeline, &file.to_string_lossy())?);
        }
    }
    Ok(names)
}

fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(programs_in(std::slice::from_ref(path))?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

/// To say nothing of a function that was asked for would pass for a proof of it.
fn check_all_reported(functions: &FunctionArgs, proof: &Report) -> Result<(), vouch_driver::Error> {
    let is_absent = |name: &&String| proof.functions.iter().all(|it| it.name != **name);
    match functions.names.iter().find(is_absent) {
        Some(name) => Err(vouch_driver::Error::Usage(format!(
            "'{name}' has no verdict of its own: it is inlined or removed before there is anything to prove"
        ))),
        None => Ok(()),
    }
}
