//! Integer arithmetic. An `i32` uses the word instructions, which ignore upper bits; an `i8` or
//! `i16` is computed in a whole register, and is extended first only where upper bits would reach
//! the result.

use super::{Selector, ZERO, int, is_immediate};
use vouch_ir::{BinaryOp, Op, Operand, RvOp, Type, UnaryOp, Var};

impl Selector<'_> {
    pub(super) fn integer_binary(
        &mut self,
        op: BinaryOp,
        strict: bool,
        result: Var,
        a: Operand,
        b: Operand,
    ) {
        use BinaryOp::*;
        let ty = self.source.ty(a);
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let (a, b) = if commutes && self.constant(a).is_some() {
            (b, a)
        } else {
            (a, b)
        };
        let low = self.low(a);
        let constant = self.constant(b);
        let second = constant.map_or(self.low(b), int);
        let sized = |word, whole| if ty == Type::I32 { word } else { whole };
        if op == Xor && constant == Some(1) && self.negate_test(result, low) {
            return;
        }
        let value = match (op, constant) {
            (Add, Some(constant)) => self.add_constant(sized(RvOp::Addw, RvOp::Add), low, constant),
            (Sub, Some(constant)) => {
                self.add_constant(sized(RvOp::Addw, RvOp::Add), low, constant.wrapping_neg())
            }
            (Add, None) => self.rv(sized(RvOp::Addw, RvOp::Add), low, second),
            (Sub, None) => self.rv(sized(RvOp::Subw, RvOp::Sub), low, second),
            (Mul, Some(factor)) if factor > 0 && factor.count_ones() == 1 => {
                self.shift_left(a, factor.ilog2())
            }
            (Mul, _) => self.rv(sized(RvOp::Mulw, RvOp::Mul), low, second),
            (And, Some(mask)) if let Some(value) = self.change_bit(RvOp::Bclr, low, !mask) => value,
            (Or, Some(mask)) if let Some(value) = self.change_bit(RvOp::Bset, low, mask) => value,
            (Xor, Some(mask)) if let Some(value) = self.change_bit(RvOp::Binv, low, mask) => value,
            (And, Some(mask)) => self.and_constant(low, mask),
            (And, None) => self.rv(RvOp::And, low, second),
            (Or, _) => self.rv(RvOp::Or, low, second),
            (Xor, _) => self.rv(RvOp::Xor, low, second),
            (Shl, Some(amount)) => self.shift_left(a, amount as u32 % ty.bits()),
            (Shl | LShr | AShr, _) => self.shift(op, strict, a, b),
            (SMulHigh | UMulHigh, _) => self.multiply_high(op == SMulHigh, a, b),
            (SDiv, _) => self.divide(sized(RvOp::Divw, RvOp::Div), true, a, b),
            (UDiv, _) => self.divide(sized(RvOp::Divuw, RvOp::Divu), false, a, b),
            (SRem, _) => self.divide(sized(RvOp::Remw, RvOp::Rem), true, a, b),
            (URem, _) => self.divide(sized(RvOp::Remuw, RvOp::Remu), false, a, b),
            (FAdd | FSub | FMul | FDiv, _) => unreachable!("{op} is not an integer operation"),
        };
        self.define(result, value);
    }

    pub(super) fn add_constant(&mut self, op: RvOp, value: Operand, constant: i64) -> Operand {
        let first = constant.clamp(self.target.min_immediate, self.target.max_immediate);
        if first != constant && is_immediate(constant - first) && self.preheader.is_none() {
            let partial = self.rv(op, value, int(first));
            return self.rv(op, partial, int(constant - first));
        }
        self.rv(op, value, int(constant))
    }

    fn and_constant(&mut self, value: Operand, mask: i64) -> Operand {
        if mask > 0 && mask.trailing_ones() == mask.count_ones() {
            self.extend(value, mask.count_ones(), false)
        } else {
            self.rv(RvOp::And, value, int(mask))
        }
    }

    fn shift_left(&mut self, a: Operand, amount: u32) -> Operand {
        let ty = self.source.ty(a);
        if let Some((
            Op::Unary {
                op: UnaryOp::Zext, ..
            },
            &[narrow],
        )) = self.source.definition(a)
            && let (Type::I64, unused @ 32..=48) = (ty, 64 - self.source.ty(narrow).bits())
            && amount < unused
            && !self.target.extensions.has(if unused == 32 {
                RvOp::AddUw
            } else {
                RvOp::ZextH
            })
            && a.as_var().is_some_and(|var| {
                self.source.info(var).uses == 1 && self.source.info(var).block == self.origin
            })
            && !self.extends_freely(narrow, false)
        {
            let raised = self.rv(RvOp::Sll, self.low(narrow), int(unused.into()));
            return self.rv(RvOp::Srl, raised, int((unused - amount).into()));
        }
        let op = if ty == Type::I32 {
            RvOp::Sllw
        } else {
            RvOp::Sll
        };
        self.rv(op, self.low(a), int(amount.into()))
    }

    fn shift(&mut self, op: BinaryOp, strict: bool, a: Operand, b: Operand) -> Operand {
        let ty = self.source.ty(a);
        let mask = i64::from(ty.bits() - 1);
        let amount = match (self.constant(b), self.source.definition(b)) {
            (Some(amount), _) => int(amount & mask),
            _ if ty.bits() < 32 && !strict => self.rv(RvOp::And, self.low(b), int(mask)),
            // The instruction masks the amount itself.
            (
                _,
                Some((
                    Op::Binary {
                        op: BinaryOp::And, ..
                    },
                    &[amount, kept],
                )),
            ) if ty.bits() >= 32 && self.constant(kept) == Some(mask) => self.low(amount),
            _ => self.low(b),
        };
        let (word, whole) = match op {
            BinaryOp::Shl => (RvOp::Sllw, RvOp::Sll),
            BinaryOp::LShr => (RvOp::Srlw, RvOp::Srl),
            _ => (RvOp::Sraw, RvOp::Sra),
        };
        let value = if op == BinaryOp::Shl {
            self.low(a)
        } else {
            self.widened(a, op == BinaryOp::AShr)
        };
        self.rv(if ty == Type::I32 { word } else { whole }, value, amount)
    }

    fn divide(&mut self, op: RvOp, signed: bool, a: Operand, b: Operand) -> Operand {
        let a = self.widened(a, signed);
        let b = self.widened(b, signed);
        self.rv(op, a, b)
    }

    /// The operand of an instruction that reads all the bits of a word or of a register.
    fn widened(&mut self, operand: Operand, signed: bool) -> Operand {
        if self.source.ty(operand) == Type::I32 {
            self.low(operand)
        } else {
            self.extended(operand, signed)
        }
    }

    fn multiply_high(&mut self, signed: bool, a: Operand, b: Operand) -> Operand {
        let bits = self.source.ty(a).bits();
        let a = self.extended(a, signed);
        let b = self.extended(b, signed);
        if bits == 64 {
            return self.rv(if signed { RvOp::Mulh } else { RvOp::Mulhu }, a, b);
        }
        let product = self.rv(RvOp::Mul, a, b);
        self.rv(RvOp::Sra, product, int(bits.into()))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, result: Var, a: Operand) {
        use UnaryOp::*;
        let value = match op {
            Trunc | PtrToInt | IntToPtr => self.low(a),
            Sext | Zext => self.extended(a, op == Sext),
            LowHalf => self.halves(a)[0],
            HighHalf => self.halves(a)[1],
            CountOnes | LeadingZeros | TrailingZeros => self.count_bits(op, a),
            SwapBytes => self.swap_bytes(a),
            Bitcast if !self.target.extensions.float => self.low(a),
            Bitcast => self.bitcast(self.source.ty(a), self.low(a)),
            SIntToFloat | UIntToFloat => return self.int_to_float(op == SIntToFloat, result, a),
            FloatToSInt | FloatToUInt => return self.float_to_int(op == FloatToSInt, result, a),
            FloatResize => return self.resize_float(result, a),
            FSqrt if self.source.ty(a) == Type::F32 => self.rv1(RvOp::FsqrtS, self.low(a)),
            FSqrt => self.rv1(RvOp::FsqrtD, self.low(a)),
            FNeg | FAbs => return self.float_sign(op == FNeg, result, a),
        };
        self.define(result, value);
    }

    pub(super) fn negated(&mut self, value: Operand) -> Operand {
        self.rv(RvOp::Sub, ZERO, value)
    }
}
