//! Data, and the lists of constructors and destructors.

use crate::claims::Claim;
use crate::elf::{Home, Section};
use crate::sections::Use;
use crate::{Check, Checker, Problem, require};
use object::elf::{self, R_RISCV_64};
use std::collections::BTreeMap;
use vouch_ir::{Chunk, Data, Global, Linkage, Symbol};

fn addresses(data: &Data) -> impl Iterator<Item = (u64, Symbol, i64)> + Clone {
    data.chunks
        .iter()
        .filter_map(|(offset, chunk)| match *chunk {
            Chunk::Address(symbol, addend) => Some((*offset, symbol, addend)),
            Chunk::Bytes(_) => None,
        })
}

fn use_of(global: &Global, data: &Data) -> Use {
    match data.constant {
        _ if global.thread_local => Use::ThreadLocal,
        true if addresses(data).next().is_some() => Use::Relocated,
        true => Use::Constant,
        false => Use::Variable,
    }
}

impl Checker<'_> {
    pub(crate) fn check_data(&mut self, symbol: Symbol, data: &Data) -> Result<(), Problem> {
        let global = &self.module.globals.symbols[symbol];
        let entry = self.definition(symbol)?;
        let align = u64::from(data.align);
        // Distinct objects have distinct addresses, but for the markers in a named section.
        let size = data.size.max(global.section.is_none().into());
        if global.linkage == Linkage::Common && !global.thread_local && global.section.is_none() {
            let is_common = (entry.home, entry.value, entry.size) == (Home::Common, align, size);
            return Ok(require(
                is_common,
                "it is not common, with its size and alignment",
            )?);
        }
        let Home::Section(index) = entry.home else {
            return Err("it lies in no section".into());
        };
        require(entry.size == data.size, "its symbol has the wrong size")?;
        let section = &self.elf.sections[index];
        let start = entry.value;
        let end = start.checked_add(size).filter(|&end| end <= section.size);
        let end = end.ok_or("it runs past the end of its section")?;
        self.check_section(
            section,
            use_of(global, data),
            global,
            global.section.as_deref(),
        )?;
        let padding = self.check_alignment(section, start, align)?;
        check_bytes(section, start, data)?;
        let expected =
            addresses(data).map(|(offset, symbol, addend)| (start + offset, symbol, addend));
        let has_addresses = self.has_addresses(section, start..end, expected);
        require(
            has_addresses,
            "its relocations are not those of the addresses in it",
        )?;
        let order = global.section.as_ref().map(|_| symbol);
        self.claims.push(Claim {
            section: index,
            range: padding..end,
            start,
            align,
            order,
        });
        Ok(())
    }

    /// Whether the range has a relocation for each of these addresses at its offset, and no other.
    fn has_addresses(
        &self,
        section: &Section,
        range: std::ops::Range<u64>,
        expected: impl Iterator<Item = (u64, Symbol, i64)> + Clone,
    ) -> bool {
        let found = section.relocations_in(range);
        found.len() == expected.clone().count()
            && found
                .iter()
                .zip(expected)
                .all(|(it, (offset, symbol, addend))| {
                    (it.offset, it.kind, it.addend) == (offset, R_RISCV_64, addend)
                        && self.names(it, symbol)
                })
    }

    /// The linker sorts these sections by the priorities in their names, and keeps the order in each.
    pub(crate) fn check_hooks(&mut self) -> Check {
        let module = self.module;
        let mut lists = BTreeMap::<_, Vec<Symbol>>::new();
        for (array, kind, hooks) in [
            (".init_array", elf::SHT_INIT_ARRAY, &module.constructors),
            (".fini_array", elf::SHT_FINI_ARRAY, &module.destructors),
        ] {
            for hook in hooks {
                let suffix = hook.priority.map(|priority| format!(".{priority:05}"));
                let name = format!("{array}{}", suffix.unwrap_or_default());
                lists.entry((name, kind)).or_default().push(hook.function);
            }
        }
        for ((name, kind), functions) in lists {
            let mut sections = self.elf.sections.iter().enumerate();
            let claim = sections.find_map(|(index, section)| {
                let flags = elf::SHF_ALLOC | elf::SHF_WRITE;
                let is_the_one = section.name == name.as_bytes()
                    && (section.kind, section.flags) == (kind, flags)
                    && section.align >= 8;
                is_the_one.then(|| self.find_list(index, &functions))?
            });
            let missing = || format!("its section {name} does not list the right functions");
            self.claims.push(claim.ok_or_else(missing)?);
        }
        Ok(())
    }

    /// The source may have put other addresses in the section before these, and assembly text after.
    fn find_list(&self, index: usize, functions: &[Symbol]) -> Option<Claim> {
        let section = &self.elf.sections[index];
        let size = 8 * functions.len() as u64;
        let starts = (0..=section.size.checked_sub(size)? / 8)
            .rev()
            .map(|word| 8 * word);
        let range = starts.map(|start| start..start + size).find(|range| {
            let offsets = range.clone().step_by(8);
            let expected = offsets
                .zip(functions)
                .map(|(offset, &function)| (offset, function, 0));
            self.has_addresses(section, range.clone(), expected)
        })?;
        Some(Claim {
            section: index,
            start: range.start,
            range,
            align: 8,
            order: None,
        })
    }
}

/// Under a relocation the bytes are zero too, though the linker ignores them.
fn check_bytes(section: &Section, start: u64, data: &Data) -> Result<(), Problem> {
    let stored = section.bytes.get(start as usize..).unwrap_or_default();
    let stored_in = |from: u64, to: u64| stored.get(from as usize..to as usize).unwrap_or_default();
    let wrong = |offset: u64, expected, found| {
        Err(Problem::Byte {
            offset,
            expected,
            found,
        })
    };
    let check_zeros = |from: u64, to: u64| {
        let mut found = stored_in(from, to).iter().zip(from..);
        found
            .find(|it| *it.0 != 0)
            .map_or(Ok(()), |(&found, offset)| wrong(offset, 0, found))
    };
    let mut checked = 0;
    for (offset, chunk) in &data.chunks {
        let Chunk::Bytes(bytes) = chunk else {
            continue;
        };
        check_zeros(checked, *offset)?;
        checked = offset + chunk.size();
        let found = stored_in(*offset, checked);
        if found != bytes {
            // A section with no contents has only zeros.
            let found = found.iter().chain(std::iter::repeat(&0));
            let mut pairs = bytes.iter().zip(found).zip(*offset..);
            if let Some(((&expected, &found), offset)) = pairs.find(|((a, b), _)| a != b) {
                return wrong(offset, expected, found);
            }
        }
    }
    check_zeros(checked, data.size)
}
