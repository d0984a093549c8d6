//! Builds the module, starting from the definitions that must be kept and lowering only what they
//! reach.
//!
//! A function is lowered with *provisional* symbols, which are the numbers of the typed tree's
//! globals. Each gets its real symbol when it is first needed. Unused declarations and `static`
//! functions, of which headers have thousands, therefore cost nothing here.

use super::flow::Warning;
use super::stmt::{Lowered, lower_function};
use super::{CheckedUnit, sizes};
use crate::Sink;
use crate::tree::{Definition, Global, GlobalId};
use crate::types::Quals;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use vouch_ir::{
    self as ir, Chunk, EntityRef, Hook, Inlining, Linkage, Module, Operand, Symbol, TlsModel,
};

pub fn lower(unit: CheckedUnit, sink: &mut Sink) -> Module {
    let (module, warnings) = link(unit, &[]);
    for (topic, span, message) in warnings {
        sink.warning_on(topic, span, message);
    }
    // A program may walk a named section, so the objects that stay there are laid out as they were
    // defined.
    let kept: FxHashSet<&str> = module
        .globals
        .symbols
        .values()
        .filter(|it| it.section.is_some())
        .map(|it| &*it.name)
        .collect();
    let is_placed = |&id: &GlobalId| kept.contains(&*unit.program.globals[id].link_name);
    let placed: Vec<GlobalId> = unit
        .program
        .objects
        .iter()
        .copied()
        .filter(is_placed)
        .collect();
    if placed.len() > 1 {
        link(unit, &placed).0
    } else {
        module
    }
}

/// The globals of `first` get the first symbols.
fn link(unit: CheckedUnit, first: &[GlobalId]) -> (Module, Vec<Warning>) {
    let globals = &unit.program.globals;
    // Of two definitions under one link name, one is inline. The other comes last and so replaces
    // it.
    let defined = [true, false].into_iter().flat_map(|inline_only| {
        globals
            .iter()
            .filter(move |(_, global)| global.is_defined() && global.inline_only == inline_only)
    });
    let aliased = globals
        .values()
        .filter_map(|global| match global.definition {
            Definition::Alias(target) => Some(globals[target].link_name.as_str()),
            _ => None,
        });
    let mut linker = Linker {
        unit,
        module: Module::default(),
        definitions: defined
            .map(|(id, global)| (global.link_name.as_str(), id))
            .collect(),
        aliased: aliased.collect(),
        by_name: FxHashMap::default(),
        by_provisional: Vec::new(),
        routines: Vec::new(),
        hidden_names: Vec::new(),
        pending: Vec::new(),
        functions: Vec::new(),
        warnings: BTreeMap::new(),
    };
    for id in first {
        linker.symbol(id.provisional_symbol());
    }
    for (id, global) in globals.iter() {
        if is_root(unit, global) {
            linker.add_root(id, global);
        }
    }
    while !linker.pending.is_empty() {
        for (symbol, id) in std::mem::take(&mut linker.pending) {
            linker.module.globals.symbols[symbol].definition = linker.define(symbol, id);
        }
    }
    unit.options.apply_to(&mut linker.module.globals);
    linker.raise_alignments();
    linker.finish()
}

fn is_root(unit: CheckedUnit, global: &Global) -> bool {
    let attributes = &global.attributes;
    let asked_for = || {
        let is_function = matches!(global.definition, Definition::Function(_));
        is_function && unit.options.keep_static_functions && unit.loc(global.span).file == 0
    };
    global.is_defined()
        && !global.inline_only
        && (!global.internal
            || attributes.used
            || attributes.retained
            || attributes.constructor.or(attributes.destructor).is_some()
            || asked_for())
}

struct Linker<'a> {
    unit: CheckedUnit<'a>,
    module: Module,
    definitions: FxHashMap<&'a str, GlobalId>,
    /// These need a place in this object, so none is common.
    aliased: FxHashSet<&'a str>,
    by_name: FxHashMap<&'a str, Symbol>,
    by_provisional: Vec<Option<Symbol>>,
    routines: Vec<&'static str>,
    /// The routines whose names the program gives to statics of its own.
    hidden_names: Vec<&'a str>,
    /// Symbols whose definitions are yet to be lowered.
    pending: Vec<(Symbol, GlobalId)>,
    /// Each with its position in the source.
    functions: Vec<(usize, (ir::Function, sizes::Notes))>,
    /// By that position, since a body may be lowered twice.
    warnings: BTreeMap<usize, Vec<Warning>>,
}

