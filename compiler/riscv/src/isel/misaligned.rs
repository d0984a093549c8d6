//! Accesses that are less aligned than they are wide, which are made in aligned parts.
//!
//! Common RV64GC cores trap on a misaligned access, and Linux takes some hundreds of cycles to
//! complete it.

use super::memory::load_op;
use super::{Selector, int};
use vouch_ir::{Access, Operand, RvOp, Type, Var};

const WORD: u32 = 8;

impl Selector<'_> {
    /// How many bytes may be accessed at once at an old pointer that is said to have this
    /// alignment.
    pub(super) fn widest_access(&self, align: u8, pointer: Operand) -> u32 {
        let plain = match pointer {
            _ if self.target.misaligned_access => WORD.into(),
            Operand::Slot(slot, offset) => i64::from(self.function.slots[slot].align) | offset,
            Operand::Global(symbol, offset) => i64::from(self.globals.align(symbol)) | offset,
            _ => 1,
        };
        (1 << (plain | i64::from(WORD)).trailing_zeros()).max(u32::from(align).min(WORD))
    }

    /// The type of each part, unless the access can be made whole. A volatile one must be.
    pub(super) fn misaligned_part(
        &self,
        access: Access,
        pointer: Operand,
        ty: Type,
    ) -> Option<Type> {
        let widest = self.widest_access(access.align, pointer);
        Type::int_of_bytes(widest.into())
            .filter(|_| widest < ty.bytes().min(WORD) && !access.volatile)
    }

    pub(super) fn load_in_parts(&mut self, part: Type, result: Var, pointer: Operand) {
        let ty = self.source.ty(result.into());
        let mut parts = Vec::new();
        for offset in (0..ty.bytes()).step_by(part.bytes() as usize) {
            // An `i32` is kept sign-extended.
            let is_signed = ty == Type::I32 && offset + part.bytes() == ty.bytes();
            let address = self.address(pointer, offset.into(), false);
            parts.push(self.load_part(load_op(part, is_signed), false, address));
        }
        let per_word = (WORD / part.bytes()) as usize;
        let words: Vec<Operand> = parts
            .chunks(per_word)
            .map(|parts| self.joined(part, parts))
            .collect();
        self.loaded_parts.insert(result, parts);
        let value = match ty {
            Type::F128 => return self.define_halves(result, [words[0], words[1]]),
            Type::F32 => self.bitcast(Type::I32, words[0]),
            Type::F64 => self.bitcast(Type::I64, words[0]),
            _ => words[0],
        };
        self.define(result, value);
    }

    fn joined(&mut self, part: Type, parts: &[Operand]) -> Operand {
        (1..)
            .zip(&parts[1..])
            .fold(parts[0], |lower, (index, &next)| {
                let raised = self.rv(RvOp::Sll, next, int(index * i64::from(part.bits())));
                self.rv(RvOp::Or, raised, lower)
            })
    }

    pub(super) fn store_in_parts(&mut self, part: Type, pointer: Operand, value: Operand) {
        let count = (self.source.ty(value).bytes() / part.bytes()) as usize;
        // A value that is only moved within a block need never be put together.
        let is_near = |var: &Var| self.source.info(*var).block == self.origin;
        let loaded = value
            .as_var()
            .filter(is_near)
            .and_then(|var| self.loaded_parts.get(&var));
        let parts = loaded.filter(|parts| parts.len() == count).cloned();
        let parts = parts.unwrap_or_else(|| self.taken_apart(part, value));
        for (index, value) in (0..).zip(parts) {
            let address = self.address(pointer, index * i64::from(part.bytes()), false);
            self.store_part(part, false, address, value);
        }
    }

    fn taken_apart(&mut self, part: Type, value: Operand) -> Vec<Operand> {
        let ty = self.source.ty(value);
        let words = match ty {
            Type::F128 => self.halves(value).to_vec(),
            Type::F32 | Type::F64 => vec![self.bitcast(ty, self.low(value))],
            _ => vec![self.low(value)],
        };
        let mut parts = Vec::new();
        for word in words {
            for shift in (0..ty.bits().min(64).into()).step_by(part.bits() as usize) {
                parts.push(match word.as_signed() {
                    Some(bits) => self.extend(int(bits >> shift), part.bits(), true),
                    None if shift == 0 => word,
                    None => self.rv(RvOp::Srl, word, int(shift)),
                });
            }
        }
        parts
    }
}
