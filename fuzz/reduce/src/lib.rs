//! Shrinks a failing program, and keeps it defined and failing in the same way.
//!
//! A [`Case`] is a program and how to compile it. Its [`Probe`](probe::Probe) judges candidates as cheaply as the failure
//! allows, mostly in this process. Only [`Case::shows`], which uses gcc and qemu, has the last word on the result.

mod c;
mod case;
mod ir;
mod probe;
mod search;
mod steps;
mod text;

pub use c::Program;
pub use case::*;

use probe::Probe;
use search::{Search, Test};
use std::path::Path;
use vouch_driver::Error;
use vouch_judge::{Finding, Kind};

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
    if finding.kind == Kind::Hang && is_death(finding) {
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
    if probe.is_deadly() {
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

/// A shell command, with each word quoted.
pub fn quote(words: &[String]) -> Result<String, Error> {
    shlex::try_join(words.iter().map(String::as_str))
        .map_err(|error| Error::Usage(error.to_string()))
}

/// An interestingness test for cvise, which runs it in a folder that holds a candidate under the program's own name.
pub fn cvise_script(case: &Case, finding: &Finding) -> Result<String, Error> {
    let name = Path::new(".").join(case.source.path.file_name().unwrap_or_default());
    let mut check = vec![
        case.setup.vouch.display().to_string(),
        "triage".into(),
        "--check".into(),
        "--jobs=1".into(),
    ];
    check.extend(
        case.setup
            .arguments()
            .into_iter()
            .chain([name.display().to_string()]),
    );
    let check = quote(&check)?;
    let heading = quote(&[format!(": {finding}")])?;
    Ok(format!(
        "#!/bin/sh\n# Succeeds if the program is defined and still fails in the same way.\n{check} 2>/dev/null | grep -qF -- {heading}\n"
    ))
}
