//! How far a loop's induction variable goes, and how the addresses of its stores follow it.

use super::invariants::{AssumedInvariants, CandidateLoop};
use crate::analysis::claim::{binary, old, word};
use crate::analysis::induction::InductionVariable;
use vouch_ir::{BinaryOp, Cond, Expr, Op, Operand, Type, UnaryOp};

/// A stride up to this, times a distance below 2^32, is far from wrapping.
const LONGEST_STRIDE: i64 = 1 << 16;

/// How many operations an address may be made of.
const MAX_OPERATIONS: u32 = 24;

/// What bounds a loop's trip count: an integer induction variable that rises towards a limit. If
/// the first iteration starts with `phi cond limit` then every one does, and the variable never
/// wraps.
pub struct LoopBound {
    pub variable: InductionVariable,
    pub cond: Cond,
    pub limit: Operand,
}

/// An `i64` that is `first` in the first iteration, and grows by `stride` for each unit that the
/// induction variable rises.
pub struct Progression {
    pub first: Expr,
    pub stride: i64,
}

/// A pointer's address, or an integer in 64 bits.
pub fn widened(operand: Operand, ty: Type, extension: UnaryOp) -> Expr {
    match ty {
        Type::I64 => old(operand),
        Type::Ptr => Expr::Unary(UnaryOp::PtrToInt, Type::I64, old(operand).into()),
        _ => Expr::Unary(extension, Type::I64, old(operand).into()),
    }
}

impl LoopBound {
    /// The induction variable that the latch tests, if it is of this kind.
    pub fn find(body: &CandidateLoop, assumed: &AssumedInvariants) -> Option<LoopBound> {
        let variables =
            InductionVariable::find_assuming(body.view, |limit| assumed.contains(body, limit));
        variables.into_iter().find_map(|variable| {
            let test = variable.test?;
            let cond = match (test.branch.condition.cond, test.step) {
                (Cond::Ne, 1) if variable.is_strict => Cond::Slt,
                (Cond::Ne, 1) => Cond::Ult,
                (cond @ (Cond::Slt | Cond::Ult), 1) => cond,
                (cond @ (Cond::Slt | Cond::Sle), 1..) if variable.is_strict => cond,
                _ => return None,
            };
            let is_bottom_test =
                test.branch.block == body.view.shape.latch && test.subject == variable.next;
            (is_bottom_test && variable.additions == 1 && variable.ty != Type::Ptr).then_some(
                LoopBound {
                    variable,
                    cond,
                    limit: test.limit,
                },
            )
        })
    }

    fn extension(&self) -> UnaryOp {
        if self.cond == Cond::Ult {
            UnaryOp::Zext
        } else {
            UnaryOp::Sext
        }
    }

    /// The most that the variable can have risen by, in the last iteration.
    pub fn max_distance(&self) -> Expr {
        let [limit, start] = [self.limit, self.variable.start]
            .map(|operand| widened(operand, self.variable.ty, self.extension()));
        binary(
            BinaryOp::Sub,
            binary(BinaryOp::Sub, limit, start),
            word((self.cond != Cond::Sle).into()),
        )
    }

    /// The comparison `<=` in the variable's order.
    pub fn order(&self) -> Cond {
        if self.cond == Cond::Ult {
            Cond::Ule
        } else {
            Cond::Sle
        }
    }

    /// The addresses that a pointer goes through, unless they fall or are not linear.
    pub fn addresses(
        &self,
        body: &CandidateLoop,
        assumed: &AssumedInvariants,
        pointer: Operand,
    ) -> Option<Progression> {
        let progression = Tracer {
            body,
            assumed,
            bound: self,
            budget: MAX_OPERATIONS,
        }
        .trace(pointer, UnaryOp::Sext)?;
        (0..=LONGEST_STRIDE)
            .contains(&progression.stride)
            .then_some(progression)
    }
}

struct Tracer<'a> {
    body: &'a CandidateLoop<'a>,
    assumed: &'a AssumedInvariants,
    bound: &'a LoopBound,
    budget: u32,
}

impl Tracer<'_> {
    /// The progression of the value, with this extension if it is narrow. An extension distributes
    /// only over operations that cannot overflow.
    fn trace(&mut self, value: Operand, extension: UnaryOp) -> Option<Progression> {
        let function = self.body.view.function;
        let bound = self.bound;
        let ty = function.type_of(value)?;
        self.budget = self.budget.checked_sub(1)?;
        if self.assumed.contains(self.body, value) {
            return Some(Progression {
                first: widened(value, ty, extension),
                stride: 0,
            });
        }
        let is_wide = ty.bits() == 64;
        if value == bound.variable.phi.into() {
            let progression = Progression {
                first: widened(bound.variable.start, ty, extension),
                stride: 1,
            };
            return (is_wide || extension == bound.extension()).then_some(progression);
        }
        let (op, left, right) = match self.body.view.definition(value)? {
            (
                Op::Unary {
                    op: op @ (UnaryOp::Sext | UnaryOp::Zext),
                    ..
                },
                &[narrow],
            ) if is_wide => {
                return self.trace(narrow, op);
            }
            (Op::PtrAdd, &[left, right]) => (BinaryOp::Add, left, right),
            (Op::Binary { op, .. }, &[left, right]) if is_wide => (op, left, right),
            (Op::Binary { op, strict: true }, &[left, right])
                if extension == UnaryOp::Sext && op != BinaryOp::Shl =>
            {
                (op, left, right)
            }
            _ => return None,
        };
        let a = self.trace(left, extension)?;
        let b = self.trace(right, extension)?;
        let stride = match op {
            BinaryOp::Add => a.stride.checked_add(b.stride),
            BinaryOp::Sub => a.stride.checked_sub(b.stride),
            BinaryOp::Mul => a.stride.checked_mul(right.as_signed()?),
            BinaryOp::Shl => a
                .stride
                .checked_mul(1 << right.as_signed().filter(|by| (0..32).contains(by))?),
            _ => None,
        };
        Some(Progression {
            first: binary(op, a.first, b.first),
            stride: stride?,
        })
    }
}
