//! The objects that have names, their addresses and their tags, and what is known of them from the old module.

use super::{Kind, Term, Terms};
use vouch_ir::{Chunk, Data, Definition, EntityRef, Globals, Linkage, Slot, Symbol};

/// A tag says which object a pointer may access. Tag 0 allows any escaped object.
pub const TAG_BITS: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Global(Symbol),
    Slot(Slot),
}

impl Object {
    fn number(self) -> u64 {
        match self {
            Object::Global(symbol) => 2 * symbol.index() as u64 + 2,
            Object::Slot(slot) => 2 * slot.index() as u64 + 3,
        }
    }

    pub(super) fn numbered(number: u64) -> Object {
        let index = number as usize / 2 - 1;
        if number.is_multiple_of(2) {
            Object::Global(Symbol::new(index))
        } else {
            Object::Slot(Slot::new(index))
        }
    }
}

pub struct Objects<'a> {
    pub globals: &'a Globals,
    pub slots: Vec<SlotObject>,
    /// Whether memory remembers the objects of the pointers in it. Machine code's does not.
    pub stores_tags: bool,
    /// Whether a symbol may lie at address 0.
    pub null_is_valid: bool,
}

#[derive(Clone, Copy)]
pub struct SlotObject {
    pub size: u64,
    pub align: u8,
    pub is_always_live: bool,
}

impl<'a> Objects<'a> {
    pub fn new(globals: &'a Globals) -> Objects<'a> {
        Objects {
            globals,
            slots: Vec::new(),
            stores_tags: false,
            null_is_valid: false,
        }
    }

    /// What its address is a multiple of.
    fn align(&self, object: Object) -> u64 {
        match object {
            Object::Global(symbol) => self.globals.align(symbol).into(),
            Object::Slot(slot) => self.slots[slot.index()].align.into(),
        }
    }

    /// Follows an alias that the linker cannot change.
    fn resolve(&self, object: Object) -> Object {
        match object {
            Object::Global(symbol) => match self.globals.symbols[symbol].definition {
                Definition::Alias(target)
                    if self.globals.is_final(symbol) && self.globals.is_final(target) =>
                {
                    Object::Global(target)
                }
                _ => object,
            },
            Object::Slot(_) => object,
        }
    }

    /// Whether the object exists, and is no other named object.
    fn is_distinct(&self, object: Object) -> bool {
        let Object::Global(symbol) = object else {
            return true;
        };
        let global = &self.globals.symbols[symbol];
        global.linkage != Linkage::Weak && !matches!(global.definition, Definition::Alias(_))
    }

    /// How many bytes of data the object surely has.
    pub fn size(&self, object: Object) -> u64 {
        match object {
            _ if !self.is_distinct(object) => 0,
            Object::Slot(slot) => self.slots[slot.index()].size,
            Object::Global(symbol) => match &self.globals.symbols[symbol].definition {
                Definition::Data(data) => data.size,
                Definition::ExternalData { size, .. } => *size,
                _ => 0,
            },
        }
    }

    pub fn is_always_live(&self, object: Object) -> bool {
        match object {
            Object::Global(_) => true,
            Object::Slot(slot) => self.slots[slot.index()].is_always_live,
        }
    }

    fn is_function(&self, object: Object) -> bool {
        matches!(object, Object::Global(symbol)
            if matches!(self.globals.symbols[symbol].definition, Definition::Function | Definition::ExternalFunction))
    }

    pub fn is_constant(&self, object: Object) -> bool {
        self.constant_data(object).is_some()
    }

    fn constant_data(&self, object: Object) -> Option<&'a Data> {
        let Object::Global(symbol) = object else {
            return None;
        };
        match &self.globals.symbols[symbol].definition {
            Definition::Data(data) if data.constant && self.globals.is_final(symbol) => Some(data),
            _ => None,
        }
    }
}

