//! Picks a test's passes out of the pipeline, so that no test runs them in an order that the compiler never does.

use libtest_mimic::Failed;
use vouch_driver::{Level, Pass, Pipeline};

/// Each name stands for that pass's next run at this level, and `FIRST..LAST` for all the runs from one to the other.
pub fn select(names: &str, level: Level) -> Result<Pipeline, Failed> {
    let pipeline = Pipeline::new(level);
    let next_run = |name: &str, from: usize| -> Result<usize, Failed> {
        let pass = Pass::named(name)?;
        let later = pipeline.passes[from..].iter().position(|&it| it == pass);
        let absent =
            || format!("at {level}, the pipeline has no {name} after the passes named before it");
        Ok(from + later.ok_or_else(absent)?)
    };
    let mut passes = Vec::new();
    let mut position = 0;
    for range in names.split_whitespace() {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let first = next_run(first, position)?;
        let last = next_run(last, first)?;
        passes.extend(&pipeline.passes[first..=last]);
        position = last + 1;
    }
    Ok(Pipeline { passes, ..pipeline }.verified())
}
