//! Liveness by path exploration: for one variable at a time, walk back from each read until an
//! assignment.
//!
//! The work is in proportion to the size of the live range, with no iteration to a fixed point. See
//! Appel, "Modern Compiler Implementation" (1998), chapter 19.
//!
//! A phi reads at the end of its predecessor and assigns at the start of its own block. A parameter
//! is live into the entry if it is read. SSA form is not assumed, and clobbered registers do not
//! count as assigned.

use vouch_ir::cfg::{Cfg, Lists};
use vouch_ir::{Block, EntityRef, Function, Op, Var};

#[derive(Clone, Copy, Default)]
struct Marks {
    /// The marks hold only for the walk with this number.
    walk: u32,
    assigns: bool,
    live_in: bool,
    live_out: bool,
}

/// Finds the live range of one variable after another, reusing its storage.
pub struct VarLiveness<'a> {
    cfg: &'a Cfg,
    assigners: Lists<Var, Block>,
    /// The blocks that read a variable before they assign it.
    readers: Lists<Var, Block>,
    /// The blocks at whose end a phi reads it.
    phi_sources: Lists<Var, Block>,
    marks: Vec<Marks>,
    walk: u32,
    live_in: Vec<Block>,
    live_out: Vec<Block>,
}

impl<'a> VarLiveness<'a> {
    pub fn new(function: &Function, cfg: &'a Cfg) -> Self {
        let mut assigners = Vec::new();
        let mut readers = Vec::new();
        let mut phi_sources = Vec::new();
        let mut last_assigner = vec![None; function.vars.len()];
        for &block in &function.layout {
            for inst in &function.blocks[block].insts {
                if inst.op == Op::Phi {
                    let inputs = function.pool.phi_inputs(inst);
                    phi_sources
                        .extend(inputs.filter_map(|(from, value)| Some((value.as_var()?, from))));
                } else {
                    let vars = function.args(inst).iter().filter_map(|arg| arg.as_var());
                    readers.extend(
                        vars.filter(|var| last_assigner[var.index()] != Some(block))
                            .map(|var| (var, block)),
                    );
                }
                for &var in function.results(inst) {
                    if last_assigner[var.index()].replace(block) != Some(block) {
                        assigners.push((var, block));
                    }
                }
            }
        }
        let [assigners, readers, phi_sources] =
            [assigners, readers, phi_sources].map(|pairs| Lists::new(function.vars.len(), &pairs));
        let marks = vec![Marks::default(); function.blocks.len()];
        VarLiveness {
            cfg,
            assigners,
            readers,
            phi_sources,
            marks,
            walk: 0,
            live_in: Vec::new(),
            live_out: Vec::new(),
        }
    }

    /// The blocks that assign `var`, each once.
    pub fn assigners(&self, var: Var) -> &[Block] {
        &self.assigners[var]
    }

    /// Finds the live range of `var`, which the queries then describe.
    pub fn trace(&mut self, var: Var) {
        self.trace_within(var, usize::MAX);
    }

    /// The same, if the range has no more than this many edges. Otherwise it stops early and returns
    /// false, and the queries mean nothing.
    pub fn trace_within(&mut self, var: Var, most_edges: usize) -> bool {
        self.walk += 1;
        self.live_in.clear();
        self.live_out.clear();
        for index in 0..self.assigners[var].len() {
            self.marks_mut(self.assigners[var][index]).assigns = true;
        }
        for index in 0..self.readers[var].len() {
            self.reach_start(self.readers[var][index]);
        }
        for index in 0..self.phi_sources[var].len() {
            self.reach_end(self.phi_sources[var][index]);
        }
        let mut done = 0;
        let mut edges = 0;
        while let Some(&block) = self.live_in.get(done) {
            edges += self.cfg.predecessors(block).len();
            if edges > most_edges {
                return false;
            }
            for &predecessor in self.cfg.predecessors(block) {
                self.reach_end(predecessor);
            }
            done += 1;
        }
        true
    }

    pub fn is_live_in(&self, block: Block) -> bool {
        let marks = self.marks[block.index()];
        marks.walk == self.walk && marks.live_in
    }

    pub fn is_live_out(&self, block: Block) -> bool {
        let marks = self.marks[block.index()];
        marks.walk == self.walk && marks.live_out
    }

    fn marks_mut(&mut self, block: Block) -> &mut Marks {
        let marks = &mut self.marks[block.index()];
        if marks.walk != self.walk {
            *marks = Marks {
                walk: self.walk,
                ..Marks::default()
            };
        }
        marks
    }

    fn reach_start(&mut self, block: Block) {
        if !std::mem::replace(&mut self.marks_mut(block).live_in, true) {
            self.live_in.push(block);
        }
    }

    fn reach_end(&mut self, block: Block) {
        let marks = self.marks_mut(block);
        if !std::mem::replace(&mut marks.live_out, true) {
            if !marks.assigns {
                self.reach_start(block);
            }
            self.live_out.push(block);
        }
    }
}

/// The variables that are live at each end of each block, in order of index.
pub struct Liveness {
    live_in: Lists<Block, Var>,
    live_out: Lists<Block, Var>,
}

impl Liveness {
    /// Finds the live range of every variable.
    pub fn new(function: &Function, cfg: &Cfg) -> Liveness {
        let mut range = VarLiveness::new(function, cfg);
        let mut live_in = Vec::new();
        let mut live_out = Vec::new();
        for var in function.vars.keys() {
            range.trace(var);
            live_in.extend(range.live_in.iter().map(|&block| (block, var)));
            live_out.extend(range.live_out.iter().map(|&block| (block, var)));
        }
        let count = function.blocks.len();
        Liveness {
            live_in: Lists::new(count, &live_in),
            live_out: Lists::new(count, &live_out),
        }
    }

    /// Those that are live as the block starts, without the results of its own phis.
    pub fn live_in(&self, block: Block) -> &[Var] {
        &self.live_in[block]
    }

    /// Those that are live as the block ends, with what the phis of its successors read from it.
    pub fn live_out(&self, block: Block) -> &[Var] {
        &self.live_out[block]
    }
}
