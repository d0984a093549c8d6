//! What one run of the tool works with: its settings, the programs under test, and a scratch folder.

use crate::process;
use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The settings from the environment, once all that they need is installed and built.
pub struct Session {
    /// The words of the command that runs `vouchcc`.
    pub vouchcc: Vec<String>,
    /// The words of the command that runs `vouch`.
    pub vouch: Vec<String>,
    /// The names of the compilers that vouch's code is compared with.
    pub rivals: Vec<String>,
    /// What every compiler is given, such as a `-march`.
    pub flags: Vec<String>,
    /// Where the code of other compilers is kept between runs.
    pub cache: PathBuf,
    scratch: TempDir,
}

impl Session {
    /// Installs what is missing, and makes a release build unless `VOUCHCC` names another.
    pub fn start() -> Result<Session> {
        let root = root()?;
        let target =
            std::path::absolute(path_variable("CARGO_TARGET_DIR").unwrap_or(root.join("target")))?;
        process::run(Command::new(root.join("ci/setup")).arg("--bench"))?;
        if words_variable("VOUCHCC").is_none() {
            let mut build = Command::new("cargo");
            build.args(["build", "--locked", "--release", "--package", "vouch"]);
            process::run(build.arg("--target-dir").arg(&target).current_dir(&root))?;
        }
        let built = |name: &str| vec![target.join("release").join(name).display().to_string()];
        let usual_rivals = ["gcc-O1", "gcc-O2", "clang-O2"].map(String::from);
        Ok(Session {
            vouchcc: words_variable("VOUCHCC").unwrap_or_else(|| built("vouchcc")),
            vouch: words_variable("VOUCH").unwrap_or_else(|| built("vouch")),
            rivals: words_variable("BENCH_RIVALS").unwrap_or(usual_rivals.into()),
            flags: words_variable("BENCH_FLAGS").unwrap_or_default(),
            cache: path_variable("BENCH_CACHE").unwrap_or(target.join("bench")),
            scratch: scratch_folder()?,
        })
    }

    /// An empty folder, which lasts until the name is asked for again or the tool ends.
    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.scratch.path().join(name);
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        std::fs::create_dir_all(&folder)?;
        Ok(folder)
    }
}

/// The top of the checkout.
pub fn root() -> Result<PathBuf> {
    path_variable("BENCH_ROOT").context("BENCH_ROOT is not set: run this tool through ci/bench")
}

fn path_variable(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}

fn words_variable(name: &str) -> Option<Vec<String>> {
    let value = std::env::var(name).ok()?;
    let words: Vec<String> = value.split_whitespace().map(String::from).collect();
    (!words.is_empty()).then_some(words)
}

/// A folder that is removed when it is dropped, or when a signal ends the tool.
fn scratch_folder() -> Result<TempDir> {
    // The C library's start-up reads the program's path, so its length shows in the count of instructions.
    let folder = tempfile::Builder::new()
        .prefix("bench.")
        .rand_bytes(8)
        .tempdir()?;
    let path = Path::to_owned(folder.path());
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            _ = std::fs::remove_dir_all(path);
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(folder)
}
