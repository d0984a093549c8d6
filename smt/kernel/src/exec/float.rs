//! Floating-point operations and their environment: see [`FloatEnvironment`].

use super::generic::{Operation, format_of};
use super::{Executor, Flow, ProofContext};
use crate::model::Cell;
use crate::rules::Rules;
use crate::term::{Aspect, Build, FloatOp, Format, Kind, Term};
use vouch_ir::{BinaryOp, Cond, FloatEnvironment, UnaryOp};

impl Operation {
    /// The float function whose flags it raises, unless it can raise none.
    fn raises_as(self) -> Option<(FloatOp, Format)> {
        let (op, ty) = match self {
            Operation::Binary(BinaryOp::FAdd, ty) => (FloatOp::Add, ty),
            Operation::Binary(BinaryOp::FSub, ty) => (FloatOp::Sub, ty),
            Operation::Binary(BinaryOp::FMul, ty) => (FloatOp::Mul, ty),
            Operation::Binary(BinaryOp::FDiv, ty) => (FloatOp::Div, ty),
            Operation::Compare(Cond::FEq | Cond::FNe, ty) => (FloatOp::Eq, ty),
            Operation::Compare(Cond::FLt | Cond::FLe, ty) => (FloatOp::Lt, ty),
            // A wider float holds every integer exactly.
            Operation::Unary(UnaryOp::SIntToFloat | UnaryOp::UIntToFloat, from, to)
                if from.bits() < to.bits() =>
            {
                return None;
            }
            Operation::Unary(op, from, to) => return super::generic::conversion(op, from, to),
            Operation::Binary(..) | Operation::Compare(..) => return None,
        };
        Some((op, format_of(ty)))
    }
}

impl Executor<'_> {
    /// Runs any operation that only computes. One of a single operand has it twice.
    pub(super) fn operate(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        operation: Operation,
        operands: [Term; 2],
    ) -> Flow<Term> {
        let value = operation.value(cx.terms(), operands);
        let Some((op, format)) = operation.raises_as() else {
            return Ok(value);
        };
        let width = cx.terms().width(value);
        // A conversion raises other flags for another width of integer.
        let run = |cx: &mut ProofContext<_>, aspect: Aspect, bits: u32, environment: Term| {
            let operands = match op {
                FloatOp::ToSigned | FloatOp::ToUnsigned => {
                    [operands[0], cx.terms().constant(8, width.into())]
                }
                _ => operands,
            };
            cx.terms().apply(
                Kind::FloatRun { op, format, aspect },
                bits,
                &[operands[0], operands[1], environment],
            )
        };
        match cx.model.float_environment() {
            FloatEnvironment::Ignored => Ok(value),
            FloatEnvironment::Trapping => {
                let epoch = self.cell(cx, Cell::EPOCH, 64);
                let happens = run(cx, Aspect::Happens, 1, epoch);
                let step = "the old version too runs this floating-point operation, which may raise a flag";
                self.require_precedent(cx, happens, step).map(|()| value)
            }
            FloatEnvironment::Accessed => {
                let environment = self.cell(cx, Cell::FLOAT_ENVIRONMENT, 64);
                self.cells.set(
                    Cell::FLOAT_ENVIRONMENT,
                    run(cx, Aspect::Environment, 64, environment),
                );
                if !op.rounds() {
                    return Ok(value);
                }
                let low = run(cx, Aspect::Result, width.min(64), environment);
                if width <= 64 {
                    return Ok(low);
                }
                let high = run(cx, Aspect::HighHalf, 64, environment);
                Ok(cx.terms().pair(high, low))
            }
        }
    }
}
