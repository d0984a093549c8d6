//! The quick test of whether a candidate is *interesting*: defined, and failing as the original
//! does.
//!
//! Most edits of a C program make it undefined, and a reducer that keeps those ends with a program
//! that shows nothing (Regehr and others, "Test-Case Reduction for C Compiler Bugs", 2012). So the
//! interpreter first runs the front end's IR, which rejects what is undefined and says what the
//! program should do. Then the cheapest [`Check`] that shows the original's failure looks for it in
//! the candidate. Most checks start no process.

use crate::likeness::is_same_failure;
use crate::steps::{Evidence, failing_runs};
use crate::{Case, Error, gist};
use rustc_hash::FxHashSet;
use std::time::Duration;
use vouch_diff::{Behaviour, BuildFolder, DiffOutcome, Modules, Program};
use vouch_driver::{Level, Settings, Translated};
use vouch_faults::{Fault, injector};
use vouch_finding::{Finding, FindingKind};
use vouch_front::Warnings;
use vouch_interp::Outcome;
use vouch_ir::{Definition, Op, Operand, Type};
use vouch_process::Termination;

/// How the failure is looked for in a candidate, from the cheapest way to the dearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    /// The interpreter sees the IR go wrong in one run of a pass.
    Interpreted(WrongRun),
    /// A step of the blamed pass's proof fails.
    ProofStep(Evidence),
    /// The passes panic, or leave ill-formed IR.
    Crash,
    /// The build under test does otherwise than the interpreter.
    Built,
    /// Nothing short of [`Case::shows`].
    Full,
}

/// The run of a pass whose input is right and whose output is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct WrongRun {
    /// Its index in the pipeline.
    position: usize,
    /// How its output behaves.
    result: IrResult,
    /// Whether the IR is still wrong after the last pass.
    lasts: bool,
}

/// How IR behaves in the interpreter, compared with the front end's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum IrResult {
    Right,
    Differs,
    Undefined,
    Endless,
    Unknown,
}

/// What the interpreter must make of a candidate: as much as it made of the original.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Requirement {
    None,
    NotUndefined,
    Ends,
}

/// Something that may be undefined without the interpreter noticing. A candidate may have only
/// those of the original.
#[derive(PartialEq, Eq, Hash)]
enum Hazard {
    /// The gist of a warning from the front end.
    Warning(String),
    /// A library function, with the types of the arguments that a call passes it.
    LibraryCall(String, Vec<Option<Type>>),
}

/// The test of candidates for one failure.
pub struct Probe {
    case: Case,
    pub finding: Finding,
    pub settings: Settings,
    /// How long the original runs in the interpreter.
    pub steps: u64,
    requirement: Requirement,
    hazards: FxHashSet<Hazard>,
    check: Check,
}

impl Probe {
    /// Studies the original, which must have this finding, to choose the check.
    pub fn new(case: &Case, finding: &Finding) -> Result<Probe, Error> {
        let mut settings = case.setup.settings()?;
        settings.front.warnings = Warnings::On;
        let mut probe = Probe {
            case: case.clone(),
            finding: finding.clone(),
            settings,
            steps: 0,
            requirement: Requirement::None,
            hazards: FxHashSet::default(),
            check: Check::Full,
        };
        if !finding.is_fatal()
            && let Ok(translated) = case.translate(&probe.settings)
        {
            probe.study(&translated)?;
        }
        Ok(probe)
    }

    fn study(&mut self, translated: &Translated<Modules>) -> Result<(), Error> {
        let modules = &translated.result;
        let kind = self.finding.kind;
        let execution = self
            .case
            .interpret(modules, self.case.setup.max_steps, true);
        let expected = execution.as_ref().and_then(Behaviour::interpreted);
        self.hazards = hazards(translated);
        self.steps = execution.map_or(0, |execution| execution.steps);
        self.requirement = match expected {
            Some(_) => Requirement::Ends,
            None if kind.is_of_run() => Requirement::NotUndefined,
            None => Requirement::None,
        };
        if kind == FindingKind::InternalError && self.case.crash(modules)?.is_some() {
            self.check = Check::Crash;
        } else if matches!(kind, FindingKind::Refuted | FindingKind::Unproved)
            && let Some(evidence) = Evidence::ALL
                .into_iter()
                .find(|&it| self.a_step_fails(modules, it))
        {
            self.check = Check::ProofStep(evidence);
        } else if kind.is_of_run()
            && let Some(expected) = expected
        {
            self.check = self
                .find_wrong_run(modules, &expected)
                .map_or(Check::Built, Check::Interpreted);
            if self.check != Check::Full && !self.original_fails()? {
                self.check = Check::Full;
            }
        }
        Ok(())
    }

