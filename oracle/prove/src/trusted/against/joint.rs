//! One table of symbols for two modules.
//!
//! What the linker, assembly or a compiler may know by name pairs by name. Any other static pairs
//! with its namesake or, failing that, with one that is defined alike. Any such pairing is sound,
//! since no two symbols get one partner and partners' definitions are then compared.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use vouch_ir::{
    AsmPiece, Chunk, Declared, Definition, Function, Global, Globals, Linkage, Module, Operand,
    PrimaryMap, Symbol,
};

/// The first module's symbols, followed by those that only the second has.
pub struct JointSymbols {
    pub globals: Globals,
    /// The same, but with the second module's definitions where it has any.
    pub new_globals: Globals,
    /// What each of the second module's symbols is here.
    pub partners: PrimaryMap<Symbol, Symbol>,
    /// The symbols that the two modules define differently.
    pub redefined: BTreeSet<Symbol>,
    /// Those that could as well have had another partner, or none.
    pub guessed: HashSet<Symbol>,
    /// What the two sources say, with the first's types.
    pub declared: Declared,
}

impl JointSymbols {
    pub fn new(before: &Module, after: &Module) -> JointSymbols {
        let (paired, guessed) = pair(before, after);
        let mut globals = before.globals.clone();
        let mut taken: HashSet<String> = globals
            .symbols
            .values()
            .map(|global| global.name.clone())
            .collect();
        let mut place = |(symbol, global): (Symbol, &Global)| {
            paired.get(&symbol).copied().unwrap_or_else(|| {
                let mut name = global.name.clone();
                while !taken.insert(name.clone()) {
                    name += ".new";
                }
                globals.symbols.push(Global {
                    name,
                    ..global.clone()
                })
            })
        };
        let partners: PrimaryMap<Symbol, Symbol> =
            after.globals.symbols.iter().map(&mut place).collect();
        let mut new_globals = globals.clone();
        let mut redefined = BTreeSet::new();
        for (global, &symbol) in after.globals.symbols.values().zip(partners.values()) {
            let mut global = Global {
                name: globals.symbols[symbol].name.clone(),
                ..global.clone()
            };
            references(&mut global).for_each(|target| *target = partners[*target]);
            match before.globals.symbols.get(symbol) {
                None => globals.symbols[symbol] = global.clone(),
                Some(old) if canonical(old) != canonical(&global) => _ = redefined.insert(symbol),
                Some(_) => {}
            }
            new_globals.symbols[symbol] = global;
        }
        let mut declared = before.declared.clone();
        for (&symbol, &effect) in &after.declared.effects {
            declared.effects.entry(partners[symbol]).or_insert(effect);
        }
        JointSymbols {
            globals,
            new_globals,
            partners,
            redefined,
            guessed,
            declared,
        }
    }

    /// A function of the second module in these symbols, with its files numbered from `first_file`.
    pub fn adopt(&self, function: &Function, first_file: usize) -> Function {
        let mut adopted = Function {
            symbol: self.partners[function.symbol],
            ..function.clone()
        };
        for inst in function.insts() {
            for (new, old) in adopted
                .pool
                .args_mut(inst)
                .iter_mut()
                .zip(function.args(inst))
            {
                if let Operand::Global(symbol, offset) = *old {
                    *new = Operand::Global(self.partners[symbol], offset);
                }
            }
        }
        let locs = adopted
            .blocks
            .values_mut()
            .flat_map(|block| &mut block.insts)
            .map(|inst| &mut inst.loc);
        locs.chain([&mut adopted.loc])
            .for_each(|loc| loc.file = loc.file.saturating_add(first_file as u16));
        adopted
    }

    /// What the data and aliases of either module refer to.
    pub fn named_by_data(&self) -> HashSet<Symbol> {
        let globals = self
            .globals
            .symbols
            .values()
            .chain(self.new_globals.symbols.values());
        globals.flat_map(Global::named_symbols).collect()
    }

    /// The symbols that the functions name, and those that data leads to from there.
    pub fn reached_by<'f>(
        &self,
        functions: impl IntoIterator<Item = &'f Function>,
    ) -> BTreeSet<Symbol> {
        let mut reached = BTreeSet::new();
        let mut pending = functions
            .into_iter()
            .flat_map(Function::named_symbols)
            .collect::<Vec<_>>();
        while let Some(symbol) = pending.pop() {
            if reached.insert(symbol) {
                for globals in [&self.globals, &self.new_globals] {
                    pending.extend(globals.symbols[symbol].named_symbols());
                }
            }
        }
        reached
    }
}

/// What a symbol must share with its partner, or nothing if it is to have none by this rule.
type Key = fn(&Global, &[&str]) -> Option<String>;

