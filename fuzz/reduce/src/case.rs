//! A program with the way to compile it, and the real tests of whether it fails.

use crate::probe::{interpret, time_for};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use vouch_driver::gcc::CommandLine;
use vouch_driver::{Error, Level, Pass, Settings, Source, assembly, guarded};
use vouch_faults::Fault;
use vouch_ir::Module;
use vouch_judge::process::{self, Ending, Limits};
use vouch_judge::target::{Behaviour, Bench, Built};
use vouch_judge::{
    Comparison, Compiler, Finding, INTERPRETER, Injector, Judgement, Kind, Prover, Record, Skip,
};

const IR_PARSER: &str = "ir-parser";
/// A program that takes more steps gets all of its time.
const QUICK_STEPS: u64 = 8_000_000;

#[derive(Clone, Debug)]
pub struct Setup {
    /// gcc's flags. Without a level among them, both `-O0` and `-O2` are tried.
    pub flags: Vec<String>,
    pub faults: Vec<&'static Fault>,
    pub cc: Option<Compiler>,
    pub cpu_time: Duration,
    pub max_steps: u64,
    /// The `vouch` command, for what must be tried in a process of its own.
    pub vouch: PathBuf,
}

impl Setup {
    pub fn settings(&self) -> Result<Settings, Error> {
        let flags = ["-O2"]
            .into_iter()
            .chain(self.flags.iter().map(String::as_str));
        Ok(CommandLine::parse(flags.map(OsString::from))?.settings)
    }

    fn has_level(&self) -> bool {
        self.flags.iter().any(|flag| flag.starts_with("-O"))
    }

    fn levels(&self) -> Result<Vec<Level>, Error> {
        Ok(if self.has_level() {
            vec![self.settings()?.level]
        } else {
            vec![Level::O0, Level::O2]
        })
    }

    /// As `vouch` takes them.
    pub fn arguments(&self) -> Vec<String> {
        let faults = self
            .faults
            .iter()
            .map(|fault| format!("--inject={}", fault.name));
        self.flags
            .iter()
            .cloned()
            .chain(faults)
            .chain(self.cc.iter().map(|cc| format!("--cc={cc}")))
            .collect()
    }

    fn with_comparison<T>(
        &self,
        work: impl FnOnce(&Comparison) -> Result<T, Error>,
    ) -> Result<T, Error> {
        work(&Comparison {
            settings: &self.settings()?,
            flags: &self.flags,
            levels: &self.levels()?,
            injector: Injector(&self.faults),
            cc: self.cc.as_ref(),
            cpu_time: self.cpu_time,
            max_steps: self.max_steps,
        })
    }

    pub fn record(&self, finding: &Finding) -> Result<Record, Error> {
        self.with_comparison(|comparison| Ok(Record::new(comparison, finding)))
    }

    pub(crate) fn compile(&self, mut module: Module, level: Level) -> Result<String, Error> {
        self.settings()?
            .plan_at(level)
            .verified()
            .run(&mut module, &Injector(&self.faults))?;
        assembly(&module, Default::default())
    }
}

#[derive(Clone, Debug)]
pub enum Diagnosis {
    Fails(Finding),
    Passes,
    Unknown(String),
    /// It is not a program, and was refused as it should be.
    Invalid(String),
}

/// The source's bytes are the program. Its path only names it: gcc is given a copy.
#[derive(Clone, Debug)]
pub struct Case {
    pub source: Source,
    pub setup: Setup,
}

/// Whether the finding is that vouch's own process was killed or did not end.
pub fn is_death(finding: &Finding) -> bool {
    finding.blame.is_none() && finding.level.is_none()
}

