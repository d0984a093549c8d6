//! The compiler alone, with gcc's flags. It links neither the validator nor the faults.

use std::process::ExitCode;
use vouch_driver::gcc::{self, CommandLine};
use vouch_driver::{Allocator, Error, Unobserved, with_one_thread, yield_to_signal};

const PROGRAM: &str = "vouchcc";

// The exit statuses, as gcc has them.
const ERROR: u8 = 1;
const INTERNAL_ERROR: u8 = 4;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new(PROGRAM, ERROR);

fn main() -> ExitCode {
    let compiled = compile();
    yield_to_signal();
    let Err(error) = compiled else {
        return ExitCode::SUCCESS;
    };
    error.print(PROGRAM);
    ExitCode::from(if matches!(error, Error::Internal { .. }) {
        INTERNAL_ERROR
    } else {
        ERROR
    })
}

fn compile() -> Result<(), Error> {
    let line = CommandLine::parse(std::env::args_os().skip(1))?;
    with_one_thread(|| {
        gcc::run(PROGRAM, &line, &mut |module, pipeline, _| {
            pipeline.run(module, &Unobserved).map(|_| None)
        })
    })?
}
