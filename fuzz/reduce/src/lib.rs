//! Shrinks a failing program, and keeps it defined and failing in the same way.
//!
//! A [`Case`] is a program and how to compile it. [`reduce`] edits the program, and tests each
//! candidate as cheaply as the failure allows, mostly in this process. The result must then pass
//! the full test, [`Case::shows`], which uses gcc and qemu.
//!
//! Whatever may run a proof fails with [`vouch_prove::Error`], since the solver's clock may run
//! out.

#![deny(missing_docs)]

mod c;
mod case;
mod ir;
mod likeness;
mod probe;
mod script;
mod search;
mod setup;
mod steps;
mod text;

pub use c::Program;
pub use case::{Case, Diagnosis};
pub use likeness::gist;
pub use script::{cvise_script, quote};
pub use setup::Setup;

use probe::Probe;
use search::{Search, Test};
use vouch_finding::{Finding, FindingKind};
use vouch_prove::Error;

/// The result of a reduction.
pub struct Reduced {
    /// The smallest program that was found, with the original's setup.
    pub case: Case,
    /// How the reduced program fails.
    pub finding: Finding,
    /// How many candidates were tested.
    pub tests: usize,
}

/// Shrinks the case, which must fail as the finding says. `keep` is given the original, each better
/// program as it is found, and the result last, so that an interruption loses little.
pub fn reduce(
    case: &Case,
    finding: &Finding,
    keep: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
) -> Result<Reduced, Error> {
    let original = &case.source.bytes;
    let mut reduced = Reduced {
        case: case.clone(),
        finding: finding.clone(),
        tests: 0,
    };
    keep(original)?;
    // Each test of a compiler that hangs would take the whole of its time limit.
    if finding.kind == FindingKind::Hang && finding.is_fatal() {
        return Ok(reduced);
    }
    let probe = Probe::new(case, finding)?;
    let mut history = Vec::new();
    let quick = |text: &[u8], budget| probe.test(text, budget);
    reduced.tests = shrink(case, &probe, &quick, &mut |text| {
        history.push(text.to_vec());
        keep(text)
    })?;
    if history.is_empty() || reduced.adopt(&probe, &history[history.len() - 1])? {
        return Ok(reduced);
    }
    // The quick test has kept a program that the full test rejects. Search for the last one that
    // passes both, and go on from there with both tests.
    let mut good = 0;
    let mut bad = history.len();
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        if reduced.adopt(&probe, &history[middle - 1])? {
            good = middle;
        } else {
            bad = middle;
        }
    }
    let mut best = reduced.case.source.bytes.clone();
    keep(&best)?;
    let both = |text: &[u8], budget| match probe.test(text, budget)? {
        Some(steps) => Ok(probe.confirm(text)?.map(|_| steps)),
        None => Ok(None),
    };
    reduced.tests += shrink(&reduced.case, &probe, &both, &mut |text| {
        best = text.to_vec();
        keep(text)
    })?;
    reduced.adopt(&probe, &best)?;
    keep(&reduced.case.source.bytes)?;
    Ok(reduced)
}

impl Reduced {
    /// Takes the text as the result if it really fails.
    fn adopt(&mut self, probe: &Probe, text: &[u8]) -> Result<bool, Error> {
        let Some(finding) = probe.confirm(text)? else {
            return Ok(false);
        };
        self.case.source.bytes = text.to_vec();
        self.finding = finding;
        Ok(true)
    }
}

/// Runs the edits that suit the program until none helps, and returns the number of tests.
fn shrink(
    case: &Case,
    probe: &Probe,
    test: &Test,
    keep: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
) -> Result<usize, Error> {
    let mut keep = |text: &[u8]| keep(text);
    let mut search = Search::new(case.source.bytes.clone(), probe.steps, test, &mut keep);
    if probe.finding.is_fatal() {
        text::reduce(&mut search)?;
    } else if case.source.is_ir {
        ir::reduce(&mut search)?;
    } else {
        c::reduce(
            &mut search,
            &case.source,
            &probe.settings,
            probe.runs(),
            &probe.finding,
        )?;
    }
    Ok(search.tests)
}
