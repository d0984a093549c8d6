//! Shrinks a failing program, and keeps it defined and failing in the same way.
//!
//! A [`Case`] is a program and how to compile it. [`reduce`] edits the program, and tests each
//! candidate as cheaply as the failure allows, mostly in this process. The result must then pass
//! the full test, [`Case::shows`], which uses gcc and qemu.
//!
//! Whatever may run a proof fails with [`vouch_prove::Error`], since the solver's clock may run
//! out.

#![deny(missing_docs)]

mod bundle;
mod c;
mod case;
mod causes;
mod ir;
mod likeness;
mod probe;
mod script;
mod search;
mod setup;
mod steps;
mod text;
mod traits;
mod unmodelled;

pub use c::Program;
pub use case::{Case, Diagnosis};
pub use likeness::gist;
pub use script::{cvise_script, quote, replay_command};
pub use setup::Setup;

use c::Extent;
use probe::Probe;
use search::{Search, Test};
use std::time::Instant;
use vouch_diff::Bundle;
use vouch_driver::Source;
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
/// program as it is found, and the result last, so that an interruption loses little. No edit is tried
/// after the deadline.
pub fn reduce(
    case: &Case,
    finding: &Finding,
    deadline: Option<Instant>,
    keep: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
) -> Result<Reduced, Error> {
    keep(&case.source.bytes)?;
    let followed = unmodelled::without_unmodelled(case, finding)?;
    if let Some((case, _)) = &followed {
        keep(&case.source.bytes)?;
    }
    let (case, start) = followed.unwrap_or_else(|| (case.clone(), finding.clone()));
    let mut reduced = Reduced {
        case,
        finding: start,
        tests: 0,
    };
    // Each test of a compiler that hangs would take the whole of its time limit, and a program that
    // seems undefined would soon be made so in earnest.
    let is_endless = finding.kind == FindingKind::Hang && finding.is_fatal();
    if !is_endless && finding.kind != FindingKind::Undefined {
        reduced.shrink(deadline, keep)?;
        reduced.case.simplify_setup(&reduced.finding)?;
    }
    Ok(reduced)
}

impl Reduced {
    fn shrink(
        &mut self,
        deadline: Option<Instant>,
        keep: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let probe = Probe::new(&self.case, &self.finding)?;
        let mut history = Vec::new();
        let quick = |text: &[u8], budget| probe.test(text, budget);
        self.tests = apply_edits(&self.case.source, &probe, &quick, deadline, &mut |text| {
            history.push(text.to_vec());
            keep(text)
        })?;
        if history.is_empty() || self.adopt(&probe, &history[history.len() - 1])? {
            return Ok(());
        }
        // The quick test has kept a program that the full test rejects. Search for the last one that
        // passes both, and go on from there with both tests.
        let mut good = 0;
        let mut bad = history.len();
        while good + 1 < bad {
            let middle = good.midpoint(bad);
            if self.adopt(&probe, &history[middle - 1])? {
                good = middle;
            } else {
                bad = middle;
            }
        }
        let mut best = self.case.source.bytes.clone();
        keep(&best)?;
        let both = |text: &[u8], budget| match probe.test(text, budget)? {
            Some(steps) => Ok(probe.confirm(text)?.map(|_| steps)),
            None => Ok(None),
        };
        self.tests += apply_edits(&self.case.source, &probe, &both, deadline, &mut |text| {
            best = text.to_vec();
            keep(text)
        })?;
        self.adopt(&probe, &best)?;
        keep(&self.case.source.bytes)
    }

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
fn apply_edits(
    source: &Source,
    probe: &Probe,
    test: &Test,
    deadline: Option<Instant>,
    keep: &mut dyn FnMut(&[u8]) -> Result<(), Error>,
) -> Result<usize, Error> {
    let Probe {
        settings, finding, ..
    } = probe;
    let mut keep = |text: &[u8]| keep(text);
    let mut search = Search::new(source.bytes.clone(), probe.steps, test, &mut keep);
    search.deadline = deadline;
    if finding.is_fatal() {
        text::reduce(&mut search)?;
    } else if source.is_ir {
        ir::reduce(&mut search)?;
    } else if let Some(parts) = Bundle::parse(&source.bytes)
        && !bundle::try_as_one_file(&mut search, &parts)?
    {
        if !c::reduce_jointly(&mut search, settings, probe.runs(), finding)? {
            bundle::reduce(&mut search, settings, finding)?;
        }
    } else {
        let source = Source::of_c(&source.path, search.best.clone());
        c::reduce(
            &mut search,
            &source,
            settings,
            Extent::Whole { runs: probe.runs() },
            finding,
        )?;
    }
    Ok(search.tests)
}
