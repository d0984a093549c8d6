//! The compiler as build systems see it: gcc's flags, its names for outputs, and its steps from source to executable.

mod args;
mod binutils;
mod build;
mod flags;
mod isa;
mod make;

pub use args::*;
pub use binutils::*;
pub use build::*;

use crate::{
    Error, Outputs, STANDARD_STREAM, Settings, TARGET, print_message, start_timing, time_report,
};
use anstream::ColorChoice;
use std::path::PathBuf;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub const HELP: &str = "\
Compiles C for RV64GC Linux, with gcc's flags.

  -c, -S, -E, -fsyntax-only   stop after assembling, compiling, preprocessing or checking
  -o FILE                     name the output
  -O0 to -O3, -Os             optimise; the default is -O0
  -fno-PASS                   switch an optional pass off; `vouch passes` lists them
  -ftime-report               print the time of each phase and pass
  -g                          emit line tables
  -I, -isystem, -iquote, -idirafter, -include, -D, -U, -nostdinc
  -std=, -fwrapv, -fsigned-char, -fcommon, -fPIC, -fvisibility=, -w, -Werror
  -ffunction-sections, -fdata-sections, -fno-omit-frame-pointer, -fno-optimize-sibling-calls, -fno-jump-tables
  -falign-functions=, -ftls-model=, -fno-plt, -fno-pie, -fno-delete-null-pointer-checks, -mno-strict-align
  -fno-trapping-math, -frounding-math, -fno-math-errno
  -M, -MM, -MD, -MMD, -MF, -MT, -MQ, -MP
  -l, -L, -Wl, -T, -Ttext=, -static, -shared, -no-pie, -pthread, -nostdlib, --sysroot
  -march=, -x LANGUAGE, @FILE, -v, --version, -dumpmachine

Inputs are C (.c, .i), IR text (.vir), assembly (.s, .S), objects and libraries.";

/// The settings that these flags ask for, in a command that optimises as `-O2` does unless it is told otherwise.
pub fn optimising_settings(flags: &[String]) -> Result<Settings, Error> {
    let flags = ["-O2"].into_iter().chain(flags.iter().map(String::as_str));
    Ok(CommandLine::parse(flags.map(Into::into))?.settings)
}

/// Does what the command line says. `lower` takes each module through the passes.
pub fn run<E: From<Error>>(
    program: &str,
    line: &CommandLine,
    lower: &mut Lower<E>,
) -> Result<(), E> {
    if let Some(colour) = line.colour {
        (if colour {
            ColorChoice::Always
        } else {
            ColorChoice::Never
        })
        .write_global();
    }
    if line.verbose && matches!(line.query, None | Some(Query::Version)) {
        print_message(identity(program));
    }
    if let Some(query) = &line.query {
        let mut outputs = Outputs::default();
        outputs.add(
            STANDARD_STREAM.into(),
            (answer(program, query, line) + "\n").into_bytes(),
        );
        return Ok(outputs.publish(&[])?);
    }
    if line.verbose {
        if line.inputs.is_empty() {
            return Ok(());
        }
        print_message(format_args!("{}", search_list(&line.settings)));
    }
    if line.settings.front.warnings != vouch_front::Warnings::Off {
        line.unheeded.iter().for_each(|flag| {
            print_message(format_args!("{program}: warning: '{flag}' has no effect"))
        });
    }
    if line.settings.reports_time {
        start_timing();
    }
    let built = build(line, lower);
    time_report().into_iter().for_each(print_message);
    built
}

/// What `-v` says first. Configure scripts look for the last line to learn whether gcc's flags are understood.
fn identity(program: &str) -> String {
    let gcc = vouch_front::GCC_VERSION;
    format!(
        "{program} {VERSION}\nTarget: {TARGET}\nThread model: posix\ngcc version {gcc} (compatible; vouch {VERSION})"
    )
}

/// The folders of headers, in the form that CMake and editors read from `gcc -v`.
fn search_list(settings: &Settings) -> String {
    let front = settings.front_options();
    let list = |dirs: &[&[PathBuf]]| -> String {
        dirs.concat()
            .iter()
            .map(|dir| format!(" {}\n", dir.display()))
            .collect()
    };
    let quoted = list(&[&front.quote_dirs]);
    let angled = list(&[&front.include_dirs, &front.system_dirs, &front.libc_dirs]);
    format!(
        "#include \"...\" search starts here:\n{quoted}#include <...> search starts here:\n{angled}End of search list."
    )
}

fn answer(program: &str, query: &Query, line: &CommandLine) -> String {
    let sysroot = &line.settings.sysroot;
    match query {
        Query::Help => format!("Usage: {program} [FLAGS] FILE...\n\n{HELP}"),
        Query::Version => format!("{program} {VERSION}"),
        Query::VersionNumber => vouch_front::GCC_VERSION.into(),
        Query::Machine => TARGET.into(),
        Query::Sysroot => sysroot.root().display().to_string(),
        Query::SearchDirs => {
            let dirs: Vec<String> = sysroot
                .library_dirs()
                .iter()
                .map(|dir| dir.display().to_string())
                .collect();
            format!("libraries: ={}", dirs.join(":"))
        }
        Query::FileName(name) => sysroot
            .find_library_file(name)
            .map_or(name.clone(), |path| path.display().to_string()),
        Query::ProgramName(name) => which::which(format!("{TARGET}-{name}"))
            .map_or(name.clone(), |path| path.display().to_string()),
    }
}
