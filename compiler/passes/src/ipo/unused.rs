//! `unused`: finds the functions and data that nothing outside the module can reach.
//!
//! It marks from the exported symbols, those that an attribute keeps, and the constructors and
//! destructors. The result needs no witness: it is right if nothing that stays names what goes.

use vouch_ir::{Definition, Function, Linkage, Module, SecondaryMap, Symbol};

/// The definitions that can be removed.
pub fn run(module: &Module) -> Vec<Symbol> {
    let symbols = &module.globals.symbols;
    let mut bodies = SecondaryMap::<Symbol, Option<&Function>>::new();
    for function in &module.functions {
        bodies[function.symbol] = Some(function);
    }
    let is_root = |&symbol: &Symbol| {
        let global = &symbols[symbol];
        global.used
            || global.section.is_some()
            || !matches!(global.linkage, Linkage::Internal | Linkage::Inline)
    };
    let hooks = module
        .constructors
        .iter()
        .chain(&module.destructors)
        .map(|hook| hook.function);
    let mut pending: Vec<Symbol> = symbols.keys().filter(is_root).chain(hooks).collect();
    let mut is_needed = SecondaryMap::<Symbol, bool>::new();
    while let Some(symbol) = pending.pop() {
        if !std::mem::replace(&mut is_needed[symbol], true) {
            pending.extend(symbols[symbol].named_symbols());
            pending.extend(bodies[symbol].into_iter().flat_map(Function::named_symbols));
        }
    }
    let is_defined = |symbol: Symbol| {
        matches!(
            symbols[symbol].definition,
            Definition::Function | Definition::Data(_) | Definition::Alias(_)
        )
    };
    symbols
        .keys()
        .filter(|&symbol| !is_needed[symbol] && is_defined(symbol))
        .collect()
}
