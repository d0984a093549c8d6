//! The differential test of one program.
//!
//! 1. gcc builds it at `-O0`, and that build's run is the *reference*. IR text has only the
//!    interpreter as its reference.
//! 2. The interpreter runs the front end's IR. If it finds undefined behaviour, any result is
//!    right, and the test ends.
//! 3. Each of our builds must agree with the reference, and then so must the interpreter.
//!
//! The usual case is cheap: one build by gcc and one run of the front end. Only a difference pays
//! for more. It counts only if gcc at `-O1` agrees with the reference, and is then blamed on a
//! pass.

use crate::{
    Behaviour, BuildFolder, Built, DiffOutcome, Discrepancy, INTERPRETER, Input, Modules, Program,
    Runtime, SkipReason, Symptom, ToolCommand, Toolchain, blame, termination_of,
};
use std::path::{Path, PathBuf};
use std::time::Duration;
use vouch_driver::{Error, FRONT_END, Level, Pipeline, Settings, Unobserved};
use vouch_interp::{Execution, Options, Outcome};
use vouch_ir::Module;
use vouch_process::Termination;

/// How many times the reference's time limit a build gets before it counts as hanging.
const PATIENCE: u32 = 10;
/// A program that takes no more steps than this is worth interpreting a second time.
const BRIEF_STEPS: u64 = 200_000;

/// How programs are built, run and compared.
#[derive(Clone, Debug)]
pub struct DiffTest<'a> {
    /// How vouch compiles, except for the level.
    pub settings: &'a Settings,
    /// The same settings, as flags for gcc.
    pub flags: &'a [String],
    /// Who builds and runs.
    pub tools: &'a Toolchain,
    /// What each run is given.
    pub input: &'a Input,
    /// The CPU time in which gcc's build must end.
    pub cpu_time: Duration,
    /// The interpreter's budget.
    pub max_steps: u64,
}

/// Whether one of gcc's flags chooses the level of optimisation.
pub fn names_level(flags: &[String]) -> bool {
    flags.iter().any(|flag| flag.starts_with("-O"))
}

/// What a build is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildPurpose {
    /// To be compared with the reference.
    Compare,
    /// gcc's build did not end, and this one is only to show whether ours does.
    CheckTermination,
}

/// Takes a module through a pipeline. It gives the object, if it has made that too.
pub type RunPasses<'a> =
    dyn Fn(&mut Module, &Pipeline, BuildPurpose) -> Result<Option<Vec<u8>>, Error> + 'a;

/// The pipeline of a test's build at this level: ill-formed IR is an error, and the assembler is held to
/// limits.
pub fn tested_pipeline(settings: &Settings, level: Level) -> Pipeline {
    let mut pipeline = settings.pipeline_at(level).verified();
    pipeline.encoder.run_assembler = Some(crate::run_assembler);
    pipeline
}

impl DiffTest<'_> {
    /// The levels to test: the one that the flags or the other compiler's command name, or else `-O0`
    /// and `-O2`.
    pub fn levels(&self) -> Vec<Level> {
        match self.tools.cc.as_ref().and_then(ToolCommand::level) {
            Some(own) => vec![own["-O".len()..].parse().unwrap_or(Level::O2)],
            None if names_level(self.flags) => vec![self.settings.level],
            None => vec![Level::O0, Level::O2],
        }
    }

    /// The flag with which another compiler builds at one of those levels. It may tell apart levels
    /// that we do not.
    pub fn level_flag(&self, level: Level) -> String {
        let own = self.tools.cc.as_ref().and_then(ToolCommand::level);
        let mut flags = self.flags.iter().map(String::as_str);
        let named = own.or_else(|| flags.rfind(|flag| flag.starts_with("-O")));
        named.map_or_else(|| level.to_string(), Into::into)
    }

    /// Tests one program. An error is the machine's fault, such as a missing tool, or that of IR
    /// text that does not parse.
    pub fn run(&self, program: &Program) -> Result<DiffOutcome, Error> {
        let modules = program
            .translate(self.settings)
            .map(|translated| translated.result);
        self.run_with(program, &modules, Runtime::Libc, &|module, pipeline, _| {
            pipeline.run(module, &Unobserved).map(|_| None)
        })
    }

    /// As [`DiffTest::run`], for a caller that has run the front end and runs the passes too.
    pub fn run_with(
        &self,
        program: &Program,
        modules: &Result<Modules, Error>,
        runtime: Runtime,
        run_passes: &RunPasses,
    ) -> Result<DiffOutcome, Error> {
        let test = ProgramTest {
            test: self,
            levels: self.levels(),
            program,
            run_passes,
            folder: BuildFolder::with(self.tools, runtime)?,
        };
        let result = match &self.tools.cc {
            Some(cc) => test.test_other(cc, modules.as_ref().ok()),
            None => test.test_vouch(modules),
        };
        let mut outcome = match result {
            Ok(outcome) | Err(EarlyExit::Decided(outcome)) => outcome,
            Err(EarlyExit::Failed(error)) => return Err(error),
        };
        if let Some(detail) = outcome.detail_mut() {
            *detail = program.as_written(detail);
        }
        Ok(outcome)
    }
}

