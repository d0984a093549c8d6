//! Mutation testing of the validator (after DeMillo, Lipton and Sayward, "Hints on Test Data
//! Selection", 1978).
//!
//! A *mutant* is a pass's real output with some damage done to it. The validator is asked to prove
//! that the mutant refines the pass's input, and the interpreter is asked to tell the two apart:
//!
//! | | Told apart | Not told apart |
//! |---|---|---|
//! | **Proved** | A false proof: a bug in the validator | The damage was harmless |
//! | **Not proved** | The mutant was caught | Nothing is learnt |
//!
//! So the effort goes into the mutants that are proved: a long sample of inputs, the solver's
//! models, and a run of the whole program. The others get only a quick sample, which shows how much
//! of the damage is real.

mod object;
mod program;
mod report;

pub use report::{MutationReport, Tally, ValidatorBug};

use crate::Fault;
use crate::corrupt::{self, corrupt};
use object::Encoded;
use program::WholeProgram;
use rayon::prelude::*;
use report::Trial;
use std::collections::BTreeMap;
use std::ops::Range;
use vouch_driver::{Decision, Error, Observer, Pass, PassRun, Pipeline, catch_panic};
use vouch_ir::{Function, Module, Witness, text, verify};
use vouch_prove::{Pair, Prover, SourceNames, Validator, old_version};

/// Which runs of the passes are mutated, and how hard each proof is tried.
#[derive(Clone, Copy, Debug)]
pub struct MutationOptions<'a> {
    /// The passes whose output is mutated. If there are none, every pass's is.
    pub only: &'a [&'a Pass],
    /// Functions that start with more instructions than this are left out.
    pub max_size: usize,
    /// Z3's resource limit for one query. Wrong code uses up most of it, and a smaller one only
    /// loses proofs.
    pub budget: u32,
}

impl Default for MutationOptions<'_> {
    fn default() -> Self {
        MutationOptions {
            only: &[],
            max_size: 200,
            budget: 100_000,
        }
    }
}

/// One real run of a pass on a function, from which mutants are made.
struct RecordedRun {
    /// The index of its program.
    program: usize,
    pass: &'static str,
    /// What the output must refine.
    before: Function,
    after: Function,
    witness: Witness,
}

/// The observer that records every run in one program.
struct Recorder {
    program: usize,
}

impl Observer for Recorder {
    type Notes = Vec<RecordedRun>;

    fn watches(&self, _: &Pass) -> bool {
        true
    }

    fn observe(&self, run: PassRun, runs: &mut Vec<RecordedRun>) -> Result<Decision, Error> {
        runs.push(RecordedRun {
            program: self.program,
            pass: run.pass.name,
            before: old_version(&run).0.into_owned(),
            after: run.after.clone(),
            witness: run.witness.clone(),
        });
        Ok(Decision::Continue)
    }
}

/// A damaged output and witness.
struct Mutant<'a> {
    /// How to make it again: its seed or its fault.
    title: &'a str,
    kinds: Vec<&'static str>,
    function: &'a Function,
    witness: &'a Witness,
}

/// The runs of the passes on some programs, ready to be mutated.
pub struct MutationTest {
    prover: Prover<'static>,
    programs: Vec<WholeProgram>,
    runs_by_pass: BTreeMap<&'static str, Vec<RecordedRun>>,
    /// The runs of `encode`.
    objects: Vec<Encoded>,
}

