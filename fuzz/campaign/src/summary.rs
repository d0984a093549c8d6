//! What a campaign's store says, for the morning after.

use crate::plan::CampaignSettings;
use crate::store::{Ending, Membership, Run, Store};
use crate::{Bug, BugState, Throughput, Totals};
use chrono::DateTime;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use vouch_diff::SkipReason;
use vouch_driver::Error;
use vouch_finding::Record;

/// A bug, and the programs of every night that show it.
#[derive(Clone, Debug)]
pub struct BugReport {
    /// The bug.
    pub bug: Bug,
    /// The names of their folders. The one that was reduced comes first.
    pub programs: Vec<String>,
    /// Those that have all its traits, and are not reduced.
    pub presumed: Vec<String>,
    /// The seeds of them all.
    pub seeds: BTreeSet<u64>,
}

/// A program that fails with the present build.
#[derive(Clone, Debug)]
pub struct FailingProgram {
    /// The name of its folder.
    pub id: String,
    /// How it fails.
    pub record: Record,
    /// The name of its bug, unless it has yet to be sorted.
    pub bug: Option<String>,
}

/// The runs of one night, over all their shards.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Night {
    /// It counts from 1.
    pub night: u32,
    /// In UTC, as RFC 3339 has it. A folder of format 1 or 2 kept no date.
    pub started: Option<String>,
    /// Those of the compiler under test.
    pub builds: Vec<String>,
    /// Each way in which one of its runs ended.
    pub endings: Vec<String>,
    /// Whether the last run of each shard came to its end.
    pub is_complete: bool,
    /// How many programs it tested.
    pub programs: u64,
    /// How many of those agreed with the reference.
    pub agreed: u64,
    /// How many have a finding.
    pub failing: u64,
    /// The names of the bugs that it found.
    pub new: Vec<String>,
    /// Those that it saw to be fixed.
    pub fixed: Vec<String>,
    /// Those that it saw to be back.
    pub regressed: Vec<String>,
}

/// The bugs of a campaign, the sum of its present build's programs, and its past.
#[derive(Clone, Debug)]
pub struct CampaignSummary {
    /// Where the campaign is kept.
    pub folder: PathBuf,
    pub(crate) settings: CampaignSettings,
    /// The most pressing first.
    pub bugs: Vec<BugReport>,
    /// Of the programs that the present build has been tested on.
    pub totals: Totals,
    /// The part of those that was there when this run began.
    pub(crate) earlier: Throughput,
    /// Those of them that fail, by seed.
    pub failures: Vec<FailingProgram>,
    /// How many programs that failed with an earlier build have yet to be tried with this one.
    pub untried: usize,
    /// From the first.
    pub nights: Vec<Night>,
    /// What was left out because it does not build with the compilers that were named.
    pub lacks: Vec<String>,
}

impl CampaignSummary {
    pub(crate) fn read(folder: &Path, store: &Store) -> Result<CampaignSummary, Error> {
        let mut runs = store.runs()?;
        let mut unfolded = store.unfolded_totals()?;
        let mut totals = Totals::default();
        for run in &mut runs {
            run.folded += unfolded.remove(&run.id).unwrap_or_default();
            if run.is_current {
                totals += run.folded.clone();
            }
        }
        let mut bugs = store.bugs()?;
        bugs.sort_by_key(|bug| (!bug.fails_the_night(), bug.state));
        let name_of = |id: i64| {
            bugs.iter()
                .find(|bug| bug.id == id)
                .map(|bug| bug.name.clone())
        };
        let (current, earlier): (Vec<_>, Vec<_>) = store
            .open_failures()?
            .into_iter()
            .partition(|it| it.is_current);
        let failures = current.into_iter().map(|it| FailingProgram {
            bug: it.bug.filter(|_| it.membership.is_some()).and_then(name_of),
            id: it.folder,
            record: it.record,
        });
        Ok(CampaignSummary {
            folder: folder.into(),
            settings: store.settings()?.unwrap_or_default(),
            totals,
            earlier: Throughput::default(),
            failures: failures.collect(),
            untried: earlier.iter().filter(|it| it.membership.is_none()).count(),
            nights: runs
                .chunk_by(|a, b| a.night == b.night)
                .map(|runs| Night::of(runs, &name_of))
                .collect(),
            lacks: runs.last().map(|run| run.lacks.clone()).unwrap_or_default(),
            bugs: bugs
                .iter()
                .map(|bug| BugReport::read(bug, store))
                .collect::<Result<_, _>>()?,
        })
    }

    /// The failing programs that no bug explains, and that there has been no time to reduce.
    pub fn unsorted(&self) -> impl Iterator<Item = &FailingProgram> {
        self.failures.iter().filter(|failure| failure.bug.is_none())
    }

