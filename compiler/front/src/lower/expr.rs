//! Expressions, for their values, for their effects alone, or as conditions.

use super::builder::word;
use super::{Address, Form, Lowerer, Value};
use crate::ast::BinaryOp as Operator;
use crate::tree::{BlockId, Expr, ExprId, ExprKind, Intrinsic, Number};
use crate::types::{IntShape, Quals, Ty};
use vouch_ir::{BinaryOp, Block, Cond, Op, Operand, StackOp, Type, UnaryOp};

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
    /// Runs `lower` with the instructions that it emits placed at the expression.
    fn at<T>(&mut self, id: ExprId, lower: impl FnOnce(&mut Self, &Expr) -> T) -> T {
        let expr = &self.program.exprs[id];
        let outer = std::mem::replace(&mut self.span, expr.span);
        let result = lower(self, expr);
        self.span = outer;
        result
    }

    pub fn value(&mut self, id: ExprId) -> Value {
        self.at(id, |this, expr| this.evaluate(id, expr))
    }

    fn evaluate(&mut self, id: ExprId, expr: &Expr) -> Value {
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
                Value::Scalar(self.pointer(address))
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
                self.reinterpret(value, self.form(expr.ty))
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
            ExprKind::Assign(..) | ExprKind::Update { .. } => self.assignment(id, true),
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
            ExprKind::Assign(..) | ExprKind::Update { .. } => _ = this.assignment(id, false),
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
        matches!(self.form(self.ty(id)), Form::Scalar(ty) if !ty.is_float())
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
        match self.form(ty) {
            form @ Form::Scalar(Type::F128) => self.reinterpret(halves, form),
            Form::Scalar(ty) => Value::Scalar(Operand::int(ty, bits as i64)),
            _ => halves,
        }
    }

    pub fn reinterpret(&mut self, value: Value, to: Form) -> Value {
        match (value, to) {
            (Value::Pair(low, high), _) => {
                Value::Scalar(self.compute(Op::JoinF128, Type::F128, &[low, high]))
            }
            (_, Form::Scalar(ty)) => {
                Value::Scalar(self.unary(UnaryOp::Bitcast, ty, value.scalar()))
            }
            _ => Value::Pair(
                self.unary(UnaryOp::LowHalf, Type::I64, value.scalar()),
                self.unary(UnaryOp::HighHalf, Type::I64, value.scalar()),
            ),
        }
    }

    pub fn change_sign(&mut self, op: UnaryOp, operand: ExprId) -> Value {
        let operand = self.value(operand).scalar();
        Value::Scalar(self.unary(op, self.type_of(operand), operand))
    }

    fn convert(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        if to.is(Ty::BOOL) && !from.is(Ty::BOOL) {
            let zero = self.number(Number::Int(0), from);
            return Value::Scalar(self.comparison(Operator::Ne, value, zero, from, Type::I8));
        }
        if self.types.float_kind(from).is_some() && self.types.is_integer(to) {
            return self.float_to_integer(value, from, to);
        }
        match (value, self.form(to)) {
            (Value::Scalar(operand), Form::Scalar(ty)) => {
                Value::Scalar(self.convert_scalar(operand, self.types.is_signed(from), ty))
            }
            _ => self.convert_wide(value, from, to),
        }
    }

    /// The IR converts to 32 or 64 bits, and libgcc to 128. A narrower integer must fit its own width too.
    fn float_to_integer(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let IntShape { bits, signed } = self.types.shape(to);
        let Form::Scalar(ty) = self.form(to) else {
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
            let raised = self.step_by(BinaryOp::Shl, whole, unused);
            let wrapped = self.step_by(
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

    /// Makes the conversion in hand undefined unless the integers are equal (C17 6.3.1.4p1), by a strict one of zero
    /// if they are and of a NaN if not. Nothing reads its result, so no level makes code for any of this.
    fn require_equal(&mut self, a: Operand, b: Operand) {
        // There every conversion runs.
        if self.body.options.accesses_float_environment {
            return;
        }
        let differs = self.compare(Cond::Ne, Type::I32, a, b);
        let all_bits = self.step(BinaryOp::Sub, Operand::int(Type::I32, 0), differs);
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

    fn arithmetic(&mut self, op: Operator, left: ExprId, right: ExprId) -> Value {
        let ty = self.ty(left);
        if op == Operator::Mul
            && let Some(product) = self.widening_product(left, right)
        {
            return product;
        }
        let a = self.value(left);
        let b = self.value(right);
        if condition_of(op, false, false).is_some() {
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

    fn logical(&mut self, op: Operator, a: ExprId, b: ExprId) -> Value {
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
            ExprKind::Binary(op, ..) if condition_of(op, false, false).is_some() => {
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

    fn conditional(&mut self, condition: ExprId, yes: ExprId, no: ExprId, ty: Ty) -> Value {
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

    /// Something that several paths can assign a value to.
    pub fn variable(&mut self, ty: Ty) -> Value {
        match self.form(ty) {
            Form::Void => Value::Void,
            Form::Scalar(ty) => Value::Scalar(self.function.add_var(ty).into()),
            Form::Pair(ty) => Value::Pair(
                self.function.add_var(ty).into(),
                self.function.add_var(ty).into(),
            ),
            Form::Memory => Value::Memory(self.temporary(ty)),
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

    fn assignment(&mut self, id: ExprId, wanted: bool) -> Value {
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
        if wanted {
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
        let value = block.value.map_or(Value::Void, |expr| {
            let value = self.value(expr);
            self.detach(value, self.ty(expr))
        });
        self.leave(block.inner, block.outer);
        value
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[ExprId], ty: Ty) -> Value {
        let (op, operand) = match intrinsic {
            Intrinsic::VaStart => (Op::VaStart, None),
            Intrinsic::Alloca => (
                Op::Stack(StackOp::Allocate),
                Some(self.value(args[0]).scalar()),
            ),
            Intrinsic::FrameAddress => (Op::Stack(StackOp::FrameAddress), None),
            Intrinsic::ReturnAddress => (Op::Stack(StackOp::ReturnAddress), None),
            Intrinsic::Trap => return self.effect(Op::Trap),
            Intrinsic::Unreachable => return self.effect(Op::Unreachable),
            Intrinsic::Fence => return self.effect(Op::Fence),
            Intrinsic::AssumeAligned => return self.assume_aligned(args),
            Intrinsic::VaArg => return self.variadic_argument(args[0], ty),
            Intrinsic::AtomicFetch(_) | Intrinsic::CompareSwap | Intrinsic::CompareExchange => {
                let address = Address::new(
                    self.value(args[0]).scalar(),
                    self.types.align(self.ty(args[args.len() - 1])),
                );
                return self.atomic_intrinsic(intrinsic, address, &args[1..]);
            }
        };
        Value::Scalar(self.compute(op, Type::Ptr, operand.as_slice()))
    }

    fn effect(&mut self, op: Op) -> Value {
        self.emit(op, &[], &[]);
        Value::Void
    }
}
