//! Shrinks a failing program, and keeps it defined and failing in the same way.
//!
//! A [`Case`] is a program and how to compile it. Its [`Probe`](probe::Probe) judges candidates as cheaply as the failure
//! allows, mostly in this process. Only [`Case::shows`], which uses gcc and qemu, has the last word on the result.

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

pub struct Reduced {
    pub case: Case,
    /// How the reduced program fails.
    pub finding: Finding,
    pub tests: usize,
}

/// `keep` is given each better program as it is found, and the result last.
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
    reduced.tests = shrink(
        case,
        &probe,
        &|text, budget| probe.test(text, budget),
        &mut |text| {
            history.push(text.to_vec());
            keep(text)
        },
    )?;
    if history.is_empty() || reduced.adopt(&probe, &history[history.len() - 1])? {
        return Ok(reduced);
    }
    // The quick test and the real one have parted. Go back to where they agreed, and go on with both.
    let mut good = 0;
    let mut bad = history.len();
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        *(if reduced.adopt(&probe, &history[middle - 1])? {
            &mut good
        } else {
            &mut bad
        }) = middle;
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

/// Gives the number of tests.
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
