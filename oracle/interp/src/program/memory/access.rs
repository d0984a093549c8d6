//! Loads, stores and block operations, which move uninitialised bits and provenance along with the
//! bytes.

use super::{FlatMemory, word_range};
use crate::UndefinedKind::OverlappingCopy;
use crate::engine::AccessKind::{Read, Write};
use crate::engine::{MISSING_RETURN, OrStop, Value, undefined, uninitialised};
use vouch_ir::Type;

#[inline(always)]
fn read(bytes: &[u8], at: usize, ty: Type) -> u64 {
    #[inline(always)]
    fn exactly<const N: usize>(bytes: &[u8], at: usize) -> u64 {
        let mut word = [0; 8];
        word[..N].copy_from_slice(&bytes[at..at.wrapping_add(N)]);
        u64::from_le_bytes(word)
    }
    match ty {
        Type::I8 => exactly::<1>(bytes, at),
        Type::I16 => exactly::<2>(bytes, at),
        Type::I32 | Type::F32 => exactly::<4>(bytes, at),
        _ => exactly::<8>(bytes, at),
    }
}

#[inline(always)]
fn write(bytes: &mut [u8], at: usize, ty: Type, bits: u64) {
    #[inline(always)]
    fn exactly<const N: usize>(bytes: &mut [u8], at: usize, bits: u64) {
        bytes[at..at.wrapping_add(N)].copy_from_slice(&bits.to_le_bytes()[..N]);
    }
    match ty {
        Type::I8 => exactly::<1>(bytes, at, bits),
        Type::I16 => exactly::<2>(bytes, at, bits),
        Type::I32 | Type::F32 => exactly::<4>(bytes, at, bits),
        _ => exactly::<8>(bytes, at, bits),
    }
}

impl FlatMemory {
    #[inline(always)]
    pub fn load(&self, pointer: Value, ty: Type) -> OrStop<Value> {
        let at = self.locate(pointer, ty.bytes().into(), Read)?;
        let bits = read(&self.bytes, at, ty);
        let undef = read(&self.undef, at, ty);
        let provenance = match ty {
            Type::Ptr => self.provenances[at / 8],
            _ if undef != 0 => self.provenances[at / 8] & MISSING_RETURN,
            _ => 0,
        };
        Ok(Value {
            bits,
            undef,
            provenance,
        })
    }

    #[inline(always)]
    pub fn store(&mut self, pointer: Value, ty: Type, value: Value) -> OrStop {
        let at = self.locate(pointer, ty.bytes().into(), Write)?;
        self.put(at, ty, value);
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, at: usize, ty: Type, value: Value) {
        write(&mut self.bytes, at, ty, value.bits);
        write(&mut self.undef, at, ty, value.undef);
        self.provenances[(at + ty.bytes() as usize - 1) / 8] = 0;
        self.provenances[at / 8] = value.provenance;
    }

    #[inline(always)]
    pub fn load_mapped(&self, address: u64, ty: Type) -> OrStop<u64> {
        Ok(read(
            &self.bytes,
            self.locate_mapped(address, ty.bytes().into(), Read)?,
            ty,
        ))
    }

    #[inline(always)]
    pub fn store_mapped(&mut self, address: u64, ty: Type, bits: u64) -> OrStop {
        let at = self.locate_mapped(address, ty.bytes().into(), Write)?;
        self.put(at, ty, Value::new(bits));
        Ok(())
    }

    /// As `memcpy`, which here allows equal addresses.
    pub fn copy(&mut self, to: Value, from: Value, length: u64) -> OrStop {
        self.move_bytes(to, from, length)?;
        let distance = to.bits.abs_diff(from.bits);
        if distance != 0 && distance < length {
            Err(undefined(OverlappingCopy, ""))
        } else {
            Ok(())
        }
    }

    /// As `memmove`. Pointers that change their alignment lose their objects.
    pub fn move_bytes(&mut self, to: Value, from: Value, length: u64) -> OrStop {
        let source = self.range(from, length, Read)?;
        let target = self.range(to, length, Write)?;
        if source.start % 8 == target.start % 8 && length != 0 {
            let first = target.start / 8;
            let last = (target.end - 1) / 8;
            self.provenances.copy_within(word_range(&source), first);
            // The rest of a word at either end may belong to another pointer.
            if !target.start.is_multiple_of(8) {
                self.provenances[first] &= MISSING_RETURN;
            }
            if !target.end.is_multiple_of(8) {
                self.provenances[last] &= MISSING_RETURN;
            }
        } else {
            self.provenances[word_range(&target)].fill(0);
        }
        self.undef.copy_within(source.clone(), target.start);
        self.bytes.copy_within(source, target.start);
        Ok(())
    }

    pub fn fill(&mut self, to: Value, byte: Value, length: u64) -> OrStop {
        let range = self.range(to, length, Write)?;
        self.provenances[word_range(&range)].fill(0);
        self.undef[range.clone()].fill(byte.undef as u8);
        self.bytes[range].fill(byte.bits as u8);
        Ok(())
    }

    pub fn write_bytes(&mut self, to: Value, bytes: &[u8]) -> OrStop {
        let range = self.range(to, bytes.len() as u64, Write)?;
        self.provenances[word_range(&range)].fill(0);
        self.undef[range.clone()].fill(0);
        self.bytes[range].copy_from_slice(bytes);
        Ok(())
    }

    /// Bytes that a library function's result or output depends on.
    pub fn read_bytes(&self, from: Value, length: u64) -> OrStop<&[u8]> {
        let range = self.range(from, length, Read)?;
        match self.undef[range.clone()]
            .iter()
            .position(|&undef| undef != 0)
        {
            Some(index) => Err(uninitialised(
                self.provenances[(range.start + index) / 8],
                "a library call",
            )),
            None => Ok(&self.bytes[range]),
        }
    }

    /// The bytes before the first that `ends`, or `limit` of them if that comes sooner.
    pub fn read_until(&self, from: Value, limit: u64, ends: impl Fn(u8) -> bool) -> OrStop<&[u8]> {
        if limit == 0 {
            return Ok(&[]);
        }
        let at = self.locate(from, 1, Read)?;
        let room = self
            .object_of(from)?
            .map_or(self.end(), |object| object.base + object.size)
            - from.bits;
        let found = self.bytes[at..][..room.min(limit) as usize]
            .iter()
            .position(|&byte| ends(byte));
        match found {
            Some(length) => Ok(&self.read_bytes(from, length as u64 + 1)?[..length]),
            None => self
                .read_bytes(from, room.min(limit))
                .and_then(|_| self.read_bytes(from, limit.min(room + 1))),
        }
    }

    pub fn string(&self, from: Value) -> OrStop<&[u8]> {
        self.read_until(from, u64::MAX, |byte| byte == 0)
    }
}
