//! Runs one child to its end, in a process group that then goes too.

use crate::guard::Guard;
use crate::limits::confine;
use crate::spawn::spawn;
use crate::{Finished, Limits, Termination};
use rustix::fs::MemfdFlags;
use rustix::process::{self as sys, Pid, Signal, WaitId, WaitIdOptions};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;
use vouch_driver::{Leftover, Tracked};

pub fn supervise(
    command: &mut Command,
    input: &[u8],
    scratch: &Path,
    limits: Limits,
) -> io::Result<Finished> {
    let in_memory = |name| rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC).map(File::from);
    let stdout = in_memory("stdout")?;
    let stderr = in_memory("stderr")?;
    if command.get_current_dir().is_none() {
        command.current_dir(scratch);
    }
    command.env("TMPDIR", scratch);
    let mut stdin = in_memory("stdin")?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let streams = [&stdin, &stdout, &stderr];
    let ended = Guard::with(|guard| run_group(command, streams, limits, guard))?;
    let Ended {
        status,
        cpu_time,
        was_blocked,
    } = ended;
    let is = |signal: Signal| status.signal() == Some(signal.as_raw());
    let termination = match status.code() {
        Some(code) => Termination::Exit(code as u8),
        _ if was_blocked || is(Signal::PROF) || is(Signal::XCPU) => Termination::OutOfTime,
        _ if is(Signal::KILL) && cpu_time >= limits.cpu_time => Termination::OutOfTime,
        _ if is(Signal::XFSZ) => Termination::TooMuchOutput,
        _ => Termination::Signal(status.signal().unwrap_or_default()),
    };
    Ok(Finished {
        termination,
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
        cpu_time,
    })
}

struct Ended {
    status: ExitStatus,
    cpu_time: Duration,
    /// The clock ran out first, and it was killed.
    was_blocked: bool,
}

/// The child leads the group. It is reaped last, so that the group's id cannot pass to a stranger.
#[allow(unsafe_code)]
fn run_group(
    command: &Command,
    streams: [&File; 3],
    limits: Limits,
    guard: &Guard,
) -> io::Result<Ended> {
    let prepare = || {
        sys::setpgid(None, None)?;
        guard.watch(Some(sys::getpid()))?;
        confine(limits)
    };
    let started = Tracked::new(|| {
        // SAFETY: `prepare` makes only system calls.
        let child = unsafe { spawn(command, streams, &prepare) }?;
        Ok((Leftover::ProcessGroup(child), child))
    });
    let waited = started.and_then(|(tracked, child)| {
        let was_blocked = await_end(child, limits.wall_time())?;
        let _ = sys::kill_process_group(child, Signal::KILL);
        Ok((tracked, child, was_blocked))
    });
    guard.watch(None)?;
    let (tracked, child, was_blocked) = waited?;
    let (status, cpu_time) = Tracked::release(vec![tracked], || reap(child))?;
    Ok(Ended {
        status,
        cpu_time,
        was_blocked,
    })
}

/// Waits for the child to end, and says whether the clock ran out first and it was killed. It is
/// not reaped here, so its id cannot pass to a stranger meanwhile.
fn await_end(child: Pid, wall_time: Duration) -> io::Result<bool> {
    const WAITS: u32 = 100;
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| sys::waitid(WaitId::Pid(child), options));
            drop(running);
        })?;
        // In many waits, so that a job that a scheduler suspends for hours loses only one of them.
        let timed_out = (0..WAITS)
            .all(|_| ended.recv_timeout(wall_time / WAITS) == Err(RecvTimeoutError::Timeout));
        let _ = sys::kill_process(child, Signal::KILL);
        Ok(timed_out)
    })
}

/// The status and CPU time of a child that has ended.
#[allow(unsafe_code)]
fn reap(child: Pid) -> io::Result<(ExitStatus, Duration)> {
    let mut status = 0;
    // SAFETY: `rusage` holds only numbers.
    let mut usage = unsafe { std::mem::zeroed::<libc::rusage>() };
    // SAFETY: both pointers are to live variables of the right types.
    if unsafe { libc::wait4(child.as_raw_pid(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok((
        ExitStatus::from_raw(status),
        duration(usage.ru_utime) + duration(usage.ru_stime),
    ))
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

    #[test]
    fn a_blocked_child_is_ended_by_the_clock() {
        let mut child = Command::new("sleep").arg("1000").spawn().unwrap();
        assert!(await_end(Pid::from_child(&child), Duration::from_millis(10)).unwrap());
        assert_eq!(child.wait().unwrap().signal(), Some(9));
    }
}
