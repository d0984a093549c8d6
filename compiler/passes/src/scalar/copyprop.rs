//! `copyprop`: copy propagation. It reads the source of each copy in place of its result, and
//! removes the copy.
//!
//! In SSA form the source's definition dominates the copy, and so every read of it, and the source
//! never changes. A phi whose inputs are all one value, or the phi itself, is a copy too.
//! Unreachable code, where copies may form a cycle, is ignored.

use crate::ssa::edit::{self, Replacements};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Context, Function, Inst, Op, Operand, Witness};

/// Runs `copyprop` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let mut sources = Replacements::new(function);
    let mut phis = Vec::new();
    for inst in cfg
        .reverse_postorder()
        .iter()
        .flat_map(|&block| &function.blocks[block].insts)
    {
        match inst.op {
            Op::Copy | Op::ParallelCopy => {
                for (result, &arg) in function.results(inst).iter().zip(function.args(inst)) {
                    sources.replace(*result, arg);
                }
            }
            Op::Phi => phis.push(inst),
            _ => {}
        }
    }
    resolve_phis(function, &cfg, phis, &mut sources);
    sources.apply(function);
    Witness::default()
}

/// Finds the phis that are copies. A phi with two different inputs watches those two, and is
/// visited again only when one of them turns out to be a copy.
fn resolve_phis<'a>(
    function: &'a Function,
    cfg: &Cfg,
    mut work: Vec<&'a Inst>,
    sources: &mut Replacements,
) {
    let mut watchers: FxHashMap<Operand, SmallVec<[&Inst; 2]>> = FxHashMap::default();
    work.reverse();
    while let Some(phi) = work.pop() {
        let result = function.results(phi)[0];
        if !sources.is_original(result) {
            continue;
        }
        let reachable = function
            .pool
            .phi_inputs(phi)
            .filter(|&(from, _)| cfg.is_reachable(from));
        let mut inputs = reachable
            .map(|(_, value)| sources.origin(value))
            .filter(|&value| value != result.into());
        let Some(first) = inputs.next() else { continue };
        if let Some(second) = inputs.find(|&value| value != first) {
            for watched in [first, second] {
                let list = watchers.entry(watched).or_default();
                if list.last().is_none_or(|&last| !std::ptr::eq(last, phi)) {
                    list.push(phi);
                }
            }
        } else {
            sources.replace(result, first);
            work.extend(watchers.remove(&result.into()).unwrap_or_default());
        }
    }
}
