//! Takes a program through the passes once, to both prove and build it.
//!
//! The functions of a generator's headers are the same in every program, and are most of the functions in one. Each is
//! compiled once, and that very code is used again with its verdicts. This is sound because a pass or a proof sees only
//! the function and the symbols that it names, and the key holds all of both.

use std::collections::HashMap;
use std::fmt::Write;
use vouch_driver::{Error, Level, Plan};
use vouch_ir::{Chunk, Definition, Function, Module, Operand, text};
use vouch_judge::{FunctionReport, Injector, Prover, Report};

pub(crate) struct Pipeline<'a> {
    injector: Injector<'a>,
    /// The report is empty if there was no proof.
    known: HashMap<String, (Function, FunctionReport)>,
}

impl<'a> Pipeline<'a> {
    pub fn new(injector: Injector<'a>) -> Pipeline<'a> {
        Pipeline { injector, known: HashMap::new() }
    }

    /// The module came from `file`, and is left as it was unless this succeeds.
    pub fn run(
        &mut self,
        module: &mut Module,
        level: Level,
        prover: Option<&Prover>,
        file: &str,
    ) -> Result<Report, Error> {
        let manner = format!("{level} {}", prover.is_some());
        let keys: Vec<_> = module.functions.iter().map(|function| key(module, function, file, &manner)).collect();
        let recall = |key: &Option<String>| self.known.get(key.as_ref()?).cloned();
        let recalled: Vec<_> = keys.iter().map(recall).collect();

        let originals = std::mem::take(&mut module.functions);
        let unknown = originals.iter().zip(&recalled).filter(|(_, recalled)| recalled.is_none());
        module.functions = unknown.map(|(function, _)| function.clone()).collect();
        let reports = self.run_passes(module, level, prover, file);
        let compiled = std::mem::replace(&mut module.functions, originals);
        let mut compiled = compiled.into_iter().zip(reports?);

        let mut report = Report::default();
        for ((function, key), recalled) in module.functions.iter_mut().zip(keys).zip(recalled) {
            let (code, verdicts) = recalled.unwrap_or_else(|| {
                let fresh = compiled.next().expect("each function was recalled or compiled");
                self.known.extend(key.map(|key| (key, fresh.clone())));
                fresh
            });
            *function = Function { symbol: function.symbol, ..code };
            report.functions.push(verdicts);
        }
        Ok(report)
    }

    fn run_passes(
        &self,
        module: &mut Module,
        level: Level,
        prover: Option<&Prover>,
        file: &str,
    ) -> Result<Vec<FunctionReport>, Error> {
        let mut plan = Plan::new(level).verified();
        let mut reports = vec![FunctionReport::default(); module.functions.len()];
        if let Some(prover) = prover {
            // The validator verifies all that it is given.
            let proves_all = prover.only.is_empty();
            let proof = prover.prove(module, &Plan { verify: !proves_all, ..plan.clone() }, file)?;
            let ill_formed = proof.functions.iter().find(|function| function.halted);
            if let Some(last) = ill_formed.and_then(|function| function.failures().last()) {
                return Err(Error::Internal {
                    phase: last.pass,
                    message: last.verdict.detail().unwrap_or_default().into(),
                });
            }
            let done = if proves_all { plan.passes.len() } else { plan.through(prover.only)?.passes.len() };
            plan.passes.drain(..done);
            reports = proof.functions;
        }
        plan.run(module, &self.injector)?;
        Ok(reports)
    }
}

/// Nothing for the program's own functions, which will not be seen again, or if a symbol leads on to others.
fn key(module: &Module, function: &Function, file: &str, manner: &str) -> Option<String> {
    let header = module.files.get(usize::from(function.loc.file)).filter(|&name| name != file)?;
    let globals = &module.globals;
    let mut key = format!("{manner} {} {header}\n{}", globals.pic, text::print_function(function, globals));
    for operand in function.insts().flat_map(|inst| function.args(inst)) {
        let Operand::Global(symbol, _) = *operand else { continue };
        let global = &globals.symbols[symbol];
        match &global.definition {
            Definition::Alias(_) => return None,
            Definition::Data(data) if data.chunks.iter().any(|(_, it)| matches!(it, Chunk::Address(..))) => {
                return None;
            }
            // The code that is used again names the symbol by its number.
            _ => writeln!(key, "{symbol:?} {global:?}").ok()?,
        }
    }
    Some(key)
}
