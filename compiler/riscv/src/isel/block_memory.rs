//! Block copies and fills: a short one becomes loads and stores, and any other a call of the C
//! library.
use super::memory::load_op;
use super::{Selector, int};
use smallvec::SmallVec;
use vouch_ir::{Goal, Helper, Operand, Type};

/// A block that takes more stores is left to the C library.
const MAX_INLINE_STORES: usize = 16;

const MAX_INLINE_STORES_FOR_SIZE: usize = 3;

/// Offsets and types of the accesses that cover a block.
type Parts = SmallVec<[(i64, Type); MAX_INLINE_STORES]>;

impl Selector<'_> {
    pub(super) fn mem_copy(
        &mut self,
        align: u8,
        destination: Operand,
        source: Operand,
        length: Operand,
    ) {
        let widest = self
            .widest_access(align, destination)
            .min(self.widest_access(align, source));
        let Some(parts) = self
            .constant(length)
            .and_then(|length| parts(length, widest, self.goal))
        else {
            self.helper(
                Helper::MemCopy,
                &[self.low(destination), self.low(source), self.low(length)],
            );
            return;
        };
        let alone = parts.len() == 1;
        let mut values = SmallVec::<[Operand; MAX_INLINE_STORES]>::new();
        for &(offset, ty) in &parts {
            let address = self.address(source, offset, alone);
            values.push(self.load_part(load_op(ty, ty == Type::I32), false, address));
        }
        for ((offset, ty), value) in parts.into_iter().zip(values) {
            let address = self.address(destination, offset, alone);
            self.store_part(ty, false, address, value);
        }
    }

    pub(super) fn mem_set(
        &mut self,
        align: u8,
        destination: Operand,
        byte: Operand,
        length: Operand,
    ) {
        let widest = self.widest_access(align, destination);
        let parts = self
            .constant(length)
            .and_then(|length| parts(length, widest, self.goal));
        let (Some(parts), Some(constant)) = (parts, self.constant(byte)) else {
            let byte = self.extended(byte, false);
            self.helper(
                Helper::MemSet,
                &[self.low(destination), byte, self.low(length)],
            );
            return;
        };
        let pattern = int(i64::from_le_bytes([constant as u8; 8]));
        for &(offset, ty) in &parts {
            let address = self.address(destination, offset, parts.len() == 1);
            let value = self.extend(pattern, parts[0].1.bits(), true);
            self.store_part(ty, false, address, value);
        }
    }
}

/// Accesses that cover a small block in ascending order, the widest first.
fn parts(length: i64, widest: u32, goal: Goal) -> Option<Parts> {
    let most = if goal == Goal::Size {
        MAX_INLINE_STORES_FOR_SIZE
    } else {
        MAX_INLINE_STORES
    };
    let mut parts = Parts::new();
    let mut offset = 0;
    while offset < length && parts.len() < most {
        let width = 1 << (length - offset).min(widest.into()).ilog2();
        parts.push((offset, Type::int_of_bytes(width as u64)?));
        offset += width;
    }
    (offset == length).then_some(parts)
}