impl MutationTest {
    /// Compiles the modules, and records the runs that the options choose. It is a usage error if
    /// there are none.
    pub fn new(
        modules: Vec<Module>,
        pipeline: &Pipeline,
        options: MutationOptions,
    ) -> Result<MutationTest, vouch_prove::Error> {
        let MutationOptions {
            only,
            max_size,
            budget,
        } = options;
        let validator = Validator::new()?.with_budget(budget);
        let mut runs_by_pass: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (program, module) in modules.iter().enumerate() {
            let mut small = without_large_functions(module, max_size);
            for run in pipeline
                .run(&mut small, &Recorder { program })?
                .into_iter()
                .flatten()
            {
                let is_small = run.before.inst_count() <= 2 * max_size;
                if is_small && (only.is_empty() || only.iter().any(|pass| pass.name == run.pass)) {
                    runs_by_pass.entry(run.pass).or_default().push(run);
                }
            }
        }
        let objects = encode_all(&modules, pipeline, only)?;
        if runs_by_pass.is_empty() && objects.is_empty() {
            let message = format!(
                "no pass to corrupt runs on a function of at most {max_size} instructions, or on a whole program with no assembly text"
            );
            return Err(Error::Usage(message).into());
        }
        let programs = modules.into_iter().map(WholeProgram::new).collect();
        Ok(MutationTest {
            prover: Prover {
                validator,
                ..Prover::new()?
            },
            programs,
            runs_by_pass,
            objects,
        })
    }

    /// Tries one mutant with random damage for each seed, spread evenly over the passes. `tick` is
    /// called after each.
    pub fn corrupt(&self, seeds: Range<u64>, tick: impl Fn() + Sync) -> MutationReport {
        let passes: Vec<_> = self.runs_by_pass.values().collect();
        let pass_count = passes.len() + usize::from(!self.objects.is_empty());
        let try_seed = |seed: u64| {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let Some(runs) = passes.get(seed as usize % pass_count) else {
                let program = rng.choice(&self.objects)?;
                let mut mutant = program.object.clone();
                let kind = corrupt::object::corrupt(&mut mutant, &program.map, rng.u64(..));
                let title = format!("seed {seed} ({kind})");
                return Some(program.try_mutant(&self.prover, mutant, &title, kind));
            };
            // In a trivial function there is little to get wrong. So of a few runs, take one that
            // changed the function, and then the one with more blocks.
            let interest = |run: &&RecordedRun| {
                (
                    !run.before.same_code(&run.after),
                    run.after.layout.len().min(4),
                )
            };
            let run = (0..3)
                .map(|_| &runs[rng.usize(..runs.len())])
                .max_by_key(interest)?;
            let globals = &self.programs[run.program].module.globals;
            let damage = corrupt(globals, &run.before, &run.after, &run.witness, rng.u64(..));
            let mutant = Mutant {
                title: &format!("seed {seed} ({})", damage.kinds.join(", ")),
                kinds: damage.kinds,
                function: &damage.function,
                witness: &damage.witness,
            };
            Some(self.try_mutant(run, mutant))
        };
        let trials = seeds.into_par_iter().filter_map(try_seed);
        MutationReport::of(trials.inspect(|_| tick()).collect())
    }

