//! Places a module's code and data in sections, and gives each a symbol.

use super::code::{Code, Referent};
use super::file::{self, File, Place, SectionId, SymbolId};
use crate::emit::Options;
use crate::emit::instruction::Target;
use crate::emit::section::{self, Placement, Section, is_zero};
use object::elf::{self, SectionType, SymbolInfo, SymbolOther, SymbolType};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use vouch_ir::{Chunk, Data, Definition, Linkage, Module, SecondaryMap, Symbol, Visibility};

const NOP: [u8; 4] = [0x13, 0, 0, 0];
const SHORT_NOP: [u8; 2] = [0x01, 0];

pub struct Contents<'a> {
    module: &'a Module,
    placement: Placement<'a>,
    relaxes: bool,
    file: File<'a>,
    /// By name, and by whether the linker must keep it: that makes a section of its own.
    sections: FxHashMap<(Cow<'a, str>, bool), SectionId>,
    /// Those that have been defined or named so far.
    symbols: SecondaryMap<Symbol, Option<SymbolId>>,
    /// By name, those that another module can name too.
    shared: FxHashMap<Cow<'a, str>, SymbolId>,
}

/// A function in its section.
pub struct Placed<'a> {
    pub code: &'a Code<'a>,
    section: SectionId,
    start: u64,
    /// By their offsets in the function.
    labels: FxHashMap<u32, SymbolId>,
}

impl Placed<'_> {
    pub fn label(&mut self, file: &mut File, offset: u32) -> SymbolId {
        let new = || file.label(self.section, self.start + u64::from(offset));
        *self.labels.entry(offset).or_insert_with(new)
    }
}

