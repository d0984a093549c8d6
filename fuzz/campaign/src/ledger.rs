//! The bugs and the failures that await sorting, as one run keeps them.
//!
//! Each change is written to the store as it is made. The queues are not, but follow from it.

use crate::bug::free_name;
use crate::folder::CampaignFolder;
use crate::job::{Job, Reply, Specimen};
use crate::store::{self, Membership, News, ProgramKey};
use crate::{Bug, BugState};
use std::collections::VecDeque;
use std::time::Duration;
use vouch_driver::Error;
use vouch_finding::{CAMPAIGN_BUGS, Record, Signature};
use vouch_reduce::gist;
use vouch_triage::{Dossier, Patience, Sorting};

/// What a job other than a test is about.
#[derive(Clone, Debug)]
pub(crate) enum Subject {
    /// The bug at this position.
    Bug(usize),
    Failure(Waiting),
}

/// A failing program that is not yet surely with its bug.
#[derive(Clone, Debug)]
pub(crate) struct Waiting {
    key: ProgramKey,
    /// The smallest program is the quickest to reduce.
    size: usize,
    /// Whether it has been seen to fail with this build.
    is_current: bool,
    /// There is none until this build has examined it.
    signature: Option<Signature>,
}

/// How much it is worth to go on sorting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// There is time to spare for failures that are probably known.
    Any,
    /// Only what may well be a new bug.
    MayBeNew,
}

pub(crate) struct Ledger<'a> {
    folder: &'a CampaignFolder,
    run: i64,
    night: u32,
    bugs: Vec<Bug>,
    /// The positions of the bugs that have yet to be dealt out to be replayed.
    replays: std::ops::Range<usize>,
    unexplained: Vec<Waiting>,
    unexamined: VecDeque<Waiting>,
    presumed: VecDeque<Waiting>,
    /// The culprit and the cause of each reduction in hand. Another of the kind would be the same work.
    reducing: Vec<(String, Option<String>)>,
    patience: Patience,
}

impl<'a> Ledger<'a> {
    /// It takes in any finding that `vouch triage` or a user has put among the bugs' folders.
    pub fn open(folder: &'a CampaignFolder, run: i64, night: u32) -> Result<Ledger<'a>, Error> {
        let mut bugs = folder.store.bugs()?;
        let entries = folder
            .path
            .join(CAMPAIGN_BUGS)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            if bugs.iter().all(|bug| bug.name != name)
                && let Some(dossier) = Dossier::read(&entry.path())?
            {
                let bug = Bug {
                    state: BugState::Known,
                    ..Bug::new(name, dossier, night)
                };
                folder.store.put_bug(&bug)?;
                bugs.push(bug);
            }
        }
        Ok(Ledger {
            folder,
            run,
            night,
            replays: 0..bugs.len(),
            bugs,
            unexplained: Vec::new(),
            unexamined: VecDeque::new(),
            presumed: VecDeque::new(),
            reducing: Vec::new(),
            patience: Patience::default(),
        })
    }

    /// The next bug to replay, if any is left.
    pub fn next_replay(&mut self) -> Option<(Job, Subject)> {
        let at = self.replays.next()?;
        let dossier = &self.bugs[at].dossier;
        let specimen = Specimen {
            record: dossier.record.clone(),
            program: dossier.reduced.clone(),
            is_ir: dossier.is_ir,
        };
        Some((Job::Replay(specimen), Subject::Bug(at)))
    }

