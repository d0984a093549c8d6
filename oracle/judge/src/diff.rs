//! Differential testing: one program in the interpreter, and as built by vouch and by gcc under qemu.
//!
//! The usual case is cheap: one gcc build, one run of the front end, and dynamic linking. A difference buys more: a
//! second reference, longer limits and a bisection.

use crate::process::Ending;
use crate::target::{Behaviour, Bench, Built, Runtime};
use crate::{Error, Injector, blame};
use std::path::{Path, PathBuf};
use std::time::Duration;
use vouch_driver::{FRONT_END, Level, Settings, Source, assembly, guarded};
use vouch_interp::{Execution, Outcome};
use vouch_ir::Module;

pub use crate::target::{Compiler, check_tools};

/// How many times the reference's time limit a build gets before it counts as hanging.
const PATIENCE: u32 = 10;
/// A program that takes no more steps than this is worth interpreting a second time.
const BRIEF_STEPS: u64 = 200_000;
pub const INTERPRETER: &str = "interpreter";

#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    pub settings: &'a Settings,
    /// The same settings, as flags for gcc.
    pub flags: &'a [String],
    pub levels: &'a [Level],
    pub injector: Injector<'a>,
    /// The compiler to test instead of ours. The interpreter then only watches for undefined behaviour.
    pub cc: Option<&'a Compiler>,
    /// The CPU time in which gcc's build must end.
    pub cpu_time: Duration,
    pub max_steps: u64,
}

#[derive(Clone, Debug)]
pub enum Judgement {
    /// Every build did as the reference did. So did the interpreter, unless here is why it stopped.
    Agreed {
        not_interpreted: Option<String>,
    },
    Differed(Finding),
    /// Nothing was compared.
    Skipped(Skip, String),
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Skip {
    GeneratorFailed,
    GccFailed,
    DoesNotEnd,
    /// The interpreter found undefined behaviour, or gcc's builds differ or crash.
    Undefined,
    /// IR text, whose only reference is the interpreter, that the interpreter did not finish.
    NoReference,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::IntoStaticStr,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    WrongResult,
    /// One side ends and the other does not.
    Hang,
    /// We refused a program that gcc takes, or the binutils refused our assembly.
    BuildFailed,
    /// A panic, or ill-formed IR.
    InternalError,
    Refuted,
    /// A step of a proof failed, and no input was found that shows a difference.
    Unproved,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    /// A pass, `front-end`, `assembly` or `interpreter`; or nothing, if the interpreter cannot tell.
    pub blame: Option<&'static str>,
    pub level: Option<Level>,
    pub detail: String,
}

/// The ways to leave a comparison early.
enum Exit {
    Judged(Judgement),
    Failed(Error),
}

impl From<Error> for Exit {
    fn from(error: Error) -> Exit {
        match error {
            Error::Internal { phase, message } => {
                found(Kind::InternalError, Some(phase), None, message)
            }
            error => Exit::Failed(error),
        }
    }
}

fn found(kind: Kind, blame: Option<&'static str>, level: Option<Level>, detail: String) -> Exit {
    Exit::Judged(Judgement::Differed(Finding {
        kind,
        blame,
        level,
        detail,
    }))
}

fn skipped(skip: Skip, detail: impl ToString) -> Exit {
    Exit::Judged(Judgement::Skipped(skip, detail.to_string()))
}

/// Without the interpreter's word for it, a reference that crashes is taken to be undefined.
fn refuse_crash(reference: &Behaviour) -> Result<(), Exit> {
    match reference.ending {
        ending @ Ending::Signal(_) if Some(ending) != Ending::of(&Outcome::Aborted) => Err(
            skipped(Skip::Undefined, format!("gcc's build was {ending}")),
        ),
        _ => Ok(()),
    }
}

/// Takes a module through the passes of a level. The flag is false for a build that only shows whether the program ends.
pub type Passes<'a> = dyn Fn(&mut Module, Level, bool) -> Result<(), Error> + 'a;

impl Comparison<'_> {
    /// An error is the machine's fault, such as a missing tool, or else that of IR text that does not parse.
    pub fn judge(&self, source: &Source) -> Result<Judgement, Error> {
        let module = source
            .translate_verified(self.settings)
            .map(|translated| translated.result);
        self.judge_with(source, &module, Runtime::Libc, &|module, level, _| {
            self.settings
                .plan_at(level)
                .verified()
                .run(module, &self.injector)
                .map(drop)
        })
    }

