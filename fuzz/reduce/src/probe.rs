//! The quick test of a candidate. The interpreter, on the front end's IR, rejects what is undefined and says what the
//! program should do. Then the cheapest check that shows the original's failure looks for it in the candidate.

use crate::{Case, gist, is_death};
use rustc_hash::FxHashSet;
use std::time::Duration;
use vouch_driver::{ASSEMBLY, Error, Pass, Plan, Settings, Translated, guarded};
use vouch_faults::Fault;
use vouch_front::Warnings;
use vouch_interp::{Execution, Options, Outcome};
use vouch_ir::{Definition, Module, Op, Operand, Type};
use vouch_judge::process::Ending;
use vouch_judge::target::Behaviour;
use vouch_judge::{Finding, INTERPRETER, Injector, Judgement, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    /// The IR is right after this many passes, and wrong in this manner after the next one. If that `lasts`, it is
    /// still wrong at the end.
    Interpreted {
        passes: usize,
        manner: Manner,
        lasts: bool,
    },
    /// A step of the blamed pass's proof fails.
    Step,
    /// The passes panic, or leave ill-formed IR.
    Crash,
    /// The build under test does otherwise than the interpreter.
    Built,
    /// Nothing short of [`Case::shows`].
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Manner {
    Right,
    Differs,
    Undefined,
    Endless,
    Unknown,
}

/// What the interpreter must make of a candidate: as much as it made of the original.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Guard {
    None,
    NotUndefined,
    Ends,
}

/// The habits that the interpreter may not punish: the front end's warnings, and the types passed to library functions.
/// A candidate may have only those of the original.
type Habits = FxHashSet<(String, Vec<Option<Type>>)>;

pub struct Probe {
    case: Case,
    pub finding: Finding,
    pub settings: Settings,
    /// How long the original runs.
    pub steps: u64,
    guard: Guard,
    habits: Habits,
    check: Check,
}

impl Probe {
    pub fn new(case: &Case, finding: &Finding) -> Result<Probe, Error> {
        let mut settings = case.setup.settings()?;
        settings.front.warnings = Warnings::On;
        let case = case.clone();
        let finding = finding.clone();
        let habits = Habits::default();
        let mut probe = Probe {
            case,
            finding,
            settings,
            steps: 0,
            guard: Guard::None,
            habits,
            check: Check::Whole,
        };
        if !probe.is_deadly()
            && let Ok(translated) = probe.case.translate(&probe.settings)
        {
            probe.study(&translated)?;
        }
        Ok(probe)
    }

    fn study(&mut self, translated: &Translated<Module>) -> Result<(), Error> {
        let module = &translated.result;
        let execution = interpret(module, self.case.setup.max_steps, true);
        let expected = execution.as_ref().and_then(Behaviour::interpreted);
        let needs_run = matches!(self.finding.kind, Kind::WrongResult | Kind::Hang);
        self.habits = habits(translated);
        self.steps = execution.map_or(0, |execution| execution.steps);
        self.guard = match (&expected, needs_run) {
            (Some(_), _) => Guard::Ends,
            (None, true) => Guard::NotUndefined,
            (None, false) => Guard::None,
        };
        if self.finding.kind == Kind::InternalError && self.case.crash(module)?.is_some() {
            self.check = Check::Crash;
        }
        if matches!(self.finding.kind, Kind::Refuted | Kind::Unproved)
            && self.a_step_fails(module.clone())
        {
            self.check = Check::Step;
        }
        let Some(expected) = expected.filter(|_| needs_run) else {
            return Ok(());
        };
        let plan = self.settings.plan();
        for passes in (0..plan.passes.len())
            .filter(|&index| Some(plan.passes[index].name) == self.finding.blame)
        {
            let mut module = module.clone();
            let ran = plan
                .first(passes + 1)
                .run(&mut module, &Injector(&self.case.setup.faults));
            let manner = ran.map_or(Manner::Unknown, |_| manner(&module, &expected, self.steps));
            if !matches!(manner, Manner::Right | Manner::Unknown) {
                let rest = Plan {
                    passes: plan.passes[passes + 1..].to_vec(),
                    ..plan
                };
                let ran = rest.run(&mut module, &Injector(&self.case.setup.faults));
                let lasts =
                    ran.is_ok() && self::manner(&module, &expected, self.steps) != Manner::Right;
                self.check = Check::Interpreted {
                    passes,
                    manner,
                    lasts,
                };
                break;
            }
        }
        if self.case.setup.cc.is_some() || self.finding.blame == Some(ASSEMBLY) {
            self.check = Check::Built;
        }
        if self.check != Check::Whole
            && self
                .test(&self.case.source.bytes, self.steps + 1)?
                .is_none()
        {
            self.check = Check::Whole;
        }
        Ok(())
    }

