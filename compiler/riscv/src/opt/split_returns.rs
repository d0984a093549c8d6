//! `split-returns`: a jump to a block that only returns becomes a return itself.
//!
//! Each path then puts its result straight in the result's register, and a call whose result is
//! returned comes to stand just before a return. `frame` shares the epilogue again. Critical edges
//! are already split.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Context, Function, Op, Operand, Transfer, Witness};
use vouch_passes::ssa::edit;

/// Runs `split-returns` on a function in SSA form that has been through `isel`.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    let is_candidate = |&block: &Block| block != function.entry() && only_returns(function, block);
    let mut pending: Vec<Block> = function
        .layout
        .iter()
        .copied()
        .filter(is_candidate)
        .collect();
    if pending.is_empty() {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    while let Some(block) = pending.pop() {
        let sources = cfg.predecessors(block);
        if sources.is_empty()
            || sources
                .iter()
                .any(|&source| function.terminator(source).op != Op::Jump)
        {
            continue;
        }
        let mut inputs = FxHashMap::default();
        for phi in function.phis(block) {
            let result = Operand::Var(function.results(phi)[0]);
            inputs.extend(
                function
                    .pool
                    .phi_inputs(phi)
                    .map(|(source, value)| ((source, result), value)),
            );
        }
        let shared = function.terminator(block);
        let returned = SmallVec::<[Operand; 2]>::from_slice(function.args(&shared));
        for &source in sources {
            let values: SmallVec<[Operand; 2]> = returned
                .iter()
                .map(|&value| inputs.get(&(source, value)).copied().unwrap_or(value))
                .collect();
            edit::set_terminator(function, source, Op::Return, &values);
            let own = function.terminator(source);
            function.pool.record_origin(&own, &shared);
            for (&old, by) in returned.iter().zip(values) {
                if let Some(var) = old.as_var().filter(|_| by != old) {
                    function.pool.record(Transfer::OnEdge {
                        var,
                        from: source,
                        by,
                    });
                }
            }
            pending.extend(only_returns(function, source).then_some(source));
        }
        function.blocks[block].insts.clear();
    }
    function
        .layout
        .retain(|&block| !function.blocks[block].insts.is_empty());
    Witness::default()
}

fn only_returns(function: &Function, block: Block) -> bool {
    function.blocks[block].insts[function.phis(block).len()].op == Op::Return
}
