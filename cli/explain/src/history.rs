//! Records each function's way through the passes, by listening to the prover. No verdict rests on
//! any of it.

use serde::Serialize;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use vouch_driver::Pass;
use vouch_ir::text::Labels;
use vouch_ir::{Block, Function, Module};
use vouch_prove::{JudgedRemoval, JudgedRun, Listener, LoopInvariant, Pair, Verdict};

/// The [`Listener`] that keeps what the page shows.
pub struct Recorder {
    /// By the names of the functions to show.
    histories: HashMap<String, Mutex<History>>,
}

/// One function's way through the passes.
pub(crate) struct History {
    /// The function before the first pass.
    pub start: Function,
    pub runs: Vec<RecordedRun>,
}

/// One run of a pass.
pub(crate) struct RecordedRun {
    pub pass: &'static str,
    pub verdict: Verdict,
    pub evidence: Evidence,
    /// What the pass made, unless it left the function as it was.
    pub after: Option<Function>,
    /// Whether the pass removed the function.
    pub removes: bool,
}

/// What is shown in support of a verdict. Blocks are given by their labels, the old version's
/// first.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Evidence {
    /// For a proof: the invariant of each pair of loops.
    loops: Vec<ShownInvariant>,
    /// For a refutation: the blocks that each version ran, up to the difference.
    paths: Option<[Vec<String>; 2]>,
}

/// A [`LoopInvariant`], as the script reads it.
#[derive(Clone, Serialize)]
struct ShownInvariant {
    heads: [String; 2],
    unchanged: Vec<String>,
    statements: Vec<String>,
}

impl Recorder {
    /// For the functions of the module whose names `is_shown` accepts. No pass may have run on it
    /// yet. It starts their trails.
    pub fn new(module: &mut Module, is_shown: impl Fn(&str) -> bool) -> Recorder {
        let mut histories = HashMap::new();
        for function in &mut module.functions {
            let name = &module.globals.symbols[function.symbol].name;
            if is_shown(name) {
                function.start_trail();
                let history = History {
                    start: function.clone(),
                    runs: Vec::new(),
                };
                histories.insert(name.clone(), Mutex::new(history));
            }
        }
        Recorder { histories }
    }

    pub(crate) fn history(&self, function: &str) -> Option<MutexGuard<'_, History>> {
        let history = self.histories.get(function)?;
        Some(history.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Of a pass that changes no IR.
    fn record_verdict(&self, function: &str, pass: &Pass, verdict: &Verdict, removes: bool) {
        if let Some(mut history) = self.history(function) {
            history.runs.push(RecordedRun {
                pass: pass.name,
                verdict: verdict.clone(),
                evidence: Evidence::default(),
                after: None,
                removes,
            });
        }
    }

    fn evidence(&self, run: &JudgedRun) -> Evidence {
        match run.verdict {
            Verdict::Proved if run.was_validated => Evidence {
                loops: invariants(run.pair),
                paths: None,
            },
            Verdict::Refuted(counterexample) => {
                let [old, new] = &counterexample.paths;
                let paths = [labels(run.pair.old, old), labels(run.pair.new, new)];
                Evidence {
                    loops: Vec::new(),
                    paths: Some(paths),
                }
            }
            _ => Evidence::default(),
        }
    }
}

fn invariants(pair: &Pair) -> Vec<ShownInvariant> {
    let show = |invariant: LoopInvariant| ShownInvariant {
        heads: invariant.heads,
        unchanged: invariant.unchanged,
        statements: invariant.statements,
    };
    pair.outline()
        .unwrap_or_default()
        .invariants
        .into_iter()
        .map(show)
        .collect()
}

impl Listener for Recorder {
    fn run_judged(&self, run: &JudgedRun) {
        if let Some(mut history) = self.history(run.pair.name()) {
            history.runs.push(RecordedRun {
                pass: run.pass.name,
                verdict: run.verdict.clone(),
                evidence: self.evidence(run),
                after: run.changed.then(|| run.pair.new.clone()),
                removes: false,
            });
        }
    }

    fn removal_judged(&self, run: &JudgedRemoval) {
        self.record_verdict(run.function, run.pass, run.verdict, run.is_removed);
    }

    fn encoding_judged(&self, function: &str, verdict: &Verdict) {
        self.record_verdict(function, Pass::ENCODE, verdict, false);
    }
}

fn labels(function: &Function, path: &[Block]) -> Vec<String> {
    let labels = Labels::new(function);
    path.iter().map(|&block| labels.block(block)).collect()
}
