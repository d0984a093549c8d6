//! The values of a loop that are linear in its counters.

use crate::analysis::Sign;
use crate::analysis::induction::{InductionVariable, LoopView, Polynomial};
use rustc_hash::FxHashMap;
use vouch_ir::{BinaryOp, Inst, Op, Operand, Type, UnaryOp, Var};

/// A larger sum would cost more before the loop than it is likely to save.
const MOST_FACTORS: usize = 8;
/// How many constant additions an invariant is traced back through.
const MOST_DISPLACEMENTS: usize = 4;

/// An integer is the low bits of the sum, and a pointer is the base plus the sum.
#[derive(Clone)]
pub struct Form {
    pub base: Option<Operand>,
    pub sum: Polynomial,
    /// Whether the sum is all of an `i32`'s extension, for each [`Sign`].
    is_exact: [bool; 2],
    /// Some of that is known only from the interval of a counter.
    pub needs_bounds: bool,
}

pub struct Forms<'a> {
    view: LoopView<'a>,
    counters: &'a [InductionVariable],
    known: FxHashMap<Var, Form>,
}

impl<'a> Forms<'a> {
    pub fn new(view: LoopView<'a>, counters: &'a [InductionVariable]) -> Self {
        let mut forms = Forms {
            view,
            counters,
            known: FxHashMap::default(),
        };
        for counter in counters.iter().filter(|counter| counter.ty != Type::Ptr) {
            let sum = Polynomial::of(
                counter.phi.into(),
                counter.ty,
                counter.sign().unwrap_or(Sign::Signed),
            );
            let is_exact = [Sign::Signed, Sign::Unsigned].map(|sign| counter.sign() == Some(sign));
            let needs_bounds = counter.ty == Type::I32 && !counter.is_strict;
            forms.known.insert(
                counter.phi,
                Form {
                    base: None,
                    sum,
                    is_exact,
                    needs_bounds,
                },
            );
        }
        forms
    }

    fn counter(&self, var: Var) -> Option<&'a InductionVariable> {
        self.counters.iter().find(|counter| counter.phi == var)
    }

    pub fn varies(&self, form: &Form) -> bool {
        form.sum.factors().any(|var| self.counter(var).is_some())
    }

    /// How much it changes by in a round.
    pub fn step(&self, form: &Form) -> Polynomial {
        let moved = |by: fn(&InductionVariable) -> Polynomial| {
            form.sum.substitute(|var| self.counter(var).map(by))
        };
        moved(|counter| counter.step.clone()).minus(&moved(|_| Polynomial::default()))
    }

    /// Learns the form of the instruction's result, if it has one. Its arguments must have been learnt.
    pub fn learn(&mut self, inst: &Inst) -> Option<Form> {
        let &[result] = self.view.function.results(inst) else {
            return None;
        };
        let ty = Some(self.view.type_of(result.into()))
            .filter(|ty| matches!(ty, Type::I32 | Type::I64 | Type::Ptr))?;
        let form = self.apply(inst.op, ty, self.view.function.args(inst))?;
        (form.sum.factors().count() <= MOST_FACTORS)
            .then(|| self.known.entry(result).or_insert(form).clone())
    }

    fn form(&self, operand: Operand) -> Option<Form> {
        if self.view.is_invariant(operand) {
            return Some(self.invariant(operand));
        }
        self.known.get(&operand.as_var()?).cloned()
    }

    /// Sees through constant offsets, so that neighbours share a variable.
    fn invariant(&self, mut operand: Operand) -> Form {
        let ty = self.view.type_of(operand);
        let mut offset = 0i64;
        for _ in 0..MOST_DISPLACEMENTS {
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
        Form {
            base,
            sum: sum.displaced(offset),
            is_exact: [true, false],
            needs_bounds: false,
        }
    }

    fn apply(&self, op: Op, ty: Type, args: &[Operand]) -> Option<Form> {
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
            ) => Some(Form {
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

    fn combine(&self, op: BinaryOp, strict: bool, a: Form, b: Form) -> Option<Form> {
        let sum = match op {
            BinaryOp::Add => a.sum.plus(&b.sum),
            BinaryOp::Sub => a.sum.minus(&b.sum),
            _ if self.varies(&a) && self.varies(&b) => return None,
            _ => a.sum.times(&b.sum),
        };
        let is_exact = [strict && a.is_exact[0] && b.is_exact[0], false];
        Some(Form {
            base: a.base,
            sum,
            is_exact,
            needs_bounds: a.needs_bounds || b.needs_bounds,
        })
    }

    fn extended(&self, operand: Operand, sign: Sign) -> Option<Form> {
        if self.view.is_invariant(operand) {
            return Some(Form {
                sum: Polynomial::of(operand, self.view.type_of(operand), sign),
                ..self.invariant(operand)
            });
        }
        self.exactly(operand, sign)
    }

    /// The form of an `i32`, if its sum is that extension of it.
    fn exactly(&self, operand: Operand, sign: Sign) -> Option<Form> {
        let mut form = self
            .form(operand)
            .filter(|_| self.view.type_of(operand) == Type::I32)?;
        if !form.is_exact[sign as usize] {
            let (var, scale) = form.sum.as_multiple()?;
            let extremes = self.counter(var)?.extremes()?;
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
