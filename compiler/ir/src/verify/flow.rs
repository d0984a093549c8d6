//! The rules that span blocks: phis against predecessors, single assignment, and definite
//! assignment.
//!
//! One walk of the dominator tree clears each read that an assignment dominates, which in SSA form
//! must be all of them. Outside SSA form a variable may be assigned on each of several paths, so
//! for each remaining read we search backwards for a path from the entry that does not assign it.

use super::{Violation, require};
use crate::cfg::{Cfg, Dominators, Lists};
use crate::text::var_label;
use crate::{Block, EntityRef, Function, Op, Stage, Var};
use fixedbitset::FixedBitSet;

/// A read of `var` by an instruction. It happens in block `from`, which for a phi is a predecessor.
#[derive(Clone, Copy)]
struct Read {
    var: Var,
    from: Block,
    block: Block,
    index: usize,
}

impl Read {
    fn violation(self, function: &Function, problem: &str) -> Violation {
        Violation::at(self.block, self.index)(
            format!("{} {problem}", var_label(function, self.var)).into(),
        )
    }
}

pub fn check(function: &Function) -> Result<(), Violation> {
    if function.stage == Stage::Framed {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let phi_reads = phis(function, &cfg)?;
    if function.stage == Stage::Allocated {
        return Ok(());
    }
    if function.is_ssa {
        single_assignment(function)?;
    }
    let undominated = undominated_reads(
        function,
        &cfg,
        &Lists::new(function.blocks.len(), &phi_reads),
    );
    match undominated.first() {
        None => Ok(()),
        Some(read) if function.is_ssa => {
            Err(read.violation(function, "is read where its definition does not dominate"))
        }
        Some(_) => assigned_on_every_path(function, &cfg, undominated),
    }
}

/// Checks each phi against its block's predecessors, and lists what it reads by predecessor.
fn phis(function: &Function, cfg: &Cfg) -> Result<Vec<(Block, Read)>, Violation> {
    const RULE: &str = "a phi lists each predecessor of its block once";
    let mut reads = Vec::new();
    let mut awaited = FixedBitSet::with_capacity(function.blocks.len());
    for &block in &function.layout {
        for (index, phi) in function.phis(block).iter().enumerate() {
            let predecessors = cfg.predecessors(block);
            require(function.args(phi).len() == 2 * predecessors.len(), RULE)
                .map_err(Violation::at(block, index))?;
            awaited.extend(predecessors.iter().map(|predecessor| predecessor.index()));
            for (from, value) in function.pool.phi_inputs(phi) {
                require(awaited.contains(from.index()), RULE)
                    .map_err(Violation::at(block, index))?;
                awaited.remove(from.index());
                reads.extend(value.as_var().map(|var| {
                    (
                        from,
                        Read {
                            var,
                            from,
                            block,
                            index,
                        },
                    )
                }));
            }
        }
    }
    Ok(reads)
}

fn single_assignment(function: &Function) -> Result<(), Violation> {
    let mut assigned = FixedBitSet::with_capacity(function.vars.len());
    assigned.extend(function.params.iter().map(|param| param.index()));
    for &block in &function.layout {
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            let is_first = function
                .results(inst)
                .iter()
                .all(|var| !assigned.put(var.index()));
            require(is_first, "in SSA a variable has one definition")
                .map_err(Violation::at(block, index))?;
        }
    }
    Ok(())
}

fn undominated_reads(function: &Function, cfg: &Cfg, phi_reads: &Lists<Block, Read>) -> Vec<Read> {
    let dominators = Dominators::new(cfg);
    // A block that assigns each variable. It changes only once the walk has left that block's
    // subtree for good.
    let mut assigner = vec![None; function.vars.len()];
    function
        .params
        .iter()
        .for_each(|param| assigner[param.index()] = Some(function.entry()));
    let mut reads = Vec::new();
    for &block in dominators.preorder() {
        let covers = |assigner: Option<Block>| {
            assigner.is_some_and(|assigner| dominators.dominates(assigner, block))
        };
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            if inst.op != Op::Phi {
                let vars = function.args(inst).iter().filter_map(|arg| arg.as_var());
                let undominated = vars.filter(|var| !covers(assigner[var.index()]));
                reads.extend(undominated.map(|var| Read {
                    var,
                    from: block,
                    block,
                    index,
                }));
            }
            for var in function.results(inst) {
                if !covers(assigner[var.index()]) {
                    assigner[var.index()] = Some(block);
                }
            }
        }
        reads.extend(
            phi_reads[block]
                .iter()
                .filter(|read| !covers(assigner[read.var.index()])),
        );
    }
    reads
}

fn assigned_on_every_path(
    function: &Function,
    cfg: &Cfg,
    mut reads: Vec<Read>,
) -> Result<(), Violation> {
    let mut assignments = Vec::new();
    for &block in &function.layout {
        let results = function.blocks[block]
            .insts
            .iter()
            .flat_map(|inst| function.results(inst));
        assignments.extend(results.map(|&var| (var, block)));
    }
    let assigners = Lists::new(function.vars.len(), &assignments);
    // The variable for which each block's end needs no further search.
    let mut settled = vec![None; function.blocks.len()];
    let mut work = Vec::new();
    reads.sort_by_key(|read| read.var);
    for group in reads.chunk_by(|a, b| a.var == b.var) {
        let var = group[0].var;
        assigners[var]
            .iter()
            .for_each(|block| settled[block.index()] = Some(var));
        for read in group {
            work.push(read.from);
            while let Some(block) = work.pop() {
                if block == function.entry() {
                    return Err(read.violation(function, "may be read before it is assigned"));
                }
                let predecessors = cfg.predecessors(block).iter();
                work.extend(
                    predecessors.filter(|block| settled[block.index()].replace(var) != Some(var)),
                );
            }
        }
    }
    Ok(())
}
