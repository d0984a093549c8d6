//! A program's memory: one run of addresses (the stack, then constants, then data and the heap), and the objects in it.
//!
//! Beside each byte is a mask of its uninitialised bits, and beside each aligned word the origin of the value that was
//! last stored starting there. Generic code reaches memory through objects; machine code as hardware would.

use crate::UndefinedKind::*;
use crate::engine::abi::{self, StackWords};
use crate::engine::{Flow, MISSING_RETURN, Stop, Value, not_modelled, undefined, uninitialised};
use crate::{Limit, Outcome};
use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::ops::Range;
use vouch_ir::Type;

/// Above 4 GiB, so that a pointer cut to 32 bits points nowhere.
const STACK_TOP: u64 = 0x40_0000_0000;
/// What Linux gives a process by default.
const STACK_BYTES: u64 = 8 << 20;
/// How much is always mapped below `sp`.
const STACK_MARGIN: u64 = 4096;
/// Data that no module defines has addresses from here on, with nothing behind them.
const UNKNOWN_DATA: u64 = 0x30_0000_0000;
const UNKNOWN_DATA_BYTES: u64 = 1 << 20;
const UNINITIALISED_BYTE: u8 = 0xa5;

#[derive(Clone, Copy, Default)]
struct Object {
    /// The index in the table, under a count of the times that the entry has been reused.
    id: u64,
    base: u64,
    size: u64,
    live: bool,
    constant: bool,
}

pub struct Memory {
    /// The address of the first byte. It falls as the stack grows, so that a small program starts quickly.
    start: u64,
    bytes: Vec<u8>,
    undef: Vec<u8>,
    origins: Vec<u64>,
    objects: Vec<Object>,
    unused_objects: Vec<u32>,
    /// The objects on the stack, by falling address.
    stack: Vec<u32>,
    /// The other objects, by address.
    lasting: BTreeMap<u64, u32>,
    constants: Range<u64>,
    unknown_data: Vec<String>,
    max_bytes: u64,
    pub sp: u64,
    pub tracks_uninitialised: bool,
    /// Machine code makes pointers into frames that are no object, so then any mapped address must do for one.
    pub has_machine_code: bool,
}

fn exhausted() -> Stop {
    Box::new(Outcome::Limit(Limit::Memory))
}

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

fn words(range: &Range<usize>) -> Range<usize> {
    if range.is_empty() {
        0..0
    } else {
        range.start / 8..range.end.div_ceil(8)
    }
}

/// Making and ending objects.
impl Memory {
    pub fn new(max_bytes: u64, tracks_uninitialised: bool) -> Memory {
        let size = STACK_MARGIN as usize;
        Memory {
            start: STACK_TOP - STACK_MARGIN,
            bytes: vec![0; size],
            undef: vec![0; size],
            origins: vec![0; size / 8],
            objects: vec![Object::default()],
            unused_objects: Vec::new(),
            stack: Vec::new(),
            lasting: BTreeMap::new(),
            constants: 0..0,
            unknown_data: Vec::new(),
            max_bytes,
            sp: STACK_TOP,
            tracks_uninitialised,
            has_machine_code: false,
        }
    }

    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    #[inline]
    fn add_object(&mut self, base: u64, size: u64, live: bool) -> Value {
        let index = self.unused_objects.pop().unwrap_or_else(|| {
            self.objects.push(Object {
                id: self.objects.len() as u64,
                ..Object::default()
            });
            self.objects.len() as u32 - 1
        });
        let object = &mut self.objects[index as usize];
        *object = Object {
            id: object.id,
            base,
            size,
            live,
            constant: false,
        };
        Value {
            bits: base,
            undef: 0,
            origin: object.id,
        }
    }

    #[inline]
    fn remove_object(&mut self, index: u32) {
        let object = &mut self.objects[index as usize];
        object.id = object.id.wrapping_add(1 << 32) & !MISSING_RETURN;
        object.live = false;
        self.unused_objects.push(index);
    }

    /// New zeroed addresses, with a gap after them.
    pub fn reserve(&mut self, size: u64, align: u64) -> Flow<u64> {
        let base = self.end().next_multiple_of(align.max(16));
        if size > self.max_bytes || base - STACK_TOP > self.max_bytes - size {
            return Err(exhausted());
        }
        let length = (base - self.start + size + 1).next_multiple_of(16) as usize;
        self.bytes.resize(length, 0);
        self.undef.resize(length, 0);
        self.origins.resize(length / 8, 0);
        Ok(base)
    }

