//! Building programs for RISC-V, with gcc or from our assembly, and running them under qemu.

use crate::Error;
use crate::process::{self, Ending, Limits};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use vouch_driver::gcc::{self, LinkOptions};
use vouch_driver::{FileId, Level, Pass, Scratch, Sysroot, Tool};
use vouch_interp::{Execution, Outcome};

pub const GCC: Tool = Tool {
    program: "riscv64-linux-gnu-gcc",
    package: "gcc-riscv64-linux-gnu",
};
pub const QEMU: Tool = Tool {
    program: "qemu-riscv64",
    package: "qemu-user",
};
/// gcc 12 calls libatomic for bytes and halves. A program that needs neither does not load them.
const LIBRARIES: [&str; 2] = ["-lm", "-latomic"];
/// Have any gcc accept the C that gcc 12 and vouch do. gcc 14 makes errors of implicit declarations, implicit `int` and
/// mixed pointers, and gcc 15 defaults to C23. gcc 12 knows `-fpermissive` only for C++, and would warn but for `-w`.
const DIALECT: [&str; 3] = ["-std=gnu17", "-w", "-fpermissive"];
const OUTPUT_BYTES: u64 = 64 << 20;

/// Fails unless all that a comparison needs is installed.
pub fn check_tools() -> Result<(), Error> {
    [GCC, Tool::AS, Tool::LD, QEMU]
        .into_iter()
        .try_for_each(|tool| tool.command().map(drop))?;
    Sysroot::default().find_library_file("Scrt1.o").map(drop)
}

/// The reference compiler. A later `-std=` overrides its own.
fn reference() -> Result<Command, Error> {
    let mut command = GCC.command()?;
    command.args(DIALECT);
    Ok(command)
}

/// The first line of what a command that asks a tool for its version prints, unless it fails.
pub fn version_of(command: &mut Command) -> Result<Option<String>, Error> {
    let finished = process::run(command, Bench::new()?.path(), Limits::TOOL)?;
    let said = String::from_utf8_lossy(if finished.stdout.is_empty() {
        &finished.stderr
    } else {
        &finished.stdout
    });
    Ok(said
        .lines()
        .next()
        .filter(|_| finished.ending == Ending::Exit(0))
        .map(Into::into))
}

/// Another compiler for RISC-V that takes gcc's arguments: a program, and the arguments that come before ours.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Compiler(Vec<String>);

impl Compiler {
    /// Fails if there is no such program.
    pub fn command(&self) -> Result<Command, Error> {
        let missing = |_| Error::Usage(format!("--cc: there is no program '{}'", self.0[0]));
        let mut command = Command::new(which::which(&self.0[0]).map_err(missing)?);
        // The reference with other flags must accept all that the reference does.
        let id_of = |command: &Command| FileId::of(command.get_program().as_ref());
        if GCC
            .command()
            .is_ok_and(|gcc| id_of(&gcc) == id_of(&command))
        {
            command.args(DIALECT);
        }
        command.args(&self.0[1..]);
        Ok(command)
    }

    /// Its words, as paths: any of them may name a script or another file that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(Path::new)
    }
}

impl std::str::FromStr for Compiler {
    type Err = String;

    /// Splits the text into words as a shell would, and expands nothing. Words that name files become absolute, so
    /// that the command works from any folder.
    fn from_str(text: &str) -> Result<Compiler, String> {
        let words = shlex::split(text).filter(|words| !words.is_empty() && !text.contains('\0'));
        let mut words = words.ok_or("expected a command, with its quotes closed")?;
        for (index, word) in words.iter_mut().enumerate() {
            let is_path = if index == 0 {
                word.contains('/')
            } else {
                Path::new(word).is_file()
            };
            if is_path && let Ok(path) = std::path::absolute(&word) {
                *word = path.to_string_lossy().into();
            }
        }
        Ok(Compiler(words))
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&shlex::try_join(self.0.iter().map(String::as_str)).map_err(|_| fmt::Error)?)
    }
}

impl TryFrom<String> for Compiler {
    type Error = String;

    fn try_from(text: String) -> Result<Compiler, String> {
        text.parse()
    }
}

impl From<Compiler> for String {
    fn from(compiler: Compiler) -> String {
        compiler.to_string()
    }
}

/// What a run showed.
#[derive(Clone, Debug)]
pub struct Behaviour {
    pub ending: Ending,
    pub stdout: Vec<u8>,
}

