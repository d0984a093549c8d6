//! Runs child processes under limits of time, memory and output.
//!
//! Each child runs in a scratch folder and in a process group of its own. The group ends with the
//! child, or with this process, however that ends.
//!
//! The state of the machine must not change a test's result. So time is CPU time, and the wall
//! clock only ends a child that is blocked. Output is kept in memory, and a child that fails for
//! want of disk space is an error and not a result.

#![deny(missing_docs)]

mod guard;
mod limits;
mod spawn;
mod supervise;

pub use limits::{Limits, start_cpu_timer};

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use supervise::supervise;
use vouch_driver::Error;

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    /// With this status.
    Exit(u8),
    /// By the signal of this number, which no limit sent.
    Signal(i32),
    /// It used up its CPU time, or was blocked for far longer.
    OutOfTime,
    /// A file that it wrote reached the limit.
    TooMuchOutput,
}

impl Termination {
    /// Whether the program ended by itself, rather than at a limit.
    pub fn is_within_limits(self) -> bool {
        matches!(self, Termination::Exit(_) | Termination::Signal(_))
    }
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Termination::Exit(status) => write!(f, "exit status {status}"),
            Termination::Signal(signal) => write!(f, "killed by signal {signal}"),
            Termination::OutOfTime => write!(f, "stopped at the time limit"),
            Termination::TooMuchOutput => write!(f, "stopped at the output limit"),
        }
    }
}

/// A child that has ended.
#[derive(Debug)]
pub struct Finished {
    /// How it did.
    pub termination: Termination,
    /// All that it wrote to standard output.
    pub stdout: Vec<u8>,
    /// All that it wrote to standard error.
    pub stderr: Vec<u8>,
    /// Its CPU time, with that of the children that it waited for.
    pub cpu_time: Duration,
}

impl Finished {
    /// Its standard output if it exited with 0, and otherwise how it ended and what it complained
    /// of.
    pub fn into_success(self) -> Result<Vec<u8>, String> {
        match self.termination {
            Termination::Exit(0) => Ok(self.stdout),
            termination => Err(
                format!("{termination}\n{}", String::from_utf8_lossy(&self.stderr))
                    .trim_end()
                    .into(),
            ),
        }
    }
}

static CPU_TIMES: Mutex<BTreeMap<PathBuf, Duration>> = Mutex::new(BTreeMap::new());

/// The CPU time of each program that [`run`] has run since the last call, on any thread.
pub fn take_cpu_times() -> BTreeMap<PathBuf, Duration> {
    std::mem::take(&mut CPU_TIMES.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Runs the command to its end with no input, in the folder `scratch` unless it has chosen another.
/// It inherits each variable that it does not remove by name: `env_clear` has no effect.
pub fn run(command: &mut Command, scratch: &Path, limits: Limits) -> Result<Finished, Error> {
    run_with_input(command, &[], scratch, limits)
}

/// As [`run`], with these bytes on its standard input.
pub fn run_with_input(
    command: &mut Command,
    input: &[u8],
    scratch: &Path,
    limits: Limits,
) -> Result<Finished, Error> {
    let finished = supervise(command, input, scratch, limits)
        .map_err(|cause| Error::io(command.get_program(), cause))?;
    let mut times = CPU_TIMES.lock().unwrap_or_else(PoisonError::into_inner);
    *times.entry(command.get_program().into()).or_default() += finished.cpu_time;
    if finished.termination != Termination::Exit(0) && lacked_room(&finished, scratch) {
        return Err(Error::io(scratch, rustix::io::Errno::NOSPC.into()));
    }
    Ok(finished)
}

/// Whether the disk was full. A tool removes what it could not finish, so there may be some room
/// again, and then only its own complaint tells.
fn lacked_room(finished: &Finished, scratch: &Path) -> bool {
    const LOW_BYTES: u64 = 1 << 20;
    let said = String::from_utf8_lossy(&finished.stderr);
    ["No space left on device", "Disk quota exceeded"]
        .iter()
        .any(|complaint| said.contains(complaint))
        || rustix::fs::statvfs(scratch)
            .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < LOW_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io;

    fn shell(script: &str) -> Finished {
        let scratch = tempfile::tempdir().unwrap();
        let limits = Limits {
            cpu_time: Duration::from_millis(200),
            output_bytes: 4096,
        };
        run(
            Command::new("sh").args(["-c", script]),
            scratch.path(),
            limits,
        )
        .unwrap()
    }

    #[test]
    fn output_and_status_come_back() {
        let finished = shell("echo out; echo err >&2; exit 7");
        assert_eq!(finished.termination, Termination::Exit(7));
        assert_eq!(
            (&finished.stdout[..], &finished.stderr[..]),
            (&b"out\n"[..], &b"err\n"[..])
        );
    }

    #[test]
    fn a_child_has_the_folder_and_variables_that_it_was_given() {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", "echo $GIVEN ${HOME-none} > seen"])
            .env("GIVEN", "this")
            .env_remove("HOME");
        run(&mut command, scratch.path(), Limits::TOOL).unwrap();
        assert_eq!(
            std::fs::read_to_string(scratch.path().join("seen")).unwrap(),
            "this none\n"
        );
    }

    #[test]
    fn a_program_that_cannot_start_is_an_error() {
        let scratch = tempfile::tempdir().unwrap();
        let error = run(
            &mut Command::new(scratch.path().join("absent")),
            scratch.path(),
            Limits::TOOL,
        );
        assert!(
            matches!(error, Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound)
        );
    }

    #[test]
    fn each_limit_has_its_own_ending() {
        assert_eq!(
            shell("while :; do :; done").termination,
            Termination::OutOfTime
        );
        assert_eq!(
            shell("while :; do echo more; done").termination,
            Termination::TooMuchOutput
        );
        assert_eq!(shell("kill -SEGV $$").termination, Termination::Signal(11));
    }

    #[test]
    fn a_failure_for_want_of_room_is_an_error_and_no_ending() {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = Command::new("cp");
        let error = run(
            command.args(["/bin/sh", "/dev/full"]).env("LC_ALL", "C"),
            scratch.path(),
            Limits::TOOL,
        );
        assert!(
            matches!(error, Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::StorageFull)
        );
    }
}
