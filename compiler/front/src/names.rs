//! Interned spellings: identifiers, numbers and literals compare and hash as one small number.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// An interned spelling, which [`Names`] turns back into text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub(crate) u32);

impl Name {
    /// Names are numbered densely from zero, so a table by name can be a vector.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The spellings of one translation unit.
#[derive(Clone, Debug)]
pub struct Names {
    bytes: Vec<u8>,
    /// Name `n` is `bytes[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<Name>,
}

impl Default for Names {
    fn default() -> Names {
        Names {
            bytes: Vec::new(),
            bounds: vec![0],
            table: HashTable::with_capacity(4096),
        }
    }
}

fn spelling<'a>(bytes: &'a [u8], bounds: &[u32], name: Name) -> &'a [u8] {
    &bytes[bounds[name.index()] as usize..bounds[name.index() + 1] as usize]
}

impl Names {
    /// The name with this spelling, which is new if there was none.
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let hash = FxBuildHasher.hash_one(text);
        let Names {
            bytes,
            bounds,
            table,
        } = self;
        if let Some(&name) = table.find(hash, |&name| spelling(bytes, bounds, name) == text) {
            return name;
        }
        let name = Name(bounds.len() as u32 - 1);
        bytes.extend_from_slice(text);
        bounds.push(bytes.len() as u32);
        table.insert_unique(hash, name, |&name| {
            FxBuildHasher.hash_one(spelling(bytes, bounds, name))
        });
        name
    }

    /// The name with this spelling, if the program has one.
    pub fn find(&self, text: &str) -> Option<Name> {
        let text = text.as_bytes();
        self.table
            .find(FxBuildHasher.hash_one(text), |&name| {
                self.bytes(name) == text
            })
            .copied()
    }

    /// The name's exact spelling.
    pub fn bytes(&self, name: Name) -> &[u8] {
        spelling(&self.bytes, &self.bounds, name)
    }

    /// Identifiers and numbers are always UTF-8. Of a literal that is not, this is the part before
    /// the first bad byte.
    pub fn text(&self, name: Name) -> &str {
        let bytes = self.bytes(name);
        str::from_utf8(bytes)
            .unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
    }

    /// One more than the highest index.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}
