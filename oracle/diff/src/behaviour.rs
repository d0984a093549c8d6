//! What can be seen of a whole run of a program, whether under qemu or in the interpreter.

use rustix::process::Signal;
use std::fmt;
use vouch_interp::{Execution, Outcome};
use vouch_process::Termination;

/// How a real machine would end a program that has this outcome in the interpreter. There is no
/// answer if the interpreter did not see it to a defined end.
pub fn termination_of(outcome: &Outcome) -> Option<Termination> {
    match *outcome {
        Outcome::Exited(status) => Some(Termination::Exit(status)),
        Outcome::Aborted => Some(Termination::Signal(Signal::ABORT.as_raw())),
        Outcome::Trapped => Some(Termination::Signal(Signal::TRAP.as_raw())),
        _ => None,
    }
}

/// What a run of a program showed.
#[derive(Clone, Debug)]
pub struct Behaviour {
    /// How it ended.
    pub termination: Termination,
    /// All that it wrote to standard output.
    pub stdout: Vec<u8>,
}

impl Behaviour {
    /// The behaviour of a program that the interpreter saw to a defined end.
    pub fn interpreted(execution: &Execution) -> Option<Behaviour> {
        let termination = termination_of(&execution.outcome)?;
        Some(Behaviour {
            termination,
            stdout: execution.stdout.clone(),
        })
    }

    /// Whether two runs could be of the same program. One that was stopped at a limit agrees with
    /// nothing. A signal loses what the C library had not yet written, so then one output may stop
    /// short of the other.
    pub fn agrees_with(&self, other: &Behaviour) -> bool {
        let ours = &self.stdout;
        let theirs = &other.stdout;
        self.termination == other.termination
            && match self.termination {
                Termination::Exit(_) => ours == theirs,
                Termination::Signal(_) => ours.starts_with(theirs) || theirs.starts_with(ours),
                Termination::OutOfTime | Termination::TooMuchOutput => false,
            }
    }

    /// Describes this run by how it differs from the other.
    pub fn beside<'a>(&'a self, other: &'a Behaviour) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| {
            const SHOWN: usize = 200;
            write!(f, "{}", self.termination)?;
            if self.stdout == other.stdout {
                return Ok(());
            }
            let lines = |run: &'a Behaviour| run.stdout.split_inclusive(|&byte| byte == b'\n');
            let alike = lines(self)
                .zip(lines(other))
                .take_while(|(ours, theirs)| ours == theirs)
                .count();
            match lines(self).nth(alike) {
                Some(line) => write!(
                    f,
                    "; line {} is \"{}\"",
                    alike + 1,
                    line[..line.len().min(SHOWN)].escape_ascii()
                ),
                None => write!(f, "; there is no line {}", alike + 1),
            }
        })
    }
}
