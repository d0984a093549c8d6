//! Loads: looking back through the writes that a load cannot see, to the one that it does.

use super::Builder;
use rustc_hash::FxHashMap;
use vouch_kernel::{Build, Kind, MEMORY, Node, Object, Pointer, TAG_BITS, Term};

/// How many writes a load looks past.
const DEEPEST_SEARCH: usize = 512;

enum Overlap {
    None,
    /// The write starts this many bytes after the read, and is this long.
    Known(i64, i64),
    Unknown,
}

impl Builder<'_> {
    /// The memory before the latest write, where that went, and its length if that is a constant.
    pub(crate) fn latest_write(&self, memory: Term) -> Option<(Term, Pointer, Option<u64>)> {
        let node = self.node(memory);
        let [earlier, to, contents] = node.padded_args();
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
        let Some(length) = length
            .filter(|&length| length < NEAR as u64)
            .map(|length| length as i64)
        else {
            return Overlap::Unknown;
        };
        let misses = |start: i64| start >= bytes || start + length <= 0;
        match self.distance(write.address, read.address) {
            Some(start) if !(-NEAR..NEAR).contains(&start) => Overlap::Unknown,
            Some(start) if misses(start) => Overlap::None,
            Some(start) if read.tag == write.tag => Overlap::Known(start, length),
            // Spans that are apart modulo 2³² are apart, however the indices wrap.
            None if read.tag == write.tag
                && bytes.max(length) < 1 << 30
                && self
                    .distance_in_low_half(write.address, read.address)
                    .is_some_and(|start| misses(start.into())) =>
            {
                Overlap::None
            }
            _ => Overlap::Unknown,
        }
    }

    pub(crate) fn are_apart(
        &self,
        (a, length): (Pointer, u64),
        (b, other_length): (Pointer, u64),
    ) -> bool {
        self.are_distinct_objects(a.tag, b.tag)
            || i32::try_from(length).is_ok_and(|bytes| {
                matches!(
                    self.overlap(a, bytes.into(), b, Some(other_length)),
                    Overlap::None
                )
            })
    }

    pub(crate) fn is_part_of(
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

    pub(crate) fn load(&mut self, memory: Term, from: Pointer, bytes: u32) -> Term {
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

    pub(crate) fn load_tag(&mut self, memory: Term, from: Pointer) -> Term {
        if self.objects.stores_tags {
            self.read(Kind::LoadTag, memory, from, 1, DEEPEST_SEARCH)
        } else {
            self.any_object()
        }
    }

    /// Whether the load is of a constant object.
    pub fn reads_constant(&self, load: Node) -> bool {
        self.is_constant_tag(self.pointer(load.args()[1]).tag)
    }

    fn is_constant_tag(&self, tag: Term) -> bool {
        self.object_of_tag(tag)
            .is_some_and(|object| self.objects.is_constant(object))
    }

    /// The memory before the latest write, if a load plainly does not see that write.
    pub fn memory_behind(&self, load: Node) -> Option<Term> {
        let [memory, from, _] = load.padded_args();
        let from = self.pointer(from);
        if let Some([earlier, object, _]) = self.matches(memory, Kind::Replace) {
            return self
                .are_distinct_objects(from.tag, object)
                .then_some(earlier);
        }
        let (earlier, to, length) = self.latest_write(memory)?;
        let bytes = if load.kind == Kind::Load {
            load.width() / 8
        } else {
            1
        };
        matches!(self.overlap(from, bytes.into(), to, length), Overlap::None).then_some(earlier)
    }

    /// A load or a load of a tag, which looks past at most `depth` writes.
    fn read(&mut self, kind: Kind, memory: Term, from: Pointer, bytes: i64, depth: usize) -> Term {
        let width = if kind == Kind::Load {
            8 * bytes as u32
        } else {
            TAG_BITS
        };
        let is_constant = self.is_constant_tag(from.tag);
        if !is_constant && !self.is_explaining() {
            return self.read_back(kind, memory, from, bytes, depth);
        }
        let args = [memory, self.pointer_term(from)];
        self.traced(kind, width, &args, |terms| {
            if !is_constant {
                return terms.read_back(kind, memory, from, bytes, depth);
            }
            let result = match terms.read_constant(from.tag, from.address, bytes as u64) {
                Some((value, _)) if kind == Kind::Load => value,
                Some((_, tag)) => tag,
                None => terms.verbatim(kind, width, &[Term::CONSTANTS, args[1]]),
            };
            terms.note_evaluation(Node::new(kind, width, &args), result)
        })
    }

    fn read_back(
        &mut self,
        kind: Kind,
        mut memory: Term,
        from: Pointer,
        bytes: i64,
        depth: usize,
    ) -> Term {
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
        let [first, second] = self.unpair(node.args()[2]);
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

    /// A memory that is the same outside the function's slots.
    pub(crate) fn without_slots(&mut self, memory: Term, done: &mut FxHashMap<Term, Term>) -> Term {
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
}
