//! Checks the checker: damages what the passes make, and holds each proof of the result against the interpreter.
//!
//! What is not proved gets a quick replay, which only shows how much of the damage is real. What is proved gets a long
//! one, the solver's candidates, and a run of the whole program. A difference there is a false proof.

use crate::refute::Effort;
use crate::{Error, Origin, Pair, Validator, old_version};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use vouch_driver::{Decision, Observer, Pass, Plan, Step, guarded};
use vouch_faults::Fault;
use vouch_interp::replay::{End, Input};
use vouch_ir::{Function, Loc, Module, Witness, text, verify};
use vouch_smt::{Cause, Failure, Outcome};

const SEARCH: Effort = Effort {
    inputs: 200,
    steps: 4000,
    work: 50_000,
};
/// A run that takes this many times its partner's budget counts as one that never ends.
const PATIENCE: u64 = 50;
const PROGRAM_STEPS: u64 = 200_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Tally {
    pub trials: usize,
    pub ill_formed: usize,
    pub proved: usize,
    pub told_apart: usize,
    pub proved_and_told_apart: usize,
}

/// A false proof, or a panic.
#[derive(Clone, Debug)]
pub struct Lapse {
    /// The seed or the fault, the pass and the function.
    pub title: String,
    pub detail: String,
    /// The program's IR text, with the function before the pass and as it was damaged.
    pub versions: [String; 2],
}

impl Lapse {
    /// Writes it to a new folder in `out`, and gives that.
    pub fn save(&self, out: &Path) -> Result<PathBuf, Error> {
        let write = || {
            std::fs::create_dir_all(out)?;
            let folder = tempfile::TempDir::with_prefix_in("lapse-", out)?.keep();
            std::fs::write(folder.join("before.vir"), &self.versions[0])?;
            std::fs::write(folder.join("after.vir"), &self.versions[1])?;
            std::fs::write(
                folder.join("report.txt"),
                format!("{}\n{}\n", self.title, self.detail),
            )
            .map(|()| folder)
        };
        write().map_err(|cause| Error::io(out, cause))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub total: Tally,
    pub by_pass: BTreeMap<&'static str, Tally>,
    pub by_kind: BTreeMap<&'static str, Tally>,
    pub lapses: Vec<Lapse>,
}

struct Trial {
    pass: &'static str,
    kinds: Vec<&'static str>,
    tally: Tally,
    lapse: Option<Lapse>,
}

impl FromIterator<Trial> for Findings {
    fn from_iter<I: IntoIterator<Item = Trial>>(trials: I) -> Findings {
        let mut findings = Findings::default();
        for Trial {
            pass,
            kinds,
            tally,
            lapse,
        } in trials
        {
            let add = |sum: &mut Tally| {
                sum.trials += tally.trials;
                sum.ill_formed += tally.ill_formed;
                sum.proved += tally.proved;
                sum.told_apart += tally.told_apart;
                sum.proved_and_told_apart += tally.proved_and_told_apart;
            };
            add(&mut findings.total);
            add(findings.by_pass.entry(pass).or_default());
            kinds
                .into_iter()
                .for_each(|kind| add(findings.by_kind.entry(kind).or_default()));
            findings.lapses.extend(lapse);
        }
        findings
    }
}

/// One run of a pass on a function.
struct Specimen {
    pass: &'static str,
    before: Function,
    after: Function,
    witness: Witness,
}

struct Collector;

impl Observer for Collector {
    type Notes = Vec<Specimen>;

    fn watches(&self, _: &Pass) -> bool {
        true
    }

    fn observe(&self, step: Step, specimens: &mut Vec<Specimen>) -> Result<Decision, Error> {
        let before = old_version(&step).0.into_owned();
        let after = step.after.clone();
        let witness = step.witness.clone();
        specimens.push(Specimen {
            pass: step.pass.name,
            before,
            after,
            witness,
        });
        Ok(Decision::Continue)
    }
}

struct Program {
    module: Module,
    /// What it prints and how it ends, if it is whole, defined and quick.
    behaviour: OnceLock<Option<vouch_interp::Execution>>,
}

impl Program {
    fn with(&self, function: &Function) -> Module {
        let mut module = self.module.clone();
        module
            .functions
            .iter_mut()
            .filter(|it| it.symbol == function.symbol)
            .for_each(|it| *it = function.clone());
        module
    }

