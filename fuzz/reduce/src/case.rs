//! A program with the way to compile it, and the full tests of whether it fails, which use gcc,
//! qemu and the prover.

use crate::likeness::is_same_failure;
use crate::probe::time_for;
use crate::{Error, Setup};
use std::process::Command;
use vouch_diff::{
    Behaviour, BuildFolder, Built, DiffOutcome, INTERPRETER, Modules, Program, SkipReason,
    termination_of,
};
use vouch_driver::{
    Error as DriverError, Level, Pass, Pipeline, Runs, Settings, Source, Translated, catch_panic,
};
use vouch_finding::{Finding, FindingKind, why_unproved};
use vouch_interp::{Execution, Options};
use vouch_process::{Limits, Termination};
use vouch_prove::{Prover, Report, Validator};

/// What an error calls the reader of IR text, should it panic.
const IR_PARSER: &str = "ir-parser";
/// A program that takes more steps than this in the interpreter keeps its whole time limit.
const QUICK_STEPS: u64 = 8_000_000;

/// What the full tests make of a program.
#[derive(Clone, Debug)]
pub enum Diagnosis {
    /// It shows a bug.
    Fails(Finding),
    /// It agrees with gcc, if it can run, and is proved.
    Passes,
    /// It shows no bug, but could not be compared or is not proved, for this reason.
    Unknown(String),
    /// It is not a program, and was refused as it should be, with this message.
    Invalid(String),
}

/// A program, and how to compile it.
#[derive(Clone, Debug)]
pub struct Case {
    /// Its bytes are the program. Its path only names it: gcc is given a copy.
    pub source: Source,
    /// The flags, faults and limits.
    pub setup: Setup,
}