    /// Queues what earlier runs left unsorted. The bugs must have been replayed.
    pub fn recall_failures(&mut self) -> Result<(), Error> {
        for failure in self.folder.store.open_failures()? {
            let signature = failure.record.signature.filter(|_| failure.is_current);
            let waiting = Waiting {
                key: failure.key,
                size: failure.size,
                is_current: failure.is_current,
                signature,
            };
            match failure.membership {
                None => _ = self.sort(waiting)?,
                Some(Membership::Presumed) => self.presumed.push_back(waiting),
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// Takes in a failure of this run, and says whether it may fail the night.
    pub fn add_failure(
        &mut self,
        key: ProgramKey,
        record: &Record,
        size: usize,
    ) -> Result<bool, Error> {
        let bug = self.sort(Waiting {
            key,
            size,
            is_current: true,
            signature: record.signature.clone(),
        })?;
        Ok(bug.is_none_or(|at| self.bugs[at].fails_the_night()))
    }

    /// Puts it with the bug that explains it, whose position it gives, or else in a queue.
    fn sort(&mut self, waiting: Waiting) -> Result<Option<usize>, Error> {
        let Some(signature) = &waiting.signature else {
            self.unexamined.push_back(waiting);
            return Ok(None);
        };
        let (at, membership) = match Sorting::of(signature, &self.open_signatures()) {
            Sorting::Member(at) => (at, Membership::Certain),
            Sorting::Presumed(at) => (at, Membership::Presumed),
            Sorting::Unexplained(_) => {
                self.unexplained.push(waiting);
                return Ok(None);
            }
        };
        self.folder
            .store
            .assign(waiting.key, Some(self.bugs[at].id), Some(membership))?;
        if membership == Membership::Presumed {
            self.presumed.push_back(waiting);
        }
        Ok(Some(at))
    }

    /// By the bugs' positions. A failure that comes while a bug's own program passes is another bug's.
    fn open_signatures(&self) -> Vec<&Signature> {
        let each = self.bugs.iter();
        each.map(|bug| {
            if bug.is_open() {
                bug.dossier.signature()
            } else {
                Signature::NONE
            }
        })
        .collect()
    }

    /// The most pressing piece of sorting that is at least so urgent. A reduction gets about this long.
    pub fn next_job(
        &mut self,
        least: Urgency,
        time: Duration,
    ) -> Result<Option<(Job, Subject)>, Error> {
        let is_free = |waiting: &Waiting| !self.reducing.contains(&self.kind_of(waiting));
        let free = (0..self.unexplained.len()).filter(|&at| is_free(&self.unexplained[at]));
        let waiting = match free.min_by_key(|&at| self.unexplained[at].size) {
            Some(at) => Some(self.unexplained.remove(at)),
            None if !self.unexamined.is_empty() => self.unexamined.pop_front(),
            None if least == Urgency::Any || self.patience.lasts() => self.presumed.pop_front(),
            None => None,
        };
        let Some(waiting) = waiting else {
            return Ok(None);
        };
        let (record, program) = self.folder.store.failing_program(waiting.key)?;
        let specimen = Specimen {
            record,
            program,
            is_ir: false,
        };
        if waiting.signature.is_none() {
            return Ok(Some((Job::Examine(specimen), Subject::Failure(waiting))));
        }
        let kind = self.kind_of(&waiting);
        self.reducing.push(kind.clone());
        Ok(Some((
            Job::Reduce(specimen, kind.1, time),
            Subject::Failure(waiting),
        )))
    }

    fn kind_of(&self, waiting: &Waiting) -> (String, Option<String>) {
        let signature = waiting.signature.as_ref().unwrap_or(Signature::NONE);
        match Sorting::of(signature, &self.open_signatures()) {
            Sorting::Unexplained(cause) => (signature.culprit.clone(), cause),
            _ => (signature.culprit.clone(), None),
        }
    }

    /// Takes in what came of a job, and gives a line for the user about each bug whose state has changed.
    pub fn conclude(
        &mut self,
        job: &Job,
        subject: Subject,
        reply: Reply,
    ) -> Result<Vec<String>, Error> {
        let before = Vec::from_iter(self.bugs.iter().map(|bug| (bug.state, bug.since_night)));
        let folder = self.folder;
        folder.store.atomically(|| match subject {
            Subject::Bug(at) => self.conclude_replay(at, reply),
            Subject::Failure(waiting) => self.conclude_sorting(job, waiting, reply),
        })?;
        let mut lines = Vec::new();
        for (at, bug) in self.bugs.iter().enumerate() {
            if bug.state != BugState::Known && before.get(at) != Some(&(bug.state, bug.since_night))
            {
                self.folder.export_bug(bug, true)?;
                lines.push(format!(
                    "{}: {}: {}",
                    bug.folder(&self.folder.path).display(),
                    bug.state,
                    bug.dossier.record.heading()
                ));
            }
        }
        Ok(lines)
    }

    fn conclude_replay(&mut self, at: usize, reply: Reply) -> Result<(), Error> {
        let bug = &mut self.bugs[at];
        let is_from_tonight = bug.since_night == self.night;
        let still = if is_from_tonight || !bug.is_open() {
            bug.state
        } else {
            BugState::Known
        };
        match reply {
            Reply::StillFails(signature) => {
                bug.dossier.record.signature = Some(signature);
                let state = if bug.is_open() {
                    still
                } else {
                    BugState::Regressed
                };
                self.set_state(at, state)
            }
            Reply::Passes => self.set_state(at, BugState::Fixed),
            Reply::FailsOtherwise(dossier) => {
                self.set_state(at, BugState::Fixed)?;
                self.admit(*dossier).map(drop)
            }
            // That it could not be tried is no sign that it has gone.
            _ => self.set_state(at, still),
        }
    }

    fn conclude_sorting(&mut self, job: &Job, waiting: Waiting, reply: Reply) -> Result<(), Error> {
        if let (Job::Reduce(_, cause, _), Some(signature)) = (job, &waiting.signature) {
            let at = self
                .reducing
                .iter()
                .position(|(culprit, it)| *culprit == signature.culprit && it == cause);
            if let Some(at) = at {
                self.reducing.remove(at);
            }
        }
        let dossier = match reply {
            Reply::Examined(record) => {
                return self
                    .sort(Waiting {
                        signature: record.signature,
                        is_current: true,
                        ..waiting
                    })
                    .map(drop);
            }
            Reply::Reduced(dossier) => *dossier,
            Reply::Passes if !waiting.is_current => {
                return self
                    .folder
                    .store
                    .assign(waiting.key, None, Some(Membership::Gone));
            }
            Reply::Undecided(why) => self.as_it_stands(waiting.key, &why)?,
            _ => self.as_it_stands(waiting.key, "it did not fail again")?,
        };
        let known = self.bugs.len();
        let at = self.admit(dossier)?;
        self.patience.note(at >= known);
        self.folder.store.assign(
            waiting.key,
            Some(self.bugs[at].id),
            Some(Membership::Certain),
        )?;
        for other in std::mem::take(&mut self.unexplained) {
            self.sort(other)?;
        }
        Ok(())
    }

    /// A failure that cannot be reduced is not dropped, but stands for itself and for others like it.
    fn as_it_stands(&self, key: ProgramKey, why: &str) -> Result<Dossier, Error> {
        let (mut record, program) = self.folder.store.failing_program(key)?;
        record.signature = Some(Signature {
            culprit: record.heading(),
            causes: vec![format!("not reduced: {}", gist(why))],
            ..Signature::default()
        });
        Ok(Dossier::unreduced(record, program))
    }

    /// The position of the bug that a reduced program shows, which is added if it is new.
    fn admit(&mut self, dossier: Dossier) -> Result<usize, Error> {
        let signature = dossier.signature();
        if let Some(at) = Sorting::of_reduced(signature, &self.open_signatures()) {
            return Ok(at);
        }
        let has_its_cause =
            |bug: &Bug| signature.is_conclusive() && bug.dossier.signature().matches(signature);
        if let Some(at) = self.bugs.iter().position(has_its_cause) {
            // If only its old program had stopped showing it, it was never gone.
            let was_gone = self.bugs[at].since_night != self.night;
            self.bugs[at].dossier = dossier;
            self.set_state(
                at,
                if was_gone {
                    BugState::Regressed
                } else {
                    BugState::Known
                },
            )?;
            self.folder.export_bug(&self.bugs[at], true)?;
            return Ok(at);
        }
        let bug = Bug::new(
            free_name(&dossier, &self.bugs, &self.folder.path),
            dossier,
            self.night,
        );
        self.folder.store.put_bug(&bug)?;
        self.announce(|news| _ = news.new.insert(bug.id))?;
        self.bugs.push(bug);
        Ok(self.bugs.len() - 1)
    }

    fn set_state(&mut self, at: usize, state: BugState) -> Result<(), Error> {
        let bug = &mut self.bugs[at];
        let id = bug.id;
        let was_open = bug.is_open();
        bug.state = state;
        bug.updated = store::now();
        if was_open == bug.is_open() {
            return self.folder.store.put_bug(bug);
        }
        bug.since_night = self.night;
        if state == BugState::Regressed {
            // Whoever marked it has not seen it come back.
            bug.note = None;
            bug.noted = bug.updated;
        }
        self.folder.store.put_bug(bug)?;
        if state == BugState::Fixed {
            self.folder.store.release_members(id)?;
        }
        self.announce(|news| match state {
            BugState::Fixed => _ = news.fixed.insert(id),
            BugState::Regressed => _ = news.regressed.insert(id),
            _ => _ = news.fixed.remove(&id),
        })
    }

    fn announce(&self, change: impl FnOnce(&mut News)) -> Result<(), Error> {
        self.folder
            .store
            .update_run(self.run, |run| change(&mut run.news))
    }

    /// How many bugs are still there.
    pub fn open_bugs(&self) -> usize {
        self.bugs.iter().filter(|bug| bug.is_open()).count()
    }
}
