//! The comparison that a branch tests, and what taking one of its edges says about two values.

use super::UseDef;
use vouch_ir::{BinaryOp, Block, Cond, Expr, Function, Op, Operand, Side};

/// Whether it is an operation on integers or pointers whose two operands may be swapped.
pub fn is_commutative(op: Op) -> bool {
    use BinaryOp::*;
    match op {
        Op::Binary { op, .. } => matches!(op, Add | Mul | SMulHigh | UMulHigh | And | Or | Xor),
        Op::Compare(cond) => matches!(cond, Cond::Eq | Cond::Ne),
        Op::Rv(op) => op.info().commutes,
        _ => false,
    }
}

/// Whether it computes one result from its arguments alone. It may still be strict.
pub fn is_pure(op: Op) -> bool {
    matches!(
        op,
        Op::Binary { .. }
            | Op::Unary { .. }
            | Op::Compare(_)
            | Op::Select
            | Op::PtrAdd
            | Op::JoinF128
    )
}

/// The same operation without its `strict` flag, and so defined on every input.
pub fn non_strict(op: Op) -> Op {
    match op {
        Op::Binary { op, .. } => Op::Binary { op, strict: false },
        Op::Unary { op, .. } => Op::Unary { op, strict: false },
        _ => op,
    }
}

/// The condition `left cond right`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub cond: Cond,
    pub left: Operand,
    pub right: Operand,
}

impl Comparison {
    /// The comparison of integers or pointers that holds exactly when `value` is not zero.
    pub fn of_condition(
        function: &Function,
        use_def: &UseDef,
        value: Operand,
    ) -> Option<Comparison> {
        match use_def.operation(function, value) {
            Some((Op::Compare(cond), &[left, right])) if !cond.is_float() => {
                Some(Comparison { cond, left, right })
            }
            _ => Some(Comparison {
                cond: Cond::Ne,
                left: value,
                right: Operand::Const(function.type_of(value)?, 0),
            }),
        }
    }

    /// What holds when a branch takes this edge.
    pub fn on_edge(
        function: &Function,
        use_def: &UseDef,
        from: Block,
        to: Block,
    ) -> Option<Comparison> {
        let branch = function.blocks[from]
            .insts
            .last()
            .filter(|inst| inst.op == Op::Branch)?;
        let &[value, yes, no] = function.args(branch) else {
            return None;
        };
        let test = Comparison::of_condition(function, use_def, value).filter(|_| yes != no)?;
        if yes == to.into() {
            Some(test)
        } else {
            test.opposite()
        }
    }

    /// The comparison that holds exactly when this one does not. A NaN is neither less nor greater,
    /// so `<` and `<=` on floats have none.
    pub fn opposite(self) -> Option<Comparison> {
        let Comparison { cond, left, right } = self;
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
        Some(Comparison { cond, left, right })
    }

    /// The operands in a fixed order, and how they may compare when the test holds. Not for floats.
    pub fn relation(self) -> ([Operand; 2], Relation) {
        (
            [self.left.min(self.right), self.left.max(self.right)],
            Relation::of(self.cond, self.left > self.right),
        )
    }

    /// The comparison as a claim about the old version's values.
    pub fn claim(self) -> Expr {
        let [left, right] =
            [self.left, self.right].map(|operand| Box::new(Expr::Operand(Side::Old, operand)));
        Expr::Compare(self.cond, left, right)
    }
}

/// A set of the five ways that two integers can compare: equal, or less or greater in each of the
/// two orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation(u8);

impl Relation {
    const SIGNED_LESS: u8 = 0b0011;
    const UNSIGNED_LESS: u8 = 0b0101;
    const UNEQUAL: u8 = 0b1111;
    const EQUAL: u8 = 0b1_0000;
    pub const ANY: Relation = Relation(Self::UNEQUAL | Self::EQUAL);

    /// The ways in which `cond` holds, of the two integers in their order or swapped.
    pub fn of(cond: Cond, is_swapped: bool) -> Relation {
        let either_way = |less: u8| {
            if is_swapped {
                less ^ Self::UNEQUAL
            } else {
                less
            }
        };
        Relation(match cond {
            Cond::Eq => Self::EQUAL,
            Cond::Ne => Self::UNEQUAL,
            Cond::Slt => either_way(Self::SIGNED_LESS),
            Cond::Sle => either_way(Self::SIGNED_LESS) | Self::EQUAL,
            Cond::Ult => either_way(Self::UNSIGNED_LESS),
            Cond::Ule => either_way(Self::UNSIGNED_LESS) | Self::EQUAL,
            Cond::FEq | Cond::FNe | Cond::FLt | Cond::FLe => {
                unreachable!("floats have no relation")
            }
        })
    }

    /// The ways that both allow.
    pub fn and(self, other: Relation) -> Relation {
        Relation(self.0 & other.0)
    }

    /// Whether `other` holds, if knowing this relation is enough to tell.
    pub fn decides(self, other: Relation) -> Option<bool> {
        if self.and(other) == self {
            Some(true)
        } else {
            (self.and(other).0 == 0).then_some(false)
        }
    }
}
