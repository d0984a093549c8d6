//! `vouch run`.

use crate::Status;
use crate::args::CompileArgs;
use crate::input::load_after;
use clap::Args;
use std::io;
use std::path::PathBuf;
use vouch_diff::termination_of;
use vouch_driver::{Error, Pipeline, Runs, print_message};
use vouch_interp::Outcome;
use vouch_ir::Module;
use vouch_process::Termination;

#[derive(Args)]
pub struct RunArgs {
    /// The program's C or IR files
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Interpret the IR that this pass leaves, after this run or its last
    #[arg(long, value_name = "PASS[:RUN]")]
    pub after: Option<Runs>,
    /// Give up after this many steps
    #[arg(long, value_name = "N", default_value_t = vouch_interp::Options::default().max_steps)]
    pub steps: u64,
    /// The program's arguments
    #[arg(last = true)]
    pub args: Vec<String>,
    #[command(flatten)]
    pub compile: CompileArgs,
}

pub fn run(args: &RunArgs) -> Result<Status, Error> {
    let prefix = |pipeline: Pipeline| pipeline.through(args.after.as_slice());
    let modules = args
        .files
        .iter()
        .map(|file| load_after(file, prefix, &args.compile));
    let modules: Vec<Module> = modules.collect::<Result<_, _>>()?;
    let mut options = vouch_interp::Options {
        max_steps: args.steps,
        stdin: None,
        max_output_bytes: u64::MAX,
        ..Default::default()
    };
    options.args.extend(args.args.iter().cloned());
    let (outcome, _) = vouch_interp::run_streamed(
        &Vec::from_iter(&modules),
        &options,
        &mut io::stdout().lock(),
        &mut io::stderr(),
    );
    let status = match termination_of(&outcome) {
        Some(Termination::Exit(status)) => return Ok(Status(status)),
        // As a shell reports it.
        Some(Termination::Signal(signal)) => Status(128 + signal as u8),
        _ => Status::NOT_RUN,
    };
    let hint = match outcome {
        Outcome::OutOfSteps => "; --steps gives it more",
        _ => "",
    };
    print_message(format_args!("vouch run: {outcome}{hint}"));
    Ok(status)
}