    /// What to call the compiler whose builds are taken to be right.
    pub fn reference(&self) -> &'static str {
        if self.settings.contains_key("reference") {
            "the reference"
        } else {
            "gcc"
        }
    }

    /// How many bugs are in this state.
    pub fn count(&self, state: BugState) -> usize {
        self.bugs.iter().filter(|it| it.bug.state == state).count()
    }

    /// Whether there is a bug that is not marked as known, or a failure that may be one.
    pub fn fails_the_night(&self) -> bool {
        self.bugs.iter().any(|it| it.bug.fails_the_night()) || self.unsorted().next().is_some()
    }

    /// Whether the latest night was cut short.
    pub fn is_interrupted(&self) -> bool {
        self.nights.last().is_some_and(|night| !night.is_complete)
    }

    /// Whether no program was tested as was meant, of all that there are or of those that this run added.
    pub fn compared_nothing(&self) -> bool {
        let all = self.totals.all;
        // Proofs go on when the reference is broken, so they count only where nothing is meant to run.
        let done = |it: Throughput| {
            if all.only_proved == all.programs {
                it.only_proved
            } else {
                it.compared
            }
        };
        let has_grown = all.programs > self.earlier.programs;
        done(all) == if has_grown { done(self.earlier) } else { 0 }
    }

    /// Whether something is left open: the night was cut short, nothing was compared, an old failure is
    /// untried, or a program with no finding seems undefined or lacks a proof.
    pub fn has_doubts(&self) -> bool {
        let totals = &self.totals;
        let count = |is: &dyn Fn(&Record) -> bool| {
            self.failures.iter().filter(|it| is(&it.record)).count() as u64
        };
        let undefined = totals
            .skipped
            .get(<&str>::from(SkipReason::Undefined))
            .copied()
            .unwrap_or(0);
        let is_blamed = |pass: &String| count(&|record| record.pass.as_ref() == Some(pass)) > 0;
        self.is_interrupted()
            || totals.all.tested() == 0
            || self.untried > 0
            || undefined > count(&|record| record.kind == vouch_finding::FindingKind::Undefined)
            || totals.proofs_abandoned > 0
            || totals
                .passes
                .iter()
                .any(|(pass, proofs)| proofs.unknown > 0 && !is_blamed(pass))
    }
}

impl BugReport {
    pub(crate) fn read(bug: &Bug, store: &Store) -> Result<BugReport, Error> {
        let members = store.members(bug.id, bug.dossier.record.seed)?;
        let folders = |is_presumed: bool| {
            let members = members.iter();
            let chosen =
                members.filter(|it| (it.membership == Membership::Presumed) == is_presumed);
            chosen.map(|it| it.folder.clone()).collect()
        };
        Ok(BugReport {
            bug: bug.clone(),
            programs: folders(false),
            presumed: folders(true),
            seeds: members.iter().map(|it| it.seed).collect(),
        })
    }
}

impl Night {
    /// Each run has the sum of all its programs as its `folded`.
    fn of(runs: &[Run], name_of: &dyn Fn(i64) -> Option<String>) -> Night {
        let distinct = |texts: &mut dyn Iterator<Item = String>| {
            let mut seen = BTreeSet::new();
            texts.filter(|text| seen.insert(text.clone())).collect()
        };
        let names = |of: fn(&Run) -> &BTreeSet<i64>| {
            distinct(&mut runs.iter().flat_map(of).filter_map(|&id| name_of(id)))
        };
        let sum = |of: fn(&Totals) -> u64| runs.iter().map(|run| of(&run.folded)).sum();
        let is_taken_up = |at: usize| {
            runs[at + 1..]
                .iter()
                .any(|later| later.shard == runs[at].shard)
        };
        let has_ended = |at: usize| {
            matches!(runs[at].ending, Ending::Finished | Ending::Unrecorded) || is_taken_up(at)
        };
        let started = runs
            .iter()
            .find_map(|run| DateTime::from_timestamp_millis(run.started?));
        Night {
            night: runs[0].night,
            started: started.map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)),
            builds: distinct(&mut runs.iter().map(|run| run.build.clone())),
            endings: distinct(&mut runs.iter().map(|run| run.ending.to_string())),
            is_complete: (0..runs.len()).all(has_ended),
            programs: sum(|totals| totals.all.programs),
            agreed: sum(|totals| totals.agreed),
            failing: sum(|totals| totals.failing),
            new: names(|run| &run.news.new),
            fixed: names(|run| &run.news.fixed),
            regressed: names(|run| &run.news.regressed),
        }
    }
}
