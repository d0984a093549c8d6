//! `sroa`: scalar replacement of aggregates. A slot becomes one variable for each of its fields.
//!
//! It takes the slots that are only loaded and stored at constant offsets, each byte always as part
//! of the same field. The fields are then independent, and each is promoted as a slot of its own
//! would be. `split-copies` and `unpun` bring more slots into that form. The result needs
//! `phi-insert` and `rename` again.

use super::fields::{clusters, direct_fields, is_uniform};
use crate::ssa::promote::{self, Parts};
use vouch_ir::{Context, Function, Slot, Stage, Witness};

/// Each variable costs a liveness walk and a zero at each lifetime's start, and few of so many
/// would get a register.
pub(super) const MAX_FIELDS: usize = 128;

/// Runs `sroa` on a function before `isel`. If it changes anything, the result is not in SSA form.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if function.stage != Stage::Generic {
        return Witness::default();
    }
    let split = |(slot, fields): (Slot, Vec<_>)| {
        let parts = clusters(&fields)
            .map(|(cluster, _)| is_uniform(cluster).then(|| (cluster[0].start, cluster[0].ty)));
        Some((
            slot,
            parts
                .collect::<Option<Parts>>()
                .filter(|parts| parts.len() <= MAX_FIELDS)?,
        ))
    };
    let slots: Vec<(Slot, Parts)> = direct_fields(function, None)
        .into_iter()
        .filter_map(split)
        .collect();
    promote::into_variables(function, slots);
    Witness::default()
}
