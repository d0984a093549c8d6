//! Runs a test's passes, and has the interpreter compare the code before and after.
//!
//! Each step of each function is replayed on seeded inputs. A module with a `main` is also run as a whole program, which
//! unlike a replay enters calls. Neither check may pass for want of anything to compare.

use libtest_mimic::Failed;
use vouch_driver::{Decision, Error, Observer, Pass, PassRun, Pipeline};
use vouch_interp::replay::{self, End, Generator, Input, Trace, Version};
use vouch_interp::{Options, Outcome};
use vouch_ir::{Function, Module, Op, Witness};

const INPUTS: u64 = 100;
const STEPS_PER_INPUT: u64 = 5000;

/// What one run of a pass on a function left behind.
pub struct StepNote {
    pub pass: &'static str,
    pub witness: Witness,
    replay: Result<(), String>,
}

/// Gives the steps of each function that the module began with.
pub fn run_passes(pipeline: &Pipeline, module: &mut Module) -> Result<Vec<Vec<StepNote>>, Failed> {
    let before = module.clone();
    let steps = pipeline.run(module, &Replayer)?;
    for step in steps.iter().flatten() {
        step.replay.clone()?;
    }
    if before
        .functions
        .iter()
        .any(|it| before.name_of(it) == "main")
    {
        compare_programs(&before, module)?;
    } else if steps.iter().any(Vec::is_empty) {
        return Err("a function was not replayed, so the test needs a `main`".into());
    }
    Ok(steps)
}

fn compare_programs(before: &Module, after: &Module) -> Result<(), Failed> {
    let options = Options {
        max_steps: 10_000_000,
        ..Options::default()
    };
    let old = vouch_interp::run(&[before], &options);
    let new = vouch_interp::run(&[after], &options);
    if !matches!(old.outcome, Outcome::Exited(_)) {
        return Err(format!(
            "before the passes, the program does not exit: {}",
            old.outcome
        )
        .into());
    }
    if old.outcome != new.outcome || old.stdout != new.stdout {
        return Err(
            format!("the program behaves differently:\nbefore: {old:?}\nafter: {new:?}").into(),
        );
    }
    Ok(())
}

struct Replayer;

impl Observer for Replayer {
    type Notes = Vec<StepNote>;

    fn watches(&self, _: &Pass) -> bool {
        true
    }

    fn observe(&self, step: PassRun, notes: &mut Vec<StepNote>) -> Result<Decision, Error> {
        let name = &step.globals.symbols[step.before.symbol].name;
        let located = |problem| format!("{} on @{name}: {problem}", step.pass.name);
        notes.push(StepNote {
            pass: step.pass.name,
            witness: step.witness.clone(),
            replay: replay_step(&step).map_err(located),
        });
        Ok(Decision::Continue)
    }
}

fn replay_step(step: &PassRun) -> Result<(), String> {
    // The interpreter takes only well-formed code, and the pipeline verifies after its observer has looked.
    vouch_ir::verify::function(step.after, step.globals).map_err(|error| error.to_string())?;
    let (old, _) = vouch_prove::old_version(step);
    let version = |function| Version {
        globals: step.globals,
        function,
    };
    let generator = Generator::new(step.globals, &old).with_constants_of(step.after);
    let mut has_run = false;
    for seed in 0..INPUTS {
        let input = Input {
            max_steps: STEPS_PER_INPUT,
            ..generator.input(seed)
        };
        let comparison = replay::check(version(&old), version(step.after), &input);
        if let Some(difference) = comparison.difference {
            return Err(format!(
                "the versions differ on the arguments {:?}: {difference:?}",
                input.args
            ));
        }
        has_run |= is_whole_run(&old, &comparison.old);
    }
    // `main` is run as a program too, with the steps that it needs.
    if has_run || step.globals.symbols[old.symbol].name == "main" {
        Ok(())
    } else {
        Err("no input takes the function to its end, so the replay compared nothing".into())
    }
}

/// Whether the run went as far as the function can: to a return, or if it has none, to an event or round a loop.
fn is_whole_run(function: &Function, trace: &Trace) -> bool {
    if function.insts().any(|inst| inst.op == Op::Return) {
        matches!(trace.end, End::Returned(_))
    } else {
        trace.end == End::OutOfSteps || !trace.events.is_empty()
    }
}
