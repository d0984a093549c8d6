//! Conversions between scalars (C17 6.3.1).

use super::{Lowerer, Repr, Value};
use crate::ast::BinaryOp as Operator;
use crate::tree::Number;
use crate::types::{IntShape, Ty};
use vouch_ir::{BinaryOp, Cond, Op, Operand, Type, UnaryOp};

impl Lowerer<'_> {
    pub fn reinterpret(&mut self, value: Value, to: Repr) -> Value {
        match (value, to) {
            (Value::Pair(low, high), _) => {
                Value::Scalar(self.compute(Op::JoinF128, Type::F128, &[low, high]))
            }
            (_, Repr::Scalar(ty)) => {
                Value::Scalar(self.unary(UnaryOp::Bitcast, ty, value.scalar()))
            }
            _ => Value::Pair(
                self.unary(UnaryOp::LowHalf, Type::I64, value.scalar()),
                self.unary(UnaryOp::HighHalf, Type::I64, value.scalar()),
            ),
        }
    }

    pub(super) fn convert(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        if to.is(Ty::BOOL) && !from.is(Ty::BOOL) {
            let zero = self.number(Number::Int(0), from);
            return Value::Scalar(self.comparison(Operator::Ne, value, zero, from, Type::I8));
        }
        if self.types.float_kind(from).is_some() && self.types.is_integer(to) {
            return self.float_to_integer(value, from, to);
        }
        match (value, self.repr(to)) {
            (Value::Scalar(operand), Repr::Scalar(ty)) => {
                Value::Scalar(self.convert_scalar(operand, self.types.is_signed(from), ty))
            }
            _ => self.convert_wide(value, from, to),
        }
    }

    /// The IR converts to 32 or 64 bits, and libgcc to 128. A narrower integer must fit its own
    /// width too.
    fn float_to_integer(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let IntShape { bits, signed } = self.types.shape(to);
        let Repr::Scalar(ty) = self.repr(to) else {
            let whole = self.convert_wide(value, from, to);
            let (low, high) = whole.pair();
            if bits > 64 {
                self.require_fit(high, bits - 64, signed);
            } else {
                let extension = self.widen(low, signed).pair().1;
                self.require_equal(extension, high);
                self.require_fit(low, bits, signed);
            }
            return whole;
        };
        let op = if signed {
            UnaryOp::FloatToSInt
        } else {
            UnaryOp::FloatToUInt
        };
        let whole = self.compute(
            Op::Unary { op, strict: true },
            ty.max(Type::I32),
            &[value.scalar()],
        );
        self.require_fit(whole, bits, signed);
        Value::Scalar(self.resize(whole, ty, signed))
    }

    fn require_fit(&mut self, whole: Operand, bits: u32, signed: bool) {
        let unused = i64::from(self.type_of(whole).bits()) - i64::from(bits);
        if unused > 0 {
            let raised = self.wrapping_by(BinaryOp::Shl, whole, unused);
            let wrapped = self.wrapping_by(
                if signed {
                    BinaryOp::AShr
                } else {
                    BinaryOp::LShr
                },
                raised,
                unused,
            );
            self.require_equal(wrapped, whole);
        }
    }

    /// Makes the current conversion undefined unless the integers are equal (C17 6.3.1.4p1). It
    /// emits a strict conversion of zero if they are, and of a NaN if not. Nothing reads its
    /// result, so no level of optimisation makes code for any of this.
    fn require_equal(&mut self, a: Operand, b: Operand) {
        // With the environment accessed, even an unused conversion runs and raises its flags.
        if self.body.options.accesses_float_environment {
            return;
        }
        let differs = self.compare(Cond::Ne, Type::I32, a, b);
        let all_bits = self.wrapping(BinaryOp::Sub, Operand::int(Type::I32, 0), differs);
        let zero_or_nan = self.unary(UnaryOp::Bitcast, Type::F32, all_bits);
        self.compute(
            Op::Unary {
                op: UnaryOp::FloatToSInt,
                strict: true,
            },
            Type::I32,
            &[zero_or_nan],
        );
    }

    /// Any conversion but that of a float to an integer.
    pub fn convert_scalar(&mut self, value: Operand, from_signed: bool, to: Type) -> Operand {
        let from = self.type_of(value);
        match (from, to) {
            _ if from == to => value,
            (Type::Ptr, _) => {
                let bits = self.unary(UnaryOp::PtrToInt, Type::I64, value);
                self.resize(bits, to, false)
            }
            (_, Type::Ptr) => {
                let bits = self.resize(value, Type::I64, from_signed);
                self.unary(UnaryOp::IntToPtr, to, bits)
            }
            _ if from.is_float() && to.is_float() => self.unary(UnaryOp::FloatResize, to, value),
            _ if to.is_float() => {
                let int = self.resize(value, from.max(Type::I32), from_signed);
                self.unary(
                    if from_signed {
                        UnaryOp::SIntToFloat
                    } else {
                        UnaryOp::UIntToFloat
                    },
                    to,
                    int,
                )
            }
            _ => self.resize(value, to, from_signed),
        }
    }
}
