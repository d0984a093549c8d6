//! Builds programs for RISC-V, with gcc or from our assembly, and runs them under qemu.

use crate::tools::reference;
use crate::{Behaviour, OtherCompiler, QEMU};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use vouch_driver::gcc::{self, LinkOptions};
use vouch_driver::{Error, Level, Pass, Scratch, Sysroot, Tool};
use vouch_process::Limits;

/// gcc 12 calls libatomic for bytes and halves. A program that needs neither does not load them.
const LIBRARIES: [&str; 2] = ["-lm", "-latomic"];

/// A program that prints more than this is stopped.
const OUTPUT_BYTES: u64 = 64 << 20;

/// An executable, or what the tool that failed to make it said.
pub type Built = Result<PathBuf, String>;

/// What a program is linked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// glibc, linked dynamically.
    Libc,
    /// `runtime.c`, for a program that calls nothing else. To link and load libc takes longer than
    /// all the rest of a small program's build and run. Constructors do not run, and there is no
    /// thread-local storage.
    Bare,
}

/// A scratch folder for the builds and runs of one program.
///
/// Its methods fail with an [`Error`] only where the machine is at fault, as when a tool is missing
/// or the disk is full.
pub struct BuildFolder {
    folder: Scratch,
    runtime: Runtime,
}

impl BuildFolder {
    /// A new folder, whose programs are linked with the C library.
    pub fn new() -> Result<BuildFolder, Error> {
        BuildFolder::with(Runtime::Libc)
    }

    /// A new folder, whose programs are linked with this runtime.
    pub fn with(runtime: Runtime) -> Result<BuildFolder, Error> {
        Ok(BuildFolder {
            folder: Scratch::new()?,
            runtime,
        })
    }

    /// Builds the source with the reference compiler, without the flags that only vouch knows.
    /// `level` is a flag such as `-O1`, which overrides any among the others.
    pub fn build_with_gcc(
        &self,
        source: &Path,
        flags: &[String],
        level: &str,
    ) -> Result<Built, Error> {
        let flags: Vec<String> = flags
            .iter()
            .filter(|flag| Pass::switched_off_by(flag).is_none() && *flag != "-ftime-report")
            .cloned()
            .collect();
        if self.runtime == Runtime::Libc {
            return self.build_c(reference()?, "gcc", source, &flags, level);
        }
        let object = self.path().join(format!("gcc{level}.o"));
        let mut command = compile_command(reference()?, source, &flags, level);
        command.args(["-pipe", "-c", "-o"]).arg(&object);
        match self.run_tool(command)? {
            Ok(()) => self.link(&object),
            Err(message) => Ok(Err(message)),
        }
    }

    /// Builds the source with another compiler. A level among the flags overrides `level`, since
    /// that compiler may have levels that we do not.
    pub fn build_with(
        &self,
        cc: &OtherCompiler,
        source: &Path,
        flags: &[String],
        level: Level,
    ) -> Result<Built, Error> {
        let chosen = flags.iter().rfind(|flag| flag.starts_with("-O"));
        self.build_c(
            cc.command()?,
            "cc",
            source,
            flags,
            chosen.unwrap_or(&level.to_string()),
        )
    }

