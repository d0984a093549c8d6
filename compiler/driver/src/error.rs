//! Why a build stops, and how that is shown.

use anstream::{AutoStream, ColorChoice};
use std::cell::Cell;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;
use vouch_front::Diagnostic;

/// Why a command stops. All but [`Error::Internal`] are the fault of the input or the machine.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command cannot be carried out as it was given. The text says why.
    #[error("{0}")]
    Usage(String),
    /// A tool or a file is not installed.
    #[error("{what} is missing: install the Debian package {package}")]
    Missing {
        /// Its name.
        what: String,
        /// The Debian package that has it.
        package: &'static str,
    },
    /// A file could not be read or written, or a program could not be started.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or the program.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The C has errors. Its warnings are among the diagnostics too.
    #[error("{}", .0.iter().map(|diagnostic| diagnostic.render(false)).collect::<String>().trim_end())]
    InvalidC(Vec<Diagnostic>),
    /// A header was not found, on a machine without the cross libc.
    #[error(
        "the RISC-V C library is missing: install the Debian package {}",
        crate::Sysroot::LIBC_PACKAGE
    )]
    MissingLibc(Vec<Diagnostic>),
    /// IR text that does not parse or verify, or a program that the back end cannot express.
    #[error("{0}")]
    Invalid(String),
    /// The assembler or the linker failed.
    #[error("{program} failed{}", if complaint.is_empty() { String::new() } else { format!(": {complaint}") })]
    ToolFailed {
        /// Which one.
        program: &'static str,
        /// What it said, unless that went to our standard error.
        complaint: String,
    },
    /// A bug of ours: a panic or ill-formed IR.
    #[error("internal error in {phase}: {message}")]
    Internal {
        /// The pass, or other part of the work, that went wrong.
        phase: &'static str,
        /// What it was working on when it panicked: most often the name of a function.
        subject: Option<String>,
        /// What went wrong, with the subject.
        message: String,
    },
}

impl Error {
    /// An [`Error::Io`] on this path.
    pub fn io(path: impl AsRef<Path>, cause: io::Error) -> Error {
        Error::Io {
            path: path.as_ref().into(),
            cause,
        }
    }

    /// A bug of ours in this phase, other than a panic.
    pub fn internal(phase: &'static str, message: impl Into<String>) -> Error {
        Error::Internal {
            phase,
            subject: None,
            message: message.into(),
        }
    }

    /// Prints the error to standard error, after the program's name. A broken pipe is not reported,
    /// since the reader left by choice.
    pub fn print(&self, program: &str) {
        if let Error::InvalidC(diagnostics) | Error::MissingLibc(diagnostics) = self {
            print_diagnostics(diagnostics);
        }
        match self {
            Error::InvalidC(_) => {}
            Error::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe => {}
            _ => print_message(format_args!("{program}: error: {self}")),
        }
    }
}

/// Prints the front end's diagnostics to standard error, in colour if that is wanted there.
pub fn print_diagnostics(diagnostics: &[Diagnostic]) {
    let colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    for diagnostic in diagnostics {
        print_message(diagnostic.render(colour).trim_end());
    }
}

/// A line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn print_message(message: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// What stands between a panic's own words and its place in our source, in the message of its error.
const BEFORE_SITE: &str = "\n    at ";

thread_local! {
    /// Where this thread last panicked, which the payload does not say.
    static PANIC_SITE: Cell<Option<String>> = const { Cell::new(None) };
}

/// The file and the line of the panic that an internal error with this message came from, if it did.
pub fn panic_site(message: &str) -> Option<&str> {
    let (words, site) = message.rsplit_once(BEFORE_SITE)?;
    words.starts_with("a panic on ").then_some(site)
}

fn note_panic_sites() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let show = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            PANIC_SITE.set(
                panic
                    .location()
                    .map(|site| format!("{}:{}", site.file(), site.line())),
            );
            show(panic);
        }));
    });
}

/// Runs `work`, and turns a panic into an internal error that names the phase and its subject.
pub fn catch_panic<T>(
    phase: &'static str,
    subject: &str,
    work: impl FnOnce() -> T,
) -> Result<T, Error> {
    note_panic_sites();
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        let mut message = format!("a panic on {subject}: {}", text.unwrap_or("no message"));
        message.extend(PANIC_SITE.take().map(|site| format!("{BEFORE_SITE}{site}")));
        Error::Internal {
            phase,
            subject: Some(subject.into()),
            message,
        }
    })
}
