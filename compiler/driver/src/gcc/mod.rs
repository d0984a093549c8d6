//! The compiler as build systems see it: gcc's flags, its names for outputs, and its steps from
//! source to executable.

mod auxiliary;
mod binutils;
mod build;
mod command_line;
mod flags;
mod ignored;
pub(crate) mod isa;
mod make;
mod parser;
mod pasted;
mod query;
mod response_file;

pub use binutils::link_command;
pub use build::RunPasses;
pub use command_line::{CommandLine, LinkOptions};
pub use pasted::{PastedFlag, header_path, response_file, with_absolute_path};
pub use query::HELP;

use crate::{Error, Outputs, STANDARD_STREAM, Settings, print_message, start_timing, time_report};
use anstream::ColorChoice;
use command_line::Query;
use query::{answer, identity, search_list};
use vouch_front::WarningRule;

/// The settings that these flags ask for, in a command that optimises as `-O2` does unless it is
/// told otherwise.
pub fn optimising_settings(flags: &[String]) -> Result<Settings, Error> {
    let flags = ["-O2"].into_iter().chain(flags.iter().map(String::as_str));
    Ok(CommandLine::parse(flags.map(Into::into))?.settings)
}

/// Does what the command line says: answers its query, or builds. Messages name the `program`.
/// After an error no output has been written.
pub fn run<E: From<Error>>(
    program: &str,
    line: &CommandLine,
    run_passes: &mut RunPasses<E>,
) -> Result<(), E> {
    match line.colour {
        Some(true) => ColorChoice::Always.write_global(),
        Some(false) => ColorChoice::Never.write_global(),
        None => {}
    }
    if line.verbose && matches!(line.query, None | Some(Query::Version)) {
        print_message(identity(program));
    }
    if let Some(query) = &line.query {
        let mut outputs = Outputs::default();
        let text = answer(program, query, line) + "\n";
        outputs.add(STANDARD_STREAM.into(), text.into_bytes());
        return Ok(outputs.publish(&[])?);
    }
    if line.verbose {
        if line.inputs.is_empty() {
            return Ok(());
        }
        print_message(search_list(&line.settings));
    }
    if line.settings.front.warnings != vouch_front::Warnings::Off {
        for name in line
            .settings
            .front
            .warning_rules
            .iter()
            .filter_map(WarningRule::lacking_error)
        {
            print_message(format_args!(
                "{program}: warning: '-Werror={name}' can find no error: vouch lacks that warning"
            ));
        }
    }
    if line.settings.reports_time {
        start_timing();
    }
    let built = build::build(line, run_passes);
    if let Some(table) = time_report() {
        print_message(table);
    }
    built
}