    /// The folder, which is removed when this is dropped.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn build_c(
        &self,
        command: Command,
        name: &str,
        source: &Path,
        flags: &[String],
        level: &str,
    ) -> Result<Built, Error> {
        let executable = self.path().join(format!("{name}{level}"));
        let mut command = compile_command(command, source, flags, level);
        command.args(LIBRARIES).arg("-o").arg(&executable);
        let made = |()| {
            if executable.exists() {
                Ok(executable)
            } else {
                Err("it wrote no executable".into())
            }
        };
        Ok(self.run_tool(command)?.and_then(made))
    }

    /// Assembles and links the text, into an executable of this name.
    pub fn build_assembly(&self, name: &str, assembly: &str) -> Result<Built, Error> {
        let executable = self.path().join(name);
        let text = executable.with_extension("s");
        let object = executable.with_extension("o");
        std::fs::write(&text, assembly).map_err(|cause| Error::io(&text, cause))?;
        if let Err(message) = self.run_tool(gcc::assemble_command(&text, &object)?)? {
            return Ok(Err(message));
        }
        self.link(&object)
    }

    /// The executable goes beside the object. What does not link with the bare runtime is linked
    /// with the C library.
    fn link(&self, object: &Path) -> Result<Built, Error> {
        let executable = object.with_extension("");
        if self.runtime == Runtime::Bare {
            let mut link = Tool::LD.command()?;
            // Relaxation would need a global pointer.
            link.args(["-melf64lriscv", "-static", "--no-relax", "-o"])
                .args([&executable, object]);
            link.args([
                self.bare_runtime()?,
                Sysroot::default().find_library_file("libgcc.a")?,
            ]);
            if self.run_tool(link)?.is_ok() {
                return Ok(Ok(executable));
            }
        }
        let inputs: Vec<_> = [object.into()]
            .into_iter()
            .chain(LIBRARIES.map(Into::into))
            .collect();
        let link = gcc::link_command(
            &LinkOptions::default(),
            &Sysroot::default(),
            &inputs,
            &executable,
        )?;
        Ok(self.run_tool(link)?.map(|()| executable))
    }

    /// An object of `runtime.c`, which gcc compiles once for this process.
    fn bare_runtime(&self) -> Result<PathBuf, Error> {
        static OBJECT: OnceLock<Vec<u8>> = OnceLock::new();
        let source = self.path().join("runtime.c");
        let object = self.path().join("runtime.o");
        let failed = |cause| Error::io(&object, cause);
        if let Some(bytes) = OBJECT.get() {
            std::fs::write(&object, bytes).map_err(failed)?;
            return Ok(object);
        }
        std::fs::write(&source, include_str!("runtime.c")).map_err(failed)?;
        let mut command = reference()?;
        command
            .args(["-O1", "-ffreestanding", "-fno-stack-protector", "-c", "-o"])
            .args([&object, &source]);
        self.run_tool(command)?
            .map_err(|message| failed(std::io::Error::other(message)))?;
        let _ = OBJECT.set(std::fs::read(&object).map_err(failed)?);
        Ok(object)
    }

    /// Runs the executable under qemu, in an empty folder, with the name and the empty environment
    /// that a program has in the interpreter.
    pub fn run(&self, executable: &Path, cpu_time: Duration) -> Result<Behaviour, Error> {
        let folder =
            tempfile::tempdir_in(self.path()).map_err(|cause| Error::io(self.path(), cause))?;
        let mut command = QEMU.command()?;
        for (name, _) in std::env::vars_os() {
            command.env_remove(name);
        }
        command
            .args(["-L", Sysroot::CROSS_PREFIX, "-U", "TMPDIR", "-0", "a.out"])
            .arg(executable);
        let limits = Limits {
            cpu_time,
            output_bytes: OUTPUT_BYTES,
        };
        let finished = vouch_process::run(&mut command, folder.path(), limits)?;
        Ok(Behaviour {
            termination: finished.termination,
            stdout: finished.stdout,
        })
    }

    fn run_tool(&self, mut command: Command) -> Result<Result<(), String>, Error> {
        Ok(vouch_process::run(&mut command, self.path(), Limits::TOOL)?
            .into_success()
            .map(drop))
    }
}

fn compile_command(mut command: Command, source: &Path, flags: &[String], level: &str) -> Command {
    // The source and the flags may hold relative paths. All that gcc writes goes to the scratch
    // folder.
    command
        .current_dir(".")
        .args(flags)
        .args([level, "-w", "-ffp-contract=off"]);
    if source.extension().is_none_or(|extension| extension != "c") {
        command.args(["-x", "c"]);
    }
    command.arg(source);
    command
}
