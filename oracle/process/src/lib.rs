//! Child processes under limits. Each runs in a scratch folder and a process group of its own, which ends with it, or
//! with this process, however that ends.
//!
//! Time is CPU time, so a loaded machine changes no verdict. The clock on the wall only ends a child that is blocked.
//! Nor does a full disk make a verdict: output is kept in memory, and a failure for want of room is an error.

mod spawn;

use rustix::fs::MemfdFlags;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use spawn::spawn;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, thread};
use vouch_driver::{Error, Leftover, Tracked};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub cpu_time: Duration,
    /// Of each file that the child writes, its standard output and error among them.
    pub output_bytes: u64,
}

impl Limits {
    /// For generators, compilers and linkers.
    pub const TOOL: Limits = Limits {
        cpu_time: Duration::from_secs(60),
        output_bytes: 1 << 30,
    };
    const WRITABLE_MEMORY: u64 = 4 << 30;
    /// qemu reserves much address space that it never touches.
    const ADDRESS_SPACE: u64 = 16 << 30;

    fn wall_time(self) -> Duration {
        Duration::from_secs(60) + 20 * self.cpu_time
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    Exit(u8),
    Signal(i32),
    OutOfTime,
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

#[derive(Debug)]
pub struct Finished {
    pub termination: Termination,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// With that of the children that it waited for.
    pub cpu_time: Duration,
}

impl Finished {
    /// What a tool printed, or else how it failed.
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

/// The CPU time of each program that has run since the last call.
pub fn take_cpu_times() -> BTreeMap<PathBuf, Duration> {
    std::mem::take(&mut CPU_TIMES.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Runs the command to its end with no input, in the folder `scratch` unless it has chosen another. It
/// inherits each variable that it does not remove by name: `env_clear` has no effect.
pub fn run(command: &mut Command, scratch: &Path, limits: Limits) -> Result<Finished, Error> {
    let finished = supervise(command, scratch, limits)
        .map_err(|cause| Error::io(command.get_program(), cause))?;
    let mut times = CPU_TIMES.lock().unwrap_or_else(PoisonError::into_inner);
    *times.entry(command.get_program().into()).or_default() += finished.cpu_time;
    if finished.termination != Termination::Exit(0) && lacked_room(&finished, scratch) {
        return Err(Error::io(scratch, rustix::io::Errno::NOSPC.into()));
    }
    Ok(finished)
}

/// A tool removes what it could not finish, so the disk may have some room again.
fn lacked_room(finished: &Finished, scratch: &Path) -> bool {
    const LOW_BYTES: u64 = 1 << 20;
    let said = String::from_utf8_lossy(&finished.stderr);
    ["No space left on device", "Disk quota exceeded"]
        .iter()
        .any(|complaint| said.contains(complaint))
        || rustix::fs::statvfs(scratch)
            .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < LOW_BYTES)
}

/// A process group that cannot outlive this process. Its leader is a shell that waits for a pipe from us to close, as
/// even `kill -9` makes it do, and then kills the group. The kernel's signal on a parent's death would miss `cc1`.
struct Group {
    tracked: Tracked,
    leader: Child,
}

impl Group {
    fn new() -> io::Result<Group> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", "read -r line; kill -s KILL 0"])
            .env_clear()
            .process_group(0);
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let spawn = || {
            shell
                .spawn()
                .map(|leader| (Leftover::ProcessGroup(Pid::from_child(&leader)), leader))
        };
        let (tracked, leader) = Tracked::new(spawn)?;
        Ok(Group { tracked, leader })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }
}

fn supervise(command: &mut Command, scratch: &Path, limits: Limits) -> io::Result<Finished> {
    let in_memory = |name| rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC).map(File::from);
    let stdout = in_memory("stdout")?;
    let stderr = in_memory("stderr")?;
    let group = Group::new()?;
    if command.get_current_dir().is_none() {
        command.current_dir(scratch);
    }
    command.env("TMPDIR", scratch);
    let stdin = File::open("/dev/null")?;
    let leader = group.id();
    // SAFETY: `confine` makes only system calls.
    #[allow(unsafe_code)]
    let child = group.tracked.extend(|| unsafe {
        spawn(command, [&stdin, &stdout, &stderr], &|| {
            confine(leader, limits)
        })
    })?;
    let was_blocked = await_end(child, limits.wall_time());
    let (status, cpu_time) = reap(child)?;
    drop(group);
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

fn confine(group: Pid, limits: Limits) -> io::Result<()> {
    sys::setpgid(None, Some(group))?;
    let lower = |resource, soft: u64, hard: u64| {
        let ceiling = sys::getrlimit(resource).maximum.unwrap_or(u64::MAX);
        sys::setrlimit(
            resource,
            Rlimit {
                current: Some(soft.min(ceiling)),
                maximum: Some(hard.min(ceiling)),
            },
        )
    };
    // The timer is finer, but the child can stop it, and its own children do not inherit it.
    start_cpu_timer(limits.cpu_time)?;
    lower(
        Resource::Cpu,
        limits.cpu_time.as_secs() + 1,
        limits.cpu_time.as_secs() + 3,
    )?;
    lower(Resource::Fsize, limits.output_bytes, limits.output_bytes)?;
    lower(
        Resource::Data,
        Limits::WRITABLE_MEMORY,
        Limits::WRITABLE_MEMORY,
    )?;
    lower(Resource::As, Limits::ADDRESS_SPACE, Limits::ADDRESS_SPACE)?;
    lower(Resource::Core, 0, 0)?;
    Ok(sys::set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// Has `SIGPROF` end this process after so much more CPU time. It replaces the last timer, and survives `exec`.
#[allow(unsafe_code)]
pub fn start_cpu_timer(time: Duration) -> io::Result<()> {
    let it_value = libc::timeval {
        tv_sec: time.as_secs() as _,
        tv_usec: time.subsec_micros().into(),
    };
    let timer = libc::itimerval {
        it_value,
        it_interval: libc::timeval {
            tv_sec: 0,
            tv_usec: 0,
        },
    };
    // SAFETY: the timer is valid, and the old one is not asked for.
    match unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Waits for the child to end, and says whether the clock ran out first and it was killed. It is not reaped here, so
/// its id cannot pass to a stranger meanwhile.
fn await_end(child: Pid, wall_time: Duration) -> bool {
    const WAITS: u32 = 100;
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| sys::waitid(WaitId::Pid(child), options));
            drop(running);
        });
        // In many waits, so that a job that a scheduler suspends for hours loses only one of them.
        let timed_out = (0..WAITS)
            .all(|_| ended.recv_timeout(wall_time / WAITS) == Err(RecvTimeoutError::Timeout));
        let _ = sys::kill_process(child, Signal::KILL);
        timed_out
    })
}

/// The status and CPU time of a child that has ended.
#[allow(unsafe_code)]
fn reap(child: Pid) -> io::Result<(ExitStatus, Duration)> {
    // SAFETY: `rusage` holds only numbers.
    let mut status = 0;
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

    #[test]
    fn a_blocked_child_is_ended_by_the_clock() {
        let mut child = Command::new("sleep").arg("1000").spawn().unwrap();
        assert!(await_end(
            Pid::from_child(&child),
            Duration::from_millis(10)
        ));
        assert_eq!(child.wait().unwrap().signal(), Some(9));
    }
}
