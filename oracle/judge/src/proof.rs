//! Proves a module's way through the passes, and counts the verdicts.

use crate::{Error, Injector, Origin, Pair, Validator, Verdict};
use std::collections::{BTreeMap, HashMap};
use vouch_driver::{Decision, Observer, PASSES, Pass, Plan, Step};
use vouch_ir::{Module, Symbol};

/// What one pass did to one function, over all its runs: the worst verdict stands.
#[derive(Clone, Debug)]
pub struct PassResult {
    pub pass: &'static str,
    pub changed: bool,
    pub verdict: Verdict,
    /// Every run that was not proved was undone.
    pub undone: bool,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionReport {
    pub file: String,
    pub name: String,
    pub line: u32,
    /// Its size before the first pass.
    pub instructions: usize,
    pub results: Vec<PassResult>,
    /// A pass left it ill-formed, so the later ones did not run.
    pub halted: bool,
}

impl FunctionReport {
    pub(crate) fn new(module: &Module, function: &vouch_ir::Function, file: &str) -> FunctionReport {
        let source = module.files.get(usize::from(function.loc.file)).filter(|_| function.loc.line != 0);
        FunctionReport {
            file: source.map_or(file, String::as_str).into(),
            name: module.name_of(function).into(),
            line: function.loc.line,
            instructions: function.inst_count(),
            ..FunctionReport::default()
        }
    }

    /// If no pass was checked, nothing was proved.
    pub fn is_proved(&self) -> bool {
        !self.results.is_empty() && self.failures().next().is_none()
    }

    pub fn failures(&self) -> impl Iterator<Item = &PassResult> {
        self.results.iter().filter(|result| result.verdict != Verdict::Proved)
    }

    fn record(&mut self, run: PassResult) {
        let Some(earlier) = self.results.iter_mut().find(|result| result.pass == run.pass) else {
            return self.results.push(run);
        };
        earlier.changed |= run.changed;
        if run.verdict > earlier.verdict {
            (earlier.verdict, earlier.undone) = (run.verdict, run.undone);
        }
    }
}

/// Counts of functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct PassCounts {
    pub ran: usize,
    pub changed: usize,
    /// Of those changed.
    pub proved: usize,
    pub unknown: usize,
    pub refuted: usize,
}

/// The counts of each pass that was checked.
#[derive(Clone, Debug, Default)]
pub struct Coverage(BTreeMap<(Option<usize>, &'static str), PassCounts>);

impl Coverage {
    pub fn add(&mut self, report: &Report) {
        for result in report.functions.iter().flat_map(|function| &function.results) {
            let order = PASSES.iter().position(|pass| pass.name == result.pass);
            let counts = self.0.entry((order, result.pass)).or_default();
            counts.ran += 1;
            counts.changed += usize::from(result.changed);
            match result.verdict {
                Verdict::Proved => counts.proved += usize::from(result.changed),
                Verdict::Unknown(_) => counts.unknown += 1,
                Verdict::Refuted(_) => counts.refuted += 1,
            }
        }
    }

    /// In the pipeline's order.
    pub fn passes(&self) -> impl Iterator<Item = (&'static str, PassCounts)> {
        self.0.iter().map(|(&(_, pass), &counts)| (pass, counts))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub functions: Vec<FunctionReport>,
    /// What else stands in the way of a proof, outside any function.
    pub doubts: Vec<String>,
}

impl Report {
    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        coverage.add(self);
        coverage
    }

    pub fn failures(&self) -> impl Iterator<Item = (&FunctionReport, &PassResult)> {
        self.functions.iter().flat_map(|function| function.failures().map(move |result| (function, result)))
    }

    pub fn is_refuted(&self) -> bool {
        self.failures().any(|(_, result)| matches!(result.verdict, Verdict::Refuted(_)))
    }

    pub fn is_proved(&self) -> bool {
        self.doubts.is_empty() && self.functions.iter().all(FunctionReport::is_proved)
    }

    /// Whether all the code that came out is proved, once the runs that were undone are left aside.
    pub fn output_is_proved(&self) -> bool {
        self.failures().all(|(_, result)| result.undone)
    }

    /// Whether every function came out of the last pass.
    pub fn is_complete(&self) -> bool {
        self.functions.iter().all(|function| !function.halted)
    }
}

pub struct Prover<'a> {
    /// The passes to prove. If there are none, every pass is.
    pub only: &'a [&'static Pass],
    pub injector: Injector<'a>,
    /// Where an optional pass comes out unknown, keep the function as it was.
    pub undo_unknown: bool,
    pub validator: Validator,
}

