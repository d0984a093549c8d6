//! The object's symbols, and which of the module's each one is.

use crate::assembly::AssemblyNames;
use crate::elf::{self, Elf, Home, Relocation};
use crate::{Check, Checker, require};
use object::elf::{
    STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_FUNC, STT_NOTYPE, STT_OBJECT, STT_TLS, STV_DEFAULT,
    STV_HIDDEN, STV_INTERNAL, STV_PROTECTED, SymbolType,
};
use rustc_hash::FxHashMap;
use vouch_ir::{Definition, Global, Linkage, Module, SecondaryMap, Symbol, Visibility};

pub struct Symbols {
    /// The index of the object's symbol that has each one's name.
    indices: SecondaryMap<Symbol, Option<usize>>,
    /// The other way round.
    owners: Vec<Option<Symbol>>,
    in_assembly: AssemblyNames,
}

impl Symbols {
    pub fn new(module: &Module, elf: &Elf) -> Check<Symbols> {
        let globals = &module.globals;
        let names = Vec::from_iter(globals.symbols.keys().map(|it| (globals.link_name(it), it)));
        let by_name: FxHashMap<&[u8], Symbol> = names
            .iter()
            .map(|(name, symbol)| (name.as_bytes(), *symbol))
            .collect();
        require(
            by_name.len() == names.len(),
            "two symbols have one name in it",
        )?;
        let owners = Vec::from_iter(elf.symbols.iter().map(|it| by_name.get(it.name).copied()));
        let mut indices = SecondaryMap::<Symbol, Option<usize>>::new();
        for (index, owner) in owners.iter().enumerate().skip(1) {
            if let Some(owner) = *owner
                && indices[owner].replace(index).is_some()
            {
                return Err(format!("it has two symbols {}", globals.link_name(owner)));
            }
        }
        let in_assembly = AssemblyNames::of(module);
        for (name, symbol) in &names {
            if let Some(versioned) = in_assembly
                .versioned(name)
                .filter(|_| indices[*symbol].is_none())
            {
                indices[*symbol] = elf
                    .symbols
                    .iter()
                    .position(|it| it.name == versioned.as_bytes());
            }
        }
        Ok(Symbols {
            indices,
            owners,
            in_assembly,
        })
    }

    /// The module's symbol that has the name of the object's symbol of this index.
    pub fn owner(&self, index: usize) -> Option<Symbol> {
        self.owners[index].filter(|_| index != 0)
    }
}

