//! What a `promise` instruction does to memory and to its pointer.

use super::access::Region;
use super::{Byte, ObjectKind, SparseMemory};
use crate::UndefinedKind::BrokenPromise;
use crate::engine::{AccessKind, OrStop, Value, undefined};
use std::sync::Arc;
use vouch_ir::Promise;

impl SparseMemory<'_> {
    /// Gives the pointer as it is to be used from now on.
    pub fn promise(&mut self, promise: Promise, pointer: Value, subject: u64) -> OrStop<Value> {
        if promise == Promise::Padding {
            self.pad(pointer, subject);
        }
        let fresh_provenance = self.objects.len() as u64 + 1;
        let Some(promises) = &mut self.promises else {
            return Ok(pointer);
        };
        match promise {
            Promise::NonNull if pointer.bits == 0 => {
                return Err(undefined(BrokenPromise, "nonnull"));
            }
            Promise::Typed | Promise::Member => {
                promises.typed_access(promise, pointer.bits, subject)?
            }
            Promise::Declared => promises.typed_access(Promise::Typed, pointer.bits, subject)?,
            Promise::Restrict | Promise::LocalRestrict if pointer.provenance == 0 => {
                let provenance = *promises
                    .restricted
                    .entry((promise, subject))
                    .or_insert(fresh_provenance);
                if provenance == fresh_provenance {
                    self.add(0, 0, ObjectKind::Variable);
                }
                return Ok(Value {
                    provenance,
                    ..pointer
                });
            }
            _ => {}
        }
        Ok(pointer)
    }

    /// Makes these bits of the word at the pointer arbitrary. That is no access.
    fn pad(&mut self, pointer: Value, mask: u64) {
        for (offset, bits) in (0..).zip(mask.to_le_bytes()).filter(|&(_, bits)| bits != 0) {
            let byte = pointer.offset(offset);
            self.padding.insert(byte.bits);
            // The first variation leaves them alone, and the others make them all zeros or all
            // ones.
            let noise = match self.input.variation {
                0 => continue,
                variation if variation.is_multiple_of(2) => 0,
                _ => u8::MAX,
            };
            let contents = match self.region(byte, AccessKind::Write) {
                Ok(Region::Local(index)) => &mut self.local_mut(index).contents,
                Ok(Region::Outside { .. }) => &mut self.outside,
                _ => continue,
            };
            let value = contents.get(byte.bits).value & !bits | noise & bits;
            Arc::make_mut(contents).bytes.insert(
                byte.bits,
                Byte {
                    value,
                    provenance: 0,
                },
            );
        }
    }
}
