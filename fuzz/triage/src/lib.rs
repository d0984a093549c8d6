//! Triage: reproduces each failure, groups those that look like one bug, and reduces one program of
//! each group.
//!
//! Blame needs no reduction, so grouping comes first and a night's duplicates cost one reduction.
//! There is no database: the findings' folders are all the state, and an earlier finding is open
//! exactly if something still fails in its way.

#![deny(missing_docs)]

mod folder;
mod group;
mod input;
mod summary;

pub use folder::{files_of_finding, promote};
pub use input::{InputOptions, Reproducer};

pub use summary::{Bug, BugState, TriageSummary};

use group::{BugKey, numbered};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use vouch_finding::{Finding, Record};
use vouch_prove::Error;
use vouch_reduce::Diagnosis;

/// The programs that fail alike, with the record of the first.
struct Group<'a> {
    record: Record,
    members: Vec<(&'a Reproducer, &'a Finding)>,
}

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

impl Triage<'_> {
    /// Tries all that is under the paths, and each earlier finding in the output folder. Each new
    /// bug is reduced into a folder of its own there.
    pub fn run(&self, paths: &[PathBuf]) -> Result<TriageSummary, Error> {
        vouch_diff::check_tools()?;
        let (mut inputs, earlier) = self.gather(paths)?;
        let diagnose = |input: &mut Reproducer| {
            (self.progress)(format!("trying {}", input.path.display()));
            let diagnosis = input.diagnose()?;
            if let Diagnosis::Fails(finding) = &diagnosis {
                input.case.narrow(finding)?;
            }
            Ok(diagnosis)
        };
        let diagnoses: Vec<Diagnosis> = inputs
            .par_iter_mut()
            .map(diagnose)
            .collect::<Result<_, Error>>()?;
        let mut summary = TriageSummary::default();
        let only_earlier = inputs.iter().all(|input| input.is_triaged);
        let mut groups: Vec<Group> = Vec::new();
        for (input, diagnosis) in inputs.iter().zip(&diagnoses) {
            if only_earlier || !input.is_triaged {
                summary.programs += 1;
                summary.compared +=
                    usize::from(matches!(diagnosis, Diagnosis::Passes | Diagnosis::Fails(_)));
            }
            match diagnosis {
                Diagnosis::Passes => {}
                Diagnosis::Unknown(why) => summary.unknown.push((input.path.clone(), why.clone())),
                Diagnosis::Invalid(why) => summary.invalid.push((input.path.clone(), why.clone())),
                Diagnosis::Fails(finding) => {
                    let record = input.case.setup.record(finding)?;
                    // Two earlier findings stay two, whatever they have in common.
                    let joins = |group: &&mut Group| {
                        !self.each
                            && !input.is_triaged
                            && BugKey::of(&group.record) == BugKey::of(&record)
                    };
                    match groups.iter_mut().find(joins) {
                        Some(group) => group.members.push((input, finding)),
                        None => groups.push(Group {
                            record,
                            members: vec![(input, finding)],
                        }),
                    }
                }
            }
        }
        let mut earlier: Vec<&EarlierFinding> = earlier.iter().collect();
        for group in groups {
            let known = earlier
                .iter()
                .position(|it| it.is_shown_by(&group, self.each))
                .map(|index| earlier.remove(index));
            summary.bugs.push(self.make_bug(group, known)?);
        }
        let undecided = |it: &EarlierFinding| {
            summary
                .unknown
                .iter()
                .chain(&summary.invalid)
                .any(|(path, _)| *path == it.tried_as)
        };
        let is_open = |it: &EarlierFinding| {
            summary
                .bugs
                .iter()
                .any(|bug| bug.state == BugState::Open && bug.programs.contains(&it.tried_as))
        };
        summary.fixed = earlier
            .into_iter()
            .filter(|it| !undecided(it) && !is_open(it))
            .map(|it| it.folder.clone())
            .collect();
        Ok(summary)
    }

    /// The programs to try, earlier findings first, and those findings. One whose original is given
    /// again as a file is tried as that file, with the flags given now.
    fn gather(&self, paths: &[PathBuf]) -> Result<(Vec<Reproducer>, Vec<EarlierFinding>), Error> {
        let mut inputs = self.options.inputs_in(paths)?;
        if let Some(out) = self.out.filter(|out| out.exists()) {
            inputs.extend(
                self.options
                    .inputs_in(&[out.into()])?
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
                key: BugKey::of(record),
                tried_as: again.unwrap_or(input).path.clone(),
            }));
        }
        inputs.retain(|input| {
            !input.is_triaged || earlier.iter().any(|it| it.tried_as == input.path)
        });
        Ok((inputs, earlier))
    }

    /// The bug of a group, which is reduced unless an earlier finding is `known` to be the same.
    fn make_bug(&self, group: Group, known: Option<&EarlierFinding>) -> Result<Bug, Error> {
        let Group {
            record,
            mut members,
        } = group;
        if members.iter().any(|(input, _)| !input.is_triaged) {
            members.retain(|(input, _)| !input.is_triaged);
        }
        members.sort_by_key(|(input, _)| input.case.source.bytes.len());
        let name = |path: &Path| {
            path.file_name()
                .unwrap_or(path.as_os_str())
                .to_string_lossy()
                .into_owned()
        };
        let mut bug = Bug {
            id: members[0].0.path.display().to_string(),
            state: BugState::New,
            finding: members[0].1.clone(),
            faults: record.faults.clone(),
            reduced: None,
            programs: members
                .iter()
                .map(|(input, _)| input.path.clone())
                .collect(),
        };
        if let Some(known) = known {
            bug.id = name(&known.folder);
            bug.state = BugState::Open;
            bug.reduced = Some(known.reduced.clone());
        } else if let Some(out) = self.out {
            let folder = numbered(out, &record, |folder| {
                folder::was_cut_short(folder, &members[0].0.case.source.bytes)
            });
            (self.progress)(format!("reducing {} into {}", bug.id, folder.display()));
            let (reduced, finding) = folder::fill(&folder, &members)?;
            bug.id = name(&folder);
            bug.reduced = Some(reduced);
            bug.finding = finding;
        }
        Ok(bug)
    }
}

/// A finding that an earlier run reduced.
struct EarlierFinding {
    folder: PathBuf,
    reduced: PathBuf,
    key: BugKey,
    /// The input that stands for it.
    tried_as: PathBuf,
}

impl EarlierFinding {
    fn is_shown_by(&self, group: &Group, each: bool) -> bool {
        let is_member = group
            .members
            .iter()
            .any(|(input, _)| input.path == self.tried_as);
        self.key == BugKey::of(&group.record)
            && (is_member || !each && !group.members[0].0.is_triaged)
    }
}
