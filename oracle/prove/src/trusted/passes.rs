//! Proves a module's way through a pipeline, one run of a pass at a time.
//!
//! This is translation validation (Pnueli, Siegel and Singerman, "Translation Validation", 1998):
//! the passes are not trusted, and each of their runs is checked. Refinement is transitive, so if
//! each run's output refines its input, the last version of a function refines the first. A proof
//! takes a call for an event that both versions must make alike, so it says nothing of the callee,
//! and functions can be proved apart. Two kinds of pass reach beyond one function:
//!
//! - **Inlining.** The old version is the caller with the callee's body in place of the call. That
//!   body is the callee as it stood at the time, so an earlier failure on the callee counts against
//!   the caller too.
//! - **Removal of definitions.** It is right if nothing that stays can reach what goes.

use crate::needs::runs_needed;
use crate::{
    Cause, Error, FunctionReport, JudgedRemoval, JudgedRun, Listener, Pair, PassResult, Remedy,
    Report, SourceNames, Validator, Verdict,
};
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use vouch_driver::{
    Decision, Observer, Pass, PassRun, Pipeline, RemovalDecision, RemovalRun, Run, Runs,
};
use vouch_ir::{Definition, Function, Globals, Module, Symbol};
use vouch_kernel::Missed;
use vouch_search::Budget;

/// Proves the passes as they run.
pub struct Prover<'a> {
    /// The runs to prove. If there are none, every run is.
    pub only: &'a [Runs],
    /// The functions to report on. If there are none, every function is. Any other is proved only
    /// as far as these need, and may be left unfinished in the module.
    pub functions: &'a [String],
    /// They are told of each proof, and have no say in it.
    pub listeners: &'a [&'a dyn Listener],
    /// What makes the proofs. It keeps its cache from one module to the next.
    pub validator: Validator,
}

impl<'a> Prover<'a> {
    /// One that proves every pass and has no listener. It fails as
    /// [`Validator::new`] does.
    pub fn new() -> Result<Prover<'a>, Error> {
        Ok(Prover {
            only: &[],
            functions: &[],
            listeners: &[],
            validator: Validator::new()?,
        })
    }

    /// Takes the module, which came from `file`, through the pipeline as far as the last pass to
    /// prove. After an error the module is in no useful state.
    pub fn prove(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        file: &str,
    ) -> Result<Report, Error> {
        self.prove_searching(module, pipeline, file, None)
    }

    /// As [`Prover::prove`], but if `searched` is given, a function that is not among them gets only a
    /// quick sample of inputs when its proof fails.
    pub(crate) fn prove_searching(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        file: &str,
        searched: Option<&[String]>,
    ) -> Result<Report, Error> {
        let mut report = self.prove_with(module, pipeline, file, |module, proof| {
            proof
                .pipeline
                .run(module, &ModuleProof { searched, ..proof })
        })?;
        self.prove_encoding_if_chosen(module, pipeline, file, &mut report)?;
        Ok(report)
    }

    /// As [`Prover::prove`], but short of `encode`. `run` takes the module through, and gives the notes on each function.
    pub(super) fn prove_with(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        file: &str,
        run: impl FnOnce(&mut Module, ModuleProof) -> Result<Vec<Notes>, vouch_driver::Error>,
    ) -> Result<Report, Error> {
        let covered = match self.only {
            [] => (0..pipeline.passes.len()).collect(),
            only => pipeline.positions(only)?,
        };
        let pipeline = pipeline.slice(..covered.last().map_or(0, |last| last + 1));
        let chosen = module
            .functions
            .iter()
            .filter(|it| self.is_chosen(module.name_of(it)));
        let needed = (!self.functions.is_empty())
            .then(|| runs_needed(module, &pipeline, chosen.map(|it| it.symbol)))
            .transpose()?;
        let files = module.files.clone();
        let declared = module.declared.clone();
        let mut source_names = HashMap::new();
        let mut functions = Vec::new();
        let mut symbols = Vec::new();
        for function in &module.functions {
            source_names.insert(
                function.symbol,
                SourceNames::new(&files, &declared, function),
            );
            functions.push(FunctionReport::new(module, function, file));
            symbols.push(function.symbol);
        }
        let doubts = Mutex::default();
        let proof = ModuleProof {
            prover: self,
            pipeline: &pipeline,
            covered,
            needed,
            file,
            source_names,
            is_build: false,
            searched: None,
            doubts: &doubts,
        };
        let mut notes = run(module, proof)?;
        if let Some(error) = notes.iter_mut().find_map(|notes| notes.error.take()) {
            return Err(error);
        }
        propagate_failures_to_callers(&mut notes, &symbols, &module.globals);
        for (function, Notes { report, .. }) in functions.iter_mut().zip(notes) {
            function.results = report.results;
            function.halted = report.halted;
            function.unproved_callee = report.unproved_callee;
        }
        // A function that was removed before the passes to prove gave them nothing to do.
        let mut is_left = symbols
            .iter()
            .map(|&symbol| module.globals.symbols[symbol].definition == Definition::Function);
        functions.retain(|function| is_left.next() == Some(true) || !function.results.is_empty());
        functions.retain(|function| self.is_chosen(&function.name));
        let doubts = doubts.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Report {
            functions,
            doubts,
            object: None,
        })
    }

    /// Whether the function is one to report on.
    pub fn is_chosen(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|chosen| chosen == name)
    }
}

