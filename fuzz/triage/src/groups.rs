//! The bugs of one run of triage, as its failures are sorted into them.

use crate::folder::{numbered, write};
use crate::{
    Bug, BugState, Dossier, EarlierFinding, Failure, Patience, Reproducer, Sorting, Triage,
};
use std::path::{Path, PathBuf};
use vouch_finding::{Record, Signature};
use vouch_prove::Error;

/// An input that fails.
pub struct Failing<'a> {
    pub input: &'a Reproducer,
    pub failure: Failure,
}

/// One bug, and the failures that show it.
struct Group<'a> {
    signature: Signature,
    home: Home<'a>,
    members: Vec<Failing<'a>>,
    presumed: Vec<Failing<'a>>,
}

/// Where a bug is kept.
enum Home<'a> {
    Earlier(&'a EarlierFinding),
    New(PathBuf, Box<Dossier>),
    /// Nothing is to be written.
    Nowhere,
}

pub struct Groups<'a> {
    triage: &'a Triage<'a>,
    groups: Vec<Group<'a>>,
    patience: Patience,
}

impl<'a> Groups<'a> {
    pub fn new(triage: &'a Triage<'a>) -> Groups<'a> {
        Groups {
            triage,
            groups: Vec::new(),
            patience: Patience::default(),
        }
    }

    /// Takes the finding's own program from among the failing, if it fails as it did. If it does not,
    /// only a failure with the same cause keeps the finding open.
    pub fn recall(&mut self, finding: &'a EarlierFinding, failing: &mut Vec<Failing<'a>>) {
        let position = failing
            .iter()
            .position(|it| it.input.path == finding.tried_as);
        let again =
            position.and_then(|at| Some((at, failing[at].failure.as_before(&finding.record)?)));
        let stored = finding.record.signature.clone();
        let (signature, members) = match again {
            Some((at, now)) if failing[at].input.is_triaged => (now, vec![failing.remove(at)]),
            Some((at, now)) => (stored.unwrap_or(now), vec![failing.remove(at)]),
            None => (
                stored.filter(Signature::is_conclusive).unwrap_or_default(),
                Vec::new(),
            ),
        };
        self.groups.push(Group {
            signature,
            home: Home::Earlier(finding),
            members,
            presumed: Vec::new(),
        });
    }

    /// Puts each failure with a bug. Those that no bug explains are reduced first, the smallest of a kind for all of it.
    pub fn sort(&mut self, mut failing: Vec<Failing<'a>>) -> Result<(), Error> {
        let size = |it: &Failing| it.failure.case.source.bytes.len();
        while let Some(first) = failing
            .iter()
            .find(|it| matches!(self.sorting(it), Sorting::Unexplained(_)))
        {
            let wanted = self.sorting(first);
            let alike = (0..failing.len()).filter(|&at| self.sorting(&failing[at]) == wanted);
            let smallest = alike
                .min_by_key(|&at| size(&failing[at]))
                .expect("the first is among them");
            self.place(failing.remove(smallest))?;
        }
        failing.sort_by_key(size);
        failing.into_iter().try_for_each(|it| self.place(it))
    }

    fn sorting(&self, failing: &Failing) -> Sorting {
        let signature = failing.failure.signature();
        match Sorting::of(signature, &self.signatures()) {
            _ if self.triage.each => Sorting::Unexplained(signature.causes.first().cloned()),
            // With no reduction to come, a presumption could hide a bug for good.
            Sorting::Presumed(_) if self.triage.out.is_none() => Sorting::Unexplained(None),
            sorting => sorting,
        }
    }

    fn signatures(&self) -> Vec<&Signature> {
        self.groups.iter().map(|group| &group.signature).collect()
    }

    fn place(&mut self, failing: Failing<'a>) -> Result<(), Error> {
        match self.sorting(&failing) {
            Sorting::Member(bug) => self.groups[bug].members.push(failing),
            Sorting::Presumed(bug) if !self.patience.lasts() => {
                self.groups[bug].presumed.push(failing)
            }
            Sorting::Presumed(_) => self.reduce(failing, None)?,
            Sorting::Unexplained(cause) => self.reduce(failing, cause)?,
        }
        Ok(())
    }

    fn reduce(&mut self, failing: Failing<'a>, cause: Option<String>) -> Result<(), Error> {
        let Some(out) = self.triage.out else {
            let signature = failing.failure.signature();
            let signature =
                cause.map_or_else(|| signature.clone(), |cause| signature.of_cause(&cause));
            return self.add(signature, Home::Nowhere, failing);
        };
        (self.triage.progress)(format!("reducing {}", failing.input.path.display()));
        let dossier = Dossier::reduce(&failing.failure, cause.as_deref(), None)?;
        let known = Sorting::of_reduced(dossier.signature(), &self.signatures())
            .filter(|_| !self.triage.each);
        self.patience.note(known.is_none());
        if let Some(bug) = known {
            self.groups[bug].members.push(failing);
            return Ok(());
        }
        let folder = numbered(out, &dossier.record, |_| false);
        self.add(
            dossier.signature().clone(),
            Home::New(folder, dossier.into()),
            failing,
        )
    }

    /// A new bug is saved at once, so that an interruption loses only the reduction in hand.
    fn add(
        &mut self,
        signature: Signature,
        home: Home<'a>,
        first: Failing<'a>,
    ) -> Result<(), Error> {
        let group = Group {
            signature,
            home,
            members: vec![first],
            presumed: Vec::new(),
        };
        group.save()?;
        self.groups.push(group);
        Ok(())
    }

    /// The bugs that something shows.
    pub fn finish(self) -> Result<Vec<Bug>, Error> {
        self.groups.iter().try_for_each(Group::save)?;
        Ok(self.groups.iter().filter_map(Group::to_bug).collect())
    }
}

