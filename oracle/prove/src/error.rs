//! Why proving stops without a verdict.

/// What keeps a proof from giving any verdict. A proof that merely fails is no error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A query outlasted the solver's clock, on the function or file named. That depends on the
    /// machine's load, and no verdict may.
    #[error("the solver's clock ran out on {0}; try again on a machine with less load")]
    OutOfTime(String),
    /// The Z3 that was loaded is not the pinned one.
    #[error("{0}")]
    WrongSolver(String),
    /// The compiler or the machine failed, as they might have without a proof.
    #[error(transparent)]
    Driver(#[from] vouch_driver::Error),
}

impl Error {
    /// Prints the error to standard error, after the program's name.
    pub fn print(&self, program: &str) {
        match self {
            Error::Driver(error) => error.print(program),
            _ => vouch_driver::print_message(format_args!("{program}: error: {self}")),
        }
    }
}
