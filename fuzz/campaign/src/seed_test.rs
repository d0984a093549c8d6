//! One seed, from its recipe to its outcome.

use crate::clock::CpuClock;
use crate::compile::Compiler;
use crate::generator::Recipe;
use crate::outcome::{AGREED, FAILED, GENERATOR_FAILED, ONLY_PROVED, SeedOutcome};
use crate::{CpuSeconds, Generator, Plan};
use std::path::Path;
use vouch_diff::{BuildPurpose, DiffOutcome, DiffTest, Modules, Program, Runtime, SkipReason};
use vouch_driver::{Error, FRONT_END, Settings, Source};
use vouch_finding::{Finding, FindingKind, Record};
use vouch_prove::Prover;
use vouch_reduce::{Case, Setup};
use vouch_triage::Failure;

/// What is done with each seed: its program is generated, compared with the reference's build, and proved.
pub(crate) struct SeedTest<'a> {
    pub plan: &'a Plan,
    pub recipe: &'a Recipe,
}

impl SeedTest<'_> {
    /// Writes the program into the empty folder `scratch` before anything reads it. An error is the
    /// machine's fault.
    pub fn run(&self, prover: Option<&Prover>, scratch: &Path) -> Result<SeedOutcome, Error> {
        let mut clock = CpuClock::start();
        let generated = self.recipe.generate(self.plan.command.as_ref(), scratch)?;
        let generator = clock.lap().total();
        let mut outcome = match generated {
            Ok(bytes) => {
                let source = Source::of_c(scratch.join(Record::PROGRAM), bytes);
                std::fs::write(&source.path, &source.bytes)
                    .map_err(|cause| Error::io(&source.path, cause))?;
                self.test(source, prover)?
            }
            Err(message) => SeedOutcome::new(self.recipe, GENERATOR_FAILED, message),
        };
        outcome.cpu = CpuSeconds {
            generator,
            ..clock.lap()
        };
        Ok(outcome)
    }

    /// The plan's setup, with the recipe's flags. Those come first, so that the user's prevail.
    pub fn setup(&self) -> Setup {
        let common = &self.plan.setup;
        let includes = match self.recipe.generator {
            Generator::Csmith | Generator::CsmithDefault => &self.plan.csmith_flags[..],
            _ => &[],
        };
        Setup {
            flags: [&self.recipe.flags, &common.flags, includes].concat(),
            ..common.clone()
        }
    }

    fn test(&self, source: Source, prover: Option<&Prover>) -> Result<SeedOutcome, Error> {
        let setup = self.setup();
        let mut settings = setup.settings()?;
        settings.front.describe_types = prover.is_some();
        let compiler = Compiler::new(&settings, prover);
        let program = Program::of(&source)?;
        let modules = program
            .translate(&settings)
            .map(|translated| translated.result);
        let is_library = prover.is_some() && modules.as_ref().is_ok_and(|it| !it.has_main());
        let (outcome, of_run) = if is_library || self.recipe.generator == Generator::Edges {
            let outcome = SeedOutcome::new(self.recipe, ONLY_PROVED, String::new());
            (outcome, compile_only(modules, &settings, &compiler)?)
        } else {
            let test = |test: &DiffTest| {
                compare(
                    &DiffTest {
                        settings: &settings,
                        ..*test
                    },
                    &program,
                    &modules,
                    &compiler,
                )
            };
            self.judge(setup.with_diff_test(test)?, &compiler)
        };
        let (mut outcome, of_proof) = compiler.finish(outcome);
        // A wrong run that is blamed on something says the most, and a failed proof comes next.
        let finding = match (of_run, of_proof) {
            (Some(of_run), _) if of_run.blame.is_some() => Some(of_run),
            (of_run, of_proof) => of_proof.or(of_run),
        };
        let portable = |detail: &str| {
            program
                .as_written(detail)
                .replace(&source.name(), Record::PROGRAM)
        };
        outcome.detail = portable(&outcome.detail);
        let Some(mut finding) = finding else {
            outcome.program =
                (outcome.verdict == <&str>::from(SkipReason::Undefined)).then_some(source.bytes);
            return Ok(outcome);
        };
        finding.detail = portable(&finding.detail);
        let unexamined = setup.record(&finding)?;
        let text = source.bytes.clone();
        let record = match Failure::new(Case { source, setup }, finding) {
            Ok(failure) => failure.record,
            Err(vouch_prove::Error::Driver(error)) => return Err(error),
            Err(_) => unexamined,
        };
        Ok(outcome.with_finding(record, text))
    }

    fn judge(&self, compared: DiffOutcome, compiler: &Compiler) -> (SeedOutcome, Option<Finding>) {
        match compared {
            DiffOutcome::Differed(discrepancy) => (
                SeedOutcome::new(self.recipe, FAILED, String::new()),
                Some(discrepancy.into()),
            ),
            DiffOutcome::Agreed { not_interpreted } => {
                let interpreted = not_interpreted.is_none();
                let outcome =
                    SeedOutcome::new(self.recipe, AGREED, not_interpreted.unwrap_or_default());
                (
                    SeedOutcome {
                        interpreted,
                        ..outcome
                    },
                    None,
                )
            }
            DiffOutcome::Skipped(reason, detail) => {
                let finding = Finding::of_skip(reason, &detail, compiler.level())
                    .filter(|_| self.recipe.generator.is_ours());
                (SeedOutcome::new(self.recipe, reason, detail), finding)
            }
        }
    }
}

fn compare(
    test: &DiffTest,
    program: &Program,
    modules: &Result<Modules, Error>,
    compiler: &Compiler,
) -> Result<DiffOutcome, Error> {
    let with = |runtime| {
        compiler.begin_program();
        test.run_with(program, modules, runtime, &|module, pipeline, purpose| {
            compiler.run_passes(module, pipeline, purpose)
        })
    };
    let is_bare =
        test.tools.cc.is_none() && modules.as_ref().is_ok_and(Runtime::is_bare_enough_for);
    match is_bare.then(|| with(Runtime::Bare)).transpose()? {
        Some(
            usual @ (DiffOutcome::Agreed { .. } | DiffOutcome::Skipped(SkipReason::DoesNotEnd, _)),
        ) => Ok(usual),
        // A finding must be one that `vouch diff` shows again.
        _ => with(Runtime::Libc),
    }
}

/// The finding of a program that is not meant to run, unless that is its proof's.
fn compile_only(
    modules: Result<Modules, Error>,
    settings: &Settings,
    compiler: &Compiler,
) -> Result<Option<Finding>, Error> {
    let level = compiler.level();
    let pipeline = vouch_diff::tested_pipeline(settings, level);
    let compiled = modules.and_then(|modules| {
        let mut each = modules.tested.into_iter();
        each.try_for_each(|mut module| {
            compiler
                .run_passes(&mut module, &pipeline, BuildPurpose::Compare)
                .map(drop)
        })
    });
    match compiled {
        Ok(()) => Ok(None),
        Err(error @ (Error::InvalidC(_) | Error::Invalid(_))) => Ok(Some(Finding {
            blame: Some(FRONT_END),
            ..Finding::fatal(FindingKind::BuildFailed, error.to_string())
        })),
        Err(error) => Finding::of_internal_error(&error, Some(level))
            .map(Some)
            .ok_or(error),
    }
}
