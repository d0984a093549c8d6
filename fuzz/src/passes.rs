//! Generated programs through the passes and the validator. They are valid and defined, so any error is a finding.

use crate::Finding;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use vouch_driver::{Level, Plan, Settings, Source, assembly};
use vouch_interp::{Options, Outcome};
use vouch_ir::Module;
use vouch_judge::{Audit, Injector, Prover};

/// Far more than a generated program takes at any stage.
const MAX_STEPS: u64 = 50_000_000;
const CORRUPTIONS: u64 = 8;
/// The most instructions in a function to corrupt, and Z3's budget for a query, as `vouch corrupt` has them.
const CORRUPTED_SIZE: usize = 200;
const CORRUPTED_BUDGET: u32 = 100_000;

fn translate(source: &Source) -> Result<Module, Finding> {
    Ok(source.translate_verified(&Settings::default())?.result)
}

fn output(module: &Module, stage: &str, track_uninitialised: bool) -> Result<Vec<u8>, Finding> {
    let options = Options {
        max_steps: MAX_STEPS,
        track_uninitialised,
        ..Options::default()
    };
    let execution = vouch_interp::run(&[module], &options);
    match execution.outcome {
        Outcome::Exited(0) => Ok(execution.stdout),
        outcome => Err(Finding(format!("{stage}: {outcome}"))),
    }
}

/// The program must be defined and end, and its machine code must print the same and keep the calling convention.
pub fn interpret(source: &Source, injector: Injector) -> Result<(), Finding> {
    let original = translate(source)?;
    let expected = output(&original, "before the passes", true)?;
    for level in [Level::O2, Level::O0] {
        let mut module = original.clone();
        let stage = format!("after the passes of {level}");
        Plan::new(level).verified().run(&mut module, &injector)?;
        assembly(
            &module,
            vouch_driver::AssemblyOptions {
                line_tables: true,
                ..Default::default()
            },
        )?;
        if output(&module, &stage, false)? != expected {
            return Err(Finding(format!(
                "{stage}: the program prints something else"
            )));
        }
    }
    Ok(())
}

/// Every pass must be proved: an unknown is a bug in the pass or a gap in the validator.
pub fn prove(source: &Source, injector: Injector) -> Result<(), Finding> {
    let report = Prover::new(&[], injector)?.prove(
        &mut translate(source)?,
        &Plan::new(Level::O2),
        &source.name(),
    )?;
    let Some((function, result)) = report.failures().next() else {
        return Ok(());
    };
    let verdict = result.verdict.word();
    let detail = result.verdict.detail().unwrap_or_default();
    Err(Finding(format!(
        "{verdict}: {} on {}\n{detail}",
        result.pass, function.name
    )))
}

/// No damage to a pass's output may be proved if the interpreter can see it. All of the input chooses the damage.
pub fn corrupt(source: &Source, input: &[u8]) -> Result<(), Finding> {
    let module = translate(source)?;
    let smallest = module
        .functions
        .iter()
        .map(|function| function.inst_count())
        .min()
        .unwrap_or(0);
    let audit = Audit::new(
        vec![module],
        &Plan::new(Level::O2),
        &[],
        CORRUPTED_SIZE.max(smallest),
    )?;
    let seed = BuildHasherDefault::<DefaultHasher>::new().hash_one(input) >> 32;
    match audit
        .with_budget(CORRUPTED_BUDGET)
        .corrupt(seed..seed + CORRUPTIONS, || ())
        .lapses
        .first()
    {
        Some(lapse) => Err(Finding(format!("{}\n{}", lapse.title, lapse.detail))),
        None => Ok(()),
    }
}
