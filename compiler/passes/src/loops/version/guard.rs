//! The code before a loop that computes the values which are assumed invariant, and chooses between
//! the two versions.

use super::invariants::AssumedInvariants;
use crate::analysis::claim::Root;
use crate::analysis::non_strict;
use crate::ssa::builder::Builder;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vouch_ir::{Block, EntityRef, Expr, Function, Inst, Loc, Op, Operand, Side, Type, Var};

/// For each value that is assumed invariant, the guard's copy of it.
pub struct HoistedValues {
    values: FxHashMap<Var, Operand>,
    first_new_var: usize,
}

impl HoistedValues {
    fn value(&self, operand: Operand) -> Operand {
        operand
            .as_var()
            .and_then(|var| self.values.get(&var))
            .copied()
            .unwrap_or(operand)
    }

    /// The expression with the guard's values in place of the loop's.
    pub fn name(&self, expr: &Expr) -> Expr {
        match expr {
            Expr::Operand(_, operand) => {
                let value = self.value(*operand);
                let is_new = value
                    .as_var()
                    .is_some_and(|var| var.index() >= self.first_new_var);
                Expr::Operand(if is_new { Side::New } else { Side::Old }, value)
            }
            Expr::Unary(op, ty, a) => Expr::Unary(*op, *ty, self.name(a).into()),
            Expr::Binary(op, a, b) => Expr::Binary(*op, self.name(a).into(), self.name(b).into()),
            _ => unreachable!("a line is made of arithmetic"),
        }
    }

    /// Turns the block's hoisted loads into copies of the guard's values.
    pub fn replace_loads(&self, function: &mut Function, block: Block) {
        for inst in function.blocks[block]
            .insts
            .iter_mut()
            .filter(|inst| matches!(inst.op, Op::Load(_)))
        {
            let result = function.pool.results(inst)[0];
            if let Some(&value) = self.values.get(&result) {
                *inst = function.pool.inst(Op::Copy, &[result], &[value], inst.loc);
            }
        }
    }
}

pub struct Guard<'a> {
    function: &'a mut Function,
    /// The block being written, and what it has so far.
    block: Block,
    insts: Vec<Inst>,
    loc: Loc,
    /// Where a test that fails goes.
    fallback: Block,
    hoisted: HoistedValues,
}

impl<'a> Guard<'a> {
    /// Takes the place of the preheader's jump.
    pub fn new(
        function: &'a mut Function,
        preheader: Block,
        fallback: Block,
        assumed: &AssumedInvariants,
    ) -> Self {
        let mut insts = std::mem::take(&mut function.blocks[preheader].insts);
        let loc = insts.pop().map_or(function.loc, |jump| jump.loc);
        let values = assumed
            .phis
            .iter()
            .map(|reloaded| (reloaded.phi, reloaded.first))
            .collect();
        let mut hoisted = HoistedValues {
            values,
            first_new_var: function.vars.len(),
        };
        for inst in &assumed.insts {
            let result = function.results(inst)[0];
            let args: SmallVec<[Operand; 3]> = function
                .args(inst)
                .iter()
                .map(|&arg| hoisted.value(arg))
                .collect();
            let ty = function.vars[result].ty;
            let value = Builder {
                function,
                insts: &mut insts,
                loc: inst.loc,
            }
            .compute(non_strict(inst.op), ty, &args);
            hoisted.values.insert(result, value);
        }
        Guard {
            function,
            block: preheader,
            insts,
            loc,
            fallback,
            hoisted,
        }
    }

    /// Branches to the original loop unless the test holds.
    pub fn require(&mut self, test: &Expr) {
        let holds = self.compute(test);
        let next = self.function.add_block();
        self.end_block(Op::Branch, &[holds, next.into(), self.fallback.into()]);
        self.block = next;
    }

    pub fn finish(mut self, target: Block) -> HoistedValues {
        self.end_block(Op::Jump, &[target.into()]);
        self.hoisted
    }

    fn end_block(&mut self, op: Op, args: &[Operand]) {
        self.function.blocks[self.block].insts = std::mem::take(&mut self.insts);
        self.function.push(self.block, op, &[], args, self.loc);
    }

    fn compute(&mut self, expr: &Expr) -> Operand {
        if let Expr::Operand(_, operand) = *expr {
            return self.hoisted.value(operand);
        }
        let Root { op, ty, args } = Root::of(expr);
        // A test does all its arithmetic in 64 bits.
        let ty = ty.unwrap_or(Type::I64);
        let args: Vec<Operand> = args.iter().map(|arg| self.compute(arg)).collect();
        Builder {
            function: self.function,
            insts: &mut self.insts,
            loc: self.loc,
        }
        .compute(op, ty, &args)
    }
}
