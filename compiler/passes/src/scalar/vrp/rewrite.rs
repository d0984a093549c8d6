//! What the ranges allow. Each rewrite saves instructions on RV64GC, or lets a later pass do so.

use super::evidence::Reason;
use super::walk::Walker;
use crate::analysis::evaluate::ones;
use crate::analysis::{Comparison, Range};
use smallvec::{SmallVec, smallvec};
use vouch_ir::{BinaryOp, Cond, Inst, Op, Operand, Type, UnaryOp};

/// More cases than this are a table, which gains nothing by losing one.
const MAX_COMPARED_CASES: i128 = 3;

pub enum Rewrite {
    Value(Operand),
    Operation(Op, SmallVec<[Operand; 2]>),
}

impl Walker<'_> {
    pub fn rewrite(&mut self, inst: &Inst) -> Option<(Rewrite, Reason)> {
        let function = self.function;
        match (inst.op, function.results(inst), function.args(inst)) {
            (Op::Branch, _, &[test, yes, no]) => {
                let (holds, reason) =
                    self.decide(Comparison::of_condition(function, &self.use_def, test)?)?;
                Some((
                    Rewrite::Operation(Op::Jump, smallvec![if holds { yes } else { no }]),
                    reason,
                ))
            }
            (Op::Switch, _, args) => self.switch(args),
            (Op::Select, _, &[test, yes, no]) => {
                let (holds, reason) =
                    self.decide(Comparison::of_condition(function, &self.use_def, test)?)?;
                Some((Rewrite::Value(if holds { yes } else { no }), reason))
            }
            (Op::Compare(_) | Op::Binary { .. } | Op::Unary { .. }, &[result], args)
                if function.vars[result].ty.is_int() =>
            {
                let ty = function.vars[result].ty;
                let fact = self.fact(result.into());
                match (inst.op, fact.range.only_value()) {
                    (_, Some(value)) => {
                        Some((Rewrite::Value(Operand::int(ty, value)), fact.reason))
                    }
                    (Op::Compare(Cond::Ne), _) => self.truth_value(ty, args[0], args[1]),
                    (Op::Binary { op, strict }, _) => self.binary(op, strict, args[0], args[1]),
                    (
                        Op::Unary {
                            op: op @ (UnaryOp::Sext | UnaryOp::Zext),
                            ..
                        },
                        _,
                    ) => self.extension(op, ty, args[0]),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Drops the cases that cannot come. If a few stay and cover every value, the last becomes the
    /// default.
    fn switch(&mut self, args: &[Operand]) -> Option<(Rewrite, Reason)> {
        let fact = self.fact(args[0]);
        let is_possible = |case: &&[Operand]| {
            case[0]
                .as_signed()
                .is_some_and(|value| fact.range.contains(Range::constant(fact.range.ty(), value)))
        };
        let mut kept: SmallVec<[Operand; 2]> = SmallVec::from_slice(&args[..2]);
        kept.extend(
            args[2..]
                .chunks_exact(2)
                .filter(is_possible)
                .flatten()
                .copied(),
        );
        let (low, high) = fact.range.signed();
        let count = kept.len() as i128 / 2 - 1;
        if (1..=MAX_COMPARED_CASES).contains(&count) && high - low + 1 == count {
            kept[1] = kept[kept.len() - 1];
            kept.truncate(kept.len() - 2);
        }
        (kept.len() < args.len()).then_some((Rewrite::Operation(Op::Switch, kept), fact.reason))
    }

    /// `x != 0` is `x` itself, if `x` is 0 or 1.
    fn truth_value(
        &mut self,
        to: Type,
        value: Operand,
        zero: Operand,
    ) -> Option<(Rewrite, Reason)> {
        let fact = self.fact(value);
        let from = Some(fact.range.ty()).filter(|ty| ty.is_int() && zero.as_signed() == Some(0))?;
        let op = Op::Unary {
            op: if from < to {
                UnaryOp::Zext
            } else {
                UnaryOp::Trunc
            },
            strict: false,
        };
        let rewrite = if from == to {
            Rewrite::Value(value)
        } else {
            Rewrite::Operation(op, smallvec![value])
        };
        (fact.range.unsigned().1 <= 1).then_some((rewrite, fact.reason))
    }

    fn extension(&mut self, op: UnaryOp, to: Type, narrow: Operand) -> Option<(Rewrite, Reason)> {
        let fact = self.fact(narrow);
        if let Some((
            Op::Unary {
                op: UnaryOp::Trunc, ..
            },
            &[wide],
        )) = self.use_def.operation(self.function, narrow)
        {
            let source = self.fact(wide);
            let from = self.function.type_of(wide)?;
            if Range::full(fact.range.ty())
                .unary(op, from)
                .contains(source.range)
            {
                let is_signed = op == UnaryOp::Sext || source.range.is_non_negative();
                let op = match from.bits() < to.bits() {
                    _ if from == to => return Some((Rewrite::Value(wide), source.reason)),
                    true if is_signed => UnaryOp::Sext,
                    true => UnaryOp::Zext,
                    false => UnaryOp::Trunc,
                };
                return Some((
                    Rewrite::Operation(Op::Unary { op, strict: false }, smallvec![wide]),
                    source.reason,
                ));
            }
        }
        // A register holds an `i32` sign-extended.
        (op == UnaryOp::Zext && fact.range.ty() == Type::I32 && fact.range.is_non_negative()).then(
            || {
                (
                    Rewrite::Operation(
                        Op::Unary {
                            op: UnaryOp::Sext,
                            strict: false,
                        },
                        smallvec![narrow],
                    ),
                    fact.reason,
                )
            },
        )
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        strict: bool,
        left: Operand,
        right: Operand,
    ) -> Option<(Rewrite, Reason)> {
        use BinaryOp::*;
        let Operand::Const(ty, constant) = right else {
            return None;
        };
        let fact = self.fact(left);
        let range = fact.range;
        let most = fact.range.unsigned().1 as u64;
        let is_positive = right.as_signed()? > 0;
        let with = |op, strict, constant| {
            Rewrite::Operation(
                Op::Binary { op, strict },
                smallvec![left, Operand::Const(ty, constant)],
            )
        };
        let rewrite = match op {
            And if ones(64 - most.leading_zeros()) & !constant == 0 => Rewrite::Value(left),
            URem if most < constant => Rewrite::Value(left),
            SRem if is_positive && most < constant => Rewrite::Value(left),
            SDiv if is_positive && range.is_non_negative() => with(UDiv, false, constant),
            SRem if is_positive && range.is_non_negative() => with(URem, false, constant),
            // Then its extension is a sum too, which is what addresses and induction variables are
            // made of.
            Add if !strict && ty == Type::I32 && self.is_index_step(left, range, right) => {
                with(Add, true, constant)
            }
            _ => return None,
        };
        Some((rewrite, fact.reason))
    }

    fn is_index_step(&mut self, base: Operand, range: Range, step: Operand) -> bool {
        matches!(
            self.use_def.operation(self.function, base),
            Some((Op::Phi, _))
        ) && range.is_non_negative()
            && Range::never_overflows(BinaryOp::Add, range, self.fact(step).range)
    }
}
