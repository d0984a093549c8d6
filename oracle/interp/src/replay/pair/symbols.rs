//! Pairs the symbols of two versions, and gives each pair an address.

use super::Version;
use crate::replay::Input;
use crate::replay::layout::{self, Follow};
use std::collections::{BTreeMap, BTreeSet};
use vouch_ir::{Chunk, Data, Globals, Linkage, Symbol};

/// The contents of a constant that is known by them rather than by its name, such as a string.
fn literal(globals: &Globals, symbol: Symbol) -> Option<&Data> {
    let is_plain = |data: &&Data| {
        data.constant
            && data
                .chunks
                .iter()
                .all(|chunk| matches!(chunk.1, Chunk::Bytes(_)))
    };
    layout::data_of(globals, symbol)
        .filter(is_plain)
        .filter(|_| globals.symbols[symbol].linkage == Linkage::Internal)
}

/// The addresses of the old and the new version's symbols. They pair by name, except that literals
/// pair by contents, since two modules may number them differently.
pub(super) fn symbol_addresses(
    old: Version,
    new: Version,
    input: &Input,
) -> (BTreeMap<String, u64>, BTreeMap<String, u64>) {
    let mut ours = input.symbols.clone();
    let old_symbols = layout::symbols(old.globals, old.function, &ours, Follow::of(input));
    layout::place_symbols(old.globals, &old_symbols, &mut ours);
    let new_symbols = layout::symbols(new.globals, new.function, &ours, Follow::of(input));
    layout::place_symbols(new.globals, &new_symbols, &mut ours);

    let literals = |version: Version<'_>, symbols: &BTreeSet<Symbol>| -> BTreeMap<String, Symbol> {
        let literals = symbols
            .iter()
            .filter(|&&symbol| literal(version.globals, symbol).is_some());
        literals
            .map(|&symbol| (version.globals.symbols[symbol].name.clone(), symbol))
            .collect()
    };
    let mut old_literals = literals(old, &old_symbols);
    let mut new_literals = literals(new, &new_symbols);
    let same =
        |ours: Symbol, theirs: Symbol| literal(old.globals, ours) == literal(new.globals, theirs);
    // The new version may name literals of the old module that the old version does not.
    old_literals.extend(literals(
        old,
        &layout::symbols(old.globals, old.function, &ours, Follow::of(input)),
    ));
    new_literals.retain(|name, &mut symbol| {
        let unchanged = old_literals
            .get(name)
            .is_some_and(|&namesake| same(namesake, symbol));
        !unchanged || old_literals.remove(name).is_none()
    });
    let mut theirs = ours.clone();
    theirs.retain(|name, _| !new_literals.contains_key(name));
    for (name, &symbol) in &new_literals {
        let twin = old_literals
            .iter()
            .find(|&(_, &twin)| same(twin, symbol))
            .map(|(twin, _)| twin.clone());
        if let Some(twin) = twin {
            old_literals.remove(&twin);
            theirs.insert(name.clone(), ours[&twin]);
        }
    }
    // A literal whose contents have changed takes the address of the old one with its name, if
    // that is free, so that reading it shows the difference.
    let unplaced = new_literals
        .keys()
        .filter(|&name| !theirs.contains_key(name) && old_literals.contains_key(name));
    theirs.extend(
        unplaced
            .map(|name| (name.clone(), ours[name]))
            .collect::<Vec<_>>(),
    );
    layout::place_symbols(new.globals, &new_symbols, &mut theirs);
    (ours, theirs)
}
