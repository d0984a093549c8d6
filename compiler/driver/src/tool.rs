//! The outside programs that vouch runs, and the Debian package that holds each.

use crate::Error;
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
}
