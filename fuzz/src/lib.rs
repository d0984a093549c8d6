//! What the cargo-fuzz targets check. Each is a function from bytes to a finding or nothing, and
//! starts no process, so the ordinary tests run them too. [`FuzzTarget::program`] gives the program
//! that the bytes stand for, if they stand for one.

#![deny(missing_docs)]

mod passes;
mod readers;
#[cfg(test)]
mod tests;

pub use vouch_generate::FuzzTarget;

use std::process::ExitCode;
use vouch_driver::{Error, Source, catch_panic, print_message, with_threads};
use vouch_faults::Fault;

/// A bug of ours that a target has found, described for people.
#[derive(Debug)]
pub struct Failure(pub String);

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(error.to_string())
    }
}

impl From<vouch_prove::Error> for Failure {
    fn from(error: vouch_prove::Error) -> Failure {
        Failure(error.to_string())
    }
}

/// Runs the target on the input. Any failure is a bug in vouch, whatever the input.
pub fn check(target: FuzzTarget, input: &[u8]) -> Option<Failure> {
    check_with(target, input, &[])
}

fn check_with(target: FuzzTarget, input: &[u8], faults: &[&'static Fault]) -> Option<Failure> {
    let source = || {
        let program = target.program(input).expect("this target makes a program");
        Source {
            path: "input".into(),
            bytes: program.text,
            is_ir: program.is_ir,
        }
    };
    let run = || match target {
        FuzzTarget::FrontEnd => readers::front_end(input),
        FuzzTarget::IrParser => readers::ir_parser(input),
        FuzzTarget::CPasses => {
            let source = source();
            passes::interpret(&source, faults).and_then(|()| passes::prove(&source, faults))
        }
        FuzzTarget::IrPasses => passes::interpret(&source(), faults),
        FuzzTarget::Soundness => passes::corrupt(&source(), input),
        FuzzTarget::Rules => vouch_rule_check::check(input).map_err(|unsound| Failure(unsound.0)),
    };
    // One thread keeps the coverage of an input the same on every run.
    let checked =
        with_threads(Some(1), || catch_panic("the fuzz target", "its input", run)).flatten();
    checked.unwrap_or_else(|error| Err(error.into())).err()
}

/// Checks each file on the command line, as libFuzzer does when it is given files.
pub fn replay(target: FuzzTarget) -> ExitCode {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    if paths.is_empty() {
        print_message(format_args!(
            "usage: {target} FILE...\nTo search for inputs: cargo fuzz run -s none {target}"
        ));
        return ExitCode::from(2);
    }
    let mut status = 0;
    for path in paths {
        let (severity, report) = match std::fs::read(&path).map(|input| check(target, &input)) {
            Ok(None) => (0, "nothing found".into()),
            Ok(Some(Failure(finding))) => (1, finding),
            Err(cause) => (2, cause.to_string()),
        };
        print_message(format_args!("{}: {report}", path.display()));
        status = status.max(severity);
    }
    ExitCode::from(status)
}

/// A target's program: libFuzzer's under cargo-fuzz, and otherwise [`replay`].
#[macro_export]
macro_rules! entry_point {
    ($target:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            if let Some($crate::Failure(finding)) =
                $crate::check($crate::FuzzTarget::$target, input)
            {
                panic!("{finding}");
            }
        });

        #[cfg(not(fuzzing))]
        fn main() -> std::process::ExitCode {
            $crate::replay($crate::FuzzTarget::$target)
        }
    };
}
