//! `vouch ir`.

use crate::args::{CompileArgs, FunctionArgs};
use crate::input::{function_names, load_after};
use crate::{Status, report};
use clap::Args;
use std::path::PathBuf;
use vouch_driver::{Error, Pipeline, Runs};
use vouch_ir::{dot, text};

#[derive(Args)]
pub struct IrArgs {
    /// C, or IR text in a .vir file
    pub file: PathBuf,
    /// Print the IR that this pass leaves, after this run or its last
    #[arg(long, value_name = "PASS[:RUN]")]
    pub after: Option<Runs>,
    /// Print the IR that this pass is given, in this run or its first
    #[arg(long, value_name = "PASS[:RUN]", conflicts_with = "after")]
    pub before: Option<Runs>,
    /// Print the control-flow graph for Graphviz
    #[arg(long)]
    pub dot: bool,
    #[command(flatten)]
    pub functions: FunctionArgs,
    #[command(flatten)]
    pub compile: CompileArgs,
}

pub fn ir(args: &IrArgs) -> Result<Status, Error> {
    let prefix = |pipeline: Pipeline| match args.before {
        Some(runs) => pipeline.before(runs),
        None => pipeline.through(args.after.as_slice()),
    };
    let module = load_after(&args.file, prefix, &args.compile)?;
    args.functions.check(&function_names(&module))?;
    if !args.dot && args.functions.names.is_empty() {
        return report::print(&text::print_module(&module), Status::GOOD);
    }
    let print = if args.dot {
        dot::cfg
    } else {
        text::print_function
    };
    let printed: String = module
        .functions
        .iter()
        .filter(|function| args.functions.includes(module.name_of(function)))
        .map(|function| print(function, &module.globals))
        .collect();
    report::print(&printed, Status::GOOD)
}
