//! The function as it was before `isel`, with what the selector needs to know of each variable's
//! definition and uses.

use vouch_ir::{
    BinaryOp, Block, Cond, EntityRef, Function, Inst, Op, Operand, Pool, SecondaryMap, Target,
    Type, UnaryOp, Var,
};
use vouch_passes::analysis::WeightedCfg;

pub struct GenericFunction {
    pub pool: Pool,
    blocks: SecondaryMap<Block, Vec<Inst>>,
    vars: Vec<VarInfo>,
    /// The machine has no floats.
    is_soft: bool,
    /// For each block, the phis of its successors and the values that it gives them.
    phi_inputs: SecondaryMap<Block, Vec<(Var, Operand)>>,
}

#[derive(Clone, Copy)]
pub struct VarInfo {
    ty: Type,
    pub block: Block,
    /// The index of its definition in that block. A parameter has none.
    index: Option<u32>,
    pub uses: u32,
    /// Those that read an `i32`'s whole register, and need it sign-extended.
    pub word_uses: u32,
    pub signed_uses: u32,
    pub unsigned_uses: u32,
    pub feeds_phi: bool,
}

impl GenericFunction {
    /// Moves the code out of the function. What is unreachable is dropped.
    pub fn take(function: &mut Function, cfg: &WeightedCfg, target: &Target) -> GenericFunction {
        let block = function.entry();
        let unused = |ty| VarInfo {
            ty,
            block,
            index: None,
            uses: 0,
            word_uses: 0,
            signed_uses: 0,
            unsigned_uses: 0,
            feeds_phi: false,
        };
        let successor = function.pool.successor();
        let mut source = GenericFunction {
            pool: std::mem::replace(&mut function.pool, successor),
            blocks: SecondaryMap::new(),
            vars: function.vars.values().map(|data| unused(data.ty)).collect(),
            is_soft: !target.extensions.float,
            phi_inputs: SecondaryMap::new(),
        };
        for &block in &function.layout {
            source.blocks[block] = std::mem::take(&mut function.blocks[block].insts);
        }
        for &block in cfg.order() {
            source.count_uses(block);
        }
        source
    }

    fn count_uses(&mut self, block: Block) {
        for (index, inst) in self.blocks[block].iter().enumerate() {
            for result in self.pool.results(inst) {
                let info = &mut self.vars[result.index()];
                info.block = block;
                info.index = Some(index as u32);
            }
            for var in self.pool.args(inst).iter().filter_map(|arg| arg.as_var()) {
                let info = &mut self.vars[var.index()];
                info.uses += 1;
                info.word_uses += u32::from(reads_whole_word(inst.op, self.pool.args(inst)));
                info.feeds_phi |= inst.op == Op::Phi;
                info.signed_uses += u32::from(reads_signed(inst.op));
                info.unsigned_uses += u32::from(matches!(
                    inst.op,
                    Op::Unary {
                        op: UnaryOp::Zext,
                        ..
                    }
                ));
            }
            if inst.op == Op::Phi {
                for (predecessor, value) in self.pool.phi_inputs(inst) {
                    self.phi_inputs[predecessor].push((self.pool.results(inst)[0], value));
                }
            }
        }
    }

    pub fn insts(&self, block: Block) -> &[Inst] {
        &self.blocks[block]
    }

    pub fn phi_inputs(&self, predecessor: Block) -> &[(Var, Operand)] {
        &self.phi_inputs[predecessor]
    }

    pub fn info(&self, var: Var) -> &VarInfo {
        &self.vars[var.index()]
    }

    /// None for a temporary.
    pub fn home(&self, var: Var) -> Option<Block> {
        self.vars.get(var.index()).map(|info| info.block)
    }

    /// The type that the value is held and moved as. Without floats, a float is its bits.
    pub fn ty(&self, operand: Operand) -> Type {
        match self.own_type(operand) {
            Type::F32 if self.is_soft => Type::I32,
            Type::F64 if self.is_soft => Type::I64,
            ty => ty,
        }
    }

    /// The type that the generic function gives it.
    pub fn own_type(&self, operand: Operand) -> Type {
        match operand {
            Operand::Var(var) => self.info(var).ty,
            Operand::Const(ty, _) => ty,
            Operand::Slot(..) | Operand::Global(..) | Operand::Block(_) => Type::Ptr,
        }
    }

    /// The opcode and arguments of the instruction that defines the operand.
    pub fn definition(&self, operand: Operand) -> Option<(Op, &[Operand])> {
        let info = self.info(operand.as_var()?);
        let inst = &self.blocks[info.block][info.index? as usize];
        Some((inst.op, self.pool.args(inst)))
    }

    /// Whether a load or a phi should give this narrow integer sign-extended, and not
    /// zero-extended.
    pub fn prefers_sign(&self, var: Var) -> bool {
        let info = self.info(var);
        self.ty(var.into()) == Type::I32 || info.signed_uses > info.unsigned_uses
    }
}

fn reads_signed(op: Op) -> bool {
    matches!(
        op,
        Op::Unary {
            op: UnaryOp::Sext,
            ..
        } | Op::Compare(Cond::Slt | Cond::Sle)
            | Op::Binary {
                op: BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr,
                ..
            }
    )
}

fn reads_whole_word(op: Op, args: &[Operand]) -> bool {
    let has_small_constant = || {
        args.iter()
            .any(|arg| arg.as_signed().is_some_and(|value| value >= 0))
    };
    match op {
        Op::Binary {
            op: BinaryOp::And, ..
        }
        | Op::Compare(Cond::Eq | Cond::Ne | Cond::Ult | Cond::Ule) => !has_small_constant(),
        Op::Binary { op, .. } => matches!(op, BinaryOp::Or | BinaryOp::Xor),
        Op::Unary { op, .. } => op == UnaryOp::Sext,
        Op::Store(_) | Op::Branch | Op::Switch => false,
        _ => true,
    }
}
