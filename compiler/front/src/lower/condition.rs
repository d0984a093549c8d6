//! Expressions that branch: `&&`, `||` and `?:`, and any expression that is used as a condition.
//!
//! A condition is lowered as *jumping code*. It is given the blocks to go to if it is true and if
//! it is false, so `if (a && !b)` becomes two branches and computes no truth value.

use super::{Lowerer, Repr, Value};
use crate::ast::BinaryOp as Operator;
use crate::tree::{ExprId, ExprKind};
use crate::types::Ty;
use vouch_ir::{Block, Cond, Op, Operand, Type};

impl Lowerer<'_> {
    /// Ends the block with a jump to `yes` if the condition is not zero, and otherwise to `no`.
    pub fn branch(&mut self, id: ExprId, yes: Block, no: Block) {
        self.at(id, |this, expr| match expr.kind {
            ExprKind::Binary(op @ (Operator::LogicalAnd | Operator::LogicalOr), a, b) => {
                let second = this.new_block();
                if op == Operator::LogicalAnd {
                    this.branch(a, second, no)
                } else {
                    this.branch(a, yes, second)
                }
                this.enter(second);
                this.branch(b, yes, no);
            }
            ExprKind::Binary(Operator::Comma, first, second) => {
                this.discard(first);
                this.branch(second, yes, no);
            }
            ExprKind::Binary(op @ (Operator::Eq | Operator::Ne), a, zero)
                if this.program.int(zero) == Some(0) && this.is_condition(a) =>
            {
                if op == Operator::Ne {
                    this.branch(a, yes, no)
                } else {
                    this.branch(a, no, yes)
                }
            }
            ExprKind::Convert(operand)
                if this.is_condition(operand)
                    && (expr.ty.is(Ty::BOOL)
                        || this.types.size(expr.ty) >= this.types.size(this.ty(operand))) =>
            {
                this.branch(operand, yes, no);
            }
            ExprKind::Conditional(condition, first, second) => {
                let arms = [this.new_block(), this.new_block()];
                this.branch(condition, arms[0], arms[1]);
                for (block, arm) in arms.into_iter().zip([first, second]) {
                    this.enter(block);
                    this.branch(arm, yes, no);
                }
            }
            _ => {
                let condition = this.evaluate(id, expr).scalar();
                this.branch_on(condition, yes, no);
            }
        });
    }

    fn is_condition(&self, id: ExprId) -> bool {
        matches!(self.repr(self.ty(id)), Repr::Scalar(ty) if !ty.is_float())
    }

    pub(super) fn logical(&mut self, op: Operator, a: ExprId, b: ExprId) -> Value {
        let result = self.function.add_var(Type::I32);
        let [second, decided, done] = [(); 3].map(|()| self.new_block());
        if op == Operator::LogicalAnd {
            self.branch(a, second, decided)
        } else {
            self.branch(a, decided, second)
        }
        self.enter(second);
        let value = self.value(b).scalar();
        match self.program.exprs[b].kind {
            ExprKind::Binary(op, ..) if op.is_comparison() => {
                self.emit(Op::Copy, &[result], &[value])
            }
            _ => self.emit(
                Op::Compare(Cond::Ne),
                &[result],
                &[value, Operand::int(self.type_of(value), 0)],
            ),
        }
        self.jump(done);
        self.enter(decided);
        self.emit(
            Op::Copy,
            &[result],
            &[Operand::int(Type::I32, (op == Operator::LogicalOr).into())],
        );
        self.enter(done);
        Value::Scalar(result.into())
    }

    pub(super) fn conditional(
        &mut self,
        condition: ExprId,
        yes: ExprId,
        no: ExprId,
        ty: Ty,
    ) -> Value {
        let [first, second, done] = [(); 3].map(|()| self.new_block());
        let result = self.variable(ty);
        self.branch(condition, first, second);
        for (block, arm) in [(first, yes), (second, no)] {
            self.enter(block);
            if ty.is_void() {
                self.discard(arm);
            } else {
                let value = self.value(arm);
                self.set_variable(result, value, ty);
            }
            self.jump(done);
        }
        self.enter(done);
        result
    }
}