impl<'a> Contents<'a> {
    /// With all the data.
    pub fn new(module: &'a Module, options: Options) -> Contents<'a> {
        let mut contents = Contents {
            module,
            placement: Placement::new(&module.globals, options),
            relaxes: options.relax,
            file: File::default(),
            sections: FxHashMap::default(),
            symbols: SecondaryMap::new(),
            shared: FxHashMap::default(),
        };
        // Tools expect these three, and first.
        for (name, flags, kind) in [
            (".text", elf::SHF_EXECINSTR, elf::SHT_PROGBITS),
            (".data", elf::SHF_WRITE, elf::SHT_PROGBITS),
            (".bss", elf::SHF_WRITE, elf::SHT_NOBITS),
        ] {
            let id = contents
                .file
                .add_section(name, kind, elf::SHF_ALLOC | flags);
            contents.sections.insert((name.into(), false), id);
        }
        for (symbol, global) in &module.globals.symbols {
            if let Definition::Data(data) = &global.definition {
                contents.add_data(symbol, data);
            }
        }
        for (section, function) in section::hooks(module) {
            let section = contents.section(section);
            let function = contents.symbol(function);
            let section = &mut contents.file.sections[section];
            let offset = section.allot(8, 8);
            section.relocate(offset, elf::R_RISCV_64, function, 0);
        }
        contents
    }

    /// Also gives the file's symbol for each of the module's that it has.
    pub fn finish(mut self) -> (File<'a>, SecondaryMap<Symbol, Option<SymbolId>>) {
        for (symbol, global) in &self.module.globals.symbols {
            if let Definition::Alias(target) = global.definition {
                let target = self.symbol(target);
                let file::Symbol {
                    info, place, size, ..
                } = self.file.symbols[target];
                self.define(symbol, info.st_type(), place, size);
            }
        }
        // The source may put anything in a section whose name says that it has only zeros.
        for section in &mut self.file.sections {
            let has_contents = !section.bytes.is_empty() || !section.relocations.is_empty();
            if section.kind == elf::SHT_NOBITS && has_contents {
                section.kind = elf::SHT_PROGBITS;
            }
        }
        (self.file, self.symbols)
    }

    fn section(&mut self, section: Section<'a>) -> SectionId {
        let kind = match section.is_nobits {
            Some(true) => elf::SHT_NOBITS,
            Some(false) => elf::SHT_PROGBITS,
            None => kind_by_name(&section.name),
        };
        let entry = self
            .sections
            .entry((section.name.clone(), section.flags.retained));
        let id =
            *entry.or_insert_with(|| self.file.add_section(section.name, kind, elf::SHF_ALLOC));
        for (is_set, flag) in [
            (section.flags.writable, elf::SHF_WRITE),
            (section.flags.executable, elf::SHF_EXECINSTR),
            (section.flags.thread_local, elf::SHF_TLS),
            (section.flags.retained, elf::SHF_GNU_RETAIN),
        ] {
            if is_set {
                self.file.sections[id].flags |= flag;
            }
        }
        id
    }

    /// It is undefined until [`Self::define`] is called. An external one thus gets into the file only
    /// if it is used, since a hidden one that is merely declared would have to be defined.
    fn symbol(&mut self, symbol: Symbol) -> SymbolId {
        if let Some(id) = self.symbols[symbol] {
            return id;
        }
        let global = &self.module.globals.symbols[symbol];
        let name = self.module.globals.link_name(symbol);
        let binding = match global.linkage {
            Linkage::Internal => elf::STB_LOCAL,
            Linkage::Weak => elf::STB_WEAK,
            Linkage::External | Linkage::Common | Linkage::Inline => elf::STB_GLOBAL,
        };
        let visibility = match (global.linkage, global.visibility) {
            (Linkage::Internal | Linkage::Inline, _) | (_, Visibility::Default) => elf::STV_DEFAULT,
            (_, Visibility::Protected) => elf::STV_PROTECTED,
            (_, Visibility::Hidden) => elf::STV_HIDDEN,
            (_, Visibility::Internal) => elf::STV_INTERNAL,
        };
        let id = if binding == elf::STB_LOCAL {
            self.file.add_symbol(undefined(name))
        } else {
            self.shared(name)
        };
        let kind = if global.thread_local {
            elf::STT_TLS
        } else {
            elf::STT_NOTYPE
        };
        self.file.symbols[id].info = SymbolInfo::new(binding, kind);
        self.file.symbols[id].other = SymbolOther(0).with_visibility(visibility);
        self.symbols[symbol] = Some(id);
        id
    }

    fn shared(&mut self, name: Cow<'a, str>) -> SymbolId {
        let entry = self.shared.entry(name.clone());
        *entry.or_insert_with(|| self.file.add_symbol(undefined(name)))
    }

    fn define(&mut self, symbol: Symbol, kind: SymbolType, place: Place, size: u64) {
        let id = self.symbol(symbol);
        let symbol = &mut self.file.symbols[id];
        symbol.info = SymbolInfo::new(symbol.info.st_bind(), kind);
        symbol.place = place;
        symbol.size = size;
    }

    fn add_data(&mut self, symbol: Symbol, data: &Data) {
        let global = &self.module.globals.symbols[symbol];
        let align = u64::from(data.align.max(1));
        let extent = section::extent(global, data);
        if section::is_common(global) {
            return self.define(symbol, elf::STT_OBJECT, Place::Common { align }, extent);
        }
        let id = self.section(self.placement.of_data(global, data));
        let start = self.file.sections[id].allot(extent, align);
        let kind = if global.thread_local {
            elf::STT_TLS
        } else {
            elf::STT_OBJECT
        };
        self.define(symbol, kind, Place::At(id, start), data.size);
        for (offset, chunk) in data.chunks.iter().filter(|(_, chunk)| !is_zero(chunk)) {
            match *chunk {
                Chunk::Bytes(ref bytes) => self.file.sections[id].write(start + offset, bytes),
                Chunk::Address(target, addend) => {
                    let target = self.symbol(target);
                    self.file.sections[id].relocate(
                        start + offset,
                        elf::R_RISCV_64,
                        target,
                        addend,
                    );
                }
            }
        }
    }

    pub fn add_function(&mut self, code: &'a Code<'a>) -> Placed<'a> {
        let section = self.section(self.placement.of_code(code.symbol));
        self.align_code(section, code.align.into());
        let start = self.file.sections[section].append(&code.bytes, 1);
        let place = Place::At(section, start);
        self.define(code.symbol, elf::STT_FUNC, place, code.size().into());
        let mut placed = Placed {
            code,
            section,
            start,
            labels: FxHashMap::default(),
        };
        let tables = code.tables.iter();
        let tables = Vec::from_iter(tables.map(|targets| self.add_table(&mut placed, targets)));
        let literals = code.literals.iter();
        let literals = Vec::from_iter(literals.map(|&bits| self.add_literal(code.symbol, bits)));
        for fixup in &code.fixups {
            let (symbol, addend) = match fixup.referent {
                Referent::Target(Target::Symbol(symbol, addend)) => (self.symbol(symbol), addend),
                Referent::Target(Target::Literal(number)) => (literals[number], 0),
                Referent::Target(Target::Table(number)) => (tables[number], 0),
                Referent::Routine(name) => (self.shared(name.into()), 0),
                Referent::Code(offset) => (placed.label(&mut self.file, offset), 0),
            };
            let offset = start + u64::from(fixup.offset);
            let section = &mut self.file.sections[section];
            section.relocate(offset, fixup.kind, symbol, addend.into());
            if fixup.may_relax {
                section.mark(offset, elf::R_RISCV_RELAX, 0);
            }
        }
        placed
    }