    /// Makes an object of reserved addresses.
    pub fn occupy(&mut self, base: u64, size: u64) -> Value {
        let pointer = self.add_object(base, size, true);
        self.lasting.insert(base, pointer.origin as u32);
        pointer
    }

    pub fn vacate(&mut self, base: u64) {
        if let Some(index) = self.lasting.remove(&base) {
            self.remove_object(index);
        }
    }

    pub fn add_static(&mut self, size: u64, align: u64) -> Flow<Value> {
        let base = self.reserve(size, align)?;
        Ok(self.occupy(base, size))
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> Flow<Value> {
        let pointer = self.add_static(bytes.len() as u64, 16)?;
        self.write_bytes(pointer, bytes)?;
        Ok(pointer)
    }

    pub fn add_unknown_data(&mut self, name: &str) -> Value {
        self.unknown_data.push(name.into());
        Value::new(UNKNOWN_DATA + UNKNOWN_DATA_BYTES * (self.unknown_data.len() as u64 - 1))
    }

    /// Makes constant the static objects up to and including this one.
    pub fn protect_through(&mut self, last: Value) {
        self.constants = STACK_TOP..last.bits + self.objects[last.origin as u32 as usize].size;
        for &index in self.lasting.range(..=last.bits).map(|entry| entry.1) {
            self.objects[index as usize].constant = true;
        }
    }

    /// Moves `sp` down to a multiple of `align`, a power of two, with `size` bytes above it.
    #[inline]
    pub fn lower_sp(&mut self, size: u64, align: u64) -> Flow<u64> {
        let sp = self.sp.saturating_sub(size) & !(align - 1);
        if sp < self.start + STACK_MARGIN {
            self.map_stack(sp)?;
        }
        self.sp = sp;
        Ok(sp)
    }

    #[cold]
    fn map_stack(&mut self, sp: u64) -> Flow {
        if sp < STACK_TOP - STACK_BYTES {
            return Err(exhausted());
        }
        let start = STACK_TOP
            - (4 * (STACK_TOP - sp))
                .next_multiple_of(STACK_MARGIN)
                .min(STACK_BYTES)
            - STACK_MARGIN;
        let added = (self.start - start) as usize;
        self.bytes.splice(0..0, repeat_n(0, added));
        self.undef.splice(0..0, repeat_n(0, added));
        self.origins.splice(0..0, repeat_n(0, added / 8));
        self.start = start;
        Ok(())
    }

    /// Takes over the stack pointer of a framed function that began with `entry_sp`.
    pub fn adopt_sp(&mut self, sp: u64, entry_sp: u64) -> Flow {
        if sp > entry_sp {
            return Err(abi::broken("sp is above its value at entry"));
        }
        self.sp = sp;
        self.lower_sp(0, 1).map(drop)
    }

    /// A new object on the stack, not yet live. It has its words to itself.
    #[inline]
    pub fn push(&mut self, size: u64, align: u64) -> Flow<Value> {
        let base = self.lower_sp(size.max(1), align.max(8))?;
        Ok(self.push_at(base, size, false))
    }

    /// An object of stack addresses that lie below all other objects there.
    #[inline]
    pub fn push_at(&mut self, base: u64, size: u64, live: bool) -> Value {
        let pointer = self.add_object(base, size, live);
        self.stack.push(pointer.origin as u32);
        pointer
    }

    pub fn stack_depth(&self) -> usize {
        self.stack.len()
    }

    /// Ends every object below `sp`.
    #[inline]
    pub fn pop_to(&mut self, sp: u64) {
        while let Some(index) = self
            .stack
            .pop_if(|index| self.objects[*index as usize].base < sp)
        {
            self.remove_object(index);
        }
        self.sp = sp;
    }

    /// Starts a lifetime of the object at this depth of the stack, and gives its size.
    #[inline]
    pub fn start_lifetime(&mut self, depth: usize, origin: u64) -> u64 {
        let object = &mut self.objects[self.stack[depth] as usize];
        object.live = true;
        let Object { base, size, .. } = *object;
        self.forget(base, size, origin);
        size
    }

    #[inline]
    pub fn end_lifetime(&mut self, depth: usize) {
        self.objects[self.stack[depth] as usize].live = false;
    }

    /// Makes whole words uninitialised.
    #[inline]
    pub fn forget(&mut self, base: u64, size: u64, origin: u64) {
        let at = (base - self.start) as usize;
        let undef = if self.tracks_uninitialised { 0xff } else { 0 };
        if size <= 8 {
            self.bytes[at..at + 8].copy_from_slice(&[UNINITIALISED_BYTE; 8]);
            self.undef[at..at + 8].copy_from_slice(&[undef; 8]);
            self.origins[at / 8] = origin;
        } else {
            let range = at..at + size.next_multiple_of(8) as usize;
            self.origins[words(&range)].fill(origin);
            self.undef[range.clone()].fill(undef);
            self.bytes[range].fill(UNINITIALISED_BYTE);
        }
    }

    /// Overwrites the bytes just below `sp`, as a callee or a signal may.
    pub fn trash_below_sp(&mut self, length: u64) {
        let end = (self.sp - self.start) as usize;
        self.bytes[end.saturating_sub(length as usize)..end].fill(UNINITIALISED_BYTE);
    }
}

/// Reaching bytes.
impl Memory {
    /// The index of `length` bytes that the pointer may access.
    #[inline(always)]
    fn locate(&self, pointer: Value, length: u64, writes: bool) -> Flow<usize> {
        let object = &self.objects[pointer.origin as u32 as usize];
        let offset = pointer.bits.wrapping_sub(object.base);
        let usable = (object.id == pointer.origin)
            & object.live
            & !(writes & object.constant)
            & (pointer.undef == 0);
        if usable && offset <= object.size && length <= object.size - offset {
            return Ok(pointer.bits.wrapping_sub(self.start) as usize);
        }
        self.locate_slowly(pointer, length, writes)
    }

