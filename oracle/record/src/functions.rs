//! Finds all the code in a file, whether or not a symbol describes it.

use object::elf::{ET_REL, SHF_EXECINSTR, STT_FILE, STT_OBJECT, STT_SECTION};
use std::collections::BTreeMap;
use std::ops::Range;
use vouch_decode::elf::{Elf, Home, Section, Symbol};

/// A function, or some other stretch of code.
pub struct Function<'a> {
    pub section: usize,
    /// In that section, and within its bytes.
    pub range: Range<u64>,
    /// Those that stand for it. It may have none.
    pub symbols: Vec<Symbol<'a>>,
}

impl<'a> Function<'a> {
    pub fn bytes(&self, elf: &Elf<'a>) -> &'a [u8] {
        &elf.sections[self.section].bytes[self.range.start as usize..self.range.end as usize]
    }
}

/// The linker's own stubs are no part of the program's code.
fn is_code(elf: &Elf, section: &Section) -> bool {
    let has_stubs = elf.kind != ET_REL && matches!(section.name, b".plt" | b".iplt");
    section.has(SHF_EXECINSTR) && !has_stubs
}

/// Whether it names code or data. The assembler's own labels and marks do not.
pub fn is_named(symbol: &Symbol) -> bool {
    !matches!(symbol.kind, STT_FILE | STT_SECTION)
        && (symbol.size > 0 || !matches!(symbol.name, [] | [b'.', b'L', ..] | [b'$', ..]))
}

pub fn code_bytes(elf: &Elf) -> u64 {
    let code = elf.sections.iter().filter(|it| is_code(elf, it));
    code.map(|it| it.bytes.len() as u64).sum()
}

/// In the order of their places.
pub fn find<'a>(elf: &Elf<'a>) -> Vec<Function<'a>> {
    // By section, offset and size.
    let mut places = BTreeMap::<_, Vec<Symbol>>::new();
    for symbol in &elf.symbols {
        if let Home::Section(index) = symbol.home
            && is_named(symbol)
            && let Some(offset) = symbol.value.checked_sub(elf.sections[index].address)
        {
            let key = (index, offset, std::cmp::Reverse(symbol.size));
            places.entry(key).or_default().push(*symbol);
        }
    }
    let mut places = places.into_iter().peekable();
    let mut functions = Vec::new();
    for (index, section) in elf.sections.iter().enumerate() {
        let length = section.bytes.len() as u64;
        let mut found = Vec::new();
        // What lies between the symbols that have a size, with the one that it starts at.
        let mut gap = (0, Vec::new());
        let add_gap = |found: &mut Vec<_>, (start, symbols), end: u64| {
            if start < end && !is_padding(&section.bytes[start as usize..end as usize]) {
                found.push((start..end, symbols));
            }
        };
        while let Some(((_, start, size), symbols)) = places.next_if(|it| it.0.0 == index) {
            let end = start.saturating_add(size.0).min(length);
            if !is_code(elf, section) || start >= length || (size.0 == 0 && start < gap.0) {
                continue;
            }
            let covered = gap.0.max(end);
            add_gap(&mut found, gap, start);
            if size.0 == 0 {
                gap = (start, symbols);
                continue;
            }
            gap = (covered, Vec::new());
            if symbols.iter().any(|it| it.kind != STT_OBJECT) {
                found.push((start..end, symbols));
            }
        }
        if is_code(elf, section) {
            add_gap(&mut found, gap, length);
        }
        functions.extend(found.into_iter().map(|(range, symbols)| Function {
            section: index,
            range,
            symbols,
        }));
    }
    functions
}

/// Zeros, and `nop` in either size.
fn is_padding(bytes: &[u8]) -> bool {
    let mut rest = bytes;
    while let [0x13, 0, 0, 0, after @ ..] | [0x01, 0, after @ ..] | [0, after @ ..] = rest {
        rest = after;
    }
    rest.is_empty()
}
