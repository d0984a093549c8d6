//! A translation unit: its symbols, data and functions.

use crate::{Declared, Function, Operand, PrimaryMap, SecondaryMap, Symbol};
use strum::{Display, EnumString};

/// A translation unit. [`crate::verify::module`] checks the rules stated here.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Every symbol that it defines or refers to.
    pub globals: Globals,
    /// One body for each symbol whose definition is [`Definition::Function`].
    pub functions: Vec<Function>,
    /// The source files that locations refer to.
    pub files: Vec<String>,
    /// Assembly at file scope.
    pub asm: Vec<String>,
    /// The functions that run before `main`.
    pub constructors: Vec<Hook>,
    /// The functions that run after `main` returns or `exit` is called.
    pub destructors: Vec<Hook>,
    /// The C declarations of its symbols, for reports.
    pub declared: Declared,
    /// What `-g` says of the source. The text form leaves it out.
    pub debug: Option<crate::debug::SourceInfo>,
}

/// All that a pass or a proof may know beyond its function. Function passes leave it as it is.
#[derive(Clone, Debug, Default)]
pub struct Globals {
    /// Never renumbered: a symbol whose definition is dropped stays as a declaration.
    pub symbols: PrimaryMap<Symbol, Global>,
    /// The code may go into a shared library, where another module can replace any symbol of
    /// default visibility.
    pub pic: bool,
    /// The code goes into an executable that is linked at a fixed address, so it needs no global
    /// offset table.
    pub fixed_address: bool,
    /// Machine code may access memory at any alignment, as `-mno-strict-align` allows.
    pub misaligned_access: bool,
    /// What `-march` says that the machine has. The text form records all of it but C.
    pub extensions: crate::IsaExtensions,
    /// The ABI is LP64, which passes a float as its bits, so no signature has one. It is set
    /// wherever the machine has no floats.
    pub soft_float_abi: bool,
}

/// The module's functions as they all stood at one point of the pipeline.
pub type Bodies = SecondaryMap<Symbol, Option<Function>>;

/// A function that runs before or after `main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook {
    /// It takes no arguments.
    pub function: Symbol,
    /// Constructors run from the lowest priority to the highest, and then those with none.
    /// Destructors run in the opposite order.
    pub priority: Option<u16>,
}

/// What the module says of a symbol. Symbols are distinct objects, unless one is an alias of the
/// other or either is weak.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// The name that the linker sees. It is unique in the module, and may hold any character.
    pub name: String,
    /// Whether it is code or data, and whether this module defines it.
    pub definition: Definition,
    /// How the linker treats other symbols of the same name.
    pub linkage: Linkage,
    /// Whether it can be seen and replaced from outside a shared library.
    pub visibility: Visibility,
    /// The ELF section that the source asks for, in place of the usual one.
    pub section: Option<String>,
    /// Each thread has its own copy. It is never set on a function.
    pub thread_local: bool,
    /// The compiler keeps it even if nothing refers to it.
    pub used: bool,
    /// The linker keeps it even if nothing refers to it.
    pub retained: bool,
    /// For thread-local data: a model at least this direct may be used.
    pub tls_model: TlsModel,
    /// Calls to it in another module go through the global offset table, and so are never bound
    /// lazily.
    pub no_plt: bool,
}

/// How code finds thread-local data, from the most general to the most direct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TlsModel {
    /// By a call of `__tls_get_addr`, which works in any module.
    #[default]
    GlobalDynamic,
    /// By an offset from `tp` that is loaded from the global offset table.
    InitialExec,
    /// By an offset from `tp` that the linker fixes, which works only in an executable.
    LocalExec,
}

/// What a symbol stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// Its body is in [`Module::functions`].
    Function,
    /// An object, with its initial contents.
    Data(Data),
    /// Another name for a symbol that this module defines, and that is not itself an alias.
    Alias(Symbol),
    /// A function that another module defines.
    ExternalFunction,
    /// An object that another module defines.
    ExternalData {
        /// In bytes, or 0 if the type is incomplete.
        size: u64,
        /// A power of two that its address is a multiple of.
        align: u32,
    },
}

/// How a symbol is resolved between modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Linkage {
    /// Only this module can name it, as with `static`.
    Internal,
    /// Every module's symbol of this name is the same one.
    External,
    /// The linker may replace it. If it is defined nowhere, its address is null.
    Weak,
    /// Zeroed data that the linker merges with others of its name.
    Common,
    /// An inline definition: it may be inlined, but is not emitted, and calls go to a definition
    /// elsewhere.
    Inline,
}

/// A symbol's ELF visibility.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Visibility {
    /// It is exported from a shared library, and another module's definition may replace it.
    #[default]
    Default,
    /// It is exported, but cannot be replaced.
    Protected,
    /// It is not exported.
    Hidden,
    /// As `Hidden`, with ELF's promise that no other module calls it, even through a pointer.
    Internal,
}

