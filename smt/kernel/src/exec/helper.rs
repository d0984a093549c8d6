//! The meaning of the runtime helpers. That libgcc and libc do as this table says is trusted.

use super::event::Representation;
use super::generic::{Operation, compare};
use super::{Executor, Flow, ProofContext, Value};
use crate::rules::Rules;
use crate::term::{Aspect, Build, FloatOp, Format, Kind, Term};
use smallvec::SmallVec;
use vouch_ir::{BinaryOp, Cond, Helper, Operand, Type, UnaryOp};

impl Executor<'_> {
    pub(super) fn call_helper(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        helper: Helper,
        args: &[Operand],
    ) -> Flow<SmallVec<[Value; 2]>> {
        self.prepare_call(cx, 0)?;
        let signature = helper.signature();
        let mut values: SmallVec<[Term; 4]> = SmallVec::new();
        for (&arg, representation) in args.iter().zip(Representation::all(
            &signature.params,
            &signature.param_locations().0,
        )) {
            let register = self.bits(cx, arg);
            let value = cx.terms().truncate(register, representation.ty.bits());
            let proper = representation.register(cx.terms(), register);
            let is_proper = cx.terms().eq(register, proper);
            self.require(
                cx,
                is_proper,
                "a helper's argument is extended as the ABI demands",
            )?;
            values.push(value);
        }
        if matches!(helper, Helper::MemCopy | Helper::MemSet) {
            let copies = helper == Helper::MemCopy;
            let source = if copies {
                values[1]
            } else {
                cx.terms().truncate(values[1], 8)
            };
            self.write_block(cx, copies, values[0].into(), source.into(), values[2])?;
            return Ok(SmallVec::new());
        }
        let result = self.compute_helper(cx, helper, &values)?;
        let terms = cx.terms();
        Ok(match terms.matches(result, Kind::Pair) {
            Some([high, low]) => SmallVec::from_buf([low.into(), high.into()]),
            None => {
                let wide = with_unknown_upper_bits(terms, helper, result);
                let representation =
                    Representation::all(&signature.results, &signature.result_locations())[0];
                SmallVec::from_elem(representation.register(terms, wide).into(), 1)
            }
        })
    }

    fn compute_helper(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        helper: Helper,
        values: &[Term],
    ) -> Flow<Term> {
        let Some(operation) = operation(helper) else {
            return Ok(values[0]);
        };
        let (Operation::Binary(_, ty) | Operation::Compare(_, ty) | Operation::Unary(_, ty, _)) =
            operation;
        let whole = |parts: &[Term]| match *parts {
            [low, high] => cx.terms().pair(high, low),
            _ => parts[0],
        };
        let parts = if ty == Type::F128 { 2 } else { 1 };
        let wholes: SmallVec<[Term; 2]> = values.chunks(parts).map(whole).collect();
        let operands = [wholes[0], wholes[wholes.len() - 1]];
        let result = self.operate(cx, operation, operands)?;
        Ok(match operation {
            Operation::Compare(Cond::FNe, _) => cx.terms().extend(result, 32, false),
            Operation::Compare(..) => order(cx.terms(), ty, operands),
            _ => result,
        })
    }
}

/// The register that a routine leaves its result in, before the ABI says more of it. What lies above a word is
/// an uninterpreted function of the routine and its result.
fn with_unknown_upper_bits(terms: &mut impl Build, helper: Helper, result: Term) -> Term {
    if terms.width(result) == 64 {
        return result;
    }
    let unknown = Kind::FloatRun {
        op: FloatOp::ToSingle,
        format: Format::Single,
        aspect: Aspect::HighHalf,
    };
    let routine = terms.constant(64, helper as u64);
    let upper = terms.apply(unknown, 32, &[result, result, routine]);
    terms.concat(upper, result)
}

