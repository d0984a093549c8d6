//! Triage: reproduces each failure, tells the bugs among them apart, and reduces a program for each.
//!
//! A failure's [`Signature`](vouch_finding::Signature) says whether a known bug explains it. If none
//! does it is reduced, and the reduced program's signature says whether its bug is new. Campaigns
//! [sort](Sorting) their failures in the same way as they go.
//!
//! There is no database here: the findings' folders are all the state.

#![deny(missing_docs)]

mod dossier;
mod failure;
mod folder;
mod groups;
mod input;
mod sorting;
mod summary;

pub use dossier::Dossier;
pub use failure::Failure;
pub use folder::{files_of_finding, folder_names, promote};
pub use input::{InputOptions, Reproducer};
pub use sorting::{Patience, Sorting};
pub use summary::{Bug, BugState, TriageSummary};

use groups::{Failing, Groups};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use vouch_diff::Toolchain;
use vouch_finding::Record;
use vouch_prove::Error;
use vouch_reduce::Diagnosis;

/// One run of triage.
pub struct Triage<'a> {
    /// How the inputs are read and compiled.
    pub options: &'a InputOptions,
    /// Where findings are kept. Without it nothing is reduced or written.
    pub out: Option<&'a Path>,
    /// Give each program a finding of its own.
    pub each: bool,
    /// It is told in a few words what is being done.
    pub progress: &'a (dyn Fn(String) + Sync),
}

/// A finding that an earlier run reduced.
struct EarlierFinding {
    folder: PathBuf,
    reduced: PathBuf,
    record: Record,
    /// The input that stands for it.
    tried_as: PathBuf,
}

impl Triage<'_> {
    /// Tries all that is under the paths, and each earlier finding in the output folder. Each new
    /// bug is reduced into a folder of its own there.
    pub fn run(&self, paths: &[PathBuf]) -> Result<TriageSummary, Error> {
        let (inputs, earlier) = self.gather(paths)?;
        self.check_tools(&inputs)?;
        let examine = |input: &Reproducer| {
            (self.progress)(format!("trying {}", input.path.display()));
            input.examine()
        };
        let results: Vec<_> = inputs
            .par_iter()
            .map(examine)
            .collect::<Result<_, Error>>()?;
        let mut summary = TriageSummary::default();
        let only_earlier = inputs.iter().all(|input| input.is_triaged);
        let mut failing = Vec::new();
        for (input, result) in inputs.iter().zip(results) {
            if only_earlier || !input.is_triaged {
                summary.programs += 1;
                summary.compared += usize::from(matches!(result, Ok(_) | Err(Diagnosis::Passes)));
            }
            match result {
                Ok(failure) => failing.push(Failing { input, failure }),
                Err(Diagnosis::Unknown(why)) => summary.unknown.push((input.path.clone(), why)),
                Err(Diagnosis::Invalid(why)) => summary.invalid.push((input.path.clone(), why)),
                Err(_) => {}
            }
        }
        let mut groups = Groups::new(self);
        for finding in &earlier {
            groups.recall(finding, &mut failing);
        }
        groups.sort(failing)?;
        summary.bugs = groups.finish()?;
        let undecided = Vec::from_iter(
            summary
                .unknown
                .iter()
                .chain(&summary.invalid)
                .map(|(path, _)| path),
        );
        let is_fixed = |it: &&EarlierFinding| {
            !undecided.contains(&&it.tried_as)
                && summary
                    .bugs
                    .iter()
                    .all(|bug| bug.reduced.as_ref() != Some(&it.reduced))
        };
        summary.fixed = earlier
            .iter()
            .filter(is_fixed)
            .map(|it| it.folder.clone())
            .collect();
        Ok(summary)
    }

    /// Each set of tools that an input needs is checked once.
    fn check_tools(&self, inputs: &[Reproducer]) -> Result<(), Error> {
        let mut checked: Vec<&Toolchain> = Vec::new();
        let setups = inputs
            .iter()
            .map(|input| &input.case.setup)
            .chain([&self.options.setup]);
        for setup in setups {
            if !checked.contains(&&setup.tools) {
                setup.tools.check()?;
                checked.push(&setup.tools);
            }
        }
        Ok(())
    }

    /// The programs to try, earlier findings first, and those findings. One whose original is given
    /// again as a file is tried as that file, with the flags given now.
    fn gather(&self, paths: &[PathBuf]) -> Result<(Vec<Reproducer>, Vec<EarlierFinding>), Error> {
        let mut inputs = self.options.inputs_in(paths)?;
        if let Some(out) = self.out.filter(|out| out.exists()) {
            inputs.extend(
                self.options
                    .inputs_under(&[out.into()])?
                    .into_iter()
                    .filter(|input| input.is_triaged),
            );
        }
        let mut seen = HashSet::new();
        inputs.retain(|input| {
            seen.insert(
                input
                    .path
                    .canonicalize()
                    .unwrap_or_else(|_| input.path.clone()),
            )
        });
        inputs.sort_by_key(|input| !input.is_triaged);
        let mut earlier = Vec::new();
        for input in inputs.iter().filter(|input| input.is_triaged) {
            let original = folder::original_in(&input.path);
            let again = inputs
                .iter()
                .find(|it| it.record.is_none() && Some(&it.case.source.bytes) == original.as_ref());
            earlier.extend(input.record.as_ref().map(|record| EarlierFinding {
                folder: input.path.clone(),
                reduced: input.case.source.path.clone(),
                record: record.clone(),
                tried_as: again.unwrap_or(input).path.clone(),
            }));
        }
        inputs.retain(|input| {
            !input.is_triaged || earlier.iter().any(|it| it.tried_as == input.path)
        });
        Ok((inputs, earlier))
    }
}
