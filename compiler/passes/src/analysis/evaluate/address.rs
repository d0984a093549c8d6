//! What is known of the addresses of slots and symbols, and of what constant data holds.

use super::Evaluator;
use vouch_ir::{Chunk, Data, Definition, Linkage, Operand, Symbol, Type};

/// A constant pointer plus an offset. `None` for a variable, or if the offset would be too large
/// for a relocation.
pub fn displaced(pointer: Operand, by: i64) -> Option<Operand> {
    let sum = |offset: i64| i32::try_from(offset.wrapping_add(by)).ok().map(i64::from);
    match pointer {
        Operand::Const(ty, bits) => Some(Operand::Const(ty, bits.wrapping_add_signed(by))),
        Operand::Slot(slot, offset) => Some(Operand::Slot(slot, sum(offset)?)),
        Operand::Global(symbol, offset) => Some(Operand::Global(symbol, sum(offset)?)),
        Operand::Var(_) | Operand::Block(_) => None,
    }
}

impl Evaluator<'_> {
    /// Whether two pointers, not both plain constants, have the same address.
    pub(super) fn are_equal(&self, left: Operand, right: Operand) -> Option<bool> {
        match (left, right) {
            (Operand::Slot(a, from), Operand::Slot(b, to)) if a == b => Some(from == to),
            (Operand::Global(a, from), Operand::Global(b, to)) if a == b => Some(from == to),
            (Operand::Global(..), Operand::Const(..))
            | (Operand::Const(..), Operand::Global(..))
                if self.codegen.null_is_valid =>
            {
                None
            }
            // Two slots may be given one place, if they are never live together.
            (Operand::Slot(..), Operand::Slot(..)) => None,
            (address, Operand::Const(_, 0)) | (Operand::Const(_, 0), address) => self
                .position(address)
                .filter(|&(offset, size)| offset == 0 || offset < size)
                .map(|_| false),
            // The end of one object may be the start of the next.
            _ => {
                let is_inside = |address| {
                    self.position(address)
                        .is_some_and(|(offset, size)| offset < size)
                };
                (is_inside(left) && is_inside(right)).then_some(false)
            }
        }
    }

    /// The offset and the size, for an object that surely exists and is no other's alias.
    fn position(&self, address: Operand) -> Option<(u64, u64)> {
        let (offset, size) = match address {
            Operand::Slot(slot, offset) => (offset, self.slots[slot].size),
            Operand::Global(symbol, offset)
                if self.globals.symbols[symbol].linkage != Linkage::Weak =>
            {
                match &self.globals.symbols[symbol].definition {
                    Definition::Data(Data { size, .. }) | Definition::ExternalData { size, .. } => {
                        (offset, *size)
                    }
                    Definition::Function | Definition::ExternalFunction => (offset, 1),
                    Definition::Alias(_) => return None,
                }
            }
            _ => return None,
        };
        Some((offset.try_into().ok()?, size))
    }

    /// What a load of type `ty` finds, if nothing can change or replace it.
    pub(super) fn constant_data(&self, symbol: Symbol, offset: i64, ty: Type) -> Option<Operand> {
        let Definition::Data(data) = &self.globals.symbols[symbol].definition else {
            return None;
        };
        let start = u64::try_from(offset).ok()?;
        let end = start + u64::from(ty.bytes());
        if !data.constant || !self.globals.is_final(symbol) || end > data.size || ty == Type::F128 {
            return None;
        }
        let first = data
            .chunks
            .partition_point(|(at, chunk)| at + chunk.size() <= start);
        let mut loaded = [0; 8];
        for (at, chunk) in data.chunks[first..].iter().take_while(|(at, _)| *at < end) {
            match chunk {
                Chunk::Address(target, addend) => {
                    let is_whole = *at == start
                        && ty == Type::Ptr
                        && !self.globals.symbols[*target].thread_local;
                    return displaced(Operand::Global(*target, 0), *addend).filter(|_| is_whole);
                }
                Chunk::Bytes(bytes) => {
                    for position in start.max(*at)..end.min(at + chunk.size()) {
                        loaded[(position - start) as usize] = bytes[(position - at) as usize];
                    }
                }
            }
        }
        Some(Operand::Const(ty, u64::from_le_bytes(loaded)))
    }
}
