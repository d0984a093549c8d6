//! Proves what a build emits with as few proofs as will do.
//!
//! A build needs its output to refine its input, and does not need a verdict on each pass. So
//! consecutive runs form a *batch*, which is proved in one step, from the function before the first
//! to the function after the last. If that fails, each part is tried in the same way:
//!
//! ```text
//! v0 ─ fold ─ v1 ─ gvn ─ v2 ─ dce ─ v3 ─ simplify-cfg ─ v4
//! └───────────────────── fails ─────────────────────────┘
//! └────── proved ────────┘└────────── proved ───────────┘
//! ```
//!
//! A single run is judged as in [`passes`](super::passes), and may be undone, with all that has run
//! since. The pairs that are judged always form an unbroken chain from the first version to the
//! last, and refinement is transitive. A batch is closed at each barrier of the pipeline, so no
//! other function is given a body that has not been judged.
//!
//! If a required pass comes out unknown on a function, the whole module is translated and proved
//! again, with no optional pass on that function.

use super::passes::{ModuleProof, Notes};
use crate::batching::{self, PendingRun};
use crate::{Error, FunctionReport, Prover, Remedy, Report, Validator, Verdict};
use std::collections::BTreeMap;
use vouch_driver::{
    Decision, Observer, Pass, PassRun, Pipeline, RemovalDecision, RemovalRun, catch_panic,
};
use vouch_ir::{Bodies, Function, Globals, Module};

impl Prover<'_> {
    /// As [`Prover::prove`] of every pass, but quicker, and with a [`Remedy`] for each unknown that
    /// has one. The report lists only the functions on which something failed.
    pub fn prove_output(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        file: &str,
    ) -> Result<Report, Error> {
        assert!(
            self.only.is_empty() && self.functions.is_empty(),
            "a build proves everything"
        );
        let original = module.clone();
        // The functions that get their plainest translation, by name, each with what failed on it.
        let mut plain: BTreeMap<String, FunctionReport> = BTreeMap::new();
        loop {
            let mut report = self.prove_in_batches(module, pipeline, file, &plain)?;
            let known = plain.len();
            for function in report.functions.iter().filter(|it| has_unknown_left(it)) {
                plain
                    .entry(function.name.clone())
                    .or_insert_with(|| function.clone());
            }
            if report.is_refuted() || self.validator.is_contradicted() {
                return Ok(report);
            }
            if plain.len() == known {
                plain.retain(|name, _| report.functions.iter().all(|it| it.name != *name));
                report
                    .functions
                    .extend(plain.into_values().map(as_remedied));
                // An object that differs from its IR is a tool's fault, which plainer code would only hide.
                if report.is_complete() {
                    // The user's own text is not checked, and under `-S` it need not even assemble.
                    let is_blanked = pipeline.encoder.is_for_text && module.has_assembly_text();
                    let blanked = is_blanked.then(|| module.without_assembly_text());
                    let encoded = blanked.as_ref().unwrap_or(module);
                    self.prove_encoding(encoded, pipeline, file, &mut report, false)?;
                }
                return Ok(report);
            }
            *module = original.clone();
            for function in &mut module.functions {
                let name = &module.globals.symbols[function.symbol].name;
                function.codegen.unoptimised |= plain.contains_key(name);
            }
        }
    }

    fn prove_in_batches(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        file: &str,
        plain: &BTreeMap<String, FunctionReport>,
    ) -> Result<Report, Error> {
        let mut report = self.prove_with(module, pipeline, file, |module, mut each_run| {
            each_run.is_build = true;
            let batches = Batches {
                validator: &self.validator,
                each_run,
                plain,
            };
            let all = batches.each_run.pipeline.run(module, &batches)?;
            Ok(all.into_iter().map(|batch| batch.notes).collect())
        })?;
        report
            .functions
            .retain(|it| it.failures().next().is_some() || it.unproved_callee.is_some());
        Ok(report)
    }
}

fn has_unknown_left(function: &FunctionReport) -> bool {
    function
        .failures()
        .any(|it| matches!(it.verdict, Verdict::Unknown(_)) && it.remedy.is_none())
}

/// The report on a translation that has been thrown away.
fn as_remedied(mut function: FunctionReport) -> FunctionReport {
    function
        .results
        .retain(|it| it.verdict != Verdict::Proved && it.remedy.is_none());
    for result in &mut function.results {
        result.remedy = Some(Remedy::PlainTranslation);
    }
    FunctionReport {
        halted: false,
        unproved_callee: None,
        ..function
    }
}

