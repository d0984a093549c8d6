//! The compiler with its checkers: arguments in, reports out.

mod args;
mod commands;
mod doctor;
mod explain;
mod fuzz;
mod help;
mod input;
mod progress;
mod report;
mod triage;

use args::{Cli, Command};
use clap::FromArgMatches;
use std::process::ExitCode;
use vouch_driver::{Error, with_threads, yield_to_signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const GOOD: Status = Status(0);
    pub const WRONG: Status = Status(1);
    pub const BAD_INPUT: Status = Status(2);
    pub const UNKNOWN: Status = Status(3);
    /// `vouch run` leaves the others to the program.
    pub const NOT_RUN: Status = Status(125);

    pub fn of(wrong: bool, unknown: bool) -> Status {
        match (wrong, unknown) {
            (true, _) => Status::WRONG,
            (_, true) => Status::UNKNOWN,
            _ => Status::GOOD,
        }
    }
}

/// Compiling is mostly small allocations, at which it is quicker than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = args::respell(std::env::args_os().collect());
    let bad_input = if args.get(1).is_some_and(|arg| arg == "run") {
        Status::NOT_RUN
    } else {
        Status::BAD_INPUT
    };
    let Status(status) = match help::command()
        .try_get_matches_from(args)
        .and_then(|it| Cli::from_arg_matches(&it))
    {
        Ok(cli) => execute(&cli),
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() {
                bad_input
            } else {
                Status::GOOD
            }
        }
    };
    ExitCode::from(status)
}

fn execute(cli: &Cli) -> Status {
    let dispatch = || match &cli.command {
        Command::Cc { args } => commands::cc(args),
        Command::Validate(args) => commands::validate(args),
        Command::Run(args) => commands::run(args),
        Command::Ir(args) => commands::ir(args),
        Command::Explain(args) => explain::explain(args),
        Command::Diff(args) => commands::diff(args),
        Command::Fuzz(args) => fuzz::fuzz(args),
        Command::Merge(args) => fuzz::merge(args),
        Command::Reduce(args) => triage::reduce(args),
        Command::Triage(args) => triage::triage(args),
        Command::Corrupt(args) => commands::corrupt(args),
        Command::Doctor(args) => doctor::doctor(args),
        Command::Completions { shell } => help::completions(*shell),
        Command::Manual { folder } => help::manual(folder),
        Command::Passes => report::print(&report::passes(), Status::GOOD),
        Command::Faults => report::print(&report::faults(), Status::GOOD),
    };
    let ended = with_threads(cli.jobs.map(usize::from), dispatch).flatten();
    yield_to_signal();
    ended.unwrap_or_else(|error| {
        error.print("vouch");
        match (&cli.command, error) {
            (Command::Run(_), _) => Status::NOT_RUN,
            (_, Error::Internal { .. }) => Status::WRONG,
            _ => Status::BAD_INPUT,
        }
    })
}
