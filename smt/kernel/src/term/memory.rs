//! The meaning of memory, as a chain of writes.
//!
//! A memory maps an object and an address to a byte and its tag. A pointer's object, its *home*, is its tag, or for tag 0
//! the object that the address lies in. So writes through two different tags never meet, in any context; and while every
//! access is defined, this is the same as one flat array of bytes.

use super::{Build, Kind, MEMORY, TAG_BITS, Term, Terms};

/// An address, and the object that it may access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The number of the object, or 0 for any that has escaped.
    pub tag: Term,
    /// Of 64 bits.
    pub address: Term,
}

impl Terms {
    /// The pointer as one term, which is a pair.
    pub fn pointer_term(&mut self, pointer: Pointer) -> Term {
        self.pair(pointer.tag, pointer.address)
    }

    /// The inverse of [`Terms::pointer_term`].
    pub fn pointer(&self, pair: Term) -> Pointer {
        let [tag, address] = self.unpair(pair);
        Pointer { tag, address }
    }

    /// Zero of any width, or a memory of zeros.
    pub fn zeros(&mut self, width: u32) -> Term {
        if width == MEMORY {
            self.verbatim(Kind::Zeros, MEMORY, &[])
        } else {
            self.constant(width, 0)
        }
    }

    /// The memory after a store of `value`, whose every byte takes `tag`.
    pub fn store(&mut self, memory: Term, to: Pointer, value: Term, tag: Term) -> Term {
        let to = self.pointer_term(to);
        let stored = self.pair(tag, value);
        self.verbatim(Kind::Store, MEMORY, &[memory, to, stored])
    }

    /// The memory after a copy from a place in `source`. The bytes lose their tags.
    pub fn copy(
        &mut self,
        memory: Term,
        to: Pointer,
        (source, from): (Term, Pointer),
        length: Term,
    ) -> Term {
        let from = self.pointer_term(from);
        let origin = self.pair(source, from);
        self.write_block(Kind::Copy { keeps_tags: false }, memory, to, origin, length)
    }

    /// The memory that is `other` in these bytes, tags and all, and `memory` elsewhere.
    pub fn overlay(&mut self, memory: Term, at: Pointer, bytes: u64, other: Term) -> Term {
        if memory == other {
            return memory;
        }
        let from = self.pointer_term(at);
        let length = self.constant(64, bytes);
        let origin = self.pair(other, from);
        self.write_block(Kind::Copy { keeps_tags: true }, memory, at, origin, length)
    }

    /// The memory and the pointer that a copy reads from.
    pub fn copy_origin(&self, origin: Term) -> (Term, Pointer) {
        let [source, from] = self.unpair(origin);
        (source, self.pointer(from))
    }

    /// The memory after `length` copies of a byte are written.
    pub fn fill(&mut self, memory: Term, to: Pointer, byte: Term, length: Term) -> Term {
        self.write_block(Kind::Fill, memory, to, byte, length)
    }

    fn write_block(
        &mut self,
        kind: Kind,
        memory: Term,
        to: Pointer,
        source: Term,
        length: Term,
    ) -> Term {
        if self.value(length) == Some(0) {
            return memory;
        }
        let to = self.pointer_term(to);
        let contents = self.pair(source, length);
        self.verbatim(kind, MEMORY, &[memory, to, contents])
    }

    /// The condition that an access is defined in this epoch: between two events or lifetime markers.
    pub fn accessible(
        &mut self,
        writes: bool,
        epoch: Term,
        pointer: Pointer,
        length: Term,
    ) -> Term {
        let pointer = self.pointer_term(pointer);
        self.verbatim(Kind::Accessible { writes }, 1, &[epoch, pointer, length])
    }
}

/// The object that an access through the pointer goes to.
pub fn home(terms: &mut impl Build, pointer: Pointer) -> Term {
    match terms.value(pointer.tag) {
        Some(1..) => pointer.tag,
        Some(0) => terms.verbatim(Kind::ObjectAt, TAG_BITS, &[pointer.address]),
        None => {
            let is_tagged = terms.is_non_zero(pointer.tag);
            let found = terms.verbatim(Kind::ObjectAt, TAG_BITS, &[pointer.address]);
            terms.ite(is_tagged, pointer.tag, found)
        }
    }
}

