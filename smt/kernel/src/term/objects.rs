//! The objects that have names, their addresses and their tags, and what is known of them from the old module.

use super::{Kind, Term, Terms};
use vouch_ir::{Chunk, Data, Definition, EntityRef, Globals, Linkage, Slot, Symbol};

/// A tag says which object a pointer may access. Tag 0 allows any escaped object.
pub const TAG_BITS: u32 = 32;

/// An object that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// A function or a datum.
    Global(Symbol),
    /// A slot of the function's frame.
    Slot(Slot),
}

impl Object {
    pub(super) fn number(self) -> u64 {
        match self {
            Object::Global(symbol) => 2 * symbol.index() as u64 + 2,
            Object::Slot(slot) => 2 * slot.index() as u64 + 3,
        }
    }

    fn numbered(number: u64) -> Object {
        let index = number as usize / 2 - 1;
        if number.is_multiple_of(2) {
            Object::Global(Symbol::new(index))
        } else {
            Object::Slot(Slot::new(index))
        }
    }
}

/// What terms take for granted about the module and the function.
pub struct Objects<'a> {
    /// The module's symbols.
    pub globals: &'a Globals,
    /// By the slots' numbers.
    pub slots: Vec<SlotObject>,
    /// Whether memory remembers the objects of the pointers in it. Machine code's does not.
    pub stores_tags: bool,
    /// Whether a symbol may lie at address 0.
    pub null_is_valid: bool,
    /// Whether a float operation on constants has no value if it raises invalid, divide-by-zero or overflow. Then only
    /// running it again gives an equal term, so no folding can lose the flag.
    pub keeps_float_exceptions: bool,
}

/// A slot, as both versions have it.
#[derive(Clone, Copy)]
pub struct SlotObject {
    /// In bytes.
    pub size: u64,
    /// What its address is a multiple of.
    pub align: u8,
    /// Whether it has no lifetime markers that count.
    pub is_always_live: bool,
}

impl<'a> Objects<'a> {
    /// The globals alone, as machine code sees them.
    pub fn new(globals: &'a Globals) -> Objects<'a> {
        Objects {
            globals,
            slots: Vec::new(),
            stores_tags: false,
            null_is_valid: false,
            keeps_float_exceptions: false,
        }
    }

    /// What its address is a multiple of.
    pub fn align(&self, object: Object) -> u64 {
        match object {
            Object::Global(symbol) => self.globals.align(symbol).into(),
            Object::Slot(slot) => self.slots[slot.index()].align.into(),
        }
    }

    /// Follows an alias that the linker cannot change.
    pub(super) fn resolve(&self, object: Object) -> Object {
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
    pub fn is_distinct(&self, object: Object) -> bool {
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

    /// Whether it is live wherever the function runs.
    pub fn is_always_live(&self, object: Object) -> bool {
        match object {
            Object::Global(_) => true,
            Object::Slot(slot) => self.slots[slot.index()].is_always_live,
        }
    }

    /// Whether it is code.
    pub fn is_function(&self, object: Object) -> bool {
        matches!(object, Object::Global(symbol)
            if matches!(self.globals.symbols[symbol].definition, Definition::Function | Definition::ExternalFunction))
    }

    /// Whether it is data that nothing writes, and whose bytes the linker cannot replace.
    pub fn is_constant(&self, object: Object) -> bool {
        self.constant_data(object).is_some()
    }

    /// The chunk of a constant object that holds the byte at this offset, and the byte's offset in it. Other bytes are zero.
    pub fn constant_chunk(&self, object: Object, offset: u64) -> Option<(u64, &'a Chunk)> {
        let chunks = &self.constant_data(object)?.chunks;
        let (start, chunk) = chunks[..chunks.partition_point(|chunk| chunk.0 <= offset)].last()?;
        (offset - start < chunk.size()).then_some((offset - start, chunk))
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

impl Terms {
    /// The object whose address the term is.
    pub fn object_of_base(&self, term: Term) -> Option<Object> {
        (self.kind(term) == Kind::Base).then(|| Object::numbered(self.node(term).payload()))
    }

    /// The object that a constant tag names.
    pub fn object_of_tag(&self, tag: Term) -> Option<Object> {
        self.value(tag)
            .filter(|&number| number != 0)
            .map(Object::numbered)
    }

    /// The tag that allows any escaped object.
    pub fn any_object(&mut self) -> Term {
        self.constant(TAG_BITS, 0)
    }
}
