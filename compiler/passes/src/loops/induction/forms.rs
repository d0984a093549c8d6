//! Expresses the values of a loop as linear functions of its basic induction variables.

use crate::analysis::Sign;
use crate::analysis::induction::{InductionVariable, LoopView, Polynomial};
use rustc_hash::FxHashMap;
use vouch_ir::{BinaryOp, Inst, Op, Operand, Type, UnaryOp, Var};

/// A larger sum would cost more before the loop than it is likely to save.
const MAX_FACTORS: usize = 8;
/// How many constant additions an invariant is traced back through.
const MAX_DISPLACEMENTS: usize = 4;

const EXACT_IF_SIGNED: [bool; 2] = [true, false];

/// An integer as the low bits of `sum`, or a pointer as `base + sum`.
#[derive(Clone)]
pub struct LinearForm {
    pub base: Option<Operand>,
    pub sum: Polynomial,
    /// For each [`Sign`], whether `sum` equals the `i32`'s extension in all 64 bits.
    is_exact: [bool; 2],
    /// That is known only from the bounds of an induction variable, which must then be claimed.
    pub needs_bounds: bool,
}

pub struct LinearForms<'a> {
    view: LoopView<'a>,
    ivs: &'a [InductionVariable],
    known: FxHashMap<Var, LinearForm>,
}

impl<'a> LinearForms<'a> {
    pub fn new(view: LoopView<'a>, ivs: &'a [InductionVariable]) -> Self {
        let mut forms = LinearForms {
            view,
            ivs,
            known: FxHashMap::default(),
        };
        for iv in ivs.iter().filter(|iv| iv.ty != Type::Ptr) {
            let sum = Polynomial::of(iv.phi.into(), iv.ty, iv.sign().unwrap_or(Sign::Signed));
            let is_exact = [Sign::Signed, Sign::Unsigned].map(|sign| iv.sign() == Some(sign));
            let needs_bounds = iv.ty == Type::I32 && !iv.is_strict;
            forms.known.insert(
                iv.phi,
                LinearForm {
                    base: None,
                    sum,
                    is_exact,
                    needs_bounds,
                },
            );
        }
        forms
    }

