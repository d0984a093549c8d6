//! Recognises a run of instructions that divides by a constant, where the old version has the division itself.
//!
//! The run is proved on an unknown dividend, so the solver sees it with nothing around it, and sees each divisor once.

use super::{Context, Executor, binary, unary};
use crate::model::{Cell, NEW};
use crate::term::Term;
use rustc_hash::FxHashMap;
use vouch_ir::{BinaryOp, Function, Inst, Op, Operand, Type, UnaryOp, Var};

const LONGEST_RUN: usize = 14;

#[derive(Clone, Copy)]
pub struct Division {
    op: BinaryOp,
    ty: Type,
    dividend: Var,
    divisor: u64,
}

/// By their results.
pub fn divisions(function: &Function) -> FxHashMap<Var, Division> {
    use BinaryOp::*;
    let as_division = |inst: &Inst| match (inst.op, function.args(inst)) {
        (
            Op::Binary { op: op @ (SDiv | UDiv | SRem | URem), .. },
            &[Operand::Var(dividend), Operand::Const(ty, divisor)],
        ) => Some((function.results(inst)[0], Division { op, ty, dividend, divisor })),
        _ => None,
    };
    function.insts().filter_map(as_division).collect()
}

impl Executor<'_> {
    /// The result of the instruction in hand as a division, if it ends such a run and is proved to be one.
    pub(super) fn as_division(&mut self, cx: &mut Context, result: Var, computed: Term) -> Option<Term> {
        cx.old_value(Cell::of(result)).filter(|&old| self.side == NEW && old != computed)?;
        let Division { op, ty, dividend, divisor } = *cx.old_divisions().get(&result)?;
        let is_typed_alike = |var: Var| self.function.vars.get(var).is_some_and(|data| data.ty == ty);
        let actual =
            self.cells.get(Cell::of(dividend)).filter(|_| is_typed_alike(dividend) && is_typed_alike(result))?;
        let divisor = cx.terms().constant(ty.bits(), divisor);
        // Most runs are right for any dividend. The others rely on its being small.
        let unknowns = [cx.terms().fresh(ty.bits()), cx.terms().stand_in(actual)];
        let is_proved = unknowns.into_iter().any(|unknown| {
            let expected = binary(cx.terms(), op, ty, unknown, divisor);
            self.rerun(cx, (dividend, unknown), result).is_some_and(|value| cx.prover.is_identity(expected, value))
        });
        is_proved.then(|| binary(cx.terms(), op, ty, actual, divisor))
    }

    /// What the latest instructions of the block, up to the one in hand, would make of `result` from this input alone.
    fn rerun(&self, cx: &mut Context, (input, value): (Var, Term), result: Var) -> Option<Term> {
        let (function, (block, last)) = (self.function, self.at);
        let earlier = &function.blocks[block].insts[last.saturating_sub(LONGEST_RUN)..=last];
        let run = earlier.rsplit(|inst| function.results(inst).contains(&input)).next()?;
        let mut values = FxHashMap::from_iter([(input, value)]);
        for inst in run {
            let operand = |&arg: &Operand| match arg {
                Operand::Var(var) => values.get(&var).copied(),
                Operand::Const(ty, bits) if ty.is_int() => Some(cx.terms().constant(ty.bits(), bits)),
                _ => None,
            };
            let (args, results): (Option<Vec<Term>>, _) =
                (function.args(inst).iter().map(operand).collect(), function.results(inst));
            results.iter().for_each(|var| _ = values.remove(var));
            let (&[written], Some(args)) = (results, args) else { continue };
            let ty = function.vars[written].ty;
            let term = match (inst.op, &args[..]) {
                (Op::Binary { op, .. }, &[a, b]) => binary(cx.terms(), op, ty, a, b),
                (Op::Unary { op: op @ (UnaryOp::Trunc | UnaryOp::Sext | UnaryOp::Zext), .. }, &[a]) => {
                    unary(cx.terms(), op, function.type_of(function.args(inst)[0])?, ty, a)
                }
                (Op::Copy, &[a]) => a,
                _ => continue,
            };
            values.insert(written, term);
        }
        values.get(&result).copied().filter(|_| !run.is_empty())
    }
}