    /// Where the linker may shorten the code before, the padding is as much as could be needed, and
    /// the linker drops what is not.
    fn align_code(&mut self, section: SectionId, align: u64) {
        let least = u64::from(section::code_alignment(&self.module.globals, None));
        let section = &mut self.file.sections[section];
        let start = section.allot(0, least);
        section.align = section.align.max(align);
        let mut padding = start.next_multiple_of(align) - start;
        if self.relaxes && align > least {
            padding = align - least;
            section.mark(start, elf::R_RISCV_ALIGN, padding as i64);
        }
        if padding % 4 == 2 {
            section.append(&SHORT_NOP, 1);
        }
        section.append(&NOP.repeat(padding as usize / 4), 1);
    }

    fn add_table(&mut self, function: &mut Placed, targets: &[u32]) -> SymbolId {
        let section = self.section(self.placement.of_tables(function.code.symbol));
        let start = self.file.sections[section].allot(8 * targets.len() as u64, 8);
        for (offset, &target) in (start..).step_by(8).zip(targets) {
            let target = function.label(&mut self.file, target);
            self.file.sections[section].relocate(offset, elf::R_RISCV_64, target, 0);
        }
        self.file.label(section, start)
    }

    fn add_literal(&mut self, function: Symbol, bits: u64) -> SymbolId {
        let section = self.section(self.placement.of_literals(function));
        let offset = self.file.sections[section].append(&bits.to_le_bytes(), 8);
        self.file.label(section, offset)
    }
}

fn undefined(name: Cow<str>) -> file::Symbol {
    file::Symbol {
        name: Some(name),
        info: SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE),
        other: SymbolOther(0),
        place: Place::Undefined,
        size: 0,
    }
}

/// The type that the assembler gives to a section that is declared with none.
fn kind_by_name(name: &str) -> SectionType {
    let is = |base: &str| {
        let rest = name.strip_prefix(base);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    match () {
        () if [".bss", ".tbss", ".noinit", ".gnu.linkonce.b"]
            .into_iter()
            .any(is) =>
        {
            elf::SHT_NOBITS
        }
        () if is(".init_array") => elf::SHT_INIT_ARRAY,
        () if is(".fini_array") => elf::SHT_FINI_ARRAY,
        () if is(".preinit_array") => elf::SHT_PREINIT_ARRAY,
        () if name.starts_with(".note") => elf::SHT_NOTE,
        () => elf::SHT_PROGBITS,
    }
}
