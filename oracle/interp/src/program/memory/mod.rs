//! A whole program's memory: one run of addresses, and the objects in it.
//!
//! ```text
//!   start            sp           top
//!     | stack margin | <- stack | constants | other static data, then the heap -> |
//! ```
//!
//! Beside each byte is a mask of its uninitialised bits, and beside each aligned word is the
//! provenance of the value that was last stored starting there.
//!
//! Generic code reaches memory through objects. A pointer's provenance is an index in the table of
//! objects together with that entry's generation, so one comparison catches a dangling pointer even
//! after its address and its entry have been reused. Machine code has no provenance, and may access
//! any mapped address, as on hardware.

mod access;
mod bounds;
mod stack;

use crate::engine::abi::StackWords;
use crate::engine::{MISSING_RETURN, OrStop, Stop, Value};
use crate::{Limit, Options, Outcome, Placement};
use std::collections::BTreeMap;
use std::ops::Range;
use vouch_ir::Type;

/// Above 4 GiB, so that a pointer cut to 32 bits points nowhere.
const STACK_TOP: u64 = 0x40_0000_0000;
/// It differs from that in nearly every bit that it may.
const OTHER_STACK_TOP: u64 = 0x7abf_9555_5000;
const PAGE_BYTES: u64 = 4096;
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
    /// The provenance of pointers to it: its index in the table in the low 32 bits, and above them
    /// how many times that entry has been reused.
    id: u64,
    base: u64,
    size: u64,
    live: bool,
    constant: bool,
}

pub struct FlatMemory {
    /// The address of the first byte. It falls as the stack grows, so that a small program starts
    /// quickly.
    start: u64,
    /// The stack lies below it, and all else above.
    top: u64,
    placement: Placement,
    bytes: Vec<u8>,
    undef: Vec<u8>,
    provenances: Vec<u64>,
    objects: Vec<Object>,
    unused_objects: Vec<u32>,
    /// The objects on the stack, by falling address.
    stack: Vec<u32>,
    /// The static and heap objects.
    by_address: BTreeMap<u64, u32>,
    constants: Range<u64>,
    unknown_data: Vec<String>,
    max_bytes: u64,
    pub sp: u64,
    pub tracks_uninitialised: bool,
    /// Machine code makes pointers into frames that are no object, so then any mapped address must
    /// do for one.
    pub has_machine_code: bool,
}

fn exhausted() -> Stop {
    Box::new(Outcome::Limit(Limit::Memory))
}

/// The indices of the words that hold these bytes.
fn word_range(range: &Range<usize>) -> Range<usize> {
    if range.is_empty() {
        0..0
    } else {
        range.start / 8..range.end.div_ceil(8)
    }
}

impl FlatMemory {
    pub fn new(options: &Options) -> FlatMemory {
        let top = match options.placement {
            Placement::PageAligned => OTHER_STACK_TOP,
            _ => STACK_TOP,
        };
        let size = STACK_MARGIN as usize;
        FlatMemory {
            start: top - STACK_MARGIN,
            top,
            placement: options.placement,
            bytes: vec![0; size],
            undef: vec![0; size],
            provenances: vec![0; size / 8],
            objects: vec![Object::default()],
            unused_objects: Vec::new(),
            stack: Vec::new(),
            by_address: BTreeMap::new(),
            constants: 0..0,
            unknown_data: Vec::new(),
            max_bytes: options.max_memory_bytes,
            sp: top,
            tracks_uninitialised: options.track_uninitialised,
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
            provenance: object.id,
        }
    }

    #[inline]
    fn remove_object(&mut self, index: u32) {
        let object = &mut self.objects[index as usize];
        object.id = object.id.wrapping_add(1 << 32) & !MISSING_RETURN;
        object.live = false;
        self.unused_objects.push(index);
    }

    /// For an object of this alignment: what to align an address to, and what to add to it then.
    #[inline]
    fn place(&self, align: u64) -> (u64, u64) {
        match self.placement {
            Placement::Usual => (align, 0),
            Placement::LeastAligned => (2 * align, align),
            Placement::PageAligned => (align.max(PAGE_BYTES), 0),
        }
    }

    /// New zeroed addresses, with a gap after them.
    pub fn reserve(&mut self, size: u64, align: u64) -> OrStop<u64> {
        let (boundary, skew) = self.place(align);
        let base = self.end().next_multiple_of(boundary.max(16)) + skew;
        if size > self.max_bytes || base - self.top > self.max_bytes - size {
            return Err(exhausted());
        }
        let length = (base - self.start + size + 1).next_multiple_of(16) as usize;
        self.bytes.resize(length, 0);
        self.undef.resize(length, 0);
        self.provenances.resize(length / 8, 0);
        Ok(base)
    }

    /// Makes an object of reserved addresses.
    pub fn add_object_at(&mut self, base: u64, size: u64) -> Value {
        let pointer = self.add_object(base, size, true);
        self.by_address.insert(base, pointer.provenance as u32);
        pointer
    }

    pub fn remove_object_at(&mut self, base: u64) {
        if let Some(index) = self.by_address.remove(&base) {
            self.remove_object(index);
        }
    }

    pub fn add_static(&mut self, size: u64, align: u64) -> OrStop<Value> {
        let base = self.reserve(size, align)?;
        Ok(self.add_object_at(base, size))
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> OrStop<Value> {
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
        self.constants = self.top..last.bits + self.objects[last.provenance as u32 as usize].size;
        for &index in self.by_address.range(..=last.bits).map(|entry| entry.1) {
            self.objects[index as usize].constant = true;
        }
    }

    /// Makes whole words uninitialised.
    #[inline]
    pub fn make_uninitialised(&mut self, base: u64, size: u64, provenance: u64) {
        let at = (base - self.start) as usize;
        let undef = if self.tracks_uninitialised { 0xff } else { 0 };
        if size <= 8 {
            self.bytes[at..at + 8].copy_from_slice(&[UNINITIALISED_BYTE; 8]);
            self.undef[at..at + 8].copy_from_slice(&[undef; 8]);
            self.provenances[at / 8] = provenance;
        } else {
            let range = at..at + size.next_multiple_of(8) as usize;
            self.provenances[word_range(&range)].fill(provenance);
            self.undef[range.clone()].fill(undef);
            self.bytes[range].fill(UNINITIALISED_BYTE);
        }
    }
}

impl StackWords for FlatMemory {
    fn word(&mut self, address: u64) -> OrStop<u64> {
        self.load_mapped(address, Type::I64)
    }

    fn set_word(&mut self, address: u64, bits: u64) -> OrStop {
        self.store_mapped(address, Type::I64, bits)
    }
}