/// What two messages about one bug have in common: the complaint, without its names and numbers.
pub fn gist(message: &str) -> String {
    let mut lines = message.lines();
    let complaint = lines
        .clone()
        .find_map(|line| line.split_once("rror: "))
        .map(|(_, complaint)| complaint);
    let complaint = complaint.or(lines.next()).unwrap_or_default();
    let complaint = complaint
        .strip_prefix("a panic on ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(complaint, |it| it.1);
    let unquoted: String = complaint
        .split(['\'', '`', '"', '‘', '’'])
        .step_by(2)
        .collect();
    let is_plain = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "%@/_".contains(c));
    unquoted
        .split_whitespace()
        .filter(is_plain)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The function that a failed proof or a panic names.
pub(crate) fn function_of(finding: &Finding) -> Option<&str> {
    let rest = finding
        .detail
        .strip_prefix("in ")
        .or(finding.detail.strip_prefix("a panic on "))?;
    rest.split_once(':').map(|(name, _)| name)
}

/// Whether `a` is the failure `b`. A failed step may gain the input that refutes it.
fn is_alike(a: &Finding, b: &Finding) -> bool {
    let has_message = matches!(a.kind, Kind::InternalError | Kind::BuildFailed);
    let same_kind = a.kind == b.kind || (a.kind, b.kind) == (Kind::Refuted, Kind::Unproved);
    same_kind && a.blame == b.blame && (!has_message || gist(&a.detail) == gist(&b.detail))
}

fn internal_error(error: Error, level: Option<Level>) -> Result<Finding, Error> {
    match error {
        Error::Internal { phase, message } => Ok(Finding {
            kind: Kind::InternalError,
            blame: Some(phase),
            level,
            detail: message,
        }),
        error => Err(error),
    }
}

impl Case {
    pub fn with_text(&self, text: &[u8]) -> Case {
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

    pub fn extension(&self) -> &'static str {
        if self.source.is_ir {
            vouch_ir::text::EXTENSION
        } else {
            "c"
        }
    }

    /// A copy of the program, in the bench's folder.
    fn lay_out(&self, bench: &Bench) -> Result<Source, Error> {
        let path = bench
            .path()
            .join("program")
            .with_extension(self.extension());
        std::fs::write(&path, &self.source.bytes).map_err(|cause| Error::io(&path, cause))?;
        Ok(Source {
            path,
            ..self.source.clone()
        })
    }

    pub(crate) fn translate(
        &self,
        settings: &Settings,
    ) -> Result<vouch_driver::Translated<Module>, Error> {
        guarded(IR_PARSER, "the text", || {
            self.source.translate_verified(settings)
        })?
    }

    /// Looks for any failure: by comparison with gcc, and then by proof.
    pub fn diagnose(&self) -> Result<Diagnosis, Error> {
        let ours = self.setup.cc.is_none();
        let mut doubt = None;
        if ours && let Err(error @ Error::Internal { .. }) = self.translate(&self.setup.settings()?)
        {
            return internal_error(error, None).map(Diagnosis::Fails);
        }
        let skipped = match self.hastened()?.compare() {
            Ok(Judgement::Differed(finding)) => return Ok(Diagnosis::Fails(finding)),
            Ok(Judgement::Agreed { .. }) => None,
            Ok(Judgement::Skipped(skip, detail)) => Some((skip, detail)),
            Err(Error::Invalid(message)) => return Ok(Diagnosis::Invalid(message)),
            Err(error) => return Err(error),
        };
        let module = self
            .translate(&self.setup.settings()?)
            .ok()
            .filter(|_| ours)
            .map(|it| it.result);
        if let Some(module) = &module {
            let crash = if skipped.is_some() {
                self.crash(module)?
            } else {
                None
            };
            if let Some(finding) = crash.map_or_else(
                || self.prove(&[], None, &mut doubt),
                |crash| Ok(Some(crash)),
            )? {
                return Ok(Diagnosis::Fails(finding));
            }
        }
        // With no `main` there is nothing to compare, and the proof is all.
        let is_library = module.is_some_and(|module| module.globals.find("main").is_none());
        Ok(match (skipped.filter(|_| !is_library), doubt) {
            (Some((Skip::GccFailed, detail)), _) => Diagnosis::Invalid(detail),
            (Some((skip, detail)), _) => Diagnosis::Unknown(format!("{skip}: {detail}")),
            (None, Some(doubt)) => Diagnosis::Unknown(doubt),
            (None, None) => Diagnosis::Passes,
        })
    }

    /// With no more time for its builds than its run in the interpreter calls for, so that a hang is soon known.
    pub(crate) fn hastened(&self) -> Result<Case, Error> {
        let mut case = self.clone();
        let translated = self.translate(&self.setup.settings()?).ok();
        let execution =
            translated.and_then(|translated| interpret(&translated.result, QUICK_STEPS, false));
        if let Some(execution) =
            execution.filter(|execution| Ending::of(&execution.outcome).is_some())
        {
            case.setup.cpu_time = case.setup.cpu_time.min(time_for(execution.steps));
        }
        Ok(case)
    }

    /// How the program fails, if it is in the same way as the finding.
    pub fn shows(&self, wanted: &Finding) -> Result<Option<Finding>, Error> {
        let seen = match (wanted.kind, wanted.blame) {
            _ if is_death(wanted) => self.death()?,
            (Kind::Refuted | Kind::Unproved, Some(pass)) => {
                self.prove(&[Pass::named(pass)?], Some(wanted.kind), &mut None)?
            }
            (Kind::InternalError, phase) if phase != Some(INTERPRETER) => {
                match self.translate(&self.setup.settings()?) {
                    Ok(translated) => self.crash(&translated.result)?,
                    Err(error) => internal_error(error, None).ok(),
                }
            }
            _ => self.difference()?,
        };
        Ok(seen.filter(|seen| is_alike(seen, wanted)))
    }

    pub(crate) fn compare(&self) -> Result<Judgement, Error> {
        let bench = Bench::new()?;
        let copy = self.lay_out(&bench)?;
        let renamed = |detail: &str| detail.replace(&copy.name(), &self.source.name());
        match self
            .setup
            .with_comparison(|comparison| comparison.judge(&copy))
        {
            Ok(Judgement::Differed(it)) => Ok(Judgement::Differed(Finding {
                detail: renamed(&it.detail),
                ..it
            })),
            Ok(Judgement::Skipped(skip, detail)) => Ok(Judgement::Skipped(skip, renamed(&detail))),
            Err(Error::Invalid(message)) => Err(Error::Invalid(renamed(&message))),
            other => other,
        }
    }

    fn difference(&self) -> Result<Option<Finding>, Error> {
        match self.compare() {
            Ok(Judgement::Differed(finding)) => Ok(Some(finding)),
            Ok(_) | Err(Error::Invalid(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A panic or ill-formed IR after the front end.
    pub(crate) fn crash(&self, module: &Module) -> Result<Option<Finding>, Error> {
        let failure = |level| {
            internal_error(
                self.setup.compile(module.clone(), level).err()?,
                Some(level),
            )
            .ok()
        };
        Ok(self.setup.levels()?.into_iter().find_map(failure))
    }

    /// Runs the compiler and the validator in a process of their own, and says if that is killed or does not end.
    pub fn death(&self) -> Result<Option<Finding>, Error> {
        let bench = Bench::new()?;
        let mut command = Command::new(&self.setup.vouch);
        let arguments = Setup {
            cc: None,
            ..self.setup.clone()
        }
        .arguments();
        // `CPATH` may hold relative paths.
        command
            .current_dir(".")
            .args(["validate", "--jobs=1"])
            .args(arguments)
            .arg(self.lay_out(&bench)?.path);
        let (kind, ending) = match process::run(&mut command, bench.path(), Limits::TOOL)?.ending {
            Ending::Exit(_) => return Ok(None),
            ending @ Ending::Signal(_) => (Kind::InternalError, ending),
            ending => (Kind::Hang, ending),
        };
        Ok(Some(Finding {
            kind,
            blame: None,
            level: None,
            detail: format!("vouch validate was {ending}"),
        }))
    }

    /// A failed proof, or only a refutation if that is wanted. An unknown that is no finding goes into `doubt`.
    fn prove(
        &self,
        only: &[&'static Pass],
        wanted: Option<Kind>,
        doubt: &mut Option<String>,
    ) -> Result<Option<Finding>, Error> {
        let mut settings = self.setup.settings()?;
        settings.front.describe_types = true;
        let Ok(mut module) = self
            .translate(&settings)
            .map(|translated| translated.result)
        else {
            return Ok(None);
        };
        let prover = Prover::new(only, Injector(&self.setup.faults))?;
        let plan = settings.plan();
        let report = match prover.prove(&mut module, &plan, &self.source.name()) {
            Ok(report) => report,
            Err(error) => return internal_error(error, Some(plan.level)).map(Some),
        };
        *doubt = report.doubt();
        Ok(report
            .finding(plan.level)
            .filter(|found| found.kind == Kind::Refuted || wanted != Some(Kind::Refuted)))
    }

    /// Keeps only the level, and the injected faults, that the failure needs.
    pub fn narrow(&mut self, finding: &Finding) -> Result<(), Error> {
        if !self.setup.has_level() {
            self.setup
                .flags
                .extend(finding.level.map(|level| level.to_string()));
        }
        if self.setup.faults.is_empty() || is_death(finding) {
            return Ok(());
        }
        let mut probe = crate::Probe::new(self, finding)?;
        // Those of other passes go first, since one of them may only be masking a simpler cause.
        let mut faults = self.setup.faults.clone();
        faults.sort_by_key(|fault| Some(fault.pass) == finding.blame);
        for fault in faults {
            let mut fewer = self.setup.faults.clone();
            fewer.retain(|other| other.name != fault.name);
            if probe.fails_with(&fewer)? {
                self.setup.faults = fewer;
            }
        }
        self.setup.faults.sort_by_key(|fault| fault.name);
        Ok(())
    }

    /// Builds the program with the compiler under test, and runs it. Our own needs the program's module.
    pub(crate) fn run_tested(
        &self,
        module: Option<Module>,
        level: Level,
        cpu_time: Duration,
    ) -> Result<Result<Behaviour, String>, Error> {
        let bench = Bench::new()?;
        let built: Built = match (
            &self.setup.cc,
            module.map(|module| self.setup.compile(module, level)),
        ) {
            (Some(cc), _) => {
                bench.build_with(cc, &self.lay_out(&bench)?.path, &self.setup.flags, level)?
            }
            (None, Some(Ok(text))) => bench.build_assembly("vouch", &text)?,
            (None, _) => Err("it does not compile".into()),
        };
        built.map_or_else(
            |message| Ok(Err(message)),
            |executable| bench.run(&executable, cpu_time).map(Ok),
        )
    }

    /// What the reference does, and what the build under test does.
    pub fn behaviours(&self) -> Result<[Option<Behaviour>; 2], Error> {
        let settings = self.setup.settings()?;
        let bench = Bench::new()?;
        let module = self
            .translate(&settings)
            .ok()
            .map(|translated| translated.result);
        let reference = if self.source.is_ir {
            let options = vouch_interp::Options {
                max_steps: self.setup.max_steps,
                ..Default::default()
            };
            module
                .as_ref()
                .and_then(|module| Behaviour::interpreted(&vouch_interp::run(&[module], &options)))
        } else {
            let built =
                bench.build_with_gcc(&self.lay_out(&bench)?.path, &self.setup.flags, "-O1")?;
            built
                .ok()
                .map(|executable| bench.run(&executable, self.setup.cpu_time))
                .transpose()?
        };
        let module = module.filter(|_| self.setup.cc.is_none());
        Ok([
            reference,
            self.run_tested(module, settings.level, self.setup.cpu_time)?
                .ok(),
        ])
    }
}
