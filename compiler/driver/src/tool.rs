//! The outside programs that vouch runs, and the Debian package that holds each.

use crate::timing::{Activity, timed};
use crate::{Error, TARGET, TrackedChild, print_message};
use std::path::PathBuf;
use std::process::Command;

/// The triples under which distributions and toolchains name the binutils for 64-bit RISC-V. Those for
/// Linux come first, since the others' linkers make no shared libraries.
pub(crate) const TRIPLES: [&str; 11] = [
    TARGET,
    "riscv64-unknown-linux-gnu",
    "riscv64-redhat-linux",
    "riscv64-suse-linux",
    "riscv64-buildroot-linux-gnu",
    "riscv64-linux",
    "riscv64-linux-musl",
    "riscv64-unknown-linux-musl",
    "riscv64-unknown-elf",
    "riscv64-none-elf",
    "riscv64-elf",
];

/// One of the binutils, such as `as`: under a prefix of `-B`, or else on the `PATH` with any usual triple.
pub fn find_binutil(name: &str, prefixes: &[PathBuf]) -> Option<PathBuf> {
    let with_triples = || TRIPLES.into_iter().map(|triple| format!("{triple}-{name}"));
    let under = |prefix: &PathBuf| {
        let in_folder = with_triples()
            .chain([name.into()])
            .map(|name| prefix.join(name));
        let mut joined = prefix.clone().into_os_string();
        joined.push(name);
        in_folder.chain([joined.into()]).find(|path| path.is_file())
    };
    let on_path = || with_triples().find_map(|name| which::which(name).ok());
    prefixes
        .iter()
        .find_map(under)
        .and_then(|path| std::path::absolute(path).ok())
        .or_else(on_path)
}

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
        self.command_under(&[])
    }

    /// The same, but the prefixes of `-B` come first.
    pub(crate) fn command_under(self, prefixes: &[PathBuf]) -> Result<Command, Error> {
        let found = match self.program.rsplit_once('-') {
            Some((_, name)) if self.package == Tool::AS.package => find_binutil(name, prefixes),
            _ => which::which(self.program).ok(),
        };
        let missing = || Error::Missing {
            what: self.program.into(),
            package: self.package,
        };
        found.map(Command::new).ok_or_else(missing)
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
