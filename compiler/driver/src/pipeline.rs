//! The one loop over the passes. Proofs, faults, verification and blame all hang on it.

use crate::{Error, Level, PIPELINE, Pass, Run, Work, guarded, map_largest_first, timed};
use std::sync::Arc;
use vouch_ir::{Bodies, Context, Definition, Function, Globals, Module, Symbol, Witness};
use vouch_riscv::emit;

/// One run of a pass on a function.
pub struct Step<'a> {
    pub pass: &'static Pass,
    /// Which of the plan's runs it is.
    pub position: usize,
    pub globals: &'a Globals,
    /// Empty unless the pass reads other functions.
    pub bodies: &'a Bodies,
    pub before: &'a Arc<Function>,
    pub after: &'a mut Function,
    pub witness: &'a mut Witness,
}

/// One run of a pass that removes definitions, before they go.
pub struct Removal<'a> {
    pub pass: &'static Pass,
    pub position: usize,
    pub module: &'a Module,
    pub removed: &'a mut Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Continue,
    /// Continue, knowing that the code is the same, so that the snapshot can serve the next pass too.
    Unchanged,
    /// Go on from the function as it was. Only for an optional pass.
    KeepBefore,
    /// Run no more passes on this function.
    Halt,
}

/// Sees the passes at work, on many functions at once, and may alter what they make.
pub trait Observer: Sync {
    /// What it gathers about one function.
    type Notes: Default + Send;

    /// A pass that is not watched costs no snapshot.
    fn watches(&self, pass: &Pass) -> bool;

    fn observe(&self, step: Step, notes: &mut Self::Notes) -> Result<Decision, Error>;

    /// The function has been through all the passes that it takes before any other function may read it. An observer
    /// that needs this must watch every pass.
    fn observe_pause(&self, _: &Function, _: &Globals, _: &mut Self::Notes) {}

    /// The notes are those of the module's functions.
    fn observe_removal(&self, _: Removal, _: &mut [&mut Self::Notes]) -> Result<(), Error> {
        Ok(())
    }
}

pub struct Unobserved;

impl Observer for Unobserved {
    type Notes = ();

    fn watches(&self, _: &Pass) -> bool {
        false
    }

    fn observe(&self, _: Step, _: &mut ()) -> Result<Decision, Error> {
        Ok(Decision::Continue)
    }
}

/// The passes to run, in order.
#[derive(Clone, Debug)]
pub struct Plan {
    pub level: Level,
    pub passes: Vec<&'static Pass>,
    /// Check that each pass leaves well-formed IR.
    pub verify: bool,
}

impl Plan {
    pub fn new(level: Level) -> Plan {
        let passes = PIPELINE
            .iter()
            .filter(|(_, levels)| levels.contains(&level))
            .map(|&(pass, _)| pass)
            .collect();
        Plan {
            level,
            passes,
            verify: false,
        }
    }

    pub fn verified(self) -> Plan {
        Plan {
            verify: true,
            ..self
        }
    }

    pub fn first(&self, count: usize) -> Plan {
        Plan {
            passes: self.passes[..count].to_vec(),
            ..*self
        }
    }

    /// Up to the last run of the last of these passes, each of which must be in the plan.
    pub fn through(&self, passes: &[&Pass]) -> Result<Plan, Error> {
        let mut count = 0;
        for &pass in passes {
            let absent = || {
                Error::Usage(match pass.level() {
                    lowest if lowest > self.level => {
                        format!(
                            "{} does not run at {}; it needs {lowest}",
                            pass.name, self.level
                        )
                    }
                    _ => format!("{} is switched off", pass.name),
                })
            };
            count = count.max(
                1 + self
                    .passes
                    .iter()
                    .rposition(|&planned| planned == pass)
                    .ok_or_else(absent)?,
            );
        }
        Ok(self.first(count))
    }

    /// Takes every function through the passes, and returns the observer's notes on each that the module began with.
    pub fn run<O: Observer>(
        &self,
        module: &mut Module,
        observer: &O,
    ) -> Result<Vec<O::Notes>, Error> {
        let begin = |function: &Function| Progress {
            symbol: function.symbol,
            notes: O::Notes::default(),
            halted: false,
        };
        let mut all: Vec<Progress<O::Notes>> = module.functions.iter().map(begin).collect();
        let runs: Vec<(usize, &Pass)> = self.passes.iter().copied().enumerate().collect();
        let is_removal = |pass: &Pass| matches!(pass.run, Run::Removal(_));
        for stretch in runs.chunk_by(|a, b| !is_removal(a.1) && matches!(b.1.run, Run::Function(_)))
        {
            let is_defined =
                |symbol: Symbol| module.globals.symbols[symbol].definition == Definition::Function;
            let progress: Vec<_> = all.iter_mut().filter(|it| is_defined(it.symbol)).collect();
            match stretch[0] {
                (
                    position,
                    pass @ &Pass {
                        run: Run::Removal(find),
                        ..
                    },
                ) if progress.iter().all(|it| !it.halted) => {
                    let mut removed = phase(pass.name, "the module", || find(module))?;
                    if observer.watches(pass) {
                        let mut notes: Vec<_> =
                            progress.into_iter().map(|it| &mut it.notes).collect();
                        observer.observe_removal(
                            Removal {
                                pass,
                                position,
                                module,
                                removed: &mut removed,
                            },
                            &mut notes,
                        )?;
                    }
                    module.remove(&removed);
                }
                (_, pass) if is_removal(pass) => {}
                _ => self.run_stretch(stretch, module, progress, observer)?,
            }
        }
        Ok(all.into_iter().map(|it| it.notes).collect())
    }

