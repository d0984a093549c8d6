//! Joins modules by symbol name, as the linker would, and lays their data out in memory.
//!
//! A name that no module defines is taken from the library. One that the library lacks is not an
//! error until the program calls or accesses it.

use super::memory::FlatMemory;
use crate::Outcome;
use crate::engine::{Bytecode, OrStop, PathRecording, Stop, Value, lower};
use crate::libc::{self, Routine, Runtime};
use rustc_hash::FxHashMap;
use vouch_ir::{
    Chunk, Data, Definition, Function, Global, Hook, Linkage, Module, SecondaryMap, Stage, Symbol,
    Type,
};

/// Functions have addresses from here on, far enough apart for any alignment that they ask for.
const CODE: u64 = 0x20_0000_0000;
const CODE_STRIDE: u64 = 1 << 12;

/// What lies at the address of a function.
pub enum LinkedFunction<'m> {
    Defined(Bytecode<'m>, &'m Module),
    /// A function of the library, and its name.
    Routine(&'m str, Routine),
    /// The name of a function that neither the program nor the library has.
    Unknown(&'m str),
}

pub struct Program<'m> {
    functions: Vec<LinkedFunction<'m>>,
    pub main: u64,
    /// Each in the order that they run.
    pub constructors: Vec<u64>,
    pub destructors: Vec<u64>,
}

impl<'m> Program<'m> {
    pub fn function_at(&self, address: u64) -> Option<&LinkedFunction<'m>> {
        let offset = address
            .checked_sub(CODE)
            .filter(|offset| offset.is_multiple_of(CODE_STRIDE))?;
        self.functions.get((offset / CODE_STRIDE) as usize)
    }
}

fn function_address(index: usize) -> Value {
    Value::new(CODE + CODE_STRIDE * index as u64)
}

fn error(why: String) -> Stop {
    Box::new(Outcome::LinkError(why))
}

/// The address of each symbol of each module.
type Addresses = Vec<SecondaryMap<Symbol, Value>>;

/// Appends the functions' constants to `constants`.
pub fn link<'m>(
    modules: &[&'m Module],
    runtime: &mut Runtime,
    constants: &mut Vec<Value>,
) -> OrStop<Program<'m>> {
    runtime.memory.has_machine_code =
        all_functions(modules).any(|(_, function)| function.stage != Stage::Generic);
    let definitions = allocate_definitions(modules, &mut runtime.memory)?;
    let own = &definitions.addresses;
    let exports = exports(modules, own)?;
    let main = exports
        .get("main")
        .ok_or_else(|| error("no module defines `main`".into()))?
        .bits;
    let (addresses, imports) = resolve(modules, own, exports, runtime)?;
    initialise_data(modules, own, &addresses, &mut runtime.memory)?;
    if let Some(last) = definitions.last_constant {
        runtime.memory.protect_through(last);
    }

    let defined = all_functions(modules).map(|(unit, function)| {
        let module = modules[unit];
        let address_of = |symbol| addresses[unit][symbol];
        let code = lower(
            function,
            &module.globals,
            &address_of,
            constants,
            PathRecording::Off,
        );
        LinkedFunction::Defined(code, module)
    });
    let mut destructors = hooks(modules, &addresses, |module| &module.destructors);
    destructors.reverse();
    Ok(Program {
        functions: defined.chain(imports).collect(),
        main,
        constructors: hooks(modules, &addresses, |module| &module.constructors),
        destructors,
    })
}

/// Where each module's own definitions lie, whether or not the program ends up using them.
struct Definitions {
    addresses: Addresses,
    /// Constant data comes before all other data, and ends with this object.
    last_constant: Option<Value>,
}

fn allocate_definitions(modules: &[&Module], memory: &mut FlatMemory) -> OrStop<Definitions> {
    let mut addresses: Addresses = vec![SecondaryMap::new(); modules.len()];
    for (index, (unit, function)) in all_functions(modules).enumerate() {
        addresses[unit][function.symbol] = function_address(index);
    }
    let mut last_constant = None;
    for (unit, symbol, data) in all_data(modules).filter(|(.., data)| data.constant) {
        addresses[unit][symbol] = memory.add_static(data.size, data.align.into())?;
        last_constant = Some(addresses[unit][symbol]);
    }
    for (unit, symbol, data) in all_data(modules).filter(|(.., data)| !data.constant) {
        addresses[unit][symbol] = memory.add_static(data.size, data.align.into())?;
    }
    for (unit, symbol, global) in all_symbols(modules) {
        if let Definition::Alias(target) = global.definition {
            addresses[unit][symbol] = addresses[unit][target];
        }
    }
    Ok(Definitions {
        addresses,
        last_constant,
    })
}

