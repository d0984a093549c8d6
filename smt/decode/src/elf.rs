//! A RISC-V ELF file, as a linker reads it.

use crate::{Check, require};
use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, RelocationType, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// An object, an executable or a shared library.
pub struct Elf<'a> {
    /// Which of those.
    pub kind: elf::FileType,
    /// Its ABI, and whether it may have compressed instructions.
    pub flags: elf::FileFlags,
    /// Whether it says that it has GNU's extensions.
    pub is_gnu: bool,
    /// By their indices.
    pub sections: Vec<Section<'a>>,
    /// By their indices. A stripped file has none.
    pub symbols: Vec<Symbol<'a>>,
}

/// A section, with its relocations.
pub struct Section<'a> {
    /// `sh_name`.
    pub name: &'a [u8],
    /// `sh_type`.
    pub kind: elf::SectionType,
    /// `sh_flags`.
    pub flags: elf::SectionFlags,
    /// `sh_addr`.
    pub address: u64,
    /// `sh_addralign`, but at least 1.
    pub align: u64,
    /// `sh_size`.
    pub size: u64,
    /// A section of only zeros has none.
    pub bytes: &'a [u8],
    /// In an object, by their offsets, and without those that do nothing.
    pub relocations: Vec<Relocation>,
    /// The offsets at which the linker may delete bytes, in order.
    shrinks: Vec<u64>,
}

/// An entry of a table of relocations.
#[derive(Clone, Copy)]
pub struct Relocation {
    /// In its section.
    pub offset: u64,
    /// `r_type`.
    pub kind: RelocationType,
    /// An index into [`Elf::symbols`].
    pub symbol: usize,
    /// `r_addend`.
    pub addend: i64,
    /// An `R_RISCV_RELAX` follows it, which is not listed apart.
    pub may_relax: bool,
}

/// An entry of the symbol table.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    /// `st_name`.
    pub name: &'a [u8],
    /// From `st_info`.
    pub binding: elf::SymbolBind,
    /// From `st_info`.
    pub kind: elf::SymbolType,
    /// `st_other`, which holds the visibility.
    pub other: elf::SymbolOther,
    /// From `st_shndx`.
    pub home: Home,
    /// `st_value`.
    pub value: u64,
    /// `st_size`.
    pub size: u64,
}

/// Where a symbol is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// In another file.
    Undefined,
    /// Wherever the linker puts it.
    Common,
    /// In the section of this index.
    Section(usize),
    /// Anywhere else, such as at an absolute address.
    Other,
}

type Header = FileHeader64<Le>;

fn unreadable(error: object::Error) -> String {
    format!("it is not a well-formed ELF file: {error}")
}