impl<'a> Linker<'a> {
    fn add_root(&mut self, id: GlobalId, global: &Global) {
        let function = self.symbol(id.provisional_symbol());
        let hook = |priority| Hook { function, priority };
        let attributes = &global.attributes;
        self.module
            .constructors
            .extend(attributes.constructor.map(hook));
        self.module
            .destructors
            .extend(attributes.destructor.map(hook));
    }

    fn finish(mut self) -> (Module, Vec<Warning>) {
        let unit = self.unit;
        let mut module = self.module;
        self.functions
            .sort_unstable_by_key(|&(position, _)| position);
        let size_notes: Vec<sizes::Notes>;
        (module.functions, size_notes) = self
            .functions
            .into_iter()
            .map(|(_, function)| function)
            .unzip();
        let declared = unit.program.globals.values().zip(&self.by_provisional);
        let open_ended = declared.filter_map(|(global, &symbol)| {
            symbol.filter(|_| unit.program.types.closed_size(global.ty).is_none())
        });
        sizes::answer(
            &mut module,
            &size_notes,
            &open_ended.collect(),
            unit.options.optimize,
        );
        crate::declare_protector(&mut module);
        if unit.options.describes_variables {
            module.debug = Some(super::debug::describe(unit, &self.by_provisional));
        }
        module.files = unit.sources.files().to_vec();
        module.asm.clone_from(&unit.program.asm);
        if unit.options.describe_types {
            module.declared = super::describe::describe(unit, &module.globals);
        }
        for (global, symbol) in unit.program.globals.values().zip(self.by_provisional) {
            if let (Some(forbidden), Some(symbol)) = (&global.attributes.forbidden, symbol) {
                module.declared.forbidden.insert(symbol, *forbidden.clone());
            }
        }
        for name in self.hidden_names {
            if let Some(&symbol) = self.by_name.get(name) {
                module.globals.symbols[symbol].name += ".static";
            }
        }
        (module, self.warnings.into_values().flatten().collect())
    }

