//! Known bits and demanded bits: removes masks and extensions that change no bit that matters.
//!
//! Nothing is assumed about a phi, so every fact follows from straight-line code and no rewrite
//! here needs a claim.

use super::{Folder, Operation};
use crate::analysis::evaluate::ones;
use vouch_ir::{BinaryOp, EntityRef, Op, Operand, Type, UnaryOp};

#[derive(Clone, Copy)]
pub struct KnownBits {
    /// The bits that may be set.
    pub possible: u64,
    /// The value is the sign extension of this many low bits.
    pub significant: u32,
}

impl KnownBits {
    pub fn unknown(ty: Type) -> KnownBits {
        KnownBits {
            possible: ones(ty.bits()),
            significant: ty.bits(),
        }
    }

    /// How many low bits the value is the zero extension of.
    pub fn active(self) -> u32 {
        64 - self.possible.leading_zeros()
    }
}

impl Folder<'_> {
    pub(super) fn bits(&self, operand: Operand) -> KnownBits {
        match (operand, operand.as_signed()) {
            (Operand::Var(var), _) => self.values[var.index()].bits,
            (Operand::Const(_, possible), Some(value)) => KnownBits {
                possible,
                significant: 65 - (value ^ value >> 63).leading_zeros(),
            },
            _ => KnownBits::unknown(Type::Ptr),
        }
    }

    pub(super) fn bits_of_result(&self, operation: &Operation, ty: Type) -> KnownBits {
        let all = ones(ty.bits());
        let width = ty.bits();
        let (possible, significant) = match (operation.op, &operation.args[..]) {
            _ if !ty.is_int() => (all, width),
            (Op::Compare(_), _) => (1, 2),
            (
                Op::Unary {
                    op: UnaryOp::Zext, ..
                },
                &[a],
            ) => (self.bits(a).possible, width),
            (
                Op::Unary {
                    op: UnaryOp::Trunc, ..
                },
                &[a],
            ) => (self.bits(a).possible, self.bits(a).significant),
            (
                Op::Unary {
                    op: UnaryOp::Sext, ..
                },
                &[a],
            ) => {
                let narrow = Operand::Const(self.type_of(a), self.bits(a).possible);
                (
                    narrow.as_signed().map_or(all, |extended| extended as u64),
                    self.bits(a).significant,
                )
            }
            (Op::Select, &[_, a, b]) => self.bits_of_binary(BinaryOp::Or, a, b, ty),
            (Op::Binary { op, .. }, &[a, b]) => self.bits_of_binary(op, a, b, ty),
            _ => (all, width),
        };
        let bits = KnownBits {
            possible: possible & all,
            significant,
        };
        KnownBits {
            significant: significant.min(bits.active() + 1).clamp(1, width),
            ..bits
        }
    }

    fn bits_of_binary(&self, op: BinaryOp, left: Operand, right: Operand, ty: Type) -> (u64, u32) {
        let a = self.bits(left);
        let b = self.bits(right);
        let width = ty.bits();
        let either = a.possible | b.possible;
        let widest = a.significant.max(b.significant);
        let between = |low: u32, high: u32| ones(high) & !ones(low);
        let amount = right.as_signed().map(|amount| amount as u32 % width);
        match (op, amount) {
            (BinaryOp::And, _) => (a.possible & b.possible, widest),
            (BinaryOp::Or | BinaryOp::Xor, _) => (either, widest),
            (BinaryOp::Add, _) => (
                between(either.trailing_zeros(), a.active().max(b.active()) + 1),
                widest + 1,
            ),
            (BinaryOp::Sub, _) => (between(either.trailing_zeros(), width), widest + 1),
            (BinaryOp::Mul, _) => {
                let low = a.possible.trailing_zeros() + b.possible.trailing_zeros();
                (
                    between(low, a.active() + b.active()),
                    a.significant + b.significant,
                )
            }
            (BinaryOp::Shl, Some(amount)) => (a.possible << amount, a.significant + amount),
            (BinaryOp::LShr, Some(amount)) => (a.possible >> amount, width),
            (BinaryOp::AShr, Some(amount)) => {
                let signs = if a.active() == width {
                    between(width - amount, width)
                } else {
                    0
                };
                (
                    a.possible >> amount | signs,
                    a.significant.saturating_sub(amount),
                )
            }
            (BinaryOp::LShr, None) => (ones(a.active()), width),
            _ => (u64::MAX, width),
        }
    }

    /// A value that `operand` is computed from, and that has the same `wanted` bits.
    pub(super) fn source_of_bits(&self, operand: Operand, wanted: u64) -> Option<Operand> {
        use BinaryOp::*;
        match self.definition(operand)? {
            (Op::Binary { op: And, .. }, &[a, Operand::Const(_, mask)]) => {
                (wanted & self.bits(a).possible & !mask == 0).then_some(a)
            }
            (
                Op::Binary {
                    op: op @ (Or | Xor | Add),
                    ..
                },
                &[a, b],
            ) => {
                let reach = if op == Add {
                    ones(64 - wanted.leading_zeros())
                } else {
                    wanted
                };
                [(a, b), (b, a)]
                    .into_iter()
                    .find(|pair| self.bits(pair.1).possible & reach == 0)
                    .map(|pair| pair.0)
            }
            (
                Op::Unary {
                    op: UnaryOp::Sext | UnaryOp::Zext,
                    ..
                },
                &[narrow],
            ) => {
                let (UnaryOp::Trunc, wide) = self.as_unary(narrow)? else {
                    return None;
                };
                let is_kept = wanted & !ones(self.type_of(narrow).bits()) == 0;
                (is_kept && self.type_of(wide) == self.type_of(operand)).then_some(wide)
            }
            _ => None,
        }
    }

    /// Setting one bit-field after another masks the word once: `(x & a | y) & b` is
    /// `x & (a & b) | y` if `b` keeps `y`.
    pub(super) fn merged_masks(
        &mut self,
        op: BinaryOp,
        value: Operand,
        mask: Operand,
    ) -> Option<Operation> {
        let (BinaryOp::And, Operand::Const(ty, kept)) = (op, mask) else {
            return None;
        };
        let [a, b] = self.as_binary(value, BinaryOp::Or)?;
        let is_masked = |arg: Operand| {
            let mask = self
                .as_binary(arg, BinaryOp::And)
                .or(self.as_binary(arg, BinaryOp::Or));
            matches!(mask, Some([_, Operand::Const(..)])) && self.is_used_once(arg)
        };
        let pays = |&(word, field): &(Operand, Operand)| {
            is_masked(word) && self.bits(field).possible & !kept == 0
        };
        let (word, field) = [(a, b), (b, a)]
            .into_iter()
            .find(pays)
            .filter(|_| self.is_used_once(value))?;
        Some(Operation::binary(
            BinaryOp::Or,
            self.emit(Operation::binary(op, word, mask), ty),
            field,
        ))
    }

    /// A mask, or a shift by a constant, demands only some bits of its operand, so the operand may
    /// be replaced by a simpler one that agrees on those.
    pub(super) fn with_fewer_bits(
        &self,
        op: BinaryOp,
        value: Operand,
        constant: Operand,
    ) -> Option<Operation> {
        let Operand::Const(ty, bits) = constant else {
            return None;
        };
        let all = ones(ty.bits());
        let amount = bits % u64::from(ty.bits());
        let possible = self.bits(value).possible;
        let wanted = match op {
            BinaryOp::And if possible & !bits == 0 => return Some(Operation::copy(value)),
            BinaryOp::And => bits,
            BinaryOp::Shl => all >> amount,
            BinaryOp::LShr | BinaryOp::AShr => all << amount & all,
            _ => return None,
        };
        if possible & wanted == 0 {
            return Some(Operation::copy(Operand::Const(ty, 0)));
        }
        let source = self
            .source_of_bits(value, wanted)
            .filter(|_| self.is_used_once(value))?;
        Some(Operation::binary(op, source, constant))
    }
}
