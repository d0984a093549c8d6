//! The limits on a child, and how it puts itself under them.

use rustix::process::{self as sys, Resource, Rlimit, Signal};
use std::io;
use std::time::Duration;

/// What a child may use. Its memory is limited too, by the same amount for all.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// After this it is ended. Each process that it starts has a limit of its own, of about as
    /// much.
    pub cpu_time: Duration,
    /// The size of each file that it writes, its standard output and error among them.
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

    pub(crate) fn wall_time(self) -> Duration {
        Duration::from_secs(60) + 20 * self.cpu_time
    }
}

/// Runs in the child before `exec`: lowers its own limits.
pub fn confine(limits: Limits) -> io::Result<()> {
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
    let seconds = limits.cpu_time.as_secs();
    lower(Resource::Cpu, seconds + 1, seconds + 3)?;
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

/// Has `SIGPROF` end this process after so much more CPU time. It replaces the last timer, and
/// survives `exec`.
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
