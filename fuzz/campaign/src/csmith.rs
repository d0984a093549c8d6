//! Csmith, with its default options.

use std::path::{Path, PathBuf};
use vouch_driver::{Error, Source, Tool};
use vouch_judge::process::{self, Limits};

const CSMITH: Tool = Tool { program: "csmith", package: "csmith" };

/// Csmith takes its seed modulo this.
pub const SEED_COUNT: u64 = 1 << 32;

/// The folder of `csmith.h`, which is named after Csmith's version on some systems.
pub fn csmith_include_dir() -> Result<PathBuf, Error> {
    let program = PathBuf::from(CSMITH.command()?.get_program());
    let beside_program = program.ancestors().nth(2).map(|prefix| prefix.join("include"));
    let listings = beside_program.into_iter().chain(["/usr/include".into()]).filter_map(|dir| dir.read_dir().ok());
    let mut folders = listings.flatten().flatten().map(|entry| entry.path());
    let missing = Error::Missing { what: "csmith.h".into(), package: "libcsmith-dev" };
    folders.find(|folder| folder.join("csmith.h").exists()).ok_or(missing)
}

/// Writes the seed's program into `scratch`, or says how Csmith failed. The folder must be new: Csmith reads a file
/// that an earlier run left there.
pub(crate) fn generate(seed: u64, scratch: &Path) -> Result<Result<Source, String>, Error> {
    let mut command = CSMITH.command()?;
    let bytes = match process::run(command.arg("--seed").arg(seed.to_string()), scratch, Limits::TOOL)?.into_success() {
        Ok(bytes) => bytes,
        Err(message) => return Ok(Err(message)),
    };
    let path = scratch.join("program.c");
    std::fs::write(&path, &bytes).map_err(|cause| Error::io(&path, cause))?;
    Ok(Ok(Source { path, bytes, is_ir: false }))
}
