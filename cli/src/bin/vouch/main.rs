//! The compiler with its checkers: arguments in, reports out.

mod args;
mod campaign_report;
mod commands;
mod gcc_flags;
mod help;
mod input;
mod pasted_line;
mod progress;
mod proof_report;
mod report;
mod reproduce;
mod solver_report;
mod testbed;
mod workings;

use args::{Cli, Command};
use clap::FromArgMatches;
use std::process::ExitCode;
use vouch_driver::{
    Allocator, end_process, prefixed, print_message, with_one_thread, with_threads, yield_to_signal,
};
use vouch_prove::Error;

/// The program's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    /// All was proved, or agreed.
    pub const GOOD: Status = Status(0);
    /// Something was refuted or differed, or vouch has a bug.
    pub const WRONG: Status = Status(1);
    /// Bad input, a missing tool, or too little memory.
    pub const BAD_INPUT: Status = Status(2);
    /// Nothing was found wrong, but something is unknown.
    pub const UNKNOWN: Status = Status(3);
    /// There is no answer, from a command whose other statuses are spoken for: `vouch run` leaves
    /// them to the program, and `vouch triage --check` to `git bisect`.
    pub const NOT_RUN: Status = Status(125);

    /// The status of a check that found something wrong, left something unknown, or neither.
    pub fn of(wrong: bool, unknown: bool) -> Status {
        match (wrong, unknown) {
            (true, _) => Status::WRONG,
            (_, true) => Status::UNKNOWN,
            _ => Status::GOOD,
        }
    }
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new("vouch", Status::BAD_INPUT.0);

fn main() -> ExitCode {
    let mut args: Vec<_> = std::env::args_os().collect();
    match prefixed::is_called_as_compiler() {
        Ok(true) => args.insert(1, "cc".into()),
        Ok(false) => {}
        Err(error) => {
            error.print("vouch");
            return ExitCode::from(Status::BAD_INPUT.0);
        }
    }
    let bad_input = if args.get(1).is_some_and(|arg| arg == "run") {
        Status::NOT_RUN
    } else {
        Status::BAD_INPUT
    };
    ALLOCATOR.exit_with(bad_input.0);
    let mut command = help::command();
    let line = match pasted_line::respell(&mut command, args) {
        Ok(line) => line,
        Err(error) => {
            error.print("vouch");
            return ExitCode::from(bad_input.0);
        }
    };
    let matches = command.try_get_matches_from(line.args);
    let Status(status) = match matches.and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => {
            if !line.set_aside.is_empty() {
                print_message(format_args!(
                    "vouch: note: this command makes none of the build's outputs, so it sets aside {}",
                    line.set_aside.join(" ")
                ));
            }
            execute(&cli)
        }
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
    let run = || conclude(&cli.command, dispatch(&cli.command));
    let ended = match (&cli.command, cli.jobs) {
        // A build runs it for each of many files, and most are small.
        (Command::Cc { .. }, None) => with_one_thread(|| end_process(run().0)),
        (_, jobs) => with_threads(jobs.map(usize::from), run),
    };
    ended.unwrap_or_else(|error| conclude(&cli.command, Err(error.into())))
}

/// The command's status. It shows any error.
fn conclude(command: &Command, ended: Result<Status, Error>) -> Status {
    yield_to_signal();
    ended.unwrap_or_else(|error| {
        error.print("vouch");
        match (command, error) {
            (Command::Run(_), _) => Status::NOT_RUN,
            (_, Error::Driver(vouch_driver::Error::Internal { .. })) => Status::WRONG,
            _ => Status::BAD_INPUT,
        }
    })
}

fn dispatch(command: &Command) -> Result<Status, Error> {
    Ok(match command {
        Command::Cc { args } => commands::cc::cc(args)?,
        Command::Validate(args) => commands::validate::validate(args)?,
        Command::Inspect(args) => commands::inspect::inspect(args)?,
        Command::Run(args) => commands::run::run(args)?,
        Command::Ir(args) => commands::ir::ir(args)?,
        Command::Explain(args) => commands::explain::explain(args)?,
        Command::Diff(args) => commands::diff::diff(args)?,
        Command::Fuzz(args) => commands::fuzz::fuzz(args)?,
        Command::Merge(args) => commands::fuzz::merge(args)?,
        Command::Known(args) => commands::fuzz::known(args)?,
        Command::Reduce(args) => commands::reduce::reduce(args)?,
        Command::Triage(args) => commands::triage::triage(args)?,
        Command::Corrupt(args) => commands::corrupt::corrupt(args)?,
        Command::Doctor(args) => commands::doctor::doctor(args)?,
        Command::Toolchain { folder } => commands::toolchain::toolchain(folder)?,
        Command::Passes => commands::list::passes()?,
        Command::Faults => commands::list::faults()?,
        Command::Completions { shell } => help::completions(*shell)?,
        Command::Manual { folder } => help::manual(folder)?,
    })
}
