//! Phis. A narrow integer has one representation on every edge, and the witness says which.

use super::{KnownExtension, Selector};
use smallvec::{SmallVec, smallvec};
use vouch_ir::{Block, Claim, Cond, Expr, Op, Operand, SecondaryMap, Side, Type, UnaryOp, Var};

impl Selector<'_> {
    /// Binds an old phi. The new one is built last, when the block's predecessors are known.
    pub(super) fn phi(&mut self, result: Var) {
        let conversions: &[UnaryOp] = match self.source.ty(result.into()) {
            Type::F128 => &[UnaryOp::LowHalf, UnaryOp::HighHalf],
            Type::I8 | Type::I16 | Type::I32 if self.source.prefers_sign(result) => {
                &[UnaryOp::Sext]
            }
            Type::I8 | Type::I16 => &[UnaryOp::Zext],
            _ => &[],
        };
        for (new, &conversion) in self.phi_results(result).into_iter().zip(conversions) {
            let old = Expr::Unary(
                conversion,
                Type::I64,
                Box::new(Expr::Operand(Side::Old, result.into())),
            );
            let condition = Expr::Compare(
                Cond::Eq,
                Box::new(Expr::Operand(Side::New, new.into())),
                Box::new(old),
            );
            self.witness.claims.push(Claim {
                block: self.origin,
                condition,
            });
        }
    }

    /// The variables of the new phis that stand for an old phi or select.
    pub(super) fn phi_results(&mut self, result: Var) -> SmallVec<[Var; 2]> {
        let ty = self.source.ty(result.into());
        if ty == Type::F128 {
            if !self.high_halves.contains_key(&result) {
                let halves = [(); 2].map(|()| self.temporary(Type::I64).into());
                self.define_halves(result, halves);
            }
            return self
                .halves(result.into())
                .into_iter()
                .filter_map(Operand::as_var)
                .collect();
        }
        if ty.is_int() {
            self.known[result] =
                KnownExtension::extended(ty.bits(), self.source.prefers_sign(result));
        }
        smallvec![result]
    }

    /// What those phis take for an old operand.
    pub(super) fn phi_values(&mut self, result: Var, value: Operand) -> SmallVec<[Operand; 2]> {
        let values: SmallVec<[Operand; 2]> = match self.source.ty(value) {
            Type::F128 => self.halves(value).into(),
            ty if ty.is_int() => smallvec![self.extended(value, self.source.prefers_sign(result))],
            _ => smallvec![self.low(value)],
        };
        values
            .into_iter()
            .map(|value| self.movable(value))
            .collect()
    }

    /// Computes what this block gives the phis of its successors.
    pub(super) fn phi_inputs(&mut self) {
        for &(result, value) in self.source.phi_inputs(self.origin) {
            for (phi, value) in self
                .phi_results(result)
                .into_iter()
                .zip(self.phi_values(result, value))
            {
                self.phi_inputs.insert((phi, self.origin), value);
            }
        }
    }

    pub(super) fn build_phis(&mut self) {
        // Each new predecessor, with the old block that it is part of.
        let mut predecessors = SecondaryMap::<Block, Vec<(Block, Block)>>::new();
        for &origin in self
            .cfg
            .order()
            .iter()
            .filter(|&&origin| !self.source.phi_inputs(origin).is_empty())
        {
            for part in self.parts(origin) {
                for successor in self.function.successors(part) {
                    if predecessors[successor].last() != Some(&(part, origin)) {
                        predecessors[successor].push((part, origin));
                    }
                }
            }
        }
        let source = self.source;
        let mut args = Vec::new();
        for &block in self.cfg.order() {
            let mut phis = Vec::new();
            for old in source
                .insts(block)
                .iter()
                .take_while(|inst| inst.op == Op::Phi)
            {
                for phi in self.phi_results(source.pool.results(old)[0]) {
                    let input = |&(part, origin): &(Block, Block)| {
                        [part.into(), self.phi_inputs[&(phi, origin)]]
                    };
                    args.clear();
                    args.extend(predecessors[block].iter().flat_map(input));
                    phis.push(self.function.pool.derive(old, Op::Phi, &[phi], &args));
                }
            }
            self.function.blocks[block].insts.splice(0..0, phis);
        }
    }
}