impl<'a> Prover<'a> {
    pub fn new(only: &'a [&'static Pass], injector: Injector<'a>) -> Result<Prover<'a>, Error> {
        Ok(Prover { only, injector, undo_unknown: false, validator: Validator::new()? })
    }

    /// Takes the module, which came from `file`, through the plan as far as the last pass to prove.
    pub fn prove(&self, module: &mut Module, plan: &Plan, file: &str) -> Result<Report, Error> {
        let plan = if self.only.is_empty() { plan.clone() } else { plan.through(self.only)? };
        let (files, declared) = (module.files.clone(), module.declared.clone());
        let origins = module
            .functions
            .iter()
            .map(|function| (function.symbol, Origin::new(&files, &declared, function)))
            .collect();
        let mut functions: Vec<_> =
            module.functions.iter().map(|function| FunctionReport::new(module, function, file)).collect();
        for (function, notes) in functions.iter_mut().zip(plan.run(module, &ModuleProof { prover: self, origins })?) {
            (function.results, function.halted) = (notes.results, notes.halted);
        }
        Ok(Report { functions, doubts: Vec::new() })
    }

    fn covers(&self, pass: &Pass) -> bool {
        self.only.is_empty() || self.only.contains(&pass)
    }
}

struct ModuleProof<'a> {
    prover: &'a Prover<'a>,
    origins: HashMap<Symbol, Origin<'a>>,
}

impl Observer for ModuleProof<'_> {
    type Notes = FunctionReport;

    fn watches(&self, pass: &Pass) -> bool {
        self.prover.covers(pass) || self.prover.injector.watches(pass)
    }

    fn observe(&self, mut step: Step, report: &mut FunctionReport) -> Result<Decision, Error> {
        let prover = self.prover;
        prover.injector.plant(&mut step);
        let Step { pass, globals, before, after, witness } = step;
        if !prover.covers(pass) {
            return Ok(Decision::Continue);
        }
        let changed = !before.same_code(after);
        let pair = Pair::of_pass(globals, before, after, witness, &self.origins[&before.symbol]);
        let verdict = if changed { prover.validator.judge(&pair)? } else { Verdict::Proved };
        let decision = match verdict {
            Verdict::Unknown(_) if prover.undo_unknown && pass.optional => Decision::KeepBefore,
            Verdict::Unknown(_) if vouch_ir::verify::function(after, globals).is_err() => Decision::Halt,
            _ => Decision::Continue,
        };
        report.halted = decision == Decision::Halt;
        report.record(PassResult { pass: pass.name, changed, verdict, undone: decision == Decision::KeepBefore });
        Ok(decision)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vouch_driver::{Level, Settings, Source};
    use vouch_faults::Fault;

    /// Both faults make this loop endless, which no replay can refute.
    fn build_with(fault: &str) -> (Report, vouch_interp::Outcome) {
        let bytes = b"int main(void) { int i = 0; while (i < 3) i++; return i; }".to_vec();
        let source = Source { path: "count.c".into(), bytes, is_ir: false };
        let mut module = source.translate(&Settings::default()).unwrap().result;
        let faults = [Fault::named(fault).unwrap()];
        let prover = Prover { undo_unknown: true, ..Prover::new(&[], Injector(&faults)).unwrap() };
        let report = prover.prove(&mut module, &Plan::new(Level::O2), "count.c").unwrap();
        let options = vouch_interp::Options { max_steps: 10_000, ..Default::default() };
        (report, vouch_interp::run(&[&module], &options).outcome)
    }

    #[test]
    fn an_optional_pass_that_is_not_proved_is_undone_and_still_counts_as_unknown() {
        let (report, outcome) = build_with("optimistic-phi");
        assert!(report.output_is_proved() && !report.is_proved() && !report.is_refuted());
        assert_eq!(outcome, vouch_interp::Outcome::Exited(3));
    }

    #[test]
    fn a_required_pass_that_is_not_proved_leaves_the_output_unproved() {
        let (report, outcome) = build_with("missing-phi");
        assert!(!report.output_is_proved() && !report.is_refuted());
        assert_eq!(outcome, vouch_interp::Outcome::OutOfSteps);
    }
}
