//! Proves that one module refines another that someone else rewrote, function by function and with no witness.
//!
//! Symbols pair by name. A proof of a function takes the module around it for granted, so all else that the two
//! modules hold must be alike.

use crate::{Error, FunctionReport, Origin, Pair, PassResult, Report, Validator, Verdict};
use std::collections::{HashMap, HashSet};
use vouch_driver::map_largest_first;
use vouch_ir::{Chunk, Definition, Function, Global, Globals, Hook, Linkage, Module, Operand, PrimaryMap, Symbol};

/// What stands for the pass in the results.
pub const REWRITE: &str = "rewrite";

/// `file` is where `after` came from.
pub fn prove_against(before: &Module, after: &Module, file: &str) -> Result<Report, Error> {
    let validator = Validator::new()?;
    let joint = Joint::new(&before.globals, &after.globals);
    let bodies: HashMap<Symbol, &Function> =
        before.functions.iter().map(|function| (function.symbol, function)).collect();
    let prove = |function: &Function| {
        let new = joint.adopt(function);
        let verdict = match bodies.get(&new.symbol) {
            None => Verdict::Unknown("the first file does not define it".into()),
            Some(old) => match joint.doubt_about(old).or_else(|| joint.doubt_about(&new)) {
                Some(name) => Verdict::Unknown(format!("it uses {name}, which may differ between the two files")),
                None => {
                    let origin = &Origin::new(&before.files, old);
                    validator.judge(&Pair { globals: &joint.globals, old, new: &new, witness: None, origin })?
                }
            },
        };
        let results = vec![PassResult { pass: REWRITE, changed: true, verdict, undone: false }];
        Ok(FunctionReport { results, ..FunctionReport::new(after, function, file) })
    };
    let functions = map_largest_first(&after.functions, |function| function.inst_count(), prove);
    Ok(Report {
        functions: functions.into_iter().collect::<Result<_, Error>>()?,
        doubts: joint.differences(before, after),
    })
}

/// The first module's symbols, followed by those that only the second has.
struct Joint {
    globals: Globals,
    /// What each of the second module's symbols is here.
    namesakes: PrimaryMap<Symbol, Symbol>,
    /// The symbols that the two modules define differently, in order.
    redefined: Vec<Symbol>,
}

impl Joint {
    fn new(before: &Globals, after: &Globals) -> Joint {
        let known: HashMap<&str, Symbol> =
            before.symbols.iter().map(|(symbol, global)| (&*global.name, symbol)).collect();
        let mut globals = before.clone();
        let pair =
            |global: &Global| known.get(&*global.name).copied().unwrap_or_else(|| globals.symbols.push(global.clone()));
        let namesakes: PrimaryMap<Symbol, Symbol> = after.symbols.values().map(pair).collect();
        let mut redefined = Vec::new();
        for (global, &symbol) in after.symbols.values().zip(namesakes.values()) {
            let mut global = global.clone();
            references(&mut global).for_each(|target| *target = namesakes[*target]);
            match before.symbols.get(symbol) {
                None => globals.symbols[symbol] = global,
                Some(old) if *old != global => redefined.push(symbol),
                Some(_) => {}
            }
        }
        redefined.sort();
        Joint { globals, namesakes, redefined }
    }

    fn adopt(&self, function: &Function) -> Function {
        let mut adopted = Function { symbol: self.namesakes[function.symbol], ..function.clone() };
        for inst in function.insts() {
            for (new, old) in adopted.pool.args_mut(inst).iter_mut().zip(function.args(inst)) {
                if let Operand::Global(symbol, offset) = *old {
                    *new = Operand::Global(self.namesakes[symbol], offset);
                }
            }
        }
        adopted
    }

    /// A symbol that the function names, and that is redefined or could lead to one that is.
    fn doubt_about(&self, function: &Function) -> Option<&str> {
        if self.redefined.is_empty() {
            return None;
        }
        function.insts().flat_map(|inst| function.args(inst)).find_map(|&arg| {
            let Operand::Global(symbol, _) = arg else { return None };
            let global = &self.globals.symbols[symbol];
            let doubtful =
                self.redefined.binary_search(&symbol).is_ok() || references(&mut global.clone()).next().is_some();
            doubtful.then_some(&*global.name)
        })
    }

    fn differences(&self, before: &Module, after: &Module) -> Vec<String> {
        let name = |symbol: Symbol| &self.globals.symbols[symbol].name;
        let mut doubts: Vec<String> =
            self.redefined.iter().map(|&symbol| format!("the two files define {} differently", name(symbol))).collect();
        let in_second: HashSet<Symbol> = self.namesakes.values().copied().collect();
        for (symbol, global) in self.globals.symbols.iter().filter(|(_, global)| is_exported(global)) {
            match (before.globals.symbols.is_valid(symbol), in_second.contains(&symbol)) {
                (true, true) => {}
                (true, false) => doubts.push(format!("only the first file defines {}", global.name)),
                (false, _) => doubts.push(format!("only the second file defines {}", global.name)),
            }
        }
        let adopted = |hooks: &[Hook]| -> Vec<Hook> {
            hooks.iter().map(|hook| Hook { function: self.namesakes[hook.function], ..*hook }).collect()
        };
        if before.constructors != adopted(&after.constructors) || before.destructors != adopted(&after.destructors) {
            doubts.push("the two files' constructors or destructors differ".into());
        }
        if before.asm != after.asm {
            doubts.push("the two files' assembly at file scope differs".into());
        }
        doubts
    }
}

/// The symbols that a definition names.
fn references(global: &mut Global) -> impl Iterator<Item = &mut Symbol> {
    let (alias, chunks) = match &mut global.definition {
        Definition::Alias(target) => (Some(target), &mut [][..]),
        Definition::Data(data) => (None, &mut data.chunks[..]),
        _ => (None, &mut [][..]),
    };
    let addresses = chunks.iter_mut().filter_map(|(_, chunk)| match chunk {
        Chunk::Address(target, _) => Some(target),
        Chunk::Bytes(_) => None,
    });
    alias.into_iter().chain(addresses)
}

/// Whether code outside the module can reach the definition.
fn is_exported(global: &Global) -> bool {
    let defined = !matches!(global.definition, Definition::ExternalFunction | Definition::ExternalData { .. });
    defined
        && (global.used || global.section.is_some() || !matches!(global.linkage, Linkage::Internal | Linkage::Inline))
}
