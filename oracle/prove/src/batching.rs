//! Chooses which runs of a build are proved together. A bad choice costs time, and nothing else.

use std::collections::HashMap;
use std::sync::Arc;
use vouch_driver::{Pass, PassRun};
use vouch_ir::{Function, Stage, Witness};

/// A run that has changed a function, and awaits its proof.
pub struct PendingRun {
    pub pass: &'static Pass,
    pub position: usize,
    pub before: Arc<Function>,
    pub witness: Witness,
}

/// Whether the earlier runs had best be proved without this one.
pub fn starts_batch(run: &PassRun) -> bool {
    // Names guide a proof only between two versions that are in SSA.
    run.before.stage == Stage::Generic && run.after.stage != Stage::Generic
}

/// Whether the runs, of which the last made `after`, had best be proved before any other.
pub fn is_complete(runs: &[PendingRun], after: &Function) -> bool {
    let latest = &runs[runs.len() - 1];
    let is_back_in_ssa = after.is_ssa && runs.iter().any(|run| !run.before.is_ssa);
    let is_generic = latest.before.stage == Stage::Generic;
    // The next passes would remove the variables and the blocks that a witness names.
    let has_witness = latest.witness != Witness::default();
    is_generic && (is_back_in_ssa || has_witness || after.stage != Stage::Generic)
}

/// Two shorter batches for one that has failed.
pub fn split(runs: &[PendingRun]) -> (&[PendingRun], &[PendingRun]) {
    let allocation = runs
        .iter()
        .position(|run| run.before.stage >= Stage::Allocated);
    let before_allocation = allocation
        .and_then(|next| next.checked_sub(1))
        .filter(|&at| at > 0);
    let before_witness = runs
        .iter()
        .rposition(|run| run.witness != Witness::default())
        .filter(|&at| at > 0);
    runs.split_at(
        before_allocation
            .or(before_witness)
            .unwrap_or(runs.len() / 2),
    )
}

/// The witnesses of the runs as one. A copy of a copy is paired with the first original too.
pub fn joint_witness(runs: &[PendingRun]) -> Witness {
    let mut joint = Witness::default();
    for PendingRun { witness, .. } in runs {
        let originals: HashMap<_, _> = joint.pairs.iter().map(|&(old, new)| (new, old)).collect();
        let through_copies = witness
            .pairs
            .iter()
            .filter_map(|(old, new)| Some((*originals.get(old)?, *new)));
        joint.pairs.extend(through_copies);
        joint.pairs.extend(&witness.pairs);
        joint.claims.extend_from_slice(&witness.claims);
    }
    joint
}
