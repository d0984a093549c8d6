//! Proves a module's way through the passes.

use crate::refute::Effort;
use crate::{
    Error, Evidence, FunctionReport, History, Injector, Origin, Pair, PassResult, Report, Turn,
    Validator, Verdict,
};
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;
use vouch_driver::{Decision, Observer, Pass, Plan, Removal, Run, Step, guarded};
use vouch_ir::{Definition, Function, Globals, Loc, Module, Symbol};
use vouch_smt::Missed;

/// What is gathered about a function on its way.
#[derive(Default)]
struct Notes {
    report: FunctionReport,
    /// The position in the plan of the first run that left it unproved.
    unproved_from: Option<usize>,
    /// What was inlined into it, by the position of the run.
    callees: Vec<(usize, Symbol)>,
    turns: Vec<Turn>,
}

impl Notes {
    fn record(&mut self, position: usize, run: PassResult) {
        if run.verdict != Verdict::Proved && !run.undone {
            self.unproved_from.get_or_insert(position);
        }
        self.report.record(run);
    }
}

/// What the new version of a step must refine: the old one, stepping into the calls that the witness names, or with the
/// slots that it names in one place. Also gives those callees.
pub fn old_version<'a>(step: &Step<'a>) -> (Cow<'a, Function>, Vec<Symbol>) {
    if step.witness.entered.is_empty() {
        let overlaid = vouch_smt::with_overlays(step.globals, step.before, &step.witness.overlays);
        return (
            overlaid.map_or(Cow::Borrowed(&**step.before), Cow::Owned),
            Vec::new(),
        );
    }
    let (whole, callees) = vouch_smt::with_entered_calls(
        step.globals,
        step.before,
        &step.witness.entered,
        step.bodies,
    );
    (Cow::Owned(whole), callees)
}

pub struct Prover<'a> {
    /// The passes to prove. If there are none, every pass is.
    pub only: &'a [&'static Pass],
    pub injector: Injector<'a>,
    /// Where an optional pass comes out unknown, keep the function as it was.
    pub undo_unknown: bool,
    /// Whether to keep the history of the function with this name.
    pub keeps_history: &'a (dyn Fn(&str) -> bool + Sync),
    /// It is told the file, the function and the pass as each proof starts.
    pub progress: &'a (dyn Fn(&str, &str, &str) + Sync),
    pub validator: Validator,
}

impl<'a> Prover<'a> {
    pub fn new(only: &'a [&'static Pass], injector: Injector<'a>) -> Result<Prover<'a>, Error> {
        Ok(Prover {
            only,
            injector,
            undo_unknown: false,
            keeps_history: &|_| false,
            progress: &|_, _, _| (),
            validator: Validator::new()?,
        })
    }

    /// Takes the module, which came from `file`, through the plan as far as the last pass to prove.
    pub fn prove(&self, module: &mut Module, plan: &Plan, file: &str) -> Result<Report, Error> {
        let plan = if self.only.is_empty() {
            plan.clone()
        } else {
            plan.through(self.only)?
        };
        let files = module.files.clone();
        let declared = module.declared.clone();
        let origins = module
            .functions
            .iter()
            .map(|function| (function.symbol, Origin::new(&files, &declared, function)))
            .collect();
        let begin = |function: &Function| {
            let is_kept = (self.keeps_history)(module.name_of(function));
            let history = is_kept.then(|| History {
                start: function.clone(),
                turns: Vec::new(),
            });
            FunctionReport {
                history,
                ..FunctionReport::new(module, function, file)
            }
        };
        let mut functions: Vec<_> = module.functions.iter().map(begin).collect();
        let symbols: Vec<Symbol> = module
            .functions
            .iter()
            .map(|function| function.symbol)
            .collect();
        let observer = ModuleProof {
            prover: self,
            file,
            origins,
            doubts: Mutex::default(),
        };
        let mut notes = plan.run(module, &observer)?;
        pass_on_failures(&mut notes, &symbols, &module.globals);
        for (function, Notes { report, turns, .. }) in functions.iter_mut().zip(notes) {
            function.results = report.results;
            function.halted = report.halted;
            function.unproved_callee = report.unproved_callee;
            if let Some(history) = &mut function.history {
                history.turns = turns;
            }
        }
        // A function that was removed before the passes to prove gave them nothing to do.
        let mut is_left = symbols
            .iter()
            .map(|&symbol| module.globals.symbols[symbol].definition == Definition::Function);
        functions.retain(|function| is_left.next() == Some(true) || !function.results.is_empty());
        Ok(Report {
            functions,
            doubts: observer.doubts.into_inner().unwrap_or_default(),
        })
    }