/// The ways to leave a test before its end.
enum EarlyExit {
    Decided(DiffOutcome),
    Failed(Error),
}

impl EarlyExit {
    fn differed(
        symptom: Symptom,
        blame: Option<&'static str>,
        level: Option<Level>,
        detail: String,
    ) -> EarlyExit {
        Discrepancy {
            symptom,
            blame,
            level,
            subject: None,
            detail,
        }
        .into()
    }

    fn skipped(reason: SkipReason, detail: impl ToString) -> EarlyExit {
        EarlyExit::Decided(DiffOutcome::Skipped(reason, detail.to_string()))
    }

    /// A bug of ours is an outcome of the test, and any other error is its failure.
    fn of_error(error: Error, level: Option<Level>) -> EarlyExit {
        Discrepancy::of_internal_error(&error, level).map_or(EarlyExit::Failed(error), Into::into)
    }
}

impl From<Discrepancy> for EarlyExit {
    fn from(discrepancy: Discrepancy) -> EarlyExit {
        EarlyExit::Decided(DiffOutcome::Differed(discrepancy))
    }
}

impl From<Error> for EarlyExit {
    fn from(error: Error) -> EarlyExit {
        EarlyExit::of_error(error, None)
    }
}

/// A test under way.
struct ProgramTest<'a> {
    test: &'a DiffTest<'a>,
    /// The last is the most optimised.
    levels: Vec<Level>,
    program: &'a Program,
    run_passes: &'a RunPasses<'a>,
    folder: BuildFolder<'a>,
}

/// Makes the executable of the compiler under test at a level.
type Build<'a> = dyn Fn(Level) -> Result<PathBuf, EarlyExit> + 'a;

