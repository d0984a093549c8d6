//! `vouch validate`.

use crate::args::{CompileArgs, FunctionArgs};
use crate::input::load;
use crate::progress::{self, ProofProgress};
use crate::{Status, proof_report, report};
use clap::Args;
use indicatif::ProgressBar;
use std::path::{Path, PathBuf};
use vouch_driver::{Pass, Settings, print_message, start_timing, time_report};
use vouch_prove::{Error, Prover, Report, Validator};

#[derive(Args)]
pub struct ValidateArgs {
    /// C, or IR text in a .vir file
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Prove only this pass; repeat it for several
    #[arg(long = "pass", value_name = "NAME", value_parser = Pass::named, value_delimiter = ',')]
    pub passes: Vec<&'static Pass>,
    #[command(flatten)]
    pub functions: FunctionArgs,
    /// Prove that each function of AFTER refines its namesake in FILE
    #[arg(long, value_name = "AFTER", conflicts_with_all = ["passes", "faults"])]
    pub against: Option<PathBuf>,
    /// Write each query as SMT-LIB, with Z3's answer as its :status
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
    /// Do not have Z3 check the validator's own rules, which is quicker
    #[arg(long)]
    pub no_audit: bool,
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
    let prover = Prover {
        only: &args.passes,
        listeners: &[&ProofProgress(&spinner)],
        undo_unknown: false,
        validator: Validator::new()?.with_audit(!args.no_audit),
    };
    if settings.reports_time {
        start_timing();
    }
    // A folder that cannot be made should stop the run before its proofs, not after.
    if let Some(folder) = &args.emit_smt {
        prover.validator.write_queries(folder)?;
    }
    let mut proof = prove_files(args, &settings, &prover, &spinner)?;
    spinner.finish_and_clear();
    let names: Vec<&str> = proof.functions.iter().map(|it| it.name.as_str()).collect();
    args.functions.check(&names)?;
    proof
        .functions
        .retain(|function| args.functions.includes(&function.name));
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
    let text = if args.json {
        proof_report::json(&proof)
    } else {
        proof_report::text(&proof, &args.passes)
    };
    Ok(report::print(&text, proof_report::status(&proof))?)
}

fn prove_files(
    args: &ValidateArgs,
    settings: &Settings,
    prover: &Prover,
    spinner: &ProgressBar,
) -> Result<Report, Error> {
    let load = |path: &Path| spinner.suspend(|| load(path, settings));
    if let Some(after) = &args.against {
        let [before] = &args.files[..] else {
            let message = "--against compares one file with one other";
            return Err(vouch_driver::Error::Usage(message.into()).into());
        };
        let paths = [&*before.to_string_lossy(), &*after.to_string_lossy()];
        spinner.set_message(format!("proving {} against {}", paths[1], paths[0]));
        return prover
            .validator
            .prove_against(&load(before)?, &load(after)?, paths);
    }
    let pipeline = settings.pipeline();
    let mut all = Report::default();
    for file in &args.files {
        let Report { functions, doubts } =
            prover.prove(&mut load(file)?, &pipeline, &file.to_string_lossy())?;
        all.functions.extend(functions);
        all.doubts.extend(doubts);
    }
    Ok(all)
}