/// The type of a definition's symbol.
fn kind_of(global: &Global) -> SymbolType {
    match global.definition {
        Definition::Function => STT_FUNC,
        _ if global.thread_local => STT_TLS,
        _ => STT_OBJECT,
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn is_in_assembly(&self, name: &str) -> bool {
        self.symbols.in_assembly.has(name)
    }

    /// Whether the text may have made the name stand for the relocation's symbol, as `.set` does.
    fn is_redirected(&self, name: &str, relocation: &Relocation) -> bool {
        let found = String::from_utf8_lossy(self.elf.symbols[relocation.symbol].name);
        self.is_in_assembly(name) && self.is_in_assembly(&found)
    }

    fn entry(&self, symbol: Symbol) -> Option<elf::Symbol<'a>> {
        self.symbols.indices[symbol].map(|index| self.elf.symbols[index])
    }

    /// The symbol of a function or a datum, which has been checked but for its place and size.
    pub(crate) fn definition(&self, symbol: Symbol) -> Check<elf::Symbol<'a>> {
        let global = &self.module.globals.symbols[symbol];
        self.defined_as(symbol, kind_of(global))
    }

    fn defined_as(&self, symbol: Symbol, kind: SymbolType) -> Check<elf::Symbol<'a>> {
        let global = &self.module.globals.symbols[symbol];
        let entry = self.entry(symbol).ok_or("the object does not define it")?;
        if !self.is_in_assembly(&global.name) {
            require(entry.kind == kind, "its symbol has the wrong type")?;
            check_binding(global, &entry)?;
        }
        Ok(entry)
    }

    pub(crate) fn check_alias(&self, symbol: Symbol, target: Symbol) -> Check {
        let kind = kind_of(&self.module.globals.symbols[target]);
        let entry = self.defined_as(symbol, kind)?;
        // The linker gives each common symbol a place of its own.
        require(entry.home != Home::Common, "its target has no place yet")?;
        let is_same = self.entry(target).is_some_and(|target| {
            (entry.home, entry.value, entry.size) == (target.home, target.value, target.size)
        });
        require(is_same, "it is not at its target's place, with its size")
    }

    /// A symbol that the object should not define. One that is not used need not be there at all.
    pub(crate) fn check_external(&self, symbol: Symbol) -> Check {
        let global = &self.module.globals.symbols[symbol];
        let Some(entry) = self.entry(symbol) else {
            return Ok(());
        };
        // A routine may be called where the declaration of that name is not used.
        let is_routine = is_plain_reference(&entry) && self.module.globals.is_routine(&global.name);
        if is_routine || self.is_in_assembly(&global.name) {
            return Ok(());
        }
        require(entry.home == Home::Undefined, "the object defines it")?;
        let kind = if global.thread_local {
            STT_TLS
        } else {
            STT_NOTYPE
        };
        require(entry.kind == kind, "its symbol has the wrong type")?;
        check_binding(global, &entry)
    }

    /// Whether the relocation names this symbol of the module, apart from its addend.
    pub(crate) fn names(&self, relocation: &Relocation, symbol: Symbol) -> bool {
        match self.symbols.indices[symbol] {
            Some(index) => index == relocation.symbol,
            None => self.is_redirected(&self.module.globals.symbols[symbol].name, relocation),
        }
    }

    /// Whether the relocation names the helper or the accessor of this name.
    pub(crate) fn names_routine(&self, relocation: &Relocation, name: &str) -> bool {
        let entry = &self.elf.symbols[relocation.symbol];
        let is_declared = self.symbols.owner(relocation.symbol).is_some();
        let is_right = entry.name == name.as_bytes() && (is_declared || is_plain_reference(entry));
        is_right || self.is_redirected(name, relocation)
    }

    /// The section and the offset that a relocation names by a label. The linker moves a label with
    /// its code but leaves an addend alone, so there must be none.
    pub(crate) fn label(&self, relocation: &Relocation) -> Check<(usize, u64)> {
        let entry = &self.elf.symbols[relocation.symbol];
        let is_label = (entry.binding, entry.kind, relocation.addend) == (STB_LOCAL, STT_NOTYPE, 0);
        match entry.home {
            Home::Section(section) if is_label && relocation.symbol != 0 => {
                Ok((section, entry.value))
            }
            _ => Err("its relocation does not name a local label".into()),
        }
    }
}

pub fn is_plain_reference(entry: &elf::Symbol) -> bool {
    entry.home == Home::Undefined
        && (entry.binding, entry.kind, entry.other.0) == (STB_GLOBAL, STT_NOTYPE, 0)
}

fn check_binding(global: &Global, entry: &elf::Symbol) -> Check {
    let declared = match global.visibility {
        Visibility::Default => STV_DEFAULT,
        Visibility::Protected => STV_PROTECTED,
        Visibility::Hidden => STV_HIDDEN,
        Visibility::Internal => STV_INTERNAL,
    };
    let (binding, visibility) = match global.linkage {
        Linkage::Internal => (STB_LOCAL, STV_DEFAULT),
        // The definition elsewhere says how visible it is.
        Linkage::Inline => (STB_GLOBAL, STV_DEFAULT),
        Linkage::Weak => (STB_WEAK, declared),
        Linkage::External | Linkage::Common => (STB_GLOBAL, declared),
    };
    require(entry.binding == binding, "its symbol has the wrong binding")?;
    require(
        entry.other.0 == visibility.0,
        "its symbol has the wrong visibility",
    )
}
