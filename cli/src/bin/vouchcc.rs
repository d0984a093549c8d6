//! The compiler alone, with gcc's flags. It links neither the validator nor the faults.

use std::process::ExitCode;
use vouch_driver::gcc::{self, CommandLine};
use vouch_driver::{Error, Unobserved, with_threads, yield_to_signal};

const PROGRAM: &str = "vouchcc";

/// Compiling is mostly small allocations, at which it is quicker than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let compiled = compile();
    yield_to_signal();
    let Err(error) = compiled else {
        return ExitCode::SUCCESS;
    };
    error.print(PROGRAM);
    // As gcc has them.
    ExitCode::from(if matches!(error, Error::Internal { .. }) {
        4
    } else {
        1
    })
}

fn compile() -> Result<(), Error> {
    let line = CommandLine::parse(std::env::args_os().skip(1))?;
    with_threads(None, || {
        gcc::run(PROGRAM, &line, &mut |module, pipeline, _| {
            pipeline.run(module, &Unobserved).map(drop)
        })
    })?
}
