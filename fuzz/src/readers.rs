//! Raw bytes into the two readers. Either may refuse them, but must say why, and what it accepts
//! must be sound.

use crate::Failure;
use std::io;
use std::path::Path;
use vouch_front::{FileSystem, Options, Severity};
use vouch_ir::{Module, text, verify};

/// An input that could include the machine's files would not replay elsewhere. The built-in headers
/// remain.
struct NoFiles;

impl FileSystem for NoFiles {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

pub fn front_end(bytes: &[u8]) -> Result<(), Failure> {
    let output = vouch_front::compile("input.c", bytes, &Options::default(), &NoFiles);
    let shown = output.render_diagnostics(false);
    match output.result {
        Some(module) => {
            verify::module(&module)
                .map_err(|error| Failure(format!("the front end made ill-formed IR: {error}")))?;
            round_trip(&module)
        }
        None if output
            .diagnostics
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error) =>
        {
            Ok(())
        }
        None => Err(Failure(format!(
            "the front end refused the input without an error\n{shown}"
        ))),
    }
}

pub fn ir_parser(bytes: &[u8]) -> Result<(), Failure> {
    let Ok(module) = text::parse_module(bytes) else {
        return Ok(());
    };
    if verify::module(&module).is_ok() {
        return round_trip(&module);
    }
    // The printer promises to take ill-formed functions without a panic.
    std::hint::black_box(text::print_module(&module));
    Ok(())
}

fn round_trip(module: &Module) -> Result<(), Failure> {
    let printed = text::print_module(module);
    let fail = |what: String| Failure(format!("the printed IR {what}\n{printed}"));
    let parsed = text::parse_module(printed.as_bytes())
        .map_err(|error| fail(format!("does not parse: {error}")))?;
    verify::module(&parsed).map_err(|error| fail(format!("is ill-formed: {error}")))?;
    match text::print_module(&parsed) {
        again if again == printed => Ok(()),
        again => Err(fail(format!(
            "changes when it is read and printed again, to:\n{again}\nfrom:"
        ))),
    }
}
