//! Builds the module from its roots outwards, giving a symbol to each global as it is first needed.

use super::Context;
use super::stmt::lower_function;
use crate::tree::{Definition, Global, GlobalId};
use crate::types::Quals;
use rustc_hash::FxHashMap;
use vouch_ir::{self as ir, Chunk, EntityRef, Hook, Inlining, Linkage, Module, Operand, Symbol};

pub fn lower(context: Context) -> Module {
    let globals = &context.program.globals;
    // Of two definitions under one link name, one is inline. The other comes last and so replaces it.
    let defined = [true, false].into_iter().flat_map(|inline_only| {
        globals.iter().filter(move |(_, global)| global.is_defined() && global.inline_only == inline_only)
    });
    let mut linker = Linker {
        context,
        module: Module::default(),
        definitions: defined.map(|(id, global)| (global.link_name.as_str(), id)).collect(),
        by_name: FxHashMap::default(),
        by_provisional: Vec::new(),
        routines: Vec::new(),
        pending: Vec::new(),
        functions: Vec::new(),
    };
    for (id, global) in globals.iter().filter(|(_, global)| is_root(context, global)) {
        let function = linker.symbol(id.provisional_symbol());
        linker.module.constructors.extend(global.traits.constructor.map(|priority| Hook { function, priority }));
        linker.module.destructors.extend(global.traits.destructor.map(|priority| Hook { function, priority }));
    }
    while !linker.pending.is_empty() {
        for (symbol, id) in std::mem::take(&mut linker.pending) {
            linker.module.globals.symbols[symbol].definition = linker.define(symbol, id);
        }
    }
    let Linker { mut module, mut functions, .. } = linker;
    functions.sort_unstable_by_key(|&(position, _)| position);
    module.functions = functions.into_iter().map(|(_, function)| function).collect();
    module.globals.pic = context.options.pic;
    module.files = context.sources.files().to_vec();
    module.asm.clone_from(&context.program.asm);
    if context.options.describe_types {
        module.declared = super::describe::describe(context, &module.globals);
    }
    module
}

fn is_root(context: Context, global: &Global) -> bool {
    let traits = &global.traits;
    let asked_for = || {
        let is_function = matches!(global.definition, Definition::Function(_));
        is_function && context.options.keep_static_functions && context.sources.loc(global.span).file == 0
    };
    global.is_defined()
        && !global.inline_only
        && (!global.internal || traits.used || traits.constructor.or(traits.destructor).is_some() || asked_for())
}

struct Linker<'a> {
    context: Context<'a>,
    module: Module,
    definitions: FxHashMap<&'a str, GlobalId>,
    by_name: FxHashMap<&'a str, Symbol>,
    by_provisional: Vec<Option<Symbol>>,
    routines: Vec<&'static str>,
    /// Symbols whose definitions are yet to be lowered.
    pending: Vec<(Symbol, GlobalId)>,
    /// Each with its position in the source.
    functions: Vec<(usize, ir::Function)>,
}