    /// As [`Comparison::judge`], for a caller that has run the front end and runs the passes too.
    pub fn judge_with(
        &self,
        source: &Source,
        module: &Result<Module, Error>,
        runtime: Runtime,
        passes: &Passes,
    ) -> Result<Judgement, Error> {
        match (Trial {
            with: self,
            source,
            passes,
            bench: Bench::with(runtime)?,
        })
        .run(module)
        {
            Ok(judgement) | Err(Exit::Judged(judgement)) => Ok(judgement),
            Err(Exit::Failed(error)) => Err(error),
        }
    }
}

struct Trial<'a> {
    with: &'a Comparison<'a>,
    source: &'a Source,
    passes: &'a Passes<'a>,
    bench: Bench,
}

impl Trial<'_> {
    fn run(&self, module: &Result<Module, Error>) -> Result<Judgement, Exit> {
        if let Some(cc) = self.with.cc {
            return self.run_other(cc, module.as_ref().ok());
        }
        let gcc = if self.source.is_ir {
            None
        } else {
            Some(self.build_with_gcc("-O1")?)
        };
        let module = module.as_ref().map_err(|error| match error {
            Error::Internal { phase, message } => {
                found(Kind::InternalError, Some(phase), None, message.clone())
            }
            _ if self.source.is_ir => Exit::Failed(Error::Invalid(error.to_string())),
            _ => found(Kind::BuildFailed, Some(FRONT_END), None, error.to_string()),
        })?;
        let by_gcc = gcc
            .map(|gcc| self.run_reference(&gcc, |level| self.build(module, level, false)))
            .transpose()?;
        let builds = self
            .with
            .levels
            .iter()
            .map(|&level| Ok((level, self.build(module, level, true)?)));
        let builds: Vec<(Level, PathBuf)> = builds.collect::<Result<_, Exit>>()?;

        let execution = self.interpret(module)?;
        let interpreted = Behaviour::interpreted(&execution);
        let Some(expected) = by_gcc.as_ref().or(interpreted.as_ref()) else {
            return Err(skipped(Skip::NoReference, execution.outcome));
        };
        if interpreted.is_none() {
            refuse_crash(expected)?;
        }
        for (level, executable) in &builds {
            let seen = self.bench.run(executable, PATIENCE * self.with.cpu_time)?;
            if !seen.agrees_with(expected) {
                self.confirm_reference(expected)?;
                let blame = match &interpreted {
                    Some(interpreted) if interpreted.agrees_with(expected) => blame::bisect(
                        module,
                        &self.with.settings.plan_at(*level),
                        self.with.injector,
                        expected,
                        execution.steps,
                    )?,
                    Some(_) => Some(FRONT_END),
                    None => None,
                };
                return Err(self.differed(blame, Some(*level), expected, &seen));
            }
        }
        if let Some(seen) = interpreted
            .as_ref()
            .filter(|seen| !seen.agrees_with(expected))
        {
            self.confirm_reference(expected)?;
            return Err(self.differed(Some(INTERPRETER), None, expected, seen));
        }
        if interpreted.is_some() && execution.steps <= BRIEF_STEPS {
            self.check_still_defined(module, expected, execution.steps)?;
        }
        Ok(Judgement::Agreed {
            not_interpreted: interpreted.is_none().then(|| execution.outcome.to_string()),
        })
    }

    /// A pass that makes the program undefined is wrong even if the build happens to work. Instruction selection
    /// forgets what C leaves undefined, so the IR is interpreted just before it.
    fn check_still_defined(
        &self,
        module: &Module,
        expected: &Behaviour,
        steps: u64,
    ) -> Result<(), Exit> {
        let Some(&level) = self.with.levels.last() else {
            return Ok(());
        };
        let whole = self.with.settings.plan_at(level);
        let plan = whole.first(
            whole
                .passes
                .iter()
                .take_while(|pass| pass.name != "isel")
                .count(),
        );
        let mut optimised = module.clone();
        plan.run(&mut optimised, &self.with.injector)?;
        let options = vouch_interp::Options {
            max_steps: 2 * BRIEF_STEPS,
            track_uninitialised: false,
            ..Default::default()
        };
        let execution = guarded(INTERPRETER, &self.source.name(), || {
            vouch_interp::run(&[&optimised], &options)
        })?;
        let Outcome::Undefined(undefined) = execution.outcome else {
            return Ok(());
        };
        let blame = blame::bisect(module, &plan, self.with.injector, expected, steps)?;
        Err(found(
            Kind::WrongResult,
            blame,
            Some(level),
            format!("the passes made the program undefined: {undefined}"),
        ))
    }

    /// Tests another compiler. What our front end or interpreter cannot handle is still compared.
    fn run_other(&self, cc: &Compiler, module: Option<&Module>) -> Result<Judgement, Exit> {
        if self.source.is_ir {
            return Err(Exit::Failed(Error::Usage(format!(
                "{}: --cc takes C, not IR text",
                self.source.name()
            ))));
        }
        let gcc = self.build_with_gcc("-O1")?;
        let build = |level| {
            let built = self
                .bench
                .build_with(cc, &self.source.path, self.with.flags, level)?;
            built.map_err(|message| found(Kind::BuildFailed, None, Some(level), message))
        };
        let expected = self.run_reference(&gcc, build)?;
        let builds = self
            .with
            .levels
            .iter()
            .map(|&level| Ok((level, build(level)?)));
        let builds: Vec<(Level, PathBuf)> = builds.collect::<Result<_, Exit>>()?;
        let not_interpreted = match module.map(|module| self.interpret(module)).transpose()? {
            Some(execution) if Ending::of(&execution.outcome).is_some() => None,
            Some(execution) => Some(execution.outcome.to_string()),
            None => Some("the front end refuses it".into()),
        };
        if not_interpreted.is_some() {
            refuse_crash(&expected)?;
        }
        for (level, executable) in &builds {
            let seen = self.bench.run(executable, PATIENCE * self.with.cpu_time)?;
            if !seen.agrees_with(&expected) {
                self.confirm_reference(&expected)?;
                return Err(self.differed(None, Some(*level), &expected, &seen));
            }
        }
        Ok(Judgement::Agreed { not_interpreted })
    }

    fn build_with_gcc(&self, level: &str) -> Result<PathBuf, Exit> {
        let built = self
            .bench
            .build_with_gcc(&self.source.path, self.with.flags, level)?;
        built.map_err(|message| skipped(Skip::GccFailed, message))
    }

    fn build(&self, module: &Module, level: Level, is_compared: bool) -> Result<PathBuf, Exit> {
        let attempt = || -> Result<Built, Error> {
            let mut module = module.clone();
            (self.passes)(&mut module, level, is_compared)?;
            self.bench.build_assembly(
                &format!("vouch{level}"),
                &assembly(&module, Default::default())?,
            )
        };
        match attempt() {
            Ok(Ok(executable)) => Ok(executable),
            Ok(Err(message)) => {
                let blame = blame::unlinked(
                    module,
                    &self.with.settings.plan_at(level),
                    self.with.injector,
                )?;
                Err(found(Kind::BuildFailed, Some(blame), Some(level), message))
            }
            Err(Error::Internal { phase, message }) => Err(found(
                Kind::InternalError,
                Some(phase),
                Some(level),
                message,
            )),
            Err(error) => Err(Exit::Failed(error)),
        }
    }

    fn interpret(&self, module: &Module) -> Result<Execution, Exit> {
        let options = vouch_interp::Options {
            max_steps: self.with.max_steps,
            ..Default::default()
        };
        let execution = guarded(INTERPRETER, &self.source.name(), || {
            vouch_interp::run(&[module], &options)
        })?;
        match &execution.outcome {
            Outcome::Undefined(undefined) => Err(skipped(Skip::Undefined, undefined)),
            _ => Ok(execution),
        }
    }

    /// Runs gcc's build to its end. If it has none but our most optimised build does, that too is a finding.
    fn run_reference(
        &self,
        gcc: &Path,
        build: impl Fn(Level) -> Result<PathBuf, Exit>,
    ) -> Result<Behaviour, Exit> {
        let time = self.with.cpu_time;
        let first = self.bench.run(gcc, time)?;
        if first.ending.is_natural() {
            return Ok(first);
        }
        if let Some(&level) = self.with.levels.last() {
            let ours = self.bench.run(&build(level)?, time)?;
            if ours.ending.is_natural() {
                let patient = self.bench.run(gcc, PATIENCE * time)?;
                if patient.ending.is_natural() {
                    return Ok(patient);
                }
                return Err(self.differed(None, Some(level), &patient, &ours));
            }
        }
        Err(skipped(
            Skip::DoesNotEnd,
            format!("gcc's build was {}", first.ending),
        ))
    }

    /// Before a difference counts against us, gcc must say the same without optimising. That also shows whether its
    /// optimiser merely removed work too slow for our time limit.
    fn confirm_reference(&self, expected: &Behaviour) -> Result<(), Exit> {
        if self.source.is_ir {
            return Ok(());
        }
        let second = self.bench.run(
            &self.build_with_gcc("-O0")?,
            PATIENCE * self.with.cpu_time / 2,
        )?;
        if !second.ending.is_natural() {
            return Err(skipped(
                Skip::DoesNotEnd,
                format!("gcc's -O0 build was {}", second.ending),
            ));
        }
        if !second.agrees_with(expected) {
            let detail = format!(
                "gcc's builds differ\ngcc -O0: {}\ngcc -O1: {}",
                second.beside(expected),
                expected.beside(&second)
            );
            return Err(skipped(Skip::Undefined, detail));
        }
        Ok(())
    }

    /// Without a level, what was seen is the interpreter's.
    fn differed(
        &self,
        blame: Option<&'static str>,
        level: Option<Level>,
        expected: &Behaviour,
        seen: &Behaviour,
    ) -> Exit {
        let kind = if [expected.ending, seen.ending].contains(&Ending::OutOfTime) {
            Kind::Hang
        } else {
            Kind::WrongResult
        };
        let reference = if self.source.is_ir {
            INTERPRETER
        } else {
            "gcc"
        };
        let tested = if self.with.cc.is_some() {
            "cc"
        } else {
            "vouch"
        };
        let ours = level.map_or(INTERPRETER.into(), |level| format!("{tested} {level}"));
        found(
            kind,
            blame,
            level,
            format!(
                "{reference}: {}\n{ours}: {}",
                expected.beside(seen),
                seen.beside(expected)
            ),
        )
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.kind)?;
        self.level
            .iter()
            .try_for_each(|level| write!(f, " at {level}"))?;
        self.blame
            .iter()
            .try_for_each(|blame| write!(f, ", in {blame}"))
    }
}

/// The files named, and the C and IR files under the folders named, in order.
pub fn programs_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut programs = Vec::new();
    for path in paths {
        let known = programs.len();
        for entry in walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
        {
            let entry = entry.map_err(|error| match (error.path(), error.io_error()) {
                (Some(path), Some(cause)) => Error::Usage(format!("{}: {cause}", path.display())),
                _ => Error::Usage(error.to_string()),
            })?;
            let is_source = entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "c" || extension == "vir");
            if !entry.file_type().is_dir() && (is_source || entry.depth() == 0) {
                programs.push(entry.into_path());
            }
        }
        if programs.len() == known {
            return Err(Error::Usage(format!(
                "{} holds no .c or .vir file",
                path.display()
            )));
        }
    }
    Ok(programs)
}
