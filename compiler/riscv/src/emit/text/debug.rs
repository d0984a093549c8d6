//! The debug sections as assembly text.

use super::buffer::{Quoted, Text, op, put_line};
use super::code::name;
use crate::emit::debug::{self, Referent};
use crate::emit::instruction::Label;
use crate::emit::{Coverage, Description};
use gimli::SectionId;
use gimli::write::{Address, AttributeValue, RelocationTarget, Result};
use vouch_ir::{Function, Module};

const BYTES_PER_LINE: usize = 256;

pub fn sections(
    text: &mut Text,
    module: &Module,
    functions: &[(&Function, &Coverage)],
    description: &Description,
) -> Result<()> {
    // The assembler makes the real line table. This one has the unit refer to it.
    let mut program = description.line_program();
    program.begin_sequence(Some(Address::Constant(0)));
    program.end_sequence(0);
    let files = (1..=module.files.len() as u64)
        .map(AttributeValue::Udata)
        .collect();
    let mut referents = Vec::new();
    let mut number = |referent| {
        referents.push(referent);
        referents.len() - 1
    };
    let sections = debug::write(
        module,
        functions,
        description,
        (program, files),
        &mut number,
    )?;
    sections.for_each(|id, section| {
        let bytes = section.bytes.slice();
        if bytes.is_empty() {
            return Ok(());
        }
        op!(text, ".section", id.name(), "\"\"", "@progbits");
        put_line!(text, ".L", id.name(), ":");
        if id == SectionId::DebugLine {
            return Ok(());
        }
        let mut relocations = section.relocations.clone();
        relocations.sort_by_key(|relocation| relocation.offset);
        let mut printed = 0;
        for relocation in relocations {
            put_bytes(text, &bytes[printed..relocation.offset]);
            printed = relocation.offset + usize::from(relocation.size);
            let directive = if relocation.size == 8 {
                ".8byte"
            } else {
                ".4byte"
            };
            let addend = ("+", relocation.addend);
            match relocation.target {
                RelocationTarget::Section(target) => {
                    op!(text, directive, (".L", target.name(), addend))
                }
                RelocationTarget::Symbol(number) => match referents[number] {
                    Referent::Symbol(symbol) => op!(text, directive, (symbol, addend)),
                    Referent::Code(index, position) => {
                        let function = functions[index].0;
                        op!(
                            text,
                            directive,
                            (name(function.symbol, Label::at(function, position)), addend)
                        );
                    }
                },
            }
        }
        put_bytes(text, &bytes[printed..]);
        Ok(())
    })
}

fn put_bytes(text: &mut Text, bytes: &[u8]) {
    for line in bytes.chunks(BYTES_PER_LINE) {
        op!(text, ".ascii", Quoted(line));
    }
}
