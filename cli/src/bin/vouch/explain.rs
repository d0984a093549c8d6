//! `vouch explain`.

use crate::args::{Compile, Functions};
use crate::input::{function_names, translate};
use crate::{Status, progress, report};
use clap::Args;
use std::path::{Path, PathBuf};
use vouch_driver::{Error, Outputs, STANDARD_STREAM, Source, Translated, print_message};
use vouch_explain::Subject;
use vouch_judge::{Injector, Prover};

/// A page of more bytes than this is slow to open.
const LARGE_PAGE: usize = 20 << 20;

#[derive(Args)]
pub struct Explain {
    /// C, or IR text in a .vir file
    file: PathBuf,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "OUT.html")]
    out: PathBuf,
    #[command(flatten)]
    functions: Functions,
    #[command(flatten)]
    compile: Compile,
}

pub fn explain(args: &Explain) -> Result<Status, Error> {
    let settings = args.compile.flags.settings()?;
    let source = Source::read(&args.file)?;
    let plan = settings.plan();
    let injector = Injector::within(&args.compile.faults, &plan)?;
    let Translated {
        result: mut module,
        headers,
        ..
    } = translate(&source, &settings)?;
    args.functions.check(&function_names(&module))?;
    if module.functions.is_empty() {
        return Err(Error::Usage(format!(
            "{} defines no function, so there is nothing to show",
            source.name()
        )));
    }
    let spinner = progress::spinner();
    let keeps_history = &|name: &str| args.functions.includes(name);
    let prover = Prover {
        keeps_history,
        progress: &progress::proving(&spinner),
        ..Prover::new(&[], injector)?
    };
    let globals = module.globals.clone();
    let mut proof = prover.prove(&mut module, &plan, &source.name())?;
    proof
        .functions
        .retain(|function| function.history.is_some());
    let headers: Vec<&Path> = headers.iter().map(|header| header.path.as_path()).collect();
    let faults: Vec<&str> = args.compile.faults.iter().map(|fault| fault.name).collect();
    let page = vouch_explain::page(&Subject {
        source: &source,
        headers: &headers,
        level: settings.level,
        faults: &faults,
        module: &module,
        globals: &globals,
        report: &proof,
    })?;
    spinner.finish_and_clear();
    if page.len() > LARGE_PAGE && proof.functions.len() > 1 {
        print_message(format_args!(
            "vouch: the page takes {} MiB; --function NAME makes it smaller",
            page.len() >> 20
        ));
    }
    let status = Status::of(proof.is_refuted(), !proof.is_proved());
    if args.out == Path::new(STANDARD_STREAM) {
        return report::print(&page, status);
    }
    let mut outputs = Outputs::default();
    outputs.add(args.out.clone(), page.into_bytes());
    outputs.publish(&[&headers[..], &[&args.file]].concat())?;
    report::print(
        &format!(
            "{}{}: {}",
            report::failures(&proof),
            args.out.display(),
            report::total(&proof, false)
        ),
        status,
    )
}
