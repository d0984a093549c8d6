//! Child processes that end with their parent's work.

use super::signals::expect_signal;
use crate::{Leftover, Tracked};
use rustix::io::retry_on_intr;
use rustix::process::{self as sys, Pid, WaitId, WaitIdOptions};
use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus};

/// A child process, which is ended with its descendants when this is dropped or a signal comes.
#[derive(Debug)]
pub struct TrackedChild {
    child: Child,
    /// Until it is reaped.
    tracked: Option<Tracked>,
}

impl TrackedChild {
    /// Starts the command.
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

    /// Its process id, which is its own until it has been waited for.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The pipes to its standard input and from its standard output, if the command asked for both.
    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.child.stdin.take().zip(self.child.stdout.take())
    }

    /// Waits for it to end. After that its descendants are no longer tracked.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        // It is reaped only as it is released, so that its id cannot pass to a stranger while it is
        // tracked.
        let id = Pid::from_child(&self.child);
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let ended = retry_on_intr(|| sys::waitid(WaitId::Pid(id), options))?;
        if let Some(signal) = ended.and_then(|it| it.terminating_signal()) {
            expect_signal(signal);
        }
        Tracked::release(Vec::from_iter(self.tracked.take()), || self.child.wait())
    }
}
