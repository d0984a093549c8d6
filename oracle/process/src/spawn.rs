//! Starts a child that sets its own limits, without `fork`.
//!
//! `Command::pre_exec` forks, and to copy the page tables of a process that holds Z3 costs more
//! than most of our children do. Here the child borrows our memory until it calls `exec`, as that
//! of `posix_spawn` does, while this thread waits.

use rustix::process::{self as sys, Pid, WaitOptions};
use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::{io, ptr};

const STACK_BYTES: usize = 128 << 10;

/// All that the child needs, made beforehand, since it must not allocate.
struct Launch<'a> {
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    folder: CString,
    streams: [&'a File; 3],
    prepare: &'a dyn Fn() -> io::Result<()>,
    /// The child leaves it here if it cannot start the program.
    failure: Option<io::Error>,
}

/// Of the command, only the program, arguments, folder, and variables set or removed by name count.
/// `streams` become the standard input, output and error.
///
/// # Safety
/// `prepare` runs in the child, in our memory. It may only make system calls: no lock, allocation
/// or panic.
#[allow(unsafe_code)]
pub unsafe fn spawn(
    command: &Command,
    streams: [&File; 3],
    prepare: &dyn Fn() -> io::Result<()>,
) -> io::Result<Pid> {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words = words.map(c_string).collect::<io::Result<Vec<_>>>()?;
    let variables = environment(command)?;
    let pointers = |strings: &[CString]| {
        strings
            .iter()
            .map(|it| it.as_ptr())
            .chain([ptr::null()])
            .collect()
    };
    let folder = c_string(
        command
            .get_current_dir()
            .map_or(".".as_ref(), |folder| folder.as_os_str()),
    )?;
    let mut launch = Launch {
        arguments: pointers(&words),
        environment: pointers(&variables),
        folder,
        streams,
        prepare,
        failure: None,
    };
    let mut stack = Vec::<u128>::with_capacity(STACK_BYTES / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the stack and `launch` are the child's alone until `clone` returns, and by then it
    // has left our memory.
    let id = unsafe { libc::clone(child, top.cast(), flags, (&raw mut launch).cast()) };
    let child = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
    let Some(failure) = launch.failure else {
        return Ok(child);
    };
    sys::waitpid(Some(child), WaitOptions::empty())?;
    Err(failure)
}

#[allow(unsafe_code)]
extern "C" fn child(launch: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its `Launch`, whose arrays end in null and point to strings that
    // outlive this call.
    unsafe {
        let launch = &mut *launch.cast::<Launch>();
        // Rust ignores it, and a program would inherit that.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        let is_placed = launch
            .streams
            .iter()
            .zip(0..)
            .all(|(file, to)| libc::dup2(file.as_raw_fd(), to) >= 0)
            && libc::chdir(launch.folder.as_ptr()) == 0;
        launch.failure = if is_placed {
            (launch.prepare)().err()
        } else {
            Some(io::Error::last_os_error())
        };
        if launch.failure.is_none() {
            libc::execvpe(
                launch.arguments[0],
                launch.arguments.as_ptr(),
                launch.environment.as_ptr(),
            );
            launch.failure = Some(io::Error::last_os_error());
        }
        libc::_exit(127)
    }
}

fn environment(command: &Command) -> io::Result<Vec<CString>> {
    let mut variables: BTreeMap<OsString, OsString> = std::env::vars_os().collect();
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => variables.insert(name.into(), value.into()),
            None => variables.remove(name),
        };
    }
    variables
        .into_iter()
        .map(|(name, value)| c_string(&[name, value].join(OsStr::new("="))))
        .collect()
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_bytes())?)
}
