//! `rename`: gives each assignment of a multiply-assigned variable a fresh variable, which
//! completes SSA form.
//!
//! After `phi-insert`, the assignment that reaches a read is the nearest one above it in the
//! dominator tree. So one walk of that tree, with a stack of versions, finds them all (Cytron et
//! al., "Efficiently Computing Static Single Assignment Form and the Control Dependence Graph",
//! 1991). A variable that is assigned once keeps its number.

use crate::analysis::{PhiInput, phi_inputs_by_predecessor};
use vouch_ir::cfg::{Cfg, Dominators};
use vouch_ir::{
    Block, Context, EntityRef, Function, Op, Operand, Pool, PrimaryMap, Stage, Transfer, Var,
    VarData, Witness,
};

/// Runs `rename`, which must follow `phi-insert`, and leaves the function in SSA form.
pub fn run(function: &mut Function, _: &Context) -> Witness {
    if function.is_ssa || function.stage >= Stage::Allocated {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let phi_inputs = phi_inputs_by_predecessor(function);
    let mut renamer = Renamer::new(function);
    for param in &mut function.params {
        *param = renamer.assign(*param, &mut function.vars, &mut function.pool);
    }
    // An unreachable block is a tree of its own, and what it reads does not matter.
    let unreachable: Vec<Block> = function
        .layout
        .iter()
        .copied()
        .filter(|&block| !cfg.is_reachable(block))
        .collect();
    let mut ancestors: Vec<(Block, usize)> = Vec::new();
    for &block in dominators.preorder().iter().chain(&unreachable) {
        while let Some((_, depth)) =
            ancestors.pop_if(|(ancestor, _)| Some(*ancestor) != dominators.parent(block))
        {
            renamer.unwind(depth);
        }
        ancestors.push((block, renamer.shadowed.len()));
        renamer.rename_block(function, block, &phi_inputs[block]);
    }
    function.is_ssa = true;
    Witness::default()
}

/// The state of the walk. Both tables are indexed by the variables that the function had before.
struct Renamer {
    /// How often each is assigned, up to 255.
    assignments: Vec<u8>,
    /// The version that a read gets at this point.
    current: Vec<Var>,
    /// An undo log: each variable that got a new version, with the version before.
    shadowed: Vec<(Var, Var)>,
}

impl Renamer {
    fn new(function: &Function) -> Renamer {
        let mut assignments = vec![0u8; function.vars.len()];
        for var in function
            .insts()
            .flat_map(|inst| function.results(inst))
            .chain(&function.params)
        {
            assignments[var.index()] = assignments[var.index()].saturating_add(1);
        }
        Renamer {
            assignments,
            current: function.vars.keys().collect(),
            shadowed: Vec::new(),
        }
    }

    /// The variable that this assignment of `var` is to have.
    fn assign(&mut self, var: Var, vars: &mut PrimaryMap<Var, VarData>, pool: &mut Pool) -> Var {
        if self.assignments[var.index()] <= 1 {
            return var;
        }
        let version = vars.push(vars[var]);
        let shadowed = std::mem::replace(&mut self.current[var.index()], version);
        self.shadowed.push((var, shadowed));
        pool.record(Transfer::Version { var, version });
        version
    }

    fn read(&self, operand: &mut Operand) {
        if let Operand::Var(var) = operand {
            *var = self.current[var.index()];
        }
    }

    fn unwind(&mut self, depth: usize) {
        for (var, version) in self.shadowed.drain(depth..).rev() {
            self.current[var.index()] = version;
        }
    }

    fn rename_block(&mut self, function: &mut Function, block: Block, phi_inputs: &[PhiInput]) {
        for inst in &function.blocks[block].insts {
            if inst.op != Op::Phi {
                for arg in function.pool.args_mut(inst).iter_mut() {
                    self.read(arg);
                }
            }
            for index in 0..function.pool.results(inst).len() {
                let var = function.pool.results(inst)[index];
                let version = self.assign(var, &mut function.vars, &mut function.pool);
                function.pool.results_mut(inst)[index] = version;
            }
        }
        for input in phi_inputs {
            let phi = input.site.inst(function);
            self.read(&mut function.pool.args_mut(&phi)[input.position as usize]);
        }
    }
}
