//! The unary and binary operators (C17 6.5.3 to 6.5.14).

use crate::Span;
use crate::ast::{self, BinaryOp, UnaryOp};
use crate::sema::{Checked, Checker};
use crate::tree::{ExprId, ExprKind};
use crate::types::Ty;

fn spelling(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Mul => "*",
        Div => "/",
        Rem => "%",
        Add => "+",
        Sub => "-",
        Shl => "<<",
        Shr => ">>",
        Lt => "<",
        Gt => ">",
        Le => "<=",
        Ge => ">=",
        Eq => "==",
        Ne => "!=",
        BitAnd => "&",
        BitXor => "^",
        BitOr => "|",
        LogicalAnd => "&&",
        LogicalOr => "||",
        Comma => ",",
    }
}

impl Checker<'_> {
    pub fn unary(&mut self, op: UnaryOp, operand: &ast::Expr, span: Span) -> Checked {
        use UnaryOp::*;
        let operand = self.expr(operand)?;
        match op {
            Address => return self.address_of(operand, span),
            Real | Imag if self.types().is_arithmetic(self.ty(operand)) => {
                return Ok(self.part(operand, op == Imag));
            }
            PreIncrement | PreDecrement | PostIncrement | PostDecrement => {
                let step = if matches!(op, PreIncrement | PostIncrement) {
                    BinaryOp::Add
                } else {
                    BinaryOp::Sub
                };
                let one = self.int(1, Ty::INT, span);
                return self.update(
                    step,
                    operand,
                    one,
                    matches!(op, PostIncrement | PostDecrement),
                    span,
                );
            }
            _ => {}
        }
        let value = self.rvalue(operand)?;
        if op == Deref {
            return self.dereference(value, span);
        }
        let result = self.unary_arithmetic(op, value, span)?;
        Ok(self.classify_unary(value, result))
    }

    /// `! + - ~`
    fn unary_arithmetic(&mut self, op: UnaryOp, value: ExprId, span: Span) -> Checked {
        use UnaryOp::*;
        let types = self.types();
        let ty = self.ty(value);
        match op {
            Not => {
                let truth = self.truth(value)?;
                Ok(self.operate_with(BinaryOp::Eq, truth, 0))
            }
            Plus if types.is_arithmetic(ty) => Ok(self.promote(value)),
            Minus if types.complex_part(ty).is_some() => Ok(self.negate_complex(value, span)),
            Complement if types.complex_part(ty).is_some() => Ok(self.conjugate(value, span)),
            Minus | Complement if types.is_integer(ty) || op == Minus && types.is_real(ty) => {
                let width = self.wide_field_width(value);
                let value = self.promote(value);
                let result = if op == Minus {
                    self.negate(value, span)
                } else {
                    self.operate_with(BinaryOp::BitXor, value, -1)
                };
                Ok(self.narrow(result, width))
            }
            _ => self.fail(
                span,
                format!("invalid operand to a unary operator: '{}'", self.show(ty)),
            ),
        }
    }

    pub fn is_lvalue(&self, expr: ExprId) -> bool {
        match self.kind(expr) {
            ExprKind::Member { base, .. } => self.is_lvalue(base),
            _ => self.program.is_place(expr),
        }
    }

    pub fn address_of(&mut self, place: ExprId, span: Span) -> Checked {
        let mut whole = place;
        while let ExprKind::Member { base, .. } = self.kind(whole) {
            whole = base;
        }
        let what = match (self.kind(place), self.kind(whole)) {
            _ if !self.program.is_place(whole) => "a value that is not an lvalue",
            (ExprKind::Member { bits: Some(_), .. }, _) => "a bit-field",
            (_, ExprKind::Local(local)) if self.program.locals[local].is_register => {
                "a register variable"
            }
            _ => return Ok(self.address_as(place, self.ty(place))),
        };
        self.fail(span, format!("cannot take the address of {what}"))
    }

    pub fn binary(&mut self, op: BinaryOp, a: ExprId, b: ExprId, span: Span) -> Checked {
        use BinaryOp::*;
        let types = self.types();
        let left = self.ty(a);
        let right = self.ty(b);
        let left_int = types.is_integer(left);
        let right_int = types.is_integer(right);
        let left_pointer = types.is_pointer(left);
        let right_pointer = types.is_pointer(right);
        let reals = types.is_real(left) && types.is_real(right);
        let numbers = types.is_arithmetic(left) && types.is_arithmetic(right);
        match op {
            Comma => Ok(self.then(a, b)),
            LogicalAnd | LogicalOr => {
                let a = self.truth(a)?;
                let b = self.truth(b)?;
                Ok(self.logical(op, a, b, span))
            }
            Shl | Shr if left_int && right_int => {
                let width = self.wide_field_width(a);
                let a = self.promote(a);
                let b = self.promote(b);
                let b = if self.program.int(b).is_some_and(|by| (0..128).contains(&by)) {
                    self.convert(b, self.ty(a))
                } else {
                    b
                };
                let shifted = self.operate(op, a, b, span);
                Ok(self.narrow(shifted, width))
            }
            Rem | BitAnd | BitXor | BitOr if left_int && right_int => {
                Ok(self.arithmetic(op, a, b, span))
            }
            Add | Sub | Mul | Div | Lt | Gt | Le | Ge | Eq | Ne if reals => {
                Ok(self.arithmetic(op, a, b, span))
            }
            Add | Sub | Mul | Div | Eq | Ne if numbers => Ok(self.complex_binary(op, a, b, span)),
            Add | Sub if left_pointer && right_int => self.advance(a, op, b, span),
            Add if left_int && right_pointer => self.advance(b, op, a, span),
            Sub if self.point_to_compatible(left, right) => self.distance(a, b, span),
            _ if op.is_comparison()
                && (left_pointer && (right_pointer || right_int) || left_int && right_pointer) =>
            {
                Ok(self.compare_pointers(op, a, b, span))
            }
            _ => self.invalid_operands(op, left, right, span),
        }
    }

    #[cold]
    fn invalid_operands(&mut self, op: BinaryOp, left: Ty, right: Ty, span: Span) -> Checked {
        self.fail(
            span,
            format!(
                "invalid operands to '{}': '{}' and '{}'",
                spelling(op),
                self.show(left),
                self.show(right)
            ),
        )
    }

    fn arithmetic(&mut self, op: BinaryOp, a: ExprId, b: ExprId, span: Span) -> ExprId {
        let (ty, width) = self.common_type_and_width(a, b);
        let [a, b] = [a, b].map(|operand| {
            let converted = self.convert(operand, ty);
            self.narrow(converted, width)
        });
        let result = self.operate(op, a, b, span);
        self.narrow(result, width.filter(|_| !op.is_comparison()))
    }

    fn point_to_compatible(&self, a: Ty, b: Ty) -> bool {
        let targets = self.types().pointee(a).zip(self.types().pointee(b));
        targets.is_some_and(|(a, b)| self.types().compatible_unqualified(a, b))
    }

    fn points_to_void(&self, ty: Ty) -> bool {
        self.types().pointee(ty).is_some_and(Ty::is_void)
    }

    fn sized_target(&mut self, pointer: ExprId, span: Span) -> Checked<Ty> {
        let target = self.types().pointee(self.ty(pointer)).unwrap_or(Ty::VOID);
        self.require_size(target, "pointer arithmetic", span)
            .map(|()| target)
    }

    /// `pointer + count` or `pointer - count`.
    fn advance(&mut self, pointer: ExprId, op: BinaryOp, count: ExprId, span: Span) -> Checked {
        let target = self.sized_target(pointer, span)?;
        let bytes = self.scale(count, target, span);
        let bytes = if op == BinaryOp::Sub {
            self.negate(bytes, span)
        } else {
            bytes
        };
        Ok(self.node(ExprKind::Offset(pointer, bytes), self.ty(pointer), span))
    }

    fn distance(&mut self, a: ExprId, b: ExprId, span: Span) -> Checked {
        let target = self.sized_target(a, span)?;
        let a = self.convert(a, Ty::ULONG);
        let b = self.convert(b, Ty::ULONG);
        let size = self.size_of(target, span);
        let bytes = self.operate(BinaryOp::Sub, a, b, span);
        let bytes = self.convert(bytes, Ty::LONG);
        let size = self.convert(size, Ty::LONG);
        match self.program.int(size) {
            Some(0) => self.fail(span, "cannot subtract pointers to objects of size zero"),
            Some(1) => Ok(bytes),
            // The division is exact.
            Some(size) if size.count_ones() == 1 => {
                Ok(self.operate_with(BinaryOp::Shr, bytes, size.ilog2().into()))
            }
            _ => Ok(self.operate(BinaryOp::Div, bytes, size, span)),
        }
    }

    fn compare_pointers(&mut self, op: BinaryOp, a: ExprId, b: ExprId, span: Span) -> ExprId {
        let left = self.ty(a);
        let right = self.ty(b);
        let has_null = self.is_null_constant(a) || self.is_null_constant(b);
        if !has_null && (self.types().is_integer(left) || self.types().is_integer(right)) {
            self.sink
                .warning(span, "comparison between a pointer and an integer");
        } else if !(has_null
            || self.point_to_compatible(left, right)
            || self.points_to_void(left)
            || self.points_to_void(right))
        {
            self.sink
                .warning(span, "comparison of distinct pointer types lacks a cast");
        }
        let ty = if self.types().is_pointer(left) {
            left
        } else {
            right
        };
        let a = self.convert(a, ty);
        let b = self.convert(b, ty);
        self.operate(op, a, b, span)
    }
}
