//! How far a loop's counter goes, and how the addresses of its stores follow it.

use super::steady::{Body, Steady};
use crate::analysis::Test;
use vouch_ir::*;

/// Times a count below 2^32, this is far from wrapping.
const LONGEST_STRIDE: i64 = 1 << 16;

/// How many operations an address may be made of.
const MOST_OPERATIONS: u32 = 24;

/// A phi that rises towards a steady limit, and never wraps. Every round starts with `phi cond limit`, if the first does.
pub struct Counter {
    pub phi: Var,
    pub ty: Type,
    pub start: Operand,
    pub cond: Cond,
    pub limit: Operand,
}

/// An `i64`: its value in the first round, plus `stride` for each unit that the counter has risen since.
pub struct Line {
    pub first: Expr,
    pub stride: i64,
}

pub fn old(operand: Operand) -> Expr {
    Expr::Operand(Side::Old, operand)
}

pub fn word(value: i64) -> Expr {
    old(Operand::int(Type::I64, value))
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    Expr::Binary(op, left.into(), right.into())
}

pub fn compare(cond: Cond, left: Expr, right: Expr) -> Expr {
    Expr::Compare(cond, left.into(), right.into())
}

/// A pointer's address, or an integer in 64 bits.
pub fn widened(operand: Operand, ty: Type, extension: UnaryOp) -> Expr {
    match ty {
        Type::I64 => old(operand),
        Type::Ptr => Expr::Unary(UnaryOp::PtrToInt, Type::I64, old(operand).into()),
        _ => Expr::Unary(extension, Type::I64, old(operand).into()),
    }
}

impl Counter {
    pub fn new(body: &Body, steady: &Steady) -> Option<Counter> {
        let function = body.function;
        let header = body.blocks[0];
        let Test { cond, left, right } = Test::on_edge(function, body.use_def, body.latch, header)?;
        let (next, limit) = if cond == Cond::Ne && steady.holds(body, left) {
            (right, left)
        } else {
            (left, right)
        };
        let (
            Op::Binary {
                op: BinaryOp::Add,
                strict,
            },
            &[Operand::Var(phi), step],
        ) = body.use_def.operation(function, next)?
        else {
            return None;
        };
        let inst = function
            .phis(header)
            .iter()
            .find(|inst| function.results(inst) == [phi])?;
        let [start, brought] = body.inputs(inst);
        let ty = function.vars[phi].ty;
        let cond = match (cond, step.as_signed()?) {
            (Cond::Ne, 1) => [Cond::Ult, Cond::Slt][usize::from(strict)],
            (Cond::Slt | Cond::Ult, 1) => cond,
            (Cond::Slt | Cond::Sle, 1..) if strict => cond,
            _ => return None,
        };
        let is_counter =
            brought == next && matches!(ty, Type::I32 | Type::I64) && steady.holds(body, limit);
        is_counter.then_some(Counter {
            phi,
            ty,
            start,
            cond,
            limit,
        })
    }

    fn extension(&self) -> UnaryOp {
        if self.cond == Cond::Ult {
            UnaryOp::Zext
        } else {
            UnaryOp::Sext
        }
    }

    /// How far it has risen in the last round, at most.
    pub fn most_rise(&self) -> Expr {
        let [limit, start] =
            [self.limit, self.start].map(|operand| widened(operand, self.ty, self.extension()));
        binary(
            BinaryOp::Sub,
            binary(BinaryOp::Sub, limit, start),
            word((self.cond != Cond::Sle).into()),
        )
    }

    /// The test that it has not fallen.
    pub fn order(&self) -> Cond {
        if self.cond == Cond::Ult {
            Cond::Ule
        } else {
            Cond::Sle
        }
    }

    /// The addresses that a pointer goes through, if they do not fall.
    pub fn sweep(&self, body: &Body, steady: &Steady, pointer: Operand) -> Option<Line> {
        let line = Tracer {
            body,
            steady,
            counter: self,
            budget: MOST_OPERATIONS,
        }
        .trace(pointer, UnaryOp::Sext)?;
        (0..=LONGEST_STRIDE).contains(&line.stride).then_some(line)
    }
}

struct Tracer<'a> {
    body: &'a Body<'a>,
    steady: &'a Steady,
    counter: &'a Counter,
    budget: u32,
}

impl Tracer<'_> {
    /// The value, with this extension if it is narrow. That passes through only what cannot overflow.
    fn trace(&mut self, value: Operand, extension: UnaryOp) -> Option<Line> {
        let function = self.body.function;
        let counter = self.counter;
        let ty = function.type_of(value)?;
        self.budget = self.budget.checked_sub(1)?;
        if self.steady.holds(self.body, value) {
            return Some(Line {
                first: widened(value, ty, extension),
                stride: 0,
            });
        }
        let is_wide = ty.bits() == 64;
        if value == counter.phi.into() {
            let line = Line {
                first: widened(counter.start, ty, extension),
                stride: 1,
            };
            return (is_wide || extension == counter.extension()).then_some(line);
        }
        let (op, left, right) = match self.body.use_def.operation(function, value)? {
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
        Some(Line {
            first: binary(op, a.first, b.first),
            stride: stride?,
        })
    }
}
