//! Why `phi-insert` placed each phi: the assignments that have its block in their dominance
//! frontiers.

use crate::listing::{LineKind, Row};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::text::Labels;
use vouch_ir::{Block, Function, Op, Var};

#[derive(Serialize)]
pub struct Placement {
    /// The phi's row.
    row: usize,
    /// The blocks that assign its variable, perhaps by another phi, and whose frontiers hold its
    /// block.
    assigners: Vec<String>,
}

/// For the phis among the rows that have no parent.
pub fn placements(function: &Function, rows: &[Row], parents: &[Vec<usize>]) -> Vec<Placement> {
    let cfg = Cfg::new(function);
    let labels = Labels::new(function);
    let frontiers = Dominators::new(&cfg).frontiers(&cfg);
    // Each block that assigns a variable, and whether by a phi.
    let mut assigners: HashMap<Var, BTreeSet<(Block, bool)>> = HashMap::new();
    for &block in cfg.reverse_postorder() {
        for inst in &function.blocks[block].insts {
            for &var in function.results(inst) {
                assigners
                    .entry(var)
                    .or_default()
                    .insert((block, inst.op == Op::Phi));
            }
        }
    }
    let is_placed =
        |&(index, row): &(usize, &Row)| row.line.kind == LineKind::Phi && parents[index].is_empty();
    let explain = |(index, row): (usize, &Row)| {
        let join = row.block?;
        let blocks = assigners.get(row.defined.first()?)?;
        let causes = blocks
            .iter()
            .filter(|&&cause| cause != (join, true) && frontiers[cause.0].contains(&join));
        let mut assigners: Vec<String> = causes.map(|cause| labels.block(cause.0)).collect();
        assigners.dedup();
        Some(Placement {
            row: index,
            assigners,
        })
    };
    rows.iter()
        .enumerate()
        .filter(is_placed)
        .filter_map(explain)
        .collect()
}