    fn iv(&self, var: Var) -> Option<&'a InductionVariable> {
        self.ivs.iter().find(|iv| iv.phi == var)
    }

    pub fn varies(&self, form: &LinearForm) -> bool {
        form.sum.factors().any(|var| self.iv(var).is_some())
    }

    /// How much it changes by in an iteration.
    pub fn step(&self, form: &LinearForm) -> Polynomial {
        let moved = |by: fn(&InductionVariable) -> Polynomial| {
            form.sum.substitute(|var| self.iv(var).map(by))
        };
        moved(|iv| iv.step.clone()).minus(&moved(|_| Polynomial::default()))
    }

    /// Works out the form of the instruction's result, if it has one. Its arguments must have been
    /// visited.
    pub fn learn(&mut self, inst: &Inst) -> Option<LinearForm> {
        let &[result] = self.view.function.results(inst) else {
            return None;
        };
        let ty = Some(self.view.type_of(result.into()))
            .filter(|ty| matches!(ty, Type::I32 | Type::I64 | Type::Ptr))?;
        let form = self.apply(inst.op, ty, self.view.function.args(inst))?;
        (form.sum.factors().count() <= MAX_FACTORS)
            .then(|| self.known.entry(result).or_insert(form).clone())
    }

    fn form(&self, operand: Operand) -> Option<LinearForm> {
        if self.view.is_invariant(operand) {
            return Some(self.invariant(operand));
        }
        self.known.get(&operand.as_var()?).cloned()
    }

    /// The form of a loop-invariant value. Constant offsets are split off, so that neighbouring
    /// addresses fall into one family.
    fn invariant(&self, mut operand: Operand) -> LinearForm {
        let ty = self.view.type_of(operand);
        let mut offset = 0i64;
        for _ in 0..MAX_DISPLACEMENTS {
            match self.view.definition(operand) {
                Some((
                    Op::PtrAdd
                    | Op::Binary {
                        op: BinaryOp::Add, ..
                    },
                    &[base, Operand::Const(Type::I64, by)],
                )) => {
                    operand = base;
                    offset = offset.wrapping_add(by as i64);
                }
                _ => break,
            }
        }
        let (base, sum) = match operand {
            Operand::Slot(slot, by) => (Some(Operand::Slot(slot, 0)), Polynomial::constant(by)),
            Operand::Global(symbol, by) => {
                (Some(Operand::Global(symbol, 0)), Polynomial::constant(by))
            }
            _ if ty == Type::Ptr => (Some(operand), Polynomial::default()),
            _ => (None, Polynomial::of(operand, ty, Sign::Signed)),
        };
        LinearForm {
            base,
            sum: sum.displaced(offset),
            is_exact: EXACT_IF_SIGNED,
            needs_bounds: false,
        }
    }

    fn apply(&self, op: Op, ty: Type, args: &[Operand]) -> Option<LinearForm> {
        match (op, args) {
            (Op::Copy, &[a]) => self.form(a),
            (
                Op::Unary {
                    op: UnaryOp::Sext, ..
                },
                &[a],
            ) if ty == Type::I64 => self.extended(a, Sign::Signed),
            (
                Op::Unary {
                    op: UnaryOp::Zext, ..
                },
                &[a],
            ) if ty == Type::I64 => self.extended(a, Sign::Unsigned),
            (
                Op::Unary {
                    op: UnaryOp::Trunc, ..
                },
                &[a],
            ) => Some(LinearForm {
                is_exact: [false; 2],
                ..self.form(a)?
            }),
            (Op::PtrAdd, &[a, b]) => {
                self.combine(BinaryOp::Add, false, self.form(a)?, self.form(b)?)
            }
            (
                Op::Binary {
                    op: BinaryOp::Shl, ..
                },
                &[a, Operand::Const(_, amount)],
            ) => {
                let scale = Operand::int(Type::I64, 1 << (amount % u64::from(ty.bits())));
                self.combine(BinaryOp::Mul, false, self.form(a)?, self.invariant(scale))
            }
            (
                Op::Binary {
                    op: op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul),
                    strict,
                },
                &[a, b],
            ) => {
                let operand = |value| {
                    Some(
                        self.exactly(value, Sign::Signed)
                            .filter(|_| strict)
                            .unwrap_or(self.form(value)?),
                    )
                };
                self.combine(op, strict, operand(a)?, operand(b)?)
            }
            _ => None,
        }
    }

    fn combine(
        &self,
        op: BinaryOp,
        strict: bool,
        a: LinearForm,
        b: LinearForm,
    ) -> Option<LinearForm> {
        let sum = match op {
            BinaryOp::Add => a.sum.plus(&b.sum),
            BinaryOp::Sub => a.sum.minus(&b.sum),
            _ if self.varies(&a) && self.varies(&b) => return None,
            _ => a.sum.times(&b.sum),
        };
        let is_exact = [strict && a.is_exact[0] && b.is_exact[0], false];
        Some(LinearForm {
            base: a.base,
            sum,
            is_exact,
            needs_bounds: a.needs_bounds || b.needs_bounds,
        })
    }

    fn extended(&self, operand: Operand, sign: Sign) -> Option<LinearForm> {
        if self.view.is_invariant(operand) {
            return Some(LinearForm {
                sum: Polynomial::of(operand, self.view.type_of(operand), sign),
                ..self.invariant(operand)
            });
        }
        self.exactly(operand, sign)
    }

    /// The form of an `i32`, if its sum is that extension of it.
    fn exactly(&self, operand: Operand, sign: Sign) -> Option<LinearForm> {
        let mut form = self
            .form(operand)
            .filter(|_| self.view.type_of(operand) == Type::I32)?;
        if !form.is_exact[sign as usize] {
            let (var, scale) = form.sum.as_multiple()?;
            let extremes = self.iv(var)?.extremes()?;
            let scale = i128::from(i32::try_from(scale).ok()?);
            let offset = i128::from(form.sum.constant_part());
            let fits = |&value: &i128| sign.fits(Type::I32, value * scale + offset);
            if !extremes.iter().all(fits) {
                return None;
            }
            form.is_exact[sign as usize] = true;
            form.needs_bounds = true;
        }
        Some(form)
    }
}
