//! Symbols, data and the rest of a module that is not code.

use super::Printer;
use super::buffer::{Address, Quoted, Text, op, put_line};
use crate::emit::section::{self, Section, is_zero};
use vouch_ir::{Chunk, Data, Definition, Global, Linkage, Module, Symbol, Visibility};

const BYTES_PER_LINE: usize = 256;

pub fn module<'a>(text: &mut Text, module: &'a Module, printer: &Printer<'a>) {
    let options = printer.options;
    let is_fixed = module.globals.fixed_address;
    op!(text, ".option", if is_fixed { "nopic" } else { "pic" });
    if !options.relax {
        op!(text, ".option", "norelax");
    }
    op!(
        text,
        ".attribute",
        "unaligned_access",
        u64::from(module.globals.misaligned_access)
    );
    if !options.unwind_tables {
        let sections = if options.line_tables {
            ".debug_frame"
        } else {
            ""
        };
        op!(text, ".cfi_sections", sections);
    }
    if options.line_tables {
        for (name, number) in module.files.iter().zip(1u64..) {
            op!(text, ".file", (number, " ", Quoted(name.as_bytes())));
        }
    }
    op!(text, ".section", ".note.GNU-stack", "\"\"", "@progbits");
    op!(text, ".text");
    for asm in &module.asm {
        put_line!(text, asm.as_str());
    }
    for (symbol, global) in &module.globals.symbols {
        match &global.definition {
            Definition::Data(data) => object(text, printer, symbol, global, data),
            Definition::Alias(target) => {
                binding(text, symbol);
                op!(text, ".set", symbol, *target);
            }
            _ => {}
        }
    }
    for (section, function) in section::hooks(module) {
        enter(text, &section);
        reference(text, function);
        op!(text, ".balign", 8u64);
        op!(text, ".8byte", function);
    }
}

pub fn enter(text: &mut Text, section: &Section) {
    if section.name == ".text" && !section.flags.retained {
        return op!(text, ".text");
    }
    let flags = [
        (section.flags.writable, "w"),
        (section.flags.executable, "x"),
        (section.flags.thread_local, "T"),
        (section.flags.retained, "R"),
    ];
    text.put(("\t.section\t", Quoted(section.name.as_bytes()), ",\"a"));
    for (_, letter) in flags.into_iter().filter(|flag| flag.0) {
        text.put(letter);
    }
    let kind = match section.is_nobits {
        Some(true) => ",@nobits",
        Some(false) => ",@progbits",
        None => "",
    };
    put_line!(text, "\"", kind);
}

/// Declares what is special about an external symbol. It is done only for those that are used,
/// since a hidden one that is merely declared would have to be defined.
pub fn reference(text: &mut Text, symbol: Symbol) {
    let global = &text.globals.symbols[symbol];
    if matches!(
        global.definition,
        Definition::ExternalFunction | Definition::ExternalData { .. }
    ) {
        if global.linkage == Linkage::Weak {
            op!(text, ".weak", symbol);
        }
        visibility(text, symbol);
    }
}

pub fn binding(text: &mut Text, symbol: Symbol) {
    match text.globals.symbols[symbol].linkage {
        Linkage::Internal => return,
        Linkage::Weak => op!(text, ".weak", symbol),
        Linkage::External | Linkage::Common | Linkage::Inline => op!(text, ".globl", symbol),
    }
    visibility(text, symbol);
}

fn visibility(text: &mut Text, symbol: Symbol) {
    match text.globals.symbols[symbol].visibility {
        Visibility::Default => {}
        Visibility::Protected => op!(text, ".protected", symbol),
        Visibility::Hidden => op!(text, ".hidden", symbol),
        Visibility::Internal => op!(text, ".internal", symbol),
    }
}

fn object<'a>(
    text: &mut Text,
    printer: &Printer<'a>,
    symbol: Symbol,
    global: &'a Global,
    data: &Data,
) {
    binding(text, symbol);
    let align = u64::from(data.align.max(1));
    if section::is_common(global) {
        return op!(text, ".comm", symbol, data.size.max(1), align);
    }
    enter(text, &printer.placement.of_data(global, data));
    op!(text, ".balign", align);
    op!(text, ".type", symbol, "@object");
    op!(text, ".size", symbol, data.size);
    put_line!(text, symbol, ":");
    let mut written = 0;
    for (offset, chunk) in data.chunks.iter().filter(|(_, chunk)| !is_zero(chunk)) {
        zeros(text, offset - written);
        match chunk {
            Chunk::Bytes(bytes) => {
                for bytes in bytes.chunks(BYTES_PER_LINE) {
                    op!(text, ".ascii", Quoted(bytes));
                }
            }
            &Chunk::Address(target, offset) => {
                reference(text, target);
                op!(text, ".8byte", Address(target, offset));
            }
        }
        written = offset + chunk.size();
    }
    zeros(text, section::extent(global, data) - written);
}

fn zeros(text: &mut Text, count: u64) {
    if count > 0 {
        op!(text, ".zero", count);
    }
}
