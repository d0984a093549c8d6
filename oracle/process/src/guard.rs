//! Keeps a child's process group from outliving this process. The kernel's signal on a parent's death
//! would miss `cc1`.
//!
//! A shell reads a line for each group that starts, and an empty one when it is gone. Once its pipe
//! closes, as even `kill -9` makes it do, it kills the group that is left. To start a shell costs a fifth
//! as much as a run of qemu, so each thread keeps one.

use rustix::process::Pid;
use std::cell::RefCell;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

const SCRIPT: &str =
    r#"while read -r line; do group=$line; done; [ "$group" ] && kill -s KILL -- "-$group""#;

pub struct Guard(Child);

impl Guard {
    /// Lends this thread's guard to `work`, which may run one group at a time.
    pub fn with<T>(work: impl FnOnce(&Guard) -> io::Result<T>) -> io::Result<T> {
        thread_local! {
            static KEPT: RefCell<Option<Guard>> = const { RefCell::new(None) };
        }
        let kept = KEPT.take().and_then(Guard::if_running);
        let guard = kept.map_or_else(Guard::start, Ok)?;
        let done = work(&guard);
        KEPT.set(Some(guard));
        done
    }

    fn start() -> io::Result<Guard> {
        let mut shell = Command::new("/bin/sh");
        // Its own group keeps Ctrl-C from it.
        shell.args(["-c", SCRIPT]).env_clear().process_group(0);
        shell.current_dir("/").stdin(Stdio::piped());
        shell.stdout(Stdio::null()).stderr(Stdio::null());
        shell.spawn().map(Guard)
    }

    fn if_running(mut self) -> Option<Guard> {
        matches!(self.0.try_wait(), Ok(None)).then_some(self)
    }

    /// Names the group that is running now, if any is. It only makes a system call, so a child can name
    /// its own before `exec`.
    pub fn watch(&self, group: Option<Pid>) -> io::Result<()> {
        let pipe = self.0.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut digits = itoa::Buffer::new();
        let id = group.map_or("", |group| digits.format(group.as_raw_pid()));
        let line = [id.as_bytes(), b"\n"].map(io::IoSlice::new);
        rustix::io::writev(pipe, &line)?;
        Ok(())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // This closes the pipe first.
        let _ = self.0.wait();
    }
}
