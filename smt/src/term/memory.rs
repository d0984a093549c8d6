//! Memory as a chain of writes.
//!
//! A memory maps an object and an address to a byte and its tag. A pointer's object is its tag, or for tag 0 the object
//! that the address lies in. So writes through two different tags never meet, in any context; and while every access is
//! defined, this is the same as one flat array of bytes.

use super::{Kind, MEMORY, Object, TAG_BITS, Term, Terms};
use rustc_hash::FxHashMap;

/// How many writes a load looks past.
const DEEPEST_SEARCH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub tag: Term,
    pub address: Term,
}

enum Overlap {
    None,
    /// The write starts this many bytes after the read, and is this long.
    Known(i64, i64),
    Unknown,
}

impl Terms<'_> {
    pub fn pointer_term(&mut self, pointer: Pointer) -> Term {
        self.pair(pointer.tag, pointer.address)
    }

    pub fn pointer(&self, pair: Term) -> Pointer {
        let [tag, address] = self.unpair(pair);
        Pointer { tag, address }
    }

    pub fn advance(&mut self, pointer: Pointer, bytes: i64) -> Pointer {
        Pointer {
            address: self.offset(pointer.address, bytes),
            ..pointer
        }
    }

    /// Zero of any width, or a memory of zeros.
    pub fn zeros(&mut self, width: u32) -> Term {
        if width == MEMORY {
            self.verbatim(Kind::Zeros, MEMORY, &[])
        } else {
            self.constant(width, 0)
        }
    }

    pub fn store(&mut self, memory: Term, to: Pointer, value: Term, tag: Term) -> Term {
        let to = self.pointer_term(to);
        let stored = self.pair(tag, value);
        self.verbatim(Kind::Store, MEMORY, &[memory, to, stored])
    }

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

    /// The memory before the latest write, where that went, and its length if that is a constant.
    pub fn latest_write(&self, memory: Term) -> Option<(Term, Pointer, Option<u64>)> {
        let node = self.node(memory);
        let [earlier, to, contents] = node.args;
        let length = match node.kind {
            Kind::Store => Some(u64::from(self.width(self.unpair(contents)[1]) / 8)),
            Kind::Copy { .. } | Kind::Fill => self.value(self.unpair(contents)[1]),
            _ => return None,
        };
        Some((earlier, self.pointer(to), length))
    }

    fn are_distinct_objects(&self, a: Term, b: Term) -> bool {
        a != b
            && [a, b]
                .iter()
                .all(|&tag| self.value(tag).is_some_and(|number| number != 0))
    }

    fn overlap(&self, read: Pointer, bytes: i64, write: Pointer, length: Option<u64>) -> Overlap {
        if self.are_distinct_objects(read.tag, write.tag) {
            return Overlap::None;
        }
        // Nothing this near can wrap round the address space.
        const NEAR: i64 = 1 << 48;
        let start = self
            .distance(write.address, read.address)
            .filter(|start| (-NEAR..NEAR).contains(start));
        match start.zip(
            length
                .filter(|&length| length < NEAR as u64)
                .map(|length| length as i64),
        ) {
            Some((start, length)) if start >= bytes || start + length <= 0 => Overlap::None,
            Some((start, length)) if read.tag == write.tag => Overlap::Known(start, length),
            _ => Overlap::Unknown,
        }
    }

    pub fn are_apart(
        &self,
        (a, length): (Pointer, u64),
        (b, other_length): (Pointer, u64),
    ) -> bool {
        i32::try_from(length).is_ok_and(|bytes| {
            matches!(
                self.overlap(a, bytes.into(), b, Some(other_length)),
                Overlap::None
            )
        })
    }

    pub fn is_part_of(
        &self,
        (part, length): (Pointer, u64),
        (whole, whole_length): (Pointer, u64),
    ) -> bool {
        let start = self
            .distance(part.address, whole.address)
            .and_then(|start| u64::try_from(start).ok());
        part.tag == whole.tag
            && start
                .and_then(|start| start.checked_add(length))
                .is_some_and(|end| end <= whole_length)
    }

    pub fn load(&mut self, memory: Term, from: Pointer, bytes: u32) -> Term {
        self.read(Kind::Load, memory, from, bytes.into(), DEEPEST_SEARCH)
    }

    /// `low | raised` as the extension of one load, if they are the extended loads of bytes that lie side by side. A word
    /// that is read in pieces is then the same term as one that is read whole.
    pub(super) fn joined_loads(&mut self, low: Term, raised: Term) -> Option<Term> {
        let width = self.width(low);
        let low = self.zero_extended(low)?;
        let [memory, from] = self.matches(low, Kind::Load)?;
        let (extended, factor) = self.split_factor(raised);
        let signed = self.matches(extended, Kind::Sext).map(|[high]| high);
        let high = signed.or(self.zero_extended(extended))?;
        let [high_memory, high_from] = self.matches(high, Kind::Load)?;
        let [start, next] = [from, high_from].map(|pair| self.pointer(pair));
        let split = self.width(low);
        let joined_width = split + self.width(high);
        let is_adjacent = high_memory == memory
            && next.tag == start.tag
            && self.distance(next.address, start.address) == Some((split / 8).into());
        (is_adjacent && factor == 1 << split && joined_width <= width).then(|| {
            let whole = self.verbatim(Kind::Load, joined_width, &[memory, from]);
            self.extend(whole, width, signed.is_some())
        })
    }

    pub fn load_tag(&mut self, memory: Term, from: Pointer) -> Term {
        if self.objects.stores_tags {
            self.read(Kind::LoadTag, memory, from, 1, DEEPEST_SEARCH)
        } else {
            self.any_object()
        }
    }

    fn read(
        &mut self,
        kind: Kind,
        mut memory: Term,
        from: Pointer,
        bytes: i64,
        depth: usize,
    ) -> Term {
        if let Some((value, tag)) = self.read_constant(from.tag, from.address, bytes as u64) {
            return if kind == Kind::Load { value } else { tag };
        }
        if self
            .object_of_tag(from.tag)
            .is_some_and(|object| self.objects.is_constant(object))
        {
            memory = self.unchanging;
        }
        for depth in (0..depth).rev() {
            if let Some([earlier, object, other]) = self.matches(memory, Kind::Replace) {
                memory = match from.tag {
                    tag if tag == object => other,
                    tag if self.are_distinct_objects(tag, object) => earlier,
                    _ => break,
                };
                continue;
            }
            let Some((earlier, to, length)) = self.latest_write(memory) else {
                break;
            };
            match self.overlap(from, bytes, to, length) {
                Overlap::None => memory = earlier,
                Overlap::Unknown => break,
                Overlap::Known(start, length) if start <= 0 && start + length >= bytes => {
                    return self.read_within_write(kind, memory, -start, bytes, depth);
                }
                Overlap::Known(start, length) => {
                    let split = if start > 0 { start } else { start + length };
                    let upper = self.advance(from, split);
                    let low = self.read(kind, memory, from, split, depth + 1);
                    let high = self.read(kind, memory, upper, bytes - split, depth + 1);
                    return self.concat(high, low);
                }
            }
        }
        let from = self.pointer_term(from);
        let width = if kind == Kind::Load {
            8 * bytes as u32
        } else {
            TAG_BITS
        };
        if self.kind(memory) == Kind::Zeros {
            self.zeros(width)
        } else {
            self.verbatim(kind, width, &[memory, from])
        }
    }

    fn read_within_write(
        &mut self,
        kind: Kind,
        write: Term,
        offset: i64,
        bytes: i64,
        depth: usize,
    ) -> Term {
        let node = self.node(write);
        let [first, second] = self.unpair(node.args[2]);
        match (node.kind, kind) {
            (Kind::Copy { keeps_tags: true }, _) | (Kind::Copy { .. }, Kind::Load) => {
                let (source, start) = self.copy_origin(first);
                let from = self.advance(start, offset);
                self.read(kind, source, from, bytes, depth)
            }
            (Kind::Store, Kind::Load) => self.extract(second, 8 * offset as u32, 8 * bytes as u32),
            (Kind::Store, _) => first,
            (_, Kind::Load) => (1..bytes).fold(first, |low, _| self.concat(first, low)),
            _ => self.any_object(),
        }
    }

    /// The condition that one range of bytes, a start and a length, is part of another.
    pub fn lies_within(
        &mut self,
        (start, length): (Term, Term),
        (outer_start, outer_length): (Term, Term),
    ) -> Term {
        let offset = self.sub(start, outer_start);
        let room = self.sub(outer_length, length);
        let fits = [(length, outer_length), (offset, room)]
            .map(|(a, b)| self.less_or_equal(Kind::Ult, a, b));
        self.all(&fits)
    }

    /// A memory that is the same outside the function's slots.
    pub fn without_slots(&mut self, memory: Term, done: &mut FxHashMap<Term, Term>) -> Term {
        let node = self.node(memory);
        let &[first, second, third] = node.args() else {
            return memory;
        };
        if let Some(&stripped) = done.get(&memory) {
            return stripped;
        }
        let stripped = if node.kind == Kind::Ite {
            let [then, otherwise] = [second, third].map(|arm| self.without_slots(arm, done));
            self.ite(first, then, otherwise)
        } else {
            let tag = if node.kind == Kind::Replace {
                second
            } else {
                self.pointer(second).tag
            };
            let earlier = self.without_slots(first, done);
            let is_to_slot = matches!(self.object_of_tag(tag), Some(Object::Slot(_)));
            if is_to_slot {
                earlier
            } else {
                self.verbatim(node.kind, MEMORY, &[earlier, second, third])
            }
        };
        done.insert(memory, stripped);
        stripped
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
