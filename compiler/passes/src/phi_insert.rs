//! `phi-insert`: puts `x = phi x, x, ...` wherever two assignments of `x` meet and `x` is live.
//!
//! Those places are the iterated dominance frontier of the assignments (Cytron et al.), pruned by liveness. Such a phi
//! does nothing until `rename` tells its inputs apart. A block that already has a phi for `x` gets no second one,
//! because `x` is not live into it.

use crate::analysis::LiveRange;
use vouch_ir::cfg::{Cfg, Dominators, Lists};
use vouch_ir::*;

pub fn run(function: &mut Function, _: &Globals) -> Witness {
    if function.is_ssa || function.stage >= Stage::Allocated {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let placed = Lists::new(function.blocks.len(), &placements(function, &cfg));
    let mut inputs = Vec::new();
    for &block in &function.layout {
        let insts = &mut function.blocks[block].insts;
        let loc = insts[0].loc;
        let phis = placed[block].iter().map(|&var| {
            inputs.clear();
            inputs.extend(cfg.predecessors(block).iter().flat_map(|&from| [Operand::from(from), var.into()]));
            function.pool.inst(Op::Phi, &[var], &inputs, loc)
        });
        insts.splice(0..0, phis);
    }
    Witness::default()
}

fn placements(function: &Function, cfg: &Cfg) -> Vec<(Block, Var)> {
    let frontiers = Dominators::new(cfg).frontiers(cfg);
    let mut range = LiveRange::new(function, cfg);
    let mut is_param = SecondaryMap::new();
    function.params.iter().for_each(|&param| is_param[param] = true);
    let mut latest_phi = vec![None; function.blocks.len()];
    let (mut placements, mut work) = (Vec::new(), Vec::new());
    for var in function.own_vars() {
        // A lone assigning block dominates every read.
        if range.assigners(var).len() + usize::from(is_param[var]) < 2 {
            continue;
        }
        range.trace(var);
        work.extend_from_slice(range.assigners(var));
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                if range.is_live_in(join) && latest_phi[join.index()].replace(var) != Some(var) {
                    placements.push((join, var));
                    work.push(join);
                }
            }
        }
    }
    placements
}
