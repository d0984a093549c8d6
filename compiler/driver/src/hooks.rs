//! The two ways into the loop over the passes.
//!
//! An [`Editor`] changes what a pass made, as if the pass had made it so. An [`Observer`] then sees
//! the result, which it cannot change: it can only accept it, go back to the function as it was before some pass, or stop.
//! So whatever an observer has checked is exactly what the next pass gets.

use crate::{Error, Pass};
use std::fmt::Debug;
use std::sync::Arc;
use vouch_ir::{Bodies, Function, Globals, Module, Symbol, Witness};

/// Alters the output of chosen passes, before any observer or the verifier sees it.
pub trait Editor: Debug + Send + Sync {
    /// Whether it may alter this pass's output. The other methods are called only for such passes.
    fn edits(&self, pass: &Pass) -> bool;

    /// Alters `after`, which the pass made of `before`.
    fn edit_function(
        &self,
        pass: &Pass,
        globals: &Globals,
        before: &Function,
        after: &mut Function,
    );

    /// Alters the list of the definitions that the pass would remove from the module.
    fn edit_removal(&self, pass: &Pass, module: &Module, removed: &mut Vec<Symbol>);

    /// Alters the object that `encode` made.
    fn edit_object(&self, object: &mut [u8]);
}

/// One run of a pass on a function.
pub struct PassRun<'a> {
    /// The pass that ran.
    pub pass: &'static Pass,
    /// The run's index in the pipeline, in which a pass may appear several times.
    pub position: usize,
    /// The module's symbols.
    pub globals: &'a Globals,
    /// Every function as it was before this pass. Empty unless the pass reads other functions.
    pub bodies: &'a Bodies,
    /// The pass's input. It is shared so that an observer can keep it without a copy.
    pub before: &'a Arc<Function>,
    /// The pass's output, with any editor's changes.
    pub after: &'a Function,
    /// The pass's account of what it did, which need not be true.
    pub witness: &'a Witness,
}

/// One run of a pass that removes definitions, before they go.
pub struct RemovalRun<'a> {
    /// The pass that ran.
    pub pass: &'static Pass,
    /// The run's index in the pipeline.
    pub position: usize,
    /// The module, which still has the definitions.
    pub module: &'a Module,
    /// The definitions that are to go.
    pub removed: &'a [Symbol],
}

/// What an observer wants done with a pass's output.
#[derive(Clone, Debug)]
pub enum Decision {
    /// Go on from the output.
    Continue,
    /// Go on, knowing that the code is as before, so that the copy of the input can serve the next
    /// pass too.
    Unchanged,
    /// Go back to the input of a run since the last barrier, and on from there without that run,
    /// which must be of an optional pass.
    Undo {
        /// The run's index in the pipeline.
        position: usize,
        /// Its input.
        before: Arc<Function>,
    },
    /// Run no more passes on this function.
    Halt,
}

/// What an observer wants done with the definitions that a pass would remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemovalDecision {
    /// Remove them all.
    Remove,
    /// Remove none.
    Keep,
}

/// Sees each run of a pass, and decides whether it stands. It is called for many functions at once,
/// and for each function in the pipeline's order. An error stops the pipeline.
pub trait Observer: Sync {
    /// What it gathers about one function.
    type Notes: Default + Send;

    /// Whether to call it for this pass. A pass that is not watched costs no copy of its input.
    fn watches(&self, pass: &Pass) -> bool;

    /// Called after each run of a watched pass on a function.
    fn observe(&self, run: PassRun, notes: &mut Self::Notes) -> Result<Decision, Error>;

    /// Called when a function reaches a barrier: the end of the pipeline, or a pass that reads the
    /// whole module. Until then nothing else depends on the function's code. An observer that needs
    /// this must watch every pass.
    fn observe_barrier(
        &self,
        _: &Function,
        _: &Globals,
        _: &mut Self::Notes,
    ) -> Result<Decision, Error> {
        Ok(Decision::Continue)
    }

    /// Called for each run of a watched pass that removes definitions. The notes are those of the
    /// module's functions, in order.
    fn observe_removal(
        &self,
        _: RemovalRun,
        _: &mut [&mut Self::Notes],
    ) -> Result<RemovalDecision, Error> {
        Ok(RemovalDecision::Remove)
    }
}

/// The observer that watches nothing, for a plain compilation.
pub struct Unobserved;

impl Observer for Unobserved {
    type Notes = ();

    fn watches(&self, _: &Pass) -> bool {
        false
    }

    fn observe(&self, _: PassRun, _: &mut ()) -> Result<Decision, Error> {
        Ok(Decision::Continue)
    }
}
