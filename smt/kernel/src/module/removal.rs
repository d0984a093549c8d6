//! Proves that definitions may be dropped from a module: nothing that stays could tell.

use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::{Linkage, Module, Symbol};

/// What would miss a definition.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Missed {
    /// For each function that stays, a removed symbol that it names, or that data leads to from there.
    pub by_functions: FxHashMap<Symbol, Symbol>,
    /// Those that other modules, the start-up code or any data that stays may refer to.
    pub otherwise: Vec<Symbol>,
}

/// What would notice if these definitions were dropped from the module. Dropping them is safe if nothing would.
pub fn missed_after_removal(module: &Module, removed: &[Symbol]) -> Missed {
    let symbols = &module.globals.symbols;
    let gone = removed.iter().copied().collect::<FxHashSet<Symbol>>();
    let mut holders: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
    for (symbol, global) in symbols.iter().filter(|(symbol, _)| !gone.contains(symbol)) {
        global
            .named_symbols()
            .for_each(|named| holders.entry(named).or_default().push(symbol));
    }
    let hooks: FxHashSet<Symbol> = module
        .constructors
        .iter()
        .chain(&module.destructors)
        .map(|hook| hook.function)
        .collect();
    let is_reachable = |symbol: &Symbol| {
        let global = &symbols[*symbol];
        let is_exported = global.used
            || global.section.is_some()
            || !matches!(global.linkage, Linkage::Internal | Linkage::Inline);
        is_exported || hooks.contains(symbol) || holders.contains_key(symbol)
    };
    let otherwise = removed.iter().copied().filter(is_reachable).collect();

    let mut leads_to: FxHashMap<Symbol, Symbol> = FxHashMap::default();
    let mut pending: Vec<(Symbol, Symbol)> =
        removed.iter().map(|&symbol| (symbol, symbol)).collect();
    while let Some((symbol, lost)) = pending.pop() {
        if leads_to.insert(symbol, lost).is_none() {
            pending.extend(
                holders
                    .get(&symbol)
                    .into_iter()
                    .flatten()
                    .map(|&holder| (holder, lost)),
            );
        }
    }
    let staying = module
        .functions
        .iter()
        .filter(|function| !gone.contains(&function.symbol));
    let by_functions = staying.filter_map(|it| {
        Some((
            it.symbol,
            *it.named_symbols().find_map(|named| leads_to.get(&named))?,
        ))
    });
    Missed {
        by_functions: by_functions.collect(),
        otherwise,
    }
}
