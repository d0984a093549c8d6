//! The meaning of the runtime helpers. That libgcc and libc do as this table says is trusted.

use super::event::Wire;
use super::generic::{binary, compare, unary};
use super::{Context, Executor, Flow, Value};
use crate::term::{Kind, Term, Terms};
use smallvec::SmallVec;
use vouch_ir::{BinaryOp, Cond, Helper, Operand, Type, UnaryOp};

impl Executor<'_> {
    pub(super) fn call_helper(
        &mut self,
        cx: &mut Context,
        helper: Helper,
        args: &[Operand],
    ) -> Flow<SmallVec<[Value; 2]>> {
        self.prepare_call(cx, 0)?;
        let signature = helper.signature();
        let mut values: SmallVec<[Term; 4]> = SmallVec::new();
        for (&arg, wire) in args.iter().zip(Wire::all(&signature.params, &signature.param_places().0)) {
            let register = self.bits(cx, arg);
            let (value, proper) = (cx.terms().truncate(register, wire.ty.bits()), wire.register(cx.terms(), register));
            let is_proper = cx.terms().eq(register, proper);
            self.require(cx, is_proper, "a helper's argument is extended as the ABI demands")?;
            values.push(value);
        }
        if matches!(helper, Helper::MemCopy | Helper::MemSet) {
            let copies = helper == Helper::MemCopy;
            let source = if copies { values[1] } else { cx.terms().truncate(values[1], 8) };
            self.write_block(cx, copies, values[0].into(), source.into(), values[2])?;
            return Ok(SmallVec::new());
        }
        let terms = cx.terms();
        let result = compute(terms, helper, &values);
        Ok(match terms.matches(result, Kind::Pair) {
            Some([high, low]) => SmallVec::from_buf([low.into(), high.into()]),
            None => {
                let wide = terms.extend(result, 64, false);
                let wire = Wire::all(&signature.results, &signature.result_places())[0];
                SmallVec::from_elem(wire.register(terms, wide).into(), 1)
            }
        })
    }
}

fn compute(terms: &mut Terms, helper: Helper, values: &[Term]) -> Term {
    use {Helper::*, Type::*};
    let mut operands =
        values.chunks(2).map(|halves| if let [low, high] = *halves { terms.pair(high, low) } else { halves[0] });
    let a = operands.next().expect("every helper has an argument");
    let b = operands.next().unwrap_or(a);
    let mut convert = |op: UnaryOp, from: Type, to: Type| unary(terms, op, from, to, a);
    match helper {
        MemCopy | MemSet => unreachable!("these two write memory"),
        TlsAddress => a,
        F32ToF128 => convert(UnaryOp::FloatResize, F32, F128),
        F64ToF128 => convert(UnaryOp::FloatResize, F64, F128),
        F128ToF32 => convert(UnaryOp::FloatResize, F128, F32),
        F128ToF64 => convert(UnaryOp::FloatResize, F128, F64),
        I32ToF128 => convert(UnaryOp::SIntToFloat, I32, F128),
        U32ToF128 => convert(UnaryOp::UIntToFloat, I32, F128),
        I64ToF128 => convert(UnaryOp::SIntToFloat, I64, F128),
        U64ToF128 => convert(UnaryOp::UIntToFloat, I64, F128),
        F128ToI32 => convert(UnaryOp::FloatToSInt, F128, I32),
        F128ToU32 => convert(UnaryOp::FloatToUInt, F128, I32),
        F128ToI64 => convert(UnaryOp::FloatToSInt, F128, I64),
        F128ToU64 => convert(UnaryOp::FloatToUInt, F128, I64),
        AddF128 => binary(terms, BinaryOp::FAdd, F128, a, b),
        SubF128 => binary(terms, BinaryOp::FSub, F128, a, b),
        MulF128 => binary(terms, BinaryOp::FMul, F128, a, b),
        DivF128 => binary(terms, BinaryOp::FDiv, F128, a, b),
        EqF128 => {
            let differ = compare(terms, Cond::FNe, F128, a, b);
            terms.extend(differ, 32, false)
        }
        OrderF128 => {
            let [less, equal, greater, unordered] = [-1i64, 0, 1, 2].map(|code| terms.constant(32, code as u64));
            let cases = [(Cond::FLt, b, a, greater), (Cond::FEq, a, b, equal), (Cond::FLt, a, b, less)];
            cases.into_iter().fold(unordered, |otherwise, (cond, left, right, code)| {
                let holds = compare(terms, cond, F128, left, right);
                terms.ite(holds, code, otherwise)
            })
        }
    }
}