impl Behaviour {
    /// Nothing, unless the interpreter saw the program to its end.
    pub fn interpreted(execution: &Execution) -> Option<Behaviour> {
        let ending = Ending::of(&execution.outcome)?;
        Some(Behaviour {
            ending,
            stdout: execution.stdout.clone(),
        })
    }

    /// A signal loses what the C library had not yet written, so then one output may stop short of the other.
    pub fn agrees_with(&self, other: &Behaviour) -> bool {
        let ours = &self.stdout;
        let theirs = &other.stdout;
        self.ending == other.ending
            && match self.ending {
                Ending::Exit(_) => ours == theirs,
                Ending::Signal(_) => ours.starts_with(theirs) || theirs.starts_with(ours),
                Ending::OutOfTime | Ending::TooMuchOutput => false,
            }
    }

    /// Describes this run by how it differs from the other.
    pub fn beside<'a>(&'a self, other: &'a Behaviour) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| {
            const SHOWN: usize = 200;
            write!(f, "{}", self.ending)?;
            if self.stdout == other.stdout {
                return Ok(());
            }
            let lines = |run: &'a Behaviour| run.stdout.split_inclusive(|&byte| byte == b'\n');
            let alike = lines(self)
                .zip(lines(other))
                .take_while(|(ours, theirs)| ours == theirs)
                .count();
            match lines(self).nth(alike) {
                Some(line) => write!(
                    f,
                    "; line {} is \"{}\"",
                    alike + 1,
                    line[..line.len().min(SHOWN)].escape_ascii()
                ),
                None => write!(f, "; there is no line {}", alike + 1),
            }
        })
    }
}

impl Ending {
    /// How the real machine would end a program that the interpreter saw to its end.
    pub fn of(outcome: &Outcome) -> Option<Ending> {
        use rustix::process::Signal;
        match *outcome {
            Outcome::Exited(status) => Some(Ending::Exit(status)),
            Outcome::Aborted => Some(Ending::Signal(Signal::ABORT.as_raw())),
            Outcome::Trapped => Some(Ending::Signal(Signal::TRAP.as_raw())),
            _ => None,
        }
    }
}

/// An executable, or what the tool that failed to make it said.
pub type Built = Result<PathBuf, String>;

/// What a program is linked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Libc,
    /// `runtime.c`, for a program that calls nothing else. To link and load libc takes longer than all the rest of a
    /// small program's build and run. Constructors do not run, and there is no thread-local storage.
    Bare,
}

/// A scratch folder for the builds and runs of one program.
pub struct Bench {
    folder: Scratch,
    runtime: Runtime,
}

impl Bench {
    pub fn new() -> Result<Bench, Error> {
        Bench::with(Runtime::Libc)
    }

    pub fn with(runtime: Runtime) -> Result<Bench, Error> {
        Ok(Bench {
            folder: Scratch::new()?,
            runtime,
        })
    }

    /// `level` follows the user's flags, and so overrides theirs.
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
        self.run_tool(command)?
            .map_or_else(|message| Ok(Err(message)), |()| self.link(&object))
    }

    /// A level among the flags stands, since another compiler may have levels that we do not.
    pub fn build_with(
        &self,
        cc: &Compiler,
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

    /// The executable goes beside the object.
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

    /// Each run has an empty folder, and the name and the empty environment that it has in the interpreter.
    pub fn run(&self, executable: &Path, cpu_time: Duration) -> Result<Behaviour, Error> {
        let folder =
            tempfile::tempdir_in(self.path()).map_err(|cause| Error::io(self.path(), cause))?;
        let mut command = QEMU.command()?;
        std::env::vars_os().for_each(|(name, _)| _ = command.env_remove(name));
        command
            .args(["-L", Sysroot::CROSS_PREFIX, "-U", "TMPDIR", "-0", "a.out"])
            .arg(executable);
        let finished = process::run(
            &mut command,
            folder.path(),
            Limits {
                cpu_time,
                output_bytes: OUTPUT_BYTES,
            },
        )?;
        Ok(Behaviour {
            ending: finished.ending,
            stdout: finished.stdout,
        })
    }

    fn run_tool(&self, mut command: Command) -> Result<Result<(), String>, Error> {
        Ok(process::run(&mut command, self.path(), Limits::TOOL)?
            .into_success()
            .map(drop))
    }
}

fn compile_command(mut command: Command, source: &Path, flags: &[String], level: &str) -> Command {
    // The source and the flags may hold relative paths. All that gcc writes goes to the scratch folder.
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
