//! The outside programs that a comparison needs.

use std::process::Command;
use vouch_driver::{Error, Scratch, Tool};
use vouch_process::{Limits, Termination};

/// The usual reference compiler.
pub const GCC: Tool = Tool {
    program: "riscv64-linux-gnu-gcc",
    package: "gcc-riscv64-linux-gnu",
};
/// The emulator that usually runs the builds.
pub const QEMU: Tool = Tool {
    program: "qemu-riscv64",
    package: "qemu-user",
};
/// Flags that have any gcc accept the C that gcc 12 and vouch do. gcc 14 makes errors of implicit
/// declarations, implicit `int` and mixed pointers, and gcc 15 defaults to C23. gcc 12 knows
/// `-fpermissive` only for C++, and would warn but for `-w`.
pub const DIALECT: [&str; 3] = ["-std=gnu17", "-w", "-fpermissive"];

/// A command that runs gcc. A later `-std=` overrides its own.
pub fn gcc() -> Result<Command, Error> {
    let mut command = GCC.command()?;
    command.args(DIALECT);
    Ok(command)
}

/// Runs a command that asks a tool for its version, and returns the first line that it prints,
/// unless it fails.
pub fn version_of(command: &mut Command) -> Result<Option<String>, Error> {
    let finished = vouch_process::run(command, Scratch::new()?.path(), Limits::TOOL)?;
    if finished.termination != Termination::Exit(0) {
        return Ok(None);
    }
    let printed = if finished.stdout.is_empty() {
        finished.stderr
    } else {
        finished.stdout
    };
    Ok(String::from_utf8_lossy(&printed)
        .lines()
        .next()
        .map(Into::into))
}
