//! Shell commands that show a failure again.

use crate::Case;
use std::path::Path;
use vouch_driver::Error;
use vouch_finding::Finding;

/// A shell command, with each word quoted.
pub fn quote(words: &[String]) -> Result<String, Error> {
    shlex::try_join(words.iter().map(String::as_str))
        .map_err(|error| Error::Usage(error.to_string()))
}

/// An interestingness test for cvise, which runs it in a folder that holds a candidate under the
/// program's own name.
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