/// What the routine computes or, for a comparison, the one whose flags it raises.
fn operation(helper: Helper) -> Option<Operation> {
    use {Helper::*, Operation::*, Type::*};
    Some(match helper {
        MemCopy | MemSet | TlsAddress => return None,
        F32ToF64 => Unary(UnaryOp::FloatResize, F32, F64),
        F64ToF32 => Unary(UnaryOp::FloatResize, F64, F32),
        F32ToF128 | SoftF32ToF128 => Unary(UnaryOp::FloatResize, F32, F128),
        F64ToF128 | SoftF64ToF128 => Unary(UnaryOp::FloatResize, F64, F128),
        F128ToF32 | SoftF128ToF32 => Unary(UnaryOp::FloatResize, F128, F32),
        F128ToF64 | SoftF128ToF64 => Unary(UnaryOp::FloatResize, F128, F64),
        AddF128 => Binary(BinaryOp::FAdd, F128),
        SubF128 => Binary(BinaryOp::FSub, F128),
        MulF128 => Binary(BinaryOp::FMul, F128),
        DivF128 => Binary(BinaryOp::FDiv, F128),
        EqF128 => Compare(Cond::FNe, F128),
        OrderF128 => Compare(Cond::FLt, F128),
        I32ToF128 => Unary(UnaryOp::SIntToFloat, I32, F128),
        U32ToF128 => Unary(UnaryOp::UIntToFloat, I32, F128),
        I64ToF128 => Unary(UnaryOp::SIntToFloat, I64, F128),
        U64ToF128 => Unary(UnaryOp::UIntToFloat, I64, F128),
        F128ToI32 => Unary(UnaryOp::FloatToSInt, F128, I32),
        F128ToU32 => Unary(UnaryOp::FloatToUInt, F128, I32),
        F128ToI64 => Unary(UnaryOp::FloatToSInt, F128, I64),
        F128ToU64 => Unary(UnaryOp::FloatToUInt, F128, I64),
        AddF32 => Binary(BinaryOp::FAdd, F32),
        SubF32 => Binary(BinaryOp::FSub, F32),
        MulF32 => Binary(BinaryOp::FMul, F32),
        DivF32 => Binary(BinaryOp::FDiv, F32),
        EqF32 => Compare(Cond::FNe, F32),
        OrderF32 => Compare(Cond::FLt, F32),
        I32ToF32 => Unary(UnaryOp::SIntToFloat, I32, F32),
        U32ToF32 => Unary(UnaryOp::UIntToFloat, I32, F32),
        I64ToF32 => Unary(UnaryOp::SIntToFloat, I64, F32),
        U64ToF32 => Unary(UnaryOp::UIntToFloat, I64, F32),
        F32ToI32 => Unary(UnaryOp::FloatToSInt, F32, I32),
        F32ToU32 => Unary(UnaryOp::FloatToUInt, F32, I32),
        F32ToI64 => Unary(UnaryOp::FloatToSInt, F32, I64),
        F32ToU64 => Unary(UnaryOp::FloatToUInt, F32, I64),
        AddF64 => Binary(BinaryOp::FAdd, F64),
        SubF64 => Binary(BinaryOp::FSub, F64),
        MulF64 => Binary(BinaryOp::FMul, F64),
        DivF64 => Binary(BinaryOp::FDiv, F64),
        EqF64 => Compare(Cond::FNe, F64),
        OrderF64 => Compare(Cond::FLt, F64),
        I32ToF64 => Unary(UnaryOp::SIntToFloat, I32, F64),
        U32ToF64 => Unary(UnaryOp::UIntToFloat, I32, F64),
        I64ToF64 => Unary(UnaryOp::SIntToFloat, I64, F64),
        U64ToF64 => Unary(UnaryOp::UIntToFloat, I64, F64),
        F64ToI32 => Unary(UnaryOp::FloatToSInt, F64, I32),
        F64ToU32 => Unary(UnaryOp::FloatToUInt, F64, I32),
        F64ToI64 => Unary(UnaryOp::FloatToSInt, F64, I64),
        F64ToU64 => Unary(UnaryOp::FloatToUInt, F64, I64),
    })
}

fn order(terms: &mut impl Build, ty: Type, [a, b]: [Term; 2]) -> Term {
    let [less, equal, greater, unordered] =
        [-1i64, 0, 1, 2].map(|code| terms.constant(32, code as u64));
    let cases = [
        (Cond::FLt, b, a, greater),
        (Cond::FEq, a, b, equal),
        (Cond::FLt, a, b, less),
    ];
    cases
        .into_iter()
        .fold(unordered, |otherwise, (cond, left, right, code)| {
            let holds = compare(terms, cond, ty, left, right);
            terms.ite(holds, code, otherwise)
        })
}