/// What the output of a run must refine: its input, with the calls that the witness names inlined,
/// with the slots that it names laid in one place, or with the canary that the input owes. Also
/// returns the callees that were inlined.
pub fn old_version<'a>(run: &PassRun<'a>) -> (Cow<'a, Function>, Vec<Symbol>) {
    if run.witness.entered.is_empty() {
        let adjusted = if run.witness.adds_canary {
            vouch_kernel::with_canary(run.globals, run.before)
        } else {
            vouch_kernel::with_overlays(run.globals, run.before, &run.witness.overlays)
        };
        return (
            adjusted.map_or(Cow::Borrowed(&**run.before), Cow::Owned),
            Vec::new(),
        );
    }
    let (whole, callees) =
        vouch_kernel::with_entered_calls(run.globals, run.before, &run.witness.entered, run.bodies);
    (Cow::Owned(whole), callees)
}

/// What is gathered about a function on its way. Positions are those of runs in the pipeline.
#[derive(Default)]
pub(super) struct Notes {
    report: FunctionReport,
    /// The position of the first run that left it unproved.
    unproved_from: Option<usize>,
    /// Each function that was inlined into it, after the position of the run that did so.
    inlined: Vec<(usize, Symbol)>,
    /// Why a run got no verdict. The function was halted there, and the module gets no report.
    error: Option<Error>,
}

impl Notes {
    fn record(&mut self, position: usize, result: PassResult) {
        if result.verdict != Verdict::Proved && result.remedy.is_none() {
            self.unproved_from.get_or_insert(position);
        }
        self.report.record(result);
    }

    fn record_inlining(&mut self, position: usize, callees: Vec<Symbol>) {
        self.inlined
            .extend(callees.into_iter().map(|callee| (position, callee)));
    }
}

/// A function is no more proved than the bodies that were inlined into it. The inlinings are taken
/// in the pipeline's order, so a failure passes along any chain of them.
fn propagate_failures_to_callers(notes: &mut [Notes], symbols: &[Symbol], globals: &Globals) {
    let index_of: HashMap<Symbol, usize> = symbols.iter().copied().zip(0..).collect();
    let mut inlinings = BTreeSet::new();
    for (caller, notes) in notes.iter().enumerate() {
        inlinings.extend(
            notes
                .inlined
                .iter()
                .map(|&(position, callee)| (position, caller, callee)),
        );
    }
    for (position, caller, callee) in inlinings {
        let failure = notes[index_of[&callee]].unproved_from;
        if failure.is_some_and(|failed| failed < position) {
            let caller = &mut notes[caller];
            caller
                .report
                .unproved_callee
                .get_or_insert_with(|| globals.symbols[callee].name.clone());
            caller.unproved_from = Some(
                caller
                    .unproved_from
                    .map_or(position, |own| own.min(position)),
            );
        }
    }
}

/// The observer that proves one module.
pub(super) struct ModuleProof<'a> {
    prover: &'a Prover<'a>,
    pub pipeline: &'a Pipeline,
    /// Whether an optional pass gets a smaller budget, and is undone if it comes out unknown.
    pub is_build: bool,
    /// The only functions on which more than a quick sample looks for a counterexample, unless all are.
    searched: Option<&'a [String]>,
    /// The positions of the runs to prove.
    covered: BTreeSet<usize>,
    /// How many of the runs on each function matter, unless all do.
    needed: Option<HashMap<Symbol, usize>>,
    file: &'a str,
    source_names: HashMap<Symbol, SourceNames<'a>>,
    doubts: &'a Mutex<Vec<String>>,
}