impl Case {
    /// The extension that the program's file should have, without a dot.
    pub fn extension(&self) -> &'static str {
        if self.source.is_ir {
            vouch_ir::text::EXTENSION
        } else {
            "c"
        }
    }

    /// Looks for any failure: by comparison with gcc, and then by proof.
    pub fn diagnose(&self) -> Result<Diagnosis, Error> {
        let mut modules = None;
        if self.setup.tools.cc.is_none() {
            match self.translate(&self.setup.settings()?) {
                Ok(translated) => modules = Some(translated.result),
                Err(error) if let Some(crash) = Finding::of_internal_error(&error, None) => {
                    return Ok(Diagnosis::Fails(crash));
                }
                Err(_) => {}
            }
        }
        let skipped = match self.with_tight_time_limit()?.compare() {
            Ok(DiffOutcome::Differed(discrepancy)) => {
                return Ok(Diagnosis::Fails(discrepancy.into()));
            }
            Ok(DiffOutcome::Agreed { .. }) => None,
            Ok(DiffOutcome::Skipped(reason, detail)) => Some((reason, detail)),
            Err(DriverError::Invalid(message)) => return Ok(Diagnosis::Invalid(message)),
            Err(error) => return Err(error.into()),
        };
        let mut by_proof = Diagnosis::Passes;
        if let Some(modules) = &modules {
            // A comparison that was skipped may not have run the passes.
            if skipped.is_some()
                && let Some(crash) = self.crash(modules)?
            {
                return Ok(Diagnosis::Fails(crash));
            }
            // The audit costs several times the proof, and can only add a contradicted lemma.
            by_proof = match self.prove(&[], false)? {
                failure @ Diagnosis::Fails(_) => failure,
                _ => self.prove(&[], true)?,
            };
        }
        // With no `main` there is nothing to compare, and the proof is all.
        let is_library = modules.is_some_and(|modules| !modules.has_main());
        Ok(match skipped {
            _ if is_library || matches!(by_proof, Diagnosis::Fails(_)) => by_proof,
            Some((SkipReason::NoMain, _)) => Diagnosis::Passes,
            Some((SkipReason::GccFailed, detail)) => Diagnosis::Invalid(detail),
            Some((reason, detail)) => Diagnosis::Unknown(format!("{reason}: {detail}")),
            None => by_proof,
        })
    }

    /// How the program fails, if it is in the same way as the finding. It runs only the test that
    /// could show that.
    pub fn shows(&self, wanted: &Finding) -> Result<Option<Finding>, Error> {
        let seen = match wanted.blame {
            _ if wanted.is_fatal() => self.fatal_failure()?,
            Some(pass) if wanted.kind.is_of_proof() => {
                let is_audited = wanted.kind == FindingKind::Contradicted;
                match self.prove(&[Pass::named(pass)?.into()], is_audited)? {
                    Diagnosis::Fails(finding) => Some(finding),
                    _ => None,
                }
            }
            phase if wanted.kind == FindingKind::InternalError && phase != Some(INTERPRETER) => {
                match self.translate(&self.setup.settings()?) {
                    Ok(translated) => self.crash(&translated.result)?,
                    Err(error) => Finding::of_internal_error(&error, None),
                }
            }
            _ => match self.compare() {
                Ok(DiffOutcome::Differed(discrepancy)) => Some(discrepancy.into()),
                Ok(DiffOutcome::Skipped(reason, detail)) => {
                    Finding::of_skip(reason, &detail, self.setup.settings()?.level)
                }
                Ok(_) | Err(DriverError::Invalid(_)) => None,
                Err(error) => return Err(error.into()),
            },
        };
        let is_same = |seen: &Finding| {
            is_same_failure(seen, wanted) || (self.allows_any_symptom() && seen.kind.is_of_run())
        };
        Ok(seen.filter(is_same))
    }

    /// Whether a hang and a wrong result count alike. A failure that is held to one substitution may owe
    /// its symptom to another, which would then have to stay in the program.
    pub(crate) fn allows_any_symptom(&self) -> bool {
        self.setup.substitution.is_some()
    }

    /// Runs the compiler and the validator in a process of their own, and has a finding if that is
    /// killed or does not end.
    pub fn fatal_failure(&self) -> Result<Option<Finding>, DriverError> {
        let folder = BuildFolder::new(&self.setup.tools)?;
        let program = Program::saved(&self.source)?;
        let mut command = Command::new(&self.setup.vouch);
        // `CPATH` may hold relative paths.
        command
            .current_dir(".")
            .args(["validate", "--jobs=1"])
            .args(self.setup.arguments_to_compile())
            .args(program.units.iter().map(|unit| &unit.source.path));
        let termination =
            vouch_process::run(&mut command, folder.path(), Limits::TOOL)?.termination;
        let kind = match termination {
            Termination::Exit(_) => return Ok(None),
            Termination::Signal(_) => FindingKind::InternalError,
            Termination::OutOfTime | Termination::TooMuchOutput => FindingKind::Hang,
        };
        Ok(Some(Finding::fatal(
            kind,
            format!("vouch validate was {termination}"),
        )))
    }

    /// What the reference does, and then what the build under test does. One that cannot be built
    /// has no behaviour.
    pub fn behaviours(&self, level: Level) -> Result<[Option<Behaviour>; 2], DriverError> {
        let Setup {
            flags,
            tools,
            input,
            cpu_time,
            max_steps,
            ..
        } = &self.setup;
        let modules = self
            .translate(&self.setup.settings()?)
            .ok()
            .map(|translated| translated.result);
        let folder = BuildFolder::new(tools)?;
        let program = Program::saved(&self.source)?;
        let run = |built: Built| {
            built
                .ok()
                .map(|executable| folder.run(&executable, input, *cpu_time))
                .transpose()
        };
        let reference = if self.source.is_ir {
            let execution = modules
                .as_ref()
                .and_then(|modules| self.interpret(modules, *max_steps, true));
            execution.as_ref().and_then(Behaviour::interpreted)
        } else {
            run(folder.build_reference(&program, flags, "-O0")?)?
        };
        Ok([
            reference,
            run(self.build_tested(&folder, &program, modules, level)?)?,
        ])
    }

    /// The same case with another program.
    pub(crate) fn with_text(&self, text: &[u8]) -> Case {
        let source = Source {
            path: self.source.path.clone(),
            bytes: text.to_vec(),
            is_ir: self.source.is_ir,
        };
        Case {
            source,
            setup: self.setup.clone(),
        }
    }

    /// With no more time for its builds than its run in the interpreter calls for, so that a hang
    /// is soon known.
    pub(crate) fn with_tight_time_limit(&self) -> Result<Case, DriverError> {
        let mut case = self.clone();
        if let Ok(translated) = self.translate(&self.setup.settings()?)
            && let Some(execution) = self.interpret(&translated.result, QUICK_STEPS, false)
            && termination_of(&execution.outcome).is_some()
        {
            case.setup.cpu_time = case.setup.cpu_time.min(time_for(execution.steps));
        }
        Ok(case)
    }

    pub(crate) fn translate(
        &self,
        settings: &Settings,
    ) -> Result<Translated<Modules>, DriverError> {
        let program = Program::of(&self.source)?;
        catch_panic(IR_PARSER, "the text", || program.translate(settings))?
    }

    /// The run of this IR on the case's input, unless the interpreter panics.
    pub(crate) fn interpret(
        &self,
        modules: &Modules,
        max_steps: u64,
        track_uninitialised: bool,
    ) -> Option<Execution> {
        let options = Options {
            track_uninitialised,
            ..self.setup.input.options(max_steps)
        };
        modules.interpret(&options).ok()
    }

    /// The differential test. Its messages name the program, and not the copy that was built.
    pub(crate) fn compare(&self) -> Result<DiffOutcome, DriverError> {
        let program = Program::saved(&self.source)?;
        match self.setup.with_diff_test(|test| test.run(&program)) {
            Err(DriverError::Invalid(message)) => {
                Err(DriverError::Invalid(program.as_written(&message)))
            }
            result => result,
        }
    }

    /// A panic or ill-formed IR after the front end.
    pub(crate) fn crash(&self, modules: &Modules) -> Result<Option<Finding>, DriverError> {
        let crash_at = |level| {
            let error = self.setup.compile(modules.clone(), level).err()?;
            Finding::of_internal_error(&error, Some(level))
        };
        let levels = self.setup.with_diff_test(|test| Ok(test.levels()))?;
        Ok(levels.into_iter().find_map(crash_at))
    }

    /// Builds the program with the compiler under test. Our own needs the `modules`.
    pub(crate) fn build_tested(
        &self,
        folder: &BuildFolder,
        program: &Program,
        modules: Option<Modules>,
        level: Level,
    ) -> Result<Built, DriverError> {
        let flags = &self.setup.flags;
        if let Some(cc) = &self.setup.tools.cc {
            let level = self
                .setup
                .with_diff_test(|test| Ok(test.level_flag(level)))?;
            return folder.build_with(cc, program, flags, &level);
        }
        match modules.map(|modules| self.setup.compile(modules, level)) {
            Some(Ok(objects)) => folder.link_objects("vouch", &objects, program, flags),
            _ => Ok(Err("vouch does not compile it".into())),
        }
    }

    /// What a proof of these passes, or of all, makes of the program.
    fn prove(&self, only: &[Runs], is_audited: bool) -> Result<Diagnosis, Error> {
        let mut settings = self.setup.settings()?;
        settings.front.describe_types = true;
        let modules = match self.translate(&settings) {
            Ok(translated) => translated.result,
            Err(error) => return Ok(Diagnosis::Invalid(error.to_string())),
        };
        let prover = Prover {
            only,
            validator: Validator::new()?.with_audit(is_audited),
            ..Prover::new()?
        };
        let level = settings.level;
        let mut all = Report::default();
        for mut module in modules.tested {
            let report = match prover.prove_until_refuted(
                &mut module,
                &Pipeline {
                    verify: false,
                    ..vouch_diff::tested_pipeline(&settings, level)
                },
                &self.source.name(),
            ) {
                Ok(report) => report,
                Err(Error::Driver(error))
                    if let Some(crash) = Finding::of_internal_error(&error, Some(level)) =>
                {
                    return Ok(Diagnosis::Fails(crash));
                }
                Err(error) => return Err(error),
            };
            all.functions.extend(report.functions);
            all.doubts.extend(report.doubts);
        }
        Ok(match Finding::of_proof(&all, level) {
            Some(finding) => Diagnosis::Fails(finding),
            None => why_unproved(&all).map_or(Diagnosis::Passes, Diagnosis::Unknown),
        })
    }
}
