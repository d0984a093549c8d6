//! Which section each definition goes in.

use super::Options;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use vouch_ir::{Chunk, Data, Definition, Global, Globals, Hook, Linkage, Module, Symbol, Target};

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

/// Whether the linker allots the object, which then lies in no section of this file.
pub fn is_common(global: &Global) -> bool {
    global.linkage == Linkage::Common && !global.thread_local && global.section.is_none()
}

/// The bytes that the object takes. An empty one still has an address of its own, unless it only
/// marks a place in a section.
pub fn extent(global: &Global, data: &Data) -> u64 {
    data.size.max(global.section.is_none().into())
}

pub fn code_alignment(globals: &Globals, asked: Option<u32>) -> u32 {
    asked.unwrap_or(0).max(Target::of(globals).code_alignment())
}

/// A section that is loaded.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Section<'a> {
    pub name: Cow<'a, str>,
    pub flags: Flags,
    /// Whether it has only zeros, which the file leaves out. Where this is not given, the name tells.
    pub is_nobits: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub writable: bool,
    pub executable: bool,
    pub thread_local: bool,
    pub retained: bool,
}

/// Each constructor and destructor, with the section that holds its address.
pub fn hooks(module: &Module) -> impl Iterator<Item = (Section<'static>, Symbol)> {
    let place = |array: &'static str, hook: &Hook| {
        let name = match hook.priority {
            Some(priority) => format!("{array}.{priority:05}").into(),
            None => array.into(),
        };
        let section = Section {
            name,
            flags: Flags {
                writable: true,
                ..Flags::default()
            },
            is_nobits: None,
        };
        (section, hook.function)
    };
    let constructors = module.constructors.iter();
    let destructors = module.destructors.iter();
    let constructors = constructors.map(move |hook| place(".init_array", hook));
    constructors.chain(destructors.map(move |hook| place(".fini_array", hook)))
}

/// Chooses the sections of a module's definitions.
pub struct Placement<'a> {
    globals: &'a Globals,
    options: Options,
    /// The flags of the sections that the source names. Each has those of all its members, since the
    /// assembler lets none change.
    named: FxHashMap<&'a str, Flags>,
}

impl<'a> Placement<'a> {
    pub fn new(globals: &'a Globals, options: Options) -> Placement<'a> {
        let mut named = FxHashMap::<&str, Flags>::default();
        for member in globals.symbols.values() {
            let Some(name) = member.section.as_deref() else {
                continue;
            };
            let flags = named.entry(name).or_insert_with(|| usual_flags(name));
            match &member.definition {
                Definition::Data(data) => {
                    flags.writable |= !data.constant
                        || member.thread_local
                        || (is_relocated(data) && !globals.fixed_address);
                }
                Definition::Function => flags.executable = true,
                _ => continue,
            }
            flags.thread_local |= member.thread_local;
            flags.retained |= member.retained;
        }
        Placement {
            globals,
            options,
            named,
        }
    }

    pub fn of_code(&self, function: Symbol) -> Section<'a> {
        let named = self.named(&self.globals.symbols[function]);
        named.unwrap_or_else(|| self.beside_code(".text", function))
    }

    /// For a function's 64-bit constants. The linker reaches one from `gp` only if its section is
    /// not one that it merges.
    pub fn of_literals(&self, function: Symbol) -> Section<'a> {
        let is_small = self.options.small_data_limit >= 8;
        self.beside_code(if is_small { ".srodata" } else { ".rodata" }, function)
    }

    pub fn of_tables(&self, function: Symbol) -> Section<'a> {
        self.beside_code(self.for_addresses(), function)
    }

    pub fn of_data(&self, global: &'a Global, data: &Data) -> Section<'a> {
        if let Some(section) = self.named(global) {
            return section;
        }
        let is_small =
            (1..=self.options.small_data_limit).contains(&data.size) && !self.globals.pic;
        let base = match (global.thread_local, data.constant) {
            (true, _) if is_zeroed(data) => ".tbss",
            (true, _) => ".tdata",
            (_, true) if is_relocated(data) => self.for_addresses(),
            (_, true) => ".rodata",
            _ if is_zeroed(data) && is_small => ".sbss",
            _ if is_zeroed(data) => ".bss",
            _ if is_small => ".sdata",
            _ => ".data",
        };
        self.usual(base, global, self.options.data_sections)
    }

    /// For constants that hold addresses, which the loader must be able to write unless they are
    /// fixed.
    fn for_addresses(&self) -> &'static str {
        if self.globals.fixed_address {
            ".rodata"
        } else {
            ".data.rel.ro"
        }
    }

    fn beside_code(&self, base: &'static str, function: Symbol) -> Section<'a> {
        let owner = &self.globals.symbols[function];
        self.usual(base, owner, self.options.function_sections)
    }

    fn named(&self, global: &'a Global) -> Option<Section<'a>> {
        let name = global.section.as_deref()?;
        Some(Section {
            name: name.into(),
            flags: self.named[name],
            is_nobits: None,
        })
    }

    /// One of the usual sections, or the part of it that is the owner's alone.
    fn usual(&self, base: &'static str, owner: &Global, is_apart: bool) -> Section<'a> {
        let name: Cow<str> = if is_apart || owner.retained {
            // A linker makes `.data.rel.ro` and `.bss.rel.ro` read-only.
            let joint = if owner.name.starts_with("rel.ro") {
                "._"
            } else {
                "."
            };
            format!("{base}{joint}{}", owner.name).into()
        } else {
            base.into()
        };
        let shared = self.named.get(base).filter(|_| name == base);
        let flags = shared.copied().unwrap_or(Flags {
            retained: owner.retained,
            ..usual_flags(base)
        });
        Section {
            name,
            flags,
            is_nobits: Some(base.ends_with("bss")),
        }
    }
}

/// What a section of this name needs for the definitions that go there unasked.
fn usual_flags(name: &str) -> Flags {
    let thread_local = matches!(name, ".tdata" | ".tbss");
    let is_variable = matches!(name, ".data" | ".sdata" | ".bss" | ".sbss" | ".data.rel.ro");
    Flags {
        writable: is_variable || thread_local,
        executable: name == ".text",
        thread_local,
        retained: false,
    }
}
