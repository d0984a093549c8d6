//! Csmith, and the options that each seed gives it.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use vouch_driver::{Error, Tool};
use vouch_process::Limits;

/// The generator of Yang, Chen, Eide and Regehr.
pub const CSMITH: Tool = Tool {
    program: "csmith",
    package: "csmith",
};

/// Features that are on by default. A program that lacks some has more of the others, and leaves
/// more to optimise.
const FEATURES: [&str; 18] = [
    "arrays",
    "bitfields",
    "comma-operators",
    "compound-assignment",
    "consts",
    "const-pointers",
    "divs",
    "embedded-assigns",
    "jumps",
    "longlong",
    "math64",
    "muls",
    "packed-struct",
    "pointers",
    "structs",
    "unions",
    "volatiles",
    "volatile-pointers",
];

/// Each range holds the default. Larger blocks make programs grow exponentially.
const SIZES: [(&str, RangeInclusive<u32>); 8] = [
    ("array-dim", 1..=3),
    ("array-len-per-dim", 4..=10),
    ("block-depth", 4..=6),
    ("block-size", 4..=5),
    ("expr-complexity", 8..=13),
    ("funcs", 6..=14),
    ("pointer-depth", 1..=4),
    ("struct-fields", 2..=12),
];

/// The folder of `csmith.h`, which is named after Csmith's version on some systems.
pub fn csmith_include_dir() -> Result<PathBuf, Error> {
    let program = PathBuf::from(CSMITH.command()?.get_program());
    let beside_program = program
        .ancestors()
        .nth(2)
        .map(|prefix| prefix.join("include"));
    let listings = beside_program
        .into_iter()
        .chain(["/usr/include".into()])
        .filter_map(|dir| dir.read_dir().ok());
    let mut folders = listings.flatten().flatten().map(|entry| entry.path());
    let missing = Error::Missing {
        what: "csmith.h".into(),
        package: "libcsmith-dev",
    };
    folders
        .find(|folder| folder.join("csmith.h").exists())
        .ok_or(missing)
}

/// Floats and builtins stay off: Csmith's conversions of floats can be undefined, and its builtins
/// are those of x86.
pub(crate) fn varied_options(seed: u64) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let mut options: Vec<_> = FEATURES
        .iter()
        .filter(|_| rng.u32(..5) == 0)
        .map(|it| format!("--no-{it}"))
        .collect();
    options.extend((rng.u32(..4) == 0).then(|| "--inline-function".into()));
    options.extend(
        SIZES
            .into_iter()
            .flat_map(|(size, range)| [format!("--max-{size}"), rng.u32(range).to_string()]),
    );
    options
}

/// The seed's program, or how Csmith failed. The folder must be new: Csmith reads a file that an
/// earlier run left there.
pub(crate) fn generate(
    seed: u64,
    options: &[String],
    scratch: &Path,
) -> Result<Result<Vec<u8>, String>, Error> {
    let mut command = CSMITH.command()?;
    command.arg("--seed").arg(seed.to_string()).args(options);
    Ok(vouch_process::run(&mut command, scratch, Limits::TOOL)?.into_success())
}
