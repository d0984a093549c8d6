//! The validator's search for a proof: which blocks belong together, what the invariants are, and how much of each lemma
//! Z3 needs to see.
//!
//! None of it is trusted. It drives the kernel, which checks every step and alone can say that a proof is complete. So a
//! mistake here, or a wrong witness from a pass, can cost a proof but cannot make one. Give any of the functions that return
//! a [`Proved`] to [`vouch_kernel::validate`].
//!
//! | Module | Chooses |
//! |---|---|
//! | `order`, `liveness` | The loops, the order of the blocks, and the cells worth keeping |
//! | `simulation` | The pairs of cut points and their invariants; and inputs, where a step fails |
//! | `budget` | How much work an attempt may do |
//! | `rewrite` | The strategies for a pair that has no witness |
//! | `audit` | The context in which Z3 checks each lemma |

#![deny(missing_docs)]

mod audit;
mod budget;
mod liveness;
mod order;
mod rewrite;
mod session;
mod simulation;

pub use budget::Budget;
pub use simulation::{Candidate, LoopInvariant, Outline, OutlinedStep, Supplied};

use simulation::Strategy;
use std::cell::Cell;
use vouch_ir::Witness;
use vouch_kernel::{Failure, Proved, Refinement};

/// Looks for a proof about what a pass made, with the pass's witness.
pub fn prove(refinement: &Refinement, witness: &Witness) -> Result<Proved, Failure> {
    prove_within(refinement, witness, Budget::Full, &|| false)
}

/// As [`prove`], within a budget. If the usual attempts fail and `is_hopeless` says so, it spares the slow one.
pub fn prove_within(
    refinement: &Refinement,
    witness: &Witness,
    budget: Budget,
    is_hopeless: &dyn Fn() -> bool,
) -> Result<Proved, Failure> {
    simulation::prove(
        refinement,
        Strategy {
            budget,
            is_hopeless,
            ..Strategy::of_pass(witness)
        },
    )
}

/// As [`prove`], with [`Budget::Least`].
pub fn prove_plainly(refinement: &Refinement, witness: &Witness) -> Result<Proved, Failure> {
    prove_within(refinement, witness, Budget::Least, &|| true)
}

/// Looks for a proof when the two versions share nothing but their symbols.
pub fn prove_rewrite(refinement: &Refinement) -> Result<Proved, Failure> {
    rewrite::prove(refinement, None)
}

/// Finds the proof that [`prove`] does, or without a witness [`prove_rewrite`], and gives an account
/// of it.
pub fn outline(refinement: &Refinement, witness: Option<&Witness>) -> Result<Outline, Failure> {
    let account = Cell::default();
    let outline = Some(&account);
    match witness {
        Some(witness) => simulation::prove(
            refinement,
            Strategy {
                outline,
                ..Strategy::of_pass(witness)
            },
        )?,
        None => rewrite::prove(refinement, outline)?,
    };
    Ok(account.take())
}

/// After a proof has failed, offers inputs that may tell the versions apart to `is_real`, until it accepts one. There is
/// no witness for a rewrite, and its candidates number slots as the old version does.
pub fn find_inputs(
    refinement: &Refinement,
    witness: Option<&Witness>,
    failure: &Failure,
    budget: Budget,
    is_real: impl FnMut(Candidate) -> bool,
) {
    let renumbered = witness
        .is_none()
        .then(|| rewrite::with_slots_paired(refinement));
    let no_witness = Witness::default();
    let strategy = Strategy {
        pairs_namesakes: witness.is_some(),
        budget,
        ..Strategy::of_pass(witness.unwrap_or(&no_witness))
    };
    let goal = failure.blocks.map(|blocks| blocks.0);
    simulation::find_inputs(
        renumbered.as_ref().unwrap_or(refinement),
        strategy,
        goal,
        is_real,
    );
}
