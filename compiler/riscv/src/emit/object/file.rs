//! A relocatable ELF file in the making.

use object::Endianness;
use object::elf::{self, RelocationType, SectionFlags, SectionType, SymbolInfo, SymbolOther};
use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use std::borrow::Cow;

/// The name that the assembler gives to a label of its own, which tools know not to show.
const LABEL: &str = ".L0 ";

#[derive(Default)]
pub struct File<'a> {
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
}

/// An index into [`File::sections`].
pub type SectionId = usize;
/// An index into [`File::symbols`].
pub type SymbolId = usize;

pub struct Section<'a> {
    pub name: Cow<'a, str>,
    pub kind: SectionType,
    pub flags: SectionFlags,
    pub align: u64,
    /// The contents, but for the zeros at their end.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub relocations: Vec<Relocation>,
}

pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationType,
    pub symbol: Option<SymbolId>,
    pub addend: i64,
}

pub struct Symbol<'a> {
    /// A label has none.
    pub name: Option<Cow<'a, str>>,
    pub info: SymbolInfo,
    pub other: SymbolOther,
    pub place: Place,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub enum Place {
    Undefined,
    Common { align: u64 },
    At(SectionId, u64),
}

impl Section<'_> {
    /// Adds so many zeros at this alignment, and gives their offset.
    pub fn allot(&mut self, size: u64, align: u64) -> u64 {
        self.align = self.align.max(align);
        let offset = self.size.next_multiple_of(align);
        self.size = offset + size;
        offset
    }

    /// `offset` must not lie before anything that has been written.
    pub fn write(&mut self, offset: u64, bytes: &[u8]) {
        self.bytes.resize(offset as usize, 0);
        self.bytes.extend_from_slice(bytes);
    }

    pub fn append(&mut self, bytes: &[u8], align: u64) -> u64 {
        let offset = self.allot(bytes.len() as u64, align);
        self.write(offset, bytes);
        offset
    }

    pub fn relocate(&mut self, offset: u64, kind: RelocationType, symbol: SymbolId, addend: i64) {
        self.relocations.push(Relocation {
            offset,
            kind,
            symbol: Some(symbol),
            addend,
        });
    }

    /// Adds a relocation that names no symbol.
    pub fn mark(&mut self, offset: u64, kind: RelocationType, addend: i64) {
        self.relocations.push(Relocation {
            offset,
            kind,
            symbol: None,
            addend,
        });
    }

    fn stored_size(&self) -> u64 {
        if self.kind == elf::SHT_NOBITS {
            0
        } else {
            self.size
        }
    }

    /// The file need not be aligned as the contents will be, which may be to many megabytes.
    fn file_align(&self) -> u64 {
        self.align.min(16)
    }
}

impl<'a> File<'a> {
    pub fn add_section(
        &mut self,
        name: impl Into<Cow<'a, str>>,
        kind: SectionType,
        flags: SectionFlags,
    ) -> SectionId {
        self.sections.push(Section {
            name: name.into(),
            kind,
            flags,
            align: 1,
            bytes: Vec::new(),
            size: 0,
            relocations: Vec::new(),
        });
        self.sections.len() - 1
    }

    pub fn add_symbol(&mut self, symbol: Symbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        self.symbols.len() - 1
    }

    /// The linker moves a symbol when it shortens the code before it, but never changes an addend.
    /// So each place in code that is named needs a label.
    pub fn label(&mut self, section: SectionId, offset: u64) -> SymbolId {
        self.add_symbol(Symbol {
            name: None,
            info: SymbolInfo::new(elf::STB_LOCAL, elf::STT_NOTYPE),
            other: SymbolOther(0),
            place: Place::At(section, offset),
            size: 0,
        })
    }

