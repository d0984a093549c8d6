//! Runs a whole program with one of its functions replaced.

use std::sync::OnceLock;
use vouch_interp::{Execution, Options, Outcome};
use vouch_ir::{Function, Module};

/// The interpreter's budget for the program as it was given, and for one with a function replaced.
const ORIGINAL_STEPS: u64 = 200_000;
const MUTANT_STEPS: u64 = 50 * ORIGINAL_STEPS;

/// A module from which functions are taken to be mutated.
pub struct WholeProgram {
    pub module: Module,
    /// What it prints and how it ends, if it has a `main`, is defined and is quick.
    expected: OnceLock<Option<Execution>>,
}

impl WholeProgram {
    pub fn new(module: Module) -> WholeProgram {
        WholeProgram {
            module,
            expected: OnceLock::new(),
        }
    }

    /// The module with this version of one of its functions.
    pub fn with(&self, version: &Function) -> Module {
        let mut module = self.module.clone();
        if let Some(function) = module
            .functions
            .iter_mut()
            .find(|it| it.symbol == version.symbol)
        {
            *function = version.clone();
        }
        module
    }

    /// How the program's behaviour changes, if `new` changes it and `old` does not.
    pub fn difference(&self, old: &Function, new: &Function) -> Option<String> {
        let expected = self.expected.get_or_init(|| self.run_original()).as_ref()?;
        let options = Options {
            max_steps: MUTANT_STEPS,
            track_uninitialised: false,
            ..Options::default()
        };
        let differing_run = |version| {
            let seen = vouch_interp::run(&[&self.with(version)], &options);
            (seen.outcome != expected.outcome || seen.stdout != expected.stdout).then_some(seen)
        };
        let seen = differing_run(new).filter(|_| differing_run(old).is_none())?;
        Some(format!(
            "the whole program behaves otherwise; it ends: {}",
            seen.outcome
        ))
    }

    fn run_original(&self) -> Option<Execution> {
        let options = Options {
            max_steps: ORIGINAL_STEPS,
            track_uninitialised: true,
            ..Options::default()
        };
        let execution = vouch_interp::run(&[&self.module], &options);
        matches!(execution.outcome, Outcome::Exited(_)).then_some(execution)
    }
}
