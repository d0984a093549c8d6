//! The instructions of Zba, Zbb and Zbs that one generic operation gives. `peephole` finds those that
//! stand for several.

use super::{Selector, ZERO, int, is_immediate};
use vouch_ir::{Op, Operand, RvOp, Type, UnaryOp};
use vouch_passes::analysis::Extremum;

impl Selector<'_> {
    /// The extension of the low `bits` of a variable, if the machine has an instruction for it.
    pub(super) fn extend_at_once(
        &mut self,
        value: Operand,
        bits: u32,
        signed: bool,
    ) -> Option<Operand> {
        let op = match (bits, signed) {
            (8, true) => RvOp::SextB,
            (16, true) => RvOp::SextH,
            (16, false) => RvOp::ZextH,
            (32, false) => RvOp::AddUw,
            _ => return None,
        };
        self.target.extensions.has(op).then(|| match op {
            RvOp::AddUw => self.rv(op, value, ZERO),
            _ => self.rv1(op, value),
        })
    }

    /// Sets, clears or inverts the one bit of `mask`, if that saves a register for the mask.
    pub(super) fn change_bit(&mut self, op: RvOp, value: Operand, mask: i64) -> Option<Operand> {
        let pays = self.target.extensions.has(op) && mask.count_ones() == 1 && !is_immediate(mask);
        pays.then(|| self.rv(op, value, int(mask.trailing_zeros().into())))
    }

    pub(super) fn count_bits(&mut self, op: UnaryOp, a: Operand) -> Operand {
        let (word, whole) = match op {
            UnaryOp::CountOnes => (RvOp::Cpopw, RvOp::Cpop),
            UnaryOp::LeadingZeros => (RvOp::Clzw, RvOp::Clz),
            _ => (RvOp::Ctzw, RvOp::Ctz),
        };
        let is_word = self.source.ty(a) == Type::I32;
        self.rv1(if is_word { word } else { whole }, self.low(a))
    }

    pub(super) fn swap_bytes(&mut self, a: Operand) -> Operand {
        let swapped = self.rv1(RvOp::Rev8, self.low(a));
        match self.source.ty(a) {
            Type::I16 => self.rv(RvOp::Srl, swapped, int(48)),
            Type::I32 => self.rv(RvOp::Sra, swapped, int(32)),
            _ => swapped,
        }
    }

    /// A select, if it is a minimum or a maximum.
    pub(super) fn extremum(&mut self, condition: Operand, values: [Operand; 2]) -> Option<Operand> {
        let (Op::Compare(cond), &[left, right]) = self.source.definition(condition)? else {
            return None;
        };
        let Extremum {
            is_maximum,
            is_signed,
        } = Extremum::of(cond, [left, right], values).filter(|_| self.target.extensions.zbb)?;
        let op = match (is_maximum, is_signed) {
            (false, true) => RvOp::Min,
            (false, false) => RvOp::Minu,
            (true, true) => RvOp::Max,
            (true, false) => RvOp::Maxu,
        };
        // Sign extension keeps the unsigned order too, and is how a word is held.
        let extends_sign = is_signed || self.source.ty(left) == Type::I32;
        let [a, b] = values.map(|value| self.extended(value, extends_sign));
        Some(self.rv(op, a, b))
    }
}