    pub fn write(&self, flags: elf::FileFlags) -> object::write::Result<Vec<u8>> {
        let relocation_names =
            Vec::from_iter(self.sections.iter().map(|it| format!(".rela{}", it.name)));
        let is_local = |&id: &SymbolId| self.symbols[id].info.st_bind() == elf::STB_LOCAL;
        let (mut order, globals): (Vec<_>, Vec<_>) = (0..self.symbols.len()).partition(is_local);
        let first_global = order.len() as u32 + 1;
        order.extend(globals);

        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        writer.reserve_file_header();
        let mut planned = Vec::new();
        for (section, relocation_name) in self.sections.iter().zip(&relocation_names) {
            let index = writer.reserve_section_index();
            let name = writer.add_section_name(section.name.as_bytes());
            let offset = writer.reserve(section.stored_size(), section.file_align());
            let count = section.relocations.len();
            let relocations = (count > 0).then(|| {
                writer.reserve_section_index();
                let name = writer.add_section_name(relocation_name.as_bytes());
                (name, writer.reserve_relocations(count, true))
            });
            planned.push((index, name, offset, relocations));
        }
        let section_of = |symbol: &Symbol| match symbol.place {
            Place::At(section, _) => Some(planned[section].0),
            _ => None,
        };
        writer.reserve_null_symbol_index();
        let label = writer.add_string(LABEL.as_bytes());
        let mut numbered = vec![(0, label); self.symbols.len()];
        for &id in &order {
            let symbol = &self.symbols[id];
            let name = symbol.name.as_ref();
            let name = name.map_or(label, |name| writer.add_string(name.as_bytes()));
            numbered[id] = (writer.reserve_symbol_index(section_of(symbol)).0, name);
        }
        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_symtab_shndx();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        // The linker heeds `SHF_GNU_RETAIN` only in a file that says that it is GNU's.
        let is_retained = |it: &Section| it.flags.0 & elf::SHF_GNU_RETAIN.0 != 0;
        let is_gnu = self.sections.iter().any(is_retained);
        writer.write_file_header(&FileHeader {
            os_abi: if is_gnu {
                elf::ELFOSABI_GNU
            } else {
                elf::ELFOSABI_NONE
            },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: elf::EM_RISCV,
            e_entry: 0,
            e_flags: flags,
        })?;
        for section in &self.sections {
            let start = writer.write_align(section.file_align());
            writer.write(&section.bytes);
            writer.pad_until(start + section.stored_size());
            if !section.relocations.is_empty() {
                writer.write_align_relocation();
            }
            for relocation in &section.relocations {
                let entry = Rel {
                    r_offset: relocation.offset,
                    r_sym: relocation.symbol.map_or(0, |id| numbered[id].0),
                    r_type: relocation.kind,
                    r_addend: relocation.addend,
                };
                writer.write_relocation(true, &entry);
            }
        }
        writer.write_null_symbol();
        for &id in &order {
            let symbol = &self.symbols[id];
            let (st_shndx, st_value) = match symbol.place {
                Place::Undefined => (elf::SHN_UNDEF, 0),
                Place::Common { align } => (elf::SHN_COMMON, align),
                Place::At(_, offset) => (elf::SHN_UNDEF, offset),
            };
            writer.write_symbol(&Sym {
                section: section_of(symbol).map(|index| index.0),
                st_name: writer.string_offset(Some(numbered[id].1)),
                st_info: symbol.info,
                st_other: symbol.other,
                st_shndx,
                st_value,
                st_size: symbol.size,
            });
        }
        writer.write_symtab_shndx();
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
        for (section, &(index, name, sh_offset, relocations)) in self.sections.iter().zip(&planned)
        {
            let is_array = matches!(
                section.kind,
                elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY
            );
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_type: section.kind,
                sh_flags: section.flags,
                sh_addr: 0,
                sh_offset,
                sh_size: section.size,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: section.align,
                sh_entsize: if is_array { 8 } else { 0 },
            });
            if let Some((name, offset)) = relocations {
                let count = section.relocations.len();
                writer.write_relocation_section_header(name, index, symtab, offset, count, true);
            }
        }
        writer.write_symtab_section_header(first_global);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }
}
