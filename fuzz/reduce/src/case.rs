//! A program with the way to compile it, and the full tests of whether it fails, which use gcc,
//! qemu and the prover.

use crate::likeness::is_same_failure;
use crate::probe::{Probe, interpret, time_for};
use crate::{Error, Setup};
use std::process::Command;
use std::time::Duration;
use vouch_diff::{
    Behaviour, BuildFolder, DiffOutcome, INTERPRETER, SkipReason, levels_to_test, names_level,
    termination_of,
};
use vouch_driver::{
    Error as DriverError, Level, Pass, Runs, Settings, Source, Translated, catch_panic,
};
use vouch_finding::{Finding, FindingKind, why_unproved};
use vouch_interp::Options;
use vouch_ir::Module;
use vouch_process::{Limits, Termination};
use vouch_prove::{Prover, Validator};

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
        let mut module = None;
        if self.setup.cc.is_none() {
            match self.translate(&self.setup.settings()?) {
                Ok(translated) => module = Some(translated.result),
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
        if let Some(module) = &module {
            // A comparison that was skipped may not have run the passes.
            if skipped.is_some()
                && let Some(crash) = self.crash(module)?
            {
                return Ok(Diagnosis::Fails(crash));
            }
            by_proof = self.prove(&[], true)?;
        }
        // With no `main` there is nothing to compare, and the proof is all.
        let is_library = module.is_some_and(|module| module.globals.find("main").is_none());
        Ok(match skipped {
            _ if is_library || matches!(by_proof, Diagnosis::Fails(_)) => by_proof,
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
                Ok(_) | Err(DriverError::Invalid(_)) => None,
                Err(error) => return Err(error.into()),
            },
        };
        Ok(seen.filter(|seen| is_same_failure(seen, wanted)))
    }

    /// Runs the compiler and the validator in a process of their own, and has a finding if that is
    /// killed or does not end.
    pub fn fatal_failure(&self) -> Result<Option<Finding>, DriverError> {
        let folder = BuildFolder::new()?;
        let own_setup = Setup {
            cc: None,
            ..self.setup.clone()
        };
        let mut command = Command::new(&self.setup.vouch);
        // `CPATH` may hold relative paths.
        command
            .current_dir(".")
            .args(["validate", "--jobs=1"])
            .args(own_setup.arguments())
            .arg(self.copy_into(&folder)?.path);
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

    /// Keeps only the level, and the planted faults, that the failure needs.
    pub fn narrow(&mut self, finding: &Finding) -> Result<(), Error> {
        if !names_level(&self.setup.flags) {
            self.setup
                .flags
                .extend(finding.level.map(|level| level.to_string()));
        }
        if self.setup.faults.is_empty() || finding.is_fatal() {
            return Ok(());
        }
        let mut probe = Probe::new(self, finding)?;
        // Those of other passes go first, since one of them may only be masking a simpler cause.
        let mut faults = self.setup.faults.clone();
        faults.sort_by_key(|fault| Some(fault.pass) == finding.blame);
        for fault in faults {
            let mut fewer = self.setup.faults.clone();
            fewer.retain(|other| other.name != fault.name);
            if probe.try_faults(&fewer)? {
                self.setup.faults = fewer;
            }
        }
        self.setup.faults.sort_by_key(|fault| fault.name);
        Ok(())
    }

    /// What the reference does, and then what the build under test does. One that cannot be built
    /// has no behaviour.
    pub fn behaviours(&self) -> Result<[Option<Behaviour>; 2], DriverError> {
        let settings = self.setup.settings()?;
        let module = self
            .translate(&settings)
            .ok()
            .map(|translated| translated.result);
        let reference = if self.source.is_ir {
            let options = Options {
                max_steps: self.setup.max_steps,
                ..Options::default()
            };
            let execution = module
                .as_ref()
                .map(|module| vouch_interp::run(&[module], &options));
            execution.as_ref().and_then(Behaviour::interpreted)
        } else {
            let folder = BuildFolder::new()?;
            let built =
                folder.build_with_gcc(&self.copy_into(&folder)?.path, &self.setup.flags, "-O1")?;
            let run = built
                .ok()
                .map(|executable| folder.run(&executable, self.setup.cpu_time));
            run.transpose()?
        };
        let tested = self.run_tested(module, settings.level, self.setup.cpu_time)?;
        Ok([reference, tested])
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
            && let Some(execution) = interpret(&translated.result, QUICK_STEPS, false)
            && termination_of(&execution.outcome).is_some()
        {
            case.setup.cpu_time = case.setup.cpu_time.min(time_for(execution.steps));
        }
        Ok(case)
    }

    pub(crate) fn translate(&self, settings: &Settings) -> Result<Translated<Module>, DriverError> {
        catch_panic(IR_PARSER, "the text", || {
            self.source.translate_verified(settings)
        })?
    }

    /// The differential test. Its messages name the program, and not the copy that was built.
    pub(crate) fn compare(&self) -> Result<DiffOutcome, DriverError> {
        let folder = BuildFolder::new()?;
        let copy = self.copy_into(&folder)?;
        let mut result = self.setup.with_diff_test(|test| test.run(&copy));
        let message = match &mut result {
            Ok(DiffOutcome::Differed(discrepancy)) => &mut discrepancy.detail,
            Ok(DiffOutcome::Skipped(_, message)) | Err(DriverError::Invalid(message)) => message,
            _ => return result,
        };
        *message = message.replace(&copy.name(), &self.source.name());
        result
    }

    /// A panic or ill-formed IR after the front end.
    pub(crate) fn crash(&self, module: &Module) -> Result<Option<Finding>, DriverError> {
        let crash_at = |level| {
            let error = self.setup.compile(module.clone(), level).err()?;
            Finding::of_internal_error(&error, Some(level))
        };
        Ok(levels_to_test(&self.setup.flags)?
            .into_iter()
            .find_map(crash_at))
    }

    /// Builds the program with the compiler under test and runs it, if it builds. Our own compiler
    /// needs the `module`.
    pub(crate) fn run_tested(
        &self,
        module: Option<Module>,
        level: Level,
        cpu_time: Duration,
    ) -> Result<Option<Behaviour>, DriverError> {
        let folder = BuildFolder::new()?;
        let built = match &self.setup.cc {
            Some(cc) => {
                folder.build_with(cc, &self.copy_into(&folder)?.path, &self.setup.flags, level)?
            }
            None => match module.map(|module| self.setup.compile(module, level)) {
                Some(Ok(text)) => folder.build_assembly("vouch", &text)?,
                _ => return Ok(None),
            },
        };
        let run = built
            .ok()
            .map(|executable| folder.run(&executable, cpu_time));
        run.transpose()
    }

    /// What a proof of these passes, or of all, makes of the program.
    fn prove(&self, only: &[Runs], is_audited: bool) -> Result<Diagnosis, Error> {
        let mut settings = self.setup.settings()?;
        settings.front.describe_types = true;
        let mut module = match self.translate(&settings) {
            Ok(translated) => translated.result,
            Err(error) => return Ok(Diagnosis::Invalid(error.to_string())),
        };
        let prover = Prover {
            only,
            validator: Validator::new()?.with_audit(is_audited),
            ..Prover::new()?
        };
        let level = settings.level;
        let report = match prover.prove(&mut module, &settings.pipeline(), &self.source.name()) {
            Ok(report) => report,
            Err(Error::Driver(error))
                if let Some(crash) = Finding::of_internal_error(&error, Some(level)) =>
            {
                return Ok(Diagnosis::Fails(crash));
            }
            Err(error) => return Err(error),
        };
        Ok(match Finding::of_proof(&report, level) {
            Some(finding) => Diagnosis::Fails(finding),
            None => why_unproved(&report).map_or(Diagnosis::Passes, Diagnosis::Unknown),
        })
    }

    fn copy_into(&self, folder: &BuildFolder) -> Result<Source, DriverError> {
        let path = folder
            .path()
            .join("program")
            .with_extension(self.extension());
        std::fs::write(&path, &self.source.bytes).map_err(|cause| DriverError::io(&path, cause))?;
        Ok(Source {
            path,
            ..self.source.clone()
        })
    }
}
