//! Reduction of a program of several files.

use crate::c::{self, Extent};
use crate::search::Search;
use crate::text;
use vouch_diff::{Bundle, Part, Program};
use vouch_driver::{Settings, Source};
use vouch_finding::Finding;
use vouch_prove::Error;

/// Makes the search's best one file if it fails as that too, and says whether it does.
pub fn try_as_one_file(search: &mut Search, bundle: &Bundle) -> Result<bool, Error> {
    let (units, headers): (Vec<&Part>, Vec<&Part>) =
        bundle.0.iter().partition(|part| part.is_unit());
    if units.iter().any(|unit| unit.by_reference) {
        return Ok(false);
    }
    let includes_part = |line: &[u8]| {
        let line = String::from_utf8_lossy(line);
        line.contains("include")
            && headers
                .iter()
                .any(|header| line.contains(&format!("\"{}\"", header.name)))
    };
    let lines = headers
        .iter()
        .chain(&units)
        .flat_map(|part| part.text.split_inclusive(|&byte| byte == b'\n'));
    search.offer(
        lines
            .filter(|line| !includes_part(line))
            .flatten()
            .copied()
            .collect(),
    )
}

/// Shrinks each file in turn, until none gets smaller.
pub fn reduce(search: &mut Search, settings: &Settings, finding: &Finding) -> Result<(), Error> {
    loop {
        let before = search.best.len();
        let count = Bundle::parse(&search.best).map_or(0, |bundle| bundle.0.len());
        for index in 0..count {
            reduce_part(search, index, settings, finding)?;
        }
        if search.best.len() >= before {
            return text::delete_lines(search);
        }
    }
}

fn reduce_part(
    search: &mut Search,
    index: usize,
    settings: &Settings,
    finding: &Finding,
) -> Result<(), Error> {
    let Some(bundle) = Bundle::parse(&search.best).filter(|bundle| index < bundle.0.len()) else {
        return Ok(());
    };
    let program = Program::of(&Source::of_c("", search.best.clone()))?;
    let part = &bundle.0[index];
    let whole = |text: &[u8]| {
        let mut edited = bundle.clone();
        edited.0[index].text = text.into();
        edited.text()
    };
    // The halves of a mixed build must go on agreeing on their types, so their header stays one text.
    let units = program.units.iter().filter(|_| !program.is_mixed());
    let unit = units
        .map(|unit| &unit.source)
        .find(|source| source.path.ends_with(&part.name));
    search.within_part(part.text.clone(), &whole, |search| match unit {
        Some(source) => c::reduce(search, source, settings, Extent::Part, finding),
        None if part.is_unit() => Ok(()),
        None => text::delete_lines(search),
    })
}
