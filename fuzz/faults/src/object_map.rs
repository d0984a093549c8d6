//! Where an object file keeps what bears on the program, so that it can be edited in place.

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, Rela64, SectionHeader64, Sym64};
use object::pod::{Pod, from_bytes_mut};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use std::ops::Range;

/// Offsets in the file. The unwind table is left out, and all that is not loaded.
#[derive(Default)]
pub struct ObjectMap {
    /// The bytes of each function.
    pub functions: Vec<Range<usize>>,
    /// Those of each section of data.
    pub data: Vec<Range<usize>>,
    /// Those of each datum that the file holds.
    pub objects: Vec<Range<usize>>,
    /// Of each [`Rela64`].
    pub relocations: Vec<usize>,
    /// Of each [`Sym64`].
    pub symbols: Vec<usize>,
    /// Of each [`SectionHeader64`].
    pub sections: Vec<usize>,
}

impl ObjectMap {
    /// The object must be one that has been made here, and not yet damaged in its tables.
    pub fn of(object: &[u8]) -> ObjectMap {
        ObjectMap::read(object).expect("the object is well formed")
    }

    fn read(object: &[u8]) -> object::Result<ObjectMap> {
        let header = FileHeader64::<Le>::parse(object)?;
        let table = header.sections(Le, object)?;
        let counts = |section: &SectionHeader64<Le>| {
            section.sh_flags(Le).0 & elf::SHF_ALLOC.0 != 0
                && table
                    .section_name(Le, section)
                    .is_ok_and(|name| name != b".eh_frame")
        };
        let range = |section: &SectionHeader64<Le>| {
            let (start, size) = section.file_range(Le).unwrap_or_default();
            start as usize..(start + size) as usize
        };
        let mut map = ObjectMap::default();
        for (index, section) in table.enumerate() {
            if counts(section) {
                let first = header.e_shoff(Le) as usize;
                map.sections
                    .push(first + index.0 * size_of::<SectionHeader64<Le>>());
                let is_data = section.sh_flags(Le).0 & elf::SHF_EXECINSTR.0 == 0;
                map.data
                    .extend(Some(range(section)).filter(|it| is_data && !it.is_empty()));
            } else if section.sh_type(Le) == elf::SHT_SYMTAB {
                map.symbols
                    .extend(range(section).step_by(size_of::<Sym64<Le>>()).skip(1));
            } else if section.sh_type(Le) == elf::SHT_RELA
                && counts(table.section(section.info_link(Le))?)
            {
                map.relocations
                    .extend(range(section).step_by(size_of::<Rela64<Le>>()));
            }
        }
        let symbols = table.symbols(Le, object, elf::SHT_SYMTAB)?;
        for (index, symbol) in symbols.enumerate() {
            let Some(section) = symbols.symbol_section(Le, symbol, index)? else {
                continue;
            };
            let section = range(table.section(section)?);
            let start = section.start + symbol.st_value(Le) as usize;
            let bytes = start..start + symbol.st_size(Le) as usize;
            match symbol.st_type() {
                _ if bytes.is_empty() || section.is_empty() => {}
                elf::STT_FUNC => map.functions.push(bytes),
                _ => map.objects.push(bytes),
            }
        }
        Ok(map)
    }
}

/// The entry of a table that lies at this offset.
pub fn entry<T: Pod>(object: &mut [u8], offset: usize) -> &mut T {
    from_bytes_mut(&mut object[offset..])
        .expect("the map is this object's")
        .0
}