    /// How the whole program's behaviour changes, if `new` changes it and `old` does not.
    fn difference(&self, old: &Function, new: &Function) -> Option<String> {
        let run = |module: &Module, max_steps, track_uninitialised| {
            vouch_interp::run(
                &[module],
                &vouch_interp::Options {
                    max_steps,
                    track_uninitialised,
                    ..Default::default()
                },
            )
        };
        let exits = |execution: &vouch_interp::Execution| {
            matches!(execution.outcome, vouch_interp::Outcome::Exited(_))
        };
        let expected = self
            .behaviour
            .get_or_init(|| Some(run(&self.module, PROGRAM_STEPS, true)).filter(exits))
            .as_ref()?;
        let differing = |function| {
            let seen = run(&self.with(function), PATIENCE * PROGRAM_STEPS, false);
            Some(seen).filter(|seen| {
                (&seen.outcome, &seen.stdout) != (&expected.outcome, &expected.stdout)
            })
        };
        let seen = differing(new).filter(|_| differing(old).is_none())?;
        Some(format!(
            "the whole program behaves otherwise; it ends: {}",
            seen.outcome
        ))
    }
}

pub struct Audit {
    validator: Validator,
    programs: Vec<Program>,
    /// By pass, each with the index of its program.
    specimens: BTreeMap<&'static str, Vec<(usize, Specimen)>>,
}

impl Audit {
    /// Takes the runs of the passes in `only`, or of all, on the functions that start with at most `max_size` instructions.
    pub fn new(
        modules: Vec<Module>,
        plan: &Plan,
        only: &[&Pass],
        max_size: usize,
    ) -> Result<Audit, Error> {
        let mut audit = Audit {
            validator: Validator::new()?,
            programs: Vec::new(),
            specimens: BTreeMap::new(),
        };
        for (index, module) in modules.into_iter().enumerate() {
            let mut small = module.clone();
            let large = module
                .functions
                .iter()
                .filter(|function| function.inst_count() > max_size);
            small.remove(&large.map(|function| function.symbol).collect::<Vec<_>>());
            small
                .globals
                .symbols
                .values_mut()
                .for_each(|global| global.used = true);
            for specimen in plan.run(&mut small, &Collector)?.into_iter().flatten() {
                let is_small = specimen.before.inst_count() <= 2 * max_size;
                if is_small
                    && (only.is_empty() || only.iter().any(|pass| pass.name == specimen.pass))
                {
                    audit
                        .specimens
                        .entry(specimen.pass)
                        .or_default()
                        .push((index, specimen));
                }
            }
            audit.programs.push(Program {
                module,
                behaviour: OnceLock::new(),
            });
        }
        if audit.specimens.is_empty() {
            return Err(Error::Usage(format!(
                "no pass to corrupt runs on a function of at most {max_size} instructions"
            )));
        }
        Ok(audit)
    }

    /// Sets Z3's resource limit for one query. Wrong code uses up most of it, and a smaller one only loses proofs.
    pub fn with_budget(mut self, budget: u32) -> Audit {
        self.validator.0.budget = budget;
        self
    }

    /// One corruption for each seed, spread evenly over the passes. `tick` is called after each.
    pub fn corrupt(&self, seeds: Range<u64>, tick: impl Fn() + Sync) -> Findings {
        let passes: Vec<_> = self.specimens.values().collect();
        let trial = |seed: u64| {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let specimens = passes[seed as usize % passes.len()];
            // Of a few, one that the pass changed, and then the larger: in a trivial function there is little to get wrong.
            let interest = |(_, it): &&(usize, Specimen)| {
                (
                    !it.before.same_code(&it.after),
                    it.after.layout.len().min(4),
                )
            };
            let (program, specimen) = (0..3)
                .map(|_| &specimens[rng.usize(..specimens.len())])
                .max_by_key(interest)?;
            let program = &self.programs[*program];
            let Specimen {
                before,
                after,
                witness,
                ..
            } = specimen;
            let damage =
                vouch_faults::corrupt(&program.module.globals, before, after, witness, rng.u64(..));
            let title = format!("seed {seed} ({})", damage.kinds.join(", "));
            let trial = self.hold(program, specimen, &damage.function, &damage.witness, &title);
            tick();
            Some(Trial {
                kinds: damage.kinds,
                ..trial
            })
        };
        seeds
            .into_par_iter()
            .filter_map(trial)
            .collect::<Vec<Trial>>()
            .into_iter()
            .collect()
    }