    fn covers(&self, pass: &Pass) -> bool {
        self.only.is_empty() || self.only.contains(&pass)
    }
}

/// A function is no more proved than the bodies that were inlined into it.
fn pass_on_failures(notes: &mut [Notes], symbols: &[Symbol], globals: &Globals) {
    let index_of: HashMap<Symbol, usize> = symbols.iter().copied().zip(0..).collect();
    let entries = notes.iter().enumerate().flat_map(|(caller, it)| {
        it.callees
            .iter()
            .map(move |&(at, callee)| (at, caller, callee))
    });
    for (position, caller, callee) in entries.collect::<BTreeSet<_>>() {
        if notes[index_of[&callee]]
            .unproved_from
            .is_some_and(|failed| failed < position)
        {
            let Notes {
                report,
                unproved_from,
                ..
            } = &mut notes[caller];
            report
                .unproved_callee
                .get_or_insert_with(|| globals.symbols[callee].name.clone());
            *unproved_from = Some(unproved_from.map_or(position, |own| own.min(position)));
        }
    }
}

struct ModuleProof<'a> {
    doubts: Mutex<Vec<String>>,
    prover: &'a Prover<'a>,
    file: &'a str,
    origins: HashMap<Symbol, Origin<'a>>,
}

impl Observer for ModuleProof<'_> {
    type Notes = Notes;

    fn watches(&self, pass: &Pass) -> bool {
        // A callee's failures count against its callers, whether or not inlining is among the passes to prove.
        self.prover.covers(pass)
            || self.prover.injector.watches(pass)
            || matches!(pass.run, Run::WithCallees(_))
    }

    fn observe(&self, mut step: Step, notes: &mut Notes) -> Result<Decision, Error> {
        let prover = self.prover;
        prover.injector.plant(&mut step);
        if !prover.covers(step.pass) {
            notes.callees.extend(
                old_version(&step)
                    .1
                    .into_iter()
                    .map(|callee| (step.position, callee)),
            );
            return Ok(Decision::Continue);
        }
        let (old, callees) = old_version(&step);
        let Step {
            pass,
            position,
            globals,
            before,
            after,
            witness,
            ..
        } = step;
        let changed = !before.same_code(after);
        let pair = Pair::of_pass(globals, &old, after, witness, &self.origins[&before.symbol]);
        let is_same = if let Cow::Owned(old) = &old {
            old.same_code(after)
        } else {
            !changed
        };
        if !is_same {
            (prover.progress)(self.file, pair.name(), pass.name);
        }
        let (verdict, paths) = if is_same {
            (Verdict::Proved, None)
        } else {
            prover.validator.judge(&pair)?
        };
        if (prover.keeps_history)(pair.name()) {
            let evidence = if is_same {
                Evidence::default()
            } else {
                Evidence::new(&prover.validator, &pair, &verdict, paths)
            };
            let verdict = verdict.clone();
            let after = changed.then(|| after.clone());
            notes.turns.push(Turn {
                pass: pass.name,
                verdict,
                evidence,
                after,
                removes: false,
            });
        }
        let decision = match verdict {
            Verdict::Unknown(_) if prover.undo_unknown && pass.optional => Decision::KeepBefore,
            Verdict::Unknown(_) if vouch_ir::verify::function(after, globals).is_err() => {
                Decision::Halt
            }
            _ if !changed => Decision::Unchanged,
            _ => Decision::Continue,
        };
        let undone = decision == Decision::KeepBefore;
        notes.report.halted = decision == Decision::Halt;
        notes.callees.extend(
            callees
                .into_iter()
                .filter(|_| !undone)
                .map(|callee| (position, callee)),
        );
        notes.record(
            position,
            PassResult {
                pass: pass.name,
                changed,
                verdict,
                undone,
            },
        );
        Ok(decision)
    }

    fn observe_removal(&self, removal: Removal, notes: &mut [&mut Notes]) -> Result<(), Error> {
        let Removal {
            pass,
            position,
            module,
            removed,
        } = removal;
        self.prover.injector.observe_removal(
            Removal {
                pass,
                position,
                module,
                removed,
            },
            &mut [],
        )?;
        if !self.prover.covers(pass) {
            return Ok(());
        }
        let missed = vouch_smt::missed_after_removal(module, removed);
        let globals = &module.globals;
        let gone = removed.iter().copied().collect::<HashSet<Symbol>>();
        let undone = self.prover.undo_unknown && missed != Missed::default();
        for (function, notes) in module.functions.iter().zip(notes) {
            let lost = missed.by_functions.get(&function.symbol);
            let origin = &self.origins[&function.symbol];
            let verdict = lost.map_or(Verdict::Proved, |&lost| {
                judge_loss(globals, function, lost, origin)
            });
            let removes = gone.contains(&function.symbol);
            if (self.prover.keeps_history)(module.name_of(function)) {
                let verdict = verdict.clone();
                let evidence = Evidence::default();
                notes.turns.push(Turn {
                    pass: pass.name,
                    verdict,
                    evidence,
                    after: None,
                    removes,
                });
            }
            let changed = lost.is_some() || removes;
            notes.record(
                position,
                PassResult {
                    pass: pass.name,
                    changed,
                    verdict,
                    undone,
                },
            );
        }
        if undone {
            removed.clear();
        } else if let Ok(mut doubts) = self.doubts.lock() {
            let name = |&symbol: &Symbol| &globals.symbols[symbol].name;
            doubts.extend(
                missed
                    .otherwise
                    .iter()
                    .map(|it| format!("{} removed {}, which may be needed", pass.name, name(it))),
            );
        }
        Ok(())
    }
}

