//! Symbols, data and the rest of a module that is not code.

use super::Options;
use super::text::{Quoted, Text, op, put_line};
use rustc_hash::FxHashMap;
use vouch_ir::{Chunk, Data, Definition, Global, Globals, Hook, Linkage, Module, Operand, Symbol, Visibility};

/// Objects of at most this size go in the small sections, which a static executable reaches from `gp`.
const SMALL_DATA: u64 = 8;
const BYTES_PER_LINE: usize = 256;

pub fn module(text: &mut Text, module: &Module, options: Options) {
    op!(text, ".option", "pic");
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
            Definition::Data(data) => object(text, &named, symbol, global, data),
            Definition::Alias(target) => {
                binding(text, symbol);
                op!(text, ".set", symbol, *target);
            }
            // This gives the section its flags, which the function's own text then leaves out.
            Definition::Function => global.section.iter().for_each(|name| named.enter(text, name)),
            Definition::ExternalFunction | Definition::ExternalData { .. } => {}
        }
    }
    hooks(text, ".init_array", &module.constructors);
    hooks(text, ".fini_array", &module.destructors);
}

/// Declares what is special about an external symbol. It is done only for those that are used, since a hidden one that
/// is merely declared would have to be defined.
pub fn reference(text: &mut Text, symbol: Symbol) {
    let global = &text.globals.symbols[symbol];
    if matches!(global.definition, Definition::ExternalFunction | Definition::ExternalData { .. }) {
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

fn object(text: &mut Text, named: &NamedSections, symbol: Symbol, global: &Global, data: &Data) {
    binding(text, symbol);
    let align = u64::from(data.align.max(1));
    if global.linkage == Linkage::Common && !global.thread_local && global.section.is_none() {
        return op!(text, ".comm", symbol, data.size.max(1), align);
    }
    section(text, named, global, data);
    op!(text, ".balign", align);
    op!(text, ".type", symbol, "@object");
    op!(text, ".size", symbol, data.size);
    put_line!(text, symbol, ":");
    let mut written = 0;
    for (offset, chunk) in data.chunks.iter().filter(|(_, chunk)| !is_zero(chunk)) {
        zeros(text, offset - written);
        match chunk {
            Chunk::Bytes(bytes) => bytes.chunks(BYTES_PER_LINE).for_each(|bytes| op!(text, ".ascii", Quoted(bytes))),
            &Chunk::Address(target, offset) => {
                reference(text, target);
                op!(text, ".8byte", Operand::Global(target, offset));
            }
        }
        written = offset + chunk.size();
    }
    // An empty object still has an address of its own, unless it only marks a place in a section.
    zeros(text, data.size.max(global.section.is_none().into()) - written);
}

pub fn is_zeroed(data: &Data) -> bool {
    data.chunks.iter().all(|(_, chunk)| is_zero(chunk))
}

fn is_zero(chunk: &Chunk) -> bool {
    matches!(chunk, Chunk::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0))
}

fn zeros(text: &mut Text, count: u64) {
    if count > 0 {
        op!(text, ".zero", count);
    }
}

fn section(text: &mut Text, named: &NamedSections, global: &Global, data: &Data) {
    let zeroed = is_zeroed(data);
    let small = (1..=SMALL_DATA).contains(&data.size) && !text.globals.pic;
    let (name, flags) = match global.section.as_deref() {
        Some(name) => return named.enter(text, name),
        None if global.thread_local => (if zeroed { ".tbss" } else { ".tdata" }, "awT"),
        None if data.constant && is_relocated(data) => (".data.rel.ro", "aw"),
        None if data.constant => (".rodata", "a"),
        None if zeroed => (if small { ".sbss" } else { ".bss" }, "aw"),
        None => (if small { ".sdata" } else { ".data" }, "aw"),
    };
    let kind = if name.ends_with("bss") { "@nobits" } else { "@progbits" };
    op!(text, ".section", name, Quoted(flags.as_bytes()), kind);
}

fn is_relocated(data: &Data) -> bool {
    data.chunks.iter().any(|(_, chunk)| matches!(chunk, Chunk::Address(..)))
}

/// The flags of the sections that the source names. Each has those of all its members, since the assembler lets none
/// change.
#[derive(Default)]
struct NamedSections<'a>(FxHashMap<&'a str, [bool; 3]>);

impl<'a> NamedSections<'a> {
    fn new(globals: &'a Globals) -> NamedSections<'a> {
        let mut sections = NamedSections::default();
        for member in globals.symbols.values() {
            let Some(name) = member.section.as_deref() else { continue };
            let [writable, executable, thread_local] = sections.0.entry(name).or_default();
            match &member.definition {
                Definition::Data(data) => *writable |= !data.constant || is_relocated(data),
                Definition::Function => *executable = true,
                _ => continue,
            }
            *thread_local |= member.thread_local;
        }
        sections
    }

    fn enter(&self, text: &mut Text, name: &str) {
        let letters =
            self.0[name].into_iter().zip("wxT".chars()).filter_map(|(is_set, letter)| is_set.then_some(letter));
        op!(text, ".section", Quoted(name.as_bytes()), ("\"a", letters.collect::<String>().as_str(), "\""));
    }
}

fn hooks(text: &mut Text, array: &str, hooks: &[Hook]) {
    for hook in hooks {
        let suffix = hook.priority.map_or_else(String::new, |priority| format!(".{priority:05}"));
        op!(text, ".section", (array, suffix.as_str()), "\"aw\"");
        op!(text, ".balign", 8u64);
        op!(text, ".8byte", hook.function);
    }
}
