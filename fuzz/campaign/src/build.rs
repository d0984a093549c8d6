//! Which build of the compiler under test a run has.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use vouch_diff::{Toolchain, version_of};
use vouch_driver::Error;

/// The running executable, even once a rebuild has replaced its file.
pub const THIS_PROGRAM: &str = "/proc/self/exe";

/// Names this vouch and any other compiler under test, by their versions and digests of their files.
pub(crate) fn identify(tools: &Toolchain) -> Result<String, Error> {
    let executable = std::fs::read(THIS_PROGRAM).map_err(|cause| Error::io(THIS_PROGRAM, cause))?;
    let ours = format!("{} {}", env!("CARGO_PKG_VERSION"), digest(executable));
    let Some(cc) = &tools.cc else {
        return Ok(ours);
    };
    let mut command = cc.command()?;
    let files = cc.files().chain([Path::new(command.get_program())]);
    let contents = digest(Vec::from_iter(
        files.filter_map(|file| std::fs::read(file).ok()),
    ));
    let version = version_of(command.arg("--version"))?.unwrap_or("cc".into());
    Ok(format!("{version} {contents}, with vouch {ours}"))
}

pub(crate) fn digest(value: impl Hash) -> String {
    format!(
        "{:012x}",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(value) >> 16
    )
}
