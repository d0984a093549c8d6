//! Takes out of a program what the interpreter cannot run, such as inline assembly.
//!
//! Past such a statement nothing watches for undefined behaviour, and a reduction soon slips into it.
//! Most failures have nothing to do with the statement, and remain without it.

use crate::{Case, Error, Program};
use vouch_diff::{Bundle, DiffOutcome};
use vouch_finding::Finding;
use vouch_interp::Outcome;

/// Each costs a run in the interpreter.
const MOST_STATEMENTS: usize = 32;

/// A version of a program that runs wrongly which the interpreter can follow, and how that fails. There is
/// none if the interpreter follows it already, or if the failure needs what it cannot.
pub fn without_unmodelled(
    case: &Case,
    finding: &Finding,
) -> Result<Option<(Case, Finding)>, Error> {
    let is_one_file = !case.source.is_ir && Bundle::parse(&case.source.bytes).is_none();
    if !is_one_file || !finding.kind.is_of_run() || finding.is_fatal() {
        return Ok(None);
    }
    let settings = case.setup.settings()?;
    // It is printed with a statement on each line.
    let Some(printed) = Program::read(&case.source, &settings).map(|it| it.print()) else {
        return Ok(None);
    };
    let mut lines = Vec::from_iter(printed.split(|&byte| byte == b'\n'));
    for removed in 0..MOST_STATEMENTS {
        let candidate = case.with_text(&lines.join(&b'\n'));
        let execution = candidate
            .translate(&settings)
            .ok()
            .and_then(|it| candidate.interpret(&it.result, case.setup.max_steps, false));
        match execution.map(|execution| execution.outcome) {
            Some(Outcome::NotModelled { line, .. })
                if let Some(text) = lines.get_mut((line as usize).wrapping_sub(1)) =>
            {
                *text = b";"
            }
            Some(_) if removed > 0 => {
                let DiffOutcome::Differed(discrepancy) = candidate.compare()? else {
                    break;
                };
                let seen = Finding::from(discrepancy);
                return Ok((seen.kind == finding.kind).then_some((candidate, seen)));
            }
            _ => break,
        }
    }
    Ok(None)
}
