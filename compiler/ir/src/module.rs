//! A translation unit: its symbols, data and functions.

use crate::{Declared, Function, Operand, PrimaryMap, SecondaryMap, Symbol};
use strum::{Display, EnumString};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub globals: Globals,
    pub functions: Vec<Function>,
    /// The source files that locations refer to.
    pub files: Vec<String>,
    /// Assembly at file scope.
    pub asm: Vec<String>,
    pub constructors: Vec<Hook>,
    pub destructors: Vec<Hook>,
    pub declared: Declared,
}

/// All that a pass or a proof may know beyond its function. Function passes leave it as it is.
#[derive(Clone, Debug, Default)]
pub struct Globals {
    pub symbols: PrimaryMap<Symbol, Global>,
    /// The code may go into a shared library, where another module can replace any symbol of default visibility.
    pub pic: bool,
    /// The code goes into an executable that is linked at a fixed address, so it needs no global offset table.
    pub fixed_address: bool,
    /// Machine code may access memory at any alignment, as `-mno-strict-align` allows.
    pub misaligned_access: bool,
    /// What `-march` says that the machine has. The text form does not record it.
    pub extensions: crate::IsaExtensions,
}

/// The module's functions as they all stood at one point of the pipeline.
pub type Bodies = SecondaryMap<Symbol, Option<Function>>;

/// A function that runs before or after `main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook {
    pub function: Symbol,
    pub priority: Option<u16>,
}

/// Symbols are distinct objects, unless one is an alias of the other or either is weak.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// The name that the linker sees. It is unique in the module, and may hold any character.
    pub name: String,
    pub definition: Definition,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub section: Option<String>,
    pub thread_local: bool,
    /// It is kept even if nothing refers to it.
    pub used: bool,
    /// The linker keeps it even if nothing refers to it.
    pub retained: bool,
    /// For thread-local data: a model at least this direct may be used.
    pub tls_model: TlsModel,
    /// Calls to it in another module go through the global offset table, and so are never bound lazily.
    pub no_plt: bool,
}

/// How code finds thread-local data, from the most general to the most direct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TlsModel {
    #[default]
    GlobalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// Its body is in [`Module::functions`].
    Function,
    Data(Data),
    /// Another name for a symbol that this module defines, and that is not itself an alias.
    Alias(Symbol),
    ExternalFunction,
    /// The size is 0 if the type is incomplete.
    ExternalData {
        size: u64,
        align: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Linkage {
    Internal,
    External,
    /// The linker may replace it. If it is defined nowhere, its address is null.
    Weak,
    /// Zeroed data that the linker merges with others of its name.
    Common,
    /// An inline definition: it may be inlined, but is not emitted, and calls go to a definition elsewhere.
    Inline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Visibility {
    #[default]
    Default,
    Protected,
    Hidden,
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    pub size: u64,
    pub align: u32,
    /// It is never written, and no part of it is volatile.
    pub constant: bool,
    /// The contents by offset, in order and disjoint. What they leave out is zero.
    pub chunks: Vec<(u64, Chunk)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Chunk {
    Bytes(Vec<u8>),
    /// Eight bytes: the address of a symbol plus an offset.
    Address(Symbol, i64),
}

impl Chunk {
    pub fn size(&self) -> u64 {
        match self {
            Chunk::Bytes(bytes) => bytes.len() as u64,
            Chunk::Address(..) => 8,
        }
    }
}

impl Global {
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

    /// The C library gives some of its thread-local objects no symbol, but a function that returns their address and
    /// does nothing else. Such an object is external data, named after that function with `()`.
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

    pub fn name_of(&self, function: &Function) -> &str {
        &self.globals.symbols[function.symbol].name
    }
}