    /// Each function goes through these passes on its own. Only the first may read other functions.
    fn run_stretch<O: Observer>(
        &self,
        runs: &[(usize, &'static Pass)],
        Module {
            globals, functions, ..
        }: &mut Module,
        progress: Vec<&mut Progress<O::Notes>>,
        observer: &O,
    ) -> Result<(), Error> {
        let going: Vec<_> = functions
            .iter_mut()
            .zip(progress)
            .filter(|(_, progress)| !progress.halted)
            .collect();
        let context = Context::new(globals, self.level.goal());
        let first = runs[0].1;
        let mut bodies = Bodies::new();
        let mut prepared = None;
        if let Run::WithCallees(prepare) = first.run {
            going.iter().for_each(|(function, _)| {
                bodies[function.symbol] = Some(Function::clone(function))
            });
            prepared = Some(phase(first.name, "the module", || {
                prepare(&bodies, &context)
            })?);
        }
        let run = |(function, progress): (&mut Function, &mut Progress<O::Notes>)| {
            let name = &globals.symbols[function.symbol].name;
            let mut snapshot = None;
            let level = if function.codegen.unoptimised {
                Level::O0
            } else {
                self.level
            };
            let context = Context {
                goal: level.goal(),
                ..context
            };
            for &(position, pass) in runs {
                if !(pass.accepts)(function) || (level < self.level && pass.level() > level) {
                    continue;
                }
                let earlier = snapshot
                    .take()
                    .filter(|earlier: &Arc<Function>| earlier.is_ssa == function.is_ssa);
                let before = observer
                    .watches(pass)
                    .then(|| earlier.unwrap_or_else(|| Arc::new(function.clone())));
                let mut witness = phase(pass.name, name, || match (pass.run, &prepared) {
                    (Run::Function(run), _) => run(function, &context),
                    (_, prepared) => prepared
                        .as_ref()
                        .map_or_else(Witness::default, |run| run(function)),
                })?;
                if let Some(before) = before {
                    let bodies = &bodies;
                    let witness = &mut witness;
                    let step = Step {
                        pass,
                        position,
                        globals,
                        bodies,
                        before: &before,
                        after: function,
                        witness,
                    };
                    match timed(pass.name, Work::Proving, || {
                        observer.observe(step, &mut progress.notes)
                    })? {
                        Decision::Continue => {}
                        Decision::Unchanged => snapshot = Some(before),
                        Decision::KeepBefore => *function = Arc::unwrap_or_clone(before),
                        Decision::Halt => {
                            progress.halted = true;
                            break;
                        }
                    }
                }
                if self.verify {
                    let ill_formed = |error| Error::Internal {
                        phase: pass.name,
                        message: format!("ill-formed IR: {error}"),
                    };
                    vouch_ir::verify::function(function, globals).map_err(ill_formed)?;
                }
            }
            if observer.watches(first) {
                timed(LAST_PROOFS, Work::Proving, || {
                    observer.observe_pause(function, globals, &mut progress.notes)
                });
            }
            Ok(())
        };
        map_largest_first(going, |(function, _)| function.inst_count(), run)
            .into_iter()
            .collect()
    }
}

const LAST_PROOFS: &str = "last batch";

fn phase<T>(name: &'static str, subject: &str, work: impl FnOnce() -> T) -> Result<T, Error> {
    timed(name, Work::Compiling, || guarded(name, subject, work))
}

struct Progress<Notes> {
    symbol: Symbol,
    notes: Notes,
    halted: bool,
}

/// What errors and blame call the printing of assembly.
pub const ASSEMBLY: &str = "assembly";

/// The text of a module that has been through every pass.
pub fn assembly(module: &Module, options: emit::Options) -> Result<String, Error> {
    let print = |function| {
        phase(ASSEMBLY, module.name_of(function), || {
            emit::function(function, &module.globals, options)
        })
    };
    let mut text = phase(ASSEMBLY, "the data", || emit::module(module, options))?;
    for function in map_largest_first(&module.functions, |function| function.inst_count(), print) {
        text += &function?;
    }
    Ok(text)
}
