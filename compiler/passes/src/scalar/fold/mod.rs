//! `fold`: constant folding and algebraic simplification. It rewrites each instruction in place, to
//! a copy or to simpler operations with the same value.
//!
//! A rewrite may look through copies and at the operations that define the arguments, which in SSA
//! form still hold their values. Blocks are visited after their dominators, so those definitions
//! are already folded. Every variable keeps its value, so the witness is empty. What falls out of
//! use is left to `dce`.
//!
//! Most rewrites are rows of the table in [`rules`]. `simplify` tries those and the ones that the
//! table cannot state.

mod address;
mod apply;
mod bits;
mod compare;
mod convert;

pub mod rules;
mod simplify;

use crate::analysis::evaluate::{Evaluator, target_for};
use crate::ssa::edit;
use bits::KnownBits;
use smallvec::SmallVec;
use vouch_ir::cfg::Cfg;
use vouch_ir::{
    BinaryOp, Cond, Context, EntityRef, FloatEnvironment, Function, Home, Inst, Op, Operand, Pool,
    PrimaryMap, Type, UnaryOp, Var, VarData, Witness,
};

/// A cap on the rewrites of one instruction and of those that it gives rise to, which keeps the
/// pass linear.
const MAX_REWRITES: u32 = 24;

/// Runs `fold` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let values = count_uses(function, &cfg);
    let Function {
        blocks,
        pool,
        vars,
        slots,
        codegen,
        ..
    } = function;
    let mut folder = Folder {
        evaluator: Evaluator {
            slots,
            globals: context.globals,
            codegen: *codegen,
        },
        context: *context,
        vars,
        values,
        emitted: Vec::new(),
        fuel: 0,
    };
    let mut has_lost_edges = false;
    let mut unfolded = Vec::new();
    for &block in cfg.reverse_postorder() {
        let insts = &mut blocks[block].insts;
        unfolded.append(insts);
        for mut inst in unfolded.drain(..) {
            folder.fuel = MAX_REWRITES;
            match (inst.op, pool.results(&inst)) {
                (Op::Branch | Op::Switch, _) => {
                    has_lost_edges |= folder.fold_terminator(pool, &mut inst);
                }
                (Op::Phi, _) => {}
                (op, &[result]) if !op.is_event() => folder.fold_value(pool, &mut inst, result),
                _ => {}
            }
            let emitted = folder.emitted.drain(..);
            insts.extend(
                emitted.map(|(result, Operation { op, args })| {
                    pool.inst(op, &[result], &args, inst.loc)
                }),
            );
            insts.push(inst);
        }
    }
    if has_lost_edges {
        edit::prune(function);
    }
    Witness::default()
}

/// Counts the uses of each variable. Going backwards meets every use before the definition, except
/// for uses in phis, which are therefore counted first.
fn count_uses(function: &Function, cfg: &Cfg) -> Vec<VarFacts> {
    let unused = |data: &VarData| VarFacts {
        definition: None,
        bits: KnownBits::unknown(data.ty),
        uses: 0,
        is_address: true,
    };
    let mut values: Vec<VarFacts> = function.vars.values().map(unused).collect();
    let blocks = cfg.reverse_postorder();
    let phis = blocks.iter().flat_map(|&block| function.phis(block));
    let others = blocks
        .iter()
        .flat_map(|&block| &function.blocks[block].insts)
        .filter(|inst| inst.op != Op::Phi);
    for inst in phis.chain(others.rev()) {
        let first_is_address = match inst.op {
            Op::Load(_) | Op::Store(_) => true,
            Op::Copy | Op::PtrAdd => values[function.results(inst)[0].index()].is_address,
            _ => false,
        };
        for (position, arg) in function.args(inst).iter().enumerate() {
            if let Operand::Var(var) = arg {
                values[var.index()].uses += 1;
                values[var.index()].is_address &= position == 0 && first_is_address;
            }
        }
    }
    values
}

/// An opcode and its arguments.
#[derive(Clone, PartialEq)]
struct Operation {
    op: Op,
    args: SmallVec<[Operand; 3]>,
}

impl Operation {
    fn new(op: Op, args: &[Operand]) -> Operation {
        Operation {
            op,
            args: SmallVec::from_slice(args),
        }
    }

    fn copy(value: Operand) -> Operation {
        Operation::new(Op::Copy, &[value])
    }

    fn unary(op: UnaryOp, value: Operand) -> Operation {
        Operation::new(Op::Unary { op, strict: false }, &[value])
    }

    fn binary(op: BinaryOp, left: Operand, right: Operand) -> Operation {
        Operation::new(Op::Binary { op, strict: false }, &[left, right])
    }

    fn compare(cond: Cond, left: Operand, right: Operand) -> Operation {
        Operation::new(Op::Compare(cond), &[left, right])
    }
}

/// What is known of a variable.
struct VarFacts {
    /// Its definition, once that is folded. No argument in it is the result of a copy.
    definition: Option<Operation>,
    bits: KnownBits,
    /// How many arguments read it. Like `is_address`, this decides only whether a rewrite is
    /// profitable, never whether it is right.
    uses: u32,
    /// It is used only as the address of loads and stores.
    is_address: bool,
}

struct Folder<'a> {
    evaluator: Evaluator<'a>,
    context: Context<'a>,
    vars: &'a mut PrimaryMap<Var, VarData>,
    values: Vec<VarFacts>,
    /// The new instructions that go before the current one.
    emitted: Vec<(Var, Operation)>,
    /// How many more rewrites the current instruction may cause.
    fuel: u32,
}

