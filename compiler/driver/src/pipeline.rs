//! The one loop over the passes. Proofs, faults, verification and blame all hang on it.

use crate::{Error, Level, PIPELINE, Pass, guarded, map_largest_first};
use vouch_ir::{Context, Function, Globals, Module, Witness};
use vouch_riscv::emit;

/// One run of a pass on a function.
pub struct Step<'a> {
    pub pass: &'static Pass,
    pub globals: &'a Globals,
    pub before: &'a Function,
    pub after: &'a mut Function,
    pub witness: &'a mut Witness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Continue,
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
        let passes = PIPELINE.iter().filter(|(_, levels)| levels.contains(&level)).map(|&(pass, _)| pass).collect();
        Plan { level, passes, verify: false }
    }

    pub fn verified(self) -> Plan {
        Plan { verify: true, ..self }
    }

    pub fn first(&self, count: usize) -> Plan {
        Plan { passes: self.passes[..count].to_vec(), ..*self }
    }

    /// Up to the last run of the last of these passes, each of which must be in the plan.
    pub fn through(&self, passes: &[&Pass]) -> Result<Plan, Error> {
        let mut count = 0;
        for &pass in passes {
            let absent =
                || Error::Usage(format!("{} does not run at {}; it needs {}", pass.name, self.level, pass.level()));
            count = count.max(1 + self.passes.iter().rposition(|&planned| planned == pass).ok_or_else(absent)?);
        }
        Ok(self.first(count))
    }

    /// Takes every function through the passes, and returns the observer's notes on each, in the module's order.
    pub fn run<O: Observer>(&self, module: &mut Module, observer: &O) -> Result<Vec<O::Notes>, Error> {
        let Module { globals, functions, .. } = module;
        let run = |function| self.run_function(function, globals, observer);
        map_largest_first(functions.iter_mut(), |function| function.inst_count(), run).into_iter().collect()
    }

    fn run_function<O: Observer>(
        &self,
        function: &mut Function,
        globals: &Globals,
        observer: &O,
    ) -> Result<O::Notes, Error> {
        let name = &globals.symbols[function.symbol].name;
        let mut notes = O::Notes::default();
        for &pass in &self.passes {
            if !(pass.accepts)(function) {
                continue;
            }
            let before = observer.watches(pass).then(|| function.clone());
            let mut witness =
                guarded(pass.name, name, || (pass.run)(function, &Context { globals, goal: self.level.goal() }))?;
            if let Some(before) = before {
                let step = Step { pass, globals, before: &before, after: function, witness: &mut witness };
                match observer.observe(step, &mut notes)? {
                    Decision::Continue => {}
                    Decision::KeepBefore => *function = before,
                    Decision::Halt => break,
                }
            }
            if self.verify {
                let ill_formed =
                    |error| Error::Internal { phase: pass.name, message: format!("ill-formed IR: {error}") };
                vouch_ir::verify::function(function, globals).map_err(ill_formed)?;
            }
        }
        Ok(notes)
    }
}

/// What errors and blame call the printing of assembly.
pub const ASSEMBLY: &str = "assembly";

/// The text of a module that has been through every pass.
pub fn assembly(module: &Module, line_tables: bool) -> Result<String, Error> {
    let options = emit::Options { line_tables };
    let print =
        |function| guarded(ASSEMBLY, module.name_of(function), || emit::function(function, &module.globals, options));
    let mut text = guarded(ASSEMBLY, "the data", || emit::module(module, options))?;
    for function in map_largest_first(&module.functions, |function| function.inst_count(), print) {
        text += &function?;
    }
    Ok(text)
}
