//! Joins modules by symbol name, as the linker would, and lays their data out in memory.

use crate::Outcome;
use crate::engine::{Code, Flow, Stop, Value, lower};
use crate::libc::{self, Routine, Runtime};
use rustc_hash::FxHashMap;
use vouch_ir::{
    Chunk, Data, Definition, Global, Hook, Linkage, Module, SecondaryMap, Stage, Symbol, Type,
};

/// Functions have addresses from here on, far enough apart for any alignment that they ask for.
const CODE: u64 = 0x20_0000_0000;
const CODE_STRIDE: u64 = 1 << 12;

pub enum Target<'m> {
    Code(Code<'m>, &'m Module),
    Routine(&'m str, Routine),
    Unknown(&'m str),
}

pub struct Program<'m> {
    targets: Vec<Target<'m>>,
    pub main: u64,
    /// Each in the order that they run.
    pub constructors: Vec<u64>,
    pub destructors: Vec<u64>,
}

impl<'m> Program<'m> {
    pub fn target(&self, address: u64) -> Option<&Target<'m>> {
        let offset = address
            .checked_sub(CODE)
            .filter(|offset| offset.is_multiple_of(CODE_STRIDE))?;
        self.targets.get((offset / CODE_STRIDE) as usize)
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
) -> Flow<Program<'m>> {
    let functions = || {
        modules
            .iter()
            .enumerate()
            .flat_map(|(unit, m)| m.functions.iter().map(move |f| (unit, f)))
    };
    runtime.memory.has_machine_code =
        functions().any(|(_, function)| function.stage != Stage::Generic);

    let mut own: Addresses = vec![SecondaryMap::new(); modules.len()];
    for (index, (unit, function)) in functions().enumerate() {
        own[unit][function.symbol] = function_address(index);
    }
    let mut last_constant = None;
    for constant in [true, false] {
        for (unit, symbol, data) in all_data(modules).filter(|(.., data)| data.constant == constant)
        {
            own[unit][symbol] = runtime.memory.add_static(data.size, data.align.into())?;
            last_constant = if constant {
                Some(own[unit][symbol])
            } else {
                last_constant
            };
        }
    }
    for (unit, symbol, global) in all_symbols(modules) {
        if let Definition::Alias(target) = global.definition {
            own[unit][symbol] = own[unit][target];
        }
    }

    let mut names = exports(modules, &own)?;
    let main = names
        .get("main")
        .ok_or_else(|| error("no module defines `main`".into()))?
        .bits;
    let mut addresses = own.clone();
    let mut imports = Vec::new();
    let function_count = functions().count();
    for (unit, symbol, global) in
        all_symbols(modules).filter(|(.., global)| global.linkage != Linkage::Internal)
    {
        let name = global.name.as_str();
        if let Some(&address) = names.get(name) {
            addresses[unit][symbol] = address;
            continue;
        }
        let mut import = |target| {
            imports.push(target);
            function_address(function_count + imports.len() - 1)
        };
        let address = match (libc::routine(name), runtime.data(name)?, &global.definition) {
            (Some(routine), ..) => import(Target::Routine(name, routine)),
            (_, Some(address), _) => address,
            _ if global.linkage == Linkage::Weak => continue,
            // An inline definition is as good as the one elsewhere that the interpreter cannot see.
            (.., Definition::Function) => own[unit][symbol],
            (.., Definition::ExternalData { .. }) => runtime.memory.add_unknown_data(name),
            _ => import(Target::Unknown(name)),
        };
        names.insert(name, address);
        addresses[unit][symbol] = address;
    }

    for (unit, symbol, data) in all_data(modules) {
        for (offset, chunk) in &data.chunks {
            let at = own[unit][symbol].offset(*offset as i64);
            match chunk {
                Chunk::Bytes(bytes) => runtime.memory.write_bytes(at, bytes)?,
                Chunk::Address(to, by) => {
                    runtime
                        .memory
                        .store(at, Type::Ptr, addresses[unit][*to].offset(*by))?
                }
            }
        }
    }
    last_constant
        .into_iter()
        .for_each(|last| runtime.memory.protect_through(last));

    let code = functions().map(|(unit, function)| {
        Target::Code(
            lower(
                function,
                &modules[unit].globals,
                &|symbol| addresses[unit][symbol],
                constants,
                false,
            ),
            modules[unit],
        )
    });
    let targets = code.chain(imports).collect();
    let mut destructors = hooks(modules, &addresses, |module| &module.destructors);
    destructors.reverse();
    Ok(Program {
        targets,
        main,
        constructors: hooks(modules, &addresses, |module| &module.constructors),
        destructors,
    })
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

/// The definition that wins each name: a strong one, else the largest common one, else the first weak one.
fn exports<'m>(modules: &[&'m Module], own: &Addresses) -> Flow<FxHashMap<&'m str, Value>> {
    const STRONG: (u8, u64) = (2, 0);
    let mut best: FxHashMap<&str, ((u8, u64), Value)> = FxHashMap::default();
    for (unit, symbol, global) in all_symbols(modules) {
        let rank = match (global.linkage, &global.definition) {
            (Linkage::Internal | Linkage::Inline, _) => continue,
            (_, Definition::ExternalFunction | Definition::ExternalData { .. }) => continue,
            (Linkage::Weak, _) => (0, 0),
            (Linkage::Common, Definition::Data(data)) => (1, data.size),
            _ => STRONG,
        };
        match best.get(global.name.as_str()) {
            Some(&(STRONG, _)) if rank == STRONG => {
                return Err(error(format!("`{}` is defined twice", global.name)));
            }
            Some(&(held, _)) if held >= rank => {}
            _ => drop(best.insert(&global.name, (rank, own[unit][symbol]))),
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
