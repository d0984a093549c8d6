//! What unfinished work would leave behind, and how each kind is undone.

use crate::{Error, Tracked};
use rustix::io::retry_on_intr;
use rustix::process::{self as sys, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus};
use std::{fs, io};
use tempfile::TempDir;

#[derive(Debug)]
pub enum Leftover {
    File(PathBuf),
    /// With all that is in it.
    Folder(PathBuf),
    /// A file that has made way for another, and goes back.
    SetAside {
        path: PathBuf,
        kept_at: PathBuf,
    },
    /// A child that has not been reaped, with its descendants.
    Process(Pid),
    /// A process group whose leader is a child that has not been reaped.
    ProcessGroup(Pid),
}

impl Leftover {
    pub(crate) fn is_process(&self) -> bool {
        matches!(self, Leftover::Process(_) | Leftover::ProcessGroup(_))
    }

    /// Failures are not reported: something else has already gone wrong, or the work is done.
    pub(crate) fn undo(&self) {
        match self {
            Leftover::File(path) => _ = fs::remove_file(path),
            Leftover::Folder(path) => remove_folder(path),
            Leftover::SetAside { path, kept_at } => _ = fs::rename(kept_at, path),
            Leftover::Process(child) => end_family(*child),
            Leftover::ProcessGroup(group) => {
                let _ = sys::kill_process_group(*group, Signal::KILL);
                while retry_on_intr(|| sys::waitpgid(*group, WaitOptions::empty())).is_ok() {}
            }
        }
    }
}

/// Another thread, or a process that is dying, may add a file meanwhile.
fn remove_folder(path: &Path) {
    const TRIES: usize = 10;
    for _ in 0..TRIES {
        if !fs::remove_dir_all(path)
            .is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty)
        {
            return;
        }
    }
}

/// All are stopped before any is killed, so that none starts another or passes out of sight as an orphan.
fn end_family(child: Pid) {
    let family = stop_family(child);
    for &member in &family {
        // A group has its leader's id, and may hold orphans.
        let _ = sys::kill_process_group(member, Signal::KILL);
        let _ = sys::kill_process(member, Signal::KILL);
    }
    for member in family {
        let _ = retry_on_intr(|| sys::waitpid(Some(member), WaitOptions::empty()));
    }
}

/// Gives the process and its descendants, parents first.
fn stop_family(parent: Pid) -> Vec<Pid> {
    let _ = sys::kill_process(parent, Signal::STOP);
    [parent]
        .into_iter()
        .chain(children_of(parent).into_iter().flat_map(stop_family))
        .collect()
}

fn children_of(parent: Pid) -> Vec<Pid> {
    let as_child = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = fs::read(entry.path().join("stat")).ok()?;
        // The program's name in parentheses, which may hold anything, is followed by the state and the parent.
        let its_parent = String::from_utf8_lossy(&status)
            .rsplit_once(") ")?
            .1
            .split(' ')
            .nth(1)?
            .parse()
            .ok()?;
        (Pid::from_raw(its_parent) == Some(parent)).then_some(id)
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(as_child)
        .collect()
}

/// A temporary folder, which goes when this is dropped or a signal comes.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _tracked: Tracked,
}

impl Scratch {
    /// In the system's folder for them.
    pub fn new() -> Result<Scratch, Error> {
        Scratch::within(&std::env::temp_dir(), "vouch-")
    }

    /// Its path is absolute.
    pub fn within(parent: &Path, prefix: &str) -> Result<Scratch, Error> {
        Scratch::made_by(|| Ok(TempDir::with_prefix_in(prefix, parent)?.keep()))
            .map_err(|cause| Error::io(parent, cause))
    }

    /// At a path where there is nothing, or a folder that the caller knows to be its own.
    pub fn at(path: &Path) -> Result<Scratch, Error> {
        Scratch::made_by(|| fs::create_dir_all(path).map(|()| path.into()))
            .map_err(|cause| Error::io(path, cause))
    }

    fn made_by(make: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Scratch> {
        let (tracked, path) =
            Tracked::new(|| make().map(|path| (Leftover::Folder(path.clone()), path)))?;
        Ok(Scratch {
            path,
            _tracked: tracked,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// A child process, which is ended with its descendants when this is dropped or a signal comes.
#[derive(Debug)]
pub struct TrackedChild {
    child: Child,
    /// Until it is reaped.
    tracked: Option<Tracked>,
}

impl TrackedChild {
    pub fn spawn(command: &mut Command) -> io::Result<TrackedChild> {
        let spawn = || {
            command
                .spawn()
                .map(|child| (Leftover::Process(Pid::from_child(&child)), child))
        };
        let (tracked, child) = Tracked::new(spawn)?;
        Ok(TrackedChild {
            child,
            tracked: Some(tracked),
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The pipes to its standard input and from its standard output, if the command asked for both.
    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.child.stdin.take().zip(self.child.stdout.take())
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        // It is reaped only as it is released, so that its id cannot pass to a stranger while it is tracked.
        let id = Pid::from_child(&self.child);
        retry_on_intr(|| {
            sys::waitid(
                WaitId::Pid(id),
                WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
            )
        })?;
        Tracked::release(Vec::from_iter(self.tracked.take()), || self.child.wait())
    }
}
