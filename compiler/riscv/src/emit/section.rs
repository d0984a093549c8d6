//! Which section each definition goes in.

use super::Options;
use super::text::{Quoted, Text, op};
use rustc_hash::FxHashMap;
use vouch_ir::{Chunk, Data, Definition, Global, Globals, Symbol};

pub fn is_zeroed(data: &Data) -> bool {
    data.chunks.iter().all(|(_, chunk)| is_zero(chunk))
}

pub fn is_zero(chunk: &Chunk) -> bool {
    matches!(chunk, Chunk::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0))
}

fn is_relocated(data: &Data) -> bool {
    data.chunks
        .iter()
        .any(|(_, chunk)| matches!(chunk, Chunk::Address(..)))
}

/// A section that the compiler chooses, with its flags.
#[derive(Clone, Copy)]
pub struct Section {
    name: &'static str,
    flags: &'static str,
}

const fn section(name: &'static str, flags: &'static str) -> Section {
    Section { name, flags }
}

impl Section {
    const TEXT: Section = section(".text", "ax");

    /// For constants that hold addresses, which the loader must be able to write unless they are
    /// fixed.
    pub fn of_addresses(globals: &Globals) -> Section {
        if globals.fixed_address {
            section(".rodata", "a")
        } else {
            section(".data.rel.ro", "aw")
        }
    }

    /// For a function's 64-bit constants. The linker reaches one from `gp` only if its section is
    /// not one that it merges.
    pub fn of_literals(options: Options) -> Section {
        let is_small = options.small_data_limit >= 8;
        section(if is_small { ".srodata" } else { ".rodata" }, "a")
    }

    fn of_data(globals: &Globals, global: &Global, data: &Data, options: Options) -> Section {
        let is_zeroed = is_zeroed(data);
        let is_small = (1..=options.small_data_limit).contains(&data.size) && !globals.pic;
        match (global.thread_local, data.constant) {
            (true, _) => section(if is_zeroed { ".tbss" } else { ".tdata" }, "awT"),
            (_, true) if is_relocated(data) => Section::of_addresses(globals),
            (_, true) => section(".rodata", "a"),
            _ if is_zeroed => section(if is_small { ".sbss" } else { ".bss" }, "aw"),
            _ => section(if is_small { ".sdata" } else { ".data" }, "aw"),
        }
    }

    /// Enters it or, given an owner, the part of it that is the owner's alone.
    pub fn enter(self, text: &mut Text, owner: Option<&Global>) {
        let Section { name: base, flags } = self;
        let name = owner.map_or_else(|| base.into(), |owner| format!("{base}.{}", owner.name));
        let is_retained = owner.is_some_and(|owner| owner.retained);
        let flags = flags.to_owned() + if is_retained { "R" } else { "" };
        let kind = if base.ends_with("bss") {
            "@nobits"
        } else {
            "@progbits"
        };
        match owner {
            Some(_) => op!(
                text,
                ".section",
                Quoted(name.as_bytes()),
                Quoted(flags.as_bytes()),
                kind
            ),
            None if base == ".text" => op!(text, ".text"),
            None => op!(text, ".section", base, Quoted(flags.as_bytes()), kind),
        }
    }
}

/// The function, if its code and its tables are to have sections of their own.
pub fn owning_function(globals: &Globals, symbol: Symbol, options: Options) -> Option<&Global> {
    Some(&globals.symbols[symbol]).filter(|global| options.function_sections || global.retained)
}

pub fn enter_code(text: &mut Text, symbol: Symbol, options: Options) {
    match &text.globals.symbols[symbol].section {
        // `NamedSections` has given it its flags.
        Some(name) => op!(text, ".section", Quoted(name.as_bytes())),
        None => Section::TEXT.enter(text, owning_function(text.globals, symbol, options)),
    }
}

/// The flags of the sections that the source names. Each has those of all its members, since the
/// assembler lets none change.
#[derive(Default)]
pub struct NamedSections<'a>(FxHashMap<&'a str, SectionFlags>);

#[derive(Clone, Copy, Default)]
struct SectionFlags {
    writable: bool,
    executable: bool,
    thread_local: bool,
    retained: bool,
}

impl<'a> NamedSections<'a> {
    pub fn new(globals: &'a Globals) -> NamedSections<'a> {
        let mut sections = NamedSections::default();
        for member in globals.symbols.values() {
            let Some(name) = member.section.as_deref() else {
                continue;
            };
            let flags = sections.0.entry(name).or_default();
            match &member.definition {
                Definition::Data(data) => {
                    flags.writable |=
                        !data.constant || (is_relocated(data) && !globals.fixed_address);
                }
                Definition::Function => flags.executable = true,
                _ => continue,
            }
            flags.thread_local |= member.thread_local;
            flags.retained |= member.retained;
        }
        sections
    }

    pub fn enter(&self, text: &mut Text, name: &str) {
        let flags = self.0[name];
        let letters = [
            (flags.writable, 'w'),
            (flags.executable, 'x'),
            (flags.thread_local, 'T'),
            (flags.retained, 'R'),
        ];
        let letters = letters
            .into_iter()
            .filter_map(|(is_set, letter)| is_set.then_some(letter));
        op!(
            text,
            ".section",
            Quoted(name.as_bytes()),
            ("\"a", letters.collect::<String>().as_str(), "\"")
        );
    }

    pub fn enter_data(&self, text: &mut Text, global: &Global, data: &Data, options: Options) {
        let owner = (options.data_sections || global.retained).then_some(global);
        match &global.section {
            Some(name) => self.enter(text, name),
            None => Section::of_data(text.globals, global, data, options).enter(text, owner),
        }
    }
}
