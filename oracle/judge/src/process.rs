//! Child processes under limits. Each runs in a scratch folder and a process group of its own, which ends with it.
//!
//! Time is CPU time, so a loaded machine changes no verdict. The clock on the wall only ends a child that is blocked.

use crate::Error;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, thread};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub cpu_seconds: u64,
    /// Of each file that the child writes, its standard output and error among them.
    pub output_bytes: u64,
}

impl Limits {
    /// For generators, compilers and linkers.
    pub const TOOL: Limits = Limits { cpu_seconds: 60, output_bytes: 1 << 30 };
    /// qemu reserves much address space that it never touches.
    const ADDRESS_SPACE: u64 = 16 << 30;

    fn wall_time(self) -> Duration {
        Duration::from_secs(60 + 20 * self.cpu_seconds)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(u8),
    Signal(i32),
    OutOfTime,
    TooMuchOutput,
}

impl Ending {
    /// Whether the program ended by itself, rather than at a limit.
    pub fn is_natural(self) -> bool {
        matches!(self, Ending::Exit(_) | Ending::Signal(_))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exit(status) => write!(f, "exit status {status}"),
            Ending::Signal(signal) => write!(f, "killed by signal {signal}"),
            Ending::OutOfTime => write!(f, "stopped at the time limit"),
            Ending::TooMuchOutput => write!(f, "stopped at the output limit"),
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    /// What a tool printed, or else how it failed.
    pub fn into_success(self) -> Result<Vec<u8>, String> {
        match self.ending {
            Ending::Exit(0) => Ok(self.stdout),
            ending => Err(format!("{ending}\n{}", String::from_utf8_lossy(&self.stderr)).trim_end().into()),
        }
    }
}

/// Runs the command to its end with no input, in the folder `scratch` unless it has chosen another.
pub fn run(command: &mut Command, scratch: &Path, limits: Limits) -> Result<Finished, Error> {
    supervise(command, scratch, limits).map_err(|source| Error::io(command.get_program(), source))
}

fn supervise(command: &mut Command, scratch: &Path, limits: Limits) -> io::Result<Finished> {
    let (stdout, stderr) = (tempfile::tempfile_in(scratch)?, tempfile::tempfile_in(scratch)?);
    if command.get_current_dir().is_none() {
        command.current_dir(scratch);
    }
    command.env("TMPDIR", scratch).process_group(0);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // SAFETY: between fork and exec, `confine` makes only system calls: it takes no lock and does not allocate.
    #[allow(unsafe_code)]
    let mut child = unsafe { command.pre_exec(move || confine(limits)) }.spawn()?;
    let was_blocked = await_group(Pid::from_child(&child), limits.wall_time());
    let status = child.wait()?;
    let ending = match (status.code(), status.signal().unwrap_or_default()) {
        (Some(code), _) => Ending::Exit(code as u8),
        (_, signal) if was_blocked || signal == Signal::XCPU.as_raw() => Ending::OutOfTime,
        (_, signal) if signal == Signal::XFSZ.as_raw() => Ending::TooMuchOutput,
        (_, signal) => Ending::Signal(signal),
    };
    Ok(Finished { ending, stdout: contents(stdout)?, stderr: contents(stderr)? })
}

fn confine(limits: Limits) -> io::Result<()> {
    let lower = |resource, soft: u64, hard: u64| {
        let ceiling = sys::getrlimit(resource).maximum.unwrap_or(u64::MAX);
        sys::setrlimit(resource, Rlimit { current: Some(soft.min(ceiling)), maximum: Some(hard.min(ceiling)) })
    };
    lower(Resource::Cpu, limits.cpu_seconds, limits.cpu_seconds + 2)?;
    lower(Resource::Fsize, limits.output_bytes, limits.output_bytes)?;
    lower(Resource::As, Limits::ADDRESS_SPACE, Limits::ADDRESS_SPACE)?;
    lower(Resource::Core, 0, 0)?;
    Ok(sys::set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// Waits for the leader to end, kills what is left of its group, and says whether the clock ran out first. The leader
/// is not reaped here, so its id cannot pass to a stranger meanwhile.
fn await_group(leader: Pid, wall_time: Duration) -> bool {
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| sys::waitid(WaitId::Pid(leader), options));
            drop(running);
        });
        let timed_out = ended.recv_timeout(wall_time) == Err(RecvTimeoutError::Timeout);
        let _ = sys::kill_process_group(leader, Signal::KILL);
        let _ = sys::kill_process(leader, Signal::KILL);
        timed_out
    })
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Finished {
        let scratch = tempfile::tempdir().unwrap();
        let limits = Limits { cpu_seconds: 1, output_bytes: 4096 };
        run(Command::new("sh").args(["-c", script]), scratch.path(), limits).unwrap()
    }

    #[test]
    fn output_and_status_come_back() {
        let finished = shell("echo out; echo err >&2; exit 7");
        assert_eq!(finished.ending, Ending::Exit(7));
        assert_eq!((&finished.stdout[..], &finished.stderr[..]), (&b"out\n"[..], &b"err\n"[..]));
    }

    #[test]
    fn each_limit_has_its_own_ending() {
        assert_eq!(shell("while :; do :; done").ending, Ending::OutOfTime);
        assert_eq!(shell("while :; do echo more; done").ending, Ending::TooMuchOutput);
        assert_eq!(shell("kill -SEGV $$").ending, Ending::Signal(11));
    }

    #[test]
    fn a_blocked_child_is_ended_by_the_clock() {
        let mut child = Command::new("sleep").arg("1000").process_group(0).spawn().unwrap();
        assert!(await_group(Pid::from_child(&child), Duration::from_millis(10)));
        assert_eq!(child.wait().unwrap().signal(), Some(9));
    }
}
