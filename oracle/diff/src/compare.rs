//! The differential test of one program.
//!
//! 1. gcc builds it at `-O1`, and that build's run is the *reference*. IR text has only the
//!    interpreter as its reference.
//! 2. The interpreter runs the front end's IR. If it finds undefined behaviour, any result is
//!    right, and the test ends.
//! 3. Each of our builds must agree with the reference, and then so must the interpreter.
//!
//! The usual case is cheap: one build by gcc and one run of the front end. Only a difference pays
//! for more. It counts only if gcc at `-O0` agrees with the reference, and is then blamed on a
//! pass.

use crate::{
    Behaviour, BuildFolder, Built, DiffOutcome, Discrepancy, OtherCompiler, Runtime, SkipReason,
    Symptom, blame, termination_of,
};
use std::path::{Path, PathBuf};
use std::time::Duration;
use vouch_driver::{
    Error, FRONT_END, Level, Settings, Source, Unobserved, assembly, catch_panic, gcc,
};
use vouch_interp::{Execution, Outcome};
use vouch_ir::Module;
use vouch_process::Termination;

/// What errors and blame call the interpreter.
pub const INTERPRETER: &str = "interpreter";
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
    /// One build is tested at each. The last should be the most optimised.
    pub levels: &'a [Level],
    /// The compiler to test instead of ours. The interpreter then only watches for undefined
    /// behaviour.
    pub cc: Option<&'a OtherCompiler>,
    /// The CPU time in which gcc's build must end.
    pub cpu_time: Duration,
    /// The interpreter's budget.
    pub max_steps: u64,
}

