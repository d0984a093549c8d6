//! Accounts for everything that is loaded, once each definition has claimed its own bytes.

use crate::elf::{Home, Section};
use crate::sections::is_within;
use crate::{Check, Checker, require};
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR};
use rustc_hash::FxHashSet;
use std::ops::Range;
use vouch_ir::Symbol;

const UNCLAIMED: &str = "there is something that the module lacks";

/// The bytes of one definition, with every relocation that starts among them.
#[derive(Clone, PartialEq, Eq)]
pub struct Claim {
    pub section: usize,
    pub range: Range<u64>,
    /// Where the definition starts, after any padding that the linker adjusts.
    pub start: u64,
    /// Less than this much padding may lie before them.
    pub align: u64,
    /// For data in a section that the source names, which a program may walk through: its symbol.
    /// Those keep their order.
    pub order: Option<Symbol>,
}

/// How much of what is loaded the claims must account for.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// A function that differs from its IR has claimed its code, but not its literals and tables.
    AllButConstants,
    /// Assembly text may add anything, and a datum that has failed its check has claimed nothing.
    Partial,
}

impl Checker<'_> {
    pub(crate) fn check_claims(&mut self, extent: Extent) -> Check {
        let mut claims = std::mem::take(&mut self.claims);
        claims.sort_by_key(|it| (it.section, it.range.start, it.range.end, it.order));
        let is_closed = extent != Extent::Partial;
        let mut ordered = FxHashSet::default();
        let mut rest = &claims[..];
        for (index, section) in self.elf.sections.iter().enumerate() {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|it| it.section == index));
            let checked =
                if own.iter().any(|it| it.order.is_some()) && !ordered.insert(section.name) {
                    Err("there is only a part of the data that belongs there".into())
                } else if !section.has(SHF_ALLOC) {
                    require(!is_closed || is_only_for_tools(section), UNCLAIMED)
                } else if own.is_empty() && section.name == b".eh_frame" && is_closed {
                    self.check_unwind_table(section, &claims)
                } else {
                    let is_open = extent == Extent::AllButConstants && is_for_constants(section);
                    check_section(section, own, is_closed && !is_open)
                };
            let checked = checked.and_then(|()| check_relocations(section));
            checked.map_err(|what| format!("in its section {}, {what}", section.title()))?;
            let is_group = section.kind == elf::SHT_GROUP;
            require(
                !is_group || self.has_assembly_text,
                "it has a group of sections",
            )?;
        }
        if is_closed {
            self.check_no_other_symbols()?;
        }
        Ok(())
    }

    /// What it says is not checked. It must only name places in code, and let the program link: a linker
    /// refuses entries that overlap, so each must start with a function and end with it.
    fn check_unwind_table(&self, section: &Section, claims: &[Claim]) -> Check {
        let is_plain = section.kind == elf::SHT_PROGBITS && section.flags == SHF_ALLOC;
        require(is_plain, "there is more than an unwind table")?;
        // A partial link would fill the gap with zeros, which end a table.
        let is_whole = section.size.is_multiple_of(section.align);
        require(is_whole, "the size is no multiple of the alignment")?;
        let mut function = None;
        let mut starts = FxHashSet::default();
        for relocation in &section.relocations {
            let (index, offset) = self.label(relocation)?;
            if relocation.kind == elf::R_RISCV_32_PCREL {
                let after =
                    claims.partition_point(|it| (it.section, it.range.start) <= (index, offset));
                function = claims[..after].last().filter(|it| it.start == offset);
                require(starts.insert((index, offset)), "a function has two entries")?;
            }
            let is_within =
                |it: &Claim| it.section == index && (it.start..=it.range.end).contains(&offset);
            require(
                function.is_some_and(is_within),
                "an entry is not that of one function",
            )?;
        }
        Ok(())
    }

    /// Even an undefined symbol that nothing uses would draw a member out of an archive.
    fn check_no_other_symbols(&self) -> Check {
        let mut is_used = vec![false; self.elf.symbols.len()];
        let loaded = self.elf.sections.iter().filter(|it| it.has(SHF_ALLOC));
        for relocation in loaded.flat_map(|section| &section.relocations) {
            is_used[relocation.symbol] = true;
        }
        for (index, entry) in self.elf.symbols.iter().enumerate().skip(1) {
            let is_expected = match entry.home {
                Home::Undefined => is_used[index],
                _ => entry.binding == elf::STB_LOCAL || self.symbols.owner(index).is_some(),
            };
            if !is_expected {
                let name = String::from_utf8_lossy(entry.name);
                return Err(format!("it has a symbol {name} that the module lacks"));
            }
        }
        Ok(())
    }
}

