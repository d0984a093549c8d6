//! The rules for a module's symbols and data.

use super::{Check, VerifyError, require};
use crate::{Chunk, Data, Definition, Global, Globals, Linkage, Loc, Module, SecondaryMap, Symbol};
use rustc_hash::FxHashSet;

pub fn check(module: &Module) -> Result<(), VerifyError> {
    let globals = &module.globals;
    let error = |place: String, rule: &str| VerifyError {
        place,
        message: rule.to_owned(),
        inst: None,
        loc: Loc::default(),
    };
    let mut bodies = SecondaryMap::<Symbol, usize>::new();
    for function in module
        .functions
        .iter()
        .filter(|function| globals.symbols.is_valid(function.symbol))
    {
        bodies[function.symbol] += 1;
    }
    let mut names = FxHashSet::default();
    for (symbol, global) in &globals.symbols {
        let expected_bodies = usize::from(global.definition == Definition::Function);
        require(
            names.insert(&global.name),
            "another symbol has the same name",
        )
        .and(require(
            bodies[symbol] == expected_bodies,
            "a defined function has one body, other symbols none",
        ))
        .and(check_global(global, globals))
        .map_err(|rule| error(format!("symbol @{}", global.name.escape_debug()), &rule))?;
    }
    let is_code = |symbol| {
        let definition = globals.symbols.get(symbol).map(|global| &global.definition);
        matches!(
            definition,
            Some(Definition::Function | Definition::ExternalFunction | Definition::Alias(_))
        )
    };
    if !module
        .constructors
        .iter()
        .chain(&module.destructors)
        .all(|hook| is_code(hook.function))
    {
        return Err(error(
            "the module".to_owned(),
            "constructors and destructors must be functions",
        ));
    }
    Ok(())
}

fn check_global(global: &Global, globals: &Globals) -> Check {
    let is_zeroed =
        matches!(&global.definition, Definition::Data(data) if data.chunks.iter().all(is_zero));
    require(
        global.linkage != Linkage::Common || is_zeroed,
        "only zeroed data may be common",
    )?;
    match &global.definition {
        Definition::Function | Definition::ExternalFunction => {
            require(!global.thread_local, "a function cannot be thread-local")
        }
        Definition::Alias(target) => {
            let definition = globals
                .symbols
                .get(*target)
                .map(|target| &target.definition);
            let is_defined = matches!(definition, Some(Definition::Function | Definition::Data(_)));
            require(
                is_defined,
                "an alias names a function or data that this module defines",
            )
        }
        Definition::Data(data) => check_data(data, globals),
        Definition::ExternalData { align, .. } => {
            require(align.is_power_of_two(), "an alignment is a power of two")
        }
    }
}

fn is_zero((_, chunk): &(u64, Chunk)) -> bool {
    matches!(chunk, Chunk::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0))
}

fn check_data(data: &Data, globals: &Globals) -> Check {
    require(
        data.align.is_power_of_two(),
        "an alignment is a power of two",
    )?;
    require(
        i64::try_from(data.size).is_ok(),
        "an object is smaller than 2^63 bytes",
    )?;
    let mut end = 0;
    for (offset, chunk) in &data.chunks {
        require(*offset >= end, "chunks are in order and disjoint")?;
        end = offset.saturating_add(chunk.size());
        require(end <= data.size, "a chunk lies past the end of its data")?;
        if let Chunk::Address(target, _) = chunk {
            require(
                globals.symbols.is_valid(*target),
                "a chunk names a symbol that does not exist",
            )?;
        }
    }
    Ok(())
}
