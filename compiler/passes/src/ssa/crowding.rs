//! Which variables are better left in memory, because SSA form would cost too much.
//!
//! A join has a phi for each variable that differs between its edges, with an input for each edge.
//! When many temporaries are live at an error label that many places go to, that is quadratic in the
//! size of the function, and so are the copies that the phis become. Such a function is *crowded*.
//! It keeps in memory each variable whose live range is out of proportion to its accesses, since
//! few of those would have had a register.
//!
//! An interpreter also has a wide join, but few variables for its size, so it is not crowded.

use super::phi_insert::FrontierSearch;
use crate::analysis::VarLiveness;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Function, SecondaryMap, Var};

/// Only the phis of joins with this many edges are counted.
const WIDE_JOIN: usize = 16;
/// A function is crowded if they have more inputs than this for each of its instructions.
const INPUTS_PER_INSTRUCTION: usize = 4;
/// In a crowded function, how many edges a variable may be live on for each of its accesses.
const EDGES_PER_ACCESS: usize = 16;

/// Whether this many new variables could crowd the function. It is quick, and seldom true.
pub fn is_possible(function: &Function, cfg: &Cfg, variables: usize) -> bool {
    let blocks = function.layout.iter();
    let inputs_of_each: usize = blocks.map(|&block| counted_inputs(cfg, block)).sum();
    variables * inputs_of_each > most_inputs(function)
}

/// Marks those of the variables, which have no phis yet, that should have stayed in memory.
pub fn too_costly(function: &Function, cfg: &Cfg, vars: &[Var]) -> SecondaryMap<Var, bool> {
    let mut range = VarLiveness::new(function, cfg);
    let mut is_costly = SecondaryMap::new();
    if is_crowded(function, cfg, vars, &mut range) {
        let accesses = access_counts(function);
        for &var in vars {
            is_costly[var] = !range.trace_within(var, accesses[var] * EDGES_PER_ACCESS);
        }
    }
    is_costly
}

/// It stops as soon as the answer is yes, since counting all the inputs is quadratic too.
fn is_crowded(function: &Function, cfg: &Cfg, vars: &[Var], range: &mut VarLiveness) -> bool {
    let most = most_inputs(function);
    let mut search = FrontierSearch::new(cfg);
    let mut inputs = 0;
    vars.iter().any(|&var| {
        range.trace(var);
        for &(join, _) in search.place(var, range) {
            inputs += counted_inputs(cfg, join);
        }
        inputs > most
    })
}

fn most_inputs(function: &Function) -> usize {
    function.inst_count() * INPUTS_PER_INSTRUCTION
}

fn counted_inputs(cfg: &Cfg, block: Block) -> usize {
    let edges = cfg.predecessors(block).len();
    if edges >= WIDE_JOIN { edges } else { 0 }
}

fn access_counts(function: &Function) -> SecondaryMap<Var, usize> {
    let mut counts = SecondaryMap::new();
    for inst in function.insts() {
        let read = function.args(inst).iter().filter_map(|arg| arg.as_var());
        for var in read.chain(function.results(inst).iter().copied()) {
            counts[var] += 1;
        }
    }
    counts
}