    #[inline(never)]
    fn locate_slowly(&self, pointer: Value, length: u64, writes: bool) -> Flow<usize> {
        let address = pointer.known("an address")?;
        let Some(object) = self.object_of(pointer)? else {
            return self.locate_mapped(address, length, writes);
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
        } else if writes && object.constant {
            Err(undefined(WriteToConstant, ""))
        } else {
            Ok((address - self.start) as usize)
        }
    }

    /// The live object that the pointer may access, or none if any mapped address will do.
    fn object_of(&self, pointer: Value) -> Flow<Option<&Object>> {
        let address = pointer.bits;
        let id = pointer.origin & !MISSING_RETURN;
        let gone = || {
            undefined(
                if address <= STACK_TOP {
                    OutOfLifetime
                } else {
                    UseAfterFree
                },
                "",
            )
        };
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
        let nearest = if address < STACK_TOP {
            self.stack.get(
                self.stack
                    .partition_point(|&index| self.objects[index as usize].base > address),
            )
        } else {
            self.lasting
                .range(..=address)
                .next_back()
                .map(|entry| entry.1)
        };
        match nearest.map(|&index| &self.objects[index as usize]) {
            Some(object) if address - object.base > object.size => Err(self.wild(address)),
            Some(object) if object.live => Ok(Some(object)),
            Some(_) => Err(gone()),
            None => Err(self.wild(address)),
        }
    }

