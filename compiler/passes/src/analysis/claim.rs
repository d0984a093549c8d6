//! Shorthand for the expressions that a witness's claims are made of.

use smallvec::{SmallVec, smallvec};
use vouch_ir::{BinaryOp, Cond, Expr, Op, Operand, Side, Type, UnaryOp};

/// The operand's value in the function as it was before the pass.
pub fn old(operand: impl Into<Operand>) -> Expr {
    Expr::Operand(Side::Old, operand.into())
}

/// The operand's value in the function that the pass leaves.
pub fn new(operand: impl Into<Operand>) -> Expr {
    Expr::Operand(Side::New, operand.into())
}

/// An `i64` constant.
pub fn word(value: i64) -> Expr {
    old(Operand::int(Type::I64, value))
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    Expr::Binary(op, left.into(), right.into())
}

pub fn compare(cond: Cond, left: Expr, right: Expr) -> Expr {
    Expr::Compare(cond, left.into(), right.into())
}

/// The outcome of a comparison as an integer of type `ty`. In a claim it is always an `i32`.
pub fn compare_as(ty: Type, cond: Cond, left: Expr, right: Expr) -> Expr {
    let outcome = compare(cond, left, right);
    match ty {
        Type::I32 => outcome,
        Type::I64 => Expr::Unary(UnaryOp::Zext, ty, outcome.into()),
        _ => Expr::Unary(UnaryOp::Trunc, ty, outcome.into()),
    }
}

/// The instruction that computes the root of an expression.
pub struct Root<'a> {
    pub op: Op,
    /// The type of the result, unless it is that of the first argument.
    pub ty: Option<Type>,
    pub args: SmallVec<[&'a Expr; 2]>,
}

impl Root<'_> {
    /// For a pass that emits the code for an expression. It must be an operation, and not a load.
    pub fn of(expr: &Expr) -> Root<'_> {
        let strict = false;
        let (op, ty, args) = match *expr {
            Expr::Unary(op, ty, ref a) => (Op::Unary { op, strict }, Some(ty), smallvec![&**a]),
            Expr::Binary(op, ref a, ref b) => {
                (Op::Binary { op, strict }, None, smallvec![&**a, &**b])
            }
            Expr::Compare(cond, ref a, ref b) => {
                (Op::Compare(cond), Some(Type::I32), smallvec![&**a, &**b])
            }
            Expr::PtrAdd(ref a, ref b) => (Op::PtrAdd, None, smallvec![&**a, &**b]),
            _ => unreachable!("{expr:?} is not arithmetic"),
        };
        Root { op, ty, args }
    }
}
