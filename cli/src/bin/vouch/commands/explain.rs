//! `vouch explain`.

use crate::args::{CompileArgs, FunctionArgs};
use crate::input::{function_names, translate};
use crate::progress::{self, ProofProgress};
use crate::{Status, proof_report, report, solver_report};
use clap::Args;
use std::path::{Path, PathBuf};
use vouch_driver::{Outputs, STANDARD_STREAM, Source, print_message};
use vouch_explain::{PageInput, Recorder};
use vouch_prove::{Error, Prover, Validator};

/// A page of more bytes than this is slow to open.
const LARGE_PAGE: usize = 20 << 20;

#[derive(Args)]
pub struct ExplainArgs {
    /// C, or IR text in a .vir file
    file: PathBuf,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "OUT.html")]
    out: PathBuf,
    /// Do not have Z3 check the validator's own rules, which is quicker
    #[arg(long)]
    no_audit: bool,
    #[command(flatten)]
    functions: FunctionArgs,
    #[command(flatten)]
    compile: CompileArgs,
}

pub fn explain(args: &ExplainArgs) -> Result<Status, Error> {
    let mut settings = args.compile.settings()?;
    // The page shows the files that were read, so it must point at their own lines.
    settings.front.physical_locations = true;
    let source = Source::read_program(&args.file)?;
    let translated = translate(&source, &settings)?;
    let mut module = translated.result;
    args.functions.check(&function_names(&module))?;
    if module.functions.is_empty() {
        let message = format!(
            "{} defines no function, so there is nothing to show",
            source.name()
        );
        return Err(vouch_driver::Error::Usage(message).into());
    }
    let spinner = progress::spinner();
    let recorder = Recorder::new(&mut module, |name| args.functions.includes(name));
    let prover = Prover {
        listeners: &[&recorder, &ProofProgress(&spinner)],
        functions: &args.functions.names,
        validator: Validator::new()?.with_audit(!args.no_audit),
        ..Prover::new()?
    };
    let globals = module.globals.clone();
    let proof = prover.prove(&mut module, &settings.pipeline(), &source.name())?;
    let checked = solver_report::summary(&prover.validator);
    let headers: Vec<&Path> = translated
        .headers
        .iter()
        .map(|header| header.path.as_path())
        .collect();
    let faults: Vec<&str> = args.compile.faults.iter().map(|fault| fault.name).collect();
    let page = vouch_explain::page(&PageInput {
        source: &source,
        headers: &headers,
        level: settings.level,
        faults: &faults,
        module: &module,
        globals: &globals,
        report: &proof,
        checked: &checked,
        recorder: &recorder,
    })?;
    spinner.finish_and_clear();
    if page.len() > LARGE_PAGE && proof.functions.len() > 1 {
        print_message(format_args!(
            "vouch: the page takes {} MiB; --function NAME makes it smaller",
            page.len() >> 20
        ));
    }
    let status = proof_report::status(&proof, &prover.validator);
    if args.out == Path::new(STANDARD_STREAM) {
        return Ok(report::print(&page, status)?);
    }
    let mut outputs = Outputs::default();
    outputs.add(args.out.clone(), page.into_bytes());
    outputs.publish(&[&headers[..], &[&args.file]].concat())?;
    let failures =
        proof_report::failures(&proof) + &solver_report::contradictions(&prover.validator);
    let total = proof_report::total(&proof, &[]);
    let text = format!("{failures}{checked}\n{}: {total}", args.out.display());
    Ok(report::print(&text, status)?)
}
