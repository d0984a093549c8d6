//! The hashes that tie a record to its code and data. None depends on how a file numbers its sections
//! and symbols, which `strip` and `objcopy` change.

use crate::functions::Function;
use object::elf::{SHF_ALLOC, SHF_EXECINSTR, STB_LOCAL, STT_NOTYPE};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use vouch_decode::elf::{Elf, Home, Relocation, Section, Symbol};

/// The first 64 bits of a SHA-256, in hexadecimal.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hash(String);

impl Hash {
    pub fn of(bytes: &[u8]) -> Hash {
        Hasher(Sha256::new_with_prefix(bytes)).finish()
    }
}

#[derive(Default)]
struct Hasher(Sha256);

impl Hasher {
    fn numbers<const N: usize>(&mut self, numbers: [u64; N]) {
        self.0.update(numbers.map(u64::to_le_bytes).as_flattened());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.numbers([bytes.len() as u64]);
        self.0.update(bytes);
    }

    fn relocation(&mut self, it: &Relocation, start: u64) {
        let kind = u64::from(it.kind.0) << 1 | u64::from(it.may_relax);
        self.numbers([it.offset - start, kind, it.addend as u64]);
    }

    fn finish(self) -> Hash {
        let digest = self.0.finalize();
        let first = digest.first_chunk().expect("a digest has 32 bytes");
        Hash(format!("{:016x}", u64::from_be_bytes(*first)))
    }
}

/// The section of a local symbol that only marks a place.
fn label_section(symbol: &Symbol) -> Option<usize> {
    match (symbol.home, symbol.binding, symbol.kind) {
        (Home::Section(index), STB_LOCAL, STT_NOTYPE) => Some(index),
        _ => None,
    }
}

/// Of a function in an object: its bytes, and its relocations with what they name. A partial link
/// keeps it.
pub fn of_code(elf: &Elf, function: &Function) -> Hash {
    let mut hasher = Hasher::default();
    let start = function.range.start;
    hasher.bytes(function.bytes(elf));
    for relocation in elf.sections[function.section].relocations_in(function.range.clone()) {
        hasher.relocation(relocation, start);
        let symbol = &elf.symbols[relocation.symbol];
        match label_section(symbol) {
            Some(index) if index == function.section => {
                hasher.numbers([symbol.value.wrapping_sub(start)])
            }
            // A literal, or a jump table.
            Some(index) => {
                let rest = elf.sections[index].bytes.get(symbol.value as usize..);
                hasher.bytes(rest.and_then(|it| it.get(..8)).unwrap_or_default());
            }
            None => hasher.bytes(symbol.name),
        }
    }
    hasher.finish()
}

/// Of all else in an object that bears on the program: its data, which of that the code names, and
/// its visible symbols.
pub fn of_data(elf: &Elf) -> Hash {
    let mut hasher = Hasher::default();
    let is_loaded = |it: &&Section| it.has(SHF_ALLOC) && it.size > 0 && it.name != b".eh_frame";
    let mut sections = Vec::from_iter(elf.sections.iter().filter(is_loaded));
    sections.sort_by_key(|section| section.name);
    let section_of = |symbol: &Symbol| match symbol.home {
        Home::Section(index) => Some(&elf.sections[index]),
        _ => None,
    };
    let place = |hasher: &mut Hasher, symbol: &Symbol| {
        hasher.bytes(section_of(symbol).map_or(b"", |section| section.name));
        hasher.numbers([symbol.value]);
    };
    for section in sections {
        let is_code = section.has(SHF_EXECINSTR);
        hasher.bytes(section.name);
        hasher.numbers([
            section.kind.0.into(),
            section.flags.0,
            section.align,
            section.size,
        ]);
        hasher.bytes(if is_code { &[] } else { section.bytes });
        for relocation in &section.relocations {
            let symbol = &elf.symbols[relocation.symbol];
            let is_local = symbol.binding == STB_LOCAL;
            let names_data = section_of(symbol).is_some_and(|it| !it.has(SHF_EXECINSTR));
            if is_code && !(is_local && names_data) {
                continue;
            }
            hasher.relocation(relocation, 0);
            hasher.bytes(if is_local { b"" } else { symbol.name });
            place(&mut hasher, symbol);
        }
    }
    let mut visible = Vec::from_iter(elf.symbols.iter().filter(|it| it.binding != STB_LOCAL));
    visible.sort_by_key(|symbol| symbol.name);
    for symbol in visible {
        hasher.bytes(symbol.name);
        hasher.numbers([symbol.binding.0.into(), symbol.other.0.into(), symbol.size]);
        place(&mut hasher, symbol);
    }
    hasher.finish()
}
