//! Runs other programs.

use anyhow::{Context, Result, ensure};
use std::process::{Command, Stdio};

/// Runs a command, which must exit with 0.
pub fn run(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command
        .status()
        .with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} ends with {status}");
    Ok(())
}

/// What a command prints. It must exit with 0.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {name}"))?;
    ensure!(
        output.status.success(),
        "{name} ends with {}",
        output.status
    );
    Ok(output.stdout)
}