    fn link_name(&self, provisional: Symbol) -> &'a str {
        let globals = &self.unit.program.globals;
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
        let declared = self
            .unit
            .program
            .globals
            .get(GlobalId::new(provisional.index()));
        let is_static = |&id: &GlobalId| self.unit.program.globals[id].internal;
        let symbol = if declared.is_none() && self.definitions.get(name).is_some_and(is_static) {
            self.hidden_names.push(name);
            self.module
                .globals
                .symbols
                .push(super::library::declaration(name))
        } else {
            self.by_name
                .get(name)
                .copied()
                .unwrap_or_else(|| self.add_symbol(name, declared))
        };
        // A reference is weak only if all references to that name are.
        if !self.definitions.contains_key(name)
            && !declared.is_some_and(|global| global.attributes.weak)
        {
            self.module.globals.symbols[symbol].linkage = Linkage::External;
        }
        self.by_provisional
            .resize(self.by_provisional.len().max(provisional.index() + 1), None);
        self.by_provisional[provisional.index()] = Some(symbol);
        symbol
    }

    fn add_symbol(&mut self, name: &'a str, declared: Option<&Global>) -> Symbol {
        let defined = self.definitions.get(name).copied();
        let global = match defined
            .map(|id| &self.unit.program.globals[id])
            .or(declared)
        {
            Some(global) => self.declaration(global),
            None => super::library::declaration(name),
        };
        let symbol = self.module.globals.symbols.push(global);
        self.by_name.insert(name, symbol);
        self.pending.extend(defined.map(|id| (symbol, id)));
        symbol
    }

    fn declaration(&self, global: &Global) -> ir::Global {
        let types = &self.unit.program.types;
        let options = self.unit.options;
        let attributes = &global.attributes;
        let may_be_common = attributes.common.unwrap_or(options.common)
            && attributes.section.is_none()
            && !global.thread_local
            && !self.aliased.contains(global.link_name.as_str());
        let linkage = match global.definition {
            _ if global.internal && global.is_defined() => Linkage::Internal,
            _ if global.inline_only => Linkage::Inline,
            _ if attributes.weak => Linkage::Weak,
            Definition::Tentative if may_be_common => Linkage::Common,
            _ => Linkage::External,
        };
        let definition = if types.is_function(global.ty) {
            ir::Definition::ExternalFunction
        } else {
            let size = if types.is_complete(global.ty) {
                types.size(global.ty)
            } else {
                0
            };
            ir::Definition::ExternalData {
                size,
                align: types.align(global.ty).max(attributes.align.unwrap_or(1)) as u32,
            }
        };
        let visibility = attributes.visibility.or(options
            .visibility
            .filter(|_| global.is_defined() && !global.inline_only));
        ir::Global {
            name: global.link_name.clone(),
            definition,
            linkage,
            visibility: visibility
                .filter(|_| linkage != Linkage::Internal)
                .unwrap_or_default(),
            section: attributes.section.clone().filter(|_| global.is_defined()),
            thread_local: global.thread_local,
            used: (attributes.used || attributes.retained)
                && global.is_defined()
                && !global.inline_only,
            retained: attributes.retained && global.is_defined() && !global.inline_only,
            tls_model: if global.thread_local {
                attributes.tls_model.unwrap_or(options.tls_model)
            } else {
                TlsModel::default()
            },
            no_plt: attributes.no_plt && types.is_function(global.ty),
        }
    }

    /// Where this definition is the one that the program uses, and nothing depends on how it is
    /// packed.
    fn raise_alignments(&mut self) {
        let CheckedUnit {
            program, options, ..
        } = self.unit;
        for (name, &id) in self.definitions.iter().filter(|_| !options.optimize_size) {
            let global = &program.globals[id];
            let is_placed = global.attributes.align.is_some()
                || global.attributes.section.is_some()
                || global.thread_local;
            if let Some(&symbol) = self.by_name.get(name)
                && self.module.globals.is_final(symbol)
                && !is_placed
                && let ir::Definition::Data(data) =
                    &mut self.module.globals.symbols[symbol].definition
            {
                data.align = program.types.preferred_align(global.ty, data.align.into()) as u32;
            }
        }
    }

    fn define(&mut self, symbol: Symbol, id: GlobalId) -> ir::Definition {
        let program = self.unit.program;
        let global = &program.globals[id];
        let (size, mut chunks) = match global.definition {
            Definition::Function(position) => {
                return self.define_function(symbol, global, position);
            }
            Definition::Alias(target) => {
                return ir::Definition::Alias(self.symbol(target.provisional_symbol()));
            }
            Definition::Data { size, ref chunks } => (size, chunks.clone()),
            Definition::None | Definition::Tentative => (program.types.size(global.ty), Vec::new()),
        };
        for (_, chunk) in &mut chunks {
            if let Chunk::Address(target, _) = chunk {
                *target = self.symbol(*target);
            }
        }
        let is_const = global.ty.has(Quals::CONST)
            && !program
                .types
                .deep_quals(global.ty)
                .contains(Quals::VOLATILE);
        let constant = global.read_only
            || is_const && self.module.globals.symbols[symbol].linkage != Linkage::Common;
        ir::Definition::Data(ir::Data {
            size,
            align: program.global_align(id) as u32,
            constant,
            chunks,
        })
    }

    fn define_function(
        &mut self,
        symbol: Symbol,
        global: &Global,
        position: usize,
    ) -> ir::Definition {
        let body = &self.unit.program.functions[position];
        let Lowered {
            mut function,
            size_notes,
            warnings,
        } = lower_function(
            self.unit,
            body,
            symbol,
            &global.attributes,
            &mut self.routines,
        );
        self.warnings.insert(position, warnings);
        // glibc's inline wrappers call the real function under another C name, so that body is no
        // definition of it.
        let is_itself = |named| self.link_name(named) == global.link_name;
        if global.inline_only && function.named_symbols().any(is_itself) {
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
        let hint = if global.declared_inline {
            Inlining::Hinted
        } else {
            Inlining::Default
        };
        function.inlining = global.attributes.inlining.unwrap_or(hint);
        function.align = global.attributes.align.map(|align| align as u32);
        body.options.apply_to(&mut function);
        self.functions.push((position, (function, size_notes)));
        ir::Definition::Function
    }
}
