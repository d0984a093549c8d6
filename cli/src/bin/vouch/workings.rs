//! What `vouch validate --verbose` shows of each change: its diff, its loops' invariants and the
//! obligations of its proof.

use crate::report::indented;
use similar::TextDiff;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use vouch_driver::Pipeline;
use vouch_ir::Function;
use vouch_ir::text::print_function;
use vouch_prove::{JudgedRun, Listener, Outline, Pair, Report, Verdict};

/// The [`Listener`] that writes the workings down, for one file at a time.
pub struct Workings<'a> {
    pipeline: &'a Pipeline,
    by_function: Mutex<HashMap<String, String>>,
}

impl<'a> Workings<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Workings<'a> {
        Workings {
            pipeline,
            by_function: Mutex::default(),
        }
    }

    fn texts(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.by_function
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The workings of the report's functions, in its order. It forgets all that it has heard.
    pub fn take(&self, report: &Report) -> String {
        let mut texts = std::mem::take(&mut *self.texts());
        report
            .functions
            .iter()
            .filter_map(|function| texts.remove(&function.name))
            .collect()
    }
}

impl Listener for Workings<'_> {
    fn run_judged(&self, run: &JudgedRun) {
        if run.changed {
            let change = self.pipeline.run_at(run.position).to_string();
            let text = describe(&change, run.before, run.pair, run.verdict);
            *self.texts().entry(run.pair.name().into()).or_default() += &text;
        }
    }

    fn rewrite_judged(&self, pair: &Pair, verdict: &Verdict) {
        if !pair.old.same_code(pair.new) {
            let text = describe("the rewrite", pair.old, pair, verdict);
            self.texts().insert(pair.name().into(), text);
        }
    }
}

fn describe(change: &str, before: &Function, pair: &Pair, verdict: &Verdict) -> String {
    let [old, new] = [before, pair.new].map(|version| print_function(version, pair.globals));
    let mut body = TextDiff::from_lines(&old, &new).unified_diff().to_string();
    if *verdict == Verdict::Proved {
        if !before.same_code(pair.old) {
            body += "the proof starts from the old version with the witness's calls inlined or slots shared\n";
        }
        body += &pair.outline().as_ref().map(proof).unwrap_or_default();
    }
    format!("{change} on {}:\n{}\n", pair.name(), indented(&body))
}

/// The new version's names end in `'`.
fn proof(outline: &Outline) -> String {
    let place = |[old, new]: &[String; 2]| format!("({old}, {new}')");
    let mut text = String::new();
    for invariant in &outline.invariants {
        text += &format!("invariant of the loop at {}:\n", place(&invariant.heads));
        if !invariant.unchanged.is_empty() {
            text += &format!("    the same in both: {}\n", invariant.unchanged.join(", "));
        }
        text += &indented(&invariant.statements.join("\n"));
    }
    for step in &outline.steps {
        text += &format!("obligations from {}:\n", place(&step.from));
        for (obligation, &times) in &step.obligations {
            let often = if times > 1 {
                format!(", {times} times")
            } else {
                String::new()
            };
            let reason = obligation.rule.unwrap_or("identical terms");
            text += &format!("    {} [{reason}{often}]\n", obligation.claim);
        }
        for target in &step.targets {
            text += &format!("    the invariant holds on reaching {}\n", place(target));
        }
        if step.obligations.is_empty() && step.targets.is_empty() {
            text += "    none, as the old version cannot go on from here\n";
        }
    }
    if !outline.invariants.is_empty() {
        text +=
            "neither version waits for the other all the way round a loop, so both end together\n";
    }
    text
}
