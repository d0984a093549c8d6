//! Marks the padding bits of an aggregate, in which two versions may differ.

use super::MOST_DETAILED_BYTES;
use crate::lower::{Address, Lowerer};
use crate::types::Ty;
use vouch_ir::Promise;

impl Lowerer<'_> {
    /// Storing or initialising a structure leaves its padding unspecified (C17 6.2.6.1p6).
    pub fn mark_padding(&mut self, address: Address, ty: Ty) {
        let size = self.types.size(ty);
        if !self.unit.options.records_promises
            || !self.types.is_aggregate(ty)
            || size > MOST_DETAILED_BYTES
        {
            return;
        }
        let mut is_padding = vec![true; 8 * size as usize];
        self.clear_values(ty, &mut is_padding);
        for (offset, bits) in (0..).step_by(8).zip(is_padding.chunks(64)) {
            let mask = bits
                .iter()
                .rfold(0, |mask, &bit| mask << 1 | u64::from(bit));
            if mask != 0 {
                let pointer = self.pointer(address.plus(offset));
                self.promise(Promise::Padding, pointer, mask);
            }
        }
    }

    /// Clears the bits that hold the value of an object, which starts where they do.
    fn clear_values(&self, ty: Ty, is_padding: &mut [bool]) {
        let width = 8 * self.types.size(ty) as usize;
        if let Some(element) = self.types.element(ty) {
            let stride = (8 * self.types.size(element) as usize).max(1);
            is_padding[..width]
                .chunks_mut(stride)
                .for_each(|part| self.clear_values(element, part));
        } else if let Some(body) = self.types.body(ty) {
            for field in &body.fields {
                let part = &mut is_padding[8 * field.offset as usize..];
                match field.bits {
                    Some(bits) if field.name.is_some() => {
                        part[bits.shift.into()..][..bits.width.into()].fill(false)
                    }
                    Some(_) => {}
                    None => self.clear_values(field.ty, part),
                }
            }
        } else {
            is_padding[..width].fill(false);
        }
    }
}
