//! The meaning of the generic opcodes that only compute.

use super::{Executor, Flow, ProofContext, Value, bits};
use crate::rules::{Exact, Role, Rules};
use crate::term::{Build, FloatOp, Format, Kind, Term, Terms, mask};
use vouch_ir::{BinaryOp, Cond, Inst, Op, Type, UnaryOp};

/// What a generic opcode, a machine opcode or a helper computes, with the types of its operand and, if that differs,
/// of its result.
#[derive(Clone, Copy)]
pub enum Operation {
    Binary(BinaryOp, Type),
    Compare(Cond, Type),
    Unary(UnaryOp, Type, Type),
}

impl Operation {
    /// Under rounding to nearest even. A comparison gives one bit.
    pub fn value(self, terms: &mut impl Build, [a, b]: [Term; 2]) -> Term {
        match self {
            Operation::Binary(op, ty) => binary(terms, op, ty, a, b),
            Operation::Compare(cond, ty) => compare(terms, cond, ty, a, b),
            Operation::Unary(op, from, to) => unary(terms, op, from, to, a),
        }
    }
}

pub fn format_of(ty: Type) -> Format {
    match ty.bits() {
        32 => Format::Single,
        64 => Format::Double,
        _ => Format::Quad,
    }
}

/// A value as one term: an `f128` is a pair.
fn whole(terms: &mut impl Build, value: Value, ty: Type) -> Term {
    match value.companion {
        Some(high) if ty == Type::F128 => terms.pair(high, value.bits),
        _ => value.bits,
    }
}

fn halves(terms: &Terms, term: Term) -> Value {
    terms
        .matches(term, Kind::Pair)
        .map_or(term.into(), |[high, low]| Value {
            bits: low,
            companion: Some(high),
        })
}

/// The result of a binary operation on operands of type `ty`.
pub fn binary(terms: &mut impl Build, op: BinaryOp, ty: Type, a: Term, b: Term) -> Term {
    let mut float = |op: FloatOp| terms.float(op, format_of(ty), ty.bits(), &[a, b]);
    let kind = match op {
        BinaryOp::FAdd => return float(FloatOp::Add),
        BinaryOp::FSub => return float(FloatOp::Sub),
        BinaryOp::FMul => return float(FloatOp::Mul),
        BinaryOp::FDiv => return float(FloatOp::Div),
        BinaryOp::Add => Kind::Add,
        BinaryOp::Sub => Kind::Sub,
        BinaryOp::Mul => Kind::Mul,
        BinaryOp::SMulHigh => Kind::SMulHigh,
        BinaryOp::UMulHigh => Kind::UMulHigh,
        BinaryOp::SDiv => Kind::SDiv,
        BinaryOp::UDiv => Kind::UDiv,
        BinaryOp::SRem => Kind::SRem,
        BinaryOp::URem => Kind::URem,
        BinaryOp::And => Kind::And,
        BinaryOp::Or => Kind::Or,
        BinaryOp::Xor => Kind::Xor,
        BinaryOp::Shl => Kind::Shl,
        BinaryOp::LShr => Kind::LShr,
        BinaryOp::AShr => Kind::AShr,
    };
    terms.apply(kind, ty.bits(), &[a, b])
}

/// When the strict form of the operation is undefined.
fn violation(terms: &mut impl Build, op: BinaryOp, a: Term, b: Term) -> Term {
    let width = terms.width(a);
    let mut equals = |term: Term, value: u64| {
        let constant = terms.constant(width, value);
        terms.eq(term, constant)
    };
    match op {
        BinaryOp::Add => terms.apply(Kind::AddOverflows, 1, &[a, b]),
        BinaryOp::Sub => terms.apply(Kind::SubOverflows, 1, &[a, b]),
        BinaryOp::Mul => terms.apply(Kind::MulOverflows, 1, &[a, b]),
        BinaryOp::UDiv | BinaryOp::URem => equals(b, 0),
        BinaryOp::SDiv | BinaryOp::SRem => {
            let by_zero = equals(b, 0);
            let smallest = equals(a, 1 << (width - 1));
            let by_minus_one = equals(b, u64::MAX);
            let overflows = terms.and(smallest, by_minus_one);
            terms.or(by_zero, overflows)
        }
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
            let limit = terms.constant(width, width.into());
            terms.less_or_equal(Kind::Ult, limit, b)
        }
        _ => Term::FALSE,
    }
}

