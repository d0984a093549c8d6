//! Reduction of IR text. The edits need not keep the IR well formed, since the test verifies it.

use crate::search::{Search, Sites};
use crate::text;
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_ir::cfg::Cfg;
use vouch_ir::text::{parse_module, print_module};
use vouch_ir::{
    Block, Chunk, Definition, Function, Global, Inst, Linkage, Loc, Module, Op, Operand, Symbol,
    Var,
};
use vouch_prove::Error;

const EDITS: [fn(&mut Function, &mut Sites); 7] = [
    |function, sites| take_branches(function, sites, 0),
    |function, sites| take_branches(function, sites, 1),
    delete_instructions,
    |function, sites| forward_operands(function, sites, 0),
    |function, sites| forward_operands(function, sites, 1),
    merge_blocks,
    zero_operands,
];

pub fn reduce(search: &mut Search) -> Result<(), Error> {
    loop {
        let before = search.best.clone();
        let parsed = parse_module(&before)
            .ok()
            .filter(|module| vouch_ir::verify::module(module).is_ok());
        let Some(mut module) = parsed else {
            return text::reduce(search);
        };
        forget_locations(&mut module);
        if !search.offer(print_module(&module).into())? {
            return text::reduce(search);
        }
        let printed = search.best.clone();
        search.try_edit(&mut module, usize::MAX, &|module, sites| {
            propose(module, sites, &delete_unused_symbols)
        })?;
        for edit in EDITS {
            let edit_all = |module: &mut Module, sites: &mut Sites| {
                for function in &mut module.functions {
                    edit(function, sites);
                }
            };
            search.try_edit(&mut module, usize::MAX, &|module, sites| {
                propose(module, sites, &edit_all)
            })?;
            search.try_edit(&mut module, usize::MAX, &|module, sites| {
                propose(module, sites, &delete_unused_symbols)
            })?;
        }
        // What is left of a deleted symbol is a line that declares it.
        text::delete_lines(search)?;
        if search.best == printed || search.best == before {
            return Ok(());
        }
    }
}

fn propose(
    module: &Module,
    sites: &mut Sites,
    edit: &dyn Fn(&mut Module, &mut Sites),
) -> Option<(Module, Vec<u8>)> {
    let mut module = module.clone();
    edit(&mut module, sites);
    let text = sites.any_taken().then(|| print_module(&module))?;
    Some((module, text.into()))
}

fn forget_locations(module: &mut Module) {
    module.files.clear();
    for function in &mut module.functions {
        function.loc = Loc::default();
        for inst in function
            .blocks
            .values_mut()
            .flat_map(|block| &mut block.insts)
        {
            inst.loc = Loc::default();
        }
    }
}

fn delete_unused_symbols(module: &mut Module, sites: &mut Sites) {
    let mut used = FxHashSet::<Symbol>::default();
    for function in &module.functions {
        used.extend(
            function
                .insts()
                .flat_map(|inst| function.args(inst))
                .filter_map(|&arg| match arg {
                    Operand::Global(symbol, _) if symbol != function.symbol => Some(symbol),
                    _ => None,
                }),
        );
    }
    for (symbol, global) in &module.globals.symbols {
        let Definition::Data(data) = &global.definition else {
            continue;
        };
        used.extend(data.chunks.iter().filter_map(|(_, chunk)| match *chunk {
            Chunk::Address(target, _) if target != symbol => Some(target),
            _ => None,
        }));
    }
    for (symbol, global) in module
        .globals
        .symbols
        .iter_mut()
        .filter(|(symbol, _)| !used.contains(symbol))
    {
        if matches!(
            global.definition,
            Definition::Function | Definition::Data(_)
        ) && sites.take()
        {
            *global = Global::new(
                global.name.clone(),
                Definition::ExternalFunction,
                Linkage::External,
            );
            module
                .functions
                .retain(|function| function.symbol != symbol);
        }
    }
}