impl Folder<'_> {
    fn definition(&self, operand: Operand) -> Option<(Op, &[Operand])> {
        let definition = self.values[operand.as_var()?.index()].definition.as_ref();
        // Rules repeat the comparisons that they see through, and the flags may have been cleared
        // since this one ran.
        let is_repeatable = |operation: &&Operation| {
            !matches!(operation.op, Op::Compare(cond) if cond.is_float())
                || self.evaluator.codegen.float_environment == FloatEnvironment::Ignored
        };
        definition
            .filter(is_repeatable)
            .map(|operation| (operation.op, &operation.args[..]))
    }

    /// The arguments of the operand's definition, if that is this operation, strict or not.
    fn as_binary(&self, operand: Operand, wanted: BinaryOp) -> Option<[Operand; 2]> {
        match self.definition(operand)? {
            (Op::Binary { op, .. }, &[a, b]) if op == wanted => Some([a, b]),
            _ => None,
        }
    }

    /// The opcode and the argument of the operand's definition, if that is a unary operation.
    fn as_unary(&self, operand: Operand) -> Option<(UnaryOp, Operand)> {
        match self.definition(operand)? {
            (Op::Unary { op, .. }, &[a]) => Some((op, a)),
            _ => None,
        }
    }

    /// The source of the operand if that is a copy, or else the operand itself.
    fn origin(&self, operand: Operand) -> Operand {
        if let Some((Op::Copy, &[source])) = self.definition(operand) {
            source
        } else {
            operand
        }
    }

    fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Var(var) => self.vars[var].ty,
            Operand::Const(ty, _) => ty,
            _ => Type::Ptr,
        }
    }

    /// Whether its definition dies if the current instruction stops reading it.
    fn is_used_once(&self, operand: Operand) -> bool {
        operand
            .as_var()
            .is_none_or(|var| self.values[var.index()].uses <= 1)
    }

    /// Counts more uses of the operands.
    fn acquire(&mut self, operands: &[Operand], uses: u32) {
        for var in operands.iter().filter_map(|operand| operand.as_var()) {
            self.values[var.index()].uses += uses;
        }
    }

    /// Counts one use less of each operand, and of the arguments of what dies as a result.
    fn release(&mut self, operands: &[Operand]) {
        let mut released = SmallVec::<[Operand; 8]>::from_slice(operands);
        while let Some(operand) = released.pop() {
            let Some(value) = operand.as_var().map(|var| &mut self.values[var.index()]) else {
                continue;
            };
            if value.uses == 1 {
                released.extend(
                    value
                        .definition
                        .iter()
                        .flat_map(|operation| operation.args.iter().copied()),
                );
            }
            value.uses = value.uses.saturating_sub(1);
        }
    }

    /// Rewrites the operation until no rule applies or the fuel runs out.
    fn simplest(&mut self, mut operation: Operation, ty: Type) -> Operation {
        while self.fuel > 0 {
            let constant = self
                .evaluator
                .value(operation.op, ty, &operation.args)
                .map(Operation::copy);
            let Some(simpler) = constant.or_else(|| self.simplify(&operation, ty)) else {
                break;
            };
            operation = simpler;
            self.fuel = self.fuel.saturating_sub(1);
        }
        operation
    }

    /// The value of an operation, from a new instruction if it needs one.
    fn emit(&mut self, operation: Operation, ty: Type) -> Operand {
        self.fuel = self.fuel.saturating_sub(1);
        let operation = self.simplest(operation, ty);
        if operation.op == Op::Copy {
            return operation.args[0];
        }
        let result = self.vars.push(VarData {
            ty,
            home: Home::Virtual,
            name: None,
        });
        self.acquire(&operation.args, 1);
        let bits = self.bits_of_result(&operation, ty);
        self.values.push(VarFacts {
            definition: Some(operation.clone()),
            bits,
            uses: 0,
            is_address: false,
        });
        self.emitted.push((result, operation));
        result.into()
    }

    fn fold_value(&mut self, pool: &mut Pool, inst: &mut Inst, result: Var) {
        let ty = self.vars[result].ty;
        let original = Operation {
            op: inst.op,
            args: pool
                .args(inst)
                .iter()
                .map(|&arg| self.origin(arg))
                .collect(),
        };
        let mut operation = self.simplest(original.clone(), ty);
        if self.values[result.index()].is_address
            && let Some(displaced) = self.with_offset_outermost(&operation)
        {
            operation = self.simplest(displaced, ty);
        }
        if operation != original {
            inst.op = operation.op;
            pool.set_args(inst, &operation.args);
        }
        if operation != original || operation.op == Op::Copy {
            self.acquire(
                &operation.args,
                if operation.op == Op::Copy {
                    self.values[result.index()].uses
                } else {
                    1
                },
            );
            self.release(&original.args);
        }
        self.values[result.index()].bits = self.bits_of_result(&operation, ty);
        self.values[result.index()].definition = Some(operation);
    }

    /// Simplifies a branch or a switch. Returns whether it became a jump.
    fn fold_terminator(&mut self, pool: &mut Pool, inst: &mut Inst) -> bool {
        if inst.op == Op::Branch
            && let Some(args) =
                self.simpler_choice(self.origin(pool.args(inst)[0]), &pool.args(inst)[1..])
        {
            self.acquire(&args[..1], 1);
            self.release(&[self.origin(pool.args(inst)[0])]);
            pool.args_mut(inst).copy_from_slice(&args);
        }
        let target = target_for(
            &self.evaluator,
            inst.op,
            self.origin(pool.args(inst)[0]),
            pool.args(inst),
        );
        target
            .map(|target| *inst = pool.derive(inst, Op::Jump, &[], &[target.into()]))
            .is_some()
    }
}
