//! The debug sections of an object, and the rows of its line table.

use super::contents::Placed;
use super::file::{File, SymbolId};
use crate::emit::debug::{self, Description, Referent, Section, text};
use crate::emit::instruction::Label;
use gimli::write::{
    Address, AttributeValue, FileId, LineProgram, LineString, RelocationTarget, Result, Sections,
};
use object::elf;
use rustc_hash::FxHashMap;
use vouch_ir::{Module, SecondaryMap, Symbol};

/// `symbols` are the file's for those of the module.
pub fn write(
    file: &mut File,
    functions: &mut [Placed],
    module: &Module,
    symbols: &SecondaryMap<Symbol, Option<SymbolId>>,
    description: &Description,
) -> Result<()> {
    let mut program = description.line_program();
    let mut add_file = |name: &String| {
        let name = LineString::String(text(name));
        program.add_file(name, program.default_directory(), None)
    };
    let files = Vec::from_iter(description.files.iter().map(&mut add_file));
    for function in functions.iter_mut() {
        sequence(&mut program, &files, file, function);
    }
    let described = Vec::from_iter(
        functions
            .iter()
            .filter_map(|function| function.code.described.as_ref()),
    );
    let mut number = |referent| match referent {
        Referent::Code(index, position) => {
            let (function, _, labels) = described[index];
            functions[index].label(file, labels[Label::at(function, position).0])
        }
        Referent::Symbol(symbol) => symbols[symbol].expect("what is defined has a symbol"),
    };
    let covered = Vec::from_iter(
        described
            .iter()
            .map(|(function, coverage, _)| (*function, coverage)),
    );
    let files = files
        .into_iter()
        .map(|file| AttributeValue::FileIndex(Some(file)))
        .collect();
    let sections = debug::write(module, &covered, description, (program, files), &mut number)?;
    add_sections(file, &sections)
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
    for &(offset, loc, is_statement) in &code.lines {
        program.row().address_offset = distance(program, offset);
        let row = program.row();
        row.file = files[usize::from(loc.file)];
        row.line = loc.line.into();
        row.column = loc.column.into();
        row.is_statement = is_statement;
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