/// The definition of an object with static or thread storage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// In bytes, less than 2^63.
    pub size: u64,
    /// A power of two that its address is a multiple of.
    pub align: u32,
    /// It is never written, and no part of it is volatile.
    pub constant: bool,
    /// The contents by offset, in order and disjoint. What they leave out is zero.
    pub chunks: Vec<(u64, Chunk)>,
}

/// A part of an object's initial contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Chunk {
    /// These bytes, in the order of their addresses.
    Bytes(Vec<u8>),
    /// Eight bytes: the address of a symbol plus an offset.
    Address(Symbol, i64),
}

impl Chunk {
    /// The number of bytes that it fills.
    pub fn size(&self) -> u64 {
        match self {
            Chunk::Bytes(bytes) => bytes.len() as u64,
            Chunk::Address(..) => 8,
        }
    }
}

impl Global {
    /// A symbol of default visibility, with no other attribute.
    pub fn new(name: impl Into<String>, definition: Definition, linkage: Linkage) -> Global {
        Global {
            name: name.into(),
            definition,
            linkage,
            visibility: Visibility::Default,
            section: None,
            thread_local: false,
            used: false,
            retained: false,
            tls_model: TlsModel::default(),
            no_plt: false,
        }
    }

    /// The C library gives some of its thread-local objects no symbol, but a function that returns
    /// their address and does nothing else. Such an object is external data, named after that
    /// function with `()`.
    pub fn accessor(&self) -> Option<&str> {
        let is_foreign =
            self.thread_local && matches!(self.definition, Definition::ExternalData { .. });
        self.name.strip_suffix("()").filter(|_| is_foreign)
    }

    /// The symbols that its initialiser or its alias names.
    pub fn named_symbols(&self) -> impl Iterator<Item = Symbol> {
        let (alias, chunks) = match &self.definition {
            Definition::Alias(target) => (Some(*target), &[][..]),
            Definition::Data(data) => (None, &data.chunks[..]),
            _ => (None, &[][..]),
        };
        let address = |(_, chunk): &(u64, Chunk)| {
            if let Chunk::Address(target, _) = *chunk {
                Some(target)
            } else {
                None
            }
        };
        alias.into_iter().chain(chunks.iter().filter_map(address))
    }
}

impl Globals {
    /// Whether the definition in this module is the one that the program will run with.
    pub fn is_final(&self, symbol: Symbol) -> bool {
        let global = &self.symbols[symbol];
        let defined = !matches!(
            global.definition,
            Definition::ExternalFunction | Definition::ExternalData { .. }
        );
        defined
            && match global.linkage {
                Linkage::Internal => true,
                Linkage::External => !self.pic || global.visibility != Visibility::Default,
                Linkage::Weak | Linkage::Common | Linkage::Inline => false,
            }
    }

    /// What the symbol's address is a multiple of, by its declaration.
    pub fn align(&self, symbol: Symbol) -> u32 {
        match self.symbols[symbol].definition {
            Definition::Data(Data { align, .. }) | Definition::ExternalData { align, .. } => align,
            _ => 1,
        }
    }

    /// Turns the definitions of these symbols into external declarations. [`Module::remove`] also
    /// drops their bodies.
    pub fn undefine(&mut self, symbols: &[Symbol]) {
        for &symbol in symbols {
            let global = &mut self.symbols[symbol];
            global.linkage = Linkage::External;
            global.section = None;
            global.definition = match global.definition {
                Definition::Function | Definition::ExternalFunction => Definition::ExternalFunction,
                _ => Definition::ExternalData { size: 0, align: 1 },
            };
        }
    }

    /// The symbol with this name, by a linear search.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.symbols
            .iter()
            .find(|(_, global)| global.name == name)
            .map(|(symbol, _)| symbol)
    }
}

impl Function {
    /// The symbols among its operands, with repeats.
    pub fn named_symbols(&self) -> impl Iterator<Item = Symbol> {
        let args = self.insts().flat_map(|inst| self.args(inst));
        args.filter_map(|&arg| {
            if let Operand::Global(symbol, _) = arg {
                Some(symbol)
            } else {
                None
            }
        })
    }
}

impl Module {
    /// Drops the definitions. The symbols stay, as ones that this module only declares.
    pub fn remove(&mut self, symbols: &[Symbol]) {
        self.globals.undefine(symbols);
        self.functions.retain(|function| {
            self.globals.symbols[function.symbol].definition == Definition::Function
        });
    }

    /// The functions whose code goes into the object, which are all but the inline definitions.
    pub fn emitted_functions(&self) -> impl Iterator<Item = &Function> {
        let linkage = |function: &Function| self.globals.symbols[function.symbol].linkage;
        let functions = self.functions.iter();
        functions.filter(move |function| linkage(function) != Linkage::Inline)
    }

    /// The name that the linker knows the function by.
    pub fn name_of(&self, function: &Function) -> &str {
        &self.globals.symbols[function.symbol].name
    }
}