impl<'a> Linker<'a> {
    fn link_name(&self, provisional: Symbol) -> &'a str {
        let globals = &self.context.program.globals;
        match globals.get(GlobalId::new(provisional.index())) {
            Some(global) => &global.link_name,
            None => self.routines[provisional.index() - globals.len()],
        }
    }

    fn symbol(&mut self, provisional: Symbol) -> Symbol {
        if let Some(&Some(symbol)) = self.by_provisional.get(provisional.index()) {
            return symbol;
        }
        let name = self.link_name(provisional);
        let declared = self.context.program.globals.get(GlobalId::new(provisional.index()));
        let symbol = self.by_name.get(name).copied().unwrap_or_else(|| self.add_symbol(name, declared));
        // A reference is weak only if all references to that name are.
        if !self.definitions.contains_key(name) && !declared.is_some_and(|global| global.traits.weak) {
            self.module.globals.symbols[symbol].linkage = Linkage::External;
        }
        self.by_provisional.resize(self.by_provisional.len().max(provisional.index() + 1), None);
        self.by_provisional[provisional.index()] = Some(symbol);
        symbol
    }

    fn add_symbol(&mut self, name: &'a str, declared: Option<&Global>) -> Symbol {
        let defined = self.definitions.get(name).copied();
        let global = match defined.map(|id| &self.context.program.globals[id]).or(declared) {
            Some(global) => self.declaration(global),
            None => super::library::declaration(name),
        };
        let symbol = self.module.globals.symbols.push(global);
        self.by_name.insert(name, symbol);
        self.pending.extend(defined.map(|id| (symbol, id)));
        symbol
    }

    fn declaration(&self, global: &Global) -> ir::Global {
        let (types, options, traits) = (&self.context.program.types, self.context.options, &global.traits);
        let may_be_common = traits.common.unwrap_or(options.common) && traits.section.is_none() && !global.thread_local;
        let linkage = match global.definition {
            _ if global.internal && global.is_defined() => Linkage::Internal,
            _ if global.inline_only => Linkage::Inline,
            _ if traits.weak => Linkage::Weak,
            Definition::Tentative if may_be_common => Linkage::Common,
            _ => Linkage::External,
        };
        let definition = match types.is_complete(global.ty) {
            _ if types.is_function(global.ty) => ir::Definition::ExternalFunction,
            true => ir::Definition::ExternalData { size: types.size(global.ty) },
            false => ir::Definition::ExternalData { size: 0 },
        };
        let visibility =
            traits.visibility.or(options.visibility.filter(|_| global.is_defined() && !global.inline_only));
        ir::Global {
            name: global.link_name.clone(),
            definition,
            linkage,
            visibility: visibility.filter(|_| linkage != Linkage::Internal).unwrap_or_default(),
            section: traits.section.clone().filter(|_| global.is_defined()),
            thread_local: global.thread_local,
            used: traits.used && global.is_defined() && !global.inline_only,
        }
    }

    fn define(&mut self, symbol: Symbol, id: GlobalId) -> ir::Definition {
        let program = self.context.program;
        let global = &program.globals[id];
        let (size, mut chunks) = match global.definition {
            Definition::Function(position) => return self.define_function(symbol, global, position),
            Definition::Alias(target) => return ir::Definition::Alias(self.symbol(target.provisional_symbol())),
            Definition::Data { size, ref chunks } => (size, chunks.clone()),
            Definition::None | Definition::Tentative => (program.types.size(global.ty), Vec::new()),
        };
        for (_, chunk) in &mut chunks {
            if let Chunk::Address(target, _) = chunk {
                *target = self.symbol(*target);
            }
        }
        let is_const = global.ty.has(Quals::CONST) && !program.types.deep_quals(global.ty).contains(Quals::VOLATILE);
        let constant = global.read_only || is_const && self.module.globals.symbols[symbol].linkage != Linkage::Common;
        ir::Definition::Data(ir::Data { size, align: program.global_align(id) as u32, constant, chunks })
    }

    fn define_function(&mut self, symbol: Symbol, global: &Global, position: usize) -> ir::Definition {
        let body = &self.context.program.functions[position];
        let mut function = lower_function(self.context, body, symbol, &mut self.routines);
        // glibc's inline wrappers call the real function under another C name, so that body is no definition of it.
        let is_itself =
            |arg: &Operand| matches!(*arg, Operand::Global(it, _) if self.link_name(it) == global.link_name);
        if global.inline_only && function.insts().flat_map(|inst| function.args(inst)).any(is_itself) {
            self.module.globals.symbols[symbol].linkage = Linkage::External;
            return ir::Definition::ExternalFunction;
        }
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            for arg in function.pool.args_mut(inst) {
                if let Operand::Global(target, _) = arg {
                    *target = self.symbol(*target);
                }
            }
        }
        let hint = if global.declared_inline { Inlining::Hinted } else { Inlining::Default };
        function.inlining = global.traits.inlining.unwrap_or(hint);
        function.align = global.traits.align.map(|align| align as u32);
        self.functions.push((position, function));
        ir::Definition::Function
    }
}