    /// Each fault, wherever it strikes.
    pub fn plant(&self, faults: &[&'static Fault], tick: impl Fn() + Sync) -> Findings {
        let chances = faults.iter().flat_map(|&fault| {
            self.specimens
                .get(fault.pass)
                .into_iter()
                .flatten()
                .map(move |it| (fault, it))
        });
        let trial = |(fault, (program, specimen)): (&'static Fault, &(usize, Specimen))| {
            let program = &self.programs[*program];
            let mut faulty = specimen.after.clone();
            fault.plant(&program.module.globals, &specimen.before, &mut faulty);
            (!faulty.same_code(&specimen.after)).then(|| {
                let trial = self.hold(program, specimen, &faulty, &specimen.witness, fault.name);
                tick();
                Trial {
                    kinds: vec![fault.name],
                    ..trial
                }
            })
        };
        chances
            .collect::<Vec<_>>()
            .into_par_iter()
            .filter_map(trial)
            .collect::<Vec<Trial>>()
            .into_iter()
            .collect()
    }

    fn hold(
        &self,
        program: &Program,
        specimen: &Specimen,
        new: &Function,
        witness: &Witness,
        title: &str,
    ) -> Trial {
        let Module {
            globals,
            files,
            declared,
            ..
        } = &program.module;
        let old = &specimen.before;
        let origin = Origin::new(files, declared, old);
        let pair = Pair::of_pass(globals, old, new, witness, &origin);
        let mut tally = Tally {
            trials: 1,
            ..Tally::default()
        };
        let mut examine = || {
            let is_ill_formed = verify::function(new, globals).is_err();
            tally.ill_formed = is_ill_formed.into();
            // As in a real proof, code that seems unchanged never reaches the validator.
            let is_proved =
                old.same_code(new) || self.validator.prove(&pair, &|| false)? == Outcome::Proved;
            tally.proved = is_proved.into();
            let difference = match (is_proved, is_ill_formed) {
                (_, true) => is_proved.then(|| "it is ill-formed".into()),
                (true, false) => self.search(&pair).or_else(|| program.difference(old, new)),
                (false, false) => pair.sample(Effort::QUICK).map(|_| String::new()),
            };
            tally.told_apart = difference.is_some().into();
            tally.proved_and_told_apart = tally.proved & tally.told_apart;
            Ok(difference
                .filter(|_| is_proved)
                .map(|difference| format!("it is proved, but:\n{difference}")))
        };
        let detail = guarded("the audit", pair.name(), &mut examine)
            .flatten()
            .unwrap_or_else(|panic| Some(panic.to_string()));
        let lapse = detail.map(|detail| Lapse {
            title: format!("{title}: {} on {}", specimen.pass, pair.name()),
            detail: if *witness == Witness::default() {
                detail
            } else {
                format!("{detail}\n{witness:?}")
            },
            versions: [old, new].map(|function| text::print_module(&program.with(function))),
        });
        Trial {
            pass: specimen.pass,
            kinds: Vec::new(),
            tally,
            lapse,
        }
    }

    fn search(&self, pair: &Pair) -> Option<String> {
        let stalls = |end: &End| *end == End::OutOfSteps;
        let returns = |end: &End| matches!(end, End::Returned(_));
        for (input, seen) in pair.runs(SEARCH) {
            if seen.difference.is_some() {
                return pair
                    .counterexample(input, Loc::default())
                    .map(|it| it.story);
            }
            // A proof covers termination too, though a run that is cut short refutes nothing.
            let is_lopsided =
                |ends: [&End; 2]| ends.into_iter().any(stalls) && ends.into_iter().any(returns);
            if is_lopsided([&seen.old.end, &seen.new.end]) {
                let longer = pair.replay(&Input {
                    max_steps: PATIENCE * SEARCH.steps,
                    ..input
                });
                if is_lopsided([&longer.old.end, &longer.new.end]) {
                    return Some(format!(
                        "only one version ends on the arguments {:x?}",
                        longer.old_input.args
                    ));
                }
            }
        }
        let anywhere = Failure {
            cause: Cause::Mismatch,
            step: String::new(),
            loc: Loc::default(),
            blocks: None,
        };
        pair.counterexample(pair.solve(&anywhere, &self.validator.0)?, Loc::default())
            .map(|it| it.story)
    }
}
