//! What the compiler says of itself. Build systems parse these texts, so their form is gcc's.

use super::command_line::{CommandLine, Query};
use crate::{Settings, TARGET, find_binutil};
use std::path::PathBuf;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What `--help` prints after the usage line: a summary, an empty line, and the flags.
pub const HELP: &str = "\
Compiles C for 64-bit RISC-V, with gcc's flags.

  -c, -S, -E, -fsyntax-only   stop after assembling, compiling, preprocessing or checking
  -o FILE                     name the output
  -O0 to -O3, -Os             optimise; the default is -O0
  -fno-PASS                   switch an optional pass off; `vouch passes` lists them
  -ftime-report               print the time of each phase and pass, and the slowest functions
  -g                          describe lines, types and variables to a debugger; -g1 only lines
  -fno-integrated-as          make the object with GNU as
  -I, -isystem, -iquote, -idirafter, -include, -D, -U, -nostdinc
  -std=, -fwrapv, -fsigned-char, -fcommon, -fPIC, -fvisibility=, -fexceptions
  -w, -Wall, -WNAME, -Werror, -Werror=NAME
  -fstack-protector, -fstack-protector-strong, -fstack-protector-all, -fstack-clash-protection, -ftrivial-auto-var-init=
  -ffunction-sections, -fdata-sections, -fno-omit-frame-pointer, -fno-optimize-sibling-calls, -fno-jump-tables
  -falign-functions=, -ftls-model=, -fno-plt, -fno-pie, -fno-delete-null-pointer-checks, -mno-strict-align
  -fno-trapping-math, -frounding-math, -fno-math-errno
  -M, -MM, -MD, -MMD, -MF, -MT, -MQ, -MP
  -l, -L, -Wl, -T, -Ttext=, -static, -static-pie, -shared, -no-pie, -pthread, -nostdlib, --sysroot
  -march=, -mcpu=, -mabi=, -fstack-usage, -save-temps, -B
  -x LANGUAGE, @FILE, -v, --version, -dumpmachine

Inputs are C (.c, .i), IR text (.vir), assembly (.s, .S), objects and libraries.";

/// What `-v` says first. Configure scripts look for the last line to learn whether gcc's flags are
/// understood.
pub fn identity(program: &str) -> String {
    let gcc = vouch_front::GCC_VERSION;
    format!(
        "{program} {VERSION}\nTarget: {TARGET}\nThread model: posix\ngcc version {gcc} (compatible; vouch {VERSION})"
    )
}

/// The folders of headers, in the form that CMake and editors read from `gcc -v`.
pub fn search_list(settings: &Settings) -> String {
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

pub fn answer(program: &str, query: &Query, line: &CommandLine) -> String {
    let sysroot = &line.settings.sysroot;
    match query {
        Query::Help => format!("Usage: {program} [FLAGS] FILE...\n\n{HELP}"),
        // Meson takes a compiler for gcc's kind only if this names the foundation.
        Query::Version => format!(
            "{program} {VERSION}\nIt takes the flags of the Free Software Foundation's gcc, and is no part of that."
        ),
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
        Query::ProgramName(name) => find_binutil(name, &sysroot.prefixes)
            .map_or(name.clone(), |path| path.display().to_string()),
    }
}