/// Looks for an input on which the function misses a definition that it can reach.
fn judge_loss(globals: &Globals, function: &Function, lost: Symbol, origin: &Origin) -> Verdict {
    let reason = format!(
        "it can reach {}, which was removed",
        globals.symbols[lost].name
    );
    let mut new_globals = globals.clone();
    new_globals.undefine(&[lost]);
    let pair = Pair {
        globals,
        new_globals: &new_globals,
        old: function,
        new: function,
        witness: None,
        origin,
        starts_differ: true,
    };
    let refute = || pair.counterexample(pair.sample(Effort::THOROUGH)?, Loc::default());
    match guarded("the search for an input", pair.name(), refute) {
        Ok(Some(difference)) => Verdict::Refuted(format!("{reason}\n{}", difference.story)),
        _ => Verdict::Unknown(reason),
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
        let source = Source {
            path: "count.c".into(),
            bytes,
            is_ir: false,
        };
        let mut module = source.translate(&Settings::default()).unwrap().result;
        let faults = [Fault::named(fault).unwrap()];
        let prover = Prover {
            undo_unknown: true,
            ..Prover::new(&[], Injector(&faults)).unwrap()
        };
        let report = prover
            .prove(&mut module, &Plan::new(Level::O2), "count.c")
            .unwrap();
        let options = vouch_interp::Options {
            max_steps: 10_000,
            ..Default::default()
        };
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
