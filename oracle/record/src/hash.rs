//! The hashes that tie a record to its code and data. None depends on how a file numbers its sections
//! and symbols, which `strip` and `objcopy` change.

use crate::functions::Function;
use object::elf::{SHF_ALLOC, STB_LOCAL, STT_NOTYPE};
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

/// Of all else in an object that bears on the program: its data, even among the code; where the local
/// symbols lie that the code names; and its visible symbols.
pub fn of_data(elf: &Elf, functions: &[Function]) -> Hash {
    let mut hasher = Hasher::default();
    hasher.numbers([elf.flags.0.into()]);
    let matters = |&(_, it): &(usize, &Section)| {
        let is_loaded = it.has(SHF_ALLOC) && it.size > 0 && it.name != b".eh_frame";
        is_loaded || it.name == b".note.GNU-stack"
    };
    let mut sections = Vec::from_iter(elf.sections.iter().enumerate().filter(matters));
    sections.sort_by_key(|(_, section)| section.name);
    let place = |hasher: &mut Hasher, symbol: &Symbol| {
        hasher.bytes(match symbol.home {
            Home::Section(index) => elf.sections[index].name,
            _ => b"",
        });
        hasher.numbers([symbol.value, symbol.kind.0.into()]);
    };
    let relocation = |hasher: &mut Hasher, relocation: &Relocation| {
        let symbol = &elf.symbols[relocation.symbol];
        let is_local = symbol.binding == STB_LOCAL;
        hasher.relocation(relocation, 0);
        hasher.bytes(if is_local { b"" } else { symbol.name });
        place(hasher, symbol);
    };
    for (index, section) in sections {
        hasher.bytes(section.name);
        hasher.numbers([
            section.kind.0.into(),
            section.flags.0,
            section.align,
            section.size,
        ]);
        let own = &functions[functions.partition_point(|it| it.section < index)..];
        let own = own.iter().take_while(|it| it.section == index);
        let length = section.bytes.len() as u64;
        let mut covered = 0;
        for code in own
            .map(|it| it.range.clone())
            .chain(std::iter::once(length..length))
        {
            let data = covered.min(code.start)..code.start;
            hasher.bytes(&section.bytes[data.start as usize..data.end as usize]);
            for it in section.relocations_in(data) {
                relocation(&mut hasher, it);
            }
            covered = covered.max(code.end);
            for it in section.relocations_in(code) {
                let symbol = &elf.symbols[it.symbol];
                if symbol.binding == STB_LOCAL && label_section(symbol) != Some(index) {
                    relocation(&mut hasher, it);
                }
            }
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
