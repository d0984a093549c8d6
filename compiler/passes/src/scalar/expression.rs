//! A pure operation as a key: two with the same key have the same value.

use crate::analysis::{is_commutative, relaxed};
use vouch_ir::{BinaryOp, Cond, Op, Operand, Type};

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
        Expression { op: relaxed(op), ty, args }
    }
}