impl Terms<'_> {
    pub fn base(&mut self, object: Object) -> Term {
        self.leaf(Kind::Base, 64, self.objects.resolve(object).number())
    }

    pub fn object_of_base(&self, term: Term) -> Option<Object> {
        (self.kind(term) == Kind::Base).then(|| Object::numbered(self.node(term).payload()))
    }

    pub fn object_of_tag(&self, tag: Term) -> Option<Object> {
        self.value(tag)
            .filter(|&number| number != 0)
            .map(Object::numbered)
    }

    pub fn tag(&mut self, object: Object) -> Term {
        let object = self.objects.resolve(object);
        self.constant(
            TAG_BITS,
            if self.objects.is_distinct(object) {
                object.number()
            } else {
                0
            },
        )
    }

    pub fn any_object(&mut self) -> Term {
        self.constant(TAG_BITS, 0)
    }

    /// The object that holds all `length` bytes at the address, and the offset in it, if that is plain to see.
    pub fn containing_object(&self, address: Term, length: u64) -> Option<(Object, u64)> {
        let (base, offset) = self.split_offset(address);
        let object = self.object_of_base(base?)?;
        (offset.checked_add(length)? <= self.objects.size(object)).then_some((object, offset))
    }

    /// For each slot, that the address just past it is greater than its own.
    pub fn no_slot_wraps(&mut self) -> Vec<Term> {
        let slots = (0..self.objects.slots.len()).map(|index| Object::Slot(Slot::new(index)));
        let does_not_wrap = |slot: Object| {
            let base = self.base(slot);
            let highest = self.constant(64, u64::MAX - self.objects.size(slot));
            self.less_or_equal(Kind::Ult, base, highest)
        };
        slots.map(does_not_wrap).collect()
    }

    /// That the address is a multiple of `2^power`. What plainly is such a multiple is left out of the sum, so that the
    /// members and elements of one object all give the same term.
    pub fn aligned(&mut self, address: Term, power: u8) -> Term {
        let low_bits = (1 << power) - 1;
        let mut sum = self.linear(&[(address, 1)]);
        sum.constant &= low_bits;
        sum.parts.retain(|(part, scale)| {
            let declared = self
                .object_of_base(*part)
                .map_or(0, |object| self.objects.align(object).trailing_zeros());
            *scale &= low_bits;
            scale.trailing_zeros() + self.trailing_zeros(*part).max(declared) < power.into()
        });
        if sum.parts.is_empty() {
            return self.truth(sum.constant == 0);
        }
        let residue = self.build_sum(64, &sum);
        self.verbatim(Kind::Aligned(power), 1, &[residue])
    }

    /// The condition on bits that the term stands for, if [`Terms::aligned`] made it.
    pub fn as_alignment(&mut self, term: Term) -> Option<Term> {
        let node = self.node(term);
        let Kind::Aligned(power) = node.kind else {
            return None;
        };
        let low = self.truncate(node.args[0], power.into());
        let zero = self.constant(power.into(), 0);
        Some(self.eq(low, zero))
    }

    /// Null, and addresses strictly inside different objects, all differ. But two slots may be given one place, unless
    /// they are live together, which a term cannot know.
    pub(super) fn are_distinct_addresses(&self, a: Term, b: Term) -> bool {
        let owner = |address: Term| {
            let function = self
                .object_of_base(address)
                .filter(|&object| self.objects.is_function(object));
            let function = function.filter(|&object| self.objects.is_distinct(object));
            function.or(self.containing_object(address, 1).map(|(object, _)| object))
        };
        let is_null = |address: Term| self.value(address) == Some(0);
        let is_not_null = |address: Term| {
            self.containing_object(address, 0)
                .is_some_and(|(object, _)| {
                    self.objects.is_distinct(object)
                        && (matches!(object, Object::Slot(_)) || !self.objects.null_is_valid)
                })
        };
        if self.width(a) != 64 {
            return false;
        }
        match (owner(a), owner(b)) {
            (Some(first @ Object::Slot(_)), Some(second @ Object::Slot(_))) => {
                first != second
                    && (self.objects.is_always_live(first) || self.objects.is_always_live(second))
            }
            (Some(first), Some(second)) => first != second,
            _ => is_null(a) && is_not_null(b) || is_null(b) && is_not_null(a),
        }
    }

    /// The value and the first tag of `length` bytes of a constant object.
    pub(super) fn read_constant(
        &mut self,
        tag: Term,
        address: Term,
        length: u64,
    ) -> Option<(Term, Term)> {
        let (object, start) = self.containing_object(address, length)?;
        let data = self
            .objects
            .constant_data(object)
            .filter(|_| tag == self.tag(object))?;
        let mut result: Option<(Term, Term)> = None;
        for offset in start..start + length {
            let (byte, tag) = self.constant_byte(data, offset);
            result = Some(result.map_or((byte, tag), |(low, first_tag)| {
                (self.concat(byte, low), first_tag)
            }));
        }
        // Whole addresses are read as such, since slices of a sum do not always join up again.
        match data
            .chunks
            .binary_search_by_key(&start, |chunk| chunk.0)
            .map(|at| &data.chunks[at].1)
        {
            Ok(&Chunk::Address(symbol, addend)) if length == 8 => {
                Some(self.address_chunk(symbol, addend))
            }
            _ => result,
        }
    }

    fn address_chunk(&mut self, symbol: Symbol, addend: i64) -> (Term, Term) {
        let base = self.base(Object::Global(symbol));
        (self.offset(base, addend), self.tag(Object::Global(symbol)))
    }

    fn constant_byte(&mut self, data: &Data, offset: u64) -> (Term, Term) {
        let before = data.chunks[..data.chunks.partition_point(|chunk| chunk.0 <= offset)].last();
        match before.filter(|(start, chunk)| offset - start < chunk.size()) {
            Some((start, Chunk::Bytes(bytes))) => (
                self.constant(8, bytes[(offset - start) as usize].into()),
                self.any_object(),
            ),
            Some(&(start, Chunk::Address(symbol, addend))) => {
                let (address, tag) = self.address_chunk(symbol, addend);
                (self.extract(address, 8 * (offset - start) as u32, 8), tag)
            }
            None => (self.constant(8, 0), self.any_object()),
        }
    }
}
