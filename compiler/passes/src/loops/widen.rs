//! `widen`: gives an `i8` or `i16` counter an `i32` in its place, where the loop's test keeps it from wrapping.
//!
//! The new counter needs no extension after its step, and its step is strict, so `induction` can take it further. The
//! test must come before the step, as it does until `rotate`. The witness claims that one is the other's extension.

use super::entry::{Entry, Interval, Stay, order, stays};
use super::sum::{Sign, new, old};
use super::survey::{Circuit, Survey};
use crate::ssa::edit;
use rustc_hash::FxHashMap;
use vouch_ir::*;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    let mut phis = function
        .layout
        .iter()
        .flat_map(|&block| function.phis(block));
    if !phis.any(|phi| is_narrow(function.vars[function.results(phi)[0]].ty)) {
        return Witness::default();
    }
    Survey::run(function, context, |survey| {
        let mut widened = FxHashMap::default();
        for circuit in survey.shape.circuits() {
            let narrow =
                stays(survey, circuit).find_map(|stay| Narrow::tested_by(survey, circuit, stay));
            widened.extend(
                narrow.map(|narrow| (narrow.phi, (narrow.sign, narrow.widen(survey, circuit)))),
            );
        }
        replace_extensions(survey.function, &widened);
    })
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn conversion(op: UnaryOp) -> Op {
    Op::Unary { op, strict: false }
}

/// What it extends and how, or else itself.
fn unextended(survey: &Survey, operand: Operand) -> (Operand, Option<Sign>) {
    match survey.definition(operand) {
        Some((
            Op::Unary {
                op: UnaryOp::Sext, ..
            },
            &[narrow],
        )) => (narrow, Some(Sign::Signed)),
        Some((
            Op::Unary {
                op: UnaryOp::Zext, ..
            },
            &[narrow],
        )) => (narrow, Some(Sign::Unsigned)),
        _ => (operand, None),
    }
}

struct Narrow {
    phi: Var,
    start: Operand,
    step: i64,
    sign: Sign,
    stay: Stay,
    limit: Operand,
    is_inclusive: bool,
}

impl Narrow {
    fn tested_by(survey: &Survey, circuit: Circuit, stay: Stay) -> Option<Narrow> {
        let (cond, a, b) = stay.fact;
        [(a, b, 1), (b, a, -1)]
            .into_iter()
            .find_map(|(subject, limit, direction)| {
                let (phi, extension) = unextended(survey, subject);
                let ty = Some(survey.type_of(phi)).filter(|&ty| is_narrow(ty))?;
                let (start, next) = survey.inputs(circuit, phi)?;
                let step = step_between(survey, phi, next)?;
                let (compared_as, is_inclusive) = match cond {
                    Cond::Ne if limit.as_signed() == Some(0) && step == -1 => {
                        (Sign::Unsigned, false)
                    }
                    _ if step.signum() != direction => return None,
                    Cond::Slt | Cond::Sle => (Sign::Signed, cond == Cond::Sle),
                    Cond::Ult | Cond::Ule => (Sign::Unsigned, cond == Cond::Ule),
                    _ => return None,
                };
                let sign = extension.unwrap_or(compared_as);
                let limits = Entry::new(survey, circuit).interval(limit, compared_as);
                let furthest = limits.end(step)
                    + i128::from(step - if is_inclusive { 0 } else { step.signum() });
                let keeps_order = sign == Sign::Unsigned || compared_as == Sign::Signed;
                let narrow = Narrow {
                    phi: phi.as_var()?,
                    start,
                    step,
                    sign,
                    stay,
                    limit,
                    is_inclusive,
                };
                (keeps_order && Interval::between(furthest, furthest).fits(ty, sign))
                    .then_some(narrow)
            })
    }

    /// Returns the new counter. The old one becomes its low bits.
    fn widen(&self, survey: &mut Survey, circuit: Circuit) -> Var {
        let extension = self.sign.extension();
        let start = survey.append(
            circuit.preheader,
            conversion(extension),
            Type::I32,
            &[self.start],
        );
        let wide = survey.function.add_var(Type::I32);
        let add = Op::Binary {
            op: BinaryOp::Add,
            strict: true,
        };
        let next = survey.append(
            circuit.latch,
            add,
            Type::I32,
            &[wide.into(), Operand::int(Type::I32, self.step)],
        );
        survey.add_phi(circuit, wide, start, next);
        survey.claim(
            circuit,
            Cond::Eq,
            new(wide),
            Expr::Unary(extension, Type::I32, old(self.phi).into()),
        );

        let function = &mut *survey.function;
        let phis = function.phis(circuit.header);
        let count = phis.len();
        let place = phis
            .iter()
            .position(|phi| function.results(phi) == [self.phi]);
        let insts = &mut function.blocks[circuit.header].insts;
        let loc = insts
            .remove(place.expect("a counter is a phi of its header"))
            .loc;
        insts.insert(
            count - 1,
            function
                .pool
                .inst(conversion(UnaryOp::Trunc), &[self.phi], &[wide.into()], loc),
        );

        if is_narrow(survey.type_of(self.limit))
            && [self.stay.fact.1, self.stay.fact.2].contains(&self.phi.into())
        {
            let limit = survey.append(
                self.stay.block,
                conversion(extension),
                Type::I32,
                &[self.limit],
            );
            let args = if self.step > 0 {
                [wide.into(), limit]
            } else {
                [limit, wide.into()]
            };
            survey.replace_test(self.stay, order(Sign::Signed, self.is_inclusive), args);
        }
        wide
    }
}

/// The constant that is added, in the narrow type or in a wider one.
fn step_between(survey: &Survey, phi: Operand, next: Operand) -> Option<i64> {
    let sum = match survey.definition(next)? {
        (
            Op::Unary {
                op: UnaryOp::Trunc, ..
            },
            &[wide],
        ) => wide,
        _ => next,
    };
    let (
        Op::Binary {
            op: BinaryOp::Add, ..
        },
        &[earlier, amount],
    ) = survey.definition(sum)?
    else {
        return None;
    };
    let step = amount
        .as_signed()
        .filter(|step| (1..128).contains(&step.unsigned_abs()))?;
    (unextended(survey, earlier).0 == phi).then_some(step)
}

/// A wide counter holds the same value under either extension.
fn replace_extensions(function: &mut Function, widened: &FxHashMap<Var, (Sign, Var)>) {
    let vars = function.vars.clone();
    edit::retain_insts(function, |pool, _, inst| {
        if let (Op::Unary { op, .. }, &[Operand::Var(var)]) = (inst.op, pool.args(inst))
            && let Some(&(sign, wide)) = widened.get(&var)
            && op == sign.extension()
        {
            inst.op = match vars[pool.results(inst)[0]].ty {
                Type::I64 => conversion(UnaryOp::Sext),
                Type::I32 => Op::Copy,
                _ => conversion(UnaryOp::Trunc),
            };
            pool.args_mut(inst)[0] = wide.into();
        }
        true
    });
}
