//! The tool behind `ci/bench`: it measures vouch's code, and what that costs to make, beside gcc and clang.
//!
//! [`programs`] and [`shapes`] say what is compiled, [`compilers`] by what, [`figures`] what is measured, and [`table`]
//! how it is shown. [`compare`], [`projects`], [`scaling`] and [`hot`] are the commands, which put those together. vouch
//! is only ever run as a program, so any build of it can be measured.

#![deny(missing_docs)]

mod compare;
mod compilers;
mod figures;
mod hot;
mod process;
mod profile;
mod programs;
mod projects;
mod qemu;
mod scaling;
mod session;
mod shapes;
mod table;

use anyhow::Result;
use compare::Suite;
use session::Session;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

const USAGE: &str = "\
usage: ci/bench [FOLDER | FILE.c]...          both of the next two
       ci/bench --code [FOLDER | FILE.c]...   instructions executed and code size
       ci/bench --cost [FOLDER | FILE.c]...   time and memory to compile and to prove
       ci/bench --projects [NAME]...          time and memory to build real projects with proof
       ci/bench --scaling                     time, memory and code at ten times the size, in each direction
       ci/bench --hot FILE.c [FUNCTION]...    the hottest functions and blocks, beside gcc's

  VOUCHCC, VOUCH  the programs to measure, in place of a release build of this tree
  BENCH_RIVALS    the compilers to compare code with (default: gcc-O1 gcc-O2 clang-O2)
  BENCH_FLAGS     more flags for every compiler, such as a -march
  BENCH_CACHE     where their code is kept (default: target/bench)
";

/// Whether every program could be measured. One that could not has been reported, and left out of the tables.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Completion {
    Complete,
    Partial,
}

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let paths = |from: usize| -> Vec<PathBuf> { args[from..].iter().map(PathBuf::from).collect() };
    let option = args.first().map(|first| first.to_string_lossy());
    let result = match option.as_deref().unwrap_or_default() {
        "-h" | "--help" => print(USAGE).map(|()| Completion::Complete),
        "--code" => compare::run(&[Suite::Code], &paths(1)),
        "--cost" => compare::run(&[Suite::Cost], &paths(1)),
        "--projects" => projects::run(&args[1..]),
        "--scaling" if args.len() == 1 => Session::start().and_then(|it| scaling::run(&it)),
        "--hot" if args.len() >= 2 => hot::run(args[1].as_ref(), &args[2..]),
        other if other.starts_with('-') => {
            eprint!("{USAGE}");
            return ExitCode::from(2);
        }
        _ => compare::run(&[Suite::Code, Suite::Cost], &paths(0)),
    };
    match result {
        Ok(Completion::Complete) => ExitCode::SUCCESS,
        Ok(Completion::Partial) => ExitCode::from(1),
        Err(error) => {
            say(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

/// Writes results. Unlike `print!`, it does not panic when the reader has gone.
fn print(text: impl Display) -> Result<()> {
    Ok(write!(std::io::stdout(), "{text}")?)
}

/// Reports progress or a problem.
fn say(message: impl Display) {
    eprintln!("ci/bench: {message}");
}
