//! The outside programs that vouch runs, and the Debian package that holds each.

use crate::timing::{Activity, timed};
use crate::{Error, TrackedChild, print_message};
use std::process::Command;

/// An outside program.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    /// Its name on the `PATH`.
    pub program: &'static str,
    /// The Debian package to suggest if it is missing.
    pub package: &'static str,
}

impl Tool {
    /// The cross assembler.
    pub const AS: Tool = Tool {
        program: "riscv64-linux-gnu-as",
        package: "binutils-riscv64-linux-gnu",
    };
    /// The cross linker.
    pub const LD: Tool = Tool {
        program: "riscv64-linux-gnu-ld",
        package: "binutils-riscv64-linux-gnu",
    };

    /// A command that runs the tool, if it is on the `PATH`.
    pub fn command(self) -> Result<Command, Error> {
        let missing = |_| Error::Missing {
            what: self.program.into(),
            package: self.package,
        };
        Ok(Command::new(which::which(self.program).map_err(missing)?))
    }

    /// Runs one of its commands, which must succeed. With `verbose` it is printed first.
    pub(crate) fn run(self, mut command: Command, verbose: bool) -> Result<(), Error> {
        if verbose {
            let words: Vec<_> = command
                .get_args()
                .map(|arg| arg.to_string_lossy())
                .collect();
            print_message(format_args!(
                " {} {}",
                command.get_program().display(),
                words.join(" ")
            ));
        }
        let name = self.program.rsplit('-').next().unwrap_or(self.program);
        let status = timed(name, Activity::Waiting, || {
            TrackedChild::spawn(&mut command)?.wait()
        });
        let status = status.map_err(|cause| Error::io(self.program, cause))?;
        if !status.success() {
            return Err(Error::ToolFailed {
                program: self.program,
                complaint: String::new(),
            });
        }
        Ok(())
    }
}
