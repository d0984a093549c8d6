//! `phi-insert`: puts `x = phi x, x, ...` wherever two assignments of `x` meet and `x` is live.
//!
//! Those places are the iterated dominance frontier of the assignments, pruned by liveness (Cytron
//! et al., "Efficiently Computing Static Single Assignment Form and the Control Dependence Graph",
//! 1991). Such a phi changes nothing until `rename` tells its inputs apart, which makes this pass
//! easy to prove. A block that already has a phi for `x` gets no second one, because `x` is not
//! live into it.
//!
//! The frontiers of nested loops are quadratic in size, so they are searched for and not stored
//! (Sreedhar and Gao, "A Linear Time Algorithm for Placing φ-Nodes", 1995): a block's frontier is
//! where the edges from its subtree of the dominator tree lead to blocks no deeper than itself. The
//! search stays inside the variable's live range.

use crate::analysis::VarLiveness;
use std::collections::BinaryHeap;
use vouch_ir::cfg::{Cfg, Dominators, Lists};
use vouch_ir::{Block, Context, Function, Op, Operand, SecondaryMap, Stage, Var, Witness};

/// Runs `phi-insert` on a function before `regalloc` that is not in SSA form.
pub fn run(function: &mut Function, _: &Context) -> Witness {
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
            inputs.extend(
                cfg.predecessors(block)
                    .iter()
                    .flat_map(|&from| [Operand::from(from), var.into()]),
            );
            function.pool.inst(Op::Phi, &[var], &inputs, loc)
        });
        insts.splice(0..0, phis);
    }
    Witness::default()
}

fn placements(function: &Function, cfg: &Cfg) -> Vec<(Block, Var)> {
    let mut search = FrontierSearch::new(cfg);
    let mut range = VarLiveness::new(function, cfg);
    let mut is_param = SecondaryMap::new();
    for &param in &function.params {
        is_param[param] = true;
    }
    for var in function.own_vars() {
        // A lone assigning block dominates every read.
        if range.assigners(var).len() + usize::from(is_param[var]) > 1 {
            range.trace(var);
            search.place(var, &range);
        }
    }
    search.placements
}

pub(super) struct FrontierSearch<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    depths: SecondaryMap<Block, u32>,
    /// The last variable for which each block was searched, and the last to get a phi there.
    searched: SecondaryMap<Block, Option<Var>>,
    placed: SecondaryMap<Block, Option<Var>>,
    placements: Vec<(Block, Var)>,
}

impl<'a> FrontierSearch<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        let dominators = Dominators::new(cfg);
        let mut depths = SecondaryMap::new();
        for &block in dominators.preorder() {
            depths[block] = dominators
                .parent(block)
                .map_or(0, |parent| depths[parent] + 1);
        }

        FrontierSearch {
            cfg,
            dominators,
            depths,
            searched: SecondaryMap::new(),
            placed: SecondaryMap::new(),
            placements: Vec::new(),
        }
    }

    /// Adds the phis of the variable that `range` has traced, and returns them. The deepest
    /// assignments go first, so a subtree that has been searched has nothing more to give.
    pub fn place(&mut self, var: Var, range: &VarLiveness) -> &[(Block, Var)] {
        let known = self.placements.len();
        let reachable = range
            .assigners(var)
            .iter()
            .filter(|&&block| self.cfg.is_reachable(block));
        let mut roots: BinaryHeap<(u32, Block)> = reachable
            .map(|&block| (self.depths[block], block))
            .collect();
        let mut subtree = Vec::new();
        while let Some((depth, root)) = roots.pop() {
            subtree.push(root);
            while let Some(block) = subtree.pop() {
                if self.searched[block].replace(var) == Some(var) {
                    continue;
                }
                for &join in self.cfg.successors(block) {
                    let is_frontier = self.depths[join] <= depth && range.is_live_in(join);
                    if is_frontier && self.placed[join].replace(var) != Some(var) {
                        self.placements.push((join, var));
                        roots.push((self.depths[join], join));
                    }
                }
                subtree.extend(
                    self.dominators
                        .children(block)
                        .iter()
                        .filter(|&&child| range.is_live_in(child)),
                );
            }
        }
        &self.placements[known..]
    }
}