/// The address that each symbol has in the program, and the functions that no module defines, in
/// the order of their addresses. `names` starts as the modules' exports.
fn resolve<'m>(
    modules: &[&'m Module],
    own: &Addresses,
    mut names: FxHashMap<&'m str, Value>,
    runtime: &mut Runtime,
) -> OrStop<(Addresses, Vec<LinkedFunction<'m>>)> {
    let mut addresses = own.clone();
    let mut imports = Vec::new();
    let function_count = all_functions(modules).count();
    for (unit, symbol, global) in all_symbols(modules) {
        if global.linkage == Linkage::Internal {
            continue;
        }
        let name = global.name.as_str();
        if let Some(&address) = names.get(name) {
            addresses[unit][symbol] = address;
            continue;
        }
        let mut import = |function| {
            imports.push(function);
            function_address(function_count + imports.len() - 1)
        };
        let address = match (libc::routine(name), runtime.data(name)?, &global.definition) {
            (Some(routine), ..) => import(LinkedFunction::Routine(name, routine)),
            (_, Some(address), _) => address,
            _ if global.linkage == Linkage::Weak => continue,
            // An inline definition is as good as the one elsewhere that the interpreter cannot see.
            (.., Definition::Function) => own[unit][symbol],
            (.., Definition::ExternalData { .. }) => runtime.memory.add_unknown_data(name),
            _ => import(LinkedFunction::Unknown(name)),
        };
        names.insert(name, address);
        addresses[unit][symbol] = address;
    }
    Ok((addresses, imports))
}

fn initialise_data(
    modules: &[&Module],
    own: &Addresses,
    resolved: &Addresses,
    memory: &mut FlatMemory,
) -> OrStop {
    for (unit, symbol, data) in all_data(modules) {
        for (offset, chunk) in &data.chunks {
            let at = own[unit][symbol].offset(*offset as i64);
            match *chunk {
                Chunk::Bytes(ref bytes) => memory.write_bytes(at, bytes)?,
                Chunk::Address(target, addend) => {
                    memory.store(at, Type::Ptr, resolved[unit][target].offset(addend))?
                }
            }
        }
    }
    Ok(())
}

/// Each function body, with the index of its module.
fn all_functions<'m>(modules: &[&'m Module]) -> impl Iterator<Item = (usize, &'m Function)> {
    let functions = |(unit, &module): (usize, &&'m Module)| {
        module
            .functions
            .iter()
            .map(move |function| (unit, function))
    };
    modules.iter().enumerate().flat_map(functions)
}

fn all_symbols<'m>(modules: &[&'m Module]) -> impl Iterator<Item = (usize, Symbol, &'m Global)> {
    let symbols = |(unit, &module): (usize, &&'m Module)| {
        module
            .globals
            .symbols
            .iter()
            .map(move |(s, g)| (unit, s, g))
    };
    modules.iter().enumerate().flat_map(symbols)
}

fn all_data<'m>(modules: &[&'m Module]) -> impl Iterator<Item = (usize, Symbol, &'m Data)> {
    all_symbols(modules).filter_map(|(unit, symbol, global)| match &global.definition {
        Definition::Data(data) => Some((unit, symbol, data)),
        _ => None,
    })
}

/// How firmly a definition claims its name, from the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common { size: u64 },
    Strong,
}

/// The definition that wins each name: a strong one, else the largest common one, else the first
/// weak one.
fn exports<'m>(modules: &[&'m Module], own: &Addresses) -> OrStop<FxHashMap<&'m str, Value>> {
    let mut best: FxHashMap<&str, (Strength, Value)> = FxHashMap::default();
    for (unit, symbol, global) in all_symbols(modules) {
        let strength = match (global.linkage, &global.definition) {
            (Linkage::Internal | Linkage::Inline, _) => continue,
            (_, Definition::ExternalFunction | Definition::ExternalData { .. }) => continue,
            (Linkage::Weak, _) => Strength::Weak,
            (Linkage::Common, Definition::Data(data)) => Strength::Common { size: data.size },
            _ => Strength::Strong,
        };
        match best.get(global.name.as_str()) {
            Some((Strength::Strong, _)) if strength == Strength::Strong => {
                return Err(error(format!("`{}` is defined twice", global.name)));
            }
            Some(&(held, _)) if held >= strength => {}
            _ => drop(best.insert(&global.name, (strength, own[unit][symbol]))),
        }
    }
    Ok(best
        .into_iter()
        .map(|(name, (_, address))| (name, address))
        .collect())
}

/// By rising priority, and those without one last.
fn hooks(modules: &[&Module], addresses: &Addresses, list: fn(&Module) -> &Vec<Hook>) -> Vec<u64> {
    let mut hooks = Vec::new();
    for (module, addresses) in modules.iter().zip(addresses) {
        hooks.extend(
            list(module)
                .iter()
                .map(|hook| (hook.priority, addresses[hook.function].bits)),
        );
    }
    hooks.sort_by_key(|&(priority, _)| (priority.is_none(), priority));
    hooks.into_iter().map(|(_, address)| address).collect()
}
