//! Copy propagation on places: drops a copy into a place that already has the value, and reads a
//! value from the register that it was copied from.

use crate::target::constant;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Block, Function, Home, Inst, Op, Operand, Reg, SecondaryMap, Var};

/// How many equalities are remembered.
const MAX_COPIES: usize = 16;

/// Pairs of a place and what it was copied from, while neither has changed. The oldest is first.
#[derive(Clone, Default)]
struct Copies(SmallVec<[(Var, Operand); 4]>);

pub fn run(function: &mut Function, cfg: &Cfg) {
    let mut at_end = SecondaryMap::<Block, Copies>::new();
    for &block in cfg.reverse_postorder() {
        // A predecessor that has not been visited has none.
        let mut copies = cfg
            .predecessors(block)
            .first()
            .map(|&from| at_end[from].clone())
            .unwrap_or_default();
        copies.0.retain(|pair| {
            cfg.predecessors(block)[1..]
                .iter()
                .all(|&from| at_end[from].0.contains(pair))
        });
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|inst| copies.step(function, inst));
        function.blocks[block].insts = insts;
        at_end[block] = copies;
    }
}

impl Copies {
    /// Moves over one instruction. Returns whether it stays.
    fn step(&mut self, function: &mut Function, inst: &Inst) -> bool {
        if let (Op::Copy, &[to], &[from]) = (inst.op, function.results(inst), function.args(inst)) {
            return self.copy(function, inst, to, from);
        }
        if self.0.is_empty() {
            return true;
        }
        if matches!(
            inst.op,
            Op::Rv(_) | Op::RvLoad { .. } | Op::RvStore { .. } | Op::RvBranch(_)
        ) {
            for arg in function.pool.args_mut(inst).iter_mut() {
                *arg = self.earlier_register(*arg);
            }
        }
        self.overwrite(function, inst);
        true
    }

    fn copy(&mut self, function: &mut Function, inst: &Inst, to: Var, from: Operand) -> bool {
        if from == to.into() || self.equals(from).any(|other| other == to.into()) {
            return false;
        }
        let is_cheap = |value: Operand| match value {
            Operand::Var(var) => var.reg().is_some(),
            Operand::Const(_, 0) => true,
            _ => to.reg().is_some() && constant::length(value) == 1,
        };
        let held = self
            .equals(from)
            .find(|&other| register(other).is_some())
            .filter(|_| !is_cheap(from));
        function.pool.args_mut(inst)[0] = held.unwrap_or_else(|| self.earlier_register(from));
        self.overwrite(function, inst);
        let is_followed = |var: Var| match function.vars[var].home {
            Home::Outgoing(_) => false,
            Home::Register => register(var.into()).is_some(),
            _ => true,
        };
        if is_followed(to) && from.as_var().is_none_or(is_followed) {
            if self.0.len() == MAX_COPIES {
                self.0.remove(0);
            }
            self.0.push((to, from));
        }
        true
    }

    /// The other places and constants that are known to have this value.
    fn equals(&self, value: Operand) -> impl Iterator<Item = Operand> {
        let source = self.source(value);
        let siblings = self
            .0
            .iter()
            .filter(move |&&(_, from)| from == value || Some(from) == source);
        source.into_iter().chain(siblings.map(|&(to, _)| to.into()))
    }

    fn source(&self, value: Operand) -> Option<Operand> {
        self.0
            .iter()
            .find(|&&(to, _)| value == to.into())
            .map(|&(_, from)| from)
    }

    /// The register that this one was copied from, or else itself. Reading that may leave the copy
    /// dead.
    fn earlier_register(&self, value: Operand) -> Operand {
        let earlier = self
            .source(value)
            .filter(|&source| register(source).is_some() && register(value).is_some());
        earlier.unwrap_or(value)
    }

    fn overwrite(&mut self, function: &Function, inst: &Inst) {
        let results = function.results(inst);
        let clobbers = function.clobbers(inst);
        let is_lost = |var: Var| {
            results.contains(&var) || var.reg().is_some_and(|reg| clobbers.contains(reg))
        };
        self.0
            .retain(|&mut (to, from)| !is_lost(to) && !from.as_var().is_some_and(is_lost));
    }
}

/// The register that the operand is, unless it is one that `frame` and `expand` may overwrite.
fn register(value: Operand) -> Option<Reg> {
    value
        .as_var()?
        .reg()
        .filter(|reg| ![Reg::SCRATCH, Reg::FLOAT_SCRATCH].contains(reg))
}
