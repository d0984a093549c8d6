//! Arithmetic and comparisons. An operation is marked `strict` where C leaves some of its inputs
//! undefined.

use super::{Lowerer, Value};
use crate::ast::BinaryOp as Operator;
use crate::tree::ExprId;
use crate::types::Ty;
use vouch_ir::{BinaryOp, Cond, Operand, Type, UnaryOp};

/// The condition for a comparison, and whether the operands swap.
pub(super) fn condition_of(op: Operator, float: bool, signed: bool) -> Option<(Cond, bool)> {
    let pick = |if_float, if_signed, otherwise| match (float, signed) {
        (true, _) => if_float,
        (_, true) => if_signed,
        _ => otherwise,
    };
    let cond = match op {
        Operator::Eq => pick(Cond::FEq, Cond::Eq, Cond::Eq),
        Operator::Ne => pick(Cond::FNe, Cond::Ne, Cond::Ne),
        Operator::Lt | Operator::Gt => pick(Cond::FLt, Cond::Slt, Cond::Ult),
        Operator::Le | Operator::Ge => pick(Cond::FLe, Cond::Sle, Cond::Ule),
        _ => return None,
    };
    Some((cond, matches!(op, Operator::Gt | Operator::Ge)))
}

pub(super) fn opcode_of(op: Operator, float: bool, signed: bool) -> BinaryOp {
    match (op, float, signed) {
        (Operator::Add, true, _) => BinaryOp::FAdd,
        (Operator::Sub, true, _) => BinaryOp::FSub,
        (Operator::Mul, true, _) => BinaryOp::FMul,
        (Operator::Div, true, _) => BinaryOp::FDiv,
        (Operator::Add, ..) => BinaryOp::Add,
        (Operator::Sub, ..) => BinaryOp::Sub,
        (Operator::Mul, ..) => BinaryOp::Mul,
        (Operator::Div, _, true) => BinaryOp::SDiv,
        (Operator::Div, ..) => BinaryOp::UDiv,
        (Operator::Rem, _, true) => BinaryOp::SRem,
        (Operator::Rem, ..) => BinaryOp::URem,
        (Operator::Shl, ..) => BinaryOp::Shl,
        (Operator::Shr, _, true) => BinaryOp::AShr,
        (Operator::Shr, ..) => BinaryOp::LShr,
        (Operator::BitAnd, ..) => BinaryOp::And,
        (Operator::BitOr, ..) => BinaryOp::Or,
        (Operator::BitXor, ..) => BinaryOp::Xor,
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}

impl Lowerer<'_> {
    pub(super) fn arithmetic(&mut self, op: Operator, left: ExprId, right: ExprId) -> Value {
        let ty = self.ty(left);
        if op == Operator::Mul
            && let Some(product) = self.widening_product(left, right)
        {
            return product;
        }
        let a = self.value(left);
        let b = self.value(right);
        if op.is_comparison() {
            return Value::Scalar(self.comparison(op, a, b, ty, Type::I32));
        }
        let Value::Scalar(a) = a else {
            return self.wide_arithmetic(op, a, b, ty);
        };
        let scalar = self.type_of(a);
        let signed = self.types.is_signed(ty);
        let op = opcode_of(op, scalar.is_float(), signed);
        let strict = match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => signed && !self.body.options.wrapv,
            _ => op.may_be_strict(),
        };
        let b = self.shift_amount(b, scalar);
        Value::Scalar(self.binary(op, strict, a, b))
    }

    /// Gives a right operand the left one's type, which only that of a shift may lack.
    pub fn shift_amount(&mut self, amount: Value, ty: Type) -> Operand {
        let amount = if let Value::Pair(low, _) = amount {
            low
        } else {
            amount.scalar()
        };
        self.resize(amount, ty, false)
    }

    pub fn comparison(
        &mut self,
        op: Operator,
        a: Value,
        b: Value,
        ty: Ty,
        result: Type,
    ) -> Operand {
        let float = self.types.float_kind(ty).is_some();
        let (cond, swap) =
            condition_of(op, float, self.types.is_signed(ty)).expect("it is a comparison");
        match if swap { (b, a) } else { (a, b) } {
            (Value::Scalar(a), Value::Scalar(b)) => self.compare(cond, result, a, b),
            (a, b) => self.compare_wide(cond, result, a.pair(), b.pair()),
        }
    }

    pub fn change_sign(&mut self, op: UnaryOp, operand: ExprId) -> Value {
        let operand = self.value(operand).scalar();
        Value::Scalar(self.unary(op, self.type_of(operand), operand))
    }
}