/// What a defined access implies: that its bytes lie in the object which its pointer names. Of a long one it says nothing.
pub fn lies_in_its_object(terms: &mut impl Build, accessible: Term) -> Term {
    let [_, pointer, length] = terms.node(accessible).padded_args();
    let pointer = terms.pointer(pointer);
    let length = terms
        .value(length)
        .filter(|&length| length <= 8)
        .unwrap_or(0);
    let mut agreements = Vec::new();
    for offset in 0..length as i64 {
        let byte = terms.advance(pointer, offset);
        let named = home(terms, byte);
        let actual = terms.verbatim(Kind::ObjectAt, TAG_BITS, &[byte.address]);
        agreements.push(terms.eq(named, actual));
    }
    terms.all(&agreements)
}

/// The definition of a load: its value in terms of narrower loads, of loads from earlier memories, or of a [`Kind::Cell`].
///
/// If `is_flat`, all pointers have one home. That is not the meaning, but serves a search for real inputs.
pub fn unfold(terms: &mut impl Build, load: Term, is_flat: bool) -> Term {
    let kind = terms.kind(load);
    let width = terms.width(load);
    let [memory, from, _] = terms.node(load).padded_args();
    let from = terms.pointer(from);
    if kind == Kind::Load && width > 8 {
        let rest = terms.advance(from, 1);
        let high = terms.load(memory, rest, width / 8 - 1);
        let low = terms.load(memory, from, 1);
        return terms.verbatim(Kind::Concat, width, &[high, low]);
    }
    let mut reader = Reader {
        terms,
        kind,
        is_flat,
    };
    let node = reader.terms.node(memory);
    let home = reader.home(from);
    let [first, second, third] = node.padded_args();
    let (hits, written, earlier) = match node.kind {
        Kind::Zeros => return reader.terms.zeros(width),
        Kind::Symbol => {
            return reader
                .terms
                .verbatim(Kind::Cell, width, &[memory, home, from.address]);
        }
        Kind::Ite => (first, reader.read(second, from), third),
        Kind::Replace if is_flat => return reader.read(first, from),
        Kind::Replace => (
            reader.terms.eq(home, second),
            reader.read(third, from),
            first,
        ),
        _ => {
            let (hits, written) = reader.read_from_write(memory, from);
            (hits, written, first)
        }
    };
    let unwritten = reader.read(earlier, from);
    terms.ite(hits, written, unwritten)
}

/// Reads one byte, or its tag.
struct Reader<'t, B> {
    terms: &'t mut B,
    /// [`Kind::Load`] or [`Kind::LoadTag`].
    kind: Kind,
    is_flat: bool,
}

impl<B: Build> Reader<'_, B> {
    fn home(&mut self, pointer: Pointer) -> Term {
        if self.is_flat {
            self.terms.any_object()
        } else {
            home(self.terms, pointer)
        }
    }

    fn read(&mut self, memory: Term, from: Pointer) -> Term {
        if self.kind == Kind::Load {
            self.terms.load(memory, from, 1)
        } else {
            self.terms.load_tag(memory, from)
        }
    }

    /// Whether the latest write covers the byte, and what it wrote there if so.
    fn read_from_write(&mut self, memory: Term, from: Pointer) -> (Term, Term) {
        let write = self.terms.kind(memory);
        let [_, to, contents] = self.terms.node(memory).padded_args();
        let to = self.terms.pointer(to);
        let [first, second] = self.terms.unpair(contents);
        let offset = self.terms.sub(from.address, to.address);
        let stored_bytes = u64::from(self.terms.width(second) / 8);
        let length = if write == Kind::Store {
            self.terms.constant(64, stored_bytes)
        } else {
            second
        };
        let written = match (write, self.kind) {
            (Kind::Copy { keeps_tags: true }, _) | (Kind::Copy { .. }, Kind::Load) => {
                let (source, start) = self.terms.copy_origin(first);
                let address = self.terms.add(start.address, offset);
                self.read(source, Pointer { address, ..start })
            }
            (Kind::Store, Kind::Load) => {
                let wide = self.terms.extend(second, 64, false);
                let eight = self.terms.constant(64, 8);
                let bits = self.terms.binary(Kind::Mul, offset, eight);
                let moved = self.terms.binary(Kind::LShr, wide, bits);
                self.terms.truncate(moved, 8)
            }
            (Kind::Copy { .. } | Kind::Fill, Kind::LoadTag) => self.terms.any_object(),
            _ => first,
        };
        let read_home = self.home(from);
        let write_home = self.home(Pointer {
            tag: to.tag,
            ..from
        });
        let in_range = self.terms.less(Kind::Ult, offset, length);
        let in_object = self.terms.eq(read_home, write_home);
        (self.terms.and(in_range, in_object), written)
    }
}
