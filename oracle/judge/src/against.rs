//! Proves that one module refines another that someone else rewrote, function by function and with no witness.
//!
//! A proof of a function takes the module around it for granted, so all else that the two modules hold must be alike.

use crate::joint::Joint;
use crate::refute::Effort;
use crate::{Error, FunctionReport, Origin, Pair, PassResult, Report, Validator, Verdict};
use std::collections::{HashMap, HashSet};
use vouch_driver::{guarded, map_largest_first};
use vouch_ir::{Definition, Function, Global, Hook, Linkage, Loc, Module, Symbol};

/// What stands for the pass in the results.
pub const REWRITE: &str = "rewrite";

impl Validator {
    /// `paths` are where the two modules came from.
    pub fn prove_against(&self, before: &Module, after: &Module, paths: [&str; 2]) -> Result<Report, Error> {
        let joint = Joint::new(before, after);
        let files = [&before.files[..], &after.files].concat();
        let bodies: HashMap<Symbol, &Function> = before.functions.iter().map(|it| (it.symbol, it)).collect();
        let report = |module, function, path, verdict| {
            let results = vec![PassResult { pass: REWRITE, changed: true, verdict, undone: false }];
            FunctionReport { results, ..FunctionReport::new(module, function, path) }
        };
        let prove = |function| {
            let new = joint.adopt(function, before.files.len());
            let verdict = match bodies.get(&new.symbol) {
                None => Verdict::Unknown(format!("{} does not define it", paths[0])),
                Some(old) => self.judge_rewrite(&joint, old, &new, &Origin::new(&files, &before.declared, old))?,
            };
            Ok(report(after, function, paths[1], verdict))
        };
        let functions = map_largest_first(&after.functions, |function| function.inst_count(), prove);
        let mut functions: Vec<FunctionReport> = functions.into_iter().collect::<Result<_, Error>>()?;
        let kept: HashSet<Symbol> = after.functions.iter().map(|function| joint.partners[function.symbol]).collect();
        for lost in before.functions.iter().filter(|function| !kept.contains(&function.symbol)) {
            functions.push(report(
                before,
                lost,
                paths[0],
                Verdict::Unknown(format!("{} does not define it", paths[1])),
            ));
        }
        Ok(Report { functions, doubts: differences(&joint, before, after) })
    }

    fn judge_rewrite(&self, joint: &Joint, old: &Function, new: &Function, origin: &Origin) -> Result<Verdict, Error> {
        let (Joint { globals, new_globals, .. }, reached) = (joint, joint.reached_by([old, new]));
        let name = |symbol: &Symbol| &globals.symbols[*symbol].name;
        let redefined = reached.intersection(&joint.redefined).next();
        let obstacle = match redefined {
            _ if old.signature != new.signature => Some("its signature differs between the two files".into()),
            _ => redefined.map(|symbol| format!("it uses {}, which the two files define differently", name(symbol))),
        };
        let pair = Pair { globals, new_globals, old, new, witness: None, origin, starts_differ: redefined.is_some() };
        // A proof of a wrong rewrite can take many seconds to fail, and most show on the first few inputs.
        let effort = if obstacle.is_some() { Effort::THOROUGH } else { Effort::QUICK };
        let refute = || pair.counterexample(pair.sample(effort)?, Loc::default());
        let verdict = match (guarded("the search for an input", pair.name(), refute).ok().flatten(), obstacle) {
            (Some(difference), Some(obstacle)) => Verdict::Refuted(format!("{obstacle}\n{difference}")),
            (None, Some(obstacle)) => Verdict::Unknown(obstacle),
            (Some(difference), None) => Verdict::Refuted(difference),
            (None, None) => self.judge(&pair)?,
        };
        Ok(match (verdict, reached.iter().find(|symbol| joint.guessed.contains(symbol))) {
            (Verdict::Refuted(difference), Some(symbol)) => Verdict::Unknown(format!(
                "it is not clear which static of the second file stands for {}; with the first that could:\n{difference}",
                name(symbol)
            )),
            (verdict, _) => verdict,
        })
    }
}

/// What differs outside the functions.
fn differences(joint: &Joint, before: &Module, after: &Module) -> Vec<String> {
    let name = |symbol: Symbol| &joint.globals.symbols[symbol].name;
    let mut doubts: Vec<String> =
        joint.redefined.iter().map(|&symbol| format!("the two files define {} differently", name(symbol))).collect();
    let in_second: HashSet<Symbol> = joint.partners.values().copied().collect();
    for (symbol, global) in joint.globals.symbols.iter().filter(|(_, global)| is_exported_data(global)) {
        match (before.globals.symbols.is_valid(symbol), in_second.contains(&symbol)) {
            (true, true) => {}
            (true, false) => doubts.push(format!("only the first file defines {}", global.name)),
            (false, _) => doubts.push(format!("only the second file defines {}", global.name)),
        }
    }
    let adopted = |hooks: &[Hook]| -> Vec<Hook> {
        hooks.iter().map(|hook| Hook { function: joint.partners[hook.function], ..*hook }).collect()
    };
    if before.constructors != adopted(&after.constructors) || before.destructors != adopted(&after.destructors) {
        doubts.push("the two files' constructors or destructors differ".into());
    }
    if before.asm != after.asm {
        doubts.push("the two files' assembly at file scope differs".into());
    }
    if before.globals.pic != after.globals.pic {
        doubts.push("only one of the files is position-independent".into());
    }
    doubts
}

/// Whether it is data or an alias that code outside the module can reach.
fn is_exported_data(global: &Global) -> bool {
    matches!(global.definition, Definition::Data(_) | Definition::Alias(_))
        && (global.used || global.section.is_some() || !matches!(global.linkage, Linkage::Internal | Linkage::Inline))
}