/// Turns branches into jumps to their successor number `which`.
fn take_branches(function: &mut Function, sites: &mut Sites, which: usize) {
    for block in function.layout.clone() {
        let successors: Vec<Block> = function.successors(block).collect();
        if successors.len() > 1 && sites.take() {
            function.blocks[block].insts.pop();
            function.push(
                block,
                Op::Jump,
                &[],
                &[successors[which].into()],
                Loc::default(),
            );
        }
    }
    let cfg = Cfg::new(function);
    for block in function
        .layout
        .extract_if(.., |block| !cfg.is_reachable(*block))
    {
        function.blocks[block].insts.clear();
    }
    for block in function.layout.clone() {
        for index in 0..function.phis(block).len() {
            let inputs = function
                .pool
                .phi_inputs(&function.blocks[block].insts[index]);
            let live =
                inputs.filter(|&(from, _)| function.successors(from).any(|target| target == block));
            let args: Vec<Operand> = live
                .flat_map(|(from, value)| [from.into(), value])
                .collect();
            function
                .pool
                .set_args(&mut function.blocks[block].insts[index], &args);
        }
    }
}

/// Deletes each instruction for which `replacement` gives the operands that stand for its results.
fn replace(
    function: &mut Function,
    replacement: &mut dyn FnMut(&Function, &Inst) -> Option<Vec<Operand>>,
) {
    let mut values = FxHashMap::<Var, Operand>::default();
    for block in function.layout.clone() {
        let mut insts = function.blocks[block].insts.clone();
        insts.retain(|inst| {
            let Some(operands) = replacement(function, inst) else {
                return true;
            };
            for (&result, operand) in function.results(inst).iter().zip(operands) {
                values.insert(
                    result,
                    operand
                        .as_var()
                        .and_then(|var| values.get(&var).copied())
                        .unwrap_or(operand),
                );
            }
            false
        });
        function.blocks[block].insts = insts;
    }
    // A variable that is still assigned elsewhere keeps its uses.
    for result in function
        .insts()
        .flat_map(|inst| function.results(inst))
        .chain(&function.params)
    {
        values.remove(result);
    }
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        for arg in function.pool.args_mut(inst) {
            *arg = arg
                .as_var()
                .and_then(|var| values.get(&var).copied())
                .unwrap_or(*arg);
        }
    }
}

fn delete_instructions(function: &mut Function, sites: &mut Sites) {
    replace(function, &mut |function, inst| {
        let zeros = function
            .results(inst)
            .iter()
            .map(|&var| Operand::Const(function.vars[var].ty, 0));
        (!inst.op.is_terminator() && sites.take()).then(|| zeros.collect())
    });
}

/// Replaces results by their instruction's operand number `which` among those of the same type.
fn forward_operands(function: &mut Function, sites: &mut Sites, which: usize) {
    replace(function, &mut |function, inst| {
        let &[result] = function.results(inst) else {
            return None;
        };
        let alike = |arg: &&Operand| function.type_of(**arg) == Some(function.vars[result].ty);
        let operand = function.args(inst).iter().filter(alike).nth(which)?;
        sites.take().then(|| vec![*operand])
    });
}

fn zero_operands(function: &mut Function, sites: &mut Sites) {
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        for arg in function.pool.args_mut(inst) {
            if let Some(var) = arg.as_var()
                && sites.take()
            {
                *arg = Operand::Const(function.vars[var].ty, 0);
            }
        }
    }
}

/// Appends a block to the only one that jumps to it.
fn merge_blocks(function: &mut Function, sites: &mut Sites) {
    let cfg = Cfg::new(function);
    for block in function.layout.clone().into_iter().rev() {
        let &[from] = cfg.predecessors(block) else {
            continue;
        };
        let jumps = function.blocks[from]
            .insts
            .last()
            .is_some_and(|inst| inst.op == Op::Jump);
        if from == block || !jumps || !function.phis(block).is_empty() || !sites.take() {
            continue;
        }
        let insts = std::mem::take(&mut function.blocks[block].insts);
        function.blocks[from].insts.pop();
        function.blocks[from].insts.extend(insts);
        function.layout.retain(|&other| other != block);
        for next in function.successors(from).collect::<Vec<_>>() {
            for phi in function.phis(next).to_vec() {
                let labels = function
                    .pool
                    .args_mut(&phi)
                    .iter_mut()
                    .filter(|arg| **arg == block.into());
                labels.for_each(|label| *label = from.into());
            }
        }
    }
}
