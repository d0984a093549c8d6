//! Demanded bits: an instruction that reads only the low bits of an operand takes them from before
//! any extension or mask.

use super::Rewriter;
use vouch_ir::{EntityRef, Inst, Op, Operand, RvOp};

impl Rewriter<'_> {
    pub(super) fn skip_extensions(&mut self, inst: &Inst) {
        if !matches!(inst.op, Op::Rv(_) | Op::RvStore { .. }) {
            return;
        }
        for position in 0..self.function.args(inst).len() {
            let Some(demanded) = self.demanded_bits(inst, position) else {
                continue;
            };
            if let Some((source, kept)) = self.extended(self.function.args(inst)[position])
                && kept >= demanded
                && source.as_var().is_some()
            {
                self.replace_operands(inst, position, &[source]);
                self.has_changed = true;
            }
        }
    }

    fn demanded_bits(&self, inst: &Inst, position: usize) -> Option<u32> {
        let args = self.function.args(inst);
        match (inst.op, position) {
            (Op::RvStore { op, .. }, 2) => Some(op.ty().bits()),
            (Op::Rv(op), 1) if op.info().shifts => Some(if op.info().gives_word { 5 } else { 6 }),
            (Op::Rv(RvOp::AddUw | RvOp::Sh1addUw | RvOp::Sh2addUw | RvOp::Sh3addUw), 0) => Some(32),
            (Op::Rv(RvOp::SextB), _) => Some(8),
            (Op::Rv(RvOp::SextH | RvOp::ZextH), _) => Some(16),
            (Op::Rv(RvOp::And), _) => Some(64 - self.number(args[1 - position])?.leading_zeros()),
            (Op::Rv(op), _) if op.info().reads_words => Some(32),
            _ => None,
        }
    }

    /// An operand that the value is made from, and how many low bits the two have in common.
    fn extended(&self, value: Operand) -> Option<(Operand, u32)> {
        let (_, definition) = self.vars[value.as_var()?.index()].definition?;
        match (definition.op, self.function.args(&definition)) {
            (Op::Rv(RvOp::SextB), &[source]) => return Some((source, 8)),
            (Op::Rv(RvOp::SextH | RvOp::ZextH), &[source]) => return Some((source, 16)),
            _ => {}
        }
        let (op, [a, b]) = self.machine_operation(value)?;
        match (op, self.number(b)?) {
            (RvOp::Addw | RvOp::AddUw, 0) => Some((a, 32)),
            (RvOp::And, mask) => Some((a, mask.trailing_ones())),
            (RvOp::Srl | RvOp::Sra, _) => match self.machine_operation(a)? {
                (RvOp::Sll, [source, amount]) if amount == b => {
                    Some((source, 64 - b.as_signed()? as u32))
                }
                _ => None,
            },
            _ => None,
        }
    }
}
