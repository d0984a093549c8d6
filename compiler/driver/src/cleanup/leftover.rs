//! What unfinished work would leave behind, and how each kind is undone.

use rustix::io::retry_on_intr;
use rustix::process::{self as sys, Pid, Signal, WaitOptions};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Something that must be undone unless the work that made it succeeds.
#[derive(Debug)]
pub enum Leftover {
    /// A file, which is removed.
    File(PathBuf),
    /// A folder, which is removed with all that is in it.
    Folder(PathBuf),
    /// A file that has made way for another, and is moved back.
    SetAside {
        /// Where it belongs.
        path: PathBuf,
        /// Where it is meanwhile.
        kept_at: PathBuf,
    },
    /// A child that has not been reaped, which is killed with its descendants.
    Process(Pid),
    /// A process group, which is killed. Its leader is a child that has not been reaped.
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
            Leftover::Process(child) => kill_tree(*child),
            Leftover::ProcessGroup(group) => {
                let _ = sys::kill_process_group(*group, Signal::KILL);
                while retry_on_intr(|| sys::waitpgid(*group, WaitOptions::empty())).is_ok() {}
            }
        }
    }
}

/// It tries several times, since another thread or a dying process may add a file meanwhile.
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

/// Kills and reaps the child and its descendants. All are stopped before any is killed, so that
/// none starts another or passes out of sight as an orphan.
fn kill_tree(child: Pid) {
    let tree = stop_tree(child);
    for &member in &tree {
        // A group has its leader's id, and may hold orphans.
        let _ = sys::kill_process_group(member, Signal::KILL);
        let _ = sys::kill_process(member, Signal::KILL);
    }
    for member in tree {
        let _ = retry_on_intr(|| sys::waitpid(Some(member), WaitOptions::empty()));
    }
}

/// Stops the process and its descendants, and returns them, parents first.
fn stop_tree(parent: Pid) -> Vec<Pid> {
    let _ = sys::kill_process(parent, Signal::STOP);
    [parent]
        .into_iter()
        .chain(children_of(parent).into_iter().flat_map(stop_tree))
        .collect()
}

fn children_of(parent: Pid) -> Vec<Pid> {
    let as_child = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = fs::read(entry.path().join("stat")).ok()?;
        // The program's name in parentheses, which may hold anything, is followed by the state and
        // the parent.
        let status = String::from_utf8_lossy(&status);
        let (_, after_name) = status.rsplit_once(") ")?;
        let its_parent = after_name.split(' ').nth(1)?.parse().ok()?;
        (Pid::from_raw(its_parent) == Some(parent)).then_some(id)
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(as_child)
        .collect()
}
