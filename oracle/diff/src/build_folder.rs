//! Builds programs for RISC-V, with another compiler or from our objects, and runs them.

use crate::{Behaviour, Input, Modules, Program, ToolCommand, Toolchain, Unit};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use vouch_driver::gcc::{self, LinkOptions};
use vouch_driver::{Error, Scratch, Sysroot, Tool, is_about_passes};
use vouch_ir::{Definition, Global, Linkage};
use vouch_process::{Finished, Limits};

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

impl Runtime {
    /// Whether the program may run with [`Runtime::Bare`].
    pub fn is_bare_enough_for(modules: &Modules) -> bool {
        const DEFINED: [&str; 5] = ["printf", "memcpy", "memmove", "memset", "strcmp"];
        let is_bare = |global: &Global| {
            let is_external = global.definition == Definition::ExternalFunction
                && global.linkage != Linkage::Weak;
            let is_libgccs = global.name.starts_with("__") && !global.name.starts_with("__atomic");
            !global.thread_local
                && (!is_external || is_libgccs || DEFINED.contains(&global.name.as_str()))
        };
        modules.iter().all(|module| {
            module.globals.symbols.values().all(is_bare)
                && module.constructors.is_empty()
                && module.destructors.is_empty()
        })
    }
}

/// A scratch folder for the builds and runs of one program.
///
/// Its methods fail with an [`Error`] only where the machine is at fault, as when a tool is missing
/// or the disk is full.
pub struct BuildFolder<'a> {
    folder: Scratch,
    tools: &'a Toolchain,
    runtime: Runtime,
}

impl<'a> BuildFolder<'a> {
    /// A new folder, whose programs are linked with the C library.
    pub fn new(tools: &'a Toolchain) -> Result<BuildFolder<'a>, Error> {
        BuildFolder::with(tools, Runtime::Libc)
    }

    /// A new folder, whose programs are linked with this runtime.
    pub fn with(tools: &'a Toolchain, runtime: Runtime) -> Result<BuildFolder<'a>, Error> {
        Ok(BuildFolder {
            folder: Scratch::new()?,
            tools,
            runtime,
        })
    }

    /// The folder, which is removed when this is dropped.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Builds the whole program with the reference compiler. `level` is a flag such as `-O1`, which
    /// overrides any among the others.
    pub fn build_reference(
        &self,
        program: &Program,
        flags: &[String],
        level: &str,
    ) -> Result<Built, Error> {
        let executable = self.path().join(format!("reference{level}"));
        if self.runtime == Runtime::Bare && self.tools.reference.is_none() {
            let objects = self.compile_by_reference(&program.units, flags, level)?;
            return objects.map_or_else(
                |message| Ok(Err(message)),
                |objects| self.link(&objects, executable),
            );
        }
        let mut command = self.reference_command(flags, level)?;
        add_sources(&mut command, &program.units);
        self.finish(command, executable)
    }

    /// Builds the program with another compiler, at `level` unless its own command has one.
    pub fn build_with(
        &self,
        cc: &ToolCommand,
        program: &Program,
        flags: &[String],
        level: &str,
    ) -> Result<Built, Error> {
        let objects = match self.reference_parts(program, flags)? {
            Ok(objects) => objects,
            Err(message) => return Ok(Err(message)),
        };
        let mut command = tested_command(cc, flags, level)?;
        command.args(objects);
        add_sources(
            &mut command,
            program.units.iter().filter(|unit| !unit.by_reference),
        );
        self.finish(command, self.path().join(format!("cc{level}")))
    }

    /// Compiles the program and links nothing: with another compiler, or else with the reference.
    /// If that fails, it gives the compiler's complaint.
    pub fn compile_only(
        &self,
        cc: Option<&ToolCommand>,
        program: &Program,
        flags: &[String],
        level: &str,
    ) -> Result<Result<(), String>, Error> {
        let command = || match cc {
            Some(cc) => tested_command(cc, flags, level),
            None => self.reference_command(flags, level),
        };
        Ok(self.compile_each(&command, &program.units)?.map(drop))
    }

    /// Links our object of each unit under test, with the rest of the program, into an executable of
    /// this name.
    pub fn link_objects(
        &self,
        name: &str,
        ours: &[Vec<u8>],
        program: &Program,
        flags: &[String],
    ) -> Result<Built, Error> {
        let mut objects = match self.reference_parts(program, flags)? {
            Ok(objects) => objects,
            Err(message) => return Ok(Err(message)),
        };
        for (index, bytes) in ours.iter().enumerate() {
            let object = self.path().join(format!("{name}-{index}.o"));
            std::fs::write(&object, bytes).map_err(|cause| Error::io(&object, cause))?;
            objects.push(object);
        }
        self.link(&objects, self.path().join(name))
    }

    /// Without the flags that only vouch knows.
    fn reference_command(&self, flags: &[String], level: &str) -> Result<Command, Error> {
        let flags = flags
            .iter()
            .filter(|flag| !is_about_passes(flag) && *flag != "-ftime-report");
        let mut command = self.tools.reference()?;
        command.args(flags).arg(level);
        Ok(with_common_flags(command))
    }

    /// The objects of the units that the reference compiles for a build under test.
    pub(crate) fn reference_parts(
        &self,
        program: &Program,
        flags: &[String],
    ) -> Result<Result<Vec<PathBuf>, String>, Error> {
        self.compile_by_reference(
            program.units.iter().filter(|unit| unit.by_reference),
            flags,
            "-O1",
        )
    }

    fn compile_by_reference<'u>(
        &self,
        units: impl IntoIterator<Item = &'u Unit>,
        flags: &[String],
        level: &str,
    ) -> Result<Result<Vec<PathBuf>, String>, Error> {
        self.compile_each(&|| self.reference_command(flags, level), units)
    }

    /// The objects last until the next call.
    fn compile_each<'u>(
        &self,
        compiler: &dyn Fn() -> Result<Command, Error>,
        units: impl IntoIterator<Item = &'u Unit>,
    ) -> Result<Result<Vec<PathBuf>, String>, Error> {
        let mut objects = Vec::new();
        for unit in units {
            let object = self.path().join(format!("unit-{}.o", objects.len()));
            let mut command = compiler()?;
            add_sources(&mut command, [unit]);
            command.args(["-c", "-o"]).arg(&object);
            if let Err(message) = self.run_tool(command)? {
                return Ok(Err(message));
            }
            objects.push(object);
        }
        Ok(Ok(objects))
    }

