//! Which cells will change round each loop. Taking that for granted from the first visit saves going round twice.
//!
//! It only makes an invariant more general, which may cost a proof but cannot make one.

use crate::exec::Plan;
use crate::model::{Cell, Model, NEW, OLD};
use rustc_hash::FxHashSet;
use vouch_ir::{Block, Function, Op};

/// Nothing, unless both versions have a loop here with the same phis, of which neither has found one to be constant.
pub fn changing_cells(model: &Model, plans: &[Plan; 2], head: Block) -> FxHashSet<Cell> {
    let [old, new] = model.functions;
    let is_alike =
        model.names_are_hints() && old.stage == new.stage && plans.iter().all(|plan| plan.order.is_head(head));
    let results =
        |function: &Function| function.phis(head).iter().map(|phi| function.results(phi)[0]).collect::<Vec<_>>();
    let Some(phis) = is_alike.then(|| results(old)).filter(|phis| *phis == results(new)) else {
        return FxHashSet::default();
    };
    // A pointer that is stepped keeps its object, so only addresses are taken to change.
    let mut cells: FxHashSet<Cell> = phis.into_iter().map(Cell::of).collect();
    let effects = |side: usize| {
        let (function, order) = (model.functions[side], &plans[side].order);
        let blocks = &order.blocks[order.rank(head) as usize..=order.loop_end(head) as usize];
        let mut insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        insts.any(|inst| inst.op.is_event() && inst.op != Op::Trap)
    };
    if effects(OLD) && effects(NEW) {
        cells.extend([Cell::MEMORY, Cell::EPOCH]);
    }
    cells
}