impl Group<'_> {
    fn save(&self) -> Result<(), Error> {
        let Home::New(folder, dossier) = &self.home else {
            return Ok(());
        };
        let line = |Failing { input, failure }: &Failing, remark: &str| {
            let Record {
                generator, seed, ..
            } = &failure.record;
            let origin = generator
                .as_ref()
                .zip(*seed)
                .map(|(generator, seed)| format!(" ({generator} seed {seed})"));
            format!(
                "{}{}: {}{remark}",
                input.path.display(),
                origin.unwrap_or_default(),
                failure.finding
            )
        };
        let members = self.members.iter().map(|it| line(it, ""));
        let presumed = self
            .presumed
            .iter()
            .map(|it| line(it, "; presumed, and not reduced"));
        Ok(write(
            folder,
            dossier.files(folder, &Vec::from_iter(members.chain(presumed))),
        )?)
    }

    fn to_bug(&self) -> Option<Bug> {
        let first = self.members.first()?;
        let name = |path: &Path| {
            path.file_name()
                .unwrap_or(path.as_os_str())
                .to_string_lossy()
                .into_owned()
        };
        let has_others = self.members.iter().any(|it| !it.input.is_triaged);
        let programs = self
            .members
            .iter()
            .filter(|it| !has_others || !it.input.is_triaged);
        let bug = Bug {
            id: first.input.path.display().to_string(),
            state: BugState::New,
            record: first.failure.record.clone(),
            reduced: None,
            programs: programs.map(|it| it.input.path.clone()).collect(),
            presumed: self
                .presumed
                .iter()
                .map(|it| it.input.path.clone())
                .collect(),
        };
        Some(match &self.home {
            Home::Earlier(earlier) => Bug {
                id: name(&earlier.folder),
                state: BugState::Open,
                reduced: Some(earlier.reduced.clone()),
                ..bug
            },
            Home::New(folder, dossier) => Bug {
                id: name(folder),
                record: dossier.record.clone(),
                reduced: Some(dossier.reduced_path(folder)),
                ..bug
            },
            Home::Nowhere => bug,
        })
    }
}