/// The levels to test with these flags of gcc's: the one that they name, or else `-O0` and `-O2`.
pub fn levels_to_test(flags: &[String]) -> Result<Vec<Level>, Error> {
    Ok(if names_level(flags) {
        vec![gcc::optimising_settings(flags)?.level]
    } else {
        vec![Level::O0, Level::O2]
    })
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

/// Takes a module through the passes of a level.
pub type RunPasses<'a> = dyn Fn(&mut Module, Level, BuildPurpose) -> Result<(), Error> + 'a;

impl DiffTest<'_> {
    /// Tests one program. An error is the machine's fault, such as a missing tool, or that of IR
    /// text that does not parse.
    pub fn run(&self, source: &Source) -> Result<DiffOutcome, Error> {
        let module = source
            .translate_verified(self.settings)
            .map(|translated| translated.result);
        self.run_with(source, &module, Runtime::Libc, &|module, level, _| {
            let pipeline = self.settings.pipeline_at(level).verified();
            pipeline.run(module, &Unobserved).map(drop)
        })
    }

    /// As [`DiffTest::run`], for a caller that has run the front end and runs the passes too.
    pub fn run_with(
        &self,
        source: &Source,
        module: &Result<Module, Error>,
        runtime: Runtime,
        run_passes: &RunPasses,
    ) -> Result<DiffOutcome, Error> {
        let program = ProgramTest {
            test: self,
            source,
            run_passes,
            folder: BuildFolder::with(runtime)?,
        };
        let result = match self.cc {
            Some(cc) => program.test_other(cc, module.as_ref().ok()),
            None => program.test_vouch(module),
        };
        match result {
            Ok(outcome) | Err(EarlyExit::Decided(outcome)) => Ok(outcome),
            Err(EarlyExit::Failed(error)) => Err(error),
        }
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
    source: &'a Source,
    run_passes: &'a RunPasses<'a>,
    folder: BuildFolder,
}

/// Makes the executable of the compiler under test at a level.
type Build<'a> = dyn Fn(Level) -> Result<PathBuf, EarlyExit> + 'a;

impl ProgramTest<'_> {
    fn test_vouch(&self, module: &Result<Module, Error>) -> Result<DiffOutcome, EarlyExit> {
        let gcc = (!self.source.is_ir)
            .then(|| self.build_with_gcc("-O1"))
            .transpose()?;
        let module = module
            .as_ref()
            .map_err(|error| self.front_end_failure(error))?;
        let build_to_check = |level| self.build(module, level, BuildPurpose::CheckTermination);
        let by_gcc = gcc
            .map(|gcc| self.run_reference(&gcc, &build_to_check))
            .transpose()?;
        let builds =
            self.build_each_level(&|level| self.build(module, level, BuildPurpose::Compare))?;

        let execution = self.interpret(module)?;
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
        if let Some((level, seen)) = self.first_wrong_build(&builds, expected)? {
            let blame = match &interpreted {
                Some(interpreted) if interpreted.agrees_with(expected) => {
                    let pipeline = self.test.settings.pipeline_at(level);
                    blame::bisect(module, &pipeline, expected, execution.steps)?
                }
                Some(_) => Some(FRONT_END),
                None => None,
            };
            return Err(self.wrong_run(blame, Some(level), expected, &seen));
        }
        let Some(interpreted) = &interpreted else {
            return Ok(DiffOutcome::Agreed {
                not_interpreted: Some(execution.outcome.to_string()),
            });
        };
        if !interpreted.agrees_with(expected) {
            self.confirm_reference(expected)?;
            return Err(self.wrong_run(Some(INTERPRETER), None, expected, interpreted));
        }
        if execution.steps <= BRIEF_STEPS {
            self.check_still_defined(module, expected, execution.steps)?;
        }
        Ok(DiffOutcome::Agreed {
            not_interpreted: None,
        })
    }

    /// Tests another compiler. What our front end or interpreter cannot handle is still compared.
    fn test_other(
        &self,
        cc: &OtherCompiler,
        module: Option<&Module>,
    ) -> Result<DiffOutcome, EarlyExit> {
        if self.source.is_ir {
            let message = format!("{}: --cc takes C, not IR text", self.source.name());
            return Err(Error::Usage(message).into());
        }
        let gcc = self.build_with_gcc("-O1")?;
        let build = |level| {
            let built = self
                .folder
                .build_with(cc, &self.source.path, self.test.flags, level)?;
            built.map_err(|message| {
                EarlyExit::differed(Symptom::BuildFailed, None, Some(level), message)
            })
        };
        let expected = self.run_reference(&gcc, &build)?;
        let builds = self.build_each_level(&build)?;
        let not_interpreted = match module.map(|module| self.interpret(module)).transpose()? {
            Some(execution) if termination_of(&execution.outcome).is_some() => None,
            Some(execution) => Some(execution.outcome.to_string()),
            None => Some("the front end refuses it".into()),
        };
        if not_interpreted.is_some() {
            refuse_crash(&expected)?;
        }
        match self.first_wrong_build(&builds, &expected)? {
            Some((level, seen)) => Err(self.wrong_run(None, Some(level), &expected, &seen)),
            None => Ok(DiffOutcome::Agreed { not_interpreted }),
        }
    }

    fn front_end_failure(&self, error: &Error) -> EarlyExit {
        match Discrepancy::of_internal_error(error, None) {
            Some(discrepancy) => discrepancy.into(),
            None if self.source.is_ir => EarlyExit::Failed(Error::Invalid(error.to_string())),
            None => EarlyExit::differed(
                Symptom::BuildFailed,
                Some(FRONT_END),
                None,
                error.to_string(),
            ),
        }
    }

    fn build_with_gcc(&self, level: &str) -> Result<PathBuf, EarlyExit> {
        let built = self
            .folder
            .build_with_gcc(&self.source.path, self.test.flags, level)?;
        built.map_err(|message| EarlyExit::skipped(SkipReason::GccFailed, message))
    }

    fn build(
        &self,
        module: &Module,
        level: Level,
        purpose: BuildPurpose,
    ) -> Result<PathBuf, EarlyExit> {
        let attempt = || -> Result<Built, Error> {
            let mut module = module.clone();
            (self.run_passes)(&mut module, level, purpose)?;
            let text = assembly(&module, Default::default())?;
            self.folder.build_assembly(&format!("vouch{level}"), &text)
        };
        let built = attempt().map_err(|error| EarlyExit::of_error(error, Some(level)))?;
        built.or_else(|message| {
            let blame = blame::for_link_failure(module, &self.test.settings.pipeline_at(level))?;
            Err(EarlyExit::differed(
                Symptom::BuildFailed,
                Some(blame),
                Some(level),
                message,
            ))
        })
    }

    fn build_each_level(&self, build: &Build) -> Result<Vec<(Level, PathBuf)>, EarlyExit> {
        self.test
            .levels
            .iter()
            .map(|&level| Ok((level, build(level)?)))
            .collect()
    }

    fn interpret(&self, module: &Module) -> Result<Execution, EarlyExit> {
        let options = vouch_interp::Options {
            max_steps: self.test.max_steps,
            ..Default::default()
        };
        let execution = catch_panic(INTERPRETER, &self.source.name(), || {
            vouch_interp::run(&[module], &options)
        })?;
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
        let first = self.folder.run(gcc, time)?;
        if first.termination.is_within_limits() {
            return Ok(first);
        }
        if let Some(&level) = self.test.levels.last() {
            let ours = self.folder.run(&build(level)?, time)?;
            if ours.termination.is_within_limits() {
                let patient = self.folder.run(gcc, PATIENCE * time)?;
                if patient.termination.is_within_limits() {
                    return Ok(patient);
                }
                return Err(self.wrong_run(None, Some(level), &patient, &ours));
            }
        }
        let detail = format!("gcc's build was {}", first.termination);
        Err(EarlyExit::skipped(SkipReason::DoesNotEnd, detail))
    }

    /// The level and behaviour of the first build that differs from a reference which has been
    /// confirmed.
    fn first_wrong_build(
        &self,
        builds: &[(Level, PathBuf)],
        expected: &Behaviour,
    ) -> Result<Option<(Level, Behaviour)>, EarlyExit> {
        for (level, executable) in builds {
            let seen = self.folder.run(executable, PATIENCE * self.test.cpu_time)?;
            if !seen.agrees_with(expected) {
                self.confirm_reference(expected)?;
                return Ok(Some((*level, seen)));
            }
        }
        Ok(None)
    }

    /// Before a difference counts against us, gcc must say the same without optimising. That also
    /// shows whether its optimiser merely removed work too slow for our time limit.
    fn confirm_reference(&self, expected: &Behaviour) -> Result<(), EarlyExit> {
        if self.source.is_ir {
            return Ok(());
        }
        let unoptimised = self.build_with_gcc("-O0")?;
        let second = self
            .folder
            .run(&unoptimised, PATIENCE * self.test.cpu_time / 2)?;
        if !second.termination.is_within_limits() {
            let detail = format!("gcc's -O0 build was {}", second.termination);
            return Err(EarlyExit::skipped(SkipReason::DoesNotEnd, detail));
        }
        if !second.agrees_with(expected) {
            let detail = format!(
                "gcc's builds differ\ngcc -O0: {}\ngcc -O1: {}",
                second.beside(expected),
                expected.beside(&second)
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
        module: &Module,
        expected: &Behaviour,
        steps: u64,
    ) -> Result<(), EarlyExit> {
        let Some(&level) = self.test.levels.last() else {
            return Ok(());
        };
        let whole = self.test.settings.pipeline_at(level);
        let before_isel = whole.passes.iter().take_while(|pass| pass.name != "isel");
        let pipeline = whole.slice(..before_isel.count());
        let mut optimised = module.clone();
        pipeline.run(&mut optimised, &Unobserved)?;
        let options = vouch_interp::Options {
            max_steps: 2 * BRIEF_STEPS,
            track_uninitialised: false,
            ..Default::default()
        };
        let execution = catch_panic(INTERPRETER, &self.source.name(), || {
            vouch_interp::run(&[&optimised], &options)
        })?;
        let Outcome::Undefined(undefined) = execution.outcome else {
            return Ok(());
        };
        let blame = blame::bisect(module, &pipeline, expected, steps)?;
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
        let reference = if self.source.is_ir {
            INTERPRETER
        } else {
            "gcc"
        };
        let tested = match (level, self.test.cc) {
            (None, _) => INTERPRETER.into(),
            (Some(level), Some(_)) => format!("cc {level}"),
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