impl<'a> Elf<'a> {
    /// The error says why it is not such a file.
    pub fn parse(bytes: &'a [u8]) -> Result<Elf<'a>, String> {
        let header = Header::parse(bytes)
            .ok()
            .filter(|header| header.is_little_endian() && header.e_machine(Le) == elf::EM_RISCV);
        let header = header.ok_or("it is not an ELF file for 64-bit RISC-V")?;
        let table = header.sections(Le, bytes).map_err(unreadable)?;
        let sections = table.iter().map(|it| Section::read(&table, it, bytes));
        let mut elf = Elf {
            kind: header.e_type(Le),
            flags: header.e_flags(Le),
            is_gnu: header.e_ident().os_abi == elf::ELFOSABI_GNU,
            sections: sections.collect::<Result<_, _>>().map_err(unreadable)?,
            symbols: Vec::new(),
        };
        let symbol_table = elf.read_symbols(&table, bytes)?;
        if elf.kind == elf::ET_REL {
            let mut relocated = FxHashSet::default();
            for header in table.iter() {
                let is_second =
                    header.sh_type(Le) == elf::SHT_RELA && !relocated.insert(header.sh_info(Le));
                require(!is_second, "a section has two tables of relocations")?;
                elf.read_relocations(header, symbol_table, bytes)?;
            }
        }
        Ok(elf)
    }

    /// Gives the index of their section.
    fn read_symbols(&mut self, table: &SectionTable<'a, Header>, bytes: &'a [u8]) -> Check<usize> {
        let tables = self.sections.iter().filter(|it| it.kind == elf::SHT_SYMTAB);
        require(tables.count() <= 1, "it has several symbol tables")?;
        let symbols = table
            .symbols(Le, bytes, elf::SHT_SYMTAB)
            .map_err(unreadable)?;
        let first_global = table
            .section(symbols.section())
            .map_or(0, |it| it.sh_info(Le));
        for (index, symbol) in symbols.enumerate() {
            // A linker tells a local symbol by its place in the table.
            let is_in_place = symbol.is_local() == (index.0 < first_global as usize);
            require(is_in_place, "its local symbols are not first")?;
            let home = match symbols
                .symbol_section(Le, symbol, index)
                .map_err(unreadable)?
            {
                Some(section) if section.0 < self.sections.len() => Home::Section(section.0),
                _ if symbol.is_undefined(Le) => Home::Undefined,
                _ if symbol.is_common(Le) => Home::Common,
                _ if symbol.is_absolute(Le) => Home::Other,
                _ => return Err("a symbol lies in a section that it lacks".into()),
            };
            self.symbols.push(Symbol {
                name: symbols.symbol_name(Le, symbol).map_err(unreadable)?,
                binding: symbol.st_bind(),
                kind: symbol.st_type(),
                other: symbol.st_other(),
                home,
                value: symbol.st_value(Le),
                size: symbol.st_size(Le),
            });
        }
        Ok(symbols.section().0)
    }

    fn read_relocations(
        &mut self,
        header: &SectionHeader64<Le>,
        symbol_table: usize,
        bytes: &[u8],
    ) -> Check {
        let is_other_form = matches!(header.sh_type(Le), elf::SHT_REL | elf::SHT_CREL);
        require(
            !is_other_form,
            "it has relocations of a form other than RELA",
        )?;
        let Some((entries, link)) = header.rela(Le, bytes).map_err(unreadable)? else {
            return Ok(());
        };
        let section = self.sections.get_mut(header.sh_info(Le) as usize);
        let section = section.filter(|_| link.0 == symbol_table);
        let section = section.ok_or("a table of relocations is not that of one section")?;
        for entry in entries {
            let relocation = Relocation {
                offset: entry.r_offset.get(Le),
                kind: entry.r_type(Le, false),
                symbol: entry.r_sym(Le, false) as usize,
                addend: entry.r_addend.get(Le),
                may_relax: false,
            };
            let is_known = relocation.symbol < self.symbols.len();
            require(is_known, "a relocation names a symbol that it lacks")?;
            if matches!(relocation.kind, elf::R_RISCV_RELAX | elf::R_RISCV_ALIGN) {
                section.shrinks.push(relocation.offset);
            }
            // Its addend means nothing, and the assembler repeats there that of the one before.
            let is_mark = relocation.kind == elf::R_RISCV_RELAX && relocation.symbol == 0;
            let is_marked = |last: &&mut Relocation| {
                is_mark && last.offset == relocation.offset && last.kind != elf::R_RISCV_NONE
            };
            match section.relocations.last_mut().filter(is_marked) {
                Some(last) => last.may_relax = true,
                None => section.relocations.push(relocation),
            }
        }
        // GNU ld aligns in the order of the table, and lld in that of the offsets.
        let all = section.relocations.iter();
        let paddings = all.filter(|it| it.kind == elf::R_RISCV_ALIGN);
        require(
            paddings.is_sorted_by_key(|it| it.offset),
            "its relocations for alignment are out of order",
        )?;
        section
            .relocations
            .retain(|it| it.kind != elf::R_RISCV_NONE);
        section.relocations.sort_by_key(|it| it.offset);
        section.shrinks.sort_unstable();
        Ok(())
    }
}

impl<'a> Section<'a> {
    fn read(
        table: &SectionTable<'a, Header>,
        header: &SectionHeader64<Le>,
        bytes: &'a [u8],
    ) -> object::Result<Section<'a>> {
        let kind = header.sh_type(Le);
        Ok(Section {
            name: table.section_name(Le, header)?,
            kind,
            flags: header.sh_flags(Le),
            address: header.sh_addr(Le),
            align: header.sh_addralign(Le).max(1),
            size: header.sh_size(Le),
            bytes: match kind {
                elf::SHT_NULL => &[],
                _ => header.data(Le, bytes)?,
            },
            relocations: Vec::new(),
            shrinks: Vec::new(),
        })
    }

    /// Whether it has the flag.
    pub fn has(&self, flag: elf::SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    /// The relocations that start in the range.
    pub fn relocations_in(&self, range: Range<u64>) -> &[Relocation] {
        let first_from = |offset| self.relocations.partition_point(|it| it.offset < offset);
        &self.relocations[first_from(range.start)..first_from(range.end.max(range.start))]
    }

    /// Whether the linker leaves the distance between these offsets as it is.
    pub(crate) fn is_rigid(&self, a: u64, b: u64) -> bool {
        let first_from = |offset| self.shrinks.partition_point(|&it| it < offset);
        first_from(a) == first_from(b)
    }

    pub(crate) fn title(&self) -> String {
        String::from_utf8_lossy(self.name).into()
    }
}

impl Relocation {
    /// The end of the bytes that the linker may change or delete for it.
    pub(crate) fn end(&self) -> u64 {
        let length = match self.kind {
            elf::R_RISCV_RELAX => 0,
            elf::R_RISCV_ALIGN => self.addend as u64,
            elf::R_RISCV_ADD8 | elf::R_RISCV_SUB8 | elf::R_RISCV_SET8 => 1,
            elf::R_RISCV_SUB6 | elf::R_RISCV_SET6 => 1,
            elf::R_RISCV_SET_ULEB128 | elf::R_RISCV_SUB_ULEB128 => 1,
            elf::R_RISCV_ADD16 | elf::R_RISCV_SUB16 | elf::R_RISCV_SET16 => 2,
            elf::R_RISCV_RVC_BRANCH | elf::R_RISCV_RVC_JUMP | elf::R_RISCV_RVC_LUI => 2,
            elf::R_RISCV_64 | elf::R_RISCV_ADD64 | elf::R_RISCV_SUB64 => 8,
            elf::R_RISCV_TLS_DTPMOD64 | elf::R_RISCV_TLS_DTPREL64 | elf::R_RISCV_TLS_TPREL64 => 8,
            elf::R_RISCV_RELATIVE | elf::R_RISCV_JUMP_SLOT | elf::R_RISCV_IRELATIVE => 8,
            elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT => 8,
            _ => 4,
        };
        self.offset.saturating_add(length)
    }
}