    #[cold]
    fn wild(&self, address: u64) -> Stop {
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
    fn locate_mapped(&self, address: u64, length: u64, writes: bool) -> Flow<usize> {
        let at = address.wrapping_sub(self.start);
        let size = self.bytes.len() as u64;
        if at > size || length > size - at {
            Err(self.wild(address))
        } else if writes && self.constants.contains(&address) {
            Err(undefined(WriteToConstant, ""))
        } else {
            Ok(at as usize)
        }
    }

    fn range(&self, pointer: Value, length: u64, writes: bool) -> Flow<Range<usize>> {
        if length == 0 {
            return Ok(0..0);
        }
        self.locate(pointer, length, writes)
            .map(|at| at..at + length as usize)
    }

    #[inline(always)]
    pub fn load(&self, pointer: Value, ty: Type) -> Flow<Value> {
        let at = self.locate(pointer, ty.bytes().into(), false)?;
        let bits = read(&self.bytes, at, ty);
        let undef = read(&self.undef, at, ty);
        let origin = match ty {
            Type::Ptr => self.origins[at / 8],
            _ if undef != 0 => self.origins[at / 8] & MISSING_RETURN,
            _ => 0,
        };
        Ok(Value {
            bits,
            undef,
            origin,
        })
    }

    #[inline(always)]
    pub fn store(&mut self, pointer: Value, ty: Type, value: Value) -> Flow {
        let at = self.locate(pointer, ty.bytes().into(), true)?;
        self.put(at, ty, value);
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, at: usize, ty: Type, value: Value) {
        write(&mut self.bytes, at, ty, value.bits);
        write(&mut self.undef, at, ty, value.undef);
        self.origins[(at + ty.bytes() as usize - 1) / 8] = 0;
        self.origins[at / 8] = value.origin;
    }

    #[inline(always)]
    pub fn load_mapped(&self, address: u64, ty: Type) -> Flow<u64> {
        Ok(read(
            &self.bytes,
            self.locate_mapped(address, ty.bytes().into(), false)?,
            ty,
        ))
    }

    #[inline(always)]
    pub fn store_mapped(&mut self, address: u64, ty: Type, bits: u64) -> Flow {
        let at = self.locate_mapped(address, ty.bytes().into(), true)?;
        self.put(at, ty, Value::new(bits));
        Ok(())
    }

    /// As `memcpy`, which here allows equal addresses.
    pub fn copy(&mut self, to: Value, from: Value, length: u64) -> Flow {
        self.shift(to, from, length)?;
        let distance = to.bits.abs_diff(from.bits);
        if distance != 0 && distance < length {
            Err(undefined(OverlappingCopy, ""))
        } else {
            Ok(())
        }
    }

    /// As `memmove`. Pointers that change their alignment lose their objects.
    pub fn shift(&mut self, to: Value, from: Value, length: u64) -> Flow {
        let source = self.range(from, length, false)?;
        let target = self.range(to, length, true)?;
        if source.start % 8 == target.start % 8 && length != 0 {
            let first = target.start / 8;
            let last = (target.end - 1) / 8;
            self.origins.copy_within(words(&source), first);
            // The rest of a word at either end may belong to another pointer.
            if !target.start.is_multiple_of(8) {
                self.origins[first] &= MISSING_RETURN;
            }
            if !target.end.is_multiple_of(8) {
                self.origins[last] &= MISSING_RETURN;
            }
        } else {
            self.origins[words(&target)].fill(0);
        }
        self.undef.copy_within(source.clone(), target.start);
        self.bytes.copy_within(source, target.start);
        Ok(())
    }

    pub fn fill(&mut self, to: Value, byte: Value, length: u64) -> Flow {
        let range = self.range(to, length, true)?;
        self.origins[words(&range)].fill(0);
        self.undef[range.clone()].fill(byte.undef as u8);
        self.bytes[range].fill(byte.bits as u8);
        Ok(())
    }

    pub fn write_bytes(&mut self, to: Value, bytes: &[u8]) -> Flow {
        let range = self.range(to, bytes.len() as u64, true)?;
        self.origins[words(&range)].fill(0);
        self.undef[range.clone()].fill(0);
        self.bytes[range].copy_from_slice(bytes);
        Ok(())
    }

    /// Bytes that a library function's result or output depends on.
    pub fn read_bytes(&self, from: Value, length: u64) -> Flow<&[u8]> {
        let range = self.range(from, length, false)?;
        match self.undef[range.clone()]
            .iter()
            .position(|&undef| undef != 0)
        {
            Some(index) => Err(uninitialised(
                self.origins[(range.start + index) / 8],
                "a library call",
            )),
            None => Ok(&self.bytes[range]),
        }
    }

    /// The bytes before the first that `ends`, or `limit` of them if that comes sooner.
    pub fn read_until(&self, from: Value, limit: u64, ends: impl Fn(u8) -> bool) -> Flow<&[u8]> {
        if limit == 0 {
            return Ok(&[]);
        }
        let at = self.locate(from, 1, false)?;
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

    pub fn string(&self, from: Value) -> Flow<&[u8]> {
        self.read_until(from, u64::MAX, |byte| byte == 0)
    }

    /// Whether the pointer's object, if it has one, is still there.
    pub fn is_current(&self, pointer: Value) -> bool {
        pointer.origin as u32 == 0 || self.object_of(pointer).is_ok()
    }
}

impl StackWords for Memory {
    fn word(&mut self, address: u64) -> Flow<u64> {
        self.load_mapped(address, Type::I64)
    }

    fn set_word(&mut self, address: u64, bits: u64) -> Flow {
        self.store_mapped(address, Type::I64, bits)
    }
}
