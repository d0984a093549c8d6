//! What two modules must share outside their functions: data, sections, constructors, assembly and
//! the code model.
//!
//! A proof of a function takes all these for granted, so each difference is a doubt on the whole
//! result.

use super::is_exported;
use super::joint::{JointSymbols, known_by_name};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use vouch_ir::{Definition, Global, Hook, Module, Symbol};

/// What differs outside the functions.
pub fn differences(joint: &JointSymbols, before: &Module, after: &Module) -> Vec<String> {
    let name = |symbol: Symbol| &joint.globals.symbols[symbol].name;
    let mut doubts: Vec<String> = joint
        .redefined
        .iter()
        .map(|&symbol| format!("the two files define {} differently", name(symbol)))
        .collect();
    let in_second: HashSet<Symbol> = joint.partners.values().copied().collect();
    for (symbol, global) in joint
        .globals
        .symbols
        .iter()
        .filter(|(_, global)| is_exported_data(global))
    {
        match (
            before.globals.symbols.is_valid(symbol),
            in_second.contains(&symbol),
        ) {
            (true, true) => {}
            (true, false) => doubts.push(format!("only the first file defines {}", global.name)),
            (false, _) => doubts.push(format!("only the second file defines {}", global.name)),
        }
    }
    let in_first = known_by_name(before)
        .into_iter()
        .filter(|symbol| !in_second.contains(symbol));
    let only_in_second = |symbol: &Symbol| !before.globals.symbols.is_valid(*symbol);
    let added = known_by_name(after)
        .into_iter()
        .map(|symbol| joint.partners[symbol])
        .filter(only_in_second);
    for symbol in in_first.chain(added).collect::<BTreeSet<Symbol>>() {
        doubts.push(format!(
            "only one file has the static {}, whose name may matter",
            name(symbol)
        ));
    }
    let ours = sections(before, |symbol| symbol);
    let theirs = sections(after, |symbol| joint.partners[symbol]);
    let reordered = ours
        .iter()
        .filter(|&(section, members)| theirs.get(section).is_some_and(|it| it != members));
    doubts.extend(reordered.map(|(section, _)| {
        format!("the section {section:?} has other members, or another order")
    }));
    let adopted = |hooks: &[Hook]| -> Vec<Hook> {
        hooks
            .iter()
            .map(|hook| Hook {
                function: joint.partners[hook.function],
                ..*hook
            })
            .collect()
    };
    if before.constructors != adopted(&after.constructors)
        || before.destructors != adopted(&after.destructors)
    {
        doubts.push("the two files' constructors or destructors differ".into());
    }
    if before.asm != after.asm {
        doubts.push("the two files' assembly at file scope differs".into());
    }
    if after.globals.misaligned_access && !before.globals.misaligned_access {
        doubts.push("only the second file may make misaligned accesses".into());
    }
    if (before.globals.extensions, before.globals.soft_float_abi)
        != (after.globals.extensions, after.globals.soft_float_abi)
    {
        doubts.push("the two files are for different machines".into());
    }
    if (before.globals.pic, before.globals.fixed_address)
        != (after.globals.pic, after.globals.fixed_address)
    {
        doubts.push("only one of the files is position-independent".into());
    }
    doubts
}

/// The members of each named section, in order.
fn sections(module: &Module, adopt: impl Fn(Symbol) -> Symbol) -> BTreeMap<&str, Vec<Symbol>> {
    let data = module
        .globals
        .symbols
        .iter()
        .filter(|(_, global)| matches!(global.definition, Definition::Data(_)));
    let mut sections: BTreeMap<&str, Vec<Symbol>> = BTreeMap::new();
    for symbol in data
        .map(|(symbol, _)| symbol)
        .chain(module.functions.iter().map(|function| function.symbol))
    {
        if let Some(section) = &module.globals.symbols[symbol].section {
            sections.entry(section).or_default().push(adopt(symbol));
        }
    }
    sections
}

fn is_exported_data(global: &Global) -> bool {
    matches!(
        global.definition,
        Definition::Data(_) | Definition::Alias(_)
    ) && is_exported(global)
}