impl ModuleProof<'_> {
    fn tell(&self, news: impl Fn(&dyn Listener)) {
        self.prover.listeners.iter().copied().for_each(news);
    }

    fn is_needed(&self, run: &PassRun) -> bool {
        self.needed.as_ref().is_none_or(|needed| {
            needed
                .get(&run.before.symbol)
                .is_some_and(|&count| run.position < count)
        })
    }

    /// Leaves a run unproved. Once no later pass looks across functions, this one can stop.
    fn skip(&self, run: &PassRun, notes: &mut Notes) -> Decision {
        notes.unproved_from.get_or_insert(run.position);
        let later = &self.pipeline.passes[run.position..];
        if later
            .iter()
            .all(|pass| matches!(pass.run, Run::Function(_)))
        {
            Decision::Halt
        } else {
            Decision::Continue
        }
    }

    /// `old` is what the output must refine, and `changed` says whether the output differs from the
    /// pass's input.
    fn judge_run(&self, run: &PassRun, old: &Function, changed: bool) -> Result<Verdict, Error> {
        let source_names = &self.source_names[&run.before.symbol];
        let pair = Pair::of_pass(run.globals, old, run.after, run.witness, source_names);
        let is_same = if std::ptr::eq(old, &**run.before) {
            !changed
        } else {
            old.same_code(run.after)
        };
        let verdict = if is_same {
            Verdict::Proved
        } else {
            self.tell(|listener| listener.proof_starts(self.file, pair.name(), run.pass));
            let is_dispensable = self.is_build && run.pass.optional;
            let budget = if is_dispensable {
                Budget::Small
            } else {
                Budget::Full
            };
            let is_searched = self
                .searched
                .is_none_or(|names| names.iter().any(|it| it == pair.name()));
            let for_input = if is_searched { budget } else { Budget::Least };
            self.prover.validator.judge(&pair, budget, for_input)?
        };
        let judged = JudgedRun {
            pass: run.pass,
            position: run.position,
            before: run.before,
            pair: &pair,
            changed,
            was_validated: !is_same,
            verdict: &verdict,
        };
        self.tell(|listener| listener.run_judged(&judged));
        Ok(verdict)
    }

    /// The verdict on a function that can reach the `lost` definition.
    fn judge_loss(&self, globals: &Globals, function: &Function, lost: Symbol) -> Verdict {
        let reason = format!(
            "it can reach {}, which was removed",
            globals.symbols[lost].name
        );
        let source_names = &self.source_names[&function.symbol];
        match crate::refute::refute_removal(globals, function, lost, source_names) {
            Some(counterexample) => Verdict::Refuted(counterexample.with_heading(&reason)),
            None => Verdict::unknown(Cause::RemovedDefinition, reason),
        }
    }
}

impl Observer for ModuleProof<'_> {
    type Notes = Notes;

    fn watches(&self, pass: &Pass) -> bool {
        // A callee's failures count against its callers, whether or not inlining is among the
        // passes to prove.
        let only = self.prover.only;
        only.is_empty()
            || only.iter().any(|runs| runs.pass == pass)
            || matches!(pass.run, Run::WithCallees(_))
    }

    fn observe(&self, run: PassRun, notes: &mut Notes) -> Result<Decision, vouch_driver::Error> {
        let is_covered = self.covered.contains(&run.position);
        if is_covered && !self.is_needed(&run) {
            return Ok(self.skip(&run, notes));
        }
        let (old, callees) = old_version(&run);
        if !is_covered {
            notes.record_inlining(run.position, callees);
            return Ok(Decision::Continue);
        }
        let changed = !run.before.same_code(run.after);
        let verdict = match self.judge_run(&run, &old, changed) {
            Ok(verdict) => verdict,
            Err(error) => {
                notes.error = Some(error);
                return Ok(Decision::Halt);
            }
        };
        let decision = match verdict {
            Verdict::Unknown(_) if self.is_build && run.pass.optional => Decision::Undo {
                position: run.position,
                before: run.before.clone(),
            },
            Verdict::Unknown(_) if vouch_ir::verify::function(run.after, run.globals).is_err() => {
                Decision::Halt
            }
            _ if !changed => Decision::Unchanged,
            _ => Decision::Continue,
        };
        let undone = matches!(decision, Decision::Undo { .. });
        notes.report.halted = matches!(decision, Decision::Halt);
        if !undone {
            notes.record_inlining(run.position, callees);
        }
        notes.record(
            run.position,
            PassResult {
                pass: run.pass.name,
                changed,
                verdict,
                remedy: undone.then_some(Remedy::Undone),
            },
        );
        Ok(decision)
    }

    fn observe_removal(
        &self,
        run: RemovalRun,
        notes: &mut [&mut Notes],
    ) -> Result<RemovalDecision, vouch_driver::Error> {
        let RemovalRun {
            pass,
            position,
            module,
            removed,
        } = run;
        if !self.covered.contains(&position) {
            return Ok(RemovalDecision::Remove);
        }
        let missed = vouch_kernel::missed_after_removal(module, removed);
        let removed: HashSet<Symbol> = removed.iter().copied().collect();
        let undone = self.is_build && missed != Missed::default();
        for (function, notes) in module.functions.iter().zip(notes) {
            let lost = missed.by_functions.get(&function.symbol);
            let verdict = match lost {
                Some(&lost) => self.judge_loss(&module.globals, function, lost),
                None => Verdict::Proved,
            };
            let is_removed = removed.contains(&function.symbol);
            let judged = JudgedRemoval {
                pass,
                function: module.name_of(function),
                is_removed,
                verdict: &verdict,
            };
            self.tell(|listener| listener.removal_judged(&judged));
            let changed = lost.is_some() || is_removed;
            notes.record(
                position,
                PassResult {
                    pass: pass.name,
                    changed,
                    verdict,
                    remedy: undone.then_some(Remedy::Undone),
                },
            );
        }
        if undone {
            return Ok(RemovalDecision::Keep);
        }
        let mut doubts = self.doubts.lock().unwrap_or_else(PoisonError::into_inner);
        for &symbol in &missed.otherwise {
            let name = &module.globals.symbols[symbol].name;
            doubts.push(format!("{} removed {name}, which may be needed", pass.name));
        }
        Ok(RemovalDecision::Remove)
    }
}
