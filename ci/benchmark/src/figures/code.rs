//! Builds a program, runs it and checks its output. A rival's build and run are kept for the next time.

use super::{Figure, Figures, OBJECT};
use crate::compilers::{Compiler, GCC};
use crate::process;
use crate::programs::Program;
use crate::qemu::{self, Qemu};
use crate::session::Session;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A program that has been built and run, as the files that [`qemu`] names.
pub struct Build {
    pub folder: PathBuf,
}

impl Build {
    /// Its size, and the instructions that it ran if they were counted.
    pub fn figures(&self) -> Result<Figures> {
        let mut figures =
            Figures::from([(Figure::CodeBytes, code_bytes(&self.folder.join(OBJECT))?)]);
        if self.has_counts() {
            let counts = qemu::read_counts(&self.folder)?;
            figures.insert(Figure::Instructions, counts.values().sum());
        }
        Ok(figures)
    }

    fn has_counts(&self) -> bool {
        self.folder.join(qemu::COUNTS).is_file()
    }

    fn output(&self) -> Result<Vec<u8>> {
        Ok(fs::read(self.folder.join(qemu::OUTPUT))?)
    }
}

/// A build by each compiler. Each must exit with 0 and print what is expected, or else what gcc's build prints.
pub fn build_all(
    session: &Session,
    qemu: &Qemu,
    program: &Program,
    compilers: &[Compiler],
) -> Result<Vec<Build>> {
    let build_with = |compiler: &Compiler| {
        let failure = || format!("{} gives no program that exits with 0", compiler.name);
        build(session, qemu, program, compiler).with_context(failure)
    };
    let expected = match program.expected_output()? {
        Some(output) => output,
        None => build_with(&Compiler::named("gcc-O2", session)?)?.output()?,
    };
    let mut builds = Vec::new();
    for compiler in compilers {
        let build = build_with(compiler)?;
        ensure!(
            build.output()? == expected,
            "built by {}, it prints the wrong output",
            compiler.name
        );
        builds.push(build);
    }
    Ok(builds)
}

fn build(session: &Session, qemu: &Qemu, program: &Program, compiler: &Compiler) -> Result<Build> {
    let Some(fingerprint) = compiler.fingerprint(&program.source)? else {
        return build_afresh(session, qemu, program, compiler);
    };
    let entry = format!("{}-{}-{fingerprint}", program.name(), compiler.name);
    let cached = Build {
        folder: session.cache.join(entry),
    };
    let has_enough = cached.has_counts() || qemu.why_not_counting().is_some();
    if !(cached.folder.is_dir() && has_enough) {
        let fresh = build_afresh(session, qemu, program, compiler)?;
        store(&fresh.folder, &session.cache, &cached.folder)?;
    }
    Ok(cached)
}

fn build_afresh(
    session: &Session,
    qemu: &Qemu,
    program: &Program,
    compiler: &Compiler,
) -> Result<Build> {
    let folder = session.empty_folder(&compiler.name)?;
    let object = folder.join(OBJECT);
    process::run(&mut compiler.command(&program.source, &object))?;
    let mut link = Command::new(GCC);
    link.arg("-static").arg(&object).args(["-lm", "-o"]);
    process::run(link.arg(folder.join(qemu::PROGRAM)))?;
    qemu.run(&folder)?;
    Ok(Build { folder })
}

/// Copies a build into the cache. It takes its name last, so an entry is whole or absent.
fn store(build: &Path, cache: &Path, entry: &Path) -> Result<()> {
    fs::create_dir_all(cache)?;
    let staging = tempfile::tempdir_in(cache)?;
    for name in [OBJECT, qemu::PROGRAM, qemu::OUTPUT, qemu::COUNTS] {
        if build.join(name).exists() {
            fs::copy(build.join(name), staging.path().join(name))?;
        }
    }
    if entry.exists() {
        fs::remove_dir_all(entry)?;
    }
    Ok(fs::rename(staging.keep(), entry)?)
}

/// The size of an object file's `.text` sections.
pub fn code_bytes(object: &Path) -> Result<u64> {
    let listing = process::output(Command::new("riscv64-linux-gnu-size").arg("-A").arg(object))?;
    let mut total = 0;
    for line in String::from_utf8_lossy(&listing).lines() {
        if line.starts_with(".text") {
            let size = line.split_whitespace().nth(1).unwrap_or_default();
            total += size.parse::<u64>()?;
        }
    }
    Ok(total)
}
