//! Expressions, for their values or for their effects alone.

use super::builder::word;
use super::sizes::Question;
use super::{Address, Lowerer, Repr, Value};
use crate::ast::BinaryOp as Operator;
use crate::tree::{BlockId, Expr, ExprId, ExprKind, Intrinsic, Number};
use crate::types::{Quals, Ty};
use vouch_ir::{Op, Operand, StackOp, Type, UnaryOp};

#[derive(Clone, Copy, PartialEq, Eq)]
enum ResultUse {
    Used,
    Discarded,
}

impl Lowerer<'_> {
    /// Runs `lower` with the instructions that it emits placed at the expression.
    pub(super) fn at<T>(&mut self, id: ExprId, lower: impl FnOnce(&mut Self, &Expr) -> T) -> T {
        let expr = &self.program.exprs[id];
        let outer = std::mem::replace(&mut self.span, expr.span);
        let result = lower(self, expr);
        self.span = outer;
        result
    }

    pub fn value(&mut self, id: ExprId) -> Value {
        self.at(id, |this, expr| this.evaluate(id, expr))
    }

    pub(super) fn evaluate(&mut self, id: ExprId, expr: &Expr) -> Value {
        match expr.kind {
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Deref(_)
            | ExprKind::Member { .. }
            | ExprKind::CompoundLiteral(..) => unreachable!("{:?} has no value", expr.kind),
            ExprKind::Number(number) => self.number(number, expr.ty),
            ExprKind::Complex(real, imaginary) => {
                Value::Pair(self.value(real).scalar(), self.value(imaginary).scalar())
            }
            ExprKind::Load(place) => {
                let found = self.accessed_place(place);
                let value = self.read(found);
                self.promise_restrict(place, value)
            }
            ExprKind::AddressOf(place) => {
                let address = self.place(place).address;
                let address = self.pointer(address);
                Value::Scalar(self.noted_address(place, address))
            }
            ExprKind::Convert(operand) if expr.ty.is_void() => {
                self.discard(operand);
                Value::Void
            }
            ExprKind::Convert(operand) => {
                let value = self.value(operand);
                self.convert(value, self.ty(operand), expr.ty)
            }
            ExprKind::Reinterpret(operand) => {
                let value = self.value(operand);
                self.reinterpret(value, self.repr(expr.ty))
            }
            ExprKind::FloatNegate(operand) => self.change_sign(UnaryOp::FNeg, operand),
            ExprKind::FloatAbs(operand) => self.change_sign(UnaryOp::FAbs, operand),
            ExprKind::Part { value, imaginary } => {
                let parts = self.value(value).pair();
                Value::Scalar(if imaginary { parts.1 } else { parts.0 })
            }
            ExprKind::Binary(Operator::Comma, first, second) => {
                self.discard(first);
                self.value(second)
            }
            ExprKind::Binary(op @ (Operator::LogicalAnd | Operator::LogicalOr), a, b) => {
                self.logical(op, a, b)
            }
            ExprKind::Binary(op, a, b) => self.arithmetic(op, a, b),
            ExprKind::Offset(pointer, bytes) => {
                let pointer = self.value(pointer).scalar();
                let bytes = self.value(bytes).scalar();
                Value::Scalar(self.offset_pointer(pointer, bytes))
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.conditional(condition, yes, no, expr.ty)
            }
            ExprKind::Assign(..) | ExprKind::Update { .. } => self.assignment(id, ResultUse::Used),
            ExprKind::Let(value, body) => self.with_bound(value, |this| this.value(body)),
            ExprKind::Bound(value) => self.bound[&value],
            ExprKind::Call(callee, args) => self.call(callee, args, expr.ty, None),
            ExprKind::Statements(block) => self.statement_expression(block),
            ExprKind::Intrinsic(intrinsic, args) => {
                self.intrinsic(intrinsic, self.program.list(args), expr.ty)
            }
        }
    }

    /// Evaluates for the effects alone.
    pub fn discard(&mut self, id: ExprId) {
        self.at(id, |this, expr| match expr.kind {
            ExprKind::Assign(..) | ExprKind::Update { .. } => {
                _ = this.assignment(id, ResultUse::Discarded)
            }
            ExprKind::Let(value, body) => this.with_bound(value, |this| this.discard(body)),
            ExprKind::Binary(Operator::Comma, first, second) => {
                this.discard(first);
                this.discard(second);
            }
            ExprKind::Binary(Operator::LogicalAnd | Operator::LogicalOr, ..) => {
                let done = this.new_block();
                this.branch(id, done, done);
                this.enter(done);
            }
            ExprKind::Conditional(condition, yes, no) => {
                _ = this.conditional(condition, yes, no, Ty::VOID)
            }
            // `(void)x;` marks a variable as used, and is no access.
            ExprKind::Load(place)
                if !this.ty(place).has(Quals::VOLATILE) && !this.ty(place).has(Quals::ATOMIC) =>
            {
                this.place(place);
            }
            _ => _ = this.evaluate(id, expr),
        });
    }

    fn with_bound<T>(&mut self, id: ExprId, body: impl FnOnce(&mut Self) -> T) -> T {
        let value = self.value(id);
        self.bound.insert(id, value);
        let result = body(self);
        self.bound.remove(&id);
        result
    }

    pub fn number(&mut self, number: Number, ty: Ty) -> Value {
        let bits = match number {
            Number::Int(value) => value as u128,
            Number::Float(bits) => bits,
        };
        let halves = Value::Pair(word(bits as i64), word((bits >> 64) as i64));
        match self.repr(ty) {
            repr @ Repr::Scalar(Type::F128) => self.reinterpret(halves, repr),
            Repr::Scalar(ty) => Value::Scalar(Operand::int(ty, bits as i64)),
            _ => halves,
        }
    }

    /// Something that several paths can assign a value to.
    pub fn variable(&mut self, ty: Ty) -> Value {
        match self.repr(ty) {
            Repr::Void => Value::Void,
            Repr::Scalar(ty) => Value::Scalar(self.function.add_var(ty).into()),
            Repr::Pair(ty) => Value::Pair(
                self.function.add_var(ty).into(),
                self.function.add_var(ty).into(),
            ),
            Repr::Memory => Value::Memory(self.temporary(ty)),
        }
    }

    pub fn set_variable(&mut self, variable: Value, value: Value, ty: Ty) {
        match variable {
            Value::Scalar(Operand::Var(var)) => self.emit(Op::Copy, &[var], &[value.scalar()]),
            Value::Pair(Operand::Var(first), Operand::Var(second)) => {
                self.emit(Op::Copy, &[first], &[value.pair().0]);
                self.emit(Op::Copy, &[second], &[value.pair().1]);
            }
            Value::Memory(address) => self.store(address, ty, value),
            _ => {}
        }
    }

    fn assignment(&mut self, id: ExprId, result: ResultUse) -> Value {
        let (place, new, old) = match self.program.exprs[id].kind {
            ExprKind::Assign(target, value) => {
                let value = self.value(value);
                (self.accessed_place(target), value, None)
            }
            ExprKind::Update {
                place: target,
                new,
                yields_old,
            } => {
                let place = self.accessed_place(target);
                if place.ty.has(Quals::ATOMIC) {
                    let (old, new) =
                        self.atomic_update(place, |this, old| this.updated(target, old, new));
                    return if yields_old { old } else { new };
                }
                let old = self.read(place);
                (
                    place,
                    self.updated(target, old, new),
                    yields_old.then_some(old),
                )
            }
            _ => unreachable!("it is an assignment"),
        };
        self.write(place, new);
        if result == ResultUse::Used {
            old.unwrap_or_else(|| self.as_stored(place, new))
        } else {
            Value::Void
        }
    }

    fn updated(&mut self, place: ExprId, old: Value, new: ExprId) -> Value {
        self.bound.insert(place, old);
        let new = self.value(new);
        self.bound.remove(&place);
        new
    }

    fn statement_expression(&mut self, block: BlockId) -> Value {
        let block = &self.program.blocks[block];
        self.statements(&block.stmts);
        let outer_scope =
            std::mem::replace(&mut self.scope, block.scope.unwrap_or(self.body.scope));
        let value = block.value.map_or(Value::Void, |expr| {
            let value = self.value(expr);
            self.detach(value, self.ty(expr))
        });
        self.leave(block.inner, block.outer);
        self.scope = outer_scope;
        value
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[ExprId], ty: Ty) -> Value {
        let pointer_from = |this: &mut Self, op, args: &[Operand]| {
            Value::Scalar(this.compute(op, Type::Ptr, args))
        };
        match intrinsic {
            Intrinsic::VaStart => pointer_from(self, Op::VaStart, &[]),
            Intrinsic::Alloca => {
                let size = self.value(args[0]).scalar();
                pointer_from(self, Op::Stack(StackOp::Allocate), &[size])
            }
            Intrinsic::FrameAddress => pointer_from(self, Op::Stack(StackOp::FrameAddress), &[]),
            Intrinsic::ReturnAddress => pointer_from(self, Op::Stack(StackOp::ReturnAddress), &[]),
            Intrinsic::Trap => self.effect(Op::Trap),
            Intrinsic::Unreachable => self.effect(Op::Unreachable),
            Intrinsic::Fence => self.effect(Op::Fence),
            Intrinsic::AssumeAligned => self.assume_aligned(args),
            Intrinsic::Bits(op) => {
                let value = self.value(args[0]).scalar();
                Value::Scalar(self.unary(op, self.type_of(value), value))
            }
            Intrinsic::ObjectSize(query) => {
                let pointer = self.value(args[0]).scalar();
                Value::Scalar(self.ask(pointer, Question::Size(query)))
            }
            Intrinsic::VaArg => self.variadic_argument(args[0], ty),
            Intrinsic::AtomicFetch(_) | Intrinsic::CompareSwap | Intrinsic::CompareExchange => {
                let pointer = self.value(args[0]).scalar();
                let align = self.types.align(self.ty(args[args.len() - 1]));
                self.atomic_intrinsic(intrinsic, Address::new(pointer, align), &args[1..])
            }
        }
    }

    fn effect(&mut self, op: Op) -> Value {
        self.emit(op, &[], &[]);
        Value::Void
    }
}