/// The condition that a comparison of operands of type `ty` holds.
pub fn compare(terms: &mut impl Build, cond: Cond, ty: Type, a: Term, b: Term) -> Term {
    let holds = match cond {
        Cond::Eq | Cond::Ne => terms.eq(a, b),
        Cond::Slt => terms.less(Kind::Slt, a, b),
        Cond::Ult => terms.less(Kind::Ult, a, b),
        Cond::Sle => terms.less_or_equal(Kind::Slt, a, b),
        Cond::Ule => terms.less_or_equal(Kind::Ult, a, b),
        Cond::FEq | Cond::FNe => terms.float(FloatOp::Eq, format_of(ty), 1, &[a, b]),
        Cond::FLt => terms.float(FloatOp::Lt, format_of(ty), 1, &[a, b]),
        Cond::FLe => {
            let [less, equal] = [Cond::FLt, Cond::FEq].map(|cond| compare(terms, cond, ty, a, b));
            terms.or(less, equal)
        }
    };
    if matches!(cond, Cond::Ne | Cond::FNe) {
        terms.not(holds)
    } else {
        holds
    }
}

/// The float function that a unary operation is, unless it only moves bits.
pub fn conversion(op: UnaryOp, from: Type, to: Type) -> Option<(FloatOp, Format)> {
    let (function, float) = match op {
        UnaryOp::SIntToFloat => (FloatOp::FromSigned, to),
        UnaryOp::UIntToFloat => (FloatOp::FromUnsigned, to),
        UnaryOp::FloatToSInt => (FloatOp::ToSigned, from),
        UnaryOp::FloatToUInt => (FloatOp::ToUnsigned, from),
        UnaryOp::FSqrt => (FloatOp::Sqrt, from),
        UnaryOp::FloatResize => (
            [FloatOp::ToSingle, FloatOp::ToDouble, FloatOp::ToQuad][format_of(to) as usize],
            from,
        ),
        _ => return None,
    };
    Some((function, format_of(float)))
}

/// The result of a unary operation.
pub fn unary(terms: &mut impl Build, op: UnaryOp, from: Type, to: Type, a: Term) -> Term {
    match op {
        UnaryOp::SIntToFloat
        | UnaryOp::UIntToFloat
        | UnaryOp::FloatToSInt
        | UnaryOp::FloatToUInt
        | UnaryOp::FSqrt
        | UnaryOp::FloatResize => {
            let (function, format) = conversion(op, from, to).expect("these are the conversions");
            terms.float(function, format, to.bits(), &[a])
        }
        UnaryOp::Trunc => terms.truncate(a, to.bits()),
        UnaryOp::Sext | UnaryOp::Zext => terms.extend(a, to.bits(), op == UnaryOp::Sext),
        UnaryOp::PtrToInt | UnaryOp::IntToPtr | UnaryOp::Bitcast => a,
        UnaryOp::CountOnes => bits::count_ones(terms, a),
        UnaryOp::LeadingZeros => bits::leading_zeros(terms, a),
        UnaryOp::TrailingZeros => bits::trailing_zeros(terms, a),
        UnaryOp::SwapBytes => bits::swap_bytes(terms, a),
        UnaryOp::HighHalf => terms.unpair(a)[0],
        UnaryOp::LowHalf => terms.unpair(a)[1],
        UnaryOp::FNeg | UnaryOp::FAbs if from == Type::F128 => {
            let [high, low] = terms.unpair(a);
            let high = unary(terms, op, Type::F64, Type::F64, high);
            terms.pair(high, low)
        }
        UnaryOp::FNeg | UnaryOp::FAbs => {
            let magnitude = mask(from.bits() - 1);
            let (kind, bits) = if op == UnaryOp::FAbs {
                (Kind::And, magnitude)
            } else {
                (Kind::Xor, !magnitude)
            };
            let bits = terms.constant(from.bits(), bits);
            terms.binary(kind, a, bits)
        }
    }
}

