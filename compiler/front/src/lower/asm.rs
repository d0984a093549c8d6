//! Inline assembly: reading its inputs and writing its outputs.

use super::memory::Place;
use super::{Lowerer, Value};
use crate::tree::{Asm, AsmInput, ExprId};
use crate::types::Ty;
use std::sync::Arc;
use vouch_ir::{Constraint, Op, Type, UnaryOp};

impl<'a> Lowerer<'a> {
    pub(super) fn asm(&mut self, asm: &Asm) {
        let outputs = asm.outputs.iter().zip(&asm.code.outputs);
        let places: Vec<_> = outputs
            .map(|(&output, &constraint)| self.asm_place(output, constraint))
            .collect();
        let input = |input: &AsmInput| {
            let (value, ty) = match *input {
                AsmInput::Value(expr) => (self.value(expr).scalar(), self.ty(expr)),
                AsmInput::Output(index) => (self.read(places[index]).scalar(), places[index].ty),
            };
            // A register holds a byte or a half as a call would pass it.
            if self.types.size(ty) < 4 {
                self.resize(value, Type::I32, self.types.is_signed(ty))
            } else {
                value
            }
        };
        let mut args: Vec<_> = asm.inputs.iter().map(input).collect();
        for (arg, &constraint) in args.iter_mut().zip(&asm.code.inputs) {
            let constraint = if let Constraint::Tied(output) = constraint {
                asm.code.outputs[output]
            } else {
                constraint
            };
            if let Some(bits) = Type::int_of_bytes(self.type_of(*arg).bytes().into())
                && constraint == Constraint::IntReg
                && self.type_of(*arg).is_float()
            {
                *arg = self.unary(UnaryOp::Bitcast, bits, *arg);
            }
        }
        let results: Vec<_> = places
            .iter()
            .filter_map(|place| self.variable(place.ty).scalar().as_var())
            .collect();
        let code = self.function.asms.push(Arc::new(asm.code.clone()));
        self.emit(Op::Asm(code), &results, &args);
        for (place, result) in places.into_iter().zip(results) {
            self.write(place, Value::Scalar(result.into()));
        }
    }

    /// A float that is to be in an integer register is accessed as its bits.
    fn asm_place(&mut self, output: ExprId, constraint: Constraint) -> Place {
        let place = self.place(output);
        match self
            .types
            .float_kind(place.ty)
            .filter(|_| constraint == Constraint::IntReg)
        {
            Some(kind) => Place {
                ty: if kind.bytes() == 4 {
                    Ty::UINT
                } else {
                    Ty::ULONG
                },
                ..place
            },
            None => place,
        }
    }
}
