//! Generated programs through the passes and the validator. They are valid and defined, so any
//! error is a finding.

use crate::Failure;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use vouch_driver::{Level, Pipeline, Settings, Source, Unobserved};
use vouch_faults::{Fault, MutationOptions, MutationTest, injector};
use vouch_interp::{Options, Outcome};
use vouch_ir::Module;
use vouch_prove::Prover;

/// Far more than a generated program takes at any stage.
const MAX_STEPS: u64 = 50_000_000;
const CORRUPTIONS: u64 = 8;

fn pipeline(level: Level, faults: &[&'static Fault]) -> Pipeline {
    Pipeline {
        editor: injector(faults),
        ..Pipeline::new(level)
    }
}

fn translate(source: &Source) -> Result<Module, Failure> {
    Ok(source.translate_verified(&Settings::default())?.result)
}

/// What the program prints, up to any inline assembly or call of libatomic.
fn output(module: &Module, stage: &str, track_uninitialised: bool) -> Result<Vec<u8>, Failure> {
    let options = Options {
        max_steps: MAX_STEPS,
        track_uninitialised,
        ..Options::default()
    };
    let execution = vouch_interp::run(&[module], &options);
    match execution.outcome {
        Outcome::Exited(0) | Outcome::NotModelled { .. } => Ok(execution.stdout),
        outcome => Err(Failure(format!("{stage}: {outcome}"))),
    }
}

/// The program must be defined and end, and its machine code must print the same and keep the
/// calling convention.
pub fn interpret(source: &Source, faults: &[&'static Fault]) -> Result<(), Failure> {
    let original = translate(source)?;
    let expected = output(&original, "before the passes", true)?;
    for level in [Level::O2, Level::O0] {
        let mut module = original.clone();
        let stage = format!("after the passes of {level}");
        let mut pipeline = pipeline(level, faults).verified();
        pipeline.encoder.options.line_tables = true;
        pipeline.run(&mut module, &Unobserved)?;
        pipeline.encoder.assembly(&module)?;
        pipeline.encode(&module, "program")?;
        if output(&module, &stage, false)? != expected {
            return Err(Failure(format!(
                "{stage}: the program prints something else"
            )));
        }
    }
    Ok(())
}

/// Every pass must be proved: an unknown is a bug in the pass or a gap in the validator.
pub fn prove(source: &Source, faults: &[&'static Fault]) -> Result<(), Failure> {
    let mut module = translate(source)?;
    let report = Prover::new()?.prove(&mut module, &pipeline(Level::O2, faults), &source.name())?;
    let Some((function, result)) = report.failures().next() else {
        return Ok(());
    };
    let verdict = result.verdict.word();
    let detail = result.verdict.detail().unwrap_or_default();
    Err(Failure(format!(
        "{verdict}: {} on {}\n{detail}",
        result.pass, function.name
    )))
}

/// No damage to a pass's output may be proved if the interpreter can see it. All of the input
/// chooses the damage.
pub fn corrupt(source: &Source, input: &[u8]) -> Result<(), Failure> {
    let module = translate(source)?;
    let smallest = module
        .functions
        .iter()
        .map(|function| function.inst_count())
        .min()
        .unwrap_or(0);
    let mut options = MutationOptions::default();
    options.max_size = options.max_size.max(smallest);
    let test = MutationTest::new(vec![module], &Pipeline::new(Level::O2), options)?;
    let seed = BuildHasherDefault::<DefaultHasher>::new().hash_one(input) >> 32;
    let report = test.corrupt(seed..seed + CORRUPTIONS, || ());
    match report.bugs.first() {
        Some(bug) => Err(Failure(format!("{}\n{}", bug.title, bug.detail))),
        None => Ok(()),
    }
}
