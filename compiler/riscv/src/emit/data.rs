//! Symbols, data and the rest of a module that is not code.

use super::Options;
use super::section::{NamedSections, is_zero};
use super::text::{Quoted, Text, op, put_line};
use vouch_ir::{Chunk, Data, Definition, Hook, Linkage, Module, Operand, Symbol, Visibility};

const BYTES_PER_LINE: usize = 256;

pub fn module(text: &mut Text, module: &Module, options: Options) {
    let is_fixed = module.globals.fixed_address;
    op!(text, ".option", if is_fixed { "nopic" } else { "pic" });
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
    let named = NamedSections::new(&module.globals);
    for (symbol, global) in &module.globals.symbols {
        match &global.definition {
            Definition::Data(data) => object(text, &named, symbol, data, options),
            Definition::Alias(target) => {
                binding(text, symbol);
                op!(text, ".set", symbol, *target);
            }
            // This gives the section its flags, which the function's own text then leaves out.
            Definition::Function => {
                if let Some(name) = &global.section {
                    named.enter(text, name);
                }
            }
            Definition::ExternalFunction | Definition::ExternalData { .. } => {}
        }
    }
    hooks(text, ".init_array", &module.constructors);
    hooks(text, ".fini_array", &module.destructors);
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

fn object(text: &mut Text, named: &NamedSections, symbol: Symbol, data: &Data, options: Options) {
    let global = &text.globals.symbols[symbol];
    binding(text, symbol);
    let align = u64::from(data.align.max(1));
    if global.linkage == Linkage::Common && !global.thread_local && global.section.is_none() {
        return op!(text, ".comm", symbol, data.size.max(1), align);
    }
    named.enter_data(text, global, data, options);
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
                op!(text, ".8byte", Operand::Global(target, offset));
            }
        }
        written = offset + chunk.size();
    }
    // An empty object still has an address of its own, unless it only marks a place in a section.
    zeros(
        text,
        data.size.max(global.section.is_none().into()) - written,
    );
}

fn zeros(text: &mut Text, count: u64) {
    if count > 0 {
        op!(text, ".zero", count);
    }
}

fn hooks(text: &mut Text, array: &str, hooks: &[Hook]) {
    for hook in hooks {
        let suffix = hook
            .priority
            .map_or_else(String::new, |priority| format!(".{priority:05}"));
        op!(text, ".section", (array, suffix.as_str()), "\"aw\"");
        op!(text, ".balign", 8u64);
        op!(text, ".8byte", hook.function);
    }
}
