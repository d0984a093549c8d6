//! A pure operation as the key of a hash table, and as a claim. `gvn` and `pre` share it.

use crate::analysis::claim::compare_as;
use crate::analysis::{is_commutative, non_strict};
use vouch_ir::{BinaryOp, Cond, Expr, Op, Operand, Side, Type, Var};

/// Two operations with the same key have the same value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Expression {
    op: Op,
    ty: Type,
    args: [Option<Operand>; 3],
}

impl Expression {
    pub fn new(op: Op, ty: Type, mut args: impl Iterator<Item = Operand>) -> Expression {
        let mut args = [(); 3].map(|()| args.next());
        let commutes_on_floats = matches!(op, Op::Compare(Cond::FEq | Cond::FNe))
            || matches!(op, Op::Binary { op: BinaryOp::FAdd | BinaryOp::FMul, .. } if ty != Type::F128);
        if is_commutative(op) || commutes_on_floats {
            args[..2].sort_unstable();
        }
        Expression {
            op: non_strict(op),
            ty,
            args,
        }
    }
}

/// Says that `result` is what an arithmetic operation, a conversion, a comparison or a `ptradd`
/// gives.
pub fn claimed_value(side: Side, op: Op, ty: Type, result: Var, args: &[Operand]) -> Expr {
    let operand = |operand: Operand| Box::new(Expr::Operand(side, operand));
    let value = match op {
        Op::Binary { op, .. } => Expr::Binary(op, operand(args[0]), operand(args[1])),
        Op::Unary { op, .. } => Expr::Unary(op, ty, operand(args[0])),
        Op::Compare(cond) => compare_as(ty, cond, *operand(args[0]), *operand(args[1])),
        _ => Expr::PtrAdd(operand(args[0]), operand(args[1])),
    };
    Expr::Compare(Cond::Eq, operand(result.into()), Box::new(value))
}
