//! Faults in inlining and in the removal of what it leaves unused.

use super::{Apply, Fault};
use std::collections::HashSet;
use vouch_ir::{Function, Inst, Linkage, Module, Op, Operand, Symbol};

faults! {
    "first-return" in "inline", "an inlined body's last return gives the value of its first, if that is a constant"
        => keep_first_returns;
    "swapped-arguments" in "inline", "two parameters of one type take each other's argument"
        => swap_arguments;
}

pub(super) static LOST_TABLE_ENTRY: Fault = Fault {
    name: "lost-table-entry",
    pass: "unused",
    summary: "a static that only an initialiser names counts as unused",
    apply: Apply::Removal(overlook_initialisers),
};

fn keep_first_returns(before: &Function, after: &mut Function) {
    let new_blocks = after
        .layout
        .iter()
        .filter(|&&block| !before.blocks.is_valid(block));
    let is_result = |phi: &Inst| before.vars.is_valid(after.results(phi)[0]);
    let phis: Vec<Inst> = new_blocks
        .flat_map(|&block| after.phis(block))
        .copied()
        .filter(is_result)
        .collect();
    for phi in phis {
        if let [_, first @ Operand::Const(..), .., last] = after.pool.args_mut(&phi) {
            *last = *first;
        }
    }
}

fn swap_arguments(before: &Function, after: &mut Function) {
    let is_param =
        |inst: &Inst| inst.op == Op::Copy && !before.vars.is_valid(after.results(inst)[0]);
    let passes_two = |pair: &&[Inst]| {
        pair.iter().all(is_param)
            && after.type_of(after.args(&pair[0])[0]) == after.type_of(after.args(&pair[1])[0])
    };
    let first_pair = |&block| {
        after.blocks[block]
            .insts
            .windows(2)
            .find(passes_two)
            .map(|pair| (pair[0], pair[1]))
    };
    for (a, b) in before
        .layout
        .iter()
        .filter_map(first_pair)
        .collect::<Vec<_>>()
    {
        let first = after.args(&a)[0];
        let second = after.args(&b)[0];
        after.pool.args_mut(&a)[0] = second;
        after.pool.args_mut(&b)[0] = first;
    }
}

fn overlook_initialisers(module: &Module, removed: &mut Vec<Symbol>) {
    let named: HashSet<Symbol> = module
        .functions
        .iter()
        .flat_map(Function::named_symbols)
        .collect();
    let symbols = &module.globals.symbols;
    removed.extend(
        symbols
            .values()
            .flat_map(|global| global.named_symbols())
            .filter(|it| !named.contains(it) && symbols[*it].linkage == Linkage::Internal),
    );
    removed.sort_unstable();
    removed.dedup();
}
