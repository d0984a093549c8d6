//! Who builds and runs a program, and whether they are fit to.

use crate::tools::gcc;
use crate::{BuildFolder, Built, Input, Program, QEMU, ToolCommand};
use serde::{Deserialize, Serialize};
use std::process::Command;
use std::time::Duration;
use vouch_driver::{Error, Source, Sysroot, Tool};
use vouch_process::Termination;

/// It asks so little that a compiler with a bug still gets it right.
const TRIVIAL: &str = "int puts(const char *);\nint main(void) { puts(\"up\"); return 42; }\n";

/// The commands that stand in for vouch, gcc and qemu. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolchain {
    /// The compiler under test. With one, the interpreter only watches for undefined behaviour.
    pub cc: Option<ToolCommand>,
    /// The compiler whose builds are taken to be right.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<ToolCommand>,
    /// What runs a build, given its path and its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<ToolCommand>,
}

impl Toolchain {
    /// Each command that there is, after the flag that names it.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, &ToolCommand)> {
        let all = [
            ("--cc", &self.cc),
            ("--reference", &self.reference),
            ("--runner", &self.runner),
        ];
        all.into_iter()
            .filter_map(|(flag, tool)| Some((flag, tool.as_ref()?)))
    }

    /// A command that runs the reference compiler.
    pub fn reference(&self) -> Result<Command, Error> {
        self.reference
            .as_ref()
            .map_or_else(gcc, ToolCommand::command)
    }

    /// A command that runs the runner.
    pub fn runner(&self) -> Result<Command, Error> {
        self.runner
            .as_ref()
            .map_or_else(|| QEMU.command(), ToolCommand::command)
    }

    /// Fails unless all that a comparison needs is installed, and each command that was named can do
    /// its part for a trivial program. One that cannot would pass for a miscompilation of them all.
    pub fn check(&self) -> Result<(), Error> {
        for (flag, tool) in self.named() {
            tool.command()
                .map_err(|error| Error::Usage(format!("{flag}: {error}")))?;
        }
        for command in [
            self.reference(),
            Tool::AS.command(),
            Tool::LD.command(),
            self.runner(),
        ] {
            command?;
        }
        Sysroot::default().find_library_file("Scrt1.o")?;
        if self.named().next().is_none() {
            return Ok(());
        }
        let folder = BuildFolder::new(self)?;
        let program = Program::saved(&Source::of_c("trivial.c", TRIVIAL))?;
        let by_reference = folder.build_reference(&program, &[], "-O1")?;
        let culprit = match (&self.reference, &self.runner) {
            (Some(_), _) if by_reference.is_err() || self.runner.is_none() => "--reference",
            (Some(_), _) => "--reference or --runner",
            (None, Some(_)) => "--runner",
            (None, None) => "gcc or qemu",
        };
        check_trivial(&folder, by_reference, culprit)?;
        if let Some(cc) = &self.cc {
            check_trivial(
                &folder,
                folder.build_with(cc, &program, &[], "-O2")?,
                "--cc",
            )?;
        }
        Ok(())
    }

    /// Whether the compilers build this C with these flags. That it runs rightly is not asked, since
    /// a wrong run is a bug to find.
    pub fn accepts(&self, text: &str, flags: &[String]) -> Result<bool, Error> {
        let folder = BuildFolder::new(self)?;
        let program = Program::saved(&Source::of_c("probe.c", text))?;
        if let Some(cc) = &self.cc
            && folder.build_with(cc, &program, flags, "-O2")?.is_err()
        {
            return Ok(false);
        }
        Ok(self.reference.is_none() || folder.build_reference(&program, flags, "-O1")?.is_ok())
    }

    /// Whether the compiler under test makes an object of a trivial file that has no `main`, or why not.
    pub(crate) fn compiles_alone(&self) -> Result<Result<(), String>, Error> {
        let program = Program::saved(&Source::of_c("trivial.c", "int one(void) { return 1; }\n"))?;
        let compiled =
            BuildFolder::new(self)?.compile_only(self.cc.as_ref(), &program, &[], "-O0")?;
        Ok(compiled.map_err(|message| {
            format!("--cc does not take -c, even for a trivial file: {message}")
        }))
    }

    /// Fails unless the compiler under test builds a trivial program of two files.
    pub(crate) fn check_links_several(&self) -> Result<(), Error> {
        let text = format!("//--- one.c\nint one(void) {{ return 1; }}\n//--- main.c\n{TRIVIAL}");
        match self.accepts(&text, &[])? {
            true => Ok(()),
            false => Err(Error::Usage(
                "--cc: a trivial program of two files does not build".into(),
            )),
        }
    }

    /// Whether they take this flag.
    pub fn accepts_flag(&self, flag: &str) -> Result<bool, Error> {
        self.accepts(TRIVIAL, &[flag.into()])
    }
}

fn check_trivial(folder: &BuildFolder, built: Built, culprit: &str) -> Result<(), Error> {
    const CPU_TIME: Duration = Duration::from_secs(10);
    let unfit = |why| Error::Usage(format!("{culprit}: a trivial program {why}"));
    let executable = built.map_err(|message| unfit(format!("does not build: {message}")))?;
    let finished = folder.execute(&executable, &Input::default(), CPU_TIME)?;
    if finished.termination == Termination::Exit(42) && finished.stdout == b"up\n" {
        return Ok(());
    }
    let why = format!(
        "should print \"up\" and exit with 42, but printed \"{}\", with {}; it must be built for RV64GC Linux\n{}",
        finished.stdout.escape_ascii(),
        finished.termination,
        String::from_utf8_lossy(&finished.stderr)
    );
    Err(unfit(why.trim_end().into()))
}