/// The observer that gathers each function's runs into batches, and proves them.
struct Batches<'a> {
    validator: &'a Validator,
    each_run: ModuleProof<'a>,
    plain: &'a BTreeMap<String, FunctionReport>,
}

/// The runs on one function that await their proof, and what has been judged.
#[derive(Default)]
struct Batch {
    /// The input of each is the output of the one before.
    runs: Vec<PendingRun>,
    notes: Notes,
}

type Judgement = Result<Decision, vouch_driver::Error>;

impl Batches<'_> {
    /// Judges whether `last` refines the input of the first of the runs, which lead up to it.
    fn judge(
        &self,
        globals: &Globals,
        runs: &[PendingRun],
        last: &Function,
        notes: &mut Notes,
    ) -> Judgement {
        match runs {
            [] => Ok(Decision::Continue),
            [only] => {
                let run = PassRun {
                    pass: only.pass,
                    position: only.position,
                    globals,
                    bodies: &Bodies::new(),
                    before: &only.before,
                    after: last,
                    witness: &only.witness,
                };
                // That this run changed nothing would be taken for news of the latest one.
                match self.each_run.observe(run, notes)? {
                    Decision::Unchanged => Ok(Decision::Continue),
                    decision => Ok(decision),
                }
            }
            _ if self.proves_at_once(globals, runs, last) => Ok(Decision::Continue),
            _ => {
                let (earlier, later) = batching::split(runs);
                match self.judge(globals, earlier, &later[0].before, notes)? {
                    Decision::Continue => self.judge(globals, later, last, notes),
                    decision => Ok(decision),
                }
            }
        }
    }

    /// A panic is a failure.
    fn proves_at_once(&self, globals: &Globals, runs: &[PendingRun], last: &Function) -> bool {
        let witness = batching::joint_witness(runs);
        let outcome = catch_panic("the validator", "a function", || {
            self.validator
                .validate(globals, [&runs[0].before, last], |refinement| {
                    vouch_search::prove_plainly(refinement, &witness)
                })
        });
        outcome.is_ok_and(|outcome| outcome.is_proved())
    }

    /// Judges the batch, which ends in `last`, and begins an empty one.
    fn close(&self, batch: &mut Batch, globals: &Globals, last: &Function) -> Judgement {
        self.judge(
            globals,
            &std::mem::take(&mut batch.runs),
            last,
            &mut batch.notes,
        )
    }
}

impl Observer for Batches<'_> {
    type Notes = Batch;

    fn watches(&self, _: &Pass) -> bool {
        true
    }

    fn observe(&self, run: PassRun, batch: &mut Batch) -> Judgement {
        let PassRun {
            pass,
            position,
            globals,
            before,
            after,
            witness,
            ..
        } = run;
        if before.same_code(after) {
            return Ok(Decision::Unchanged);
        }
        if pass.optional
            && self
                .plain
                .contains_key(&globals.symbols[before.symbol].name)
        {
            let before = before.clone();
            return Ok(Decision::Undo { position, before });
        }
        // Such a run has an old version of its own.
        let stands_alone =
            !witness.entered.is_empty() || !witness.overlays.is_empty() || witness.adds_canary;
        if stands_alone || batching::starts_batch(&run) {
            let decision = self.close(batch, globals, before)?;
            if !matches!(decision, Decision::Continue) {
                return Ok(decision);
            }
        }
        if stands_alone {
            return self.each_run.observe(run, &mut batch.notes);
        }
        batch.runs.push(PendingRun {
            pass,
            position,
            before: before.clone(),
            witness: witness.clone(),
        });
        if batching::is_complete(&batch.runs, after) {
            return self.close(batch, globals, after);
        }
        Ok(Decision::Continue)
    }

    fn observe_barrier(
        &self,
        function: &Function,
        globals: &Globals,
        batch: &mut Batch,
    ) -> Judgement {
        self.close(batch, globals, function)
    }

    fn observe_removal(
        &self,
        run: RemovalRun,
        batches: &mut [&mut Batch],
    ) -> Result<RemovalDecision, vouch_driver::Error> {
        let mut notes: Vec<&mut Notes> = batches.iter_mut().map(|it| &mut it.notes).collect();
        self.each_run.observe_removal(run, &mut notes)
    }
}