/// The first module's partner for each of the second's symbols that has one, and the partners that
/// were guessed.
fn pair(before: &Module, after: &Module) -> (HashMap<Symbol, Symbol>, HashSet<Symbol>) {
    // The front end numbers static locals and literals after a dot, and a literal has no name
    // before it.
    fn stem(global: &Global) -> Option<&str> {
        (global.linkage == Linkage::Internal)
            .then(|| global.name.trim_end_matches(char::is_numeric))
    }
    // From the surest likeness to the loosest: the name, and then ever less of the stem, the
    // definition and the users.
    const RULES: [Key; 6] = [
        |global, _| {
            (!stem(global).is_some_and(|stem| stem.ends_with('.'))).then(|| global.name.clone())
        },
        |global, users| Some(format!("{} {} {users:?}", stem(global)?, outline(global))),
        |global, _| Some(format!("{} {}", stem(global)?, outline(global))),
        |global, users| stem(global).map(|_| format!("{} {users:?}", outline(global))),
        |global, _| stem(global).map(|_| outline(global)),
        |global, users| {
            stem(global)
                .filter(|stem| !stem.starts_with(".str"))
                .map(|stem| format!("{stem} {users:?}"))
        },
    ];
    let mut paired = HashMap::new();
    let mut guessed = HashSet::new();
    let mut taken = HashSet::new();
    let users = [before, after].map(users);
    let by_name_only = [before, after].map(known_by_name);
    let signatures = [before, after].map(|it| {
        it.functions
            .iter()
            .map(|it| (it.symbol, &it.signature))
            .collect::<HashMap<_, _>>()
    });
    for (rank, rule) in RULES.into_iter().enumerate() {
        let key = |side: usize, symbol: Symbol, global: &Global| {
            if by_name_only[side].contains(&symbol) {
                return (rank == 0).then(|| global.name.clone());
            }
            let key = rule(global, users[side].get(&symbol).map_or(&[], Vec::as_slice))?;
            Some(if rank == 0 {
                key
            } else {
                format!("{key} {:?}", signatures[side].get(&symbol))
            })
        };
        let mut waiting: HashMap<String, VecDeque<Symbol>> = HashMap::new();
        for (symbol, global) in before
            .globals
            .symbols
            .iter()
            .filter(|(symbol, _)| !taken.contains(symbol))
        {
            if let Some(key) = key(0, symbol, global) {
                waiting.entry(key).or_default().push_back(symbol);
            }
        }
        for (symbol, global) in after.globals.symbols.iter() {
            if paired.contains_key(&symbol) {
                continue;
            }
            let Some(rivals) = key(1, symbol, global).and_then(|key| waiting.get_mut(&key)) else {
                continue;
            };
            if rank > 0 && rivals.len() > 1 {
                guessed.extend(rivals.iter().copied());
            }
            if let Some(partner) = rivals.pop_front() {
                taken.insert(partner);
                paired.insert(symbol, partner);
            }
        }
    }
    (paired, guessed)
}

/// The statics whose names are part of the program's meaning: those that assembly may name, and
/// those that would take the place of a routine to which a compiler makes calls of its own.
pub fn known_by_name(module: &Module) -> HashSet<Symbol> {
    let pieces = module
        .functions
        .iter()
        .flat_map(|function| function.asms.values())
        .flat_map(|asm| &asm.template);
    let inline = pieces.filter_map(|piece| {
        if let AsmPiece::Text(text) = piece {
            Some(text)
        } else {
            None
        }
    });
    let is_separator =
        |character: char| !character.is_alphanumeric() && !matches!(character, '_' | '.' | '$');
    let words: HashSet<&str> = module
        .asm
        .iter()
        .chain(inline)
        .flat_map(|text| text.split(is_separator))
        .collect();
    let is_known = |global: &Global| {
        let name = global.name.as_str();
        // The number that a static local gets differs between compilers, so nothing can name one.
        let is_local = name.trim_end_matches(char::is_numeric).ends_with('.');
        words.contains(name)
            || (global.used && !is_local)
            || vouch_driver::may_be_called_implicitly(name)
    };
    let statics = module
        .globals
        .symbols
        .iter()
        .filter(|(_, global)| global.linkage == Linkage::Internal);
    statics
        .filter(|(_, global)| is_known(global))
        .map(|(symbol, _)| symbol)
        .collect()
}

/// The names of the functions that name each symbol, in order.
fn users(module: &Module) -> HashMap<Symbol, Vec<&str>> {
    let mut users: HashMap<Symbol, BTreeSet<&str>> = HashMap::new();
    for function in &module.functions {
        for symbol in function.named_symbols() {
            users
                .entry(symbol)
                .or_default()
                .insert(module.name_of(function));
        }
    }
    users
        .into_iter()
        .map(|(symbol, names)| (symbol, names.into_iter().collect()))
        .collect()
}

/// The same definition, however its bytes were cut into chunks.
fn canonical(global: &Global) -> (Global, BTreeMap<u64, u8>) {
    let mut global = global.clone();
    let mut bytes = BTreeMap::new();
    if let Definition::Data(data) = &mut global.definition {
        data.chunks.retain(|(start, chunk)| {
            let Chunk::Bytes(own) = chunk else {
                return true;
            };
            bytes.extend(
                (*start..)
                    .zip(own.iter().copied())
                    .filter(|&(_, byte)| byte != 0),
            );
            false
        });
    }
    (global, bytes)
}

/// A definition without its name and those of the symbols that it names.
fn outline(global: &Global) -> String {
    let mut anonymous = Global {
        name: String::new(),
        ..global.clone()
    };
    references(&mut anonymous).for_each(|target| *target = Symbol::from_u32(0));
    format!("{:?}", canonical(&anonymous))
}

/// The symbols that a definition names.
fn references(global: &mut Global) -> impl Iterator<Item = &mut Symbol> {
    let (alias, chunks) = match &mut global.definition {
        Definition::Alias(target) => (Some(target), &mut [][..]),
        Definition::Data(data) => (None, &mut data.chunks[..]),
        _ => (None, &mut [][..]),
    };
    let addresses = chunks.iter_mut().filter_map(|(_, chunk)| match chunk {
        Chunk::Address(target, _) => Some(target),
        Chunk::Bytes(_) => None,
    });
    alias.into_iter().chain(addresses)
}
