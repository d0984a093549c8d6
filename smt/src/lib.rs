//! The translation validator: proves that one version of a function refines another.
//!
//! Both versions run symbolically, in lock step, from one pair of points to the next (`exec`). The states at the pairs
//! are generalised until every step leads into a state that has already been explored (`simulation`). That is an
//! induction, so loops need no bound. Values are hash-consed terms (`term`), and what is not the same term goes to Z3
//! in small pieces (`prover`, `solver`). Nothing here shares any reasoning with the passes or the interpreter.

#![deny(missing_docs)]

mod exec;
mod expand;
mod model;
mod overlay;
mod prover;
mod removal;
mod rewrite;
mod simulation;
mod solver;
mod term;

pub use expand::{with_callees, with_entered_calls};
pub use overlay::with_overlays;
pub use removal::{Missed, missed_after_removal};
pub use simulation::{Candidate, LoopInvariant, Supplied};
pub use solver::{Answer, Solver, check_solver};

use simulation::Strategy;
use std::fmt;
use vouch_ir::{Block, Function, Globals, Loc, Witness, verify};

/// One for a whole run: threads share it, and its cache of queries.
#[derive(Debug)]
pub struct Options {
    /// Z3's resource limit for one query. It is a count of work and not a time, so verdicts are reproducible.
    pub budget: u32,
    /// Answers the queries of every proof, and counts them.
    pub solver: Solver,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            budget: 10_000_000,
            solver: Solver::default(),
        }
    }
}

/// How an attempt at a proof ended. The validator never refutes: that takes a replay in the interpreter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The new version refines the old one, on every input.
    Proved,
    /// No proof was found. The new version may still be right.
    Unknown(Failure),
}

/// Why no proof was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The step does not follow from what is known there.
    Mismatch,
    /// The work that a proof may take ran out.
    Budget,
    /// A query outlasted the clock. This depends on the machine, so it is an error and not a verdict.
    Clock,
    /// The function uses something whose meaning the validator does not have.
    Unmodelled,
    /// A version does not pass the IR's verifier.
    IllFormed,
}

impl Cause {
    /// The words before the step, in a failure's message.
    pub fn preamble(self) -> &'static str {
        match self {
            Cause::Mismatch => "could not show that",
            Cause::Budget => "the budget ran out before it was shown that",
            Cause::Clock => "the solver outlasted its clock:",
            Cause::Unmodelled => "not modelled:",
            Cause::IllFormed => "ill-formed IR:",
        }
    }
}

/// The step at which a proof gave up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Why it gave up.
    pub cause: Cause,
    /// What could not be shown.
    pub step: String,
    /// The source of the new version's instruction at that step, if it has one.
    pub loc: Loc,
    /// The old and the new block that the step started from.
    pub blocks: Option<(Block, Block)>,
}

impl Failure {
    fn new(cause: Cause, step: impl Into<String>) -> Failure {
        Failure {
            cause,
            step: step.into(),
            loc: Loc::default(),
            blocks: None,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.cause.preamble(), self.step)
    }
}

/// Tries to prove that `new` refines `old`, of which a pass made it. Like the other functions here, it recurses on long
/// expressions, so give it a large stack.
pub fn prove(
    globals: &Globals,
    old: &Function,
    new: &Function,
    witness: &Witness,
    options: &Options,
) -> Outcome {
    prove_unless(globals, [old, new], witness, options, &|| false)
}

/// As [`prove`], but if the usual attempts fail and `is_hopeless` says so, it spares the slow one.
pub fn prove_unless(
    globals: &Globals,
    [old, new]: [&Function; 2],
    witness: &Witness,
    options: &Options,
    is_hopeless: &dyn Fn() -> bool,
) -> Outcome {
    let strategy = Strategy {
        is_hopeless,
        ..Strategy::of_pass(witness)
    };
    let proof = check_form(globals, old, new)
        .and_then(|()| simulation::prove(globals, [old, new], strategy, options));
    proof.map_or_else(Outcome::Unknown, |()| Outcome::Proved)
}

/// The invariants of the loops of a pair that [`prove`] has proved.
pub fn loop_invariants(
    globals: &Globals,
    old: &Function,
    new: &Function,
    witness: &Witness,
    options: &Options,
) -> Vec<LoopInvariant> {
    simulation::loop_invariants(globals, [old, new], Strategy::of_pass(witness), options)
        .unwrap_or_default()
}

/// As [`prove`] with no witness, but gives up quickly: for a pair that can be proved in smaller steps instead.
pub fn prove_plainly(
    globals: &Globals,
    old: &Function,
    new: &Function,
    options: &Options,
) -> Outcome {
    let witness = Witness::default();
    let strategy = Strategy {
        is_plain: true,
        ..Strategy::of_pass(&witness)
    };
    let proof = check_form(globals, old, new)
        .and_then(|()| simulation::prove(globals, [old, new], strategy, options));
    proof.map_or_else(Outcome::Unknown, |()| Outcome::Proved)
}

/// Tries to prove that `new` refines `old` when the two share nothing but their symbols.
pub fn prove_rewrite(
    globals: &Globals,
    old: &Function,
    new: &Function,
    options: &Options,
) -> Outcome {
    let proof =
        check_form(globals, old, new).and_then(|()| rewrite::prove(globals, old, new, options));
    proof.map_or_else(Outcome::Unknown, |()| Outcome::Proved)
}

/// After a proof has failed, offers inputs that may tell the versions apart to `is_real`, until it accepts one. There is
/// no witness for a rewrite, and its candidates number slots as `old` does.
pub fn find_inputs(
    globals: &Globals,
    [old, new]: [&Function; 2],
    witness: Option<&Witness>,
    failure: &Failure,
    options: &Options,
    is_real: impl FnMut(Candidate) -> bool,
) {
    if check_form(globals, old, new).is_ok() {
        let renumbered = witness
            .is_none()
            .then(|| rewrite::with_slots_like(old, new));
        let no_witness = Witness::default();
        let pairs_namesakes = witness.is_some();
        let witness = witness.unwrap_or(&no_witness);
        let strategy = Strategy {
            pairs_namesakes,
            ..Strategy::of_pass(witness)
        };
        let versions = [old, renumbered.as_ref().unwrap_or(new)];
        let goal = failure.blocks.map(|blocks| blocks.0);
        simulation::find_inputs(globals, versions, strategy, goal, options, is_real);
    }
}

fn check_form(globals: &Globals, old: &Function, new: &Function) -> Result<(), Failure> {
    [(old, "old"), (new, "new")]
        .into_iter()
        .try_for_each(|(function, name)| {
            verify::function(function, globals).map_err(|error| {
                Failure::new(Cause::IllFormed, format!("in the {name} version, {error}"))
            })
        })
}
