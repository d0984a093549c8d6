//! Checks that a pointer may access some bytes, and finds where they are kept.

use super::{FlatMemory, Object, UNKNOWN_DATA, UNKNOWN_DATA_BYTES};
use crate::UndefinedKind::{NullAccess, OutOfBounds, OutOfLifetime, UseAfterFree, WriteToConstant};
use crate::engine::AccessKind::{self, Write};
use crate::engine::{MISSING_RETURN, OrStop, Stop, Value, not_modelled, undefined};
use std::ops::Range;

impl FlatMemory {
    /// The index of `length` bytes that the pointer may access.
    #[inline(always)]
    pub(super) fn locate(&self, pointer: Value, length: u64, access: AccessKind) -> OrStop<usize> {
        let object = &self.objects[pointer.provenance as u32 as usize];
        let offset = pointer.bits.wrapping_sub(object.base);
        let usable = (object.id == pointer.provenance)
            & object.live
            & !((access == Write) & object.constant)
            & (pointer.undef == 0);
        if usable && offset <= object.size && length <= object.size - offset {
            return Ok(pointer.bits.wrapping_sub(self.start) as usize);
        }
        self.locate_slowly(pointer, length, access)
    }

    #[inline(never)]
    fn locate_slowly(&self, pointer: Value, length: u64, access: AccessKind) -> OrStop<usize> {
        let address = pointer.known("an address")?;
        let Some(object) = self.object_of(pointer)? else {
            return self.locate_mapped(address, length, access);
        };
        let offset = address.wrapping_sub(object.base);
        if offset > object.size || length > object.size - offset {
            let size = object.size;
            Err(undefined(
                OutOfBounds,
                format!(
                    "{length} bytes at offset {} of an object of {size}",
                    offset as i64
                ),
            ))
        } else if access == Write && object.constant {
            Err(undefined(WriteToConstant, ""))
        } else {
            Ok((address - self.start) as usize)
        }
    }

    /// The live object that the pointer may access, or none if any mapped address will do.
    pub(super) fn object_of(&self, pointer: Value) -> OrStop<Option<&Object>> {
        let address = pointer.bits;
        let id = pointer.provenance & !MISSING_RETURN;
        let dead = if address <= self.top {
            OutOfLifetime
        } else {
            UseAfterFree
        };
        let gone = || undefined(dead, "");
        if id != 0 {
            let object = &self.objects[id as u32 as usize];
            return if object.id == id && object.live {
                Ok(Some(object))
            } else {
                Err(gone())
            };
        }
        if self.has_machine_code {
            return Ok(None);
        }
        let nearest = if address < self.top {
            self.stack.get(
                self.stack
                    .partition_point(|&index| self.objects[index as usize].base > address),
            )
        } else {
            self.by_address
                .range(..=address)
                .next_back()
                .map(|entry| entry.1)
        };
        match nearest.map(|&index| &self.objects[index as usize]) {
            Some(object) if address - object.base > object.size => Err(self.unmapped(address)),
            Some(object) if object.live => Ok(Some(object)),
            Some(_) => Err(gone()),
            None => Err(self.unmapped(address)),
        }
    }

    #[cold]
    fn unmapped(&self, address: u64) -> Stop {
        let unknown = self
            .unknown_data
            .get((address.wrapping_sub(UNKNOWN_DATA) / UNKNOWN_DATA_BYTES) as usize);
        match unknown {
            Some(name) => not_modelled(format!("the external object `{name}`")),
            None if (address as i64).unsigned_abs() < 1 << 16 => undefined(NullAccess, ""),
            None => undefined(OutOfBounds, format!("no live object is at {address:#x}")),
        }
    }

    #[inline(always)]
    pub(super) fn locate_mapped(
        &self,
        address: u64,
        length: u64,
        access: AccessKind,
    ) -> OrStop<usize> {
        let at = address.wrapping_sub(self.start);
        let size = self.bytes.len() as u64;
        if at > size || length > size - at {
            Err(self.unmapped(address))
        } else if access == Write && self.constants.contains(&address) {
            Err(undefined(WriteToConstant, ""))
        } else {
            Ok(at as usize)
        }
    }

    pub(super) fn range(
        &self,
        pointer: Value,
        length: u64,
        access: AccessKind,
    ) -> OrStop<Range<usize>> {
        if length == 0 {
            return Ok(0..0);
        }
        self.locate(pointer, length, access)
            .map(|at| at..at + length as usize)
    }

    /// Whether the pointer's object, if it has one, is still there.
    pub fn is_current(&self, pointer: Value) -> bool {
        pointer.provenance as u32 == 0 || self.object_of(pointer).is_ok()
    }
}
