//! What branches test, and what taking an edge says about two values.

use super::UseDef;
use vouch_ir::{BinaryOp, Block, Cond, Function, Op, Operand};

/// On integers and pointers.
pub fn is_commutative(op: Op) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Op::Binary { op: Add | Mul | SMulHigh | UMulHigh | And | Or | Xor, .. } | Op::Compare(Cond::Eq | Cond::Ne)
    )
}

/// Whether it computes one result from its arguments alone. It may still be strict.
pub fn is_pure(op: Op) -> bool {
    matches!(op, Op::Binary { .. } | Op::Unary { .. } | Op::Compare(_) | Op::Select | Op::PtrAdd | Op::JoinF128)
}

/// The same operation, defined on every input.
pub fn relaxed(op: Op) -> Op {
    match op {
        Op::Binary { op, .. } => Op::Binary { op, strict: false },
        Op::Unary { op, .. } => Op::Unary { op, strict: false },
        _ => op,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub cond: Cond,
    pub left: Operand,
    pub right: Operand,
}

impl Test {
    /// The test of integers or pointers that holds when `value` is not zero.
    pub fn behind(function: &Function, use_def: &UseDef, value: Operand) -> Option<Test> {
        match use_def.operation(function, value) {
            Some((Op::Compare(cond), &[left, right])) if !cond.is_float() => Some(Test { cond, left, right }),
            _ => Some(Test { cond: Cond::Ne, left: value, right: Operand::Const(function.type_of(value)?, 0) }),
        }
    }

    /// What holds when a branch takes this edge.
    pub fn on_edge(function: &Function, use_def: &UseDef, from: Block, to: Block) -> Option<Test> {
        let branch = function.blocks[from].insts.last().filter(|inst| inst.op == Op::Branch)?;
        let &[value, yes, no] = function.args(branch) else { return None };
        let test = Test::behind(function, use_def, value).filter(|_| yes != no)?;
        if yes == to.into() { Some(test) } else { test.opposite() }
    }

    /// A NaN is neither less nor greater, so the orders of floats have no opposite.
    pub fn opposite(self) -> Option<Test> {
        let Test { cond, left, right } = self;
        let (cond, left, right) = match cond {
            Cond::Eq => (Cond::Ne, left, right),
            Cond::Ne => (Cond::Eq, left, right),
            Cond::FEq => (Cond::FNe, left, right),
            Cond::FNe => (Cond::FEq, left, right),
            Cond::Slt => (Cond::Sle, right, left),
            Cond::Sle => (Cond::Slt, right, left),
            Cond::Ult => (Cond::Ule, right, left),
            Cond::Ule => (Cond::Ult, right, left),
            Cond::FLt | Cond::FLe => return None,
        };
        Some(Test { cond, left, right })
    }

    /// The operands in a fixed order, and how they may compare when the test holds. Not for floats.
    pub fn relation(self) -> ([Operand; 2], Relation) {
        let is_swapped = self.left > self.right;
        let either_way = |less: u8| if is_swapped { less ^ Relation::UNEQUAL } else { less };
        let outcomes = match self.cond {
            Cond::Eq => Relation::EQUAL,
            Cond::Ne => Relation::UNEQUAL,
            Cond::Slt => either_way(Relation::SIGNED_LESS),
            Cond::Sle => either_way(Relation::SIGNED_LESS) | Relation::EQUAL,
            Cond::Ult => either_way(Relation::UNSIGNED_LESS),
            Cond::Ule => either_way(Relation::UNSIGNED_LESS) | Relation::EQUAL,
            Cond::FEq | Cond::FNe | Cond::FLt | Cond::FLe => unreachable!("floats have no relation"),
        };
        ([self.left.min(self.right), self.left.max(self.right)], Relation(outcomes))
    }
}

/// A set of the five ways that two integers can compare: equal, or less or greater in each of the two orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation(u8);

impl Relation {
    const SIGNED_LESS: u8 = 0b0011;
    const UNSIGNED_LESS: u8 = 0b0101;
    const UNEQUAL: u8 = 0b1111;
    const EQUAL: u8 = 0b1_0000;
    pub const ANY: Relation = Relation(Self::UNEQUAL | Self::EQUAL);

    pub fn and(self, other: Relation) -> Relation {
        Relation(self.0 & other.0)
    }

    /// Whether `other` holds, if this settles it.
    pub fn decides(self, other: Relation) -> Option<bool> {
        if self.and(other) == self { Some(true) } else { (self.and(other).0 == 0).then_some(false) }
    }
}