    /// Whether the program kills the process that compiles it.
    pub fn is_deadly(&self) -> bool {
        is_death(&self.finding)
    }

    pub fn runs(&self) -> bool {
        self.guard == Guard::Ends
    }

    /// Whether the original still fails with only these faults, which then stand.
    pub fn fails_with(&mut self, faults: &[&'static Fault]) -> Result<bool, Error> {
        let before = std::mem::replace(&mut self.case.setup.faults, faults.to_vec());
        let fails = self
            .test(&self.case.source.bytes, self.steps + 1)?
            .is_some();
        if !fails {
            self.case.setup.faults = before;
        }
        Ok(fails)
    }

    /// If the candidate is defined and fails as the original does, gives the steps that it takes.
    pub fn test(&self, text: &[u8], budget: u64) -> Result<Option<u64>, Error> {
        let mut case = self.case.with_text(text);
        let module = match (self.guard, self.check) {
            (Guard::None, Check::Whole) => return Ok(case.shows(&self.finding)?.map(|_| 0)),
            _ => match case.translate(&self.settings) {
                Ok(translated)
                    if self.guard == Guard::None || habits(&translated).is_subset(&self.habits) =>
                {
                    translated.result
                }
                _ => return Ok(None),
            },
        };
        let budget = if self.guard == Guard::Ends {
            budget
        } else {
            budget.min(case.setup.max_steps)
        };
        let execution = if self.guard == Guard::None {
            None
        } else {
            interpret(&module, budget, true)
        };
        let expected = execution.as_ref().and_then(Behaviour::interpreted);
        let is_undefined = execution
            .as_ref()
            .is_some_and(|it| matches!(it.outcome, Outcome::Undefined(_)));
        if is_undefined || self.guard == Guard::Ends && expected.is_none() {
            return Ok(None);
        }
        let steps = execution.map_or(0, |execution| execution.steps);
        if expected.is_some() {
            case.setup.cpu_time = case.setup.cpu_time.min(time_for(steps));
        }
        let fails = match (self.check, &expected) {
            (
                Check::Interpreted {
                    passes,
                    manner,
                    lasts,
                },
                Some(expected),
            ) => self
                .goes_wrong(module, (passes, lasts), manner, expected, steps)
                .is_ok_and(|is_wrong| is_wrong),
            (Check::Built, Some(expected)) => {
                let module = Some(module).filter(|_| case.setup.cc.is_none());
                case.run_tested(module, self.settings.level, 4 * case.setup.cpu_time)?
                    .is_ok_and(|seen| {
                        !seen.agrees_with(expected)
                            && (seen.ending == Ending::OutOfTime)
                                == (self.finding.kind == Kind::Hang)
                    })
            }
            (Check::Step, _) => self.a_step_fails(module),
            (Check::Crash, _) => case.crash(&module)?.is_some_and(|seen| {
                seen.blame == self.finding.blame && gist(&seen.detail) == gist(&self.finding.detail)
            }),
            _ => case.shows(&self.finding)?.is_some(),
        };
        Ok(fails.then_some(steps))
    }

    fn a_step_fails(&self, module: Module) -> bool {
        let plan = self.settings.plan();
        let injector = Injector(&self.case.setup.faults);
        let pass = self.finding.blame.and_then(|name| Pass::named(name).ok());
        pass.is_some_and(|pass| {
            crate::steps::a_step_fails(
                module,
                &plan,
                pass,
                injector,
                self.finding.kind == Kind::Refuted,
            )
        })
    }

    fn goes_wrong(
        &self,
        mut module: Module,
        (passes, lasts): (usize, bool),
        wanted: Manner,
        expected: &Behaviour,
        steps: u64,
    ) -> Result<bool, Error> {
        let plan = self.settings.plan();
        let injector = Injector(&self.case.setup.faults);
        let part = |passes: &[_]| Plan {
            passes: passes.to_vec(),
            ..plan
        };
        // A plain wrong result is the surest to show on the machine, so new undefined behaviour may turn into one.
        let is_wanted = |module: &Module| match manner(module, expected, steps) {
            Manner::Differs if wanted == Manner::Undefined => {
                self.finding.kind == Kind::WrongResult
            }
            seen => seen == wanted,
        };
        part(&plan.passes[..passes]).run(&mut module, &injector)?;
        let before = module.clone();
        part(&plan.passes[passes..=passes])
            .verified()
            .run(&mut module, &injector)?;
        if !is_wanted(&module) || manner(&before, expected, steps) != Manner::Right {
            return Ok(false);
        }
        if !lasts {
            return Ok(true);
        }
        part(&plan.passes[passes + 1..]).run(&mut module, &injector)?;
        Ok(manner(&module, expected, steps) != Manner::Right)
    }

    /// The real test, with gcc and qemu. Where the failure needs no run, gcc must still find nothing amiss.
    pub fn confirm(&self, text: &[u8]) -> Result<Option<Finding>, Error> {
        let mut case = self.case.with_text(text);
        if self.runs() {
            case = case.hastened()?;
            let is_compared = matches!(
                self.finding.kind,
                Kind::WrongResult | Kind::Hang | Kind::BuildFailed
            );
            if !is_compared && matches!(case.compare()?, Judgement::Skipped(..)) {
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

/// Nothing if the interpreter panics.
pub fn interpret(module: &Module, max_steps: u64, track_uninitialised: bool) -> Option<Execution> {
    let options = Options {
        max_steps,
        track_uninitialised,
        ..Options::default()
    };
    guarded(INTERPRETER, "a candidate", || {
        vouch_interp::run(&[module], &options)
    })
    .ok()
}

/// How the IR behaves, of a program whose first IR took `steps` to do as `expected`.
fn manner(module: &Module, expected: &Behaviour, steps: u64) -> Manner {
    let Some(execution) = interpret(
        module,
        steps.saturating_mul(20).saturating_add(100_000),
        false,
    ) else {
        return Manner::Unknown;
    };
    match (Behaviour::interpreted(&execution), execution.outcome) {
        (Some(seen), _) if seen.agrees_with(expected) => Manner::Right,
        (Some(_), _) => Manner::Differs,
        (None, Outcome::Undefined(_)) => Manner::Undefined,
        (None, Outcome::OutOfSteps | Outcome::Limit(_)) => Manner::Endless,
        (None, _) => Manner::Unknown,
    }
}

fn habits(
    Translated {
        result: module,
        warnings,
        ..
    }: &Translated<Module>,
) -> Habits {
    let mut habits: Habits = warnings
        .iter()
        .map(|warning| (gist(&warning.message), Vec::new()))
        .collect();
    for function in &module.functions {
        for call in function
            .insts()
            .filter(|inst| matches!(inst.op, Op::Call(_)))
        {
            if let [Operand::Global(callee, _), arguments @ ..] = function.args(call)
                && let callee = &module.globals.symbols[*callee]
                && callee.definition == Definition::ExternalFunction
            {
                habits.insert((
                    callee.name.clone(),
                    arguments
                        .iter()
                        .map(|&argument| function.type_of(argument))
                        .collect(),
                ));
            }
        }
    }
    habits
}
