//! The line tables of `-g`, and the unit that leads a debugger to them.

use super::Description;
use super::contents::Placed;
use super::file::File;
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Range,
    RangeList, RelocateWriter, Relocation, RelocationTarget, Result, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, constants as dwarf};
use object::elf;
use rustc_hash::FxHashMap;
use vouch_ir::{Globals, Linkage};

pub fn write(
    file: &mut File,
    functions: &mut [Placed],
    globals: &Globals,
    description: &Description,
) -> Result<()> {
    let encoding = Encoding {
        format: Format::Dwarf32,
        version: description.dwarf_version,
        address_size: 8,
    };
    let main_file = text(description.files.first().map_or("", String::as_str));
    let folder = text(description.folder);
    let mut program = LineProgram::new(
        encoding,
        LineEncoding::default(),
        LineString::String(folder.clone()),
        None,
        LineString::String(main_file.clone()),
        None,
    );
    let mut add_file = |name: &String| {
        let name = LineString::String(text(name));
        program.add_file(name, program.default_directory(), None)
    };
    let files = Vec::from_iter(description.files.iter().map(&mut add_file));

    let mut dwarf = DwarfUnit::new(encoding);
    let unit = &mut dwarf.unit;
    let root = unit.root();
    // Without a type a function would seem to return nothing.
    let unknown = unit.add(root, dwarf::DW_TAG_unspecified_type);
    let mut ranges = Vec::new();
    for function in functions {
        sequence(&mut program, &files, file, function);
        let begin = address(file, function, 0);
        let end = address(file, function, function.code.size());
        ranges.push(Range::StartEnd { begin, end });
        let global = &globals.symbols[function.code.symbol];
        let entry = unit.add(root, dwarf::DW_TAG_subprogram);
        let entry = unit.get_mut(entry);
        let is_external = global.linkage != Linkage::Internal;
        entry.set(
            dwarf::DW_AT_name,
            AttributeValue::String(text(&global.name)),
        );
        entry.set(dwarf::DW_AT_external, AttributeValue::Flag(is_external));
        entry.set(dwarf::DW_AT_type, AttributeValue::UnitRef(unknown));
        entry.set(dwarf::DW_AT_low_pc, AttributeValue::Address(begin));
        entry.set(dwarf::DW_AT_high_pc, AttributeValue::Address(end));
    }
    unit.line_program = program;
    let ranges = unit.ranges.add(RangeList(ranges));
    let root = unit.get_mut(root);
    let producer = text(concat!("vouch ", env!("CARGO_PKG_VERSION")));
    root.set(dwarf::DW_AT_producer, AttributeValue::String(producer));
    root.set(
        dwarf::DW_AT_language,
        AttributeValue::Language(dwarf::DW_LANG_C99),
    );
    root.set(dwarf::DW_AT_name, AttributeValue::String(main_file));
    root.set(dwarf::DW_AT_comp_dir, AttributeValue::String(folder));
    root.set(
        dwarf::DW_AT_low_pc,
        AttributeValue::Address(Address::Constant(0)),
    );
    root.set(dwarf::DW_AT_ranges, AttributeValue::RangeListRef(ranges));

    let mut sections = Sections::new(Section {
        bytes: EndianVec::new(LittleEndian),
        relocations: Vec::new(),
    });
    dwarf.write(&mut sections)?;
    add_sections(file, &sections)
}

/// DWARF's strings end at a zero, and an empty name ends a list.
fn text(name: &str) -> Vec<u8> {
    let name = name.replace('\0', "");
    if name.is_empty() {
        b".".into()
    } else {
        name.into()
    }
}

fn address(file: &mut File, function: &mut Placed, offset: u32) -> Address {
    Address::Symbol {
        symbol: function.label(file, offset),
        addend: 0,
    }
}

/// A row is given by its distance from the last address, unless the linker may change that.
fn sequence(program: &mut LineProgram, files: &[FileId], file: &mut File, function: &mut Placed) {
    let code = function.code;
    program.begin_sequence(Some(address(file, function, 0)));
    let mut base = 0;
    let mut distance = |program: &mut LineProgram, offset: u32| {
        if !code.is_rigid(base, offset) {
            program.set_address(address(file, function, offset));
            base = offset;
        }
        u64::from(offset - base)
    };
    for &(offset, loc) in &code.lines {
        program.row().address_offset = distance(program, offset);
        let row = program.row();
        row.file = files[usize::from(loc.file)];
        row.line = loc.line.into();
        row.column = loc.column.into();
        program.generate_row();
    }
    let end = distance(program, code.size());
    program.end_sequence(end);
}

fn add_sections(file: &mut File, sections: &Sections<Section>) -> Result<()> {
    let mut added = FxHashMap::default();
    sections.for_each(|id, section| {
        if !section.bytes.slice().is_empty() {
            let index = file.add_section(id.name(), elf::SHT_PROGBITS, elf::SectionFlags(0));
            file.sections[index].append(section.bytes.slice(), 1);
            added.insert(id, (index, file.label(index, 0)));
        }
        Result::Ok(())
    })?;
    sections.for_each(|id, section| {
        for relocation in &section.relocations {
            let symbol = match relocation.target {
                RelocationTarget::Symbol(symbol) => symbol,
                RelocationTarget::Section(target) => added[&target].1,
            };
            let kind = if relocation.size == 8 {
                elf::R_RISCV_64
            } else {
                elf::R_RISCV_32
            };
            let offset = relocation.offset as u64;
            file.sections[added[&id].0].relocate(offset, kind, symbol, relocation.addend);
        }
        Ok(())
    })
}

#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