/// A linker goes by a section's name, and may load one that does not ask to be.
fn is_only_for_tools(section: &Section) -> bool {
    match section.kind {
        elf::SHT_NULL => true,
        elf::SHT_SYMTAB => section.name == b".symtab",
        elf::SHT_SYMTAB_SHNDX => section.name == b".symtab_shndx",
        elf::SHT_STRTAB => matches!(section.name, b".strtab" | b".shstrtab"),
        elf::SHT_RELA => section.name.starts_with(b".rela"),
        elf::SHT_RISCV_ATTRIBUTES => section.name == b".riscv.attributes",
        elf::SHT_PROGBITS => {
            let is_debug =
                section.name.starts_with(b".debug_") || section.name.starts_with(b".zdebug_");
            is_debug || matches!(section.name, b".comment" | b".note.GNU-stack")
        }
        _ => false,
    }
}

/// Even a relocation that is not read must have no effect on another's bytes.
fn check_relocations(section: &Section) -> Check {
    let is_compressed = section.has(elf::SHF_COMPRESSED) || section.name.starts_with(b".zdebug_");
    for relocation in &section.relocations {
        // lld gives such a mark to the relocation before it, however far back that is.
        let is_lone_mark = relocation.kind == elf::R_RISCV_RELAX;
        require(!is_lone_mark, "a mark for relaxation follows no relocation")?;
        let is_inside = is_compressed || relocation.end() <= section.size;
        require(is_inside, "a relocation reaches past the end")?;
    }
    Ok(())
}

fn is_for_constants(section: &Section) -> bool {
    let bases = [".rodata", ".srodata", ".data.rel.ro"];
    bases.iter().any(|base| is_within(section.name, base))
        && section.kind == elf::SHT_PROGBITS
        && section.flags.0 & !elf::SHF_WRITE.0 == SHF_ALLOC.0
}

/// `claims` are in order. If the section `is_closed`, it may hold nothing else but padding.
fn check_section(section: &Section, claims: &[Claim], is_closed: bool) -> Check {
    let order = claims.iter().filter_map(|it| it.order);
    require(order.is_sorted(), "the data is out of order")?;
    if claims.is_empty() && is_closed {
        // Even an empty section gives its flags to the part of the program that it joins.
        let flags = match section.name {
            b".text" => SHF_ALLOC | SHF_EXECINSTR,
            b".data" | b".bss" => SHF_ALLOC | elf::SHF_WRITE,
            _ => return Err(UNCLAIMED.into()),
        };
        let is_plain = matches!(section.kind, elf::SHT_PROGBITS | elf::SHT_NOBITS);
        require(
            is_plain && section.flags == flags,
            "the flags are not the usual ones",
        )?;
    }
    let mut end = 0;
    for claim in claims {
        let start = claim.range.start;
        require(start >= end, "two definitions overlap")?;
        let strays = section.relocations_in(end..start);
        let stay_out = strays.iter().all(|it| it.end() <= start);
        require(stay_out, "a relocation reaches into a definition")?;
        // A function that differs from its IR may be waived, and its relocations have not been read.
        let own = section.relocations_in(claim.range.clone());
        let stay_in = own.iter().all(|it| it.end() <= claim.range.end);
        require(stay_in, "a relocation reaches out of a definition")?;
        require(
            !is_closed || (strays.is_empty() && start - end < claim.align),
            UNCLAIMED,
        )?;
        let padding = section
            .bytes
            .get(end as usize..start as usize)
            .unwrap_or_default();
        let is_blank = section.has(SHF_EXECINSTR) || padding.iter().all(|&byte| byte == 0);
        require(!is_closed || is_blank, UNCLAIMED)?;
        end = claim.range.end;
    }
    // More alignment would leave a gap after another file's part of the same section.
    let needed = claims.iter().map(|it| it.align).max();
    require(
        !is_closed || section.align <= needed.unwrap_or(4),
        "the alignment is more than is needed",
    )?;
    // The assembler pads code to its section's alignment.
    let most_padding = if section.has(SHF_EXECINSTR) && end > 0 {
        section.align - 1
    } else {
        0
    };
    let is_beyond = section
        .relocations
        .last()
        .is_some_and(|it| it.offset >= end);
    require(
        !is_closed || (section.size - end <= most_padding && !is_beyond),
        UNCLAIMED,
    )
}