    fn a_step_fails(&self, modules: &Modules, evidence: Evidence) -> bool {
        failing_runs(modules, &self.settings.pipeline(), &self.finding, evidence).is_some()
    }

    /// The first run of the blamed pass after which the IR is wrong.
    fn find_wrong_run(&self, modules: &Modules, expected: &Behaviour) -> Option<WrongRun> {
        let pipeline = self.settings.pipeline();
        let is_blamed =
            |&position: &usize| Some(pipeline.passes[position].name) == self.finding.blame;
        (0..pipeline.passes.len())
            .filter(is_blamed)
            .find_map(|position| {
                let after = modules.clone().through(&pipeline.slice(..=position)).ok()?;
                let result = self.result_of(&after, expected, self.steps);
                if matches!(result, IrResult::Right | IrResult::Unknown) {
                    return None;
                }
                let last = after.through(&pipeline.slice(position + 1..));
                let lasts = last.is_ok_and(|last| {
                    self.result_of(&last, expected, self.steps) != IrResult::Right
                });
                Some(WrongRun {
                    position,
                    result,
                    lasts,
                })
            })
    }

    /// Whether the interpreter runs the original to its end.
    pub fn runs(&self) -> bool {
        self.requirement == Requirement::Ends
    }

    /// Whether the original still fails with only these faults. If so, they are the ones planted
    /// from now on.
    pub fn try_faults(&mut self, faults: &[&'static Fault]) -> Result<bool, Error> {
        let before = self.case.setup.faults.clone();
        self.set_faults(faults);
        let fails = self.original_fails()?;
        if !fails {
            self.set_faults(&before);
        }
        Ok(fails)
    }

    fn set_faults(&mut self, faults: &[&'static Fault]) {
        self.case.setup.faults = faults.to_vec();
        self.settings.editor = injector(faults);
    }

    fn original_fails(&self) -> Result<bool, Error> {
        Ok(self
            .test(&self.case.source.bytes, self.steps + 1)?
            .is_some())
    }

    /// If the candidate is interesting, returns the steps that it takes in the interpreter, which
    /// has this `budget`.
    pub fn test(&self, text: &[u8], budget: u64) -> Result<Option<u64>, Error> {
        let mut case = self.case.with_text(text);
        if self.requirement == Requirement::None && self.check == Check::Full {
            return Ok(case.shows(&self.finding)?.map(|_| 0));
        }
        let Ok(translated) = case.translate(&self.settings) else {
            return Ok(None);
        };
        if self.requirement != Requirement::None && !hazards(&translated).is_subset(&self.hazards) {
            return Ok(None);
        }
        let modules = translated.result;
        let execution = match self.requirement {
            Requirement::None => None,
            Requirement::NotUndefined => {
                case.interpret(&modules, budget.min(case.setup.max_steps), true)
            }
            Requirement::Ends => case.interpret(&modules, budget, true),
        };
        let expected = execution.as_ref().and_then(Behaviour::interpreted);
        let is_undefined = execution
            .as_ref()
            .is_some_and(|it| matches!(it.outcome, Outcome::Undefined(_)));
        if is_undefined || (self.runs() && expected.is_none()) {
            return Ok(None);
        }
        let steps = execution.map_or(0, |execution| execution.steps);
        if expected.is_some() {
            case.setup.cpu_time = case.setup.cpu_time.min(time_for(steps));
        }
        let fails = match (self.check, &expected) {
            (Check::Interpreted(run), Some(expected)) => self
                .goes_wrong(modules.clone(), run, expected, steps)
                .unwrap_or(false),
            (Check::Built, Some(expected)) => self.builds_wrongly(&case, &modules, expected)?,
            (Check::ProofStep(evidence), _) => self.a_step_fails(&modules, evidence),
            (Check::Crash, _) => case
                .crash(&modules)?
                .is_some_and(|seen| is_same_failure(&seen, &self.finding)),
            _ => case.shows(&self.finding)?.is_some(),
        };
        // An edit may leave a program that prints part of an address, which any two builds disagree on.
        let has_slipped = |expected: &Behaviour| {
            self.finding.kind.is_of_run()
                && modules.depends_on_addresses(&case.setup.input.options(budget), expected)
        };
        Ok((fails && !expected.as_ref().is_some_and(has_slipped)).then_some(steps))
    }

    /// Whether the build under test does otherwise than the interpreter, for the reason that the original's did.
    fn builds_wrongly(
        &self,
        case: &Case,
        modules: &Modules,
        expected: &Behaviour,
    ) -> Result<bool, Error> {
        let level = self.finding.level.unwrap_or(Level::O2);
        let cpu_time = 4 * case.setup.cpu_time;
        let is_wrong = |seen: &Behaviour| {
            let hangs = seen.termination == Termination::OutOfTime;
            let is_alike = hangs == (self.finding.kind == FindingKind::Hang);
            !seen.agrees_with(expected) && (is_alike || case.allows_any_symptom())
        };
        let folder = BuildFolder::new(&case.setup.tools)?;
        let program = Program::saved(&case.source)?;
        let Ok(tested) = case.build_tested(&folder, &program, Some(modules.clone()), level)? else {
            return Ok(false);
        };
        if !is_wrong(&folder.run(&tested, &case.setup.input, cpu_time)?) {
            return Ok(false);
        }
        if case.setup.substitution.is_none() {
            return Ok(true);
        }
        let isolated = case.run_isolated(&folder, &program, tested, level, cpu_time)?;
        Ok(isolated.is_some_and(|seen| !seen.agrees_with(expected)))
    }

    /// Whether the module goes wrong in the same run as the original, and in the same way.
    fn goes_wrong(
        &self,
        modules: Modules,
        wanted: WrongRun,
        expected: &Behaviour,
        steps: u64,
    ) -> Result<bool, Error> {
        let pipeline = self.settings.pipeline();
        let position = wanted.position;
        let before = modules.through(&pipeline.slice(..position))?;
        let after = before
            .clone()
            .through(&pipeline.slice(position..=position).verified())?;
        let is_as_wanted = match self.result_of(&after, expected, steps) {
            // A plain wrong result is the surest to show on the machine, so new undefined behaviour
            // may turn into one.
            IrResult::Differs if wanted.result == IrResult::Undefined => {
                self.finding.kind == FindingKind::WrongResult
            }
            seen => seen == wanted.result,
        };
        if !is_as_wanted || self.result_of(&before, expected, steps) != IrResult::Right {
            return Ok(false);
        }
        if !wanted.lasts {
            return Ok(true);
        }
        let last = after.through(&pipeline.slice(position + 1..))?;
        Ok(self.result_of(&last, expected, steps) != IrResult::Right)
    }

    /// How the IR behaves, of a program whose first IR took `steps` to do as `expected`.
    fn result_of(&self, modules: &Modules, expected: &Behaviour, steps: u64) -> IrResult {
        let max_steps = steps.saturating_mul(20).saturating_add(100_000);
        let Some(execution) = self.case.interpret(modules, max_steps, false) else {
            return IrResult::Unknown;
        };
        match (Behaviour::interpreted(&execution), execution.outcome) {
            (Some(seen), _) if seen.agrees_with(expected) => IrResult::Right,
            (Some(_), _) => IrResult::Differs,
            (None, Outcome::Undefined(_)) => IrResult::Undefined,
            (None, Outcome::OutOfSteps | Outcome::Limit(_)) => IrResult::Endless,
            (None, _) => IrResult::Unknown,
        }
    }

    /// The full test, with gcc and qemu. Where the failure needs no run, gcc must still find
    /// nothing amiss.
    pub fn confirm(&self, text: &[u8]) -> Result<Option<Finding>, Error> {
        let mut case = self.case.with_text(text);
        if self.runs() {
            case = case.with_tight_time_limit()?;
            let kind = self.finding.kind;
            let will_be_compared = kind.is_of_run() || kind == FindingKind::BuildFailed;
            if !will_be_compared && matches!(case.compare()?, DiffOutcome::Skipped(..)) {
                return Ok(None);
            }
        }
        case.shows(&self.finding)
    }
}

/// Ample time under qemu for a program of this many steps.
pub fn time_for(steps: u64) -> Duration {
    Duration::from_millis(200) + Duration::from_nanos(steps.saturating_mul(100))
}

fn hazards(translated: &Translated<Modules>) -> FxHashSet<Hazard> {
    let warnings = translated.warnings.iter();
    let mut hazards: FxHashSet<_> = warnings
        .map(|warning| Hazard::Warning(gist(&warning.message)))
        .collect();
    let functions = translated
        .result
        .iter()
        .flat_map(|module| module.functions.iter().map(move |it| (module, it)));
    let functions = Vec::from_iter(functions);
    let defined = FxHashSet::from_iter(functions.iter().map(|(module, it)| module.name_of(it)));
    for &(module, function) in &functions {
        for inst in function.insts() {
            if let Op::Call(_) = inst.op
                && let [Operand::Global(callee, _), arguments @ ..] = function.args(inst)
                && let callee = &module.globals.symbols[*callee]
                && callee.definition == Definition::ExternalFunction
                && !defined.contains(callee.name.as_str())
            {
                let types = arguments.iter().map(|&argument| function.type_of(argument));
                hazards.insert(Hazard::LibraryCall(callee.name.clone(), types.collect()));
            }
        }
    }
    hazards
}
