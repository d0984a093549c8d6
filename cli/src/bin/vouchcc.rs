//! The compiler alone, with gcc's flags. It links neither the validator nor the faults.

use std::convert::Infallible;
use vouch_driver::gcc::{self, CommandLine};
use vouch_driver::{
    Allocator, Error, Unobserved, end_process, prefixed, with_one_thread, yield_to_signal,
};

const PROGRAM: &str = "vouchcc";

// The exit statuses, as gcc has them.
const ERROR: u8 = 1;
const INTERNAL_ERROR: u8 = 4;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new(PROGRAM, ERROR);

fn main() {
    if let Err(error) = prefixed::is_called_as_compiler() {
        end(Err(error));
    }
    let Err(error) = with_one_thread(|| -> Infallible { end(compile()) });
    end(Err(error))
}

fn compile() -> Result<(), Error> {
    let line = CommandLine::parse(std::env::args_os().skip(1))?;
    gcc::run(PROGRAM, &line, &mut |module, pipeline, _| {
        pipeline.run(module, &Unobserved).map(|_| None)
    })
}

fn end(compiled: Result<(), Error>) -> ! {
    yield_to_signal();
    let Err(error) = compiled else { end_process(0) };
    error.print(PROGRAM);
    end_process(match error {
        Error::Internal { .. } => INTERNAL_ERROR,
        _ => ERROR,
    })
}
