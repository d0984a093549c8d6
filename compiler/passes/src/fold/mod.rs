//! `fold`: rewrites each instruction in place, to a copy or to a simpler operation with the same value.
//!
//! It looks through copies and at the operations that define the arguments, which in SSA still hold their values. Blocks
//! are visited after their dominators, so those are already folded. What falls out of use is left to `dce`.

mod matcher;
pub mod rules;
mod simplify;

use crate::edit;
use crate::evaluate::{Evaluator, target_for};
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::*;

/// A cap on the rewrites of one instruction, which keeps the pass linear.
const MAX_REWRITES: usize = 8;

pub fn run(function: &mut Function, &Context { globals, .. }: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let Function { blocks, pool, vars, slots, .. } = function;
    let evaluator = Evaluator { slots, globals };
    let mut folder = Folder { evaluator, vars, definitions: vec![None; vars.len()] };
    let mut has_lost_edges = false;
    for &block in cfg.reverse_postorder() {
        for inst in &mut blocks[block].insts {
            match (inst.op, pool.results(inst)) {
                (Op::Branch | Op::Switch, _) => has_lost_edges |= folder.fold_terminator(pool, inst),
                (Op::Phi, _) => {}
                (op, &[result]) if !op.is_event() => folder.fold_value(pool, inst, result),
                _ => {}
            }
        }
    }
    if has_lost_edges {
        edit::prune(function);
    }
    Witness::default()
}

/// An opcode and its arguments.
#[derive(Clone)]
struct Operation {
    op: Op,
    args: SmallVec<[Operand; 3]>,
}

impl Operation {
    fn new(op: Op, args: &[Operand]) -> Operation {
        Operation { op, args: SmallVec::from_slice(args) }
    }

    fn copy(value: Operand) -> Operation {
        Operation::new(Op::Copy, &[value])
    }
}

struct Folder<'a> {
    evaluator: Evaluator<'a>,
    vars: &'a PrimaryMap<Var, VarData>,
    /// The folded definitions so far. No argument in them is the result of a copy.
    definitions: Vec<Option<Operation>>,
}

impl Folder<'_> {
    fn definition(&self, operand: Operand) -> Option<(Op, &[Operand])> {
        self.definitions[operand.as_var()?.index()].as_ref().map(|operation| (operation.op, &operation.args[..]))
    }

    fn origin(&self, operand: Operand) -> Operand {
        if let Some((Op::Copy, &[source])) = self.definition(operand) { source } else { operand }
    }

    fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Var(var) => self.vars[var].ty,
            Operand::Const(ty, _) => ty,
            _ => Type::Ptr,
        }
    }

    fn fold_value(&mut self, pool: &mut Pool, inst: &mut Inst, result: Var) {
        let ty = self.vars[result].ty;
        let args = pool.args(inst).iter().map(|&arg| self.origin(arg)).collect();
        let mut operation = Operation { op: inst.op, args };
        for _ in 0..MAX_REWRITES {
            let constant = self.evaluator.value(operation.op, ty, &operation.args).map(Operation::copy);
            let Some(simpler) = constant.or_else(|| self.simplify(&operation, ty)) else { break };
            operation = simpler;
            inst.op = operation.op;
            pool.set_args(inst, &operation.args);
        }
        self.definitions[result.index()] = Some(operation);
    }

    /// Whether it became a jump.
    fn fold_terminator(&self, pool: &mut Pool, inst: &mut Inst) -> bool {
        if let Some(target) = target_for(&self.evaluator, inst.op, self.origin(pool.args(inst)[0]), pool.args(inst)) {
            *inst = pool.inst(Op::Jump, &[], &[target.into()], inst.loc);
            return true;
        }
        if inst.op == Op::Branch
            && let Some(args) = self.simpler_choice(self.origin(pool.args(inst)[0]), &pool.args(inst)[1..])
        {
            pool.args_mut(inst).copy_from_slice(&args);
        }
        false
    }
}