    /// Tries one mutant for each fault and each run that it changes. `tick` is called after each.
    pub fn plant(&self, faults: &[&'static Fault], tick: impl Fn() + Sync) -> MutationReport {
        let mut candidates = Vec::new();
        for &fault in faults {
            let runs = self.runs_by_pass.get(fault.pass).into_iter().flatten();
            candidates.extend(runs.map(|run| (fault, run)));
        }
        let try_fault = |(fault, run): (&Fault, &RecordedRun)| {
            let mut faulty = run.after.clone();
            fault.plant(
                &self.programs[run.program].module.globals,
                &run.before,
                &mut faulty,
            );
            let mutant = Mutant {
                title: fault.name,
                kinds: vec![fault.name],
                function: &faulty,
                witness: &run.witness,
            };
            (!faulty.same_code(&run.after)).then(|| self.try_mutant(run, mutant))
        };
        let try_in_object = |fault: &Fault, program: &Encoded| {
            let mut faulty = program.object.clone();
            fault.plant_in_object(&mut faulty);
            let strikes = faulty != program.object;
            strikes.then(|| program.try_mutant(&self.prover, faulty, fault.name, fault.name))
        };
        let in_objects = self.objects.par_iter().flat_map_iter(|program| {
            let faults = faults
                .iter()
                .filter(|fault| fault.pass == Pass::ENCODE.name);
            faults.filter_map(move |fault| try_in_object(fault, program))
        });
        let trials = candidates
            .into_par_iter()
            .filter_map(try_fault)
            .chain(in_objects);
        MutationReport::of(trials.inspect(|_| tick()).collect())
    }

    fn try_mutant(&self, run: &RecordedRun, mutant: Mutant) -> Trial {
        let program = &self.programs[run.program];
        let module = &program.module;
        let source_names = SourceNames::new(&module.files, &module.declared, &run.before);
        let pair = Pair::of_pass(
            &module.globals,
            &run.before,
            mutant.function,
            mutant.witness,
            &source_names,
        );
        let mut tally = Tally {
            trials: 1,
            ..Tally::default()
        };
        let examine = || self.find_false_proof(program, &pair, &mut tally);
        let complaint = catch_panic("the mutation test", pair.name(), examine)
            .flatten()
            .unwrap_or_else(|panic| Some(panic.to_string()));
        let bug = complaint.map(|mut detail| {
            if *mutant.witness != Witness::default() {
                detail += &format!("\n{:?}", mutant.witness);
            }
            ValidatorBug {
                title: format!("{}: {} on {}", mutant.title, run.pass, pair.name()),
                detail,
                files: vec![
                    (
                        "before.vir",
                        text::print_module(&program.with(pair.old)).into(),
                    ),
                    (
                        "after.vir",
                        text::print_module(&program.with(pair.new)).into(),
                    ),
                ],
            }
        });
        Trial {
            pass: run.pass,
            kinds: mutant.kinds,
            tally,
            bug,
        }
    }

    /// Describes the false proof, if there is one. The tally is filled in on the way, so that it
    /// outlasts a panic.
    fn find_false_proof(
        &self,
        program: &WholeProgram,
        pair: &Pair,
        tally: &mut Tally,
    ) -> Result<Option<String>, Error> {
        let is_ill_formed = verify::function(pair.new, pair.globals).is_err();
        tally.ill_formed = is_ill_formed.into();
        // As in a real proof, code that seems unchanged never reaches the validator.
        if !pair.old.same_code(pair.new) && !self.prover.validator.proves(pair)? {
            tally.told_apart = (!is_ill_formed && pair.differs_on_a_quick_sample()).into();
            return Ok(None);
        }
        tally.proved = 1;
        let difference = if is_ill_formed {
            Some("it is ill-formed".into())
        } else {
            pair.find_difference(&self.prover.validator)
                .or_else(|| program.difference(pair.old, pair.new))
        };
        tally.told_apart = difference.is_some().into();
        tally.proved_and_told_apart = tally.told_apart;
        Ok(difference.map(|difference| format!("it is proved, but:\n{difference}")))
    }
}

/// The runs of `encode`, if that is among the passes. Its mutants need the linker and qemu, so without
/// those it is left out, unless it was asked for.
fn encode_all(
    modules: &[Module],
    pipeline: &Pipeline,
    only: &[&Pass],
) -> Result<Vec<Encoded>, Error> {
    match vouch_diff::Toolchain::default().check() {
        Err(missing) if only.contains(&Pass::ENCODE) => return Err(missing),
        Ok(()) if only.is_empty() || only.contains(&Pass::ENCODE) => {}
        _ => return Ok(Vec::new()),
    }
    let encoded = modules.iter().map(|module| Encoded::new(module, pipeline));
    encoded.filter_map(Result::transpose).collect()
}

/// Every symbol is marked as used, or the passes would remove the functions that only large ones
/// call.
fn without_large_functions(module: &Module, max_size: usize) -> Module {
    let large = module
        .functions
        .iter()
        .filter(|function| function.inst_count() > max_size);
    let mut small = module.clone();
    small.remove(&large.map(|function| function.symbol).collect::<Vec<_>>());
    for global in small.globals.symbols.values_mut() {
        global.used = true;
    }
    small
}
