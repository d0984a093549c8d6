//! Integer operations whose value is known though an operand's is not, such as `x * 0` and `x - x`.
//! gcc takes them where it needs a constant.

use super::{Constant, Evaluator};
use crate::ast::BinaryOp::{
    self, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub,
};
use crate::tree::{ExprId, ExprKind, Number};
use crate::types::Quals;

/// An operand, and its value if that is known.
type Operand = (ExprId, Option<Constant>);

impl Evaluator<'_> {
    pub fn by_identity(
        self,
        op: BinaryOp,
        (left, a): Operand,
        (right, b): Operand,
    ) -> Option<i128> {
        let ty = self.program.exprs[left].ty;
        if self.program.types.float_kind(ty).is_some() {
            return None;
        }
        let shape = self.program.types.shape(ty);
        let int = |value| {
            if let Some(Constant::Number(Number::Int(int))) = value {
                Some(int)
            } else {
                None
            }
        };
        let value = match (int(a), op, int(b)) {
            (Some(0), Mul | BitAnd | Div | Rem | Shl | Shr, _)
            | (_, Mul | BitAnd, Some(0))
            | (_, Rem, Some(1)) => 0,
            (Some(ones), BitOr, _) | (_, BitOr, Some(ones)) if ones == shape.wrap(-1) => ones,
            (_, Lt, Some(0)) | (Some(0), Gt, _) if !shape.signed => 0,
            (_, Ge, Some(0)) | (Some(0), Le, _) if !shape.signed => 1,
            (_, Sub | BitXor | Ne | Lt | Gt, _) if self.is_same(left, right) => 0,
            (_, Eq | Le | Ge, _) if self.is_same(left, right) => 1,
            _ => return None,
        };
        let may_be_dropped = |expr, known: Option<Constant>| known.is_some() || self.is_pure(expr);
        (may_be_dropped(left, a) && may_be_dropped(right, b)).then_some(value)
    }

    /// Whether both read the same variable in the same way.
    fn is_same(self, a: ExprId, b: ExprId) -> bool {
        let a = self.program.exprs[a];
        let b = self.program.exprs[b];
        match (a.kind, b.kind) {
            _ if !a.ty.is(b.ty) => false,
            (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
            (ExprKind::Global(a), ExprKind::Global(b)) => a == b,
            (ExprKind::Load(a), ExprKind::Load(b))
            | (ExprKind::Convert(a), ExprKind::Convert(b)) => self.is_same(a, b),
            _ => false,
        }
    }

    /// Whether evaluating it has no side effect.
    pub fn is_pure(self, id: ExprId) -> bool {
        use ExprKind::*;
        let expr = self.program.exprs[id];
        match expr.kind {
            Local(_) | Global(_) | Number(_) | Bound(_) => true,
            Load(place) => {
                let ty = self.program.exprs[place].ty;
                !ty.has(Quals::VOLATILE) && !ty.has(Quals::ATOMIC) && self.is_pure(place)
            }
            Deref(a) | Member { base: a, .. } | AddressOf(a) | Part { value: a, .. } => {
                self.is_pure(a)
            }
            Convert(a) | Reinterpret(a) | FloatNegate(a) | FloatAbs(a) => self.is_pure(a),
            Complex(a, b) | Binary(_, a, b) | Offset(a, b) | Let(a, b) => {
                self.is_pure(b) && self.is_pure(a)
            }
            Conditional(test, yes, no) => [test, yes, no]
                .into_iter()
                .all(|operand| self.is_pure(operand)),
            CompoundLiteral(..)
            | Assign(..)
            | Update { .. }
            | Call(..)
            | Statements(_)
            | Intrinsic(..) => false,
        }
    }
}