fn fits(terms: &mut impl Build, op: UnaryOp, from: Type, to: Type, a: Term) -> Term {
    let test = match (op, to) {
        (UnaryOp::FloatToSInt, Type::I32) => FloatOp::FitsI32,
        (UnaryOp::FloatToSInt, _) => FloatOp::FitsI64,
        (UnaryOp::FloatToUInt, Type::I32) => FloatOp::FitsU32,
        (UnaryOp::FloatToUInt, _) => FloatOp::FitsU64,
        _ => return Term::TRUE,
    };
    terms.float(test, format_of(from), 1, &[a])
}

impl Executor<'_> {
    pub(super) fn compute_generic(
        &mut self,
        cx: &mut ProofContext<impl Rules>,
        inst: &Inst,
    ) -> Flow<Value> {
        let args = self.function.args(inst);
        let to = self.function.vars[self.function.results(inst)[0]].ty;
        let from = self
            .function
            .type_of(args[0])
            .expect("the verifier has checked the operands");
        let first = self.operand(cx, args[0]);
        let last = self.operand(cx, args[args.len() - 1]);
        let result = match inst.op {
            Op::Binary { op, strict } => {
                let [a, b] = [first, last].map(|value| whole(cx.terms(), value, from));
                let result = self.operate(cx, Operation::Binary(op, from), [a, b])?;
                if strict {
                    let violated = violation(cx.terms(), op, a, b);
                    let condition = cx.terms().not(violated);
                    self.require(cx, condition, "a strict operation is defined")?;
                    if matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) {
                        let exact = Exact {
                            condition,
                            op,
                            operands: [a, b],
                        };
                        cx.reasoner.rules_mut().observe(result, Role::Exact(exact));
                    }
                }
                result
            }
            Op::Unary { op, strict } => {
                let a = whole(cx.terms(), first, from);
                if strict {
                    let is_defined = fits(cx.terms(), op, from, to, a);
                    self.require(cx, is_defined, "a strict conversion is defined")?;
                }
                if op == UnaryOp::IntToPtr {
                    return Ok(Value {
                        bits: a,
                        companion: cx.model.has_tags.then(|| cx.terms().any_object()),
                    });
                }
                self.operate(cx, Operation::Unary(op, from, to), [a; 2])?
            }
            Op::Compare(cond) => {
                let [a, b] = [first, last].map(|value| whole(cx.terms(), value, from));
                let holds = self.operate(cx, Operation::Compare(cond, from), [a, b])?;
                cx.terms().extend(holds, to.bits(), false)
            }
            Op::Select => {
                let then = self.operand(cx, args[1]);
                let terms = cx.terms();
                let condition = terms.is_non_zero(first.bits);
                let companion = then
                    .companion
                    .zip(last.companion)
                    .map(|(a, b)| terms.ite(condition, a, b));
                return Ok(Value {
                    bits: terms.ite(condition, then.bits, last.bits),
                    companion,
                });
            }
            Op::PtrAdd => {
                return Ok(Value {
                    bits: cx.terms().add(first.bits, last.bits),
                    ..first
                });
            }
            Op::JoinF128 => cx.terms().pair(last.bits, first.bits),
            op => unreachable!("{op:?} does more than compute"),
        };
        Ok(halves(cx.terms(), result))
    }
}
