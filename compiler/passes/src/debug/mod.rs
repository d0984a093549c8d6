//! Takes a function's [bindings](vouch_ir::debug::Bindings) through the passes.
//!
//! A point names SSA variables, and a pass never changes the value of one. So most passes need
//! nothing here: a variable that they delete is optimised out, and the trail says what replaces one.
//! Three things could still make a debugger show what the source never had:
//!
//! | A pass | So afterwards | In |
//! |---|---|---|
//! | Gives a variable several versions | Each point names the one that reaches it | `versions` |
//! | Moves an instruction | Nothing is shown at it | `order` |
//! | Drops or delays a store | Its object is not shown where it may lag | `stores` |

pub(crate) mod inlined;
mod order;
mod stores;
mod versions;

use rustc_hash::FxHashMap;
use std::sync::Arc;
use vouch_ir::debug::{Bindings, LocalId, Piece};
use vouch_ir::{Function, Globals, Op, Slot, Stage, Transfer};

/// How a pass may depart from the order of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disturbance {
    /// It only deletes, rewrites in place, copies blocks or joins them.
    None,
    /// It may put an instruction in another block that was there, and may cut blocks in parts.
    Hoists,
    /// It may put an instruction anywhere.
    Moves,
    /// It may drop a store, or merge it with another of its block.
    DropsStores,
    /// It may put a store off beyond its block, but not beyond a call that can see it.
    DelaysStores,
}

/// Runs a pass, and brings the function's bindings up to date if it has any.
pub fn follow<T>(
    function: &mut Function,
    globals: &Globals,
    disturbance: Disturbance,
    pass: impl FnOnce(&mut Function) -> T,
) -> T {
    let (Some(_), Some(trail)) = (&function.bindings, function.pool.trail()) else {
        return pass(function);
    };
    let first_transfer = trail.transfers.len();
    let first_merged = trail.merged.len();
    let places = order::Places::before(function, disturbance);
    let writes = stores::Writes::before(function, globals, disturbance);
    let is_phi = |inst: &&vouch_ir::Inst| inst.op == Op::Phi;
    let phis = function
        .insts()
        .filter(is_phi)
        .map(|phi| function.results(phi)[0]);
    let phis = Vec::from_iter(
        (function.stage == Stage::Selected)
            .then_some(phis)
            .into_iter()
            .flatten(),
    );
    let result = pass(function);

    let trail = function.pool.trail().expect("a pass keeps the trail");
    let transfers = trail.transfers[first_transfer..].to_vec();
    let merged = trail.merged[first_merged..].to_vec();
    let mut shared = function.bindings.take().expect("a pass keeps the bindings");
    let is_allocated = function.stage == Stage::Allocated && !phis.is_empty();
    let is_quiet =
        transfers.is_empty() && merged.is_empty() && places.is_none() && writes.is_none();
    if !is_quiet || is_allocated || !shared.promoted.is_empty() {
        let bindings = Arc::make_mut(&mut shared);
        bindings
            .phis
            .extend(phis.into_iter().filter(|_| is_allocated));
        follow_slots(function, bindings, &transfers);
        versions::rebind(function, bindings, &transfers);
        for &transfer in &transfers {
            match transfer {
                Transfer::Replaced { var, by } => _ = bindings.replaced.insert(var, by),
                Transfer::HighHalf { var, by } => _ = bindings.high_halves.insert(var, by),
                _ => {}
            }
        }
        writes.inspect(|writes| writes.mark_stale(function, bindings));
        order::mark_displaced(function, bindings, places, &merged);
    }
    function.bindings = Some(shared);
    result
}

/// Follows the locals whose slots have become variables, or parts of other slots.
fn follow_slots(function: &Function, bindings: &mut Bindings, transfers: &[Transfer]) {
    let mut residents = None;
    for &transfer in transfers {
        let (Transfer::Promoted { slot, .. } | Transfer::Overlaid { slot, .. }) = transfer else {
            continue;
        };
        let residents: &FxHashMap<Slot, LocalId> = residents.get_or_insert_with(|| {
            let locals = bindings.locals.iter();
            locals
                .filter_map(|(id, local)| Some((local.slot?, id)))
                .collect()
        });
        let Some(&local) = residents.get(&slot) else {
            continue;
        };
        bindings.locals[local].slot = match transfer {
            Transfer::Overlaid { host, .. } => Some(host),
            _ => None,
        };
        if let Transfer::Promoted { offset, var, .. } = transfer
            && let Ok(offset) = u32::try_from(offset)
        {
            let size = function.vars[var].ty.bytes() as u8;
            bindings.promoted.push((
                Piece {
                    local,
                    offset,
                    size,
                },
                var,
            ));
        }
    }
}
