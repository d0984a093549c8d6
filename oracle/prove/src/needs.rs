//! Which runs the proofs of a few chosen functions rest on.
//!
//! It is not trusted: a run that is skipped counts as not proved, so a mistake here can only make a
//! chosen function unknown.

use crate::old_version;
use std::collections::HashMap;
use vouch_driver::{Decision, Error, Observer, Pass, PassRun, Pipeline, Run};
use vouch_ir::{Module, Symbol};

/// For each function that matters, how many of the pipeline's runs on it do: all for those that are
/// `chosen`, and for any other those before its body is inlined into one that matters.
pub fn runs_needed(
    module: &Module,
    pipeline: &Pipeline,
    chosen: impl Iterator<Item = Symbol>,
) -> Result<HashMap<Symbol, usize>, Error> {
    let mut needed: HashMap<Symbol, usize> = chosen.map(|symbol| (symbol, usize::MAX)).collect();
    let Some(last) = pipeline
        .passes
        .iter()
        .rposition(|pass| Inlinings.watches(pass))
    else {
        return Ok(needed);
    };
    let mut inlinings = pipeline
        .slice(..=last)
        .run(&mut module.clone(), &Inlinings)?
        .concat();
    inlinings.sort_by_key(|inlining| inlining.position);
    for Inlining {
        position,
        caller,
        callee,
    } in inlinings.into_iter().rev()
    {
        if needed.get(&caller).is_some_and(|&count| position < count) {
            needed.entry(callee).or_insert(position);
        }
    }
    Ok(needed)
}

#[derive(Clone)]
struct Inlining {
    position: usize,
    caller: Symbol,
    callee: Symbol,
}

/// The observer that notes what is inlined where.
struct Inlinings;

impl Observer for Inlinings {
    type Notes = Vec<Inlining>;

    fn watches(&self, pass: &Pass) -> bool {
        matches!(pass.run, Run::WithCallees(_))
    }

    fn observe(&self, run: PassRun, notes: &mut Vec<Inlining>) -> Result<Decision, Error> {
        let (_, callees) = old_version(&run);
        notes.extend(callees.into_iter().map(|callee| Inlining {
            position: run.position,
            caller: run.before.symbol,
            callee,
        }));
        Ok(Decision::Continue)
    }
}
