//! Runs other programs.

use anyhow::{Context, Result, ensure};
use std::process::{Command, Output, Stdio};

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
    Ok(capture(command.stderr(Stdio::inherit()))?.stdout)
}

/// What a command says on standard error. It must exit with 0.
pub fn messages(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&capture(command)?.stderr).into_owned())
}

fn capture(command: &mut Command) -> Result<Output> {
    let name = command.get_program().display().to_string();
    let output = command.output();
    let output = output.with_context(|| format!("cannot run {name}"))?;
    ensure!(
        output.status.success(),
        "{name} ends with {}",
        output.status
    );
    Ok(output)
}
