//! Which expressions are integer constant expressions (C17 6.6p6).
//!
//! That is a matter of form, which folding erases: `0 && x` and `(int)(1.5 * 2)` have constant
//! values, but are not integer constant expressions. It decides what is a null pointer constant and
//! which arrays have variable length.

use crate::Standard;
use crate::ast::{self, BinaryOp};
use crate::sema::{Checked, Checker};
use crate::tree::ExprId;
use crate::types::Ty;

/// From least to most constant. An operation is at best as constant as the least of the operands
/// that it evaluates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constancy {
    Variable,
    /// Such as `1 / 0` and `(1, 2)`, which an integer constant expression may hold where it does
    /// not evaluate them.
    Unevaluable,
    /// It would be constant but for an overflow, which gcc forgives where nothing but a constant
    /// will do.
    Overflowed,
    /// An integer constant expression, one cast to `void *`, or a floating constant.
    Constant,
}

impl Checker<'_> {
    /// A number that no operator made is constant: a literal, an enumerator, a size, or what a
    /// builtin folded to.
    pub fn constancy(&self, expr: ExprId) -> Constancy {
        let by_default = if self.program.number(expr).is_some() {
            Constancy::Constant
        } else {
            Constancy::Variable
        };
        self.constancies.get(&expr).copied().unwrap_or(by_default)
    }

    /// Records the constancy of a result. Folding may reuse an operand's node as the result, so ask
    /// about the operands first.
    pub fn with_constancy(&mut self, expr: ExprId, constancy: Constancy) -> ExprId {
        if self.constancy(expr) != constancy {
            self.constancies.insert(expr, constancy);
        }
        expr
    }

    /// What an operand contributes. Only a cast may take one that is not an integer.
    fn operand_constancy(&self, operand: ExprId) -> Constancy {
        if self.types().is_integer(self.ty(operand)) {
            self.constancy(operand)
        } else {
            Constancy::Variable
        }
    }

    /// The same for an operand that is not evaluated (C17 6.6p3).
    fn skipped_constancy(&self, operand: ExprId) -> Constancy {
        match self.operand_constancy(operand) {
            Constancy::Variable => Constancy::Variable,
            _ => Constancy::Constant,
        }
    }

    /// An operation on constants is left unfolded only if it overflows.
    fn result_constancy(&self, result: ExprId) -> Constancy {
        if self.program.number(result).is_some() {
            Constancy::Constant
        } else {
            Constancy::Overflowed
        }
    }

    pub fn classify_unary(&mut self, operand: ExprId, result: ExprId) -> ExprId {
        let constancy = self
            .operand_constancy(operand)
            .min(self.result_constancy(result));
        self.with_constancy(result, constancy)
    }

    pub fn classify_binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        result: ExprId,
    ) -> ExprId {
        let short_circuits = match (op, self.program.int(left)) {
            (BinaryOp::LogicalAnd, Some(value)) => value == 0,
            (BinaryOp::LogicalOr, Some(value)) => value != 0,
            _ => false,
        };
        let of_right = if short_circuits {
            self.skipped_constancy(right)
        } else {
            self.operand_constancy(right)
        };
        let mut constancy = self
            .operand_constancy(left)
            .min(of_right)
            .min(self.result_constancy(result));
        if constancy > Constancy::Unevaluable && self.is_unevaluable(op, left, right) {
            constancy = Constancy::Unevaluable;
        }
        self.with_constancy(result, constancy)
    }

    /// Whether it is a comma, or undefined on these integers other than by overflow.
    fn is_unevaluable(&self, op: BinaryOp, left: ExprId, right: ExprId) -> bool {
        let shape = self.types().shape(self.promoted_type(left));
        match (self.program.int(left), op, self.program.int(right)) {
            (_, BinaryOp::Comma, _) | (_, BinaryOp::Div | BinaryOp::Rem, Some(0)) => true,
            (_, BinaryOp::Shl | BinaryOp::Shr, Some(by))
                if !(0..shape.bits.into()).contains(&by) =>
            {
                true
            }
            // Since C99, neither a negative value nor a bit that reaches the sign may be shifted
            // (C17 6.5.7p4).
            (Some(value), BinaryOp::Shl, Some(by))
                if shape.signed && self.options.standard > Standard::C89 =>
            {
                !self.function_options().wrapv && value >> (i128::from(shape.bits) - 1 - by) != 0
            }
            _ => false,
        }
    }

    pub fn classify_cast(&mut self, operand: ExprId, to: Ty, result: ExprId) -> ExprId {
        let of_operand = if self.types().is_integer(to) && self.types().is_real(self.ty(operand)) {
            self.constancy(operand)
        } else if to.is(Ty::VOID_POINTER) {
            self.operand_constancy(operand)
        } else {
            Constancy::Variable
        };
        self.with_constancy(result, of_operand.min(self.result_constancy(result)))
    }

    /// Of `test ? yes : no`, where the test was written as `written`.
    pub fn conditional_constancy(
        &self,
        written: &ast::Expr,
        test: ExprId,
        yes: ExprId,
        no: ExprId,
    ) -> Constancy {
        let (chosen, skipped) = if self.program.int(test) == Some(0) {
            (no, yes)
        } else {
            (yes, no)
        };
        // gcc lets `__builtin_constant_p` guard a constant from an alternative that is none.
        if self.asks_if_constant(written) && self.evaluator().int(chosen).is_some() {
            let is_integer = |arm| self.types().is_integer(self.ty(arm));
            return if is_integer(yes) && is_integer(no) {
                Constancy::Constant
            } else {
                Constancy::Variable
            };
        }
        self.operand_constancy(test)
            .min(self.operand_constancy(chosen))
            .min(self.skipped_constancy(skipped))
    }

    fn asks_if_constant(&self, expr: &ast::Expr) -> bool {
        let ast::ExprKind::Call(callee, _) = &expr.kind else {
            return false;
        };
        match callee.kind {
            ast::ExprKind::Ident(name) => self.text(name) == "__builtin_constant_p",
            _ => false,
        }
    }

    /// C17 6.3.2.3p3.
    pub fn is_null_constant(&self, expr: ExprId) -> bool {
        let ty = self.ty(expr);
        self.program.int(expr) == Some(0)
            && self.constancy(expr) == Constancy::Constant
            && (self.types().is_integer(ty) || ty.is(Ty::VOID_POINTER))
    }

    /// For the few places where gcc does not take whatever folds.
    pub fn integer_constant_expression(&mut self, expr: &ast::Expr, what: &str) -> Checked<i128> {
        let checked = self.value(expr)?;
        let value = self.require_integer_constant(checked, what)?;
        if self.constancy(checked) < Constancy::Overflowed {
            return self.fail(
                expr.span,
                format!("{what} needs an integer constant expression, not one that only folds"),
            );
        }
        Ok(value)
    }
}