impl ProgramTest<'_> {
    fn test_vouch(&self, modules: &Result<Modules, Error>) -> Result<DiffOutcome, EarlyExit> {
        let gcc = (!self.program.is_ir())
            .then(|| self.build_reference())
            .transpose()?;
        let modules = modules
            .as_ref()
            .map_err(|error| self.front_end_failure(error))?;
        let build_to_check = |level| self.build(modules, level, BuildPurpose::CheckTermination);
        let by_gcc = gcc
            .map(|gcc| self.run_reference(&gcc, &build_to_check))
            .transpose()?;
        let builds =
            self.build_each_level(&|level| self.build(modules, level, BuildPurpose::Compare))?;

        let execution = self.interpret(modules)?;
        let interpreted = Behaviour::interpreted(&execution);
        let Some(expected) = by_gcc.as_ref().or(interpreted.as_ref()) else {
            return Err(EarlyExit::skipped(
                SkipReason::NoReference,
                execution.outcome,
            ));
        };
        if interpreted.is_none() {
            refuse_crash(expected)?;
        }
        let confirm = || self.confirm_reference(expected, Some(modules).zip(interpreted.as_ref()));
        if let Some((level, seen)) = self.first_wrong_build(&builds, expected)? {
            confirm()?;
            let pipeline = Pipeline {
                verify: false,
                ..tested_pipeline(self.test.settings, level)
            };
            let blame = match &interpreted {
                Some(interpreted) if interpreted.agrees_with(expected) => blame::bisect(
                    modules,
                    self.test.input,
                    &pipeline,
                    expected,
                    execution.steps,
                )?,
                Some(_) => Some(FRONT_END),
                None => blame::wrong_encoding(modules, &pipeline)?,
            };
            return Err(self.wrong_run(blame, Some(level), expected, &seen));
        }
        let Some(interpreted) = &interpreted else {
            return Ok(DiffOutcome::Agreed {
                not_interpreted: Some(execution.outcome.to_string()),
            });
        };
        if !interpreted.agrees_with(expected) {
            confirm()?;
            return Err(self.wrong_run(Some(INTERPRETER), None, expected, interpreted));
        }
        if execution.steps <= BRIEF_STEPS {
            self.check_still_defined(modules, expected, execution.steps)?;
        }
        Ok(DiffOutcome::Agreed {
            not_interpreted: None,
        })
    }

    /// Tests another compiler. What our front end or interpreter cannot handle is still compared.
    fn test_other(
        &self,
        cc: &ToolCommand,
        modules: Option<&Modules>,
    ) -> Result<DiffOutcome, EarlyExit> {
        if self.program.is_ir() {
            let message = format!(
                "{}: --cc takes C, not IR text",
                self.program.units[0].source.name()
            );
            return Err(Error::Usage(message).into());
        }
        let gcc = match self.build_reference() {
            Err(EarlyExit::Decided(_)) if !modules.is_some_and(Modules::has_main) => {
                return self.test_compilation(cc);
            }
            built => built?,
        };
        let build = |level| {
            let built = self.folder.build_with(
                cc,
                self.program,
                self.test.flags,
                &self.test.level_flag(level),
            )?;
            if built.is_err() && self.program.units.len() > 1 {
                self.check_reference_parts()?;
                self.test.tools.check_links_several()?;
            }
            built.map_err(|message| {
                EarlyExit::differed(Symptom::BuildFailed, None, Some(level), message)
            })
        };
        let expected = self.run_reference(&gcc, &build)?;
        let builds = self.build_each_level(&build)?;
        let execution = modules.map(|modules| self.interpret(modules)).transpose()?;
        let interpreted = execution.as_ref().and_then(Behaviour::interpreted);
        let not_interpreted = match execution {
            _ if interpreted.is_some() => None,
            Some(execution) => Some(execution.outcome.to_string()),
            None => Some("the front end refuses it".into()),
        };
        if not_interpreted.is_some() {
            refuse_crash(&expected)?;
        }
        let Some((level, seen)) = self.first_wrong_build(&builds, &expected)? else {
            return Ok(DiffOutcome::Agreed { not_interpreted });
        };
        self.confirm_reference(&expected, modules.zip(interpreted.as_ref()))?;
        Err(self.wrong_run(None, Some(level), &expected, &seen))
    }

    /// A file that has no `main` can still make a compiler crash.
    fn test_compilation(&self, cc: &ToolCommand) -> Result<DiffOutcome, EarlyExit> {
        let flags = self.test.flags;
        let by_reference = self.folder.compile_only(None, self.program, flags, "-O0")?;
        by_reference.map_err(|message| EarlyExit::skipped(SkipReason::GccFailed, message))?;
        for &level in &self.levels {
            let compiled = self.folder.compile_only(
                Some(cc),
                self.program,
                flags,
                &self.test.level_flag(level),
            )?;
            if let Err(message) = compiled {
                if let Err(why) = self.test.tools.compiles_alone()? {
                    return Err(EarlyExit::skipped(SkipReason::NoMain, why));
                }
                return Err(EarlyExit::differed(
                    Symptom::BuildFailed,
                    None,
                    Some(level),
                    message,
                ));
            }
        }
        Err(EarlyExit::skipped(
            SkipReason::NoMain,
            "both compilers take it",
        ))
    }

    fn front_end_failure(&self, error: &Error) -> EarlyExit {
        match Discrepancy::of_internal_error(error, None) {
            Some(discrepancy) => discrepancy.into(),
            None if self.program.is_ir() => EarlyExit::Failed(Error::Invalid(error.to_string())),
            None => EarlyExit::differed(
                Symptom::BuildFailed,
                Some(FRONT_END),
                None,
                error.to_string(),
            ),
        }
    }

    fn build_reference(&self) -> Result<PathBuf, EarlyExit> {
        let built = self
            .folder
            .build_reference(self.program, self.test.flags, "-O0")?;
        built.map_err(|message| EarlyExit::skipped(SkipReason::GccFailed, message))
    }

    fn build(
        &self,
        modules: &Modules,
        level: Level,
        purpose: BuildPurpose,
    ) -> Result<PathBuf, EarlyExit> {
        let pipeline = tested_pipeline(self.test.settings, level);
        let compile = |module: &Module| {
            let mut module = module.clone();
            let object = (self.run_passes)(&mut module, &pipeline, purpose)?;
            object.map_or_else(|| pipeline.encode(&module, "program"), Ok)
        };
        let attempt = || -> Result<Built, Error> {
            let objects = match modules
                .tested
                .iter()
                .map(compile)
                .collect::<Result<Vec<_>, _>>()
            {
                Err(refusal @ Error::ToolFailed { .. }) => return Ok(Err(refusal.to_string())),
                objects => objects?,
            };
            let name = format!("vouch{level}");
            self.folder
                .link_objects(&name, &objects, self.program, self.test.flags)
        };
        let built = attempt().map_err(|error| EarlyExit::of_error(error, Some(level)))?;
        built.or_else(|message| {
            self.check_reference_parts()?;
            let blame = blame::for_link_failure(modules, &pipeline)?;
            Err(EarlyExit::differed(
                Symptom::BuildFailed,
                Some(blame),
                Some(level),
                message,
            ))
        })
    }

    /// A build under test may have failed only because the reference did, on its own part of it.
    fn check_reference_parts(&self) -> Result<(), EarlyExit> {
        let parts = self.folder.reference_parts(self.program, self.test.flags)?;
        parts
            .map(drop)
            .map_err(|message| EarlyExit::skipped(SkipReason::GccFailed, message))
    }

    fn build_each_level(&self, build: &Build) -> Result<Vec<(Level, PathBuf)>, EarlyExit> {
        self.levels
            .iter()
            .map(|&level| Ok((level, build(level)?)))
            .collect()
    }

    fn run(&self, executable: &Path, cpu_time: Duration) -> Result<Behaviour, Error> {
        self.folder.run(executable, self.test.input, cpu_time)
    }

    fn interpret(&self, modules: &Modules) -> Result<Execution, EarlyExit> {
        let execution = modules.interpret(&self.test.input.options(self.test.max_steps))?;
        match &execution.outcome {
            Outcome::Undefined(undefined) => {
                Err(EarlyExit::skipped(SkipReason::Undefined, undefined))
            }
            _ => Ok(execution),
        }
    }

    /// Runs gcc's build to its end. If it has none but our most optimised build does, that too is a
    /// discrepancy.
    fn run_reference(&self, gcc: &Path, build: &Build) -> Result<Behaviour, EarlyExit> {
        let time = self.test.cpu_time;
        let first = self.run(gcc, time)?;
        if first.termination.is_within_limits() {
            return Ok(first);
        }
        if let Some(&level) = self.levels.last() {
            let ours = self.run(&build(level)?, time)?;
            if ours.termination.is_within_limits() {
                let patient = self.run(gcc, PATIENCE * time)?;
                if patient.termination.is_within_limits() {
                    return Ok(patient);
                }
                return Err(self.wrong_run(None, Some(level), &patient, &ours));
            }
        }
        let detail = format!("gcc's build was {}", first.termination);
        Err(EarlyExit::skipped(SkipReason::DoesNotEnd, detail))
    }

    /// The level and behaviour of the first build that differs from the reference.
    fn first_wrong_build(
        &self,
        builds: &[(Level, PathBuf)],
        expected: &Behaviour,
    ) -> Result<Option<(Level, Behaviour)>, EarlyExit> {
        for (level, executable) in builds {
            let seen = self.run(executable, PATIENCE * self.test.cpu_time)?;
            if !seen.agrees_with(expected) {
                return Ok(Some((*level, seen)));
            }
        }
        Ok(None)
    }

    /// Before a difference counts, the program must be seen to have one right behaviour: in the
    /// interpreter, if that ran it, wherever its objects lie; and as the reference builds it with
    /// optimisation, at other addresses.
    fn confirm_reference(
        &self,
        expected: &Behaviour,
        interpreted: Option<(&Modules, &Behaviour)>,
    ) -> Result<(), EarlyExit> {
        let options = self.test.input.options(self.test.max_steps);
        if interpreted.is_some_and(|(modules, usual)| modules.depends_on_addresses(&options, usual))
        {
            let detail = "in the interpreter, its output changes when its objects move";
            return Err(EarlyExit::skipped(SkipReason::DependsOnAddresses, detail));
        }
        if self.program.is_ir() {
            return Ok(());
        }
        let flags = [self.test.flags, &["-no-pie".into()]].concat();
        let built = BuildFolder::new(self.test.tools).and_then(|folder| {
            let built = folder.build_reference(self.program, &flags, "-O1")?;
            let run = |executable: PathBuf| {
                folder.run(&executable, self.test.input, PATIENCE * self.test.cpu_time)
            };
            built.map_or_else(
                |message| Ok(Err(message)),
                |executable| run(executable).map(Ok),
            )
        });
        let second =
            built?.map_err(|message| EarlyExit::skipped(SkipReason::GccFailed, message))?;
        if !second.agrees_with(expected) {
            let detail = format!(
                "the reference's builds differ\n-O0: {}\n-O1: {}",
                expected.beside(&second),
                second.beside(expected)
            );
            return Err(EarlyExit::skipped(SkipReason::Undefined, detail));
        }
        Ok(())
    }

    /// A pass that makes the program undefined is wrong even if the build happens to work.
    /// Instruction selection forgets what C leaves undefined, so the IR is interpreted just before
    /// it.
    fn check_still_defined(
        &self,
        modules: &Modules,
        expected: &Behaviour,
        steps: u64,
    ) -> Result<(), EarlyExit> {
        let Some(&level) = self.levels.last() else {
            return Ok(());
        };
        let whole = self.test.settings.pipeline_at(level);
        let before_isel = whole.passes.iter().take_while(|pass| pass.name != "isel");
        let pipeline = whole.slice(..before_isel.count());
        let options = Options {
            track_uninitialised: false,
            ..self.test.input.options(2 * BRIEF_STEPS)
        };
        let execution = modules.clone().through(&pipeline)?.interpret(&options)?;
        let Outcome::Undefined(undefined) = execution.outcome else {
            return Ok(());
        };
        let blame = blame::bisect(modules, self.test.input, &pipeline, expected, steps)?;
        let detail = format!("the passes made the program undefined: {undefined}");
        Err(EarlyExit::differed(
            Symptom::WrongResult,
            blame,
            Some(level),
            detail,
        ))
    }

    /// The discrepancy between two runs. Without a level, what was seen is the interpreter's.
    fn wrong_run(
        &self,
        blame: Option<&'static str>,
        level: Option<Level>,
        expected: &Behaviour,
        seen: &Behaviour,
    ) -> EarlyExit {
        let one_hangs = [expected.termination, seen.termination].contains(&Termination::OutOfTime);
        let symptom = if one_hangs {
            Symptom::Hang
        } else {
            Symptom::WrongResult
        };
        let reference = match self.test.tools.reference {
            _ if self.program.is_ir() => INTERPRETER,
            Some(_) => "reference",
            None => "gcc",
        };
        let tested = match (level, &self.test.tools.cc) {
            (None, _) => INTERPRETER.into(),
            (Some(level), Some(_)) => format!("cc {}", self.test.level_flag(level)),
            (Some(level), None) => format!("vouch {level}"),
        };
        let detail = format!(
            "{reference}: {}\n{tested}: {}",
            expected.beside(seen),
            seen.beside(expected)
        );
        EarlyExit::differed(symptom, blame, level, detail)
    }
}

/// Unless the interpreter has seen it to be defined, a program whose reference crashes is taken to
/// be undefined.
fn refuse_crash(reference: &Behaviour) -> Result<(), EarlyExit> {
    let termination = reference.termination;
    let is_abort = Some(termination) == termination_of(&Outcome::Aborted);
    if matches!(termination, Termination::Signal(_)) && !is_abort {
        return Err(EarlyExit::skipped(
            SkipReason::Undefined,
            format!("gcc's build was {termination}"),
        ));
    }
    Ok(())
}
