//! Shell commands that show a failure again.

use crate::Case;
use std::path::Path;
use vouch_diff::{Bundle, INTERPRETER};
use vouch_driver::Error;
use vouch_finding::{Finding, FindingKind, Record};

/// The command that shows a finding again, from any folder. The program, which has this text, is in
/// the finding's folder.
pub fn replay_command(record: &Record, program: &Path, text: &[u8]) -> String {
    let program = std::path::absolute(program).unwrap_or_else(|_| program.into());
    let is_in_passes =
        record.kind == FindingKind::InternalError && record.pass.as_deref() != Some(INTERPRETER);
    let is_fatal = record.pass.is_none() && record.level.is_none();
    let needs_no_run =
        record.tools.cc.is_none() && (record.kind.is_of_proof() || is_in_passes || is_fatal);
    let command = match needs_no_run {
        false => [
            vec!["diff".into()],
            arguments(record, &program.with_file_name(Record::STDIN)),
        ]
        .concat(),
        true if Bundle::parse(text).is_none() => {
            [vec!["validate".into()], arguments_to_compile(record)].concat()
        }
        true => [
            vec!["triage".into(), "--check".into()],
            arguments_to_compile(record),
        ]
        .concat(),
    };
    quote(
        &[
            vec!["vouch".into()],
            command,
            vec![program.display().to_string()],
        ]
        .concat(),
    )
}

/// An interestingness test for cvise, which runs it in a folder that holds a candidate under the
/// program's own name. `stdin` is the file that has the program's input, if it has any.
pub fn cvise_script(case: &Case, finding: &Finding, stdin: &Path) -> Result<String, Error> {
    let name = Path::new(".").join(case.source.path.file_name().unwrap_or_default());
    let stdin = std::path::absolute(stdin).map_err(|cause| Error::io(stdin, cause))?;
    let mut check = vec![case.setup.vouch.display().to_string()];
    check.extend(["triage", "--check", "--jobs=1"].map(String::from));
    let record = case.setup.record(finding)?;
    check.extend(arguments(&record, &stdin));
    check.push(name.display().to_string());
    let check = quote(&check);
    let heading = quote(&[format!(": {}", record.heading())]);
    Ok(format!(
        "#!/bin/sh\n# Succeeds if the program is defined and still fails in the same way.\n{check} 2>/dev/null | grep -qF -- {heading}\n"
    ))
}

fn arguments_to_compile(record: &Record) -> Vec<String> {
    let faults = record
        .faults
        .iter()
        .map(|fault| format!("--inject={fault}"));
    record.flags.iter().cloned().chain(faults).collect()
}

fn arguments(record: &Record, stdin: &Path) -> Vec<String> {
    let mut words = arguments_to_compile(record);
    words.extend(
        record
            .tools
            .named()
            .map(|(flag, tool)| format!("{flag}={tool}")),
    );
    words.extend(record.input.args.iter().map(|arg| format!("--arg={arg}")));
    words.extend((!record.input.stdin.is_empty()).then(|| format!("--stdin={}", stdin.display())));
    words
}

/// A shell command, with each word quoted.
pub fn quote(words: &[String]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter
        .join(words.iter().map(String::as_str))
        .expect("NUL is allowed")
}
