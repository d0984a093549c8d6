//! The names under which vouch passes for a cross toolchain. Build systems take a compiler of one word,
//! and find `ar` and the rest by its prefix.
//!
//! Each name is a link to `vouch` or `vouchcc`, which looks at what it was called.

use crate::{Error, Tool, find_binutil};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// The prefix of the compiler that proves.
pub const PROVING: &str = "riscv64-vouch-linux-gnu-";
/// That of the one that does not.
pub const PLAIN: &str = "riscv64-vouchcc-linux-gnu-";

/// What follows a prefix to name the compiler.
pub const COMPILERS: [&str; 2] = ["gcc", "cc"];
/// The rest, each of which runs the real tool.
pub const BINUTILS: [&str; 12] = [
    "addr2line",
    "ar",
    "as",
    "ld",
    "nm",
    "objcopy",
    "objdump",
    "ranlib",
    "readelf",
    "size",
    "strings",
    "strip",
];

/// Whether this program was called as a prefixed compiler. If it was called as one of the binutils it
/// becomes that, and returns only an error.
pub fn is_called_as_compiler() -> Result<bool, Error> {
    let mut args = std::env::args_os();
    let program = args.next().unwrap_or_default();
    let name = Path::new(&program)
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let Some(tool) = name.strip_prefix(PROVING).or(name.strip_prefix(PLAIN)) else {
        return Ok(false);
    };
    if !BINUTILS.contains(&tool) {
        return Ok(true);
    }
    let missing = || Error::Missing {
        what: format!("{}-{tool}", crate::TARGET),
        package: Tool::AS.package,
    };
    let path = find_binutil(tool, &[]).ok_or_else(missing)?;
    Err(Error::io(&path, Command::new(&path).args(args).exec()))
}
