//! Comparisons, and the branches and selects that test them.

use super::{Folder, Operation};
use crate::analysis::Comparison;
use crate::analysis::evaluate::ones;
use vouch_ir::{BinaryOp, Cond, Op, Operand, Type, UnaryOp};

impl Folder<'_> {
    pub(super) fn comparison(
        &mut self,
        cond: Cond,
        left: Operand,
        right: Operand,
    ) -> Option<Operation> {
        match self.type_of(left) {
            Type::Ptr => self.comparison_of_offsets(cond, left, right),
            ty if ty.is_int() => (self.comparison_of_extensions(cond, left, right))
                .or_else(|| self.order_of_sums(cond, left, right))
                .or_else(|| self.test_of_remainder(cond, left, right)),
            _ => None,
        }
    }

    /// A comparison gives 0 or 1, so a test of it is that comparison or its opposite.
    pub(super) fn test_of_comparison(
        &self,
        op: Op,
        left: Operand,
        right: Operand,
    ) -> Option<Operation> {
        let (Op::Compare(cond), &[a, b]) = self.definition(left)? else {
            return None;
        };
        let test = Comparison {
            cond,
            left: a,
            right: b,
        };
        let test = match (op, right.as_signed()?) {
            (Op::Compare(Cond::Ne), 0) | (Op::Compare(Cond::Eq), 1) => test,
            (Op::Compare(Cond::Eq), 0)
            | (
                Op::Compare(Cond::Ne)
                | Op::Binary {
                    op: BinaryOp::Xor, ..
                },
                1,
            ) => test.opposite()?,
            _ => return None,
        };
        Some(Operation::compare(test.cond, test.left, test.right))
    }

    /// Either extension keeps equality and the unsigned order, and zero extensions are never
    /// negative.
    fn comparison_of_extensions(
        &self,
        cond: Cond,
        left: Operand,
        right: Operand,
    ) -> Option<Operation> {
        let extension = |wide: Operand| match self.as_unary(wide)? {
            (op @ (UnaryOp::Sext | UnaryOp::Zext), narrow) => {
                // An extension that stays is the better thing to compare: it is in a register
                // already.
                self.is_used_once(wide).then_some((op, narrow))
            }
            _ => None,
        };
        let (op, narrow) = extension(left).or_else(|| extension(right))?;
        let ty = self.type_of(narrow);
        let narrowed = |wide: Operand| match wide {
            Operand::Const(_, bits) => {
                let low = Operand::int(ty, bits as i64);
                let fits = if op == UnaryOp::Sext {
                    low.as_signed() == wide.as_signed()
                } else {
                    bits <= ones(ty.bits())
                };
                fits.then_some(low)
            }
            _ => extension(wide)
                .filter(|other| (other.0, self.type_of(other.1)) == (op, ty))
                .map(|other| other.1),
        };
        let cond = match (op, cond) {
            (UnaryOp::Zext, Cond::Slt) => Cond::Ult,
            (UnaryOp::Zext, Cond::Sle) => Cond::Ule,
            _ => cond,
        };
        Some(Operation::compare(cond, narrowed(left)?, narrowed(right)?))
    }

    /// Moves constants across a signed comparison, where the additions cannot overflow:
    /// `x + 1 <= y` is `x < y`.
    fn order_of_sums(&self, cond: Cond, left: Operand, right: Operand) -> Option<Operation> {
        let ty = Some(self.type_of(left)).filter(|_| matches!(cond, Cond::Slt | Cond::Sle))?;
        let split = |sum: Operand| match self.definition(sum).filter(|_| self.is_used_once(sum)) {
            Some((
                Op::Binary {
                    op: BinaryOp::Add,
                    strict: true,
                },
                &[base, step],
            )) if let Some(step) = step.as_signed() => (Some(base), i128::from(step)),
            _ => sum
                .as_signed()
                .map_or((Some(sum), 0), |constant| (None, constant.into())),
        };
        let (a, from) = split(left);
        let (b, to) = split(right);
        // A comparison with zero needs no register for it.
        let constant = |value: i128, was: Operand| {
            let constant = Operand::int(ty, value as i64);
            (constant.as_signed().map(i128::from) == Some(value) && was.as_signed() != Some(0))
                .then_some(constant)
        };
        let (cond, a, b) = match (a, b, cond, to - from) {
            (Some(a), None, ..) => (cond, a, constant(to - from, right)?),
            (None, Some(b), ..) => (cond, constant(from - to, left)?, b),
            (Some(a), Some(b), _, 0) => (cond, a, b),
            (Some(a), Some(b), Cond::Slt, 1) => (Cond::Sle, a, b),
            (Some(a), Some(b), Cond::Sle, -1) => (Cond::Slt, a, b),
            _ => return None,
        };
        ((a, b) != (left, right)).then(|| Operation::compare(cond, a, b))
    }

    /// Whether a power of two divides a number does not depend on its sign.
    fn test_of_remainder(
        &mut self,
        cond: Cond,
        left: Operand,
        right: Operand,
    ) -> Option<Operation> {
        let [value, Operand::Const(ty, divisor)] = self.as_binary(left, BinaryOp::SRem)? else {
            return None;
        };
        (matches!(cond, Cond::Eq | Cond::Ne)
            && right.as_signed() == Some(0)
            && divisor.is_power_of_two())
        .then(|| {
            let low_bits = self.emit(
                Operation::binary(BinaryOp::And, value, Operand::Const(ty, divisor - 1)),
                ty,
            );
            Operation::compare(cond, low_bits, right)
        })
    }

    /// Two pointers from one base are equal exactly when their offsets are.
    fn comparison_of_offsets(
        &self,
        cond: Cond,
        left: Operand,
        right: Operand,
    ) -> Option<Operation> {
        let [a, b] = self
            .offsets_from_one_base(left, right)
            .filter(|_| matches!(cond, Cond::Eq | Cond::Ne))?;
        let are_constant = a.as_signed().is_some() && b.as_signed().is_some();
        (are_constant || a.as_signed() == Some(0) || b.as_signed() == Some(0))
            .then(|| Operation::compare(cond, a, b))
    }

    /// Two pointers as offsets from a third, which may be one of them.
    pub(super) fn offsets_from_one_base(
        &self,
        left: Operand,
        right: Operand,
    ) -> Option<[Operand; 2]> {
        let forms = |pointer: Operand| match self.definition(pointer) {
            Some((Op::PtrAdd, &[base, offset])) => {
                [(pointer, Operand::int(Type::I64, 0)), (base, offset)]
            }
            _ => {
                let (base, offset) = self.split_pointer(pointer);
                [
                    (pointer, Operand::int(Type::I64, 0)),
                    (base, Operand::int(Type::I64, offset)),
                ]
            }
        };
        forms(left).into_iter().find_map(|a| {
            forms(right)
                .into_iter()
                .find(|b| a.0 == b.0)
                .map(|b| [a.1, b.1])
        })
    }

    /// The arguments of a branch or select that makes the same choice on a simpler test.
    pub(super) fn simpler_choice(
        &mut self,
        test: Operand,
        arms: &[Operand],
    ) -> Option<[Operand; 3]> {
        let (cond, value) = match self.definition(test)? {
            (Op::Compare(cond @ (Cond::Ne | Cond::Eq)), &[value, Operand::Const(_, 0)]) => {
                (cond, value)
            }
            (Op::Compare(_), _) => return None,
            _ => {
                let plain =
                    Operation::compare(Cond::Ne, test, Operand::Const(self.type_of(test), 0));
                let simplest = self.simplest(plain.clone(), Type::I32);
                match (simplest.op, &simplest.args[..]) {
                    _ if simplest == plain => return None,
                    (Op::Compare(cond @ (Cond::Ne | Cond::Eq)), &[value, Operand::Const(_, 0)]) => {
                        (cond, value)
                    }
                    _ => (Cond::Ne, self.emit(simplest, Type::I32)),
                }
            }
        };
        Some(if cond == Cond::Ne {
            [value, arms[0], arms[1]]
        } else {
            [value, arms[1], arms[0]]
        })
    }

    pub(super) fn select(
        &mut self,
        ty: Type,
        test: Operand,
        yes: Operand,
        no: Operand,
    ) -> Option<Operation> {
        let zero = Operand::Const(self.type_of(test), 0);
        match (self.evaluator.truth(test), yes.as_signed(), no.as_signed()) {
            (Some(holds), ..) => Some(Operation::copy(if holds { yes } else { no })),
            _ if yes == no => Some(Operation::copy(yes)),
            (_, Some(1), Some(0)) if ty.is_int() => Some(Operation::compare(Cond::Ne, test, zero)),
            (_, Some(0), Some(1)) if ty.is_int() => Some(Operation::compare(Cond::Eq, test, zero)),
            _ => (self.conditional_step(ty, Operation::compare(Cond::Ne, test, zero), yes, no))
                .or_else(|| {
                    self.conditional_step(ty, Operation::compare(Cond::Eq, test, zero), no, yes)
                })
                .or_else(|| {
                    self.simpler_choice(test, &[yes, no])
                        .map(|args| Operation::new(Op::Select, &args))
                }),
        }
    }

    /// `c ? x + 1 : x` is `x + c`.
    fn conditional_step(
        &mut self,
        ty: Type,
        test: Operation,
        stepped: Operand,
        value: Operand,
    ) -> Option<Operation> {
        let [base, step] = self.as_binary(stepped, BinaryOp::Add)?;
        let op = match step.as_signed().filter(|_| base == value)? {
            1 => BinaryOp::Add,
            -1 => BinaryOp::Sub,
            _ => return None,
        };
        Some(Operation::binary(op, value, self.emit(test, ty)))
    }
}