    /// Has a compiler, which has been given its inputs, link them.
    fn finish(&self, mut command: Command, executable: PathBuf) -> Result<Built, Error> {
        command.args(LIBRARIES).arg("-o").arg(&executable);
        let made = |()| match executable.exists() {
            true => Ok(executable),
            false => Err("it wrote no executable".into()),
        };
        Ok(self.run_tool(command)?.and_then(made))
    }

    /// What does not link with the bare runtime is linked with the C library.
    fn link(&self, objects: &[PathBuf], executable: PathBuf) -> Result<Built, Error> {
        if self.runtime == Runtime::Bare {
            let mut link = Tool::LD.command()?;
            // Relaxation would need a global pointer.
            link.args(["-melf64lriscv", "-static", "--no-relax", "-o"])
                .arg(&executable)
                .args(objects);
            link.args([
                self.bare_runtime()?,
                Sysroot::default().find_library_file("libgcc.a")?,
            ]);
            if self.run_tool(link)?.is_ok() {
                return Ok(Ok(executable));
            }
        }
        let inputs: Vec<_> = objects
            .iter()
            .map(Into::into)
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
        let mut command = crate::tools::gcc()?;
        command
            .args(["-O1", "-ffreestanding", "-fno-stack-protector", "-c", "-o"])
            .args([&object, &source]);
        self.run_tool(command)?
            .map_err(|message| failed(std::io::Error::other(message)))?;
        let _ = OBJECT.set(std::fs::read(&object).map_err(failed)?);
        Ok(object)
    }

    /// Runs the executable, in an empty folder.
    pub fn run(
        &self,
        executable: &Path,
        input: &Input,
        cpu_time: Duration,
    ) -> Result<Behaviour, Error> {
        let finished = self.execute(executable, input, cpu_time)?;
        Ok(Behaviour {
            termination: finished.termination,
            stdout: finished.stdout,
        })
    }

    /// Under our own qemu the program has the name and the empty environment that it has in the
    /// interpreter. A runner of the user's keeps its environment, which it may need.
    pub(crate) fn execute(
        &self,
        executable: &Path,
        input: &Input,
        cpu_time: Duration,
    ) -> Result<Finished, Error> {
        let folder =
            tempfile::tempdir_in(self.path()).map_err(|cause| Error::io(self.path(), cause))?;
        let mut command = self.tools.runner()?;
        if self.tools.runner.is_none() {
            for (name, _) in std::env::vars_os() {
                command.env_remove(name);
            }
            command.args(["-L", Sysroot::CROSS_PREFIX, "-U", "TMPDIR", "-0", "a.out"]);
        } else {
            command.env("QEMU_ARGV0", "a.out");
            if std::env::var_os("QEMU_LD_PREFIX").is_none() {
                command.env("QEMU_LD_PREFIX", Sysroot::CROSS_PREFIX);
            }
        }
        command.arg(executable).args(&input.args);
        let limits = Limits {
            cpu_time,
            output_bytes: OUTPUT_BYTES,
        };
        vouch_process::run_with_input(&mut command, &input.stdin, folder.path(), limits)
    }

    fn run_tool(&self, mut command: Command) -> Result<Result<(), String>, Error> {
        Ok(vouch_process::run(&mut command, self.path(), Limits::TOOL)?
            .into_success()
            .map(drop))
    }
}

/// A [`RunTool`](vouch_driver::RunTool) for the assembler, which holds it to the limits of any tool.
pub fn run_assembler(mut command: Command, scratch: &Path) -> Result<(), Error> {
    // The text may name files by relative paths.
    command.current_dir(".");
    let finished = vouch_process::run(&mut command, scratch, Limits::TOOL)?;
    finished
        .into_success()
        .map(drop)
        .map_err(|complaint| Error::ToolFailed {
            program: Tool::AS.program,
            complaint,
        })
}

fn tested_command(cc: &ToolCommand, flags: &[String], level: &str) -> Result<Command, Error> {
    let mut command = cc.command()?;
    command
        .args(flags)
        .args(cc.level().is_none().then_some(level));
    Ok(with_common_flags(command))
}

fn with_common_flags(mut command: Command) -> Command {
    // The sources and the flags may hold relative paths. All that is written goes to the scratch
    // folder.
    command.current_dir(".").args(["-w", "-ffp-contract=off"]);
    command
}

fn add_sources<'u>(command: &mut Command, units: impl IntoIterator<Item = &'u Unit>) {
    for Unit { source, .. } in units {
        if source
            .path
            .extension()
            .is_none_or(|extension| extension != "c")
        {
            command.args(["-x", "c"]);
        }
        command.arg(&source.path);
    }
}
